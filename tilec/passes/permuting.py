"""Reorders a product's rows or its contracted axis, so that a left operand made from bytes is read in whole words.

A fragment gives each thread pairs of 16-bit elements, which are only two bytes or one where they come from. But any
order of the contracted axis gives the same sum if both operands have it, and any order of the rows if the result has.
"""

from __future__ import annotations

from math import prod

from tilec.ir.builder import Builder
from tilec.ir.core import Block, Kernel, Op, Value
from tilec.ir.ops import Bitcast, Broadcast, Convert, Dot, Elementwise, Load, Pad, Reshape, Transpose
from tilec.ir.rewriting import clone, rewrite
from tilec.layouts.axes import Holder, by_axis, span
from tilec.passes.context import Context
from tilec.passes.places import inner_axis, tensor_op
from tilec.passes.products import split_of

_DEEPEST = 12  # ops between a load and its product
Order = list[tuple[int, int]]  # for each digit of an axis as the product has it, lowest first: its radix and old place


def permute_narrow_operands(kernel: Kernel, context: Context) -> None:
    blocks = [kernel.body, *(inner for op in kernel.body.walk() for inner in op.blocks)]
    homes = {op: block for block in blocks for op in block.ops}
    hoisted: list[tuple[Op, list[Op]]] = []

    def rule(dot: Op, build: Builder) -> Value | None:
        if not isinstance(dot, Dot) or dot.unit == "fma" or dot.a.dtype.bytes != 2:
            return None
        source, split = _bytes_behind(dot.a, _DEEPEST), split_of(dot, kernel.warps)
        if source is None or split.across > 1 or homes.get(source[0]) is not homes[dot]:
            return None
        load, axis = source
        each, left = divmod(prod(dot.a.shape), prod(load.shape))  # elements in a byte
        digits = by_axis(split.left)[axis]
        if left or each not in (1, 2, 4) or span(digits) != dot.a.shape[axis]:
            return None
        # A word is four bytes along the contracted axis, or two bytes of each of two of its rows.
        order = _order(digits, each * (4 if axis else 2), halves=axis == 1 and each > 1)
        if order is None or not (_may_reorder(dot.b, homes[dot], homes) if axis else _is_unchained(dot)):
            return None
        twin = clone(dot, {})
        twin.a = _permuted(build, dot.a, axis, order)
        what = "contracted axis" if axis else "rows"
        context.note("product", f"its {what} reordered, to read {tensor_op(load).name} in words", dot.location)
        if axis == 0:
            twin.accumulator = dot.accumulator and _permuted(build, dot.accumulator, 0, order)
            return _permuted(build, build(twin), 0, _inverse(order))
        tile, turned = _unturned(dot.b)
        assert tile.producer is not None
        hoisted.append((tile.producer, []))
        tile = _permuted(Builder(hoisted[-1][1], dot.location), tile, int(turned), order)
        twin.b = build(Transpose(tile, (1, 0))) if turned else tile
        return build(twin)

    rewrite(kernel.body, rule)
    for op, following in hoisted:
        at = homes[op].ops.index(op) + 1
        homes[op].ops[at:at] = following


def _bytes_behind(tile: Value, depth: int) -> tuple[Load, int] | None:
    """The load of bytes from which a tile is made, and the tile's axis along which they lay."""
    op = tile.producer
    if isinstance(op, Load):
        axis = inner_axis(op)
        return (op, axis) if tile.dtype.bytes == 1 and len(tile.shape) == 2 and axis is not None else None
    if not depth or not isinstance(op, Transpose | Convert | Bitcast | Pad | Elementwise | Reshape | Broadcast):
        return None
    found = next(filter(None, (_bytes_behind(value, depth - 1) for value in op.operands if value.shape)), None)
    if found is None or isinstance(op, Convert | Bitcast | Pad | Elementwise):
        return found
    load, axis = found
    if isinstance(op, Transpose):
        return load, op.axes.index(axis)
    return found if axis == 1 and tile.shape[0] == op.tile.shape[0] else None  # it spreads each row's bytes


def _unturned(tile: Value) -> tuple[Value, bool]:
    return (tile.producer.tile, True) if isinstance(tile.producer, Transpose) else (tile, False)


def _may_reorder(right: Value, home: Block, homes: dict[Op, Block]) -> bool:
    """Whether the right operand passes through registers anyway, or only once for many products."""
    made = _unturned(right)[0].producer
    return made in homes and not isinstance(made, Dot) and not (isinstance(made, Load) and homes[made] is home)


def _is_unchained(dot: Dot) -> bool:
    """An accumulator that goes straight from one product to the next must stay as it is, to stay in flight."""
    made = dot.accumulator and _unturned(dot.accumulator)[0].producer
    return dot.accumulator is None or not (made is None or isinstance(made, Dot))


def _order(digits: list[Holder], run: int, halves: bool) -> Order | None:
    """Gives a thread `run` neighbours. With `halves`, its pairs are half a run apart, so that one mask gets both."""
    own = [at for at, holder in enumerate(digits) if (holder.input, holder.radix) == ("reg", 2)][: run.bit_length() - 1]
    if 2 ** len(own) < run:
        return None
    places = [*own[halves:], *own[:halves], *(at for at in range(len(digits)) if at not in own)]
    return [(holder.radix, places.index(at)) for at, holder in enumerate(digits)]


def _inverse(order: Order) -> Order:
    return [(order[at][0], at) for at in sorted(range(len(order)), key=lambda at: order[at][1])]


def _permuted(build: Builder, tile: Value, axis: int, order: Order) -> Value:
    count = len(order)
    radices = tuple(radix for radix, _ in reversed(_inverse(order)))
    digits = build(Reshape(tile, (*tile.shape[:axis], *radices, *tile.shape[axis + 1 :])))
    moved = [axis + count - 1 - place for _, place in reversed(order)]
    return build(Reshape(build(Transpose(digits, (0, *moved) if axis else (*moved, count))), tile.shape))
