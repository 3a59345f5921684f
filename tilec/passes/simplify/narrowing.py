"""Narrows i64 index arithmetic to i32.

An i64 op whose result fits becomes an i32 op under a conversion back to i64. The conversion cancels against the one
that the op's narrowed users put on it, and dies when the last has gone.
"""

from __future__ import annotations

import dataclasses

from tilec.dtypes import bool_, i32, i64
from tilec.ir.core import Value
from tilec.ir.ops import Convert, Elementwise, For, Grid, Live, Reshape, Tensor, Transpose
from tilec.ir.ops.elementwise import COMPARISONS
from tilec.ir.types import TileType
from tilec.passes.facts import Affine
from tilec.passes.simplify.algebra import index_tile
from tilec.passes.simplify.driver import Rewriter

# The low bits of these depend only on the low bits of their operands.
MODULAR = ("add", "sub", "mul", "neg", "and", "or", "xor", "not", "select")


def narrowed(value: Value, rewriter: Rewriter) -> Value:
    """An i64 as i32 if it fits, and anything else as it is."""
    return rewriter.convert(value, i32) if value.dtype is i64 and rewriter.facts.fits(value) else value


def _in_i32(op: Elementwise, rewriter: Rewriter) -> Value:
    args = (arg if arg.dtype is bool_ else rewriter.convert(arg, i32) for arg in op.args)
    return rewriter(Elementwise(op.kind, tuple(args)))


def narrow_arithmetic(op: Elementwise, rewriter: Rewriter) -> Value | None:
    facts = rewriter.facts
    if op.args[-1].dtype is not i64 or op.kind == "pow" or not facts.fits(op.result):
        return None
    if op.kind not in MODULAR and not all(map(facts.fits, op.args)):
        return None
    if op.kind in ("shl", "shr") and not 0 <= facts.range(op.args[1])[0] <= facts.range(op.args[1])[1] < 32:
        return None
    return rewriter.convert(_in_i32(op, rewriter), op.result.dtype)


def compare_offsets(op: Elementwise, rewriter: Rewriter) -> Value | None:
    """Compares two i64 index tiles in i32: only the distance between them matters, and only while it is small."""
    if op.kind not in COMPARISONS or op.args[0].dtype is not i64 or not op.result.shape:
        return None
    facts, shape = rewriter.facts, op.result.shape
    left, right = map(facts.affine, op.args)
    if left is None or right is None:
        return None
    gap = right.origin - left.origin
    low, high = facts.form_range(gap)
    if low < i64.min or high > i64.max or max(map(abs, left.spread(shape) + right.spread(shape))) > 2**28:
        return None
    below, above = (left - right).spread(shape)
    near = rewriter.apply("min", rewriter.apply("max", gap.build(rewriter, i64), below - 1), above + 1)
    forms = Affine(0, {}, left.steps), Affine(0, {near: 1}, right.steps)
    return rewriter.apply(op.kind, *(index_tile(form, i32, shape, rewriter) for form in forms))


def truncate_early(op: Convert, rewriter: Rewriter) -> Value | None:
    """Takes the low half of an op's operands, if only the low half of its result is used."""
    if op.tile.dtype is not i64 or op.dtype is not i32 or not rewriter.used_once_here(op.tile):
        return None
    source = op.tile.producer
    return _in_i32(source, rewriter) if isinstance(source, Elementwise) and source.kind in MODULAR else None


def widen_late(op: Reshape | Transpose, rewriter: Rewriter) -> Value | None:
    match op.tile.producer:
        case Convert(tile=source, dtype=dtype) if source.dtype is i32 and dtype is i64:
            return rewriter.convert(rewriter(dataclasses.replace(op, tile=source)), i64)
    return None


def narrow_live(op: Live, rewriter: Rewriter) -> Value | None:
    if op.start.dtype is i64 and rewriter.facts.fits(op.start) and rewriter.facts.fits(op.stop):
        return rewriter(Live(rewriter.convert(op.start, i32), rewriter.convert(op.stop, i32), op.size))
    return None


def narrow_sizes(op: Tensor, rewriter: Rewriter) -> None:
    op.sizes = tuple(narrowed(size, rewriter) for size in op.sizes)


def narrow_counts(op: For | Grid, rewriter: Rewriter) -> None:
    """Changes the op in place, before its body is visited."""
    counts = [op.count] if isinstance(op, For) else list(op.counts)
    for position, count in enumerate(counts):
        low, high = rewriter.facts.range(count)
        if count.dtype is i64 and high <= i32.max:
            counts[position] = rewriter.convert(rewriter.apply("max", count, 0) if low < i32.min else count, i32)
            index = Value(TileType((), i32))
            widen = Convert(index, i64)
            widen.location = op.location
            rewriter.replace([op.body.args[position]], [widen.result])
            rewriter.facts.adopt(index, op)
            op.body.args[position] = index
            op.body.ops.insert(0, widen)
    if isinstance(op, For):
        op.count = counts[0]
    else:
        op.counts = tuple(counts)
