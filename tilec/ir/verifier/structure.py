"""The walk over a kernel: definitions before uses, where ops may stand, and the single use of products in flight."""

from __future__ import annotations

from collections.abc import Sequence

from tilec.errors import InternalError
from tilec.ir.core import Block, Effect, Kernel, Op, Value
from tilec.ir.ops import Fold, For, Grid, If, Issue, Launch, Roles, Scan, Tensor, Wait, While
from tilec.ir.types import PendingType, TileType
from tilec.ir.verifier.layouts import check_cover, check_layouts
from tilec.ir.verifier.types import Broken, check_types, expect

MOST_ELEMENTS = 2**24  # well above the language's limit, since passes pad tiles


class InvalidIR(InternalError):
    """The verifier's finding, at `op` if it has one."""

    def __init__(self, cause: str, op: Op | None = None) -> None:
        super().__init__(cause, op)
        self.cause, self.op = f"{type(op).__name__}: {cause}" if op else cause, op

    def __str__(self) -> str:
        return f"{self.op.location}: invalid IR: {self.cause}" if self.op else f"invalid IR: {self.cause}"


def verify(kernel: Kernel) -> None:
    """Raises InvalidIR at the first fault."""
    try:
        expect(not kernel.body.args and not kernel.body.yields, "a kernel's body has no arguments and yields nothing")
        expect(sum(isinstance(op, Grid | Launch) for op in kernel.body.ops) <= 1, "a kernel has one Grid or Launch")
        expect(0 <= kernel.warps <= 32, "a kernel has at most 32 warps")
        _Walk(kernel.warps).block(kernel.body, (), [])
    except Broken as broken:
        raise InvalidIR(str(broken)) from None


class _Walk:
    def __init__(self, warps: int) -> None:
        self.warps = warps
        self.defined: set[Value] = set()
        self.visible: set[Value] = set()

    def define(self, values: Sequence[Value], producer: Op | None, unused: list[Value]) -> None:
        for value in values:
            expect(value not in self.defined, "a value is defined twice")
            expect(value.producer is producer, "a value names the wrong producer")
            self.defined.add(value)
            self.visible.add(value)
            if isinstance(value.type, TileType | PendingType):
                elements = 1
                for size in value.shape:
                    elements *= size
                    expect(0 < elements <= MOST_ELEMENTS, f"a tile has from 1 to {MOST_ELEMENTS} elements")
            if isinstance(value.type, PendingType):
                unused.append(value)
            check_cover(value, self.warps)

    def use(self, values: Sequence[Value], unused: list[Value]) -> None:
        for value in values:
            if value not in self.visible:
                raise Broken(f"{value} is used where it is not defined")
            if isinstance(value.type, PendingType):
                expect(value in unused, "a product in flight is used twice, or in a loop that does not carry it")
                unused.remove(value)

    def block(self, block: Block, owners: tuple[Op, ...], unused: list[Value]) -> None:
        """`unused` holds the products in flight that this block may use, and is left with those that it did not."""
        own = list(block.args)
        self.define(block.args, None, unused)
        for op in block.ops:
            try:
                self.op(op, owners, unused)
            except Broken as broken:
                raise InvalidIR(str(broken), op) from None
            own += op.results
        self.use(block.yields, unused)
        self.visible.difference_update(own)
        for value in unused:
            if value not in self.visible:
                raise InvalidIR("a product in flight is never used", value.producer or owners[-1])

    def op(self, op: Op, owners: tuple[Op, ...], unused: list[Value]) -> None:
        _check_place(op, owners)
        if not isinstance(op, Issue | Wait | For | While):
            expect(not any(isinstance(v.type, PendingType) for v in op.operands), "an operand is still in flight")
        self.use(op.operands, unused)
        left = [list(unused) if isinstance(op, If) else [] for _ in op.blocks]
        for block, theirs in zip(op.blocks, left):
            self.block(block, (*owners, op), theirs)
        if isinstance(op, If):
            expect(left[0] == left[1], "a product in flight is used on one side only")
            unused[:] = left[0]
        check_types(op)
        self.define(op.results, op, unused)
        check_layouts(op)


def _check_place(op: Op, owners: tuple[Op, ...]) -> None:
    if isinstance(op, Grid | Launch | Tensor):
        expect(not owners, "it must stand in the kernel's own body")
    if isinstance(op, Roles):
        expect(not any(isinstance(owner, Roles) for owner in owners), "roles do not nest")
    if Effect.WRITES in op.effects:
        expect(bool(owners) and isinstance(owners[0], Grid | Launch), "it must stand inside the Grid or Launch")
    if any(isinstance(owner, Fold | Scan) for owner in owners):
        expect(op.effects == Effect.PURE, "the body of a Fold or Scan must be pure")
