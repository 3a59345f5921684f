"""Register layouts made to order: for coalesced accesses, and for products by fused multiply-adds."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tilec.layouts.layout import Digit, Layout, Place, build, primes

SECTOR_BYTES = 32
_USEFUL = 0.85  # the share of an axis that must be real, not padding, for more threads to go along it


def coalesced(shape: Sequence[int], inner: int, vector: int, itemsize: int, lanes: int, warps: int) -> Layout:
    """Runs of `vector` elements along axis `inner`, with lanes next along it and warps as far from it as can be."""
    order = [inner, *(axis for axis in reversed(range(len(shape))) if axis != inner)]
    left = list(shape)
    factors: list[tuple[str, int, int | None]] = []

    def give(name: str, radix: int, axis: int | None) -> None:
        factors.append((name, radix, axis))
        if axis is not None:
            left[axis] = -(-left[axis] // radix)

    def best(radix: int, axes: Sequence[int]) -> int | None:
        useful = {axis: left[axis] / (-(-left[axis] // radix) * radix) for axis in axes if left[axis] > 1}
        return max(useful, key=lambda axis: min(useful[axis], _USEFUL), default=None)

    give("reg", vector, inner)
    run = vector * itemsize
    for radix in primes(lanes):
        axis = inner if run < SECTOR_BYTES and left[inner] > 1 else best(radix, order)
        run *= radix if axis == inner else 1
        give("lane", radix, axis)
    for radix in primes(warps):
        give("warp", radix, best(radix, order[::-1]))
    return build(len(shape), factors + [("reg", left[axis], axis) for axis in order])


def outer_product(shape: Sequence[int], vectors: Sequence[int], lanes: int, warps: int) -> Layout:
    """Gives each thread a block that is nearly square, so that it does many multiply-adds for each value read."""
    left = [-(-size // vector) for size, vector in zip(shape, vectors)]
    factors: list[tuple[str, int, int | None]] = [("reg", vectors[1], 1), ("reg", vectors[0], 0)]
    for name, count in ("lane", lanes), ("warp", warps):
        for radix in primes(count):
            axis = max((a for a in (1, 0) if left[a] > 1), key=lambda a: left[a] * vectors[a], default=None)
            factors.append((name, radix, axis))
            if axis is not None:
                left[axis] = -(-left[axis] // radix)
    return build(2, [*factors, ("reg", left[1], 1), ("reg", left[0], 0)])


def without_replicas(layout: Layout) -> Layout:
    """The layout in which the threads that held copies hold padding."""
    stride, inputs = layout.shape[0], []
    for name, digits in layout.inputs:
        placed = []
        for digit in digits:
            placed.append(digit if digit.places else Digit(digit.radix, (Place(0, stride),)))
            stride *= 1 if digit.places else digit.radix
        inputs.append((name, tuple(placed)))
    return Layout(layout.rank, tuple(inputs))


def with_longer_runs(layout: Layout, axis: int, length: int) -> Layout:
    """The layout in which lanes have swapped registers, so that each holds runs of up to `length` along an axis."""
    holders = {digit.places[0]: name for name, digits in layout.inputs for digit in digits if digit.places}
    low: list[Place] = []
    while sum(holders[place] == "reg" for place in low) < length.bit_length() - 1:
        place = Place(axis, 1 << len(low))
        if holders.get(place, "warp") == "warp" or layout.radices[place] != 2:
            return layout
        low.append(place)
    moved = dict(zip(sorted(low, key=lambda place: holders[place] != "reg"), low))
    inputs = [
        (name, tuple(Digit(digit.radix, tuple(moved.get(place, place) for place in digit.places)) for digit in digits))
        for name, digits in layout.inputs
    ]
    return Layout(layout.rank, tuple(inputs))


def run_length(layout: Layout, axis: int, inputs: Sequence[str] = ("reg",)) -> int:
    """The length of the aligned runs along an axis that these inputs cover by themselves."""
    radices = {place: digit.radix for name in inputs for digit in layout[name] for place in digit.places}
    length = 1
    while Place(axis, length) in radices:
        length *= radices[Place(axis, length)]
    return length


def vector_length(layout: Layout, axis: int, limit: int) -> int:
    """The longest power of two, up to `limit`, of consecutive elements that a thread holds."""
    length = run_length(layout, axis)
    return min(length & -length, limit)


def vectors(layout: Layout, axis: int, length: int) -> list[tuple[tuple[int, ...], list[int]]]:
    """A thread's registers in runs of `length` along an axis: each run's first coordinates, and its registers."""
    index = {tuple(row): register for register, row in enumerate(layout.coordinates("reg").tolist())}
    return [
        (first, [index[(*first[:axis], first[axis] + i, *first[axis + 1 :])] for i in range(length)])
        for first in index
        if first[axis] % length == 0
    ]


def access_cost(layout: Layout, inner: int, vector: int, itemsize: int) -> int:
    """Roughly, the sectors that one warp asks for to touch a tile that lies in memory along axis `inner`."""
    touched = layout.coordinates("lane")
    touched[:, inner] = touched[:, inner] * itemsize // SECTOR_BYTES
    instructions = layout.count("reg") // vector_length(layout, inner, vector)
    return instructions * max(len(np.unique(touched, axis=0)), 4)
