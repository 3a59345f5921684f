"""The fused linear blocks against NumPy in f64, and their gradients against differences of the same formulas."""

import numpy as np
import pytest
from ml_dtypes import bfloat16
from ops.calls import assert_rounded, call
from support import assert_close, assert_same, long, normal, poisoned, small_ints, wide

from tilec import ops, tile
from tilec.ops import (
    linear_cross_entropy,
    linear_cross_entropy_backward,
    linear_residual,
    linear_residual_backward,
    linear_rope,
    linear_rope_backward,
    linear_swiglu,
    linear_swiglu_backward,
)
from tilec.ops.fused import linear
from tilec.ops.fused.residual import count_parts
from tilec.ops.tilings import Tiling

F16, F32 = np.float16, np.float32
LARGE, SPLIT = Tiling(128, 256, 64), Tiling(16, 128, 64, splits=2)


@pytest.fixture
def tiling(request, monkeypatch, engine):
    """Small arrays get the tiles of large ones, on the chips that those tiles fit."""
    if request.param and "gfx" not in engine and engine != "hip":
        monkeypatch.setattr(linear, "tilings", lambda *_: [request.param])


def cases(names, *rows):
    return pytest.mark.parametrize(f"{names}, tiling", rows, indirect=["tiling"], ids=str)


def operands(rng, leading, columns, depth, dtype, parts=None):
    x, w = normal(rng, (*leading, depth), dtype), (normal(rng, (columns, depth), F32) / max(depth, 1) ** 0.5)
    return x, w.astype(dtype), parts and (rng.uniform(0.2, 2, (*leading, parts)) / parts).astype(F32)


def scaled(product, squares):
    return product if squares is None else product / np.sqrt(wide(squares).sum(-1, keepdims=True))


def swiglu(z):
    gate, up = np.split(z, 2, -1)
    return gate / (1 + np.exp(-gate)) * up


