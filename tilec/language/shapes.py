"""Making tiles, and moving their elements."""

from __future__ import annotations

from math import prod
from typing import Any, NoReturn

from tilec.dtypes import DType, f32, i32, i64
from tilec.ir.ops import Concat, Iota, Slice, Take, Transpose
from tilec.language.mathematics import where
from tilec.language.tracing import current, emit, fail
from tilec.language.values import (
    Axes,
    Axis,
    Span,
    Tile,
    Traced,
    as_dtype,
    as_tile,
    axis_number,
    capacities,
    capacity,
    common_axes,
    common_type,
    constant_int,
    converted,
    describe,
    for_destination,
    padded,
    plain,
    reshaped,
    shape_text,
    spread,
    with_rank,
)


def _axis(size: Any) -> Axis:
    if isinstance(size, Span):
        return size.axis
    if constant_int(size, "the size of a tile") < 0:
        fail(f"a tile cannot have size {size}", "Give a positive size, or a span.")
    return plain(size)


def _axes(shape: Any) -> Axes:
    return tuple(map(_axis, shape if isinstance(shape, tuple) else (shape,)))


def _refuse_bound(axis: int, verb: str) -> NoReturn:
    hint = f"Make it plain first with `.pad(value, axis={axis})`, which puts `value` in its dead lanes."
    fail(f"axis {axis} is bound to a span, so it cannot be {verb}", hint)


def fitted(tile: Tile, axes: Axes, what: str) -> tuple[Tile, Axes]:
    """A tile that broadcasts to `axes`, less leading axes of size 1; and `axes`, bound wherever either is."""
    extra = len(tile.axes) - len(axes)
    if extra > 0 and all(axis == 1 for axis in tile.axes[:extra]):
        tile = Tile(reshaped(tile.value, tile.value.shape[extra:]), tile.axes[extra:])
    met = common_axes(axes, tile.axes)
    if capacities(met) != capacities(axes):
        cause = f"{what} of shape {shape_text(tile.axes)} does not broadcast to {shape_text(axes)}"
        fail(cause, "Reduce or index it, or add an axis with `[:, None]`.")
    return tile, met


def full(shape: Any, value: Any, dtype: DType | None = None) -> Tile:
    """A tile of one value. The shape is an int, a span, or a tuple of those: `tile.full((m, D), -inf, f32)`."""
    return broadcast_to(value if dtype is None else converted(value, as_dtype(dtype)), shape)


def zeros(shape: Any, dtype: DType = f32) -> Tile:
    """A tile of zeros: `tile.zeros((m, n), f32)`."""
    return full(shape, 0, as_dtype(dtype))


def arange(n: int) -> Tile:
    """The `i32` tile 0, 1, ... n - 1, for a constant n."""
    axis = _axis(n)
    return Tile(emit(Iota(capacity(axis))), (axis,))


def broadcast_to(x: Any, shape: Any) -> Tile:
    """Repeats `x` to fill a shape, as NumPy does."""
    tile, axes = fitted(as_tile(x), _axes(shape), "a value")
    return Tile(spread(tile, axes), axes)


def pad(x: Tile, value: Any, axis: Any = None) -> Tile:
    """`x.pad(value, axis=None)`: makes bound axes plain, with `value` in their dead lanes."""
    filler = for_destination(value, x.dtype, "padded")
    if filler.axes:
        fail(f"`pad` takes a scalar, and this is {describe(filler)}", "Choose between tiles with `tile.where`.")
    for number in axis_numbers(axis, len(x.axes)):
        x = padded(x, number, filler)
    return x


def axis_numbers(axis: Any, rank: int) -> list[int]:
    """The axes that an `axis` argument names: all, one, or a tuple."""
    if axis is None:
        return list(range(rank))
    numbers = [axis_number(one, rank) for one in (axis if isinstance(axis, tuple) else (axis,))]
    if len(set(numbers)) < len(numbers):
        fail(f"an axis is repeated in {axis}", "Name each axis once.")
    return numbers


