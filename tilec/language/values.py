"""Tiles, spans and literals while a kernel is built: their types, their axes, and Python's operators on them."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NoReturn

from tilec import numerics
from tilec.dtypes import DType, bool_, f32, f64, i32, i64, promote
from tilec.ir.core import Block, Value
from tilec.ir.ops import Broadcast, Constant, Convert, Elementwise, Pad, Reshape
from tilec.language.tracing import current, emit, fail

Number = bool | int | float
NUMBERS = (bool, int, float)


def _stays_static(name: str) -> Callable[..., Any]:
    def operator(*operands: Any) -> Any:
        result = getattr(int, name)(*operands)
        return StaticSize(result) if type(result) is int else result

    return operator


class StaticSize(int):
    """A static dim, or integer arithmetic on one. Like any dim it meets an integer as i64, so offsets never wrap."""

    __add__, __radd__, __sub__, __rsub__ = map(_stays_static, ("__add__", "__radd__", "__sub__", "__rsub__"))
    __mul__, __rmul__, __mod__, __neg__ = map(_stays_static, ("__mul__", "__rmul__", "__mod__", "__neg__"))
    __floordiv__, __lshift__, __rshift__ = map(_stays_static, ("__floordiv__", "__lshift__", "__rshift__"))


class Traced:
    """Something that exists only while the kernel runs, so that Python cannot compute with it."""

    members: ClassVar[tuple[str, ...]] = ()  # the attributes that a kernel may use


def _operator(kind: str, reflected: bool = False) -> Callable[[Tile, Any], Tile]:
    return lambda self, other: binary(kind, other, self) if reflected else binary(kind, self, other)


class Tile(Traced):
    """A value in the IR, with the span that each of its axes is bound to. A scalar has no axes."""

    def __init__(self, value: Value, axes: Axes = ()) -> None:
        self.value, self.axes = value, axes

    @property
    def dtype(self) -> DType:
        return self.value.dtype

    def __repr__(self) -> str:
        return f"a tile of {self.dtype} and shape {shape_text(self.axes)}" if self.axes else f"a scalar of {self.dtype}"

    def to(self, dtype: DType) -> Tile:
        return self if dtype is self.dtype else Tile(emit(Convert(self.value, dtype)), self.axes)

    # These let the language's composite functions be written as a kernel would write them.
    __add__, __radd__ = _operator("add"), _operator("add", reflected=True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", reflected=True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", reflected=True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", reflected=True)
    __floordiv__, __mod__ = _operator("floordiv"), _operator("mod")
    __and__, __or__, __xor__ = _operator("and"), _operator("or"), _operator("xor")
    __lshift__, __rshift__ = _operator("shl"), _operator("shr")
    __lt__, __le__, __gt__, __ge__ = _operator("lt"), _operator("le"), _operator("gt"), _operator("ge")

    def equals(self, other: Any) -> Tile:
        return binary("eq", self, other)

    def differs(self, other: Any) -> Tile:
        return binary("ne", self, other)

    def __neg__(self) -> Tile:
        return unary("neg", self)

    def __invert__(self) -> Tile:
        return unary("not", self)


@dataclass(eq=False, repr=False)
class Literal(Traced):
    """A run-time choice among Python numbers. Like them, it takes its type from what it meets.

    With no `options` it is a loop's variable that began as a number and whose type is still being found.
    """

    value: Value
    options: tuple[Number, ...] = ()

    def __repr__(self) -> str:
        return "a run-time number"


class Span(Traced):
    """A run of indices with a compile-time capacity. `axis` is the span that it was moved from, or itself."""

    members = ("start", "stop", "size", "index")

    def __init__(self, start: Tile, end: Tile, size: int, live: Value, region: Block, axis: Span | None = None) -> None:
        self.start, self.size, self.live = start, size, live
        self.end = end  # not below `start`, but perhaps past the capacity
        self.region, self.axis = region, axis or self

    def __repr__(self) -> str:
        return f"a span of capacity {self.size}"


Axis = int | Span
Axes = tuple[Axis, ...]


def describe(thing: Any) -> str:
    if isinstance(thing, tuple):
        return f"a tuple of {len(thing)}"
    return repr(thing) if isinstance(thing, Traced) else f"`{reprlib.repr(thing)}`"


def shape_text(axes: Axes) -> str:
    return f"({', '.join(f'span {axis.size}' if isinstance(axis, Span) else str(axis) for axis in axes)})"


def capacity(axis: Axis) -> int:
    return axis.size if isinstance(axis, Span) else axis


def capacities(axes: Sequence[Axis]) -> tuple[int, ...]:
    return tuple([axis.size if isinstance(axis, Span) else axis for axis in axes])


def plain(size: int) -> Axis:
    """An axis of a constant size. The IR has no empty tiles, so size 0 is a span with no live lane."""
    if size:
        return size
    trace = current()
    if trace.empty_span is None:
        body, start, live = trace.regions[0], Constant(0, i64), Constant(0, i32)
        start.location = live.location = trace.location
        body.ops[:0] = [start, live]
        trace.empty_span = Span(Tile(start.result), Tile(start.result), 1, live.result, body)
    return trace.empty_span


def constant_int(thing: Any, what: str) -> int:
    if isinstance(thing, Traced):
        hint = "Use a literal, a keyword constant or a static dim; cover a run-time size with `tile.tiles`."
        fail(f"{what} must be a compile-time constant, and this is {describe(thing)}", hint)
    if not isinstance(thing, int) or isinstance(thing, bool):
        fail(f"{what} must be an int, and this is {describe(thing)}", "Write an integer; `//` keeps one, `/` does not.")
    return thing


def constant_flag(thing: Any, what: str) -> bool:
    if not isinstance(thing, int):
        fail(f"`{what}` must be a constant True or False, and this is {describe(thing)}", "Branch on it with `if`.")
    return bool(thing)


def as_dtype(thing: Any) -> DType:
    if not isinstance(thing, DType):
        fail(f"{describe(thing)} is not a dtype of the tile language", "Use `tile.f32`, `tile.i32` or `x.dtype`.")
    return thing


# Literals


def is_literal(thing: Any) -> bool:
    return isinstance(thing, (int, float, Literal))


def default_type(literal: Number | Literal) -> DType:
    """The type of a literal that meets no typed value."""
    if isinstance(literal, Literal):
        return f32 if literal.value.dtype.is_float else i64
    return bool_ if isinstance(literal, bool) else i64 if isinstance(literal, int) else f32


def fits(number: Number, dtype: DType) -> bool:
    if isinstance(number, float):
        return dtype.is_float or (math.isfinite(number) and number == int(number) and dtype.min <= number <= dtype.max)
    return min(dtype.min, 0) <= number <= dtype.max


def typed(literal: Number | Literal, dtype: DType) -> Tile:
    """A literal as a scalar of a given type."""
    for number in literal.options if isinstance(literal, Literal) else (literal,):
        if not fits(number, dtype):
            fail(f"the literal {describe(number)} does not fit {dtype}", "Convert the other value first, with `.to`.")
    if isinstance(literal, Literal):
        return Tile(literal.value).to(dtype)
    if dtype.is_integer or dtype is bool_:
        return Tile(emit(Constant(bool(literal) if dtype is bool_ else int(literal), dtype)))
    return Tile(emit(Constant(numerics.exact(literal, dtype), dtype)))


def holding_type(options: Sequence[Number]) -> DType:
    """A type that keeps every one of these literals as it is."""
    if not any(isinstance(number, float) for number in options):
        return i64
    return (
        f32
        if all(number != number or (fits(number, f32) and numerics.exact(number, f32) == number) for number in options)
        else f64
    )


def as_tile(thing: Any) -> Tile:
    if isinstance(thing, Tile):
        return thing
    if is_literal(thing):
        return typed(thing, default_type(thing))
    refuse_operand(thing)


def refuse_operand(thing: Any) -> NoReturn:
    hint = "Give a tile, a scalar or a number."
    if isinstance(thing, Span):
        hint = "Use its `.index`, `.start`, `.stop` or `.size`. Only `span + i` and `span - i` move a span."
    elif isinstance(thing, Traced) and "load" in thing.members:
        hint = "Index a tensor to load from it, as in `x[n]`; call `.load()` on a place."
    fail(f"a tile or a number is needed here, and this is {describe(thing)}", hint)


def as_index(thing: Any, what: str) -> Tile:
    """An integer scalar, as i64."""
    if isinstance(thing, (Tile, Literal, int)) and not isinstance(thing, bool):
        scalar = as_tile(thing)
        if scalar.dtype.is_integer and not scalar.axes:
            return scalar.to(i64)
    fail(f"{what} must be an integer scalar, and this is {describe(thing)}", "Reduce a tile; convert with `.to(i64)`.")


def truth(thing: Any) -> Tile:
    """Whether each element is non-zero."""
    tile = as_tile(thing)
    return tile if tile.dtype is bool_ else tile.differs(0)


def for_destination(thing: Any, dtype: DType, verb: str) -> Tile:
    """A value that is stored, filled or padded, in its destination's type."""
    if is_literal(thing):
        return typed(thing, dtype)
    tile = as_tile(thing)
    pair = (tile.dtype, dtype)
    if tile.dtype is dtype or all(d.is_float and not d.is_storage for d in pair) or all(d in (i32, i64) for d in pair):
        return tile.to(dtype)
    fail(f"a value of {tile.dtype} cannot be {verb} as {dtype}", f"Convert it first: `.to({dtype})`.")


