"""The command line and the printing that the benchmarks share. The racing itself is `tilec.bench`'s."""

import argparse
import re
import statistics

import torch

from tilec.bench import racing
from tilec.bench.racing import Entrant, Problem, check
from tilec.tuning import clocks

__all__ = ["Entrant", "Problem", "check", "parse_arguments", "race", "record", "replay_ms", "report"]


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


def record(entrant, sets, passes):
    return clocks.recorded(racing.clock(), entrant.run, sets * passes)


def replay_ms(graph):
    return racing.clock().time(graph, 1)


def race(problem, rounds, rest):
    """The median milliseconds a call of each entrant, by name. One that fails is reported and left out."""

    def failed(name, error):
        print(f"  {name} failed on {problem.label}: {type(error).__name__}: {str(error)[:600]}", flush=True)

    return racing.race(problem, rounds, rest, failed)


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
