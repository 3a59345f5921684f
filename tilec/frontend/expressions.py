"""Evaluates expressions, to constants where it can and to IR where it must."""

from __future__ import annotations

import ast
import builtins
import difflib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

from tilec.frontend.branches import Condition, as_condition, choose, negated
from tilec.frontend.calls import as_items, call, make_slice
from tilec.frontend.captures import MISSING
from tilec.frontend.constants import adopt, is_constant, leaves, python
from tilec.frontend.frames import Frame, Unset
from tilec.frontend.operators import apply_binary, apply_unary, compare, read_item, write_item
from tilec.language.checks import require
from tilec.language.members import TILE_MEMBERS, member
from tilec.language.tracing import fail
from tilec.language.values import NUMBERS, Traced, describe

UNSUPPORTED: dict[type[ast.AST], tuple[str, str]] = {
    ast.Lambda: ("`lambda`", "Define a `@tile.func` outside the kernel."),
    ast.NamedExpr: ("`:=`", "Assign on a line of its own."),
    ast.Yield: ("`yield`", "Return a tuple."),
    ast.YieldFrom: ("`yield from`", "Return a tuple."),
    ast.DictComp: ("a dict comprehension", "Compute it outside the kernel."),
    ast.SetComp: ("a set comprehension", "Compute it outside the kernel."),
    ast.Try: ("`try`", "Nothing in a kernel raises: out-of-range loads give zero. Test with `if`."),
    ast.With: ("`with`", "Remove it."),
    ast.Raise: ("`raise`", "Use `assert` on constants, `tile.require` on arguments, or `tile.check` on data."),
    ast.Delete: ("`del`", "Remove it: a value is freed after its last use."),
    ast.FunctionDef: ("a nested `def`", "Define a `@tile.func` outside the kernel."),
    ast.ClassDef: ("`class`", "Group values in a tuple."),
    ast.Import: ("`import`", "Import outside the kernel."),
    ast.ImportFrom: ("`import`", "Import outside the kernel."),
    ast.Global: ("`global`", "Globals are constants here. Store results in a tensor."),
    ast.Nonlocal: ("`nonlocal`", "Closure values are constants here. Return the new value, or store it in a tensor."),
    ast.Match: ("`match`", "Use `if` and `elif`."),
}


def refuse_construct(node: ast.AST) -> NoReturn:
    what, hint = UNSUPPORTED.get(type(node), (f"this syntax ({type(node).__name__})", "See docs/language.md."))
    fail(f"{what} is not part of the tile language", hint)


def evaluate(frame: Frame, node: ast.expr) -> Any:
    # In a chain of method calls over several lines, each call is where its name is.
    named = node.func if isinstance(node, ast.Call) else node
    outer = frame.visit(named.end_lineno or node.lineno if isinstance(named, ast.Attribute) else node.lineno)
    handler = HANDLERS.get(type(node))
    value = handler(frame, node) if handler else refuse_construct(node)
    frame.leave(outer)
    return value


def condition(frame: Frame, node: ast.expr) -> Condition:
    """Whether an expression is true. Here the operands of `and` and `or` need not have one type."""
    outer = frame.visit(node.lineno)
    if isinstance(node, ast.BoolOp):
        value = _short_circuit(frame, node.op, node.values, condition)
    else:
        value = as_condition(frame, evaluate(frame, node))
    frame.leave(outer)
    return value


def _short_circuit(
    frame: Frame, op: ast.boolop, operands: Sequence[ast.expr], value_of: Callable[[Frame, ast.expr], Any]
) -> Any:
    value = value_of(frame, operands[0])
    for operand in operands[1:]:
        holds = as_condition(frame, value)
        decided = isinstance(op, ast.Or) if holds is value else value
        sides = (lambda: value_of(frame, operand), lambda: decided)  # noqa: B023 (they are called at once)
        value = choose(frame, holds, *(sides if isinstance(op, ast.And) else sides[::-1]))
    return value


