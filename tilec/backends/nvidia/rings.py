"""Lowers asynchronous references.

Between roles, each slot has a full and an empty mbarrier. Within one role, `cp.async` groups are counted instead.
"""

from __future__ import annotations

from collections.abc import Sequence

from tilec.backends.emitter import Reg
from tilec.backends.nvidia.copies import locate_boxes
from tilec.backends.nvidia.emitter import Address
from tilec.backends.nvidia.frame import PtxFrame, lowers_to_ptx
from tilec.dtypes import i32
from tilec.ir.core import Value
from tilec.ir.ops import Alternate, GetEnter, GetExit, PutEnter, PutExit, Ring, Turn
from tilec.ir.types import SharedType
from tilec.passes.shared_memory import BARRIER_BYTES, field_offsets, offsets_in_slot, vector_offsets
from tilec.targets.fragments import GROUP_WARPS

_FIRST_TURN = 2  # of the named barriers; 0 is the block's and 1 the consumers'


def ring_op(ring: Value) -> Ring:
    assert isinstance(ring.producer, Ring)
    return ring.producer


@lowers_to_ptx(Ring)
def _ring(frame: PtxFrame, op: Ring) -> None:
    """Each bracket starts at slot 0. A fresh barrier lets a wait for parity 1 pass, so every slot starts free."""
    emit = frame.emit
    for bracket, phase in ("put", 1), ("get", 0), ("free", 0):
        slot = emit.constant(0, i32)
        slot = emit.variable(i32, slot) if op.depth > 1 else slot
        frame.cursors[op.result, bracket] = [slot, emit.variable(i32, emit.constant(phase, i32))]


def initialise_barriers(frame: PtxFrame, rings: list[Ring]) -> None:
    emit, first = frame.emit, frame.first_replica(None)
    for ring in rings:
        readers = frame.warps // (GROUP_WARPS if ring.lockstep else 1) * (frame.cluster if ring.multicast else 1)
        for index in range(2 * ring.depth):
            barrier = Address(frame.shared(ring.barriers), BARRIER_BYTES * index)
            count = frame.producers if index < ring.depth else readers
            emit.effect("mbarrier.init.shared::cta.b64", barrier, count, when=first)
    emit.effect("fence.mbarrier_init.release.cluster")


def _barrier(frame: PtxFrame, ring: Value, bracket: str, empty: bool) -> Reg:
    op, slot = ring_op(ring), frame.cursors[ring, bracket][0]
    first = frame.shared(op.barriers + BARRIER_BYTES * op.depth * empty)
    return frame.emit.apply("add", frame.emit.apply("mul", slot, BARRIER_BYTES), first)


def _enter(frame: PtxFrame, ring: Value, bracket: str, borrowed: Sequence[SharedType]) -> list[Reg]:
    """Waits for the bracket's slot, and gives the addresses of its fields."""
    emit, op, (slot, phase) = frame.emit, ring_op(ring), frame.cursors[ring, bracket]
    if frame.producers:
        barrier = _barrier(frame, ring, bracket, empty=bracket == "put")
        emit.spin("mbarrier.try_wait.parity.shared::cta.b64", Address(barrier), phase)

    def fields(start: int, offsets: list[int], size: int) -> list[Reg]:
        base = emit.apply("add", emit.apply("mul", slot, size), frame.shared(start))
        return [emit.apply("add", base, offset) for offset in offsets[:-1]]

    tiles, vectors = field_offsets(op), vector_offsets(op)
    if borrowed:
        return fields(op.offset, offsets_in_slot(borrowed), tiles[-1])
    return fields(op.offset, tiles, tiles[-1]) + fields(op.vectors, vectors, vectors[-1])


def _advance(frame: PtxFrame, ring: Value, bracket: str) -> None:
    emit, depth, (slot, phase) = frame.emit, ring_op(ring).depth, frame.cursors[ring, bracket]
    if depth == 1:
        emit.assign([phase], [emit.apply("xor", phase, 1)])
        return
    wraps = emit.apply("eq", slot, depth - 1)
    following = emit.apply("select", wraps, 0, emit.apply("add", slot, 1))
    emit.assign([slot, phase], [following, emit.apply("select", wraps, emit.apply("xor", phase, 1), phase)])


