"""Grouped products against NumPy in f64."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from ml_dtypes import bfloat16
from ops.calls import call
from support import assert_close, assert_same, long, normal, poisoned, small_ints, wide

from tilec import ops, tile
from tilec.ops.grouped import dense_experts, grouped_matmul, grouped_outer, narrow_experts
from tilec.ops.routing import combine, dispatch, route
from tilec.ops.tilings import table
from tilec.ops.weight_only import TILES


def spans(offsets, rows):
    return [slice(*ends) for ends in pairwise(np.maximum.accumulate(np.clip(offsets, 0, rows)))]


def product(x, w, offsets, bias=None):
    y = np.zeros((len(x), w.shape[1]))
    for e, span in enumerate(spans(offsets, len(x))):
        y[span] = wide(x[span]) @ wide(w[e]).T + (0 if bias is None else wide(bias[e]))
    return y


def offsets_of(counts):
    return np.cumsum([0, *counts]).astype(np.int32)


CASES = [
    ([70, 0, 1, 33], 72, 136, bfloat16),
    long([0, 0, 300, 0], 264, 64, np.float16),
    long([1, 0, 0, 1], 136, 520, bfloat16),
    long([9, 20], 45, 67, bfloat16),
    long([9, 0, 20], 20, 36, np.float32),
    long([0, 0], 8, 8, bfloat16),
    long([3, 4], 0, 8, bfloat16),
    long([3, 4], 8, 0, bfloat16),
    long([], 8, 8, bfloat16),
]


@pytest.mark.parametrize("counts, n, k, dtype", CASES, ids=str)
def test_products_of_small_integers_are_exact(run, rng, counts, n, k, dtype):
    x, w = small_ints(rng, (sum(counts), k), dtype), small_ints(rng, (len(counts), n, k), dtype)
    bias, offsets = small_ints(rng, w.shape[:2], dtype), offsets_of(counts)
    w[np.array(counts) == 0] = np.nan
    got = call(run, grouped_matmul, x, w, offsets, bias=bias)
    assert got.dtype == dtype
    assert_same(got, product(x, w, offsets, bias).astype(dtype))


@pytest.mark.parametrize("counts, n, k, dtype", CASES, ids=str)
def test_both_gradients_are_exact_and_read_no_row_of_no_expert(run, rng, counts, n, k, dtype):
    rows, offsets = sum(counts) + 3, offsets_of(counts) + 1
    x, grad, w = (small_ints(rng, shape, dtype) for shape in ((rows, k), (rows, n), (len(counts), n, k)))
    x[0] = x[-2:] = grad[0] = grad[-2:] = np.nan
    dx = call(run, grouped_matmul, grad, w.swapaxes(1, 2), offsets)
    assert_same(dx, product(grad, w.swapaxes(1, 2), offsets).astype(dtype))
    dw = np.reshape([wide(grad[span]).T @ wide(x[span]) for span in spans(offsets, rows)], w.shape)
    assert_same(call(run, grouped_outer, grad, x, offsets), dw.astype(dtype))


def test_offsets_are_clipped_to_the_rows_and_never_fall(run, rng):
    x, w = small_ints(rng, (40, 16)), small_ints(rng, (4, 8, 16))
    for given in [-(2**62), 9, 3, 2**62, 20], [2**40, 0, 0, 0, 0], [30, 2, 35, -7, 1], [-9, -8, -7, -6, -5]:
        around, offsets = poisoned((42, 8)), np.array(given)
        call(run, grouped_matmul, x, w, offsets, out=around[1:-1])
        assert_same(around, np.pad(product(x, w, offsets), ((1, 1), (0, 0)), constant_values=np.nan))


@pytest.mark.long
def test_hundreds_of_experts(run, rng):
    counts = rng.integers(1, 9, 300) * (rng.random(300) < 0.05)
    x, w, offsets = small_ints(rng, (counts.sum(), 16)), small_ints(rng, (300, 8, 16)), offsets_of(counts)
    assert_same(call(run, grouped_matmul, x, w, offsets), product(x, w, offsets))


@pytest.mark.long
@pytest.mark.parametrize("tiling", table()[0], ids=str)
def test_every_tiling_is_exact(run, engine, rng, tiling):
    if engine not in ("interpreter", "sim:sm_90a", "compile:sm_90a", "cuda"):
        pytest.skip("these tilings are Hopper's")
    offsets, n, k = offsets_of([tiling.bm + 3, 0, 5]), 2 * tiling.bn + 8, tiling.bk + 8
    x, w, y = small_ints(rng, (offsets[-1], k)), small_ints(rng, (3, n, k)), poisoned((offsets[-1], n), bfloat16)
    run(dense_experts, x, w, None, offsets, y, TILING=tuple(tiling))
    assert_same(y, product(x, w, offsets).astype(bfloat16))


def narrow_product(run, x, w, offsets, bias=None):
    """The weight's arrays go to the engine one by one."""
    parts = {name: getattr(w, name) for name in ("values", "scales", "zeros", "overall", "order")}

    def multiply(x, offsets, bias, *arrays):
        return grouped_matmul(x, replace(w, **dict(zip(parts, arrays))), offsets, bias=bias)

    return call(run, multiply, x, offsets, bias, *parts.values())


