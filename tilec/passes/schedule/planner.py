"""Chooses among source order and the solver's schedules, by playing each at several costs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, takewhile
from math import ceil

from tilec.errors import InternalError
from tilec.ir.core import Kernel
from tilec.passes.context import Context
from tilec.passes.facts import Facts
from tilec.passes.guards import guardable
from tilec.passes.schedule.body import Body, Declined
from tilec.passes.schedule.checker import order_faults, peak_registers, timing_faults, turn_blocks
from tilec.passes.schedule.graph import build_problem, lower_bound
from tilec.passes.schedule.notes import Figures, note_solved
from tilec.passes.schedule.order import Order, shadowed_source_order, source_order
from tilec.passes.schedule.pricing import price
from tilec.passes.schedule.problem import Problem
from tilec.passes.schedule.solver import solve
from tilec.passes.schedule.tidying import interruptions, tidied, uninterrupted
from tilec.passes.schedule.timeline import play
from tilec.passes.schedule.wide import wide_interval
from tilec.targets.costs import costs_of

MOST_NODES = 40
# One warp rarely issues on every cycle. The solver works at the middle factor, and all three judge its answers.
VECTOR_FACTORS = (1.0, 1.5, 2.0)
# How much better an order must play than source order, than a plainer solution, and with turns than without.
GAIN, TIE_GAIN, TURN_GAIN = 0.03, 0.01, 0.05
# Work between two issues looks free in the model, but on the chip it costs about this many times its own length.
INTERRUPTION = 2


def problems_of(body: Body, kernel: Kernel, spare_bytes: int, context: Context) -> list[Problem]:
    """The loop at each of `VECTOR_FACTORS`."""
    costs, facts = costs_of(context.target), Facts(kernel)
    tasks = [price(body, node, costs, lambda op: guardable(op, facts)) for node in body.nodes]
    nominal = build_problem(body, tasks, costs, kernel.warps // 4, spare_bytes, context.options.stages)

    def slowed(factor: float) -> Problem:
        slow = [replace(t, cycles=ceil(t.cycles * factor)) if t.kind == "vector" else t for t in nominal.tasks]
        return replace(nominal, tasks=tuple(slow))

    return [slowed(factor) for factor in VECTOR_FACTORS]


def _with_turns(problem: Problem, order: Order) -> Iterator[Order]:
    for kind, run in groupby(order.sequence, lambda node: problem.tasks[node].kind):
        if kind == "issue" and problem.groups > 1:
            nodes = list(run)
            yield replace(order, turn=(nodes[0], nodes[-1]))


def _tightened(problem: Problem, order: Order) -> Order:
    """For products that run alone, leaves only the work on one's result between its end and the next one's issue."""
    held = replace(order, holds_slots=True)
    depths = [(buffer, held.slots_held(buffer.readers) + 1) for buffer in problem.buffers]  # one more is being filled
    added = sum(max(depth - buffer.depth, 0) * buffer.slot_bytes for buffer, depth in depths)
    if added > problem.spare_bytes or any(depth > buffer.limit for buffer, depth in depths):
        return order
    before = takewhile(lambda node: problem.tasks[node].kind != "issue", order.sequence)
    early = [node for node in before if not order.stages[node]]
    waits = any(edge.target in early and edge.source not in early for edge in problem.edges + problem.reuses)
    if not waits and not any(problem.tasks[node].barrier for node in early):
        held = replace(held, sequence=tuple(dict.fromkeys([*early, *order.sequence])))
    return _staggered(problem, held)


def _staggered(problem: Problem, order: Order) -> Order:
    """The groups take turns from the wait for one product to the issue of the next.

    The tensor core serves groups an instruction at a time, so those that start in step finish in step, and then it
    idles while they all add. `play` serves whole products, and cannot see that.
    """
    kinds = [problem.tasks[node].kind for node in order.sequence]
    retire, issue = kinds.index("retire"), kinds.index("issue")
    staggered = replace(order, turn=(order.sequence[retire], order.sequence[issue]))
    between = sum(problem.tasks[node].cycles for node in order.sequence[retire + 1 : issue])
    hidden = 0 < between <= (problem.groups - 1) * problem.tasks[order.sequence[issue]].product
    return staggered if hidden and not turn_blocks(problem, staggered) else order


def _best(problems: Sequence[Problem], orders: Sequence[Order], gain: float) -> Order:
    """The first order, unless a later one plays better by this share."""
    best, shortest = orders[0], float("inf")
    for order in orders:
        cycles = sum(play(problem, order).interval for problem in problems)
        cycles += INTERRUPTION * sum(p.tasks[node].cycles for p in problems for node in interruptions(p, order))
        if cycles < shortest * (1 - gain):
            best, shortest = order, cycles
    return best


def solved_order(
    body: Body, kernel: Kernel, spare_bytes: int, context: Context, fits: Callable[[Order], bool]
) -> Order | None:
    """The order to expand, or None where source order is as good."""
    if len(body.nodes) > MOST_NODES:
        raise Declined(f"it has {len(body.nodes)} nodes, and the solver takes at most {MOST_NODES}")
    problems, source = problems_of(body, kernel, spare_bytes, context), source_order(len(body.nodes))
    bound, resource = lower_bound(problems[1])
    solution = solve(problems[1], bound)
    if not solution.timings and (peak := peak_registers(problems[1], source)) > problems[1].registers:
        # Registers are short in any order, so trips do not overlap, and none is taken that source order does not take.
        problems = [replace(problem, registers=peak, stages=1) for problem in problems]
        solution = solve(problems[1], bound)
    nominal, problem, _ = problems
    if not solution.timings:
        raise Declined("no schedule fits the registers" if solution.proved else "the solver's budget ran out")
    found = [tidied(problem, timing.order) for timing in solution.timings]
    ties = dict.fromkeys([*(tidied(problem, uninterrupted(problem, order)) for order in found), *found])
    fitting = list(filter(fits, ties))
    fewest = min((peak_registers(problem, order) for order in fitting), default=0)
    allowed = [order for order in fitting if not context.frugal or peak_registers(problem, order) == fewest]
    order = _best(problems, [source, _best(problems, allowed or [source], TIE_GAIN)], GAIN)
    turns = list(_with_turns(problem, order)) if order is not source else []
    order = _best(problems, [order, *turns], TURN_GAIN)
    # The model cannot tell these from its choice, so they are left to the tuner.
    others = [o for o in (*fitting, *turns) if o not in (order, source) and not any(order_faults(problem, o))]
    if context.options.tie and context.options.tie <= len(others):
        order = others[context.options.tie - 1]
    faults = [fault for timing in solution.timings for fault in timing_faults(problem, timing)]
    if faults := faults + list(order_faults(problem, order)):
        raise InternalError(f"{body.loop.location}: the checker rejects the loop's schedule: {faults[0]}")
    interval = solution.timings[0].interval
    figures = Figures(
        interval=interval,
        lower_bound=bound,
        binding_resource=resource,
        proved_optimal=solution.proved,
        played_interval=play(problem, order).interval,
        source_interval=play(problem, source).interval,
        vector_factor=VECTOR_FACTORS[1],
        tile_registers=peak_registers(problem, order),
        fewest_registers=fewest,
        wide_interval=wide_interval(problem, bound, interval) if context.options.schedule == "wide" else None,
        ties=len(others),
    )
    chosen = shadowed_source_order(body) if order is source else order
    chosen = _tightened(problem, chosen) if chosen and chosen.alone else chosen
    timeline, groups = play(nominal, order), kernel.warps // 4
    note_solved(context, body, chosen or order, figures, timeline, groups, is_source=order is source)
    return chosen
