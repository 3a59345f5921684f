"""Arithmetic, promotion and conversion at their corners."""

import math

import numpy as np
import pytest
from conformance.common import convert, floats, ints, matmul
from ml_dtypes import bfloat16, float8_e4m3fn, float8_e5m2
from support import assert_close, assert_same, poisoned

from tilec import tile
from tilec.tile import In, Out, bf16, f16, f32, f64, i8, i32, i64, tf32, u3

B, M, N, K = tile.dims("B M N K")
NAN, INF = math.nan, math.inf


def test_division_rounds_down_for_constants_scalars_and_tiles(run):
    @tile.func
    def divide(y, row, place, a, b):
        y[row, 0, place] = a // b
        y[row, 1, place] = a % b
        y[row, 2, place] = tile.cdiv(a, b)

    @tile.kernel
    def every_way(x: In[4], y: Out[5, 3, 4], four: i32):
        for n in tile.grid(tile.tiles(4, 4)):
            divide(y, 0, n, x[n], 4)
            divide(y, 1, n, x[n], four)
            for i in range(4):
                divide(y, 2, i, x[i], 4)
                divide(y, 3, i, x[i], four)
            for place, constant in ((0, -9), (1, -1), (2, 0), (3, 9)):
                divide(y, 4, place, constant, 4)

    y = poisoned((5, 3, 4), np.int32)
    run(every_way, ints(-9, -1, 0, 9), y, 4)
    assert_same(y, [[[-3, -1, 0, 2], [3, 3, 0, 1], [-2, 0, 0, 3]]] * 5)


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64])
def test_negative_and_zero_divisors_never_trap(run, dtype):
    @tile.kernel
    def divide(a: In[N], b: In[N], y: Out[2, N]):
        for n in tile.grid(tile.tiles(N, 8)):
            y[0, n] = a[n] // b[n]
            y[1, n] = a[n] % b[n]

    lowest, y = np.iinfo(dtype).min, poisoned((2, 6), dtype)
    run(divide, np.array([7, -7, -8, 7, -7, lowest], dtype), np.array([-2, -2, 2, 0, 0, -1], dtype), y)
    assert y.tolist() == [[-4, 3, -4, 0, 0, lowest], [-1, -1, 0, 0, 0, 0]]


def test_integers_wrap_and_the_optimiser_knows_it(run):
    @tile.kernel
    def overflow(x: In[N], y: Out[3, N, i64]):
        for n in tile.grid(tile.tiles(N, 4)):
            y[0, n] = x[n] + 1
            y[1, n] = (x[n] + 1 > x[n]).to(i64)
            y[2, n] = x[n] * 2 // 2

    y = poisoned((3, 2), np.int64)
    run(overflow, ints(2**31 - 1, 5), y)
    assert_same(y, [[-(2**31), 6], [0, 1], [-1, 5]])


def test_nan_and_infinity_are_not_optimised_away(run):
    @tile.kernel
    def probe(x: In[N], y: Out[7, N]):
        for n in tile.grid(tile.tiles(N, 4)):
            v = x[n]
            y[0, n] = tile.maximum(v, 1)
            y[1, n] = tile.minimum(1, v)
            y[2, n] = v * 0
            y[3, n] = v - v
            y[4, n] = (v != v).to(f32)
            y[5, n] = (~(v < 3)).to(f32)
            y[6, n] = tile.where(tile.isnan(v), 8, v)

    y = np.full((7, 3), 77, np.float32)
    run(probe, floats(NAN, INF, 2), y)
    assert_same(y, [[NAN, INF, 2], [NAN, 1, 1], [NAN, NAN, 0], [NAN, NAN, 0], [1, 0, 0], [1, 1, 0], [8, INF, 2]])


@pytest.mark.parametrize(
    "a, b, expected",
    [
        pytest.param(np.int8(100), np.int8(100), -56, id="i8 stays i8"),
        pytest.param(np.int8(100), np.int16(100), 200, id="the wider integer wins"),
        pytest.param(np.uint8(200), np.int8(100), 300, id="u8 with i8 is i16"),
        pytest.param(np.uint32(1), np.int32(-3), -2, id="u32 with i32 is i64"),
        pytest.param(np.int32(2048), np.float16(1), 2048, id="a float beats a wider integer"),
        pytest.param(np.float16(2048), bfloat16(1), 2049, id="f16 with bf16 is f32"),
        pytest.param(bfloat16(256), bfloat16(1), 256, id="bf16 stays bf16"),
        pytest.param(np.float32(2**24), np.float64(1), 2**24 + 1, id="the wider float wins"),
    ],
)
def test_operands_promote(run, a, b, expected):
    @tile.kernel
    def add(a: In[N], b: In[N], y: Out[N, f64]):
        for n in tile.grid(tile.tiles(N, 4)):
            y[n] = (a[n] + b[n]).to(f64)

    y = poisoned(1, np.float64)
    run(add, np.array([a]), np.array([b]), y)
    assert y[0] == expected


def test_literals_take_the_type_of_the_other_operand(run):
    @tile.kernel
    def literals(y: Out[6, f64], zero: f64, half: f16, byte: i8, odd: i32):
        for _ in tile.grid(1):
            y[0] = zero + 1e100
            y[1] = zero + 0.1
            y[2] = half
            y[3] = half + 2048.0
            y[4] = (byte + 100).to(f64)
            y[5] = odd * 1.0

    y = poisoned(6, np.float64)
    run(literals, y, 0.0, 1.5, 100, 2**24 + 1)
    assert_same(y, [1e100, 0.1, 1.5, 2050, -56, 2**24])


