"""`ldmatrix` and `stmatrix`, for layouts that are made of 8-row fragments."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from tilec.backends.emitter import Reg
from tilec.backends.frame import Frame
from tilec.backends.nvidia.emitter import Address, PtxEmitter
from tilec.backends.shared_tiles import Coordinates, SharedTile, farthest_origin, moved
from tilec.dtypes import i32, u32
from tilec.layouts.layout import Digit, Layout, Place
from tilec.layouts.spread import run_length


@dataclass(frozen=True)
class _Fragments:
    """Each lane holds a word of `length` elements along `axis`, with four lanes to a row.

    Bytes are turned in pairs, so then each of those elements has its neighbour on the other axis beside it.
    """

    axis: int
    length: int
    suffix: str
    in_line: bool = False  # its eight rows are consecutive 16 bytes of one of the tile's
    beside: int = 1

    def word(self, at: Coordinates) -> list[Coordinates]:
        along = [moved(at, self.axis, i) for i in range(self.length)]
        return [moved(each, 1 - self.axis, i) for each in along for i in range(self.beside)]


def _fragments(tile: SharedTile, layout: Layout, held: Iterable[Coordinates], shape: Coordinates) -> _Fragments | None:
    size, far = tile.type.dtype.bytes, farthest_origin(layout)
    if size > 4 or any(far[axis] + at[axis] >= shape[axis] for at in held for axis in range(2)):
        return None
    length, inner = 4 // size, tile.type.inner
    if tile.type.dtype is u32 and layout["lane"] == tuple(Digit(2, (Place(inner, 2**bit),)) for bit in range(5)):
        return _Fragments(inner, length, "", in_line=True)
    for axis in range(2):
        places = [Place(axis, length), Place(axis, 2 * length), *(Place(1 - axis, stride) for stride in (1, 2, 4))]
        fits = layout["lane"] == tuple(Digit(2, (place,)) for place in places) and run_length(layout, axis) == length
        if fits and (axis == tile.type.inner or size == 2):
            return _Fragments(axis, length, "" if axis == tile.type.inner else ".trans")
    places = [Place(1 - inner, 2), Place(1 - inner, 4), *(Place(inner, stride) for stride in (2, 4, 8))]
    paired = size == 1 and run_length(layout, 0) == run_length(layout, 1) == 2
    if paired and layout["lane"] == tuple(Digit(2, (place,)) for place in places):
        return _Fragments(1 - inner, 2, ".trans", beside=2)
    return None


def _instructions(
    frame: Frame, tile: SharedTile, layout: Layout, fragments: _Fragments, held: Iterable[Coordinates]
) -> Iterator[tuple[list[Coordinates], Address]]:
    """Up to four matrices at a time. Each eight lanes give the addresses of one's rows."""
    emit, outer = frame.emit, 1 - tile.type.inner
    warp = Layout(2, (("warp", layout["warp"]),))
    along, beside = fragments.axis, fragments.beside
    corners = [at for at in held if at[along] % fragments.length == 0 and at[1 - along] % beside == 0]
    while corners:
        count = 4 if len(corners) >= 4 else min(len(corners), 2)
        group, corners = corners[:count], corners[count:]
        which = emit.apply("urem", emit.apply("udiv", emit.lane(), 8), count)
        least = tuple(min(at[axis] for at in group) for axis in range(2))
        origin = []
        for axis in range(2):
            step = emit.constant(group[0][axis] - least[axis], i32)
            for index, at in enumerate(group[1:], 1):
                step = emit.apply("select", emit.apply("eq", which, index), at[axis] - least[axis], step)
            origin.append(emit.apply("add", frame.origin(warp, axis), step))
        down, stride = (fragments.axis, 4 * fragments.length) if fragments.in_line else (outer, 1)
        origin[down] = emit.apply("add", origin[down], emit.apply("mul", emit.apply("urem", emit.lane(), 8), stride))
        columns = warp.coordinates("warp")[:, 1 - outer, None] + [at[1 - outer] - least[1 - outer] for at in group]
        yield group, Address(*tile.address(emit, origin, least, int(np.bitwise_or.reduce(columns, axis=None))))


def load(
    frame: Frame, emit: PtxEmitter, tile: SharedTile, layout: Layout, held: list[Coordinates]
) -> dict[Coordinates, Reg] | None:
    fragments = _fragments(tile, layout, held, tile.type.padded)
    if fragments is None:
        return None
    found: dict[Coordinates, Reg] = {}
    for group, address in _instructions(frame, tile, layout, fragments, held):
        words = [emit.fresh(u32) for _ in group]
        opcode = f"ldmatrix.sync.aligned.m8n8.x{len(group)}{fragments.suffix}.shared.b16"
        emit.effect(opcode, words, address)
        for at, word in zip(group, words):
            found.update(zip(fragments.word(at), emit.unpack([word], tile.type.dtype, 4 // tile.type.dtype.bytes)))
    return found


def store(
    frame: Frame, emit: PtxEmitter, tile: SharedTile, layout: Layout, elements: Mapping[Coordinates, Reg]
) -> bool:
    fragments = _fragments(tile, layout, elements, tile.type.shape)
    if fragments is None or not emit.is_hopper or not all(digit.places for digit in layout["warp"]):
        return False
    for group, address in _instructions(frame, tile, layout, fragments, elements):
        words = [emit.pack([elements[each] for each in fragments.word(at)])[0] for at in group]
        emit.effect(f"stmatrix.sync.aligned.m8n8.x{len(group)}{fragments.suffix}.shared.b16", address, words)
    return True
