"""Reductions and scans. Each sees only the live lanes of a bound axis."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import inf, prod
from typing import Any

from tilec.dtypes import DType, bool_, f32, f64, i32, i64
from tilec.ir.core import Block
from tilec.ir.ops import Bitcast, Constant, Convert, Elementwise, Fold, Reduce, Scan
from tilec.ir.types import TileType
from tilec.language.helpers import Func
from tilec.language.mathematics import isnan, maximum, minimum, view, where
from tilec.language.shapes import axis_numbers, lane_numbers
from tilec.language.tracing import current, emit, fail
from tilec.language.values import (
    Axes,
    Number,
    Span,
    Tile,
    as_tile,
    axis_number,
    capacities,
    common_axes,
    constant_flag,
    describe,
    for_destination,
    is_literal,
    padded,
    refuse_storage,
    reshaped,
    spread,
    truth,
    typed,
)

Combine = Callable[[Sequence[Tile], Sequence[Tile]], Sequence[Tile]]
SCALAR_ARITHMETIC = (Constant, Elementwise, Convert, Bitcast)


def lowest(dtype: DType) -> Number:
    return -inf if dtype.is_float else dtype.min


def highest(dtype: DType) -> Number:
    return inf if dtype.is_float else dtype.max


def _widened(x: Tile) -> Tile:
    refuse_storage(x.dtype)
    return x if x.dtype.bits >= 32 else x.to(f32 if x.dtype.is_float else i32)


def _without(axes: Axes, number: int) -> Axes:
    return axes[:number] + axes[number + 1 :]


def _kept(result: Tile, before: Axes, reduced: Sequence[int], keepdims: Any) -> Tile:
    if not constant_flag(keepdims, "keepdims"):
        return result
    axes = tuple(1 if i in reduced else axis for i, axis in enumerate(before))
    return Tile(reshaped(result.value, capacities(axes)), axes)


def _reduce(kind: str, x: Tile, identity: Number, axis: Any, keepdims: Any) -> Tile:
    refuse_storage(x.dtype)
    numbers, result = axis_numbers(axis, len(x.axes)), x
    for number in sorted(numbers, reverse=True):
        result = Tile(emit(Reduce(kind, padded(result, number, identity).value, number)), _without(result.axes, number))
    return _kept(result, x.axes, numbers, keepdims)


def reduce_sum(x: Tile, axis: Any = None, keepdims: bool = False) -> Tile:
    """`x.sum`. Types narrower than 32 bits work in, and return, `f32` or `i32`."""
    return _reduce("add", _widened(x), 0, axis, keepdims)


def reduce_max(x: Tile, axis: Any = None, keepdims: bool = False) -> Tile:
    """`x.max`. NaN propagates."""
    return _reduce("or" if x.dtype is bool_ else "max", x, lowest(x.dtype), axis, keepdims)


def reduce_min(x: Tile, axis: Any = None, keepdims: bool = False) -> Tile:
    """`x.min`. NaN propagates."""
    return _reduce("and" if x.dtype is bool_ else "min", x, highest(x.dtype), axis, keepdims)


def reduce_any(x: Tile, axis: Any = None, keepdims: bool = False) -> Tile:
    """`x.any`: whether some element is non-zero."""
    return _reduce("or", truth(x), False, axis, keepdims)


def reduce_all(x: Tile, axis: Any = None, keepdims: bool = False) -> Tile:
    """`x.all`: whether every element is non-zero."""
    return _reduce("and", truth(x), True, axis, keepdims)


def _body(tiles: Sequence[Tile], combine: Combine) -> Block:
    with current().block([TileType((), tile.dtype) for tile in tiles] * 2) as body:
        scalars = [Tile(arg) for arg in body.args]
        body.yields = [tile.value for tile in combine(scalars[: len(tiles)], scalars[len(tiles) :])]
    return body


def _fold(tiles: Sequence[Tile], identity: Sequence[Tile], number: int, combine: Combine) -> list[Tile]:
    values = tuple(padded(tile, number, value).value for tile, value in zip(tiles, identity))
    op = current().add(Fold(values, tuple(value.value for value in identity), number, _body(tiles, combine)))
    return [Tile(result, _without(tiles[0].axes, number)) for result in op.results]


def _scan(tiles: Sequence[Tile], number: int, reverse: bool, combine: Combine) -> list[Tile]:
    op = current().add(Scan(tuple(tile.value for tile in tiles), number, reverse, _body(tiles, combine)))
    return [Tile(result, tiles[0].axes) for result in op.results]


def _flattened(x: Tile, value: Number | Tile) -> Tile:
    """The tile as one plain axis, with `value` in the dead lanes."""
    for number in range(len(x.axes)):
        x = padded(x, number, value)
    shape = (prod(x.value.shape),)
    return Tile(reshaped(x.value, shape), shape)


def _runner_up(best: Tile, largest: bool) -> Tile:
    """The bound that all floats are within, but for the best and NaN. One comparison with it then finds both."""
    bits = view(best, i64 if best.dtype is f64 else i32)
    beside_zero = bits.dtype.min + 1 if largest else 1
    next_bits = where(
        best.equals(0), beside_zero, bits + where((best < 0) if largest else (best > 0), 1, -1).to(bits.dtype)
    )
    return where(isnan(best), inf if largest else -inf, view(next_bits, best.dtype))


def _best_lane(x: Tile, axis: Any, keepdims: Any, largest: bool) -> Tile:
    """Two plain reductions cost under half as much as one of pairs, and the first is often wanted anyway."""
    refuse_storage(x.dtype)
    keys = _widened(x)
    worst = lowest(keys.dtype) if largest else highest(keys.dtype)
    number = 0 if axis is None else axis_number(axis, len(x.axes))
    keys = _flattened(keys, worst) if axis is None else padded(keys, number, worst)
    best = _reduce("max" if largest else "min", keys, worst, number, True)
    bound = _runner_up(best, largest) if keys.dtype.is_float else None
    loses = keys.differs(best) if bound is None else keys <= bound if largest else keys >= bound
    lanes = where(loses, keys.value.shape[number] - 1, lane_numbers(keys.axes, number))
    return _kept(reduce_min(lanes, number), x.axes, axis_numbers(axis, len(x.axes)), keepdims)


def argmax(x: Tile, axis: Any = None, keepdims: bool = False) -> Tile:
    """`x.argmax`: the first lane with the largest value, as `i32`. NaN is best, and no live lane gives 0."""
    return _best_lane(x, axis, keepdims, largest=True)


def argmin(x: Tile, axis: Any = None, keepdims: bool = False) -> Tile:
    """`x.argmin`: the first lane with the smallest value, as `i32`. NaN is best, and no live lane gives 0."""
    return _best_lane(x, axis, keepdims, largest=False)


def _only_axis(axis: Any, axes: Axes) -> int:
    if axis is None and len(axes) != 1:
        fail(f"a tile with {len(axes)} axes needs an `axis` here", "Name the axis, or `.reshape(-1)` the tile first.")
    return axis_number(0 if axis is None else axis, len(axes))


def cumsum(x: Tile, axis: Any = None, reverse: bool = False) -> Tile:
    """`x.cumsum`: inclusive running sums, widened like `sum`."""
    number, wide = _only_axis(axis, x.axes), _widened(x)
    if constant_flag(reverse, "reverse"):  # Going forwards, dead lanes come after every live one.
        wide = padded(wide, number, 0)
    (sums,) = _scan([wide], number, bool(reverse), lambda left, right: [left[0] + right[0]])
    return Tile(sums.value, x.axes)


def _operands(x: Any) -> list[Tile]:
    tiles = [as_tile(part) for part in (x if isinstance(x, tuple) and x else (x,))]
    axes = common_axes(*(tile.axes for tile in tiles))
    return [Tile(spread(tile, axes), axes) for tile in tiles]


def _combiner(fn: Any, several: bool) -> Combine:
    """The user's function, held to pure scalar arithmetic that keeps its operands' types."""
    if not isinstance(fn, Func) and fn is not maximum and fn is not minimum:
        fail(f"the combining function must be a `@tile.func`, and this is {describe(fn)}", "Decorate it.")

    def combine(left: Sequence[Tile], right: Sequence[Tile]) -> Sequence[Tile]:
        trace = current()
        returned = fn(tuple(left), tuple(right)) if several else (fn(left[0], right[0]),)
        for op in trace.ops:
            if not isinstance(op, SCALAR_ARITHMETIC) or op.result.shape:
                trace.location = op.location
                fail("a combining function may only do arithmetic on scalars", "Load, loop and make tiles outside it.")
        if not isinstance(returned, tuple) or len(returned) != len(left):
            fail(f"the combining function returns {describe(returned)}", f"Return a tuple of {len(left)}.")
        results = [typed(new, old.dtype) if is_literal(new) else as_tile(new) for new, old in zip(returned, left)]
        for new, old in zip(results, left):
            if new.dtype is not old.dtype or new.axes:
                fail(f"the combining function takes {old} and returns {new}", "Convert with `.to` to keep the type.")
        return results

    return combine


def reduce(fn: Func, x: Any, axis: Any, identity: Any) -> Any:
    """Drops an axis by `fn(left, right)`, which is associative but need not commute.

    `x` and `identity` may be tuples, and then `fn` takes and returns tuples.

        count, mean, squares = tile.reduce(merge_moments, (ones, x, zeros), 1, (0.0, 0.0, 0.0))
    """
    several, tiles = isinstance(x, tuple), _operands(x)
    given = identity if several and isinstance(identity, tuple) else (identity,) * len(tiles)
    neutral = [for_destination(value, tile.dtype, "an identity") for value, tile in zip(given, tiles)]
    if len(given) != len(tiles) or any(value.axes for value in neutral):
        fail("the identity must be one scalar for each tile", f"Give {len(tiles)} of them.")
    numbers = axis_numbers(axis if axis is None else axis_number(axis, len(tiles[0].axes)), len(tiles[0].axes))
    for number in reversed(numbers):
        tiles = _fold(tiles, neutral, number, _combiner(fn, several))
    return tuple(tiles) if several else tiles[0]


def scan(fn: Callable[..., Any], x: Any, axis: Any, reverse: bool = False) -> Any:
    """The inclusive scan by an associative `fn(left, right)`. In reverse, `left` is the later lanes.

    gain, offset = tile.scan(compose, (decay, x), 0)
    """
    several, tiles = isinstance(x, tuple), _operands(x)
    axes, combine = tiles[0].axes, _combiner(fn, several)
    number = _only_axis(axis, axes)
    span = axes[number]

    def skip_dead(left: Sequence[Tile], right: Sequence[Tile]) -> Sequence[Tile]:
        # Dead lanes come first, and there is no identity to pad them with.
        merged, left_live, right_live = combine(left[:-1], right[:-1]), left[-1] > 0, right[-1] > 0
        chosen = (where(left_live, where(right_live, both, a), b) for both, a, b in zip(merged, left, right))
        return [*chosen, left[-1] | right[-1]]

    if constant_flag(reverse, "reverse") and isinstance(span, Span):
        live = (lane_numbers(axes, number) < Tile(span.live)).to(i32)
        tiles = _scan([*tiles, Tile(spread(live, axes), axes)], number, True, skip_dead)[:-1]
    else:
        tiles = _scan(tiles, number, bool(reverse), combine)
    return tuple(tiles) if several else tiles[0]
