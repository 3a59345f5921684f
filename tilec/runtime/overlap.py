"""Proves that a written tensor shares no element with itself or with another argument."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from tilec.errors import ArgumentError
from tilec.runtime.arrays import HOST, Array, numpy_view

MAX_WORK = 100_000  # candidate solutions that one search may try
_BASE = 2**62  # where the search puts its views, which are never read
_UNPROVED = "its strides are too irregular to prove that it does not overlap {}: pass a contiguous copy"


def extent(array: Array) -> tuple[int, int]:
    """The offsets from element 0 of the lowest byte, and of the byte past the highest."""
    if 0 in array.shape:
        return 0, 0
    reaches = [(size - 1) * stride for size, stride in zip(array.shape, array.strides)]
    return sum(r for r in reaches if r < 0), sum(r for r in reaches if r > 0) + array.dtype.bytes


def check_self_overlap(name: str, array: Array) -> None:
    if 0 in array.shape or _nested(array):
        return
    # Two indices of one element first differ on some axis. Shifted, they are 0 before it, and one is 0 on it.
    for axis in range(len(array.shape)):
        size, *rest = array.shape[axis:]
        first = array._replace(shape=(1, *rest), strides=array.strides[axis:])
        shared = _share(_anonymous(first, 0), _anonymous(first._replace(shape=(size - 1, *rest)), first.strides[0]))
        if shared is None:
            raise ArgumentError(f"argument `{name}` is written, and " + _UNPROVED.format("itself"))
        if shared:
            raise ArgumentError(
                f"argument `{name}` is written, but it overlaps itself "
                f"(shape {array.shape}, strides {array.strides} in bytes)"
            )


def _nested(array: Array) -> bool:
    """Whether each axis steps over all that the axes of smaller stride cover."""
    covered = array.dtype.bytes
    for stride, size in sorted((abs(stride), size) for stride, size in zip(array.strides, array.shape) if size > 1):
        if stride < covered:
            return False
        covered += (size - 1) * stride
    return True


class Separation:
    """The test that written tensors are apart from the rest, for arrays of given shapes and strides at any address."""

    def __init__(self, names: Sequence[str], arrays: Sequence[Array | None], written: Sequence[bool]) -> None:
        extents = {i: extent(a) for i, a in enumerate(arrays) if a is not None and 0 not in a.shape}
        self.names = names
        # (i, j, low, high): the bounds of i and j meet if low < address of j - address of i < high.
        self.pairs = [
            (i, j, extents[i][0] - extents[j][1], extents[i][1] - extents[j][0])
            for i in extents
            for j in extents
            if written[i] and (j < i or not written[j])
        ]

    def check(self, arrays: Sequence[Array]) -> None:
        for i, j, low, high in self.pairs:
            distance = arrays[j].address - arrays[i].address
            if low < distance < high:
                shared = _share(_anonymous(arrays[i], 0), _anonymous(arrays[j], distance))
                subject, other = f"argument `{self.names[i]}` is written", f"`{self.names[j]}`"
                if shared is None:
                    raise ArgumentError(f"{subject}, and " + _UNPROVED.format(other))
                if shared:
                    raise ArgumentError(f"{subject}, but it shares elements with {other}")


def _anonymous(array: Array, offset: int) -> Array:
    return Array(array.dtype, array.shape, array.strides, HOST, False, _BASE + offset)


@lru_cache(maxsize=1024)
def _share(a: Array, b: Array) -> bool | None:
    """None if the search gave up."""
    try:
        return bool(np.shares_memory(numpy_view(a), numpy_view(b), max_work=MAX_WORK))  # type: ignore[arg-type]
    except (np.exceptions.TooHardError, OverflowError):
        return None
