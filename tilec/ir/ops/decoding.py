"""Prepacked words as the values that they hold."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tilec import numerics
from tilec.dtypes import DType
from tilec.formats import units
from tilec.formats.streams import as_elements
from tilec.ir.core import Op, Value, op
from tilec.ir.types import TileType, Type


@op()
class Decode(Op):
    """The codes of type `stored` in whole units of u32 words, converted to `dtype`, less `zero` if there is one.

    `dtype` is `stored` itself or a 16-bit float. `zero` is a tile like the result, of small integers, or if `halves`
    of their halves.
    """

    words: Value
    stored: DType
    dtype: DType
    zero: Value | None = None
    halves: bool = False

    def result_types(self) -> Sequence[Type]:
        bands, width = self.words.shape
        return [TileType((bands * units.ROWS, width // (self.stored.bits * units.LANES) * units.COLUMNS), self.dtype)]

    def evaluate(self, words: np.ndarray, zero: np.ndarray | None = None) -> np.ndarray:
        codes = as_elements(units.unpack_units(words, self.stored.bits), self.stored)
        values = numerics.convert(codes, self.stored, self.dtype)
        return values if zero is None else numerics.apply("sub", self.dtype, values, zero)
