"""The library's row kernels, forward and backward, against NumPy in f64."""

from math import inf

import numpy as np
import pytest
from ml_dtypes import bfloat16
from ops import formulas
from ops.calls import assert_rounded, call
from support import assert_same, long, normal, poisoned, wide

from tilec import ops, tile

f16, f32 = np.float16, np.float32


shapes = pytest.mark.parametrize(
    "shape, dtype",
    [
        ((37, 100), f16),
        ((2, 3, 7, 24), bfloat16),
        ((3, 5000), bfloat16),
        ((2, 33001), f32),
        ((77,), f32),
        ((5, 1), f32),
        ((0, 24), f32),
        ((2, 0, 3, 24), bfloat16),
        ((3, 0), f32),
        long((3, 4096), f16),
        long((3, 1025), f32),
        long((2, 2, 8193), f16),
        long((2, 14336), bfloat16),
        long((2, 32768), bfloat16),
        long((2, 128256), bfloat16),
        long((70001,), f32),
        long((2, 1, 2, 1, 2, 1, 3, 5), f32),
    ],
    ids=str,
)
centrings = pytest.mark.parametrize("centred", [False, True], ids=["rms", "layer"])


def targets(rng, shape, dtype=np.int64):
    """A class for each row, of which some are ignored."""
    classes = rng.integers(0, max(shape[-1], 1), shape[:-1])
    ignored = (np.arange(classes.size).reshape(classes.shape) % 3 == 1) | (shape[-1] == 0)
    return np.where(ignored, -100, classes).astype(dtype)


def tables(rng, positions, pairs, dtype=f32):
    angles = rng.uniform(0, 7, (positions, pairs))
    return np.cos(angles).astype(dtype), np.sin(angles).astype(dtype)


@shapes
def test_softmax(run, rng, shape, dtype):
    # Every logit is far below zero, so a lane of padding would take all the weight.
    x, grad = (2 * rng.standard_normal(shape) - 30).astype(dtype), normal(rng, shape, dtype)
    y = call(run, ops.softmax, x)
    assert_rounded(y, formulas.softmax(x), dtype)
    assert_rounded(call(run, ops.softmax_backward, grad, y), formulas.softmax_backward(grad, y), dtype)


@shapes
def test_cross_entropy(run, rng, shape, dtype):
    x, target = (2 * rng.standard_normal(shape) - 30).astype(dtype), targets(rng, shape)
    loss, lse = call(run, ops.cross_entropy, x, target, return_lse=True)
    assert_rounded(loss, formulas.cross_entropy(x, target), f32)
    np.testing.assert_allclose(lse, formulas.log_sum_exp(x), rtol=1e-6)
    grad = np.asarray(normal(rng, shape[:-1], f32))
    for saved in None, lse:
        got = call(run, ops.cross_entropy_backward, grad, x, target, lse=saved)
        assert_rounded(got, formulas.cross_entropy_backward(grad, x, target), dtype)


@pytest.mark.parametrize("width", [100, 33001])
def test_infinite_and_extreme_logits(run, rng, width):
    x = normal(rng, (6, width), f32)
    x[0], x[1, : width - 3], x[2, 3:], x[3], x[4, 5], x[5, 7] = -inf, -inf, -inf, np.finfo(f32).min, 3e38, np.nan
    y = call(run, ops.softmax, x)
    assert_rounded(y[:5], formulas.softmax(x[:5]), f32)
    assert np.isnan(y[5]).all()
    target, grad = np.array([1, 0, 0, 2, 5, -100]), np.ones(6, f32)
    loss, lse = call(run, ops.cross_entropy, x, target, return_lse=True)
    np.testing.assert_allclose(loss, [inf, inf, -np.log(y[2, 0]), np.log(width), 0, 0], rtol=1e-5)
    assert lse[0] == -inf
    expected = np.nan_to_num(formulas.cross_entropy_backward(grad, x, target))
    assert_rounded(call(run, ops.cross_entropy_backward, grad, x, target), expected, f32)
    assert_rounded(call(run, ops.cross_entropy_backward, grad, x, target, lse=lse)[:3], expected[:3], f32)