def transpose(x: Tile, *axes: Any) -> Tile:
    """`x.transpose(*axes)`: axis i of the result is `axes[i]` of `x`. With no axes, and as `x.T`, reverses them."""
    rank, listed = len(x.axes), axes[0] if len(axes) == 1 and isinstance(axes[0], tuple) else axes
    order = axis_numbers(listed, rank) if listed else list(reversed(range(rank)))
    if len(order) != rank:
        fail(f"`transpose` got {len(order)} axes for a tile with {rank}", "Name each axis once.")
    if order == sorted(order):
        return x
    return Tile(emit(Transpose(x.value, tuple(order))), tuple(x.axes[axis] for axis in order))


def reshape(x: Tile, *shape: Any) -> Tile:
    """`x.reshape(*shape)`: the same elements in row-major order. One size may be -1.

    A bound axis must come through whole: name its span in the new shape.
    """
    listed = shape[0] if len(shape) == 1 and isinstance(shape[0], tuple) else shape
    listed = tuple(size if isinstance(size, Span) else constant_int(size, "the size of a tile") for size in listed)
    known, total = prod(capacities([_axis(size) for size in listed if size != -1])), prod(x.value.shape)
    axes = tuple(max(total // known, 1) if size == -1 else _axis(size) for size in listed)
    if prod(capacities(axes)) != total or listed.count(-1) > 1:
        cause = f"a tile of shape {shape_text(x.axes)} cannot be reshaped to {shape_text(listed)}"
        fail(cause, "Keep the number of elements, and use -1 at most once.")
    kept = [(axis, prod(capacities(axes[:i]))) for i, axis in enumerate(axes)]
    for i, axis in enumerate(x.axes):
        if isinstance(axis, Span) and (axis, prod(x.value.shape[:i])) not in kept:
            _refuse_bound(i, "reshaped")
    return Tile(reshaped(x.value, capacities(axes)), axes)


def expand_subscript(subscript: Any, rank: int, what: str) -> list[Any]:
    """The items of a subscript, with `...` and omitted trailing indices written out as `:`."""
    items = list(subscript) if isinstance(subscript, tuple) else [subscript]
    used = sum(item is not None and item is not Ellipsis for item in items)
    gaps = [i for i, item in enumerate(items) if item is Ellipsis]
    if used > rank or len(gaps) > 1:
        fail(f"too many indices for {what} with {rank} axes", "Give at most one index for each axis, and one `...`.")
    at = gaps[0] if gaps else len(items)
    items[at : at + 1] = [slice(None)] * (rank - used)
    return items


def is_whole(item: Any) -> bool:
    return isinstance(item, slice) and item.start is None and item.stop is None and item.step is None


def sliced_range(item: slice, size: int) -> range:
    for bound in (item.start, item.stop, item.step):
        if isinstance(bound, Traced):
            hint = "For a run-time range, index the tensor with `tile.span(start, stop, size)`."
            fail(f"the bounds of a slice must be constants, and this is {describe(bound)}", hint)
        if bound is not None:
            constant_int(bound, "the bound of a slice")
    if item.step == 0:
        fail("the step of a slice cannot be zero", "Give a positive or negative step.")
    lanes = range(size)[item]
    return lanes if len(lanes) > 1 else range(lanes.start, lanes.start + 1) if lanes else range(0)


def subscript_tile(x: Tile, subscript: Any) -> Tile:
    """`x[0]`, `x[:, :64]`, `x[:, None]`."""
    axes: list[Axis] = []
    ranges: list[range] = []
    for item in expand_subscript(subscript, len(x.axes), "a tile"):
        if item is None:
            axes.append(1)
            continue
        axis = x.axes[len(ranges)]
        if isinstance(item, Traced):
            hint = "Pick run-time lanes with `tile.take`, unroll with `tile.static_range`, or index the tensor."
            fail(f"a tile takes only constant indices, and this is {describe(item)}", hint)
        if is_whole(item):
            lanes = range(capacity(axis))
            axes.append(axis)
        elif isinstance(axis, Span):
            _refuse_bound(len(ranges), "indexed or sliced")
        elif isinstance(item, slice):
            lanes = sliced_range(item, axis)
            axes.append(plain(len(lanes)))
        elif -axis <= constant_int(item, "an index") < axis:
            lanes = range(item % axis, item % axis + 1)
        else:
            fail(f"index {item} is outside an axis of size {axis}", f"Give an index below {axis}.")
        ranges.append(lanes or range(1))
    value = x.value
    if ranges != [range(size) for size in value.shape]:
        starts, steps = tuple(lanes.start for lanes in ranges), tuple(lanes.step for lanes in ranges)
        value = emit(Slice(value, starts, steps, tuple(map(len, ranges))))
    return Tile(reshaped(value, capacities(axes)), tuple(axes))


def _replaced(axes: Axes, number: int, axis: Axis) -> Axes:
    return (*axes[:number], axis, *axes[number + 1 :])


def concat(tiles: Any, axis: int = 0) -> Tile:
    """Joins tiles along a plain axis: `tile.concat((low, high), 1)`."""
    if not isinstance(tiles, tuple) or not tiles:
        fail(f"`concat` takes a tuple of tiles, and this is {describe(tiles)}", "Write `tile.concat((a, b), axis)`.")
    parts = [as_tile(part) for part in tiles]
    number = axis_number(axis, len(parts[0].axes))
    if len({_replaced(part.value.shape, number, len(part.axes)) for part in parts}) > 1:
        shapes = ", ".join(shape_text(part.axes) for part in parts)
        fail(f"shapes {shapes} differ off axis {number}", "Give them the same other axes with `tile.broadcast_to`.")
    parts = [part for part in parts if part.axes[number] is not current().empty_span] or parts[:1]
    widest = parts[0]
    for part in parts:
        if isinstance(part.axes[number], Span):
            _refuse_bound(number, "concatenated")
        widest = widest.to(common_type(widest, part))
    others = common_axes(*(_replaced(part.axes, number, 1) for part in parts))
    values = (widest.value, *(part.to(widest.dtype).value for part in parts[1:]))
    joined = emit(Concat(values, number)) if len(values) > 1 else values[0]
    return Tile(joined, _replaced(others, number, joined.shape[number]))


def take(x: Any, lanes: Any, axis: int = -1) -> Tile:
    """NumPy's `take_along_axis`. A lane that is dead or out of range gives zero.

    best = tile.take(x, x.argmax(1, keepdims=True), 1)
    """
    tile, lanes = as_tile(x), as_tile(lanes)
    rank, number = len(tile.axes), axis_number(axis, len(tile.axes))
    if not lanes.dtype.is_integer or len(lanes.axes) > rank:
        fail(f"`take` needs integer lanes with the tile's {rank} axes, and got {describe(lanes)}", "Use `.to(i32)`.")
    if lanes.dtype.bits == 64:
        lanes = lanes.to(i64)
        lanes = where((lanes >= 0) & (lanes < tile.value.shape[number]), lanes, -1)
    tile, wanted = padded(tile, number, 0), with_rank(lanes.axes, rank)
    others = common_axes(_replaced(tile.axes, number, 1), _replaced(wanted, number, 1))
    axes = _replaced(others, number, wanted[number])
    source = spread(tile, _replaced(others, number, tile.axes[number]))
    return Tile(emit(Take(source, spread(lanes.to(i32), axes), number)), axes)


def lane_numbers(axes: Axes, axis: int) -> Tile:
    """Each element's position along one axis, shaped to broadcast over the others."""
    size = capacity(axes[axis])
    shape = tuple(size if i == axis else 1 for i in range(len(axes)))
    return Tile(reshaped(emit(Iota(size)), shape), shape)
