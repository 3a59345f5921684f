"""Arguments, grids, loops, branches and debugging."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from math import prod

import numpy as np

from tilec import numerics
from tilec.dtypes import f32, f64
from tilec.errors import ArgumentError, CheckError
from tilec.interpreter.steps import Machine, Pause, Step, array_reader, fault, held, prepare, prepare_block
from tilec.ir.core import Op
from tilec.ir.ops import Check, Dim, For, Grid, If, Launch, Print, Processors, Require, Scalar, Seek, Tensor, While
from tilec.ir.rewriting import free_values
from tilec.ir.types import TileType

MOST_PERSISTENT_CLUSTERS = 3


@prepare.register
def _argument(op: Dim | Scalar, machine: Machine) -> None:
    machine.values[op.result] = held(op.result, numerics.to_array(machine.arguments[op.name], op.result.dtype))


@prepare.register
def _processors(op: Processors, machine: Machine) -> None:
    machine.values[op.result] = machine.processors


@prepare.register
def _tensor(op: Tensor, machine: Machine) -> Step:
    array = machine.values[op.result] = machine.tensors[op.name]

    def step() -> None:
        shape, carrier = tuple(machine.values[size] for size in op.sizes), op.type.dtype.carrier
        if (array.shape, array.dtype) != (shape, carrier):
            raise ArgumentError(f"{op.name} is {array.dtype} {array.shape}, and the kernel takes {carrier} {shape}")

    return step


@prepare.register
def _require(op: Require, machine: Machine) -> Step:
    def step() -> None:
        if not machine.values[op.condition]:
            raise ArgumentError(f"{op.location}: the kernel requires {op.text}")

    return step


def _check_retired(op: Op, machine: Machine) -> None:
    if machine.in_flight:
        raise fault(op, f"ends while the product of {machine.in_flight[0].op.location} is in flight")


@prepare.register
def _grid(op: Grid, machine: Machine) -> Step:
    body = prepare_block(op.body, machine)

    def step() -> Iterator[Pause]:
        counts = [machine.values[count] for count in op.counts]
        if min(counts, default=0) < 0:
            raise fault(op, f"has a negative count: {counts}")
        indices = [0] * len(counts)
        for program in range(prod(counts))[:: -1 if machine.seed % 2 else 1]:
            for axis in reversed(range(len(counts))):
                program, indices[axis] = divmod(program, counts[axis])
            yield from body(indices)
        _check_retired(op, machine)

    return step


@prepare.register
def _launch(op: Launch, machine: Machine) -> Step:
    body = prepare_block(op.body, machine)

    def step() -> Iterator[Pause]:
        resident = machine.random.randint(1, MOST_PERSISTENT_CLUSTERS)
        count = resident if op.clusters is None else machine.values[op.clusters]
        count = min(count, resident) if op.persistent else count
        for index in range(count):
            turns = []
            for rank in range(op.cluster):
                machine.rings = []
                yield from body((index, count, rank))
                _check_retired(op, machine)
                turns.append([(ring.filled, ring.freed) for ring in machine.rings if ring.op.multicast])
            if not (op.apart and machine.values[op.apart]) and any(turn != turns[0] for turn in turns):
                raise fault(op, f"has blocks that go round a multicast ring unequally: {turns}")

    return step


@prepare.register
def _for(op: For, machine: Machine) -> Step:
    values, body = machine.values, prepare_block(op.body, machine)

    def step() -> Iterator[Pause]:
        carried = [values[value] for value in op.initial]
        for trip in range(values[op.count]):
            yield from body((trip, *carried))
            carried = [values[value] for value in op.body.yields]
        values.update(zip(op.results, carried))

    return step


@prepare.register
def _while(op: While, machine: Machine) -> Step:
    values, body = machine.values, prepare_block(op.body, machine)

    def step() -> Iterator[Pause]:
        condition, *carried = (values[value] for value in op.operands)
        while condition:
            yield from body(carried)
            condition, *carried = (values[value] for value in op.body.yields)
        values.update(zip(op.results, carried))

    return step


@prepare.register
def _seek(op: Seek, machine: Machine) -> Step:
    values, body = machine.values, prepare_block(op.body, machine)
    scalars = [op.count, *(value for value in free_values(op.body) if isinstance(value.type, TileType))]
    measured: dict[tuple, list[int]] = {}  # most programs seek among the same items

    def step() -> Iterator[Pause]:
        ends = measured.setdefault(tuple(values[scalar] for scalar in scalars), [0])
        for item in range(len(ends) - 1, values[op.count]):
            yield from body((item,))
            ends.append(ends[-1] + values[op.body.yields[0]])
        passed = max(bisect_right(ends, values[op.position]) - 1, 0)
        values.update(zip(op.results, (passed, ends[passed])))

    return step


@prepare.register
def _if(op: If, machine: Machine) -> Step:
    values, sides = machine.values, [(prepare_block(block, machine), block.yields) for block in op.blocks]

    def step() -> Iterator[Pause]:
        run, yields = sides[not values[op.condition]]
        yield from run(())
        values.update(zip(op.results, [values[value] for value in yields]))

    return step


@prepare.register
def _print(op: Print, machine: Machine) -> Step:
    readers = [(array_reader(value, machine), value.dtype) for value in op.values]

    def step() -> None:
        arrays = [
            numerics.convert(read(), dtype, f32) if dtype.is_float and dtype is not f64 else np.asarray(read())
            for read, dtype in readers
        ]
        print(op.label, *arrays)

    return step


@prepare.register
def _check(op: Check, machine: Machine) -> Step:
    def step() -> None:
        if not machine.values[op.condition]:
            raise CheckError(op.message, op.location)

    return step
