"""The wider search, in which each node's share of the rows picks its own group.

It says what that freedom could gain, and no code is made from its answer. Registers, shared memory and the back edge
are left out, so the gain is an upper limit.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, product

from tilec.passes.schedule.encoding import after, disjoint, exactly, holds, script
from tilec.passes.schedule.problem import STAGES, Problem
from tilec.passes.schedule.solver import DENSE, Session, least

HAND_OVER, BYTES_A_CYCLE, GROUP_THREADS = 100, 64, 128


def _rules(problem: Problem, interval: int) -> Iterator[str]:
    groups = range(problem.groups)
    copies = [(f"{i}_{share}", i, share) for share in groups for i in range(len(problem.tasks))]

    def same_group(a: str, b: str) -> str:
        return f"(or {' '.join(f'(and on{a}_{g} on{b}_{g})' for g in groups)})"

    for name, i, share in copies:
        task = problem.tasks[i]
        yield f"((_ pbeq 1 {'1 ' * problem.groups}) {' '.join(f'on{name}_{g}' for g in groups)})"
        yield from (after(f"s{name}", "zero"), after("zero", f"s{name}", 1 - interval))
        yield f"(or {' '.join(exactly(f't{name}', f's{name}', stage * interval) for stage in range(STAGES + 1))})"
        yield from (after(f"e{name}", f"s{name}", task.cycles), after(f"s{name}", f"e{name}", -interval))
        if task.kind == "issue":
            retire = f"{i + 1}_{share}"
            yield from (after(f"r{name}", f"s{name}"), after(f"s{name}", f"r{name}", -interval))
            yield after(f"e{name}", f"r{name}", task.product - task.queued)
            yield after(f"t{retire}", f"t{name}", task.product + problem.product_latency)
            done = task.product + problem.product_latency
            wrapped = f"(and {after(f's{name}', f's{retire}')} {after(f's{retire}', f'r{name}', done - interval)})"
            yield from (f"(or {after(f's{retire}', f'r{name}', done)} {wrapped})", same_group(name, retire))
    for share, (source, target, distance, latency) in product(groups, problem.edges + problem.reuses):
        a, b = f"{source}_{share}", f"{target}_{share}"
        gap = problem.tasks[source].cycles + latency - distance * interval
        made = source - (problem.tasks[source].kind == "retire")
        moved = sum(tile.registers for tile in problem.tiles if tile.maker == made) * 4 * GROUP_THREADS
        yield after(f"t{b}", f"t{a}", gap)
        yield f"(or {same_group(a, b)} {after(f't{b}', f't{a}', gap + HAND_OVER + moved // BYTES_A_CYCLE)})"
    for (a, _, _), (b, _, _) in combinations(copies, 2):
        ways = (f"(and {after(f's{y}', f'e{x}')} {after(f's{x}', f'e{y}', -interval)})" for x, y in ((a, b), (b, a)))
        yield f"(or (not {same_group(a, b)}) {' '.join(ways)})"
    for one, other in combinations([hold for share in groups for hold in holds(problem, f"_{share}")], 2):
        if one.unit == other.unit:
            yield from (disjoint(one, other, rounds * interval) for rounds in range(-2, 3))


@lru_cache(maxsize=64)
def wide_interval(problem: Problem, bound: int, shared_interval: int) -> int:
    """The shortest interval found, which is the shared body's unless a shorter one is."""
    session, groups = Session(DENSE), range(problem.groups)
    names = [f"{i}_{share}" for share in groups for i in range(len(problem.tasks))]
    integers = ["zero", *(letter + name for name in names for letter in "setr")]
    booleans = [f"on{name}_{group}" for name in names for group in groups]

    def attempt(interval: int) -> bool | None:
        if interval >= shared_interval:
            return True
        return session.ask(script(integers, booleans, _rules(problem, interval))) is not None or None

    shortest = least(attempt, bound, shared_interval, 8 * problem.groups)
    return min(shortest[0], shared_interval) if shortest else shared_interval
