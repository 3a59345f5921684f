"""The pass: picks an order for each loop that has asynchronous products, and waits for all others at once."""

from __future__ import annotations

from collections.abc import Sequence

from tilec.ir import ops
from tilec.ir.builder import Builder
from tilec.ir.core import Kernel, Op, Value
from tilec.ir.rewriting import clone_kernel, rewrite
from tilec.passes.context import Context
from tilec.passes.schedule.body import Body, Declined, is_product
from tilec.passes.schedule.expansion import expand, wait_at_once
from tilec.passes.schedule.notes import note_chained, note_lazy
from tilec.passes.schedule.order import Order, chained_order, lazy_order
from tilec.passes.shared_memory import spare_bytes


def schedule_loops(kernel: Kernel, context: Context) -> None:
    """Replaces every wgmma `Dot` with an `Issue` and a `Wait`."""
    loops = [op for op in kernel.body.walk() if isinstance(op, (ops.For, ops.While))]
    for loop in loops:
        if not any(map(is_product, loop.body.ops)):
            continue
        try:
            if not isinstance(loop, ops.For):
                raise Declined("its exit is computed")
            body = Body(loop)
            if order := _choose(body, kernel, context):
                _replace(kernel, body, order)
        except Declined as reason:
            context.note("schedule", f"source order: {reason}", loop.location, kind="source")
    rewrite(kernel.body, wait_at_once)


def _replace(kernel: Kernel, body: Body, order: Order) -> None:
    def rule(op: Op, builder: Builder) -> Sequence[Value] | None:
        return expand(body, order, builder) if op is body.loop else None

    rewrite(kernel.body, rule)


def _choose(body: Body, kernel: Kernel, context: Context) -> Order | None:
    spare = spare_bytes(kernel, context.target)
    if order := chained_order(body):
        shallow = [slot for slot in body.slots if order.slots_held(slot.readers) > slot.ring.depth]
        if context.options.stages == 1:
            raise Declined("stages=1 leaves no slot for a product in flight")
        if shallow and sum(slot.bytes for slot in shallow) > spare:
            raise Declined("shared memory has no room for a second slot")
        note_chained(context, body, order, kernel.warps // 4)
        return order
    if context.options.schedule == "source":
        retried = any(note.topic == "retry" and note.details.get("unscheduled") for note in context.notes)
        raise Declined("the solved order did not assemble well" if retried else "it was asked for")
    if context.options.schedule == "lazy":
        if not _fits(kernel, body, order := lazy_order(body), context):
            raise Declined("shared memory has no room for the operands of several products at once")
        note_lazy(context, body, order)
        return order
    products = list(filter(is_product, body.placed))
    if context.options.schedule is None and len(products) == 1:
        if products[0].slice_steps:
            raise Declined("its one product already overlaps the decoding of its operand")
        if any(isinstance(op, ops.Load) and op.early for op in body.placed):
            raise Declined("its scales already load ahead of its one product")
    from tilec.passes.schedule.planner import solved_order  # z3 and networkx take long to load

    return solved_order(body, kernel, spare, context, lambda order: _fits(kernel, body, order, context))


def _fits(kernel: Kernel, body: Body, order: Order, context: Context) -> bool:
    """Staged tiles that shared memory in source order may be live together in another, so this tries it on a copy."""
    if not any(isinstance(op, ops.Stage) for op in kernel.body.walk()):
        return True
    trial = clone_kernel(kernel)
    (loop,) = (twin for op, twin in zip(kernel.body.walk(), trial.body.walk()) if op is body.loop)
    assert isinstance(loop, ops.For)
    _replace(trial, Body(loop), order)
    rewrite(trial.body, wait_at_once)
    return spare_bytes(trial, context.target) >= 0
