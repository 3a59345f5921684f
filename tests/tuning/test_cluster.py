"""Trials are checked and timed on other machines, from plain data."""

import json
import pickle
from concurrent.futures import Future
from pathlib import Path

import numpy as np
import pytest
from private_ray import run_privately
from support import assert_same

from tilec import tile
from tilec.errors import DeviceError
from tilec.tile import In, InOut, Out, f32
from tilec.tuning.portable import Bench
from tilec.tuning.workers import Workers

M, N = tile.dims("M N")
AWAY = {"ray": "nowhere", "vary": False, "progress": False}


@pytest.fixture
def problems(monkeypatch, tuning_file):
    """Puts a bench in this process in the cluster's place. It gets only what would travel."""
    opened = []

    class Cluster(Workers):
        def __init__(self, address):
            super().__init__(0)

        def benches(self, problem):
            opened.append(problem)
            return Benches(Bench(pickle.loads(pickle.dumps(problem))))

    class Benches:
        def __init__(self, bench):
            self.bench = bench

        def submit(self, *job):
            done, milliseconds = Future(), self.bench.time(*pickle.loads(pickle.dumps(job)))
            done.set_result(milliseconds and (milliseconds, "there"))
            return done

    monkeypatch.setattr("tilec.tuning.autotune.RayWorkers", Cluster)
    return opened


def outcomes(result):
    return [(trial.status, trial.node) for trial in result.trials]


@tile.kernel
def add(x: In[M, N], bias: In[N] | None, y: InOut[M, N], times: f32, *, B=32):
    for m, n in tile.grid(M, tile.tiles(N, B)):
        y[m, n] += x[m, n] * (times + (B == 128))
        if bias is not None:
            y[m, n] += bias[n]


@tile.op
def twice(x: In[M, N], y: InOut[M, N], *, B=tile.tune(32, 64, 128)):
    between = tile.scratch((M + 1, N), f32, zeroed=True)
    add(x, None, between[1:], 2.0, B=B)
    add(between[1:], between[0], y, 1.0)


def test_views_scratch_and_scalars_travel_and_a_wrong_candidate_is_rejected(problems):
    x, whole = np.arange(120, dtype=np.float32).reshape(40, 3).T, np.ones((6, 50), np.float32)
    expected = whole.copy()
    expected[::-2, 1:41] += 2 * x
    with tile.simulate():
        result = twice.autotune(x, whole[::-2, 1:41], **AWAY)
    assert outcomes(result) == [("timed", None), ("timed", "there"), ("wrong", None)]
    assert_same(whole, expected)
    for change, words in ({"device": "H100 (sm_90a)"}, "it has simulator"), ({"version": ""}, "another tilec"):
        with pytest.raises(DeviceError, match=words):
            Bench(problems[0]._replace(**change))


def test_the_same_on_a_gpu(problems, gpu):
    x, y = gpu.ones(64, 4096, device="cuda"), gpu.ones(64, 4097, device="cuda")
    assert outcomes(twice.autotune(x, y[:, 1:], **AWAY)) == [("timed", None), ("timed", "there"), ("wrong", None)]
    assert (y[:, 0] == 1).all() and (y[:, 1:] == 3).all()


BIAS = np.ones(8, np.float32)


@tile.op
def captures(x: In[M, N], y: InOut[M, N], *, B=tile.tune(32, 64)):
    add(x, BIAS, y, 1.0, B=B)


@tile.op
def does_more(x: In[M, N], y: Out[M, N], *, B=tile.tune(32, 64)):
    y[...] = 0
    add(x, None, y, 1.0, B=B)


@tile.op
def spoils(x: In[M, N], y: InOut[M, N], *, B=tile.tune(32, 64)):
    add(x, None, y, 1.0, B=B)
    y[0, 0] += B == 64


@pytest.mark.parametrize("op, status", [(captures, "timed"), (does_more, "timed"), (spoils, "wrong")])
def test_an_op_that_is_more_than_its_launches_is_judged_here(problems, op, status):
    with tile.simulate():
        result = op.autotune(*np.ones((2, 2, 8), np.float32), **AWAY)
    assert outcomes(result) == [("timed", None), (status, None)]


@pytest.mark.long
def test_a_real_cluster_times_though_a_worker_is_killed():
    seen = json.loads(run_privately(Path(__file__).with_name("cluster_script.py")).splitlines()[-1])
    here, there, wrong = ["timed", None], ["timed", "127.0.0.1"], ["wrong", None]
    assert seen["op"] == {"32": here, "64": there, "128": wrong, "256": there, "512": there, "1024": there}
    assert seen["right"] and seen["killed"] == 1
    assert seen["command"] == {"32": here, "64": there, "128": wrong, "256": there}
    assert seen["no device"][0] is None and "timing stays here" in seen["no device"][1]
