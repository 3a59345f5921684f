"""A rough count of the cycles that a launch takes, from the front end's IR. It orders candidates, and drops the worst.

Each processor runs its share of the programs, and a program takes the longer of its products and its memory traffic.
"""

from __future__ import annotations

from math import prod

from tilec.ir import ops
from tilec.ir.builder import Builder
from tilec.ir.core import Block, Kernel, Op, Value
from tilec.ir.host import Leaves, compile_expressions, host_expression
from tilec.ir.rewriting import clone_kernel, substitute
from tilec.targets.costs import costs_of
from tilec.targets.target import SM_90A

# Only ratios matter, so an H100's rates serve for every chip.
_BYTES_A_CYCLE = 64  # from L2 to one processor
_LAUNCH_CYCLES = 4000  # so that the model passes no verdict on kernels that are over at once
_PRODUCT_ROWS, _PRODUCT_BYTES = 64, 32  # of one instruction


class _Unknown(Exception):
    """The count of a loop depends on memory."""


def estimate(kernel: Kernel, leaves: Leaves, processors: int) -> float | None:
    """None if the host cannot tell how long the loops run."""
    kernel, known = clone_kernel(kernel), {**leaves, ("processors", None): processors}

    def count(value: Value) -> int:
        if (expression := host_expression(value)) is None:
            raise _Unknown
        return max(int(compile_expressions([expression])(known)[0]), 0)

    def midway(block: Block, counts: list[int]) -> Block:
        """The block, with the indices of its middle program or trip."""
        build = Builder([], kernel.location)
        substitute(block, {index: build.constant(n // 2, index.dtype) for index, n in zip(block.args, counts)})
        return block

    def cycles(block: Block) -> tuple[float, float]:
        products = traffic = 0.0
        for op in block.ops:
            if isinstance(op, ops.While):
                raise _Unknown
            if isinstance(op, ops.For):
                trips = count(op.count)
                first, second = (trips * part for part in cycles(midway(op.body, [trips])))
            elif isinstance(op, ops.If):
                first, second = max(map(cycles, op.blocks))
            else:
                first, second = _product_cycles(op), _traffic_cycles(op)
            products, traffic = products + first, traffic + second
        return products, traffic

    (grid,) = (op for op in kernel.body.ops if isinstance(op, ops.Grid))
    try:
        counts = [count(value) for value in grid.counts]
        return _LAUNCH_CYCLES + -(-prod(counts) // processors) * max(cycles(midway(grid.body, counts)))
    except _Unknown:
        return None


def _product_cycles(op: Op) -> float:
    if not isinstance(op, ops.Dot):
        return 0
    m, n, k = op.sizes
    columns = min(-(-m // _PRODUCT_ROWS) * n, -(-n // _PRODUCT_ROWS) * m)  # the compiler may swap the operands
    return columns * -(-k * op.a.dtype.bytes // _PRODUCT_BYTES) * costs_of(SM_90A).product_column


def _traffic_cycles(op: Op) -> float:
    return prod(op.shape) * op.tensor.dtype.bits / 8 / _BYTES_A_CYCLE if isinstance(op, ops.Access) else 0
