"""Registers, value numbering and control flow.

A bool is held in a predicate, f16 and bf16 in 16 bits, and 64-bit types in 64. Everything else is in 32 bits: integers
are extended by their sign, and floats of 8 bits or fewer are their codes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from tilec.backends.emitter import Emitter, Reg
from tilec.backends.nvidia.text import PREFIXES, Address, Instruction, Operand
from tilec.backends.portable_constants import bits_of, value_of
from tilec.dtypes import DType, bool_, i32
from tilec.errors import InternalError, Location
from tilec.targets.target import Target


class Definition(NamedTuple):
    """The pure instruction that made a register, which is its result number `position`."""

    opcode: str
    operands: tuple[Operand, ...]
    position: int


def register_type(dtype: DType) -> str:
    if dtype is bool_:
        return "pred"
    return "b64" if dtype.bits == 64 else "b16" if dtype.bits == 16 and dtype.is_float else "b32"


def constant_bits(constant: Reg) -> int:
    """A constant's bit pattern, which also tells one NaN from another."""
    return int(constant.name[2:], 16) if constant.name[1:2].isalpha() else int(constant.name)


def retyped(register: Reg, dtype: DType) -> Reg:
    """Another view of a register, for a dtype that is held in the same way."""
    return Reg(dtype, register.name)


