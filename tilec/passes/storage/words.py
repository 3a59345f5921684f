"""The tensor of words behind a narrow one, and the index arithmetic that its accesses share."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import TypeVar

from tilec.dtypes import DType, i64, u8, u32
from tilec.formats import units
from tilec.formats.streams import period
from tilec.ir.builder import Builder
from tilec.ir.core import Kernel, Value
from tilec.ir.ops import Access, Dim, Iota, Live, Reshape, Tensor
from tilec.language.specialisation import SMALL_LIMIT
from tilec.passes.places import tensor_op

Item = TypeVar("Item")


def changed(items: tuple[Item, ...], position: int, *new: Item) -> tuple[Item, ...]:
    """With one item replaced by any number."""
    position %= len(items)
    return (*items[:position], *new, *items[position + 1 :])


def ceiling(build: Builder, size: Value, divisor: int) -> Value:
    """Of a size that is not negative, without wrapping."""
    return build.apply("add", build.apply("floordiv", build.apply("sub", size, 1), divisor), 1)


def words_in(build: Builder, length: Value, bits: int, word_bits: int) -> Value:
    run, size = period(bits, word_bits)
    return ceiling(build, build.apply("mul", length, size), run)


def words_tensor(build: Builder, tensor: Tensor, kernel: Kernel) -> Value:
    storage, bits = tensor.type.storage, tensor.type.dtype.bits
    word = u8 if storage == "bytes" else u32
    length = build.convert(tensor.sizes[-1], i64)
    if storage == "units":
        width = build.apply("mul", ceiling(build, length, units.COLUMNS), bits * units.LANES)
        if any(isinstance(op, Dim) and op.limit <= SMALL_LIMIT for op in kernel.body.ops):
            width = build.apply("min", width, SMALL_LIMIT)  # which the launch has seen to be so
        sizes: tuple[Value, ...] = (ceiling(build, tensor.sizes[0], units.ROWS), width)
    else:
        sizes = changed(tensor.sizes, -1, words_in(build, length, bits, word.bits))
    return build(Tensor(tensor.name, dataclasses.replace(tensor.type, dtype=word, storage=""), sizes))


def lanes_along(build: Builder, shape: Sequence[int], axis: int, dtype: DType) -> Value:
    """Each lane's position on one axis, as a tile that broadcasts to `shape`."""
    thin = tuple(size if other == axis else 1 for other, size in enumerate(shape))
    return build.convert(build(Reshape(build(Iota(shape[axis])), thin)), dtype)


def combine(build: Builder, kind: str, *args: Value) -> Value:
    """An elementwise op on scalars and tiles of one rank, which broadcast."""
    shape = tuple(map(max, zip(*(arg.shape for arg in args if arg.shape))))
    return build.apply(kind, *(build.broadcast(arg, shape) for arg in args))


def index_on(build: Builder, access: Access, axis: int) -> tuple[Value, Value]:
    """Each element's index on an axis of the tensor, brought to within it or just past, and whether it was inside."""
    index, run = build.convert(access.starts[axis], i64), access.runs[axis]
    if run is not None:
        further = build.apply("mul", lanes_along(build, access.shape, run, i64), access.steps[axis])
        index = combine(build, "add", index, further)
    size = build.convert(tensor_op(access).sizes[axis], i64)
    inside = build.apply("and", build.apply("ge", index, 0), combine(build, "lt", index, size))
    return combine(build, "min", build.apply("max", index, 0), size), inside


def lanes_in_row(build: Builder, access: Access, lanes: int) -> Value:
    """How many of the lanes from a scalar start on the last axis lie before the end of the row."""
    start, size = (build.convert(value, i64) for value in (access.starts[-1], tensor_op(access).sizes[-1]))
    return build(Live(start, size, lanes))
