"""Functions of each element. All of them also take Python numbers, and then give one."""

from __future__ import annotations

from typing import Any

from tilec import numerics
from tilec.dtypes import DType, bool_, f32, f64, i64, u64
from tilec.ir.ops import Bitcast, Convert, Dim
from tilec.language.signature import Symbol, is_index, size_cdiv
from tilec.language.tracing import emit, fail
from tilec.language.values import (
    NUMBERS,
    Literal,
    Tile,
    as_dtype,
    as_tile,
    binary,
    common_type,
    converted,
    describe,
    elementwise,
    fits,
    keep_literal,
    refuse_storage,
    truth,
)


def _numbers(*things: Any) -> bool:
    return all(isinstance(thing, NUMBERS) for thing in things)


def _floating(x: Any) -> Tile:
    tile = as_tile(x)
    refuse_storage(tile.dtype)
    return tile if tile.dtype.is_float else tile.to(f32)


def _transcendental(kind: str, x: Any) -> Any:
    if _numbers(x):
        return numerics.apply_scalar(kind, f64, float(x))
    return keep_literal(elementwise(kind, _floating(x)), x)


def _rounded(kind: str, x: Any) -> Any:
    whole = isinstance(x, int) or (isinstance(x, (Tile, Literal)) and not x.value.dtype.is_float)
    return x if whole else _transcendental(kind, x)


def exp(x: Any) -> Any:
    """e to the power `x`. Like the other functions of floats, it takes integers as `f32`."""
    return _transcendental("exp", x)


def exp2(x: Any) -> Any:
    """2 to the power `x`, which is what the hardware computes."""
    return _transcendental("exp2", x)


def log(x: Any) -> Any:
    """The natural logarithm."""
    return _transcendental("log", x)


def log2(x: Any) -> Any:
    """The logarithm to base 2."""
    return _transcendental("log2", x)


def log1p(x: Any) -> Any:
    """`log(1 + x)`, accurate for small `x`."""
    return _transcendental("log1p", x)


def sqrt(x: Any) -> Any:
    """The square root."""
    return _transcendental("sqrt", x)


def rsqrt(x: Any) -> Any:
    """`1 / sqrt(x)`."""
    return _transcendental("rsqrt", x)


def sin(x: Any) -> Any:
    """The sine of `x` radians."""
    return _transcendental("sin", x)


def cos(x: Any) -> Any:
    """The cosine of `x` radians."""
    return _transcendental("cos", x)


def tanh(x: Any) -> Any:
    """The hyperbolic tangent."""
    return _transcendental("tanh", x)


def erf(x: Any) -> Any:
    """The error function."""
    return _transcendental("erf", x)


def floor(x: Any) -> Any:
    """Rounds down, keeping the type."""
    return _rounded("floor", x)


def ceil(x: Any) -> Any:
    """Rounds up, keeping the type."""
    return _rounded("ceil", x)


def rint(x: Any) -> Any:
    """Rounds to the nearest integer, ties to even, keeping the type."""
    return _rounded("rint", x)


def sigmoid(x: Any) -> Any:
    """`1 / (1 + exp(-x))`. A 16-bit float is worked in `f32` and rounded once."""
    if _numbers(x):
        return 1 / (1 + exp(-x))
    tile = _floating(x)
    wide = tile.to(f32) if tile.dtype.bits < 32 else tile
    return (1 / (1 + exp(-wide))).to(tile.dtype)


def isnan(x: Any) -> Any:
    """Whether each element is NaN."""
    if _numbers(x):
        return x != x
    tile = as_tile(x)
    return tile.differs(tile)


def _extreme(kind: str, a: Any, b: Any) -> Any:
    if not _numbers(a, b):
        return keep_literal(binary(kind, a, b), a, b)
    if isinstance(a, float) or isinstance(b, float):
        return numerics.apply_scalar(kind, f64, float(a), float(b))
    return max(a, b) if kind == "max" else min(a, b)


def maximum(a: Any, b: Any) -> Any:
    """The larger of each pair, or NaN if either is."""
    return _extreme("max", a, b)


def minimum(a: Any, b: Any) -> Any:
    """The smaller of each pair, or NaN if either is."""
    return _extreme("min", a, b)


def clip(x: Any, low: Any = None, high: Any = None) -> Any:
    """`minimum(maximum(x, low), high)`. Either bound may be None."""
    x = x if low is None else maximum(x, low)
    return x if high is None else minimum(x, high)


def where(condition: Any, a: Any, b: Any) -> Any:
    """`a` where the condition holds and `b` elsewhere. Both are computed.

    s = tile.where(n.index[None, :] <= m.index[:, None], s, -inf)
    """
    if _numbers(condition, a, b):
        chosen = a if condition else b
        return float(chosen) if isinstance(a, float) or isinstance(b, float) else chosen
    dtype = common_type(a, b)
    result = elementwise("select", truth(condition), converted(a, dtype), converted(b, dtype))
    return result if result.axes else keep_literal(result, a, b)


def cdiv(a: Any, b: Any) -> Any:
    """Integer division that rounds up, and gives 0 for a zero divisor. It also works on dims, in a signature."""
    if not isinstance(a, (Tile, Literal)) and not isinstance(b, (Tile, Literal)):
        if not all(isinstance(x, Symbol) or is_index(x) for x in (a, b)):
            fail(f"`cdiv` takes integers, and these are {describe(a)} and {describe(b)}", "Use `tile.ceil(a / b)`.")
        return size_cdiv(*(int(x) if isinstance(x, bool) else x for x in (a, b)))
    if common_type(a, b).is_float:
        fail(f"`cdiv` takes integers, and these are {describe(a)} and {describe(b)}", "Use `tile.ceil(a / b)`.")
    if isinstance(b, int) and 0 < b < 2**31 and isinstance(a, Tile) and _far_from_wrapping(a):
        return (a + (b - 1)) // b
    return keep_literal(binary("floordiv", a, b) + binary("mod", a, b).differs(0).to(_quotient_type(a, b)), a, b)


def _quotient_type(a: Any, b: Any) -> DType:
    dtype = common_type(a, b)
    return common_type(a, 0) if dtype is bool_ else dtype


def _far_from_wrapping(x: Tile) -> bool:
    producer = x.value.producer
    widened = isinstance(producer, Convert) and producer.tile.dtype.is_integer and producer.tile.dtype.bits < 64
    return x.dtype is i64 and (widened or isinstance(producer, Dim))


def to(x: Any, dtype: DType) -> Tile:
    """`x.to(dtype)`: rounds to nearest even, saturates into small floats and from floats, and wraps integers."""
    if isinstance(x, NUMBERS):
        source = f64 if isinstance(x, float) else i64 if x <= i64.max else u64
        x = converted(x, dtype if fits(x, as_dtype(dtype)) else source)
    return Tile(x.value, x.axes if isinstance(x, Tile) else ()).to(as_dtype(dtype))


def view(x: Any, dtype: DType) -> Tile:
    """`x.view(dtype)`: the same bits as another type of the same width."""
    tile = as_tile(x)
    if as_dtype(dtype).bits != tile.dtype.bits:
        cause = f"{tile.dtype} has {tile.dtype.bits} bits and {dtype} has {dtype.bits}, so one is no view of the other"
        fail(cause, "Use `.to` to convert the value, or shifts and masks to split its bits.")
    return tile if dtype is tile.dtype else Tile(emit(Bitcast(tile.value, dtype)), tile.axes)
