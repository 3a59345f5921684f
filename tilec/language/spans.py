"""Spans, and the things that loops and grids run over."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from tilec.dtypes import i64, u64
from tilec.ir.ops import Iota, Live, Load, Processors, Scalar
from tilec.language import limits
from tilec.language.mathematics import cdiv, maximum, minimum, where
from tilec.language.tracing import LimitError, current, emit, fail
from tilec.language.values import Span, Tile, Traced, as_index, constant_int, describe, fits

Index = int | Tile  # an i64 scalar, or a Python int while it is still a constant


def index_value(thing: Any, what: str) -> Index:
    return int(thing) if isinstance(thing, int) and fits(thing, i64) else as_index(thing, what)


def new_span(start: Index, end: Index, size: int) -> Span:
    first, last = as_index(start, "a position"), as_index(end, "a position")
    return Span(first, last, size, emit(Live(first.value, last.value, size)), current().regions[-1])


def _capacity(size: Any) -> int:
    if not 0 < constant_int(size, "the capacity of a span") <= limits.SPAN_CAPACITY:
        fail(f"a span cannot have capacity {describe(size)}", "Give a size from 1 to 2^31 - 1.")
    return size


def span(start: Any, stop: Any, size: int) -> Span:
    """The indices from `start` up to `stop`, but at most `size`, a constant: `x[tile.span(0, length, 128)]`."""
    first = as_index(start, "the start of a span")
    last = as_index(stop, "the stop of a span")
    live = emit(Live(first.value, last.value, _capacity(size)))
    return Span(first, maximum(last, first), size, live, current().regions[-1])


def span_stop(run: Span) -> Tile:
    """`.stop`: the end of the live lanes."""
    return minimum(run.start + run.size, run.end)


def span_index(run: Span) -> Tile:
    """`.index`: the tile of positions, as `i64`."""
    return Tile(emit(Iota(run.size)), (run.axis,)).to(i64) + run.start


def moved(run: Span, by: Any, backwards: bool = False) -> Span:
    """`span + i` and `span - i`: the same axis at another position."""
    offset = as_index(by, "what moves a span")
    start, end = (x - offset if backwards else x + offset for x in (run.start, run.end))
    return Span(start, end, run.size, run.live, run.region, run.axis)


def _offset(start: Index, trip: Index, step: Index) -> Index:
    distance = trip if step == 1 else trip * step
    return distance if start == 0 else start + distance


def _may_be_huge(bound: Index) -> bool:
    """Whether it is a large constant, or 64 bits straight from the user. Sums of sizes stay far from wrapping."""
    return abs(bound) >= 2**61 if isinstance(bound, int) else isinstance(bound.value.producer, (Scalar, Load))


def _unsigned_trip_count(start: Tile, stop: Tile, step: Tile) -> Tile:
    low, high = where(step > 0, start, stop), where(step > 0, stop, start)
    trips = ((high - low).to(u64) - 1) // where(step > 0, step, -step).to(u64) + 1
    return where((low < high) & step.differs(0), minimum(trips, i64.max).to(i64), 0)


def _trip_count(start: Index, stop: Index, step: Index) -> Index:
    """At most zero if there are no trips."""
    wide = [_may_be_huge(bound) for bound in (start, stop, step)]
    if any(wide) and (wide[2] or not isinstance(step, int)):
        return _unsigned_trip_count(as_index(start, "a start"), as_index(stop, "a stop"), as_index(step, "a step"))
    if any(wide) and start != 0 and isinstance(step, int):  # Bounds that are far out of order must not wrap round.
        stop = maximum(stop, start) if step > 0 else minimum(stop, start)
    length = stop if start == 0 else stop - start
    if isinstance(length, int) or not isinstance(step, int) or step <= 0:
        return cdiv(length, step)
    return length if step == 1 else (length + (step - 1)) // step


class Series(Traced):
    """What a run-time `for` runs over: `count` items, which may be negative for none."""

    count: Index

    def item(self, trip: Index) -> Any:
        raise NotImplementedError


@dataclass(eq=False, repr=False)
class Range(Series):
    start: Index
    step: Index
    count: Index

    def __repr__(self) -> str:
        return "a range"

    def item(self, trip: Index) -> Tile:
        return as_index(_offset(self.start, trip, self.step), "a position")


def run_time_range(*bounds: Any) -> Range:
    if not 1 <= len(bounds) <= 3:
        fail(f"`range` takes one to three arguments, and got {len(bounds)}", "Write `range(start, stop, step)`.")
    values = [index_value(bound, "a bound of `range`") for bound in bounds]
    start, stop, step = (0, values[0], 1) if len(values) == 1 else (*values, 1)[:3]
    return Range(start, step, _trip_count(start, stop, step))


@dataclass(eq=False, repr=False)
class Tiles(Series):
    """What `tile.tiles` gives."""

    members = ("part",)

    start: Index
    stop: Index
    size: int
    count: Index

    def __repr__(self) -> str:
        return "a `tile.tiles`"

    def item(self, trip: Index) -> Span:
        return new_span(_offset(self.start, trip, self.size), self.stop, self.size)

    def part(self, i: Any, n: Any) -> Tiles:
        """The i-th of n contiguous shares, of `cdiv(count, n)` tiles each. It may be empty."""
        i, n = index_value(i, "the number of a part"), index_value(n, "the count of parts")
        if isinstance(n, int) and n <= 0:
            fail(f"tiles cannot be cut into {n} parts", "Give a positive count.")
        total = maximum(self.count, 0)
        share = _trip_count(0, total, n)
        first = i * share
        count = where((i >= 0) & (i < n), minimum(share, total - first), 0)
        return Tiles(_offset(self.start, first, self.size), self.stop, self.size, count)


def tiles(*bounds: Any, size: Any = None) -> Tiles:
    """`tiles(stop, size)` or `tiles(start, stop, size)`: yields spans the way `range` yields ints.

    for k in tile.tiles(K, 64):
        acc += a[m, k] @ b[k, n]
    """
    given = bounds if size is None else (*bounds, size)
    if len(given) not in (2, 3):
        fail(f"`tile.tiles` got {len(given)} arguments", "Write `tiles(stop, size)` or `tiles(start, stop, size)`.")
    start, stop = (index_value(bound, "a bound of `tile.tiles`") for bound in (0, *given)[-3:-1])
    step = _capacity(given[-1])
    return Tiles(start, stop, step, _trip_count(start, stop, step))


def check_unroll(trips: int) -> None:
    if trips > limits.UNROLL_TRIPS:
        cause = f"an unrolled loop has over {limits.UNROLL_TRIPS:,} trips"
        raise LimitError(cause, current().location, "Use `range`, which makes a run-time loop.")


def static_range(*bounds: int) -> tuple[int, ...]:
    """Like `range` on constants, but the loop is unrolled and its variable is a constant in each trip."""
    bounds = tuple(constant_int(bound, "a bound of `static_range`") for bound in bounds)
    if not 1 <= len(bounds) <= 3 or bounds[2:] == (0,):
        fail("`static_range` takes a stop; or a start, a stop and perhaps a non-zero step", "Call it like `range`.")
    values = range(*bounds)
    check_unroll(-((values.start - values.stop) // values.step))
    return tuple(values)


def processors() -> Tile:
    """The device's count of SMs or CUs, and 1 in the interpreter."""
    return Tile(emit(Processors()))
