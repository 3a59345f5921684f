"""How a value crosses a run-time branch or loop: which parts stay constant, and which travel as IR values."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from tilec import numerics
from tilec.dtypes import DType, bool_, f32, i64, promote
from tilec.errors import Location
from tilec.frontend.constants import is_traced
from tilec.frontend.frames import RESULT, Unset
from tilec.ir.core import Value
from tilec.ir.types import TileType
from tilec.language.spans import new_span
from tilec.language.tensors import Tensor
from tilec.language.tracing import current
from tilec.language.values import (
    NUMBERS,
    Axes,
    Literal,
    Number,
    Span,
    Tile,
    capacities,
    converted,
    default_type,
    describe,
    fits,
    holding_type,
    is_literal,
    meet,
    spread,
)

ABSENT: Any = object()  # stands for the value on a path where it will never be read


@dataclass(frozen=True, eq=False)
class Fixed:
    value: Any


@dataclass(frozen=True)
class TileForm:
    dtype: DType
    axes: Axes = ()


@dataclass(frozen=True)
class LiteralForm:
    dtype: DType  # that it is held in
    options: tuple[Number, ...] = ()


@dataclass(frozen=True)
class SpanForm:
    size: int
    axis: Span | None  # None if it is a new axis on each side of the crossing


@dataclass(frozen=True)
class TensorForm:
    """Parts of one tensor that differ only in their integer indices."""

    like: Tensor


@dataclass(frozen=True)
class TupleForm:
    items: tuple[Form, ...]


Form = Fixed | TileForm | LiteralForm | SpanForm | TensorForm | TupleForm


class Mismatch(Exception):
    """Two values have no one form."""

    def __init__(self, cause: str, hint: str) -> None:
        self.cause, self.hint = cause, hint

    def fault(self, name: str, crossing: str, location: Location | None) -> Unset:
        subject = name if name == RESULT else f"`{name}`"
        return Unset(f"{subject} lives across a run-time {crossing}, but {self.cause}", self.hint, location)


def differ(a: Any, b: Any) -> Mismatch:
    hint = (
        "Only tiles, scalars, spans and tuples of them can vary at run time. Branch on constants, or unroll the loop."
    )
    if isinstance(a, Tile) and isinstance(b, Tile) and a.dtype is not b.dtype:
        hint = "Give it one dtype with `.to`, or use another name."
    elif isinstance(a, Tile) and isinstance(b, Tile):
        hint = "Give it one shape from the start, make bound axes plain with `.pad(value)`, or use another name."
    return Mismatch(f"it is {describe(a)} and then {describe(b)}", hint)


def same(a: Any, b: Any) -> bool:
    if a is b or type(a) is not type(b):
        return a is b
    if isinstance(a, tuple):
        return len(a) == len(b) and all(map(same, a, b))
    return isinstance(a, (int, float, str, range)) and repr(a) == repr(b)


def is_open(span: Span) -> bool:
    return span.region in current().regions


def tile_form(dtype: DType, axes: Axes) -> TileForm:
    if not all(is_open(axis) for axis in axes if isinstance(axis, Span)):
        hint = "Make that axis plain with `.pad(value)`, which lets a tile outlive its span."
        raise Mismatch("one of its axes is bound to a span that exists only inside", hint)
    return TileForm(dtype, axes)


def options_of(literal: Number | Literal) -> tuple[Number, ...]:
    return literal.options if isinstance(literal, Literal) else (literal,)


def adopted_type(literal: Number | Literal, dtype: DType) -> DType:
    """The type in which a literal and a typed value cross together."""
    for number in options_of(literal):
        if not fits(number, dtype):
            hint = "Give it a wider type from the start, as in `tile.full((), value, dtype)`, and convert with `.to`."
            raise Mismatch(f"the literal {describe(number)} does not fit its type, {dtype}", hint)
    return dtype


def joined_axes(a: Tile, b: Tile) -> Axes:
    met = [meet(x, y) for x, y in zip(a.axes, b.axes)]
    if capacities(a.axes) != capacities(b.axes) or None in met:
        raise differ(a, b)
    return tuple(axis for axis in met if axis)


def _join_literals(a: Number | Literal, b: Number | Literal) -> Form:
    if isinstance(a, bool) and isinstance(b, bool):
        return TileForm(bool_)
    if not options_of(a) or not options_of(b):
        return LiteralForm(f32 if f32 in (default_type(a), default_type(b)) else i64)
    options = tuple({repr(number): number for number in options_of(a) + options_of(b)}.values())
    dtype = holding_type(options)
    return LiteralForm(adopted_type(b, adopted_type(a, dtype)), options)


def join(a: Any, b: Any, promoting: bool = False) -> Form:
    """The form of a value that is `a` on one path and `b` on another. Either may be ABSENT."""
    if same(a, b):
        return Fixed(a)
    if a is ABSENT or b is ABSENT:
        return alone(b if a is ABSENT else a)
    if isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b):
        return TupleForm(tuple(join(x, y, promoting) for x, y in zip(a, b)))
    if is_literal(a) and is_literal(b):
        return _join_literals(a, b)
    for tile, other in (a, b), (b, a):
        if isinstance(tile, Tile) and is_literal(other):
            fraction = promoting and default_type(other) is f32 and not tile.dtype.is_float
            return tile_form(f32 if fraction else adopted_type(other, tile.dtype), tile.axes)
    if isinstance(a, Tile) and isinstance(b, Tile):
        dtype = a.dtype if a.dtype is b.dtype else promote(a.dtype, b.dtype) if promoting else None
        if dtype:
            return tile_form(dtype, joined_axes(a, b))
    if isinstance(a, Span) and isinstance(b, Span) and a.size == b.size:
        return SpanForm(a.size, a.axis if a.axis is b.axis and is_open(a.axis) else None)
    if isinstance(a, Tensor) and isinstance(b, Tensor) and a.tensor is b.tensor and _pattern(a) == _pattern(b):
        return TensorForm(a)
    raise differ(a, b)


def _pattern(tensor: Tensor) -> list[bool]:
    return [isinstance(item, Tile) for item in tensor.items]


def alone(value: Any) -> Form:
    """The form of a value that only one path provides."""
    match value:
        case tuple():
            return TupleForm(tuple(map(alone, value)))
        case Tile():
            return tile_form(value.dtype, value.axes)
        case Literal():
            return LiteralForm(value.value.dtype, value.options)
        case Span():
            return SpanForm(value.size, value.axis if is_open(value.axis) else None)
        case Tensor():
            return TensorForm(value)
    if is_traced(value):
        raise Mismatch(f"it is {describe(value)}", "Make it where it is used.")
    return Fixed(value)


def types_of(form: Form) -> list[TileType]:
    match form:
        case TupleForm():
            return [type_ for item in form.items for type_ in types_of(item)]
        case TileForm():
            return [TileType(capacities(form.axes), form.dtype)]
        case LiteralForm():
            return [TileType((), form.dtype)]
        case SpanForm():
            return [TileType((), i64)] * 2
        case TensorForm():
            return [TileType((), i64)] * sum(_pattern(form.like))
    return []


def lower(value: Any, form: Form) -> list[Value]:
    """The IR values that carry a value."""
    if value is ABSENT:
        return [current().constant(numerics.exact(0, t.dtype), t.dtype, t.shape) for t in types_of(form)]
    match form:
        case TupleForm():
            return [part for item, inner in zip(value, form.items) for part in lower(item, inner)]
        case TileForm():
            return [spread(converted(value, form.dtype), form.axes)]
        case LiteralForm():
            return [converted(value, form.dtype).value]
        case SpanForm():
            return [value.start.value, value.end.value]
        case TensorForm():
            return [item.to(i64).value for item in value.items if isinstance(item, Tile)]
    return []


def lift(form: Form, values: Iterator[Value]) -> Any:
    """The value that the next IR values carry."""
    match form:
        case Fixed():
            return form.value
        case TupleForm():
            return tuple([lift(item, values) for item in form.items])
        case TileForm():
            return Tile(next(values), form.axes)
        case LiteralForm():
            return Literal(next(values), form.options)
        case SpanForm(size, axis):
            start, end = Tile(next(values)), Tile(next(values))
            return Span(start, end, size, axis.live, axis.region, axis) if axis else new_span(start, end, size)
    items = [Tile(next(values)) if isinstance(item, Tile) else item for item in form.like.items]
    return replace(form.like, items=tuple(items))


def same_form(a: Form, b: Form) -> bool:
    if isinstance(a, TupleForm) and isinstance(b, TupleForm):
        return all(map(same_form, a.items, b.items))
    return same(a.value, b.value) if isinstance(a, Fixed) and isinstance(b, Fixed) else a == b


def is_number(value: Any) -> bool:
    return isinstance(value, Literal) or (isinstance(value, NUMBERS) and fits(value, default_type(value)))
