"""Lowers the copies that fill a ring's slots: by the copy engine, or by the producer's lanes."""

from __future__ import annotations

from dataclasses import replace

from tilec.backends.emitter import Reg
from tilec.backends.nvidia.emitter import Address
from tilec.backends.nvidia.frame import PtxFrame, lowers_to_ptx
from tilec.backends.nvidia.lane_copies import copy_by_lanes, elements_of_lane, gather_elements
from tilec.backends.nvidia.tensor_maps import Boxes, clamped_start, has_window
from tilec.backends.shared_tiles import PATTERN_ROWS, all_of
from tilec.dtypes import bool_, i32
from tilec.ir.core import Block, Op, Value
from tilec.ir.ops import Copy, Gather, PutEnter
from tilec.ir.rewriting import free_values
from tilec.ir.types import TileType
from tilec.passes.places import MAP_SIZE, VECTOR_BYTES, starts_aligned, tensor_op

_LOAD = "cp.async.bulk.tensor.{}d.shared::cluster.global.mbarrier::complete_tx::bytes"
_LONGEST_BOX = 256
_UNROLL = 8


@lowers_to_ptx(Gather)
@lowers_to_ptx(Copy)
def _copy(frame: PtxFrame, op: Copy) -> None:
    emit = frame.emit
    if isinstance(op, Gather) and op.field_type.is_vector:
        gather_elements(frame, op)
        return
    if op.engine == "lanes":
        copy_by_lanes(frame, op, _UNROLL if frame.producers else 2 * _UNROLL)
        return
    first = emit.apply("eq", emit.warp(), frame.consumers) if frame.producers > 1 else all_of(emit, [])
    if isinstance(op, Gather):
        locate_boxes(frame, op)
        emit.branch(first, lambda: _gather_by_engine(frame, op))
        return

    def by_engine() -> None:
        send = _copy_vector if op.field_type.is_vector else _copy_by_engine
        emit.branch(first, lambda: emit.branch(emit.elect(), lambda: send(frame, op)))

    def by_lanes() -> None:
        copy_by_lanes(frame, op, 1)
        emit.effect("cp.async.wait_all")
        frame.fence_proxy()
        emit.warp_barrier()

    emit.branch(all_of(emit, []) if op.field_type.is_vector else _engine_can(frame, op), by_engine, by_lanes)


def _copy_vector(frame: PtxFrame, op: Copy) -> None:
    (base, full), boxes = frame[op.field], Boxes(frame, op, op.field_type, 1)
    frame.emit.effect("mbarrier.expect_tx.relaxed.cta.shared::cta.b64", Address(full), op.field_type.bytes)
    frame.emit.effect(_LOAD.format(boxes.rank), Address(base), boxes.at(0, 0), Address(full))


