"""Conversions to and from FP8 and FP4. The same mnemonics mean FNUZ on gfx942 and OCP on gfx950."""

from __future__ import annotations

from functools import cache
from typing import Any

import ml_dtypes
import numpy as np

from tilec.sim import numbers
from tilec.sim.amdgcn.instruction import Instruction, Run, handles
from tilec.sim.amdgcn.registers import CLAMPS
from tilec.sim.amdgcn.vector import FIELDS, field_writer, source
from tilec.sim.amdgcn.wavefronts import Wavefronts
from tilec.sim.numbers import BF16, F16, F32, F64, U32, bits, widen
from tilec.sim.program import Registers

FORMATS = {
    ("gfx942", "fp8"): ml_dtypes.float8_e4m3fnuz,
    ("gfx942", "bf8"): ml_dtypes.float8_e5m2fnuz,
    ("gfx950", "fp8"): ml_dtypes.float8_e4m3fn,
    ("gfx950", "bf8"): ml_dtypes.float8_e5m2,
    ("gfx950", "fp4"): ml_dtypes.float4_e2m1fn,
}
WIDE = {"f32": F32, "f16": F16, "bf16": BF16}
POWERS = np.append(2.0 ** np.arange(-127, 128), np.nan)  # of an E8M0 scale


@cache
def values(chip: str, kind: str) -> np.ndarray:
    """The `f32` for each code."""
    return np.arange(16 if kind == "fp4" else 256, dtype=np.uint8).view(FORMATS[chip, kind]).astype(F32)


def _scale(word: Any) -> Any:
    """Only the exponent of an `f32` scale counts."""
    return POWERS.take(word >> 23 & 255)


@handles(r"v_cvt_(scalef32_|)(pk_|)(f32|f16|bf16)_(fp8|bf8|fp4)(?:_e32|_e64|_sdwa)?")
def _expand(instruction: Instruction, scaled: str, paired: str, wide: str, kind: str) -> Run:
    result, word, *rest = instruction.operands
    table, size, dtype = values(instruction.chip, kind), 4 if kind == "fp4" else 8, WIDE[wide]
    count, picks = 2 if paired else 1, instruction.selection("op_sel")
    first = FIELDS[instruction.modifiers.pop("src0_sel", "DWORD")][0] + (picks[0] + 2 * picks[1]) * size * count
    read, scale = instruction.reader(word, U32), instruction.reader(rest[0] if scaled else "1.0", U32)
    slots = instruction.slots(result, count if dtype is F32 else 1)
    if dtype is not F32 and not paired:
        raise instruction.unknown()

    def run(strand: Wavefronts, r: Registers) -> None:
        parts = [table.take(read(r) >> first + size * n & len(table) - 1) for n in range(count)]
        if scaled:
            parts = [numbers.narrow(part * _scale(scale(r)), dtype) for part in parts]
        for slot, value in zip(slots, parts if dtype is F32 else [numbers.join(*parts)]):
            strand.write(slot, value)

    return run


@handles(r"v_cvt_(scalef32_|)pk_(fp8|bf8|fp4)_(f32|f16|bf16)")
def _compress(instruction: Instruction, scaled: str, kind: str, wide: str) -> Run:
    """Under FP16_OVFL a finite value saturates. Otherwise it overflows to infinity or NaN, where the type has one."""
    result, *words = instruction.operands
    dtype, size = np.dtype(FORMATS[instruction.chip, kind]), 4 if kind == "fp4" else 8
    picks, most = instruction.selection("op_sel"), float(numbers.limits(dtype).max)
    place = picks[2] + 2 * picks[3] if kind == "fp4" else picks[len(words)]
    write = field_writer(instruction, result, 2 * size * place, 2 * size, "PRESERVE")
    scale = instruction.reader(words.pop() if scaled else "1.0", U32)
    pair = zip(words, (0, 0)) if wide == "f32" else zip(words * 2, (0, 16))
    readers = [source(instruction, word, WIDE[wide], shift) for word, shift in pair]

    def convert(x: Any, r: Registers) -> Any:
        x = widen(x).astype(F64) / _scale(scale(r)) if scaled else x
        x = np.where(np.isfinite(x) & (r[CLAMPS] != 0), x.clip(-most, most), x)
        return bits(numbers.narrow(x, dtype)).astype(U32)

    return lambda strand, r: write(strand, r, convert(readers[0](r), r) | convert(readers[1](r), r) << size)
