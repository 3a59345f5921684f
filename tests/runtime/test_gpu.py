"""Streams, graphs, threads and other frameworks, on a real GPU."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conformance.common import convert, matmul

from tilec import tile
from tilec.tile import In, Out

M, N = tile.dims("M N")


@tile.op
def cubed(x: In[N, N], y: Out[N, N]):
    square = tile.scratch((N, N), x.dtype, zeroed=True)
    matmul(x, x, square)
    matmul(square, x, y)


def test_a_launch_waits_its_turn_on_a_side_stream(gpu):
    x, y = gpu.zeros(64, device="cuda"), gpu.zeros(64, device="cuda")
    convert(x, y)
    gpu.cuda.synchronize()
    with gpu.cuda.stream(gpu.cuda.Stream()):
        gpu.cuda._sleep(50_000_000)
        convert(x.fill_(3), y)
        assert (y == 3).all()


def test_a_graph_captures_an_op_with_its_first_compilation_and_its_scratch(gpu):
    x, y = (gpu.zeros(136, 136, device="cuda", dtype=gpu.float16) for _ in range(2))
    graph = gpu.cuda.CUDAGraph()
    with gpu.cuda.graph(graph):
        cubed(x, y)
    for value in 2, 3:
        x.fill_diagonal_(value)
        graph.replay()
        assert gpu.equal(y, x**3)


def test_a_thread_with_no_context_can_launch(gpu):
    x, y = gpu.ones(64, 64, device="cuda", dtype=gpu.float16), gpu.zeros(64, 64, device="cuda")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(matmul, x, x, y).result()
    assert (y == 64).all()


def test_cupy_with_negative_strides_scratch_and_its_own_stream(gpu):
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        x, y = cupy.asarray(2 * np.eye(16, dtype=np.float32)[::-1].copy())[::-1], cupy.zeros((16, 16), np.float32)
        cubed(x, y)
        assert (y.get() == 8 * np.eye(16)).all()


def test_jax_gives_inputs_only(gpu, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    x, y = pytest.importorskip("jax.numpy").arange(9.0), gpu.zeros(9, device="cuda")
    convert(x, y)
    assert y.tolist() == list(range(9))
    with pytest.raises(tile.ArgumentError, match="read-only"):
        convert(y, x)
