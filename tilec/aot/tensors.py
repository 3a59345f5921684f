"""Stand-ins for the tensors that only a call will give, and the views that an op may take of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any

from tilec.aot.numbers import Unknown, number, term_of
from tilec.aot.paths import refuse
from tilec.aot.terms import apply, exact
from tilec.dtypes import DType, bool_
from tilec.errors import ArgumentError
from tilec.plan import Expr
from tilec.runtime.arrays import NOWHERE, Array, as_shape
from tilec.runtime.entry import current_scope
from tilec.runtime.frameworks import Framework, register

_VIEWS = "There an op may use `.shape`, `.ndim`, `.dtype`, `.T`, `.reshape`, and indexing by ints and slices."


@dataclass(frozen=True, eq=False)
class Memory:
    """Where a tensor's elements lie. Strides are in elements."""

    address: Expr
    element_bytes: int
    sizes: tuple[Expr, ...]
    strides: tuple[Expr, ...]

    def step(self, axis: int) -> Expr:
        """The stride as a kernel is told it: 0 on an axis that never steps."""
        return apply("select", apply("gt", self.sizes[axis], 1), self.strides[axis], 0)

    def _terms(self) -> tuple[Expr | int, ...]:
        return self.element_bytes, len(self.sizes), *self.sizes, *self.strides

    def nested(self) -> Expr:
        """Whether it surely does not overlap itself."""
        return apply("nested", 0, *self._terms(), dtype=bool_)

    def apart(self, other: Memory) -> Expr:
        return apply("apart", self.address, *self._terms(), other.address, *other._terms(), dtype=bool_)


@dataclass(frozen=True, eq=False)
class Tensor:
    """An argument, a piece of scratch, or a view of either. Its numbers may be stand-ins."""

    root: str  # the argument or the scratch that it is part of
    writable: bool
    dtype: DType
    shape: tuple[Any, ...]
    steps: tuple[Any, ...]
    address: Expr

    @property
    def memory(self) -> Memory:
        return Memory(self.address, self.dtype.bytes, tuple(map(term_of, self.shape)), tuple(map(term_of, self.steps)))

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def T(self) -> Tensor:
        return replace(self, shape=self.shape[::-1], steps=self.steps[::-1])

    def reshape(self, *sizes: Any) -> Tensor:
        shape, count = list(sizes[0] if len(sizes) == 1 and isinstance(sizes[0], Sequence) else sizes), prod(self.shape)
        for axis, size in enumerate(shape):
            if type(size) is int and size == -1:
                shape[axis] = count // prod(shape[:axis] + shape[axis + 1 :])
        if any(size < 0 for size in shape) or prod(shape) != count:
            raise ArgumentError(f"`{self.root}` has the shape {self.shape}, which cannot become {tuple(shape)}")
        dense = [apply("eq", self.memory.step(axis), step) for axis, step in enumerate(_dense_steps(self.shape))]
        _recorder().require(dense, f"`{self.root}` must be contiguous, since the op reshapes it")
        return replace(self, shape=tuple(shape), steps=row_major(shape))

    def __getitem__(self, key: Any) -> Tensor:
        items = list(key) if isinstance(key, tuple) else [key]
        rest = next((place for place, item in enumerate(items) if item is ...), len(items))
        named = sum(item is not None and item is not ... for item in items)
        if named > self.ndim:
            raise refuse(f"`{self.root}` has {self.ndim} axes, and is given {named} indices", _VIEWS)
        items[rest : rest + 1] = [slice(None)] * (self.ndim - named)
        axes, kept, offset = zip(self.shape, self.steps), [], 0
        for item in items:
            size, step = (1, 0) if item is None else next(axes)
            if item is None or isinstance(item, slice):
                start, length, skip = _span(item or slice(None), size)
                kept.append((length, step * skip))
            elif isinstance(item, int) and not isinstance(item, bool):
                start = item + size if item < 0 else item
                if not 0 <= start < size:
                    raise IndexError(f"the index {item} is outside an axis of `{self.root}` of size {size}")
            else:
                raise refuse(f"a library cannot index a tensor by {type(item).__name__}", _VIEWS)
            offset += start * step
        address = exact("add", self.address, term_of(offset * self.dtype.bytes))
        return replace(self, shape=tuple(s for s, _ in kept), steps=tuple(s for _, s in kept), address=address)

    def __len__(self) -> int:
        return self.shape[0]

    def __setitem__(self, key: Any, value: Any) -> None:
        raise refuse("only a kernel can write a tensor in a library", _VIEWS)

    def __array__(self, *args: Any, **keywords: Any) -> Any:
        raise refuse("only a kernel can read a tensor in a library", _VIEWS)

    def __bool__(self) -> bool:
        return self.__array__()

    __float__ = __int__ = __bool__

    def __eq__(self, other: object) -> bool:
        return self.__array__()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise refuse(f"a tensor has no `.{name}` while a library is built", _VIEWS)


def _span(item: slice, size: Any) -> tuple[Any, Any, int]:
    """A slice's start, length and step. Its bounds are clipped by arithmetic, which takes no branch."""
    skip = 1 if item.step is None else item.step.__index__()
    if skip < 1:
        raise refuse("a library cannot take a slice that steps backwards", _VIEWS)

    def clipped(bound: Any) -> Expr:
        term = term_of(bound + size if bound < 0 else bound)
        term = apply("select", apply("lt", term, term_of(size)), term, term_of(size))
        return apply("select", apply("lt", term, 0), 0, term)

    start = 0 if item.start is None else number(clipped(item.start))
    stop = size if item.stop is None else number(clipped(item.stop))
    length = stop
    if item.start is not None:
        length = number(apply("select", apply("lt", term_of(start), term_of(stop)), term_of(stop - start), 0))
    return start, (length + (skip - 1)) // skip, skip


def row_major(shape: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))


def _dense_steps(shape: Sequence[Any]) -> list[Expr]:
    dense = Memory(term_of(0), 1, tuple(map(term_of, shape)), tuple(map(term_of, row_major(shape))))
    return [dense.step(axis) for axis in range(len(shape))]


def _recorder() -> Any:
    return current_scope.get().compilation.recorder  # type: ignore[union-attr]


class _Tracing(Framework):
    rank = 5

    def describe(self, source: Tensor, stream: int) -> Array:
        strides = tuple(step * source.dtype.bytes for step in source.steps)
        return Array(source.dtype, source.shape, strides, NOWHERE, True, number(source.address), source)

    def shape(self, shape: Any) -> tuple[Any, ...]:
        sizes = tuple(shape) if isinstance(shape, tuple | list) else (shape,)
        if any(type(size) is Unknown and (isinstance(size, float) or size < 0) for size in sizes):
            raise ArgumentError(f"{sizes} is not a shape: a size is an int from 0 up")
        return tuple(size if type(size) is Unknown else as_shape(size)[0] for size in sizes)

    def allocate(self, beside: Any, shape: tuple[int, ...], dtype: DType, zeroed: bool) -> Any:
        return _recorder().scratch(shape, dtype, zeroed)


register(Tensor, _Tracing())
