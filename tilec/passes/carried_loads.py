"""Runs a product loop's plain loads one trip ahead, in registers. It serves where loads cannot go straight to LDS."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tilec.ir.builder import Builder
from tilec.ir.core import Block, Effect, Kernel, Op, Value
from tilec.ir.ops import Access, Dot, For, If, Load, Stage, Write
from tilec.ir.rewriting import clone, inputs, rewrite, substitute
from tilec.ir.types import TileType
from tilec.passes.context import Context
from tilec.passes.dependence import spread
from tilec.passes.places import tensor_op, tensor_type
from tilec.passes.scratch import scratch_bytes

_MOST_WORDS = 64  # of a thread, that hold the next trip's tiles
_ROOM = 208  # for those and the loop's products together


def carry_loads(kernel: Kernel, context: Context) -> bool:
    def rule(loop: Op, build: Builder) -> Sequence[Value] | None:
        if not isinstance(loop, For) or not any(isinstance(op, Dot) for op in loop.body.ops):
            return None
        chosen = _choose(loop)
        for load in chosen:
            context.note("load", f"{tensor_op(load).name} is loaded a trip ahead, into registers", load.location)
        return if_it_runs(loop, build, lambda: _rotate(loop, chosen, build)) if chosen else None

    return context.options.stages != 1 and rewrite(kernel.body, rule)


def words_of(tile: Value) -> int:
    """The registers that a tile takes in each thread."""
    return -(-tile.layout.count("reg") * tile.dtype.bytes // 4) if tile.layout else 0


def recipe_of(loop: For, value: Value) -> list[Op] | None:
    """The ops of the body that make a value from the trip alone, if running them early changes nothing."""
    recipe, needed = [], {value}
    for op in reversed(loop.body.ops):
        if not needed.isdisjoint(op.results):
            recipe.append(op)
            needed.update(inputs(op))
    for op in Block(ops=recipe).walk():
        written = isinstance(op, Access) and tensor_type(op).access != "in"
        if written or Effect.ORDERED in op.effects or isinstance(op, Dot) or scratch_bytes(op):
            return None
    return recipe[::-1] if spread(loop.body, loop.body.args[1:]).isdisjoint(needed) else None


def again(build: Builder, recipe: list[Op], renamed: dict[Value, Value]) -> None:
    """Clones those ops of a recipe that have no clone yet."""
    for op in recipe:
        if op.results[0] not in renamed:
            build.add(clone(op, renamed))


def next_trip(build: Builder, loop: For) -> Value:
    """The last trip is its own successor, so that nothing is loaded for a trip that the loop does not have."""
    last = build.apply("max", build.apply("sub", loop.count, 1), 0)
    return build.apply("min", build.apply("add", loop.body.args[0], 1), last)


def if_it_runs(loop: For, build: Builder, make: Callable[[], Sequence[Value]]) -> Sequence[Value]:
    """Builds a loop's replacement under the condition that it has a first trip."""
    with build.block() as running:
        running.yields = list(make())
    branch = build.add(If(build.apply("gt", loop.count, 0), running, Block(yields=list(loop.initial))))
    for result, old in zip(branch.results, loop.results):
        result.layout = old.layout
    return branch.results


def _choose(loop: For) -> dict[Load, list[Op]]:
    ops, chosen = loop.body.ops, {}
    held = {tile for op in ops if isinstance(op, Dot) for tile in (op.result, op.a) if isinstance(tile.type, TileType)}
    room = min(_MOST_WORDS, _ROOM - sum(map(words_of, held)))
    for load in ops:
        if type(load) is not Load or not load.shape or load.early or words_of(load.result) > room:
            continue
        if recipe := recipe_of(loop, load.result):
            chosen[load], room = recipe, room - words_of(load.result)
    indices = {op for recipe in chosen.values() for op in recipe[:-1]}
    return {load: recipe for load, recipe in chosen.items() if load not in indices}


def _rotate(loop: For, chosen: dict[Load, list[Op]], build: Builder) -> Sequence[Value]:
    """Each load follows the last use of its tile, whose registers it takes over."""
    body, trip = loop.body, loop.body.args[0]
    first = {trip: build.constant(0, trip.dtype)}
    for recipe in chosen.values():
        again(build, recipe, first)
    ops, body.ops = body.ops, []
    inner = Builder(body.ops, loop.location)
    later = {trip: next_trip(inner, loop)}
    last = {load: max((at for at, op in enumerate(ops) if load.result in inputs(op)), default=0) for load in chosen}
    for at, op in enumerate(ops):
        inner.add(op)
        if at + 1 == len(ops) or not isinstance(ops[at + 1], Stage | Write):  # tiles go to LDS together
            for load in (load for load in chosen if last[load] <= at):
                again(inner, chosen[load], later)
    for load in chosen:
        twin = later[load.result].producer
        assert isinstance(twin, Load)
        twin.early = True
    held = {load.result: Value(load.result.type, None, load.result.layout) for load in chosen}
    substitute(body, held)
    body.args += held.values()
    body.yields += [later[tile] for tile in held]
    rotated = build.add(For(loop.count, (*loop.initial, *(first[tile] for tile in held)), body))
    for result, arg in zip(rotated.results, body.args[1:]):
        result.layout = arg.layout
    return rotated.results[: len(loop.results)]