@pytest.mark.parametrize("dtype, far", [(np.int32, 2**31 - 1), (np.int64, 2**32 + 1)])
def test_a_target_that_is_no_class_gives_nan_unless_ignored(run, rng, dtype, far):
    x, target, grad = normal(rng, (6, 100), f32), np.array([3, 4, -100, 100, -1, far], dtype), np.ones(6, f32)
    loss = call(run, ops.cross_entropy, x, target, ignore_index=3)
    dx = call(run, ops.cross_entropy_backward, grad, x, target, ignore_index=3)
    assert_rounded(loss[:2], formulas.cross_entropy(x, target, 3)[:2], f32)
    assert_rounded(dx[:2], formulas.cross_entropy_backward(grad, x, target, 3)[:2], f32)
    assert np.isnan(loss[2:]).all() and np.isnan(dx[2:]).all()


def norm_functions(centred):
    return (ops.layer_norm, ops.layer_norm_backward) if centred else (ops.rms_norm, ops.rms_norm_backward)


@shapes
@centrings
def test_norm(run, rng, shape, dtype, centred):
    # Rows rise from end to end, so that the mean of the first tile is not the row's.
    x = (rng.standard_normal(shape) * rng.uniform(0.3, 2, (*shape[:-1], 1)) + np.linspace(0, 3, shape[-1])).astype(
        dtype
    )
    weight, bias = normal(rng, shape[-1], dtype), normal(rng, shape[-1], f32)
    (forward, backward), parameters = norm_functions(centred), (weight, bias)[: 1 + centred]
    y = call(run, forward, x, *parameters, eps=0.1)
    assert_rounded(y, formulas.norm(x, weight, bias * centred, 0.1, centred), dtype)
    # A gradient that leans towards y makes every term of dx count.
    grad = (rng.standard_normal(shape) + wide(y) + wide(weight)).astype(dtype)
    found = call(run, backward, grad, x, *parameters, eps=0.1)
    assert len(found) == 2 + centred
    for got, expected, like in zip(found, formulas.norm_backward(grad, x, weight, 0.1, centred), (x, *parameters)):
        assert_rounded(got, expected, like.dtype)


@pytest.mark.parametrize("shape, stream", [((2, 9, 200), f32), ((5, 1500), bfloat16), long((2, 33000), bfloat16)])
@centrings
def test_norm_with_a_residual_and_no_weight(run, rng, shape, stream, centred):
    x, residual, (forward, backward) = normal(rng, shape), normal(rng, shape, stream), norm_functions(centred)
    y, total = call(run, forward, x, residual=residual, eps=0.01)
    assert total.dtype == stream
    assert_same(total, (x.astype(f32) + residual.astype(f32)).astype(stream))
    assert_rounded(y, formulas.norm(total, 1, 0, 0.01, centred), bfloat16)
    grad, grad_sum = normal(rng, shape), normal(rng, shape, stream)
    dx, *others = call(run, backward, grad, total, grad_sum=grad_sum, eps=0.01)
    assert others == [None] * (1 + centred)
    assert_rounded(dx, formulas.norm_backward(grad, total, 1, 0.01, centred)[0] + wide(grad_sum), stream)


@pytest.mark.parametrize("width", [100, 33001])
def test_layer_norm_far_from_zero(run, rng, width):
    x = normal(rng, (2, width), f32) + f32(1000)
    np.testing.assert_allclose(call(run, ops.layer_norm, x), formulas.norm(x, 1, 0, 1e-5, True), atol=1e-3)


@pytest.mark.parametrize("shape", [(37, 300), (7, 8200)])
def test_shares_of_several_rows_give_the_same_bits_each_time(run, rng, monkeypatch, shape):
    monkeypatch.setattr("tilec.ops.norms._PROCESSORS", 1)
    grad, x, weight = normal(rng, shape, f32), normal(rng, shape, f32), normal(rng, shape[-1], f32)
    first, second = (call(run, ops.layer_norm_backward, grad, x, weight, weight) for _ in range(2))
    for one, two, expected in zip(first, second, formulas.norm_backward(grad, x, weight, 1e-5, True)):
        assert_same(one, two)
        assert_rounded(one, expected, f32)


@shapes
def test_swiglu_of_the_halves_of_one_array(run, rng, shape, dtype):
    both = (3 * rng.standard_normal((*shape[:-1], 2 * shape[-1]))).astype(dtype)
    (gate, up), grad, out = np.split(both, 2, -1), normal(rng, shape, dtype), poisoned(both.shape, dtype)
    assert_rounded(call(run, ops.swiglu, gate, up), formulas.swiglu(gate, up), dtype)
    call(run, ops.swiglu_backward, grad, gate, up, out=tuple(np.split(out, 2, -1)))
    assert_rounded(out, np.concatenate(formulas.swiglu_backward(grad, gate, up), -1), dtype)


