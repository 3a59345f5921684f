"""The encodings of vector operations: source and output modifiers, SDWA, DPP, and packed pairs."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

import numpy as np

from tilec.sim import numbers
from tilec.sim.amdgcn import floats
from tilec.sim.amdgcn.crosslane import dpp_pattern
from tilec.sim.amdgcn.instruction import Instruction, Reader, Run, Writer, handles, slots_of
from tilec.sim.amdgcn.operations import OPERATIONS, Operation
from tilec.sim.amdgcn.registers import CLAMPS, filled
from tilec.sim.amdgcn.wavefronts import Wavefronts
from tilec.sim.numbers import F16, F32, PRED, S32, S64, U32, Function, bits, widen
from tilec.sim.program import Fault, Registers
from tilec.sim.values import UNSIGNED

SOURCE = re.compile(r"(-(?![\d.])|neg\()?(\||abs\()?(sext\()?([^|()]+)[|)]*")
FIELDS = {  # the first bit, and the number of bits
    **{f"BYTE_{n}": (8 * n, 8) for n in range(4)},
    **{"WORD_0": (0, 16), "WORD_1": (16, 16), "DWORD": (0, 32)},
}


def source(instruction: Instruction, word: str, dtype: np.dtype, shift: int = 0, part: str = "DWORD") -> Reader:
    """An operand with its modifiers. `part` is SDWA's selection."""
    if slots_of(word) and part == "DWORD":
        return instruction.reader(word, dtype, shift)
    if not (found := SOURCE.fullmatch(word)):
        raise instruction.unknown()
    negated, absolute, extended, word = found.groups()
    read = instruction.reader(word, dtype, shift)
    if part != "DWORD":
        (first, count), whole = FIELDS[part], instruction.reader(word, S32 if extended else U32)
        narrow = UNSIGNED[dtype.itemsize]
        if "." not in word or dtype is not F16:
            read = lambda r: (whole(r) << 32 - first - count >> 32 - count).astype(narrow).view(dtype)  # noqa: E731
    return _signed(read, dtype, bool(negated), bool(absolute))


def _signed(read: Reader, dtype: np.dtype, negated: bool, absolute: bool = False) -> Reader:
    if not (negated or absolute):
        return read
    sign = 1 << 8 * dtype.itemsize - 1
    change, mask = (np.bitwise_and, sign - 1) if not negated else (np.bitwise_or if absolute else np.bitwise_xor, sign)
    return lambda r: change(bits(read(r)), mask).view(dtype)


def field_writer(instruction: Instruction, word: str, first: int, count: int, unused: str) -> Writer:
    """Writes some bits of a register. The others become zeros (PAD) or the sign (SEXT), or stay (PRESERVE)."""
    write, old, mask = instruction.writer(word, U32), instruction.reader(word, U32), (1 << count) - 1

    def run(strand: Wavefronts, r: Registers, value: np.ndarray) -> None:
        word = bits(value).astype(U32)
        if unused == "SEXT":
            word = bits(word.view(S32) << 32 - count >> 32 - count)
        elif 8 * value.itemsize > count:
            word &= mask
        if first:
            word <<= first
        write(strand, r, word | old(r) & ~(mask << first) % 2**32 if unused == "PRESERVE" else word)

    return run


def _with_output_modifiers(instruction: Instruction, operation: Operation) -> Function:
    function, dtype = operation.function, operation.results[0]
    if "bitop3" in instruction.name:
        return partial(function, instruction.number("bitop3"))
    if not instruction.flag("clamp"):
        return function
    if len(operation.results) > 1 or not (dtype.kind == "f" or re.search("add|sub|mad", instruction.name)):
        raise instruction.unknown()
    if dtype.kind == "f":
        return lambda *operands: numbers.saturate(function(*operands))
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return lambda *operands: function(*(x.astype(S64) for x in operands)).clip(low, high).astype(dtype)


def _refuse_saturation(instruction: Instruction, operation: Operation, run: Run) -> Run:
    """FP16_OVFL is modelled for FP8 results. An `f16` result that it might change is refused."""
    if not instruction.sets_mode or not (operation.results[0] is F16 or instruction.name == "v_cvt_pk_f16_f32"):
        return run
    result = instruction.reader(instruction.operands[0], U32)

    def guarded(strand: Wavefronts, r: Registers) -> None:
        run(strand, r)
        if r[CLAMPS].any() and any(np.isinf(half).any() for half in numbers.halves(strand.take(result(r)), F16)):
            raise Fault("unknown instruction: an infinite `f16` result while FP16_OVFL is set")

    return guarded


