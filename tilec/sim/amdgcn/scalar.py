"""The scalar ALU. SCC is a flag for each wavefront."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from tilec.sim.amdgcn import bitwise
from tilec.sim.amdgcn.bitwise import LOGIC, RELATIONS, TYPES, shift_left, shift_right
from tilec.sim.amdgcn.instruction import Instruction, Run, handles
from tilec.sim.amdgcn.registers import EXEC, SCC, read_pair, write_pair
from tilec.sim.amdgcn.wavefronts import Wavefronts
from tilec.sim.numbers import S32, S64, U32, U64, Function
from tilec.sim.program import Registers

PLAIN, NONZERO, GIVES_FLAG = range(3)  # SCC stays, tells whether the result is 0, or is the function's second result


def _step(instruction: Instruction, function: Function, flag: int, *types: np.dtype, takes_flag: bool = False) -> Run:
    """`types` are those of the result and the sources."""
    result, *sources = instruction.operands
    readers = [instruction.reader(word, dtype) for word, dtype in zip(sources, types[1:], strict=True)]
    if takes_flag:
        readers.append(lambda r: r[SCC])
    write = instruction.writer(result, types[0])

    def run(strand: Wavefronts, r: Registers) -> None:
        value = function(*[read(r) for read in readers])
        if flag == GIVES_FLAG:
            value, r[SCC] = value
        elif flag:
            r[SCC] = value != 0
        write(strand, r, value)

    return run


def _short(word: str, signed: bool = True) -> str:
    value = int(word, 0) & 0xFFFF
    return str(value - (value >> 15 << 16) * signed)


def _exact(total: Any, dtype: np.dtype) -> tuple[Any, Any]:
    """The low word of an int64, and whether anything is lost."""
    word = total.astype(dtype)
    return word, word != total


@handles(r"s_(c?)mov(k?)_([bi]32|b64)")
def _move(instruction: Instruction, conditional: str, short: str, kind: str) -> Run:
    dtype, operands = TYPES[kind], instruction.operands
    if short:
        operands[1] = _short(operands[1])
    if conditional:
        operands.append(operands[0])
        return _select(instruction, kind)
    read, write = instruction.reader(operands[1], dtype), instruction.writer(operands[0], dtype)
    return lambda strand, r: write(strand, r, read(r))


@handles(r"s_cselect_(b32|b64)")
def _select(instruction: Instruction, kind: str) -> Run:
    return _step(instruction, lambda a, b, flag: np.where(flag, a, b), PLAIN, *[TYPES[kind]] * 3, takes_flag=True)


@handles(r"s_(add|sub)([cbk]?)_([ui]32)")
def _add(instruction: Instruction, name: str, variant: str, kind: str) -> Run:
    dtype, operands, combine = TYPES[kind], instruction.operands, np.add if name == "add" else np.subtract
    if variant == "k":
        operands[1:] = operands[0], _short(operands[1])

    def function(a: Any, b: Any, carry: Any = None) -> tuple[Any, Any]:
        total = combine(a, b, dtype=S64)
        return _exact(total if carry is None else combine(total, carry), dtype)

    return _step(instruction, function, GIVES_FLAG, dtype, dtype, dtype, takes_flag=variant in ("c", "b"))


@handles(r"s_lshl([1-4])_add_u32")
def _scaled_add(instruction: Instruction, count: str) -> Run:
    return _step(instruction, lambda a, b: _exact((a.astype(S64) << int(count)) + b, U32), GIVES_FLAG, U32, U32, U32)


@handles(r"s_mul(k|_hi|)_([ui]32)")
def _multiply(instruction: Instruction, variant: str, kind: str) -> Run:
    if variant == "k":
        instruction.operands[1:] = instruction.operands[0], _short(instruction.operands[1])
    return _step(instruction, bitwise.high_product if variant == "_hi" else np.multiply, PLAIN, *[TYPES[kind]] * 3)


@handles(r"s_(min|max)_([ui]32)")
def _extreme(instruction: Instruction, name: str, kind: str) -> Run:
    pick, first = (np.minimum, np.less) if name == "min" else (np.maximum, np.greater)
    return _step(instruction, lambda a, b: (pick(a, b), first(a, b)), GIVES_FLAG, *[TYPES[kind]] * 3)


@handles(rf"s_({'|'.join(LOGIC)})_(b32|b64)")
def _logic(instruction: Instruction, name: str, kind: str) -> Run:
    return _step(instruction, LOGIC[name], NONZERO, *[TYPES[kind]] * 3)


@handles(rf"s_({'|'.join(LOGIC)}|andn1|orn1)_saveexec_b64")
def _save_exec(instruction: Instruction, name: str) -> Run:
    saved, source = instruction.operands
    read, write, function = (
        instruction.reader(source, U64),
        instruction.writer(saved, U64),
        LOGIC[name.replace("1", "2")],
    )

    def run(strand: Wavefronts, r: Registers) -> None:
        old = read_pair(r, EXEC)
        new = function(old, read(r)) if "1" in name else function(read(r), old)
        write(strand, r, old)
        write_pair(r, EXEC, new)
        r[SCC] = new != 0
        strand.note_exec()

    return run


@handles(r"s_(lshl|lshr|ashr|bfe)_([bui](?:32|64))")
def _shift(instruction: Instruction, name: str, kind: str) -> Run:
    def extract(value: Any, place: Any) -> Any:
        return bitwise.field(value, place, place >> 16 & 127)

    function = extract if name == "bfe" else shift_left if name == "lshl" else shift_right
    return _step(instruction, function, NONZERO, TYPES[kind], TYPES[kind], U32)


@handles(r"s_bitset([01])_(b32|b64)")
def _set_bit(instruction: Instruction, bit: str, kind: str) -> Run:
    dtype, combine = TYPES[kind], LOGIC["or" if bit == "1" else "andn2"]
    instruction.operands.insert(0, instruction.operands[0])
    return _step(instruction, lambda a, n: combine(a, shift_left(np.ones((1, 1), dtype), n)), PLAIN, dtype, dtype, U32)


@handles(r"s_cmp(k?)_(eq|lg|lt|le|gt|ge)_([ui]32|u64)")
def _compare(instruction: Instruction, short: str, relation: str, kind: str) -> Run:
    if short:
        instruction.operands[1] = _short(instruction.operands[1], kind == "i32")
    return _test(instruction, RELATIONS[relation], TYPES[kind], TYPES[kind])


@handles(r"s_bitcmp([01])_(b32|b64)")
def _test_bit(instruction: Instruction, bit: str, kind: str) -> Run:
    return _test(instruction, lambda a, n: shift_right(a, n) & 1 == int(bit), TYPES[kind], U32)


def _test(instruction: Instruction, function: Function, *types: np.dtype) -> Run:
    first, second = (instruction.reader(word, dtype) for word, dtype in zip(instruction.operands, types, strict=True))

    def run(strand: Wavefronts, r: Registers) -> None:
        r[SCC] = function(first(r), second(r))

    return run


OTHERS: dict[str, tuple[Any, ...]] = {
    "abs_i32": (np.abs, NONZERO, S32, S32),
    "absdiff_i32": (lambda a, b: np.abs(a - b), NONZERO, S32, S32, S32),
    "sext_i32_i8": (lambda a: a << 24 >> 24, PLAIN, S32, S32),
    "sext_i32_i16": (lambda a: a << 16 >> 16, PLAIN, S32, S32),
    "pack_ll_b32_b16": (lambda a, b: a & 0xFFFF | b << 16, PLAIN, U32, U32, U32),
    "pack_lh_b32_b16": (lambda a, b: a & 0xFFFF | b & 0xFFFF0000, PLAIN, U32, U32, U32),
    "pack_hh_b32_b16": (lambda a, b: a >> 16 | b & 0xFFFF0000, PLAIN, U32, U32, U32),
    "flbit_i32": (bitwise.leading_zeros, PLAIN, U32, S32),
    "flbit_i32_i64": (bitwise.leading_zeros, PLAIN, U32, S64),
}
for _kind, _dtype in ("b32", U32), ("b64", U64):
    OTHERS |= {
        f"not_{_kind}": (np.invert, NONZERO, _dtype, _dtype),
        f"brev_{_kind}": (bitwise.mirror, PLAIN, _dtype, _dtype),
        f"bfm_{_kind}": (partial(bitwise.field_mask, dtype=_dtype), PLAIN, _dtype, U32, U32),
        f"bcnt1_i32_{_kind}": (bitwise.ones, NONZERO, U32, _dtype),
        f"bcnt0_i32_{_kind}": (lambda a: bitwise.ones(~a), NONZERO, U32, _dtype),
        f"ff1_i32_{_kind}": (bitwise.trailing_zeros, PLAIN, U32, _dtype),
        f"ff0_i32_{_kind}": (lambda a: bitwise.trailing_zeros(~a), PLAIN, U32, _dtype),
        f"flbit_i32_{_kind}": (bitwise.leading_zeros, PLAIN, U32, _dtype),
    }


@handles(rf"s_({'|'.join(OTHERS)})")
def _other(instruction: Instruction, name: str) -> Run:
    return _step(instruction, *OTHERS[name])
