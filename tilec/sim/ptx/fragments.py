"""How a warp's registers hold the operands of a product. Lane l has row l / 4 and the l % 4-th run of columns."""

from __future__ import annotations

import numpy as np

from tilec.sim.lanes import Lanes
from tilec.sim.numbers import F32, F64, S32, S64, U32, widen
from tilec.sim.program import Registers
from tilec.sim.ptx.types import DTYPES
from tilec.sim.values import UNSIGNED, cast


def values(data: np.ndarray, kind: str) -> np.ndarray:
    """Packed elements of a PTX type, as floats that hold them and their products exactly."""
    if kind == "tf32":
        return (data.view(U32) & 0xFFFFE000).view(F32)
    return data.view(DTYPES[kind]).astype(F64) if kind[0] in "su" else widen(data.view(DTYPES[kind]))


def read(lanes: Lanes, registers: Registers, slots: list[int], kind: str) -> np.ndarray:
    """Indexed by register, warp, row, and then the elements of that row's four lanes."""
    word = UNSIGNED[8 if kind == "f64" else 4]
    words = np.empty((len(slots), lanes.geometry.width), word)
    for row, slot in enumerate(slots):
        words[row] = cast(registers[slot], word)
    if not lanes.all:
        words = words.reshape(len(slots), -1, 32).take(lanes.warps, axis=1)
    return values(words, kind).reshape(len(slots), len(lanes.warps), 8, -1)


def left(lanes: Lanes, registers: Registers, slots: list[int], kind: str, rows: int = 16) -> np.ndarray:
    """Each warp's A: registers go down the rows first, and then along K."""
    parts = read(lanes, registers, slots, kind)
    warps = parts.shape[1]
    return parts.reshape(-1, rows // 8, *parts.shape[1:]).transpose(2, 1, 3, 0, 4).reshape(warps, rows, -1)


def right(lanes: Lanes, registers: Registers, slots: list[int], kind: str) -> np.ndarray:
    """Each warp's B, K by 8."""
    parts = read(lanes, registers, slots, kind)
    return parts.transpose(1, 0, 3, 2).reshape(parts.shape[1], -1, 8)


def accumulator(lanes: Lanes, registers: Registers, slots: list[int], kind: str, rows: int = 16) -> np.ndarray:
    """Each warp's C: a lane has two neighbouring columns, then the same 8 rows down, and then the next 8 columns."""
    if kind == "f16":
        return left(lanes, registers, slots, kind, rows)
    parts = read(lanes, registers, slots, kind)
    warps = parts.shape[1]
    return parts.reshape(-1, rows // 8, 2, warps, 8, 4).transpose(3, 1, 4, 0, 5, 2).reshape(warps, rows, -1)


def registers_of(lanes: Lanes, matrices: np.ndarray, kind: str, saturates: bool) -> np.ndarray:
    """The inverse of `accumulator`: a row for each register, over the whole wave."""
    warps, rows, columns = matrices.shape
    if kind == "s32":
        matrices = (matrices.clip(-(2**31), 2**31 - 1) if saturates else matrices).astype(S64).astype(S32)
    elif kind == "f16":
        matrices = matrices.astype(DTYPES[kind]).view(U32)
    parts = matrices.reshape(warps, rows // 8, 8, columns // 8, 4, -1).transpose(3, 1, 5, 0, 2, 4)
    return lanes.spread(parts.reshape(-1, lanes.count))
