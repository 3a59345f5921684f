"""The search: the shortest interval, and then among its schedules the one that has most time to spare."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from math import ceil
from typing import TypeVar

import z3

from tilec.passes.schedule.encoding import encode, register_limit, span_limit, stage_limit
from tilec.passes.schedule.problem import Problem, Timing

# In z3's own count of steps, never the clock, so that every build finds the same schedule.
QUERY_BUDGET, SEARCH_BUDGET = 2_000_000, 10_000_000
REGISTER_STEP = 16
SPARSE, DENSE = 1, 3  # z3's two engines for difference logic
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Solution:
    """`timings` have the same interval, and are the ties worth comparing, plainest first. Without any, nothing fits."""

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


class _Search:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.session = problem, Session(SPARSE)
        self.texts: dict[int, str] = {}

    def attempt(self, interval: int, *limits: str) -> Timing | None:
        if interval not in self.texts:
            self.texts[interval] = encode(self.problem, interval)
        model = self.session.ask(self.texts[interval] + "".join(f"(assert {limit})" for limit in limits))
        return None if model is None else _read(self.problem, interval, model)

    def tightest(self, best: Timing, *limits: str) -> Timing:
        """A short span lets vector work run late without delaying the next round."""
        failed = sum(task.cycles for task in self.problem.tasks) - 1
        while max(best.ends) - failed > best.interval / 48:
            middle = (failed + max(best.ends)) // 2
            tighter = self.attempt(best.interval, span_limit(middle), *limits)
            best, failed = (tighter, failed) if tighter else (best, middle)
        return best

    def ties(self, interval: int) -> Iterator[Timing]:
        """For each number of stages, the tightest schedule of the fewest registers, and then the tightest of all."""
        problem, shortest = self.problem, interval + 1
        most = min(problem.registers, sum(tile.registers for tile in problem.tiles))
        for last in range(problem.stages):
            limits = stage_limit(problem, last), span_limit(shortest - 1)
            if (any_tie := self.attempt(interval, *limits)) is None:
                continue
            lean, registers = any_tie, most
            while registers > 0 and (
                leaner := self.attempt(interval, *limits, register_limit(problem, registers - REGISTER_STEP))
            ):
                lean, registers = leaner, registers - REGISTER_STEP
            if registers < most:
                yield (lean := self.tightest(lean, *limits, register_limit(problem, registers)))
            yield (tight := self.tightest(lean, *limits))
            shortest = max(tight.ends) - interval // 24


@lru_cache(maxsize=256)
def solve(problem: Problem, bound: int) -> Solution:
    search = _Search(problem)
    serial = sum(task.cycles + task.product + problem.product_latency for task in problem.tasks)
    serial += sum(edge.latency for edge in problem.edges) + problem.copy_latency
    shortest = least(search.attempt, bound, problem.groups * serial, 8 * problem.groups)
    proved = not search.session.gave_up
    if shortest is None:
        return Solution((), proved)
    search.session = Session(SPARSE)  # so that the ties have a budget of their own
    return Solution(tuple(dict.fromkeys([*search.ties(shortest[0]), shortest[1]])), proved)
