"""Products in shapes and loops that a tuned GEMM never has."""

import math

import numpy as np
import pytest
from pipeline.kernels import K, M, N, matmul
from support import assert_same, poisoned, small_ints, wide

from tilec import tile
from tilec.passes.schedule.solver import Session, solve
from tilec.tile import In, Out, f32


@pytest.mark.parametrize("rows, columns, depth", [(1, 8, 2048), (7, 5000, 1), (5000, 7, 7)])
def test_a_thin_product_is_not_padded_past_the_chip(run, engine, rng, rows, columns, depth):
    if "gfx" in engine:
        pytest.skip("these tiles are sized for NVIDIA's shared memory")
    a, b, c = small_ints(rng, (9, depth + 8)), small_ints(rng, (depth + 8, 16)), poisoned((9, 16))
    run(matmul, a[:2], b, c[:2], BM=rows, BN=columns, BK=depth)
    assert_same(c[:2], wide(a[:2]) @ wide(b))


@tile.kernel
def alternating_sum(a: In[M, K], b: In[K, N], c: Out[M, N]):
    for m, n in tile.grid(tile.tiles(M, 64), tile.tiles(N, 128)):
        last = other = tile.zeros((m, n), f32)
        for k in tile.tiles(K, 64):
            last, other = other + a[m, k] @ b[k, n], last
        c[m, n] = last - other


def test_two_accumulators_may_take_turns(run, rng):
    a, b, c = small_ints(rng, (70, 192)), small_ints(rng, (192, 72)), poisoned((70, 72))
    run(alternating_sum, a, b, c)
    assert_same(c, wide(a) * np.repeat([1, -1, 1], 64) @ wide(b))


def test_the_search_for_fewer_registers_stops_at_none(rng, monkeypatch):
    queries, ask = [], Session.ask
    monkeypatch.setattr(Session, "ask", lambda session, text: queries.append(text) or ask(session, text))
    solve.cache_clear()
    arguments = small_ints(rng, (64, 64)), small_ints(rng, (64, 64)), poisoned((64, 64))
    alternating_sum.with_options(schedule="solved").compile(*arguments, target="sm_90a")
    assert 0 < len(queries) < 100


def test_a_cluster_on_a_chip_without_them_is_refused_as_that(rng):
    arguments = small_ints(rng, (64, 64)), small_ints(rng, (64, 64)), poisoned((64, 64))
    with pytest.raises(tile.CompileError, match="sm_80 has no clusters"):
        matmul.with_options(cluster=2).compile(*arguments, target="sm_80")


@pytest.mark.parametrize("rows, warps", [(192, None), (128, 24), (64, 32)])
def test_many_warps_fit_a_block_and_its_registers(run, engine, rng, rows, warps):
    if "gfx" in engine:
        pytest.skip("these counts are of NVIDIA's warps")
    a, b, c = small_ints(rng, (200, 40)), small_ints(rng, (40, 256)), poisoned((200, 256))
    kernel = matmul.with_options(warps=warps)
    run(kernel, a, b, c, BM=rows, BN=256, BK=32)
    assert_same(c, wide(a) @ wide(b))
    if engine == "interpreter":
        compiled = kernel.compile(a, b, c, BM=rows, BN=256, BK=32, target="sm_90a")
        assert compiled.binary and compiled.plan.threads <= 1024


@tile.kernel
def nearest(q: In[M, 32], points: In[N, 32], best: Out[M, 8, f32]):
    for m in tile.grid(tile.tiles(M, 64)):
        queries, top = q[m, :], tile.full((64, 8), -math.inf, f32)
        for n in tile.tiles(N, 56):
            top = tile.topk(tile.concat((top, (queries @ points[n, :].T).pad(-math.inf)), 1), 8)[0]
        best[m, :] = top


def test_a_product_keeps_its_layout_at_the_end_of_a_concatenation(run, rng):
    """A row then lies in four lanes, so each of two rows takes two shuffles of two words a value, masked or not."""
    q, points, best = small_ints(rng, (70, 32)), small_ints(rng, (130, 32)), poisoned((70, 8), np.float32)
    run(nearest, q, points, best)
    assert_same(best, -np.sort(-wide(q) @ wide(points).T)[:, :8])
    assert nearest.compile(q, points, best, target="sm_90a").asm.count("shfl.sync.bfly") <= 2 * (2 * 2 * 2 * 8)
