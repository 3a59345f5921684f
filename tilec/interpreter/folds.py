"""Reductions and scans by a function of the kernel's own."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from tilec.interpreter.steps import Machine, Step, array_reader, held, prepare, prepare_block, run_alone
from tilec.ir.core import Block, Value
from tilec.ir.ops import Bitcast, Constant, Convert, Elementwise, Fold, If, Scan
from tilec.ir.rewriting import inputs

Tiles = Sequence[np.ndarray]


def _on_arrays(block: Block, arrays: dict[Value, np.ndarray]) -> Tiles:
    for op in block.ops:
        if isinstance(op, If):
            sides = zip(_on_arrays(op.then, arrays), _on_arrays(op.otherwise, arrays))
            arrays.update(zip(op.results, [np.where(arrays[op.condition], *pair) for pair in sides]))
        else:
            arrays[op.result] = op.evaluate(*(arrays[value] for value in op.operands))  # type: ignore[attr-defined]
    return [arrays[value] for value in block.yields]


def _combiner(op: Fold | Scan, machine: Machine) -> Callable[..., Tiles]:
    """The body as a function of arrays of one shape."""
    body = op.body
    if all(isinstance(inner, Constant | Elementwise | Convert | Bitcast | If) for inner in body.walk()):
        outer = {value: array_reader(value, machine) for value in inputs(op)}

        def all_at_once(*tiles: np.ndarray) -> Tiles:
            arrays = {value: read() for value, read in outer.items()} | dict(zip(body.args, tiles))
            return [np.broadcast_to(array, tiles[0].shape) for array in _on_arrays(body, arrays)]

        return all_at_once

    run = prepare_block(body, machine)

    def one_by_one(*tiles: np.ndarray) -> Tiles:
        results = [np.empty(tiles[0].shape, value.dtype.carrier) for value in body.yields]
        for index in np.ndindex(tiles[0].shape):
            run_alone(run([held(arg, tile[index]) for arg, tile in zip(body.args, tiles)]))
            for result, value in zip(results, body.yields):
                result[index] = machine.values[value]
        return results

    return one_by_one


@prepare.register
def _fold(op: Fold, machine: Machine) -> Step:
    values, combine = machine.values, _combiner(op, machine)

    def step() -> None:
        tiles = [np.moveaxis(values[tile], op.axis, 0) for tile in op.tiles]
        while paired := len(tiles[0]) // 2 * 2:
            merged = combine(*(tile[first:paired:2] for first in (0, 1) for tile in tiles))
            tiles = [np.concatenate([pairs, tile[paired:]]) for pairs, tile in zip(merged, tiles)]
        values.update((result, held(result, tile[0, ...])) for result, tile in zip(op.results, tiles))

    return step


@prepare.register
def _scan(op: Scan, machine: Machine) -> Step:
    values, combine, way = machine.values, _combiner(op, machine), -1 if op.reverse else 1

    def step() -> None:
        tiles = [np.moveaxis(values[tile], op.axis, 0)[::way] for tile in op.tiles]
        reach = 1
        while reach < len(tiles[0]):
            merged = combine(*(tile[:-reach] for tile in tiles), *(tile[reach:] for tile in tiles))
            tiles = [np.concatenate([tile[:reach], later]) for tile, later in zip(tiles, merged)]
            reach *= 2
        values.update(zip(op.results, [np.moveaxis(tile[::way], 0, op.axis) for tile in tiles]))

    return step
