"""PTX from another compiler gives NumPy's answers with no report. `triton_kernels.py` has the sources."""

import math
import re

import numpy as np
import pytest
from ml_dtypes import bfloat16
from sim.harness import DATA, aligned, launch

rng = np.random.default_rng(0)


def triton(name, blocks, *arguments):
    text = (DATA / f"triton_{name}.ptx").read_text()
    scratch = [np.uint64(0)] * 2  # two pointers that Triton adds, and these kernels do not use
    shared, target = int(re.search(r"Shared bytes: (\d+)", text)[1]), re.search(r"\.target (\w+)", text)[1]
    launch(text, *arguments, *scratch, blocks=blocks, threads=128, shared=shared, target=target)


def test_gelu():
    x, y = aligned(rng.standard_normal(1300) * 2, bfloat16), aligned(np.zeros(1300), bfloat16)
    triton("gelu", 3, x, y, np.int32(1300))
    expected = [0.5 * v * (1 + math.erf(v / 2**0.5)) for v in x.astype(float)]
    np.testing.assert_allclose(y.astype(float), expected, rtol=2**-8, atol=1e-6)


def test_softmax():
    x, y = aligned(rng.standard_normal((7, 781)), np.float32), aligned(np.zeros((7, 781)), np.float32)
    triton("softmax", 7, x, y, np.int32(781))
    np.testing.assert_allclose(y, np.exp(x) / np.exp(x).sum(1, keepdims=True), rtol=1e-5)


def test_sort_and_scan():
    x, y, z = (aligned(rng.integers(-1000, 1000, (3, 256)), np.int32) for _ in range(3))
    triton("sort_and_scan", 3, x, y, z)
    np.testing.assert_array_equal(y, np.sort(x))
    np.testing.assert_array_equal(z, np.sort(x).cumsum(1))


def test_histogram():
    x, counts = aligned(rng.integers(0, 2**40, 1000)), aligned(np.zeros(17), np.int32)
    triton("histogram", 4, x, counts, np.int32(1000))
    np.testing.assert_array_equal(counts, np.bincount(x % 17))


@pytest.mark.parametrize("architecture", [80, 90])
@pytest.mark.parametrize("kind, dtype, total", [("fp16", "f2", "f4"), ("fp32", "f4", "f4"), ("i8", "i1", "i4")])
def test_pipelined_matmul(kind, dtype, total, architecture):
    a, b = rng.integers(-9, 9, (128, 208)), rng.integers(-9, 9, (208, 192))
    c, stored = aligned(np.zeros((128, 192)), total), b if kind == "fp16" else b.T
    triton(f"matmul_{kind}_{architecture}", (2, 3), aligned(a, dtype), aligned(stored, dtype), c, *np.int32([192, 208]))
    np.testing.assert_array_equal(c, a @ b)


@pytest.mark.parametrize("architecture", [80, 90])
def test_attention(architecture):
    q, k, v = (aligned(rng.standard_normal((128, 32)) / 2, np.float16) for _ in range(3))
    out = aligned(np.zeros((128, 32)), np.float32)
    triton(f"attention_{architecture}", 2, q, k, v, out, np.int32(128))
    weights = np.exp(q.astype(float) @ k.astype(float).T)
    np.testing.assert_allclose(out, weights @ v / weights.sum(1, keepdims=True), atol=1e-3)
