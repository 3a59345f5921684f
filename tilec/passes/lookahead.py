"""Loads the scales of narrow products a trip early, into registers, so that no trip waits for global memory."""

from __future__ import annotations

from collections.abc import Sequence

from tilec.ir.builder import Builder
from tilec.ir.core import Effect, Kernel, Op, Value
from tilec.ir.ops import Bitcast, Broadcast, Copy, Decode, Dot, For, Hold, Issue, Load, Reshape, Stage, Transpose, Wait
from tilec.ir.rewriting import clone, inputs, rewrite, substitute, users
from tilec.ir.types import SharedType, TileType
from tilec.passes.context import Context
from tilec.passes.dependence import spread
from tilec.passes.places import tensor_op, tensor_type
from tilec.passes.scratch import scratch_bytes
from tilec.passes.simplify import tidy

_VIEWS = (Bitcast, Broadcast, Reshape, Transpose)
_MOST_REGISTERS = 24  # of a thread, for all that waits for the next trip


def load_ahead(kernel: Kernel, context: Context) -> None:
    if context.prefetch and rewrite(kernel.body, lambda op, build: _rotate(op, build, context)):
        tidy(kernel, context)


def _is_narrow(op: Op) -> bool:
    held = [value for value in op.results if isinstance(value.type, TileType | SharedType) and value.shape]
    return isinstance(op, Decode) or any(value.dtype.bits <= 8 and value.dtype.kind != "bool" for value in held)


def _rotate(loop: Op, build: Builder, context: Context) -> Sequence[Value] | None:
    """The last trip loads for one that never runs, which is safe, as any load is."""
    if not isinstance(loop, For) or not any(map(_is_narrow, loop.body.ops)):
        return None
    early = _early_loads(loop) if any(isinstance(op, Dot) for op in loop.body.ops) else {}
    if not early:
        return None
    body, trip, inner = loop.body, loop.body.args[0], Builder([], loop.location)
    recipe = [op for op in body.ops if any(op in ops for ops in early.values())]

    def load_for(at: Builder, number: Value) -> list[Value]:
        renamed = {trip: number}
        for op in recipe:
            at.add(clone(op, renamed))
        return [renamed[load.result] for load in early]

    first = load_for(build, build.constant(0, trip.dtype))
    for load in early:
        load.early = True
    following = load_for(inner, inner.apply("add", trip, 1))
    held = {load.result: Value(load.result.type, None, load.result.layout) for load in early}
    body.ops = [op for op in body.ops if op not in early]
    substitute(body, held)
    body.args, body.ops, body.yields = [*body.args, *held.values()], inner.ops + body.ops, body.yields + following
    for load in early:
        context.note("load", f"{tensor_op(load).name} is loaded a trip ahead, into registers", load.location)
    results = build.add(For(loop.count, (*loop.initial, *first), body)).results
    for result, argument in zip(results, body.args[1:], strict=True):
        result.layout = argument.layout
    return results[: len(loop.results)]


def _early_loads(loop: For) -> dict[Load, list[Op]]:
    """The small loads whose places follow from the trip alone, each with the ops of the body that make it.

    One that gives another its indices, as a page table does, is only a part of that one's making.
    """
    body, found, room = loop.body, {}, _MOST_REGISTERS
    places = {value for op in body.walk() if isinstance(op, Copy) for value in inputs(op)}
    used_by, unknown = users(body), set(body.args[1:])
    for op in body.ops:
        if isinstance(op, Load) and tensor_type(op).access == "in" and unknown.isdisjoint(op.operands):
            registers = _registers(op.result)
            staged = any(isinstance(user, Stage) for user in used_by[op.result])
            if registers <= room and not staged and places.isdisjoint(spread(body, [op.result])):
                found[op], room = _recipe(op, body.ops), room - registers
                continue
        if op.effects != Effect.PURE or op.blocks or isinstance(op, Dot) or not unknown.isdisjoint(op.operands):
            unknown.update(op.results)
    indices = {op for recipe in found.values() for op in recipe[1:]}
    return {load: recipe for load, recipe in found.items() if load not in indices}


