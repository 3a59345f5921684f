"""Renumbers blocks for a chip that deals them in turn to chiplets, each with its own L2."""

from __future__ import annotations

from tilec.ir.builder import Builder
from tilec.ir.core import Value

RUN = 64  # neighbouring programs that share one chiplet


def by_chiplet(build: Builder, block: Value, total: Value, chiplets: int) -> Value:
    """The program that a block runs. Each chiplet takes whole runs, and an even share of those left at the end."""
    if chiplets == 1:
        return block
    apply, total = build.apply, build.convert(total, block.dtype)
    block = apply("max", block, 0)
    within = apply("mod", block, RUN * chiplets)
    first, chiplet, turn = (
        apply("sub", block, within),
        apply("mod", block, chiplets),
        apply("floordiv", within, chiplets),
    )
    size = apply("max", apply("min", apply("sub", total, first), RUN * chiplets), 0)
    before = apply(
        "add",
        apply("mul", chiplet, apply("floordiv", size, chiplets)),
        apply("min", chiplet, apply("mod", size, chiplets)),
    )
    return apply("add", apply("add", first, before), turn)
