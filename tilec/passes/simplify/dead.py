"""Removes whatever no effect depends on, by mark and sweep."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

from tilec.ir.core import Block, Effect, Kernel, Op, Value
from tilec.ir.ops import Dim, For, If, Scalar, Tensor, While
from tilec.ir.ops.control import carried

Item = TypeVar("Item")


def remove_dead(kernel: Kernel) -> None:
    """Removes unused ops, loads, carried values and branch results. The kernel's arguments stay."""
    _sweep(kernel.body, _mark(kernel.body))


def _mark(body: Block) -> set[Op | Value]:
    needs: dict[Op | Value, list[Op | Value]] = {}
    stack: list[Op | Value] = []
    for op in body.walk():
        needed = needs.setdefault(op, [])
        needs.update({result: [op] for result in op.results})
        for block in op.blocks:
            needs.update({inner: [op] for inner in block.ops})
        if isinstance(op, For | While):
            needed += [op.count] if isinstance(op, For) else [op.condition, op.body.yields[0]]
            for result, initial, argument, yielded in zip(op.results, op.initial, *carried(op)):
                needs[result].append(argument)
                needs[argument] = [op, initial, yielded]
        elif isinstance(op, If):
            needed.append(op.condition)
            for result, *yields in zip(op.results, op.then.yields, op.otherwise.yields):
                needs[result] += yields
        else:
            needed += op.operands + [value for block in op.blocks for value in block.yields]
        if op.effects & (Effect.WRITES | Effect.ORDERED) or isinstance(op, Dim | Scalar | Tensor):
            stack.append(op)
    live: set[Op | Value] = set()
    while stack:
        if (item := stack.pop()) not in live:
            live.add(item)
            stack += needs.get(item, ())
    return live


def _kept(items: Sequence[Item], keep: Sequence[bool]) -> list[Item]:
    """Drops among the last items, one for each flag."""
    leading = len(items) - len(keep)
    return [*items[:leading], *(item for item, kept in zip(items[leading:], keep) if kept)]


def _sweep(block: Block, live: set[Op | Value]) -> None:
    block.ops = [op for op in block.ops if op in live]
    for op in block.ops:
        if isinstance(op, For | While):
            keep = [argument in live for argument in carried(op)[0]]
            op.initial, op.results = tuple(_kept(op.initial, keep)), tuple(_kept(op.results, keep))
            op.body.args, op.body.yields = _kept(op.body.args, keep), _kept(op.body.yields, keep)
        elif isinstance(op, If):
            keep = [result in live for result in op.results]
            op.results = tuple(_kept(op.results, keep))
            op.then.yields, op.otherwise.yields = _kept(op.then.yields, keep), _kept(op.otherwise.yields, keep)
        for inner in op.blocks:
            _sweep(inner, live)
