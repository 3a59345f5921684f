"""A loop's body, cut into the nodes that a schedule orders."""

from __future__ import annotations

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeGuard

from tilec.ir import ops
from tilec.ir.core import Block, Effect, Op, Value
from tilec.ir.rewriting import all_effects, inputs
from tilec.ir.types import SharedType, TensorType
from tilec.passes.scratch import scratch_bytes
from tilec.passes.shared_memory import slot_bytes

Kind = Literal["issue", "retire", "vector"]
RING_OPS = (ops.PutEnter, ops.PutExit, ops.GetEnter, ops.GetExit)
VIEWS = (ops.Broadcast, ops.Reshape, ops.Transpose)
INDEX_OPS = (ops.Iota, ops.Elementwise, ops.Convert, ops.Pad, *VIEWS)


class Declined(Exception):
    """Why a loop stays in source order."""


@dataclass(eq=False)
class Node:
    """Ops that run together. A product is two nodes that share its op: the issue, and straight after it the retire."""

    kind: Kind
    ops: list[Op]


@dataclass(eq=False)
class Slot:
    """A trip's use of a ring. It is entered just before its first reader, and left just after its last."""

    ring: ops.Ring
    entry: list[Op]  # from PutEnter to GetEnter
    exit: Op | None = None
    readers: list[int] = field(default_factory=list)

    @property
    def bytes(self) -> int:
        """What one more slot takes, with its alignment."""
        return slot_bytes(self.ring)


def is_product(op: Op | None) -> TypeGuard[ops.Dot]:
    return type(op) is ops.Dot and op.unit == "wgmma"


def within(op: Op) -> Iterator[Op]:
    """An op, and everything inside it."""
    return Block(ops=[op]).walk()


def keeps_order(op: Op) -> bool:
    """Whether an op touches something that can change, other than a shared tile."""
    for inner in within(op):
        if isinstance(inner, ops.Access):
            assert isinstance(inner.tensor.type, TensorType)
            if inner.tensor.type.access != "in":
                return True
        elif inner.effects and not isinstance(inner, (ops.Stage, ops.Read, *RING_OPS)):
            return True
    return False


