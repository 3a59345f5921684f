"""Relayout, Reshape, Slice and Concat: each follows its planned route."""

from __future__ import annotations

from collections.abc import Sequence

from tilec.backends.emitter import Reg
from tilec.backends.frame import Frame, lowers
from tilec.backends.lanes.shared import buffered, swizzled
from tilec.backends.lanes.shuffles import exchange, gather
from tilec.ir.ops import Concat, Relayout, Reshape, Slice
from tilec.layouts.exchange import Exchange
from tilec.layouts.gather import Buffered, Gather
from tilec.layouts.routes import Route
from tilec.layouts.swizzle import Swizzled
from tilec.passes.scratch import route_of


@lowers(Relayout)
@lowers(Reshape)
@lowers(Slice)
@lowers(Concat)
def lower_movement(frame: Frame, op: Relayout | Reshape | Slice | Concat) -> None:
    registers = [register for operand in op.operands for register in frame[operand]]
    if not op.operands[0].shape and op.result.layout:
        registers *= op.result.layout.count("reg")
    (frame[op.result],) = follow(frame, route_of(op), [registers])


def follow(frame: Frame, route: Route, tiles: Sequence[Sequence[Reg]]) -> Sequence[Sequence[Reg]]:
    """Moves the registers of tiles that have one layout."""
    for step in route:
        match step:
            case Gather():
                tiles = [gather(frame.emit, step, tile) for tile in tiles]
            case Exchange():
                tiles = [exchange(frame.emit, step, tile) for tile in tiles]
            case Swizzled():
                tiles = swizzled(frame, step, tiles)
            case Buffered():
                tiles = [buffered(frame, step, tile) for tile in tiles]
    return tiles