def _recipe(load: Load, ops: list[Op]) -> list[Op]:
    needed, recipe = {load.result}, []
    for op in reversed(ops):
        if not needed.isdisjoint(op.results):
            recipe.append(op)
            needed.update(op.operands)
    return recipe


def _registers(tile: Value) -> int:
    return -(-tile.layout.count("reg") * tile.dtype.bytes // 4) if tile.layout else 1


def shadow_early_loads(kernel: Kernel, context: Context) -> None:
    """Copying a loaded value into the register that a loop carries waits for the load, so that must come late."""
    for loop in [op for op in kernel.body.walk() if isinstance(op, For)]:
        loads = [op for op in loop.body.ops if isinstance(op, Load) and op.early]
        if loads and not _load_under_product(loop, loads):
            _load_under_first_product(loop, loads)
            Builder(loop.body.ops, loop.location).add(Hold())


def _load_under_first_product(loop: For, loads: list[Load]) -> None:
    """With several products, the loads and their addresses follow the first one's issue, so as not to delay it."""
    ops = loop.body.ops
    issues = [at for at, op in enumerate(ops) if isinstance(op, Issue)]
    if len(issues) < 2:
        return
    before, needed, moved = ops[: issues[0] + 1], set[Value](), list[Op]()
    for op in reversed(before):
        if (op in loads or (_is_plain(op) and not op.result.shape)) and needed.isdisjoint(op.results):
            moved.insert(0, op)
        else:
            needed.update(inputs(op))
    Builder(moved, loop.location).add(Hold())  # or the wait rises above them
    loop.body.ops = [*(op for op in before if op not in moved), *moved, *ops[len(before) :]]


def _load_under_product(loop: For, loads: list[Load]) -> bool:
    """Moves the loads to between a lone product's issue and its wait, if only its result needs their values.

    Says whether the last trip's values are used up before them there, so that no copy is needed.
    """
    body, ops = loop.body, loop.body.ops
    issues, waits = ([at for at, op in enumerate(ops) if isinstance(op, kind)] for kind in (Issue, Wait))
    if len(issues) != 1 or waits != [issues[0] + 1]:
        return False
    before, after, loaded = ops[: waits[0]], ops[waits[0] :], {load.result for load in loads}
    held = {argument for argument, value in zip(body.args[1:], body.yields) if value in loaded}
    if not spread(body, held).isdisjoint(ops[issues[0]].operands[:2]) or not set(loads) <= set(before):
        return False
    needed: set[Value] = set()
    fetching: list[Op] = []
    working: list[Op] = []
    scaled = spread(body, held)
    for op in reversed(before):
        if op in loads or (_is_plain(op) and needed.isdisjoint(op.results)):
            (fetching if op in loads or scaled.isdisjoint(op.results) else working).insert(0, op)
        else:
            needed.update(inputs(op))
    late = {value for op in fetching for value in op.results}
    if not loaded.isdisjoint(needed) or any(not late.isdisjoint(op.operands) for op in working):
        return False
    for op in after:
        small = _is_plain(op) and (isinstance(op, _VIEWS) or _registers(op.result) <= _MOST_REGISTERS)
        working += [op] if small and late.isdisjoint(op.operands) else []
        late.update(() if op in working else op.results)
    for op in working:
        held.update(op.results if isinstance(op, _VIEWS) and op.tile in held else ())
    before, after = ([op for op in part if op not in (*fetching, *working)] for part in (before, after))
    used_up = held.isdisjoint([*(value for op in after for value in inputs(op)), *body.yields])
    if used_up:
        for part in before, working:
            Builder(part, loop.location).add(Hold())
    body.ops = [*before, *working, *fetching, *after]
    return used_up


def _is_plain(op: Op) -> bool:
    return op.effects == Effect.PURE and not op.blocks and not isinstance(op, Dot) and not scratch_bytes(op)
