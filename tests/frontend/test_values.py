"""Types, and the operations on tiles."""

import math

import numpy as np
import pytest
from ml_dtypes import bfloat16, float8_e4m3fn
from support import assert_close, assert_same, poisoned, wide

from tilec import tile
from tilec.tile import In, Out, bf16, bool_, e4m3, e5m2, f16, f32, f64, i8, i32, i64, u8, u32

M, N = tile.dims("M N")
NAN, INF = math.nan, math.inf


def test_the_type_of_each_result(run):
    @tile.kernel
    def types(x: In[2, 2], y: Out[1], byte: i8, half: f16, flag: bool_):
        for _ in tile.grid(1):
            t = x[:]
            assert (flag + flag).dtype == (flag * 2).dtype == (-flag).dtype == i32
            assert (flag & flag).dtype == (flag | True).dtype == (~flag).dtype == (t > 0).max().dtype == bool_
            assert (byte * 0.5).dtype == (byte / byte).dtype == (byte / 256).dtype == tile.exp(byte).dtype == f32
            assert (half * 2.5).dtype == (half + N_OF_A_KIND).dtype == (half * byte).dtype == f16
            assert tile.where(flag, 1, 0).dtype == i64 and tile.where(flag, 1, 0.5).dtype == f32
            assert (t @ t).dtype == t.sum().dtype == t.cumsum(0).dtype == f32 and t.max().dtype == bf16
            assert (t.to(i8) @ t.to(i8)).dtype == (t > 0).sum().dtype == t.argmax().dtype == i32
            assert (t.to(f64) @ t.to(f64)).dtype == f64 and (t.to(e4m3) @ t.to(e5m2)).dtype == f32
            assert tile.full(2, byte, f32).dtype == f32
            assert int(half).dtype == i64 and float(byte).dtype == f32 and tile.arange(2).dtype == i32
            assert (i8.min, u8.max, f16.max, e4m3.max, tile.u3.bits) == (-128, 255, 65504, 448, 3)
            assert tile.float_type(2, 1).max == 6 and t.shape == (2, 2) and t[:, None].shape == (2, 1, 2)
            y[0] = 1

    y = poisoned(1)
    run(types, np.ones((2, 2), bfloat16), y, 1, 1.0, True)
    assert y[0] == 1


N_OF_A_KIND = np.int64(3)  # NumPy's scalars count as literals.

FUNCTIONS = {
    "exp": np.exp, "exp2": np.exp2, "log": np.log, "log2": np.log2, "log1p": np.log1p, "sqrt": np.sqrt,
    "rsqrt": lambda x: x**-0.5, "sin": np.sin, "cos": np.cos, "tanh": np.tanh, "erf": np.vectorize(math.erf),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)), "floor": np.floor, "ceil": np.ceil, "rint": np.rint,
}  # fmt: skip


def test_each_function_takes_tiles_and_python_numbers(run):
    functions = tuple(getattr(tile, name) for name in FUNCTIONS)

    @tile.kernel
    def apply(x: In[4], y: Out[M, 5]):
        for _ in tile.grid(1):
            for row, function in enumerate(functions):
                y[row, :4], y[row, 4] = function(x[:]), function(1.5)

    x, y = np.float32([0.25, 0.5, 2.5, 3, 1.5]), poisoned((len(functions), 5))
    run(apply, x[:4], y)
    for row, reference in zip(y, FUNCTIONS.values()):
        assert_close(row, reference(wide(x)), 1e-5)
    assert tile.exp(0) == 1 and tile.cdiv(7, 2) == 4 and tile.clip(5, 0, 3) == 3 and math.isnan(tile.maximum(1, NAN))


