"""Launches in PyTorch's graphs, as the custom op `tilec::launch`. This is imported only after PyTorch has been.

`torch.compile` traces the code that takes a call apart: into tensors, run-time integers, and a recipe of constants that
puts it together again. It thereby guards on all that the call depends on.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch.fx.experimental.symbolic_shapes import guard_scalar

from tilec.dtypes import BY_NAME, DType
from tilec.errors import ArgumentError
from tilec.language.helpers import Func
from tilec.language.tokens import OWNERS

_RECIPES: dict[str, tuple] = {}
_LABELS: dict[tuple, str] = {}


class Parts:
    """What a graph passes to a custom op."""

    def __init__(self, reads: Sequence[Any] = (), writes: Sequence[Any] = (), integers: Sequence[Any] = ()) -> None:
        self.reads, self.writes, self.integers = list(reads), list(writes), list(integers)

    def take(self, value: Any, written: bool = False) -> tuple:
        """Keeps the value's tensors, and gives a recipe for it."""
        if isinstance(value, torch.Tensor):
            tensors = self.writes if written else self.reads
            tensors.append(value)
            return "write" if written else "read", len(tensors) - 1
        if isinstance(value, (int, float, torch.SymInt, torch.SymFloat)):
            return "plain", guard_scalar(value)
        if isinstance(value, DType):
            return "dtype", value.name
        if isinstance(value, Func):
            return "token", value.token
        if type(value) in (tuple, list):
            return "items", type(value), tuple([self.take(item, written) for item in value])
        if names := getattr(type(value), "__match_args__", None):  # a named tuple or a dataclass
            return "record", type(value), tuple([self.take(getattr(value, name), written) for name in names])
        if torch.compiler.is_dynamo_compiling() and not (value is None or isinstance(value, (str, torch.dtype))):
            raise ArgumentError("a call in a graph takes only PyTorch's tensors, Python's numbers and constants")
        return "plain", value

    def take_integer(self, value: Any) -> tuple:
        """It may stay symbolic."""
        self.integers.append(value)
        return "integer", len(self.integers) - 1

    def make(self, recipe: tuple) -> Any:
        match recipe:
            case "read", index:
                return self.reads[index]
            case "write", index:
                return self.writes[index]
            case "integer", index:
                return self.integers[index]
            case "dtype", name:
                return BY_NAME[name]
            case "token", token:
                return OWNERS[token]
            case "items", kind, items:
                return kind(map(self.make, items))
            case "record", kind, items:
                return kind(*map(self.make, items))
        return recipe[1]

    def named(self, recipes: tuple) -> dict[str, Any]:
        return {name: self.make(recipe) for name, recipe in recipes}


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def label_of(recipe: tuple) -> str:
    """The text of a recipe, so that PyTorch's caches of graphs tell recipes apart and serve later processes."""
    key = repr(recipe), recipe
    if key not in _LABELS:
        label = key[0]
        while label in _RECIPES:  # two classes may print alike
            label += "'"
        _RECIPES[label], _LABELS[key] = recipe, label
    return _LABELS[key]


def recipe_of(label: str) -> tuple:
    if label not in _RECIPES:
        raise ArgumentError("this graph calls tilec, and so runs only in the process that traced it")
    return _RECIPES[label]


@torch.library.custom_op("tilec::launch", mutates_args=("writes",))  # type: ignore[untyped-decorator]
def launch(label: str, reads: list[torch.Tensor], writes: list[torch.Tensor], integers: list[int]) -> None:
    token, options, args, keywords = recipe_of(label)
    parts, callee = Parts(reads, writes, integers), OWNERS[token]
    (callee.with_options(**dict(options)) if options else callee)(*map(parts.make, args), **parts.named(keywords))


def launch_in_graph(entry: Any, args: tuple, keywords: dict[str, Any]) -> None:
    """Calls a kernel or an op, with one value for each positional parameter."""
    parts = Parts()
    recipes = [
        parts.take_integer(value)
        if role == "integer" and isinstance(value, (int, torch.SymInt)) and not isinstance(value, bool)
        else parts.take(value, role == "written")
        for role, value in zip(entry.roles, args)
    ]
    constants = tuple([(name, parts.take(value)) for name, value in keywords.items()])
    label = label_of((entry.token, tuple(entry.options.pinned().items()), tuple(recipes), constants))
    # As outside a graph, autograd does not see a launch.
    torch.ops.tilec.launch(label, [tensor.detach() for tensor in parts.reads], parts.writes, parts.integers)
