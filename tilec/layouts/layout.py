"""Digit layouts: maps from the digits of hardware indices to the digits of tile coordinates."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np

REGISTER_INPUTS = ("reg", "lane", "warp")


class Place(NamedTuple):
    """The digit of an axis whose unit is worth `stride`."""

    axis: int
    stride: int


class Digit(NamedTuple):
    """One prime digit of an input. With no places it replicates; with several (radix 2 only) it swizzles."""

    radix: int
    places: tuple[Place, ...] = ()


def primes(n: int) -> list[int]:
    """The prime factors of `n`, rising, so that odd ones land in the high digits."""
    factors, p = [], 2
    while n > 1:
        if n % p:
            p = p + 1 if p * p < n else n
        else:
            factors.append(p)
            n //= p
    return factors


@dataclass(frozen=True)
class Layout:
    """Each input's digits, least significant first. Digits that reach one place combine by XOR.

    A register layout has the inputs `reg`, `lane` and `warp`, and no swizzle. A memory layout has the one input
    `offset`, in elements, and is one to one. `shape` may exceed a tile's: the excess is padding, holding anything.
    """

    rank: int
    inputs: tuple[tuple[str, tuple[Digit, ...]], ...]

    def __getitem__(self, name: str) -> tuple[Digit, ...]:
        return dict(self.inputs).get(name, ())

    def count(self, name: str) -> int:
        """How many values an input takes."""
        return prod(digit.radix for digit in self[name])

    @cached_property
    def radices(self) -> dict[Place, int]:
        return {place: digit.radix for _, digits in self.inputs for digit in digits for place in digit.places}

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(prod(r for place, r in self.radices.items() if place.axis == axis) for axis in range(self.rank))

    def coordinates(self, name: str) -> np.ndarray:
        """The coordinates of each value of one input, the others being zero, as a [count, rank] array."""
        index = np.arange(self.count(name))
        values: dict[Place, np.ndarray] = {}
        for digit in self[name]:
            index, value = np.divmod(index, digit.radix)
            for place in digit.places:
                values[place] = values.get(place, 0) ^ value
        table = np.zeros((self.count(name), self.rank), np.int64)
        for place, value in values.items():
            table[:, place.axis] += value * place.stride
        return table


def build(rank: int, factors: Iterable[tuple[str, int, int | None]], inputs: Sequence[str] = REGISTER_INPUTS) -> Layout:
    """The product of identities `(input, size, axis)`, inner to outer. An axis of None replicates."""
    digits: dict[str, list[Digit]] = {name: [] for name in inputs}
    strides = [1] * rank
    for name, size, axis in factors:
        for radix in primes(size):
            digits[name].append(Digit(radix, () if axis is None else (Place(axis, strides[axis]),)))
            if axis is not None:
                strides[axis] *= radix
    return Layout(rank, tuple((name, tuple(run)) for name, run in digits.items()))


def relabel(layout: Layout, axes: Sequence[int | None]) -> Layout:
    """The layout whose axis i is the old `axes[i]`, or has size 1 where that is None.

    This transposes, inserts axes and reduces. Lanes and warps that ran along a dropped axis become replicas, and its
    registers go.
    """
    moved = {old: new for new, old in enumerate(axes) if old is not None}
    inputs = []
    for name, digits in layout.inputs:
        kept = [
            Digit(digit.radix, tuple(Place(moved[p.axis], p.stride) for p in digit.places if p.axis in moved))
            for digit in digits
        ]
        inputs.append((name, tuple(digit for digit in kept if digit.places or name != "reg")))
    return Layout(len(axes), tuple(inputs))


def project(layout: Layout, shape: Sequence[int]) -> Layout:
    """The layout of a tile of `shape` that broadcasts to `layout` with no movement."""
    return relabel(layout, [None if size == 1 else axis for axis, size in enumerate(shape)])
