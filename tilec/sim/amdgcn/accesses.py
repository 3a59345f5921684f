"""What global, buffer, scratch and LDS instructions have in common."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tilec.sim import numbers
from tilec.sim.amdgcn.instruction import Instruction
from tilec.sim.amdgcn.registers import lane_words
from tilec.sim.amdgcn.wavefronts import Wavefronts
from tilec.sim.atomics import update
from tilec.sim.numbers import U8, U32, Function
from tilec.sim.program import Fault, Registers

COMBINERS: dict[str, Function] = {
    **{"add": np.add, "sub": np.subtract, "min": np.minimum, "max": np.maximum},
    **{"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor},
    "inc": lambda old, limit: np.where(old >= limit, 0, old + 1),
    "dec": lambda old, limit: np.where((old == 0) | (old > limit), limit, old - 1),
    "swap": lambda old, new: new,
    "cmpswap": lambda old, new, expected: np.where(old == expected, new, old),
}
Rows = Callable[[Wavefronts, Registers], np.ndarray]


def pieces(threads: np.ndarray, addresses: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray, int]:
    """Plain accesses need no alignment on these chips, so each is cut into the largest pieces that have it."""
    spread = int(np.bitwise_or.reduce(addresses)) | size | 16
    if (unit := spread & -spread) == size:
        return threads, addresses, size
    steps = np.arange(0, size, unit, dtype=addresses.dtype)
    return threads.repeat(len(steps)), (addresses[:, None] + steps).reshape(-1), unit


def require_aligned(addresses: np.ndarray, size: int) -> None:
    if int(np.bitwise_or.reduce(addresses)) & size - 1:
        odd = int(addresses[addresses % size != 0][0])
        raise Fault(f"misaligned access: address {odd:#x} is not a multiple of {size}")


def as_words(data: np.ndarray, size: int, signed: bool = False) -> np.ndarray:
    """Loaded bytes as a row of registers for each thread."""
    if size >= 4:
        return data.reshape(-1, size).view(U32)
    return data.reshape(-1, size).view(f"{'ui'[signed]}{size}").astype(U32)


def stored_bytes(instruction: Instruction, word: str, size: int, first: int = 0) -> Rows:
    """A row of bytes for each active thread, from byte `first` of the registers."""
    slots = instruction.slots(word, -(-size // 4))

    def read(strand: Wavefronts, r: Registers) -> np.ndarray:
        rows, active = lane_words(r, slots, strand.shape).reshape(-1, len(slots)), strand.active
        rows = (rows if active.all else rows.take(active.threads, axis=0)).view(U8)
        return rows if size >= 4 else np.ascontiguousarray(rows[:, first : first + size])

    return read


def modify(name: str, dtype: np.dtype, size: int, memory: np.ndarray, offsets: np.ndarray, given: np.ndarray) -> Any:
    """Applies an atomic with a row of `given` bytes at each offset. Gives the bytes that it found."""
    combine = COMBINERS[name]
    if dtype.kind == "f" and name in ("min", "max"):
        combine = partial(numbers.extreme, name == "max", False)
    index = (offsets[:, None] // dtype.itemsize + np.arange(size // dtype.itemsize)).reshape(-1)
    operands = [given[:, start : start + size].copy().view(dtype).ravel() for start in range(0, given.shape[1], size)]
    return update(memory.view(dtype), index, combine, *operands).view(U8).reshape(-1, size)