class Body:
    """`nodes` are in source order. Ops in `recomputed` belong to none: they are made again wherever they are needed."""

    def __init__(self, loop: ops.For) -> None:
        self.loop = loop
        self.trip, *carried = loop.body.args
        self.next = dict(zip(carried, loop.body.yields))
        if any(isinstance(value.type, SharedType) for value in carried):
            raise Declined("it carries a shared tile")
        self.slots = self._find_slots()
        self.uses = Counter(value for op in loop.body.ops for value in inputs(op)) + Counter(loop.body.yields)
        self.recomputed = self._find_recomputed()
        for slot in self.slots:
            slot.entry = [op for op in slot.entry if op not in self.recomputed]
        self.slot_of = {op: slot for slot in self.slots for op in (*slot.entry, slot.exit)}
        self.placed = [op for op in loop.body.ops if op not in self.recomputed and op not in self.slot_of]
        self.nodes = self._cut()
        # A product maps to its issue.
        self.node_of = {op: i for i, node in enumerate(self.nodes) if node.kind != "retire" for op in node.ops}
        self._find_readers()

    def _find_slots(self) -> list[Slot]:
        slots: dict[Value, Slot] = {}
        filling: Slot | None = None
        for op in self.loop.body.ops:
            if op.blocks and any(isinstance(inner, RING_OPS) or is_product(inner) for inner in within(op)):
                raise Declined("a product, or a load that runs ahead, is inside nested control flow")
            if isinstance(op, ops.PutEnter):
                if filling or op.ring in slots or not isinstance(op.ring.producer, ops.Ring):
                    raise Declined("its loads do not each have a ring")
                filling = slots[op.ring] = Slot(op.ring.producer, [op])
            elif filling:
                if keeps_order(op):
                    raise Declined("a load that runs ahead reads a written tensor")
                filling.entry.append(op)
                filling = None if isinstance(op, ops.GetEnter) else filling
            elif isinstance(op, ops.GetExit) and op.ring in slots:
                slots[op.ring].exit = op
            elif isinstance(op, RING_OPS):
                raise Declined("a ring's slot is held from one trip to another")
        if any(slot.exit is None for slot in slots.values()):
            raise Declined("a ring's slot is held from one trip to another")
        return list(slots.values())

    def _find_recomputed(self) -> set[Op]:
        """Views, indices that follow from the trip, and the addresses of loads that run ahead."""
        addresses = {value for slot in self.slots for op in slot.entry for value in inputs(op)}
        for op in reversed(self.loop.body.ops):
            if not addresses.isdisjoint(op.results):
                addresses.update(inputs(op))
        found: set[Op] = set()
        varying = set(self.next)
        for op in self.loop.body.ops:
            if addresses.isdisjoint(op.results):
                index = isinstance(op, INDEX_OPS) and not op.result.dtype.is_float
                cheap = not all_effects(op) and (index or not any(result.shape for result in op.results))
                cheap = cheap and not op.blocks and not scratch_bytes(op)
            else:
                cheap = Effect.ORDERED not in all_effects(op) and not keeps_order(op) and not is_product(op)
            if cheap and varying.isdisjoint(inputs(op)):
                found.add(op)
                continue
            varying.update(op.results)
            if isinstance(op, VIEWS) and not scratch_bytes(op):
                found.add(op)
        return found

    def origins(self, values: Iterable[Value]) -> list[tuple[Value, int]]:
        """What these values are made from, past carries and recomputed ops, each with how many trips back it lies."""
        found: dict[tuple[Value, int], None] = {}
        seen: set[tuple[Value, int]] = set()
        stack = [(value, 0) for value in values][::-1]
        while stack:
            value, distance = item = stack.pop()
            if item in seen or distance > len(self.next):
                continue
            seen.add(item)
            if value in self.next:
                stack.append((self.next[value], distance + 1))
            elif value.producer in self.recomputed or value.producer in self.slot_of:
                assert value.producer
                made_by = self.slot_of[value.producer].entry if value.producer in self.slot_of else [value.producer]
                stack += [(operand, distance) for op in made_by for operand in inputs(op)]
                if isinstance(value.producer, ops.GetEnter):
                    found[item] = None
            else:
                found[item] = None
        return list(found)

    def chains(self, product: ops.Dot) -> bool:
        """Whether a product's accumulator is another's result, or its own from the last trip, and has no other use."""
        value = product.accumulator
        if value in self.next and self.uses[value] == 1:
            value = self.next[value]
        return (
            value is not None
            and is_product(value.producer)
            and self.uses[value] == 1
            and value.producer in self.node_of
        )

    def _cut(self) -> list[Node]:
        """Fuses the vector ops that lie after the same landmarks, and before the same ones, so that no cycle forms."""
        position = {op: i for i, op in enumerate(self.loop.body.ops)}
        placed = set(self.placed)
        before: dict[Op, list[Op]] = {}
        last_ordered: list[Op] = []
        for op in self.placed:
            before[op] = [v.producer for v, back in self.origins(inputs(op)) if not back and v.producer in position]
            if keeps_order(op):
                before[op] += last_ordered
                last_ordered = [op]
        landmarks = {op for op in position if op not in placed or self._stands_alone(op)}
        follower: dict[Op, Op] = {}  # an op that stays with its only user
        for op in self.placed:
            if is_product(op):
                # What makes a register operand must be free to wait until the last product is done with the registers.
                landmarks.update(v.producer for v in (op.a, op.accumulator) if v and v.producer in placed)
            for value in op.operands:
                if value.producer in placed and self.uses[value] == 1 and _fuses(value.producer, op):
                    follower[value.producer] = op
        follower |= self._vector_readers()
        follower = {op: user for op, user in follower.items() if op not in landmarks}
        above: dict[Op, int] = defaultdict(int)
        below: dict[Op, int] = defaultdict(int)
        for op in self.placed:
            for other in before[op]:
                above[op] |= above[other] | (other in landmarks) << position[other]
        for op in reversed(self.placed):
            for other in before[op]:
                below[other] |= below[op] | (op in landmarks) << position[op]
        key: dict[Op, object] = {}
        for op in reversed(self.placed):
            key[op] = key[follower[op]] if op in follower else op if op in landmarks else (above[op], below[op])
        members: dict[object, list[Op]] = defaultdict(list)
        for op in self.placed:
            members[key[op]].append(op)
        groups = list(members.values())
        number = {op: i for i, group in enumerate(groups) for op in group}
        needs = [{number[o] for op in group for o in before[op] if o in number} - {i} for i, group in enumerate(groups)]
        nodes = []
        for group in (groups[i] for i in _earliest_first(needs)):
            nodes += [Node("issue", group), Node("retire", group)] if is_product(group[0]) else [Node("vector", group)]
        return nodes

    def _vector_readers(self) -> dict[Op, Op]:
        """Each read of a shared vector that one op uses. Kept beside that, its values need few registers at a time."""
        readers: dict[Op, list[Op]] = defaultdict(list)
        for op in self.placed:
            for value, _ in self.origins(inputs(op)):
                if isinstance(value.producer, ops.Read) and value.shape[0] == 1 and value.producer in self.placed:
                    readers[value.producer].append(op)
        alone = {read: found[0] for read, found in readers.items() if len(found) == 1 and not is_product(found[0])}
        return {read: op for read, op in alone.items() if self.placed.index(read) < self.placed.index(op)}

    @staticmethod
    def _stands_alone(op: Op) -> bool:
        return is_product(op) or isinstance(op, (ops.Stage, ops.Load)) or keeps_order(op)

    def _find_readers(self) -> None:
        for i, node in enumerate(self.nodes):
            for value, _ in self.origins(value for op in node.ops for value in inputs(op)):
                if value.producer in self.slot_of and i not in self.slot_of[value.producer].readers:
                    self.slot_of[value.producer].readers.append(i)
        if not all(slot.readers for slot in self.slots):
            raise Declined("a load that runs ahead is never read")
        fills = {op for slot in self.slots for op in slot.entry[:-1]}
        used = [value for op in (*self.placed, *self.recomputed) for value in inputs(op)] + self.loop.body.yields
        if any(value.producer in fills for value in used):
            raise Declined("other work is mixed into a load that runs ahead")


def _fuses(op: Op, user: Op) -> bool:
    """Whether two ops cost as one: a multiply and an add, or arithmetic and what only pads or renames it."""
    if isinstance(op, ops.Elementwise) and isinstance(user, ops.Elementwise):
        return op.kind == "mul" and user.kind in ("add", "sub")
    finishes = (ops.Relayout, ops.Bitcast, ops.Pad)
    return isinstance(op, (ops.Convert, ops.Elementwise, *finishes)) and isinstance(user, finishes)


def _earliest_first(needs: list[set[int]]) -> Iterator[int]:
    """The topological order that is closest to 0, 1, 2... Chained loops come this way, and must not load networkx."""
    users: dict[int, list[int]] = defaultdict(list)
    for i, needed in enumerate(needs):
        for other in needed:
            users[other].append(i)
    missing = [len(needed) for needed in needs]
    ready = [i for i, count in enumerate(missing) if not count]
    while ready:
        yield (i := heapq.heappop(ready))
        for user in users[i]:
            missing[user] -= 1
            if not missing[user]:
                heapq.heappush(ready, user)
