"""Plays an order as the chip would: no times are given, and each unit serves the groups as they come."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Generator
from dataclasses import dataclass
from typing import NamedTuple

from tilec.passes.schedule.order import Order
from tilec.passes.schedule.problem import TENSOR, Problem

WARM_UP, MEASURED, AFTER = 12, 12, 4  # rounds
STREAM = "instructions"


class Spell(NamedTuple):
    """A group's use of a unit, or of its own instruction stream."""

    group: int
    unit: str
    node: int
    round: int
    start: int
    end: int


@dataclass(frozen=True)
class Timeline:
    """The steady state: its mean interval, and the spells of two intervals, timed from the first one's start."""

    interval: int
    spells: tuple[Spell, ...]


class _Machine:
    def __init__(self, problem: Problem, order: Order) -> None:
        self.problem, self.order = problem, order
        self.free: dict[str, int] = defaultdict(int)
        self.gives: list[int] = []
        self.spells: list[Spell] = []
        self.rounds: dict[tuple[int, int], int] = {}

    def occupy(self, group: int, unit: str, node: int, number: int, clock: int, cycles: int) -> int:
        start = max(clock, self.free[unit])
        self.free[unit] = start + cycles
        self.spells.append(Spell(group, unit, node, number, start, start + cycles))
        return start + cycles

    def run(self, group: int) -> Generator[float, None, None]:
        """Yields its clock before each use of something shared, so that the earliest group goes first."""
        problem, order, clock = self.problem, self.order, 0
        ended: dict[tuple[int, int], int] = {}
        retires: dict[int, int] = {}
        slow = [edge for edge in problem.edges if edge.latency]
        for number in range(WARM_UP + MEASURED + AFTER):
            self.rounds[group, number] = clock
            for node in order.sequence:
                task, trip = problem.tasks[node], number - order.stages[node]
                for edge in slow:
                    if edge.target == node:
                        clock = max(clock, ended.get((edge.source, trip - edge.distance), 0) + edge.latency)
                if order.turn and node == order.turn[0] and (mine := number * problem.groups + group):
                    while len(self.gives) < mine:
                        yield float("inf")
                    clock = max(clock, self.gives[-1])
                start = clock = max(clock, retires.get(node, 0))
                for unit, cycles in task.units:
                    yield clock
                    clock = self.occupy(group, unit, node, number, clock, cycles)
                clock += task.cycles - sum(cycles for _, cycles in task.units)
                if task.product:
                    yield start
                    done = self.occupy(group, TENSOR, node, number, start, task.product)
                    clock, retires[node + 1] = max(clock, done - task.queued), done + problem.product_latency
                if order.turn and node == order.turn[1]:
                    self.gives.append(clock)
                ended[node, trip] = clock
                self.spells.append(Spell(group, STREAM, node, number, start, clock))


def play(problem: Problem, order: Order) -> Timeline:
    machine = _Machine(problem, order)
    runners = {group: machine.run(group) for group in range(problem.groups)}
    clocks = dict.fromkeys(runners, 0.0)
    while clocks:
        group = min(clocks, key=clocks.__getitem__)
        clock, gives = next(runners[group], None), len(machine.gives)
        if clock is None:
            del clocks[group]
        else:
            clocks[group] = clock
        if clocks.get(gives % problem.groups) == float("inf"):
            clocks[gives % problem.groups] = machine.gives[-1]
    origin = machine.rounds[0, WARM_UP]
    interval = max(machine.rounds[g, WARM_UP + MEASURED] - machine.rounds[g, WARM_UP] for g in runners) // MEASURED
    spells = [
        spell._replace(round=spell.round - WARM_UP, start=spell.start - origin, end=spell.end - origin)
        for spell in machine.spells
        if spell.end > origin and spell.start < origin + 2 * interval
    ]
    return Timeline(interval, tuple(spells))
