"""One instruction's operands and modifiers, and the table of functions that decode them."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from tilec.sim.amdgcn.registers import (
    EXEC,
    FILES,
    NAMED,
    VECTORS,
    lane_bits,
    lane_mask,
    read_pair,
    uniform,
    write_pair,
)
from tilec.sim.amdgcn.wavefronts import Wavefronts
from tilec.sim.numbers import F16, F32, F64, PRED, U32, U64
from tilec.sim.program import Fault, Registers
from tilec.sim.values import UNSIGNED

Run = Callable[[Wavefronts, Registers], Any]
Reader = Callable[[Registers], Any]
Writer = Callable[[Wavefronts, Registers, Any], None]
Handler = Callable[..., Run]

REGISTER = re.compile(r"([sva])(?:(\d+)|\[(\d+):(\d+)\])")
RELATIVE = re.compile(r"\(?([\w.$]+)(?:@rel32@(lo|hi)\+(\d+)|-[\w.]+\)(&4294967295|>>32))")
GFX950_ONLY = re.compile(
    r"v_(bitop3|permlane|cvt_scalef32|cvt_pk_b?f16_f32|cvt_f32_bf16|(pk_)?m(ax|in)imum3|ashr_pk|dot2c?_f32_bf16"
    r"|mfma.*(f8f6f4|(16x16x32|32x32x16)_b?f16|(16x16x64|32x32x32)_i8))|ds_read_b\d+_tr|global_load_lds_dwordx"
)
HANDLERS: list[tuple[re.Pattern[str], Handler]] = []


def handles(pattern: str) -> Callable[[Handler], Handler]:
    """The function is given the instruction and the pattern's groups."""

    def register(handler: Handler) -> Handler:
        HANDLERS.append((re.compile(pattern), handler))
        return handler

    return register


@cache
def _handler(name: str, chip: str) -> tuple[Handler, tuple[str, ...]]:
    if (chip != "gfx950" and GFX950_ONLY.match(name)) or (chip != "gfx942" and name.endswith("xf32")):
        raise Fault(f"unknown instruction: {chip} has no `{name}`")
    for pattern, handler in HANDLERS:
        if found := pattern.fullmatch(name):
            return handler, found.groups("")
    raise Fault(f"unknown instruction: `{name}`")


@cache
def slots_of(word: str) -> range | None:
    if found := REGISTER.fullmatch(word):
        first, last = int(found[2] or found[3]), int(found[2] or found[4])
        if not first <= last < len(FILES[found[1]]):
            raise Fault(f"there is no register `{word}`")
        return FILES[found[1]][first : last + 1]
    return NAMED.get(word)


def slot_bits(slots: range) -> int:
    return (1 << len(slots)) - 1 << slots.start


