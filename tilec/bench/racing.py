"""Races implementations of one problem on a GPU.

A card is limited by power, so only ratios from one process count. Each entrant is checked on random data with poisoned
outputs, then graph replays of all are timed in turn, with equal rests, and the medians are compared.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from tilec.errors import DeviceError
from tilec.tuning import clocks

TOLERANCE = 1e-2  # relative error in norm, and twice that in any one row; rounding to bf16 alone gives 2e-3
_SHORT_ROW = 16  # the norm of fewer elements may be small by chance


class WrongResult(ValueError):
    """An entrant does not compute what the reference does."""


@dataclass
class Entrant:
    """`run(*arguments)` fills the outputs, or returns its own. Of entrants with one name, the fastest is shown."""

    name: str
    run: Callable[..., Any]


@dataclass
class Problem:
    """`make()` gives fresh random arguments. The first entrant is the baseline.

    `reference` takes all but the `outputs`, and gives what the outputs and then the arguments `in_place` should hold.
    """

    label: str
    flops: float
    make: Callable[[], Sequence[Any]]
    reference: Callable[..., Any]
    entrants: list[Entrant] = field(default_factory=list)
    outputs: tuple[int, ...] = (-1,)
    in_place: tuple[int, ...] = ()
    bytes: float = 0  # the least that must be read and written
    products: str = ""  # the dtype that is multiplied, if there are `flops`
    tolerance: float = TOLERANCE

    def inputs(self, arguments: Sequence[Any]) -> list[Any]:
        skipped = [position % len(arguments) for position in self.outputs]
        return [argument for position, argument in enumerate(arguments) if position not in skipped]


def torch_with_gpu() -> Any:
    try:
        import torch
    except ImportError:
        raise DeviceError(
            "benchmarks reach cuBLAS, cuDNN and hipBLASLt through PyTorch: `pip install torch`. "
            "`tilec tune` times a kernel with CuPy alone"
        ) from None
    if not torch.cuda.is_available():
        raise DeviceError(
            "benchmarks need a GPU, and PyTorch finds none: check the driver, and that PyTorch is built for it"
        )
    return torch


@cache
def _clock(ordinal: int) -> clocks.Clock:
    return clocks.TorchClock(ordinal)


def clock() -> clocks.Clock:
    """The current GPU's. It is kept, so that all races share the memory of their graphs."""
    return _clock(torch_with_gpu().cuda.current_device())


def bytes_of(arguments: Sequence[Any]) -> int:
    arrays = [getattr(argument, "memory", argument) for argument in arguments]
    return sum(array.numel() * array.element_size() for array in arrays if hasattr(array, "numel"))


def listed(results: Any) -> list[Any]:
    return list(results) if isinstance(results, tuple | list) else [results]


def compare(got: Any, expected: Any, tolerance: float) -> None:
    """Integers must be equal. So must infinities."""
    if got.numel() != expected.numel() or got.squeeze().shape != expected.squeeze().shape:
        raise WrongResult(f"wrong result: its shape is {tuple(got.shape)}, and the reference's {tuple(expected.shape)}")
    got = got.reshape(expected.shape)
    if not got.is_floating_point():
        if count := int((got != expected).sum()):
            raise WrongResult(f"wrong result: {count} of {got.numel()} elements differ")
        return
    got, expected = (x.reshape(-1, x.shape[-1] if x.ndim and x.numel() else 1).float() for x in (got, expected))
    errors = (got - expected).masked_fill_(got == expected, 0).norm(dim=-1)
    norms = expected.nan_to_num(0, 0, 0).norm(dim=-1)
    if not errors.any():
        return
    floor = norms.mean() if got.shape[-1] < _SHORT_ROW else 1e-30
    whole, worst_row = (errors.norm() / norms.norm()).item(), (errors / norms.clamp_min(floor)).max().item()
    if not (whole < tolerance and worst_row < 2 * tolerance):
        raise WrongResult(f"wrong result: relative error {whole:.3g}, and {worst_row:.3g} in the worst row")


def check(
    entrant: Entrant,
    arguments: Sequence[Any],
    expected: Any,
    outputs: Sequence[int] = (-1,),
    in_place: Sequence[int] = (),
    tolerance: float = TOLERANCE,
) -> None:
    """Raises WrongResult."""
    for position in outputs:
        arguments[position].fill_(math.nan if arguments[position].is_floating_point() else 77)
    returned = entrant.run(*arguments)
    results = [arguments[position] for position in (*outputs, *in_place)] if returned is None else listed(returned)
    if len(results) != len(listed(expected)):
        raise WrongResult(f"wrong result: it has {len(results)} arrays, and the reference {len(listed(expected))}")
    for got, wanted in zip(results, listed(expected)):
        compare(got, wanted, tolerance)


def race(problem: Problem, rounds: int, rest: float, failed: Callable[[str, Exception], None]) -> dict[str, float]:
    """The median milliseconds a call of each entrant, by name. One that fails goes to `failed`, and is left out."""
    sets = [problem.make()]
    sets += [problem.make() for _ in range(clocks.sets_for(bytes_of(problem.inputs(sets[0]))) - 1)]
    pristine = [(each[position], each[position].clone()) for each in sets for position in problem.in_place]

    def reset() -> None:
        for tensor, values in pristine:
            tensor.copy_(values)

    expected = [result.clone() for result in listed(problem.reference(*problem.inputs(sets[0])))]
    ready = []
    for entrant in problem.entrants:
        try:
            reset()
            check(entrant, sets[0], expected, problem.outputs, problem.in_place, problem.tolerance)
            ready.append(entrant)
        except Exception as error:
            failed(entrant.name, error)
    del expected
    runs, between = [entrant.run for entrant in ready], reset if pristine else None
    times = clocks.race(clock(), runs, sets, rounds, rest, between, lambda n, error: failed(ready[n].name, error))
    best: dict[str, float] = {}
    for number, milliseconds in times.items():
        best[ready[number].name] = min(best.get(ready[number].name, math.inf), milliseconds)
    return best
