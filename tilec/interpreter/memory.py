"""Loads, stores and atomics."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from tilec import numerics
from tilec.dtypes import DType, f64
from tilec.interpreter.steps import Machine, Step, array_reader, is_number, prepare
from tilec.ir.ops import Access, Atomic, Barrier, Hold, Load, Store

# Matching NumPy indices into the tensor and into the tile, or None if no element is touched.
Touched = tuple[Any, Any] | None
FAR = 2**62  # beyond every tensor, yet safe to add to


@cache
def poison(dtype: DType) -> np.ndarray:
    """What a dead lane holds, so that a result which depends on it shows."""
    if dtype.is_float:
        return numerics.convert(np.array(math.nan), f64, dtype)
    return numerics.to_array(0x5B5B5B5B5B5B5B5B, dtype)


def _locate_elements(op: Access, machine: Machine) -> Callable[[], Touched]:
    """Any place, as one index for each touched element, in the tile's row-major order."""
    values, rank = machine.values, len(op.shape)
    lanes = [np.arange(size).reshape((-1,) + (1,) * (rank - 1 - axis)) for axis, size in enumerate(op.shape)]

    def locate() -> Touched:
        touched = np.full(op.shape, True if op.mask is None else values[op.mask])
        for lane, live in zip(lanes, op.lives):
            if live is not None:
                touched &= lane < values[live]
        indices = []
        for start, run, step, size in zip(op.starts, op.runs, op.steps, values[op.tensor].shape):
            index = np.maximum(np.minimum(values[start], FAR, dtype=np.int64), -FAR)
            index = index if run is None else index + step * lanes[run]
            touched &= (index >= 0) & (index < size)
            indices.append(index)
        if not touched.any():
            return None
        return tuple(np.broadcast_to(index, op.shape)[touched] for index in indices) or None, touched

    return locate


def _is_box(op: Access) -> bool:
    runs = [(run, step) for run, step in zip(op.runs, op.steps) if run is not None]
    in_order = [run for run, _ in runs] == list(range(len(op.shape)))
    scalars = [*op.starts, *([] if op.mask is None else [op.mask])]
    return in_order and all(step > 0 for _, step in runs) and not any(value.shape for value in scalars)


def _locate_box(op: Access, machine: Machine) -> Callable[[], Touched]:
    """The common place that slices can name."""
    values = machine.values
    axes: list[tuple[Any, ...]] = [
        (start, step, size, *((None, None) if run is None else (op.shape[run], op.lives[run])))
        for start, run, step, size in zip(op.starts, op.runs, op.steps, values[op.tensor].shape)
    ]

    def locate() -> Touched:
        if op.mask is not None and not values[op.mask]:
            return None
        there, here = [], []
        for start_value, step, size, lanes, live in axes:
            start = values[start_value]
            if lanes is None:
                if not 0 <= start < size:
                    return None
                there.append(start)
                continue
            low = 0 if start >= 0 else -(start // step)
            high = min(lanes, lanes if live is None else values[live], -((start - size) // step))
            if low >= high:
                return None
            there.append(slice(start + low * step, start + (high - 1) * step + 1, step))
            here.append(slice(low, high))
        return tuple(there), tuple(here)

    return locate


def _locator(op: Access, machine: Machine) -> Callable[[], Touched]:
    return (_locate_box if _is_box(op) else _locate_elements)(op, machine)


def fetcher(op: Access, machine: Machine) -> Callable[..., np.ndarray]:
    """Gives a fresh tile of the touched elements. The others are its argument, or else zero bits."""
    locate, tensor = _locator(op, machine), machine.values[op.tensor]

    def fetch(fill: np.ndarray | None = None) -> np.ndarray:
        tile = np.zeros(op.shape, tensor.dtype)
        if fill is not None:
            tile[...] = fill
        if touched := locate():
            tile[touched[1]] = tensor[touched[0]]
        return tile

    return fetch


@prepare.register
def _load(op: Load, machine: Machine) -> Step:
    values, fetch, result, number = machine.values, fetcher(op, machine), op.result, is_number(op.result)
    fill = None if op.fill is None else array_reader(op.fill, machine)
    junk = poison(result.dtype)
    # Zeros go in last, so they win in a corner that is dead along two axes.
    bound = sorted((axis in op.zeroed, axis) for axis, live in enumerate(op.lives) if live is not None)
    edges = [(axis, op.lives[axis], np.zeros_like(junk) if zeroed else junk) for zeroed, axis in bound]

    def step() -> None:
        tile = fetch(None if fill is None else fill())
        for axis, live, dead in edges:
            if live is not None and values[live] < op.shape[axis]:
                tile.swapaxes(0, axis)[max(values[live], 0) :] = dead
        values[result] = tile.item() if number else tile

    return step


@prepare.register
def _store(op: Store, machine: Machine) -> Step:
    locate, tensor, read = _locator(op, machine), machine.values[op.tensor], array_reader(op.value, machine)

    def step() -> None:
        if touched := locate():
            tensor[touched[0]] = read()[touched[1]] if tensor.ndim else read()[touched[1]].flat[-1]

    return step


def _rounds(indices: tuple[np.ndarray, ...], shape: tuple[int, ...]) -> list[np.ndarray]:
    """Splits the touched elements into rounds, none of which meets an element of the tensor twice."""
    if len(indices[0]) == 1:
        return [np.zeros(1, np.intp)]
    flat = np.ravel_multi_index(indices, shape)
    order = np.argsort(flat, kind="stable")
    turn = np.arange(len(flat)) - np.searchsorted(flat[order], flat[order])
    return np.split(order[np.argsort(turn, kind="stable")], np.cumsum(np.bincount(turn))[:-1])


@prepare.register
def _atomic(op: Atomic, machine: Machine) -> Step:
    values, locate, result = machine.values, _locate_elements(op, machine), op.result
    tensor = np.atleast_1d(values[op.tensor])
    readers = [array_reader(value, machine) for value in (op.value, op.expected) if value is not None]
    bits = np.dtype(f"u{tensor.itemsize}")

    def combine(old: np.ndarray, new: np.ndarray, expected: np.ndarray | None = None) -> np.ndarray:
        if expected is not None:
            return np.where(old.view(bits) == expected.view(bits), new, old)
        return new if op.kind == "exchange" else numerics.array_function(op.kind, result.dtype)(old, new)

    def step() -> None:
        tile = np.zeros(op.shape, tensor.dtype)
        if touched := locate():
            operands = [np.asarray(read())[touched[1]] for read in readers]
            olds = np.empty_like(operands[0])
            indices = touched[0] or (np.zeros(len(olds), np.intp),)
            for chosen in _rounds(indices, tensor.shape):
                where = tuple(index[chosen] for index in indices)
                olds[chosen] = tensor[where]
                tensor[where] = combine(olds[chosen], *(operand[chosen] for operand in operands))
            tile[touched[1]] = olds
        values[result] = tile.item() if is_number(result) else tile

    return step


@prepare.register
def _barrier(op: Barrier | Hold, machine: Machine) -> None:
    """A program's accesses already happen in order."""
