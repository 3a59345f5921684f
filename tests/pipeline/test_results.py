"""The corners that the compiler's own choices make."""

import numpy as np
import pytest
from ml_dtypes import bfloat16
from pipeline.kernels import K, M, N, matmul, window_product
from support import assert_same, poisoned, small_ints, wide

from tilec import tile
from tilec.ir.host import compile_expressions
from tilec.tile import In, InOut, Out, f16, f32, i32

B = tile.dims("B")


@pytest.mark.parametrize("start, stop", [(0, 192), (8, 150), (3, 77), (-70, 100), (-64, 999), (100, 20)])
def test_a_span_may_start_and_end_anywhere(run, rng, start, stop):
    a, b, c = small_ints(rng, (300, 200)), small_ints(rng, (200, 136)), np.full((300, 136), 7, np.float32)
    live = (np.arange(200) >= start) & (np.arange(200) < stop)
    expected = wide(c)
    expected[:261] = wide(a[:261, live]) @ wide(b[live])
    a[:, ~live] = b[~live] = np.nan
    run(window_product, a, b, c, start, stop, 261)
    assert_same(c, expected)


def test_a_span_may_end_inside_a_single_row(run, rng):
    a, b, c = small_ints(rng, (8, 8))[:, :1], small_ints(rng, (1, 8)), poisoned((8, 8))
    run(window_product, a, b, c, 0, 1, 8)
    assert_same(c, wide(a) @ wide(b))


@pytest.mark.parametrize("warps", [1, 2, 3, 4, 6, 8, 12, 16])
def test_any_count_of_warps(run, rng, warps):
    a, b, c = small_ints(rng, (100, 72)), small_ints(rng, (72, 88)), poisoned((100, 88), bfloat16)
    run(matmul.with_options(warps=warps), a, b, c, BM=64, BN=80, BK=32)
    assert_same(c, wide(a) @ wide(b))


@pytest.mark.parametrize("cluster, rows", [(2, 5), (4, 3), (4, 9)])
def test_ghost_programs_store_nothing(run, engine, rng, cluster, rows):
    if "sm_80" in engine or "gfx" in engine:
        pytest.skip("only Hopper has clusters")
    a, b, c = small_ints(rng, (64 * rows, 128)), small_ints(rng, (128, 136)), poisoned((64 * rows, 136))
    run(matmul.with_options(cluster=cluster), a, b, c, BM=64, BN=128)
    assert_same(c, wide(a) @ wide(b))


@tile.kernel
def triangle(a: In[B, M, K], b: In[K, 16], c: InOut[B, M, 16], *, RISING):
    for batch, m in tile.grid(B, tile.tiles(M, 16)):
        acc = c[batch, m, :]
        for k in tile.tiles(m.stop if RISING else M - m.start, 16):
            acc += a[batch, m, k] @ b[k, :]
        c[batch, m, :] = acc


@pytest.mark.parametrize("rising", [True, False])
@pytest.mark.parametrize("batch, tiles", [(1, 1), (13, 3), (7, 5)])
def test_sorted_programs_each_run_once(run, rng, batch, tiles, rising):
    size = 16 * tiles
    a, b, c = small_ints(rng, (batch, size, size)), small_ints(rng, (size, 16)), np.ones((batch, size, 16), np.float32)
    run(triangle, a, b, c, RISING=rising)
    first = np.arange(size)[:, None] // 16 * 16
    assert_same(c, 1 + wide(a) * (np.arange(size) < (first + 16 if rising else size - first)) @ wide(b))


@pytest.mark.parametrize("dtype", [np.int8, bfloat16, np.float64])
@pytest.mark.parametrize("start, stop", [(0, 2500), (16, 2064), (5, 2100), (-32, 1500), (1024, 9999)])
def test_wide_and_narrow_forms_of_an_access_agree(run, rng, dtype, start, stop):
    @tile.kernel
    def copy(x: In[N], y: Out[N], start: i32, stop: i32):
        for n in tile.grid(tile.tiles(start, stop, 1024)):
            y[n] = x[n]

    x, around = small_ints(rng, 2501, dtype), np.full(2600, 9, dtype)
    run(copy, x, around[:2501], start, stop)
    index = np.arange(2600)
    assert_same(around, np.where((index >= start) & (index < min(stop, 2501)), np.resize(wide(x), 2600), 9))


