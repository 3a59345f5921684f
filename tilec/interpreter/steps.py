"""Turns blocks into lists of closures, once for each launch, so that running an op costs one call.

Values live in one dict. An integer or bool scalar is a Python number there; any other tile is a NumPy array in its
dtype's carrier, which nothing changes in place.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import singledispatch
from typing import Any

import numpy as np

from tilec import numerics
from tilec.errors import InternalError
from tilec.ir.core import Block, Op, Value
from tilec.ir.ops import Constant, Convert, Elementwise, Iota, Live
from tilec.ir.types import TileType


@dataclass(frozen=True)
class Pause:
    """A point where another role may run. This one goes on once `ready()`."""

    op: Op
    ready: Callable[[], bool]


# A step that may pause does its work as an iterator.
Step = Callable[[], Iterator[Pause] | None]


@dataclass
class Machine:
    """The state of one launch."""

    tensors: Mapping[str, np.ndarray]
    arguments: Mapping[str, numerics.Number]
    processors: int
    seed: int
    random: random.Random
    values: dict[Value, Any] = field(default_factory=dict)
    in_flight: list[Any] = field(default_factory=list)  # the products that have not retired, oldest first
    rings: list[Any] = field(default_factory=list)  # those of the block that is running


def fault(op: Op, cause: str) -> InternalError:
    return InternalError(f"{op.location}: {type(op).__name__} {cause}")


def is_number(value: Value) -> bool:
    """Whether a value is held as a Python number."""
    return isinstance(value.type, TileType) and not value.shape and not value.dtype.is_float


def array_reader(value: Value, machine: Machine) -> Callable[[], np.ndarray]:
    """Gives a tile or a scalar as an array."""
    values, carrier = machine.values, value.dtype.carrier
    return (lambda: np.array(values[value], carrier)) if is_number(value) else lambda: values[value]


def held(value: Value, array: np.ndarray) -> Any:
    """An array, in the form in which `value` is held."""
    return array.item() if is_number(value) else array


def prepare_block(block: Block, machine: Machine) -> Callable[[Sequence[Any]], Iterator[Pause]]:
    """A function that runs a block on its arguments."""
    values, args = machine.values, block.args
    steps = [step for op in block.ops if (step := prepare(op, machine)) is not None]

    def run(arguments: Sequence[Any]) -> Iterator[Pause]:
        values.update(zip(args, arguments))
        for step in steps:
            if (pauses := step()) is not None:
                yield from pauses

    return run


def run_alone(pauses: Iterator[Pause]) -> None:
    """Runs to the end with no other role to wait for."""
    for pause in pauses:
        if not pause.ready():
            raise fault(pause.op, "waits for ever: a deadlock")


@singledispatch
def prepare(op: Op, machine: Machine) -> Step | None:
    """The step that runs an op, or None if nothing is left to do at run time. By default it is the op's `evaluate`."""
    return _evaluated(op, machine)


def _evaluated(op: Op, machine: Machine) -> Step:
    evaluate = getattr(op, "evaluate", None)
    if evaluate is None:
        raise fault(op, "has no meaning in the interpreter")
    values, result, number = machine.values, op.result, is_number(op.result)
    readers = [array_reader(value, machine) for value in op.operands]

    def step() -> None:
        array = evaluate(*[read() for read in readers])
        values[result] = array.item() if number else array

    return step


def _call(function: numerics.Function, op: Op, machine: Machine) -> Step:
    values, result, operands = machine.values, op.result, op.operands
    first, last = operands[0], operands[-1]

    def unary() -> None:
        values[result] = function(values[first])

    def binary() -> None:
        values[result] = function(values[first], values[last])

    def general() -> None:
        values[result] = function(*[values[operand] for operand in operands])

    return {1: unary, 2: binary}.get(len(operands), general)


@prepare.register
def _leaf(op: Constant | Iota, machine: Machine) -> None:
    machine.values[op.result] = held(op.result, op.evaluate())


@prepare.register
def _elementwise(op: Elementwise, machine: Machine) -> Step:
    last = op.args[-1]
    if is_number(last):
        return _call(numerics.scalar_function(op.kind, last.dtype), op, machine)
    return _call(numerics.array_function(op.kind, last.dtype), op, machine) if last.shape else _evaluated(op, machine)


@prepare.register
def _convert(op: Convert, machine: Machine) -> Step:
    if is_number(op.tile) and is_number(op.result):
        return _call(numerics.scalar_conversion(op.tile.dtype, op.dtype), op, machine)
    if op.tile.shape:
        return _call(numerics.array_conversion(op.tile.dtype, op.dtype), op, machine)
    return _evaluated(op, machine)


@prepare.register
def _live(op: Live, machine: Machine) -> Step:
    return _call(lambda start, stop: min(max(stop - start, 0), op.size), op, machine)
