"""Splits a kernel with rings into a producer and consumers. Each recomputes the scalars that it needs."""

from __future__ import annotations

from collections.abc import Callable

from tilec.ir.builder import Builder
from tilec.ir.core import Block, Effect, Kernel, Op
from tilec.ir.ops import Copy, Launch, PutEnter, PutExit, Roles
from tilec.ir.rewriting import clone_block
from tilec.passes.context import Context
from tilec.passes.simplify import tidy


def launch_of(kernel: Kernel) -> Launch:
    return next(op for op in kernel.body.ops if isinstance(op, Launch))


def split_roles(kernel: Kernel, context: Context) -> None:
    launch = launch_of(kernel)
    if context.target.copy_engine and any(map(_produces, launch.body.walk())):
        consumer = Block(ops=launch.body.ops)
        producer = clone_block(consumer, {})
        remove_ops(producer, lambda op: not _produces(op) and bool(op.effects & (Effect.ORDERED | Effect.WRITES)))
        remove_ops(consumer, _produces)
        launch.body.ops = []
        Builder(launch.body.ops, launch.location).add(Roles(producer, consumer))
        context.note("roles", f"a producer loads ahead of {kernel.warps} consumer warps", launch.location)
    tidy(kernel, context)


def _produces(op: Op) -> bool:
    return isinstance(op, PutEnter | Copy | PutExit)


def remove_ops(block: Block, unwanted: Callable[[Op], bool]) -> None:
    """What used the removed ops' results is dead, since no ring's bracket depends on them."""
    block.ops = [op for op in block.ops if not unwanted(op)]
    for op in block.ops:
        for inner in op.blocks:
            remove_ops(inner, unwanted)
