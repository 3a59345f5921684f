"""The two passes, as tables of rules."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from tilec.ir import ops
from tilec.ir.core import Kernel, Op, Value
from tilec.passes.context import Context
from tilec.passes.simplify import accesses, algebra, control, narrowing, products, shapes
from tilec.passes.simplify.dead import remove_dead
from tilec.passes.simplify.driver import Rewriter, Rule, is_scalar
from tilec.passes.simplify.hoisting import hoist_scalars
from tilec.passes.simplify.interleaving import merge_interleaved

MOST_SWEEPS = 8

ARITHMETIC: dict[type[Op], Sequence[Rule]] = {
    ops.Elementwise: (
        algebra.fold_constants,
        algebra.fold_known_integer,
        algebra.drop_identity,
        algebra.decide_select,
        algebra.decide_extreme,
        algebra.shorten_sum,
        algebra.shorten_ceiling_division,
    ),
    ops.Convert: (algebra.fold_conversion, algebra.fold_known_integer, algebra.merge_conversions),
    ops.Bitcast: (algebra.fold_conversion, algebra.merge_bitcasts),
    ops.Live: (algebra.fold_known_integer, algebra.unclamp_stop),
}

SIMPLIFY: dict[type[Op], Sequence[Rule]] = {
    ops.Elementwise: (
        shapes.compute_before_broadcast,
        *ARITHMETIC[ops.Elementwise],
        algebra.divide_index_tile,
        products.accumulate_in_product,
        narrowing.narrow_arithmetic,
        narrowing.compare_offsets,
    ),
    ops.Convert: (shapes.compute_before_broadcast, *ARITHMETIC[ops.Convert], narrowing.truncate_early),
    ops.Bitcast: (shapes.compute_before_broadcast, *ARITHMETIC[ops.Bitcast]),
    ops.Live: (*ARITHMETIC[ops.Live], narrowing.narrow_live),
    ops.Broadcast: (shapes.merge_broadcasts,),
    ops.Reshape: (shapes.move_uniform_tile, shapes.merge_reshapes, narrowing.widen_late),
    ops.Transpose: (shapes.move_uniform_tile, shapes.merge_transposes, narrowing.widen_late),
    ops.Slice: (shapes.move_uniform_tile, shapes.drop_whole_slice, shapes.slice_index_tile),
    ops.Pad: (accesses.drop_idle_pad, accesses.pad_in_load, accesses.pad_before_rounding),
    ops.Dot: (products.end_operands_in_loads,),
    ops.Load: (accesses.simplify_place, accesses.load_each_run_once),
    ops.Store: (accesses.simplify_place,),
    ops.Atomic: (accesses.simplify_place,),
    ops.Tensor: (narrowing.narrow_sizes,),
    ops.Grid: (narrowing.narrow_counts,),
    ops.For: (control.skip_empty_loop, control.inline_single_trip, control.drop_unchanging, narrowing.narrow_counts),
    ops.While: (control.skip_empty_loop, control.drop_unchanging),
    ops.If: (control.take_known_branch, control.select_scalars),
    ops.Check: (control.drop_certain_check,),
}


def _on_scalars(rule: Rule) -> Rule:
    def restricted(op: Op, rewriter: Rewriter) -> Value | Sequence[Value] | None:
        return rule(op, rewriter) if is_scalar(op.result) else None

    return restricted


TIDY: dict[type[Op], Sequence[Rule]] = {
    **{kind: [_on_scalars(rule) for rule in rules] for kind, rules in ARITHMETIC.items()},
    ops.If: (control.take_known_branch,),
}


def simplify(kernel: Kernel, context: Context) -> None:
    """Applies every rule until none applies. It makes tiles, so it runs before layouts are assigned."""
    remove_dead(kernel)
    for _ in range(MOST_SWEEPS):
        if not _sweep(kernel, context, SIMPLIFY) | hoist_scalars(kernel):
            break
    if merge_interleaved(kernel):
        _sweep(kernel, context, SIMPLIFY)


def tidy(kernel: Kernel, context: Context) -> None:
    """Folds scalars and constant branches, merges pure ops that are alike, and removes dead ones, at any stage."""
    _sweep(kernel, context, TIDY)


def _sweep(kernel: Kernel, context: Context, rules: Mapping[type[Op], Sequence[Rule]]) -> bool:
    changed = Rewriter(kernel, context.options, rules, loads=rules is SIMPLIFY).sweep()
    remove_dead(kernel)
    return changed
