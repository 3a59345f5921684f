"""An array as a launch sees it, whichever framework owns it."""

from __future__ import annotations

import operator
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from tilec import dtypes
from tilec.dtypes import DType
from tilec.errors import ArgumentError
from tilec.ir.types import Storage

# A device is HOST, NOWHERE, a CUDA ordinal, or ROCM plus an AMD GPU's ordinal.
HOST, NOWHERE, ROCM = -1, -2, 1 << 16


class Codes(NamedTuple):
    """The elements that are packed into an array."""

    dtype: DType
    shape: tuple[int, ...]
    storage: Storage


class Array(NamedTuple):
    dtype: DType
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes
    device: int
    writable: bool
    address: int  # of element 0
    owner: Any = None  # keeps the memory alive
    codes: Codes | None = None  # what the kernel sees, if that is not the array's own elements


@dataclass(frozen=True, eq=False, repr=False)
class Narrow:
    """An argument of this dtype and shape, whose codes are packed into the array `memory`."""

    memory: Any
    dtype: DType
    shape: tuple[int, ...]
    storage: ClassVar[Storage]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __repr__(self) -> str:
        return f"<{type(self).__name__.lower()} {self.dtype} of shape {self.shape}>"


@dataclass(frozen=True)
class Like:
    """What `tile.like` gives."""

    shape: tuple[int, ...]
    dtype: DType
    strides: tuple[int, ...]  # in elements

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def T(self) -> Like:
        return Like(self.shape[::-1], self.dtype, self.strides[::-1])


def like(shape: Any, dtype: Any, *, strides: Any = None) -> Like:
    """Stands in for an aligned array in `kernel.compile`. It is row-major unless given `strides`, in elements."""
    sizes = as_shape(shape)
    steps = row_major(sizes) if strides is None else _integers(strides, "a list of strides")
    if len(steps) != len(sizes):
        raise ArgumentError(f"the shape {sizes} needs {len(sizes)} strides, not {len(steps)}")
    return Like(sizes, as_dtype(dtype), steps)


def _integers(values: Any, what: str) -> tuple[int, ...]:
    try:
        return tuple(map(operator.index, values if isinstance(values, tuple | list) else (values,)))
    except TypeError:
        raise ArgumentError(f"{values!r} is not {what}: give a tuple of ints") from None


def as_shape(shape: Any) -> tuple[int, ...]:
    sizes = _integers(shape, "a shape")
    if not all(0 <= size < 2**63 for size in sizes):
        raise ArgumentError(f"{sizes} is not a shape: a size is from 0 to 2^63 - 1")
    return sizes


def as_dtype(dtype: Any) -> DType:
    """The element type that a dtype of tilec, NumPy or PyTorch names."""
    if isinstance(dtype, DType):
        return dtype
    try:
        found = dtypes.from_numpy(np.dtype(str(dtype).removeprefix("torch.") if _is_torch(dtype) else dtype))
    except TypeError:
        found = None
    if found is None or dtype is None:
        raise ArgumentError(f"the dtype {dtype} is not one of the language's types")
    return found


def _is_torch(dtype: Any) -> bool:
    return type(dtype).__module__ == "torch"


def row_major(shape: tuple[int, ...]) -> tuple[int, ...]:
    """The strides of a contiguous array, in elements."""
    strides, step = [], 1
    for size in reversed(shape):
        strides.append(step)
        step *= max(size, 1)
    return tuple(reversed(strides))


def device_name(device: int) -> str:
    return "the CPU" if device == HOST else f"rocm:{device - ROCM}" if device >= ROCM else f"cuda:{device}"


def numpy_view(array: Array) -> np.ndarray:
    """The array's memory in its dtype's carrier. Only a host array's elements may be touched."""
    if 0 in array.shape:
        return np.empty(array.shape, array.dtype.carrier)
    interface = {
        "version": 3,
        "typestr": f"<u{array.dtype.bytes}",
        "shape": array.shape,
        "strides": array.strides,
        "data": (array.address, not array.writable),
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=array.owner)).view(array.dtype.carrier)
