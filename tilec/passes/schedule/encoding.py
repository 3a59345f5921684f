"""The constraints on a schedule at one interval, as SMT-LIB text, which z3 reads far faster than it builds terms.

With the interval fixed, all arithmetic is difference logic. Time 0 is the loop's back edge: each task has a start `s`
and an end `e` within the round, a stage, and the time `t = s + stage * interval` within its own trip.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import combinations, combinations_with_replacement, product
from typing import NamedTuple

from tilec.passes.schedule.problem import STAGES, TENSOR, Problem


class Hold(NamedTuple):
    """A unit is busy for `cycles`, from `offset` after the variable `start`."""

    unit: str
    start: str
    offset: int
    cycles: int


def after(later: str, earlier: str, gap: int = 0) -> str:
    return f"(>= (- {later} {earlier}) {gap if gap >= 0 else f'(- {-gap})'})"


def exactly(later: str, earlier: str, gap: int) -> str:
    return f"(and {after(later, earlier, gap)} {after(earlier, later, -gap)})"


def disjoint(a: Hold, b: Hold, shift: int) -> str:
    """Says that `a` does not meet `b`, when that is moved `shift` later."""
    lead = b.offset + shift - a.offset
    return f"(or {after(b.start, a.start, a.cycles - lead)} {after(a.start, b.start, b.cycles + lead)})"


def holds(problem: Problem, suffix: str = "") -> Iterator[Hold]:
    for i, task in enumerate(problem.tasks):
        if task.product:
            yield Hold(TENSOR, f"r{i}{suffix}", 0, task.product)
        offset = 0
        for unit, cycles in task.units:
            yield Hold(unit, f"s{i}{suffix}", offset, cycles)
            offset += cycles


def _precedes(a: int, b: int) -> str:
    return f"b{a}_{b}" if a < b else f"(not b{b}_{a})"


def _at_most(limit: int, weighted: Iterable[tuple[int, str]]) -> str:
    terms = list(weighted)
    if sum(weight for weight, _ in terms) <= limit:
        return "true"
    if limit < 0:
        return "false"
    return f"((_ pble {limit} {' '.join(str(weight) for weight, _ in terms)}) {' '.join(term for _, term in terms)})"


def _times(problem: Problem, interval: int) -> Iterator[str]:
    for i, task in enumerate(problem.tasks):
        yield from (after(f"s{i}", "zero"), after("span", f"e{i}"))
        yield f"(or {' '.join(f'in{i}_{stage}' for stage in range(STAGES))})"
        for stage in range(STAGES):
            yield f"(=> in{i}_{stage} {exactly(f't{i}', f's{i}', stage * interval)})"
        if task.kind == "issue":
            yield from (after(f"e{i}", f"s{i}", task.cycles), after(f"r{i}", f"s{i}"))
            yield after(f"e{i}", f"r{i}", task.product - task.queued)
            yield after(f"s{i + 1}", f"r{i}", task.product + problem.product_latency)
        else:
            yield exactly(f"e{i}", f"s{i}", task.cycles)
    yield after("zero", "span", -interval)
    for source, target, distance, latency in problem.edges + problem.reuses:
        yield after(f"t{target}", f"t{source}", problem.tasks[source].cycles + latency - distance * interval)
    for (a, b), stage in product(problem.together, range(STAGES)):
        yield f"(= in{a}_{stage} in{b}_{stage})"


def _exclusions(problem: Problem, interval: int) -> Iterator[str]:
    tasks = problem.tasks
    for a, b in combinations(range(len(tasks)), 2):
        yield f"(ite b{a}_{b} {after(f's{b}', f'e{a}')} {after(f's{a}', f'e{b}')})"
        if tasks[a].kind == tasks[b].kind == "issue":
            ways = after(f"r{b}", f"r{a}", tasks[a].product), after(f"r{a}", f"r{b}", tasks[b].product)
            yield f"(ite b{a}_{b} {' '.join(ways)})"
            yield f"(= b{a}_{b} b{a + 1}_{b + 1})"
    for one, other in combinations_with_replacement(holds(problem), 2):
        for group in range(1, problem.groups) if one.unit == other.unit else ():
            shift = group * interval // problem.groups
            yield from (disjoint(one, other, shift), disjoint(one, other, -shift))


def _memory(problem: Problem, interval: int) -> Iterator[str]:
    """A slot is busy from its copy's start until the last group's last reader ends."""
    lead = problem.copy_latency + interval - interval // problem.groups
    extra = []
    for k, buffer in enumerate(problem.buffers):
        firsts = [i for i in buffer.readers if problem.tasks[i].kind != "retire"]
        lasts = [i for i in buffer.readers if problem.tasks[i].kind != "issue"]
        for depth in range(buffer.depth, buffer.limit + 1):
            for first, last in product(firsts, lasts):
                fits = after(f"t{first}", f"t{last}", problem.tasks[last].cycles + lead - depth * interval)
                yield fits if depth == buffer.limit else f"(or over{k}_{depth} {fits})"
        extra += [(buffer.slot_bytes // 1024, f"over{k}_{depth}") for depth in range(buffer.depth, buffer.limit)]
    yield _at_most(problem.spare_bytes // 1024, extra)


def register_limit(problem: Problem, limit: int) -> str:
    """No tile outlives an interval, so it is live just where the round passes from its maker to a user."""

    def between(maker: int, node: int, user: int) -> str:
        if node == maker or user == maker:
            return "true"
        if node == user:
            return "false"
        first, second, third = _precedes(maker, node), _precedes(node, user), _precedes(user, maker)
        return f"(or (and {first} {second}) (and {second} {third}) (and {third} {first}))"

    def live(node: int) -> Iterator[tuple[int, str]]:
        for tile in problem.tiles:
            ways = ["true"] if node in tile.copiers else [between(tile.maker, node, user) for user, _ in tile.users]
            yield tile.registers, f"(or false {' '.join(ways)})"

    makers = dict.fromkeys(tile.maker for tile in problem.tiles)
    return f"(and true {' '.join(_at_most(limit, live(node)) for node in makers)})"


def stage_limit(problem: Problem, last: int) -> str:
    later = product(range(len(problem.tasks)), range(last + 1, STAGES))
    return f"(not (or false {' '.join(f'in{i}_{stage}' for i, stage in later)}))"


def span_limit(cycles: int) -> str:
    return after("zero", "span", -cycles)


def script(integers: Iterable[str], booleans: Iterable[str], constraints: Iterable[str]) -> str:
    lines = [f"(declare-const {name} Int)" for name in integers]
    lines += [f"(declare-const {name} Bool)" for name in booleans]
    return "\n".join(lines + [f"(assert {constraint})" for constraint in constraints])


def encode(problem: Problem, interval: int) -> str:
    nodes = range(len(problem.tasks))
    integers = ["zero", "span", *(f"{letter}{i}" for i in nodes for letter in "setr")]
    booleans = [f"in{i}_{stage}" for i in nodes for stage in range(STAGES)]
    booleans += [f"b{a}_{b}" for a, b in combinations(nodes, 2)]
    booleans += [f"over{k}_{d}" for k, buffer in enumerate(problem.buffers) for d in range(buffer.depth, buffer.limit)]
    rules = [*_times(problem, interval), *_exclusions(problem, interval), *_memory(problem, interval)]
    return script(
        integers,
        booleans,
        [*rules, stage_limit(problem, problem.stages - 1), register_limit(problem, problem.registers)],
    )