class PtxCore(Emitter):
    """Collects the instructions of one kernel."""

    def __init__(self, target: Target) -> None:
        self.target, self.lanes = target, target.lanes
        self.is_hopper = target.name == "sm_90a"
        self._entry: list[Instruction] = []  # before the body, and so valid in every scope
        self._body: list[Instruction] = []
        self._location: Location | None = None
        self._counts = dict.fromkeys(PREFIXES, 0)
        self._labels = 0
        self._constants: dict[tuple[int | float, DType], Reg] = {}
        self._patterns: dict[tuple[int, DType], Reg] = {}
        self._entry_values: dict[tuple[str, DType], Reg] = {}
        self._values: dict[tuple[object, ...], Reg] = {}  # a scope's are the last ones in the order of insertion
        self._definitions: dict[str, Instruction] = {}
        self._versions: dict[str, int] = {}  # how often each variable has been written
        self._loop = 0  # the innermost loop, in which any variable may differ from what it was outside

    def locate(self, location: Location) -> None:
        self._location = location

    def fresh(self, dtype: DType) -> Reg:
        kind = register_type(dtype)
        self._counts[kind] += 1
        return Reg(dtype, f"{PREFIXES[kind]}{self._counts[kind]}")

    def constant(self, value: int | float, dtype: DType) -> Reg:
        known = self._constants.get((value, dtype))
        if known is None:
            known = self.from_bits(bits_of(value, dtype), dtype)
            if not dtype.is_float or (value != 0 and value == value):  # As keys, the zeros are equal and NaNs never.
                self._constants[value, dtype] = known
        return known

    def from_bits(self, bits: int, dtype: DType) -> Reg:
        """The constant that has the low bits of a number as its pattern."""
        bits = bits % 2**dtype.bits if dtype.is_float else bits_of(bits, dtype)
        if (bits, dtype) not in self._patterns:
            forms = {16: "0x{:04X}", 32: "0f{:08X}", 64: "0d{:016X}"} if dtype.is_float else {}
            name = forms.get(dtype.bits, "0x{:X}" if abs(bits) >= 2**63 else "{}").format(
                bits % 2**64 if abs(bits) >= 2**63 else bits
            )
            self._patterns[bits, dtype] = Reg(dtype, name, value_of(bits, dtype))
        return self._patterns[bits, dtype]

    def at_entry(self, dtype: DType, opcode: str, *operands: Operand) -> Reg:
        """A value that never changes, computed once before the body from others of its kind."""
        reads: list[str] = []
        text = ", ".join(self._operand(operand, reads) for operand in operands)
        key = f"{opcode} {text}", dtype
        if key not in self._entry_values:
            result = self._entry_values[key] = self.fresh(dtype)
            self._entry.append(Instruction(f"{opcode} {result.name}, {text}", reads, (result.name,), False, None))
        return self._entry_values[key]

    def in_register(self, value: Reg) -> Reg:
        if value.constant is None:
            return value
        return self.at_entry(value.dtype, f"mov.{register_type(value.dtype)}", value.name)

    def _operand(self, operand: Operand, reads: list[str]) -> str:
        if isinstance(operand, Reg):
            if operand.constant is not None:
                if operand.dtype is not bool_ and operand.name[:2] != "0x":
                    return operand.name
                if operand.dtype.bits == 64:
                    return operand.name
                operand = self.in_register(operand)  # Neither predicates nor 16-bit floats have immediates.
            reads.append(operand.name)
            return operand.name
        if isinstance(operand, (int, str)):
            return operand if isinstance(operand, str) else str(int(operand))
        if isinstance(operand, Address):
            base = operand.base
            text = base if isinstance(base, str) else self._operand(self.in_register(base), reads)
            if operand.coordinates:
                places = [self.constant(c, i32) if isinstance(c, int) else c for c in operand.coordinates]
                return f"[{text}, {self._operand(places, reads)}]"
            return f"[{text}+{operand.offset}]" if operand.offset else f"[{text}]"
        names = [self.in_register(element).name for element in operand]
        reads += names
        return "{" + ", ".join(names) + "}"

    def _state(self, reads: Sequence[str]) -> tuple[int, ...]:
        """Tells apart the values that the variables among some registers have held."""
        versions = self._versions
        if versions.keys().isdisjoint(reads):
            return ()
        return (self._loop, *[versions.get(name, 0) for name in reads])

    def pure(self, opcode: str, dtype: DType, *operands: Operand) -> Reg:
        """An instruction with one result, which is emitted once for each scope and removed if it is unused."""
        reads: list[str] = []
        text = ", ".join([self._operand(operand, reads) for operand in operands])
        state = self._state(reads)
        key = opcode, text, dtype.name, state
        result = self._values.get(key)
        if result is None:
            result = self._values[key] = self.fresh(dtype)
            name, location = result.name, self._location
            self._define(
                Instruction(
                    f"{opcode} {name}, {text}", tuple(reads), (name,), False, location, None, opcode, operands, state
                )
            )
        return result

    def split(self, whole: Reg, dtype: DType) -> list[Reg]:
        """The low and high halves of a register, numbered like the results of `pure`."""
        opcode, state = f"mov.{register_type(whole.dtype)}", self._state((whole.name,))
        keys = [(half, whole.name, dtype.name, state) for half in ("low", "high")]
        if keys[0] not in self._values:
            low, high = self._values[keys[0]], self._values[keys[1]] = self.fresh(dtype), self.fresh(dtype)
            text, names = f"{opcode} {{{low.name}, {high.name}}}, {whole.name}", (low.name, high.name)
            self._define(Instruction(text, (whole.name,), names, False, self._location, None, opcode, (whole,), state))
        return [self._values[key] for key in keys]

    def _define(self, instruction: Instruction) -> None:
        self._body.append(instruction)
        for name in instruction.writes:
            self._definitions[name] = instruction

    def definition(self, register: Reg) -> Definition | None:
        """How a register was computed, if the operands still hold what they held then."""
        known = self._definitions.get(register.name)
        if known is None or (known.state and known.state != self._state(known.reads)):
            return None
        return Definition(known.opcode, known.operands, known.writes.index(register.name))

    def operands_of(self, register: Reg, *opcodes: str) -> list[Reg]:
        """The Reg operands of a register's definition, or none if its opcode is not one of those given."""
        definition = self.definition(register)
        if definition is None or definition.opcode not in opcodes:
            return []
        return [operand for operand in definition.operands if isinstance(operand, Reg)]

    def instruction(
        self,
        opcode: str,
        operands: Sequence[Operand],
        when: Reg | None = None,
        results: Sequence[Reg] = (),
        kept: bool = True,
    ) -> Instruction | None:
        """Appends an instruction that is not numbered. It writes `results`, if any, as its first operand."""
        reads: list[str] = []
        if when is not None and when.constant is None:
            opcode = f"@{self._operand(when, reads)} {opcode}"
        elif when is not None and not when.constant:
            return None
        names = [result.name for result in results]
        texts = names[:] if len(names) < 2 else ["{" + ", ".join(names) + "}"]
        texts += [self._operand(operand, reads) for operand in operands]
        self._body.append(Instruction(f"{opcode} {', '.join(texts)}".rstrip(), reads, names, kept, self._location))
        return self._body[-1]

    def effect(self, opcode: str, *operands: Operand, when: Reg | None = None, writes: Sequence[Reg] = ()) -> None:
        """An instruction that is always emitted, in order. `writes` lists the variables that it changes."""
        self.instruction(opcode, operands, when)
        self._forget(writes)

    def _forget(self, variables: Sequence[Reg]) -> None:
        for variable in variables:
            if variable.name not in self._versions:
                raise InternalError(f"{self._location}: {variable.name} is written, but is not a variable")
            self._versions[variable.name] += 1

    def copy(self, value: Reg, dtype: DType) -> Reg:
        """A fresh register that starts with a value."""
        result = self.fresh(dtype)
        self._move(result, value)
        return result

    def _move(self, target: Reg, value: Reg) -> None:
        source = value if value.constant is None else value.name
        self.instruction(f"mov.{register_type(target.dtype)}", (source,), results=(target,), kept=False)

    def current(self, value: Reg) -> Reg:
        """A value that later assignments leave alone. ptxas removes the copy."""
        if value.name not in self._versions:
            return value
        return self.pure(f"mov.{register_type(value.dtype)}", value.dtype, value)

    def variable(self, dtype: DType, initial: Reg | None = None) -> Reg:
        result = self.fresh(dtype) if initial is None else self.copy(initial, dtype)
        self._versions[result.name] = 0
        return result

    def assign(self, variables: Sequence[Reg], values: Sequence[Reg]) -> None:
        moves = [
            (target, value) for target, value in zip(variables, values, strict=True) if not self._holds(target, value)
        ]
        written: set[str] = set()
        for index, (target, value) in enumerate(moves):
            if register_type(target.dtype) != register_type(value.dtype):
                raise InternalError(f"{self._location}: a variable of {target.dtype} is assigned {value.dtype}")
            if value.name in written:
                moves[index] = target, self.copy(value, value.dtype)
            written.add(target.name)
        for target, value in moves:
            self._move(target, value)
        self._forget([target for target, _ in moves])

    def _holds(self, variable: Reg, value: Reg) -> bool:
        sources = self.operands_of(value, f"mov.{register_type(value.dtype)}")
        if sources and register_type(sources[0].dtype) == register_type(value.dtype):
            value = sources[0]
        return value.name == variable.name

    @contextmanager
    def scope(self) -> Iterator[None]:
        size = len(self._values)
        yield
        while len(self._values) > size:
            self._values.popitem()

    def label(self) -> str:
        self._labels += 1
        return f"$L{self._labels}"

    def place(self, label: str) -> None:
        self._body.append(Instruction(f"{label}:", (), (), True, self._location))

    def jump_unless(self, condition: Reg, label: str, opcode: str = "bra.uni") -> None:
        text = f"@!{condition.name} {opcode} {label}"
        self._body.append(Instruction(text, (condition.name,), (), True, self._location))

    def branch(self, condition: Reg, then: Callable[[], None], otherwise: Callable[[], None] | None = None) -> None:
        if condition.constant is not None:
            side = then if condition.constant else otherwise
            if side is not None:
                side()
            return
        skip = self.label()
        self.jump_unless(condition, skip, self._jump_for(condition))
        with self.scope():
            then()
        if otherwise is not None:
            other, skip = skip, self.label()
            self.effect("bra.uni", skip)
            self.place(other)
            with self.scope():
                otherwise()
        self.place(skip)

    def _jump_for(self, condition: Reg) -> str:
        return "bra.uni"

    def repeat(self, condition: Reg, body: Callable[[], Reg]) -> None:
        if condition.constant == 0:
            return
        top, end = self.label(), self.label()
        if condition.constant is None:
            self.jump_unless(condition, end)
        self.place(top)
        outer, self._loop = self._loop, self._labels
        with self.scope():
            self.effect("bra.uni", top, when=body())
        self._loop = outer
        if condition.constant is None:
            self.place(end)

    def spin(self, opcode: str, *operands: Operand) -> None:
        """Repeats an instruction until its result, a predicate that comes before `operands`, is true."""
        again, done = self.label(), self.fresh(bool_)
        self.place(again)
        self.instruction(opcode, operands, results=(done,))
        self.jump_unless(done, again)
