"""Has lanes swap registers before a plain store that would fill only part of each sector, as a product's does."""

from __future__ import annotations

from tilec.ir.builder import Builder
from tilec.ir.core import Kernel, Op
from tilec.ir.ops import Relayout, Store
from tilec.ir.rewriting import rewrite
from tilec.layouts.layout import project
from tilec.layouts.spread import access_cost, with_longer_runs
from tilec.passes.context import Context
from tilec.passes.layouts.inference import access_hint
from tilec.passes.layouts.rules import place_operands
from tilec.passes.scratch import scratch_bytes


def lengthen_stores(kernel: Kernel, context: Context) -> None:
    """Runs once it is known which stores the copy engine takes."""
    rewrite(kernel.body, _lengthen)


def _lengthen(op: Op, build: Builder) -> None:
    if not isinstance(op, Store) or op.staging or (layout := op.value.layout) is None:
        return
    hint, swap = access_hint(op), Relayout(op.value)
    swap.result.layout = longer = with_longer_runs(layout, hint[0], op.vector)
    same_places = all(tile.layout == project(longer, tile.shape) for tile in place_operands(op))
    if same_places and 2 * access_cost(longer, *hint) <= access_cost(layout, *hint) and not scratch_bytes(swap):
        op.value = build(swap)
