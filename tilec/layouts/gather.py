"""Movements that no digit describes, such as a shift by one: tiles meet at plain addresses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import numpy as np

from tilec.layouts.axes import holders, register_groups, replicas, thread_coordinates
from tilec.layouts.layout import Layout, Place
from tilec.layouts.swizzle import ROUND_BYTES, VECTOR_BYTES


class Placed(NamedTuple):
    """The box `starts:stops` of a tile, whose element at x has the address `offset + x @ strides`."""

    layout: Layout
    starts: tuple[int, ...]
    stops: tuple[int, ...]
    offset: int
    strides: tuple[int, ...]

    def addresses(self, coordinates: np.ndarray) -> np.ndarray:
        """What coordinates add to `offset`."""
        return coordinates @ np.array(self.strides, np.int64)

    def table(self) -> tuple[np.ndarray, np.ndarray]:
        """By warp, lane and register: the address, and whether it is in the box."""
        threads, registers = thread_coordinates(self.layout), self.layout.coordinates("reg")
        addresses = self.addresses(threads)[..., None] + (self.addresses(registers) + self.offset)
        inside = np.ones(addresses.shape, bool)
        for axis, (start, stop) in enumerate(zip(self.starts, self.stops, strict=True)):
            if start or stop < self.layout.shape[axis]:
                at = threads[..., axis, None] + registers[:, axis]
                inside &= (start <= at) & (at < stop)
        return addresses, inside

    def vectors(self, itemsize: int) -> list[list[int]]:
        """The registers, in the longest aligned runs of addresses that lie wholly in the box or out of it."""
        held = holders(self.layout)
        weights = {place: place.stride * self.strides[place.axis] for place in held}
        run: list[Place] = []
        while (length := 2 << len(run)) * itemsize <= VECTOR_BYTES:
            rest = [place for place in held if place not in run and weights[place] % length]
            if len(rest) != 1 or weights[rest[0]] != length // 2 or self.offset % length:
                break
            (axis, stride), holder = rest[0], held[rest[0]]
            if (holder.input, holder.radix) != ("reg", 2) or (self.starts[axis] | self.stops[axis]) % (2 * stride):
                break
            run.append(rest[0])
        groups: list[list[int]] = register_groups(self.layout, run[::-1]).reshape(1 << len(run), -1).T.tolist()
        return groups


def row_major(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))


def whole(layout: Layout, shape: Sequence[int], offset: int = 0, strides: Sequence[int] | None = None) -> Placed:
    """All of a tile, by default in row-major order."""
    return Placed(layout, (0,) * len(shape), tuple(shape), offset, tuple(strides or row_major(shape)))


class Choice(NamedTuple):
    """The lanes in the bit set `lanes` want this register, and some of them another lane's if `foreign`."""

    register: int
    lanes: int
    foreign: bool


class Want(NamedTuple):
    """Where one register of the result comes from. Padding has no choices, or a sender of -1."""

    choices: tuple[Choice, ...]
    senders: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Gather:
    """A movement that is the same within each warp. Registers count through all the sources in turn."""

    wants: tuple[Want, ...]
    bytes = 0

    @property
    def shuffles(self) -> int:
        return sum(choice.foreign for want in self.wants for choice in want.choices)

    @property
    def renames(self) -> bool:
        return not self.shuffles and all(len(want.choices) <= 1 for want in self.wants)


def plan_gather(sources: Sequence[Placed], result: Placed) -> Gather | None:
    """The movement, or None if it crosses warps or differs between them."""
    addresses, live = result.table()
    warp, lane = np.arange(len(addresses))[:, None, None], np.arange(addresses.shape[1])[:, None]
    addresses = np.where(live, addresses, addresses[0, 0, 0])
    registers, senders, first = np.full(live.shape, -1), np.full(live.shape, -1), 0
    for source in sources:
        held, inside = source.table()
        warp_copy, lane_copy = _copy(source.layout, "warp", warp), _copy(source.layout, "lane", lane)
        inside &= (warp_copy == 0) & (lane_copy == 0)
        owners = np.full(_extent(sources), -1)
        owners[held[inside]] = np.flatnonzero(inside)
        owner = owners[addresses]
        here = live & (owner >= 0)
        thread, register = np.divmod(owner, held.shape[2])
        if (here & (thread // len(lane) + warp_copy != warp)).any():
            return None
        registers = np.where(here, first + register, registers)
        senders = np.where(here, thread % len(lane) + lane_copy, senders)
        first += held.shape[2]
    if (live & ((registers != registers[0]) | (senders != senders[0]))).any():
        return None
    return Gather(tuple(map(_want, registers[0].T.tolist(), senders[0].T.tolist())))


def _copy(layout: Layout, name: str, index: np.ndarray) -> np.ndarray:
    """The part of a lane or warp index that only tells replicas apart."""
    return sum((index // unit % radix * unit for _, unit, radix in replicas(layout, name)), 0 * index)


def _want(registers: list[int], senders: list[int]) -> Want:
    choices = []
    for register in sorted(set(registers) - {-1}):
        lanes = [lane for lane, wanted in enumerate(registers) if wanted == register]
        choices.append(Choice(register, sum(1 << lane for lane in lanes), any(senders[i] != i for i in lanes)))
    return Want(tuple(choices), tuple(senders))


def _extent(sources: Sequence[Placed]) -> int:
    return sum(prod(stop - start for start, stop in zip(one.starts, one.stops, strict=True)) for one in sources)


@dataclass(frozen=True, eq=False)
class Buffered:
    """A movement through shared memory, a window of addresses at a time. The sources fill the addresses from 0."""

    sources: tuple[Placed, ...]
    result: Placed
    itemsize: int

    @property
    def windows(self) -> list[range]:
        size, extent = ROUND_BYTES // self.itemsize, _extent(self.sources)
        return [range(start, min(start + size, extent)) for start in range(0, extent, size)]

    @property
    def bytes(self) -> int:
        return -(-len(self.windows[0]) * self.itemsize // VECTOR_BYTES) * VECTOR_BYTES
