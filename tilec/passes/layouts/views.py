"""Gives each use its own copy of the tiles that cost next to nothing, so that they never need converting."""

from __future__ import annotations

from tilec.ir.core import Block, Kernel, Op, Value
from tilec.ir.ops import Bitcast, Broadcast, Convert, Elementwise, Iota, Pad, Reshape, Transpose
from tilec.ir.rewriting import clone
from tilec.passes.simplify import remove_dead

_MOST_OPS = 16  # in one expression that is made again for each use


def only_adds_axes(op: Op) -> bool:
    """Whether an op is a reshape that only inserts and drops axes of size 1."""
    return isinstance(op, Reshape) and [n for n in op.shape if n > 1] == [n for n in op.tile.shape if n > 1]


def clone_views(kernel: Kernel) -> None:
    sizes: dict[Value, int] = {}  # of the expressions that are cloned
    from_nothing: set[Value] = set()
    for op in kernel.body.walk():
        if not isinstance(op, Iota | Broadcast | Transpose | Reshape | Elementwise | Convert | Bitcast | Pad):
            continue
        tiles = [value for value in op.operands if value.shape]
        size, made_up = 1 + sum(sizes.get(tile, 0) for tile in tiles), from_nothing.issuperset(tiles)
        is_view = isinstance(op, Broadcast | Transpose) or only_adds_axes(op)
        if op.result.shape and (is_view or (made_up and size <= _MOST_OPS and not isinstance(op, Reshape))):
            sizes[op.result] = size
            from_nothing.update(op.results if made_up else ())
    _clone_in(kernel.body, sizes)
    remove_dead(kernel)


def _clone_in(block: Block, cloned: dict[Value, int]) -> None:
    def own(value: Value) -> Value:
        if value not in cloned or value.producer is None:
            return value
        twin = clone(value.producer, {})
        twin.map_operands(own)
        block.ops.append(twin)
        return twin.result

    ops, block.ops = block.ops, []
    for op in ops:
        if not (op.results and op.results[0] in cloned):
            op.map_operands(own)
            for inner in op.blocks:
                _clone_in(inner, cloned)
            block.ops.append(op)
    block.yields = [own(value) for value in block.yields]
