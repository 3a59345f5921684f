"""MFMA with one block. Sums are ordinary `f32` sums, and EXEC is ignored, as on the chip.

For a T x T x K product there are G = 64 / T groups of T lanes. Lane i of group g holds the g-th share of row i of A and
of column i of B. Its result register r is row r % 4 + 4 g + 4 G (r // 4) of column i; for `f64`, row g + 4 r.
"""

from __future__ import annotations

from collections.abc import Callable
from operator import is_
from typing import Any

import numpy as np

from tilec.sim.amdgcn.instruction import Instruction, Run, handles, slots_of
from tilec.sim.amdgcn.narrow_floats import POWERS, values
from tilec.sim.amdgcn.registers import filled, lane_words
from tilec.sim.amdgcn.wavefronts import Wavefronts
from tilec.sim.numbers import BF16, F16, F32, F64, S32, U8, U32, widen
from tilec.sim.program import Fault, Registers

BITS = {"f64": 64, "f32": 32, "xf32": 32, "f16": 16, "bf16": 16, "i8": 8, "fp8": 8, "bf8": 8, "fp4": 4}
DEPTHS = {  # of the 16 x 16 products; the 32 x 32 ones have half as much
    **{"f64": (4,), "f32": (4,), "xf32": (8,)},
    **{"f16": (16, 32), "bf16": (16, 32), "i8": (32, 64), "f8f6f4": (128,)},
}
CODED_KINDS = {0: "fp8", 1: "bf8", 4: "fp4"}
Matrix = Callable[[Wavefronts, Registers], np.ndarray]


def _remembered(slots: range, form: Any, arrange: Callable[[np.ndarray], np.ndarray]) -> Matrix:
    """A fragment serves several products, and a result is the next one's accumulator, so each is arranged once."""
    key, span = (slots.start, form), slice(slots.start, slots.stop)

    def read(strand: Wavefronts, r: Registers) -> np.ndarray:
        known = strand.matrices.get(key)
        if known is None or not all(map(is_, known[0], r[span])):
            known = strand.matrices[key] = r[span], arrange(lane_words(r, slots, strand.shape))
        return known[1]

    return read


def _elements(words: np.ndarray, kind: str, chip: str) -> np.ndarray:
    if kind in ("f16", "bf16"):
        return widen(words.view(F16 if kind == "f16" else BF16))
    if kind in ("fp8", "bf8"):
        return values(chip, kind).take(words.view(U8))
    if kind == "fp4":
        return values(chip, kind).take(words.view(U8)[..., None] >> np.array([0, 4], U8) & 15)
    if kind == "i8":
        return words.view(np.int8).astype(F32)  # whose sums stay below 2^24
    return words.view(F64) if kind == "f64" else (words & 0xFFFFE000 if kind == "xf32" else words).view(F32)


def _operand(instruction: Instruction, word: str, kind: str, side: int, depth: int, is_b: bool) -> Matrix:
    """A as T x K, or B as K x T."""
    groups = 64 // side
    share, chip = depth // groups, instruction.chip
    halves = 2 if share * BITS[kind] == 256 else 1  # 32 bytes of a lane are two runs of k, half of K apart

    def arrange(words: np.ndarray) -> np.ndarray:
        elements = _elements(words, kind, chip).reshape(-1, groups, side, halves, share // halves)
        if is_b:
            return elements.transpose(0, 3, 1, 4, 2).reshape(-1, depth, side)
        return elements.transpose(0, 2, 3, 1, 4).reshape(-1, side, depth)

    count = share * BITS[kind] // 32
    if slots_of(word) is None:
        raise instruction.unknown()
    return _remembered(instruction.slots(word, count), (kind, side, depth, is_b), arrange)


def _scaled(instruction: Instruction, matrix: Matrix, word: str, byte: int, side: int, is_b: bool) -> Matrix:
    """Lane i of group g has the scale of elements 32 g to 32 g + 31 of row i."""
    scales = instruction.reader(word, U32)

    def read(strand: Wavefronts, r: Registers) -> np.ndarray:
        powers = POWERS.take(filled(scales(r), strand.shape) >> 8 * byte & 255).reshape(-1, 64 // side, side)
        powers = powers.repeat(32, axis=1)
        return matrix(strand, r) * (powers if is_b else powers.transpose(0, 2, 1))

    return read


@handles(
    r"v_mfma_(scale_|)(f32|f64|i32)_(16x16|32x32)x(\d+)_(f8f6f4|x?f32|f64|b?f16|i8|(?:fp8|bf8)_(?:fp8|bf8))(?:_e64)?"
)
def _multiply(instruction: Instruction, scaled: str, total: str, square: str, length: str, kind: str) -> Run:
    result, first, second, addend, *scales = instruction.operands
    side, depth, dtype = int(square[:2]), int(length), {"f32": F32, "f64": F64, "i32": S32}[total]
    if depth * side // 16 not in DEPTHS.get(kind, (32,)):
        raise Fault(f"unknown instruction: {instruction.chip} has no `{instruction.name}`")
    kinds = [kind.partition("_")[0], kind.rpartition("_")[2]]
    if kind == "f8f6f4":
        kinds = [CODED_KINDS[instruction.number(name)] for name in ("cbsz", "blgp")]
    a = _operand(instruction, first, kinds[0], side, depth, False)
    b = _operand(instruction, second, kinds[1], side, depth, True)
    if scaled:
        low, high = instruction.selection("op_sel"), instruction.selection("op_sel_hi")
        a = _scaled(instruction, a, scales[0], low[0] + 2 * high[0], side, False)
        b = _scaled(instruction, b, scales[1], low[1] + 2 * high[1], side, True)
    groups, count = 64 // side, side * side // 64 * dtype.itemsize // 4
    run_length = 1 if dtype is F64 else 4  # of the rows that one lane has in consecutive registers
    runs = side // groups // run_length

    def arrange(words: np.ndarray) -> np.ndarray:
        elements = words.view(dtype).reshape(-1, groups, side, runs, run_length)
        return elements.transpose(0, 3, 1, 4, 2).reshape(-1, side, side)

    form, slots = (total, side), instruction.slots(result, count)
    if slots_of(addend):
        c = _remembered(instruction.slots(addend, count), form, arrange)
    else:
        constant = instruction.constant(addend, dtype)
        c = lambda strand, r: constant  # noqa: E731

    def run(strand: Wavefronts, r: Registers) -> None:
        matrix = np.matmul(a(strand, r), b(strand, r)).astype(dtype, copy=False)
        matrix += c(strand, r)
        if dtype is F64:
            words = matrix.view(U32).reshape(-1, 4, 64, 2).transpose(1, 3, 0, 2)
        else:
            words = matrix.reshape(-1, runs, groups, 4, side).transpose(1, 3, 0, 2, 4)
        r[slots.start : slots.stop] = registers = list(np.ascontiguousarray(words).reshape(count, -1, 64))
        strand.matrices[slots.start, form] = registers, matrix

    return run
