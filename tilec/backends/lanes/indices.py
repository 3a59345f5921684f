"""Per-thread indices and predicates, folded away wherever they are the same for all threads."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from tilec.backends.emitter import Emitter, Reg
from tilec.backends.frame import Frame
from tilec.dtypes import DType, bool_, i32, u32, u64
from tilec.layouts.axes import Holder, thread_reach
from tilec.layouts.layout import Layout


def zero(emit: Emitter, dtype: DType) -> Reg:
    """Zero bits, which in e8m0 are not the number zero."""
    return emit.constant(0 if dtype.min <= 0 else dtype.min, dtype)


def regroup(emit: Emitter, index: Reg, digits: Iterable[tuple[int, int, int]]) -> Reg:
    """The sum, over `(unit, radix, weight)`, of that digit of an index times the weight."""
    fields: list[tuple[int, int, int]] = []
    for unit, radix, weight in sorted(digits):
        if fields and (unit, weight) == (fields[-1][0] * fields[-1][1], fields[-1][2] * fields[-1][1]):
            fields[-1] = (fields[-1][0], fields[-1][1] * radix, fields[-1][2])
        elif weight:
            fields.append((unit, radix, weight))
    total = emit.constant(0, i32)
    for unit, size, weight in fields:
        total = emit.apply(
            "add", total, emit.apply("mul", emit.apply("urem", emit.apply("udiv", index, unit), size), weight)
        )
    return total


def digit_is(emit: Emitter, holder: Holder, value: int) -> Reg:
    """Whether a digit of this thread's lane or warp has a value."""
    index = emit.lane() if holder.input == "lane" else emit.warp()
    if holder.radix == 2 and holder.unit.bit_count() == 1:
        return emit.apply("ne" if value else "eq", emit.apply("and", index, holder.unit), 0)
    return emit.apply("eq", regroup(emit, index, [(holder.unit, holder.radix, 1)]), value)


def lane_in(emit: Emitter, lanes: int) -> Reg:
    """Whether this lane is in a bit set."""
    dtype = u32 if emit.lanes <= 32 else u64
    own = emit.apply("shl", emit.constant(1, dtype), emit.convert(emit.lane(), dtype))
    return emit.apply("ne", emit.apply("and", own, lanes), 0)


def lane_entry(emit: Emitter, table: Sequence[int]) -> Reg:
    """This lane's entry in a table of lanes, where -1 stands for any."""
    units = [1 << bit for bit in range(emit.lanes.bit_length() - 1)]
    steps = {unit: (table[unit] - table[0]) % emit.lanes if table[unit] >= 0 else 0 for unit in units}
    fitted = [(table[0] + sum(steps[unit] for unit in units if lane & unit)) % emit.lanes for lane in range(emit.lanes)]
    if all(entry in (-1, fit) for entry, fit in zip(table, fitted, strict=True)):
        total = regroup(emit, emit.lane(), [(unit, 2, step) for unit, step in steps.items()])
        return emit.apply("and", emit.apply("add", total, table[0]), emit.lanes - 1)
    total = none = emit.constant(0, i32)
    for unit in units:
        is_set = lane_in(emit, sum(1 << lane for lane, entry in enumerate(table) if entry >= 0 and entry & unit))
        total = emit.apply("or", total, emit.apply("select", is_set, unit, none))
    return total


def within(emit: Emitter, value: Reg, possible: range, wanted: range) -> Reg:
    """Whether a value, known to be in one range, is in another."""
    inside = emit.constant(max(possible.start, wanted.start) < min(possible.stop, wanted.stop), bool_)
    if inside.constant and possible.start < wanted.start:
        inside = emit.apply("ge", value, wanted.start)
    if not never(inside) and wanted.stop < possible.stop:
        inside = both(emit, inside, emit.apply("lt", value, wanted.stop))
    return inside


def lies_in(frame: Frame, layout: Layout, axis: int, registers: Iterable[int], wanted: range) -> list[Reg]:
    """For registers at these coordinates on an axis, whether this thread's element lies in a range."""
    origin, possible = frame.origin(layout, axis), range(thread_reach(layout, axis) + 1)
    return [within(frame.emit, origin, possible, range(wanted.start - at, wanted.stop - at)) for at in registers]


def both(emit: Emitter, left: Reg, right: Reg) -> Reg:
    if never(left) or always(right):
        return left
    return right if never(right) or always(left) else emit.apply("and", left, right)


def always(condition: Reg) -> bool:
    return bool(condition.constant)


def never(condition: Reg) -> bool:
    return condition.constant is not None and not condition.constant


def choose(emit: Emitter, condition: Reg, then: Sequence[Reg], otherwise: Sequence[Reg]) -> list[Reg]:
    return [emit.apply("select", condition, a, b) for a, b in zip(then, otherwise, strict=True)]
