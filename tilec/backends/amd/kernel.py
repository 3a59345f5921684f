"""Emits a whole kernel as LLVM IR."""

from __future__ import annotations

import warnings
from functools import cache

import tilec.backends.amd.copies
import tilec.backends.amd.mfma
import tilec.backends.decoding
import tilec.backends.lanes
import tilec.backends.memory  # noqa: F401
from tilec.backends.amd.arithmetic import on_pairs
from tilec.backends.amd.emitter import AmdEmitter
from tilec.backends.amd.frame import AmdFrame, lowers_to_amd
from tilec.backends.amd.lds import choose_swizzles
from tilec.backends.amd.rings import count_in_flight
from tilec.backends.amd.text import entry_name
from tilec.backends.emitter import Reg
from tilec.backends.frame import LOWERINGS
from tilec.dtypes import f16, f32, i32
from tilec.ir import ops
from tilec.ir.core import Kernel
from tilec.ir.host import host_expression
from tilec.ir.rewriting import users
from tilec.passes.facts import Facts
from tilec.passes.roles import launch_of
from tilec.plan import Expr, LaunchPlan
from tilec.targets.target import Target


def emit_module(kernel: Kernel, target: Target) -> tuple[str, LaunchPlan]:
    emit, launch = AmdEmitter(target, kernel.warps), launch_of(kernel)
    compact = {op.name for op in kernel.body.ops if isinstance(op, ops.Tensor) and not op.type.sprawling}
    parameters: list[Expr] = []

    @cache
    def declare(parameter: Expr) -> Reg:
        parameters.append(parameter)
        value = emit.parameter(parameter.dtype)
        if parameter.kind == "address" and parameter.detail in compact:
            emit.compact.add(value.name)
        return value

    frame = AmdFrame(
        emit,
        kernel.warps,
        launch.scratch,
        declare,
        facts=Facts(kernel),
        users=users(kernel.body),
        swizzles=choose_swizzles(kernel, target),
        in_flight=count_in_flight(kernel),
    )
    frame.run(kernel.body)
    clusters = host_expression(launch.clusters) if launch.clusters else None
    threads = kernel.warps * target.lanes
    plan = LaunchPlan(
        entry_name(kernel.name), tuple(parameters), threads, launch.shared_bytes, 1, clusters, launch.persistent
    )
    return emit.module(kernel.name), plan


@lowers_to_amd(ops.Launch)
def _launch(frame: AmdFrame, op: ops.Launch) -> None:
    emit = frame.emit
    for arg, value in zip(op.body.args, (emit.block(), emit.blocks(), emit.constant(0, i32)), strict=True):
        frame[arg] = [value]
    frame.run(op.body)


@lowers_to_amd(ops.Elementwise)
def _elementwise(frame: AmdFrame, op: ops.Elementwise) -> None:
    """One instruction adds or multiplies two neighbouring floats."""
    held = [frame[arg] for arg in op.args]
    if op.kind not in ("add", "sub", "mul") or op.result.dtype not in (f16, f32) or len(held[0]) % 2:
        LOWERINGS[ops.Elementwise](frame, op)
        return
    pairs = (on_pairs(frame.emit, op.kind, *(each[at : at + 2] for each in held)) for at in range(0, len(held[0]), 2))
    frame[op.result] = [value for pair in pairs for value in pair]


@lowers_to_amd(ops.Print)
def _print(frame: AmdFrame, op: ops.Print) -> None:
    text = f"tile.print prints nothing on {frame.emit.target.name}: run the kernel on NumPy arrays to see it"
    warnings.warn_explicit(text, UserWarning, op.location.file, op.location.line)
