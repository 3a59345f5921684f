"""Lowers the ops on shared tiles that every chip has: staging, reading, and products by multiply-adds."""

from __future__ import annotations

from dataclasses import replace

from tilec.backends import shared_tiles
from tilec.backends.control import counted
from tilec.backends.emitter import Reg
from tilec.backends.frame import lowers
from tilec.backends.kernel_frame import KernelFrame, layout_of
from tilec.backends.shared_tiles import register_coordinates
from tilec.dtypes import i32, u32
from tilec.ir import ops
from tilec.ir.core import Value
from tilec.ir.types import SharedType
from tilec.layouts.layout import Digit, Layout, Place, relabel

_DEPTH = 4  # of the contracted axis, in one trip of a product's loop


@lowers(ops.Stage)
def _stage(frame: KernelFrame, op: ops.Stage) -> None:
    stage_together(frame, [op])


def stage_together(frame: KernelFrame, stages: list[ops.Stage]) -> None:
    """Tiles that do not overlap share their barriers."""
    emit, types = frame.emit, {op: _as_written(frame, op) for op in stages}
    padded = [op for op in stages if op.type.padded != types[op].shape]
    emit.locate(stages[0].location)
    for op in stages:
        frame[op.result] = [frame.shared(op.offset)]
    emit.barrier()
    for op in padded:
        _clear(frame, frame.scalar(op.result), op.type.bytes)
    if padded:
        emit.barrier()
    for op in stages:
        tile = replace(frame.shared_tile(op.result), type=types[op])
        frame.write_tile(tile, layout_of(op.tile), frame.elements(op.tile))
    frame.publish_shared()
    emit.barrier()


def _as_written(frame: KernelFrame, op: ops.Stage) -> SharedType:
    """Padding that no product contracts may hold anything. If the registers cover it, they fill it."""
    contracted: set[int] = set()
    for user in frame.users[op.result]:
        if not isinstance(user, ops.Dot):
            return op.type
        sides = (user.a, int(not user.a_transposed)), (user.b, int(user.b_transposed))
        contracted.update(axis for tile, axis in sides if tile is op.result)
    edges = enumerate(zip(op.type.shape, op.type.padded, layout_of(op.tile).shape))
    covered = all(size == padded or (axis not in contracted and held >= padded) for axis, (size, padded, held) in edges)
    return replace(op.type, shape=op.type.padded) if covered else op.type


def _clear(frame: KernelFrame, base: Reg, size: int) -> None:
    emit, stride = frame.emit, 16 * frame.warps * frame.emit.lanes
    own = emit.apply("mul", frame.thread(), 16)
    for offset in range(0, size, stride):
        when = emit.apply("lt", own, size - offset) if offset + stride > size else None
        emit.store_shared(emit.apply("add", base, own), offset, [emit.constant(0, u32)] * 4, when)


@lowers(ops.Read)
def _read(frame: KernelFrame, op: ops.Read) -> None:
    held = register_coordinates(layout_of(op.result))
    found = frame.read_tile(frame.shared_tile(op.shared), layout_of(op.result), held)
    frame[op.result] = [found[at] for at in held]


@lowers(ops.Dot)
def multiply_add(frame: KernelFrame, op: ops.Dot) -> None:
    emit, layout, dtype = frame.emit, layout_of(op.result), op.result.dtype
    initial = frame[op.accumulator] if op.accumulator else [emit.constant(0, dtype)] * layout.count("reg")
    totals = [emit.variable(dtype, value) for value in initial]

    def strip(tile: Value, axis: int, contracted: int, k: Reg) -> dict[tuple[int, int], Reg]:
        """What this thread needs of an operand in one trip, by its own coordinate and then the contracted one."""
        thin = relabel(layout, [None, axis] if contracted == 0 else [axis, None])
        deep = (Digit(2, (Place(contracted, 1),)), Digit(2, (Place(contracted, 2),)))
        thin = Layout(2, tuple((name, deep * (name == "reg") + digits) for name, digits in thin.inputs))
        corner = (k, emit.constant(0, i32))[:: -1 if contracted else 1]
        found = shared_tiles.read(frame, frame.shared_tile(tile), thin, register_coordinates(thin), corner)
        return {(at[1 - contracted], at[contracted]): value for at, value in found.items()}

    def step(trip: Reg) -> None:
        k = emit.apply("mul", trip, _DEPTH)
        a, b = strip(op.a, 0, 1 - op.a_transposed, k), strip(op.b, 1, int(op.b_transposed), k)
        sums = totals
        for i in range(_DEPTH):
            terms = (emit.apply("mul", a[m, i], b[n, i]) for m, n in register_coordinates(layout))
            sums = [emit.apply("add", term, total) for term, total in zip(terms, sums)]
        emit.assign(totals, sums)

    counted(emit, emit.constant(-(-op.sizes[2] // _DEPTH), i32), step)
    frame[op.result] = totals
