"""Lowers copies to loads that go straight to LDS.

A wave's lanes land side by side, so the swizzle is in the addresses that they read. A lane whose offset is outside its
buffer writes zeros.
"""

from __future__ import annotations

from collections.abc import Iterator

from tilec.backends.addressing import Place
from tilec.backends.amd.emitter_memory import OUTSIDE
from tilec.backends.amd.frame import AmdFrame, lowers_to_amd
from tilec.backends.amd.lds import LdsTile
from tilec.backends.amd.rings import WAVE_BYTES
from tilec.backends.emitter import Reg
from tilec.backends.shared_tiles import Coordinates, all_of, moved
from tilec.dtypes import i32, u32
from tilec.ir.ops import Copy, Gather
from tilec.passes.places import VECTOR_BYTES, tensor_op
from tilec.plan import Expr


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
        column, at = emit.apply("udiv", column, type_.dtype.bytes), (0, 0)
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
    emit, tile, facts = frame.emit, frame.shared_tile(op.field), frame.facts
    running = [axis for axis, run in enumerate(op.runs) if run is not None]
    sizes = tensor_op(op).sizes
    if not isinstance(op, Gather) and all(
        op.steps[axis] == 1 and facts.range(op.starts[axis])[0] >= 0 and facts.fits(sizes[axis]) for axis in running
    ):
        _copy_box(frame, op, tile)
        return
    inner, farthest = tile.type.inner, [size + WAVE_BYTES * frame.warps for size in tile.type.padded]
    for origin, at, target, when in _rounds(frame, tile):
        if isinstance(op, Gather):
            frame.call(op.row, [emit.apply("add", origin[1 - inner], at[1 - inner])])
        place = Place(frame, op.for_last_row() if isinstance(op, Gather) else op, origin, farthest)
        address, constant, touched = place.at(at, {})
        found = emit.in_buffer(address)
        assert found is not None
        emit.load_to_shared(
            emit.buffer(found[0]), emit.masked(emit.apply("add", found[1], constant), touched), target, when
        )


def _copy_box(frame: AmdFrame, op: Copy, tile: LdsTile) -> None:
    """The buffer starts at the box's corner and ends with its last row, so lanes' offsets never change."""
    emit, inner, itemsize, tensor = frame.emit, tile.type.inner, tile.type.dtype.bytes, tensor_op(op)
    zero = emit.constant(0, i32)
    corner, _, inside = Place(frame, op, [zero, zero], [0, 0]).at((0, 0), {})
    found = emit.in_buffer(corner)
    assert found is not None
    base = emit.apply("add", found[0], emit.convert(emit.bitcast(emit.scalar(found[1]), u32), found[0].dtype))

    def extent(run: int) -> Reg:
        """It is at least 1 if the corner is inside."""
        axis, live = op.runs.index(run), op.lives[run]
        size, start = (emit.convert(frame.scalar(value), i32) for value in (tensor.sizes[axis], op.starts[axis]))
        return emit.apply("min", emit.apply("sub", size, start), frame.scalar(live) if live else op.shape[run])

    outer = op.runs.index(1 - inner)
    stride = emit.apply(
        "mul", emit.convert(frame.parameter(Expr("stride", detail=(tensor.name, outer))), i32), itemsize
    )
    length = emit.apply(
        "add",
        emit.apply("mul", emit.apply("sub", extent(1 - inner), 1), stride),
        emit.apply("mul", extent(inner), itemsize),
    )
    buffer = emit.buffer(base, emit.scalar(emit.apply("select", inside, length, 0)))
    for origin, at, target, when in _rounds(frame, tile):
        row, column = (emit.apply("add", origin[axis], at[axis]) for axis in (1 - inner, inner))
        # A row that the tensor could never have might wrap round to an offset inside the buffer.
        possible = all_of(emit, [emit.apply("lt", row, emit.convert(frame.scalar(tensor.sizes[outer]), i32))])
        offset = emit.masked(
            emit.apply("add", emit.apply("mul", row, stride), emit.apply("mul", column, itemsize)), possible
        )
        beyond = emit.apply("select", emit.apply("lt", column, extent(inner)), zero, OUTSIDE)
        emit.load_to_shared(buffer, emit.apply("or", offset, beyond), target, when)
