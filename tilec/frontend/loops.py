"""Loops: unrolled, run-time, and the grid."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from tilec.dtypes import i64
from tilec.errors import CompileError
from tilec.frontend.branches import Condition, branch, choose, negated, rejoin, unless_left
from tilec.frontend.carries import first_guess, next_guess, settled
from tilec.frontend.forms import ABSENT, Form, Mismatch, alone, lift, lower, same_form, types_of
from tilec.frontend.frames import (
    BLOCK_STEPS,
    BROKE,
    FLAGS,
    LEFT,
    RESULT,
    RETURNED,
    Checkpoint,
    Frame,
    Partial,
    Unset,
    Variables,
)
from tilec.ir.core import Block, Value
from tilec.ir.ops import For, Grid, While
from tilec.ir.types import TileType
from tilec.language import limits
from tilec.language.grids import GridAxes, Segments
from tilec.language.spans import Series, check_unroll
from tilec.language.tracing import LimitError, fail
from tilec.language.values import Tile, as_index, as_tile

INDEX = TileType((), i64)
GUESSES = 12  # at the types of a loop's variables, beyond one for each
# A `while` on constants is unrolled, as far as this many ops or steps. Past that it is a run-time loop.
WHILE_OPERATIONS, WHILE_STEPS = 2000, 30_000

Trip = Callable[[Any], None]  # assigns an item to the loop's target, and runs the body


@lru_cache(maxsize=256)
def stored_names(*nodes: ast.AST) -> list[str]:
    names = (inner for node in nodes for inner in ast.walk(node) if isinstance(inner, ast.Name))
    return list(dict.fromkeys(name.id for name in names if isinstance(name.ctx, ast.Store)))


def forget_target(frame: Frame, node: ast.For) -> None:
    for name in stored_names(node.target):
        cause = f"`{name}` is the variable of the loop at line {node.lineno}, which has ended"
        frame.variables[name] = Unset(cause, "Copy it to another variable inside the loop, or assign it again.")


def unrolled_for(frame: Frame, items: Sequence[Any], trip: Trip) -> None:
    walk, outer = frame.walk, frame.walk.unrolled
    check_unroll(len(items))
    walk.unrolled *= len(items)
    if walk.unrolled > limits.NESTED_UNROLL_TRIPS:
        cause = f"nested unrolled loops make {walk.unrolled:,} trips, and the limit is {limits.NESTED_UNROLL_TRIPS:,}"
        raise LimitError(cause, frame.trace.location, "Use `range` for one of them, which makes a run-time loop.")
    for item in items:
        if frame.variables[BROKE] is not True:
            unless_left(frame, lambda: trip(item))  # noqa: B023 (it is called at once)
            rejoin(frame, BROKE)
    rejoin(frame, RETURNED)
    walk.unrolled = outer


@dataclass
class Body:
    """A run-time loop's body, built but not yet in an op."""

    block: Block  # its arguments are the trip, then the carried values
    forms: dict[str, Form]  # of the variables that it carries or hands out
    faults: dict[str, Unset]
    initial: Variables
    end: Variables
    again: Condition  # whether to go on, apart from any count


