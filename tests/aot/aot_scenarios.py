"""Calls of built libraries, each run in a process of its own:  python aot_scenarios.py SCENARIO MANIFEST FOLDER"""

# ruff: noqa: B023 (each lambda is called within its trip)

import dataclasses
import itertools
import os
import runpy
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from aot_gpu import STREAM, Gpu

from tilec import ops, tile
from tilec.aot.build import build_library
from tilec.aot.manifest import read_manifest
from tilec.formats.streams import pack_bytes
from tilec.tuning.workers import default_count

LAYOUTS = ["rows", "columns", "shifted", "strided", "reversed"]
rng = np.random.default_rng(0)


def whole(*shape, dtype=np.float32, low=-4, high=5):
    return rng.integers(low, high, shape).astype(dtype)


def narrow(gpu, rows, layout="rows"):
    codes, values = whole(rows, 128, dtype=np.uint8, low=0, high=16), whole(rows, 128, dtype=np.int8)
    words = tile.prepack(values, tile.i4)
    packed = tile.packed(gpu.put(pack_bytes(codes, 4), layout), tile.u4)
    return packed, dataclasses.replace(words, memory=gpu.put(words.words, layout)), codes * np.int32(100) + values


def same_launches(gpu, built, python):
    found, expected = gpu.launches_of(built), gpu.launches_of(python)
    assert found == expected, (found, expected)
    assert found and all(launch[5] == STREAM for launch in found)


def parameters(gpu, library, kernels):
    """The code, the grid and every byte of every parameter are Python's."""
    gpu.runs = False
    for n in 8, 4000, 4001:
        x, y = gpu.put(whole(n)), gpu.put(whole(n))
        pinned = kernels["axpy"].with_options(warps=2)
        same_launches(gpu, lambda: library.axpy(x, y, 0.1, 3), lambda: pinned(x, None, y, 0.1, 3))
    for m, n, k in (1, 8, 8), (200, 136, 72), (640, 512, 64):
        a, c = gpu.put(whole(m, k, dtype=np.float16)), gpu.put(whole(m, n))
        b = gpu.put(whole(k, n, dtype=np.float16), "columns")
        same_launches(gpu, lambda: library.product(a, b, c), lambda: kernels["product"](a, b, c, BK=64))
        assert any(len(parameter) == 128 for parameter in gpu.log[0][-1])
    for m, n in (2, 40), (7, 40), (7, 41):
        x, means = gpu.put(whole(m, n, dtype=np.int32)), gpu.put(whole(n))
        same_launches(gpu, lambda: library.totals(x, means), lambda: kernels["totals"](x, means))
    codes, words, _ = narrow(gpu, 24)
    y = gpu.put(whole(24, 128, dtype=np.int32))
    same_launches(gpu, lambda: library.widen(codes, words, y), lambda: kernels["widen"](codes, words, y))


def means(gpu, library, kernels):
    for (m, n), layout in itertools.product([(2, 5), (3, 0), (3, 1), (9, 64), (17, 37)], LAYOUTS):
        x, found = gpu.put(whole(m, n, dtype=np.int32), layout), gpu.put(whole(n), layout)
        library.totals(x, found)
        np.testing.assert_allclose(np.array(found), np.array(x)[1:].mean(0), rtol=1e-6)
    with pytest.raises(tile.ArgumentError, match=r'100% of the rows are "headers"\?'):
        library.totals(x[:1], found)


def vectors(gpu, library, kernels):
    for n, layout in itertools.product([0, 1, 300], LAYOUTS):
        x, y = gpu.put(whole(n), layout), gpu.put(whole(n), layout)
        expected = np.where(np.arange(n) >= 2, y + 0.5 * x, y)
        library.axpy(x, y, alpha=0.5, skip=2)
        assert np.array_equal(y, expected)


