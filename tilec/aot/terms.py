"""Builds the expressions that a library evaluates at each call. Equal ones are one object, and constants are folded.

Beyond a plan's leaves there are "size" ((tensor, axis)) and "workspace" (its address). Beyond its kinds there are
"nested" and "apart", which test for overlap. Arithmetic whose detail is `EXACT` refuses the call if it overflows.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from tilec import numerics
from tilec.dtypes import DType, bool_, i64
from tilec.plan import Expr

EXACT = "exact"
Term = Expr | int

_UNBOUNDED = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
_UNITS = {"add": 0, "sub": 0, "mul": 1, "floordiv": 1}
_made: dict[tuple, Expr] = {}


def node(kind: str, args: tuple[Expr, ...] = (), detail: Any = None, dtype: DType = i64) -> Expr:
    key = kind, tuple(map(id, args)), repr(detail), dtype
    return _made.get(key) or _made.setdefault(key, Expr(kind, args, detail, dtype))


def constant(value: Any, dtype: DType = i64) -> Expr:
    return node("constant", (), bool(value) if dtype is bool_ else numerics.exact(value, dtype), dtype)


TRUE, FALSE = constant(True, bool_), constant(False, bool_)


def apply(kind: str, *terms: Term, detail: Any = None, dtype: DType | None = None) -> Expr:
    args = tuple(term if isinstance(term, Expr) else constant(term) for term in terms)
    operand, known = args[-1].dtype, [arg.detail for arg in args if arg.kind == "constant"]
    dtype = dtype or (bool_ if kind in numerics.COMPARISONS else operand)
    if kind == "convert" and dtype is operand:
        return args[0]
    if kind == "select" and args[0].kind == "constant":
        return args[1 if args[0].detail else 2]
    if len(known) == len(args) and kind not in ("nested", "apart"):
        value = _function(kind, operand, dtype)(*known)
        if detail != EXACT or value == _UNBOUNDED[kind](*known):
            return constant(value, dtype)
    if operand.is_integer and kind in _UNITS and args[1] is constant(_UNITS[kind], operand):
        return args[0]
    if operand.is_integer and kind in ("eq", "ne") and args[0] is args[1]:
        return constant(kind == "eq", bool_)
    if operand is bool_ and kind in ("and", "or") and known:
        other = next(arg for arg in args if arg.kind != "constant")
        return other if known[0] == (kind == "and") else constant(known[0], bool_)
    return node(kind, args, detail, dtype)


def _function(kind: str, operand: DType, result: DType) -> Callable[..., Any]:
    return numerics.scalar_conversion(operand, result) if kind == "convert" else numerics.scalar_function(kind, operand)


def exact(kind: str, left: Term, right: Term) -> Expr:
    return apply(kind, left, right, detail=EXACT)


def cdiv(left: Term, right: Term) -> Expr:
    return exact("sub", 0, apply("floordiv", exact("sub", 0, left), right))


def divides(divisor: int, term: Term) -> Expr:
    return TRUE if divisor == 1 else apply("eq", apply("mod", term, divisor), 0)


def join(kind: str, conditions: Iterable[Expr]) -> Expr:
    """`kind` is "and" or "or"."""
    joined = constant(kind == "and", bool_)
    for condition in conditions:
        joined = apply(kind, joined, condition)
    return joined


def parts(root: Expr, done: Mapping[int, Any]) -> Iterator[Expr]:
    """Each part whose id is not in `done`, after its own parts. The caller adds it to `done`."""
    stack = [root]
    while stack:
        if missing := [arg for arg in stack[-1].args if id(arg) not in done]:
            stack += reversed(missing)
        elif id(top := stack.pop()) not in done:
            yield top


def substitute(root: Expr, leaf: Callable[[Expr], Expr]) -> Expr:
    done: dict[int, Expr] = {}
    for part in parts(root, done):
        if part.args:
            args = (done[id(arg)] for arg in part.args)
            done[id(part)] = apply(part.kind, *args, detail=part.detail, dtype=part.dtype)
        elif part.kind == "constant":
            done[id(part)] = constant(part.detail, part.dtype)
        else:
            done[id(part)] = apply("convert", leaf(part), dtype=part.dtype)
    return done[id(root)]
