"""The axes of a grid."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from tilec.dtypes import DType, i32, i64, u32, u64
from tilec.ir.ops import Seek, While
from tilec.ir.types import TileType
from tilec.language.mathematics import clip, maximum, minimum, where
from tilec.language.spans import Index, Series, Tiles, index_value, new_span, run_time_range, tiles
from tilec.language.tensors import Tensor
from tilec.language.tracing import current, fail
from tilec.language.values import Span, Tile, Traced, as_index, as_tile, describe

_GROUP = 256  # segments whose tiles a warp counts at once


@dataclass(eq=False, repr=False)
class Segments(Traced):
    """A ragged grid axis, with a slot for each tile. Only the end of a group of segments has spare slots.

    The group that starts at segment b has the first slot `(offsets[b] - offsets[0]) // size + b`, which needs no sum
    over the segments before it.
    """

    offsets: Tensor
    size: int

    def __repr__(self) -> str:
        return "a `tile.segments`"

    @property
    def _count(self) -> Tile:
        return as_index(self.offsets.shape[0] - 1, "a count")

    @property
    def _dtype(self) -> DType:
        """Wide enough to count the tiles."""
        return i32 if self.offsets.dtype.bits <= 32 and self.size >= 4 else i64

    def _offset(self, segment: Index) -> Tile:
        return as_index(self.offsets.at[segment].load(), "an offset")

    def _first_slot(self, group: Tile) -> Tile:
        return (self._offset(group * _GROUP) - self._offset(0)) // self.size + group * _GROUP

    def _seek(self, group: Tile, slot: Tile | None) -> tuple[Tile, Tile]:
        """How many of a group's segments end by one of its slots (by default, all), and how many tiles they have."""
        trace, first, dtype = current(), group * _GROUP, self._dtype
        unsigned = u32 if dtype is i32 else u64
        with trace.block([TileType((), i32)]) as measure:
            start, stop = (self._offset(first + Tile(measure.args[0]) + end) for end in (0, 1))
            tiles = (stop.to(unsigned) - start.to(unsigned) - 1) // self.size + 1
            measure.yields = [where(start < stop, minimum(tiles, dtype.max), 0).to(dtype).value]
        count = clip(self._count - first, 0, _GROUP).to(i32)
        position = (as_tile(dtype.max) if slot is None else slot).to(dtype)
        passed, total = trace.add(Seek(count.value, position.value, _GROUP, measure)).results
        return Tile(passed).to(i64), Tile(total).to(i64)

    def slots(self) -> Tile:
        last = maximum(self._count - 1, 0) // _GROUP
        return self._first_slot(last) + self._seek(last, None)[1]

    def locate(self, slot: Tile) -> tuple[tuple[Tile, Span], Tile]:
        """The segment and span of a slot, and whether the slot is used."""
        trace, zero, groups = current(), as_index(0, "a group").value, (self._count + (_GROUP - 1)) // _GROUP
        with trace.block([zero.type] * 3) as search:
            low, high, first = map(Tile, search.args)
            middle = (low + high) // 2
            below = (found := self._first_slot(middle)) <= slot
            low, high, first = where(below, middle, low), where(below, high, middle), where(below, found, first)
            search.yields = [(high - low > 1).value, low.value, high.value, first.value]
        group, _, first = map(Tile, trace.add(While((groups > 1).value, (zero, groups.value, zero), search)).results)
        group = clip(group, 0, groups)  # which tells later passes its range
        passed, tiles = self._seek(group, slot - first)
        segment = group * _GROUP + passed
        number = maximum((slot - first - tiles).to(self._dtype), 0).to(i64)
        start, stop = self._offset(segment) + number * self.size, self._offset(segment + 1)
        return (segment, new_span(start, stop, self.size)), (passed < _GROUP) & (start < stop)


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
