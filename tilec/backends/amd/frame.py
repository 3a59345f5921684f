"""The state of an AMD kernel while it is lowered, and the lowerings that replace or add to the shared ones."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from tilec.backends import staged
from tilec.backends.amd.emitter import AmdEmitter
from tilec.backends.amd.lds import LdsTile, Storage, reads_turned, storage_of
from tilec.backends.emitter import Reg
from tilec.backends.frame import Lowering
from tilec.backends.kernel_frame import KernelFrame
from tilec.backends.shared_tiles import Coordinates, SharedTile, moved
from tilec.ir.core import Block, Op, Value
from tilec.ir.ops import Stage
from tilec.ir.types import SharedType
from tilec.layouts.layout import Layout
from tilec.layouts.phases import Swizzle

_LOWERINGS: dict[type[Op], Callable[[Any, Any], None]] = {}


def lowers_to_amd(op_class: type[Op]) -> Callable[[Lowering], Lowering]:
    def register(function: Lowering) -> Lowering:
        _LOWERINGS[op_class] = function
        return function

    return register


@dataclass
class AmdFrame(KernelFrame):
    emit: AmdEmitter
    swizzles: Mapping[Storage, Swizzle] = field(kw_only=True)
    in_flight: Mapping[Op, int] = field(kw_only=True)  # the loads that each wait for a slot may leave unfinished
    cursors: dict[tuple[Value, str], Reg] = field(default_factory=dict)  # the address of a bracket's next slot

    def lower(self, op: Op) -> None:
        if type(op) in _LOWERINGS:
            _LOWERINGS[type(op)](self, op)
        else:
            super().lower(op)

    def run(self, block: Block) -> None:
        for are_stages, ops in groupby(block.ops, lambda op: isinstance(op, Stage)):
            if are_stages:
                staged.stage_together(self, [op for op in ops if isinstance(op, Stage)])
            else:
                super().run(Block(ops=list(ops)))

    def shared_tile(self, value: Value) -> LdsTile:
        assert isinstance(value.type, SharedType)
        return LdsTile(value.type, self[value][0], self.swizzles[storage_of(value)])

    def read_tile(self, tile: SharedTile, layout: Layout, held: list[Coordinates]) -> dict[Coordinates, Reg]:
        emit, inner = self.emit, tile.type.inner
        if not reads_turned(emit.target, tile.type, layout):
            return super().read_tile(tile, layout, held)
        origin, lane = [self.origin(layout, axis) for axis in range(2)], emit.apply("urem", emit.lane(), 16)
        origin[inner] = emit.apply(
            "or", emit.apply("and", origin[inner], -16), emit.apply("mul", emit.apply("urem", lane, 4), 4)
        )
        origin[1 - inner] = emit.apply("add", origin[1 - inner], emit.apply("udiv", lane, 4))
        found: dict[Coordinates, Reg] = {}
        for at in held:
            if at[1 - inner] % 4 == 0:
                column = emit.load_transposed(*tile.address(emit, origin, at), tile.type.dtype)
                found.update((moved(at, 1 - inner, i), value) for i, value in enumerate(column))
        return found
