"""Records the allocations and launches of a function on PyTorch's GPU tensors, so as to make them without running it.

Each launch is replayed as a call, and so makes all its checks. Of an op's own checks, only overlap can come out anew.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import Any

from tilec.generated import Source
from tilec.options import Options
from tilec.runtime.arrays import HOST, Narrow
from tilec.runtime.entry import Call, Scope, current_scope
from tilec.runtime.frameworks import PLAIN_TENSORS, allocations, describe
from tilec.runtime.overlap import Separation


def record(function: Callable[[], Any], given: Sequence[Any]) -> tuple[Any, Callable[..., Any] | None]:
    """Runs the function. The replay takes arrays like `given`; there is none if the function made views of them."""
    made: list[tuple[Any, bool]] = []
    calls: list[Call] = []
    tokens = allocations.set(made), current_scope.set(Scope(Options(), None, None, calls=calls))
    try:
        results = function()
    finally:
        allocations.reset(tokens[0])
        current_scope.reset(tokens[1])
    if not given or describe("given", given[0]).device <= HOST:
        return results, None
    try:
        return results, _write(given, {id(tensor): zeroed for tensor, zeroed in made}, calls, results)
    except KeyError:
        return results, None


def _write(given: Sequence[Any], zeroed: dict[int, bool], calls: list[Call], results: Any) -> Callable[..., Any]:
    names = {id(array): f"a{n}" for n, array in enumerate(given)}
    source, torch = Source(list(names.values())), sys.modules["torch"]

    def allocation(tensor: Any) -> str:
        if not zeroed[id(tensor)]:
            for other in given:  # which is the quickest way to allocate
                if type(other) in PLAIN_TENSORS and _form(other) == _form(tensor):
                    return f"{source.value(torch.empty_like)}({names[id(other)]})"
        shape, strides, dtype, device = map(source.value, _form(tensor))
        empty = f"{source.value(torch.empty_strided)}({shape}, {strides}, dtype={dtype}, device={device})"
        return empty + ".zero_()" * zeroed[id(tensor)]

    def name(value: Any) -> str:
        if not isinstance(value, torch.Tensor | Narrow):
            return source.value(value)
        if id(value) not in names:
            source.add(f"a{len(names)} = {allocation(value)}")
            names[id(value)] = f"a{len(names)}"
        return names[id(value)]

    def check_apart(call: Call) -> None:
        separation, tensors = call.entry.separation_of(call.args)
        for i, j, low, high in separation.pairs:
            first, second = (t.memory if isinstance(t, Narrow) else t for t in (tensors[i], tensors[j]))
            if id(first) not in zeroed and id(second) not in zeroed:  # what is new overlaps nothing
                distance = f"{name(second)}.data_ptr() - {name(first)}.data_ptr()"
                exact = f"{source.value(_check)}({source.value(separation)}, {', '.join(map(name, tensors))})"
                source.add(f"if {source.value(low)} < {distance} < {source.value(high)}: {exact}")

    def repeat(calls: list[Call]) -> None:
        for call in calls:
            if call.inner is None:
                pinned = source.value(call.entry.with_options(**call.options.pinned()).__call__)
                source.add(f"{pinned}({''.join(f'{name(a)}, ' for a in call.args)}**{source.value(call.keywords)})")
            else:
                check_apart(call)
                repeat(call.inner)

    repeat(calls)
    source.add("return " + ("".join(f"{name(r)}, " for r in results) if isinstance(results, tuple) else name(results)))
    return source.function()


def _form(tensor: Any) -> tuple:
    return tuple(tensor.shape), tensor.stride(), tensor.dtype, tensor.device


def _check(separation: Separation, *tensors: Any) -> None:
    arrays: list[Any] = [t if t is None else describe(name, t) for name, t in zip(separation.names, tensors)]
    separation.check(arrays)
