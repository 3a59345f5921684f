"""What each op asks of the types and shapes of its operands."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import singledispatch

from tilec import numerics
from tilec.dtypes import DType, bf16, bool_, e4m3, e5m2, e8m0, f16, f32, f64, i32, i64, u32, u64
from tilec.formats import units
from tilec.ir import ops
from tilec.ir.core import Block, Op, Value
from tilec.ir.printer import print_type
from tilec.ir.types import PendingType, RingType, SharedType, TensorType, TileType, Type

CONDITION = TileType((), bool_)
LIVE = TileType((), i32)


class Broken(Exception):
    """A rule does not hold."""


def expect(condition: object, rule: str) -> None:
    if not condition:
        raise Broken(rule)


def check_types(op: Op) -> None:
    _check(op)
    _typed(op.results, op.result_types(), "the results")


def _typed(values: Sequence[Value], types: Sequence[Type], what: str) -> None:
    if [value.type for value in values] != list(types):
        found, wanted = (", ".join(map(print_type, run)) for run in ([value.type for value in values], types))
        raise Broken(f"{what} must be ({wanted}), not ({found})")


def _tiles(*values: Value) -> None:
    expect(values and all(isinstance(value.type, TileType) for value in values), "it takes tiles in registers")


def _index(value: Value, what: str) -> None:
    expect(value.type in (TileType((), i32), TileType((), i64)), f"{what} must be an i32 or i64 scalar")


def _axis(tile: Value, axis: int) -> None:
    _tiles(tile)
    expect(0 <= axis < len(tile.shape), f"a tile of shape {tile.shape} has no axis {axis}")


def _block(block: Block, args: Sequence[Type], yields: Sequence[Type]) -> None:
    _typed(block.args, args, "the block's arguments")
    _typed(block.yields, yields, "the block's yields")


def _spreads(value: Value, shape: tuple[int, ...], what: str) -> None:
    _tiles(value)
    if value.shape and not (len(value.shape) == len(shape) and all(a in (1, b) for a, b in zip(value.shape, shape))):
        raise Broken(f"{what} has the shape {value.shape}, which does not broadcast to {shape}")


def _but(shape: tuple[int, ...], axis: int) -> tuple[int, ...]:
    return (*shape[:axis], 0, *shape[axis + 1 :])


@singledispatch
def _check(op: Op) -> None:
    """An op with no rule of its own has only its results checked."""


@_check.register
def _tensor(op: ops.Tensor) -> None:
    for size in op.sizes:
        _index(size, "a size")
    expect(op.type.unit_axis in (None, *range(len(op.sizes))), "the unit axis is not one of the tensor's")


@_check.register
def _conditional(op: ops.Require | ops.Check) -> None:
    _typed([op.condition], [CONDITION], "the condition")


@_check.register
def _print(op: ops.Print) -> None:
    for value in op.values:
        _tiles(value)


@_check.register
def _grid(op: ops.Grid) -> None:
    for count in op.counts:
        _index(count, "a count")
    _block(op.body, [count.type for count in op.counts], [])


@_check.register
def _launch(op: ops.Launch) -> None:
    if op.clusters is not None:
        _index(op.clusters, "the count of clusters")
    expect(op.apart is None or op.apart.type == TileType((), bool_), "`apart` must be a scalar bool")
    expect(op.cluster >= 1, "a cluster has at least one block")
    _block(op.body, [LIVE] * 3, [])


@_check.register
def _for(op: ops.For) -> None:
    _index(op.count, "the count")
    carried = [value.type for value in op.initial]
    _block(op.body, [op.count.type, *carried], carried)


@_check.register
def _while(op: ops.While) -> None:
    _typed([op.condition], [CONDITION], "the condition")
    carried = [value.type for value in op.initial]
    _block(op.body, carried, [CONDITION, *carried])


@_check.register
def _seek(op: ops.Seek) -> None:
    _typed([op.count], [LIVE], "the count")
    _index(op.position, "the position")
    _block(op.body, [LIVE], [op.position.type])
    expect(not any(inner.blocks for inner in op.body.ops), "its body has no branches")


@_check.register
def _if(op: ops.If) -> None:
    _typed([op.condition], [CONDITION], "the condition")
    for block in op.blocks:
        _block(block, [], [result.type for result in op.results])


@_check.register
def _roles(op: ops.Roles) -> None:
    for block in op.blocks:
        _block(block, [], [])


@_check.register
def _constant(op: ops.Constant) -> None:
    kept = numerics.to_number(numerics.to_array(op.value, op.dtype), op.dtype)
    expect(kept == op.value or (math.isnan(kept) and op.value != op.value), f"{op.value} is not exact in {op.dtype}")


@_check.register
def _elementwise(op: ops.Elementwise) -> None:
    _tiles(*op.args)
    last = op.args[-1]
    arity = numerics.arity(op.kind, last.dtype)
    if arity is None:
        raise Broken(f"there is no {op.kind} on {last.dtype}")
    first = TileType(last.shape, bool_) if op.kind == "select" else last.type
    _typed(op.args, [first, *[last.type] * (arity - 1)], f"the operands of {op.kind}")


@_check.register
def _unchanged_shape(op: ops.Convert | ops.Relayout) -> None:
    _tiles(op.tile)


@_check.register
def _bitcast(op: ops.Bitcast) -> None:
    _tiles(op.tile)
    expect(op.tile.dtype.bits == op.dtype.bits, f"{op.tile.dtype} and {op.dtype} differ in width")


@_check.register
def _decode(op: ops.Decode) -> None:
    _tiles(*op.operands)
    expect(op.words.dtype is u32 and len(op.words.shape) == 2, "it takes a 2-D tile of u32")
    expect(op.stored.bits <= 8 and op.dtype in (op.stored, f16, bf16), f"{op.stored} does not decode to {op.dtype}")
    expect(units.words_shape(op.result.shape, op.stored.bits) == op.words.shape, "the words are not whole units")
    if op.zero is not None:
        _typed([op.zero], [op.result.type], "the zero point")


@_check.register
def _live(op: ops.Live) -> None:
    _index(op.start, "the start")
    _typed([op.stop], [op.start.type], "the stop")
    expect(0 < op.size < 2**31, "the size must be a positive i32")


@_check.register
def _broadcast(op: ops.Broadcast) -> None:
    _spreads(op.tile, op.shape, "the operand")


@_check.register
def _reshape(op: ops.Reshape) -> None:
    _tiles(op.tile)
    expect(math.prod(op.tile.shape) == math.prod(op.shape), f"{op.tile.shape} and {op.shape} differ in elements")


@_check.register
def _transpose(op: ops.Transpose) -> None:
    _tiles(op.tile)
    expect(sorted(op.axes) == list(range(len(op.tile.shape))), f"{op.axes} is not an order of the tile's axes")


@_check.register
def _slice(op: ops.Slice) -> None:
    _tiles(op.tile)
    expect(len(op.tile.shape) == len(op.starts) == len(op.steps) == len(op.shape) > 0, "it needs a run for each axis")
    for whole, start, step, size in zip(op.tile.shape, op.starts, op.steps, op.shape):
        expect(0 <= start < whole and 0 <= start + step * (size - 1) < whole, "a run leaves the tile")


@_check.register
def _concat(op: ops.Concat) -> None:
    for tile in op.tiles:
        _axis(tile, op.axis)
    expect(len({(_but(t.shape, op.axis), t.dtype) for t in op.tiles}) == 1, "the tiles differ in dtype or other axes")


@_check.register
def _take(op: ops.Take) -> None:
    _axis(op.tile, op.axis)
    _axis(op.lanes, op.axis)
    expect(op.lanes.dtype is i32, "the lanes must be i32")
    expect(_but(op.tile.shape, op.axis) == _but(op.lanes.shape, op.axis), "the tile and lanes differ on other axes")


@_check.register
def _butterfly(op: ops.Butterfly) -> None:
    _axis(op.tile, op.axis)
    size = op.tile.shape[op.axis]
    expect(size.bit_count() == 1 and 0 <= op.mask < size, "the axis must be a power of two, and above the mask")


@_check.register
def _pad(op: ops.Pad) -> None:
    _axis(op.tile, op.axis)
    _typed([op.live, op.value], [LIVE, TileType((), op.tile.dtype)], "the live length and the value")


@_check.register
def _reduce(op: ops.Reduce) -> None:
    _axis(op.tile, op.axis)
    commutes = op.kind in ("add", "mul", "min", "max", "and", "or", "xor")
    expect(commutes and numerics.arity(op.kind, op.tile.dtype), f"there is no {op.kind} reduction of {op.tile.dtype}")


@_check.register
def _combining(op: ops.Fold | ops.Scan) -> None:
    for tile in op.tiles:
        _axis(tile, op.axis)
    expect(len({tile.shape for tile in op.tiles}) == 1, "it takes tiles of one shape")
    scalars = [TileType((), tile.dtype) for tile in op.tiles]
    _block(op.body, scalars * 2, scalars)
    if isinstance(op, ops.Fold):
        _typed(op.identity, scalars, "the identity")


def _place(op: ops.Access, *accesses: str) -> DType:
    tensor = op.tensor.type
    if not isinstance(tensor, TensorType) or not isinstance(op.tensor.producer, ops.Tensor):
        raise Broken("the tensor must be the result of a Tensor op")
    expect(tensor.access in accesses, f"the tensor's access is {tensor.access!r}")
    rank = len(op.tensor.producer.sizes)
    expect(len(op.starts) == len(op.runs) == len(op.steps) == rank, f"it needs {rank} starts, runs and steps")
    expect(len(op.lives) == len(op.shape), "it needs a live length, or none, for each axis of its shape")
    runs = [run for run in op.runs if run is not None]
    expect(len(set(runs) & set(range(len(op.shape)))) == len(runs), "the runs must be distinct axes of its shape")
    expect(op.vector >= 1, "the vector has at least one element")
    for start in op.starts:
        _spreads(start, op.shape, "a start")
        expect(start.dtype in (i32, i64), f"a start must be i32 or i64, not {start.dtype}")
    for live in op.lives:
        if live is not None:
            _typed([live], [LIVE], "a live length")
    if op.mask is not None:
        _spreads(op.mask, op.shape, "the mask")
        expect(op.mask.dtype is bool_, "the mask must be bool_")
    return tensor.dtype


@_check.register
def _load(op: ops.Load) -> None:
    dtype = _place(op, "in", "inout")
    expect(set(op.zeroed) <= set(range(len(op.shape))), "a zeroed axis is not one of its shape's")
    if op.fill is not None:
        _spreads(op.fill, op.shape, "the fill")
        expect(op.fill.dtype is dtype, "the fill must have the tensor's dtype")
        expect(not op.zeroed, "a load with a fill has no zeroed axis")


@_check.register
def _store(op: ops.Store) -> None:
    _typed([op.value], [TileType(op.shape, _place(op, "out", "inout"))], "the value")


@_check.register
def _atomic(op: ops.Atomic) -> None:
    dtype = _place(op, "inout")
    expect(op.kind in ("add", "max", "min", "exchange", "cas"), f"there is no atomic {op.kind}")
    expect(op.order in ("relaxed", "acq_rel"), f"there is no order {op.order!r}")
    takes = (i32, i64, u32, u64, f32, *((f16, bf16, f64) if op.kind == "add" else ()))
    expect(dtype in takes, f"there is no atomic {op.kind} on {dtype}")
    values = [op.value] if op.expected is None else [op.value, op.expected]
    _typed(values, [TileType(op.shape, dtype)] * (1 + (op.kind == "cas")), "the values")


@_check.register
def _copy(op: ops.Copy) -> None:
    dtype, field = _place(op, "in", "inout"), op.field.type
    expect(isinstance(field, SharedType), "it fills a field of a ring")
    expect((math.prod(op.field.shape), op.field.dtype) == (math.prod(op.shape), dtype), "the field and place differ")


@_check.register
def _dot(op: ops.Dot) -> None:
    for operand, transposed in (op.a, op.a_transposed), (op.b, op.b_transposed):
        expect(isinstance(operand.type, TileType | SharedType) and len(operand.shape) == 2, "it takes 2-D tiles")
        expect(isinstance(operand.type, SharedType) or not transposed, "only a shared operand is read transposed")
    a, b = op.a.dtype, op.b.dtype
    expect(a is b or (a.is_float and b.is_float and a.bits == b.bits == 8), f"{a} and {b} do not multiply")
    expect(op.a.shape[not op.a_transposed] == op.sizes[2], "the operands differ in the contracted size")
    if (total := op.accumulator) is not None:
        expect(isinstance(total.type, TileType | PendingType), "the accumulator must be in registers")
        expect((total.shape, total.dtype) == (op.result.shape, op.result.dtype), "the accumulator and result differ")


@_check.register
def _scaled_dot(op: ops.ScaledDot) -> None:
    (m, n, _), blocks = op.sizes, op.a_scales.shape[-1]
    wanted = [TileType((m, n), f32), TileType((m, blocks), e8m0), TileType((n, blocks), e8m0)]
    _typed(op.operands[2:], wanted, "the accumulator and the scales")
    for operand, axis in (op.a, not op.a_transposed), (op.b, op.b_transposed):
        expect(operand.dtype in (e4m3, e5m2, u32), "it takes FP8, or words of FP4")
        expect(operand.shape[axis] == blocks * (4 if operand.dtype is u32 else 32), "each scale serves 32 codes")


@_check.register
def _write(op: ops.Write) -> None:
    expect(isinstance(op.field.type, SharedType) and op.field.type.padded == op.field.shape, "it fills a whole field")
    _typed([op.tile], [TileType(op.field.shape, op.field.dtype)], "the tile")


@_check.register
def _wait(op: ops.Wait) -> None:
    expect(all(isinstance(product.type, PendingType) for product in op.products), "it takes products in flight")
    expect(op.in_flight >= 0, "in_flight is negative")


def _shared(type_: SharedType) -> None:
    expect(len(type_.shape) == len(type_.padded) == 2 and type_.inner in (0, 1), "a shared tile has two axes")
    expect(all(0 < a <= b for a, b in zip(type_.shape, type_.padded)), "a shared tile's padding must cover it")


@_check.register
def _stage(op: ops.Stage) -> None:
    _shared(op.type)
    _typed([op.tile], [TileType(op.type.shape, op.type.dtype)], "the tile")


@_check.register
def _read(op: ops.Read) -> None:
    expect(isinstance(op.shared.type, SharedType), "it takes a shared tile")


@_check.register
def _ring(op: ops.Ring) -> None:
    expect(op.depth >= 1, "a ring has at least one slot")
    for field in op.type.fields:
        _shared(field)


@_check.register
def _bracket(op: ops.PutEnter | ops.PutExit | ops.GetEnter | ops.GetExit) -> None:
    expect(isinstance(op.ring.type, RingType), "it takes a ring")


@_check.register
def _turn(op: ops.Turn) -> None:
    expect(op.kind in ("take", "give", "lag", "level"), 'the kind is "take", "give", "lag" or "level"')
