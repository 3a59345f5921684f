"""The front of each library function: it sends PyTorch's calls to a graph, to autograd or to a replay."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

from tilec.dtypes import DType
from tilec.errors import ArgumentError
from tilec.generated import Source
from tilec.language.helpers import Func
from tilec.language.specialisation import ALIGNMENT
from tilec.language.tokens import new_token
from tilec.ops.weights import Quantized
from tilec.runtime.arrays import Narrow
from tilec.runtime.entry import Memo, current_scope
from tilec.runtime.frameworks import PLAIN_TENSORS, is_traced
from tilec.runtime.replay import record
from tilec.runtime.shortcuts import recognise

KEPT = 1024  # replays, for each function
_MOST_VALUES = 64  # in a call, with the contents of its tuples
_SIMPLE = {type(None), bool, int, str}

F = TypeVar("F", bound=Callable[..., Any])


class Function:
    """Calling this runs `plain`, or repeats what `plain` did for arguments of the same forms."""

    def __init__(self, plain: Callable[..., Any], public: Callable[..., Any]) -> None:
        self.plain, self.public, self.token = plain, public, new_token(self, f"ops.{plain.__name__}")
        self._replays: dict[tuple | None, Any] = Memo()  # by form, a replay and its recogniser; by None, the latest
        self._may_vary = "deterministic" in inspect.signature(plain).parameters

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return self.run(args, keywords)

    def run(self, args: tuple, keywords: dict[str, Any]) -> Any:
        if self._may_vary and sys.modules["torch"].are_deterministic_algorithms_enabled():
            keywords = {**keywords, "deterministic": True}  # here, so that a graph obeys the setting when it runs
        latest = self._replays.get(None)
        if latest and current_scope.get() is None and (results := latest(args, keywords)) is not False:
            return results
        values = [*args, *keywords.values()]
        key: list[Any] = [len(args), *keywords]
        arrays: list[Any] = []
        tracked, usual = False, current_scope.get() is None
        for value in values:  # which grows by the contents of those that hold arrays
            kind = type(value)
            if kind in PLAIN_TENSORS:
                arrays.append(value)
                tracked |= value.requires_grad
                try:
                    key += value.shape, value.stride(), value.dtype, value.device, value.data_ptr() % ALIGNMENT
                except RuntimeError:  # it has no memory of its own
                    usual = False
            elif kind in _SIMPLE:
                key += kind, value
            elif kind is float:
                key += kind, value.hex()
            elif kind is Quantized or kind is tuple or kind is list:
                items = vars(value).values() if kind is Quantized else value
                key += kind, len(items)
                values += items if len(values) < _MOST_VALUES else ()
                usual &= len(values) < _MOST_VALUES
            elif isinstance(value, Narrow):
                arrays.append(value)
                key += kind, value.dtype, value.shape
                values.append(value.memory)
            elif isinstance(value, DType | Func):
                key.append(value)
            elif is_traced(value):
                return self._through_pytorch(args, keywords, traced=True)
            else:
                tracked |= isinstance(value, sys.modules["torch"].Tensor) and value.requires_grad
                usual = False
        if tracked and sys.modules["torch"].is_grad_enabled():
            return self._through_pytorch(args, keywords, traced=False)
        if not usual:
            return self.plain(*args, **keywords)
        if found := self._replays.get(form := tuple(key)):
            replay, self._replays[None] = found
            return replay(*arrays)
        if form in self._replays or len(set(map(id, arrays))) < len(arrays):  # it could not tell twins apart
            return self.plain(*args, **keywords)
        results, replay = record(lambda: self.plain(*args, **keywords), arrays)
        if len(self._replays) >= KEPT:
            self._replays.clear()
        flat = len(values) == len(args) + len(keywords)
        self._replays[form] = replay and (replay, _recogniser(replay, args, keywords, tracked) if flat else None)
        return results

    def _through_pytorch(self, args: tuple, keywords: dict[str, Any], traced: bool) -> Any:
        from tilec.ops import pytorch

        return pytorch.call(self.plain.__name__, args, keywords, traced)


FUNCTIONS: dict[str, Function] = {}


def _recogniser(replay: Callable[..., Any], args: tuple, keywords: dict[str, Any], tracked: bool) -> Any:
    """Replays a call like this one, and gives False for any other."""
    source = Source(["args", "keywords"])
    values = {f"args[{i}]": value for i, value in enumerate(args)}
    values |= {f"keywords.get({source.value(name)})": value for name, value in keywords.items()}
    source.add(f"if len(args) != {len(args)}: return False")
    if tracked:
        source.add(f"if {source.value(sys.modules['torch'].is_grad_enabled)}(): return False")
    if not recognise(source, keywords, values):
        return None
    tensors = [place for place, value in values.items() if type(value) in PLAIN_TENSORS]
    source.add(f"return {source.value(replay)}({', '.join(tensors)})")
    return source.function()


def _refuse_tangents(name: str, torch: Any, values: list[Any]) -> None:
    """Tensors that carry a tangent do not say that they require a gradient, so it would be dropped in silence."""
    unpack = torch.autograd.forward_ad.unpack_dual
    if any(isinstance(value, torch.Tensor) and unpack(value).tangent is not None for value in values):
        raise ArgumentError(f"`ops.{name}` has no forward-mode gradient: use `backward`, or detach its arguments")


def offered(plain: F) -> F:
    """`plain` may depend only on its arguments' forms, and act only through `allocate` and launches."""
    name = plain.__name__

    @functools.wraps(plain)
    def public(*args: Any, **keywords: Any) -> Any:
        torch = sys.modules.get("torch")
        if torch is None:
            return plain(*args, **keywords)
        if torch.compiler.is_dynamo_compiling():
            from tilec.ops import pytorch

            return pytorch.call(name, args, keywords, True)
        if torch.autograd.forward_ad._current_level >= 0:
            _refuse_tangents(name, torch, [*args, *keywords.values()])
        return function.run(args, keywords)

    function = FUNCTIONS[name] = Function(plain, public)
    return cast(F, public)
