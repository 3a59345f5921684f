"""`ops.attention` against NumPy in f64."""

import numpy as np
import pytest
from ml_dtypes import bfloat16
from ops.attention_formulas import inputs, reference
from ops.calls import call
from support import assert_close, long, normal, poisoned

from tilec import ops, tile


def assert_matches(got, expected):
    assert got[0].shape == expected[0].shape and got[1].dtype == np.float32
    assert_close(got[0], expected[0], 8e-3)
    np.testing.assert_allclose(got[1], expected[1], rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize(
    "sizes, causal",
    [
        ((2, 4, 2, 20, 150, 64, 64), True),
        ((1, 2, 1, 50, 30, 64, 64), True),
        ((1, 1, 1, 5, 0, 64, 64), True),
        ((1, 1, 1, 0, 9, 64, 64), True),
        long((0, 2, 2, 5, 5, 64, 64), False),
        long((1, 0, 0, 5, 5, 64, 64), False),
        long((1, 3, 1, 1, 300, 128, 128), False),
        long((1, 1, 1, 70, 70, 1, 1), False),
        long((1, 1, 1, 70, 140, 33, 17), True),
        long((1, 2, 2, 200, 200, 32, 32), True),
        long((1, 1, 1, 600, 140, 64, 64), False),
        long((1, 1, 1, 140, 200, 80, 80), False),
        long((1, 1, 1, 400, 200, 128, 128), False),
        long((1, 1, 1, 400, 400, 128, 128), True),
        long((1, 1, 1, 140, 140, 192, 128), True),
        long((1, 1, 1, 140, 170, 256, 256), False),
        long((1, 1, 1, 30, 170, 256, 256), True),
    ],
    ids=str,
)
def test_shapes(run, rng, sizes, causal):
    q, k, v = inputs(rng, *sizes)
    assert_matches(call(run, ops.attention, q, k, v, causal, return_lse=True), reference(q, k, v, causal))


@pytest.mark.parametrize("scale", [0.0, -0.3, long(2.0)])
def test_scales(run, rng, scale):
    q, k, v = inputs(rng, 1, 1, 1, 20, 150, 32, 32, np.float16)
    assert_matches(call(run, ops.attention, q, k, v, True, scale, return_lse=True), reference(q, k, v, True, scale))


@pytest.mark.parametrize(
    "sizes, options",
    [
        ((1, 1, 1, 60, 300, 64, 64), {"causal": True, "window": 70, "soft_cap": 2.0}),
        long((1, 2, 1, 400, 330, 128, 128), {"window": 100}),
        long((1, 1, 1, 400, 400, 128, 128), {"causal": True, "window": 1}),
        long((1, 1, 1, 40, 50, 64, 64), {"window": 2**70}),
        long((1, 1, 1, 70, 70, 64, 64), {"soft_cap": 100, "scale": -0.3}),
        long((1, 1, 1, 70, 70, 64, 64), {"soft_cap": 1e6}),
    ],
    ids=str,
)
def test_windows_and_caps(run, rng, sizes, options):
    q, k, v = inputs(rng, *sizes)
    assert_matches(call(run, ops.attention, q, k, v, **options, return_lse=True), reference(q, k, v, **options))


@pytest.mark.long
def test_keys_far_outside_the_window_are_never_read(run, rng):
    q, k, v = inputs(rng, 1, 1, 1, 20, 600, 64, 64)
    expected = reference(q, k, v, True, window=30)
    k[:, :, :530] = v[:, :, :530] = np.nan
    assert_matches(call(run, ops.attention, q, k, v, True, window=30, return_lse=True), expected)


@pytest.mark.parametrize("head", [24, long(256)])
def test_f32_operands_keep_their_precision(run, rng, head):
    q, k, v = inputs(rng, 1, 2, 1, 35, 40, head, head, np.float32)
    assert_close(call(run, ops.attention, q, k, v, True), reference(q, k, v, True)[0], 1e-5)


@tile.func
def sloped_window(scores, batch, head, query, key):
    return tile.where(abs(query - key) < 9, scores + 0.1 * (key * (head + 1) + batch), float("-inf"))


@pytest.mark.long
def test_a_modifier_sees_scaled_scores_and_positions(run, rng):
    q, k, v = inputs(rng, 2, 2, 1, 60, 40, 32, 32)
    batch, head, query, key = np.ogrid[:2, :2, :60, :40]

    def modify(scores):
        return np.where(abs(query - key) < 9, scores + 0.1 * (key * (head + 1) + batch), -np.inf)

    got = call(run, ops.attention, q, k, v, modify=sloped_window, return_lse=True)
    assert_matches(got, reference(q, k, v, modify=modify))


def hiding_with(low):
    @tile.func
    def hide(scores, batch, head, query, key):
        return tile.where(key >= 150, scores, low)

    return hide


@pytest.mark.parametrize("low", [-1e10, float(np.finfo(np.float32).min)])
def test_a_modifier_may_hide_whole_tiles_with_a_finite_number(run, rng, low):
    q, k, v = inputs(rng, 1, 1, 1, 20, 200, 64, 64, np.float16)
    got = call(run, ops.attention, q, k, v, modify=hiding_with(low), return_lse=True)
    assert_matches(got, reference(q, k[:, :, 150:], v[:, :, 150:]))


@pytest.mark.parametrize("scale", [0.25, long(-0.25)])
def test_equal_scores_keep_equal_weights_over_many_steps(scale):
    q, k, v = np.zeros((3, 1, 1, 2048, 16), np.float32)
    q = q[:, :, :8]
    q[..., 0], k[..., 0], v[..., 0] = np.arange(40, 48), 40, np.linspace(-1, 3, 2048)
    with tile.simulate("gfx942"):  # its code has the fused multiply-adds that ptxas makes of NVIDIA's
        assert_close(ops.attention(q, k, v, scale=scale), reference(q, k, v, scale=scale)[0], 1e-5)


@pytest.mark.long
def test_thirds_of_a_fused_projection_into_a_transposed_out(run, rng):
    q, k, v = normal(rng, (2, 70, 3, 2, 64)).transpose(2, 0, 3, 1, 4)
    out = poisoned((2, 70, 2, 64), bfloat16).swapaxes(1, 2)
    call(run, ops.attention, q, k, v, out=out)
    assert_close(out, reference(q, k, v)[0], 8e-3)


Q = np.ones((1, 4, 3, 8), np.float16)


@pytest.mark.parametrize(
    "attempt, message",
    [
        (lambda: ops.attention(Q, Q, 1), "`v`"),
        (lambda: ops.attention(Q, Q.astype(bfloat16), Q), "`k` is bf16"),
        (lambda: ops.attention(*[Q.astype(np.float64)] * 3), "`q` is f64"),
        (lambda: ops.attention(Q[0], Q, Q), r"`q` must be \[batch"),
        (lambda: ops.attention(*[np.ones((1, 1, 1, 257), np.float16)] * 3), "from 1 to 256"),
        (lambda: ops.attention(Q, Q[:, :3], Q[:, :3]), "H % HK == 0"),
        (lambda: ops.attention(Q, Q[..., :4], Q), "`k` has the shape"),
        (lambda: ops.attention(Q, Q, Q[:, :, :2]), "`v` has the shape"),
        (lambda: ops.attention(Q, Q, Q, scale="1"), "`scale`"),
        (lambda: ops.attention(Q, Q, Q, window=1.5), "`window`"),
        (lambda: ops.attention(Q, Q, Q, soft_cap=0), "`soft_cap`"),
        (lambda: ops.attention(Q, Q, Q, modify=lambda *_: 0), "@tile.func"),
        (lambda: ops.attention(Q, Q, Q, out=Q), "shares elements"),
        (lambda: ops.attention(Q, Q, Q, out=Q.astype(np.int32)), "`out`"),
    ],
)
def test_bad_arguments(attempt, message):
    with pytest.raises(tile.ArgumentError, match=message):
        attempt()
