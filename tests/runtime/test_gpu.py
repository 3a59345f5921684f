"""Streams, graphs, threads and other frameworks, on a real GPU."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conformance.common import convert, matmul

from tilec import ops, tile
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


def test_repeated_launches_follow_their_addresses_streams_and_threads(gpu):
    def work(seed):
        with gpu.cuda.stream(gpu.cuda.Stream()):
            eye = gpu.eye(256, device="cuda", dtype=gpu.bfloat16)
            inputs = [eye * (seed + i) for i in range(40)]
            outputs = [gpu.zeros_like(eye) for _ in inputs]
            gpu.cuda._sleep(5_000_000)
            for x, y in zip(inputs, outputs):
                matmul(x.mul_(2), eye, y)
            again = [ops.matmul(eye, y) for y in outputs]
            return gpu.equal(gpu.stack(again), gpu.stack(inputs))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(0, 80, 10)))


def test_a_tensor_map_moves_between_small_and_large_allocations(gpu):
    eye, large = gpu.eye(64, device="cuda", dtype=gpu.float16), gpu.randn(2**14, 64, 64, device="cuda").half()
    for x in large[0].clone(), large[5], large[-1], large[7].clone():
        y = gpu.zeros_like(x)
        matmul(x, eye, y)
        assert gpu.equal(x, y)


def test_a_graph_captures_repeated_calls_of_the_library(gpu):
    x, graph = gpu.zeros(16, 512, device="cuda", dtype=gpu.bfloat16), gpu.cuda.CUDAGraph()
    dense = gpu.randn(512, 512, device="cuda", dtype=gpu.bfloat16)
    w = ops.quantize(dense, tile.u4)

    def model():
        return ops.softmax(ops.quantized_matmul(ops.rms_norm(ops.matmul(ops.matmul(x, dense), dense)), w))

    model()
    with gpu.cuda.graph(graph):
        y = model()
    for _ in range(2):
        x.normal_()
        graph.replay()
        assert gpu.equal(y, model())


def test_torch_compile_captures_graphs_of_its_own(gpu):
    def model(x):
        y = gpu.empty_like(x)
        cubed(x + 1, y)
        return ops.rms_norm(y) * 2

    fast = gpu.compile(model, fullgraph=True, mode="reduce-overhead")
    for _ in range(4):
        x = gpu.randn(64, 64, device="cuda", dtype=gpu.bfloat16)
        assert gpu.equal(fast(x), model(x))


def test_a_device_that_is_not_the_current_one(gpu):
    if gpu.cuda.device_count() < 2:
        pytest.skip("needs two GPUs")
    for device in 1, 0, 1:
        x = gpu.ones(64, 64, device=device, dtype=gpu.float16)
        assert (ops.matmul(x, x.clone()) == 64).all() and gpu.cuda.current_device() == 0
