"""The axes of a grid."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from tilec.ir.ops import While
from tilec.language.mathematics import maximum, where
from tilec.language.spans import Index, Series, Tiles, index_value, new_span, run_time_range, tiles
from tilec.language.tensors import Tensor
from tilec.language.tracing import current, fail
from tilec.language.values import Span, Tile, Traced, as_index, describe


@dataclass(eq=False, repr=False)
class Segments(Traced):
    """A ragged grid axis. Each segment has a run of slots, one for each of its tiles and at most one spare.

    Segment b's first slot is `(offsets[b] - offsets[0]) // size + b`, which needs no sum over the segments before it.
    """

    offsets: Tensor
    size: int

    def __repr__(self) -> str:
        return "a `tile.segments`"

    def _offset(self, segment: Index) -> Tile:
        return as_index(self.offsets.at[segment].load(), "an offset")

    def _first_slot(self, segment: Index) -> Tile:
        return (self._offset(segment) - self._offset(0)) // self.size + segment

    def slots(self) -> Tile:
        return self._first_slot(self.offsets.shape[0] - 1)

    def locate(self, slot: Tile) -> tuple[tuple[Tile, Span], Tile]:
        """The segment and span of a slot, and whether the slot is used."""
        trace, zero = current(), as_index(0, "a segment")
        count = as_index(self.offsets.shape[0] - 1, "a count")
        with trace.block([zero.value.type] * 2) as search:
            low, high = map(Tile, search.args)
            middle = (low + high) // 2
            below = self._first_slot(middle) <= slot
            low, high = where(below, middle, low), where(below, high, middle)
            search.yields = [(high - low > 1).value, low.value, high.value]
        segment = Tile(trace.add(While((count > 1).value, (zero.value, count.value), search)).results[0])
        start = self._offset(segment) + (slot - self._first_slot(segment)) * self.size
        stop = self._offset(segment + 1)
        return (segment, new_span(start, stop, self.size)), start < stop


def segments(offsets: Any, size: int) -> Segments:
    """A grid axis that yields `(b, span)` for every tile of every `offsets[b]:offsets[b + 1]`.

    for h, (b, m) in tile.grid(H, tile.segments(offsets, 128)): ...
    """
    if not isinstance(offsets, Tensor) or offsets.ndim != 1 or not offsets.dtype.is_integer:
        hint = "Pass the tensor itself, declared as `In[B + 1, i32]`."
        fail(f"`segments` takes an integer tensor with one axis, and this is {describe(offsets)}", hint)
    if offsets.access != "in":
        fail(f"the offsets `{offsets.name}` decide the grid, so the kernel cannot write them", "Declare them `In`.")
    return Segments(offsets, tiles(0, size).size)


@dataclass(eq=False, repr=False)
class GridAxes(Traced):
    """What `tile.grid` gives."""

    axes: tuple[Series | Segments, ...]

    def __repr__(self) -> str:
        return "a `tile.grid`"

    def counts(self) -> list[Tile]:
        counts = (axis.slots() if isinstance(axis, Segments) else axis.count for axis in self.axes)
        return [as_index(maximum(count, 0), "the count of a grid axis") for count in counts]


def grid(*axes: Any) -> GridAxes:
    """The kernel's one loop over independent programs. An axis is a count, a `tile.tiles` or a `tile.segments`.

    for b, m in tile.grid(B, tile.tiles(M, 128)): ...
    """
    if not axes:
        fail("`tile.grid` needs at least one axis", "For a single program write `tile.grid(1)`.")
    for axis in axes:
        if isinstance(axis, (tuple, range, Span, Series)) and not isinstance(axis, Tiles):
            hint = "List counts, `tile.tiles(...)` and `tile.segments(...)`, as in `tile.grid(B, tile.tiles(M, 64))`."
            fail(f"{describe(axis)} cannot be an axis of the grid", hint)
    return GridAxes(
        tuple(
            axis if isinstance(axis, (Tiles, Segments)) else run_time_range(index_value(axis, "a grid axis"))
            for axis in axes
        )
    )
