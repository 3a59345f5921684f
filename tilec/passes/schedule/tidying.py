"""Small moves on the solver's orders, which settle what its constraints cannot tell apart."""

from __future__ import annotations

from itertools import pairwise

from tilec.passes.schedule.checker import live_registers, order_faults, register_faults
from tilec.passes.schedule.order import Order
from tilec.passes.schedule.problem import Problem


def _narrowest(problem: Problem, order: Order) -> Order:
    """Puts the back edge where it needs the fewest stages, then where the fewest registers and nodes cross it."""
    valid = [other for other in map(order.rotated, range(len(order.sequence))) if not any(order_faults(problem, other))]
    return min(valid, key=lambda o: (o.last_stage, live_registers(problem, o)[-1], sum(o.stages)), default=order)


def _may_replace(problem: Problem, old: Order, new: Order) -> bool:
    deeper = any(new.slots_held(ring.readers) > old.slots_held(ring.readers) for ring in problem.buffers)
    return not deeper and not any(order_faults(problem, new)) and not any(register_faults(problem, new))


def _one_swap(problem: Problem, order: Order) -> Order | None:
    """Vector work that is side by side goes back to source order, and goes ahead of a wait that it does not need."""
    for at, (first, second) in enumerate(pairwise(order.sequence)):
        one, other = problem.tasks[first], problem.tasks[second]
        inverted = one.kind == "vector" and order.stages[first] == order.stages[second] and first > second
        if other.kind != "vector" or not (inverted or one.kind == "retire"):
            continue
        if any(edge.latency and not {first, second}.isdisjoint(edge[:2]) for edge in problem.edges):
            continue  # the solver placed a load and its use with care
        swapped = Order((*order.sequence[:at], second, first, *order.sequence[at + 2 :]), order.stages)
        if _may_replace(problem, order, swapped):
            return swapped
    return None


def interruptions(problem: Problem, order: Order) -> list[int]:
    """The vector nodes between two issues, with no wait among them. There another group's products can cut in."""
    found: list[int] = []
    gap: list[int] | None = None
    for node in order.sequence if problem.groups > 1 else ():
        if problem.tasks[node].kind != "vector":
            issues = problem.tasks[node].kind == "issue"
            found += gap if issues and gap else []
            gap = [] if issues else None
        elif gap is not None:
            gap.append(node)
    return found


def uninterrupted(problem: Problem, order: Order) -> Order:
    """Moves interruptions ahead of the issues that they follow, as far as that is valid."""
    sequence = list(order.sequence)
    for node in interruptions(problem, order):
        while (at := sequence.index(node)) and problem.tasks[sequence[at - 1]].kind == "issue":
            moved = [*sequence[: at - 1], node, sequence[at - 1], *sequence[at + 1 :]]
            if not _may_replace(problem, order, Order(tuple(moved), order.stages)):
                break
            sequence = moved
    return Order(tuple(sequence), order.stages)


def tidied(problem: Problem, order: Order) -> Order:
    order = _narrowest(problem, order)
    while swapped := _one_swap(problem, order):
        order = swapped
    return _narrowest(problem, order)