# Axes


def meet(a: Axis, b: Axis) -> Axis | None:
    """The axis that two broadcast to, if they do."""
    if isinstance(a, Span):
        return a if a is b or (isinstance(b, int) and b in (1, a.size)) else None
    return b if a in (1, capacity(b)) else a if b == 1 else None


def refuse_axes(a: Axis, b: Axis, context: str) -> NoReturn:
    if isinstance(a, Span) and isinstance(b, Span):
        hint = "Is a `.T` or a `[:, None]` missing? To pair them lane by lane, make one plain with `.pad(value)`."
        fail(f"two different spans meet in {context}", hint)
    fail(f"sizes {capacity(a)} and {capacity(b)} differ in {context}", "Transpose, or add an axis with `[:, None]`.")


def common_axes(*shapes: Axes) -> Axes:
    result: Axes = ()
    for axes in shapes:
        if not result or axes == result:
            result = axes
        elif axes:
            rank, met = max(len(result), len(axes)), []
            for a, b in zip(with_rank(result, rank), with_rank(axes, rank)):
                axis = meet(a, b)
                met.append(axis or refuse_axes(a, b, f"shapes {shape_text(result)} and {shape_text(axes)}"))
            result = tuple(met)
    return result


def with_rank(axes: Axes, rank: int) -> Axes:
    return (1,) * (rank - len(axes)) + axes


