"""Scalars that the host can compute before a launch."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tilec import numerics
from tilec.dtypes import DType, bool_, i32, u64
from tilec.ir.core import Op, Value
from tilec.ir.ops import Bitcast, Constant, Convert, Dim, Elementwise, If, Live, Processors, Scalar
from tilec.ir.types import TileType
from tilec.numerics import Number
from tilec.plan import Expr

# The value of each leaf, under its kind and detail: ("dim", "M"), ("stride", ("a", 0)), ("processors", None).
Leaves = Mapping[tuple[str, Any], Number]


def host_expression(value: Value) -> Expr | None:
    """The value as arithmetic on dims, scalar arguments and constants, if it is that."""
    known: dict[Value, Expr] = {}
    stack = [value]
    while stack:
        top = stack[-1]
        if top.producer is None or not isinstance(top.type, TileType) or top.shape:
            return None
        sources = _sources(top.producer, top)
        if missing := [source for source in sources if source not in known]:
            stack += missing
        elif stack.pop() not in known:
            expression = _translate(top.producer, tuple(known[source] for source in sources), top.dtype)
            if expression is None:
                return None
            known[top] = expression
    return known[value]


def _sources(op: Op, value: Value) -> list[Value]:
    if isinstance(op, If):
        return [op.condition, *(block.yields[op.results.index(value)] for block in op.blocks)]
    return op.operands


def _translate(op: Op, args: tuple[Expr, ...], dtype: DType) -> Expr | None:
    match op:
        case Constant():
            return Expr("constant", (), op.value, dtype)
        case Dim():
            return Expr("dim", (), op.name, dtype)
        case Scalar():
            return Expr("scalar", (), op.name, dtype)
        case Processors():
            return Expr("processors")
        case Elementwise():
            return Expr(op.kind, args, None, dtype)
        case If():
            return Expr("select", args, None, dtype)
        case Convert():
            return Expr("convert", args, None, dtype)
        case Bitcast() if dtype.is_integer and op.tile.dtype.is_integer:
            return Expr("convert", args, None, dtype)
        case Live():
            start, stop = (Expr("convert", (arg,), None, u64) for arg in args)
            length = Expr("min", (Expr("sub", (stop, start), None, u64), Expr("constant", (), op.size, u64)), None, u64)
            choices = Expr("convert", (length,), None, i32), Expr("constant", (), 0, i32)
            return Expr("select", (Expr("lt", args, None, bool_), *choices), None, i32)
    return None


def compile_expressions(expressions: Sequence[Expr]) -> Callable[[Leaves], list[Number]]:
    """A quick function from the leaves to the values of all the expressions. Shared parts are computed once."""
    slots: dict[int, int] = {}
    initial: list[Any] = []
    leaves: list[tuple[int, tuple[str, Any]]] = []
    steps: list[tuple[int, numerics.Function, list[int]]] = []
    stack = list(expressions)
    while stack:
        top = stack[-1]
        if missing := [arg for arg in top.args if id(arg) not in slots]:
            stack += missing
        elif id(stack.pop()) not in slots:
            slot = slots[id(top)] = len(initial)
            initial.append(top.detail)
            if top.args:
                steps.append((slot, _function(top), [slots[id(arg)] for arg in top.args]))
            elif top.kind != "constant":
                leaves.append((slot, (top.kind, top.detail)))
    results = [slots[id(expression)] for expression in expressions]

    def evaluate(given: Leaves) -> list[Number]:
        values = initial.copy()
        for slot, key in leaves:
            values[slot] = given[key]
        for slot, function, args in steps:
            values[slot] = function(*[values[arg] for arg in args])
        return [values[slot] for slot in results]

    return evaluate


def _function(expression: Expr) -> numerics.Function:
    operand = expression.args[-1].dtype
    if expression.kind == "convert":
        return numerics.scalar_conversion(operand, expression.dtype)
    return numerics.scalar_function(expression.kind, operand)
