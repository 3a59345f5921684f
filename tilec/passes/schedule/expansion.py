"""Turns an order into IR: a prologue, the rotated loop and a drain, with counted waits and releases."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import groupby

from tilec.ir import ops
from tilec.ir.builder import Builder
from tilec.ir.core import Block, Op, Value
from tilec.ir.rewriting import clone, inputs, rewrite
from tilec.ir.types import PendingType
from tilec.passes.schedule.body import VIEWS, Body, is_product
from tilec.passes.schedule.order import Order

# A value of the loop's body, in the trip that lies so many before a frame's own.
Version = tuple[Value, int]


def _is_zero(value: Value) -> bool:
    while isinstance(value.producer, (*VIEWS, ops.Relayout)):
        value = value.producer.tile
    return isinstance(value.producer, ops.Constant) and value.producer.value == 0


def _issue(builder: Builder, product: ops.Dot, renamed: dict[Value, Value], alone: bool = False) -> Value:
    issue = ops.Issue(**{name: getattr(product, name) for name in product.operand_fields + product.attribute_fields})
    issue.map_operands(lambda value: renamed.get(value, value))
    if issue.accumulator and _is_zero(issue.accumulator):
        issue.accumulator = None
    issue.location, issue.result.layout, issue.alone = product.location, product.result.layout, alone
    return builder(issue)


def _wait(builder: Builder, products: Sequence[Value], in_flight: int, pinned: bool = False) -> tuple[Value, ...]:
    results = builder.add(ops.Wait(tuple(products), in_flight, pinned)).results
    for result, product in zip(results, products):
        result.layout = product.layout
    return results


def wait_at_once(op: Op, builder: Builder) -> Value | None:
    """The rule that gives source order."""
    return _wait(builder, [_issue(builder, op, {})], 0)[0] if is_product(op) else None


class _Frame:
    """Straight-line rounds: the prologue, the rotated loop's body, or the drain.

    `trip` makes the index of the trip at some lag, and `inherit` gives a version from before the frame began.
    """

    def __init__(
        self,
        body: Body,
        order: Order,
        trip: Callable[[Builder, int], Value],
        inherit: Callable[[Version], Value],
        in_flight: Sequence[Version] = (),
    ) -> None:
        self.body, self.order, self.trip, self.inherit = body, order, trip, inherit
        self.ops: list[Op] = []
        self.builder = Builder(self.ops, body.loop.location)
        self.made: dict[Version, Value] = {}
        self.in_flight = list(in_flight)
        self.chained: set[Value] = set()
        self.brackets = [(slot, *order.ends(slot.readers)) for slot in body.slots]

    def find(self, value: Value, lag: int) -> Value:
        body = self.body
        if (value, lag) in self.made:
            return self.made[value, lag]
        if value in body.next and lag < self.order.last_stage:
            return self.find(body.next[value], lag + 1)
        if value is body.trip:
            self.made[value, lag] = self.trip(self.builder, lag)
        elif value.producer in body.recomputed:
            self._recompute(value.producer, lag)
        elif value in body.next or value.producer in body.node_of or value.producer in body.slot_of:
            self.made[value, lag] = self.inherit((value, lag))
        else:
            return value
        return self.made[value, lag]

    def _recompute(self, op: Op, lag: int) -> None:
        # No recursion: an index may be thousands of ops deep.
        stack = [op]
        while stack:
            missing = [
                value.producer
                for value in inputs(stack[-1])
                if value.producer in self.body.recomputed and (value, lag) not in self.made
            ]
            if missing:
                stack.append(missing[0])
            else:
                self._copy([stack.pop()], lag)

    def _copy(self, run: Sequence[Op], lag: int) -> None:
        """Copies ops side by side, after whatever they need."""
        own = {result for op in run for result in op.results}
        renamed = {value: self.find(value, lag) for op in run for value in inputs(op) if value not in own}
        for op in run:
            twin = self.builder.add(clone(op, renamed))
            self.made.update({(old, lag): new for old, new in zip(op.results, twin.results)})

    def run(self, stages: range, shift: int, turn: tuple[int, int] | None = None) -> None:
        """One round, of the nodes in these stages, each at a lag of its stage plus `shift`."""
        nodes = [node for node in self.order.sequence if self.order.stages[node] in stages]
        holds, previous = self.order.holds_slots, None
        exits: list[tuple[list[Op], int]] = []

        def enter(node: int) -> None:
            for slot, first, _ in self.brackets:
                if node == first:
                    self._copy(slot.entry, self.order.stages[node] + shift)

        def leave() -> None:
            while exits:
                self._copy(*exits.pop(0))

        for node in nodes if holds else ():
            enter(node)
        for kind, neighbours in groupby(nodes, lambda node: self.body.nodes[node].kind):
            steps = [(node, self.order.stages[node] + shift) for node in neighbours]
            if kind == "retire":
                if turn and steps[0][0] == turn[0]:
                    self.builder.add(ops.Turn("take"))
                pinned = previous == "vector" and not holds
                self._retire([(self.body.nodes[node].ops[0].result, lag) for node, lag in steps], pinned)
            previous = kind
            for node, lag in steps:
                if not holds:
                    enter(node)
                if kind != "retire":
                    if turn and node == turn[0]:
                        self.builder.add(ops.Turn("take"))
                    self._start(self.body.nodes[node].ops, lag)
                if turn and node == turn[1]:
                    self.builder.add(ops.Turn("give"))
                exits += [([slot.exit], lag) for slot, _, last in self.brackets if node == last and slot.exit]
                if kind == "issue" or not holds:
                    leave()
        leave()

    def _start(self, run: Sequence[Op], lag: int) -> None:
        for op in run:
            if not is_product(op):
                self._copy([op], lag)
                continue
            renamed = {value: self.find(value, lag) for value in op.operands}
            self.chained.update(value for value in renamed.values() if isinstance(value.type, PendingType))
            self.made[op.result, lag] = _issue(self.builder, op, renamed, self.order.alone)
            self.in_flight.append((op.result, lag))

    def _retire(self, versions: list[Version], pinned: bool) -> None:
        # A product that a later one has taken as its accumulator has no value of its own.
        kept = [version for version in versions if self._is_last_link(version)]
        del self.in_flight[: max(map(self.in_flight.index, versions)) + 1]
        self.builder.location = (versions[-1][0].producer or self.body.loop).location
        self.made.update(zip(kept, _wait(self.builder, [self.find(*v) for v in kept], len(self.in_flight), pinned)))
        self.builder.location = self.body.loop.location

    def _is_last_link(self, version: Version) -> bool:
        value, lag = version
        if version in self.made:
            return self.made[version] not in self.chained
        # It was issued before this frame. Then only a product of its own trip can have taken it unseen.
        takers = (op.result for op in self.body.placed if is_product(op) and op.accumulator is value)
        return not any((taker, lag) in self.in_flight for taker in takers)


def _pipeline(body: Body, order: Order, builder: Builder) -> list[Value]:
    """The code for counts of at least the last stage."""
    loop, depth = body.loop, order.last_stage
    initial = dict(zip(body.next, loop.initial))

    def offset(at: Builder, value: Value, by: int) -> Value:
        return at.apply("add" if by > 0 else "sub", value, abs(by)) if by else value

    prologue = _Frame(body, order, lambda at, lag: at.constant(depth - lag, loop.count.dtype), lambda v: initial[v[0]])
    for done in range(depth):
        prologue.run(range(done + 1), depth - done)

    carried: dict[Version, tuple[Value, Value, Value]] = {}  # initial value, argument and result

    def carry(version: Version) -> tuple[Value, Value, Value]:
        if version not in carried:
            first, layout = prologue.find(*version), version[0].layout
            carried[version] = first, Value(first.type, None, layout), Value(first.type, None, layout)
        return carried[version]

    index = Value(body.trip.type)
    flying = prologue.in_flight
    steady = _Frame(body, order, lambda at, lag: offset(at, index, depth - lag), lambda v: carry(v)[1], flying)
    steady.run(range(depth + 1), 0, order.turn)
    drain = _Frame(body, order, lambda at, lag: offset(at, loop.count, -lag), lambda v: carry(v)[2], flying)
    for done in range(depth):
        drain.run(range(done + 1, depth + 1), -done)
    results = [drain.find(argument, 0) for argument in body.next]

    yields: list[Value] = []
    while len(yields) < len(carried):  # a version that is two rounds old brings in the one between
        value, lag = list(carried)[len(yields)]
        yields.append(steady.find(body.next[value], lag) if value in body.next else steady.find(value, lag - 1))
    builder.ops += prologue.ops
    block = Block([index, *(argument for _, argument, _ in carried.values())], steady.ops, yields)
    rotated = ops.For(offset(builder, loop.count, -depth), tuple(first for first, _, _ in carried.values()), block)
    rotated.results = tuple(result for _, _, result in carried.values())
    for result in rotated.results:
        result.producer = rotated
    builder.add(rotated)
    builder.ops += drain.ops
    return results


def _short_loop(loop: ops.For, depth: int, builder: Builder) -> Sequence[Value]:
    """The code for counts below the last stage."""
    if depth > 1:
        twin = builder.add(clone(loop, {}))
        rewrite(twin.body, wait_at_once)
        return twin.results
    # Fresh copies, so that the other path need not fill registers that it never reads.
    return [builder(clone(v.producer, {})) if isinstance(v.producer, ops.Broadcast) else v for v in loop.initial]


def expand(body: Body, order: Order, builder: Builder) -> Sequence[Value]:
    """Builds the loop in this order, deepens its rings to suit, and gives the values that replace its results."""
    loop, depth = body.loop, order.last_stage
    for slot in body.slots:
        slot.ring.depth = max(slot.ring.depth, order.slots_held(slot.readers))
    known = loop.count.producer
    if not depth or (isinstance(known, ops.Constant) and known.value >= depth):
        return _pipeline(body, order, builder)
    long_enough = builder.apply("ge", loop.count, depth)
    with builder.block() as then:
        then.yields = _pipeline(body, order, builder)
    with builder.block() as otherwise:
        otherwise.yields = list(_short_loop(loop, depth, builder))
    results = builder.add(ops.If(long_enough, then, otherwise)).results
    for result, old in zip(results, loop.results):
        result.layout = old.layout
    return results
