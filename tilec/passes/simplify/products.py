"""The one rewrite that changes how floats round, as the language allows."""

from __future__ import annotations

from tilec.ir.core import Value
from tilec.ir.ops import Dot, Elementwise
from tilec.passes.simplify.driver import Rewriter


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
