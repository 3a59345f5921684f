"""Float arithmetic, comparisons and conversions, for the table of vector operations."""

from __future__ import annotations

from fractions import Fraction
from functools import partial, reduce
from typing import Any

import numpy as np

from tilec.sim import numbers
from tilec.sim.amdgcn.bitwise import RELATIONS, S16, TYPES
from tilec.sim.amdgcn.operations import define, median
from tilec.sim.numbers import BF16, F16, F32, F64, PRED, S32, U16, U32, U64, Function, bits, join, limits, widen

COMPARISONS: dict[str, Function] = {
    **{name: RELATIONS[name] for name in ("eq", "lt", "le", "gt", "ge")},
    "lg": lambda a, b: (a < b) | (a > b),
    "o": lambda a, b: (a == a) & (b == b),
}
APPROXIMATE: dict[str, Function] = {
    "rcp": np.reciprocal,
    "sqrt": np.sqrt,
    "rsq": lambda x: 1 / np.sqrt(x.astype(F64)),
    "exp": np.exp2,
    "log": np.log2,
    "sin": lambda x: np.sin(_turns(x)),
    "cos": lambda x: np.cos(_turns(x)),
}
# For f32 and f64: the power of two that a division's operands are scaled by, and the largest gap that needs none.
DIVISION = {4: (64, 96), 8: (128, 768)}


def _turns(x: Any) -> Any:
    return np.where(np.abs(x) > 256, x * 0, x - np.rint(x)).astype(F64) * (2 * np.pi)


def _through_f32(function: Function, *operands: Any) -> Any:
    result = function(*map(widen, operands))
    return result if result.dtype is PRED else result.astype(F16)


def _approximate(function: Function, x: Any) -> Any:
    """The f32 units flush subnormals, and the f64 ones give only a first guess."""
    if x.itemsize == 8:
        return (bits(function(x)) & ~U64.type((1 << 28) - 1)).view(F64)
    return numbers.flush(function(numbers.flush(x)).astype(F32, copy=False))


def fused(a: Any, b: Any, c: Any) -> Any:
    if a.itemsize == 2:
        return numbers.rounded_sum(np.multiply(widen(a), widen(b), dtype=F64), widen(c), F16, "rn")
    return numbers.fused_32(a, b, c) if a.itemsize == 4 else numbers.fused_64("rn", a, b, c)


def _extreme(greatest: bool, keeps_nan: bool, *operands: Any) -> Any:
    return reduce(partial(numbers.extreme, greatest, keeps_nan), operands)


def _median(a: Any, b: Any, c: Any) -> Any:
    middle = median(a, b, c)
    return np.where(middle == middle, middle, np.fmin(np.fmin(a, b), c))


def _fraction(x: Any) -> Any:
    return np.minimum(x - np.floor(x), 1 - limits(x.dtype).epsneg)


def _in_class(x: Any, classes: Any) -> Any:
    """From bit 0: signalling and quiet NaN; then -inf, normal, subnormal and zero; then those reversed, positive."""
    size, quiet = np.abs(x), bits(x) >> limits(x.dtype).nmant - 1 & 1
    rank = (size > 0).astype(U32) + (size >= limits(x.dtype).smallest_normal) + np.isinf(size)
    return classes >> np.where(x != x, quiet, np.where(np.signbit(x), 5 - rank, 6 + rank)) & 1 != 0


def _exponent(x: Any) -> Any:
    """The biased field."""
    return (bits(np.abs(x)) >> limits(x.dtype).nmant).astype(S32)


def _scale_for_division(x: Any, divisor: Any, dividend: Any) -> tuple[Any, Any]:
    """Moves `x`, which is one of the others, to where no step underflows. The flag says that the quotient moved."""
    (power, gap), info = DIVISION[x.itemsize], limits(x.dtype)
    tiny, is_divisor, is_dividend = info.smallest_normal, x == divisor, x == dividend
    large, small = np.abs(divisor) > 1 / tiny, np.abs(dividend / divisor) < tiny
    cases = [
        _exponent(dividend) - _exponent(divisor) >= gap,
        np.abs(divisor) < tiny,
        large & small,
        large,
        small,
        _exponent(dividend) <= info.nmant + 1,
    ]
    shifts = np.select(cases, [power * is_divisor, power, -power * is_divisor, -power, power * is_dividend, power])
    moved = np.select(cases, [True, False, True, False, True, False], False)
    return np.where((divisor == 0) | (dividend == 0), np.nan, np.ldexp(x, shifts.astype(S32))), moved


def _finish_division(a: Any, b: Any, c: Any, moved: Any) -> Any:
    result = fused(a, b, c)
    if not moved.any():
        return result
    a, b, c, moved, result = (array.copy() for array in np.broadcast_arrays(a, b, c, moved, result))
    shifts = np.where(np.abs(c) >= 2, 1, -1).astype(S32) * DIVISION[a.itemsize][0]
    if a.itemsize == 4:
        product, addend = np.ldexp(np.multiply(a, b, dtype=F64), shifts), np.ldexp(c.astype(F64), shifts)
        return np.where(moved, numbers.rounded_sum(product, addend, F32, "rn"), result)
    result = np.where(moved, np.ldexp(result, shifts), result)
    for at in map(tuple, np.argwhere(moved & (np.abs(result) < 1e-300) & (result != 0))):
        result[at] = float((Fraction(a[at]) * Fraction(b[at]) + Fraction(c[at])) * Fraction(2) ** int(shifts[at]))
    return result


