"""Runs statements, and inlines helpers."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from tilec.errors import Location
from tilec.frontend import loops
from tilec.frontend.branches import branch, unless_left
from tilec.frontend.calls import as_items, as_series
from tilec.frontend.constants import adopt, is_constant, python
from tilec.frontend.expressions import assign, condition, evaluate, refuse_construct
from tilec.frontend.forms import same
from tilec.frontend.frames import BLOCK_STEPS, BROKE, FLAGS, LEFT, RESULT, Frame, Walk
from tilec.frontend.operators import apply_binary, read_item, write_item
from tilec.language import limits
from tilec.language.grids import GridAxes, Segments
from tilec.language.helpers import Func
from tilec.language.source import syntax_tree
from tilec.language.spans import Series
from tilec.language.tracing import LimitError, fail


def execute(frame: Frame, statements: Sequence[ast.stmt]) -> None:
    for done, node in enumerate(statements, 1):
        outer = frame.visit(node.lineno)
        if frame.walk.grid and not isinstance(node, ast.Pass):
            hint = "Move this into the grid loop; or write a second kernel, and launch both from a `@tile.op`."
            fail(f"nothing can follow the kernel's one grid loop, which is at line {frame.walk.grid.line}", hint)
        handler = HANDLERS.get(type(node))
        handler(frame, node) if handler else refuse_construct(node)
        left = frame.variables[LEFT] is not False
        if left and statements[done:]:
            unless_left(frame, lambda: execute(frame, statements[done:]))  # noqa: B023 (it is called at once)
        frame.leave(outer)
        if left:
            return


def _assign(frame: Frame, node: ast.Assign | ast.AnnAssign) -> None:
    if node.value:
        value = evaluate(frame, node.value)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            assign(frame, target, value)


def _augmented(frame: Frame, node: ast.AugAssign) -> None:
    walk, target = frame.walk, node.target
    if isinstance(target, ast.Subscript):
        base, subscript = evaluate(frame, target.value), evaluate(frame, target.slice)
        old = read_item(walk, base, subscript)
        write_item(base, subscript, apply_binary(walk, node.op, old, evaluate(frame, node.value)))
    else:
        assign(frame, target, apply_binary(walk, node.op, evaluate(frame, target), evaluate(frame, node.value)))


def _if(frame: Frame, node: ast.If) -> None:
    branch(frame, condition(frame, node.test), lambda: execute(frame, node.body), lambda: execute(frame, node.orelse))


def _loop_body(frame: Frame, node: ast.For | ast.While, kind: str) -> None:
    frame.loops.append(kind)
    execute(frame, node.body)
    frame.loops.pop()


def _refuse_else(node: ast.For | ast.While) -> None:
    if node.orelse:
        fail("a loop's `else` is not part of the tile language", "Set a flag before the `break`, and test it after.")


def _for(frame: Frame, node: ast.For) -> None:
    _refuse_else(node)
    iterable = as_series(evaluate(frame, node.iter))

    def trip(item: Any) -> None:
        assign(frame, node.target, item)
        _loop_body(frame, node, "grid" if isinstance(iterable, GridAxes) else "loop")
        loops.forget_target(frame, node)

    if isinstance(iterable, GridAxes):
        loops.grid_loop(frame, iterable, trip)
    elif isinstance(iterable, Segments):
        fail("`tile.segments` is an axis of the grid", "Write `for b, span in tile.grid(tile.segments(...))`.")
    elif isinstance(iterable, Series):
        loops.run_time_for(frame, node, iterable, trip)
    else:
        loops.unrolled_for(frame, as_items(frame, iterable), trip)
    loops.forget_target(frame, node)


def _while(frame: Frame, node: ast.While) -> None:
    _refuse_else(node)
    loops.while_loop(frame, node, lambda: condition(frame, node.test), lambda: _loop_body(frame, node, "loop"))


def _break(frame: Frame, node: ast.Break) -> None:
    if frame.loops[-1] == "grid":
        fail("programs are independent, so `break` cannot stop the grid", "End this program with `continue`.")
    frame.variables |= {LEFT: True, BROKE: True}


def _give(frame: Frame, value: Any) -> None:
    frame.assign(RESULT, value)
    frame.variables |= dict.fromkeys(FLAGS, True)


def _return(frame: Frame, node: ast.Return) -> None:
    if not frame.caller:
        fail("only a helper can `return`", "Store results in an `Out` tensor; end a program early with `continue`.")
    _give(frame, evaluate(frame, node.value) if node.value else None)


def _assert(frame: Frame, node: ast.Assert) -> None:
    holds = condition(frame, node.test)
    if not isinstance(holds, bool):
        hint = "Use `tile.require` on dims and scalars before the grid, or `tile.check` on data inside it."
        fail("`assert` is checked at compile time, so it takes only constants", hint)
    if not holds:
        message = f": {python(frame.walk, str, evaluate(frame, node.msg))}" if node.msg else ""
        fail(f"the assertion `{ast.unparse(node.test)}` is false{message}", "Launch with constants that meet it.")


HANDLERS: dict[type[ast.AST], Callable[[Frame, Any], Any]] = {
    ast.Assign: _assign,
    ast.AnnAssign: _assign,
    ast.AugAssign: _augmented,
    ast.Expr: lambda frame, node: evaluate(frame, node.value),
    ast.If: _if,
    ast.For: _for,
    ast.While: _while,
    ast.Break: _break,
    ast.Continue: lambda frame, node: frame.variables.update({LEFT: True}),
    ast.Return: _return,
    ast.Assert: _assert,
    ast.Pass: lambda frame, node: None,
}


def inline(walk: Walk, helper: Func, args: Sequence[Any], keywords: dict[str, Any]) -> Any:
    function = helper.function
    walk.captures.body(function)
    frame = Frame(walk, function, syntax_tree(function), walk.trace.location)
    walk.spend(BLOCK_STEPS)
    signature = inspect.signature(function, follow_wrapped=False)
    try:
        bound = signature.bind(*args, **keywords)
    except TypeError as error:
        fail(
            f"`{function.__name__}` cannot be called like this: {error}",
            f"It takes ({', '.join(signature.parameters)}).",
        )
    given = set(bound.arguments)
    bound.apply_defaults()
    arguments = {name: value if name in given else adopt(walk, value) for name, value in bound.arguments.items()}
    frame.variables |= arguments
    frame.constants = [value if is_constant(walk, value) else _outline(value) for value in arguments.values()]
    _check_recursion(walk, frame)
    walk.frames.append(frame)
    execute(frame, frame.tree.body)
    outer = frame.visit(frame.tree.end_lineno or frame.tree.lineno)
    unless_left(frame, lambda: _give(frame, None))
    frame.leave(outer)
    walk.frames.pop()
    return frame.variables[RESULT]


def _outline(value: Any) -> Any:
    """What a helper can know at compile time about a run-time argument."""
    if isinstance(value, tuple):
        return tuple(map(_outline, value))
    return repr(value), getattr(value, "ndim", None)


def _check_recursion(walk: Walk, frame: Frame) -> None:
    name, here = frame.function.__name__, walk.trace.location
    earlier = [outer for outer in walk.frames if outer.function is frame.function]
    place = Location(here.file, here.line, earlier[0].caller) if earlier else here
    run_time = [outer for outer in earlier if outer.control_depth < frame.control_depth]
    walk.spend(len(run_time))
    if any(same(tuple(outer.constants), tuple(frame.constants)) for outer in run_time):
        cause = f"`{name}` calls itself with the same constants, so inlining it would never end"
        raise LimitError(cause, place, "A helper may recurse only on constants. Write a `while` loop.")
    if len(walk.frames) > limits.CALL_DEPTH:
        cause = f"helpers are nested over {limits.CALL_DEPTH} deep at `{name}`"
        raise LimitError(cause, place, "End the recursion on a constant sooner, or write a loop.")
