"""Runs a product loop's plain loads one trip ahead, in registers. It serves where loads cannot go straight to LDS."""

from __future__ import annotations

from collections.abc import Sequence

from tilec.ir.builder import Builder
from tilec.ir.core import Block, Effect, Kernel, Op, Value
from tilec.ir.ops import Access, Dot, For, If, Load, Stage
from tilec.ir.rewriting import all_effects, clone, inputs, rewrite, substitute
from tilec.ir.types import TileType
from tilec.passes.context import Context
from tilec.passes.dependence import spread
from tilec.passes.places import tensor_op, tensor_type
from tilec.passes.scratch import scratch_bytes

_MOST_WORDS = 64  # of a thread, that hold the next trip's tiles
_ROOM = 208  # for those and the loop's products' results together


def carry_loads(kernel: Kernel, context: Context) -> bool:
    return context.options.stages != 1 and rewrite(kernel.body, lambda op, build: _rotate(op, build, context))


def words_of(tile: Value) -> int:
    """The registers that a tile takes in each thread."""
    return -(-tile.layout.count("reg") * tile.dtype.bytes // 4) if tile.layout else 0


def _recipe(loop: For, load: Load, carried: set[Value]) -> list[Op] | None:
    """The ops that make a load from the trip alone, if running them early changes nothing."""
    recipe, needed = [], {load.result}
    for op in reversed(loop.body.ops):
        if not needed.isdisjoint(op.results):
            recipe.append(op)
            needed.update(inputs(op))
    for op in Block(ops=recipe).walk():
        written = isinstance(op, Access) and tensor_type(op).access != "in"
        if written or Effect.ORDERED in all_effects(op) or scratch_bytes(op):
            return None
    return recipe[::-1] if carried.isdisjoint(needed) else None


def _choose(loop: For) -> dict[Load, list[Op]]:
    ops, carried, chosen = loop.body.ops, spread(loop.body, loop.body.args[1:]), {}
    held = {
        value for op in ops if isinstance(op, Dot) for value in (op.result, op.a) if isinstance(value.type, TileType)
    }
    room = min(_MOST_WORDS, _ROOM - sum(map(words_of, held)))
    for load in ops:
        if not isinstance(load, Load) or not load.shape or words_of(load.result) > room:
            continue
        if recipe := _recipe(loop, load, carried):
            chosen[load], room = recipe, room - words_of(load.result)
    indices = {op for recipe in chosen.values() for op in recipe[:-1]}
    return {load: recipe for load, recipe in chosen.items() if load not in indices}


def _again(build: Builder, recipe: list[Op], renamed: dict[Value, Value]) -> Value:
    for op in recipe:
        if op.results[0] not in renamed:
            build.add(clone(op, renamed))
    return renamed[recipe[-1].result]


def _rotate(loop: Op, build: Builder, context: Context) -> Sequence[Value] | None:
    """The last trip loads its own tiles again, so that no load is made for a trip that the loop does not have."""
    if (
        not isinstance(loop, For)
        or not any(isinstance(op, Dot) for op in loop.body.ops)
        or not (chosen := _choose(loop))
    ):
        return None
    body, trip = loop.body, loop.body.args[0]
    with build.block() as running:
        renamed = {trip: build.constant(0, trip.dtype)}
        firsts = [_again(build, recipe, renamed) for recipe in chosen.values()]
        ops, body.ops = body.ops, []
        inner = Builder(body.ops, loop.location)
        renamed = {trip: inner.apply("min", inner.apply("add", trip, 1), inner.apply("sub", loop.count, 1))}
        last = {load: max((at for at, op in enumerate(ops) if load.result in inputs(op)), default=0) for load in chosen}
        following: dict[Load, Value] = {}
        for at, op in enumerate(ops):
            inner.add(op)
            if not (at + 1 < len(ops) and isinstance(ops[at + 1], Stage)):  # stages in a row share their barriers
                due = [load for load in chosen if last[load] <= at and load not in following]
                following.update((load, _again(inner, chosen[load], renamed)) for load in due)
        held = {load.result: Value(load.result.type, None, load.result.layout) for load in chosen}
        substitute(body, held)
        body.args += held.values()
        body.yields += [following[load] for load in chosen]
        rotated = build.add(For(loop.count, (*loop.initial, *firsts), body))
        running.yields = list(rotated.results[: len(loop.results)])
    branch = build.add(If(build.apply("gt", loop.count, 0), running, Block(yields=list(loop.initial))))
    for results in rotated.results, branch.results:
        for result, arg in zip(results, body.args[1:]):
            result.layout = arg.layout
    for load in chosen:
        context.note("load", f"{tensor_op(load).name} is loaded into registers one trip ahead", load.location)
    return branch.results