def _guess_body(frame: Frame, forms: dict[str, Form], run: Callable[[Tile], Condition]) -> Body:
    before, start, faults = frame.variables, Checkpoint(frame), dict[str, Unset]()
    for attempt in range(GUESSES + len(forms)):
        frame.walk.spend(BLOCK_STEPS + len(before) // 4)
        start.restore()
        with frame.trace.block([INDEX, *(type_ for form in forms.values() for type_ in types_of(form))]) as block:
            args = iter(block.args[1:])
            entry = {name: lift(form, args) for name, form in forms.items()}
            frame.variables |= entry | faults
            again = run(Tile(block.args[0]))
        end, better = frame.variables, {}
        for name, form in forms.items():
            try:
                if isinstance(end[name], Unset):
                    faults[name] = end[name]
                else:
                    better[name] = next_guess(form, before[name], entry[name], _whole(end[name]), attempt == 0)
            except Mismatch as mismatch:  # This is an error only if the next trip, or what follows, reads it.
                faults[name] = mismatch.fault(name, "loop", frame.retyped.get(name))
        if _stable(forms, better):
            better = {name: settled(form, before[name]) for name, form in better.items()}
        if _stable(forms, better):
            return Body(block, forms, faults, dict(before), end, again)
        forms = better
    fail("the types of this loop's variables do not settle", "Give each a type first: `tile.zeros((), f32)`.")


def _whole(value: Any) -> Any:
    return value.value if isinstance(value, Partial) else value


def _stable(forms: dict[str, Form], better: dict[str, Form]) -> bool:
    return len(forms) == len(better) and all(map(same_form, forms.values(), better.values()))


def _build_body(frame: Frame, node: ast.For | ast.While, run: Callable[[Tile], Condition], surely_runs: bool) -> Body:
    start, before = Checkpoint(frame), frame.variables
    targets = stored_names(node.target) if isinstance(node, ast.For) else []
    assigned = [name for name in stored_names(*node.body) if name not in targets]
    carried = [name for name in assigned if name in before and not isinstance(before[name], Unset)]
    hopeful = {name: first_guess(before[name]) for name in carried}
    try:
        body = _guess_body(frame, hopeful, run)
    except CompileError as error:
        # A number that the body only seems to change may be needed as a constant.
        cautious = {name: first_guess(before[name], numbers_change=False) for name in carried}
        if isinstance(error, LimitError) or _stable(hopeful, cautious):
            raise
        start.restore()
        try:
            body = _guess_body(frame, cautious, run)
        except CompileError as second:
            lines = [fault.location.chain()[-1].line if fault.location else 0 for fault in (error, second)]
            raise (second if lines[1] > lines[0] else error) from None
    frame.variables = dict(before)
    for name in (name for name in assigned if name in body.end and name not in carried):
        value, cause = body.end[name], f"`{name}` may be unset here, as the loop at line {node.lineno} may not reach it"
        body.faults[name] = value if isinstance(value, Unset) else Unset(cause, "Give it a value before the loop.")
        if surely_runs and not isinstance(value, (Unset, Partial)) and frame.last_use[name] > (node.end_lineno or 0):
            try:
                _hand_out(body, name, ABSENT)
            except Mismatch as mismatch:
                body.faults[name] = mismatch.fault(name, "loop", frame.retyped.get(name))
    if RESULT in body.end:
        try:
            _hand_out(body, RESULT, ABSENT)
        except Mismatch as mismatch:
            raise mismatch.fault(RESULT, "loop", None).error(frame.retyped[RESULT]) from None
        _hand_out(body, RETURNED, False)
    return body


def _hand_out(body: Body, name: str, initial: Any) -> None:
    """Carries a value that no trip reads, for the sake of what follows the loop."""
    form = first_guess(initial) if name == RETURNED else alone(body.end[name])
    body.forms[name], body.initial[name] = form, initial
    body.block.args += [Value(type_) for type_ in types_of(form)]
    body.faults.pop(name, None)


def _carried(forms: dict[str, Form], variables: Variables) -> list[Value]:
    return [value for name, form in forms.items() for value in lower(_whole(variables[name]), form)]


def _finish(frame: Frame, body: Body, results: Sequence[Value]) -> None:
    values = iter(results)
    frame.variables |= {name: lift(form, values) for name, form in body.forms.items()} | body.faults
    frame.variables |= {name: body.end[name].fault for name in body.forms if isinstance(body.end[name], Partial)}
    frame.variables[LEFT] = frame.variables[BROKE] = frame.variables[RETURNED]


def run_time_for(frame: Frame, node: ast.For, series: Series, trip: Trip) -> None:
    def run(number: Tile) -> Condition:
        trip(series.item(number))
        rejoin(frame, BROKE)
        return negated(frame.variables[BROKE])

    trace, count = frame.trace, as_index(series.count, "a count of trips")
    body = _build_body(frame, node, run, isinstance(series.count, int) and series.count > 0)
    initial = _carried(body.forms, body.initial)
    with trace.resume(body.block) as block:
        block.yields = _carried(body.forms, body.end)
        if body.again is not True:
            following = Tile(block.args[0]) + 1
            block.yields[:0] = [((following < count) & body.again).value, following.value]
    if body.again is True:
        results = trace.add(For(count.value, tuple(initial), block)).results
    else:
        results = trace.add(While((count > 0).value, (as_tile(0).value, *initial), block)).results[1:]
    _finish(frame, body, results)


def _unrolled_while(frame: Frame, test: Callable[[], Condition], statements: Callable[[], None]) -> bool:
    """Runs a `while` whose condition is true now, and says whether it ended on constants alone."""
    walk = frame.walk
    last_op, last_step = walk.trace.built + WHILE_OPERATIONS, walk.steps + WHILE_STEPS
    for _ in range(limits.UNROLL_TRIPS):
        statements()
        rejoin(frame, BROKE)
        again = negated(frame.variables[BROKE])
        again = test() if again is True else again
        if again is False:
            rejoin(frame, RETURNED)
            return True
        if again is not True or walk.trace.built > last_op or walk.steps > last_step:
            break
    return False


def while_loop(frame: Frame, node: ast.While, test: Callable[[], Condition], statements: Callable[[], None]) -> None:
    first = test()
    if first is False:
        return
    start = Checkpoint(frame)
    try:
        if first is True and _unrolled_while(frame, test, statements):
            return
    except CompileError as error:
        if not isinstance(error, LimitError):
            start.restore()
            with suppress(CompileError):  # The fault may be one that only a constant has, such as an index of -1.
                return _run_time_while(frame, node, first, test, statements)
        raise
    start.restore()
    _run_time_while(frame, node, first, test, statements)


def _run_time_while(
    frame: Frame, node: ast.While, first: Condition, test: Callable[[], Condition], statements: Callable[[], None]
) -> None:
    endless = False

    def retest() -> Condition:
        nonlocal endless
        ended = frame.variables
        frame.variables = {name: _whole(value) for name, value in ended.items()}
        condition, frame.variables = test(), ended
        endless = condition is True and first is True
        return condition

    def run(number: Tile) -> Condition:
        statements()
        rejoin(frame, BROKE)
        return choose(frame, negated(frame.variables[BROKE]), retest, lambda: False)

    body = _build_body(frame, node, run, first is True)
    if body.again is True:
        fail("this loop never ends once it starts", "Change its condition inside it, or leave it with `break`.")
    initial = _carried(body.forms, body.initial)
    with frame.trace.resume(body.block) as block:
        block.yields = [as_tile(body.again).value, *_carried(body.forms, body.end)]
    del block.args[0]
    _finish(frame, body, frame.trace.add(While(as_tile(first).value, tuple(initial), block)).results)
    if endless and body.end[BROKE] is body.end[RETURNED]:  # Only a return leaves it.
        frame.variables |= dict.fromkeys(FLAGS, True)


def grid_loop(frame: Frame, grid: GridAxes, trip: Trip) -> None:
    trace = frame.trace
    if frame.caller or len(trace.regions) > 1:
        hint = "A kernel has one grid loop, in its own body. Inside it, loop with `range` or `tile.tiles`."
        fail("`tile.grid` cannot be inside a helper, a run-time loop or branch, or another grid", hint)
    counts, before = grid.counts(), frame.variables
    frame.variables = dict(before)
    with trace.block([INDEX] * len(counts)) as body:
        trace.in_grid = True
        items: list[Any] = []
        used: Condition = True
        for axis, index in zip(grid.axes, map(Tile, body.args)):
            item, filled = axis.locate(index) if isinstance(axis, Segments) else (axis.item(index), None)
            used = used if filled is None else filled if used is True else filled & used
            items.append(item)

        def program() -> None:
            outer = dict(frame.variables)
            trip(items[0] if len(items) == 1 else tuple(items))
            frame.variables = outer

        branch(frame, used, program, lambda: None)
    trace.in_grid, frame.variables, frame.walk.grid = False, before, trace.location
    trace.add(Grid(tuple(count.value for count in counts), body))
