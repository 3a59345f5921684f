"""`attention_backward` against NumPy in f64."""

import numpy as np
import pytest
from ml_dtypes import bfloat16
from ops.attention_formulas import gradients, inputs, reference
from ops.calls import call
from support import assert_close, assert_same, long, normal, poisoned

from tilec import tile
from tilec.ops import attend_backward, attention_backward

pytestmark = pytest.mark.usefixtures("five_products")


def given(rng, q, k, v, **options):
    """`grad, q, k, v, result, lse`."""
    result, lse = reference(q, k, v, **options)
    return normal(rng, result.shape, q.dtype), q, k, v, result.astype(q.dtype), lse.astype(np.float32)


def assert_gradients(got, expected, dtype):
    for one, other in zip(got, expected, strict=True):
        assert (one.shape, one.dtype) == (other.shape, dtype)
        assert_close(one, other, {"bfloat16": 1e-2, "float16": 2e-3, "float32": 1e-5}[one.dtype.name])


CAUSAL = {"causal": True}


@pytest.mark.parametrize("deterministic", [False, long(True)])
@pytest.mark.parametrize(
    "sizes, options",
    [
        ((1, 2, 1, 70, 140, 128, 128), CAUSAL),
        long((2, 4, 2, 150, 30, 128, 128), CAUSAL),
        long((1, 1, 1, 300, 300, 128, 128), {}),
        long((1, 2, 1, 300, 270, 64, 64), CAUSAL),
        long((1, 1, 1, 140, 270, 64, 64), {"scale": -0.2}),
        long((1, 1, 1, 20, 20, 64, 64), {"scale": 0.0, "causal": True}),
        long((1, 1, 1, 70, 140, 33, 17), CAUSAL),
        long((1, 1, 1, 70, 70, 1, 1), {}),
        long((1, 1, 1, 140, 200, 80, 80), {}),
        long((1, 1, 1, 140, 140, 192, 128), CAUSAL),
        long((1, 1, 1, 140, 170, 256, 256), CAUSAL),
        long((1, 1, 1, 400, 420, 128, 128), {"causal": True, "window": 70, "soft_cap": 2}),
        long((1, 1, 1, 430, 300, 64, 64), {"window": 100}),
        long((1, 1, 1, 40, 50, 64, 64), {"window": 2**70}),
        long((1, 1, 1, 70, 70, 64, 64), {"soft_cap": 1e4}),
        long((1, 1, 1, 5, 0, 64, 64), CAUSAL),
        long((1, 1, 1, 0, 9, 64, 64), CAUSAL),
        long((0, 2, 2, 5, 5, 64, 64), {}),
        long((1, 0, 0, 5, 5, 64, 64), {}),
        long((1, 0, 1, 5, 5, 64, 64), {}),
    ],
    ids=str,
)
def test_shapes_and_rules(run, rng, sizes, options, deterministic):
    arrays = given(rng, *inputs(rng, *sizes), **options)
    got = call(run, attention_backward, *arrays, **options, deterministic=deterministic)
    assert_gradients(got, gradients(*arrays[:4], **options), bfloat16)


@pytest.mark.parametrize("head, deterministic", [(24, False), long(24, True), long(256, False), long(256, True)])
def test_f32_with_every_rule_and_a_gradient_of_lse(run, rng, head, deterministic):
    options = {"causal": True, "window": 9, "soft_cap": 1.5}
    arrays = given(rng, *inputs(rng, 1, 2, 1, 45, 35, head, head, np.float32), **options)
    options["grad_lse"] = normal(rng, (1, 2, 45), np.float32)
    got = call(run, attention_backward, *arrays, **options, deterministic=deterministic)
    assert_gradients(got, gradients(*arrays[:4], **options), np.float32)


def test_the_formulas_agree_with_finite_differences(rng):
    options, point = {"causal": True, "window": 3, "soft_cap": 1.5}, inputs(rng, 1, 2, 1, 5, 6, 4, 3, np.float64)
    grad, grad_lse = rng.standard_normal((1, 2, 5, 3)), rng.standard_normal((1, 2, 5))
    step = [1e-6 * rng.standard_normal(x.shape) for x in point]
    high, low = (reference(*(x + sign * dx for x, dx in zip(point, step)), **options) for sign in (1, -1))
    change = ((high[0] - low[0]) * grad).sum() + ((high[1] - low[1]) * grad_lse).sum()
    slopes = gradients(grad, *point, grad_lse=grad_lse, **options)
    assert change == pytest.approx(2 * sum((slope * dx).sum() for slope, dx in zip(slopes, step)), rel=1e-6)


