"""Specialises a kernel without knowing its arguments, and says what a call must meet for that code to be right."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tilec.aot.numbers import term_of
from tilec.aot.tensors import Memory
from tilec.aot.terms import apply, cdiv, constant, divides, exact, join
from tilec.dtypes import u32
from tilec.ir.types import TensorType
from tilec.language.signature import Definition
from tilec.language.specialisation import ALIGNMENT, SMALL_LIMIT, DimFacts, Specialisation, specialise, tensor_type
from tilec.plan import Expr
from tilec.runtime.arrays import Array
from tilec.runtime.elements import in_words
from tilec.targets.target import Target

Sample = Callable[[Any], Any]


def sampled(array: Array, sample: Sample) -> Array:
    codes = array.codes and array.codes._replace(shape=sample(array.codes.shape))
    shape, strides, address = sample((array.shape, array.strides, array.address))
    return array._replace(shape=shape, strides=strides, address=address, owner=None, codes=codes)


def general(
    definition: Definition, constants: Mapping[str, Any], sizes: Mapping[str, Any], arrays: Sequence[Array | None]
) -> Specialisation:
    """Right for any sizes, strides and addresses."""
    tensors = {
        p.name: a and TensorType(
            (a.codes or a).dtype, p.annotation.access, storage=a.codes.storage if a.codes else "", sprawling=True
        )
        for p, a in zip(definition.tensors, arrays)
    }  # fmt: skip
    static = {name: sizes[name] for name, dim in definition.dims.items() if dim.static and name in sizes}
    dims = {name: DimFacts() for name in definition.dims if name in sizes and name not in static}
    return Specialisation(dict(constants), static, dims, tensors)


def likely(
    definition: Definition,
    constants: Mapping[str, Any],
    sizes: Mapping[str, Any],
    arrays: Sequence[Array | None],
    sample: Sample,
    target: Target,
) -> Specialisation:
    """What a launch from Python would assume of a well-aligned sample."""
    tensors: dict[str, TensorType | None] = {}
    for parameter, given in zip(definition.tensors, arrays):
        tensors[parameter.name] = None
        if given:
            access = parameter.annotation.access
            array = in_words(sampled(given, sample), access != "in")
            strides = [stride // array.dtype.bytes for stride in array.strides]
            type_ = tensor_type(array.dtype, access, array.shape, strides, array.address)
            type_ = replace(type_, dtype=array.codes.dtype, storage=array.codes.storage) if array.codes else type_
            tensors[parameter.name] = replace(type_, sprawling=target.vendor != "amd")  # only AMD's code gains by it
    return specialise(definition, constants, {name: sample(size) for name, size in sizes.items()}, tensors)


def as_seen(array: Array, type_: TensorType) -> tuple[Memory, list[Expr]]:
    """The memory that the kernel indexes, and the conditions under which it has this type."""
    memory: Memory = array.owner.memory
    conditions = []
    if array.codes and type_.storage == "words":
        count = cdiv(exact("mul", term_of(array.codes.shape[-1]), type_.dtype.bits), u32.bits)
        steps = [memory.step(axis) for axis in range(len(memory.sizes) - 1)]
        conditions += [
            apply("eq", memory.strides[-1], 1),
            apply("le", exact("mul", count, u32.bytes), memory.sizes[-1]),
        ]
        conditions += [divides(u32.bytes, offset) for offset in (memory.address, *steps)]
        strides = (*(apply("floordiv", step, u32.bytes) for step in steps), constant(1))
        memory = Memory(memory.address, u32.bytes, (*memory.sizes[:-1], count), strides)
    return memory, [*conditions, *_layout(memory, type_)]


def _layout(memory: Memory, type_: TensorType) -> Iterator[Expr]:
    sizes, unit = memory.sizes, type_.unit_axis
    steps = [exact("mul", memory.step(axis), memory.element_bytes) for axis in range(len(sizes))]
    if unit is not None:
        yield apply("or", apply("lt", sizes[unit], 2), apply("eq", memory.strides[unit], 1))
    if unit is not None and type_.aligned:
        yield divides(ALIGNMENT, memory.address)
        yield from (apply("gt", size, 0) for size in sizes)
        least = ALIGNMENT if type_.sprawling else exact("mul", sizes[unit], memory.element_bytes)
        for axis in (axis for axis in range(len(sizes)) if axis != unit):
            regular = join("and", [apply("ge", steps[axis], least), divides(ALIGNMENT, steps[axis])])
            yield apply("or", apply("eq", sizes[axis], 1), regular)
    if not type_.sprawling:
        reach = constant(memory.element_bytes)
        for size, step in zip(sizes, steps):
            yield apply("ge", step, 0)
            reach = exact("add", reach, exact("mul", exact("sub", size, 1), step))
        yield apply("lt", reach, 2**31)


def size_conditions(
    specialisation: Specialisation, sizes: Mapping[str, Any], arrays: Sequence[Array | None]
) -> Iterator[Expr]:
    for name, facts in specialisation.dims.items():
        yield apply("le", term_of(sizes[name]), facts.limit)
        yield divides(facts.multiple, term_of(sizes[name]))
    if any(facts.limit == SMALL_LIMIT for facts in specialisation.dims.values()):
        for array in filter(None, arrays):
            yield from (
                apply("le", term_of(size), SMALL_LIMIT) for size in (*array.shape, *(array.codes or array).shape)
            )
