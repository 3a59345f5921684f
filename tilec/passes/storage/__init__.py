"""Packed and prepacked tensors become tensors of plain words, and their accesses bit arithmetic."""

from __future__ import annotations

from tilec.ir.builder import Builder
from tilec.ir.core import Kernel, Op, Value
from tilec.ir.ops import Load, Store, Tensor
from tilec.ir.rewriting import clone_kernel, rewrite
from tilec.options import Options
from tilec.passes.context import Context
from tilec.passes.facts import Facts
from tilec.passes.places import tensor_op, tensor_type
from tilec.passes.simplify import simplify
from tilec.passes.storage.loads import load_stream, load_units
from tilec.passes.storage.stores import check_store, store_stream
from tilec.passes.storage.words import words_tensor
from tilec.targets.target import SM_90A


def lower_storage(kernel: Kernel, context: Context) -> None:
    narrow = [op for op in kernel.body.ops if isinstance(op, Tensor) and op.type.storage]
    if not narrow:
        return
    facts, words = Facts(kernel), {}
    for tensor in narrow:
        build, at = Builder([], tensor.location), kernel.body.ops.index(tensor)
        words[tensor.result] = words_tensor(build, tensor, kernel)
        kernel.body.ops[at : at + 1] = build.ops

    def rule(op: Op, build: Builder) -> Value | tuple[()] | None:
        if not isinstance(op, Load | Store) or op.tensor not in words:
            return None
        if isinstance(op, Store):
            store_stream(build, op, words[op.tensor], facts)
            return ()
        load = load_units if tensor_type(op).storage == "units" else load_stream
        value, how = load(build, op, words[op.tensor], facts)
        context.note("load", f"{tensor_op(op).name} is read {how}", op.location)
        return value

    rewrite(kernel.body, rule)
    simplify(kernel, context)


def check_packed_stores(source: Kernel) -> None:
    """Raises what `lower_storage` would, for the engines that run no pass."""
    kernel = clone_kernel(source)
    simplify(kernel, Context(SM_90A, Options()))  # which asks nothing of the target
    facts = Facts(kernel)
    for op in kernel.body.walk():
        if isinstance(op, Store) and tensor_type(op).storage:
            check_store(op, facts)
