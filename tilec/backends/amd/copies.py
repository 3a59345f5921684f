"""Lowers copies to loads that go straight to LDS.

A wave's lanes land side by side, so the swizzle is in the addresses that they read. A lane whose offset is outside its
buffer writes zeros.
"""

from __future__ import annotations

from collections.abc import Iterator

from tilec.backends.addressing import Place
from tilec.backends.amd.boxes import Box, is_plain_box
from tilec.backends.amd.frame import AmdFrame, lowers_to_amd
from tilec.backends.amd.lds import LdsTile
from tilec.backends.amd.rings import WAVE_BYTES
from tilec.backends.emitter import Reg
from tilec.backends.shared_tiles import Coordinates, moved
from tilec.ir.ops import Copy, Gather
from tilec.passes.places import VECTOR_BYTES


def _rounds(frame: AmdFrame, tile: LdsTile) -> Iterator[tuple[list[Reg], Coordinates, Reg, Reg | None]]:
    """For each load: this lane's vector as an origin and constants, the wave's target, and whether it takes part."""
    emit, type_, stride = frame.emit, tile.type, WAVE_BYTES * frame.warps
    panel_bytes, across = type_.rows * type_.width, type_.width // type_.dtype.bytes
    own, wave = emit.apply("mul", frame.thread(), VECTOR_BYTES), emit.apply("mul", emit.warp(), WAVE_BYTES)
    regular = panel_bytes % stride == 0 and stride % (tile.pattern_rows * type_.width) == 0
    for first in range(0, type_.bytes, stride):
        position = own if regular else emit.apply("add", own, first)
        place = tile.unswizzled(emit, position if regular else emit.apply("urem", position, panel_bytes))
        row, column = emit.apply("udiv", place, type_.width), emit.apply("urem", place, type_.width)
        column = emit.apply("udiv", column, type_.dtype.bytes)
        at: Coordinates = (0, 0)
        if regular:
            at = moved(
                moved(at, type_.inner, first // panel_bytes * across),
                1 - type_.inner,
                first % panel_bytes // type_.width,
            )
        else:
            column = emit.apply("add", column, emit.apply("mul", emit.apply("udiv", position, panel_bytes), across))
        when = emit.apply("lt", own, type_.bytes - first) if first + stride > type_.bytes else None
        target = emit.apply("add", emit.apply("add", tile.base, wave), first)
        yield [row, column] if type_.inner else [column, row], at, target, when


@lowers_to_amd(Gather)
@lowers_to_amd(Copy)
def _copy(frame: AmdFrame, op: Copy) -> None:
    emit, tile = frame.emit, frame.shared_tile(op.field)
    box = Box(frame, op, tile.type.padded) if is_plain_box(op, frame.facts) else None
    inner, farthest = tile.type.inner, [size + WAVE_BYTES * frame.warps for size in tile.type.padded]
    for origin, at, target, when in _rounds(frame, tile):
        if box:
            emit.load_to_shared(box.buffer, box.offset(origin, at), target, when)
            continue
        if isinstance(op, Gather):
            frame.call(op.row, [emit.apply("add", origin[1 - inner], at[1 - inner])])
        place = Place(frame, op.for_last_row() if isinstance(op, Gather) else op, origin, farthest)
        found = emit.buffered(*place.at(at, {}))
        assert found is not None
        emit.load_to_shared(*found, target, when)