@pytest.mark.parametrize("dtype, result", [(np.float64, np.float64), (np.int16, np.int32), (np.uint8, np.int32)])
def test_products_of_other_types(run, rng, dtype, result):
    @tile.kernel
    def once(a: In[M, K], b: In[K, N], c: Out[M, N]):
        for m, n, k in tile.grid(tile.tiles(M, 40), tile.tiles(N, 24), tile.tiles(K, 50)):
            c[m, n] = a[m, k] @ b[k, n]

    a, b = (rng.integers(0, 200, shape).astype(dtype) for shape in ((70, 48), (48, 32)))
    c = poisoned((70, 32), result)
    run(once, a, b, c)
    assert_same(c, wide(a) @ wide(b))


def test_a_grid_of_too_many_programs_is_refused():
    @tile.kernel
    def nothing(y: Out[1, f32], count: i32):
        for i, j in tile.grid(count, count):
            y[i + j + 1] = 0

    with tile.simulate("sm_90a"), pytest.raises(tile.ArgumentError, match="programs"):
        nothing(poisoned(1), 2**16)


@pytest.mark.parametrize("schedule", ["source", None])
def test_a_left_operand_in_registers_outlives_each_trip(run, rng, schedule):
    """ptxas 13.0 gave its registers to the second product's operand. Only a GPU can show that."""

    @tile.kernel
    def two_layers(x: In[128, 128], up: In[N, 128], down: In[N, 128], y: Out[128, 128]):
        for _ in tile.grid(1):
            rows, acc = x[:, :], tile.zeros((128, 128), f32)
            for n in tile.tiles(N, 128):
                acc += tile.clip(rows @ up[n, :].T, -4, 4).to(x.dtype) @ down[n, :]
            y[:, :] = acc

    x, (up, down), y = small_ints(rng, (128, 128)), small_ints(rng, (2, 384, 128)), poisoned((128, 128))
    run(two_layers.with_options(schedule=schedule), x, up, down, y)
    assert_same(y, (wide(x) @ wide(up).T).clip(-4, 4) @ wide(down))


@pytest.mark.parametrize("stages", [2, 3])
def test_a_loop_of_products_inside_another_loop(run, rng, stages):
    @tile.kernel
    def stacked(a: In[B, 32, K], b: In[K, 32], c: Out[B, 32, 32]):
        for _ in tile.grid(1):
            for i in range(B):
                acc = tile.zeros((32, 32), f32)
                for k in tile.tiles(K, 32):
                    acc += a[i, :, k] @ b[k, :]
                c[i] = acc

    a, b, c = small_ints(rng, (3, 32, 104)), small_ints(rng, (104, 32)), poisoned((3, 32, 32))
    run(stacked.with_options(stages=stages), a, b, c)
    assert_same(c, wide(a) @ wide(b))


@pytest.mark.parametrize("stages", [1, 2, None])
@pytest.mark.parametrize("rows, k, bm, bn", [(100, 200, 128, 128), (800, 72, 128, 128), (830, 8, 64, 256)])
def test_two_groups_take_programs_in_turn(run, rng, rows, k, bm, bn, stages):
    a, b, c = small_ints(rng, (rows, k)), small_ints(rng, (k, 264)), poisoned((rows, 264))
    kernel = matmul.with_options(warps=4, stages=stages)
    assert "in turn" in str(kernel.compile(a, b, c, target="sm_90a", BM=bm, BN=bn).explain())
    run(kernel, a, b, c, BM=bm, BN=bn)
    assert_same(c, wide(a) @ wide(b))


@pytest.mark.parametrize("start, stop", [(0, 0), (3, 150)])
def test_groups_in_turn_pass_over_empty_and_ragged_loops(run, rng, start, stop):
    a, b, c = small_ints(rng, (700, 200)), small_ints(rng, (200, 264)), poisoned((700, 264))
    run(window_product.with_options(warps=4), a, b, c, start, stop, 700)
    assert_same(c, wide(a[:, start:stop]) @ wide(b[start:stop]))


@pytest.mark.parametrize("batch, head", [(0, 0), (1, 2), (2, 0), (0, 3), (1, -1)])
def test_a_short_span_of_a_head_that_may_not_exist(run, rng, batch, head):
    """Its first rows put a window's start before the tensor, where the engine must not look."""

    @tile.kernel
    def one_head(a: In[64, K], b: In[2, K, 3, 64], c: Out[64, 64], batch: i32, head: i32, stop: i32):
        for _ in tile.grid(1):
            acc = tile.zeros((64, 64), f32)
            for k in tile.tiles(stop, 64):
                acc += a[:, k] @ b[batch, k, head, :]
            c[:, :] = acc

    a, b, c = small_ints(rng, (64, 80)), small_ints(rng, (2, 80, 3, 64)), poisoned((64, 64))
    b[:, 24:] = np.nan
    run(one_head, a, b, c, batch, head, 24)
    assert_same(c, wide(a[:, :24]) @ wide(b[batch, :24, head]) if batch < 2 and 0 <= head < 3 else np.zeros((64, 64)))


