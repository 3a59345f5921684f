"""What a kernel read from outside itself, so that a launch can tell when any of it has changed."""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable, Mapping
from operator import is_
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from tilec.dtypes import DType
from tilec.generated import Source
from tilec.language.helpers import Func
from tilec.language.signature import Symbol

MISSING: Any = object()
IMMUTABLE = (int, float, complex, str, bytes, range, type(None), DType, Symbol, np.generic, np.dtype)
LIBRARIES = sys.stdlib_module_names | {"numpy", "ml_dtypes", "tilec"}


def _contents(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return MISSING


def _equal(now: Any, then: Any) -> bool:
    """For attributes that are made afresh on each read: methods, and numbers that properties compute."""
    if type(now) is not type(then):
        return False
    if isinstance(then, MethodType):
        return bool(now == then)
    if isinstance(then, (tuple, list)):
        return len(now) == len(then) and all(a is b or _equal(a, b) for a, b in zip(now, then))
    return isinstance(then, (int, float, str, np.generic)) and repr(now) == repr(then)


def _names(code: CodeType) -> list[str]:
    return [
        *code.co_names,
        *(name for inner in code.co_consts if isinstance(inner, CodeType) for name in _names(inner)),
    ]


def _is_library(thing: Any) -> bool:
    module = thing.__name__ if isinstance(thing, ModuleType) else getattr(thing, "__module__", None)
    return isinstance(module, str) and module.partition(".")[0] in LIBRARIES


class Captures:
    """Reads names, cells and attributes, and remembers what they held."""

    def __init__(self) -> None:
        self._names: list[tuple[Mapping[str, Any], str, Any]] = []
        self._bodies: list[tuple[FunctionType, CodeType, Any]] = []  # each function's code and defaults
        self._tests: list[Callable[[], bool]] = []  # each says whether something is as it was
        self._seen: dict[Hashable, Any] = {}  # holds each object, so that its id is not reused

    def test(self) -> Callable[[], bool]:
        """A function that says whether anything is different now. Each launch calls it, so it has no loop."""
        source = Source([])
        for space, name, value in self._names:
            now = f"{source.value(space)}.get({source.value(name)}, {source.value(MISSING)})"
            source.add(f"if {now} is not {source.value(value)}: return True")
        for body in self._bodies:
            function, code, defaults = map(source.value, body)
            replaced = f"{function}.__code__ is not {code} or {function}.__defaults__ is not {defaults}"
            source.add(f"if {replaced}: return True")
        source.add(*(f"if not {source.value(holds)}(): return True" for holds in self._tests), "return False")
        return source.function()

    def _first(self, thing: Any, aspect: str) -> bool:
        key = id(thing), aspect
        new = key not in self._seen
        self._seen[key] = thing
        return new

    def name(self, space: Mapping[str, Any], name: str) -> Any:
        value = space.get(name, MISSING)
        if self._first(space, name):
            self._names.append((space, name, value))
        return value

    def cell(self, cell: CellType) -> Any:
        value = _contents(cell)
        if self._first(cell, "cell"):
            self._tests.append(lambda: _contents(cell) is value)
        return value

    def attribute(self, owner: Any, name: str) -> Any:
        value = getattr(owner, name)
        if isinstance(owner, ModuleType):
            self.name(vars(owner), name)
        elif not isinstance(owner, (*IMMUTABLE, tuple, dict, frozenset, np.ndarray)) and self._first(owner, name):
            self._tests.append(lambda: (now := getattr(owner, name, MISSING)) is value or _equal(now, value))
        return value

    def body(self, function: FunctionType) -> None:
        """Watches a function's code and defaults, which reloading a module may replace in place."""
        if self._first(function, "body"):
            self._bodies.append((function, function.__code__, function.__defaults__))

    def container(self, held: Any) -> None:
        """Watches the items of a list, set, dict or array."""
        if not self._first(held, "items"):
            return
        if isinstance(held, np.ndarray):
            state = held.shape, held.dtype, held.tobytes()
            self._tests.append(lambda: (held.shape, held.dtype, held.tobytes()) == state)
            return
        items = list(held)
        self._tests.append(lambda: len(held) == len(items) and all(map(is_, held, items)))
        if isinstance(held, dict):
            values = list(held.values())
            self._tests.append(lambda: all(map(is_, held.values(), values)))

    def reachable(self, *roots: Any) -> None:
        """Watches all that Python may read when it is called on these, short of the insides of libraries."""
        stack = list(roots)
        while stack:
            thing = stack.pop()
            if isinstance(thing, (*IMMUTABLE, Func, ModuleType)) or not self._first(thing, "reachable"):
                continue
            if isinstance(thing, (list, set, dict, np.ndarray)):
                self.container(thing)
            if isinstance(thing, (tuple, list, dict)):
                stack += thing.values() if isinstance(thing, dict) else thing
            elif isinstance(thing, MethodType):
                stack += [thing.__func__, thing.__self__]
            elif isinstance(thing, FunctionType) and not _is_library(thing):
                stack += self._read_by(thing)
            elif isinstance(thing, type) and not _is_library(thing):
                stack += [*thing.__bases__, *(self.name(vars(thing), name) for name in vars(thing))]
            elif isinstance(getattr(thing, "__dict__", None), dict) and not isinstance(thing, FunctionType):
                stack += [vars(thing), type(thing)]

    def _read_by(self, function: FunctionType) -> list[Any]:
        self.body(function)
        names, space = _names(function.__code__), function.__globals__
        found = [self.name(space, name) for name in names if name in space]
        found += [self.cell(cell) for cell in function.__closure__ or ()]
        modules = [module for module in found if isinstance(module, ModuleType) and not _is_library(module)]
        found += [self.name(vars(module), name) for module in modules for name in names if name in vars(module)]
        return [*found, function.__defaults__, function.__kwdefaults__]
