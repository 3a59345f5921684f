"""Gives registers their slots, and makes a step from each statement through the table of handlers."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from tilec.sim.numbers import F32, F64, PRED, U32, U64, Function
from tilec.sim.program import Fault, Program, Registers, Step
from tilec.sim.ptx.module import Module, Statement
from tilec.sim.ptx.specials import SPECIALS
from tilec.sim.ptx.syntax import Negated, Opcode, Operand, integer, operand_builder
from tilec.sim.strands import EXIT, Fork, Strand, Wait
from tilec.sim.values import UNWRITTEN, blend, cast

Builder = Callable[..., Step]  # of the decoder and the operands
Handler = Callable[[Opcode], Builder]
HANDLERS: dict[str, Handler] = {}
Reader = Callable[[Registers], Any]


def handles(*names: str) -> Callable[[Handler], Handler]:
    """Registers what reads an opcode that starts with one of `names`. It runs once for each distinct opcode."""

    def register(handler: Handler) -> Handler:
        HANDLERS.update(dict.fromkeys(names, handler))
        return handler

    return register


@cache
def _builder(text: str, architecture: int) -> Builder:
    words = text.split(".")
    for length in range(len(words), 0, -1):
        if (name := ".".join(words[:length])) in HANDLERS:
            opcode = Opcode(name, words[length:], architecture)
            builder = HANDLERS[name](opcode)
            if opcode.rest:
                raise Fault(f"unknown instruction: `{name}` with `.{opcode.rest[0]}`")
            return builder
    raise Fault(f"unknown instruction `{text}`")


@cache
def _immediate(word: str, dtype: np.dtype) -> np.ndarray:
    if word[:2] in ("0f", "0F", "0d", "0D"):
        raw, kind = (U32, F32) if word[1] in "fF" else (U64, F64)
        value = np.array(int(word[2:], 16), raw).view(kind)
        return np.asarray(value.astype(dtype) if dtype in (F32, F64) else cast(value, dtype))
    if dtype in (F32, F64):
        return np.array(float(word), dtype)
    return np.array(bool(integer(word))) if dtype is PRED else np.asarray(cast(np.uint64(integer(word) % 2**64), dtype))


class Decoder:
    """A register that lives within one basic block borrows a slot, so that long kernels keep few arrays alive."""

    def __init__(self, module: Module, program: Program, symbols: dict[str, int]) -> None:
        self.module, self.program, self.symbols = module, program, symbols
        self.slots: dict[str, int] = {}
        self.constants: dict[tuple[str, np.dtype], int] = {}
        self.free: list[int] = []
        self.returns: dict[int, list[int]] = {}  # the slots that are free after each site
        self.labels: dict[str, int] = {}
        self.last_use: dict[str, int] = {}
        self.site = self.block_end = 0
        self.written: list[int] = []
        self.guarded = False
        self.sink = self._new_slot(UNWRITTEN)
        held = []
        for site, statement in enumerate(module.statements):
            if not statement.opcode:
                self.labels[statement.words[0]] = site + 1
            elif statement.opcode.startswith("wgmma.mma"):
                held += statement.words
            if not statement.opcode or statement.opcode.startswith("bra"):
                program.joins.add(site + 1)
            for word in statement.words:
                self.last_use[word] = site
        self.last_use.update(dict.fromkeys(held, len(module.statements) + 1))
        self.ends = [*sorted(program.joins), len(module.statements)]

    def decode(self, site: int, statement: Statement) -> Step:
        self.site, self.written, self.guarded = site, [], statement.guard is not None
        if site >= self.block_end:
            self.block_end = self.ends[bisect_right(self.ends, site)]
        if not statement.opcode:
            return lambda strand, registers: site + 1
        words = statement.words[:-1] if self.guarded else statement.words
        builder, operands = (
            _builder(statement.opcode, self.module.architecture),
            operand_builder(statement.shape)(words),
        )
        guard = self.source(statement.words[-1], PRED) if self.guarded else 0
        step = builder(self, *operands)
        if self.guarded:
            onward = site + 1 if site + 1 in self.program.joins else None
            step = partial(_guarded, step, guard, bool(statement.guard), self.written, onward)
        if site in self.returns:
            self.free += self.returns.pop(site)
        return step

    def source(self, word: str, dtype: np.dtype) -> int:
        """The slot of a register, or of a number or a symbol's address as `dtype`."""
        slot = self.slots.get(word)
        if slot is not None:
            return slot
        slot = self.constants.get((word, dtype))
        if slot is not None:
            return slot
        if word[0] in "-0123456789" or word in self.symbols:
            slot = self.constants[word, dtype] = self._new_slot(_immediate(str(self.symbols.get(word, word)), dtype))
        elif word in SPECIALS:
            if "cluster" in word and self.module.architecture < 90:
                raise Fault(f"`{word}` needs a later target than sm_{self.module.architecture}")
            slot = self.slots[word] = self._new_slot(UNWRITTEN)
            self.program.specials[slot] = SPECIALS[word]
        else:
            self.width(word)
            slot = self.slots[word] = self._new_slot(UNWRITTEN)
            self.program.lasting.append(slot)
        return slot

    def target(self, word: str) -> int:
        """The slot that a result goes to. Ask for an instruction's sources first."""
        slot = self.slots.get(word)
        if slot is None:
            if word == "_":
                return self.sink
            self.width(word)
            if self.guarded or self.last_use[word] >= self.block_end:
                slot = self._new_slot(UNWRITTEN)
                self.program.lasting.append(slot)
            else:
                slot = self.free.pop() if self.free else self._new_slot(UNWRITTEN)
                self.returns.setdefault(self.last_use[word], []).append(slot)
            self.slots[word] = slot
        self.written.append(slot)
        return slot

    def reader(self, operand: Operand, dtype: np.dtype) -> Reader:
        if isinstance(operand, Negated):
            negated = self.source(operand.name, PRED)
            return lambda registers: ~cast(registers[negated], PRED)
        slot = self.source(operand, dtype)
        return lambda registers: cast(registers[slot], dtype)

    def is_register(self, word: str) -> bool:
        return word not in self.symbols and word[0] not in "-0123456789"

    def width(self, word: str) -> int:
        """The bytes that a register was declared with."""
        stem = word.rstrip("0123456789")
        width, count = self.module.ranges.get(stem, (0, 0))
        if count and stem != word and int(word[len(stem) :]) < count:
            return width
        if word in self.module.widths:
            return self.module.widths[word]
        for stem, (width, count) in self.module.ranges.items():  # a stem may itself end in a digit
            if (found := re.fullmatch(re.escape(stem) + r"(\d+)", word)) and int(found[1]) < count:
                return width
        raise Fault(f"`{word}` is not a declared register")

    def _new_slot(self, value: Any) -> int:
        self.program.registers.append(value)
        return len(self.program.registers) - 1


