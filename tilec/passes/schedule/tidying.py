"""Settles what the model cannot tell apart, by moves that keep each group's work as long as it was."""

from __future__ import annotations

from itertools import pairwise

from tilec.passes.schedule.checker import live_registers, order_faults, register_faults
from tilec.passes.schedule.order import Order
from tilec.passes.schedule.problem import Problem


def _narrowest(problem: Problem, order: Order) -> Order:
    """Puts the back edge where it needs the fewest stages, and then where the fewest registers cross it."""
    valid = [other for other in map(order.rotated, range(len(order.sequence))) if not any(order_faults(problem, other))]
    return min(valid, key=lambda other: (other.last_stage, live_registers(problem, other)[-1]), default=order)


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
        deeper = any(swapped.slots_held(ring.readers) > order.slots_held(ring.readers) for ring in problem.buffers)
        if not deeper and not any(order_faults(problem, swapped)) and not any(register_faults(problem, swapped)):
            return swapped
    return None


def tidied(problem: Problem, order: Order) -> Order:
    order = _narrowest(problem, order)
    while swapped := _one_swap(problem, order):
        order = swapped
    return _narrowest(problem, order)