def test_swiglu_of_large_gates(run):
    gate, ones = np.array([-1e30, -200, 200, 1e30], f32), np.ones(4, f32)
    np.testing.assert_allclose(call(run, ops.swiglu, gate, ones), np.maximum(gate, 0), rtol=1e-6, atol=1e-30)
    np.testing.assert_allclose(call(run, ops.swiglu_backward, ones, gate, ones)[0], gate > 0, atol=1e-6)


@pytest.mark.parametrize("interleaved", [False, True])
@pytest.mark.parametrize(
    "shape, pairs, positions, dtype",
    [
        ((2, 3, 9, 64), 32, None, bfloat16),
        ((2, 9, 3, 80), 10, (2, 9, 1), f16),
        ((11, 7), 3, (11,), f32),
        ((6,), 3, (), f32),
        ((3, 0, 8), 4, None, f32),
        long((3, 0), 0, None, f32),
        long((3, 8), 0, None, f32),
        long((2, 3, 5, 128), 64, (5,), bfloat16),
        long((4, 200), 100, (), bfloat16),
        long((2, 5000), 1500, None, bfloat16),
    ],
    ids=str,
)
def test_rope(run, rng, shape, pairs, positions, dtype, interleaved):
    x, (cos, sin) = normal(rng, shape, dtype), tables(rng, 20, pairs)
    given = None if positions is None else np.asarray(rng.integers(0, 20, positions))
    at = np.arange(shape[-2]) if given is None else given
    for function, sign in (ops.rope, 1), (ops.rope_backward, -1):
        got = call(run, function, x, cos, sin, given, interleaved=interleaved)
        assert_rounded(got, formulas.rope(x, cos, sign * sin, at, interleaved), dtype)


VIEWS = {
    "transposed": lambda make: make((40, 6, 3)).T,
    "sliced": lambda make: make((4, 13, 83))[1:, 1::2, 3::2],
    "reversed": lambda make: make((3, 6, 40))[::-1, :, ::-1],
}


@pytest.mark.parametrize("view", ["sliced", long("transposed"), long("reversed")])
def test_any_strides_and_out_of_another_dtype(run, rng, view):
    x, other = (VIEWS[view](lambda shape: normal(rng, shape)) for _ in range(2))
    weight, target, (cos, sin) = normal(rng, 80)[::2], targets(rng, (6, 3, 40), np.int32).T, tables(rng, 6, 20, f16)
    grad = np.broadcast_to(normal(rng, 1, f32), target.shape)
    for function, arguments, expected in [
        (ops.softmax, (x,), formulas.softmax(x)),
        (ops.softmax_backward, (other, x), formulas.softmax_backward(other, x)),
        (ops.rms_norm, (x, weight), formulas.norm(x, weight, 0, 1e-6, False)),
        (ops.swiglu, (x, other), formulas.swiglu(x, other)),
        (ops.rope, (x, cos, sin), formulas.rope(x, cos, sin, np.arange(6), False)),
        (ops.cross_entropy_backward, (grad, x, target), formulas.cross_entropy_backward(grad, x, target)),
        (ops.layer_norm_backward, (other, x), formulas.norm_backward(other, x, 1, 1e-5, True)[0]),
    ]:
        out = VIEWS[view](poisoned)
        call(run, function, *arguments, out=(out, None, None) if function is ops.layer_norm_backward else out)
        assert_rounded(out, expected, f32)
        assert np.count_nonzero(~np.isnan(out.base)) == out.size


def test_the_gradients_match_finite_differences(rng):
    x, other, grad = (normal(rng, (3, 10), f32) for _ in range(3))
    w, b, target, (cos, sin) = normal(rng, 10, f32), normal(rng, 10, f32), targets(rng, x.shape), tables(rng, 3, 4)
    for forward, inputs, gradients in [
        (ops.softmax, [x], [ops.softmax_backward(grad, ops.softmax(x))]),
        (ops.rms_norm, [x, w], ops.rms_norm_backward(grad, x, w)),
        (ops.layer_norm, [x, w, b], ops.layer_norm_backward(grad, x, w, b)),
        (ops.swiglu, [x, other], ops.swiglu_backward(grad, x, other)),
        (lambda x: ops.rope(x, cos, sin), [x], [ops.rope_backward(grad, cos, sin)]),
        (lambda x: ops.cross_entropy(x, target)[:, None], [x], [ops.cross_entropy_backward(grad.sum(1), x, target)]),
    ]:
        for i, gradient in enumerate(gradients):
            step = normal(rng, gradient.shape, f32) * f32(0.01)
            high, low = (forward(*inputs[:i], inputs[i] + move, *inputs[i + 1 :]) for move in (step, -step))
            assert (wide(high - low) * grad).sum() / 2 == pytest.approx((wide(gradient) * step).sum(), rel=1e-2)