def _engine_can(frame: PtxFrame, op: Copy) -> Reg:
    """Whether this tile starts on 16 bytes, and is clipped by the map wherever its spans end."""
    emit, inner, tests = frame.emit, op.field_type.inner, []
    for run, live in enumerate(op.lives):
        axis = op.runs.index(run)
        start = clamped_start(frame, op, axis)
        if run == inner and not starts_aligned(op, frame.facts):
            tests.append(emit.apply("eq", emit.apply("and", start, VECTOR_BYTES // op.tensor.dtype.bytes - 1), 0))
        if live and run != inner and has_window(op, inner):
            tests += [emit.apply("ge", start, 0)] if frame.facts.range(op.starts[axis])[0] < 0 else []
        elif live:
            inside = emit.apply("sub", emit.convert(frame.scalar(tensor_op(op).sizes[axis]), i32), start)
            tests.append(emit.apply("ge", frame.scalar(live), emit.apply("min", inside, op.shape[run])))
    return all_of(emit, tests)


def _copy_by_engine(frame: PtxFrame, op: Copy) -> None:
    emit = frame.emit
    emit.effect("mbarrier.expect_tx.relaxed.cta.shared::cta.b64", Address(frame[op.field][1]), op.field_type.bytes)

    def own_share() -> None:
        _copy_share(frame, op, frame.rank(), [2**frame.cluster - 1])

    def every_share() -> None:
        for share in range(frame.cluster if op.multicast else 1):
            _copy_share(frame, op, emit.constant(share, i32), [])

    apart = frame.apart if op.multicast and frame.apart else emit.constant(not op.multicast, bool_)
    emit.branch(apart, every_share, own_share)


def _copy_share(frame: PtxFrame, op: Copy, rank: Reg, receivers: list[int]) -> None:
    """`receivers` has the mask of a multicast, or is empty."""
    emit, type_, (base, full) = frame.emit, op.field_type, frame[op.field]
    shares, across = frame.cluster if op.multicast else 1, type_.width // type_.dtype.bytes
    panels, rows = (
        (type_.panels // shares, type_.rows) if type_.panels % shares == 0 else (type_.panels, type_.rows // shares)
    )
    first_panel = emit.apply("mul", rank, panels if panels < type_.panels else 0)
    first_row = emit.apply("mul", rank, rows if rows < type_.rows else 0)
    base = emit.apply(
        "add",
        base,
        emit.apply("mul", emit.apply("add", emit.apply("mul", first_panel, type_.rows), first_row), type_.width),
    )
    boxes = Boxes(
        frame, op, type_, max(n for n in range(PATTERN_ROWS, _LONGEST_BOX + 1, PATTERN_ROWS) if rows % n == 0)
    )
    opcode = _LOAD.format(boxes.rank) + ".multicast::cluster" * len(receivers)
    for panel in range(panels):
        column = emit.apply("mul", emit.apply("add", first_panel, panel), across)
        for row in range(0, rows, boxes.rows):
            target = Address(emit.apply("add", base, (panel * type_.rows + row) * type_.width))
            emit.effect(opcode, target, boxes.at(emit.apply("add", first_row, row), column), Address(full), *receivers)


def _own_box(frame: PtxFrame, op: Gather) -> tuple[Reg, Reg, int]:
    """A lane's first row and panel, and how many lanes share a run of rows. Those are neighbours, as in memory."""
    emit, type_ = frame.emit, op.field_type
    runs = type_.rows // op.box_rows
    sharing = max(n for n in range(1, emit.lanes // runs + 1) if type_.panels % n == 0)
    row = emit.apply("mul", emit.apply("udiv", emit.lane(), sharing), op.box_rows)
    return row, emit.apply("urem", emit.lane(), sharing), sharing


def rows_of_lane(frame: PtxFrame, op: Gather) -> list[Reg]:
    """Those that a producer's lane looks up for a vector or for boxes. For a tile that lanes copy, none."""
    if op.field_type.is_vector:
        return elements_of_lane(frame, op)
    return [_own_box(frame, op)[0]] if op.box_rows else []


def later_boxes(block: Block) -> dict[Op, list[Gather]]:
    """All that follow a slot's entry are located at it, so that their loads wait together."""
    found: dict[Op, list[Gather]] = {}
    for at, op in enumerate(block.ops):
        if isinstance(op, PutEnter):
            found[op] = [later for later in block.ops[at:] if isinstance(later, Gather) and later.box_rows]
        for inner in op.blocks:
            found |= later_boxes(inner)
    return found


def locate_boxes(frame: PtxFrame, op: Gather) -> None:
    """Each lane finds the starts of its box, if it can yet. Before the wait for a slot, its loads cost no time."""
    scalars = [value for value in free_values(op.row) if isinstance(value.type, TileType)]
    if op.row.args[0] not in frame.registers and all(value in frame.registers for value in scalars):
        frame.find_row(op, _own_box(frame, op)[0])


def _gather_by_engine(frame: PtxFrame, op: Gather) -> None:
    """A box that is masked, or only pads the tile, starts past the end of the tensor's rows."""
    emit, type_, (base, full) = frame.emit, op.field_type, frame[op.field]
    outer, (row, panel, sharing) = 1 - type_.inner, _own_box(frame, op)
    box, first = op.for_last_row(), row
    if outer not in op.runs:  # then the box's starts already count the rows before it
        runs, lives = tuple(outer if axis == op.box_axis else run for axis, run in enumerate(op.runs)), list(op.lives)
        if live := lives[outer]:
            lives[outer] = own = Value(TileType((), i32))
            frame[own] = [emit.apply("sub", frame.scalar(live), row)]
        box, first = replace(box, runs=runs, lives=tuple(lives)), emit.constant(0, i32)
    boxes = Boxes(frame, box, type_, op.box_rows)
    tests = [frame.scalar(op.row.yields[-1])] + [emit.apply("lt", row, op.shape[outer])] * (
        type_.rows > op.shape[outer]
    )
    sends = emit.apply("lt", row, type_.rows)
    emit.effect("mbarrier.expect_tx.relaxed.cta.shared::cta.b64", Address(full), type_.bytes, when=emit.elect())
    for further in range(0, type_.panels, sharing):
        number = emit.apply("add", panel, further)
        source = boxes.at(first, emit.apply("mul", number, type_.width // type_.dtype.bytes))
        column, *others = source.coordinates
        source = replace(source, coordinates=[emit.apply("select", all_of(emit, tests), column, MAP_SIZE), *others])
        offset = emit.apply("mul", emit.apply("add", emit.apply("mul", number, type_.rows), row), type_.width)
        emit.effect(
            _LOAD.format(boxes.rank), Address(emit.apply("add", base, offset)), source, Address(full), when=sends
        )
    emit.warp_barrier()