def test_shifts_out_of_range_and_the_other_integer_operators(run):
    @tile.kernel
    def apply(a: In[4], b: In[4], y: Out[7, 4]):
        for _ in tile.grid(1):
            p, q = a[:], b[:]
            y[0], y[1], y[2], y[3] = p << q, p >> q, tile.cdiv(p, q), abs(p) ** 2
            y[4], y[5], y[6] = tile.clip(p, -3, 6), (p ^ q) & ~q | 64, tile.cdiv(p | 0x7FFFFFF0, 16)

    a, b, y = np.int32([-9, -9, 7, 15]), np.int32([2, 32, -1, 0]), poisoned((7, 4), np.int32)
    run(apply, a, b, y)
    assert_same(y[:5], [[-36, 0, 0, 15], [-3, -1, 0, 15], [-4, 0, -7, 0], [81, 81, 49, 225], [-3, -3, 6, 6]])
    assert_same(y[5:], [(a ^ b) & ~b | 64, [0, 0, 2**27, 2**27]])


def test_storage_types_are_selected_moved_and_viewed(run):
    @tile.kernel
    def shuffle(x: In[2, 2], y: Out[4], bits: Out[4]):
        for _ in tile.grid(1):
            moved = tile.where(tile.arange(4) == 3, 1.5, x[:].T.reshape(-1))
            y[:], bits[:] = moved, moved.view(u8)

    y, bits = np.zeros(4, float8_e4m3fn), np.zeros(4, np.uint8)
    run(shuffle, np.array([[1, 2], [3, 4]], float8_e4m3fn), y, bits)
    assert_same(y, [1, 3, 2, 1.5])
    assert_same(bits, y.view(np.uint8))


def test_a_choice_of_literals_takes_its_type_from_what_it_meets(run):
    @tile.kernel
    def pick(y: Out[3, f64], small: Out[1, i8], flag: bool_, half: f16):
        for _ in tile.grid(1):
            step = 0.1 if flag else 0.2 if half > 0 else 7
            assert (half * step).dtype == f16
            y[0], y[1], y[2], small[0] = step, 1 if flag else 0, step.to(f32), -5 if flag else 100

    y, small = poisoned(3, np.float64), np.zeros(1, np.int8)
    run(pick, y, small, False, 1.0)
    assert y.tolist() == [0.2, 0, np.float32(0.2)] and small[0] == 100


def test_shape_operations_are_numpys(run):
    @tile.kernel
    def move(x: In[2, 3, 4], a: Out[4, 2, 3], b: Out[6, 4], c: Out[2, 7], d: Out[3, 2, 2]):
        for _ in tile.grid(1):
            t = x[:]
            a[:], b[:] = t.transpose(2, 0, -2), t.reshape((-1, 4))
            c[:] = tile.concat([t[:, -1, ::-1], t[..., 0].to(i8)], axis=-1)
            d[:] = tile.broadcast_to(t[1, :, None, 1:3], (3, 2, 2))

    x = np.arange(24, dtype=np.int32).reshape(2, 3, 4)
    expected = x.transpose(2, 0, 1), x.reshape(6, 4), np.hstack([x[:, -1, ::-1], x[..., 0]]), x[1, :, None, 1:3]
    outputs = [poisoned(shape, np.int32) for shape in ((4, 2, 3), (6, 4), (2, 7), (3, 2, 2))]
    run(move, x, *outputs)
    for got, wanted in zip(outputs, expected):
        assert_same(got, np.broadcast_to(wanted, got.shape))


def test_a_bound_axis_survives_when_only_the_others_are_reshaped(run):
    @tile.kernel
    def pair_sums(x: In[M, 4], y: Out[2]):
        for m in tile.grid(tile.tiles(M, 4)):
            t = x[m, :] + 1
            assert t.shape == (m, 4)
            y[:] = t.reshape(t.shape[0], 2, 2).sum((0, 2))

    y = poisoned(2, np.int32)
    run(pair_sums, np.arange(12, dtype=np.int32).reshape(3, 4), y)
    assert_same(y, [33, 45])


def test_take_gives_zero_for_dead_and_outside_lanes(run):
    @tile.kernel
    def pick(x: In[2, N], lanes: In[1, 5], y: Out[2, 5]):
        for n in tile.grid(tile.tiles(N, 4)):
            y[:] = tile.take(x[:, n] + 1, lanes[:], 1)

    y = poisoned((2, 5), np.int32)
    run(pick, np.int32([[1, 2, 3], [4, 5, 6]]), np.array([[2, 3, -1, 2**32, 0]]), y)
    assert_same(y, [[4, 0, 0, 0, 2], [7, 0, 0, 0, 5]])


