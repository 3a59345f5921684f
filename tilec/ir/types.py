"""The types of IR values."""

from __future__ import annotations

from dataclasses import dataclass
from math import prod
from typing import Literal

from tilec.dtypes import DType

Access = Literal["in", "out", "inout"]
# How elements lie: each in its own bytes, as a bit stream in "bytes" or in 32-bit "words", or in prepacked "units".
Storage = Literal["", "bytes", "words", "units"]


@dataclass(frozen=True)
class TileType:
    """A tile in registers. A scalar has no axes, and is the same in every thread."""

    shape: tuple[int, ...]
    dtype: DType


@dataclass(frozen=True)
class PendingType:
    """A product in flight. It has one use on any path: a `Wait`, the next `Issue`'s accumulator, or a loop's carry."""

    shape: tuple[int, ...]
    dtype: DType


@dataclass(frozen=True)
class SharedType:
    """A 2-D tile in shared memory, padded to `padded`, as swizzled panels of `width` bytes along axis `inner`."""

    shape: tuple[int, ...]
    dtype: DType
    padded: tuple[int, ...]
    inner: int
    width: int

    @property
    def bytes(self) -> int:
        return prod(self.padded) * self.dtype.bytes

    @property
    def rows(self) -> int:
        return self.padded[1 - self.inner]

    @property
    def is_vector(self) -> bool:
        """One row in the narrowest panels, which no swizzle moves: its elements lie in order."""
        return self.rows == 1

    @property
    def panels(self) -> int:
        return self.padded[self.inner] * self.dtype.bytes // self.width


@dataclass(frozen=True)
class TensorType:
    """An argument in global memory, and what the kernel is specialised on."""

    dtype: DType
    access: Access
    unit_axis: int | None = None  # an axis whose stride is 1
    aligned: bool = False  # it has a unit axis and elements; base and other strides are positive multiples of 16 bytes
    storage: Storage = ""  # if they are packed, the two fields above describe the array that holds them
    sprawling: bool = False  # for AMD: 31-bit offsets from element 0 cannot reach it all, or aligned rows overlap


@dataclass(frozen=True)
class RingType:
    """An asynchronous reference. Each slot holds one tile for each field."""

    fields: tuple[SharedType, ...]


Type = TileType | PendingType | SharedType | TensorType | RingType
