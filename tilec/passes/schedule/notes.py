"""What `explain()` says about a loop's schedule."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from tilec.ir import ops
from tilec.ir.core import Op
from tilec.passes.context import Context
from tilec.passes.schedule.body import Body, Node
from tilec.passes.schedule.order import Order
from tilec.passes.schedule.pricing import price
from tilec.passes.schedule.problem import TENSOR
from tilec.passes.schedule.timeline import Timeline
from tilec.targets.costs import costs_of


@dataclass(frozen=True)
class Figures:
    """Cycles for a trip of all groups, with vector work at `vector_factor` times its nominal cost."""

    interval: int
    lower_bound: int
    binding_resource: str
    proved_optimal: bool
    played_interval: int
    source_interval: int
    vector_factor: float
    tile_registers: int
    fewest_registers: int  # in any order that was found
    wide_interval: int | None
    ties: int  # other orders, which the option `tie` picks among


def _rank(op: Op) -> int:
    return max((len(getattr(value.type, "shape", ())) for value in (*op.operands, *op.results)), default=0)


def _verb(op: Op) -> str:
    if isinstance(op, ops.Reduce):
        return f"reduce by {op.kind}"
    return op.kind if isinstance(op, ops.Elementwise) else type(op).__name__.lower()


def _name(node: Node) -> str:
    if node.kind != "vector":
        assert isinstance(node.ops[0], ops.Dot)
        return f"{'issue' if node.kind == 'issue' else 'wait for'} {'x'.join(map(str, node.ops[0].sizes))} product"
    largest = max(map(_rank, node.ops))
    distinct = list(dict.fromkeys(_verb(op) for op in node.ops if _rank(op) == largest))
    return ", ".join(distinct[:6]) + ", ..." * (len(distinct) > 6)


def _step(what: str, run: Sequence[Op], stage: int, **more: Any) -> dict[str, Any]:
    return {"what": what, "lines": sorted({op.location.chain()[-1].line for op in run}), "stage": stage, **more}


def _roles(body: Body, order: Order) -> dict[str, list[dict[str, Any]]]:
    producer, consumer = [], []
    for node in order.sequence:
        stage = order.stages[node]
        for slot in body.slots:
            if order.ends(slot.readers)[0] == node:
                copies = [op for op in slot.entry if isinstance(op, ops.Copy)]
                tensors = dict.fromkeys(
                    op.tensor.producer.name for op in copies if isinstance(op.tensor.producer, ops.Tensor)
                )
                producer.append(_step(f"load {', '.join(tensors)}".strip(), copies, stage))
        consumer.append(_step(_name(body.nodes[node]), body.nodes[node].ops, stage, node=node))
    return {"producer": producer, "consumer": consumer}


def _describe(roles: dict[str, list[dict[str, Any]]]) -> list[str]:
    lines = []
    for role, steps in roles.items():
        lines += [f"{role}, in round i:"] if steps else []
        for step in steps:
            trip = f"i-{step['stage']}" if step["stage"] else "i"
            lines.append(f"  trip {trip:3}  line {', '.join(map(str, step['lines']))}: {step['what']}")
    return lines


def note_chained(context: Context, body: Body, order: Order, groups: int) -> None:
    issues = [node for node in body.nodes if node.kind == "issue"]
    bound = groups * sum(price(body, node, costs_of(context.target), lambda op: False).product for node in issues)
    roles = _roles(body, order)
    head = f"chained: products stay in flight from trip to trip; the tensor core needs {bound} cycles for each"
    text = "\n".join([head, *_describe(roles)])
    context.note(
        "schedule", text, body.loop.location, kind="chained", lower_bound=bound, binding_resource=TENSOR, roles=roles
    )


def note_lazy(context: Context, body: Body, order: Order) -> None:
    roles = _roles(body, order)
    text = "\n".join(["lazy: source order, with each product waited for only when it is needed", *_describe(roles)])
    context.note("schedule", text, body.loop.location, kind="lazy", roles=roles)


def note_solved(
    context: Context, body: Body, order: Order, figures: Figures, timeline: Timeline, groups: int, is_source: bool
) -> None:
    roles = _roles(body, order)
    in_flight = f"{order.last_stage + 1} trips" if order.last_stage else "one trip"
    head = "source order: no order that fits is clearly better" if is_source else f"solved, with {in_flight} in flight"
    head += "; the loop turns back under its last product" if is_source and order.last_stage else ""
    proved = "proved" if figures.proved_optimal else "not proved"
    lines = [
        head + ("; the groups take turns" if order.turn else ""),
        f"interval {figures.interval} cycles, {proved} optimal in the model; "
        f"lower bound {figures.lower_bound}, set by {figures.binding_resource}",
        f"with the groups running freely, this order takes {figures.played_interval} and source order "
        f"{figures.source_interval} (vector work at {figures.vector_factor} times its nominal cost)",
    ]
    if figures.wide_interval is not None:
        gain = 1 - figures.wide_interval / figures.interval
        lines.append(
            f"wide search: the best interval found is {figures.wide_interval}, a gain of {gain:.1%} before registers "
            "are counted; the code that is emitted is still the shared body's"
        )
    drawing = {
        "interval": timeline.interval,
        "groups": groups,
        "spells": [spell._asdict() for spell in timeline.spells],
    }
    details = {"kind": "source" if is_source else "solved", **asdict(figures), "roles": roles, "timeline": drawing}
    text = "\n".join(lines + _describe(roles))
    context.note("schedule", text, body.loop.location, reordered=not is_source or order.last_stage > 0, **details)
