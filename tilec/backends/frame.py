"""The state of one role while it is lowered, and the registry of op lowerings."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from tilec.backends.emitter import Emitter, Reg
from tilec.dtypes import i32
from tilec.errors import InternalError
from tilec.ir.core import Block, Op, Value
from tilec.layouts.layout import Digit, Layout
from tilec.plan import Expr

Lowering = TypeVar("Lowering", bound=Callable[[Any, Any], None])
LOWERINGS: dict[type[Op], Callable[[Any, Any], None]] = {}


def lowers(op_class: type[Op]) -> Callable[[Lowering], Lowering]:
    """Registers `function(frame, op)`, which emits an op and sets `frame[result]` for each result."""

    def register(function: Lowering) -> Lowering:
        LOWERINGS[op_class] = function
        return function

    return register


@dataclass
class Frame:
    """Maps values to registers: one Reg for a scalar, and for a tile one for each `reg` index of its layout."""

    emit: Emitter
    warps: int
    scratch: int  # the offset of shared memory that any one op may use; it starts with a barrier
    parameter: Callable[[Expr], Reg]  # a value that the host computes and passes
    registers: dict[Value, list[Reg]] = field(default_factory=dict)

    def __getitem__(self, value: Value) -> list[Reg]:
        return self.registers[value]

    def __setitem__(self, value: Value, registers: Sequence[Reg]) -> None:
        self.registers[value] = list(registers)

    def scalar(self, value: Value) -> Reg:
        return self.registers[value][0]

    def run(self, block: Block) -> None:
        """Emits a block whose arguments are set."""
        for op in block.ops:
            self.emit.locate(op.location)
            self.lower(op)

    def lower(self, op: Op) -> None:
        if type(op) not in LOWERINGS:
            raise InternalError(f"{op.location}: {type(op).__name__} cannot be emitted at this stage")
        LOWERINGS[type(op)](self, op)

    def call(self, block: Block, args: Sequence[Reg]) -> list[Reg]:
        """Emits a pure block of scalars on one lane's values."""
        for arg, register in zip(block.args, args, strict=True):
            self[arg] = [register]
        self.run(block)
        return [self.scalar(value) for value in block.yields]

    def weigh(self, layout: Layout, weight: Callable[[Digit], int], combine: str = "add") -> Reg:
        """Combines `weight(digit)` times the value of each lane and warp digit, for this thread."""
        emit, total = self.emit, self.emit.constant(0, i32)
        for name, index in ("lane", emit.lane()), ("warp", emit.warp()):
            fields: list[list[int]] = []  # runs of digits that are one field of the index: unit, size, weight
            unit = 1
            for digit in layout[name]:
                if fields and weight(digit) == fields[-1][1] * fields[-1][2] and _joins(combine, fields[-1][2]):
                    fields[-1][1] *= digit.radix
                else:
                    fields.append([unit, digit.radix, weight(digit)])
                unit *= digit.radix
            for low, size, scale in fields:
                if scale:
                    value = emit.apply("udiv", index, low)
                    value = value if low * size == unit else emit.apply("urem", value, size)
                    total = emit.apply(combine, total, emit.apply("mul", value, scale))
        return total

    def origin(self, layout: Layout, axis: int) -> Reg:
        """This thread's coordinate on an axis for register 0. `layout.coordinates("reg")` adds the rest."""
        return self.weigh(layout, lambda digit: sum(place.stride for place in digit.places if place.axis == axis))

    def first_replica(self, layout: Layout | None) -> Reg:
        """Whether this thread is the one, of those that hold the same elements, that writes them."""
        emit = self.emit
        if layout is None:
            return emit.apply("eq", emit.apply("or", emit.lane(), emit.warp()), 0)
        return emit.apply("eq", self.weigh(layout, lambda digit: int(not digit.places)), 0)


def _joins(combine: str, weight: int) -> bool:
    """Under XOR, multiples of a weight are sums of its doublings only if it has one bit."""
    return combine == "add" or weight & (weight - 1) == 0
