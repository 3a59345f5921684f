"""Matrix products: edges, storage orders, fused epilogues."""

import numpy as np
import pytest
from ml_dtypes import bfloat16
from support import assert_close, assert_same, normal, poisoned, small_ints, wide

from tilec import tile
from tilec.tile import In, Out, f32

B, M, N, K = tile.dims("B M N K")


@tile.kernel
def matmul(a: In[M, K], b: In[K, N], c: Out[M, N], *, BM=128, BN=tile.tune(256, 128), BK=64):
    for m, n in tile.grid(tile.tiles(M, BM), tile.tiles(N, BN)):
        acc = tile.zeros((m, n), f32)
        for k in tile.tiles(K, BK):
            acc += a[m, k] @ b[k, n]
        c[m, n] = acc


@tile.func
def silu(x):
    return x * tile.sigmoid(x)


@tile.kernel
def linear(
    x: In[B, M, K], w: In[N, K], bias: In[N] | None, residual: In[B, M, N] | None, y: Out[B, M, N], *, activation=None
):
    for b, m, n in tile.grid(B, tile.tiles(M, 128), tile.tiles(N, 128)):
        acc = tile.zeros((m, n), f32)
        for k in tile.tiles(K, 64):
            acc += x[b, m, k] @ w[n, k].T
        if bias is not None:
            acc += bias[n][None, :]
        if activation is not None:
            acc = activation(acc)
        if residual is not None:
            acc += residual[b, m, n]
        y[b, m, n] = acc


@tile.kernel
def gated(x: In[M, K], w: In[2 * N, K], y: Out[M, N]):
    for m, n in tile.grid(tile.tiles(M, 128), tile.tiles(N, 96)):
        gate, up = tile.zeros((m, n), f32), tile.zeros((m, n), f32)
        for k in tile.tiles(K, 64):
            rows = x[m, k]
            gate += rows @ w[n, k].T
            up += rows @ w[n + N, k].T
        y[m, n] = silu(gate) * up


@pytest.mark.parametrize(
    "m, n, k", [(256, 512, 384), (128, 256, 64), (384, 264, 200), (1, 8, 8), (130, 45, 67), (8, 8, 0), (0, 8, 8)]
)
def test_any_shape_is_exact(run, rng, m, n, k):
    a, b, c = small_ints(rng, (m, k)), small_ints(rng, (k, n)), poisoned((m, n))
    run(matmul, a, b, c)
    assert_same(c, wide(a) @ wide(b))


@pytest.mark.parametrize("dtype", [bfloat16, np.float16])
@pytest.mark.parametrize("orders", ["CCC", "CFC", "FCC", "FFF"])
def test_any_storage_order(run, rng, orders, dtype):
    arrays = small_ints(rng, (136, 72), dtype), small_ints(rng, (72, 264), dtype), poisoned((136, 264), dtype)
    a, b, c = (np.array(x, order=order) for x, order in zip(arrays, orders))
    run(matmul, a, b, c)
    assert_same(c, wide(a) @ wide(b))


@pytest.mark.parametrize(
    "bm, bn, bk", [(64, 64, 32), (192, 176, 64), (256, 128, 64), (64, 24, 96), (16, 128, 128), (20, 12, 5)]
)
def test_any_tile_size(run, rng, bm, bn, bk):
    a, b, c = small_ints(rng, (200, 136)), small_ints(rng, (184, 136)).T, poisoned((200, 184))
    run(matmul, a, b, c, BM=bm, BN=bn, BK=bk)
    assert_same(c, wide(a) @ wide(b))


@pytest.mark.parametrize("stages", [1, 2, 4])
@pytest.mark.parametrize("k", [64, 128, 576])
def test_any_ring_depth(run, rng, stages, k):
    a, b, c = small_ints(rng, (256, k)), small_ints(rng, (k, 128)), poisoned((256, 128))
    run(matmul.with_options(stages=stages), a, b, c, BN=128)
    assert_same(c, wide(a) @ wide(b))


@pytest.mark.parametrize("left, width", [(8, 40), (8, 19), (1, 19)])
def test_views_touch_nothing_around_them(run, rng, left, width):
    around_a, around_c = poisoned((80, 96), bfloat16), np.full((80, 96), 7, bfloat16)
    a, b, c = around_a[3:70, left : left + 33], small_ints(rng, (33, width)), around_c[2:69, left : left + width]
    a[...] = small_ints(rng, a.shape)
    expected = wide(around_c)
    expected[2:69, left : left + width] = wide(a) @ wide(b)
    run(matmul, a, b, c)
    assert_same(around_c, expected)


@pytest.mark.parametrize("extras", [False, True])
def test_epilogue_is_ordinary_code(run, rng, extras):
    x, w, y = normal(rng, (2, 150, 136)), normal(rng, (200, 136)), poisoned((2, 150, 200), bfloat16)
    bias, residual = (normal(rng, 200), normal(rng, y.shape)) if extras else (None, None)
    run(linear, x, w, bias, residual, y, activation=silu if extras else None)
    z = wide(x) @ wide(w).T + (wide(bias) if extras else 0)
    assert_close(y, z / (1 + np.exp(-z)) + wide(residual) if extras else z, 4e-3)


def test_two_products_share_an_operand(run, rng):
    x, w, y = normal(rng, (150, 136)), normal(rng, (400, 136)), poisoned((150, 200))
    run(gated, x, w, y)
    gate, up = np.split(wide(x) @ wide(w).T, 2, axis=1)
    assert_close(y, gate / (1 + np.exp(-gate)) * up, 1e-4)


def test_wrong_sizes_are_refused_before_anything_runs(run, rng):
    c = np.zeros((8, 8), np.float32)
    with pytest.raises(tile.ArgumentError, match=r"\bK\b"):
        run(matmul, small_ints(rng, (8, 16)), small_ints(rng, (24, 8)), c)
    assert not c.any()
