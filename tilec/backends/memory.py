"""Lowers loads, stores and atomics."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from tilec.backends.addressing import Place
from tilec.backends.emitter import Reg
from tilec.backends.frame import lowers
from tilec.backends.kernel_frame import KernelFrame
from tilec.backends.shared_tiles import farthest_origin
from tilec.backends.tiles import broadcast
from tilec.dtypes import i32, u8
from tilec.ir import ops
from tilec.layouts.layout import Layout
from tilec.layouts.spread import vector_length, vectors
from tilec.passes.places import inner_axis, tensor_type


def _pieces(frame: KernelFrame, op: ops.Access, layout: Layout | None) -> Iterator[tuple[list[int], Reg, int, Reg]]:
    """For each instruction: its registers, address, offset, and whether it runs."""
    if layout is None:
        yield [0], *Place(frame, op, (), ()).at((), {})
        return
    place = Place(frame, op, [frame.origin(layout, axis) for axis in range(layout.rank)], farthest_origin(layout))
    tiles = {tile: broadcast(frame, tile, layout) for tile in (*op.starts, op.mask) if tile and tile.shape}
    inner = inner_axis(op) or 0
    for at, registers in vectors(layout, inner, vector_length(layout, inner, op.vector)):
        yield registers, *place.at(at, {tile: held[registers[0]] for tile, held in tiles.items()})


@lowers(ops.Load)
def load(frame: KernelFrame, op: ops.Load) -> None:
    emit, layout, dtype = frame.emit, op.result.layout, op.result.dtype
    zero = emit.bitcast(emit.constant(0, u8), dtype) if dtype.name == "e8m0" else emit.constant(0, dtype)
    if op.fill:
        values = list(broadcast(frame, op.fill, layout) if layout else frame[op.fill])
    else:
        values = [zero] * (layout.count("reg") if layout else 1)
    read_only = tensor_type(op).access == "in"
    load = emit.load_early if op.early else partial(emit.load_global, read_only=read_only)
    for registers, address, offset, when in _pieces(frame, op, layout):
        address = emit.in_each_lane(address) if op.early and layout is None else address
        loaded = load(address, offset, [values[r] for r in registers], when)
        for register, value in zip(registers, loaded):
            values[register] = value
    frame[op.result] = values


@lowers(ops.Store)
def store(frame: KernelFrame, op: ops.Store) -> None:
    emit, values, first = frame.emit, frame[op.value], frame.first_replica(op.value.layout)
    for registers, address, offset, when in _pieces(frame, op, op.value.layout):
        emit.store_global(address, offset, [values[r] for r in registers], emit.apply("and", first, when))


@lowers(ops.Atomic)
def atomic(frame: KernelFrame, op: ops.Atomic) -> None:
    """Barriers extend an ordered atomic's release and acquire to all of the program's threads."""
    emit, layout, ordered = frame.emit, op.value.layout, op.order != "relaxed"
    first, values = frame.first_replica(layout), list(frame[op.value])
    shared = layout is None and bool(frame.users[op.result])
    barrier = emit.tensor_barrier if ordered else emit.barrier
    if ordered or (shared and frame.warps > 1):
        barrier()
    for (register, *others), address, offset, when in _pieces(frame, op, layout):
        expected = frame[op.expected][register] if op.expected else None
        address, when = emit.apply("add", address, offset), emit.apply("and", first, when)
        if others:
            emit.add_vector(address, [values[r] for r in (register, *others)], when)
            continue
        values[register] = emit.atomic(op.kind, address, values[register], expected, op.order, when)
    if shared and frame.warps > 1:
        emit.store_shared(frame.shared(frame.scratch), 0, values, first)
        barrier()
        values = emit.load_shared(frame.shared(frame.scratch), 0, op.result.dtype, 1)
    else:
        values = [emit.shuffle(values[0], emit.constant(0, i32))] if shared else values
        if ordered:
            barrier()
    frame[op.result] = values


@lowers(ops.Barrier)
def _barrier(frame: KernelFrame, op: ops.Barrier) -> None:
    frame.emit.tensor_barrier()
