"""Rules for products. Accumulating in place is the one rewrite that changes how floats round."""

from __future__ import annotations

from dataclasses import replace

from tilec.ir.core import Value
from tilec.ir.ops import Dot, Elementwise, Load, Pad, Transpose
from tilec.passes.simplify.algebra import is_zero_bits
from tilec.passes.simplify.driver import Rewriter, reads_input


def _open_product(value: Value, rewriter: Rewriter) -> Dot | None:
    """The product behind a value, if a term can join its accumulator without an addition being left over."""
    product = value.producer
    if type(product) is not Dot or not rewriter.used_once_here(value):
        return None
    dtype = product.a.dtype
    if dtype.is_float and dtype.bits <= 8 and not rewriter.options.fast_accumulate:
        return None
    return product


def accumulate_in_product(op: Elementwise, rewriter: Rewriter) -> Value | None:
    """`x + a @ b` accumulates in place, and so does each product of `x + (a @ b + c @ d)`."""
    if op.kind != "add":
        return None
    for term, last in (op.args, op.args[::-1]):
        chain: list[Dot] = []
        link: Value | None = last
        while link is not None and (product := _open_product(link, rewriter)):
            chain.append(product)
            link = product.accumulator
        if link is None:
            for product in reversed(chain):
                rewriter.location = product.location
                term = rewriter(Dot(product.a, product.b, term))
            return term
    return None


def end_operands_in_loads(op: Dot, rewriter: Rewriter) -> None:
    """A loaded operand that takes the other one's span ends there as it loads, and so need not be in registers."""
    for side in "ab":
        pad = getattr(op, side).producer
        if (
            isinstance(pad, Pad)
            and is_zero_bits(pad.value)
            and (tile := _ended(pad.tile, pad.axis, pad.live, rewriter))
        ):
            setattr(op, side, tile)
            rewriter.changed = True


def _ended(tile: Value, axis: int, live: Value, rewriter: Rewriter) -> Value | None:
    match load := tile.producer if rewriter.used_once_here(tile) else None:
        case Transpose(tile=turned, axes=axes):
            ended = _ended(turned, axes[axis], live, rewriter)
            return ended and rewriter(Transpose(ended, axes))
        case Load(fill=None) if reads_input(load) and load.lives[axis] is None and load.result.dtype.bits >= 16:
            lives, rewriter.location = (*load.lives[:axis], live, *load.lives[axis + 1 :]), load.location
            return rewriter(replace(load, lives=lives, zeroed=tuple(sorted((*load.zeroed, axis)))))
    return None
