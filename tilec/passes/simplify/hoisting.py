"""Moves scalars that do not change out of loops and the grid."""

from __future__ import annotations

from tilec.ir.core import Block, Effect, Kernel, Op
from tilec.ir.ops import Constant, For, Grid, While
from tilec.passes.simplify.driver import is_scalar, reads_input

MOST_HOISTED = 24  # values that a loop may take from outside, since each holds a register all through it


def hoist_scalars(kernel: Kernel) -> bool:
    """Says whether any op moved."""
    return _hoist_within(kernel.body)


def _hoist_within(block: Block) -> bool:
    moved = False
    ops: list[Op] = []
    for op in block.ops:
        for inner in op.blocks:
            moved |= _hoist_within(inner)
        if isinstance(op, For | While | Grid) and (hoisted := _invariants(op)):
            leaving = set(hoisted)
            op.body.ops = [inner for inner in op.body.ops if inner not in leaving]
            ops += hoisted
            moved = True
        ops.append(op)
    block.ops = ops
    return moved


def _invariants(loop: For | While | Grid) -> list[Op]:
    varying = set(loop.body.args)
    found: list[Op] = []
    for op in loop.body.ops:
        # What stands before the grid may be left to the host, which cannot load.
        movable = (op.effects == Effect.PURE and not op.block_fields) or (
            reads_input(op) and not isinstance(loop, Grid)
        )
        if movable and all(map(is_scalar, op.results)) and varying.isdisjoint(op.operands):
            found.append(op)
        else:
            varying.update(op.results)
    leaving = set(found)
    used = {value for op in loop.body.walk() if op not in leaving for value in op.operands}
    held = [op for op in found if op.result in used and not isinstance(op, Constant)]
    return found if len(held) <= MOST_HOISTED else [op for op in found if isinstance(op, Constant)]