def results(gpu, library, kernels):
    """Any sizes and any layout give the right answer."""
    means(gpu, library, kernels)
    vectors(gpu, library, kernels)
    cases = [
        ((70, 72, 80), "rows"),
        ((1, 8, 8), "rows"),
        ((3, 5, 0), "rows"),
        ((0, 8, 8), "rows"),
        ((9, 7, 65), "rows"),
    ]
    for (m, n, k), layout in [*cases, *(((8, 8, 8), layout) for layout in LAYOUTS)]:
        a, c = gpu.put(whole(m, k, dtype=np.float16), layout), gpu.put(whole(m, n), layout)
        b = gpu.put(whole(k, n, dtype=np.float16), "columns")
        library.product(a, b, c)
        assert np.array_equal(c, a.astype(np.float32) @ b.astype(np.float32))
    for rows, layout in [(1, "rows"), (9, "rows"), (70, "rows"), *((9, layout) for layout in LAYOUTS[1:])]:
        codes, words, expected = narrow(gpu, rows, layout)
        y = gpu.put(whole(rows, 128, dtype=np.int32))
        library.widen(codes, words, y)
        assert np.array_equal(y, expected)


def refusals(gpu, library, kernels):
    gpu.runs = False
    x, y = gpu.put(whole(16)), gpu.put(whole(16))
    codes, words, _ = narrow(gpu, 8)
    for call, text in [
        (lambda: library.axpy(x, y, 1.0, -1), r"kernels.py:\d+: the kernel requires `skip >= 0`, but skip = -1"),
        (lambda: library.axpy(x, y, 0.0, 1), "requires `alpha != 0.0`, but alpha = 0"),
        (lambda: library.axpy(x, y[1:], 1.0, 1), r"`y` has the size 15 on axis 0, where InOut\[N\] has N; N = 16"),
        (lambda: library.axpy(x[1:], x[:-1], 1.0, 1), "`y` is written, but may overlap `x`"),
        (lambda: library.axpy(x.view(np.int32), y, 1.0, 1), "`x` is plain i32, but the library is built for plain f32"),
        (lambda: library.axpy(whole(16), y, 1.0, 1), "`x` is on no GPU"),
        (lambda: library.axpy(x, y, 1.0, 2**31), "`skip` is i32"),
        (lambda: library.axpy(x, y), "missing a required argument: 'alpha'"),
        (lambda: library.widen(words, codes, y), "`codes` is prepacked i4"),
    ]:
        with pytest.raises(tile.ArgumentError, match=text):
            call()
    assert not gpu.log
    library.axpy(x[::2], x[1::2], 1.0, 0)
    # Whatever it accepts shares no element.
    base, accepted = gpu.put(whole(400, dtype=np.int32)), 0
    for _ in range(3000):
        first, second, *steps = map(int, (*rng.integers(150, 170, 2), *rng.integers(-12, 13, 3)))
        x = np.lib.stride_tricks.as_strided(base[first:], (3, 3), (4 * steps[0], 4 * steps[1]), subok=True)
        y = np.lib.stride_tricks.as_strided(base[second:], (3,), (4 * steps[2],), subok=True).view(np.float32)
        try:
            gpu.launches_of(lambda: library.totals(x, y))
        except tile.ArgumentError:
            continue
        assert steps[2] and not np.shares_memory(x, y)
        accepted += 1
    assert accepted > 300


def bf16(gpu, *shape, layout="rows"):
    return gpu.put(rng.standard_normal(shape, np.float32).astype(ml_dtypes.bfloat16), layout)


