"""Number formats, rounding between them, and arithmetic that rounds once."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Any

import ml_dtypes
import numpy as np

from tilec.sim.values import UNSIGNED

U8, U16, U32, U64 = (UNSIGNED[size] for size in (1, 2, 4, 8))
S32, S64, F16, F32, F64, PRED = map(np.dtype, ("i4", "i8", "f2", "f4", "f8", "?"))
BF16 = np.dtype(ml_dtypes.bfloat16)

Function = Callable[..., Any]
limits: Callable[[np.dtype], Any] = cache(ml_dtypes.finfo)


@cache
def _values(dtype: np.dtype) -> np.ndarray:
    return np.arange(256**dtype.itemsize).astype(UNSIGNED[dtype.itemsize]).view(dtype).astype(F32)


def widen(x: Any) -> Any:
    """A float of under 32 bits as an f32."""
    if x.itemsize >= 4:
        return x
    return x.astype(F32) if x.dtype is BF16 else _values(x.dtype).take(x.view(UNSIGNED[x.itemsize]))


def bits(x: Any) -> Any:
    return x.view(UNSIGNED[x.itemsize])


def canonical(x: Any) -> Any:
    """With every NaN as the one that the chip makes: all ones but the sign."""
    nan = x != x
    return np.where(nan, ~UNSIGNED[x.itemsize].type(0) >> 1, bits(x)).view(x.dtype) if nan.any() else x


def flush(x: Any) -> Any:
    """With subnormals as zeros of their sign."""
    return np.where(np.abs(x) < limits(x.dtype).smallest_normal, np.copysign(x.dtype.type(0), x), x)


def saturate(x: Any) -> Any:
    return np.where(x > 0, np.minimum(x, x.dtype.type(1)), x.dtype.type(0))


def to_odd(nearest: Any, error: Any) -> Any:
    """Of the two floats round `nearest + error`, the odd one, after which a second rounding is as good as one."""
    inexact = (error != 0) & np.isfinite(nearest) & np.isfinite(error)
    towards_zero = bits(nearest) - (inexact & (np.signbit(error) != np.signbit(nearest)))
    return (towards_zero | inexact).view(nearest.dtype)


def direct(nearest: Any, error: Any, rounding: str) -> Any:
    """Rounds `nearest + error` towards zero, minus infinity or plus infinity."""
    negative = np.signbit(widen(nearest))
    too_far, too_near = np.where(negative, error > 0, error < 0), np.where(negative, error < 0, error > 0)
    outwards = {"rz": np.False_, "rm": negative, "rp": ~negative}[rounding]
    return (bits(nearest) + (too_near & outwards) - (too_far & ~outwards)).view(nearest.dtype)


def narrow(x: Any, dtype: np.dtype, rounding: str = "rn") -> Any:
    """Rounds an f32 or f64, once."""
    if x.dtype is F64 and dtype.itemsize < 4:
        single = x.astype(F32)
        x = to_odd(single, x - single)
    nearest = x.astype(dtype)
    return nearest if rounding in ("", "rn") else direct(nearest, x - widen(nearest), rounding)


def two_sum(a: Any, b: Any) -> tuple[Any, Any]:
    """A rounded sum and its error."""
    total = a + b
    share = total - a
    return total, (a - (total - share)) + (b - share)


def halves(word: Any, dtype: np.dtype) -> tuple[Any, Any]:
    half = UNSIGNED[dtype.itemsize]
    return word.astype(half).view(dtype), (word >> 8 * dtype.itemsize).astype(half).view(dtype)


def join(low: Any, high: Any) -> Any:
    whole = UNSIGNED[2 * low.itemsize]
    return bits(low).astype(whole) | bits(high).astype(whole) << 8 * low.itemsize


def extreme(greatest: bool, keeps_nan: bool, a: Any, b: Any) -> Any:
    """A minimum or maximum, in which -0 is below +0."""
    x, y = widen(a), widen(b)
    pick = (np.maximum if keeps_nan else np.fmax) if greatest else (np.minimum if keeps_nan else np.fmin)
    result = pick(x, y)
    if not result.all():
        tied = bits(x) & bits(y) if greatest else bits(x) | bits(y)
        result = np.where(x == y, tied.view(result.dtype), result)
    return canonical(result.astype(a.dtype, copy=False))


def rounded_sum(a: Any, b: Any, dtype: np.dtype, rounding: str) -> Any:
    total = to_odd(*two_sum(a, b))
    if rounding == "rm":  # where terms that cancel give -0
        total = np.where(total == 0, -(-a - b), total)
    return narrow(total, dtype, rounding)


def fused_32(a: Any, b: Any, c: Any) -> Any:
    product = np.multiply(a, b, dtype=F64)
    total = product + c
    if (total.view(U64) << 35 == 1 << 63).any():  # half way between two results, so that its own rounding may matter
        return rounded_sum(product, c, F32, "rn")
    return total.astype(F32)


def fused_64(rounding: str, a: Any, b: Any, c: Any) -> Any:
    """Boldo and Melquiond's emulation, with exact fractions for the magnitudes where it would overflow or underflow."""
    a, b, c = np.broadcast_arrays(a, b, c)
    (a_high, a_low), (b_high, b_low), product = _split(a), _split(b), a * b
    error = ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low
    high, low = two_sum(c, product)
    result, error = two_sum(high, to_odd(*two_sum(low, error)))
    finite = np.isfinite(a) & np.isfinite(b)
    plain = ~finite | ~np.isfinite(c) | (a == 0) | (b == 0)
    result = np.where(plain, np.where(finite & np.isinf(c), c, product + c), result)
    error = np.where(plain, 0.0, error)
    for index in map(tuple, np.argwhere(~plain & (~np.isfinite(result) | (np.abs(product) < 1e-280)))):
        exact = Fraction(a[index]) * Fraction(b[index]) + Fraction(c[index])
        huge = abs(exact) >= 2**1024 - 2**970
        result[index] = (math.inf if exact > 0 else -math.inf) if huge else float(exact)
        error[index] = -result[index] if huge else (exact > Fraction(result[index])) - (exact < Fraction(result[index]))
    return result if rounding == "rn" else direct(result, error, rounding)


def _split(x: Any) -> tuple[Any, Any]:
    scaled = x * (2.0**27 + 1)
    high = scaled - (scaled - x)
    return high, x - high
