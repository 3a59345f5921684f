"""Lowers arguments, and the ops that each thread does by itself."""

from __future__ import annotations

from math import gcd

from tilec.backends.emitter import Reg
from tilec.backends.frame import lowers
from tilec.backends.kernel_frame import KernelFrame, layout_of
from tilec.backends.shared_tiles import register_coordinates
from tilec.dtypes import i32, i64, u32, u64
from tilec.ir import ops
from tilec.ir.core import Value
from tilec.layouts.layout import Layout
from tilec.layouts.spread import run_length, vectors
from tilec.plan import Expr


@lowers(ops.Dim)
def _dim(frame: KernelFrame, op: ops.Dim) -> None:
    frame[op.result] = [frame.parameter(Expr("dim", detail=op.name))]


@lowers(ops.Scalar)
def _scalar(frame: KernelFrame, op: ops.Scalar) -> None:
    if frame.users[op.result]:
        frame[op.result] = [frame.parameter(Expr("scalar", detail=op.name, dtype=op.dtype))]


@lowers(ops.Processors)
def _processors(frame: KernelFrame, op: ops.Processors) -> None:
    frame[op.result] = [frame.parameter(Expr("processors"))]


@lowers(ops.Tensor)
@lowers(ops.Require)
def _nothing(frame: KernelFrame, op: ops.Tensor | ops.Require) -> None:
    """The host checks conditions, and an access asks for its tensor's address and strides."""


@lowers(ops.Constant)
def _constant(frame: KernelFrame, op: ops.Constant) -> None:
    frame[op.result] = [frame.emit.constant(op.value, op.dtype)]


@lowers(ops.Elementwise)
def _elementwise(frame: KernelFrame, op: ops.Elementwise) -> None:
    kind = op.kind
    divides = kind in ("floordiv", "mod") and op.result.dtype.is_integer
    if divides and frame.facts.range(op.args[0])[0] >= 0 and frame.facts.range(op.args[1])[0] > 0:
        kind = "udiv" if kind == "floordiv" else "urem"
    frame[op.result] = [frame.emit.apply(kind, *args) for args in zip(*(frame[arg] for arg in op.args), strict=True)]
    if divides or kind == "shr":
        _share_equal_runs(frame, op.result)


def _share_equal_runs(frame: KernelFrame, tile: Value) -> None:
    """Equal neighbours take one register, so that what follows from them, such as a random block, is made once."""
    for axis in range(len(tile.shape)):
        length = gcd(frame.facts.runs(tile, axis)[1], run_length(layout_of(tile), axis))
        for _, (first, *others) in vectors(layout_of(tile), axis, length) if length > 1 else ():
            for register in others:
                frame[tile][register] = frame[tile][first]


@lowers(ops.Convert)
def _convert(frame: KernelFrame, op: ops.Convert) -> None:
    frame[op.result] = [frame.emit.convert(value, op.dtype) for value in frame[op.tile]]


@lowers(ops.Bitcast)
def _bitcast(frame: KernelFrame, op: ops.Bitcast) -> None:
    frame[op.result] = [frame.emit.bitcast(value, op.dtype) for value in frame[op.tile]]


@lowers(ops.Live)
def _live(frame: KernelFrame, op: ops.Live) -> None:
    emit, start, stop = frame.emit, frame.scalar(op.start), frame.scalar(op.stop)
    # Unsigned, the distance up to the larger of the two cannot wrap.
    distance = emit.bitcast(
        emit.apply("sub", emit.apply("max", stop, start), start), u64 if start.dtype is i64 else u32
    )
    frame[op.result] = [emit.convert(emit.apply("min", distance, op.size), i32)]


@lowers(ops.Iota)
def _iota(frame: KernelFrame, op: ops.Iota) -> None:
    layout = layout_of(op.result)
    origin = frame.origin(layout, 0)
    frame[op.result] = [frame.emit.apply("add", origin, lane) for (lane,) in register_coordinates(layout)]


def broadcast(frame: KernelFrame, tile: Value, layout: Layout) -> list[Reg]:
    """A scalar, or a tile in the projection of a layout, for each register of that layout."""
    if not tile.shape:
        return frame[tile] * layout.count("reg")
    elements = frame.elements(tile)
    keep = [size > 1 for size in tile.shape]
    return [elements[tuple(c * kept for c, kept in zip(at, keep))] for at in register_coordinates(layout)]


@lowers(ops.Broadcast)
def _broadcast(frame: KernelFrame, op: ops.Broadcast) -> None:
    frame[op.result] = broadcast(frame, op.tile, layout_of(op.result)) if op.shape else frame[op.tile]


@lowers(ops.Transpose)
def _transpose(frame: KernelFrame, op: ops.Transpose) -> None:
    frame[op.result] = frame[op.tile]


@lowers(ops.Pad)
def _pad(frame: KernelFrame, op: ops.Pad) -> None:
    emit, layout, value = frame.emit, layout_of(op.result), frame.scalar(op.value)
    room = emit.apply("sub", frame.scalar(op.live), frame.origin(layout, op.axis))
    frame[op.result] = [
        emit.apply("select", emit.apply("gt", room, at[op.axis]), element, value)
        for at, element in frame.elements(op.tile).items()
    ]
