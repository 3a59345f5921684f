"""Races implementations of one problem on a GPU.

The card is power-limited, so only ratios from one process count. Each entrant is checked on random data with a
poisoned output, then CUDA-graph replays of all are timed in turn, with equal rests, and the medians are compared.
"""

import argparse
import math
import re
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import torch

ROTATED_BYTES = 150e6  # inputs rotate through this much, so that none is still in L2
REPLAY_MS = 1.5  # the least that one replay lasts
TOLERANCE = 1e-2  # relative error in norm, and in any one row; rounding to bf16 alone gives 2e-3


@dataclass
class Entrant:
    """`run(*inputs, out)` fills `out`, or returns its own result. Of entrants with one name, the fastest is shown."""

    name: str
    run: Callable


@dataclass
class Problem:
    """`make()` gives fresh random inputs and then an output. The first entrant is the baseline."""

    label: str
    flops: float
    make: Callable
    reference: Callable
    entrants: list[Entrant] = field(default_factory=list)


def parse_arguments(description, peers, rounds=7):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--shapes", default="", metavar="REGEX", help="run only the rows whose label matches")
    parser.add_argument("--peers", nargs="*", choices=peers, help="those to run beside tilec and the baseline")
    parser.add_argument("--pin", nargs="+", default=[], metavar="NAME=VALUE", help="options or constants for tilec")
    parser.add_argument("--rounds", type=int, default=rounds, help="timed replays of each entrant")
    parser.add_argument("--rest", type=float, default=0.1, help="seconds of rest before each replay")
    arguments = parser.parse_args()
    pairs = [pin.partition("=") for pin in arguments.pin]
    pins = {name: int(value) if value.isdigit() else value for name, _, value in pairs}
    arguments.constants = {name: value for name, value in pins.items() if name.isupper()}
    arguments.options = {name: value for name, value in pins.items() if not name.isupper()}
    if not torch.cuda.is_available():
        parser.exit(1, "This benchmark needs an NVIDIA GPU, and PyTorch built for CUDA.\n")
    return arguments


def check(entrant, tensors, expected):
    out = tensors[-1].fill_(math.nan)
    result = entrant.run(*tensors)
    difference = (out if result is None else result).float() - expected
    whole = (difference.norm() / expected.norm()).item()
    worst_row = (difference.norm(dim=-1) / expected.norm(dim=-1)).max().item()
    if not (whole < TOLERANCE and worst_row < 2 * TOLERANCE):
        raise ValueError(f"wrong result: relative error {whole:.3g}, and {worst_row:.3g} in the worst row")


def record(entrant, sets, passes):
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for tensors in sets * passes:
            entrant.run(*tensors)
    return graph


def replay_ms(graph):
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    graph.replay()
    end.record()
    end.synchronize()
    return start.elapsed_time(end)


def race(problem, rounds, rest):
    """The median milliseconds a call of each entrant, by name. One that fails is reported and left out."""
    sets = [problem.make()]
    input_bytes = sum(tensor.numel() * tensor.element_size() for tensor in sets[0][:-1])
    sets += [problem.make() for _ in range(math.ceil(ROTATED_BYTES / input_bytes) - 1)]
    expected = problem.reference(*sets[0][:-1])
    ready = []
    for entrant in problem.entrants:
        try:
            check(entrant, sets[0], expected)
            trial = record(entrant, sets, 1)
            ready.append((entrant, min(replay_ms(trial) for _ in range(2))))
        except Exception as error:
            print(f"  {entrant.name} failed on {problem.label}: {type(error).__name__}: {str(error)[:600]}", flush=True)
    if not ready:
        return {}
    # Every entrant does the same work in a replay, so that none gets a lighter duty cycle.
    passes = math.ceil(REPLAY_MS / min(ms for _, ms in ready))
    timed = [(entrant.name, record(entrant, sets, passes), []) for entrant, _ in ready]
    for _, graph, _ in timed:
        replay_ms(graph)
    for _ in range(rounds):
        for _, graph, times in timed:
            time.sleep(rest)
            times.append(replay_ms(graph) / (passes * len(sets)))
    best = {}
    for name, _, times in timed:
        best[name] = min(best.get(name, math.inf), statistics.median(times))
    return best


def report(problems, arguments):
    """Prints each row as it is measured. The exit status is 1 if tilec failed on any."""
    torch.manual_seed(0)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}: TFLOP/s, and speed over the first column")
    ratios, failures = {}, 0
    for problem in problems:
        if not re.search(arguments.shapes, problem.label):
            continue
        times = race(problem, arguments.rounds, arguments.rest)
        first = problem.entrants[0].name
        cells = []
        for name, ms in times.items():
            cells.append(f"{name} {problem.flops / ms / 1e9:4.0f}")
            if name != first and first in times:
                ratios.setdefault((name, first), []).append(times[first] / ms)
                cells[-1] += f" {times[first] / ms:.3f}x"
        failures += "tilec" not in times
        print(f"{problem.label:34}" + " | ".join(cells), flush=True)
    for (name, first), values in ratios.items():
        mean, lowest = statistics.geometric_mean(values), min(values)
        print(f"{name} over {first}: geometric mean {mean:.3f}x, lowest {lowest:.3f}x, in {len(values)} rows")
    return int(failures > 0)