@pytest.mark.parametrize(
    "dtype, n, keywords",
    [
        (tile.u4, 72, {}),
        long(tile.i3, 45, {}),
        long(tile.i8, 136, {"group_size": None}),
        long(tile.u4, 64, {"hadamard": 32}),
        long("mxfp4", 136, {}),
        long("nvfp4", 64, {}),
    ],
    ids=str,
)
def test_narrow_weights(run, rng, dtype, n, keywords):
    x, offsets, bias = normal(rng, (13, 160)), offsets_of([2, 0, 10]), normal(rng, (3, n))
    w = ops.quantize(normal(rng, (3 * n, 160)), dtype, **keywords)
    expected = product(x, ops.dequantize(w).reshape(3, n, 160), offsets, bias)
    assert_close(narrow_product(run, x, w, offsets, bias), expected, 1e-2)


@pytest.mark.long
@pytest.mark.parametrize("sizes", TILES, ids=str)
def test_every_narrow_tile_is_exact(run, engine, rng, sizes):
    if engine not in ("interpreter", "sim:sm_90a", "compile:sm_90a", "cuda"):
        pytest.skip("these tiles are Hopper's")
    offsets, n, k = offsets_of([sizes[0] + 3, 0, 5]), sizes[1] + 24, sizes[2] + 128
    x, codes, y = small_ints(rng, (offsets[-1], k)), small_ints(rng, (3 * n, k), np.int8), poisoned((offsets[-1], n))
    scales = (2.0 ** rng.integers(-2, 1, (3 * n, k // 128))).astype(bfloat16)
    constants = {"GROUP": 128, "GROUP_ROWS": 1, "HADAMARD": None, "TILE": sizes}
    run(narrow_experts, x, tile.prepack(codes, tile.i4), scales, None, None, None, None, offsets, y, **constants)
    assert_same(y, product(x, (codes * wide(scales).repeat(128, 1)).reshape(3, n, k), offsets))


def test_a_checkpoint_of_stacked_experts(rng):
    folder, layer = Path(__file__).parents[1] / "quantized/golden/gpt_oss", "model.layers.0.mlp.up_proj"
    stacked, second = ops.load_quantized(folder, layer), ops.load_quantized(folder, layer, expert=1)
    x, count = normal(rng, (3, stacked.shape[1])), stacked.shape[0] // second.shape[0]
    offsets = offsets_of([0, 3] + [0] * (count - 2))
    assert_same(grouped_matmul(x, stacked, offsets), ops.quantized_matmul(x, second))


def test_a_layer_replays_from_a_graph_with_other_tokens(gpu):
    x, router, w = (gpu.randn(shape, device="cuda").bfloat16() for shape in ((900, 512), (16, 512), (16, 520, 512)))

    def layer():
        weights, experts, rows, offsets = route(ops.matmul(x, router.T), 2)
        return combine(grouped_matmul(dispatch(x, rows), w, offsets), rows, weights), weights, experts

    layer()
    with gpu.cuda.graph(graph := gpu.cuda.CUDAGraph()):
        y, weights, experts = layer()
    x.normal_()
    graph.replay()
    every = gpu.einsum("tk,enk->ten", x.float(), w.float())
    expected = (every.take_along_dim(experts.long()[..., None], 1) * weights[..., None]).sum(1)
    assert_close(y.float().cpu(), expected.cpu(), 1e-2)


X, W, OFFSETS = np.ones((4, 8), np.float16), np.ones((2, 4, 8), np.float16), offsets_of([1, 3])


@pytest.mark.parametrize(
    "attempt, message",
    [
        (lambda: grouped_matmul(W, W, OFFSETS), "`x` must have two axes"),
        (lambda: grouped_matmul(X, W.astype(np.float32), OFFSETS), "`w` must be f16"),
        (lambda: grouped_matmul(X, W, OFFSETS[1:]), r"`w` must be \[1, N, 8\]"),
        (lambda: grouped_matmul(X, W, OFFSETS[:0]), r"\[experts \+ 1\]"),
        (lambda: grouped_matmul(X, W, X[0]), "`offsets` must be i32"),
        (lambda: grouped_matmul(X, W, OFFSETS, bias=X), "`bias` must have the shape"),
        (lambda: grouped_matmul(X, ops.quantize(X[:3], tile.u4), OFFSETS), r"`w` must be \[2 \* N, 8\]"),
        (lambda: grouped_matmul(X, W, OFFSETS, out=X[:, :4]), "shares elements"),
        (lambda: grouped_outer(X, X[:3], OFFSETS), "as many rows"),
        (lambda: grouped_outer(X, X, OFFSETS, out=W.copy()), "`out` must have the shape"),
    ],
)
def test_bad_arguments(attempt, message):
    with pytest.raises(tile.ArgumentError, match=message):
        attempt()
