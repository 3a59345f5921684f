"""Rules for branches and loops."""

from __future__ import annotations

from collections.abc import Sequence

from tilec.ir.core import Effect, Value
from tilec.ir.ops import Check, Elementwise, For, If, While
from tilec.ir.ops.control import carried
from tilec.passes.simplify.driver import Rewriter, is_scalar

MOST_SPECULATED = 8  # scalar ops that are cheaper to run than to branch round


def take_known_branch(op: If, rewriter: Rewriter) -> Sequence[Value] | None:
    taken = rewriter.facts.constant(op.condition)
    return None if taken is None else rewriter.inline(op.then if taken else op.otherwise)


def select_scalars(op: If, rewriter: Rewriter) -> Sequence[Value] | None:
    """A branch that only picks among a few pure scalars becomes selects."""
    inner = op.then.ops + op.otherwise.ops
    if len(inner) > MOST_SPECULATED or any(each.effects != Effect.PURE or each.block_fields for each in inner):
        return None
    values = [*op.results, *(value for each in inner for value in (*each.operands, *each.results))]
    if not all(map(is_scalar, values)):
        return None
    pairs = zip(rewriter.inline(op.then), rewriter.inline(op.otherwise))
    return [rewriter(Elementwise("select", (op.condition, *pair))) for pair in pairs]


def skip_empty_loop(op: For | While, rewriter: Rewriter) -> Sequence[Value] | None:
    return op.initial if rewriter.facts.range(op.count if isinstance(op, For) else op.condition)[1] <= 0 else None


def inline_single_trip(op: For, rewriter: Rewriter) -> Sequence[Value] | None:
    if rewriter.facts.constant(op.count) != 1:
        return None
    return rewriter.inline(op.body, [rewriter.constant(0, op.count.dtype), *op.initial])


def drop_unchanging(op: For | While, rewriter: Rewriter) -> None:
    """Stops carrying the values that every trip hands on as they came."""
    for result, initial, argument, yielded in zip(op.results, op.initial, *carried(op)):
        if yielded is argument or yielded is initial:
            rewriter.replace((argument, result), (initial, initial))


def drop_certain_check(op: Check, rewriter: Rewriter) -> Sequence[Value] | None:
    return () if rewriter.facts.constant(op.condition) == 1 else None
