"""Conversions through shared memory, with vector accesses and a constructed conflict-free swizzle."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import lt
from typing import NamedTuple

from tilec.layouts.axes import Holder, holders, register_groups
from tilec.layouts.layout import Layout, Place

WORD_BYTES, VECTOR_BYTES, ROW_BYTES = 4, 16, 128  # one bank, the widest access, and all the banks
ROUND_BYTES = 32 * 1024


class Vector(NamedTuple):
    """One access: its registers in memory order, and what they contribute to the offset and to the round."""

    registers: tuple[int, ...]
    flips: int
    adds: int
    round: int


@dataclass(frozen=True, eq=False)
class Swizzled:
    """An element's offset is the XOR of its digits' `flips` plus the sum of their `adds`; `rounds` sum likewise."""

    source: Layout
    result: Layout
    itemsizes: tuple[int, ...]  # several tiles move together, each in a buffer of its own
    elements: int  # in a buffer
    flips: Mapping[Place, int]
    adds: Mapping[Place, int]
    rounds: Mapping[Place, int]
    writes: tuple[Vector, ...]
    reads: tuple[Vector, ...]

    def start(self, buffer: int) -> int:
        return sum(-(-self.elements * size // VECTOR_BYTES) * VECTOR_BYTES for size in self.itemsizes[:buffer])

    @property
    def bytes(self) -> int:
        return self.start(len(self.itemsizes))


def plan_swizzled(source: Layout, result: Layout, shape: Sequence[int], itemsizes: tuple[int, ...]) -> Swizzled | None:
    """The conversion, or None if the layouts have too few bits in common to cut it into rounds."""
    writer, reader = holders(source), holders(result)
    bits, weights, count = _common_digits(source, result)
    itemsize = max(itemsizes)
    both = _vector_bits(bits, writer, reader)[: _log2(VECTOR_BYTES // itemsize)]
    bits.sort(key=lambda place: _round_preference(writer[place], reader[place], place in both))
    rounds: dict[Place, int] = {}
    while (count << len(bits)) * sum(itemsizes) > ROUND_BYTES:
        if not bits:
            return None
        rounds[bits.pop(0)] = 1 << len(rounds)
    bits.sort()

    wide_read, read_bits, narrow_write_bits = _swizzle(bits, reader, writer, itemsize)
    wide_write, write_bits, narrow_read_bits = _swizzle(bits, writer, reader, itemsize)
    stores, loads = source.count("reg"), result.count("reg")
    if (stores >> narrow_write_bits) + (loads >> read_bits) <= (stores >> write_bits) + (loads >> narrow_read_bits):
        flips, write_bits = wide_read, narrow_write_bits
    else:
        flips, read_bits = wide_write, narrow_read_bits
    adds = {place: weight << len(bits) for place, weight in weights.items()}

    def vectors(layout: Layout, width: int, bounds: Sequence[int]) -> tuple[Vector, ...]:
        groups = register_groups(layout, list(flips)[:width]).reshape(1 << width, -1).T
        flipped, added, turn = (
            _register_sums(layout, *pair) for pair in ((flips, True), (adds, False), (rounds, False))
        )
        live = [all(map(lt, at, bounds)) for at in layout.coordinates("reg").tolist()]
        return tuple(
            Vector(
                tuple(sorted(group, key=flipped.__getitem__)),
                flipped[first] >> width << width,
                added[first],
                turn[first],
            )
            for group in groups.tolist()
            if live[first := group[0]]
        )

    writes, reads = vectors(source, write_bits, result.shape), vectors(result, read_bits, shape)
    return Swizzled(source, result, itemsizes, count << len(bits), flips, adds, rounds, writes, reads)


def _common_digits(source: Layout, result: Layout) -> tuple[list[Place], dict[Place, int], int]:
    """The bits that both layouts have; then a weight for every other place, and how many values those make."""
    weights: dict[Place, int] = {}
    bits, count = [], 1
    for axis in range(source.rank):
        ours, theirs = (
            {p.stride for p in one.radices if p.axis == axis} | {one.shape[axis]} for one in (source, result)
        )
        for low, high in pairwise(sorted(ours & theirs | {max(ours | theirs)})):
            place = Place(axis, low)
            if high == 2 * low and place in source.radices and place in result.radices:
                bits.append(place)
            else:
                weights |= {Place(axis, s): s // low * count for s in sorted(ours | theirs) if low <= s < high}
                count *= high // low
    return bits, weights, count


def _round_preference(writer: Holder, reader: Holder, in_vector: bool) -> tuple[bool, bool, int, int]:
    """Rounds cut registers for free. Cutting threads needs predicates, which cost least on stores and on warps."""
    return reader.input != "reg", in_vector, ("reg", "warp", "lane").index(writer.input), -writer.unit


def _vector_bits(bits: Sequence[Place], first: Mapping[Place, Holder], second: Mapping[Place, Holder]) -> list[Place]:
    """The bits that are registers on both sides, lowest register first."""
    return sorted((p for p in bits if first[p].input == second[p].input == "reg"), key=first.__getitem__)


def _swizzle(
    bits: Sequence[Place], wide: Mapping[Place, Holder], narrow: Mapping[Place, Holder], itemsize: int
) -> tuple[dict[Place, int], int, int]:
    """Each bit's flips, in offset order, and the logs of both sides' vector lengths.

    The offsets within one row of banks go to the wide side's vector, then to the lanes that it serves together. Each
    lane of the narrow side that is left above the row also flips a bank bit that its fellows leave alone. That bit may
    lie within the wide vector if the wide side holds the place in registers, since it then only reorders them.
    """
    word, row = _log2(max(WORD_BYTES // itemsize, 1)), _log2(ROW_BYTES // itemsize)

    def served_together(side: Mapping[Place, Holder], width: int) -> list[Place]:
        lanes = 1 << (row - max(width, word))
        return sorted((p for p in bits if side[p].input == "lane" and side[p].unit < lanes), key=side.__getitem__)

    common = _vector_bits(bits, wide, narrow)
    vector = list(dict.fromkeys(common + _vector_bits(bits, wide, wide)))[: _log2(VECTOR_BYTES // itemsize)]
    while True:
        width, narrow_width = len(vector), min(len(vector), len(common))
        lanes = served_together(narrow, narrow_width)
        order = list(dict.fromkeys([*vector, *served_together(wide, width), *lanes, *bits]))
        flips = {place: 1 << i for i, place in enumerate(order)}
        free = [i for i in range(max(narrow_width, word), min(row, len(order))) if order[i] not in lanes]
        for place in sorted((p for p in lanes if p in order[row:]), key=lambda p: wide[p].input == "reg"):
            bank = free.pop()
            if bank < width and wide[place].input != "reg":
                vector.pop()
                break
            flips[place] |= 1 << bank
        else:
            return flips, width, narrow_width


def _register_sums(layout: Layout, weights: Mapping[Place, int], xor: bool) -> list[int]:
    """For each register, its digits times their weights, combined."""
    sums = [0]
    for digit in layout["reg"]:
        terms = [value * weights.get(digit.places[0], 0) for value in range(digit.radix)]
        sums = [low ^ term if xor else low + term for term in terms for low in sums]
    return sums


def _log2(power: int) -> int:
    return power.bit_length() - 1
