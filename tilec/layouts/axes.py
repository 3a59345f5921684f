"""A register layout seen from the tile's side: for each axis, who holds each of its digits."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from tilec.layouts.layout import REGISTER_INPUTS, Digit, Layout, Place, primes


class Holder(NamedTuple):
    """The digit of `reg`, `lane` or `warp` whose unit in that index is `unit`. For `reg`, units only give an order."""

    input: str
    unit: int
    radix: int


def holders(layout: Layout) -> dict[Place, Holder]:
    """The holder of each place, by axis and then by rising stride."""
    found = {}
    for name, digits in layout.inputs:
        unit = 1
        for digit in digits:
            found.update({place: Holder(name, unit, digit.radix) for place in digit.places})
            unit *= digit.radix
    return dict(sorted(found.items()))


def replicas(layout: Layout, name: str) -> list[Holder]:
    """The digits of an input that go nowhere."""
    digits = layout[name]
    return [Holder(name, span(digits[:i]), digit.radix) for i, digit in enumerate(digits) if not digit.places]


def by_axis(layout: Layout) -> list[list[Holder]]:
    """Each axis's holders, least significant first."""
    held = holders(layout)
    return [[holder for place, holder in held.items() if place.axis == axis] for axis in range(layout.rank)]


def span(digits: Sequence[Holder | Digit]) -> int:
    return prod(digit.radix for digit in digits)


def assemble(axes: Sequence[Sequence[Holder]], like: Layout) -> Layout:
    """The inverse of `by_axis`, over the threads of `like`. Lanes and warps that hold nothing replicate."""
    placed = [(held, Place(axis, span(run[:i]))) for axis, run in enumerate(axes) for i, held in enumerate(run)]
    placed.sort(key=lambda pair: pair[0].unit)
    inputs = []
    for name in REGISTER_INPUTS:
        digits: list[Digit] = []
        for holder, place in placed:
            if holder.input == name:
                digits += [] if name == "reg" else map(Digit, primes(holder.unit // span(digits)))
                digits.append(Digit(holder.radix, (place,)))
        digits += [] if name == "reg" else map(Digit, primes(like.count(name) // span(digits)))
        inputs.append((name, tuple(digits)))
    return Layout(len(axes), tuple(inputs))


def split(axis: Sequence[Holder], size: int) -> tuple[list[Holder], list[Holder]] | None:
    """The digits below and from the stride `size`, refactoring a run (8 x 3 as 4 x 3 x 2) if no digit starts there."""
    cut = next((i for i in range(len(axis) + 1) if span(axis[:i]) >= size), None)
    if cut is None:
        return None
    if span(axis[:cut]) == size:
        return list(axis[:cut]), list(axis[cut:])
    start, stop = cut - 1, cut
    while start and _continues(axis[start - 1], axis[start]):
        start -= 1
    while stop < len(axis) and _continues(axis[stop - 1], axis[stop]):
        stop += 1
    if size % span(axis[:start]) or span(axis[:stop]) % size:
        return None
    low, high = primes(size // span(axis[:start])), primes(span(axis[:stop]) // size)
    radices, (name, unit, _) = low + high, axis[start]
    run = [Holder(name, axis[start + i].unit if name == "reg" else unit * prod(radices[:i]), radix)
           for i, radix in enumerate(radices)]  # fmt: skip
    return [*axis[:start], *run[: len(low)]], [*run[len(low) :], *axis[stop:]]


def _continues(low: Holder, high: Holder) -> bool:
    return low.input == high.input and (low.input == "reg" or high.unit == low.unit * low.radix)


def register_groups(layout: Layout, places: Collection[Place]) -> np.ndarray:
    """Register indices, with an axis for each of `places` in turn and a last one for all the other digits."""
    digits = layout["reg"][::-1]
    chosen = [next(i for i, digit in enumerate(digits) if place in digit.places) for place in places]
    indices = np.arange(span(digits)).reshape([digit.radix for digit in digits])
    indices = indices.transpose(chosen + [i for i in range(len(digits)) if i not in chosen])
    return indices.reshape(*indices.shape[: len(chosen)], -1)


def thread_coordinates(layout: Layout) -> np.ndarray:
    """The coordinates of each thread's register 0, as a [warps, lanes, rank] array."""
    table: np.ndarray = layout.coordinates("warp")[:, None] + layout.coordinates("lane")
    return table


def thread_reach(layout: Layout, axis: int) -> int:
    """The greatest coordinate on an axis of any thread's register 0."""
    places = [(place, digit) for name in ("lane", "warp") for digit in layout[name] for place in digit.places]
    return sum((digit.radix - 1) * place.stride for place, digit in places if place.axis == axis)
