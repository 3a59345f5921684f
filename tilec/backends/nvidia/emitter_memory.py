"""Loads, stores, atomics and printing."""

from __future__ import annotations

from collections.abc import Sequence

from tilec.backends.emitter import Reg
from tilec.backends.nvidia import conversions_packing as packing
from tilec.backends.nvidia.arithmetic_integers import integer_type
from tilec.backends.nvidia.emitter_core import PtxCore, register_type
from tilec.backends.nvidia.text import SHARED_MEMORY, Address, Operand, byte_array
from tilec.dtypes import DType, bf16, bool_, f32, f64, i16, i32, i64, u32, u64
from tilec.errors import InternalError
from tilec.targets.target import Target

_ACCESS_TYPES = {1: "u8", 2: "u16", 4: "b32", 8: "v2.b32", 16: "v4.b32"}
_PRINTED = "tilec_printed"
_PRINT_LIMIT = 32  # the values that one call of vprintf takes
_VPRINTF = ".extern .func (.param .b32 status) vprintf(.param .b64 format, .param .b64 values);"


class PtxMemory(PtxCore):
    """The part of the emitter that touches memory."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._formats: dict[str, str] = {}

    def shared_base(self) -> Reg:
        return self.at_entry(i32, "mov.u32", SHARED_MEMORY)

    def _access_type(self, dtype: DType, count: int) -> str:
        if dtype.bytes * count not in _ACCESS_TYPES:
            raise InternalError(f"{self._location}: no instruction moves {count} elements of {dtype}")
        return _ACCESS_TYPES[dtype.bytes * count]

    def _address(self, base: Reg, offset: int) -> Address:
        return Address(base, offset) if abs(offset) < 2**31 else Address(self.apply("add", base, offset))

    def _load(self, opcode: str, address: Address, fill: Sequence[Reg], when: Reg | None) -> list[Reg]:
        dtype, count = fill[0].dtype, len(fill)
        typed = self._access_type(dtype, count)
        if when is not None and when.constant == 0:
            return [self.current(value) for value in fill]
        whole = count == 1 and (dtype.bits >= 32 or register_type(dtype) == "b16")
        if when is not None and when.constant is None:
            results = [self.copy(value, value.dtype) for value in (fill if whole else self.pack(fill))]
        else:
            results = [self.fresh(dtype)] if whole else [self.fresh(u32) for _ in range(0, dtype.bytes * count, 4)]
        self.instruction(f"{opcode}.{register_type(dtype) if whole else typed}", (address,), when, results, kept=False)
        return results if whole else self.unpack(results, dtype, count)

    def _store(self, opcode: str, address: Address, values: Sequence[Reg], when: Reg | None) -> None:
        dtype = values[0].dtype
        typed = self._access_type(dtype, len(values))
        if len(values) == 1:  # A narrow store takes the low bytes of a wider register.
            value = self.convert(values[0], u32) if dtype is bool_ else values[0]
            typed = register_type(dtype) if dtype.bits >= 32 or register_type(dtype) == "b16" else typed
            self.effect(f"{opcode}.{typed}", address, self.in_register(value), when=when)
        else:
            words = values if dtype.bytes == 4 else packing.pack(self, values)
            self.effect(f"{opcode}.{typed}", address, words if words[1:] else self.in_register(words[0]), when=when)

    def load_global(
        self, address: Reg, offset: int, fill: Sequence[Reg], when: Reg | None = None, read_only: bool = False
    ) -> list[Reg]:
        # Hopper's kernels start while the last may still be writing, and ptxas is free to lift `.nc` over their wait.
        opcode = "ld.global.nc" if read_only and not self.is_hopper else "ld.global"
        if not read_only or len(fill) > 1:
            return self._load(opcode, self._address(address, offset), fill, when)
        names = address.name, fill[0].name, when.name if when else ""
        key = opcode, names, offset, fill[0].dtype.name, self._state(names)
        if key not in self._values:  # gathers through one table look up the same entries
            (self._values[key],) = self._load(opcode, self._address(address, offset), fill, when)
        return [self._values[key]]

    def load_early(self, address: Reg, offset: int, fill: Sequence[Reg], when: Reg | None = None) -> list[Reg]:
        """ptxas sinks a read-only load towards its use."""
        return self._load("ld.global.L2::256B", self._address(address, offset), fill, when)

    def in_each_lane(self, address: Reg) -> Reg:
        """ptxas waits at once for a load that it knows to be uniform. This adds a zero that it cannot see through."""
        zero = self.at_entry(
            i64, "mul.wide.u32", *(self.at_entry(i32, "mov.u32", name) for name in ("%ctaid.y", "%tid.x"))
        )
        return self.apply("add", address, zero)

    def store_global(self, address: Reg, offset: int, values: Sequence[Reg], when: Reg | None = None) -> None:
        self._store("st.global", self._address(address, offset), values, when)

    def load_shared(self, address: Reg, offset: int, dtype: DType, count: int, when: Reg | None = None) -> list[Reg]:
        return self._load("ld.shared", Address(address, offset), [self.from_bits(0, dtype)] * count, when)

    def store_shared(self, address: Reg, offset: int, values: Sequence[Reg], when: Reg | None = None) -> None:
        self._store("st.shared", Address(address, offset), values, when)

    def fence(self) -> None:
        self.effect("fence.acq_rel.gpu")

    def atomic(self, kind: str, address: Reg, value: Reg, expected: Reg | None, order: str, when: Reg | None) -> Reg:
        dtype = value.dtype
        when = self.constant(True, bool_) if when is None else when
        if when.constant == 0:
            return self.constant(0, dtype)
        if kind in ("min", "max") and dtype.is_float:
            return self._float_extreme(kind, address, value, order, when)
        if kind == "add" and dtype is bf16 and not self.is_hopper:
            return self._add_by_swapping(address, value, order, when)
        if kind == "add":
            operation = (
                f"add.noftz.{dtype}" if dtype.bits == 16 else f"add.{dtype if dtype.is_float else f'u{dtype.bits}'}"
            )
        elif kind in ("min", "max"):
            operation = f"{kind}.{integer_type(dtype)}"
        else:
            operation = f"{'exch' if kind == 'exchange' else kind}.b{dtype.bits}"
        old = self.copy(self.constant(0, dtype), dtype) if when.constant is None else self.fresh(dtype)
        self._atom(operation, order, old, address, [expected, value] if expected else [value], when)
        return old

    def add_vector(self, address: Reg, values: Sequence[Reg], when: Reg) -> None:
        if not self.target.vector_adds:
            return super().add_vector(address, values, when)
        dtype, words = values[0].dtype, values if values[0].dtype is f32 else packing.pack(self, values)
        vector, typed = f"v{len(words)}." * (len(words) > 1), "f32" if dtype is f32 else f"{dtype}x2"
        opcode = f"red.relaxed.gpu.global.add.{'noftz.' * (dtype is not f32)}{vector}{typed}"
        self.effect(opcode, Address(address), words if vector else self.in_register(words[0]), when=when)

    def _atom(self, operation: str, order: str, old: Reg, address: Reg, values: Sequence[Reg], when: Reg) -> None:
        opcode = f"{order}.gpu.global.{operation}"
        operands: list[Operand] = [Address(address), *map(self.in_register, values)]
        instruction = self.instruction(f"atom.{opcode}", operands, when, (old,))
        if instruction and order == "relaxed" and operation.startswith(("add", "min", "max")):
            instruction.unused = instruction.text.replace(f"atom.{opcode} {old.name},", f"red.{opcode}")

    def _float_extreme(self, kind: str, address: Reg, value: Reg, order: str, when: Reg) -> Reg:
        """Floats are ordered as signed integers are where their sign is clear, and against unsigned ones where not.

        In that order one sign of NaN beats everything. A NaN of the other sign that was displaced is put back.
        """
        winner = self.constant(0x7FFFFFFF if kind == "max" else -1, i32)
        bits = self.apply("select", self.apply("ne", value, value), winner, self.bitcast(value, i32))
        negative = self.apply("lt", bits, 0)
        old = self.copy(self.constant(0, f32), f32)
        self._atom(f"{kind}.s32", order, old, address, [bits], self.apply("and", when, self.apply("not", negative)))
        opposite = "min" if kind == "max" else "max"
        self._atom(f"{opposite}.u32", order, old, address, [bits], self.apply("and", when, negative))
        restore = "max.s32" if kind == "max" else "max.u32"
        self._atom(restore, "relaxed", self.fresh(i32), address, [winner], self.apply("ne", old, old))
        return old

    def _add_by_swapping(self, address: Reg, value: Reg, order: str, when: Reg) -> Reg:
        """The warp stays together until its last lane has succeeded."""
        old, waiting = self.variable(bf16, self.constant(0, bf16)), self.variable(bool_, when)

        def attempt() -> Reg:
            seen = self.copy(old, bf16)
            self._atom("cas.b16", order, seen, address, [old, self.apply("add", old, value)], waiting)
            self.assign([old, waiting], [seen, self.apply("ne", self.bitcast(seen, i16), self.bitcast(old, i16))])
            return self.pure("vote.sync.any.pred", bool_, waiting, -1)

        self.repeat(self.constant(True, bool_), attempt)
        return old

    def print(self, parts: Sequence[str | Reg], when: Reg | None = None) -> None:
        if when is not None and when.constant == 0:
            return
        done = self.label()
        if when is not None and when.constant is None:
            self.jump_unless(when, done, "bra")
        with self.scope():
            text, count = "", 0
            for part in parts:
                if isinstance(part, str):
                    text += part.replace("%", "%%")
                    continue
                if count == _PRINT_LIMIT:
                    self._call_printf(text)
                    text, count = "", 0
                wide = f64 if part.dtype.is_float else u64 if part.dtype is u64 else i64
                text += "%.15g" if part.dtype is f64 else {f64: "%.7g", u64: "%llu", i64: "%lld"}[wide]
                self.effect("st.local.b64", Address(_PRINTED, 8 * count), self.in_register(self.convert(part, wide)))
                count += 1
            self._call_printf(text + "\n")
        self.place(done)

    def _call_printf(self, text: str) -> None:
        symbol = self._formats.setdefault(text, f"tilec_format_{len(self._formats)}")
        pointers = [
            self.pure(f"cvta.{space}.u64", u64, self.pure("mov.u64", u64, name))
            for space, name in (("global", symbol), ("local", _PRINTED))
        ]
        self.effect("{")
        for name, pointer in zip(("tilec_text", "tilec_values"), pointers):
            self.effect(f".param .b64 {name}")
            self.effect("st.param.b64", Address(name), pointer)
        self.effect(".param .b32 tilec_status")
        self.effect("call.uni", "(tilec_status)", "vprintf", "(tilec_text, tilec_values)")
        self.effect("}")

    def _print_declarations(self) -> tuple[list[str], list[str]]:
        """What printing needs in the module, and in the kernel."""
        if not self._formats:
            return [], []
        formats = [byte_array(symbol, text) for text, symbol in self._formats.items()]
        return [_VPRINTF, *formats], [f".local .align 8 .b8 {_PRINTED}[{8 * _PRINT_LIMIT}]"]

    def trap(self, when: Reg) -> None:
        self.effect("trap", when=when)
