"""`fp8_attention` against NumPy in f64."""

import numpy as np
import pytest
from ml_dtypes import bfloat16, float8_e4m3fn
from ops.attention_formulas import inputs, reference
from ops.calls import call
from support import long, wide

from tilec import tile
from tilec.ops import fp8_attention


@pytest.mark.parametrize(
    "sizes, options",
    [
        ((1, 2, 1, 70, 150, 128, 128), {"causal": True}),
        long((2, 2, 2, 200, 300, 128, 128), {}),
        long((1, 1, 1, 200, 150, 64, 64), {"causal": True}),
        long((1, 1, 1, 300, 310, 64, 64), {"causal": True, "window": 50, "soft_cap": 3.0}),
        long((1, 1, 1, 70, 150, 256, 256), {}),
        long((1, 1, 1, 20, 37, 33, 17), {}),
        long((1, 1, 1, 5, 0, 64, 64), {}),
    ],
    ids=str,
)
def test_only_the_weights_are_rounded(run, rng, sizes, options):
    codes = inputs(rng, *sizes, float8_e4m3fn)
    scales = [rng.uniform(0.5, 1.5, x.shape[:2]).astype(np.float32) for x in codes]
    got, lse = call(run, fp8_attention, *codes, *scales, **options, return_lse=True)
    q, k, v = (wide(x) * scale[:, :, None, None] for x, scale in zip(codes, scales))
    wanted, wanted_lse = reference(q, k, v, **options)
    # Rounding moves a weight by at most 2^-4 of itself, and by about 2^-5 in the mean.
    assert got.dtype == bfloat16 and (abs(wide(got) - wanted) <= 0.07 * reference(q, k, abs(v), **options)[0]).all()
    assert np.linalg.norm(wide(got) - wanted) <= 0.03 * np.linalg.norm(wanted)
    np.testing.assert_allclose(lse, wanted_lse, atol=5e-3)  # an FP8 product may keep only 14 bits


Q, SCALE = np.ones((1, 2, 3, 16), float8_e4m3fn), np.ones((1, 2), np.float32)


def test_a_zero_scale_is_exact_and_a_negative_one_gives_nan():
    got = fp8_attention(Q, Q, Q, np.float32([[0, -1]]), SCALE, SCALE, True)
    assert (got[0, 0] == 1).all() and np.isnan(got[0, 1]).all()


@pytest.mark.parametrize(
    "arguments, message",
    [
        ((Q.astype(bfloat16), Q, Q, SCALE, SCALE, SCALE), "all e4m3"),
        ((Q, Q, Q, SCALE, 1.0, SCALE), "`k_scale`"),
        ((Q, Q, Q, SCALE, SCALE, SCALE[:, :1]), "`v_scale` has the shape"),
        ((Q, Q, Q, SCALE, SCALE, SCALE, False, -1.0), "scale >= 0"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(tile.ArgumentError, match=message):
        fp8_attention(*arguments)
