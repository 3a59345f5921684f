"""What each op asks of its tiles' layouts."""

from __future__ import annotations

from collections.abc import Sequence

from tilec.formats.units import words_layout
from tilec.ir.core import Op, Value
from tilec.ir.ops import (
    Access,
    Atomic,
    Bitcast,
    Broadcast,
    Butterfly,
    Convert,
    Decode,
    Dot,
    Elementwise,
    Fold,
    Load,
    Pad,
    Reduce,
    Reshape,
    Scan,
    Store,
    Take,
    Transpose,
)
from tilec.ir.types import SharedType, TileType
from tilec.layouts.layout import Layout, project, relabel
from tilec.layouts.spread import outer_product
from tilec.passes.dependence import carried
from tilec.passes.layouts.views import only_adds_axes
from tilec.passes.products import split_of


def is_tile(value: Value | None) -> bool:
    return value is not None and isinstance(value.type, TileType) and bool(value.shape)


def tiles(values: Sequence[Value | None]) -> list[Value]:
    return [value for value in values if value and is_tile(value)]


def alike(op: Op) -> list[list[Value]]:
    """The sets of tiles that should share a layout."""
    match op:
        case Elementwise() | Convert() | Bitcast() | Pad() | Scan() | Butterfly():
            return [tiles([*op.operands, *op.results])]
        case Fold():
            return [tiles(op.tiles), tiles(op.results)]
        case Take():
            return [[op.lanes, op.result]]
        case Decode():
            return [tiles([op.zero, op.result])]
        case Dot():
            return [tiles([op.accumulator, op.result])]
        case Atomic():
            return [tiles([op.value, op.expected, op.result])]
    return [tiles(values) for values in carried(op)]


def place_of(access: Access) -> Value | None:
    """The tile whose layout says which thread touches which element."""
    place = access.value if isinstance(access, Store | Atomic) else access.result if isinstance(access, Load) else None
    return place if is_tile(place) else None


def place_operands(access: Access) -> list[Value]:
    """The tiles that broadcast to an access's place."""
    return tiles([*access.starts, access.mask, access.fill if isinstance(access, Load) else None])


def _matching_axes(shape: Sequence[int], other: Sequence[int]) -> list[int | None]:
    """For each axis of `shape`, its axis in a shape that differs only by axes of size 1."""
    longer = (axis for axis, size in enumerate(other) if size > 1)
    return [next(longer) if size > 1 else None for size in shape]


def operand_layout(op: Op, result: Layout) -> Layout | None:
    """The layout from which a view gives `result` with no movement."""
    match op:
        case Decode():
            return words_layout(result, op.stored.bits)
        case Broadcast() if op.tile.shape:
            return project(result, op.tile.shape)
        case Transpose():
            return relabel(result, [op.axes.index(axis) for axis in range(len(op.axes))])
        case Reshape() if op.tile.shape and only_adds_axes(op):
            return relabel(result, _matching_axes(op.tile.shape, op.shape))
    return None


def result_layout(op: Op, operand: Layout) -> Layout | None:
    """The layout that an op gives with no movement but its own."""
    match op:
        case Reduce() | Fold() if operand.rank > 1:
            return relabel(operand, [axis for axis in range(operand.rank) if axis != op.axis])
        case Transpose():
            return relabel(operand, op.axes)
        case Reshape() if op.shape and only_adds_axes(op):
            return relabel(operand, _matching_axes(op.shape, op.tile.shape))
    return None


def product_layout(dot: Dot, lanes: int, warps: int) -> Layout:
    if dot.unit != "fma":
        return split_of(dot, warps).accumulator
    vectors = []
    for tile, free, size in (dot.a, int(dot.a_transposed), dot.sizes[0]), (dot.b, 1 - dot.b_transposed, dot.sizes[1]):
        assert isinstance(tile.type, SharedType)
        vectors.append(16 // tile.dtype.bytes if tile.type.inner == free and size >= lanes else 1)
    return outer_product(dot.sizes[:2], vectors, lanes, warps)


def left_layout(dot: Dot, warps: int) -> Layout:
    """Of a left operand in registers."""
    return split_of(dot, warps).left
