"""The emitter for NVIDIA's chips, which writes PTX."""

from __future__ import annotations

from collections.abc import Sequence

from tilec import numerics
from tilec.backends.emitter import Reg
from tilec.backends.nvidia import conversions
from tilec.backends.nvidia import conversions_packing as packing
from tilec.backends.nvidia.arithmetic_floats import on_floats
from tilec.backends.nvidia.arithmetic_integers import on_bools, on_integers
from tilec.backends.nvidia.emitter_core import register_type
from tilec.backends.nvidia.emitter_memory import PtxMemory
from tilec.backends.nvidia.text import PREFIXES, Address, Instruction, entry_name, render_module
from tilec.backends.portable_constants import COMMUTATIVE, PLAIN_KINDS, identity
from tilec.dtypes import DType, bool_, i32, i64, u32
from tilec.errors import InternalError
from tilec.targets.target import Target

__all__ = ["Address", "PtxEmitter", "entry_name"]

_ALL_LANES = -1
_COMPUTE_BARRIER = 1
_MASKED_XOR = 0xF0 & 0xCC ^ 0xAA  # lop3's truth table
_UNFOLDED = ("fma", "native_exp2", "native_log2")


class PtxEmitter(PtxMemory):
    """Writes one kernel, in which the first `warps` warps compute."""

    def __init__(self, target: Target, warps: int) -> None:
        super().__init__(target)
        self.warps = warps
        self.in_team = False  # whether several sets of `warps` warps each run this code as if alone
        self._parameters: list[str] = []
        self._elected: set[str] = set()

    def apply(self, kind: str, *args: Reg | int | float) -> Reg:
        dtype = next(arg.dtype for arg in reversed(args) if isinstance(arg, Reg))
        regs = [arg if isinstance(arg, Reg) else self.constant(arg, dtype) for arg in args]
        if kind == "select":
            return self._select(regs)
        plain = PLAIN_KINDS.get(kind, kind)
        if regs[0].dtype is not regs[-1].dtype or (kind not in _UNFOLDED and numerics.arity(plain, dtype) != len(regs)):
            raise InternalError(f"{self._location}: there is no {kind} of {', '.join(r.dtype.name for r in regs)}")
        if regs[0].constant is not None and kind not in _UNFOLDED:
            numbers = [reg.constant for reg in regs if reg.constant is not None]
            if len(numbers) == len(regs):
                result = numerics.apply_scalar(plain, dtype, *numbers)
                return self.constant(result, bool_ if kind in numerics.COMPARISONS else dtype)
            if kind in COMMUTATIVE:
                regs.reverse()
        if (same := identity(self, kind, regs)) is not None:
            return self.current(same)
        return (on_floats if dtype.is_float else on_bools if dtype is bool_ else on_integers)(self, kind, regs)

    def _select(self, args: list[Reg]) -> Reg:
        condition, a, b = args
        if condition.dtype is not bool_ or a.dtype is not b.dtype:
            raise InternalError(f"{self._location}: there is no select of {condition.dtype}, {a.dtype}, {b.dtype}")
        if (same := identity(self, "select", args)) is not None:
            return self.current(same)
        if a.dtype is bool_:
            return on_bools(self, "select", args)
        return self.pure(f"selp.{register_type(a.dtype)}", a.dtype, a, b, condition)

    def masked_xor(self, word: Reg, mask: int, other: Reg | int) -> Reg:
        return self.pure("lop3.b32", u32, self.in_register(word), mask, other, _MASKED_XOR)

    def convert(self, value: Reg, dtype: DType) -> Reg:
        return conversions.convert(self, value, dtype)

    def bitcast(self, value: Reg, dtype: DType) -> Reg:
        return conversions.bitcast(self, value, dtype)

    def pack(self, values: Sequence[Reg]) -> list[Reg]:
        return packing.pack(self, values)

    def unpack(self, words: Sequence[Reg], dtype: DType, count: int) -> list[Reg]:
        return packing.unpack(self, words, dtype, count)

    def special(self, name: str) -> Reg:
        """A special register that does not change, such as "%ctaid.x"."""
        return self.at_entry(i32, "mov.u32", name)

    def lane(self) -> Reg:
        return self.at_entry(i32, "and.b32", self.special("%tid.x"), 31)

    def warp(self) -> Reg:
        return self.at_entry(i32, "and.b32", self.block_warp(), self.warps - 1) if self.in_team else self.block_warp()

    def block_warp(self) -> Reg:
        index = self.at_entry(i32, "shr.u32", self.special("%tid.x"), 5)
        return self.at_entry(i32, "shfl.sync.idx.b32", index, 0, 31, _ALL_LANES)  # which shows ptxas that it is uniform

    def elect(self) -> Reg:
        """True in one lane of the warp, always the same. A `branch` on it is the one that need not be uniform."""
        if self.is_hopper:
            leader = self.fresh(bool_)
            instruction = self.instruction("elect.sync", (_ALL_LANES,), results=(leader,), kept=False)
            assert instruction is not None
            instruction.text = instruction.text.replace(leader.name, f"_|{leader.name}")
        else:
            leader = self.apply("eq", self.lane(), 0)
        self._elected.add(leader.name)
        return leader

    def _jump_for(self, condition: Reg) -> str:
        return "bra" if condition.name in self._elected else "bra.uni"

    def _shuffle(self, mode: str, value: Reg, lane: Reg | int) -> Reg:
        if value.constant is not None:
            return value
        opcode = f"shfl.sync.{mode}.b32"
        if register_type(value.dtype) == "b32":
            return self.pure(opcode, value.dtype, value, lane, 31, _ALL_LANES)
        words = [self.pure(opcode, u32, self.in_register(word), lane, 31, _ALL_LANES) for word in self.pack([value])]
        return self.unpack(words, value.dtype, 1)[0]

    def shuffle(self, value: Reg, lane: Reg) -> Reg:
        return self._shuffle("idx", value, lane)

    def shuffle_xor(self, value: Reg, mask: int) -> Reg:
        return self._shuffle("bfly", value, mask) if mask else self.current(value)

    def warp_max(self, value: Reg) -> Reg:
        if value.dtype is i32:
            return self.pure("redux.sync.max.s32", i32, self.in_register(value), _ALL_LANES)
        return self._shuffle("idx", super().warp_max(value), 0)

    def barrier(self) -> None:
        self.effect("bar.sync", _COMPUTE_BARRIER, self.warps * self.lanes)

    def warp_barrier(self) -> None:
        self.effect("bar.warp.sync", _ALL_LANES)

    def hold_order(self) -> None:
        """A loop that never runs, which ends the basic block. ptxas reorders freely within one."""
        never = self.apply("lt", self.warp(), 0)

        def body() -> Reg:
            self.warp_barrier()
            return never

        self.repeat(never, body)

    def _declare(self, typed: str, size: str = "") -> str:
        name = f"tilec_parameter_{len(self._parameters)}"
        self._parameters.append(f".param {typed} {name}{size}")
        return name

    def parameter(self, dtype: DType) -> Reg:
        """Declares the next parameter, of `dtype.bytes` bytes. Its value can be used in every scope."""
        address = Address(self._declare(f".b{8 * dtype.bytes}"))
        if dtype is bool_:
            return self.at_entry(bool_, "setp.ne.u32", self.at_entry(u32, "ld.param.u8", address), 0)
        letter = "s" if dtype.kind == "signed" else "b" if dtype.is_float and dtype.bits > 8 else "u"
        return self.at_entry(dtype, f"ld.param.{letter}{8 * dtype.bytes}", address)

    def tensor_map(self) -> Reg:
        """Declares the next parameter, a tensor map, and gives its generic address, likewise."""
        name = self._declare(".align 64 .b8", "[128]")
        address = self.at_entry(i64, "cvta.param.u64", self.at_entry(i64, "mov.u64", name))
        first = self.at_entry(bool_, "setp.eq.u32", self.special("%tid.x"), 0)
        text = f"@{first.name} prefetch.tensormap [{address.name}]"
        self._entry.append(Instruction(text, (first.name, address.name), (), True, None))
        return address

    def await_last_kernel(self) -> None:
        """On Hopper a kernel may start early, and touches no tensor before this."""
        if self.is_hopper:
            self.effect("griddepcontrol.wait")

    def admit_next_kernel(self) -> None:
        """Lets the stream's next kernel start, and so run as far as its own wait."""
        if self.is_hopper:
            self.effect("griddepcontrol.launch_dependents")

    def module(self, entry: str, threads: int, directives: Sequence[str] = ()) -> str:
        """The text of the kernel, whose symbol is `entry_name(entry)`."""
        declarations, locals_ = self._print_declarations()
        registers = [f".reg .{kind} {PREFIXES[kind]}<{count + 1}>" for kind, count in self._counts.items()]
        return render_module(
            self.target.name,
            declarations,
            entry,
            self._parameters,
            [f".maxntid {threads}, 1, 1", *directives],
            [*registers, *locals_],
            [*self._entry, *self._body],
        )
