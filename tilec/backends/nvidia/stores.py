"""Lowers staged stores and adds. Each warp sends its own rectangles through its own buffers, and waits for no other."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable

from tilec.backends import memory
from tilec.backends.emitter import Reg
from tilec.backends.kernel_frame import layout_of
from tilec.backends.nvidia.emitter import Address
from tilec.backends.nvidia.frame import PtxFrame, lowers_to_ptx
from tilec.backends.nvidia.tensor_maps import Boxes
from tilec.backends.shared_tiles import Coordinates, SharedTile, all_of
from tilec.dtypes import i32
from tilec.ir.core import Value
from tilec.ir.ops import Atomic, Store
from tilec.layouts.layout import Layout
from tilec.passes.staging import CHUNK_BYTES, chunk_type


@lowers_to_ptx(Store)
def _store(frame: PtxFrame, op: Store) -> None:
    _write(frame, op, "cp.async.bulk.tensor.{}d.global.shared::cta.bulk_group", lambda: memory.store(frame, op))


@lowers_to_ptx(Atomic)
def _atomic(frame: PtxFrame, op: Atomic) -> None:
    _write(
        frame, op, "cp.reduce.async.bulk.tensor.{}d.global.shared::cta.add.bulk_group", lambda: memory.atomic(frame, op)
    )


def _write(frame: PtxFrame, op: Store | Atomic, opcode: str, by_lanes: Callable[[], None]) -> None:
    """The engine faults on a negative coordinate, so lanes write a tile that starts before its tensor."""
    if not op.staging:
        return by_lanes()
    running = [start for start, run in zip(op.starts, op.runs) if run is not None]
    frame.emit.branch(all_of(frame.emit, _not_negative(frame, running)), lambda: _send(frame, op, opcode), by_lanes)


def _not_negative(frame: PtxFrame, starts: list[Value]) -> list[Reg]:
    return [frame.emit.apply("ge", frame.scalar(start), 0) for start in starts if frame.facts.range(start)[0] < 0]


def _send(frame: PtxFrame, op: Store | Atomic, opcode: str) -> None:
    emit, layout, type_ = frame.emit, layout_of(op.value), chunk_type(op)
    assert type_ is not None
    lanes, warps = (
        Layout(2, tuple(i for i in layout.inputs if i[0] in names)) for names in (("reg", "lane"), ("warp",))
    )
    chunks: dict[Coordinates, dict[Coordinates, Reg]] = defaultdict(dict)
    for at, element in frame.elements(op.value).items():
        within = tuple(c % size for c, size in zip(at, type_.shape))
        chunks[tuple(c - rest for c, rest in zip(at, within))][within] = element

    own, boxes = op.staging // frame.consumers, Boxes(frame, op, type_, type_.rows)
    buffers = emit.apply("add", frame.shared(op.offset), emit.apply("mul", emit.block_warp(), own))
    leader, fixed = emit.elect(), [start for start, run in zip(op.starts, op.runs) if run is None]
    sends = all_of(emit, [leader, frame.first_replica(warps), *_not_negative(frame, fixed)])
    count, cursor = own // CHUNK_BYTES, frame.cursors.get((op.tensor, "staging"))
    # An add recurs in a loop, where its buffers are long free and each fence delays the next product.
    batch = len(chunks) if isinstance(op, Atomic) and len(chunks) <= count else 1
    for index in range(0, len(chunks), batch):
        filled: dict[Coordinates, Reg] = {}
        for corner, elements in list(chunks.items())[index : index + batch]:
            offset = cursor[0] if cursor else (index + len(filled)) % count * CHUNK_BYTES
            buffer = emit.apply("add", buffers, offset)
            if not filled and (cursor or index == 0 or index >= count):
                emit.effect("cp.async.bulk.wait_group.read", count - batch if cursor or index else 0, when=leader)
                emit.warp_barrier()
            frame.write_tile(SharedTile(type_, buffer), lanes, elements)
            filled[corner] = buffer
            if cursor:
                following = emit.apply("add", cursor[0], CHUNK_BYTES)
                emit.assign(cursor, [emit.apply("select", emit.apply("eq", following, own), 0, following)])
        frame.fence_proxy()
        emit.warp_barrier()
        for corner, buffer in filled.items():
            place = [emit.apply("add", frame.origin(warps, axis), corner[axis]) for axis in range(2)]
            box = boxes.at(place[1 - type_.inner], place[type_.inner])
            emit.effect(opcode.format(boxes.rank), box, Address(buffer), when=sends)
            emit.effect("cp.async.bulk.commit_group", when=leader)


def start_stores(frame: PtxFrame, staged: list[Store | Atomic]) -> None:
    """Several stores take a warp's buffers in one rotation, so that none waits for the whole of the last."""
    if len(staged) > 1:
        cursor = [frame.emit.variable(i32, frame.emit.constant(0, i32))]
        frame.cursors.update({(op.tensor, "staging"): cursor for op in staged})


def finish_stores(frame: PtxFrame) -> None:
    """Shared memory must outlast the engine's reads of it."""
    frame.emit.effect("cp.async.bulk.wait_group.read", 0, when=frame.emit.elect())
