"""Finds the left operands that do not change in their loop, and that registers have room to hold throughout it."""

from __future__ import annotations

from tilec.ir.core import Kernel
from tilec.ir.ops import Dot, For, Transpose
from tilec.ir.rewriting import free_values, users
from tilec.passes.products import split_of
from tilec.targets.costs import costs_of
from tilec.targets.fragments import GROUP_WARPS
from tilec.targets.target import Target

_WORKING_REGISTERS = 44  # of a thread, for addresses and the vector work between products


def resident_operands(kernel: Kernel, target: Target) -> set[Dot]:
    """The products whose A stays in registers. That spares each trip a read of shared memory, and its power."""
    found: set[Dot] = set()
    used_by = users(kernel.body)
    for loop in (op for op in kernel.body.walk() if isinstance(op, For)):
        dots = [op for op in loop.body.walk() if isinstance(op, Dot)]
        if not dots or any(dot.unit != "wgmma" or dot not in loop.body.ops for dot in dots):
            continue
        outside = set(free_values(loop.body))
        room = costs_of(target).group_registers[kernel.warps // GROUP_WARPS - 1] - _WORKING_REGISTERS
        room -= sum(split_of(dot, kernel.warps).accumulator.count("reg") for dot in dots)
        room -= sum(_left_words(dot, kernel.warps) for dot in dots if dot.a not in outside)
        for dot in dots:
            alone = used_by[dot.a] == [dot] and not isinstance(dot.a.producer, Transpose)
            fits = split_of(dot, kernel.warps).across == 1 and _left_words(dot, kernel.warps) <= room
            if dot.a in outside and alone and fits:
                found.add(dot)
                room -= _left_words(dot, kernel.warps)
    return found


def _left_words(dot: Dot, warps: int) -> int:
    return split_of(dot, warps).left.count("reg") * dot.a.dtype.bytes // 4
