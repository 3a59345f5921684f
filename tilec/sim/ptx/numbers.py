"""PTX's types as NumPy's, and rounding between them."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import ml_dtypes
import numpy as np

from tilec.sim.values import UNSIGNED

U8, U16, U32, U64 = (UNSIGNED[size] for size in (1, 2, 4, 8))
S32, S64, F16, F32, F64, PRED = map(np.dtype, ("i4", "i8", "f2", "f4", "f8", "?"))
BF16 = np.dtype(ml_dtypes.bfloat16)
DTYPES: dict[str, np.dtype] = {
    **{f"{kind}{8 * size}": UNSIGNED[size] for kind in "bu" for size in UNSIGNED},
    **{f"s{8 * size}": np.dtype(f"i{size}") for size in UNSIGNED},
    **{"pred": PRED, "f16": F16, "bf16": BF16, "tf32": F32, "f32": F32, "f64": F64},
    **{"e4m3": np.dtype(ml_dtypes.float8_e4m3fn), "e5m2": np.dtype(ml_dtypes.float8_e5m2)},
    **{"f16x2": U32, "bf16x2": U32, "s16x2": U32, "u16x2": U32, "e4m3x2": U16, "e5m2x2": U16},
}
INTEGERS = tuple(f"{kind}{bits}" for kind in "us" for bits in (16, 32, 64))
BITS = ("b16", "b32", "b64")
FLOATS = ("f16", "bf16", "f16x2", "bf16x2", "f32", "f64")
ROUNDINGS = ("rn", "rz", "rm", "rp")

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


def paired(function: Function, name: str) -> Function:
    """`function` on each half of its operands, if `name` is a packed type."""
    if not name.endswith("x2"):
        return function
    dtype = DTYPES[name[:-2]]
    return lambda *words: join(*(function(*side) for side in zip(*(halves(word, dtype) for word in words))))