def test_reductions_over_every_axis_and_with_kept_axes(run):
    @tile.kernel
    def summarise(x: In[M, 3], y: Out[4], rows: Out[M, 3]):
        for m in tile.grid(tile.tiles(M, 4)):
            t = x[m, :]
            y[0], y[1], y[2], y[3] = t.max(), t.argmax(), t.all(keepdims=True).to(i32), (t < 0).argmin()
            rows[m, :] = tile.take(t, t.argmin(-1, keepdims=True), 1)

    y, rows = poisoned(4, np.int32), poisoned((2, 3), np.int32)
    run(summarise, np.int32([[-5, -7, -3], [-4, -2, -9]]), y, rows)
    assert_same(y, [-2, 4, 1, 0])
    assert_same(rows, [[-7] * 3, [-9] * 3])


@tile.func
def append_digits(left, right):
    return left[0] * right[0], left[1] * right[0] + right[1]


def test_a_reverse_scan_and_a_reduction_keep_order_and_skip_dead_lanes(run):
    @tile.kernel
    def digits(x: In[N], y: Out[N], whole: Out[2]):
        for n in tile.grid(tile.tiles(N, 7)):
            pairs = tile.full(n, 10, i32), x[n] + 1
            y[n] = tile.scan(append_digits, pairs, 0, reverse=True)[1]
            whole[0] = tile.reduce(append_digits, pairs, 0, (1, 0))[1]
            whole[1] = tile.reduce(tile.minimum, x[n] + 5, 0, i32.max)

    y, whole = poisoned(4, np.int32), poisoned(2, np.int32)
    run(digits, np.int32([1, 2, 3, 4]), y, whole)
    assert_same(y, [5432, 543, 54, 5])
    assert_same(whole, [2345, 6])


def test_a_combining_function_may_branch(run):
    @tile.func
    def last_non_zero(left, right):
        if right == 0:
            return left
        return right

    @tile.kernel
    def fill_forward(x: In[6], y: Out[6]):
        for _ in tile.grid(1):
            y[:] = tile.scan(last_non_zero, x[:], 0)

    y = poisoned(6)
    run(fill_forward, np.float32([0, 3, 0, 0, 5, 0]), y)
    assert_same(y, [0, 3, 3, 3, 5, 5])


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_sorts_put_nan_last_and_keep_the_two_zeros_in_order(run, dtype):
    @tile.kernel
    def order(x: In[7], y: Out[7], lanes: Out[2, 7]):
        for _ in tile.grid(1):
            y[:], lanes[0], lanes[1] = tile.sort(x[:]), tile.argsort(x[:]), tile.argsort(x[:], descending=True)

    x, y, lanes = np.array([-NAN, 0.0, INF, -0.0, NAN, -2, 0.0], dtype), poisoned(7, dtype), poisoned((2, 7), np.int32)
    run(order, x, y, lanes)
    assert_same(lanes, [[5, 1, 3, 6, 2, 0, 4], [0, 4, 2, 1, 3, 6, 5]])
    assert_same(y, x[lanes[0]])
    assert np.signbit(y[1:4]).tolist() == [False, True, False]


@pytest.mark.parametrize("dtype, lowest", [(np.float32, -INF), (np.int64, -(2**63)), (np.uint8, 0)])
def test_topk_fills_what_the_live_lanes_cannot(run, dtype, lowest):
    @tile.kernel
    def best(x: In[N], y: Out[6], lanes: Out[6]):
        for n in tile.grid(tile.tiles(N, 5)):
            y[:], lanes[:] = tile.topk(x[n], 6)

    y, lanes = np.ones(6, dtype), poisoned(6, np.int32)
    run(best, np.array([4, lowest, 9, 4], dtype), y, lanes)
    assert y.tolist() == [9, 4, 4, lowest, lowest, lowest]
    assert_same(lanes, [2, 0, 3, 1, 0, 0])


