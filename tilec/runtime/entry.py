"""What kernels and ops have in common: a signature, pinned options, and reading a call's arguments."""

from __future__ import annotations

import copy
import functools
import sys
import weakref
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from tilec.dtypes import u64
from tilec.language.signature import Definition, ScalarParameter, TensorParameter
from tilec.language.tokens import new_token
from tilec.options import Options
from tilec.runtime.arguments import arrange, scalar_reader
from tilec.runtime.arrays import Array
from tilec.runtime.counters import Loan
from tilec.runtime.frameworks import describe, framework_of, is_traced, leader
from tilec.runtime.overlap import Separation
from tilec.runtime.shortcuts import Shortcuts
from tilec.targets.target import Target

if TYPE_CHECKING:
    from tilec.compiler import Compiled
    from tilec.tuning.results import Tuning


@dataclass(frozen=True)
class Compilation:
    """A `.compile` or `.precompile` in progress: its launches are compiled, and not run."""

    target: Target
    kernels: list[Compiled]
    assembled: bool | None = None  # set to fill the disk cache and not `kernels`: whether the driver takes a binary
    requests: list[tuple] | None = (
        None  # if set, it gets each launch's variant, options and leaves, and none is compiled
    )
    operands: list[dict] | None = None  # if set, it gets each launch's arrays by name, after whether each is written
    recorder: Any = None  # if set, a library is being built, and each call of a kernel or an op goes to it


class Call(NamedTuple):
    entry: Entry
    args: tuple
    keywords: dict[str, Any]
    options: Options
    inner: list[Call] | None = None  # the calls that an op made, if making them again does all that its body did


class Scope(NamedTuple):
    """The op whose body is running."""

    options: Options
    leader: Any  # the argument beside which workspace is allocated
    compilation: Compilation | None
    loan: Loan | None = None  # gives scratch that is zeroed once
    calls: list[Call] | None = None  # if set, each call of a kernel or an op is noted here


current_scope: ContextVar[Scope | None] = ContextVar("scope", default=None)


class Memo(dict):
    """What is remembered of earlier calls, until `forget_launches`."""

    def __init__(self) -> None:
        super().__init__()
        _memos[id(self)] = self


_memos: weakref.WeakValueDictionary[int, Memo] = weakref.WeakValueDictionary()


def forget_launches() -> None:
    """Makes each kernel's and op's next call look again for what the tuner chose."""
    for reference in _memos.valuerefs():
        if memo := reference():
            memo.clear()


class Entry:
    """Something to launch."""

    def __init__(self, definition: Definition) -> None:
        functools.update_wrapper(self, definition.function)
        self.definition = definition
        self.options = Options()
        numbered = list(enumerate(definition.parameters))
        self._count = len(numbered)
        self._tensors = [(i, p.name) for i, p in numbered if isinstance(p, TensorParameter)]
        self._scalars = [
            (i, ("scalar", p.name), scalar_reader(p.name, p.dtype))
            for i, p in numbered
            if isinstance(p, ScalarParameter)
        ]
        self._written = {p.name: p.annotation.access != "in" for p in definition.tensors}
        self._shortcuts = Shortcuts(definition, Memo())
        # For PyTorch's graphs. A copy has its original's token, and keeps the original alive.
        self.token, self._original = new_token(self, definition.name), self
        self.roles = tuple(map(_role, definition.parameters))

    def __call__(self, /, *args: Any, **keywords: Any) -> None:
        if len(args) != self._count:
            args, keywords = arrange(self.definition, args, keywords)
        torch = sys.modules.get("torch")
        if torch is not None and torch.compiler.is_dynamo_compiling():
            return self._add_to_graph(args, keywords)
        scope, options = current_scope.get(), self.options
        if scope:
            options = self._options_in(scope)
            if scope.calls is not None:
                scope.calls.append(Call(self, args, keywords, options))
            if scope.compilation:
                return self._call(args, keywords, scope, options)
        if self._shortcuts.attempt(args, keywords, options.text):
            return None
        if torch is not None and any(map(is_traced, args)):
            return self._add_to_graph(args, keywords)
        return self._call(args, keywords, scope, options)

    def _add_to_graph(self, args: tuple, keywords: dict[str, Any]) -> None:
        from tilec.runtime import custom_ops

        custom_ops.launch_in_graph(self, args, keywords)

    def _call(self, args: tuple, keywords: dict[str, Any], scope: Scope | None, options: Options) -> None:
        """The general path, which may leave a shortcut."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<tile.{type(self).__name__.lower()} {self.definition.name} at {self.definition.location}>"

    def with_options(self, /, **choices: Any) -> Self:
        """A copy with some of the compiler's choices pinned: stages, warps, cluster, schedule, fast_accumulate."""
        pinned = copy.copy(self)
        pinned.options = self.options.pin(**choices)
        return pinned

    def autotune(self, /, *args: Any, **keywords: Any) -> Tuning:
        """Times the candidates on copies of the arguments, keeps the best on disk, and then makes the call once.

        Its settings are `budget` (seconds), `force`, `vary`, `tolerance`, `workers`, `ray`, `progress` and `clock`.
        """
        from tilec.tuning.autotune import autotune

        return autotune(self, args, keywords)

    def trace(self, args: tuple, keywords: dict[str, Any], compilation: Compilation) -> None:
        """Gives the launches of a call to a compilation, and runs none."""
        token = current_scope.set(Scope(Options(), None, compilation))
        try:
            self(*args, **keywords)
        finally:
            current_scope.reset(token)

    def _options_in(self, scope: Scope | None) -> Options:
        """An op's pins reach what it launches, unless that has its own."""
        return _merge(scope.options, self.options) if scope and scope.options.text else self.options

    def _read_tensors(self, args: Sequence[Any]) -> tuple[list[Array | None], Any, int]:
        """The arrays, the one that leads, and its stream."""
        first = leader([args[i] for i, _ in self._tensors])
        stream = framework_of(first).stream(first)
        arrays = [None if args[i] is None else describe(name, args[i], stream) for i, name in self._tensors]
        return arrays, first, stream

    def separation_of(self, args: Sequence[Any]) -> tuple[Separation, list[Any]]:
        """The test that the written arguments are apart, and the arguments that it numbers."""
        return self._separation(self._read_tensors(args)[0]), [args[i] for i, _ in self._tensors]

    def _separation(self, arrays: Sequence[Array | None]) -> Separation:
        return Separation(list(self._written), arrays, list(self._written.values()))


def _role(parameter: TensorParameter | ScalarParameter) -> str:
    if isinstance(parameter, ScalarParameter):
        return "integer" if parameter.dtype.is_integer and parameter.dtype is not u64 else "constant"
    return "read" if parameter.annotation.access == "in" else "written"


@functools.lru_cache(maxsize=256)
def _merge(outer: Options, inner: Options) -> Options:
    return outer.pin(**inner.pinned())
