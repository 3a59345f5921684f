"""Copies of a call's arguments, with the same strides and alignment, for candidates to run on."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tilec.dtypes import DType, u8
from tilec.errors import ArgumentError
from tilec.ir.types import Access
from tilec.language.signature import Definition, TensorParameter
from tilec.runtime.arrays import Array, Narrow
from tilec.runtime.frameworks import CuPy, NumPy, PyTorch, allocate, describe, framework_of
from tilec.tuning.clocks import sets_for

BOUNDARY = 512  # a copy lies as far past a multiple of this as its original does
MOST_BYTES = 2**30  # of all the sets but the first

Role = tuple[str, Access]  # a tensor's name, and how it is used


def extent(array: Array) -> tuple[int, int]:
    """The bytes from the lowest address up to element 0, and those that the whole array spans."""
    if 0 in array.shape:
        return 0, 0
    steps = [(size - 1) * stride for size, stride in zip(array.shape, array.strides)]
    return -sum(step for step in steps if step < 0), sum(map(abs, steps)) + array.dtype.bytes


def _view(source: Any, memory: Any, offset: int, array: Array) -> Any:
    """An array like `source`, whose element 0 is at an offset in the flat bytes `memory`."""
    framework = framework_of(source)
    if isinstance(framework, PyTorch):
        whole = memory.view(source.dtype)
        return whole.as_strided(array.shape, source.stride(), whole.storage_offset() + offset // array.dtype.bytes)
    if isinstance(framework, CuPy):
        return sys.modules["cupy"].ndarray(array.shape, source.dtype, memory.data + offset, array.strides)
    return np.ndarray(array.shape, source.dtype, memory, offset, array.strides)


class _Tensor:
    """One argument's copies, which are the rows of one buffer."""

    def __init__(self, role: Role, given: Any, count: int) -> None:
        self.name, self.access = role
        source = given.memory if isinstance(given, Narrow) else given
        self.source = source.detach() if isinstance(framework_of(source), PyTorch) else source
        self._array = array = describe(self.name, source)
        self.dtype: DType = u8 if isinstance(given, Narrow) else array.dtype
        before, span = extent(array)
        pitch = -(-span // BOUNDARY) * BOUNDARY + 2 * BOUNDARY
        memory = allocate(source, (count * pitch,), u8)
        self._rows = memory.reshape(count, pitch)
        self._offset = (array.address - before - describe(self.name, memory).address) % BOUNDARY + before
        # All ones is NaN or -1, so what a candidate fails to store shows, whatever the caller's array holds.
        self._rows[...] = 1 if array.dtype.kind == "bool" else 0xFF
        views = [_view(source, memory, row * pitch + self._offset, array) for row in range(count)]
        if self.access != "out":
            views[0][...] = self.source
            self._rows[1:] = self._rows[:1]
        self._pristine = allocate(source, (1, pitch), u8) if self.access != "in" else None
        if self._pristine is not None:
            self._pristine[...] = self._rows[:1]
        self._earliest: tuple[Any, np.ndarray] | None = None
        self.copies = [replace(given, memory=view) for view in views] if isinstance(given, Narrow) else views

    def restore(self, count: int | None = None) -> None:
        self._rows[:count] = self._pristine

    def described(self) -> Array:
        """Where the first copy's memory lies."""
        return self._array._replace(address=describe(self.name, self._rows).address + self._offset)

    def initial_bytes(self) -> np.ndarray:
        """All that the first copy spans before a run, on the host."""
        before, span = extent(self._array)
        row = (self._rows if self._pristine is None else self._pristine)[0]
        return framework_of(row).to_host(row[self._offset - before :][:span])

    def first(self) -> np.ndarray:
        """The first copy's elements, on the host. Most candidates repeat the earliest bits, which are fetched once."""
        if self._earliest and (self._earliest[0] == self._rows[0]).all():
            return self._earliest[1]
        array, kept = self._array, allocate(self.source, self._rows.shape[1:], u8)
        kept[...] = self._rows[0]
        row = framework_of(kept).to_host(kept)
        elements = np.ndarray(array.shape, array.dtype.carrier, row, self._offset, array.strides)
        self._earliest = self._earliest or (kept, elements)
        return elements


def _is_copied(name: str, access: Access, given: Any) -> bool:
    """An input that cannot be copied is read where it is."""
    source = given.memory if isinstance(given, Narrow) else given
    array, written = describe(name, source), access != "in"
    if not isinstance(framework_of(source), NumPy | PyTorch | CuPy):
        if written:
            raise ArgumentError(
                f"argument `{name}` is written, and the tuner cannot copy a {type(source).__name__}: "
                "pass a NumPy, PyTorch or CuPy array"
            )
        return False
    repeats = extent(array)[1] < math.prod(array.shape) * array.dtype.bytes
    broadcast = any(size > 1 and not stride for size, stride in zip(array.shape, array.strides))
    return 0 not in array.shape and (written or not (repeats or broadcast))


def roles_of(definition: Definition) -> list[Role | None]:
    return [(p.name, p.annotation.access) if isinstance(p, TensorParameter) else None for p in definition.parameters]


class Copies:
    """`sets` holds the arguments of several calls: with `rotate`, enough that inputs do not stay in L2."""

    def __init__(self, roles: Sequence[Role | None], args: Sequence[Any], rotate: bool) -> None:
        chosen = {
            i: (role, given)
            for i, (role, given) in enumerate(zip(roles, args))
            if role and given is not None and _is_copied(*role, given)
        }
        arrays = [(access, describe(name, given)) for (name, access), given in chosen.values()]
        read = sum(math.prod(a.shape) * a.dtype.bytes for access, a in arrays if access != "out")
        spanned = sum(extent(array)[1] for _, array in arrays)
        count = min(sets_for(read), 1 + MOST_BYTES // max(spanned, 1)) if rotate else 1
        tensors = {i: _Tensor(role, given, count) for i, (role, given) in chosen.items()}
        self.tensors = list(tensors.values())
        self.written = [tensor for tensor in self.tensors if tensor.access != "in"]
        self.in_place = [tensor for tensor in self.written if tensor.access == "inout"]
        self.sets = [
            tuple(tensors[i].copies[n] if i in tensors else given for i, given in enumerate(args)) for n in range(count)
        ]

    def reset(self) -> None:
        """Gives every `InOut` copy the caller's values again."""
        for tensor in self.in_place:
            tensor.restore()

    def outputs(self, run: Any) -> list[tuple[str, DType, np.ndarray]]:
        """What one run leaves in the written tensors."""
        for tensor in self.written:
            tensor.restore(1)
        run(*self.sets[0])
        return [(tensor.name, tensor.dtype, tensor.first()) for tensor in self.written]
