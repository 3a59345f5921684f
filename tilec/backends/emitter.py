"""What the shared lowering asks of a vendor: code for one lane."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from tilec.dtypes import DType
from tilec.errors import Location


@dataclass(frozen=True)
class Reg:
    """One lane's value: a register or an immediate. Equal Regs hold equal values."""

    dtype: DType
    name: str
    constant: int | float | None = None


class Emitter(ABC):
    """Pure operations fold constants and identities, are emitted once for each scope, and vanish if unused.

    Global addresses are i64 and shared addresses i32, both in bytes. Every branch is uniform over a warp.
    """

    lanes: int

    @abstractmethod
    def locate(self, location: Location) -> None:
        """Gives what follows a source line."""

    @abstractmethod
    def constant(self, value: int | float, dtype: DType) -> Reg: ...

    @abstractmethod
    def apply(self, kind: str, *args: Reg | int | float) -> Reg:
        """One of the IR's elementwise kinds. Python numbers take the type of the last Reg.

        Two more kinds serve indices: "udiv" and "urem", for a dividend that is not negative and a positive divisor.
        """

    def partial_sums(self, terms: Sequence[Reg]) -> Sequence[Reg]:
        """Terms with the same sum: fewer, on a chip that adds two pairs at once."""
        return terms

    def masked_xor(self, word: Reg, mask: int, other: Reg | int) -> Reg:
        """`(word & mask) ^ other` on u32, which a chip may do in one instruction."""
        return self.apply("xor", self.apply("and", word, mask), other)

    @abstractmethod
    def convert(self, value: Reg, dtype: DType) -> Reg: ...

    @abstractmethod
    def bitcast(self, value: Reg, dtype: DType) -> Reg: ...

    @abstractmethod
    def pack(self, values: Sequence[Reg]) -> list[Reg]:
        """The bytes of values of one dtype as u32 words, the last filled with zeros."""

    @abstractmethod
    def unpack(self, words: Sequence[Reg], dtype: DType, count: int) -> list[Reg]:
        """The inverse of `pack`. Packing its results again costs nothing."""

    @abstractmethod
    def variable(self, dtype: DType, initial: Reg | None = None) -> Reg:
        """A fresh register that `assign` may change."""

    @abstractmethod
    def assign(self, variables: Sequence[Reg], values: Sequence[Reg]) -> None:
        """Sets variables all at once, and forgets what was computed from their old values."""

    @abstractmethod
    def branch(self, condition: Reg, then: Callable[[], None], otherwise: Callable[[], None] | None = None) -> None: ...

    @abstractmethod
    def repeat(self, condition: Reg, body: Callable[[], Reg]) -> None:
        """If `condition` holds, runs the body, and again while the condition that it returns holds."""

    def hold_order(self) -> None:  # noqa: B027 - a hint
        """Asks the assembler not to move what follows above this point."""

    @abstractmethod
    def scope(self) -> AbstractContextManager[None]:
        """What is computed inside is not reused after it."""

    @abstractmethod
    def lane(self) -> Reg:
        """This thread's i32 index in its warp."""

    @abstractmethod
    def warp(self) -> Reg:
        """This warp's i32 index in its block, known to be uniform. The warps that compute come first."""

    @abstractmethod
    def shuffle(self, value: Reg, lane: Reg) -> Reg:
        """The value, of any dtype, that another lane holds."""

    @abstractmethod
    def shuffle_xor(self, value: Reg, mask: int) -> Reg: ...

    def warp_max(self, value: Reg) -> Reg:
        """The greatest of the lanes' integers. A vendor also shows its assembler that the result is uniform."""
        for bit in range(self.lanes.bit_length() - 1):
            value = self.apply("max", value, self.shuffle_xor(value, 1 << bit))
        return value

    @abstractmethod
    def barrier(self) -> None:
        """Waits for all the warps that compute, and orders their memory accesses."""

    def tensor_barrier(self) -> None:
        """A barrier for accesses to tensors, on a chip whose plain one orders only those to shared memory."""
        self.barrier()

    @abstractmethod
    def warp_barrier(self) -> None:
        """Orders the memory accesses of one warp's lanes."""

    @abstractmethod
    def load_global(
        self, address: Reg, offset: int, fill: Sequence[Reg], when: Reg | None = None, read_only: bool = False
    ) -> list[Reg]:
        """As many consecutive elements as `fill` has (aligned; up to 16 bytes), or `fill` where `when` is false."""

    def load_early(self, address: Reg, offset: int, fill: Sequence[Reg], when: Reg | None = None) -> list[Reg]:
        """A `load_global` that should start where it stands, and whose neighbours in memory will be wanted next."""
        return self.load_global(address, offset, fill, when)

    def in_each_lane(self, address: Reg) -> Reg:
        """A uniform address, in the form in which an early load of it will not be waited for at once."""
        return address

    @abstractmethod
    def store_global(self, address: Reg, offset: int, values: Sequence[Reg], when: Reg | None = None) -> None: ...

    @abstractmethod
    def atomic(self, kind: str, address: Reg, value: Reg, expected: Reg | None, order: str, when: Reg | None) -> Reg:
        """The old value, or zero where `when` is false."""

    def add_vector(self, address: Reg, values: Sequence[Reg], when: Reg) -> None:
        """Relaxed atomic adds to consecutive floats (aligned; up to 16 bytes)."""
        for number, value in enumerate(values):
            self.atomic("add", self.apply("add", address, number * value.dtype.bytes), value, None, "relaxed", when)

    @abstractmethod
    def fence(self) -> None:
        """Acquires and releases at the scope of the device."""

    @abstractmethod
    def load_shared(self, address: Reg, offset: int, dtype: DType, count: int, when: Reg | None = None) -> list[Reg]:
        """Consecutive elements (aligned; up to 16 bytes), or zeros where `when` is false."""

    @abstractmethod
    def store_shared(self, address: Reg, offset: int, values: Sequence[Reg], when: Reg | None = None) -> None: ...

    @abstractmethod
    def shared_base(self) -> Reg:
        """The address of the block's shared memory, aligned to 1,024 bytes."""

    @abstractmethod
    def print(self, parts: Sequence[str | Reg], when: Reg | None = None) -> None:
        """Prints one line of text and values."""

    @abstractmethod
    def trap(self, when: Reg) -> None: ...
