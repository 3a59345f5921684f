"""The tuner on a GPU."""

import pytest

from tilec import tile
from tilec.tile import In, InOut, Out, f32
from tilec.tuning import clocks

pytestmark = pytest.mark.usefixtures("tuning_file")
M, N, K = tile.dims("M N K")


@tile.kernel
def matmul(a: In[M, K], b: In[K, N], c: Out[M, N], *, BM=128, BN=tile.tune(64, 256), BK=64):
    for m, n in tile.grid(tile.tiles(M, BM), tile.tiles(N, BN)):
        acc = tile.zeros((m, n), f32)
        for k in tile.tiles(K, BK):
            acc += a[m, k] @ b[k, n]
        c[m, n] = acc


@tile.kernel
def add(x: In[N], y: InOut[N], *, B=1024):
    for n in tile.grid(tile.tiles(N, B)):
        y[n] += x[n]


@tile.op
def add_by_way_of_scratch(x: In[N], y: InOut[N], *, B=tile.tune(512, 2048)):
    between = tile.scratch((N,), f32, zeroed=True)
    add(x, between, B=B)
    add(between, y, B=B)


def test_every_candidate_of_a_product_agrees(gpu):
    a, b, c = (gpu.randn(2048, 2048, device="cuda", dtype=gpu.bfloat16) for _ in range(3))
    result = matmul.autotune(a, b.T, c, budget=6)
    statuses = [trial.status for trial in result.trials]
    assert statuses.count("timed") >= 2 and "wrong" not in statuses
    expected = a.float() @ b.float().T
    assert (c - expected).norm() < 5e-3 * expected.norm()


def test_an_op_in_place_is_left_with_one_run(gpu):
    x, y = gpu.ones(2**20, device="cuda"), gpu.ones(2**20 + 1, device="cuda")
    with gpu.cuda.stream(gpu.cuda.Stream()):
        gpu.cuda.synchronize()
        result = add_by_way_of_scratch.autotune(x, y[1:], vary=False, workers=0)
    gpu.cuda.synchronize()
    assert [trial.status for trial in result.trials] == ["timed"] * 2 and y[0] == 1 and (y[1:] == 2).all()


def test_the_drivers_own_graphs_replay_what_was_captured(gpu):
    side = gpu.cuda.Stream()
    drivers = clocks.DriverClock(0, 0, side.cuda_stream, lambda: gpu.cuda.stream(side))
    x, y = gpu.ones(2**24, device="cuda"), gpu.zeros(2**24, device="cuda")
    add(x, y)
    for count, clock in enumerate([drivers, clocks.TorchClock()], 1):
        milliseconds = clock.time(clocks.recorded(clock, add, [(x, y)] * 5), 4)
        print(f"{type(clock).__name__}: {milliseconds / 20 * 1e3:.1f} us")
        assert milliseconds > 0 and (y == 1 + 20 * count).all()


def test_cupy_arrays_are_tuned(gpu):
    cupy = pytest.importorskip("cupy")
    x, y = cupy.ones(2**20, "float32"), cupy.ones(2**21, "float32")
    result = add_by_way_of_scratch.autotune(x, y[::-2], vary=False, workers=0)
    assert [trial.status for trial in result.trials] == ["timed"] * 2 and (y[::-2] == 2).all() and (y[::2] == 1).all()
