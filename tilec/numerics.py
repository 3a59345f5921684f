"""The one meaning of every elementwise kind and conversion, on NumPy arrays and on Python numbers.

Arrays are in their dtype's `carrier`. Numbers are values, never codes, and are exact in their dtype.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from tilec.dtypes import DType, bf16, bool_, e5m2, e8m0, f16, f32, f64, tf32

Number = int | float | bool
Function = Callable[..., Any]

COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_COMPARE: dict[str, Function] = {kind: getattr(operator, kind) for kind in COMPARISONS}
_BITWISE: dict[str, Function] = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}


def _float_extreme(pick: Function, merge_signs: Function) -> Function:
    def extreme(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        best = pick(a, b)
        if best.all():
            return best
        negative = merge_signs(np.signbit(a), np.signbit(b))  # -0 is below +0, which NumPy leaves open.
        return np.where((a == 0) & (b == 0), np.where(negative, -0.0, 0.0).astype(best.dtype), best)

    return extreme


def _integer_power(base: np.ndarray, exponent: np.ndarray) -> np.ndarray:
    """A negative power is truncated towards zero, so only 1 and -1 survive it."""
    negative = exponent < 0
    power = np.power(base, np.where(negative, exponent & 1, exponent))
    return np.where(negative & (np.abs(base) != 1), np.zeros_like(power), power)


def _in_f64(function: Function) -> Function:
    """Rounding an f64 result makes transcendentals agree across NumPy's builds."""
    return lambda *arrays: function(*(np.asarray(array, np.float64) for array in arrays))


_erf = np.frompyfunc(math.erf, 1, 1)
_ARITHMETIC: dict[str, Function] = {
    "add": np.add, "sub": np.subtract, "mul": np.multiply, "neg": np.negative, "abs": np.abs,
    "floordiv": np.floor_divide, "mod": np.mod,
}  # fmt: skip
_ON_BOOLS: dict[str, Function] = {**_BITWISE, "not": np.invert, "eq": operator.eq, "ne": operator.ne}
_ON_INTEGERS: dict[str, Function] = {
    **_ARITHMETIC, **_ON_BOOLS, **_COMPARE,
    "min": np.minimum, "max": np.maximum, "pow": _integer_power, "shl": np.left_shift, "shr": np.right_shift,
}  # fmt: skip
_ON_FLOATS: dict[str, Function] = {
    **_ARITHMETIC, **_COMPARE,
    "min": _float_extreme(np.minimum, operator.or_), "max": _float_extreme(np.maximum, operator.and_),
    "div": np.divide, "sqrt": np.sqrt, "floor": np.floor, "ceil": np.ceil, "rint": np.rint,
    "pow": _in_f64(np.power), "rsqrt": _in_f64(lambda x: 1 / np.sqrt(x)),
    "erf": _in_f64(lambda x: np.asarray(_erf(x), np.float64)),
    **{kind: _in_f64(getattr(np, kind)) for kind in ("exp", "exp2", "log", "log2", "log1p", "sin", "cos", "tanh")},
}  # fmt: skip
_UNARY = frozenset(
    ("neg", "abs", "not", "sqrt", "rsqrt", "floor", "ceil", "rint", "erf", "exp", "exp2", "log", "log2", "log1p", "sin",
     "cos", "tanh")
)  # fmt: skip


def _table(dtype: DType) -> dict[str, Function]:
    return {} if dtype.is_storage else _ON_FLOATS if dtype.is_float else _ON_BOOLS if dtype is bool_ else _ON_INTEGERS


def arity(kind: str, dtype: DType) -> int | None:
    """How many operands a kind takes, or None if it does not apply to `dtype`."""
    return 3 if kind == "select" else None if kind not in _table(dtype) else 1 if kind in _UNARY else 2


@cache
def array_function(kind: str, dtype: DType) -> Function:
    """`apply` for one kind and dtype, for a caller that has silenced NumPy's floating-point warnings."""
    if kind == "select":
        return np.where
    function = _table(dtype)[kind]
    if not dtype.is_float or kind in ("neg", "abs"):
        return function
    if dtype.bits > 16:
        direct = isinstance(function, np.ufunc) or kind in COMPARISONS
        return function if direct else lambda *arrays: function(*arrays).astype(dtype.carrier, copy=False)

    def widened(*arrays: np.ndarray) -> np.ndarray:
        result = function(*(array.astype(np.float32) for array in arrays))
        return result if kind in COMPARISONS else _from_real(result, dtype)

    return widened


