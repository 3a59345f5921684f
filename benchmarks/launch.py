"""Microseconds of the host's time for a launch, beside PyTorch's own; then importing, and a cached first call."""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import torch

from benchmarks import tables
from benchmarks.kernels import matmul
from tilec import ops, tile
from tilec.tile import In, Out

N = tile.dims("N")
ROOT = Path(__file__).parent.parent
CALLS, ROUNDS = 200, 25  # few enough calls that the GPU's queue never fills
SETS = 200  # of arguments, so that each call of a round has addresses of its own

FIRST_CALL = """
import time
start = time.perf_counter()
from tilec import tile
imported = time.perf_counter()
import torch
from benchmarks.kernels import matmul
from tilec.runtime.cuda import cuda_driver
a, c = (torch.empty(512, 512, device="cuda", dtype=torch.bfloat16) for _ in range(2))
cuda_driver(0)
ready = time.perf_counter()
matmul(a, a, c)
print(imported - start, time.perf_counter() - ready)
"""


@tile.kernel
def add(x: In[N], y: In[N], z: Out[N]):
    for n in tile.grid(tile.tiles(N, 1024)):
        z[n] = x[n] + y[n]


@tile.op
def add_op(x: In[N], y: In[N], z: Out[N]):
    add(x, y, z)


def comparisons(device):
    """Each is a label, the sets of arguments, our call and PyTorch's."""

    def sets(*shape):
        return [tuple(torch.zeros(shape, device=device, dtype=torch.bfloat16) for _ in range(3)) for _ in range(SETS)]

    vectors, matrices, heads = sets(1024), sets(256, 256), sets(1, 1, 128, 64)
    functional = torch.nn.functional
    return [
        ("elementwise kernel", vectors, lambda x, y, z: add(x, y, z), lambda x, y, z: torch.add(x, y, out=z)),
        ("the same in an op", vectors, lambda x, y, z: add_op(x, y, z), lambda x, y, z: torch.add(x, y, out=z)),
        ("GEMM kernel", matrices, lambda a, b, c: matmul(a, b, c), lambda a, b, c: torch.mm(a, b, out=c)),
        ("ops.matmul", matrices, lambda a, b, _: ops.matmul(a, b), lambda a, b, _: torch.mm(a, b)),
        ("ops.softmax", vectors, lambda x, *_: ops.softmax(x), lambda x, *_: torch.softmax(x, -1)),
        ("ops.rms_norm", vectors, lambda x, w, _: ops.rms_norm(x, w), lambda x, w, _: torch.rms_norm(x, (1024,), w)),
        (
            "ops.attention",
            heads,
            lambda q, k, v: ops.attention(q, k, v),
            lambda q, k, v: functional.scaled_dot_product_attention(q, k, v),
        ),
    ]


def microseconds(call, sets, count=CALLS):
    start = time.perf_counter()
    for arguments in islice(cycle(sets), count):
        call(*arguments)
    return (time.perf_counter() - start) / count * 1e6


def main():
    tables.heading(f"Microseconds of the host's time. {tables.hardware()}.", "", "tilec", "PyTorch", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TILEC_CACHE"] = folder
        rows = comparisons("cuda")
        for label, sets, *calls in rows:
            times = [], []
            for _ in range(ROUNDS):
                for call, found in zip(calls, times):
                    torch.cuda.synchronize()
                    found.append(microseconds(call, sets))
            ours, theirs = map(statistics.median, times)
            tables.row(label, f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}")

        # An installed package has its bytecode. The first process writes that, whatever this one's settings are.
        command = [sys.executable, "-c", FIRST_CALL]
        settings = {"TILEC_NO_COMPILE": "1", "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"{folder}/bytecode"}
        for _ in range(2):
            said = subprocess.check_output(command, cwd=ROOT, env={**os.environ, **settings})
        imported, first = map(float, said.split())
        print(f"\nThe import takes {imported * 1e3:.0f} ms, and a cached GEMM's first call {first * 1e3:.0f} ms.")

    count = 1_000_000 if "--million" in sys.argv else 100_000
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    microseconds(rows[0][2], rows[0][1], count)
    torch.cuda.synchronize()
    growth = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    print(f"{count:,} launches raised peak memory by {growth} KiB.")


if __name__ == "__main__":
    main()
