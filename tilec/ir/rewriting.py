"""Cloning, substitution, use lists, and the driver that all rewrites run under."""

from __future__ import annotations

import copy
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeVar

from tilec.ir.builder import Builder
from tilec.ir.core import Block, Effect, Kernel, Op, Value

AnyOp = TypeVar("AnyOp", bound=Op)
# A rule returns None to keep the op, or the values that replace its results. What it builds goes before the op.
Rule = Callable[[Op, Builder], Value | Sequence[Value] | None]


def clone(op: AnyOp, renamed: dict[Value, Value]) -> AnyOp:
    """A copy that uses the `renamed` values, which learns the copy's own."""
    twin = copy.copy(op)
    twin.map_operands(lambda value: renamed.get(value, value))
    for name in op.block_fields:
        setattr(twin, name, clone_block(getattr(op, name), renamed))
    twin.results = tuple(Value(result.type, twin, result.layout) for result in op.results)
    renamed.update(zip(op.results, twin.results))
    return twin


def clone_block(block: Block, renamed: dict[Value, Value]) -> Block:
    args = [Value(arg.type, None, arg.layout) for arg in block.args]
    renamed.update(zip(block.args, args))
    ops = [clone(op, renamed) for op in block.ops]
    return Block(args, ops, [renamed.get(value, value) for value in block.yields])


def clone_kernel(kernel: Kernel) -> Kernel:
    twin = copy.copy(kernel)
    twin.body = clone_block(kernel.body, {})
    return twin


def rewrite(block: Block, rule: Rule, replaced: dict[Value, Value] | None = None) -> bool:
    """Offers each op to `rule` once, in order, after those within it. Says whether any was replaced."""
    replaced = {} if replaced is None else replaced
    ops, block.ops, changed = block.ops, [], False
    for op in ops:
        op.map_operands(lambda value: replaced.get(value, value))
        for inner in op.blocks:
            changed |= rewrite(inner, rule, replaced)
        values = rule(op, Builder(block.ops, op.location))
        if values is None:
            block.ops.append(op)
        else:
            replaced.update(zip(op.results, [values] if isinstance(values, Value) else values, strict=True))
            changed = True
    block.yields = [replaced.get(value, value) for value in block.yields]
    return changed


def substitute(block: Block, replaced: dict[Value, Value]) -> None:
    """Replaces uses of values throughout a block."""
    rewrite(block, lambda op, builder: None, replaced)


def users(block: Block) -> dict[Value, list[Op]]:
    """The ops that use each value, once for each use. A yield counts as a use by the op that owns the block."""
    found: dict[Value, list[Op]] = defaultdict(list)
    for op in block.walk():
        for value in op.operands + [value for inner in op.blocks for value in inner.yields]:
            found[value].append(op)
    return found


def all_effects(op: Op) -> Effect:
    """The effects of an op and of everything within it."""
    effects = op.effects
    for block in op.blocks:
        for inner in block.walk():
            effects |= inner.effects
    return effects


def inputs(op: Op) -> list[Value]:
    """The values from outside an op that it, or anything within it, uses."""
    return list(dict.fromkeys(op.operands + [value for block in op.blocks for value in free_values(block)]))


def free_values(block: Block) -> list[Value]:
    """The values from outside a block that it uses."""
    defined = {*block.args, *(result for inner in block.ops for result in inner.results)}
    used = [value for inner in block.ops for value in inputs(inner)] + block.yields
    return [value for value in used if value not in defined]
