"""The state of one role of a PTX kernel, and the lowerings that replace or add to the shared ones."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from tilec.backends.emitter import Reg
from tilec.backends.frame import Lowering
from tilec.backends.kernel_frame import KernelFrame
from tilec.backends.nvidia import matrices
from tilec.backends.nvidia.emitter import PtxEmitter
from tilec.backends.shared_tiles import Coordinates, SharedTile
from tilec.dtypes import DType
from tilec.ir.core import Block, Op, Value
from tilec.ir.ops import Gather
from tilec.layouts.layout import Layout
from tilec.plan import TensorMap

_LOWERINGS: dict[type[Op], Callable[[Any, Any], None]] = {}


def lowers_to_ptx(op_class: type[Op]) -> Callable[[Lowering], Lowering]:
    def register(function: Lowering) -> Lowering:
        _LOWERINGS[op_class] = function
        return function

    return register


@dataclass
class PtxFrame(KernelFrame):
    emit: PtxEmitter
    tensor_map: Callable[[TensorMap], Reg] = field(kw_only=True)
    cluster: int = 1
    apart: Reg | None = None  # whether a cluster's blocks share nothing in this launch
    teams: int = 1  # sets of `warps` warps that take the programs in turn
    passing: bool = False  # over another team's program
    producers: int = 0  # warps that fill rings; they follow those that compute
    by_lanes: frozenset[Value] = frozenset()  # the rings that `cp.async` fills
    tiles_by_lanes: frozenset[Value] = frozenset()  # those in which it fills more than vectors, which no product reads
    later_boxes: dict[Op, list[Gather]] = field(default_factory=dict)  # the gathers that follow each `PutEnter`
    cursors: dict[tuple[Value, str], list[Reg]] = field(default_factory=dict)  # a bracket's slot and phase
    left_in_flight: list[list[Reg]] = field(default_factory=list)  # the A registers of each product not yet retired
    common_totals: dict[tuple[DType, int], list[Reg]] = field(default_factory=dict)  # of products that run alone
    owed_steps: dict[Op, list[Reg]] = field(
        default_factory=dict
    )  # operands that a loop's product left to the next trip
    looked_up: dict[tuple[Op, int], Reg] = field(default_factory=dict)  # by load and by the lane's row, a trip early
    async_readers: bool = False  # whether wgmma reads what threads write to shared memory

    def lower(self, op: Op) -> None:
        if type(op) in _LOWERINGS:
            _LOWERINGS[type(op)](self, op)
        else:
            super().lower(op)

    def find_row(self, op: Gather, row: Reg, number: int = 0) -> None:
        """Runs a gather's block for one of this lane's rows."""
        self[op.row.args[0]] = [row]
        for each in op.row.ops:
            if (each, number) in self.looked_up:
                self[each.result] = [self.looked_up[each, number]]
            else:
                self.run(Block(ops=[each]))

    @property
    def consumers(self) -> int:
        return self.warps * self.teams

    def rank(self) -> Reg:
        return self.emit.apply("urem", self.emit.special("%ctaid.x"), self.cluster)

    def read_tile(self, tile: SharedTile, layout: Layout, held: list[Coordinates]) -> dict[Coordinates, Reg]:
        return matrices.load(self, self.emit, tile, layout, held) or super().read_tile(tile, layout, held)

    def write_tile(self, tile: SharedTile, layout: Layout, elements: Mapping[Coordinates, Reg]) -> None:
        if not matrices.store(self, self.emit, tile, layout, elements):
            super().write_tile(tile, layout, elements)

    def publish_shared(self) -> None:
        if self.async_readers:
            self.fence_proxy()

    def fence_proxy(self) -> None:
        self.emit.effect("fence.proxy.async.shared::cta")
