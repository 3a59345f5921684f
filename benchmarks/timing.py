"""The command line and the printing that the benchmarks share. The racing itself is `tilec.bench`'s."""

import argparse
import re
import statistics
import sys

import torch

from benchmarks import tables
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
    parser.add_argument("--rest", type=float, default=0.025, help="seconds of rest before each replay")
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
        print(f"{name} failed on {problem.label}: {type(error).__name__}: {str(error)[:600]}", file=sys.stderr)

    try:
        return racing.race(problem, rounds, rest, failed)
    except Exception as error:
        failed("the reference", error)
        return {}


def report(problems, arguments, unit="TFLOP/s"):
    """Prints a table, in that unit or in "Microseconds". The exit status is 1 if tilec failed on any row."""
    problems = [problem for problem in problems if re.search(arguments.shapes, problem.label)]
    ratios, failures = {entrant.name: [] for problem in problems for entrant in problem.entrants}, 0
    torch.manual_seed(0)
    tables.heading(f"{unit}, and speed over the row's first figure. {tables.hardware()}.", "", *ratios)
    for problem in problems:
        times, first, cells = race(problem, arguments.rounds, arguments.rest), problem.entrants[0].name, {}
        for name, ms in times.items():
            cells[name] = f"{problem.flops / ms / 1e9:.0f}" if unit == "TFLOP/s" else f"{ms * 1e3:.1f}"
            if name != first and first in times:
                ratios[name].append(times[first] / ms)
                cells[name] += f", {times[first] / ms:.3f}x"
        failures += "tilec" not in times
        tables.row(problem.label, *(cells.get(name, "") for name in ratios))
    tables.row("geometric mean", *(f"{statistics.geometric_mean(r):.3f}x" if r else "" for r in ratios.values()))
    return int(failures > 0)