@handles(rf"v_({'|'.join(OPERATIONS)})(?:_(e32|e64|sdwa|dpp))?")
def _operate(instruction: Instruction, name: str, encoding: str) -> Run:
    operation = OPERATIONS[name]
    function, dtype = _with_output_modifiers(instruction, operation), operation.results[0]
    results, words = instruction.operands[: len(operation.results)], instruction.operands[len(operation.results) :]
    high = instruction.selection("op_sel") if any(t.itemsize == 2 for t in operation.sources) else [0] * 4
    result_shift = 16 * high[min(len(words), 3)]
    words += results[:1] if operation.accumulates else ["vcc"] if name.startswith("div_fmas") else []
    parts = [instruction.modifiers.pop(f"src{n}_sel", "DWORD") for n in range(len(words))]
    readers = [
        source(instruction, word, kind, 16 * high[n] * (kind.itemsize == 2), parts[n])
        for n, (word, kind) in enumerate(zip(words, operation.sources, strict=True))
    ]
    part, unused = instruction.modifiers.pop("dst_sel", "DWORD"), instruction.modifiers.pop("dst_unused", "")
    if part != "DWORD":
        write = field_writer(instruction, results[0], *FIELDS[part], unused.removeprefix("UNUSED_"))
    elif dtype.itemsize == 2:
        write = field_writer(instruction, results[0], result_shift, 16, "PRESERVE" if operation.keeps_half else "PAD")
    else:
        write = instruction.writer(results[0], dtype)
    if len(results) == 2:
        write = partial(_write_both, write, instruction.writer(results[1], PRED))
    if encoding == "dpp":
        return _across_lanes(instruction, function, readers, write)
    return _refuse_saturation(instruction, operation, _step(function, readers, write))


def _write_both(first: Writer, second: Writer, strand: Wavefronts, r: Registers, values: tuple[Any, Any]) -> None:
    first(strand, r, values[0])
    second(strand, r, values[1])


def _step(function: Function, readers: list[Reader], write: Writer) -> Run:
    if len(readers) == 1:
        (a,) = readers
        return lambda strand, r: write(strand, r, function(a(r)))
    if len(readers) == 2:
        a, b = readers
        return lambda strand, r: write(strand, r, function(a(r), b(r)))
    return lambda strand, r: write(strand, r, function(*[read(r) for read in readers]))


def _across_lanes(instruction: Instruction, function: Function, readers: list[Reader], write: Writer) -> Run:
    """A lane whose source is missing or turned off reads 0 under `bound_ctrl`, and otherwise writes nothing."""
    lanes, exists, chosen = dpp_pattern(instruction)
    zeros, first, rest = instruction.flag("bound_ctrl"), readers[0], readers[1:]
    plain = bool(exists.all() and chosen.all())

    def run(strand: Wavefronts, r: Registers) -> None:
        moved, enabled = filled(first(r), strand.shape).take(lanes, axis=1), strand.enabled
        if not plain or enabled is not None:
            valid = exists if enabled is None else exists & enabled.take(lanes, axis=1)
            moved, writing = np.where(valid, moved, moved.dtype.type(0)), chosen if zeros else chosen & valid
            strand.enabled = writing if enabled is None else writing & enabled
        write(strand, r, function(moved, *[read(r) for read in rest]))
        strand.enabled = enabled

    return run


@handles(r"v_pk_((?:add|mul|fma)_f32|mov_b32|\w+_[fuib]16)")
def _packed(instruction: Instruction, name: str) -> Run:
    """Each half of the result takes the halves of the sources that `op_sel` or `op_sel_hi` picks."""
    if name not in OPERATIONS or OPERATIONS[name].accumulates:
        raise instruction.unknown()
    operation, (result, *words) = OPERATIONS[name], instruction.operands
    function, wide = _with_output_modifiers(instruction, operation), name.endswith("32")
    picks = instruction.selection("op_sel"), instruction.selection("op_sel_hi", 1)
    signs = instruction.selection("neg_lo"), instruction.selection("neg_hi")

    def half(side: int, n: int, dtype: np.dtype) -> Reader:
        word, high = words[n], picks[0 if name == "mov_b32" else side][n]
        if not wide:
            return _signed(instruction.reader(word, dtype, 16 * high), dtype, bool(signs[side][n]))
        if slots_of(word):
            slot = instruction.slots(word, 2)[high]
            return _signed(lambda r: r[slot].view(dtype), dtype, bool(signs[side][n]))
        return _signed(instruction.reader(word, dtype, 32 * high), dtype, bool(signs[side][n]))

    if name == "mov_b32":
        low, high = [half(0, 0, U32)], [half(1, 1, U32)]
    elif len(words) == len(operation.sources):
        low, high = ([half(side, n, dtype) for n, dtype in enumerate(operation.sources)] for side in (0, 1))
    else:
        raise instruction.unknown()
    slot = instruction.slots(result, 1 + wide).start

    def run(strand: Wavefronts, r: Registers) -> None:
        first, second = function(*[read(r) for read in low]), function(*[read(r) for read in high])
        strand.write(slot, first if wide else numbers.join(first, second))
        if wide:
            strand.write(slot + 1, second)

    return _refuse_saturation(instruction, operation, run)


@handles(r"v_fma_mix(_f32|lo_f16|hi_f16)")
def _mixed(instruction: Instruction, variant: str) -> Run:
    """Sources are `f32`, or `f16` where `op_sel_hi` says so."""
    result, *words = instruction.operands
    high, narrow = instruction.selection("op_sel"), instruction.selection("op_sel_hi")
    readers = [
        source(instruction, word, F16, 16 * high[n]) if narrow[n] else source(instruction, word, F32)
        for n, word in enumerate(words)
    ]
    dtype = F32 if variant == "_f32" else F16

    def function(a: Any, b: Any, c: Any) -> Any:
        return floats.fused(widen(a), widen(b), widen(c)).astype(dtype, copy=False)

    operation = Operation(function, (dtype,), (), False, False)
    write = field_writer(instruction, result, 16 * (variant == "hi_f16"), 8 * dtype.itemsize, "PRESERVE")
    run = _step(_with_output_modifiers(instruction, operation), readers, write)
    return _refuse_saturation(instruction, operation, run)
