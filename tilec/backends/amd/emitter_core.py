"""Values, their numbering, variables and control flow. A variable is a stack slot, which LLVM turns into phis."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from tilec.backends.amd.text import Line, llvm_type
from tilec.backends.emitter import Emitter, Reg
from tilec.backends.portable_constants import bits_of, value_of
from tilec.dtypes import DType, bool_, i32, i64, u32
from tilec.errors import InternalError, Location
from tilec.targets.target import Target


def typed(value: Reg) -> str:
    return f"{llvm_type(value.dtype)} {value.name}"


def constant_bits(constant: Reg) -> int:
    """A constant's bit pattern, which also tells one NaN from another."""
    return int(constant.name.split()[2] if " " in constant.name else constant.name)


class AmdCore(Emitter):
    """Collects the instructions of one kernel. A "name" is the text of an operand, without its type."""

    def __init__(self, target: Target) -> None:
        self.target, self.lanes = target, target.lanes
        self.is_cdna4 = target.name == "gfx950"
        self.origins: dict[str, tuple[str, tuple[Reg, ...]]] = {}  # the kind and operands that made some values
        self._entry: list[Line] = [Line("start:")]
        self._body: list[Line] = []
        self._block = "start"
        self._location: Location | None = None
        self._count = 0
        self._declarations: dict[str, str] = {}
        self._constants: dict[tuple[int | float, DType], Reg] = {}
        self._entry_values: dict[str, str] = {}
        self._values: dict[str, str] = {}  # a scope's are the last ones in the order of insertion
        self._variables: set[str] = set()
        self._contents: dict[str, Reg] = {}  # of variables, as far as straight-line code shows
        self._varying: set[str] = set()  # what LLVM will think differs between lanes; a wrong guess costs only time

    def locate(self, location: Location) -> None:
        self._location = location

    def fresh(self) -> str:
        self._count += 1
        return f"%v{self._count}"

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
        type_ = llvm_type(dtype)
        name = str(bits) if type_[0] == "i" else f"bitcast (i{8 * dtype.bytes} {bits} to {type_})"
        return Reg(dtype, name, value_of(bits, dtype))

    def at_entry(self, text: str, varying: bool = False) -> str:
        """A value that never changes, computed once before the body from others of its kind."""
        if text not in self._entry_values:
            name = self._entry_values[text] = self.fresh()
            self._entry.append(Line(text, name, False))
            self._varying.update([name] * varying)
        return self._entry_values[text]

    def instruction(self, text: str, sources: Sequence[Reg] | None = None, kept: bool = False) -> str:
        """One with a result, which varies by lane unless it has `sources` and none of them does."""
        name = self.fresh()
        self._body.append(Line(text, name, kept, self._location))
        if sources is None or any(source.name in self._varying for source in sources):
            self._varying.add(name)
        return name

    def numbered(self, text: str, sources: Sequence[Reg] | None = None) -> str:
        """An instruction that is emitted once for each scope, and removed if it is unused."""
        return self._values.get(text) or self._values.setdefault(text, self.instruction(text, sources))

    def pure(self, dtype: DType, text: str, *sources: Reg) -> Reg:
        return Reg(dtype, self.numbered(text, sources))

    def effect(self, text: str) -> None:
        self._body.append(Line(text, None, True, self._location))

    def call(self, result: str, intrinsic: str, *operands: str) -> str:
        """The text of a call. Each operand is its type, a space, and a name."""
        if intrinsic not in self._declarations:
            types = [
                each.partition(" bitcast ")[0] if " bitcast " in each else each.rpartition(" ")[0] for each in operands
            ]
            self._declarations[intrinsic] = f"declare {result} @llvm.{intrinsic}({', '.join(types)})"
        return f"call {result} @llvm.{intrinsic}({', '.join(operands)})"

    def function(self, dtype: DType, intrinsic: str, *args: Reg) -> Reg:
        return self.pure(dtype, self.call(llvm_type(dtype), intrinsic, *map(typed, args)), *args)

    def cast(self, opcode: str, value: Reg, dtype: DType) -> Reg:
        return self.pure(dtype, f"{opcode} {typed(value)} to {llvm_type(dtype)}", value)

    def vector(self, values: Sequence[Reg]) -> str:
        """Values of one dtype as a typed operand: a vector, unless there is just one."""
        values = [self.current(value) for value in values]
        if len(values) == 1:
            return typed(values[0])
        type_, name = f"<{len(values)} x {llvm_type(values[0].dtype)}>", "poison"
        for index, value in enumerate(values):
            name = self.numbered(f"insertelement {type_} {name}, {typed(value)}, i32 {index}", values)
        return f"{type_} {name}"

    def elements(self, name: str, dtype: DType, count: int) -> list[Reg]:
        """The inverse of `vector`."""
        whole = Reg(dtype, name)
        if count == 1:
            return [whole]
        text = f"extractelement <{count} x {llvm_type(dtype)}> {name}, i32 "
        return [self.pure(dtype, f"{text}{index}", whole) for index in range(count)]

    def varies(self, value: Reg) -> bool:
        return value.name in self._varying

    def uniform(self, value: Reg) -> Reg:
        """An integer or bool that all lanes agree on, in a scalar register."""
        value = self.current(value)
        if not self.varies(value):
            return value
        if value.dtype is bool_:
            return self.apply("ne", self.uniform(self.convert(value, u32)), 0)
        return self.scalar(value)

    def scalar(self, value: Reg) -> Reg:
        """Likewise, even where LLVM knows that they agree but has moved the arithmetic to vector registers."""
        type_, value = llvm_type(value.dtype), self.current(value)
        if value.constant is not None:
            return value
        return self.pure(value.dtype, self.call(type_, f"amdgcn.readfirstlane.{type_}", typed(value)))

    def current(self, value: Reg) -> Reg:
        """A value that later assignments leave alone."""
        if value.name not in self._variables:
            return value
        if value.name not in self._contents:
            text = f"load {llvm_type(value.dtype)}, ptr addrspace(5) {value.name}"
            self._contents[value.name] = Reg(value.dtype, self.instruction(text, [value]))
        return self._contents[value.name]

    def variable(self, dtype: DType, initial: Reg | None = None) -> Reg:
        result = Reg(dtype, self.fresh())
        self._entry.append(Line(f"alloca {llvm_type(dtype)}, addrspace(5)", result.name, False))
        self._variables.add(result.name)
        if initial is not None:
            self.assign([result], [initial])
        return result

    def assign(self, variables: Sequence[Reg], values: Sequence[Reg]) -> None:
        for variable, value in zip(variables, [self.current(value) for value in values], strict=True):
            if variable.name not in self._variables or llvm_type(variable.dtype) != llvm_type(value.dtype):
                raise InternalError(f"{self._location}: {variable} cannot be assigned {value}")
            self.effect(f"store {typed(value)}, ptr addrspace(5) {variable.name}")
            self._contents.pop(variable.name, None)
            self._varying.update([variable.name] * self.varies(value))

    @contextmanager
    def scope(self) -> Iterator[None]:
        size = len(self._values)
        self._contents.clear()
        yield
        self._contents.clear()
        while len(self._values) > size:
            self._values.popitem()

    def _label(self) -> str:
        self._count += 1
        return f"b{self._count}"

    def _place(self, label: str) -> None:
        self._body.append(Line(f"{label}:"))
        self._block = label

    def branch(self, condition: Reg, then: Callable[[], None], otherwise: Callable[[], None] | None = None) -> None:
        if condition.constant is not None:
            side = then if condition.constant else otherwise
            if side is not None:
                side()
            return
        first, second, end = self._label(), self._label(), self._label()
        self.effect(f"br {typed(self.uniform(condition))}, label %{first}, label %{second if otherwise else end}")
        for label, side in (first, then), (second, otherwise):
            if side is not None:
                self._place(label)
                with self.scope():
                    side()
                self.effect(f"br label %{end}")
        self._place(end)

    def repeat(self, condition: Reg, body: Callable[[], Reg]) -> None:
        if condition.constant == 0:
            return
        top, end = self._label(), self._label()
        self.effect(f"br {typed(self.uniform(condition))}, label %{top}, label %{end}")
        self._place(top)
        with self.scope():
            self.effect(f"br {typed(self.uniform(body()))}, label %{top}, label %{end}")
        self._place(end)

    def only(
        self, when: Reg | None, text: str, otherwise: str | None = None, sources: Sequence[Reg] | None = None
    ) -> str:
        """Runs one instruction in the lanes where `when` holds. If it has a result, the others get `otherwise`."""
        when = None if when is None or when.constant else self.current(when)
        before, inside, end = self._block, self._label(), self._label()
        if when is not None:
            self.effect(f"br {typed(when)}, label %{inside}, label %{end}")
            self._place(inside)
        name = self.instruction(text, sources, kept=not text.startswith("load")) if otherwise else ""
        if not otherwise:
            self.effect(text)
        if when is None:
            return name
        self.effect(f"br label %{end}")
        self._place(end)
        if not otherwise:
            return name
        type_, _, other = otherwise.partition("> " if otherwise[0] == "<" else " ")
        text = f"phi {type_}{'>' * (otherwise[0] == '<')} [{name}, %{inside}], [{other}, %{before}]"
        return self.instruction(text, sources and [*sources, when])

    def low_word(self, value: Reg) -> Reg:
        """The low half of an i64, computed in 32 bits as far back as it can be."""
        kind, operands = self.origins.get(value.name, ("", ()))
        if kind == "extend":
            return self.convert(operands[0], i32)
        if kind in ("add", "sub", "mul") and value.dtype is i64:
            key = f"low {value.name}"
            if key not in self._values:
                low = self.apply(kind, *map(self.low_word, operands))
                if low.constant is not None:
                    return low
                self._values[key] = low.name
            return Reg(i32, self._values[key])
        return self.convert(value, i32)
