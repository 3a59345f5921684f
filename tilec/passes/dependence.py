"""Which values, and whether which ops run, can depend on given values."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable

from tilec.ir.core import Block, Op, Value
from tilec.ir.ops import For, If, While


def deciders(op: Op) -> list[Value]:
    """The scalars that decide how often an op's blocks run."""
    match op:
        case For():
            return [op.count]
        case While():
            return [op.condition, op.body.yields[0]]
        case If():
            return [op.condition]
    return []


def controls(block: Block, outer: tuple[Value, ...] = ()) -> dict[Op, tuple[Value, ...]]:
    """For each op at any depth, the deciders of all the ops round it."""
    found = {}
    for op in block.ops:
        found[op] = outer
        for inner in op.blocks:
            found.update(controls(inner, (*outer, *deciders(op))))
    return found


def carried(op: Op) -> list[list[Value]]:
    """For each result of a loop or branch: the result, then the other values that stand for it."""
    if isinstance(op, If):
        return [list(values) for values in zip(op.results, op.then.yields, op.otherwise.yields)]
    if isinstance(op, For | While):
        args, yields = op.body.args[isinstance(op, For) :], op.body.yields[isinstance(op, While) :]
        return [list(values) for values in zip(op.results, args, op.initial, yields)]
    return []


def spread(block: Block, sources: Iterable[Value], steady: Container[Value] = ()) -> set[Value]:
    """The sources, and every value that they can change, other than through the `steady` ones."""
    reaches: dict[Value, list[Value]] = defaultdict(list)
    for op in block.walk():
        if not deciders(op):
            for value in op.operands + [value for inner in op.blocks for value in inner.yields]:
                reaches[value] += op.results
        for value in deciders(op):
            reaches[value] += op.results
        for result, *others in carried(op):
            for value in others:
                reaches[value] += [result] if isinstance(op, If) else [result, others[0]]
    found, work = set(), list(sources)
    while work:
        if (value := work.pop()) not in found and value not in steady:
            found.add(value)
            work += reaches[value]
    return found
