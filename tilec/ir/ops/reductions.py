"""Ops that combine the lanes of an axis. They see every lane: dead ones are padded first."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tilec import numerics
from tilec.ir.core import Block, Op, Value, op
from tilec.ir.types import TileType, Type


def _without_axis(tile: Value, axis: int) -> TileType:
    return TileType(tile.shape[:axis] + tile.shape[axis + 1 :], tile.dtype)


@op()
class Reduce(Op):
    """Drops an axis by an elementwise `kind` that commutes: add, min, max, and, or."""

    kind: str
    tile: Value
    axis: int

    def result_types(self) -> Sequence[Type]:
        return [_without_axis(self.tile, self.axis)]

    def evaluate(self, tile: np.ndarray) -> np.ndarray:
        lanes = np.moveaxis(tile, self.axis, 0)
        while len(lanes) > 1:
            half = len(lanes) // 2
            merged = numerics.apply(self.kind, self.tile.dtype, lanes[:half], lanes[half : 2 * half])
            lanes = np.concatenate([merged, lanes[-1:]]) if len(lanes) % 2 else merged
        return lanes[0, ...]


@op()
class Fold(Op):
    """Drops an axis of several tiles of one shape by `body(*left, *right)`, an associative function of scalars.

    The body is pure, and `identity` holds a scalar for each tile.
    """

    tiles: tuple[Value, ...]
    identity: tuple[Value, ...]
    axis: int
    body: Block

    def result_types(self) -> Sequence[Type]:
        return [_without_axis(tile, self.axis) for tile in self.tiles]


@op()
class Scan(Op):
    """The inclusive scan of tiles by a body like `Fold`'s. In reverse, `left` is the later lanes."""

    tiles: tuple[Value, ...]
    axis: int
    reverse: bool
    body: Block

    def result_types(self) -> Sequence[Type]:
        return [tile.type for tile in self.tiles]
