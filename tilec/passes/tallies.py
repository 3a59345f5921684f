"""Tallies: scalars reduced from short vectors of inputs, such as a count of flags or a sum of lengths.

Each warp works one out by itself, with shuffles. So the producer can too, and a load that depends on one runs ahead.
"""

from __future__ import annotations

from collections.abc import Iterator

from tilec.ir.core import Block, Kernel, Op, Value
from tilec.ir.ops import Bitcast, Broadcast, Convert, Copy, Elementwise, Iota, Load, Pad, Reduce, Scan
from tilec.ir.rewriting import inputs
from tilec.ir.types import TileType
from tilec.layouts.layout import Layout, build
from tilec.passes.dependence import controls, spread

_LONGEST = 256
_WITHIN_A_WARP = (Bitcast, Broadcast, Convert, Elementwise, Iota, Load, Pad, Scan)


def tally_ops(block: Block) -> set[Op]:
    """The ops that a tally may be made by."""
    found: set[Op] = set()
    for op in block.walk():
        if isinstance(op, (*_WITHIN_A_WARP, Reduce)):
            tiles = [value for value in (*op.operands, *op.results) if is_tile(value)]
            short = all(tile.shape == tiles[0].shape == (min(tile.shape[0], _LONGEST),) for tile in tiles)
            if short and all(value.producer in found for value in op.operands if is_tile(value)):
                found.add(op)
    return found


def tally_layouts(kernel: Kernel, lanes: int) -> Iterator[tuple[Value, Layout]]:
    """For the vectors behind the tallies that copies depend on. Every warp holds all of one."""
    control, everything = controls(kernel.body), list(kernel.body.walk())
    needed = {value for op in everything if isinstance(op, Copy) for value in (*inputs(op), *control[op])}
    tallies = [op for op in everything if needed and isinstance(op, Reduce) and not op.result.shape]
    work = [op.tile for op in tallies if not needed.isdisjoint(spread(kernel.body, op.results))]
    seen: set[Value] = set()
    while work:
        if is_tile(tile := work.pop()) and tile not in seen and (op := tile.producer):
            seen.add(tile)
            work += [*op.operands, *(value for block in op.blocks for value in block.yields)]
            each = -(-tile.shape[0] // lanes)
            yield tile, build(1, [("reg", each, 0), ("lane", lanes, 0), ("warp", kernel.warps, None)])


def is_tile(value: Value) -> bool:
    return isinstance(value.type, TileType) and bool(value.shape)
