"""The register file. A slot holds a 32-bit array that broadcasts to (wavefronts, 64), or half of a 64-bit one.

A scalar register has one column, and one row too if every wavefront has the same value. Arrays never change in place.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tilec.sim.numbers import PRED, U8, U32, U64
from tilec.sim.program import Registers

LANES = 64
VCC, M0, EXEC, SCC, CLAMPS, VECTORS, ACCUMULATORS, SLOTS = 106, 124, 126, 128, 129, 256, 512, 768
NAMED = {
    **{"vcc": range(VCC, VCC + 2), "vcc_lo": range(VCC, VCC + 1), "vcc_hi": range(VCC + 1, VCC + 2)},
    **{"exec": range(EXEC, EXEC + 2), "exec_lo": range(EXEC, EXEC + 1), "exec_hi": range(EXEC + 1, EXEC + 2)},
    "m0": range(M0, M0 + 1),
}
FILES = {"s": range(102), "v": range(VECTORS, ACCUMULATORS), "a": range(ACCUMULATORS, SLOTS)}
LANE = np.arange(LANES)


class Half:
    """One word of a 64-bit value. Most such values are only used whole, so it is cut out on demand."""

    __slots__ = ("shift", "whole")

    def __init__(self, whole: np.ndarray, shift: int) -> None:
        self.whole, self.shift = whole, shift

    def view(self, dtype: np.dtype) -> np.ndarray:
        whole = self.whole.view(U64)
        return (whole >> 32 if self.shift else whole).astype(U32).view(dtype)


def uniform(value: int, dtype: np.dtype = U32) -> np.ndarray:
    return np.array([[value % 256**dtype.itemsize]], f"u{dtype.itemsize}").view(dtype)


def read_pair(r: Registers, slot: int) -> Any:
    low, high = r[slot], r[slot + 1]
    if type(low) is Half and type(high) is Half and low.whole is high.whole and low.shift < high.shift:
        return low.whole.view(U64)
    return high.view(U32).astype(U64) << 32 | low.view(U32)


def write_pair(r: Registers, slot: int, value: np.ndarray) -> None:
    r[slot], r[slot + 1] = Half(value, 0), Half(value, 32)


def lane_bits(mask: np.ndarray) -> np.ndarray:
    """A 64-bit mask as a flag for each lane."""
    return np.unpackbits(mask.view(U8), bitorder="little").view(PRED).reshape(-1, LANES)


def lane_mask(flags: np.ndarray) -> np.ndarray:
    if flags.shape[1] == 1:
        return -flags.astype(U64)
    return np.packbits(flags, bitorder="little").view(U64).reshape(-1, 1)


def filled(value: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    if value.shape == shape:
        return value
    whole = np.empty(shape, value.dtype)
    whole[...] = value
    return whole


def lane_words(r: Registers, slots: Sequence[int], shape: tuple[int, int]) -> np.ndarray:
    """Registers side by side in each lane."""
    words = np.empty((*shape, len(slots)), U32)
    for column, slot in enumerate(slots):
        words[:, :, column] = r[slot].view(U32)
    return words