def _guarded(
    step: Step, guard: int, negated: bool, written: list[int], onward: int | None, strand: Strand, registers: Registers
) -> Any:
    passes, everyone = cast(registers[guard], PRED), strand.lanes
    if not passes.ndim:
        return step(strand, registers) if bool(passes) != negated else onward
    lanes = everyone.geometry.subset(everyone.mask > passes if negated else everyone.mask & passes)
    if lanes.count == everyone.count:
        return step(strand, registers)
    if not lanes.count:
        return onward
    before = [registers[slot] for slot in written]
    strand.lanes = lanes
    signal = step(strand, registers)
    strand.lanes = everyone
    if isinstance(signal, Wait):
        signal.ready = signal.ready | (everyone.mask > lanes.mask)
        return signal
    for slot, old in zip(written, before):
        if registers[slot] is not old:
            registers[slot] = blend(lanes.mask, registers[slot], old)
    return Fork(lanes, signal) if signal is EXIT or type(signal) is int else signal


def pure(function: Function, *dtypes: np.dtype) -> Builder:
    """An instruction whose first operand gets `function` of the others.

    Most steps are these, so they inline `cast`, and are partials: a closure's cells would burden the garbage collector.
    """
    run = _RUNNERS.get(len(dtypes), _run_any)

    def build(decoder: Decoder, result: str, *operands: str) -> Step:
        if len(operands) != len(dtypes):
            raise ValueError(operands)
        sources = tuple(map(decoder.source, operands, dtypes))
        return partial(run, function, dtypes, sources, decoder.target(result))

    return build


def _run_one(function: Function, dtypes: tuple, sources: tuple, target: int, strand: Strand, r: Registers) -> None:
    x, (dtype,) = r[sources[0]], dtypes
    r[target] = function(x if x.dtype is dtype else cast(x, dtype))


def _run_two(function: Function, dtypes: tuple, sources: tuple, target: int, strand: Strand, r: Registers) -> None:
    x, y, (first, second) = r[sources[0]], r[sources[1]], dtypes
    r[target] = function(x if x.dtype is first else cast(x, first), y if y.dtype is second else cast(y, second))


def _run_any(function: Function, dtypes: tuple, sources: tuple, target: int, strand: Strand, r: Registers) -> None:
    r[target] = function(*map(cast, map(r.__getitem__, sources), dtypes))


_RUNNERS = {1: _run_one, 2: _run_two}


def nothing(decoder: Decoder, *operands: Operand) -> Step:
    """A hint, which changes no result."""
    return lambda strand, registers: None


def words(operand: Operand) -> Sequence[str]:
    return operand if isinstance(operand, list) else [operand]
