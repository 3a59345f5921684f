"""Shared memory, asynchronous references and warp roles.

A ring is first in, first out. Its four brackets each count their own way round it, so a consumer may enter a second
slot before it exits the first.
"""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Sequence

from tilec.ir.core import Block, Effect, Op, Value, op
from tilec.ir.ops.memory import Access
from tilec.ir.types import RingType, SharedType, TileType, Type


@op(Effect.ORDERED)
class Stage(Op):
    """Writes a tile to shared memory, with zeros in the padding. It lasts until this op runs again."""

    tile: Value
    type: SharedType
    offset: int = 0  # in shared memory, once placed

    def result_types(self) -> Sequence[Type]:
        return [self.type]


@op(Effect.ORDERED)
class Read(Op):
    """Reads a shared tile into registers."""

    shared: Value

    def result_types(self) -> Sequence[Type]:
        return [TileType(self.shared.shape, self.shared.dtype)]


@op(Effect.ORDERED)
class Ring(Op):
    """An asynchronous reference of `depth` slots. With `multicast`, all blocks of a cluster go round it together."""

    type: RingType
    depth: int = 1
    multicast: bool = False
    lockstep: bool = False  # a warp group's product reads every slot, so one thread can free it for the group
    unfenced: bool = False  # threads read nothing in it that the copy engine writes
    offset: int = 0  # of its slots in shared memory, once placed
    vectors: int = 0  # of their vectors,
    barriers: int = 0  # and of its barriers

    def result_types(self) -> Sequence[Type]:
        return [self.type]


def _fields(ring: Value) -> Sequence[Type]:
    assert isinstance(ring.type, RingType)
    return ring.type.fields


@op(Effect.ORDERED)
class PutEnter(Op):
    """Waits for the next slot to be free, and gives its fields to copy into."""

    ring: Value
    synced: bool = False  # with one role: a barrier has already followed the slot's last readers
    borrowed: tuple[SharedType, ...] = ()  # the fields that this turn lays in the slot, in place of the ring's

    def result_types(self) -> Sequence[Type]:
        return self.borrowed or _fields(self.ring)


@op(Effect.READS | Effect.ORDERED)
class Copy(Access):
    """Starts to fill a field from a tensor. Elements that it does not touch become zero.

    `engine` is "tma" or "lanes". With `multicast`, each block of the cluster fetches a share for all.
    """

    field: Value
    engine: str = "tma"
    multicast: bool = False

    @property
    def field_type(self) -> SharedType:
        assert isinstance(self.field.type, SharedType)
        return self.field.type


@op(Effect.READS | Effect.ORDERED)
class Gather(Copy):
    """A copy in which each row of the field has starts of its own.

    `row(number)` computes them as scalars, then whether the row is unmasked. They stand in for `starts`. For the copy
    engine, each run of `box_rows` rows differs only by counting up along the tensor's `box_axis`.
    """

    row: Block = dataclasses.field(default_factory=Block)
    box_axis: int = 0
    box_rows: int = 0

    def for_last_row(self) -> Copy:
        """The plain copy that agrees with this one on the row for which the block last ran."""
        twin = copy.copy(self)
        twin.starts, twin.mask = tuple(self.row.yields[:-1]), self.row.yields[-1]
        return twin


@op(Effect.ORDERED)
class Write(Op):
    """Fills a field, which has no padding, from registers."""

    tile: Value
    field: Value


@op(Effect.ORDERED)
class PutExit(Op):
    """Hands the slot over. It is full once its copies have landed."""

    ring: Value


@op(Effect.ORDERED)
class GetEnter(Op):
    """Waits for the next slot to be full, and gives its fields to read."""

    ring: Value
    in_flight: int = 0  # with one role: at least this many slots, of any ring, were handed over after this one
    awaited: bool = False  # a `Turn` has already waited for it
    borrowed: tuple[SharedType, ...] = ()  # as the slot was put

    def result_types(self) -> Sequence[Type]:
        return self.borrowed or _fields(self.ring)


@op(Effect.ORDERED)
class GetExit(Op):
    """Frees the oldest slot that was entered. Nothing may still be reading it."""

    ring: Value
    borrowed: bool = False  # each warp read it for itself, even if the ring is in `lockstep`


@op(Effect.ORDERED)
class Turn(Op):
    """Staggers the consumer groups: each in turn runs from a "take" to the next "give". It changes no value.

    With one role, half of the warps fall behind at "lag" and catch up at "level". There "lag" and "take" also wait for
    the next slot of a `ring`, as `GetEnter` would.
    """

    kind: str
    ring: Value | None = None
    in_flight: int = 0


@op(Effect.ORDERED)
class Alternate(Op):
    """Runs `own`, in the consumer group whose turn this trip is. It means no more than that.

    The other group goes through `other`, in which a bracket only moves that group's place in its ring.
    """

    trip: Value
    own: Block
    other: Block


@op(Effect.ORDERED)
class Roles(Op):
    """Runs two blocks at once, in different warps. They talk only through rings."""

    producer: Block
    consumer: Block