def reshaped(value: Value, shape: tuple[int, ...]) -> Value:
    return value if value.shape == shape else emit(Reshape(value, shape))


def spread(tile: Tile, axes: Axes) -> Value:
    """A tile's value, broadcast to axes that it is known to meet."""
    value, shape = tile.value, capacities(axes)
    if value.shape == shape:
        return value
    if value.shape:
        value = reshaped(value, (1,) * (len(shape) - len(value.shape)) + value.shape)
    return value if value.shape == shape else emit(Broadcast(value, shape))


def padded(tile: Tile, axis: int, value: Number | Tile) -> Tile:
    """The tile with one axis made plain. A number is taken as exact in the tile's type."""
    span = tile.axes[axis]
    if not isinstance(span, Span):
        return tile
    filler = value if isinstance(value, Tile) else typed(value, tile.dtype)
    axes = (*tile.axes[:axis], span.size, *tile.axes[axis + 1 :])
    return Tile(emit(Pad(tile.value, axis, span.live, filler.value)), axes)


def axis_number(axis: Any, rank: int) -> int:
    if not -rank <= constant_int(axis, "an axis") < rank:
        fail(f"there is no axis {axis} in a tile with {rank} axes", "Axes count from 0, or back from -1.")
    return axis % rank


# Operators


