"""The search: the shortest interval, and then among its schedules the one that has most time to spare."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from math import ceil
from typing import TypeVar

import z3

from tilec.passes.schedule.encoding import encode, register_limit, span_limit, stage_limit
from tilec.passes.schedule.problem import STAGES, Problem, Timing

# In z3's own count of steps, never the clock, so that every build finds the same schedule.
QUERY_BUDGET, SEARCH_BUDGET = 600_000, 4_000_000
SPARSE, DENSE = 1, 3  # z3's two engines for difference logic
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Solution:
    """`timings` have the same interval, and are the ties worth comparing. Without any, nothing fits."""

    timings: tuple[Timing, ...]
    proved: bool


class Session:
    """Queries that share a budget. Its own context keeps earlier searches from changing the answers."""

    def __init__(self, engine: int) -> None:
        self.context, self.engine, self.spent, self.gave_up = z3.Context(), engine, 0, False

    def ask(self, text: str) -> z3.ModelRef | None:
        if self.spent >= SEARCH_BUDGET:
            self.gave_up = True
            return None
        solver = z3.SimpleSolver(ctx=self.context)
        solver.set("rlimit", QUERY_BUDGET, "arith.solver", self.engine, "auto_config", False, "relevancy", 0)
        solver.from_string(text)
        answer = solver.check()
        self.spent = solver.statistics().get_key_value("rlimit count")
        self.gave_up |= answer == z3.unknown
        return solver.model() if answer == z3.sat else None


def least(attempt: Callable[[int], Answer | None], low: int, high: int, step: int) -> tuple[int, Answer] | None:
    """The least multiple of `step` from `low` on that has an answer: by strides that grow, and then by halves."""
    failed, stride = ceil(low / step) - 1, 1
    while (best := attempt((found := failed + stride) * step)) is None:
        if found * step >= high:
            return None
        failed, stride = found, max(2 * stride, found // 8)
    while found - failed > 1:
        middle = (failed + found) // 2
        if (answer := attempt(middle * step)) is None:
            failed = middle
        else:
            found, best = middle, answer
    return found * step, best


def _read(problem: Problem, interval: int, model: z3.ModelRef) -> Timing:
    values = {name.name(): model[name] for name in model.decls()}
    nodes = range(len(problem.tasks))

    def times(letter: str) -> tuple[int, ...]:
        zero = values["zero"].as_long()
        return tuple(values[f"{letter}{i}"].as_long() - zero if f"{letter}{i}" in values else 0 for i in nodes)

    stages = tuple((time - start) // interval for time, start in zip(times("t"), times("s")))
    depths = tuple(
        next(d for d in range(buffer.depth, buffer.limit + 1) if not z3.is_true(values.get(f"over{k}_{d}")))
        for k, buffer in enumerate(problem.buffers)
    )
    return Timing(interval, stages, times("s"), times("e"), times("r"), depths)


@lru_cache(maxsize=256)
def solve(problem: Problem, bound: int) -> Solution:
    session = Session(SPARSE)
    text = lru_cache(lambda interval: encode(problem, interval))

    def attempt(interval: int, *limits: str) -> Timing | None:
        model = session.ask(text(interval) + "".join(f"(assert {limit})" for limit in limits))
        return None if model is None else _read(problem, interval, model)

    serial = sum(task.cycles + task.product + problem.product_latency for task in problem.tasks)
    serial += sum(edge.latency for edge in problem.edges) + problem.copy_latency
    shortest = least(attempt, bound, problem.groups * serial, 8 * problem.groups)
    if shortest is None:
        return Solution((), not session.gave_up)
    (interval, timing), proved = shortest, not session.gave_up

    # Fewer stages need less code, and a shorter span lets vector work run late without delaying the next round.
    timings: list[Timing] = []
    busy, step = sum(task.cycles for task in problem.tasks), max(interval // 48, 1)
    for last in range(STAGES):
        stages = stage_limit(problem, last)
        ceiling = max(timings[-1].ends) - 2 * step if timings else interval
        best = attempt(interval, stages, span_limit(ceiling))
        if best is None:
            continue
        failed = busy - 1
        while max(best.ends) - failed > step:
            middle = (failed + max(best.ends)) // 2
            tighter = attempt(interval, stages, span_limit(middle))
            best, failed = (tighter, failed) if tighter else (best, middle)
        # Registers to spare are worth a little of the span.
        span = span_limit(min(max(best.ends) + step, interval))
        limit = min(problem.registers, sum(tile.registers for tile in problem.tiles))
        while (limit := limit - 16) > 0 and (leaner := attempt(interval, stages, span, register_limit(problem, limit))):
            best = leaner
        timings.append(best)
    return Solution(tuple(timings or [timing]), proved)
