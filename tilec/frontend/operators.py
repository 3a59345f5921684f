"""Python's operators and subscripts, on any mixture of constants and run-time values."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from tilec.frontend.constants import is_constant, is_traced, leaves, python
from tilec.frontend.frames import Walk
from tilec.language.products import matmul
from tilec.language.shapes import subscript_tile
from tilec.language.spans import moved
from tilec.language.tensors import Locator, Tensor
from tilec.language.tracing import fail
from tilec.language.values import Literal, Span, Tile, Traced, as_tile, binary, describe, keep_literal, unary

OPERATORS: dict[type[ast.AST], tuple[str, Callable[..., Any]]] = {
    ast.Add: ("add", operator.add),
    ast.Sub: ("sub", operator.sub),
    ast.Mult: ("mul", operator.mul),
    ast.Div: ("div", operator.truediv),
    ast.FloorDiv: ("floordiv", operator.floordiv),
    ast.Mod: ("mod", operator.mod),
    ast.Pow: ("pow", operator.pow),
    ast.LShift: ("shl", operator.lshift),
    ast.RShift: ("shr", operator.rshift),
    ast.BitAnd: ("and", operator.and_),
    ast.BitOr: ("or", operator.or_),
    ast.BitXor: ("xor", operator.xor),
    ast.MatMult: ("matmul", operator.matmul),
    ast.Eq: ("eq", operator.eq),
    ast.NotEq: ("ne", operator.ne),
    ast.Lt: ("lt", operator.lt),
    ast.LtE: ("le", operator.le),
    ast.Gt: ("gt", operator.gt),
    ast.GtE: ("ge", operator.ge),
    ast.USub: ("neg", operator.neg),
    ast.UAdd: ("pos", operator.pos),
    ast.Invert: ("not", operator.invert),
}


def apply_unary(walk: Walk, op: ast.AST, x: Any) -> Any:
    kind, function = OPERATORS[type(op)]
    return keep_literal(unary(kind, x), x) if isinstance(x, Traced) else python(walk, function, x)


def apply_binary(walk: Walk, op: ast.AST, a: Any, b: Any) -> Any:
    kind, function = OPERATORS[type(op)]
    if not isinstance(a, Traced) and not isinstance(b, Traced):
        return python(walk, function, a, b)
    if kind == "matmul":
        return matmul(a, b)
    if isinstance(a, Span) and kind in ("add", "sub"):
        return moved(a, b, backwards=kind == "sub")
    if isinstance(b, Span) and kind == "add":
        return moved(b, a)
    return keep_literal(binary(kind, a, b), a, b)


def compare(walk: Walk, op: ast.cmpop, a: Any, b: Any) -> Any:
    if isinstance(op, (ast.Is, ast.IsNot)):
        if all(isinstance(x, (Tile, Literal, int, float)) for x in (a, b)) and (is_traced(a) or is_traced(b)):
            fail("`is` is decided at compile time, so it cannot compare run-time values", "Use `==`.")
        return (a is b) == isinstance(op, ast.Is)
    if isinstance(op, (ast.In, ast.NotIn)):
        found = _contains(walk, b, a)
        return found if isinstance(op, ast.In) else ~found if isinstance(found, Tile) else not found
    held = leaves(walk, (a, b)) if isinstance(a, tuple) and isinstance(b, tuple) else []
    if any(is_traced(leaf) and not isinstance(leaf, Span) for leaf in held):  # Shapes compare, spans and all.
        fail("tuples that hold run-time values cannot be compared", "Compare their items, joined by `and`.")
    return apply_binary(walk, op, a, b)


def _contains(walk: Walk, container: Any, item: Any) -> Any:
    if is_constant(walk, (container, item)):
        return python(walk, operator.contains, container, item)
    if not isinstance(container, tuple) or as_tile(item).axes:
        fail("at run time, `in` takes a scalar and a tuple", "Compare with `==`, or with `<=` and `<` for a range.")
    return reduce(operator.or_, [apply_binary(walk, ast.Eq(), item, x) for x in container], as_tile(False))


def read_item(walk: Walk, base: Any, subscript: Any) -> Any:
    if isinstance(base, Tensor):
        return base.at[subscript].load()
    if isinstance(base, Locator):
        return base[subscript]
    if isinstance(base, (Tile, Literal)):
        return subscript_tile(as_tile(base), subscript)
    if isinstance(base, Traced):
        fail(f"{describe(base)} cannot be indexed", "Index a tensor, a tile, or a span's `.index`.")
    parts = (subscript.start, subscript.stop, subscript.step) if isinstance(subscript, slice) else subscript
    if not is_constant(walk, parts):
        hint = "Unroll the loop with `tile.static_range`, or pass the table as a tensor."
        fail(f"{describe(base)} is a Python value, so it takes only constant indices", hint)
    return python(walk, operator.getitem, base, subscript)


def write_item(base: Any, subscript: Any, value: Any) -> None:
    if isinstance(base, Tensor):
        return base.at[subscript].store(value)
    if isinstance(base, Locator):
        fail("a place cannot be assigned to", "Write `t[...] = x`, or `t.at[...].store(x)`.")
    hint = "Make a new tile with `tile.where` or `tile.concat`, or a new tuple with `+`."
    fail(f"only a tensor's elements can be assigned, and this is {describe(base)}", hint)