def _fix_division(quotient: Any, divisor: Any, dividend: Any) -> Any:
    info, true = limits(quotient.dtype), dividend / divisor
    special = ~np.isfinite(divisor) | ~np.isfinite(dividend) | (divisor == 0) | (dividend == 0)
    special |= _exponent(dividend) - _exponent(divisor) < info.minexp - info.nmant - 1
    return np.where(special, true, np.copysign(np.where(quotient == quotient, quotient, np.inf), true))


def _to_integer(dtype: np.dtype, x: Any) -> Any:
    return np.where(x == x, widen(x), 0).astype(F64).clip(np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def _dot_of_pairs(dtype: np.dtype, a: Any, b: Any, c: Any) -> Any:
    (a0, a1), (b0, b1) = ([widen(half).astype(F64) for half in numbers.halves(word, dtype)] for word in (a, b))
    return (a0 * b0 + a1 * b1 + c).astype(F32)


for kind in "f16", "f32", "f64":
    T = TYPES[kind]
    EXACT: dict[str, tuple[Function, int]] = {
        **{"add": (np.add, 2), "sub": (np.subtract, 2), "subrev": (lambda a, b: b - a, 2), "mul": (np.multiply, 2)},
        **{"floor": (np.floor, 1), "ceil": (np.ceil, 1), "trunc": (np.trunc, 1), "rndne": (np.rint, 1)},
        **{"frexp_mant": (lambda x: np.frexp(x)[0], 1), "med3": (_median, 3)},
    }
    for name, (function, count) in EXACT.items():
        exact = partial(_through_f32, function) if T is F16 else function
        define(f"{name}_{kind}", exact, T, *[T] * count, keeps_half=count == 3)
    for name, function in APPROXIMATE.items():
        define(f"{name}_{kind}", partial(_through_f32 if T is F16 else _approximate, function), T, T)
    for name, function in COMPARISONS.items():
        test = partial(_through_f32, function) if T is F16 else function
        define(f"cmp_{name}_{kind}", test, PRED, T, T)
        define(f"cmp_{'u' if name == 'o' else 'n' + name}_{kind}", lambda a, b, test=test: ~test(a, b), PRED, T, T)
    for name in "min", "max":
        define(f"{name}_{kind}", partial(numbers.extreme, name == "max", False), T, T, T)
        define(f"{name}3_{kind}", partial(_extreme, name == "max", False), T, T, T, T, keeps_half=True)
        define(f"{name}imum3_{kind}", partial(_extreme, name == "max", True), T, T, T, T)
    define(f"cmp_class_{kind}", _in_class, PRED, T, U32)
    define(f"fract_{kind}", _fraction, T, T)
    define(f"ldexp_{kind}", np.ldexp, T, T, S16 if T is F16 else S32)
    define(f"fma_{kind} fmac_{kind} fmaak_{kind} fmamk_{kind}", fused, T, T, T, T, keeps_half=True)
    define(f"div_fixup_{kind}", _fix_division, T, T, T, T, keeps_half=True)
    if T is not F16:
        define(f"div_scale_{kind}", _scale_for_division, (T, PRED), T, T, T)
        define(f"div_fmas_{kind}", _finish_division, T, T, T, T, PRED)
        define(f"frexp_exp_i32_{kind}", lambda x: np.frexp(x)[1], S32, T)
    for other in ("i16", "u16") if T is F16 else ("i32", "u32"):
        define(f"cvt_{kind}_{other}", partial(np.asarray, dtype=T), T, TYPES[other])
        define(f"cvt_{other}_{kind}", partial(_to_integer, TYPES[other]), TYPES[other], T)

for byte in range(4):
    define(f"cvt_f32_ubyte{byte}", lambda a, byte=byte: (a >> 8 * byte & 255).astype(F32), F32, U32)

define("rcp_iflag_f32", partial(_approximate, np.reciprocal), F32, F32)
define("fma_legacy_f16", fused, F16, F16, F16, F16)
define("frexp_exp_i16_f16", lambda x: np.frexp(x)[1].astype(S16), S16, F16)
define("mul_legacy_f32", lambda a, b: np.where((a == 0) | (b == 0), F32.type(0), a * b), F32, F32, F32)
define("cvt_f16_f32", lambda x: x.astype(F16), F16, F32)
define("cvt_f32_f16", widen, F32, F16)
define("cvt_f32_bf16", lambda x: (x.astype(U32) << 16).view(F32), F32, U16)
define("cvt_f32_f64", lambda x: x.astype(F32), F32, F64)
define("cvt_f64_f32", lambda x: x.astype(F64), F64, F32)
define("cvt_flr_i32_f32", lambda x: _to_integer(S32, np.floor(x)), S32, F32)
define("cvt_rpi_i32_f32", lambda x: _to_integer(S32, np.floor(x.astype(F64) + 0.5)), S32, F32)
define("pack_b32_f16", join, U32, F16, F16)
define("cvt_pk_f16_f32", lambda a, b: join(a.astype(F16), b.astype(F16)), U32, F32, F32)
define("cvt_pk_bf16_f32", lambda a, b: join(a.astype(BF16), b.astype(BF16)), U32, F32, F32)
define("cvt_pkrtz_f16_f32", lambda *both: join(*(numbers.narrow(x, F16, "rz") for x in both)), U32, F32, F32)
define("dot2_f32_f16 dot2c_f32_f16", partial(_dot_of_pairs, F16), F32, U32, U32, F32)
define("dot2_f32_bf16 dot2c_f32_bf16", partial(_dot_of_pairs, BF16), F32, U32, U32, F32)
