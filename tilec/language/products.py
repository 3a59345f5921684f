"""The matrix product."""

from __future__ import annotations

from typing import Any

from tilec.dtypes import bool_
from tilec.ir.ops import Dot
from tilec.language.tracing import emit, fail
from tilec.language.values import Span, Tile, as_tile, capacity, meet, padded, refuse_axes, shape_text


def matmul(left: Any, right: Any) -> Tile:
    """`a @ b` for two 2-D tiles. It accumulates in `f32`, `i32` for integers, or `f64` for `f64`."""
    a, b = as_tile(left), as_tile(right)
    context = f"the product of shapes {shape_text(a.axes)} and {shape_text(b.axes)}"
    if len(a.axes) != 2 or len(b.axes) != 2:
        fail(f"`@` takes 2-D tiles, and this is {context}", "Add an axis with `[None, :]`, or loop over a batch axis.")
    both_fp8 = all(x.dtype.is_float and x.dtype.bits == 8 for x in (a, b))
    if (a.dtype is not b.dtype and not both_fp8) or a.dtype is bool_:
        fail(f"`@` takes numbers of one dtype, and these are {a.dtype} and {b.dtype}", "Convert with `.to`.")
    if "e8m0" in (a.dtype.name, b.dtype.name):
        fail("e8m0 holds only scales, and has no zero to end a product with", "Convert it first: `.to(bf16)`.")
    inner = meet(a.axes[1], b.axes[0])
    if inner is None or capacity(a.axes[1]) != capacity(b.axes[0]):
        refuse_axes(a.axes[1], b.axes[0], context)
    if isinstance(inner, Span):  # Both sides are zeroed, since zero times a stale NaN is NaN.
        a, b = padded(Tile(a.value, (a.axes[0], inner)), 1, 0), padded(Tile(b.value, (inner, b.axes[1])), 0, 0)
    return Tile(emit(Dot(a.value, b.value)), (a.axes[0], b.axes[1]))
