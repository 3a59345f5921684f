"""`tilec demo`: one GEMM, run, checked, compiled and explained."""

import inspect
import statistics
from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np

from tilec import tile
from tilec.errors import DeviceError, InternalError
from tilec.runtime.cuda import cuda_driver
from tilec.tile import In, Out, f32

M, N, K = tile.dims("M N K")
SIZE, SMALL_SHAPE = 4096, (300, 520, 200)
TOLERANCE = 5e-3  # rounding the result to bf16 alone gives 2e-3


@tile.kernel
def matmul(a: In[M, K], b: In[K, N], c: Out[M, N], *, BM=128, BN=tile.tune(256, 128), BK=64):
    for m, n in tile.grid(tile.tiles(M, BM), tile.tiles(N, BN)):
        acc = tile.zeros((m, n), f32)
        for k in tile.tiles(K, BK):
            acc += a[m, k] @ b[k, n]
        c[m, n] = acc


def run_demo() -> None:
    print(inspect.getsource(matmul.definition.function))
    try:
        torch = _torch_with_gpu()
    except DeviceError as reason:
        print(f"Not on a GPU: {reason}")
        _in_interpreter()
    else:
        _on_gpu(torch)
    compiled = matmul.compile(*[tile.like((SIZE, SIZE), tile.bf16)] * 3, target="sm_90a")
    print(f"\nCompiled for sm_90a: {len(compiled.asm.splitlines())} lines of PTX.\n")
    print(compiled.explain())


def _torch_with_gpu() -> Any:
    name = cuda_driver(0).name
    try:
        import torch
    except ImportError:
        raise DeviceError(f"{name} is here, but the demo gets its arrays and cuBLAS from `pip install torch`") from None
    if not torch.cuda.is_available():
        raise DeviceError(f"{name} is here, but this PyTorch cannot use it: install a build for CUDA")
    return torch


def _verdict(error: float) -> str:
    if not error < TOLERANCE:
        raise InternalError(f"the demo's product is wrong: its relative error is {error:.3g}")
    return f"relative error {error:.1e}"


def _in_interpreter() -> None:
    (m, n, k), rng = SMALL_SHAPE, np.random.default_rng(0)
    a, b = (rng.standard_normal(shape).astype(ml_dtypes.bfloat16) for shape in ((m, k), (k, n)))
    c = np.full((m, n), np.nan, ml_dtypes.bfloat16)
    matmul(a, b, c)
    expected = a.astype(np.float64) @ b.astype(np.float64)
    error = float(np.linalg.norm(c.astype(np.float64) - expected) / np.linalg.norm(expected))
    print(f"In the interpreter, {m}x{n}x{k} in bf16 matches NumPy: {_verdict(error)}.")


def _on_gpu(torch: Any) -> None:
    a, b, c = (torch.randn(SIZE, SIZE, device="cuda", dtype=torch.bfloat16) for _ in range(3))
    matmul(a, b, c.fill_(float("nan")))
    expected = a.float() @ b.float()
    verdict = _verdict(((c.float() - expected).norm() / expected.norm()).item())
    print(f"On {torch.cuda.get_device_name()}, {SIZE}^3 in bf16 matches PyTorch: {verdict}.")
    runners = lambda: matmul(a, b, c), lambda: torch.mm(a, b, out=c)
    rounds = [[_milliseconds(torch, run) for run in runners] for _ in range(9)]
    ours, theirs = (2 * SIZE**3 / statistics.median(times) / 1e9 for times in zip(*rounds))
    print(f"tilec {ours:.0f} TFLOP/s, cuBLAS {theirs:.0f} TFLOP/s: {ours / theirs:.2f}x")


def _milliseconds(torch: Any, run: Callable[[], Any], repeats: int = 10) -> float:
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    run()  # keeps the GPU busy while the timed launches are queued
    start.record()
    for _ in range(repeats):
        run()
    end.record()
    end.synchronize()
    return start.elapsed_time(end) / repeats
