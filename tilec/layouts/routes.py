"""Chooses how elements move: the first that applies of renaming, selects, shuffles and shared memory."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from tilec.errors import InternalError
from tilec.layouts.axes import holders, register_groups
from tilec.layouts.exchange import Exchange, plan_exchange
from tilec.layouts.gather import Buffered, Gather, Placed, plan_gather, row_major, whole
from tilec.layouts.layout import Layout, Place, relabel
from tilec.layouts.moves import before_slicing, concatenated, reshaped, sliced
from tilec.layouts.swizzle import Swizzled, plan_swizzled

Shape = tuple[int, ...]
Step = Gather | Exchange | Swizzled | Buffered
Route = tuple[Step, ...]

PLANS_KEPT = 1024
_SHUFFLES_EACH, _SHUFFLES_ANYWAY = 4, 16  # past both, for each register and in all, shared memory is cheaper
_SELECTS_EACH = 16


def route_bytes(route: Route) -> int:
    """The shared memory that a route needs."""
    return max((step.bytes for step in route), default=0)


@lru_cache(PLANS_KEPT)
def relayout_route(source: Layout, result: Layout, shape: Shape, itemsizes: tuple[int, ...]) -> Route:
    """For tiles that move together, with elements of these sizes."""
    _check(source, shape)
    _check(result, shape)
    if source == result:
        return ()
    if exchange := plan_exchange(source, result, shape):
        return (exchange,)
    old, new = whole(source, shape), whole(result, shape)
    gather = plan_gather([old], new)
    if gather and _cheap(gather):
        return (gather,)
    return (plan_swizzled(source, result, shape, itemsizes) or Buffered((old,), new, max(itemsizes)),)


@lru_cache(PLANS_KEPT)
def reshape_route(source: Layout, shape: Shape, result: Layout | None, new_shape: Shape, itemsize: int) -> Route:
    """A result with no layout is a scalar."""
    result = result or relabel(source, [])
    old, new = whole(source, shape), whole(result, new_shape)
    view = reshaped(source, shape, new_shape)
    if view is None and (before := reshaped(result, new_shape, shape)):
        return *relayout_route(source, before, shape, (itemsize,)), _renaming([whole(before, shape)], new)
    return _route([old], lambda layout: whole(layout, new_shape), view, result, itemsize)


@lru_cache(PLANS_KEPT)
def slice_route(
    source: Layout, shape: Shape, starts: Shape, steps: Shape, result: Layout, new_shape: Shape, itemsize: int
) -> Route:
    ends = [start + (count - 1) * step for start, step, count in zip(starts, steps, new_shape, strict=True)]
    lows, stops = tuple(map(min, starts, ends)), tuple(high + 1 for high in map(max, starts, ends))
    strides = row_major([stop - low for low, stop in zip(lows, stops, strict=True)])
    box = Placed(source, lows, stops, -_dot(lows, strides), strides)
    first, stepped = box.offset + _dot(starts, strides), [a * b for a, b in zip(steps, strides, strict=True)]
    view = sliced(source, shape, starts, steps, new_shape)
    route = _route([box], lambda layout: whole(layout, new_shape, first, stepped), view, result, itemsize)
    costly = route_bytes(route) or any(isinstance(step, Gather) and step.shuffles for step in route)
    if costly and not view and (before := before_slicing(source, shape, starts, steps, new_shape)):
        rest = slice_route(before, shape, starts, steps, result, new_shape, itemsize)
        if not route_bytes(rest):
            return relayout_route(source, before, shape, (itemsize,)) + rest
    return route


@lru_cache(PLANS_KEPT)
def concat_route(
    sources: tuple[Layout, ...], shapes: tuple[Shape, ...], axis: int, result: Layout, itemsize: int
) -> Route:
    *starts, total = accumulate((shape[axis] for shape in shapes), initial=0)
    new_shape = (*shapes[0][:axis], total, *shapes[0][axis + 1 :])
    strides = row_major(new_shape)
    parts = [whole(sources[i], shapes[i], start * strides[axis], strides) for i, start in enumerate(starts)]
    view = concatenated(sources[0], shapes, axis) if len(set(sources)) == 1 else None
    return _route(parts, lambda layout: whole(layout, new_shape), view, result, itemsize)


def _route(
    sources: Sequence[Placed], place: Callable[[Layout], Placed], view: Layout | None, result: Layout, itemsize: int
) -> Route:
    """`view`, if there is one, is a layout of the result that only renames the sources' registers."""
    new = place(result)
    for one in (*sources, new):
        _check(one.layout, one.stops)
    if view:
        return _renaming(sources, place(view)), *relayout_route(view, result, new.stops, (itemsize,))
    gather = plan_gather(sources, new)
    return (gather if gather and _cheap(gather) else Buffered(tuple(sources), new, itemsize),)


