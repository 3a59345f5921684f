"""Rules for ops that only move elements."""

from __future__ import annotations

import dataclasses

from tilec.ir.core import Value
from tilec.ir.ops import Bitcast, Broadcast, Convert, Elementwise, Reshape, Slice, Transpose
from tilec.passes.simplify.algebra import index_tile
from tilec.passes.simplify.driver import Rewriter


def unbroadcast(value: Value) -> Value:
    return value.producer.tile if isinstance(value.producer, Broadcast) else value


def compute_before_broadcast(op: Elementwise | Convert | Bitcast, rewriter: Rewriter) -> Value | None:
    if not all(isinstance(operand.producer, Broadcast) for operand in op.operands):
        return None
    shapes = [shape for operand in op.operands if (shape := unbroadcast(operand).shape)]
    shape = tuple(map(max, zip(*shapes)))
    if shape == op.result.shape:
        return None
    small = [rewriter.broadcast(unbroadcast(operand), shape) for operand in op.operands]
    twin = Elementwise(op.kind, tuple(small)) if isinstance(op, Elementwise) else type(op)(small[0], op.dtype)
    return rewriter.broadcast(rewriter(twin), op.result.shape)


def merge_broadcasts(op: Broadcast, rewriter: Rewriter) -> Value | None:
    if op.tile.shape == op.shape:
        return op.tile
    return rewriter.broadcast(unbroadcast(op.tile), op.shape) if isinstance(op.tile.producer, Broadcast) else None


def move_uniform_tile(op: Reshape | Transpose | Slice, rewriter: Rewriter) -> Value | None:
    source = unbroadcast(op.tile)
    return None if source.shape else rewriter.broadcast(source, op.result.shape)


def merge_reshapes(op: Reshape, rewriter: Rewriter) -> Value | None:
    if op.tile.shape == op.shape:
        return op.tile
    return rewriter(Reshape(op.tile.producer.tile, op.shape)) if isinstance(op.tile.producer, Reshape) else None


def merge_transposes(op: Transpose, rewriter: Rewriter) -> Value | None:
    if op.axes == tuple(range(len(op.axes))):
        return op.tile
    match op.tile.producer:
        case Transpose(tile=source, axes=first):
            return rewriter(Transpose(source, tuple(first[axis] for axis in op.axes)))
        case Broadcast(tile=source):
            return rewriter.broadcast(rewriter(Transpose(source, op.axes)), op.result.shape)
        case Reshape(tile=source) if sum(size > 1 for size in op.tile.shape) <= 1:
            return rewriter(Reshape(source, op.result.shape))
    return None


def drop_whole_slice(op: Slice, rewriter: Rewriter) -> Value | None:
    return op.tile if op.shape == op.tile.shape and not any(op.starts) else None


def slice_index_tile(op: Slice, rewriter: Rewriter) -> Value | None:
    """Computes only the wanted lanes of a tile that is made from indices alone, so that none has to move."""
    if form := rewriter.facts.affine(op.result):
        return index_tile(form, op.result.dtype, op.shape, rewriter)
    if not is_made_from_indices(op.tile, rewriter):
        return None
    match op.tile.producer:
        case Elementwise(kind=kind, args=args):
            return rewriter(Elementwise(kind, tuple(rewriter(dataclasses.replace(op, tile=arg)) for arg in args)))
        case Convert(tile=source, dtype=dtype):
            return rewriter.convert(rewriter(dataclasses.replace(op, tile=source)), dtype)
        case Broadcast(tile=source):
            cuts = [cut if size > 1 else (0, 1, 1) for size, *cut in zip(source.shape, op.starts, op.steps, op.shape)]
            return rewriter.broadcast(rewriter(Slice(source, *zip(*cuts))), op.shape)
        case Reshape(tile=source):
            axes = [axis for axis, size in enumerate(op.tile.shape) if size > 1]
            if source.shape == tuple(op.tile.shape[axis] for axis in axes):
                cuts = [(op.starts[axis], op.steps[axis], op.shape[axis]) for axis in axes]
                return rewriter(Reshape(rewriter(Slice(source, *zip(*cuts))), op.shape))
    return None


def is_made_from_indices(tile: Value, rewriter: Rewriter, budget: int = 24) -> bool:
    """Whether a few elementwise ops make a tile from affine tiles and scalars."""
    stack = [tile]
    for _ in range(budget):
        if not stack:
            return True
        value = stack.pop()
        if value.shape and not rewriter.facts.affine(value):
            if not isinstance(value.producer, Elementwise | Convert | Broadcast | Reshape):
                return False
            stack += value.producer.operands
    return False