def apply(kind: str, dtype: DType, *arrays: np.ndarray) -> np.ndarray:
    """An elementwise kind on operands of `dtype`. Only `select`'s condition has another type."""
    with np.errstate(all="ignore"):
        return np.asarray(array_function(kind, dtype)(*arrays))


@cache
def code_values(dtype: DType) -> np.ndarray:
    """The f64 value of each code of a float of 8 bits or fewer."""
    if dtype is e8m0:
        return np.append(2.0 ** (np.arange(255) - dtype.bias), np.nan)
    exponent, mantissa = np.divmod(np.arange(2 ** (dtype.bits - 1)), 2**dtype.mantissa_bits)
    sizes = ((exponent > 0) + mantissa / 2**dtype.mantissa_bits) * 2.0 ** (np.maximum(exponent, 1) - dtype.bias)
    sizes = np.where(sizes <= dtype.max, sizes, np.where((mantissa == 0) & (dtype.specials == "ieee"), np.inf, np.nan))
    values = np.concatenate([sizes, -sizes])
    if dtype.specials == "fnuz":
        values[len(sizes)] = np.nan
    return values


def _nearest_code(x: np.ndarray, dtype: DType) -> np.ndarray:
    values = code_values(dtype)
    if dtype is e8m0:
        below = np.searchsorted(values[:-1], np.abs(x), "right") - 1
        return np.where(np.isnan(x), 255, np.maximum(below, 0))
    sign = len(values) // 2
    sizes = values[:sign][np.isfinite(values[:sign])]
    ties = (sizes[:-1] + sizes[1:]) / 2
    down, up = (np.searchsorted(ties, np.abs(x), side) for side in ("left", "right"))
    code = np.where(down % 2 == 0, down, up)
    if dtype.specials == "fnuz":
        return np.where(np.isnan(x), sign, code + sign * (np.signbit(x) & (code != 0)))
    return np.where(np.isnan(x), sign - 1, code + sign * np.signbit(x))


def _from_real(x: np.ndarray, target: DType) -> np.ndarray:
    """Rounds f32 or f64 values once, into a float type."""
    if target.bits <= 8:
        return _nearest_code(x, target).astype(np.uint8)
    if target is tf32 or (target is bf16 and x.dtype == np.float64):
        unit = np.maximum(np.frexp(x)[1] - 1, 1 - target.bias) - target.mantissa_bits
        x = np.ldexp(np.rint(np.ldexp(x, -unit)), unit).astype(np.float32)
    return x.astype(target.carrier)


def _to_real(array: np.ndarray, source: DType, sticky: bool) -> np.ndarray:
    """The values as f32 or f64. With `sticky`, the bits that f64 cannot hold still decide a later rounding."""
    if source.is_float and source.bits <= 8:
        return code_values(source)[array & (2**source.bits - 1)]
    if source.is_float:
        return array if source is f64 else array.astype(np.float32, copy=False)
    if sticky and source.bits == 64:
        odd = np.where(array & 0x7FF != 0, (array >> 11 << 11) | 0x800, array)
        array = np.where(np.abs(array.astype(np.float64)) >= 2.0**53, odd, array)
    return array.astype(np.float64)


def _wrap(array: np.ndarray, target: DType) -> np.ndarray:
    array = array.astype(target.carrier)
    return array << (8 - target.bits) >> (8 - target.bits) if target.bits < 8 else array


def _saturate(x: np.ndarray, target: DType) -> np.ndarray:
    x = np.trunc(np.where(np.isnan(x), 0, x).astype(np.float64))
    over = x >= float(target.max + 1)
    inside = np.where(over, 0, np.maximum(x, target.min)).astype(target.carrier)
    return np.where(over, np.array(target.max, target.carrier), inside)


@cache
def array_conversion(source: DType, target: DType) -> Function:
    """`convert` for one pair of types, for a caller that has silenced NumPy's floating-point warnings."""
    if source is target:
        return lambda array: array
    if target is bool_:
        return lambda array: _to_real(array, source, False) != 0
    if target.is_integer and not source.is_float:
        return lambda array: _wrap(array, target)
    if target.is_integer:
        return lambda array: _saturate(_to_real(array, source, False), target)
    if target in (f32, f64) and source in (f16, bf16, f32, f64):
        return lambda array: array.astype(target.carrier)
    return lambda array: _from_real(_to_real(array, source, target is not f64), target)


