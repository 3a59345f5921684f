"""Helpers: functions that are inlined into kernels."""

from __future__ import annotations

import functools
from types import FunctionType
from typing import Any

from tilec.errors import CompileError
from tilec.language.source import remember
from tilec.language.tokens import new_token
from tilec.language.tracing import ACTIVE


class Func:
    """What `@tile.func` gives."""

    def __init__(self, function: FunctionType) -> None:
        functools.update_wrapper(self, function)
        self.function = function
        self.token = new_token(self, function.__qualname__)
        remember(function)

    def __repr__(self) -> str:
        return f"<tile.func {self.function.__qualname__}>"

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        trace = ACTIVE.get()
        if trace is None:
            cause = f"`{self.function.__name__}` is a `@tile.func`, which runs only inside a kernel"
            raise CompileError(cause, None, "Call it from a `@tile.kernel`, or pass it to one as a constant.")
        return trace.inline(self, args, keywords)


def func(function: Any) -> Func:
    """Marks a helper, which is inlined where a kernel calls it.

    It takes and returns tiles, scalars, spans, tensors, constants and tuples of these, and may recurse on constants.

        @tile.func
        def silu(x):
            return x * tile.sigmoid(x)
    """
    if not isinstance(function, FunctionType) or function.__name__ == "<lambda>":
        raise CompileError(f"{function!r} is not a function made with `def`", None, "Decorate a plain function.")
    return Func(function)
