"""Grids, loops, branches and debugging."""

from __future__ import annotations

from collections.abc import Sequence

from tilec.dtypes import i32
from tilec.ir.core import Block, Effect, Op, Value, op
from tilec.ir.types import TileType, Type


@op(Effect.ORDERED)
class Grid(Op):
    """Runs `body(*indices)` once for each program. No count is negative; an index has its count's type."""

    counts: tuple[Value, ...]
    body: Block


@op(Effect.ORDERED)
class Launch(Op):
    """Runs `body(cluster index, cluster count, rank in the cluster)`, all i32, in each block.

    There are `clusters` clusters, or if `persistent` any positive number up to that (no bound if it is None).
    While `apart` is true, a cluster's blocks share nothing: each fetches the whole of a multicast tile for itself.
    """

    clusters: Value | None
    body: Block
    cluster: int = 1
    persistent: bool = False
    scratch: int = 0  # the offset of the shared memory that any one op may use, once placed
    shared_bytes: int = 0
    resident: int = 1  # blocks that a processor's registers must hold at once
    apart: Value | None = None


@op()
class For(Op):
    """Runs `body(trip, *carried)` for trips 0 to `count` - 1, or not at all. The trip has the count's type."""

    count: Value
    initial: tuple[Value, ...]
    body: Block

    def result_types(self) -> Sequence[Type]:
        return [value.type for value in self.initial]


@op()
class While(Op):
    """Runs `body(*carried)` while a condition holds: `condition` at first, then the body's first yield."""

    condition: Value
    initial: tuple[Value, ...]
    body: Block

    def result_types(self) -> Sequence[Type]:
        return [value.type for value in self.initial]


def carried(loop: For | While) -> tuple[list[Value], list[Value]]:
    """The arguments and the yields of a loop's body that match its results."""
    return (loop.body.args[1:], loop.body.yields) if isinstance(loop, For) else (loop.body.args, loop.body.yields[1:])


@op()
class Seek(Op):
    """Lays `count` items end to end, and gives how many end at or before `position`, then where the last of them ends.

    `body(item)` yields an item's length, which is not negative. It has no branches, touches only inputs, and may run
    for any item below `most`, which bounds `count`. So a warp can measure all the items at once.
    """

    count: Value
    position: Value
    most: int
    body: Block

    def result_types(self) -> Sequence[Type]:
        return [TileType((), i32), self.position.type]


@op()
class If(Op):
    """Gives the yields of one of two blocks."""

    condition: Value
    then: Block
    otherwise: Block

    def result_types(self) -> Sequence[Type]:
        return [value.type for value in self.then.yields]


@op(Effect.ORDERED)
class Hold(Op):
    """Asks the assembler to move nothing from after it to before it. It changes no value."""


@op(Effect.ORDERED)
class Print(Op):
    """Prints a label and values."""

    label: str
    values: tuple[Value, ...]


@op(Effect.ORDERED)
class Check(Op):
    """Stops the launch unless a scalar condition holds."""

    condition: Value
    message: str
