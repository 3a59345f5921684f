"""`ops.matmul` in bf16 against cuBLAS, on a seeded sample of 120 shapes. Labels are MxNxK and B's storage.

The tilings' table was made from samples 0 and 2, and shares no shape with sample 1.
"""

import argparse
import os
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path

import torch

from benchmarks import tables
from benchmarks.gemm import operands
from benchmarks.gemm_shapes import sample
from tilec import ops
from tilec.bench.plot import svg
from tilec.bench.racing import Entrant, Problem, race
from tilec.bench.report import Report, Row
from tilec.ops.products import tunable_matmul


def fail(name, error):
    raise error


def measure(shape, arguments):
    m, n, k, order = shape
    make = partial(operands, (m, n, k), "bf16", order)
    if arguments.tune:
        tunable_matmul.autotune(*make(), budget=arguments.tune, force=True, vary=False, progress=False)
    entrants = [
        Entrant("cuBLAS", lambda a, b, c: torch.mm(a, b, out=c)),
        Entrant("tilec", lambda a, b, c: ops.matmul(a, b, out=c)),
    ]
    label = f"{m}x{n}x{k} {order}"
    problem = Problem(label, 2 * m * n * k, make, partial(torch.mm, out_dtype=torch.float32), entrants)
    times = race(problem, arguments.rounds, arguments.rest, fail)
    row = Row(label, "cuBLAS", times["tilec"], times["cuBLAS"])
    print(f"{label:24}{times['tilec'] * 1e3:9.1f} us {row.ratio:.3f}x", file=sys.stderr)
    return row


def summarise(report):
    losers = sorted((row for row in report.rows if row.ratio < 0.9), key=lambda row: row.ratio)
    columns = "Shapes", "Geometric mean", "Lowest", "Below 0.90x"
    tables.heading(f"Speed over cuBLAS. {tables.hardware()}.", *columns)
    means = (f"{summary(report.ratios):.3f}x" for summary in (statistics.geometric_mean, min))
    tables.row(len(report.rows), *means, "; ".join(f"{row.label}, {row.ratio:.2f}x" for row in losers) or "none")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=1, help="the seed of the shapes")
    parser.add_argument("--tune", type=float, default=0, metavar="SECONDS", help="tune each shape first, for so long")
    parser.add_argument("--rounds", type=int, default=5, help="timed replays of each entrant")
    parser.add_argument("--rest", type=float, default=0.005, help="seconds of rest before each replay")
    parser.add_argument("--plot", type=Path, metavar="FILE.svg", help="where to draw the ratios")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TILEC_TUNING"] = str(Path(folder, "tuning.json"))
        report = Report(torch.cuda.get_device_name(), [measure(shape, arguments) for shape in sample(arguments.sample)])
    summarise(report)
    if arguments.plot:
        arguments.plot.write_text(svg(report), encoding="utf-8")


if __name__ == "__main__":
    sys.exit(main())
