"""The plan of each op that moves data between lanes, and the shared memory that it needs."""

from __future__ import annotations

from tilec.errors import InternalError
from tilec.ir.core import Block, Op, Value
from tilec.ir.ops import Butterfly, Concat, Elementwise, Fold, Reduce, Relayout, Reshape, Scan, Slice, Take
from tilec.layouts import routes
from tilec.layouts.collectives import Levels, reduction_plan, scan_plan
from tilec.layouts.gather import Buffered
from tilec.layouts.layout import Layout


def scratch_bytes(op: Op) -> int:
    """How much shared memory at `frame.scratch` the lowering of an op uses, once layouts are assigned."""
    match op:
        case Relayout() | Reshape() | Slice() | Concat():
            return routes.route_bytes(route_of(op))
        case Take() | Butterfly():
            return lookup_of(op).bytes
        case Reduce() | Fold() | Scan():
            return levels_of(op).bytes
    return 0


def route_of(op: Relayout | Reshape | Slice | Concat) -> routes.Route:
    """Empty for a scalar operand, which every thread has already."""
    result, itemsize = op.result, op.result.dtype.bytes
    if isinstance(op, Concat):
        layouts, shapes = tuple(map(layout_of, op.tiles)), tuple(tile.shape for tile in op.tiles)
        return routes.concat_route(layouts, shapes, op.axis, layout_of(result), itemsize)
    if not op.tile.shape:
        return ()
    source, shape = layout_of(op.tile), op.tile.shape
    if isinstance(op, Reshape):
        return routes.reshape_route(source, shape, layout_of(result) if op.shape else None, op.shape, itemsize)
    if isinstance(op, Slice):
        return routes.slice_route(source, shape, op.starts, op.steps, layout_of(result), op.shape, itemsize)
    return routes.relayout_route(source, layout_of(result), shape, (itemsize,))


def lookup_of(op: Take | Butterfly) -> routes.Flip | routes.Lookup | Buffered:
    source, shape, itemsize = layout_of(op.tile), op.tile.shape, op.tile.dtype.bytes
    if isinstance(op, Butterfly):
        return routes.butterfly_plan(source, shape, op.axis, op.mask, itemsize)
    return routes.take_plan(source, shape, op.axis, layout_of(op.lanes), op.lanes.shape, itemsize)


def levels_of(op: Reduce | Fold | Scan) -> Levels:
    tiles = (op.tile,) if isinstance(op, Reduce) else op.tiles
    layout, shape, itemsizes = layout_of(tiles[0]), tiles[0].shape, tuple(tile.dtype.bytes for tile in tiles)
    if any(tile.layout != layout for tile in tiles):
        raise InternalError(f"{op.location}: the tiles of a {type(op).__name__} differ in layout")
    if isinstance(op, Scan):
        return scan_plan(layout, shape, op.axis, itemsizes)
    return reduction_plan(layout, shape, op.axis, commutes(op), itemsizes)


def commutes(op: Reduce | Fold | Scan) -> bool:
    """Whether the function is known to give the same bits with its operands swapped."""
    return isinstance(op, Reduce) or _is_one_commuting_op(op.body)


def _is_one_commuting_op(body: Block) -> bool:
    match body.yields:
        case [Value(producer=Elementwise(kind="add" | "mul" | "min" | "max" | "and" | "or" | "xor", args=args))]:
            return set(args) == set(body.args)
    return False


def layout_of(tile: Value) -> Layout:
    if tile.layout is None:
        raise InternalError(f"{tile} has no layout")
    return tile.layout
