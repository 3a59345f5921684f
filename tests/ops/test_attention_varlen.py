"""Packed sequences, each against dense attention in f64."""

import numpy as np
import pytest
from ml_dtypes import bfloat16
from ops.attention_formulas import gradients, reference
from ops.calls import call
from support import assert_close, long, normal

from tilec import tile
from tilec.ops import varlen_attention, varlen_attention_backward

pytestmark = pytest.mark.usefixtures("five_products")

# Sequences with no queries, no keys, more queries than keys and several tiles. Some tokens are in none.
Q_OFFSETS, K_OFFSETS = np.int32([[2, 9, 9, 14, 44, 185], [1, 21, 24, 24, 31, 170]])


def packed(rng, offsets, heads, head, dtype):
    x = normal(rng, (offsets[-1] + 3, heads, head), dtype)
    x[: offsets[0]] = x[offsets[-1] :] = np.nan
    return x


def expected(grad, q, k, v, **options):
    """The result, `lse`, and the three gradients."""
    found = [np.zeros(grad.shape), np.full(q.shape[:2], -np.inf), *(np.zeros(x.shape) for x in (q, k, v))]
    for m, n in zip(*(map(slice, offsets, offsets[1:]) for offsets in (Q_OFFSETS, K_OFFSETS))):
        dense = [x.swapaxes(0, 1)[None] for x in (grad[m], q[m], k[n], v[n])]
        parts = *reference(*dense[1:], **options), *gradients(*dense, **options)
        for whole, tokens, part in zip(found, (m, m, m, n, n), parts):
            whole[tokens] = part[0].swapaxes(0, 1)
    return found


@pytest.mark.parametrize(
    "head, dtype, options, deterministic",
    [
        (64, bfloat16, {"causal": True}, False),
        long(128, bfloat16, {"causal": True}, False),
        long(128, bfloat16, {"causal": True}, True),
        long(128, np.float16, {}, False),
        long(64, bfloat16, {"window": 20, "soft_cap": 2.0}, True),
        long(256, bfloat16, {"causal": True, "window": 20}, False),
        long(20, np.float32, {"causal": True}, False),
    ],
    ids=str,
)
def test_forward_and_backward(run, rng, head, dtype, options, deterministic):
    grad, q = (packed(rng, Q_OFFSETS, 2, head, dtype) for _ in range(2))
    k, v = (packed(rng, K_OFFSETS, 1, head, dtype) for _ in range(2))
    result, lse = call(run, varlen_attention, q, k, v, Q_OFFSETS, K_OFFSETS, **options, return_lse=True)
    arrays = grad, q, k, v, result, lse, Q_OFFSETS, K_OFFSETS
    got = call(run, varlen_attention_backward, *arrays, **options, deterministic=deterministic)
    wanted, wanted_lse, *wanted_gradients = expected(grad, q, k, v, **options)
    np.testing.assert_allclose(lse, wanted_lse.T, rtol=1e-5, atol=1e-4)
    for one, other in zip((result, *got), (wanted, *wanted_gradients), strict=True):
        assert_close(one, other, 1e-5 if dtype is np.float32 else 1e-2)


@pytest.mark.long
@pytest.mark.parametrize("deterministic", [False, True])
def test_nan_stays_in_its_own_sequence(run, rng, deterministic):
    offsets, (grad, q, k, v) = np.int32([0, 7, 20, 50]), normal(rng, (4, 50, 1, 64))
    grad[7:20] = q[7:20] = k[7:20] = v[7:20] = np.nan
    result, lse = call(run, varlen_attention, q, k, v, offsets, offsets, return_lse=True)
    got = call(
        run, varlen_attention_backward, grad, q, k, v, result, lse, offsets, offsets, deterministic=deterministic
    )
    for each in result, *got:
        assert np.array_equal(np.isnan(each).any((1, 2)), np.isnan(q).any((1, 2)))


@pytest.mark.long
def test_offsets_past_the_tokens_are_clipped(run, rng):
    (grad, q, k, v), found = normal(rng, (4, 50, 1, 64)), []
    for q_offsets, k_offsets in np.int32([[[0, 7, 50], [0, 9, 50]], [[0, 7, 400], [0, 9, 300]]]):
        result, lse = call(run, varlen_attention, q, k, v, q_offsets, k_offsets, True, return_lse=True)
        found.append(
            [result, *call(run, varlen_attention_backward, grad, q, k, v, result, lse, q_offsets, k_offsets, True)]
        )
    assert_close(found[1], found[0], 0)


Q, OFFSETS = np.ones((5, 2, 8), np.float16), np.int32([0, 5])


@pytest.mark.parametrize(
    "arguments, message",
    [
        ((Q[None], Q, Q, OFFSETS, OFFSETS), r"`q` must be \[tokens"),
        ((Q, Q, Q, OFFSETS.astype(np.int64), OFFSETS), "`q_offsets`"),
        ((Q, Q, Q, OFFSETS, OFFSETS[:1]), "`k_offsets` has the shape"),
        ((Q, Q, Q, OFFSETS[:0], OFFSETS[:0]), "`q_offsets`"),
        ((Q, Q, Q[:4], OFFSETS, OFFSETS), "`v` has the shape"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(tile.ArgumentError, match=message):
        varlen_attention(*arguments)
