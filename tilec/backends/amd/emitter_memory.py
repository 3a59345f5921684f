"""Loads, stores, atomics and barriers.

An address within a compact tensor becomes a 32-bit offset into a buffer. A lane is then masked by an offset past the
buffer's end, where loads give zero and stores are dropped, so that no access needs a branch.
"""

from __future__ import annotations

from collections.abc import Sequence

from tilec.backends.amd.emitter_core import AmdCore, constant_bits, typed
from tilec.backends.amd.text import EMPTY, LDS_ACCESS, LDS_FILL, llvm_type
from tilec.backends.emitter import Reg
from tilec.dtypes import DType, bf16, i32, u8, u16, u32
from tilec.errors import InternalError
from tilec.targets.target import Target

OUTSIDE = -(2**31)  # as an offset, with or without others' bits
MOST_IN_FLIGHT = 63  # that `vmcnt` can name
_LONGEST_BUFFER = 2**31 - 1
_RAW_BUFFER = 0x27000  # the descriptor's last word: 32-bit data, with no stride or swizzle
_ACCESSES = {
    1: ("i8", "i8"),
    2: ("i16", "i16"),
    4: ("i32", "i32"),
    8: ("<2 x i32>", "v2i32"),
    16: ("<4 x i32>", "v4i32"),
}
_ORDERS = {"relaxed": ("monotonic", "monotonic"), "acq_rel": ("acq_rel", "acquire")}


