"""A ragged grid: how programs find their tiles, and what a product over one keeps of the fast road."""

import numpy as np
import pytest
from pipeline.kernels import K, M, N, texts
from support import assert_same, poisoned, small_ints, wide

from tilec import tile
from tilec.tile import In, InOut, Out, bf16, f32, i32

B = tile.dims("B")


@tile.kernel
def label(offsets: In[B + 1], y: InOut[N, i32]):
    for b, n in tile.grid(tile.segments(offsets, 8)):
        y[n] += b.to(i32) + 1


@pytest.mark.parametrize(
    "count, dtype",
    [(65, np.int32), (520, np.int64), *(pytest.param(n, np.uint16, marks=pytest.mark.long) for n in (64, 256, 257))],
)
def test_many_segments_are_each_covered_once(run, rng, count, dtype):
    lengths = rng.integers(1, 20, count) * (rng.random(count) < 8 / count)
    lengths[[0, 63, min(255, count - 1), min(256, count - 1), -1]] = 9
    y = np.zeros(lengths.sum() + 4, np.int32)
    run(label, np.cumsum([3, *lengths]).astype(dtype), y)
    assert_same(y, [0, 0, 0, *np.repeat(np.arange(count) + 1, lengths), 0])


def test_a_segment_whose_offsets_fall_has_no_tiles(run):
    y = np.zeros(30, np.int32)
    run(label, np.array([20, 31, -(2**31), -(2**31), -(2**31) + 3], np.int32), y)
    assert_same(y, [0] * 20 + [1] * 10)


@tile.kernel
def ragged_product(x: In[M, K], w: In[B, N, K], offsets: In[B + 1], y: Out[M, N], *, BM=128, BN=256):
    for (b, m), n in tile.grid(tile.segments(offsets, BM), tile.tiles(N, BN)):
        acc = tile.zeros((m, n), f32)
        for k in tile.tiles(K, 64):
            acc += x[m, k] @ w[b, n, k].T
        y[m, n] = acc


def test_a_ragged_product_takes_the_fast_road():
    x = tile.like((4096, 4096), bf16)
    compiled = ragged_product.compile(x, tile.like((8, 4096, 4096), bf16), tile.like(9, i32), x, target="sm_90a")
    assert "persistent blocks take programs in bands" in texts(compiled, "grid")
    assert "y goes by TMA" in texts(compiled, "store") and compiled.plan.cluster == 2
    assert (compiled.assembly.spill_bytes, compiled.assembly.warnings) == (0, ())


def test_a_staged_store_may_start_before_its_tensor_and_end_inside_it(run, rng):
    x, w, y = small_ints(rng, (100, 64)), small_ints(rng, (2, 64, 64)), poisoned((100, 64))
    run(ragged_product, x, w, np.array([-5, 70, 91], np.int32), y, BM=64, BN=64)
    assert_same(y, np.vstack([wide(x[:70]) @ wide(w[0]).T, wide(x[70:91]) @ wide(w[1]).T, poisoned((9, 64))]))


def test_loaded_counts_that_a_whole_plane_of_tiles_shares_leave_blocks_persistent():
    @tile.kernel
    def outer(a: In[K, M], b: In[K, N], offsets: In[B + 1], c: Out[B, M, N]):
        for e, m, n in tile.grid(B, tile.tiles(M, 128), tile.tiles(N, 128)):
            acc = tile.zeros((m, n), f32)
            for k in tile.tiles(offsets[e], offsets[e + 1], 64):
                acc += a[k, m].T @ b[k, n]
            c[e, m, n] = acc

    a = tile.like((4096, 4096), bf16)
    assert outer.compile(a, a, tile.like(9, i32), tile.like((8, 4096, 4096), bf16), target="sm_90a").plan.persistent
