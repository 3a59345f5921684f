"""The result layouts with which a reshape, a slice or a concatenation only renames registers."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from tilec.layouts.axes import Holder, assemble, by_axis, span, split
from tilec.layouts.layout import Layout, primes

_LAST = 1 << 40  # orders new register digits after all the others
_MOST_TRADES = 2


def reshaped(layout: Layout, old_shape: Sequence[int], new_shape: Sequence[int]) -> Layout | None:
    """The layout of the same elements, in the same threads, as a tile of `new_shape`."""
    if tuple(old_shape) == tuple(new_shape):
        return layout
    old = list(zip(old_shape, by_axis(layout), strict=True))
    if any(size == 1 and _through_threads(digits) for size, digits in old):
        return None  # only some threads hold that axis's one element
    old = [(size, digits) for size, digits in old if size > 1]
    axes: list[list[Holder]] = []
    pool: list[Holder] = []
    live = 1  # how many of the pool's values are elements
    for size in reversed(new_shape):
        while live % size:
            if span(pool) != live:
                pool = _resized(pool, live)
                if span(pool) != live:
                    return None  # padding would lie between elements
            more, digits = old.pop()
            pool, live = pool + digits, live * more
        live //= size
        parts = (pool, []) if live == 1 else split(pool, size) or split(_resized(pool, live * size), size)
        if parts is None:
            return None
        axes.append(parts[0])
        pool = parts[1]
    return assemble(axes[::-1], layout)


def sliced(
    layout: Layout, shape: Sequence[int], starts: Sequence[int], steps: Sequence[int], new_shape: Sequence[int]
) -> Layout | None:
    """The layout of a slice whose elements stay in their threads, and leave none of those idle."""
    axes = []
    for digits, size, start, step, count in zip(by_axis(layout), shape, starts, steps, new_shape, strict=True):
        if (start, count) == (0, size):
            axes.append(digits)
            continue
        if _through_threads(digits):
            parts = split(digits, step) if step > 0 else None
            if parts is None or _through_threads(parts[0]):
                return None
            digits, spread = parts[1], _through_threads(parts[1])
            idled = any(h.input != "reg" and count <= span(spread[:i]) < size / step for i, h in enumerate(spread))
            if idled or start // step % span(spread):
                return None
        axes.append(_resized(digits, count))
    return assemble(axes, layout)


def before_slicing(
    layout: Layout, shape: Sequence[int], starts: Sequence[int], steps: Sequence[int], new_shape: Sequence[int]
) -> Layout | None:
    """A layout that `sliced` accepts: this one, or one in which the lane bits that the slice cuts are registers.

    The lanes take the highest register bits instead, so both halves of a tile cost one exchange together.
    """
    if sliced(layout, shape, starts, steps, new_shape):
        return layout
    axes = by_axis(layout)
    cut, spare = [], []
    for digits, size, start, step, count in zip(axes, shape, starts, steps, new_shape, strict=True):
        for i, holder in enumerate(digits):
            stride, end = span(digits[:i]), span(digits[: i + 1])
            if (start, count) != (0, size) and (stride < step or stride >= count * step or start // step * step % end):
                cut += [(digits, i)] if holder.input != "reg" else []
            elif (holder.input, holder.radix) == ("reg", 2):
                spare.append((digits, i))
    if len(cut) > _MOST_TRADES or any(digits[i].input == "warp" for digits, i in cut):
        return None
    spare.sort(key=lambda slot: slot[0][slot[1]].unit)
    for digits, i in cut:
        lane, digits[i] = digits[i], Holder("reg", _LAST, 2)
        if spare:
            other, j = spare.pop()
            other[j] = lane
    traded = assemble(axes, layout)
    return traded if sliced(traded, shape, starts, steps, new_shape) else None


def sliced_within_warps(
    layout: Layout, shape: Sequence[int], starts: Sequence[int], steps: Sequence[int], new_shape: Sequence[int]
) -> Layout | None:
    """The layout of a slice that is free, or failing that costs only a few shuffles."""
    before = before_slicing(layout, shape, starts, steps, new_shape)
    return before and sliced(before, shape, starts, steps, new_shape)


def concatenated(layout: Layout, shapes: Sequence[Sequence[int]], axis: int) -> Layout | None:
    """The layout of tiles of `shapes`, all in `layout`, joined along an axis."""
    axes = by_axis(layout)
    if any(shape[axis] % span(_through_threads(axes[axis])) for shape in shapes[:-1]):
        return None
    axes[axis] = _resized(axes[axis], sum(shape[axis] for shape in shapes))
    return assemble(axes, layout)


def _through_threads(digits: Sequence[Holder]) -> list[Holder]:
    """An axis's digits up to the last that is not a register's."""
    return list(digits[: max((i + 1 for i, holder in enumerate(digits) if holder.input != "reg"), default=0)])


def _resized(digits: Sequence[Holder], size: int) -> list[Holder]:
    """An axis with just enough registers at its top to cover `size`."""
    low = _through_threads(digits)
    top, radices = digits[len(low) :], primes(-(-size // span(low)))
    if span(top) == prod(radices):
        return list(digits)
    units = [holder.unit for holder in top] or [_LAST]
    return low + [Holder("reg", units[min(i, len(units) - 1)], radix) for i, radix in enumerate(radices)]