def quantized(gpu, n, k):
    values = tile.prepack(whole(n, k, dtype=np.int8), tile.i4)
    values = dataclasses.replace(values, memory=gpu.put(values.words))
    return ops.Quantized(values, bf16(gpu, n, -(-k // 128)), None, None, None, (n, k), tile.i4, 128, 1, None)


def fp8(gpu, x, per, layout="rows"):
    codes, scales = ops.quantize_fp8(np.array(x), per)
    return gpu.put(codes), gpu.put(scales, layout)


def example(gpu, library, kernels):
    """At the sizes of its buckets, the example launches just what `tilec.ops` does."""
    gpu.runs = False
    x, w, y, gain = *(bf16(gpu, 4096, 4096) for _ in range(3)), bf16(gpu, 4096)
    q, k, v, o = (bf16(gpu, 1, heads, 4096, 128) for heads in (8, 2, 2, 8))
    packed = quantized(gpu, 4096, 4096)
    same_launches(gpu, lambda: library.attention(q, k, v, o), lambda: ops.attention(q, k, v, causal=True, out=o))
    same_launches(gpu, lambda: library.rms_norm(x, gain, y, 1e-6), lambda: ops.rms_norm(x, gain, out=y))
    for a, c in (x[:16], y[:16]), (x, y):
        same_launches(gpu, lambda: library.gemm(a, w.T, c), lambda: ops.matmul(a, w.T, out=c))
        built = lambda: library.gemm_4bit(a, packed.values, packed.scales, c)  # noqa: E731
        same_launches(gpu, built, lambda: ops.quantized_matmul(a, packed, out=c))


def on_host(value):
    if isinstance(value, ops.Quantized):
        values = dataclasses.replace(value.values, memory=np.array(value.values.words))
        return dataclasses.replace(value, values=values, scales=np.array(value.scales))
    return np.array(value)


def agree(found, function, *args, **keywords):
    """With the interpreter, in each result."""
    results = function(*map(on_host, args), **keywords)
    for ours, theirs in zip(found, results, strict=True) if isinstance(found, tuple) else [(found, results)]:
        expected = theirs.astype(np.float32)
        error = np.abs(np.array(ours).astype(np.float32) - expected)
        assert np.all(error <= 2**-6 * np.abs(expected).max(initial=0)), (function, expected.shape)


def library_functions(gpu, library, kernels):
    """Away from the sizes that picked their tiles, and off the fast road, they agree with the interpreter."""
    for m, layout in (0, "rows"), (3, "rows"), (40, "rows"), (5, "strided"):
        x, w, y = bf16(gpu, m, 256, layout=layout), bf16(gpu, 256, 72), bf16(gpu, m, 72)
        library.gemm(x, w, y)
        agree(y, ops.matmul, x, w)
        packed = quantized(gpu, 72, 256)
        library.gemm_4bit(x, packed.values, packed.scales, y)
        agree(y, ops.quantized_matmul, x, packed)
        scaled = *fp8(gpu, x, "group", "columns"), *fp8(gpu, w.T, "block")
        library.gemm_fp8(*scaled, y)
        agree(y, ops.fp8_matmul, *scaled)
        scaled, bias = (*fp8(gpu, x, "row"), *fp8(gpu, w.T, "tensor")), bf16(gpu, 72)
        library.gemm_fp8_rows(*scaled, bias, y)
        agree(y, ops.fp8_matmul, *scaled, bias=np.array(bias))
        gain, y = bf16(gpu, 256), bf16(gpu, m, 256)
        library.rms_norm(x, gain, y, 1e-6)
        agree(y, ops.rms_norm, x, gain)
        q, k, v, o = (bf16(gpu, 1, h, s, 64, layout=layout) for h, s in ((2, m), (1, 50), (1, 50), (2, m)))
        library.attention(q, k, v, o)
        agree(o, ops.attention, q, k, v, causal=True)


def ints(gpu, values):
    return gpu.put(np.array(values, np.int32))


def experts(gpu, library, m, layout):
    logits, x = bf16(gpu, m, 4, layout=layout), bf16(gpu, m, 128, layout=layout)
    weights, offsets = gpu.put(whole(m, 2)), ints(gpu, [0] * 5)
    chosen, rows = (ints(gpu, whole(m, 2)) for _ in range(2))
    library.route(logits, weights, chosen, rows, offsets)
    for found, expected in zip((weights, chosen, rows, offsets), ops.route(np.array(logits), 2)):
        np.testing.assert_allclose(found, expected, rtol=1e-5)
    sent, y, out = bf16(gpu, 2 * m, 128, layout=layout), bf16(gpu, 2 * m, 64), bf16(gpu, m, 64, layout=layout)
    library.dispatch(x, rows, sent)
    agree(sent, ops.dispatch, x, rows)
    w, bias, packed = bf16(gpu, 4, 64, 128), bf16(gpu, 4, 64), quantized(gpu, 256, 128)
    library.experts(sent, w, offsets, bias, y)
    agree(y, ops.grouped_matmul, sent, w, offsets, bias=np.array(bias))
    library.experts_4bit(sent, packed.values, packed.scales, offsets, y)
    agree(y, ops.grouped_matmul, sent, packed, offsets)
    library.combine(y, rows, weights, out)
    agree(out, ops.combine, y, rows, weights)


def blocks(gpu, library, m, layout):
    given = bf16(gpu, m, 64, layout=layout), bf16(gpu, 128, 64), bf16(gpu, m, 128), bf16(gpu, 128)
    _, weighted, squares = made = bf16(gpu, m, 128), bf16(gpu, m, 128, layout=layout), gpu.put(whole(m, 1 + (m <= 128)))
    library.residual(*given, *made, 1e-6)
    agree(made, ops.linear_residual, *given)
    w, y = bf16(gpu, 128, 128), bf16(gpu, m, 64)
    library.swiglu(weighted, w, squares, y)
    agree(y, ops.linear_swiglu, weighted, w, squares=np.array(squares))
    given = weighted, bf16(gpu, 256, 128), bf16(gpu, 9, 32), bf16(gpu, 9, 32), ints(gpu, whole(m, low=0, high=9))
    made = tuple(bf16(gpu, m, heads, 64) for heads in (2, 1, 1))
    library.qkv(*given, *made)
    agree(made, ops.linear_rope, *given, heads=2, kv_heads=1)


def masks(gpu, library, m, layout):
    q, k, v, o = (bf16(gpu, 1, h, s, 64, layout=layout) for h, s in ((2, m), (1, 50), (1, 50), (2, m)))
    library.windowed(q, k, v, o)
    agree(o, ops.attention, q, k, v, causal=True, window=9, soft_cap=2.0)
    q, k, v, o = (bf16(gpu, s, h, 64, layout=layout) for h, s in ((2, m), (1, 50), (1, 50), (2, m)))
    offsets = ints(gpu, [0, m // 3, m]), ints(gpu, [0, 20, 50])
    library.varlen(q, k, v, *offsets, o)
    agree(o, ops.varlen_attention, q, k, v, *offsets, causal=True, window=9, soft_cap=2.0)


def caches(gpu, library, m, layout):
    where = ints(gpu, rng.permutation(20).reshape(2, 10)), ints(gpu, [m + 5, m])
    k, v = (gpu.put(whole(2, m, 1, 64, dtype=ml_dtypes.bfloat16), layout) for _ in range(2))  # none rounds at a tie
    q, o = (bf16(gpu, 2, 1, 2, 64, layout=layout) for _ in range(2))
    for append, decode, dtype, scales in [
        (library.append, library.decode, ml_dtypes.bfloat16, {}),
        (library.append_fp8, library.decode_fp8, ml_dtypes.float8_e4m3fn, {"k_scale": (20, 16, 1), "v_scale": ()}),
    ]:
        cache = [gpu.put(whole(20, 16, 1, 64, dtype=dtype)) for _ in range(2)]
        scales = {name: gpu.put(np.full(shape, 0.25, ml_dtypes.bfloat16)) for name, shape in scales.items()}
        expected, on_cpu = [np.array(each) for each in cache], {name: np.array(each) for name, each in scales.items()}
        ops.append_kv(np.array(k), np.array(v), *expected, *map(np.array, where), **on_cpu)
        append(k, v, *cache, *where, *scales.values())
        assert all(map(np.array_equal, (*cache, *scales.values()), (*expected, *on_cpu.values())))
        decode(q, *cache, *where, *scales.values(), o)
        agree(o, ops.paged_attention, q, *cache, *where, **on_cpu)


def serving_functions(gpu, library, kernels):
    """They agree with the interpreter, and dense arguments of odd sizes get other code than the general one."""
    for check in experts, blocks, masks, caches:
        codes = {}
        for m, layout in (0, "rows"), (3, "rows"), (136, "rows"), (3, "strided"):
            codes[m, layout] = {launch[0] for launch in gpu.launches_of(lambda: check(gpu, library, m, layout))}
        assert not codes[3, "rows"] & codes[3, "strided"], check


if __name__ == "__main__":
    manifest, folder, kernels = Path(sys.argv[2]), Path(sys.argv[3]), {}
    read = read_manifest(manifest, lambda source: kernels.update(runpy.run_path(source)) or kernels)
    read = dataclasses.replace(read, targets=(os.environ["STAND_IN_CHIP"],))
    gpu = Gpu(build_library(read, folder, default_count()), megabytes=400 if sys.argv[1] == "example" else 16)
    for name in sys.argv[1].split(","):
        gpu.runs, gpu.log = True, []
        globals()[name](gpu, tile.load_library(folder), kernels)
        print(name, "passed")
