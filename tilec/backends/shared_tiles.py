"""Addresses in swizzled shared tiles, and moving registers to and from them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from math import gcd

from tilec.backends.emitter import Emitter, Reg
from tilec.backends.frame import Frame
from tilec.dtypes import bool_
from tilec.ir.types import SharedType
from tilec.layouts.layout import Layout
from tilec.layouts.spread import vector_length

Coordinates = tuple[int, ...]
PATTERN_ROWS = 8


@dataclass(frozen=True)
class SharedTile:
    """A tile in shared memory. Its 16-byte units are XORed with the number of their 128-byte line."""

    type: SharedType
    base: Reg

    @property
    def unit(self) -> int:
        """The bytes that the swizzle keeps together."""
        return 16

    @property
    def pattern_rows(self) -> int:
        return PATTERN_ROWS

    def swizzled(self, emit: Emitter, place: Reg) -> Reg:
        """Where an offset within a panel goes."""
        return emit.apply("xor", place, emit.apply("and", emit.apply("udiv", place, 8), self.type.width - 16))

    def address(self, emit: Emitter, origin: Sequence[Reg], at: Coordinates, bits: int = -1) -> tuple[Reg, int]:
        """Of the element `origin + at`. Whole patterns and panels go in the offset, so few addresses differ.

        `bits` has all that the origin may have along the rows. Columns that share none differ by one XOR.
        """
        inner, width, size = self.type.inner, self.type.width, self.type.dtype.bytes
        patterns, rows = divmod(at[1 - inner], self.pattern_rows)
        panels, across = divmod(at[inner] * size, width)
        flip, across = (0, across) if bits * size & across else (across, 0)
        row = emit.apply("add", origin[1 - inner], rows)
        byte = emit.apply("add", emit.apply("mul", origin[inner], size), across)
        place = emit.apply("add", emit.apply("mul", row, width), emit.apply("urem", byte, width))
        place = self.swizzled(emit, place)
        if self.type.panels > 1:
            place = emit.apply("add", place, emit.apply("mul", emit.apply("udiv", byte, width), self.type.rows * width))
        place = emit.apply("xor", place, flip)
        return emit.apply("add", self.base, place), (patterns * self.pattern_rows + panels * self.type.rows) * width


@cache
def register_coordinates(layout: Layout) -> list[Coordinates]:
    return [tuple(row) for row in layout.coordinates("reg").tolist()]


@cache
def farthest_origin(layout: Layout) -> list[int]:
    """The largest coordinate, on each axis, of any thread's first register."""
    return (layout.coordinates("lane").max(0) + layout.coordinates("warp").max(0)).tolist()


def moved(at: Coordinates, axis: int, by: int) -> Coordinates:
    return (*at[:axis], at[axis] + by, *at[axis + 1 :])


def all_of(emit: Emitter, conditions: Sequence[Reg]) -> Reg:
    return reduce(lambda a, b: emit.apply("and", a, b), conditions, emit.constant(True, bool_))


def _within(emit: Emitter, layout: Layout, origin: Sequence[Reg], at: Coordinates, shape: Sequence[int]) -> Reg:
    doubtful = [axis for axis, far in enumerate(farthest_origin(layout)) if far + at[axis] >= shape[axis]]
    return all_of(emit, [emit.apply("lt", origin[axis], shape[axis] - at[axis]) for axis in doubtful])


def read(
    frame: Frame, tile: SharedTile, layout: Layout, held: Iterable[Coordinates], corner: Sequence[Reg | int] = (0, 0)
) -> dict[Coordinates, Reg]:
    """Some elements of a layout, placed at `corner`, which is aligned to the layout and leaves it inside the tile."""
    emit, inner, dtype = frame.emit, tile.type.inner, tile.type.dtype
    own = [frame.origin(layout, axis) for axis in range(2)]
    origin = [emit.apply("add", own[axis], corner[axis]) for axis in range(2)]
    length = vector_length(layout, inner, max(tile.unit // dtype.bytes, 1))
    found: dict[Coordinates, Reg] = {}
    for at in held:
        if at[inner] % length == 0:
            when = _within(emit, layout, own, at, tile.type.padded)
            values = emit.load_shared(*tile.address(emit, origin, at), dtype, length, when)
            found.update((moved(at, inner, i), value) for i, value in enumerate(values))
    return found


def write(frame: Frame, tile: SharedTile, layout: Layout, elements: Mapping[Coordinates, Reg]) -> None:
    """Writes those elements that are inside the tile's shape."""
    emit, inner = frame.emit, tile.type.inner
    origin, first = [frame.origin(layout, axis) for axis in range(2)], frame.first_replica(layout)
    length = vector_length(layout, inner, gcd(max(tile.unit // tile.type.dtype.bytes, 1), tile.type.shape[inner]))
    for at in elements:
        if at[inner] % length == 0:
            when = emit.apply("and", first, _within(emit, layout, origin, at, tile.type.shape))
            values = [elements[moved(at, inner, i)] for i in range(length)]
            emit.store_shared(*tile.address(emit, origin, at), values, when)
