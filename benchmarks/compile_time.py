"""Seconds for a cold compile to a cubin: a new process each time, with Python's start, the imports and ptxas."""

import argparse
import compileall
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks import tables

ROOT = Path(__file__).parent.parent
PRELUDE = "from tilec import tile\nfrom benchmarks import kernels\n"
ATTENTION = "kernels.library_attention.compile(*[tile.like((2, 16, 8192, {}), tile.bf16)] * 4, causal={}).binary"
REPEATED = "kernels.repeated_attention.compile(*[tile.like((16, 8192, 64), tile.bf16)] * 4, {}).binary"
CASES = {
    "import alone": "",
    "gemm": "kernels.matmul.compile(*[tile.like((4096, 4096), tile.bf16)] * 3).binary",
    "attention head 128 full": ATTENTION.format(128, False),
    "attention head 128 causal": ATTENTION.format(128, True),
    "one loop, one step": REPEATED.format(""),
    "ten loops": REPEATED.format("LOOPS=10"),
    "one loop, ten steps": REPEATED.format("STEPS=10"),
}


def seconds(code):
    start = time.perf_counter()
    command = [sys.executable, "-c", PRELUDE + code]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True)
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", default="", metavar="REGEX", help="run only the rows whose label matches")
    parser.add_argument("--rounds", type=int, default=3, help="processes for each row")
    arguments, failures = parser.parse_args(), 0
    compileall.compile_dir(ROOT / "tilec", quiet=1)  # as installing it would
    tables.heading(f"The median of {arguments.rounds} processes, on {os.cpu_count()} cores.", "", "Seconds")
    for label, code in CASES.items():
        if not re.search(arguments.shapes, label):
            continue
        try:
            times = [seconds(code) for _ in range(arguments.rounds)]
        except subprocess.CalledProcessError as error:
            print(f"{label} failed: {error.stderr[-600:]}", file=sys.stderr)
            failures += 1
        else:
            tables.row(label, f"{statistics.median(times):.2f}")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
