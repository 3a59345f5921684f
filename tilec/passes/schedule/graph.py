"""The dependence graph of a loop's body, and the bound that it sets on the interval."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import networkx as nx

from tilec.ir import ops
from tilec.ir.core import Value
from tilec.ir.rewriting import inputs
from tilec.passes.schedule.body import VIEWS, Body, is_product, keeps_order, within
from tilec.passes.schedule.pricing import registers
from tilec.passes.schedule.problem import STAGES, TENSOR, Buffer, Edge, Problem, Task, Tile
from tilec.targets.costs import Costs

SMALL = 8  # a tile of fewer registers counts as always live
DEEPEST = 4  # the model needs no more slots than this in a ring


def _uses(body: Body) -> Iterator[tuple[int, Value, int, bool]]:
    """Each node's operands: the node, the value, its distance, and whether it is a product's accumulator."""
    for i, node in enumerate(body.nodes):
        for op in node.ops if node.kind != "retire" else ():
            accumulator = op.accumulator if is_product(op) else None
            others = [op.a, op.b] if is_product(op) else inputs(op)
            yield from ((i, value, distance, False) for value, distance in body.origins(others))
            if accumulator:
                yield from ((i, value, distance, True) for value, distance in body.origins([accumulator]))


def _edges(body: Body, costs: Costs) -> tuple[list[Edge], list[tuple[int, int]]]:
    edges = [Edge(i, i + 1) for i, node in enumerate(body.nodes) if node.kind == "issue"]
    together = [(edge.source, edge.target) for edge in edges]
    for user, value, distance, accumulates in _uses(body):
        if value.producer not in body.node_of:
            continue
        maker, product = body.node_of[value.producer], body.nodes[user].ops[0]
        if is_product(value.producer) and not (accumulates and is_product(product) and body.chains(product)):
            maker += 1
        if isinstance(value.producer, ops.Stage):
            together.append((maker, user))  # so its readers retire within the round, before it runs again
        if maker != user or distance:
            edges.append(Edge(maker, user, distance, costs.load_latency * isinstance(value.producer, ops.Load)))
    ordered = [body.node_of[op] for op in body.placed if keeps_order(op)]
    edges += [Edge(first, second) for first, second in pairwise(ordered)]
    edges += [Edge(ordered[-1], ordered[0], 1)] if ordered else []
    return list(dict.fromkeys(edges)), list(dict.fromkeys(together))


def _tiles(body: Body, edges: Sequence[Edge]) -> tuple[list[Tile], list[Edge], int]:
    """The large tiles, the edges that let each have one set of registers, and the registers of all the rest."""
    users: dict[Value, dict[tuple[int, int], None]] = defaultdict(dict)
    for i, node in enumerate(body.nodes):
        if node.kind == "issue":
            users[node.ops[0].result][i + 1, 0] = None
    for user, value, distance, accumulates in _uses(body):
        if distance or value.producer not in body.nodes[user].ops:
            users[value][user + (body.nodes[user].kind == "issue" and not accumulates), distance] = None
    for argument, result in body.next.items():
        if not body.uses[argument] and result.producer in body.node_of:
            users[result][body.node_of[result.producer], 1] = None
    same_trip: nx.DiGraph = nx.DiGraph((edge.source, edge.target) for edge in edges if not edge.distance)
    same_trip.add_nodes_from(range(len(body.nodes)))
    tiles, reuses, fixed = [], [], 0
    for value, uses in users.items():
        if value.producer not in body.node_of:
            while isinstance(value.producer, VIEWS):
                value = value.producer.tile
            fixed += registers(value)
            continue
        maker, farthest = body.node_of[value.producer], max(distance for _, distance in uses)
        if registers(value) < SMALL:
            fixed += registers(value)
        elif farthest > 1 or any(back and user != maker and nx.has_path(same_trip, maker, user) for user, back in uses):
            fixed += registers(value) * (farthest + 1)
        else:
            tiles.append(Tile(registers(value), maker, tuple(uses)))
            reuses += [Edge(user, maker, 1 - distance) for user, distance in uses if user != maker]
            same_trip.add_edges_from((user, maker) for user, distance in uses if distance and user != maker)

    def repacks(user: int, tile: Tile) -> bool:
        made = [other.registers for other in tiles if other.maker == user]
        return body.nodes[user].kind == "vector" and bool(made) and tile.registers not in made

    copied = [tile._replace(copiers=tuple(user for user, _ in tile.users if repacks(user, tile))) for tile in tiles]
    return copied, list(dict.fromkeys(reuses)), fixed


def _in_step(task: Task, groups: int) -> Task:
    """A task that all groups run at once, sharing every unit."""
    units = tuple((unit, cycles * groups) for unit, cycles in task.units)
    cycles = task.cycles + (groups - 1) * max((cycles for _, cycles in task.units), default=0)
    cycles = max(cycles, sum(held for _, held in units))
    return replace(task, cycles=cycles, units=units, product=task.product * groups, queued=task.queued * groups)


def build_problem(
    body: Body, tasks: Sequence[Task], costs: Costs, groups: int, spare_bytes: int, stages: int | None
) -> Problem:
    edges, together = _edges(body, costs)
    tiles, reuses, fixed = _tiles(body, edges)
    buffers = [
        Buffer(slot.bytes, slot.ring.depth, max(stages or DEEPEST, slot.ring.depth), tuple(slot.readers))
        for slot in body.slots
    ]
    accesses = sum(isinstance(op, (ops.Access, ops.Stage)) for each in body.placed for op in within(each))
    fixed += costs.address_registers + min(accesses, 2) * costs.access_registers
    budget = costs.group_registers[groups - 1] - fixed
    # The assembler gives each accumulator one block of registers. Where they must share, overlapping trips spills.
    heads = [
        op for op in body.placed if is_product(op) and not (op.accumulator and is_product(op.accumulator.producer))
    ]
    crowded = sum(registers(op.result) for op in heads) > budget
    in_step = any(task.barrier for task in tasks)
    return Problem(
        tasks=tuple(_in_step(task, groups) if in_step else task for task in tasks),
        edges=tuple(edges),
        reuses=tuple(reuses),
        together=tuple(together),
        tiles=tuple(tiles),
        buffers=tuple(buffers),
        groups=1 if in_step else groups,
        registers=budget,
        spare_bytes=max(spare_bytes, 0),
        product_latency=costs.product_latency,
        copy_latency=costs.copy_latency,
        stages=1 if crowded else STAGES,
    )


def unit_loads(problem: Problem) -> Counter[str]:
    """The cycles that a trip of all groups needs of each unit."""
    loads = Counter({TENSOR: problem.groups * sum(task.product for task in problem.tasks)})
    for task in problem.tasks:
        loads += Counter({unit: problem.groups * cycles for unit, cycles in task.units})
    return loads


def lower_bound(problem: Problem) -> tuple[int, str]:
    """No interval is shorter than this, and the resource that says so."""
    graph: nx.MultiDiGraph = nx.MultiDiGraph()
    for edge in problem.edges + problem.reuses:
        source = problem.tasks[edge.source]
        delay = source.cycles + edge.latency
        if source.kind == "issue" and edge.target == edge.source + 1:
            delay = max(delay, source.product + problem.product_latency)
        graph.add_edge(edge.source, edge.target, delay=delay, distance=edge.distance)

    def closes(interval: int) -> bool:
        def slack(source: int, target: int, parallel: dict) -> int:
            return min(edge.get("distance", 0) * interval - edge.get("delay", 0) for edge in parallel.values())

        return not nx.negative_edge_cycle(graph, slack)

    bounds = unit_loads(problem)
    bounds["a group's instruction stream"] = sum(task.cycles for task in problem.tasks)
    longest = int(graph.size(weight="delay"))
    bounds["a recurrence"] = bisect_left(range(longest + 1), True, key=closes)
    ((resource, cycles),) = bounds.most_common(1)
    return cycles, resource
