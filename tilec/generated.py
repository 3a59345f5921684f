"""Python functions made at run time, as `dataclasses` makes them. Values, and so users' names, never become text."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any


class Source:
    """The body of a function, and the values that it refers to."""

    def __init__(self, parameters: Sequence[str]) -> None:
        self._lines = [f"def generated({', '.join(parameters)}):"]
        self._values: dict[str, Any] = {}

    def value(self, value: Any) -> str:
        """A name for the value."""
        name = f"v{len(self._values)}"
        self._values[name] = value
        return name

    def add(self, *lines: str) -> None:
        self._lines += lines

    def go_on_as(self, other: Source) -> None:
        """Adds the body of the function whose `sibling` this is."""
        self._lines += other._lines[1:]

    def sibling(self, parameters: Sequence[str]) -> Source:
        """A new function that knows this one's values."""
        other = Source(parameters)
        other._values = dict(self._values)
        return other

    def function(self) -> Callable[..., Any]:
        # Python adapts code to the globals that it meets, so each function has a copy.
        return FunctionType(_compiled("\n    ".join(self._lines)).replace(), self._values)


@lru_cache(maxsize=1024)
def _compiled(text: str) -> CodeType:
    return next(item for item in compile(text, "<tilec>", "exec").co_consts if isinstance(item, CodeType))
