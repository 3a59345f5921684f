"""Gives an access that only its edge keeps narrow a second, wide form, for the tiles that are clear of the edge."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from tilec.dtypes import i64
from tilec.ir.builder import Builder
from tilec.ir.core import Block, Kernel, Op, Value
from tilec.ir.ops import If, Load, Store
from tilec.ir.rewriting import clone, rewrite
from tilec.passes import places
from tilec.passes.context import Context
from tilec.passes.facts import Facts

_FEWEST_ELEMENTS = 512  # in a tile for which a branch pays


def widen_interiors(kernel: Kernel, context: Context) -> None:
    facts = Facts(kernel)
    rewrite(kernel.body, lambda op, build: _version(op, build, facts))


def _version(op: Op, build: Builder, facts: Facts) -> Sequence[Value] | None:
    if not isinstance(op, Load | Store) or prod(op.shape) < _FEWEST_ELEMENTS or not places.has_aligned_rows(op):
        return None
    unit, inner, vector = places.tensor_type(op).unit_axis, places.inner_axis(op), places.interior_vector(op, facts)
    assert unit is not None and inner is not None
    start, size, live = op.starts[unit], places.tensor_op(op).sizes[unit], op.lives[inner]
    known = facts.constant(start)
    never = facts.range(size)[1] < op.shape[inner] or (known is not None and known % vector)
    if vector == op.vector or never:
        return None
    start, size = build.convert(start, i64), build.convert(size, i64)
    clear = build.apply("le", start, build.apply("sub", size, op.shape[inner]))
    if facts.multiple(op.starts[unit]) % vector:
        clear = build.apply("and", clear, build.apply("eq", build.apply("and", start, vector - 1), 0))
    if live:
        clear = build.apply("and", clear, build.apply("ge", live, op.shape[inner]))
    wide, narrow = clone(op, {}), clone(op, {})
    wide.vector, wide.lives = vector, tuple(None if axis == inner else live for axis, live in enumerate(op.lives))
    if isinstance(wide, Load):
        wide.zeroed = tuple(axis for axis in wide.zeroed if axis != inner)
    return build.add(If(clear, Block([], [wide], [*wide.results]), Block([], [narrow], [*narrow.results]))).results
