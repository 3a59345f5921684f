"""Frees a slot that is held across a pipelined loop before that loop's drain, so that the next copy starts early."""

from __future__ import annotations

from tilec.ir.core import Block, Kernel, Op, Value
from tilec.ir.ops import GetEnter, GetExit, If, Wait
from tilec.ir.rewriting import clone, inputs
from tilec.ir.types import PendingType, SharedType
from tilec.passes.context import Context


def release_early(kernel: Kernel, context: Context) -> None:
    for block in [block for op in kernel.body.walk() for block in op.blocks]:
        ops, block.ops = block.ops, []
        for op in ops:
            branch = block.ops[-1] if block.ops else None
            if isinstance(op, GetExit) and isinstance(branch, If) and (fields := _fields(ops, op)):
                for side in branch.blocks:
                    side.ops.insert(_after_readers(side, fields), clone(op, {}))
            else:
                block.ops.append(op)


def _fields(ops: list[Op], release: GetExit) -> set[Value]:
    """Those of the slot that a release frees, if the block enters its ring just once."""
    entries = [op for op in Block(ops=ops).walk() if isinstance(op, GetEnter) and op.ring is release.ring]
    exits = [op for op in ops if isinstance(op, GetExit) and op.ring is release.ring]
    alone = len(entries) == len(exits) == 1 and entries[0] in ops[: ops.index(release)]
    return set(entries[0].results) if alone else set()


def _after_readers(block: Block, fields: set[Value]) -> int:
    """The first position from which nothing reads the fields, or has a product in flight that may."""
    position, reading = 0, False
    for at, op in enumerate(block.ops, 1):
        if not fields.isdisjoint(inputs(op)):
            if any(isinstance(result.type, SharedType) for result in op.results):
                return len(block.ops)
            position, reading = at, any(isinstance(result.type, PendingType) for result in op.results)
        elif reading:
            position, reading = at, not (isinstance(op, Wait) and op.in_flight == 0)
    return position
