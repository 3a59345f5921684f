"""Calls: of the language's functions, of helpers, of Python's builtins, and of anything else on constants."""

from __future__ import annotations

import ast
import builtins
import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Any

from tilec import language
from tilec.dtypes import DType, f32, f64, i64
from tilec.frontend.branches import as_condition
from tilec.frontend.constants import is_constant, leaves, python
from tilec.frontend.frames import Frame
from tilec.frontend.operators import apply_binary
from tilec.language.helpers import Func
from tilec.language.mathematics import maximum, minimum, to
from tilec.language.spans import Index, Series, run_time_range
from tilec.language.tensors import Tensor
from tilec.language.tracing import fail
from tilec.language.values import Span, Tile, Traced, as_index, as_tile, describe, keep_literal, unary

NO_PLACE_IN_A_KERNEL = (print, input, open, exec, eval, breakpoint, setattr, delattr, globals, locals, vars)


def call(frame: Frame, function: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
    walk = frame.walk
    if isinstance(function, Func):
        return function(*args, **keywords)
    if isinstance(function, (Traced, DType)) or not callable(function):
        hint = f"Convert with `x.to({function})`." if isinstance(function, DType) else "Remove the parentheses."
        fail(f"{describe(function)} cannot be called", hint)
    name = getattr(function, "__name__", type(function).__name__)
    module = str(getattr(function, "__module__", ""))
    if module == "tilec.language.signature" or module.startswith("tilec.runtime.") or function is language.func:
        fail(f"`{name}` belongs outside a kernel", "Kernels are declared, and launched, by the host or a `@tile.op`.")
    if module.startswith("tilec.language."):
        result = _checked_call(name, function, args, keywords)
        leaves(walk, result)
        return result
    builtin = getattr(builtins, name, None) is function
    if builtin and function in NO_PLACE_IN_A_KERNEL:
        fail(f"Python's `{name}` cannot be used in a kernel", "To see values, use `tile.print(label, x)`.")
    constant = is_constant(walk, (*args, *keywords.values()))
    if builtin and name in STRUCTURAL:
        return _checked_call(name, STRUCTURAL[name], [frame, *args], keywords)
    if builtin and name in NUMERIC and not constant:
        return _checked_call(name, NUMERIC[name], [frame, *args], keywords)
    if not constant:
        hint = "Decorate your own function with `@tile.func`; or use the operators and methods of tiles."
        hint = f"Use `tile.{name}`." if name in language.__all__ else hint
        fail(f"`{name}` is a Python function, which cannot take run-time values", hint)
    walk.captures.reachable(function, *args, *keywords.values())
    return python(walk, function, *args, **keywords)


def _checked_call(name: str, function: Callable[..., Any], args: list[Any], keywords: dict[str, Any]) -> Any:
    try:
        return function(*args, **keywords)
    except OverflowError:
        fail(f"a constant is too large for `{name}`", "Use a smaller number.")
    except TypeError:
        signature = inspect.signature(function)
        try:
            signature.bind(*args, **keywords)
        except TypeError as error:
            usage = ", ".join(p.name for p in signature.parameters.values() if p.name != "frame")
            fail(f"`{name.removeprefix('reduce_')}` cannot be called like this: {error}", f"It takes ({usage}).")
        raise


def as_series(iterable: Any) -> Any:
    return run_time_range(iterable.start, iterable.stop, iterable.step) if isinstance(iterable, range) else iterable


def as_items(frame: Frame, iterable: Any) -> tuple[Any, ...]:
    """The items of something whose length is known now."""
    if isinstance(iterable, Traced):
        hint = "Loop over `range`, `tile.tiles`, `tile.static_range` or a tuple; index a tile with constants."
        fail(f"{describe(iterable)} has no items at compile time", hint)
    if not isinstance(iterable, Iterable):
        fail(f"{describe(iterable)} has no items", "Give a tuple, or for a loop `range(n)`.")
    return iterable if isinstance(iterable, tuple) else python(frame.walk, iter, iterable)


@dataclass(eq=False, repr=False)
class Derived(Series):
    """A run-time series that `enumerate` or `reversed` made from another."""

    count: Index
    make: Callable[[Index], Any]

    def __repr__(self) -> str:
        return "a run-time sequence"

    def item(self, trip: Index) -> Any:
        return self.make(trip)


def _range(frame: Frame, *bounds: Any) -> Any:
    if 1 <= len(bounds) <= 3 and all(isinstance(bound, int) for bound in bounds) and bounds[2:] != (0,):
        return range(*bounds)
    return run_time_range(*bounds)


def _enumerate(frame: Frame, iterable: Any, start: Any = 0) -> Any:
    series = as_series(iterable)
    if isinstance(series, Series):
        return Derived(series.count, lambda trip: (as_index(start, "a start") + trip, series.item(trip)))
    return tuple((apply_binary(frame.walk, ast.Add(), start, i), x) for i, x in enumerate(as_items(frame, iterable)))


def _reversed(frame: Frame, iterable: Any) -> Any:
    if isinstance(iterable, Series):
        return Derived(iterable.count, lambda trip: iterable.item(iterable.count - 1 - trip))
    return (iterable if isinstance(iterable, range) else as_items(frame, iterable))[::-1]


def _zip(frame: Frame, *iterables: Any, strict: bool = False) -> Any:
    columns = [as_items(frame, iterable) for iterable in iterables]
    leaves(frame.walk, tuple(columns))
    return python(frame.walk, zip, *columns, strict=strict)


def _len(frame: Frame, thing: Any) -> Any:
    if isinstance(thing, Series):
        return maximum(thing.count, 0)
    if not isinstance(thing, Traced):
        return python(frame.walk, len, thing)
    shape = thing.axes if isinstance(thing, Tile) else thing.shape if isinstance(thing, Tensor) else ()
    if not shape or isinstance(shape[0], Span):
        fail(f"{describe(thing)} has no `len`", "A span has a capacity, `.size`, and `.stop - .start` live lanes.")
    return shape[0]


def _tuple(frame: Frame, iterable: Any = ()) -> tuple[Any, ...]:
    return as_items(frame, iterable)


def _isinstance(frame: Frame, thing: Any, kinds: Any) -> bool:
    return python(frame.walk, isinstance, thing, kinds)


def _slice(frame: Frame, *bounds: Any) -> slice:
    return make_slice(python(frame.walk, slice, *bounds))


def make_slice(made: slice) -> slice:
    for bound in (made.start, made.stop, made.step):
        if bound is not None and not isinstance(bound, int):
            hint = "For a run-time range, index the tensor with `tile.span(start, stop, size)`."
            fail(f"the bounds of a slice must be constant integers, and this is {describe(bound)}", hint)
    return made


def _extreme(pick: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def extreme(frame: Frame, first: Any, *others: Any) -> Any:
        if not others and not isinstance(first, tuple):
            fail("`min` and `max` take two or more values", "For a tile's own extreme use `x.min()` or `x.max()`.")
        return reduce(pick, (first, *others) if others else first)

    return extreme


def _scalar(thing: Any, name: str) -> Tile:
    if as_tile(thing).axes:
        fail(f"`{name}` takes a scalar, and this is {describe(thing)}", "Convert a tile with `.to(dtype)`.")
    return as_tile(thing)


def _sum(frame: Frame, items: Any, start: Any = 0) -> Any:
    if not isinstance(items, tuple):
        fail(f"Python's `sum` takes a tuple, and this is {describe(items)}", "Sum a tile with `x.sum(axis)`.")
    return reduce(lambda a, b: apply_binary(frame.walk, ast.Add(), a, b), items, start)


# These look at the structure of their arguments, whatever that holds.
STRUCTURAL: dict[str, Callable[..., Any]] = {
    "range": _range,
    "enumerate": _enumerate,
    "reversed": _reversed,
    "zip": _zip,
    "len": _len,
    "tuple": _tuple,
    "list": _tuple,
    "isinstance": _isinstance,
    "slice": _slice,
}
# These are Python's own on constants.
NUMERIC: dict[str, Callable[..., Any]] = {
    "min": _extreme(minimum),
    "max": _extreme(maximum),
    "abs": lambda frame, x: keep_literal(unary("abs", x), x),
    "int": lambda frame, x: _scalar(x, "int").to(i64),
    "float": lambda frame, x: x if _scalar(x, "float").dtype is f64 else to(x, f32),
    "bool": lambda frame, x: as_condition(frame, x),
    "sum": _sum,
    "pow": lambda frame, a, b: apply_binary(frame.walk, ast.Pow(), a, b),
    "divmod": lambda frame, a, b: tuple(apply_binary(frame.walk, op, a, b) for op in (ast.FloorDiv(), ast.Mod())),
}
