"""Finds which variables a run-time loop carries, and in what types.

The body is built on a guess, and built again until each variable ends a trip in the form that it began it in.
"""

from __future__ import annotations

from typing import Any

from tilec.dtypes import bool_, f32, i64
from tilec.frontend.forms import (
    Fixed,
    Form,
    LiteralForm,
    SpanForm,
    TileForm,
    TupleForm,
    adopted_type,
    differ,
    is_number,
    join,
    joined_axes,
    same,
    tile_form,
)
from tilec.language.values import Literal, Span, Tile, default_type, is_literal


def first_guess(value: Any, numbers_change: bool = True) -> Form:
    """The form of a variable that the loop's body assigns somewhere."""
    if isinstance(value, tuple):
        return TupleForm(tuple(first_guess(item, numbers_change) for item in value))
    if isinstance(value, Tile):
        return TileForm(value.dtype, value.axes)
    if is_number(value) and numbers_change:
        return TileForm(bool_) if isinstance(value, bool) else LiteralForm(default_type(value))
    return Fixed(value)


def next_guess(form: Form, initial: Any, entry: Any, end: Any, first: bool) -> Form:
    """A better form for a variable that was `initial` before the loop, `entry` in `form`, and `end` after a trip.

    Only the `first` guess may be taken back in favour of not carrying it, so that guesses cannot go round in a circle.
    """
    if isinstance(form, TupleForm):
        if not isinstance(end, tuple) or len(end) != len(initial):
            raise differ(initial, end)
        return TupleForm(tuple(next_guess(*parts, first) for parts in zip(form.items, initial, entry, end)))
    if end is entry or same(end, initial):
        return Fixed(initial) if first else form
    numeric = isinstance(end, Tile) or is_literal(end)
    if is_number(initial) and numeric:
        return _adopted(first_guess(initial) if isinstance(form, Fixed) else form, initial, entry, end)
    if isinstance(initial, Tile) and numeric:
        joined = join(entry, end)
        assert isinstance(joined, TileForm)
        return joined
    if isinstance(initial, Span) and isinstance(end, Span) and initial.size == end.size:
        return SpanForm(initial.size, initial.axis if end.axis is initial.axis is entry.axis else None)
    return join(initial, end)


def _adopted(form: Form, initial: Any, entry: Any, end: Any) -> Form:
    """A variable that began as a number takes whatever type it gets."""
    if isinstance(end, Tile):
        axes = joined_axes(entry, end) if isinstance(entry, Tile) and entry.axes else end.axes
        return tile_form(adopted_type(initial, end.dtype), axes)
    if isinstance(form, TileForm) and (form.dtype is not bool_ or isinstance(end, bool)):
        return TileForm(adopted_type(end, form.dtype), form.axes)
    return LiteralForm(f32 if f32 in (default_type(initial), default_type(end), getattr(form, "dtype", None)) else i64)


def settled(form: Form, initial: Any) -> Form:
    """Numbers that met no typed value get their own types, unless a loop round this one is still finding them."""
    if isinstance(form, TupleForm):
        return TupleForm(tuple(map(settled, form.items, initial)))
    if isinstance(form, LiteralForm) and not (isinstance(initial, Literal) and not initial.options):
        return TileForm(form.dtype)
    return form
