"""Conditions on a launch, and debugging."""

from __future__ import annotations

import sys
from typing import Any

from tilec.errors import ArgumentError, Location
from tilec.ir.host import host_expression
from tilec.ir.ops import Check, Print, Require
from tilec.language.reductions import reduce_all
from tilec.language.shapes import pad
from tilec.language.tracing import ACTIVE, current, fail, require_grid
from tilec.language.values import Traced, as_tile, describe, truth


def require(*conditions: Any) -> None:
    """Conditions on dims, constants and run-time scalars that each launch checks, and the compiler may rely on.

    tile.require(H % HK == 0, scale > 0)
    """
    trace = ACTIVE.get()
    if trace is None:  # In a `@tile.op` the conditions are Python's own.
        if not all(conditions):
            caller = sys._getframe(1)
            place = Location(caller.f_code.co_filename, caller.f_lineno)
            raise ArgumentError(f"{place}: `{place.text}` does not hold")
        return
    for condition, quote in zip(conditions, trace.quotes + [""] * len(conditions)):
        text = quote if len(trace.quotes) == len(conditions) else trace.location.text
        if isinstance(condition, (int, float, str)) and condition:
            continue
        if len(trace.regions) > 1 and (isinstance(condition, Traced) or len(trace.regions) > 1 + trace.in_grid):
            hint = "Move it before `tile.grid`, joining conditions with `or`; or use `tile.check`."
            fail("`require` is checked before the launch, so it cannot be in the grid or a run-time branch", hint)
        if isinstance(condition, (int, float, str)):
            raise ArgumentError(f"{trace.location}: the kernel requires `{text}`, which does not hold")
        holds = truth(condition).value
        if host_expression(holds) is None:
            hint = "Use only dims, constants and run-time scalars; test a tensor's contents with `tile.check`."
            fail(f"`{text}` cannot be known before the launch", hint)
        current().add(Require(holds, text))


def check(condition: Any, message: str = "a check failed") -> None:
    """Stops the launch unless the condition holds in every live lane: `tile.CheckError`, or a trap on a GPU."""
    if not isinstance(message, str):
        fail(f"the message must be a constant string, and this is {describe(message)}", "Show values by `tile.print`.")
    require_grid("`tile.check`")
    current().add(Check(reduce_all(as_tile(condition)).value, message))


def print_values(label: str, *values: Any) -> None:
    """`tile.print(label, *values)`: prints scalars and tiles as each program runs. Dead lanes show as zero."""
    if not isinstance(label, str):
        fail(f"the label must be a constant string, and this is {describe(label)}", 'Write `tile.print("x", x)`.')
    require_grid("`tile.print`")
    current().add(Print(label, tuple(pad(as_tile(value), 0).value for value in values)))
