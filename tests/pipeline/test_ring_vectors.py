"""Vectors with a value for each row or column of a product, which ride in its operands' slots on Hopper."""

import numpy as np
import pytest
from pipeline.kernels import texts
from support import assert_same, long, poisoned, small_ints, wide

from tilec import tile
from tilec.tile import In, Out, bf16, f32

M, N, K, G = tile.dims("M N K G")


@tile.kernel
def sum_of_near(x: In[M, 64], centres: In[N, 64], bias: In[N], total: Out[M, 64, f32], *, SKIP=0):
    for m in tile.grid(tile.tiles(M, 64)):
        rows, acc = x[m, :], tile.zeros((m, 64), f32)
        for n in tile.tiles(SKIP, N, 128):
            near = centres[n, :]
            acc += tile.where(rows @ near.T > bias[n][None, :].to(f32), 1.0, 0.0).to(bf16) @ near
        total[m, :] = acc


@pytest.mark.parametrize(
    "dtype, skip", [(np.float32, 0), (np.float16, 8), pytest.param(np.float32, 1, marks=pytest.mark.long)]
)
def test_each_trip_sees_its_own_values(run, rng, dtype, skip):
    x, centres, bias = small_ints(rng, (70, 64)), small_ints(rng, (301, 64)), rng.integers(0, 99, 301).astype(dtype)
    run(sum_of_near, x, centres, bias, total := poisoned((70, 64)), SKIP=skip)
    assert_same(total, (wide(x) @ wide(centres).T > bias)[:, skip:] @ wide(centres)[skip:])


@pytest.mark.parametrize("skip", [0, 1])
def test_only_an_aligned_vector_comes_by_the_engine(skip):
    x, vector = tile.like((256, 64), bf16), tile.like(256, f32)
    compiled = sum_of_near.compile(x, x, vector, tile.like((256, 64), f32), target="sm_90a", SKIP=skip)
    assert ("bias comes by TMA" in texts(compiled, "load"), "ld.global" in compiled.asm) == (not skip, bool(skip))


@tile.kernel
def scaled(x: In[M, K], w: In[N, K], rows: In[M, G], columns: In[G, N], steps: In[G], y: Out[M, N], *, BM, BN):
    for m, n in tile.grid(tile.tiles(M, BM), tile.tiles(N, BN)):
        acc, total = tile.zeros((m, n), f32), tile.zeros((), f32)
        for k in tile.tiles(K, 64):
            g = k.start // 64
            acc += (x[m, k] @ w[n, k].T).to(f32) * (rows[m, g][:, None] * steps[g]) * columns[g, n]
            total += steps[g + 1]  # the last is past the end
        y[m, n] = acc + total


@pytest.mark.parametrize(
    "bm, bn, k",
    [(128, 64, 400), *(pytest.param(*c, marks=pytest.mark.long) for c in [(64, 8, 16), (192, 72, 128), (50, 37, 208)])],
)
def test_scales_of_any_strides_come_with_their_8_bit_tiles(run, rng, bm, bn, k):
    m, n, groups = 2 * bm + 3, bn + 5, -(-k // 64)
    x, w = (rng.integers(-4, 4, (size, k), np.int8) for size in (m, n))
    rows, columns, steps = (small_ints(rng, shape, np.float32) for shape in ((m, groups), (groups, n), 2 * groups))
    arguments = x, w, rows, columns, steps[::2], poisoned((m, n))
    run(scaled, *arguments, BM=bm, BN=bn)
    left, right = (np.repeat(each, 64, 1)[:, :k] for each in (rows * steps[::2], columns.T))
    assert_same(arguments[-1], (wide(x) * left) @ (wide(w) * right).T + steps[2::2].sum())
    assert "ld.global" not in scaled.compile(*arguments, target="sm_90a", BM=bm, BN=bn).asm


@pytest.mark.parametrize("bm, bn, k", [(128, 64, 400), long(64, 8, 16), long(192, 72, 128), long(256, 32, 704)])
def test_aligned_neighbouring_scales_come_by_the_engine(run, rng, bm, bn, k):
    """The tensors end inside the last tiles, and NaN follows them."""
    m, n, groups = 2 * bm + 3, bn + 5, -(-k // 64)
    x, w = (rng.integers(-4, 4, (size, k), np.int8) for size in (m, n))
    rows, columns = poisoned((groups, m + 1))[:, :m].T, poisoned((groups, n + 3))[:, :n]
    for scales in (rows, columns):
        scales[:] = small_ints(rng, scales.shape, np.float32)
    steps = small_ints(rng, groups, np.float32)
    arguments = x, w, rows, columns, steps, poisoned((m, n))
    run(scaled, *arguments, BM=bm, BN=bn)
    left, right = (np.repeat(each, 64, 1)[:, :k] for each in (rows * steps, columns.T))
    assert_same(arguments[-1], (wide(x) * left) @ (wide(w) * right).T + steps[1:].sum())
    loads = texts(scaled.compile(*arguments, target="sm_90a", BM=bm, BN=bn), "load")
    assert all(each in loads for each in ("rows comes by TMA", "columns comes by TMA", "steps comes by cp.async"))


def test_scales_may_be_combined_before_the_product(run, rng):
    @tile.kernel
    def early(x: In[M, K], w: In[N, K], rows: In[M, G], steps: In[G], y: Out[M, N]):
        for m, n in tile.grid(tile.tiles(M, 64), tile.tiles(N, 32)):
            acc = tile.zeros((m, n), f32)
            for k in tile.tiles(K, 64):
                scale = rows[m, k.start // 64] * steps[k.start // 64]
                acc += (x[m, k] @ w[n, k].T).to(f32) * scale[:, None]
            y[m, n] = acc

    x, w = (rng.integers(-4, 4, (size, 192), np.int8) for size in (70, 32))
    rows, steps = small_ints(rng, (70, 3), np.float32), small_ints(rng, 3, np.float32)
    run(early.with_options(schedule="source"), x, w, rows, steps, y := poisoned((70, 32)))
    assert_same(y, (wide(x) * np.repeat(rows * steps, 64, 1)) @ wide(w).T)