class AmdMemory(AmdCore):
    """The part of the emitter that touches memory."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.compact: set[str] = set()  # the addresses of compact tensors

    def _access(self, dtype: DType, count: int) -> tuple[str, str]:
        """The type that moves these elements, and its name within an intrinsic's."""
        if dtype.bytes * count not in _ACCESSES:
            raise InternalError(f"{self._location}: no instruction moves {count} elements of {dtype}")
        return _ACCESSES[dtype.bytes * count]

    def _moved(self, values: Sequence[Reg]) -> str:
        size, words = values[0].dtype.bytes * len(values), self.pack(values)
        return self.vector(words if size >= 4 else [self.convert(words[0], u8 if size == 1 else u16)])

    def _received(self, name: str, dtype: DType, count: int) -> list[Reg]:
        size = dtype.bytes * count
        if size >= 4:
            return self.unpack(self.elements(name, u32, size // 4), dtype, count)
        return self.unpack([self.convert(Reg(u8 if size == 1 else u16, name), u32)], dtype, count)

    def in_buffer(self, address: Reg) -> tuple[Reg, Reg] | None:
        """The compact tensor that an address was advanced from, and the offset, which is right if it is inside."""
        terms = []
        while address.name not in self.compact:
            kind, operands = self.origins.get(address.name, ("", ()))
            if kind != "add":
                return None
            address, term = operands
            terms.append(term)
        offset = self.constant(0, i32)
        for term in reversed(terms):
            offset = self.apply("add", offset, self.low_word(term))
        return address, offset

    def buffer(self, base: Reg, size: Reg | int = _LONGEST_BUFFER) -> str:
        """A descriptor of `size` bytes from an address, as a typed operand. Both are the same in all lanes."""
        length = (
            f"i64 {size}"
            if isinstance(size, int)
            else f"i64 {self.numbered(f'zext {typed(self.uniform(size))} to i64')}"
        )
        operands = self._global(self.uniform(base), 0), "i16 0", length, f"i32 {_RAW_BUFFER}"
        return "ptr addrspace(8) " + self.numbered(
            self.call("ptr addrspace(8)", "amdgcn.make.buffer.rsrc.p8.p1", *operands)
        )

    def masked(self, offset: Reg, when: Reg | None) -> Reg:
        return offset if when is None else self.apply("select", when, offset, OUTSIDE)

    def buffered(self, address: Reg, offset: int, when: Reg | None) -> tuple[str, Reg] | None:
        """The buffer and the masked offset for an address, if it is in a compact tensor."""
        found = self.in_buffer(address)
        return found and (self.buffer(found[0]), self.masked(self.apply("add", found[1], offset), when))

    def load_buffer(self, buffer: str, offset: Reg, dtype: DType, count: int) -> list[Reg]:
        type_, suffix = self._access(dtype, count)
        call = self.call(type_, f"amdgcn.raw.ptr.buffer.load.{suffix}", buffer, typed(offset), "i32 0", "i32 0")
        return self._received(self.instruction(call), dtype, count)

    def _global(self, address: Reg, offset: int) -> str:
        pointer = "ptr addrspace(1) " + self.numbered(f"inttoptr {typed(address)} to ptr addrspace(1)")
        return "ptr addrspace(1) " + self.numbered(f"getelementptr i8, {pointer}, i64 {offset}") if offset else pointer

    def shared(self, address: Reg, offset: int) -> str:
        """The kernel declares no LDS of its own, so what the launch gives it starts at address 0."""
        pointer = "ptr addrspace(3) " + self.numbered(f"inttoptr {typed(self.current(address))} to ptr addrspace(3)")
        return "ptr addrspace(3) " + self.numbered(f"getelementptr i8, {pointer}, i32 {offset}")

    def load_global(
        self, address: Reg, offset: int, fill: Sequence[Reg], when: Reg | None = None, read_only: bool = False
    ) -> list[Reg]:
        dtype, count, address = fill[0].dtype, len(fill), self.current(address)
        fill, (type_, _) = [self.current(value) for value in fill], self._access(dtype, count)
        if when is not None and when.constant == 0:
            return fill
        size = dtype.bytes * count
        scalar = read_only and size >= 4 and not self.varies(address) and not (when and self.varies(when))
        if not scalar and (found := self.buffered(address, offset, when)):
            values = self.load_buffer(*found, dtype, count)
            zeros = all(value.constant is not None and not constant_bits(value) for value in fill)
            return (
                values if zeros or when is None else [self.apply("select", when, *pair) for pair in zip(values, fill)]
            )
        text = f"load {type_}, {self._global(address, offset)}, align {size}" + f", !invariant.load {EMPTY}" * read_only
        return self._received(self.only(when, text, self._moved(fill), [address, *fill]), dtype, count)

    def store_global(self, address: Reg, offset: int, values: Sequence[Reg], when: Reg | None = None) -> None:
        if when is not None and when.constant == 0:
            return
        address, (_, suffix) = self.current(address), self._access(values[0].dtype, len(values))
        if found := self.buffered(address, offset, when):
            operands = self._moved(values), found[0], typed(found[1]), "i32 0", "i32 0"
            self.effect(self.call("void", f"amdgcn.raw.ptr.buffer.store.{suffix}", *operands))
        else:
            size = values[0].dtype.bytes * len(values)
            self.only(when, f"store {self._moved(values)}, {self._global(address, offset)}, align {size}")

    def load_to_shared(self, buffer: str, offset: Reg, target: Reg, when: Reg | None = None) -> None:
        """Starts to move 16 bytes for each lane, to consecutive places from the wave's `target`."""
        operands = buffer, self.shared(self.uniform(target), 0), "i32 16", typed(offset), "i32 0", "i32 0", "i32 0"
        self.only(when, self.call("void", "amdgcn.raw.ptr.buffer.load.lds", *operands) + LDS_FILL)

    def shared_base(self) -> Reg:
        return self.constant(0, i32)

    def load_shared(self, address: Reg, offset: int, dtype: DType, count: int, when: Reg | None = None) -> list[Reg]:
        if when is not None and when.constant == 0:
            return [self.from_bits(0, dtype)] * count
        type_, _ = self._access(dtype, count)
        text = f"load {type_}, {self.shared(address, offset)}, align {dtype.bytes * count}{LDS_ACCESS}"
        return self._received(self.only(when, text, f"{type_} zeroinitializer"), dtype, count)

    def load_transposed(self, address: Reg, offset: int, dtype: DType) -> list[Reg]:
        """Each 16 lanes read four rows of 16 elements, four lanes to a row, and each gets one column."""
        text = self.call("<4 x i16>", "amdgcn.ds.read.tr16.b64.v4i16", self.shared(address, offset))
        words = self.numbered(f"bitcast <4 x i16> {self.instruction(text + LDS_ACCESS)} to <2 x i32>")
        return self._received(words, dtype, 4)

    def store_shared(self, address: Reg, offset: int, values: Sequence[Reg], when: Reg | None = None) -> None:
        if when is None or when.constant != 0:
            self._access(values[0].dtype, len(values))
            size = values[0].dtype.bytes * len(values)
            self.only(when, f"store {self._moved(values)}, {self.shared(address, offset)}, align {size}{LDS_ACCESS}")

    def atomic(self, kind: str, address: Reg, value: Reg, expected: Reg | None, order: str, when: Reg | None) -> Reg:
        dtype, value = value.dtype, self.current(value)
        if when is not None and when.constant == 0:
            return self.constant(0, dtype)
        pointer, (success, failure) = self._global(self.current(address), 0), _ORDERS[order]
        # Device memory is coarse-grained. Unless LLVM is told so, most atomics become loops.
        tail = f", align {dtype.bytes}, !amdgpu.no.fine.grained.memory {EMPTY}, !amdgpu.no.remote.memory {EMPTY}"
        if expected is not None:
            bits = u32 if dtype.is_float else dtype
            old, new = (typed(self.bitcast(each, bits)) for each in (expected, value))
            text = f'cmpxchg {pointer}, {old}, {new} syncscope("agent") {success} {failure}{tail}'
            pair = f"{{{llvm_type(bits)},i1}}"
            found = self.numbered(f"extractvalue {pair} {self.only(when, text, f'{pair} zeroinitializer')}, 0")
            return self.bitcast(Reg(bits, found), dtype)
        if kind == "exchange":
            operation = "xchg"
        elif dtype.is_float:
            operation = {"add": "fadd", "min": "fminimum", "max": "fmaximum"}[kind]
        else:
            operation = "u" * (kind != "add" and dtype.kind == "unsigned") + kind
        type_ = "bfloat" if dtype is bf16 else llvm_type(dtype)
        operand = self.numbered(f"bitcast {typed(value)} to {type_}", [value])
        text = f'atomicrmw {operation} {pointer}, {type_} {operand} syncscope("agent") {success}{tail}'
        found = self.only(when, text, f"{type_} zeroinitializer")
        return Reg(dtype, self.numbered(f"bitcast {type_} {found} to {llvm_type(dtype)}"))

    def fence(self) -> None:
        self.effect('fence syncscope("agent") acq_rel')

    def wait(self, in_flight: int = MOST_IN_FLIGHT) -> None:
        """Until this wave's accesses to LDS are done, and all but its latest `in_flight` to global memory."""
        count = min(in_flight, MOST_IN_FLIGHT)
        self.effect(self.call("void", "amdgcn.s.waitcnt", f"i32 {count & 15 | 0x70 | count >> 4 << 14}"))

    def meet(self) -> None:
        """A barrier that waits for no access."""
        self.effect(self.call("void", "amdgcn.s.barrier"))

    def barrier(self) -> None:
        self.wait()
        self.meet()

    def tensor_barrier(self) -> None:
        self.wait(0)
        self.effect('fence syncscope("workgroup") release')
        self.meet()
        self.effect('fence syncscope("workgroup") acquire')

    def warp_barrier(self) -> None:
        self.effect('fence syncscope("wavefront") acq_rel')
        self.effect(self.call("void", "amdgcn.wave.barrier"))

    def print(self, parts: Sequence[str | Reg], when: Reg | None = None) -> None:
        """Nothing: printing needs ROCm's device library. The compiler warns of it."""

    def trap(self, when: Reg) -> None:
        self.branch(when, lambda: self.effect(self.call("void", "trap")))