@pytest.mark.long
@pytest.mark.parametrize("deterministic", [False, True])
def test_lanes_past_the_last_key_do_not_outweigh_very_low_scores(run, rng, deterministic):
    q, k, v = inputs(rng, 1, 1, 1, 20, 20, 64, 64, np.float16)
    q[..., 0], k[..., 0] = 40, -40
    arrays = given(rng, q, k, v)
    got = call(run, attention_backward, *arrays, deterministic=deterministic)
    assert all(np.isfinite(each).all() for each in got)
    assert_close(got[2], gradients(*arrays[:4])[2], 2e-3)


@pytest.mark.long
@pytest.mark.parametrize("processors", [1, 132])
def test_query_heads_together_and_apart(run, rng, monkeypatch, processors):
    monkeypatch.setattr("tilec.ops.attend_backward.processors_of", lambda _: processors)
    arrays = given(rng, *inputs(rng, 2, 6, 2, 70, 130 + processors % 2, 128, 64), causal=True)
    assert_gradients(call(run, attention_backward, *arrays, True), gradients(*arrays[:4], True), bfloat16)


@pytest.mark.long
def test_strided_arrays_into_thirds_of_one(run, rng):
    arrays = given(rng, *normal(rng, (2, 70, 3, 2, 64), np.float16).transpose(2, 0, 3, 1, 4), causal=True)
    out = tuple(poisoned((2, 70, 3, 2, 64), np.float16).transpose(2, 0, 3, 1, 4))
    call(run, attention_backward, *arrays, True, out=out)
    assert_gradients(out, gradients(*arrays[:4], True), np.float16)


@pytest.mark.long
def test_deterministic_gives_the_same_bits_however_blocks_interleave(rng):
    arrays, runs = given(rng, *inputs(rng, 1, 2, 1, 70, 400, 64, 64)), []
    for seed in range(3):
        with tile.simulate("sm_90a", seed=seed):
            out = tuple(poisoned(x.shape) for x in arrays[1:4])
            runs.append(np.concatenate([x.ravel() for x in attention_backward(*arrays, deterministic=True, out=out)]))
    assert np.isfinite(runs[0]).all()
    assert_same(runs[1:], runs[:1] * 2)


@pytest.mark.parametrize(
    "keys, options, products",
    [(2048, {}, 7), (4096, {}, 5), (4096, CAUSAL, 7), (8192, CAUSAL, 5), (8192, {"window": 99}, 7)],
)
def test_few_keys_take_seven_products(monkeypatch, keys, options, products):
    asked, x, lse = [], np.zeros((1, 1, keys, 64), np.float16), np.zeros((1, 1, keys), np.float32)
    monkeypatch.undo()
    monkeypatch.setattr(attend_backward, "_attention_backward", lambda *_, **given: asked.append(given))
    with tile.simulate("sm_90a"):
        attention_backward(x, x, x, x, x, lse, **options)
    assert [7 if given["deterministic"] else 5 for given in asked] == [products]


Q, LSE = np.ones((1, 4, 3, 8), np.float16), np.ones((1, 4, 3), np.float32)


@pytest.mark.parametrize(
    "change, message",
    [
        ({"grad": Q.astype(np.float32)}, "`grad` must be f16"),
        ({"grad": Q[:, :, :2]}, "has the shape"),
        ({"result": Q.astype(np.int32)}, "`result`"),
        ({"lse": LSE.astype(np.float16)}, "`lse`"),
        ({"grad_lse": LSE[0]}, "`grad_lse`"),
        ({"k": Q[:, :3], "v": Q[:, :3]}, "H % HK == 0"),
        ({"window": 0}, "`window`"),
        ({"soft_cap": -1.0}, "`soft_cap`"),
        ({"scale": "1"}, "`scale`"),
        ({"out": (None, None)}, "3 results"),
        ({"out": (None, Q, None)}, "shares elements"),
    ],
)
def test_bad_arguments(change, message):
    with pytest.raises(tile.ArgumentError, match=message):
        attention_backward(**dict.fromkeys(["grad", "q", "k", "v", "result"], Q) | {"lse": LSE} | change)
