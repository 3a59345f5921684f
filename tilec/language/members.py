"""The attributes and methods that a kernel may use on tiles, spans and tensors."""

from __future__ import annotations

import difflib
from collections.abc import Callable
from types import MethodType
from typing import Any

from tilec.language import mathematics, reductions, shapes, spans
from tilec.language.tracing import fail
from tilec.language.values import Span, Tile, as_tile, describe, is_literal

TILE_PROPERTIES: dict[str, Callable[[Tile], Any]] = {
    "shape": lambda x: x.axes,
    "dtype": lambda x: x.dtype,
    "ndim": lambda x: len(x.axes),
    "T": shapes.transpose,
}
TILE_METHODS: dict[str, Callable[..., Any]] = {
    "to": mathematics.to,
    "view": mathematics.view,
    "pad": shapes.pad,
    "transpose": shapes.transpose,
    "reshape": shapes.reshape,
    "sum": reductions.reduce_sum,
    "max": reductions.reduce_max,
    "min": reductions.reduce_min,
    "any": reductions.reduce_any,
    "all": reductions.reduce_all,
    "argmax": reductions.argmax,
    "argmin": reductions.argmin,
    "cumsum": reductions.cumsum,
}
SPAN_PROPERTIES: dict[str, Callable[[Span], Any]] = {"stop": spans.span_stop, "index": spans.span_index}
TILE_MEMBERS = (*TILE_PROPERTIES, *TILE_METHODS)
OTHER_SPELLINGS = {"astype": "Write `.to(dtype)`.", "mean": "Divide `.sum(axis)` by the count."}


def member(thing: Any, name: str) -> Any:
    """`thing.name`, for a run-time value or a number."""
    numeric = isinstance(thing, Tile) or is_literal(thing)
    known = TILE_MEMBERS if numeric else thing.members
    if name not in known:
        close = difflib.get_close_matches(name, known, 1)
        hint = f"Did you mean `.{close[0]}`?" if close else f"It has: {', '.join(known) or 'no attributes'}."
        fail(f"{describe(thing)} has no attribute `{name}`", OTHER_SPELLINGS.get(name, hint) if numeric else hint)
    if numeric and name in TILE_PROPERTIES:
        return TILE_PROPERTIES[name](as_tile(thing))
    if numeric:
        return MethodType(TILE_METHODS[name], thing if name == "to" else as_tile(thing))
    if isinstance(thing, Span) and name in SPAN_PROPERTIES:
        return SPAN_PROPERTIES[name](thing)
    return getattr(thing, name)
