"""Ops on each element by itself."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tilec import numerics
from tilec.dtypes import DType, bool_, i32
from tilec.ir.core import Op, Value, op
from tilec.ir.types import TileType, Type

COMPARISONS = numerics.COMPARISONS


@op()
class Constant(Op):
    """A scalar. `value` is exact in `dtype` (a number, never a code)."""

    value: int | float | bool
    dtype: DType

    def result_types(self) -> Sequence[Type]:
        return [TileType((), self.dtype)]

    def evaluate(self) -> np.ndarray:
        return numerics.to_array(self.value, self.dtype)


@op()
class Elementwise(Op):
    """One function of operands that have one shape and, but for `select`'s condition, one dtype.

    Any number: add sub mul neg abs min max floordiv mod pow, and the comparisons. Integers: shl shr. Integers and
    bools: and or xor not. Bools also have eq and ne. Floats: div exp exp2 log log2 log1p sqrt rsqrt sin cos tanh erf
    floor ceil rint. Any type: select(condition, if true, if false).
    """

    kind: str
    args: tuple[Value, ...]

    def result_types(self) -> Sequence[Type]:
        last = self.args[-1]
        return [TileType(last.shape, bool_ if self.kind in COMPARISONS else last.dtype)]

    def evaluate(self, *args: np.ndarray) -> np.ndarray:
        return numerics.apply(self.kind, self.args[-1].dtype, *args)


@op()
class Convert(Op):
    """The language's `x.to(dtype)`."""

    tile: Value
    dtype: DType

    def result_types(self) -> Sequence[Type]:
        return [TileType(self.tile.shape, self.dtype)]

    def evaluate(self, tile: np.ndarray) -> np.ndarray:
        return numerics.convert(tile, self.tile.dtype, self.dtype)


@op()
class Bitcast(Op):
    """The same bits as another type of the same width."""

    tile: Value
    dtype: DType

    def result_types(self) -> Sequence[Type]:
        return [TileType(self.tile.shape, self.dtype)]

    def evaluate(self, tile: np.ndarray) -> np.ndarray:
        return numerics.bitcast(tile, self.tile.dtype, self.dtype)


@op()
class Live(Op):
    """A span's live lanes: `stop - start`, without wrapping, clamped to [0, size]. Both are i64, or both i32."""

    start: Value
    stop: Value
    size: int

    def result_types(self) -> Sequence[Type]:
        return [TileType((), i32)]

    def evaluate(self, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
        return np.array(min(max(int(stop) - int(start), 0), self.size), np.int32)
