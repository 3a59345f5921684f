"""Accesses to tensors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from tilec.ir.core import Effect, Op, Value, op
from tilec.ir.types import TileType, Type


@dataclass(eq=False, repr=False, kw_only=True)
class Access(Op):
    """The place that a load, store or atomic touches: a tile of `shape` in a tensor.

    On tensor axis i, the element at tile coordinates c has the index `starts[i] + steps[i] * c[runs[i]]`, without
    wrapping, or just `starts[i]` where `runs[i]` is None. A start is i32 or i64. It is a scalar or, to gather, a tile
    of the place's rank that broadcasts to it; so is `mask`. No two tensor axes run along one tile axis.

    An element is touched if it is inside the tensor, unmasked, and on each tile axis j below the i32 scalar
    `lives[j]`, where there is one.
    """

    tensor: Value
    starts: tuple[Value, ...]
    runs: tuple[int | None, ...]
    steps: tuple[int, ...]
    shape: tuple[int, ...]
    lives: tuple[Value | None, ...]
    mask: Value | None = None
    vector: int = 1  # aligned runs of this many elements along the unit axis are touched whole or not at all


@op(Effect.READS)
class Load(Access):
    """Elements that are outside or masked are `fill` (shaped like a mask), or else zero bits.

    Lanes past a live length hold anything, unless their axis is in `zeroed`. With a `fill`, none is.
    """

    fill: Value | None = None
    zeroed: tuple[int, ...] = ()
    early: bool = False  # it is for a later trip, and should start where it stands

    def result_types(self) -> Sequence[Type]:
        return [TileType(self.shape, self.tensor.dtype)]


@op(Effect.WRITES)
class Store(Access):
    """Stores a value of the place's shape and the tensor's dtype."""

    value: Value
    staging: int = 0  # bytes of shared memory through which the copy engine stores it; 0 for plain stores
    offset: int = 0  # of those bytes, once placed


@op(Effect.READS | Effect.WRITES | Effect.ORDERED)
class Atomic(Access):
    """Kind add, max, min, exchange or cas. Gives the old values, and zero where nothing is touched."""

    kind: str
    value: Value
    expected: Value | None = None
    order: str = "relaxed"
    staging: int = 0  # as for a store: the copy engine can add what nothing reads back
    offset: int = 0

    def result_types(self) -> Sequence[Type]:
        return [TileType(self.shape, self.tensor.dtype)]


@op(Effect.ORDERED)
class Barrier(Op):
    """Orders the program's accesses before it against those after it, across the warps that compute."""
