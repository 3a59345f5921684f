"""The solver, the checker and the timeline, on a graph written by hand."""

from dataclasses import replace

import pytest

from tilec.passes.schedule import solver
from tilec.passes.schedule.checker import order_faults, peak_registers, timing_faults
from tilec.passes.schedule.graph import lower_bound
from tilec.passes.schedule.order import Order, source_order
from tilec.passes.schedule.problem import TENSOR, Buffer, Edge, Problem, Task, Tile, Timing
from tilec.passes.schedule.timeline import play
from tilec.passes.schedule.wide import wide_interval

FIRST, FIRST_WAIT, WORK, PACK, SECOND, SECOND_WAIT = range(6)
ISSUE, RETIRE = Task("issue", 50, product=512, queued=512), Task("retire", 4)
# Two products, with vector work between them.
PROBLEM = Problem(
    tasks=(ISSUE, RETIRE, Task("vector", 1200, (("SFU", 600),)), Task("vector", 100), ISSUE, RETIRE),
    edges=(*(Edge(i, i + 1) for i in range(5)), Edge(SECOND, SECOND, 1)),
    reuses=(Edge(WORK, FIRST, 1), Edge(PACK, WORK, 1), Edge(SECOND_WAIT, PACK, 1)),
    together=((FIRST, FIRST_WAIT), (SECOND, SECOND_WAIT)),
    tiles=(Tile(64, FIRST, ((WORK, 0),)), Tile(64, WORK, ((PACK, 0),)), Tile(32, PACK, ((SECOND_WAIT, 0),))),
    buffers=(Buffer(32768, 1, 4, (FIRST, FIRST_WAIT)), Buffer(32768, 1, 4, (SECOND, SECOND_WAIT))),
    groups=2,
    registers=100,
    spare_bytes=65536,
    product_latency=64,
    copy_latency=1200,
)
BY_HAND = Timing(
    interval=2048,
    stages=(0, 0, 0, 0, 1, 1),
    starts=(0, 576, 580, 1790, 50, 1780),
    ends=(50, 580, 1780, 1890, 512, 1784),
    runs=(0, 0, 0, 0, 512, 0),
    depths=(2, 2),
)


def solve(problem):
    return solver.solve(problem, lower_bound(problem)[0])


def changed(field, node, value):
    values = list(getattr(BY_HAND, field))
    values[node] = value
    return replace(BY_HAND, **{field: tuple(values)})


def test_the_checker_accepts_a_schedule_made_by_hand():
    assert not list(timing_faults(PROBLEM, BY_HAND))
    assert peak_registers(PROBLEM, BY_HAND.order) == 96


@pytest.mark.parametrize(
    "problem, timing, fault",
    [
        (PROBLEM, replace(BY_HAND, stages=(0,) * 6), "runs before node 3"),
        (PROBLEM, changed("stages", SECOND_WAIT, 2), "parted by the back edge"),
        (PROBLEM, changed("starts", SECOND_WAIT, 500), "do not retire in the order"),
        (PROBLEM, changed("starts", SECOND_WAIT, 1900), "overwrites a tile"),
        (PROBLEM, changed("starts", FIRST_WAIT, 575), "retires before it is done"),
        (PROBLEM, changed("starts", SECOND, 49), "two things use a group"),
        (PROBLEM, changed("runs", SECOND, 511), "two things use tensor core"),
        (PROBLEM, changed("runs", SECOND, 513), "two things use tensor core"),  # the other group's product
        (PROBLEM, changed("ends", SECOND, 511), "does not run when it is issued"),
        (PROBLEM, changed("ends", WORK, 1779), "does not fit its time"),
        (PROBLEM, changed("ends", PACK, 2049), "does not fit its time"),
        (PROBLEM, changed("depths", 0, 1), "ring 0 cannot"),
        (PROBLEM, changed("depths", 0, 3), "more bytes"),
        (replace(PROBLEM, registers=95), BY_HAND, "96 registers"),
        (replace(PROBLEM, edges=(*PROBLEM.edges, Edge(WORK, PACK, 0, 11))), BY_HAND, "is ready"),
    ],
)
def test_the_checker_rejects(problem, timing, fault):
    assert any(fault in found for found in timing_faults(problem, timing))


def test_the_checker_rejects_a_lost_node_and_a_turn_round_a_wait():
    assert "each node once" in next(order_faults(PROBLEM, Order((0, 1, 2, 3, 4, 4), (0,) * 6)))
    assert "could block" in next(order_faults(PROBLEM, replace(BY_HAND.order, turn=(FIRST, WORK))))


def test_the_solver_reaches_the_bound_by_overlapping_trips():
    assert lower_bound(PROBLEM) == (2048, TENSOR)
    solution = solve(PROBLEM)
    assert solution.proved and solution.timings
    for timing in solution.timings:
        assert timing.interval == 2048 and timing.order.last_stage > 0
        assert not list(timing_faults(PROBLEM, timing))
        assert 2048 <= play(PROBLEM, timing.order).interval < play(PROBLEM, source_order(6)).interval


@pytest.mark.parametrize("limit", [{"registers": 64}, {"spare_bytes": 0}])
def test_limits_lengthen_the_interval(limit):
    problem = replace(PROBLEM, **limit)
    for timing in solve(problem).timings or [BY_HAND]:
        assert timing.interval > 2048 and not list(timing_faults(problem, timing))


def test_nothing_fits():
    assert solve(replace(PROBLEM, registers=63)) == solver.Solution((), proved=True)


def test_a_spent_budget_proves_nothing(monkeypatch):
    monkeypatch.setattr(solver, "QUERY_BUDGET", 1)
    assert solver.solve.__wrapped__(PROBLEM, 2048) == solver.Solution((), proved=False)


def test_answers_repeat_whatever_was_solved_before():
    first = solver.solve.__wrapped__(PROBLEM, 2048)
    solve(replace(PROBLEM, groups=1))
    assert solver.solve.__wrapped__(PROBLEM, 2048) == first


def test_turns_never_stall_the_timeline():
    for groups in (2, 3):
        problem = replace(PROBLEM, groups=groups)
        assert play(problem, replace(BY_HAND.order, turn=(FIRST, SECOND))).interval == 1024 * groups


def test_the_wide_search_is_between_the_bound_and_the_shared_body():
    problem = replace(PROBLEM, registers=64)
    shared = solve(problem).timings[0].interval
    assert 2048 <= wide_interval(problem, 2048, shared) < shared
