"""Tunes on a Ray cluster of its own, with the simulator as the device, and prints what became of each trial."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
import warnings

import numpy as np
from private_ray import cluster, workers_titled

from tilec import tile
from tilec.tile import In, InOut, Out, f32
from tilec.tuning.cluster import RayWorkers
from tilec.tuning.portable import Problem

N = tile.dims("N")


@tile.kernel
def double(x: In[N], y: Out[N], *, B=tile.tune(32, 64, 128, 256)):
    for n in tile.grid(tile.tiles(N, B)):
        y[n] = x[n] * (3 if B == 128 else 2)


@tile.op
def add_double(x: In[N], y: InOut[N], *, B=tile.tune(32, 64, 128, 256, 512, 1024)):
    between = tile.scratch((N,), f32)
    double(x, between, B=B)
    add(between, y)


@tile.kernel
def add(x: In[N], y: InOut[N]):
    for n in tile.grid(tile.tiles(N, 64)):
        y[n] += x[n]


def kill_a_bench(killed):
    while not (worker := next(workers_titled(b"ray::_Actor.time"), None)):
        time.sleep(0.005)
    os.kill(worker, signal.SIGKILL)
    killed.append(worker)


def outcomes(result):
    return {trial["constants"]["B"]: [trial["status"], trial["node"]] for trial in result["trials"]}


def main(address):
    x, y, killed = np.arange(8000, dtype=np.float32), np.ones(8000, np.float32), []
    threading.Thread(target=kill_a_bench, args=[killed], daemon=True).start()
    with tile.simulate():
        result = add_double.autotune(x, y, ray=address, vary=False, budget=1000)
    seen = {"op": outcomes(result.to_dict()), "right": np.array_equal(y, 1 + 2 * x), "killed": len(killed)}

    command = [sys.executable, "-m", "tilec", "tune", f"{__file__}:double", "--set", "N=300", "--dtype", "f32"]
    command += ["--simulate", "gfx942", "--ray", address, "--budget", "1000", "--json", "--option", "warps=1"]
    seen["command"] = outcomes(json.loads(subprocess.check_output(command))["results"][0])

    workers = RayWorkers(address)
    with warnings.catch_warnings(record=True) as warned:
        other = Problem("NVIDIA H100 (sm_90a)", "sm_90a", 132, "", "torch", [], [], 0.0, False)
        seen["no device"] = [workers.benches(other), str(warned[-1].message)]
    workers.close()
    print(json.dumps(seen))


if __name__ == "__main__":
    with cluster(gpus=1) as address:  # Ray takes that count on trust, so there is a worker that lacks the device
        main(address)