def test_a_slash_on_integers_gives_a_float(run):
    @tile.kernel
    def ratio(y: Out[1, f32], a: i32, b: i32):
        for _ in tile.grid(1):
            y[0] = a / b

    y = poisoned(1)
    run(ratio, y, -7, 2)
    assert_close(y, [-3.5], 1e-6)


@pytest.mark.parametrize(
    "source, target, pairs",
    [
        pytest.param(
            np.float32, bfloat16, [(257, 256), (259, 260), (257.01, 258), (-INF, -INF), (NAN, NAN)], id="bf16"
        ),
        pytest.param(
            np.float32,
            np.float16,
            [(2049, 2048), (2051, 2052), (65519, 65504), (65520, INF), (2**-24, 2**-24)],
            id="f16",
        ),
        pytest.param(
            np.float32, float8_e4m3fn, [(17, 16), (19, 20), (-500, -448), (2**-9, 2**-9), (NAN, NAN)], id="e4m3"
        ),
        pytest.param(np.float32, float8_e5m2, [(9, 8), (11, 12), (1e6, 57344), (-1e6, -57344)], id="e5m2"),
        pytest.param(np.int32, np.float32, [(2**24 + 1, 2**24), (2**24 + 3, 2**24 + 4)], id="from i32"),
        pytest.param(np.uint32, np.float32, [(2**32 - 1, 2**32)], id="from u32"),
    ],
)
def test_conversion_to_a_float_rounds_to_even_and_small_floats_saturate(run, source, target, pairs):
    x, expected = zip(*pairs)
    y = np.ones(len(x), target)
    run(convert, np.array(x, source), y)
    assert_same(y, expected)


@pytest.mark.parametrize("target", [np.int8, np.uint8, np.int16, np.int32, np.uint32, np.int64])
def test_float_to_integer_truncates_and_saturates(run, target):
    low, high, y = np.iinfo(target).min, np.iinfo(target).max, np.ones(7, target)
    run(convert, floats(2.9, -2.9, NAN, 1e20, -1e20, INF, -INF), y)
    assert y.tolist() == [2, max(low, -2), 0, high, low, high, low]


@pytest.mark.parametrize(
    "value, target, expected",
    [
        (np.int32(200), np.int8, -56),
        (np.int8(-1), np.uint32, 2**32 - 1),
        (np.uint8(200), np.int32, 200),
        (np.uint32(2**32 - 1), np.int64, 2**32 - 1),
        (np.int64(2**32 + 5), np.int32, 5),
    ],
)
def test_integer_to_integer_wraps(run, value, target, expected):
    y = np.ones(1, target)
    run(convert, np.array([value]), y)
    assert y.tolist() == [expected]


def test_a_round_trip_through_a_narrow_type_is_not_skipped(run):
    @tile.kernel
    def round_trip(x: In[N], y: Out[3, N]):
        for n in tile.grid(tile.tiles(N, 4)):
            y[0, n] = x[n].to(bf16).to(f32)
            y[1, n] = x[n].to(tf32).to(f32)
            y[2, n] = x[n].to(u3).to(f32)

    y = poisoned((3, 3))
    run(round_trip, floats(2049, 2051, 2.5), y)
    assert_same(y, [[2048, 2048, 2.5], [2048, 2052, 2.5], [7, 7, 2]])


@pytest.mark.parametrize(
    "dtype, value, result", [(np.int8, 100, np.int32), (np.uint8, 255, np.int32), (bfloat16, 1, np.float32)]
)
def test_narrow_sums_work_in_32_bits(run, dtype, value, result):
    @tile.kernel
    def totals(x: In[301], total: Out[1], running: Out[301]):
        for _ in tile.grid(1):
            total[0] = x[:].sum()
            running[:] = x[:].cumsum(0)

    total, running = poisoned(1, result), poisoned(301, result)
    run(totals, np.full(301, value, dtype), total, running)
    assert_same(total, [301 * value])
    assert_same(running, value * np.arange(1, 302))


def test_an_f32_product_keeps_all_its_bits(run):
    a, c = np.eye(16, dtype=np.float32) * np.float32(1 + 2**-12 + 2**-23), poisoned((16, 16))
    run(matmul, a, np.eye(16, dtype=np.float32), c)
    assert_same(c, a)


def test_random_depends_only_on_seed_and_offset(run):
    @tile.kernel
    def draw(y: Out[N], seed: i64, *, BN=8):
        for n in tile.grid(tile.tiles(N, BN)):
            y[n] = tile.random(seed, n.index)

    first, retiled, reseeded = poisoned(20), poisoned(20), poisoned(20)
    run(draw, first, 1)
    run(draw, retiled, 1, BN=3)
    run(draw, reseeded, 1 + 2**40)
    assert_same(retiled, first)
    assert ((first >= 0) & (first < 1)).all() and len({*first, *reseeded}) == 40


def test_random_is_philox(run):
    @tile.kernel
    def draw(y: Out[4], seed: i64):
        for _ in tile.grid(1):
            y[:] = tile.random(seed, tile.arange(4))

    y = poisoned(4)
    run(draw, y, 0)
    assert_same(y, [(word >> 8) / 2**24 for word in (0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8)])