@dataclass(frozen=True, eq=False)
class Lookup:
    """A take within warps. `first` finds index 0 of the axis, from which an index's digits lead on."""

    first: Gather
    lanes: tuple[tuple[Place, int], ...]  # the axis's lane bits, with their units
    registers: tuple[Place, ...]  # the axis's register digits, highest first
    offsets: tuple[int, ...]  # what each value of those adds to a register's index
    bytes = 0


@lru_cache(PLANS_KEPT)
def take_plan(
    source: Layout, shape: Shape, axis: int, result: Layout, new_shape: Shape, itemsize: int
) -> Lookup | Buffered:
    """Either plan's result lies at index 0 of the axis."""
    _check(source, shape)
    _check(result, new_shape)
    old = whole(source, shape)
    new = whole(result, new_shape, 0, [0 if i == axis else stride for i, stride in enumerate(old.strides)])
    along = {p: holder for p, holder in holders(source).items() if p.axis == axis and p.stride < shape[axis]}
    if all(holder.input != "warp" for holder in along.values()) and (first := plan_gather([old], new)):
        lanes = tuple((place, holder.unit) for place, holder in along.items() if holder.input == "lane")
        registers = tuple(place for place, holder in along.items() if holder.input == "reg")[::-1]
        offsets = tuple(register_groups(source, registers)[..., 0].ravel().tolist())
        limit = _SHUFFLES_EACH if lanes or first.shuffles else _SELECTS_EACH
        if len(offsets) <= limit and all(len(want.choices) <= 1 for want in first.wants):
            return Lookup(first, lanes, registers, offsets)
    return Buffered((old,), new, itemsize)


@dataclass(frozen=True, eq=False)
class Flip:
    """A butterfly whose bits are all digits: registers are renamed, and threads trade by shuffle or by `shared`."""

    registers: tuple[int, ...]
    lanes: int
    shared: Swizzled | None
    offset: int  # what a read of `shared` flips

    @property
    def bytes(self) -> int:
        return self.shared.bytes if self.shared else 0


@lru_cache(PLANS_KEPT)
def butterfly_plan(layout: Layout, shape: Shape, axis: int, mask: int, itemsize: int) -> Flip | Lookup | Buffered:
    _check(layout, shape)
    held = holders(layout)
    places = [Place(axis, 1 << bit) for bit in range(mask.bit_length()) if mask >> bit & 1]
    if any(layout.radices.get(place) != 2 for place in places):
        return take_plan(layout, shape, axis, layout, shape, itemsize)
    threads = [place for place in places if held[place].input != "reg"]
    groups = register_groups(layout, [place for place in places if place not in threads])
    groups = groups.reshape(-1, groups.shape[-1])
    registers = tuple(groups[::-1].ravel()[groups.ravel().argsort()].tolist())
    if all(held[place].input == "lane" for place in threads):
        return Flip(registers, sum(held[place].unit for place in threads), None, 0)
    shared = plan_swizzled(layout, layout, shape, (itemsize,))
    if shared is None or any(place in shared.rounds for place in threads):
        return take_plan(layout, shape, axis, layout, shape, itemsize)
    return Flip(registers, 0, shared, sum(shared.flips[place] for place in threads))


def _cheap(gather: Gather) -> bool:
    return gather.shuffles <= max(_SHUFFLES_EACH * len(gather.wants), _SHUFFLES_ANYWAY)


def _renaming(sources: Sequence[Placed], result: Placed) -> Gather:
    gather = plan_gather(sources, result)
    if gather is None or not gather.renames:
        raise InternalError(f"{result.layout} should only rename the registers of {sources[0].layout}")
    return gather


def _dot(left: Sequence[int], right: Sequence[int]) -> int:
    return sum(a * b for a, b in zip(left, right, strict=True))


def _check(layout: Layout, shape: Shape) -> None:
    covers = layout.rank == len(shape) and all(size <= padded for size, padded in zip(shape, layout.shape, strict=True))
    if not covers or not all(digit.places for digit in layout["reg"]):
        raise InternalError(f"{layout} is not a register layout for the shape {shape}")
