"""The emitter for AMD's chips, which writes LLVM IR."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from tilec import numerics
from tilec.backends.amd import conversions
from tilec.backends.amd.arithmetic import on_bools, on_floats, on_integers, on_pairs
from tilec.backends.amd.emitter_core import typed
from tilec.backends.amd.emitter_memory import AmdMemory
from tilec.backends.amd.text import EMPTY, entry_name, llvm_type, render_module
from tilec.backends.emitter import Reg
from tilec.backends.portable_constants import COMMUTATIVE, PLAIN_KINDS, identity
from tilec.dtypes import DType, bool_, f32, i32, u8, u32
from tilec.errors import InternalError
from tilec.targets.target import Target

_UNFOLDED = ("fma", "native_exp2", "native_log2")
_ALL_BUT_LOADS_AND_MFMAS = 0x786  # vector, scalar, LDS and transcendental instructions
_DPP_FOR_XOR = {1: 0xB1, 2: 0x4E, 3: 0x1B, 7: 0x141, 8: 0x128, 15: 0x140}  # quad_perm, mirrors and row_ror:8


class AmdEmitter(AmdMemory):
    """Writes one kernel of `warps` waves."""

    def __init__(self, target: Target, warps: int) -> None:
        super().__init__(target)
        self.warps = warps
        self._parameters: list[str] = []

    def apply(self, kind: str, *args: Reg | int | float) -> Reg:
        dtype = next(arg.dtype for arg in reversed(args) if isinstance(arg, Reg))
        regs = [self.current(arg) if isinstance(arg, Reg) else self.constant(arg, dtype) for arg in args]
        if kind == "select":
            if regs[0].dtype is not bool_ or regs[1].dtype is not regs[2].dtype:
                raise InternalError(f"{self._location}: there is no select of {[reg.dtype for reg in regs]}")
            return identity(self, kind, regs) or self.pure(dtype, f"select {', '.join(map(typed, regs))}", *regs)
        plain = PLAIN_KINDS.get(kind, kind)
        if regs[0].dtype is not regs[-1].dtype or (kind not in _UNFOLDED and numerics.arity(plain, dtype) != len(regs)):
            raise InternalError(f"{self._location}: there is no {kind} of {[reg.dtype for reg in regs]}")
        if regs[0].constant is not None and kind not in _UNFOLDED:
            numbers = [reg.constant for reg in regs if reg.constant is not None]
            if len(numbers) == len(regs):
                result = numerics.apply_scalar(plain, dtype, *numbers)
                return self.constant(result, bool_ if kind in numerics.COMPARISONS else dtype)
            if kind in COMMUTATIVE:
                regs.reverse()
        lower = on_floats if dtype.is_float else on_bools if dtype is bool_ else on_integers
        return identity(self, kind, regs) or lower(self, kind, regs)

    def partial_sums(self, terms: Sequence[Reg]) -> Sequence[Reg]:
        if terms[0].dtype is not f32 or len(terms) < 4 or len(terms) % 2:
            return terms
        pairs = [list(terms[at : at + 2]) for at in range(0, len(terms), 2)]
        return reduce(lambda total, pair: on_pairs(self, "add", total, pair), pairs)

    def convert(self, value: Reg, dtype: DType) -> Reg:
        return conversions.convert(self, self.current(value), dtype)

    def bitcast(self, value: Reg, dtype: DType) -> Reg:
        return conversions.bitcast(self, self.current(value), dtype)

    def pack(self, values: Sequence[Reg]) -> list[Reg]:
        return conversions.pack(self, [self.current(value) for value in values])

    def unpack(self, words: Sequence[Reg], dtype: DType, count: int) -> list[Reg]:
        return conversions.unpack(self, [self.current(word) for word in words], dtype, count)

    def block(self) -> Reg:
        return Reg(i32, self.at_entry(self.call("i32", "amdgcn.workgroup.id.x")))

    def blocks(self) -> Reg:
        """The first of the arguments that the runtime appends."""
        hidden = self.at_entry(self.call("ptr addrspace(4)", "amdgcn.implicitarg.ptr"))
        return Reg(i32, self.at_entry(f"load i32, ptr addrspace(4) {hidden}, align 4, !invariant.load {EMPTY}"))

    def _thread(self) -> str:
        return self.at_entry(self.call("i32", "amdgcn.workitem.id.x"))

    def lane(self) -> Reg:
        return Reg(i32, self.at_entry(f"and i32 {self._thread()}, 63", varying=True))

    def warp(self) -> Reg:
        if self.warps == 1:
            return self.constant(0, i32)
        index = self.at_entry(f"lshr i32 {self._thread()}, 6")
        first = self.at_entry(self.call("i32", "amdgcn.readfirstlane.i32", f"i32 {index}"))
        return Reg(i32, self.at_entry(f"and i32 {first}, {(1 << (self.warps - 1).bit_length()) - 1}"))  # its range

    def _by_words(self, value: Reg, intrinsic: str, before: Sequence[str], after: Sequence[str]) -> Reg:
        if value.constant is not None:
            return value
        calls = [self.call("i32", intrinsic, *before, typed(word), *after) for word in self.pack([value])]
        return self.unpack([Reg(u32, self.numbered(call)) for call in calls], value.dtype, 1)[0]

    def shuffle(self, value: Reg, lane: Reg) -> Reg:
        return self._by_words(value, "amdgcn.ds.bpermute", [typed(self.apply("mul", lane, 4))], [])

    def shuffle_xor(self, value: Reg, mask: int) -> Reg:
        if not mask:
            return self.current(value)
        if mask in _DPP_FOR_XOR:
            controls = [f"i32 {_DPP_FOR_XOR[mask]}", "i32 15", "i32 15", "i1 true"]
            return self._by_words(value, "amdgcn.update.dpp.i32", ["i32 poison"], controls)
        if mask < 32:
            return self._by_words(value, "amdgcn.ds.swizzle", [], [f"i32 {mask << 10 | 31}"])
        return self.shuffle(value, self.apply("xor", self.lane(), mask))

    def warp_max(self, value: Reg) -> Reg:
        return self.scalar(super().warp_max(value))

    def parameter(self, dtype: DType) -> Reg:
        """Declares the next parameter, of `dtype.bytes` bytes. Its value can be used in every scope."""
        name = self.fresh()
        self._parameters.append(f"{llvm_type(u8 if dtype is bool_ else dtype)} {name}")
        return Reg(dtype, self.at_entry(f"icmp ne i8 {name}, 0") if dtype is bool_ else name)

    def pin_order(self) -> None:
        """LLVM moves no instruction across this."""
        self.effect(self.call("void", "amdgcn.sched.barrier", "i32 0"))

    def keep_loads_here(self) -> None:
        """Only loads from tensors and MFMAs may not cross this. LLVM would sink the one below the other."""
        self.effect(self.call("void", "amdgcn.sched.barrier", f"i32 {_ALL_BUT_LOADS_AND_MFMAS}"))

    def set_priority(self, level: int) -> None:
        self.effect(self.call("void", "amdgcn.s.setprio", f"i16 {level}"))

    def module(self, entry: str, waves_each: int = 1) -> str:
        """The kernel, whose symbol is `entry_name(entry)`, with registers to spare for `waves_each` on a SIMD."""
        threads = self.warps * self.lanes
        attributes = {
            "amdgpu-flat-work-group-size": f"{threads},{threads}",
            "amdgpu-waves-per-eu": str(max(waves_each, -(-self.warps // 4))),
            "uniform-work-group-size": "true",
        }
        lines = [*self._entry, *self._body]
        return render_module(entry_name(entry), self._parameters, attributes, self._declarations.values(), lines)
