"""Checks schedules by counting, with none of the solver's encoding. Each function lists what is wrong."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from tilec.passes.schedule.order import Order
from tilec.passes.schedule.problem import TENSOR, Problem, Timing


def _step(order: Order, node: int, trip: int = 0) -> int:
    """Where a node's work on a trip comes in the unrolled loop."""
    return (trip + order.stages[node]) * len(order.sequence) + order.sequence.index(node)


def live_registers(problem: Problem, order: Order) -> list[int]:
    """After each step of a round."""
    live = [0] * len(order.sequence)
    for tile in problem.tiles:
        for step in range(_step(order, tile.maker), max(_step(order, *use) for use in tile.users)):
            live[step % len(live)] += tile.registers
    return live


def peak_registers(problem: Problem, order: Order) -> int:
    live = live_registers(problem, order)
    for tile in problem.tiles:
        last, _ = max(tile.users, key=lambda use: _step(order, *use))
        if last in tile.copiers and last != tile.maker:
            live[order.sequence.index(last)] += tile.registers
    return max(live)


def order_faults(problem: Problem, order: Order) -> Iterator[str]:
    """What would make the loop's expansion wrong."""
    tasks = problem.tasks
    if sorted(order.sequence) != list(range(len(tasks))) or len(order.stages) != len(tasks) or min(order.stages):
        yield "the order does not run each node once, from stage 0"
        return
    for edge in problem.edges:
        if _step(order, edge.target, edge.distance) <= _step(order, edge.source):
            yield f"node {edge.target} runs before node {edge.source}, which it needs"
    for a, b in problem.together:
        if order.stages[a] != order.stages[b]:
            yield f"nodes {a} and {b} are parted by the back edge"
    issues = [node for node in order.sequence if tasks[node].kind == "issue"]
    if [node - 1 for node in order.sequence if tasks[node].kind == "retire"] != issues:
        yield "products do not retire in the order of issue"
    if turn_blocks(problem, order):
        yield "a group could block while it has the turn"


def turn_blocks(problem: Problem, order: Order) -> bool:
    if not order.turn:
        return False
    first, last = map(order.sequence.index, order.turn)
    inside = [problem.tasks[node].kind for node in order.sequence[first : last + 1]]
    if order.holds_slots:  # then no slot is entered in the turn, which may start by waiting for the group's own product
        return "retire" in inside[1:] or any(task.barrier for task in problem.tasks)
    # The group that waits for the turn may still hold a slot that the other needs for it.
    ends = ([order.sequence.index(node) for node in order.ends(buffer.readers)] for buffer in problem.buffers)
    starved = any(first <= left < entered <= last for entered, left in ends)
    return not inside or "retire" in inside or starved or any(task.barrier for task in problem.tasks)


def register_faults(problem: Problem, order: Order) -> Iterator[str]:
    """What would make the assembler copy or spill tiles."""
    for edge in problem.reuses:
        if _step(order, edge.target, edge.distance) <= _step(order, edge.source):
            yield f"node {edge.target} overwrites a tile that node {edge.source} still needs"
    if (peak := peak_registers(problem, order)) > problem.registers:
        yield f"{peak} registers are live, of {problem.registers}"


def _memory_faults(problem: Problem, timing: Timing) -> Iterator[str]:
    added = 0
    for number, (buffer, depth) in enumerate(zip(problem.buffers, timing.depths, strict=True)):
        added += (depth - buffer.depth) * buffer.slot_bytes
        entered = min(timing.starts[node] + timing.stages[node] * timing.interval for node in buffer.readers)
        left = max(timing.ends[node] + timing.stages[node] * timing.interval for node in buffer.readers)
        left += (problem.groups - 1) * timing.interval // problem.groups
        if not buffer.depth <= depth <= buffer.limit or left + problem.copy_latency - entered > depth * timing.interval:
            yield f"ring {number} cannot have {depth} slots"
    if added > problem.spare_bytes:
        yield f"the rings need {added} more bytes, of {problem.spare_bytes}"


def timing_faults(problem: Problem, timing: Timing) -> Iterator[str]:
    """What breaks any rule of the model."""
    yield from order_faults(problem, timing.order)
    yield from register_faults(problem, timing.order)
    yield from _memory_faults(problem, timing)
    if max(timing.stages) >= problem.stages:
        yield f"there are more than {problem.stages} stages"
    starts, ends, interval = timing.starts, timing.ends, timing.interval
    for edge in problem.edges:
        rounds = timing.stages[edge.target] + edge.distance - timing.stages[edge.source]
        if starts[edge.target] + rounds * interval < ends[edge.source] + edge.latency:
            yield f"node {edge.target} starts before the result of node {edge.source} is ready"
    busy: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for node, task in enumerate(problem.tasks):
        if starts[node] < 0 or ends[node] > interval or ends[node] - starts[node] < task.cycles:
            yield f"node {node} does not fit its time"
        spells, clock = [], starts[node]
        for unit, cycles in task.units:
            spells.append((unit, clock, clock := clock + cycles))
        if task.kind == "issue":
            done = timing.runs[node] + task.product
            spells.append((TENSOR, timing.runs[node], done))
            if timing.runs[node] < starts[node] or done - ends[node] > task.queued:
                yield f"product {node} does not run when it is issued"
            if starts[node + 1] < done + problem.product_latency:
                yield f"product {node} retires before it is done"
        for base in (0, interval):
            busy["a group"].append((base + starts[node], base + ends[node]))
            for group in range(problem.groups):
                delay = base + group * interval // problem.groups
                for unit, start, end in spells:
                    busy[unit].append((start + delay, end + delay))
    for unit, times in busy.items():
        if any(second[0] < first[1] for first, second in pairwise(sorted(times))):
            yield f"two things use {unit} at once"
    runs = [timing.runs[node] for node in timing.order.sequence if problem.tasks[node].kind == "issue"]
    if runs != sorted(runs):
        yield "products do not run in the order of issue"
