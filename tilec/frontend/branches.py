"""Run-time branches, and the early exits that are built from them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tilec.dtypes import bool_
from tilec.errors import Location
from tilec.frontend.constants import is_constant, python
from tilec.frontend.forms import ABSENT, Fixed, Form, Mismatch, alone, is_open, join, lift, lower
from tilec.frontend.frames import BLOCK_STEPS, FLAGS, LEFT, RESULT, RETURNED, Frame, Partial, Unset, Variables
from tilec.ir.core import Block, Value
from tilec.ir.ops import Constant, If, Live
from tilec.language.reductions import SCALAR_ARITHMETIC
from tilec.language.tracing import Trace, fail
from tilec.language.values import Literal, Span, Tile, Traced, describe, truth

Condition = bool | Tile


def as_condition(frame: Frame, value: Any) -> Condition:
    if isinstance(value, Tile) and value.axes:
        hint = "Choose lane by lane with `tile.where`, join masks with `&`, `|` and `~`, or reduce with `.any()`."
        fail(f"a condition must be a scalar, and this is {describe(value)}", hint)
    if isinstance(value, (Tile, Literal)):
        return truth(value)
    if isinstance(value, Traced):
        fail(f"{describe(value)} is neither true nor false", "For an optional tensor, write `x is not None`.")
    return value if isinstance(value, bool) else python(frame.walk, bool, value)


def negated(condition: Condition) -> Condition:
    return not condition if isinstance(condition, bool) else ~condition


def _select(trace: Trace, condition: Value, a: Value, b: Value) -> Value:
    """Choices between bools become `and` and `or`, which later analyses read as facts."""
    if a.dtype is bool_:
        known_a, known_b = (x.producer.value if isinstance(x.producer, Constant) else None for x in (a, b))
        if b is condition or (known_b is not None and not known_b):
            return trace.apply("and", condition, a)
        if a is condition or known_a:
            return trace.apply("or", condition, b)
    return trace.apply("select", condition, a, b)


def _is_arithmetic(block: Block) -> bool:
    scalars = all(isinstance(op, (*SCALAR_ARITHMETIC, Live)) and not op.results[0].shape for op in block.ops)
    return scalars and not any(value.shape for value in block.yields)


class Fork:
    """Two blocks under a condition, and the values that come out of them."""

    def __init__(self, trace: Trace, condition: Tile) -> None:
        self.trace, self.condition = trace, condition
        self.blocks = Block(), Block()
        self._pending: dict[tuple[int, int], tuple[Any, Any, Form]] = {}

    def send(self, a: Any, b: Any, form: Form) -> tuple[int, int]:
        """Gives a key to the merged value. Equal pairs come out as one object, so that flags can be compared."""
        key = id(a), id(b)
        self._pending.setdefault(key, (a, b, form))
        return key

    def close(self) -> dict[tuple[int, int], Any]:
        trace, merged, carried = self.trace, {}, {}
        for key, (a, b, form) in self._pending.items():
            if isinstance(form, Fixed):
                merged[key] = form.value
            elif isinstance(a, bool) and isinstance(b, bool):
                merged[key] = self.condition if a else ~self.condition
            else:
                carried[key] = a, b, form
        for side, block in enumerate(self.blocks):
            with trace.resume(block):
                block.yields = [value for entry in carried.values() for value in lower(entry[side], entry[2])]
        then, otherwise = self.blocks
        if _is_arithmetic(then) and _is_arithmetic(otherwise):  # It cannot trap, so both sides may run.
            trace.ops += then.ops + otherwise.ops
            results = iter([_select(trace, self.condition.value, a, b) for a, b in zip(then.yields, otherwise.yields)])
        else:
            results = iter(trace.add(If(self.condition.value, then, otherwise)).results)
        return merged | {key: lift(form, results) for key, (_, _, form) in carried.items()}


def choose(frame: Frame, condition: Condition, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
    """The value of one of two expressions. The other has no effect."""
    if isinstance(condition, bool):
        return then() if condition else otherwise()
    fork, values = Fork(frame.trace, condition), []
    for block, side in zip(fork.blocks, (then, otherwise)):
        with frame.trace.resume(block):
            values.append(side())
    try:
        form = join(values[0], values[1], promoting=True)
    except Mismatch as mismatch:
        fail(f"a value is chosen at run time, but {mismatch.cause}", mismatch.hint)
    key = fork.send(values[0], values[1], form)
    return fork.close()[key]


def branch(frame: Frame, condition: Condition, then: Callable[[], None], otherwise: Callable[[], None]) -> None:
    """Runs one of two lists of statements, and merges the variables that they leave."""
    if isinstance(condition, bool):
        return then() if condition else otherwise()
    fork, before, sides = Fork(frame.trace, condition), frame.variables, []
    places: list[dict[str, Location]] = []
    for block, side in zip(fork.blocks, (then, otherwise)):
        frame.variables = dict(before)
        with frame.trace.resume(block):
            side()
        sides.append(frame.variables)
        places.append(dict(frame.retyped))
    frame.variables, sent = {}, {}
    frame.walk.spend(BLOCK_STEPS + len(before) // 4)
    for name in sides[0] | sides[1]:
        if sides[0].get(name, ABSENT) is sides[1].get(name, ABSENT):
            frame.variables[name] = sides[0][name]
            continue
        if name in places[0] and _holds_inner_span(sides[0].get(name)):  # Blame the side that made it.
            frame.retyped[name] = places[0][name]
        a, b, form, fault = _merge(frame, name, sides, before.get(name, ABSENT))
        if form:
            sent[name] = fork.send(a, b, form), fault
        else:
            frame.variables[name] = fault
    merged = fork.close()
    for name, (key, fault) in sent.items():
        frame.variables[name] = Partial(merged[key], fault) if fault else merged[key]
    return None


def _holds_inner_span(value: Any) -> bool:
    return isinstance(value, Tile) and any(isinstance(axis, Span) and not is_open(axis) for axis in value.axes)


def _merge(frame: Frame, name: str, sides: list[Variables], before: Any) -> tuple[Any, Any, Form | None, Unset | None]:
    """A variable's two values, their form if it can be used at all, and its fault on some path."""
    place = frame.retyped.get(name)
    if name == RESULT:
        a, b = (side.get(name, ABSENT) for side in sides)
        try:
            return a, b, join(a, b, promoting=True), None
        except Mismatch as mismatch:
            raise mismatch.fault(name, "branch", place).error(place or frame.trace.location) from None
    values, fault = [], None
    for side in sides:
        value = (
            side.get(name)
            if name in side
            else Unset(
                f"`{name}` may be unset here, as only one side of a run-time branch assigns it",
                "Give it a value before the branch.",
            )
        )
        if isinstance(value, (Unset, Partial)):
            reason = value if isinstance(value, Unset) else value.fault
            if isinstance(value, Unset) and side[LEFT] is not True:
                return None, None, None, reason
            fault = fault if side[RETURNED] is True else fault or reason
            value = ABSENT if isinstance(value, Unset) else value.value
        values.append(value)
    a, b = values
    going_on = [value for value, side in zip(values, sides) if side[LEFT] is not True]
    returned = name not in FLAGS and any(side[RETURNED] is True for side in sides)
    try:
        # What a path that has returned holds does not matter, so a constant on the other stays a constant.
        if returned and going_on and (going_on[0] is before or is_constant(frame.walk, going_on[0])):
            a, b = (ABSENT if side[RETURNED] is True else value for value, side in zip(values, sides))
            return a, b, Fixed(going_on[0]), fault
        if a is ABSENT and b is ABSENT:
            return a, b, None, fault or Unset(f"`{name}` is unset here", "Assign it first.")
        return a, b, join(a, b), fault
    except Mismatch as mismatch:
        reason = mismatch.fault(name, "branch", place)
    if len(going_on) != 1:
        return a, b, None, reason
    a, b = (ABSENT if side[LEFT] is True else value for value, side in zip(values, sides))
    try:
        return a, b, alone(going_on[0]), fault if returned else reason
    except Mismatch:
        return a, b, None, reason


def unless_left(frame: Frame, statements: Callable[[], None]) -> None:
    """Runs statements on the paths that have met no continue, break or return."""
    left = frame.variables[LEFT]

    def skip() -> None:
        frame.variables.update({flag: True for flag in FLAGS if frame.variables[flag] is left})

    def go_on() -> None:
        whole = {name: value.value if isinstance(value, Partial) else value for name, value in frame.variables.items()}
        frame.variables = whole | dict.fromkeys(FLAGS, False)
        frame.variables.pop(RESULT, None)
        statements()

    branch(frame, left, skip, statements if left is False else go_on)


def rejoin(frame: Frame, still_left: str) -> None:
    """Paths that left early come back here, apart from those with the flag `still_left`."""
    variables = frame.variables
    if variables[LEFT] is not variables[still_left]:
        variables.update({name: value.fault for name, value in variables.items() if isinstance(value, Partial)})
    for flag in FLAGS[: FLAGS.index(still_left)]:
        variables[flag] = variables[still_left]