@tile.kernel
def block_sparse(blocks: In[B, 64, 64], columns: In[B, i32], rows: In[M + 1, i32], b: In[K, N], c: Out[64 * M, N]):
    for i, n in tile.grid(M, tile.tiles(N, 64)):
        acc = tile.zeros((64, n), f32)
        for at in range(rows[i], rows[i + 1]):
            acc += blocks[at] @ b[tile.span(columns[at] * 64, K, 64), n]
        c[tile.span(i * 64, 64 * M, 64), n] = acc


def test_a_plain_operand_ends_with_the_others_span_as_it_loads(run, rng):
    """The last block column is 11 wide, and NaN follows it in its blocks."""
    blocks, b, c = small_ints(rng, (4, 64, 64)), small_ints(rng, (139, 72)), poisoned((192, 72))
    columns, rows, dense = np.array([0, 2, 2, 1], np.int32), np.array([0, 2, 2, 4], np.int32), np.zeros((3, 64, 3, 64))
    dense[[0, 0, 2, 2], :, columns], blocks[1:3, :, 11:] = wide(blocks), np.nan
    run(block_sparse, blocks, columns, rows, b, c)
    assert_same(c, dense.reshape(192, 192)[:, :139] @ wide(b))
    assert "chained" in str(block_sparse.compile(blocks, columns, rows, b, c, target="sm_90a").explain())


@tile.kernel
def prefixes(a: In[B, M, K], b: In[B, K, N], lengths: In[B, i32] | None, c: Out[B, M, N]):
    for batch, m in tile.grid(B, tile.tiles(M, 64)):
        acc, n = tile.zeros((m, 128), f32), tile.span(0, N, 128)
        for k in tile.tiles(K if lengths is None else lengths[batch], 64):
            acc += a[batch, m, k] @ b[batch, k, n]
        c[batch, m, n] = acc


@pytest.mark.parametrize("batch, rows, loaded", [(5, 1, True), (3, 3, False), (3, 2, True), (1, 17, False)])
def test_blocks_work_apart_where_few_odd_programs_would_pair(run, rng, batch, rows, loaded):
    """Then a cluster's blocks have different operands, and with loaded lengths different counts of trips."""
    a, b = small_ints(rng, (batch, 64 * rows, 320)), small_ints(rng, (batch, 320, 128))
    lengths = np.array([320, 0, 70, 200, 1][:batch] if loaded else [320] * batch, np.int32)
    arguments = a, b, lengths if loaded else None, poisoned((batch, 64 * rows, 128))
    run(prefixes, *arguments)
    assert_same(arguments[3], wide(a) * (np.arange(320) < lengths[:, None, None]) @ wide(b))
    assert prefixes.compile(*arguments, target="sm_90a").plan.cluster == 2


@pytest.mark.parametrize("rows, clusters", [(1, 3), (3, 8), (4, 10), (17, 45)])
def test_only_a_long_odd_axis_gets_ghosts(rows, clusters):
    arguments = (
        tile.like((5, 64 * rows, 64), f16),
        tile.like((5, 64, 128), f16),
        None,
        tile.like((5, 64 * rows, 128), f16),
    )
    plan = prefixes.compile(*arguments, target="sm_90a").plan
    assert compile_expressions([plan.clusters])({("dim", "B"): 5, ("dim", "M"): 64 * rows}) == [clusters]


@pytest.mark.parametrize("depth", [0, 64, 200])
def test_a_sum_that_starts_from_a_tile_gets_each_step_once(run, rng, depth):
    """With `mma.sync`, each trip leaves its last step to the next, and the loop's end makes the one that is left."""

    @tile.kernel
    def onto(a: In[64, K], b: In[K, 64], c: InOut[64, 64, f32]):
        for _ in tile.grid(1):
            acc = c[:, :]
            for k in tile.tiles(K, 64):
                acc += a[:, k] @ b[k, :]
            c[:, :] = acc

    a, b, c = small_ints(rng, (64, depth)), small_ints(rng, (depth, 64)), small_ints(rng, (64, 64), np.float32)
    expected = c + wide(a) @ wide(b)
    run(onto.with_options(warps=2), a, b, c)
    assert_same(c, expected)
