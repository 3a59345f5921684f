"""What the guard pass tells others. The code that it makes is in cases/."""

from pathlib import Path

from tilec.ir import ops
from tilec.ir.parser import parse_kernel
from tilec.options import Options
from tilec.passes.context import Context
from tilec.passes.facts import Facts
from tilec.passes.guards import guard_masks, guardable
from tilec.passes.simplify import simplify
from tilec.targets.target import SM_90A


def causal_loop(context):
    source = (Path(__file__).parent / "cases" / "causal_loop.tir").read_text().partition("// ---")[0]
    kernel = parse_kernel(source)
    simplify(kernel, context)
    return kernel, next(op for op in kernel.body.walk() if isinstance(op, ops.For))


def test_masks_and_their_indices_are_guardable_and_nothing_else():
    kernel, loop = causal_loop(Context(SM_90A, Options()))
    facts = Facts(kernel)
    free = {getattr(op, "kind", type(op).__name__) for op in loop.body.ops if guardable(op, facts)}
    assert free == {"Pad", "select", "le", "add", "Iota", "Reshape", "Broadcast"}
    floats = [op for op in loop.body.ops if isinstance(op, ops.Elementwise) and op.result.dtype.is_float]
    assert [op.kind for op in floats if guardable(op, facts)] == ["select"]


def test_one_branch_takes_every_mask_and_is_noted():
    context = Context(SM_90A, Options())
    kernel, loop = causal_loop(context)
    guard_masks(kernel, context)
    (branch,) = (op for op in loop.body.ops if isinstance(op, ops.If))
    assert not any(isinstance(op, ops.Pad | ops.Iota) for op in loop.body.ops + branch.otherwise.ops)
    assert [(note.topic, note.details["masks"]) for note in context.notes] == [("guard", 3)]


def test_small_masks_get_no_branch():
    context = Context(SM_90A, Options())
    kernel, _ = causal_loop(context)
    kernel.warps = 8
    guard_masks(kernel, context)
    assert not any(isinstance(op, ops.If) for op in kernel.body.walk())
