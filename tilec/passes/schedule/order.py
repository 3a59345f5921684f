"""What is kept of a schedule: the order of the rotated loop, and each node's stage."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tilec.ir import ops
from tilec.ir.rewriting import inputs
from tilec.passes.schedule.body import Body, is_product


@dataclass(frozen=True)
class Order:
    """Each round of the rotated loop runs the nodes of `sequence`: in round i, node n works on trip i - `stages[n]`.

    With a `turn`, the groups take turns to run from its first node to its last.
    """

    sequence: tuple[int, ...]
    stages: tuple[int, ...]
    turn: tuple[int, int] | None = None
    alone: bool = False  # each product starts from zero, and is waited for before the next is issued
    holds_slots: bool = False  # slots are entered as their round begins, and left only after an issue or as it ends

    @property
    def last_stage(self) -> int:
        return max(self.stages)

    def rotated(self, cut: int) -> Order:
        """The same stream of work, with the back edge moved to just before this step."""
        stages = [stage + (node in self.sequence[cut:]) for node, stage in enumerate(self.stages)]
        return Order(self.sequence[cut:] + self.sequence[:cut], tuple(stage - min(stages) for stage in stages))

    def ends(self, nodes: Sequence[int]) -> tuple[int, int]:
        """Which of these nodes is the first to work on a trip, and which the last."""
        ranked = sorted(nodes, key=lambda node: (self.stages[node], self.sequence.index(node)))
        return ranked[0], ranked[-1]

    def slots_held(self, readers: Sequence[int]) -> int:
        """The most slots of one ring that are held at once."""
        first, last = self.ends(readers)
        overlap = self.holds_slots or self.sequence.index(last) >= self.sequence.index(first)
        return self.stages[last] - self.stages[first] + overlap


def source_order(count: int) -> Order:
    return Order(tuple(range(count)), (0,) * count)


def lazy_order(body: Body) -> Order:
    """Source order, but a product is waited for only when its result is needed, or the trip ends."""
    sequence: list[int] = []
    waiting: list[int] = []
    for i, node in enumerate(body.nodes):
        if node.kind == "retire":
            waiting.append(i)
            continue
        made = body.origins(value for op in node.ops for value in inputs(op))
        needed = {body.node_of.get(v.producer, -2) + 1 for v, back in made if not back and is_product(v.producer)}
        while not needed.isdisjoint(waiting):
            sequence.append(waiting.pop(0))
        sequence.append(i)
    return Order((*sequence, *waiting), (0,) * len(body.nodes))


def shadowed_source_order(body: Body) -> Order | None:
    """Source order, with the back edge under the last product, if all are fresh products of ring tiles.

    The branch and the wait for the next slot then no longer stand between one product and the next.
    """
    cut = max(i for i, node in enumerate(body.nodes) if node.kind == "retire")
    operands = [operand for product in filter(is_product, body.placed) for operand in product.operands]
    if cut == len(body.nodes) - 1 or not all(isinstance(operand.producer, ops.GetEnter) for operand in operands):
        return None
    return replace(source_order(len(body.nodes)).rotated(cut), alone=True)


def chained_order(body: Body) -> Order | None:
    """Leaves each trip's products in flight under the next trip's, if they only add to accumulators."""
    for product in filter(is_product, body.placed):
        made_here = any(value.producer in body.node_of or value in body.next for value in (product.a, product.b))
        viewed = not isinstance(product.a.producer, ops.GetEnter) and product.a.producer in body.recomputed
        if made_here or viewed or not body.chains(product):
            return None
    retires = [i for i, node in enumerate(body.nodes) if node.kind == "retire"]
    if not all(_adds_to_itself(body, body.nodes[i].ops[0]) for i in retires):
        return None
    rest = [i for i in range(len(body.nodes)) if i not in retires]
    split = rest.index(retires[-1] - 1) + 1
    return Order((*rest[:split], *retires, *rest[split:]), tuple(int(i in retires) for i in range(len(body.nodes))))


def _adds_to_itself(body: Body, product: object) -> bool:
    """Whether a chain comes back to a product after just one trip, and so never moves to other registers."""
    link, trips = product, 0
    while trips < 2:
        assert isinstance(link, ops.Dot) and link.accumulator
        trips += link.accumulator in body.next
        link = body.next.get(link.accumulator, link.accumulator).producer
        if link is product:
            return trips == 1
    return False