@pytest.mark.parametrize("k", [3, 20])
@pytest.mark.parametrize("live", [2, 21])
def test_topk_is_stable_for_few_and_for_many(run, rng, k, live):
    @tile.kernel
    def best(x: In[2, N], y: Out[2, M], lanes: Out[2, M], *, K):
        for n in tile.grid(tile.tiles(N, 21)):
            y[:, tile.span(0, M, K)], lanes[:, tile.span(0, M, K)] = tile.topk(x[:, n], K)

    x, y, lanes = rng.choice([-INF, -1, 0, 2], (2, live)).astype(bfloat16), poisoned((2, k)), poisoned((2, k), np.int32)
    run(best, x, y, lanes, K=k)
    order = np.argsort(-wide(x), axis=1, kind="stable")[:, :k]
    filled = (0, 0), (0, k - order.shape[1])
    assert_same(lanes, np.pad(order, filled))
    assert_same(y, np.pad(np.take_along_axis(wide(x), order, 1), filled, constant_values=-INF))


def philox(seed, offset):
    counter, key = [offset // 4 % 2**32, offset // 4 % 2**64 >> 32, 0, 0], [seed % 2**32, seed % 2**64 >> 32]
    for _ in range(10):
        (high0, low0), (high1, low1) = divmod(0xD2511F53 * counter[0], 2**32), divmod(0xCD9E8D57 * counter[2], 2**32)
        counter = [high1 ^ counter[1] ^ key[0], low1, high0 ^ counter[3] ^ key[1], low0]
        key = [(key[0] + 0x9E3779B9) % 2**32, (key[1] + 0xBB67AE85) % 2**32]
    return (counter[offset % 4] >> 8) / 2**24


def test_random_uses_all_64_bits_of_seed_and_offset(run):
    @tile.kernel
    def draw(offsets: In[5], y: Out[6], seed: i64):
        for _ in tile.grid(1):
            y[:5], y[5] = tile.random(seed, offsets[:]), tile.random(7, offsets[0].to(u32))

    offsets, y = [5, 2**34 + 2, 2**62 + 3, 2**32, -3], poisoned(6)
    run(draw, np.array(offsets), y, -(2**40) - 1)
    assert y.tolist() == [*(philox(-(2**40) - 1, offset) for offset in offsets), philox(7, 5)]


def test_print_and_check_in_the_interpreter(capsys):
    @tile.kernel
    def inspect(x: In[N], *, LABEL="row"):
        for n in tile.grid(tile.tiles(N, 4)):
            tile.print(f"{LABEL}:", x[n], N)
            tile.check(x[n] > 0, "needs positive values")

    inspect(np.int32([41, 42, 43]))
    printed = capsys.readouterr().out
    assert "row:" in printed and "43" in printed
    with pytest.raises(tile.CheckError, match="needs positive values"):
        inspect(np.int32([1, 0]))


@pytest.mark.parametrize(
    "dtype", [np.float32, *(pytest.param(dtype, marks=pytest.mark.long) for dtype in (np.float16, np.float64))]
)
def test_the_best_lane_is_the_first_among_neighbouring_floats(run, dtype):
    @tile.kernel
    def extremes(x: In[N, 3], y: Out[2, N]):
        for n in tile.grid(tile.tiles(N, 1024)):
            y[0, n], y[1, n] = x[n, :].argmax(1), x[n, :].argmin(1)

    limits = np.finfo(dtype)
    sizes = np.array([0, limits.smallest_subnormal, 1, 1 + limits.eps, limits.max, np.inf, np.nan], dtype)
    x = np.stack(np.meshgrid(*[np.concatenate([sizes, -sizes])] * 3), -1).reshape(-1, 3)
    y = np.zeros((2, len(x)), np.int32)
    run(extremes, x, y)
    assert_same(y, [x.argmax(1), x.argmin(1)])