def refuse_storage(dtype: DType) -> None:
    if dtype.is_storage:
        wider = "f32" if dtype.is_float else "i32"
        fail(f"{dtype} is a storage type, which has no arithmetic", f"Convert it first: `.to({wider})`.")


def common_type(a: Any, b: Any) -> DType:
    """The type in which two operands meet."""
    for thing in (a, b):
        if not isinstance(thing, (Tile, int, float, Literal)):
            refuse_operand(thing)
    if isinstance(a, Tile) and isinstance(b, Tile):
        dtype = promote(a.dtype, b.dtype)
        return dtype or fail(f"{a.dtype} and {b.dtype} have no common type", "Convert one of them with `.to`.")
    if not isinstance(a, Tile) and not isinstance(b, Tile):
        return max(default_type(a), default_type(b), key=(bool_, i64, f32).index)
    dtype, alone = (a.dtype, default_type(b)) if isinstance(a, Tile) else (b.dtype, default_type(a))
    if alone is f32 and not dtype.is_float:
        return f32
    if isinstance(a, StaticSize) or isinstance(b, StaticSize):
        return (None if dtype.is_storage else promote(dtype, i64)) or dtype
    return i32 if dtype is bool_ and alone is i64 else dtype


def converted(thing: Any, dtype: DType) -> Tile:
    return typed(thing, dtype) if is_literal(thing) else as_tile(thing).to(dtype)


def elementwise(kind: str, *operands: Tile) -> Tile:
    axes = common_axes(*[operand.axes for operand in operands])
    return Tile(emit(Elementwise(kind, tuple([spread(operand, axes) for operand in operands]))), axes)


def binary(kind: str, a: Any, b: Any) -> Tile:
    for thing in (a, b):
        if isinstance(thing, Tile):
            refuse_storage(thing.dtype)
    if kind == "div" and all(isinstance(x, Tile) and not x.dtype.is_float for x in (a, b)):
        dtype = f32
    else:
        dtype = common_type(a, b)
    if kind == "div" and not dtype.is_float:
        dtype = f32
    elif dtype is bool_ and kind not in ("and", "or", "xor", "eq", "ne"):
        dtype = i32
    if dtype.is_float and kind in ("and", "or", "xor", "shl", "shr"):
        hint = "Put each comparison in parentheses, as in `(a < b) & (c < d)`; for a float's bits use `.view`."
        fail(f"a bitwise operator needs integers or bools, and this is {dtype}", hint)
    if kind == "pow" and isinstance(b, NUMBERS) and b == 2:
        a = converted(a, dtype)
        return elementwise("mul", a, a)
    return elementwise(kind, converted(a, dtype), converted(b, dtype))


def unary(kind: str, thing: Any) -> Tile:
    """`neg`, `pos`, `abs` or `not`, which is `~`."""
    tile = as_tile(thing)
    refuse_storage(tile.dtype)
    if kind == "not" and tile.dtype.is_float:
        fail(f"`~` needs integers or bools, and this is {tile.dtype}", "Compare first, as in `~(x > 0)`.")
    if kind != "not" and tile.dtype is bool_:
        tile = tile.to(i32)
    return tile if kind == "pos" else elementwise(kind, tile)


def keep_literal(result: Tile, *operands: Any) -> Tile | Literal:
    """Arithmetic on numbers alone does not settle the type of a loop's variable."""
    unsettled = any(isinstance(x, Literal) and not x.options for x in operands) and all(map(is_literal, operands))
    return Literal(result.value) if unsettled and result.dtype is not bool_ else result
