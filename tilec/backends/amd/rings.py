"""Lowers rings, on which a wave counts its own loads and barriers do the rest."""

from __future__ import annotations

from tilec.backends.amd.emitter_memory import MOST_IN_FLIGHT
from tilec.backends.amd.frame import AmdFrame, lowers_to_amd
from tilec.backends.kernel_frame import layout_of
from tilec.dtypes import i32
from tilec.ir.core import Kernel, Op, Value
from tilec.ir.ops import GetEnter, GetExit, PutEnter, PutExit, Ring, Turn, Write
from tilec.passes.shared_memory import field_offsets

WAVE_BYTES = 1024  # that one load moves to LDS


def _ring_op(ring: Value) -> Ring:
    assert isinstance(ring.producer, Ring)
    return ring.producer


def count_in_flight(kernel: Kernel) -> dict[Op, int]:
    """For each wait, how many loads every wave is sure to have started after those that it waits for."""

    def loads(ring: Value) -> int:
        return sum(field.bytes // (WAVE_BYTES * kernel.warps) for field in _ring_op(ring).type.fields)

    counts: dict[Op, int] = {}
    for block in (block for op in kernel.body.walk() for block in op.blocks):
        rings = [op.ring for op in block.ops if isinstance(op, GetEnter) and op.in_flight]
        for op in block.ops:
            if isinstance(op, Turn) and op.ring:
                counts[op] = op.in_flight * loads(op.ring)
            elif isinstance(op, GetEnter):  # A loop fills its rings in the order in which it enters them.
                later = range(rings.index(op.ring) + 1, rings.index(op.ring) + 1 + op.in_flight) if op.in_flight else ()
                counts[op] = sum(loads(rings[at % len(rings)]) for at in later)
    return counts


@lowers_to_amd(Ring)
def _ring(frame: AmdFrame, op: Ring) -> None:
    for bracket in "put", "get":
        first = frame.shared(op.offset)
        frame.cursors[op.result, bracket] = frame.emit.variable(i32, first) if op.depth > 1 else first


def _enter(frame: AmdFrame, op: PutEnter | GetEnter, bracket: str) -> None:
    """A ring of two slots runs at most one ahead, so the slot to fill is always the next to be entered."""
    emit, ring = frame.emit, _ring_op(op.ring)
    cursor = frame.cursors[op.ring, bracket if ring.depth > 2 else "get"]
    *offsets, size = field_offsets(ring)
    for field, offset in zip(op.results, offsets):
        frame[field] = [emit.apply("add", cursor, offset)]
    if ring.depth == 2 and bracket == "get":
        emit.assign([cursor], [emit.apply("xor", cursor, ring.offset ^ ring.offset + size)])
    elif ring.depth > 2:
        wraps = emit.apply("eq", cursor, ring.offset + (ring.depth - 1) * size)
        following = emit.apply("select", wraps, ring.offset, emit.apply("add", cursor, size))
        emit.assign([cursor], [following])


@lowers_to_amd(PutEnter)
def _put_enter(frame: AmdFrame, op: PutEnter) -> None:
    if not op.synced:
        frame.emit.barrier()
    _enter(frame, op, "put")


@lowers_to_amd(GetEnter)
def _get_enter(frame: AmdFrame, op: GetEnter) -> None:
    """A slot that nothing reads is being drained, and the next to fill it starts with a barrier."""
    if not op.awaited:
        frame.emit.wait(frame.in_flight[op])
        if any(frame.users[field] for field in op.results):
            frame.emit.meet()
    _enter(frame, op, "get")


@lowers_to_amd(Write)
def _write(frame: AmdFrame, op: Write) -> None:
    frame.write_tile(frame.shared_tile(op.field), layout_of(op.tile), frame.elements(op.tile))


@lowers_to_amd(PutExit)
@lowers_to_amd(GetExit)
def _exit(frame: AmdFrame, op: PutExit | GetExit) -> None:
    """Nothing is signalled."""


@lowers_to_amd(Turn)
def _turn(frame: AmdFrame, op: Turn) -> None:
    """Waves `w` and `w + 4` share a SIMD. The later half runs one barrier behind, from "lag" to "level"."""
    emit = frame.emit
    emit.pin_order()
    if op.kind == "give":
        emit.set_priority(0)
    if op.kind in ("lag", "take"):
        emit.wait(frame.in_flight.get(op, MOST_IN_FLIGHT))
    if op.kind != "level":
        emit.meet()
    if op.kind == "take":
        emit.set_priority(1)
    elif op.kind != "give":
        emit.branch(emit.apply("ge" if op.kind == "lag" else "lt", emit.warp(), frame.warps // 2), emit.meet)
    emit.pin_order()
