"""Products on the matrix cores, in each type that they take, on the simulator."""

import re

import ml_dtypes
import numpy as np
import pytest
from support import assert_same, poisoned, small_ints, wide

from tilec import tile
from tilec.formats.streams import pack_bytes
from tilec.tile import In, Out, bf16, e2m1, e8m0, f32

M, N, K, G = tile.dims("M N K G")
OCP, FNUZ = (ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2), (ml_dtypes.float8_e4m3fnuz, ml_dtypes.float8_e5m2fnuz)


@tile.kernel
def matmul(a: In[M, K], b: In[K, N], c: Out[M, N], *, BM=64, BN=32, BK=128):
    for m, n in tile.grid(tile.tiles(M, BM), tile.tiles(N, BN)):
        acc = tile.zeros((m, n), c.dtype)
        for k in tile.tiles(K, BK):
            acc += a[m, k] @ b[k, n]
        c[m, n] = acc


def launched(target, kernel, *arguments, **constants):
    """Runs a kernel, and gives its code and the MFMAs in it."""
    with tile.simulate(target):
        kernel(*arguments, **constants)
        compiled = kernel.compile(*arguments, **constants)
    return compiled, set(re.findall(r"v_mfma_(\w+)", compiled.asm))


@pytest.mark.parametrize(
    "target, types, instruction",
    [
        ("gfx950", [np.float16] * 2, "f32_16x16x32_f16"),
        ("gfx950", [np.int8] * 2, "i32_16x16x64_i8"),
        ("gfx950", OCP, "f32_16x16x128_f8f6f4"),
        ("gfx950", FNUZ[:1] * 2, "f32_16x16x32_f16"),
        ("gfx942", [np.float32] * 2, "f32_16x16x4_f32"),
        ("gfx942", [np.int8] * 2, "i32_16x16x32_i8"),
        ("gfx942", FNUZ, "f32_16x16x32_bf8_fp8"),
        ("gfx942", OCP, "f32_16x16x16_f16"),
    ],
)
def test_each_type_is_exact_on_the_matrix_cores(rng, target, types, instruction):
    a, b = small_ints(rng, (70, 144), types[0]), small_ints(rng, (144, 48), types[1])
    c = poisoned((70, 48), np.int32 if types[0] is np.int8 else np.float32)
    assert launched(target, matmul, a, b, c)[1] == {instruction}
    assert_same(c, wide(a) @ wide(b))


@pytest.mark.parametrize("target, kinds", [("gfx942", OCP), ("gfx950", FNUZ)])
def test_every_code_of_the_other_chips_fp8_keeps_its_value(target, kinds):
    for kind in kinds:
        a, c = np.arange(256, dtype=np.uint8).view(kind).reshape(256, 1), poisoned((256, 1))
        launched(target, matmul, a, np.ones((1, 1), kind), c, BK=16)
        assert_same(c, a)


def test_a_product_too_deep_for_lds_is_split(rng):
    a, b, c = small_ints(rng, (100, 400)), small_ints(rng, (72, 400)).T, poisoned((100, 72))
    compiled, _ = launched("gfx942", matmul, a, b, c, BM=128, BN=128, BK=192)
    assert_same(c, wide(a) @ wide(b))
    assert "128x128x128" in str(compiled.explain()) and "128x128x64" in str(compiled.explain())


@pytest.mark.parametrize("target", ["gfx942", "gfx950"])
@pytest.mark.parametrize("trips", [0, 1, 2, 6])
def test_the_ping_pong_at_any_trip_count(rng, target, trips):
    k = max(32 * trips - 8, 0)
    a, b, c = small_ints(rng, (136, 256))[:, :k], small_ints(rng, (256, 256))[:k], poisoned((136, 256))
    compiled, _ = launched(target, matmul, a, b, c, BM=128, BN=256, BK=32)
    assert_same(c, wide(a) @ wide(b))
    assert "ping-pong" in str(compiled.explain()) or not trips


@tile.kernel
def block_scaled(a: In[M, K], sa: In[M, G, e8m0] | None, b: In[N, K], sb: In[N, G, e8m0], c: Out[M, N], *, BM, BN, BK):
    for m, n in tile.grid(tile.tiles(M, BM), tile.tiles(N, BN)):
        acc = tile.zeros((m, n), f32)
        for k in tile.tiles(K, BK):
            g, x = k.index // 32, a[m, k].to(bf16)
            if sa is not None:
                x *= sa[m, g].to(bf16)
            acc += x @ (b[n, k].to(bf16) * sb[n, g].to(bf16)).T
        c[m, n] = acc


def mx_operand(rng, kind, rows, k):
    """The codes, the scales, and the values that they stand for."""
    exponents = rng.integers(-2, 3, (rows, -(-k // 32)))
    if kind in ("packed", "prepacked"):
        codes = rng.integers(0, 16, (rows, k), np.uint8)
        values = codes.view(ml_dtypes.float4_e2m1fn).astype(np.float32)
        argument = tile.packed(pack_bytes(codes, 4), e2m1, k) if kind == "packed" else tile.prepack(values, e2m1)
    else:
        argument = values = small_ints(rng, (rows, k), kind)
    scales = tile.packed((exponents + 127).astype(np.uint8), e8m0)
    return argument, scales, wide(values) * 2.0 ** exponents.repeat(32, 1)[:, :k]


@pytest.mark.parametrize(
    "left, right, sizes, k",
    [
        (OCP[0], OCP[1], (128, 256, 128), 416),
        ("packed", "packed", (64, 32, 256), 416),
        (OCP[0], "prepacked", (16, 64, 128), 200),
        pytest.param("packed", OCP[1], (32, 48, 128), 202, marks=pytest.mark.long),
    ],
)
def test_block_scales_go_to_the_matrix_cores(rng, left, right, sizes, k):
    (a, sa, x), (b, sb, w), c = mx_operand(rng, left, 40, k), mx_operand(rng, right, 72, k), poisoned((40, 72))
    _, found = launched("gfx950", block_scaled, a, sa, b, sb, c, **dict(zip(("BM", "BN", "BK"), sizes)))
    assert_same(c, x @ w.T)
    assert found == {"scale_f32_16x16x128_f8f6f4"}


@pytest.mark.parametrize(
    "target, instruction", [("gfx950", "scale_f32_16x16x128_f8f6f4"), ("gfx942", "f32_16x16x16_bf16")]
)
def test_one_side_may_have_no_scales(rng, target, instruction):
    a, (b, sb, w), c = small_ints(rng, (20, 256), OCP[0]), mx_operand(rng, "packed", 40, 256), poisoned((20, 40))
    assert launched(target, block_scaled, a, None, b, sb, c, BM=32, BN=32, BK=128)[1] == {instruction}
    assert_same(c, wide(a) @ w.T)


def test_a_product_rounded_to_f16_keeps_the_sign_of_zero():
    @tile.kernel
    def scale(x: In[N], y: In[N], out: Out[N]):
        for n in tile.grid(tile.tiles(N, 64)):
            out[n] = x[n] * y[n]

    out = np.ones(2, np.float16)
    launched("gfx942", scale, np.float32([-0.0, 0.0]), np.float32([1, -1]), out)
    assert np.signbit(out).all() and not out.any()
