"""What one compilation of a kernel may assume about its arguments."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from tilec.dtypes import DType
from tilec.ir.types import Access, TensorType
from tilec.language.signature import Definition, dims_in

ALIGNMENT = 16  # bytes
PACKED_MULTIPLES = (32, 128, 256, 512)  # of a packed row's length: whole words, whole units, and tiles of those
SMALL_LIMIT, LARGE_LIMIT = 2**30, 2**63 - 1


@dataclass(frozen=True)
class DimFacts:
    """A run-time dim is from 0 to `limit`, and a multiple of `multiple`."""

    limit: int = LARGE_LIMIT
    multiple: int = 1


@dataclass(frozen=True, eq=False)
class Specialisation:
    """Everything is by name. A dim that only absent optional tensors name is in neither `static_dims` nor `dims`."""

    constants: Mapping[str, Any] = field(default_factory=dict)  # every keyword-only parameter
    static_dims: Mapping[str, int] = field(default_factory=dict)
    dims: Mapping[str, DimFacts] = field(default_factory=dict)
    tensors: Mapping[str, TensorType | None] = field(default_factory=dict)

    @cached_property
    def _key(self) -> tuple:
        constants = tuple((name, constant_key(value)) for name, value in self.constants.items())
        return constants, tuple(self.static_dims.items()), tuple(self.dims.items()), tuple(self.tensors.items())

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Specialisation) and self._key == other._key


def constant_key(value: Any) -> tuple:
    """Tells apart constants that Python holds equal: 1, 1.0 and True; 0.0 and -0.0."""
    if isinstance(value, tuple):
        return type(value), tuple(map(constant_key, value))
    return type(value), repr(value) if isinstance(value, float | np.generic) else value


def tensor_type(dtype: DType, access: Access, shape: Sequence[int], strides: Sequence[int], address: int) -> TensorType:
    """What is assumed of one tensor. Strides are in elements; that of a size-1 axis is never looked at."""
    units = [axis for axis, size in enumerate(shape) if size > 1 and strides[axis] == 1]
    units = units or [axis for axis, size in enumerate(shape) if size == 1]
    steps = [(size - 1) * stride for size, stride in zip(shape, strides) if size > 1]
    sprawling = min(steps, default=0) < 0 or (sum(steps) + 1) * dtype.bytes >= 2**31
    if not units:
        return TensorType(dtype, access, sprawling=sprawling)
    others = [strides[axis] * dtype.bytes for axis, size in enumerate(shape) if axis != units[-1] and size != 1]
    aligned = all(shape) and address % ALIGNMENT == 0 and all(s > 0 and s % ALIGNMENT == 0 for s in others)
    sprawling |= aligned and any(s < shape[units[-1]] * dtype.bytes for s in others)
    return TensorType(dtype, access, units[-1], aligned, sprawling=sprawling)


def specialise(
    definition: Definition,
    constants: Mapping[str, Any],
    sizes: Mapping[str, int],
    tensors: Mapping[str, TensorType | None],
    largest: int = 0,
) -> Specialisation:
    """`sizes` has the value of each dim, and `largest` is the longest axis of any tensor."""
    limit = SMALL_LIMIT if max(largest, 0, *sizes.values()) <= SMALL_LIMIT else LARGE_LIMIT
    multiples: dict[str, int] = {}
    for parameter in definition.tensors:
        type_ = tensors[parameter.name]
        if type_ is None or type_.unit_axis is None:
            continue
        for dim in dims_in(parameter.annotation.sizes[type_.unit_axis]):
            wanted = PACKED_MULTIPLES if type_.storage else (ALIGNMENT // type_.dtype.bytes,)
            divisors = [elements for elements in wanted if sizes[dim.name] % elements == 0]
            multiples[dim.name] = max([multiples.get(dim.name, 1), *divisors])
    known = [dim for dim in definition.dims.values() if dim.name in sizes]
    return Specialisation(
        dict(constants),
        {dim.name: sizes[dim.name] for dim in known if dim.static},
        {dim.name: DimFacts(limit, multiples.get(dim.name, 1)) for dim in known if not dim.static},
        dict(tensors),
    )
