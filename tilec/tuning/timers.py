"""Times candidates on copies of a call's arguments, on whichever device has those."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import Any

from tilec.errors import ArgumentError
from tilec.runtime.arrays import HOST
from tilec.runtime.frameworks import CuPy, PyTorch, framework_of
from tilec.tuning import clocks
from tilec.tuning.copies import Copies
from tilec.tuning.results import Trial

FIRST_ROUNDS, FINAL_ROUNDS, FINAL_REST = 3, 7, 0.005

# Milliseconds for each trial, given the function that launches it. The last argument asks for more care.
Timer = Callable[[Sequence[tuple[Trial, Callable[..., None]]], bool], list[float]]


def device_timer(copies: Copies, leader: Any, device: int, stream: int) -> Timer:
    if device == HOST:
        return lambda runs, final: [trial.milliseconds or _simulated(run, copies) for trial, run in runs]
    if isinstance(framework_of(leader), PyTorch):
        clock: clocks.Clock = clocks.TorchClock(leader.device)
    elif isinstance(framework_of(leader), CuPy):
        clock = clocks.cupy_clock(device, stream)
    else:
        raise ArgumentError(f"the tuner cannot capture launches on a {type(leader).__name__}: use PyTorch or CuPy")

    def timer(runs: Sequence[tuple[Trial, Callable[..., None]]], final: bool) -> list[float]:
        rounds, rest = (FINAL_ROUNDS, FINAL_REST) if final else (FIRST_ROUNDS, 0.0)
        reset = copies.reset if copies.in_place else None
        return list(clocks.race(clock, [run for _, run in runs], copies.sets, rounds, rest, reset).values())

    return timer


def _simulated(run: Callable[..., None], copies: Copies) -> float:
    """The simulator's own time, which says nothing of a chip's."""
    copies.reset()
    start = time.perf_counter()
    run(*copies.sets[0])
    return (time.perf_counter() - start) * 1e3