def compiled(function, *arguments):
    rows, width = tile.dims("rows width")

    @tile.op
    def holder(x: tile.In[rows, width]):
        function(x, *arguments)

    return lambda width: holder.compile(tile.like((4096, width), tile.bf16)).kernels[0]


@pytest.mark.parametrize("function", [ops.softmax, ops.rms_norm, ops.layer_norm])
def test_a_row_that_fits_is_read_once_in_wide_accesses_and_near_widths_share_code(function):
    for_width = compiled(function)
    kernel = for_width(5000)
    assert kernel.asm.count("ld.global") == kernel.asm.count("ld.global.v4") == 5120 // 8 // kernel.plan.threads
    assert kernel.assembly.spill_bytes == 0
    assert for_width(4200) is kernel
    assert for_width(50000) is for_width(128256)


X, ROW, T, TABLE = np.ones((3, 8), f32), np.ones(8, f32), np.zeros(3, np.int64), np.ones((3, 4), f32)


@pytest.mark.parametrize(
    "attempt, message",
    [
        (lambda: ops.softmax([1.0]), "`x`.*not list"),
        (lambda: ops.softmax(X.astype(np.float64)), "`x` must be f16 or bf16 or f32, not f64"),
        (lambda: ops.softmax(np.ones((), f32)), "`x` must have from 1 to 8 axes"),
        (lambda: ops.softmax(np.broadcast_to(ROW, (2**16, 2**16, 8))), r"more than 2\^31 - 1 rows"),
        (lambda: ops.softmax(X, out=X), "`out` is written.*shares elements with `x`"),
        (lambda: ops.softmax(X, out=X.T.copy()), r"`out` must have the shape \(3, 8\)"),
        (lambda: ops.softmax(X, out=np.ones((3, 8), np.int32)), "`out` must be f16"),
        (lambda: ops.softmax_backward(ROW, X), "`grad` must have the shape"),
        (lambda: ops.rms_norm(X, X), r"`weight` must have the shape \(8,\)"),
        (lambda: ops.rms_norm(X, eps=None), "`eps`"),
        (lambda: ops.rms_norm(X, residual=ROW), "`residual` must have the shape"),
        (lambda: ops.rms_norm(X, residual=X, out=X.copy()), "2 results, so `out` must be a tuple"),
        (lambda: ops.layer_norm(X, ROW, ROW[:4]), "`bias` must have the shape"),
        (lambda: ops.rms_norm_backward(X, X, out=(None, ROW.copy())), r"`out\[1\]` must be None"),
        (lambda: ops.rms_norm_backward(X, X, ROW, out=(None, ROW)), "shares elements with `weight`"),
        (lambda: ops.layer_norm_backward(X, X, grad_sum=ROW), "`grad_sum` must have the shape"),
        (lambda: ops.swiglu(X, ROW), "`up` must have the shape"),
        (lambda: ops.cross_entropy(X, T.astype(f32)), "`target` must be i32 or i64"),
        (lambda: ops.cross_entropy(X, T[:2]), r"`target` must have the shape \(3,\)"),
        (lambda: ops.cross_entropy(X, T, ignore_index=0.5), "`ignore_index`"),
        (lambda: ops.cross_entropy_backward(X, X, T), "`grad` must have the shape"),
        (lambda: ops.rope(X, X, X), "at most 4 pairs"),
        (lambda: ops.rope(X, TABLE, TABLE[:2]), "`sin` must have the shape"),
        (lambda: ops.rope(X, TABLE[:2], TABLE[:2]), "a length of at most 2"),
        (lambda: ops.rope(ROW, TABLE, TABLE), "without `positions`"),
        (lambda: ops.rope_backward(X, TABLE, TABLE, T[:2]), "does not broadcast"),
    ],
)
def test_bad_arguments(attempt, message):
    with pytest.raises(tile.ArgumentError, match=message):
        attempt()