def rope(z, cos, sin, positions, heads, kv_heads):
    z = z.reshape(*z.shape[:-1], heads + 2 * kv_heads, z.shape[-1] // (heads + 2 * kv_heads))
    c, s, pairs = wide(cos)[positions][..., None, :], wide(sin)[positions][..., None, :], cos.shape[1]
    re, im, rest = np.split(z[..., : heads + kv_heads, :], [pairs, 2 * pairs], -1)
    turned = np.concatenate([re * c - im * s, re * s + im * c, rest], -1)
    return turned[..., :heads, :], turned[..., heads:, :], z[..., heads + kv_heads :, :]


def losses(z, target):
    lse = np.logaddexp.reduce(z, -1, initial=-np.inf)
    chosen = np.take_along_axis(z, np.maximum(target, 0)[..., None], -1)[..., 0]
    return np.where(target == -100, 0, lse - chosen), lse


def slopes_along_rows(formula, at):
    """The gradient of `formula(at).sum()`, where the formula gives each row of `at` one number."""
    steps = 1e-6 * np.eye(at.shape[-1])
    return np.stack([(formula(wide(at) + step) - formula(wide(at) - step)) / 2e-6 for step in steps], -1)


@cases(
    "leading, columns, depth, dtype, stream",
    ((136,), 328, 72, bfloat16, bfloat16, LARGE),
    ((3, 1), 136, 264, F16, F16, None),
    ((2, 5), 37, 19, F32, F32, None),
    long((130,), 264, 64, bfloat16, F32, LARGE),
    long((9,), 136, 200, bfloat16, bfloat16, SPLIT),
    long((), 70, 33, F16, F32, None),
    long((140,), 101, 67, bfloat16, bfloat16, None),
    long((5,), 64, 0, bfloat16, bfloat16, None),
)
def test_residual(run, rng, tiling, leading, columns, depth, dtype, stream):
    x, w = small_ints(rng, (*leading, depth), dtype), small_ints(rng, (columns, depth), dtype)
    residual, weight = normal(rng, (*leading, columns), stream), normal(rng, columns, dtype)
    total, weighted, squares = call(run, linear_residual, x, w, residual, weight, eps=0.25)
    assert_rounded(total, wide(x) @ wide(w).T + wide(residual), stream)
    assert_rounded(weighted, wide(total) * wide(weight), dtype)
    assert squares.shape == (*leading, count_parts(np.prod(leading), columns))
    np.testing.assert_allclose(squares.sum(-1), (wide(total) ** 2).mean(-1) + 0.25, rtol=1e-5)


def test_residual_alone_on_strided_arrays(run, rng):
    x, w, residual = small_ints(rng, (24, 10)).T, small_ints(rng, (24, 16)).T, small_ints(rng, (10, 32))[:, ::2]
    around = poisoned((10, 20))
    call(run, linear_residual, x, w, residual, out=around[:, 1:17])
    assert_same(around, np.pad(wide(x) @ wide(w).T + wide(residual), ((0, 0), (1, 3)), constant_values=np.nan))


def test_two_blocks_make_a_norm_between_them(rng):
    (x, first, _), second = operands(rng, (2, 3), 200, 24, F32), normal(rng, (32, 200), F32)
    residual, weight = normal(rng, (2, 3, 200), F32), normal(rng, 200, F32)
    total, weighted, squares = linear_residual(x, first, residual, weight, eps=0.1)
    expected = swiglu(wide(ops.rms_norm(total, weight, eps=0.1)) @ wide(second).T)
    assert_close(linear_swiglu(weighted, second, squares=squares), expected, 1e-5)


@pytest.mark.parametrize("given", [(0, 1, 2), long((1,)), long((0, 2))], ids=str)
@pytest.mark.parametrize("rows, columns", [(20, 136), long(150, 300)])
def test_residual_backward(run, rng, given, rows, columns):
    total, weight = normal(rng, (rows, columns), F32), normal(rng, columns, F32)
    parts, width = count_parts(rows, columns), 64 if rows <= 128 else 128
    grads = [normal(rng, (rows, n), F32) * (i in given) for i, n in enumerate((columns, columns, parts))]

    def objective(z):
        squares = np.add.reduceat(z * z, range(0, columns, width), 1) / columns
        return (grads[0] * z + grads[1] * z * weight).sum(1) + (grads[2] * squares).sum(1)

    chosen = [grad if i in given else None for i, grad in enumerate(grads)]
    product, of_weight = call(run, linear_residual_backward, *chosen, total, weight)
    assert_close(product, slopes_along_rows(objective, total), 1e-5)
    assert_close(of_weight, (wide(grads[1]) * total).sum(0), 1e-5)


@cases(
    "leading, width, depth, dtype, parts",
    ((136,), 168, 72, bfloat16, 32, LARGE),
    ((2, 5), 19, 21, F32, 3, None),
    ((3,), 72, 136, F16, None, SPLIT),
    long((16, 1), 200, 520, bfloat16, 64, None),
    long((70,), 67, 40, F16, 200, None),
    long((), 8, 8, bfloat16, 1, None),
)
def test_swiglu(run, rng, tiling, leading, width, depth, dtype, parts):
    x, w, squares = operands(rng, leading, 2 * width, depth, dtype, parts)
    z = scaled(wide(x) @ wide(w).T, squares)
    y, gate_up = call(run, linear_swiglu, x, w, squares=squares, keep=True)
    assert_rounded(gate_up, z, dtype)
    assert_rounded(y, swiglu(z), dtype)
    assert_rounded(linear_swiglu(x, w, squares=squares), swiglu(z), dtype)


@cases(
    "leading, width, depth, dtype, parts",
    ((130,), 264, 72, bfloat16, 4, LARGE),
    ((2, 3), 19, None, F32, 2, None),
    long((2, 3), 70, 11, F32, None, None),
    long((7,), 136, 136, F16, 3, SPLIT),
    long((9,), 300, None, bfloat16, None, None),
)
def test_swiglu_backward(run, rng, tiling, leading, width, depth, dtype, parts):
    grad, w, squares = operands(rng, leading, width, depth or width, dtype, parts)
    gate_up, w_down = normal(rng, (*leading, 2 * width), dtype), w.T.copy() if depth else None
    of_y, product = wide(grad) @ wide(w_down) if depth else wide(grad), wide(gate_up) / scaled(1, squares)
    got = call(run, linear_swiglu_backward, grad, gate_up, w_down=w_down, squares=squares)
    step = np.repeat(1e-6 * np.eye(2), width, 1)  # an element of the result depends on one of each half
    halves = [swiglu(scaled(product + h, squares)) - swiglu(scaled(product - h, squares)) for h in step]
    assert_rounded(got[0], np.concatenate([of_y * half / 2e-6 for half in halves], -1), dtype)
    if parts:
        assert_close(got[1], slopes_along_rows(lambda s: (of_y * swiglu(scaled(product, s))).sum(-1), squares), 2e-5)
    else:
        assert got[1] is None


def angles(rng, leading, pairs, given, dtype):
    turns = rng.uniform(0, 7, (300, pairs))
    positions = None if given is None else rng.integers(0, 300, given)
    return (
        np.cos(turns).astype(dtype),
        np.sin(turns).astype(dtype),
        positions,
        (np.arange(leading[-1]) if given is None else positions),
    )


@cases(
    "leading, heads, size, pairs, given, dtype, parts",
    ((136,), (1, 1), 128, 64, None, bfloat16, 32, LARGE),
    ((3, 1), (2, 1), 64, 32, (3, 1), F16, 8, None),
    ((2, 5), (3, 2), 10, 4, None, F32, None, None),
    ((2, 16), (1, 1), 32, 16, None, bfloat16, None, SPLIT),  # the second kernel's tiles hold both sequences
    long((3, 16), (1, 1), 96, 48, None, F16, 2, SPLIT),
    long((2, 128), (3, 1), 64, 32, None, F16, None, LARGE),
    long((2, 70), (2, 1), 128, 64, (1, 70), bfloat16, 2, LARGE),
    long((140,), (2, 1), 80, 16, (140,), bfloat16, 2, LARGE),
    long((4,), (1, 1), 256, 128, (), bfloat16, 1, None),
    long((2, 3), (2, 2), 128, 64, (3,), F16, 3, SPLIT),
    long((70,), (2, 1), 96, 48, None, F32, 3, None),
)
def test_rope(run, rng, tiling, leading, heads, size, pairs, given, dtype, parts):
    x, w, squares = operands(rng, leading, (heads[0] + 2 * heads[1]) * size, 136, dtype, parts)
    cos, sin, positions, at = angles(rng, leading, pairs, given, dtype)
    got = call(run, linear_rope, x, w, cos, sin, positions, heads=heads[0], kv_heads=heads[1], squares=squares)
    for each, expected in zip(got, rope(scaled(wide(x) @ wide(w).T, squares), cos, sin, at, *heads), strict=True):
        assert_rounded(each, expected, dtype)


def test_a_position_outside_the_tables_makes_the_pairs_zero(rng):
    (x, w, _), table = operands(rng, (3,), 24, 8, F32), np.ones((4, 4), F32)
    q, k, v = linear_rope(x, w, table, table, np.array([-1, 4, 2**40]), heads=1)
    assert not q.any() and not k.any()
    assert_close(v[:, 0], wide(x) @ wide(w[16:]).T, 1e-6)


@pytest.mark.parametrize(
    "heads, size, pairs, given, parts", [((9, 2), 12, 4, (3,), 2), long((2, 1), 64, 32, None, None)], ids=str
)
def test_rope_backward(run, rng, heads, size, pairs, given, parts):
    product, _, squares = operands(rng, (2, 3), 1, (heads[0] + 2 * heads[1]) * size, F32, parts)
    cos, sin, positions, at = angles(rng, (2, 3), pairs, given, F32)
    kept = tuple(each.astype(F32) for each in rope(scaled(wide(product), squares), cos, sin, at, *heads))
    grads = [normal(rng, (3, each.shape[2], 2, size), F32).transpose(2, 0, 1, 3) for each in kept]

    def objective(product, squares):
        return sum((g * y).sum((2, 3)) for g, y in zip(grads, rope(scaled(product, squares), cos, sin, at, *heads)))

    got = call(run, linear_rope_backward, *grads, cos, sin, positions, squares=squares, results=kept)
    assert_close(got[0], slopes_along_rows(lambda z: objective(z, squares), product), 1e-5)
    if parts:
        assert_close(got[1], slopes_along_rows(lambda s: objective(wide(product), s), squares), 1e-5)


def targets(rng, leading, classes):
    target = rng.integers(0, classes, leading)
    target.flat[:3] = (classes - 1, -100, 0)[: target.size]
    return target


@cases(
    "leading, classes, depth, dtype, parts",
    ((130,), 300, 72, bfloat16, 4, LARGE),
    ((2, 3), 77, 19, F32, None, None),
    long((5,), 263, 136, F16, 2, SPLIT),
    long((), 1, 8, bfloat16, 1, None),
    long((4,), 70_000, 8, bfloat16, None, Tiling(16, 64, 64)),
)
def test_cross_entropy(run, rng, tiling, leading, classes, depth, dtype, parts):
    (x, w, squares), target = operands(rng, leading, classes, depth, dtype, parts), targets(rng, leading, classes)
    got = call(run, linear_cross_entropy, x, w, target, squares=squares, return_lse=True)
    for each, expected in zip(got, losses(scaled(wide(x) @ wide(w).T, squares), target), strict=True):
        assert each.dtype == F32
        np.testing.assert_allclose(each, expected, rtol=1e-5, atol=1e-5)


def test_large_logits_and_targets_that_are_no_class():
    x, w = np.array([[200.0]] * 4, F32), np.array([[1.0], [-1.0], [0.5]], F32)
    target = np.array([0, 1, 3, -1], np.int32)
    loss, lse = linear_cross_entropy(x, w, target, return_lse=True)
    np.testing.assert_allclose(loss, [0, 400, np.nan, np.nan], atol=1e-4)
    dx = linear_cross_entropy_backward(np.ones(4, F32), x, w, target, lse, ignore_index=-1)[0]
    np.testing.assert_allclose(dx[:, 0], [0, 2, np.nan, 0], atol=1e-4)


@cases(
    "leading, classes, depth, dtype, parts",
    ((2, 3), 150, 24, F32, 2, None),
    long((130,), 200, 264, bfloat16, 4, LARGE),
    long((5,), 37, 19, F16, None, None),
)
def test_cross_entropy_backward(run, rng, tiling, monkeypatch, leading, classes, depth, dtype, parts):
    monkeypatch.setattr("tilec.ops.fused.loss._CHUNK", 64)
    monkeypatch.setattr("tilec.ops.fused.loss._CHUNK_ELEMENTS", 0)
    (x, w, squares), target = operands(rng, leading, classes, depth, dtype, parts), targets(rng, leading, classes)
    grad, product = normal(rng, leading, F32), wide(x) @ wide(w).T
    lse = losses(scaled(product, squares), target)[1].astype(F32)
    dx, dw, of_squares = call(run, linear_cross_entropy_backward, grad, x, w, target, lse, squares=squares)
    slopes = slopes_along_rows(lambda z: grad * losses(scaled(z, squares), target)[0], product)
    tolerance = {F32: 1e-5, F16: 1e-3, bfloat16: 8e-3}[dtype]  # the logits' gradient is rounded, and then the result
    assert dx.dtype == dw.dtype == dtype
    assert_close(dx, slopes @ wide(w), tolerance)
    assert_close(dw, slopes.reshape(-1, classes).T @ wide(x).reshape(-1, depth), tolerance)
    if parts:
        assert_close(
            of_squares, slopes_along_rows(lambda s: grad * losses(scaled(product, s), target)[0], squares), tolerance
        )


def test_empty_arrays():
    x, w, none = np.ones((0, 8), F16), np.ones((24, 8), F16), np.ones(0, F32)
    table, target = np.ones((1, 4), F32), np.ones(0, np.int32)
    total, _, squares = linear_residual(x, w, np.ones((0, 24), F16), w[:, 0])
    assert total.shape == (0, 24) and squares.shape == (0, 1)
    assert_same(linear_residual_backward(total, total, squares, total, w[:, 0])[1], np.zeros(24))
    assert linear_swiglu(x, w, squares=squares).shape == (0, 12) and linear_swiglu(w, x).shape == (24, 0)
    assert linear_rope(x, w, table, table, heads=1)[2].shape == (0, 1, 8)
    assert linear_cross_entropy(x, w, target).shape == (0,)
    assert_same(linear_cross_entropy_backward(none, x, w, target, none)[1], np.zeros((24, 8)))
    assert np.isnan(linear_cross_entropy(w, x, np.zeros(24, np.int32))).all()


X, W, TABLE, TARGET = np.ones((4, 8), F16), np.ones((24, 8), F16), np.ones((4, 4), F32), np.zeros(4, np.int32)
Y, HEADS = np.ones((4, 24), F16), np.ones((4, 1, 8), F16)


@pytest.mark.parametrize(
    "attempt, message",
    [
        (lambda: linear_swiglu(X, W.astype(F32)), "`w` must be f16"),
        (lambda: linear_swiglu(X, W.T), r"`w` must be \[N, K\]"),
        (lambda: linear_swiglu(X, W[:5]), "the gate's rows"),
        (lambda: linear_swiglu(X, W, squares=np.ones(4, F32)), "`squares` must have the axes"),
        (lambda: linear_swiglu(X, W, squares=np.ones((4, 1), F16)), "`squares` must be f32"),
        (lambda: linear_swiglu(X, W[:16], out=X), "shares elements"),
        (lambda: linear_swiglu(X.reshape(2, 2, 8), W, out=np.ones((2, 3, 12), F16)[:, :2]), "evenly spaced"),
        (lambda: linear_swiglu_backward(X, Y, w_down=W), "`w_down` must have the shape"),
        (lambda: linear_residual(X, W, X), "`residual` must have the shape"),
        (lambda: linear_residual(X, W, Y, X[0]), "`norm_weight` must have the shape"),
        (lambda: linear_residual(X, W, Y, Y[0], out=Y.copy()), "tuple"),
        (lambda: linear_residual(X, W, Y, out=Y), "`residual`"),
        (lambda: linear_residual_backward(None, None, TABLE, Y, Y[0]), "`grad_squares` must have the shape"),
        (lambda: linear_rope(X, W, TABLE, TABLE, heads=5), "heads of one size"),
        (lambda: linear_rope(X, W, TABLE, TABLE, heads=0), "positive ints"),
        (lambda: linear_rope(X, W, TABLE, TABLE, heads=2), "1 to 2 pairs"),
        (lambda: linear_rope(X, W, TABLE[:3], TABLE[:3], heads=1), "at most 3"),
        (lambda: linear_rope(X, W, TABLE, TABLE, TARGET[:2], heads=1), "`positions` must have the shape"),
        (lambda: linear_rope_backward(HEADS, HEADS, HEADS, TABLE, TABLE, squares=TABLE), "`results` must be"),
        (lambda: linear_cross_entropy(X, W, TARGET[:3]), "`target` must have the shape"),
        (lambda: linear_cross_entropy_backward(TABLE[0], X, W, TARGET, None), "`lse`"),
    ],
)
def test_bad_arguments(attempt, message):
    with pytest.raises(tile.ArgumentError, match=message):
        attempt()
