"""Merges strided loads, or stores, that together touch every element of their rows, such as `0::2` and `1::2`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from math import prod
from typing import TypeVar

from tilec.dtypes import i64
from tilec.ir.builder import Builder
from tilec.ir.core import Block, Effect, Kernel, Op, Value
from tilec.ir.ops import Access, Concat, Load, Reshape, Slice, Store
from tilec.ir.rewriting import rewrite
from tilec.passes.facts import Facts
from tilec.passes.places import tensor_type
from tilec.passes.simplify.accesses import with_item

_STEPS = (2, 4)
_MOST_ELEMENTS = 2**14  # which one warp can still hold
Place = TypeVar("Place", Load, Store)
Group = dict[Load | Store, int]  # in the order of the text, each with its offset from the lowest


def merge_interleaved(kernel: Kernel) -> bool:
    """Says whether it merged any. The loads' place is that of the first, and the stores' that of the last."""
    facts, blocks = Facts(kernel), [block for op in kernel.body.walk() for block in op.blocks]
    groups = {op: group for block in blocks for group in _groups(block, facts) for op in group}
    loaded: dict[Op, Value] = {}

    def rule(op: Op, build: Builder) -> Sequence[Value] | None:
        if not isinstance(op, Load | Store) or op not in groups:
            return None
        group, axis = groups[op], _run(op)
        if isinstance(op, Store):
            if op is [*group][-1]:
                build.add(replace(_widened(op, group, build), value=_interleaved(group, build)))
            return ()
        if op is (first := next(iter(group))):
            zeroed = {each for load in group if isinstance(load, Load) for each in load.zeroed}
            loaded[op] = build(replace(_widened(op, group, build), zeroed=tuple(sorted(zeroed))))
        starts, steps = (
            with_item((0,) * len(op.shape), axis, group[op]),
            with_item((1,) * len(op.shape), axis, len(group)),
        )
        return [build(Slice(loaded[first], starts, steps, op.shape))]

    return bool(groups) and rewrite(kernel.body, rule)


def _unit(op: Access) -> int:
    unit = tensor_type(op).unit_axis
    assert unit is not None
    return unit


def _run(op: Access) -> int:
    run = op.runs[_unit(op)]
    assert run is not None
    return run


def _is_strided(op: Load | Store) -> bool:
    unit = tensor_type(op).unit_axis
    if unit is None or (run := op.runs[unit]) is None or tensor_type(op).storage or op.starts[unit].shape:
        return False
    plain = not (isinstance(op, Load) and op.fill) and all(
        value.shape[run] == 1 for value in (*op.starts, op.mask) if value and value.shape
    )
    return plain and op.steps[unit] in _STEPS and prod(op.shape) * op.steps[unit] <= _MOST_ELEMENTS


def _groups(block: Block, facts: Facts) -> Iterator[Group]:
    """No other access to a group's tensor stands within it, unless both only read, and nothing ordered does."""
    waiting: dict[Value, dict[Hashable, dict[int, Load | Store]]] = defaultdict(dict)
    for op in block.ops:
        if op.blocks or Effect.ORDERED in op.effects:
            waiting.clear()
        if not isinstance(op, Load | Store):
            continue
        place = _place(op, facts) if _is_strided(op) else None
        reading = isinstance(op, Load)
        open_ = waiting[op.tensor] = {
            other: found
            for other, found in waiting[op.tensor].items()
            if other == place or (reading and all(isinstance(each, Load) for each in found.values()))
        }
        if place is None:
            continue
        offset, step, found = facts.form(op.starts[_unit(op)]).constant, op.steps[_unit(op)], open_.get(place, {})
        joins = offset not in found and all(abs(offset - other) < step for other in found)
        found = open_[place] = (found if joins else {}) | {offset: op}
        if len(found) == step:
            yield {each: at - min(found) for at, each in open_.pop(place).items()}


def _place(op: Access, facts: Facts) -> Hashable:
    """All but the constant part of its start along the row."""
    terms = frozenset(facts.form(op.starts[_unit(op)]).terms.items())
    others = op.starts[: _unit(op)] + op.starts[_unit(op) + 1 :]
    return isinstance(op, Load), terms, others, op.runs, op.steps, op.shape, op.lives, op.mask


def _widened(op: Place, group: Group, build: Builder) -> Place:
    unit, run, step = _unit(op), _run(op), len(group)
    start, live = build.apply("sub", build.convert(op.starts[unit], i64), group[op]), op.lives[run]
    return replace(
        op,
        starts=with_item(op.starts, unit, start),
        steps=with_item(op.steps, unit, 1),
        shape=with_item(op.shape, run, op.shape[run] * step),
        lives=with_item(op.lives, run, live and build.apply("mul", live, step)),
    )


def _interleaved(group: Group, build: Builder) -> Value:
    stores = sorted((op for op in group if isinstance(op, Store)), key=group.__getitem__)
    shape, run = stores[0].shape, _run(stores[0])
    columns = tuple(build(Reshape(op.value, (*shape[: run + 1], 1, *shape[run + 1 :]))) for op in stores)
    return build(Reshape(build(Concat(columns, run + 1)), with_item(shape, run, shape[run] * len(stores))))
