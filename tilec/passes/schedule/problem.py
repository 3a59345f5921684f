"""A loop as plain data: all that the solver, the checker and the timeline know. Times are in cycles."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from tilec.passes.schedule.body import Kind
from tilec.passes.schedule.order import Order

TENSOR = "tensor core"
STAGES = 3


@dataclass(frozen=True)
class Task:
    """One node, as one group runs it. An issue's retire is the next task."""

    kind: Kind
    cycles: int  # for which it holds its group, at least
    units: tuple[tuple[str, int], ...] = ()  # that it holds, one after another from its start
    product: int = 0  # cycles of the tensor core
    queued: int = 0  # how many of those may remain when the issue returns
    barrier: bool = False


class Edge(NamedTuple):
    """`target`, `distance` trips later, starts at least `latency` after `source` ends."""

    source: int
    target: int
    distance: int = 0
    latency: int = 0


class Tile(NamedTuple):
    """Registers that are live from `maker` to the last of `users`, each some trips later."""

    registers: int
    maker: int
    users: tuple[tuple[int, int], ...]
    copiers: tuple[int, ...] = ()  # users that cannot make their own tile in this one's registers


class Buffer(NamedTuple):
    """A ring. It has `depth` slots already, and may have up to `limit`."""

    slot_bytes: int
    depth: int
    limit: int
    readers: tuple[int, ...]


@dataclass(frozen=True)
class Problem:
    """`groups` run the same tasks on different rows. Groups that barriers keep in step count as one."""

    tasks: tuple[Task, ...]
    edges: tuple[Edge, ...]  # what correctness needs
    reuses: tuple[Edge, ...]  # a tile's next version waits for the users of this one
    together: tuple[tuple[int, int], ...]  # pairs that share a stage
    tiles: tuple[Tile, ...]
    buffers: tuple[Buffer, ...]
    groups: int
    registers: int  # for `tiles`
    spare_bytes: int
    product_latency: int
    copy_latency: int
    stages: int = STAGES


@dataclass(frozen=True)
class Timing:
    """A solution. Times count from the start of a round; group g runs `g * interval / groups` later."""

    interval: int
    stages: tuple[int, ...]
    starts: tuple[int, ...]
    ends: tuple[int, ...]
    runs: tuple[int, ...]  # when an issue's product starts on the tensor core
    depths: tuple[int, ...]

    @property
    def order(self) -> Order:
        first = min(self.stages)
        sequence = sorted(range(len(self.starts)), key=self.starts.__getitem__)
        return Order(tuple(sequence), tuple(stage - first for stage in self.stages))