def _name(frame: Frame, node: ast.Name) -> Any:
    name, function, captures = node.id, frame.function, frame.walk.captures
    if name in frame.variables:
        value = frame.variables[name]
        if isinstance(value, Unset):
            raise value.error(frame.trace.location)
        return value
    code = function.__code__
    if name in code.co_varnames or name in code.co_cellvars:
        fail(f"`{name}` is used before it is assigned", "Give it a value first.")
    if name in code.co_freevars:
        value = captures.cell((function.__closure__ or ())[code.co_freevars.index(name)])
    else:
        value = captures.name(function.__globals__, name)
        value = getattr(builtins, name, MISSING) if value is MISSING else value
    if value is MISSING:
        close = difflib.get_close_matches(name, [*frame.variables, *function.__globals__], 1)
        fail(f"`{name}` is not defined", f"Did you mean `{close[0]}`?" if close else "Define it, or import it.")
    return adopt(frame.walk, value)


def _attribute(frame: Frame, node: ast.Attribute) -> Any:
    owner = evaluate(frame, node.value)
    if isinstance(owner, Traced) or (isinstance(owner, NUMBERS) and node.attr in TILE_MEMBERS):
        return member(owner, node.attr)
    if isinstance(owner, (tuple, dict)) and node.attr in ("append", "extend", "insert", "pop", "update", "setdefault"):
        fail("lists and dicts cannot be changed in a kernel", "Make a longer tuple: `parts += (x,)`.")
    if isinstance(owner, tuple) and not is_constant(frame.walk, owner) and node.attr in ("index", "count"):
        fail("tuples that hold run-time values cannot be searched", "Compare their items with `==`.")
    return python(frame.walk, frame.walk.captures.attribute, owner, node.attr)


def _sequence(frame: Frame, nodes: Sequence[ast.expr]) -> list[Any]:
    items: list[Any] = []
    for node in nodes:
        items += (
            as_items(frame, evaluate(frame, node.value)) if isinstance(node, ast.Starred) else [evaluate(frame, node)]
        )
    return items


def _tuple(frame: Frame, node: ast.Tuple | ast.List) -> tuple[Any, ...]:
    items = tuple(_sequence(frame, node.elts))
    leaves(frame.walk, items)
    return items


def _constants_only(frame: Frame, items: Sequence[Any], what: str) -> tuple[Any, ...]:
    if not is_constant(frame.walk, tuple(items)):
        hint = "Keep run-time values in a tuple, grown by `parts += (x,)` in a `tile.static_range` loop."
        fail(f"{what} may hold only constants", hint)
    return tuple(items)


def _dict(frame: Frame, node: ast.Dict) -> Any:
    pairs: list[Any] = []
    for key, value in zip(node.keys, node.values):
        item = evaluate(frame, value)
        pairs += [(evaluate(frame, key), item)] if key else python(frame.walk, dict.items, item)
    return python(frame.walk, dict, _constants_only(frame, pairs, "a dict"))


def _comprehension(frame: Frame, node: ast.ListComp | ast.GeneratorExp) -> tuple[Any, ...]:
    def results(clauses: Sequence[ast.comprehension]) -> Iterator[Any]:
        if not clauses:
            yield evaluate(frame, node.elt)
            return
        for item in as_items(frame, evaluate(frame, clauses[0].iter)):
            assign(frame, clauses[0].target, item)
            if all(_constants_only(frame, [condition(frame, test)], "a comprehension")[0] for test in clauses[0].ifs):
                yield from results(clauses[1:])

    outer, frame.variables = frame.variables, dict(frame.variables)
    items = list(results(node.generators))
    frame.variables = outer
    return _constants_only(frame, items, "a comprehension")


def _formatted(frame: Frame, node: ast.FormattedValue) -> str:
    value = evaluate(frame, node.value)
    if not is_constant(frame.walk, value):
        fail("an f-string is made at compile time, so it takes only constants", "Use `tile.print(label, x)`.")
    conversion = {ord("r"): repr, ord("a"): ascii, ord("s"): str}.get(node.conversion)
    value = python(frame.walk, conversion, value) if conversion else value
    return python(frame.walk, format, value, evaluate(frame, node.format_spec) if node.format_spec else "")


