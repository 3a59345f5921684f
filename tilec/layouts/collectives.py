"""Plans for reductions and scans: an axis's digits are combined in registers, over lanes, and over warps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

from tilec.layouts.axes import Holder, assemble, by_axis, holders, register_groups, replicas, span
from tilec.layouts.layout import Layout, relabel
from tilec.layouts.routes import PLANS_KEPT, Route, Shape, relayout_route, route_bytes

_READ_ALONE, _READ_EACH = 8, 4  # a thread reads this many partial results; past that, idle lanes take this many each
_REGISTERS = 64  # past this many partial results in a thread, the warps divide them
_SCAN_CHAIN = 16


@dataclass(frozen=True, eq=False)
class InThread:
    """Each group of registers, in the axis's order, becomes one."""

    layout: Layout
    groups: list[list[int]]


@dataclass(frozen=True, eq=False)
class OverLanes:
    """Each register meets that of the lane that differs in one bit."""

    layout: Layout
    bit: Holder


@dataclass(frozen=True, eq=False)
class Moved:
    """The partial results change layout, mostly to leave fewer warps along the axis. A scan's later come `back`."""

    there: Route
    back: Route = ()


Level = InThread | OverLanes | Moved


@dataclass(frozen=True, eq=False)
class Levels:
    """The steps in order, and the layout after them, in which the axis has one element."""

    levels: tuple[Level, ...]
    last: Layout

    @property
    def bytes(self) -> int:
        return max((route_bytes(one.there + one.back) for one in self.levels if isinstance(one, Moved)), default=0)


@lru_cache(PLANS_KEPT)
def reduction_plan(layout: Layout, shape: Shape, axis: int, commutes: bool, itemsizes: tuple[int, ...]) -> Levels:
    """Unless the function commutes, digits go from the lowest up. The last registers are in the result's order."""
    result = relabel(layout, [None if i == axis else i for i in range(layout.rank)])
    levels: list[Level] = []
    while digits := by_axis(layout)[axis]:
        if commutes:
            digits.sort(key=lambda holder: ("reg", "lane", "warp").index(holder.input))
        if moved := (_gathered(layout, axis) if digits[0].input == "warp" else _traded(layout, axis, digits[0])):
            levels.append(Moved(_move(layout, moved, shape, axis, itemsizes)))
            layout = moved
        else:
            level, layout = _combine(layout, axis, _leading_registers(digits) or digits[:1])
            levels.append(level)
    if by_axis(layout) != by_axis(result):
        levels.append(Moved(_move(layout, result, shape, axis, itemsizes)))
    return Levels(tuple(levels), result)


@lru_cache(PLANS_KEPT)
def scan_plan(layout: Layout, shape: Shape, axis: int, itemsizes: tuple[int, ...]) -> Levels:
    """Each level scans the totals of the one before."""
    levels: list[Level] = []
    while digits := by_axis(layout)[axis]:
        if digits[0].input == "warp":
            gathered = _gathered(layout, axis)
            there, back = (_move(*ends, shape, axis, itemsizes) for ends in ((layout, gathered), (gathered, layout)))
            levels.append(Moved(there, back))
            layout = gathered
        else:
            run = _leading_registers(digits)
            while span(run) > _SCAN_CHAIN:
                run.pop()
            level, layout = _combine(layout, axis, run or digits[:1])
            levels.append(level)
    return Levels(tuple(levels), layout)


def _leading_registers(digits: Sequence[Holder]) -> list[Holder]:
    return list(takewhile(lambda holder: holder.input == "reg", digits))


def _combine(layout: Layout, axis: int, digits: Sequence[Holder]) -> tuple[Level, Layout]:
    """The level that combines some register digits or one lane bit, and the layout without them."""
    axes = by_axis(layout)
    axes[axis] = [holder for holder in axes[axis] if holder not in digits]
    if digits[0].input == "lane":
        return OverLanes(layout, digits[0]), assemble(axes, layout)
    places = [place for place, holder in holders(layout).items() if holder in digits]
    groups = register_groups(layout, places[::-1]).reshape(span(digits), -1).T
    return InThread(layout, groups.tolist()), assemble(axes, layout)


def _traded(layout: Layout, axis: int, first: Holder) -> Layout | None:
    """A lane bit that comes before a register bit takes its place, so that two lanes do half of the work each."""
    axes = by_axis(layout)
    digits = axes[axis]
    register = next((holder for holder in reversed(digits) if (holder.input, holder.radix) == ("reg", 2)), None)
    if first.input != "lane" or register is None:
        return None
    axes[axis] = [{first: register, register: first}.get(holder, holder) for holder in digits]
    return assemble(axes, layout)


def _gathered(layout: Layout, axis: int) -> Layout:
    """A layout whose lowest digit on the axis is not a warp's: the warps' digits go to registers and idle lanes."""
    axes = by_axis(layout)
    digits, idle = axes[axis], replicas(layout, "lane")
    freed = [holder for holder in digits if holder.input == "warp"]
    for i, holder in enumerate(digits):
        if holder.input != "lane":
            digits[i] = Holder("reg", i - len(digits), holder.radix)

    def registers(run: Sequence[Holder]) -> int:
        return span([holder for holder in run if holder.input == "reg"])

    if registers(digits) > _READ_ALONE:
        for i in reversed(range(len(digits))):
            if idle and digits[i].input == "reg" and digits[i].radix == 2 and registers(digits) > _READ_EACH:
                digits[i] = idle.pop()
    if registers([holder for run in axes for holder in run]) > _REGISTERS:
        slots = [(run, i) for run in axes if run is not digits for i in reversed(range(len(run)))]
        slots += [(digits, i) for i in reversed(range(len(freed), len(digits)))]
        for run, i in slots:
            warp = next((holder for holder in reversed(freed) if holder.radix == run[i].radix), None)
            if warp and run[i].input == "reg":
                run[i] = warp
                freed.remove(warp)
    return assemble(axes, layout)


def _move(source: Layout, result: Layout, shape: Shape, axis: int, itemsizes: tuple[int, ...]) -> Route:
    return relayout_route(source, result, (*shape[:axis], source.shape[axis], *shape[axis + 1 :]), itemsizes)
