"""Rules for loads, stores and atomics, and for the padding that a load can do itself."""

from __future__ import annotations

import dataclasses
from math import gcd
from typing import TypeVar

from tilec.dtypes import e8m0, f32, i64
from tilec.ir.core import Value
from tilec.ir.ops import Access, Broadcast, Convert, Live, Load, Pad, Reshape, Slice, Tensor, Transpose
from tilec.passes.facts import Affine, Facts
from tilec.passes.simplify.algebra import is_zero_bits, literal
from tilec.passes.simplify.driver import Rewriter, reads_input
from tilec.passes.simplify.narrowing import narrowed
from tilec.passes.simplify.shapes import is_made_from_indices, unbroadcast

Item = TypeVar("Item")


def with_item(items: tuple[Item, ...], position: int, item: Item) -> tuple[Item, ...]:
    return (*items[:position], item, *items[position + 1 :])


def simplify_place(op: Access, rewriter: Rewriter) -> None:
    """Changes an access in place, so that it touches the same elements with plainer operands."""
    before = op.starts, op.lives, op.mask
    for axis in range(len(op.starts)):
        op.starts = with_item(op.starts, axis, narrowed(unbroadcast(op.starts[axis]), rewriter))
        _gather_as_run(op, axis, rewriter)
    if op.mask is not None and rewriter.facts.constant(op.mask) == 1:
        op.mask = None
    for axis, live in enumerate(op.lives):
        if live is not None and _cuts_nothing(op, axis, live, rewriter.facts):
            op.lives = with_item(op.lives, axis, None)
    if isinstance(op, Load):
        op.zeroed = tuple(axis for axis in op.zeroed if op.lives[axis] is not None)
    rewriter.changed |= before != (op.starts, op.lives, op.mask)


def _gather_as_run(op: Access, axis: int, rewriter: Rewriter) -> None:
    """An index tile that is affine along at most one tile axis becomes a scalar start and a step."""
    start = op.starts[axis]
    form = rewriter.facts.affine(start) if start.shape else None
    if form is None:
        return
    moving = [along for along, step in enumerate(form.steps) if step]
    if moving:
        if len(moving) > 1 or op.runs[axis] is not None or moving[0] in op.runs:
            return
        op.runs, op.steps = with_item(op.runs, axis, moving[0]), with_item(op.steps, axis, form.steps[moving[0]])
    op.starts = with_item(op.starts, axis, narrowed(form.build(rewriter, i64), rewriter))


def _cuts_nothing(op: Access, axis: int, live: Value, facts: Facts) -> bool:
    """Whether all the lanes of a tile axis from `live` on, if there are any, lie past the end of the tensor."""
    if facts.range(live)[0] >= op.shape[axis]:
        return True
    if axis not in op.runs or not isinstance(op.tensor.producer, Tensor):
        return False
    along = op.runs.index(axis)
    start, step, size = op.starts[along], op.steps[along], op.tensor.producer.sizes[along]
    if start.shape or step <= 0:
        return False
    first_dead: Affine = facts.form(live)
    if isinstance(live.producer, Live) and live.producer.size >= op.shape[axis]:
        first_dead = facts.form(live.producer.stop) - facts.form(live.producer.start)
    return facts.at_most(size, facts.form(start) + first_dead * step)


def load_each_run_once(op: Load, rewriter: Rewriter) -> Value | None:
    """A gather whose indices repeat along an axis loads one element of each run, and broadcasts it."""
    places = [value for value in (*op.starts, op.mask, op.fill) if value is not None and value.shape]
    for axis, size in enumerate(op.shape):
        # Without its live length it may read more, which only an input is sure to allow.
        if axis in op.runs or axis in op.zeroed or (op.lives[axis] is not None and not reads_input(op)):
            continue
        varying = [value for value in places if value.shape[axis] > 1]
        length = gcd(size, *(rewriter.facts.runs(value, axis)[1] for value in varying))
        if length == 1 or not all(is_made_from_indices(value, rewriter) for value in varying):
            continue
        shape, ones = with_item(op.shape, axis, size // length), (1,) * len(op.shape)
        firsts = {
            value: rewriter(
                Slice(
                    value, (0,) * len(shape), with_item(ones, axis, length), with_item(value.shape, axis, shape[axis])
                )
            )
            for value in varying
        }
        small = dataclasses.replace(op, shape=shape, lives=with_item(op.lives, axis, None))
        small.map_operands(lambda value: firsts.get(value, value))  # noqa: B023
        loaded = rewriter(small)
        if length == size:
            return rewriter.broadcast(loaded, op.shape)
        column = rewriter(Reshape(loaded, (*shape[: axis + 1], 1, *shape[axis + 1 :])))
        return rewriter(Reshape(rewriter.broadcast(column, with_item(column.shape, axis + 1, length)), op.shape))
    return None


def drop_idle_pad(op: Pad, rewriter: Rewriter) -> Value | None:
    """Drops a pad that covers no lane, or only lanes that hold its value already."""
    if rewriter.facts.range(op.live)[0] >= op.tile.shape[op.axis]:
        return op.tile
    match op.tile.producer:
        case Broadcast(tile=same) | Pad(axis=op.axis, live=op.live, value=same):
            if same is op.value or (literal(same) is not None and repr(literal(same)) == repr(literal(op.value))):
                return op.tile
    return None


def pad_in_load(op: Pad, rewriter: Rewriter) -> Value | None:
    """Padding with zeros is left to the load behind it, whose other users may see anything in those lanes."""
    if not is_zero_bits(op.value):
        return None
    source, axis = op.tile.producer, op.axis
    while not isinstance(source, Load):
        match source:
            case Transpose(tile=tile, axes=axes):
                axis = axes[axis]
            case Convert(tile=tile, dtype=dtype) if e8m0 not in (tile.dtype, dtype):
                pass
            case Pad(tile=tile, value=value) if is_zero_bits(value):
                pass
            case _:
                return None
        source = tile.producer
    if source.fill is not None:
        return None
    if source.lives[axis] is op.live:
        source.zeroed = tuple(sorted({*source.zeroed, axis}))
    elif source.lives[axis] is not None or not _cuts_nothing(source, axis, op.live, rewriter.facts):
        return None
    return op.tile


def pad_before_rounding(op: Pad, rewriter: Rewriter) -> Value | None:
    """An f32 has a register to itself, and is often padded already for a sum."""
    match op.tile.producer:
        case Convert(tile=wide, dtype=dtype) if wide.dtype is f32 and dtype is not e8m0 and is_zero_bits(op.value):
            if rewriter.used_once_here(op.tile):
                return rewriter.convert(rewriter(Pad(wide, op.axis, op.live, rewriter.constant(0.0, f32))), dtype)
    return None
