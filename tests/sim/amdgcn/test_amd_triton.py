"""Assembly from another compiler gives NumPy's answers with no report. `triton_kernels.py` has the sources."""

import math
import re
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from ml_dtypes import bfloat16
from sim.harness import aligned, launch

rng = np.random.default_rng(0)
FP8 = {"gfx942": ml_dtypes.float8_e4m3fnuz, "gfx950": ml_dtypes.float8_e4m3fn}
BF8 = {"gfx942": ml_dtypes.float8_e5m2fnuz, "gfx950": ml_dtypes.float8_e5m2}
on_both = pytest.mark.parametrize("chip", FP8)


def triton(name, chip, blocks, *arguments):
    text = (Path(__file__).with_name("data") / f"{name}_{chip}.s").read_text()
    scratch = [np.uint64(0)] * 2  # two pointers that Triton adds, and these kernels do not use
    shared = int(re.search(r"Shared bytes: (\d+)", text)[1])
    return launch(text, *arguments, *scratch, blocks=blocks, threads=256, shared=shared, target=chip)


@on_both
def test_gelu(chip):
    x, y = aligned(rng.standard_normal(1300) * 2, bfloat16), aligned(np.zeros(1300), bfloat16)
    triton("gelu", chip, 3, x, y, np.int32(1300))
    expected = [0.5 * v * (1 + math.erf(v / 2**0.5)) for v in x.astype(float)]
    np.testing.assert_allclose(y.astype(float), expected, rtol=2**-8, atol=1e-6)


@on_both
def test_softmax(chip):
    x, y = aligned(rng.standard_normal((7, 781)), np.float32), aligned(np.zeros((7, 781)), np.float32)
    triton("softmax", chip, 7, x, y, np.int32(781))
    np.testing.assert_allclose(y, np.exp(x) / np.exp(x).sum(1, keepdims=True), rtol=1e-5)


@on_both
def test_sort_and_scan(chip):
    x, y, z = (aligned(rng.integers(-1000, 1000, (3, 256)), np.int32) for _ in range(3))
    triton("sort_and_scan", chip, 3, x, y, z)
    np.testing.assert_array_equal(y, np.sort(x))
    np.testing.assert_array_equal(z, np.sort(x).cumsum(1))


@on_both
def test_histogram(chip):
    x, counts = aligned(rng.integers(0, 2**40, 1000)), aligned(np.zeros(17), np.int32)
    triton("histogram", chip, 4, x, counts, np.int32(1000))
    np.testing.assert_array_equal(counts, np.bincount(x % 17))


@on_both
def test_reductions_into_atomics(chip):
    x = aligned(rng.integers(-99, 99, (48, 64)), np.float32)
    sums, peaks = aligned(np.zeros(64), np.float32), aligned(np.full(48, -999), np.int32)
    triton("column_sums", chip, 3, x, sums, peaks)
    np.testing.assert_array_equal(sums, x.sum(0))
    np.testing.assert_array_equal(peaks, x.max(1))


@pytest.mark.parametrize(
    "kind, chip", [*((kind, chip) for kind in ("f16", "bf16", "fp8", "i8", "f32") for chip in FP8), ("f64", "gfx942")]
)
def test_pipelined_matmul(kind, chip):
    dtype = {"f16": "f2", "bf16": bfloat16, "fp8": FP8[chip], "i8": "i1", "f32": "f4", "f64": "f8"}[kind]
    a, b = rng.integers(-9, 9, (128, 208)), rng.integers(-9, 9, (208, 192))
    c, stored = aligned(np.zeros((128, 192)), {"i8": "i4", "f64": "f8"}.get(kind, "f4")), b if "16" in kind else b.T
    triton(f"matmul_{kind}", chip, (2, 3), aligned(a, dtype), aligned(stored, dtype), c, *np.int32([192, 208]))
    np.testing.assert_array_equal(c, a @ b)


@pytest.mark.parametrize("kind, side", [("e4m3", 32), ("e2m1", 64)])
def test_scaled_matmul(kind, side):
    dtype = ml_dtypes.float8_e4m3fn if kind == "e4m3" else ml_dtypes.float4_e2m1fn
    a, b = rng.integers(-4, 5, (2, side, 128)).astype(dtype)
    scales = rng.integers(125, 130, (2, side, 4))
    stored = [x if kind == "e4m3" else x.view("u1")[:, ::2] | x.view("u1")[:, 1::2] << 4 for x in (a, b)]
    c = aligned(np.zeros((side, side)), np.float32)
    triton(f"scaled_{kind}", "gfx950", 1, *map(aligned, stored), *(aligned(s, np.uint8) for s in scales), c)
    a, b = np.array([a, b], float) * 2.0 ** (scales.repeat(32, axis=2) - 127)
    np.testing.assert_array_equal(c, a @ b.T)


@on_both
def test_attention(chip):
    q, k, v = (aligned(rng.standard_normal((128, 32)) / 2, np.float16) for _ in range(3))
    out = aligned(np.zeros((128, 32)), np.float32)
    triton("attention", chip, 2, q, k, v, out, np.int32(128))
    weights = np.exp(q.astype(float) @ k.astype(float).T)
    np.testing.assert_allclose(out, weights @ v / weights.sum(1, keepdims=True), atol=1e-3)


@on_both
def test_fp8_conversions(chip):
    x, y = (
        aligned(rng.standard_normal(1024) * 8.0 ** rng.integers(-4, 4, 1024), "f4"),
        aligned(np.zeros(1024), FP8[chip]),
    )
    triton("to_fp8", chip, 1, x, y)
    most = float(ml_dtypes.finfo(FP8[chip]).max)
    np.testing.assert_array_equal(y.astype("f4"), x.clip(-most, most).astype(FP8[chip]).astype("f4"))
    codes = aligned(np.arange(1024), np.uint8).view(BF8[chip])
    triton("from_bf8", chip, 1, codes, x)
    np.testing.assert_array_equal(x, codes.astype("f4"))


@pytest.mark.parametrize("kind, dtype", [("fp32", "f4"), ("fp64", "f8"), ("i32", "i4"), ("i64", "i8")])
def test_division_of_any_bits(kind, dtype):
    for _ in range(20):
        a, b, out = (aligned(rng.integers(0, 256, 256 * int(dtype[1])), np.uint8).view(dtype) for _ in range(3))
        with np.errstate(all="ignore"):
            if dtype[0] == "f":
                edges = [0, np.inf, np.nan, np.finfo(dtype).max, np.finfo(dtype).tiny, np.finfo(dtype).tiny / 999, -3]
                a[:49], b[:49] = np.repeat(edges, 7), np.tile(edges, 7)
                expected = a / b
            else:
                b[:] = b >> rng.integers(0, 8 * b.itemsize - 2, 256) | 2
                expected = (a - np.fmod(a, b)) // b
        triton(f"divide_{kind}", "gfx942", 1, a, b, out)
        np.testing.assert_array_equal(out, expected)
