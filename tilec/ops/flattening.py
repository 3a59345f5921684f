"""Views of arrays of any rank, for kernels that take one axis of rows. None stays None."""

from __future__ import annotations

from itertools import pairwise
from math import prod
from typing import Any

from tilec import tile
from tilec.runtime.arrays import Like
from tilec.runtime.frameworks import describe
from tilec.tile import ArgumentError


def reshaped(source: Any, shape: tuple[int, ...]) -> Any:
    return tile.like(shape, source.dtype) if isinstance(source, Like) else source.reshape(shape)


def flattened(source: Any, trailing: int = 1) -> Any:
    """With one leading axis, before the `trailing` ones. The framework copies an array whose strides forbid a view."""
    if source is None:
        return None
    shape = describe("source", source).shape
    leading = len(shape) - trailing
    return source if leading == 1 else reshaped(source, (prod(shape[:leading]), *shape[leading:]))


def flattened_out(source: Any, trailing: int = 1) -> Any:
    """Likewise for a result, which must not be copied."""
    array = None if source is None else describe("out", source)
    if array and len(array.shape) - trailing > 1 and prod(array.shape):
        axes = [axis for axis in zip(array.shape[: len(array.shape) - trailing], array.strides) if axis[0] > 1]
        if any(outer != size * inner for (_, outer), (size, inner) in pairwise(axes)):
            raise ArgumentError("`out` must be contiguous, or else have evenly spaced rows")
    return flattened(source, trailing)
