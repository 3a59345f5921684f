"""Runs copies ahead in a kernel of one role, whose rings are kept by counted waits and barriers."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from tilec.ir.builder import Builder
from tilec.ir.core import Effect, Kernel, Op, Value
from tilec.ir.ops import Copy, For, Gather, GetEnter, GetExit, PutEnter, PutExit, Ring
from tilec.ir.rewriting import all_effects, clone, inputs, rewrite
from tilec.passes.carried_loads import carry_loads
from tilec.passes.context import Context
from tilec.passes.dependence import spread
from tilec.passes.facts import Facts
from tilec.passes.ping_pong import stagger_waves
from tilec.passes.places import tensor_op, tensor_type
from tilec.passes.simplify import tidy


def prefetch_copies(kernel: Kernel, context: Context) -> None:
    overrunning = _safe_past_the_end(kernel) if context.target.vendor == "amd" else set()
    pipeline = partial(_pipeline, after_products=context.target.matrix_unit == "mma", overrunning=overrunning)
    changed = not context.target.copy_engine and rewrite(kernel.body, pipeline)
    if context.target.vendor == "amd":
        changed |= stagger_waves(kernel, context) | carry_loads(kernel, context)
    if changed:
        tidy(kernel, context)


def _safe_past_the_end(kernel: Kernel) -> set[Op]:
    """The copies that need no mask for the trip after the last, since the tensor's edge cuts none of their vectors."""
    facts, copies = Facts(kernel), [op for op in kernel.body.walk() if type(op) is Copy]
    return {op for op in copies if facts.multiple(tensor_op(op).sizes[tensor_type(op).unit_axis or 0]) % op.vector == 0}


def fills_ahead(loop: For) -> dict[Value, list[Op]]:
    """The rings that a loop can fill for a later trip: each with the ops that fill it, from the trip alone."""
    ops, carried, fills = loop.body.ops, spread(loop.body, loop.body.args[1:]), {}
    within = list(loop.body.walk())
    for first, put in enumerate(ops):
        # A ring that an inner loop also fills is that loop's, and this is its prologue.
        if isinstance(put, PutEnter) and sum(isinstance(op, PutEnter) and op.ring is put.ring for op in within) == 1:
            last = next(at for at, op in enumerate(ops) if isinstance(op, PutExit) and op.ring is put.ring)
            fill = ops[first : last + 1]
            needed = {value for op in fill for value in inputs(op)}
            for op in reversed(ops[:first]):
                if not needed.isdisjoint(op.results):
                    fill.insert(0, op)
                    needed.update(inputs(op))
            scalars = fill[: fill.index(put)]
            if carried.isdisjoint(needed) and not any(Effect.ORDERED in all_effects(op) for op in scalars):
                fills[put.ring] = fill
    return fills


def _pipeline(loop: Op, build: Builder, after_products: bool, overrunning: set[Op]) -> Sequence[Value] | None:
    """Each ring is filled for a later trip after its wait, whose barrier shows the oldest slot to be free.

    With `after_products`, the products that follow the wait go first, and the copies start under their last steps.
    """
    if not isinstance(loop, For):
        return None
    fills = fills_ahead(loop)
    ahead = min((ring.producer.depth for ring in fills if isinstance(ring.producer, Ring)), default=1) - 1
    if not ahead:
        return None
    masked = any(isinstance(op, Copy) and op not in overrunning for fill in fills.values() for op in fill)
    for trip in range(ahead):
        for index, fill in enumerate(fills.values()):
            _fill(build, loop, fill, build.constant(trip, loop.count.dtype), bool(trip or index), masked)
    moved = {op for fill in fills.values() for op in fill if isinstance(op, PutEnter | Copy | PutExit)}
    ops, loop.body.ops = loop.body.ops, []
    inner = Builder(loop.body.ops, loop.location)
    late = Builder([], loop.location)
    for op in ops:
        if op.effects or op.blocks:
            inner.ops += late.ops
            late.ops = []
        if op not in moved:
            inner.add(op)
        if isinstance(op, GetEnter) and op.ring in fills:
            op.in_flight = ahead * len(fills) - 1
            at = late if after_products and op.in_flight else inner
            _fill(at, loop, fills[op.ring], at.apply("add", loop.body.args[0], ahead), True, masked)
    build.add(loop)
    for ring in [*fills] * ahead:
        build.add(GetEnter(ring))
        build.add(GetExit(ring))
    return loop.results


def _fill(build: Builder, loop: For, fill: list[Op], trip: Value, synced: bool, masked: bool) -> None:
    """Past the last trip the copies are masked rather than skipped, so that every wait counts alike.

    If they need no mask they are made for the trip after the last, whose tiles as a rule have nothing to fetch.
    """
    wanted = build.apply("and", build.apply("lt", trip, loop.count), build.apply("ge", trip, 0))
    last = build.apply("sub", loop.count, 1) if masked else build.apply("max", loop.count, 0)
    renamed = {loop.body.args[0]: build.apply("max", build.apply("min", trip, last), 0)}
    for op in fill:
        twin = clone(op, renamed)
        if isinstance(twin, PutEnter):
            twin.synced = synced
        elif isinstance(twin, Gather):
            twin.row.yields[-1] = Builder(twin.row.ops, twin.location).apply("and", twin.row.yields[-1], wanted)
        elif isinstance(twin, Copy) and masked:
            twin.mask = wanted
        build.add(twin)