def convert(array: np.ndarray, source: DType, target: DType) -> np.ndarray:
    """The language's `x.to(target)`."""
    with np.errstate(all="ignore"):
        return np.asarray(array_conversion(source, target)(np.asarray(array)))


def bitcast(array: np.ndarray, source: DType, target: DType) -> np.ndarray:
    """The language's `x.view(target)`."""
    array = np.asarray(array)
    if target.bits >= 8:
        return array != 0 if target is bool_ and source.is_integer else array.view(target.carrier)
    return _wrap(array, target) if target.is_integer else array.view(np.uint8) & (2**target.bits - 1)


def to_array(number: Number, dtype: DType) -> np.ndarray:
    """A Python number as an array with no axes. It is converted if it is not exact in `dtype`."""
    if dtype.is_integer and not isinstance(number, float):
        return np.array(_wrapper(dtype)(int(number)), dtype.carrier)
    if isinstance(number, int) and abs(number) >= 2**53:
        spare = abs(number).bit_length() - 53
        kept = abs(number) if dtype is f64 else (abs(number) >> spare | (abs(number) % 2**spare != 0)) << spare
        number = (math.inf if kept >= 2**1024 - 2**970 else float(kept)) * (-1 if number < 0 else 1)
    if dtype is e5m2 and math.isinf(number):
        return np.array(np.argmax(code_values(dtype) == number), np.uint8)  # An exact value, which must not saturate.
    return convert(np.array(number, np.float64), f64, dtype)


def to_number(array: np.ndarray, dtype: DType) -> Number:
    """The value of an array of one element."""
    return (convert(array, dtype, f64) if dtype.is_float else array).item()


def exact(number: Number, dtype: DType) -> Number:
    """The value that a Python number has once it is converted to `dtype`."""
    if dtype.is_integer and not isinstance(number, float):
        return _wrapper(dtype)(int(number))
    if dtype.is_float and dtype.bits <= 8 and isinstance(number, float) and math.isinf(number):
        number = math.copysign(dtype.max, number)
    return to_number(to_array(number, dtype), dtype)


@cache
def _wrapper(dtype: DType) -> Callable[[int], int]:
    low, mask = int(dtype.min), 2**dtype.bits - 1
    return lambda n: ((n - low) & mask) + low


def _on_python_integers(dtype: DType) -> dict[str, Function]:
    low, mask, bits, wrap = int(dtype.min), 2**dtype.bits - 1, dtype.bits, _wrapper(dtype)
    return {
        **_BITWISE,
        "add": lambda a, b: ((a + b - low) & mask) + low,
        "sub": lambda a, b: ((a - b - low) & mask) + low,
        "mul": lambda a, b: ((a * b - low) & mask) + low,
        "neg": lambda a: wrap(-a),
        "abs": lambda a: wrap(abs(a)),
        "not": lambda a: wrap(~a),
        "min": min,
        "max": max,
        "floordiv": lambda a, b: wrap(a // b) if b else 0,
        "mod": lambda a, b: a % b if b else 0,
        "shl": lambda a, b: wrap(a << b) if 0 <= b < bits else 0,
        "shr": lambda a, b: a >> (b if 0 <= b < bits else bits),
    }


@cache
def scalar_function(kind: str, dtype: DType) -> Function:
    """`apply_scalar` for one kind and dtype."""
    if kind == "select":
        return lambda condition, a, b: a if condition else b
    if kind in COMPARISONS:
        return _COMPARE[kind]
    if dtype is bool_:
        return operator.not_ if kind == "not" else _BITWISE[kind]
    if dtype.is_integer and kind != "pow":
        return _on_python_integers(dtype)[kind]
    return lambda *numbers: to_number(apply(kind, dtype, *(to_array(n, dtype) for n in numbers)), dtype)


@cache
def scalar_conversion(source: DType, target: DType) -> Function:
    """`convert_scalar` for one pair of types."""
    if target.is_integer and not source.is_float:
        return _wrapper(target)
    return lambda number: to_number(convert(to_array(number, source), source, target), target)


def apply_scalar(kind: str, dtype: DType, *numbers: Number) -> Number:
    """`apply` on Python numbers."""
    return scalar_function(kind, dtype)(*numbers)


def convert_scalar(number: Number, source: DType, target: DType) -> Number:
    """`convert` on a Python number."""
    return scalar_conversion(source, target)(number)


def bitcast_scalar(number: Number, source: DType, target: DType) -> Number:
    """`bitcast` on a Python number. A NaN loses its payload, so do not fold one that is an operand or a result."""
    return to_number(bitcast(to_array(number, source), source, target), target)
