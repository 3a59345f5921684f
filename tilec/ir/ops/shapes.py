"""Ops that make tiles and move their elements."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tilec.dtypes import i32
from tilec.ir.core import Op, Value, op
from tilec.ir.types import TileType, Type


@op()
class Iota(Op):
    """The tile 0, 1, ... size - 1."""

    size: int

    def result_types(self) -> Sequence[Type]:
        return [TileType((self.size,), i32)]

    def evaluate(self) -> np.ndarray:
        return np.arange(self.size, dtype=np.int32)


@op()
class Broadcast(Op):
    """Repeats a scalar, or the size-1 axes of a tile that has the rank of `shape`."""

    tile: Value
    shape: tuple[int, ...]

    def result_types(self) -> Sequence[Type]:
        return [TileType(self.shape, self.tile.dtype)]

    def evaluate(self, tile: np.ndarray) -> np.ndarray:
        result = np.empty(self.shape, tile.dtype)
        result[...] = tile
        return result


@op()
class Reshape(Op):
    """The same elements in row-major order. Either side may be a scalar."""

    tile: Value
    shape: tuple[int, ...]

    def result_types(self) -> Sequence[Type]:
        return [TileType(self.shape, self.tile.dtype)]

    def evaluate(self, tile: np.ndarray) -> np.ndarray:
        return tile.reshape(self.shape)


@op()
class Transpose(Op):
    """The tile whose axis i is the old `axes[i]`."""

    tile: Value
    axes: tuple[int, ...]

    def result_types(self) -> Sequence[Type]:
        return [TileType(tuple(self.tile.shape[axis] for axis in self.axes), self.tile.dtype)]

    def evaluate(self, tile: np.ndarray) -> np.ndarray:
        return tile.transpose(self.axes)


@op()
class Slice(Op):
    """On each axis, the `shape[i]` lanes from `starts[i]` by `steps[i]`, which may be negative."""

    tile: Value
    starts: tuple[int, ...]
    steps: tuple[int, ...]
    shape: tuple[int, ...]

    def result_types(self) -> Sequence[Type]:
        return [TileType(self.shape, self.tile.dtype)]

    def evaluate(self, tile: np.ndarray) -> np.ndarray:
        runs = zip(self.starts, self.steps, self.shape)
        return tile[np.ix_(*(start + step * np.arange(size) for start, step, size in runs))]


@op()
class Concat(Op):
    """Joins tiles along an axis."""

    tiles: tuple[Value, ...]
    axis: int

    def result_types(self) -> Sequence[Type]:
        shape = list(self.tiles[0].shape)
        shape[self.axis] = sum(tile.shape[self.axis] for tile in self.tiles)
        return [TileType(tuple(shape), self.tiles[0].dtype)]

    def evaluate(self, *tiles: np.ndarray) -> np.ndarray:
        return np.concatenate(tiles, self.axis)


@op()
class Take(Op):
    """NumPy's `take_along_axis`. `lanes` is i32, with the tile's sizes on the other axes; out of range gives zero."""

    tile: Value
    lanes: Value
    axis: int

    def result_types(self) -> Sequence[Type]:
        return [TileType(self.lanes.shape, self.tile.dtype)]

    def evaluate(self, tile: np.ndarray, lanes: np.ndarray) -> np.ndarray:
        inside = (lanes >= 0) & (lanes < tile.shape[self.axis])
        taken = np.take_along_axis(tile, np.where(inside, lanes, 0), self.axis)
        return np.where(inside, taken, np.zeros((), tile.dtype))


@op()
class Butterfly(Op):
    """Lane i of an axis, whose size is a power of two, gets lane `i ^ mask`: one step of a sorting network."""

    tile: Value
    axis: int
    mask: int

    def result_types(self) -> Sequence[Type]:
        return [self.tile.type]

    def evaluate(self, tile: np.ndarray) -> np.ndarray:
        return tile.take(np.arange(tile.shape[self.axis]) ^ self.mask, self.axis)


@op()
class Pad(Op):
    """Puts the scalar `value` in the lanes of an axis from `live` (an i32 scalar) on."""

    tile: Value
    axis: int
    live: Value
    value: Value

    def result_types(self) -> Sequence[Type]:
        return [self.tile.type]

    def evaluate(self, tile: np.ndarray, live: np.ndarray, value: np.ndarray) -> np.ndarray:
        if int(live) >= tile.shape[self.axis]:
            return tile
        padded = tile.copy()
        padded.swapaxes(0, self.axis)[max(int(live), 0) :] = value
        return padded


@op()
class Relayout(Op):
    """The same tile, in the result's layout."""

    tile: Value

    def result_types(self) -> Sequence[Type]:
        return [self.tile.type]

    def evaluate(self, tile: np.ndarray) -> np.ndarray:
        return tile