def _call(frame: Frame, node: ast.Call) -> Any:
    function, args = evaluate(frame, node.func), _sequence(frame, node.args)
    keywords: dict[str, Any] = {}
    for keyword in node.keywords:
        value = evaluate(frame, keyword.value)
        keywords |= {keyword.arg: value} if keyword.arg else dict(python(frame.walk, dict.items, value))
    if not all(isinstance(name, str) for name in keywords):
        fail("`**` needs a dict whose keys are strings", "Name the arguments.")
    if function is require:
        frame.trace.quotes = [ast.unparse(arg) for arg in node.args]
    return call(frame, function, args, keywords)


def _compare(frame: Frame, node: ast.Compare) -> Any:
    def from_link(left: Any, link: int) -> Any:
        right = evaluate(frame, node.comparators[link])
        result = compare(frame.walk, node.ops[link], left, right)
        if link + 1 == len(node.ops):
            return result
        return choose(frame, as_condition(frame, result), lambda: from_link(right, link + 1), lambda: False)

    return from_link(evaluate(frame, node.left), 0)


def _unary(frame: Frame, node: ast.UnaryOp) -> Any:
    if isinstance(node.op, ast.Not):
        return negated(condition(frame, node.operand))
    return apply_unary(frame.walk, node.op, evaluate(frame, node.operand))


def _conditional(frame: Frame, node: ast.IfExp) -> Any:
    test = condition(frame, node.test)
    return choose(frame, test, lambda: evaluate(frame, node.body), lambda: evaluate(frame, node.orelse))


def _slice(frame: Frame, node: ast.Slice) -> slice:
    return make_slice(slice(*(part and evaluate(frame, part) for part in (node.lower, node.upper, node.step))))


HANDLERS: dict[type[ast.AST], Callable[[Frame, Any], Any]] = {
    ast.Constant: lambda frame, node: adopt(frame.walk, node.value),
    ast.Name: _name,
    ast.Attribute: _attribute,
    ast.Tuple: _tuple,
    ast.List: _tuple,
    ast.Dict: _dict,
    ast.Set: lambda frame, node: python(frame.walk, set, _constants_only(frame, _sequence(frame, node.elts), "a set")),
    ast.ListComp: _comprehension,
    ast.GeneratorExp: _comprehension,
    ast.JoinedStr: lambda frame, node: adopt(frame.walk, "".join(_sequence(frame, node.values))),
    ast.FormattedValue: _formatted,
    ast.Call: _call,
    ast.BinOp: lambda frame, n: apply_binary(frame.walk, n.op, evaluate(frame, n.left), evaluate(frame, n.right)),
    ast.UnaryOp: _unary,
    ast.BoolOp: lambda frame, node: _short_circuit(frame, node.op, node.values, evaluate),
    ast.Compare: _compare,
    ast.IfExp: _conditional,
    ast.Subscript: lambda frame, node: read_item(frame.walk, evaluate(frame, node.value), evaluate(frame, node.slice)),
    ast.Slice: _slice,
}


def assign(frame: Frame, target: ast.expr, value: Any) -> None:
    if isinstance(target, ast.Name):
        frame.assign(target.id, value)
    elif isinstance(target, ast.Subscript):
        write_item(evaluate(frame, target.value), evaluate(frame, target.slice), value)
    elif isinstance(target, ast.Starred):
        assign(frame, target.value, value)
    elif isinstance(target, (ast.Tuple, ast.List)):
        for inner, item in zip(target.elts, _unpacked(frame, target.elts, value)):
            assign(frame, inner, item)
    else:
        fail("an attribute cannot be assigned in a kernel", "Use a variable, or store to a tensor.")


def _unpacked(frame: Frame, targets: Sequence[ast.expr], value: Any) -> Sequence[Any]:
    items = None if isinstance(value, (Traced, *NUMBERS)) or value is None else as_items(frame, value)
    star = next((i for i, target in enumerate(targets) if isinstance(target, ast.Starred)), None)
    if items is None or (len(items) != len(targets) if star is None else len(items) < len(targets) - 1):
        fail(f"{describe(value)} cannot be unpacked into {len(targets)} names", "Write one name for each value.")
    if star is None:
        return items
    rest = len(items) - (len(targets) - star - 1)
    return (*items[:star], items[star:rest], *items[rest:])
