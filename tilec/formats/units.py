"""The prepacked order: units of 8 rows by 128 columns, each shared by 32 lanes as a matrix instruction shares them.

A lane holds 16 pairs of neighbours from one row. The low halves of its words are a bit stream of the pairs' first
codes, and the high halves of their second, so one shift and one mask yield both halves of an operand's register.
Files hold this order, so it never changes: another order is another `VERSION`.
"""

from __future__ import annotations

import numpy as np

from tilec.formats.streams import pack_bytes, unpack_bytes
from tilec.layouts.axes import Holder, assemble, by_axis, split
from tilec.layouts.layout import Layout, build, primes

VERSION = 1
ROWS, COLUMNS, LANES = 8, 128, 32
# A column of a unit is [pair, quarter, half], and a lane is [row, quarter].
PAIRS, QUARTERS, HALVES, HALF_BITS = 16, 4, 2, 16


def words_shape(shape: tuple[int, ...], bits: int) -> tuple[int, int]:
    """A row of words has the units of 8 rows, one after another. In a unit, word j of lane l is at `32 * j + l`."""
    return -(-shape[0] // ROWS), -(-shape[1] // COLUMNS) * bits * LANES


def pack_units(codes: np.ndarray, bits: int) -> np.ndarray:
    """Rows of codes as u32 words. What fills the last units is zero."""
    bands, width = words_shape(codes.shape, bits)
    units = width // (bits * LANES)
    whole = np.zeros((bands * ROWS, units * COLUMNS), np.uint8)
    whole[: codes.shape[0], : codes.shape[1]] = codes.view(np.uint8)
    by_lane = whole.reshape(bands, ROWS, units, PAIRS, QUARTERS * HALVES).transpose(0, 2, 1, 4, 3)
    halves = np.ascontiguousarray(pack_bytes(by_lane, bits)).view("<u2")
    return np.ascontiguousarray(halves.transpose(0, 1, 4, 2, 3)).view("<u4").reshape(bands, width)


def unpack_units(words: np.ndarray, bits: int) -> np.ndarray:
    """The codes of whole units."""
    bands, units = words.shape[0], words.shape[1] // (bits * LANES)
    halves = np.ascontiguousarray(words).view("<u2").reshape(bands, units, bits, ROWS, QUARTERS * HALVES)
    by_lane = unpack_bytes(np.ascontiguousarray(halves.transpose(0, 1, 3, 4, 2)).view(np.uint8), bits, PAIRS)
    return by_lane.transpose(0, 2, 1, 4, 3).reshape(bands * ROWS, units * COLUMNS)


def words_layout(codes: Layout, bits: int) -> Layout | None:
    """The layout of the words from which each thread decodes these codes by itself, if there is one."""
    rows, columns = (split(digits, size) for digits, size in zip(by_axis(codes), (ROWS, COLUMNS), strict=True))
    if rows is None or columns is None:
        return None
    (row, bands), ((half, *within), units) = rows, columns
    quarter, pair = within[:2], within[2:]
    if any(holder.input != "reg" for holder in (half, *pair)):
        return None
    word = [Holder("reg", 0, radix) for radix in primes(bits)]
    return assemble([bands, [*quarter, *row, *word, *units]], codes)


def codes_layout(shape: tuple[int, ...], lanes: int, warps: int) -> Layout:
    """A layout that `words_layout` accepts, for codes that no product gives one."""
    factors: list[tuple[str, int, int | None]] = [
        ("reg", HALVES, 1), ("lane", QUARTERS, 1), ("lane", ROWS, 0), ("reg", PAIRS, 1),
    ]  # fmt: skip
    left = [shape[0] // ROWS, shape[1] // COLUMNS]
    if left[0] % (2 * warps) == 0:  # as a product would have them
        factors.append(("reg", 2, 0))
        left[0] //= 2
    for name, count in ("lane", lanes // LANES), ("warp", warps):
        for radix in primes(count):
            axis = next((axis for axis in range(2) if left[axis] > 1), None)
            factors.append((name, radix, axis))
            if axis is not None:
                left[axis] = -(-left[axis] // radix)
    return build(2, [*factors, ("reg", left[1], 1), ("reg", left[0], 0)])