class Instruction:
    def __init__(self, text: str, chip: str, symbols: dict[str, int], sets_mode: bool, guesses: bool) -> None:
        self.guesses = guesses  # a plain load on this line may be the first guess of a compare-and-swap loop
        self.chip, self.symbols, self.sets_mode = chip, symbols, sets_mode
        self.name, _, self.rest = text.partition(" ")
        *self.operands, last = self.rest.split(", ")
        words = last.split()
        self.operands += words[:1]
        self.modifiers = {name: value for name, _, value in (word.partition(":") for word in words[1:])}
        self.used = 0  # a bit for each register that must have arrived
        self.loaded, self.queue = 0, None  # the registers that it fills later, and through which queue

    queue: int | None

    def decode(self) -> Run:
        handler, groups = _handler(self.name, self.chip)
        run = handler(self, *groups)
        if self.modifiers:
            raise Fault(f"unknown instruction: `{self.name}` with `{next(iter(self.modifiers))}`")
        used, loaded, queue, touched = self.used, self.loaded, self.queue, self.used | self.loaded

        def checked(strand: Wavefronts, r: Registers) -> Any:
            if strand.busy & touched:
                strand.check_arrived(used, loaded, queue)
            return run(strand, r)

        return checked if touched else run

    def unknown(self) -> Fault:
        return Fault(f"unknown instruction: `{self.name}` does not take these operands")

    def flag(self, name: str) -> bool:
        return self.modifiers.pop(name, None) is not None

    def number(self, name: str, default: int = 0) -> int:
        return int(self.modifiers.pop(name), 0) if name in self.modifiers else default

    def selection(self, name: str, default: int = 0) -> list[int]:
        """A modifier such as `op_sel:[0,1]`, padded to four."""
        given = [int(item) for item in self.modifiers.pop(name, "").strip("[]").split(",") if item]
        return given + [default] * (4 - len(given))

    def slots(self, word: str, count: int | None = None) -> range:
        slots = slots_of(word)
        if slots is None or count not in (None, len(slots)):
            raise self.unknown()
        self.used |= slot_bits(slots)
        return slots

    def destination(self, word: str, count: int, queue: int) -> range:
        """Registers that a memory operation fills."""
        used, slots = self.used, self.slots(word, count)
        self.used, self.loaded, self.queue = used, slot_bits(slots), queue
        return slots

    def constant(self, word: str, dtype: np.dtype) -> np.ndarray:
        if found := RELATIVE.fullmatch(word):  # `s_getpc_b64` gives 0, so the distance to a symbol is its address
            high = found[2] == "hi" or found[4] == ">>32"
            address = self.symbols[found[1]] + (int(found[3]) - (12 if high else 4) if found[3] else 0)
            return uniform(address >> 32 * high, dtype)
        if "." in word:
            value = np.array([[float(word)]], F64 if dtype.itemsize == 8 else F16 if dtype is F16 else F32)
            return uniform(value.view(UNSIGNED[value.itemsize]).item(), dtype)
        number = int(word, 0)
        return uniform(number << 32 if dtype is F64 and "x" in word and number < 1 << 32 else number, dtype)

    def reader(self, word: str, dtype: np.dtype, shift: int = 0) -> Reader:
        """A type of 16 bits is read from bit `shift` on. PRED stands for a mask with a bit for each lane."""
        if dtype is PRED:
            mask = self.reader(word, U64)
            return lambda r: lane_bits(mask(r))
        if slots_of(word) is None:
            value = self.constant(word, dtype)
            if shift:
                value = uniform(0 if "." in word else int(word, 0) >> shift, dtype)
            return lambda r: value
        slot = self.slots(word, 2 if dtype.itemsize == 8 else 1).start
        if dtype.itemsize == 4:
            return lambda r: r[slot].view(dtype)
        if dtype.itemsize == 8:
            return lambda r: read_pair(r, slot).view(dtype)
        narrow = UNSIGNED[dtype.itemsize]
        if shift:
            return lambda r: (r[slot].view(U32) >> shift).astype(narrow).view(dtype)
        return lambda r: r[slot].view(U32).astype(narrow).view(dtype)

    def writer(self, word: str, dtype: np.dtype) -> Writer:
        """For 32 or 64 bits. Lanes that EXEC turns off keep their vector registers, and give 0 to a mask."""
        if dtype is PRED:
            mask = self.writer(word, U64)
            return lambda s, r, flags: mask(s, r, lane_mask(flags if s.enabled is None else flags & s.enabled))
        slots = self.slots(word, dtype.itemsize // 4)
        slot = slots.start

        def vector(strand: Wavefronts, r: Registers, value: np.ndarray) -> None:
            if strand.enabled is not None:
                value = np.where(strand.enabled, value, r[slot].view(value.dtype))
            r[slot] = value

        def vector_pair(strand: Wavefronts, r: Registers, value: np.ndarray) -> None:
            if strand.enabled is not None:
                value = np.where(strand.enabled, value, read_pair(r, slot).view(value.dtype))
            write_pair(r, slot, value)

        def scalar(strand: Wavefronts, r: Registers, value: np.ndarray) -> None:
            if len(slots) == 2:
                write_pair(r, slot, value)
            else:
                r[slot] = value
            if slot >= EXEC:
                strand.note_exec()

        return scalar if slot < VECTORS else vector if len(slots) == 1 else vector_pair