@lowers_to_ptx(PutEnter)
def _put_enter(frame: PtxFrame, op: PutEnter) -> None:
    if not frame.producers and not op.synced:
        frame.emit.barrier()
    for gather in frame.later_boxes.get(op, ()):
        locate_boxes(frame, gather)
    for field, address in zip(op.results, _enter(frame, op.ring, "put", op.borrowed)):
        frame[field] = [address, _barrier(frame, op.ring, "put", empty=False)]


@lowers_to_ptx(PutExit)
def _put_exit(frame: PtxFrame, op: PutExit) -> None:
    emit, full = frame.emit, Address(_barrier(frame, op.ring, "put", empty=False))
    if not frame.producers:
        emit.effect("cp.async.commit_group")
    else:
        if op.ring in frame.by_lanes:
            emit.effect("cp.async.mbarrier.arrive.shared::cta.b64", full)
            emit.warp_barrier()
        emit.effect("mbarrier.arrive.shared::cta.b64", "_", full, when=emit.elect())
    _advance(frame, op.ring, "put")


@lowers_to_ptx(GetEnter)
def _get_enter(frame: PtxFrame, op: GetEnter) -> None:
    if frame.passing:
        return _advance(frame, op.ring, "get")
    if not frame.producers:
        frame.emit.effect("cp.async.wait_group", op.in_flight)
        frame.emit.barrier()
    for field, address in zip(op.results, _enter(frame, op.ring, "get", op.borrowed)):
        frame[field] = [address]
    if op.ring in frame.tiles_by_lanes:
        frame.publish_shared()  # the producer could not: its copies were still in flight
    _advance(frame, op.ring, "get")


@lowers_to_ptx(GetExit)
def _get_exit(frame: PtxFrame, op: GetExit) -> None:
    if frame.passing:
        return _advance(frame, op.ring, "free")
    if not frame.producers:
        return
    emit, ring = frame.emit, ring_op(op.ring)
    signals = emit.apply("lt", emit.lane(), frame.cluster if ring.multicast else 1)
    if ring.lockstep:
        if op.borrowed:  # one thread still signals for its group
            frame.fence_proxy()
            emit.barrier()
        signals = emit.apply("and", signals, emit.apply("eq", emit.apply("urem", emit.warp(), GROUP_WARPS), 0))
    else:
        if op.borrowed or not ring.unfenced:
            frame.fence_proxy()
        emit.warp_barrier()
    empty = _barrier(frame, op.ring, "free", empty=True)
    if ring.multicast:
        block = emit.apply("urem", emit.lane(), frame.cluster)
        block = emit.apply("select", frame.apart, frame.rank(), block) if frame.apart else block
        peer = emit.pure("mapa.shared::cluster.u32", i32, empty, block)
        emit.effect("mbarrier.arrive.shared::cluster.b64", "_", Address(peer), when=signals)
    else:
        emit.effect("mbarrier.arrive.shared::cta.b64", "_", Address(empty), when=signals)
    _advance(frame, op.ring, "free")


@lowers_to_ptx(Alternate)
def _alternate(frame: PtxFrame, op: Alternate) -> None:
    emit = frame.emit

    def pass_over() -> None:
        frame.passing = True
        frame.run(op.other)
        frame.passing = False

    team = emit.convert(emit.apply("udiv", emit.block_warp(), frame.warps), op.trip.dtype)
    mine = emit.apply("eq", emit.apply("urem", frame.scalar(op.trip), frame.teams), team)
    emit.branch(mine, lambda: frame.run(op.own), pass_over)


@lowers_to_ptx(Turn)
def turn(frame: PtxFrame, op: Turn) -> None:
    """A group waits on its own barrier, and arrives on the next group's."""
    emit, groups = frame.emit, frame.consumers // GROUP_WARPS
    if groups > 1:
        group = emit.apply("udiv", emit.block_warp(), GROUP_WARPS)
        group = group if op.kind == "take" else emit.apply("urem", emit.apply("add", group, 1), groups)
        opcode = "bar.sync" if op.kind == "take" else "bar.arrive"
        emit.effect(opcode, emit.apply("add", group, _FIRST_TURN), 2 * GROUP_WARPS * emit.lanes)
