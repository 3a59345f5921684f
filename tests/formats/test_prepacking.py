"""The prepacked order, its packers and decoder, and what the three functions refuse."""

import numpy as np
import pytest
from formats.codes import argument, stream, values_of
from ml_dtypes import bfloat16
from support import assert_same, poisoned

from tilec import dtypes, tile
from tilec.runtime.prepacking import first_misfit_on_device
from tilec.tile import In, Out, e2m1, e4m3, e8m0, f32, i4, i7, i8, u3, u4, u8

N, K = tile.dims("N K")
NARROW = [dtype for dtype in dtypes.BY_NAME.values() if dtype.bits <= 8 and dtype is not tile.bool_]
OFTEN = {"u1", "u3", "u8", "i5", "i7", "i8", "e2m1", "e4m3", "e5m2", "e1m6", "e8m0"}


@pytest.mark.parametrize("bits", range(1, 9))
def test_the_order_is_the_documented_one(rng, bits):
    codes = rng.integers(0, 2**bits, (11, 140))
    expected = np.zeros((2, 2 * 32 * bits), np.uint32)
    for (n, k), code in np.ndenumerate(codes):
        lane, pair, half = n % 8 * 4 + k % 8 // 2, k % 128 // 8, k % 2
        for i in range(bits):
            word, bit = divmod(pair * bits + i, 16)
            expected[n // 8, (k // 128 * bits + word) * 32 + lane] |= (int(code) >> i & 1) << 16 * half + bit
    assert_same(tile.prepack(codes, getattr(tile, f"u{bits}")).words.view(np.uint32), expected)


@tile.kernel
def widen(w: In[N, K], zeros: In[N] | None, y: Out[N, K]):
    for n, k in tile.grid(tile.tiles(N, 32), tile.tiles(K, 128)):
        values = w[n, k].to(y.dtype)
        y[n, k] = values if zeros is None else values - zeros[n].to(y.dtype)[:, None]


@pytest.mark.parametrize("wider", [np.float16, bfloat16, np.float32])
@pytest.mark.parametrize(
    "dtype", [pytest.param(d, marks=() if d.name in OFTEN else pytest.mark.long) for d in NARROW], ids=str
)
def test_every_code_decodes_in_every_position(run, dtype, wider):
    rows, columns = np.ogrid[:32, :128]
    codes = (rows * 8 + columns % 8 + columns // 8 * 37 + rows * (dtype.bits < 8)) % 2**dtype.bits
    y = poisoned(codes.shape, wider)
    run(widen, argument(codes, dtype, "units"), None, y)
    with np.errstate(over="ignore"):
        expected = values_of(codes, dtype).astype(wider)
    assert_same(y, expected)
    assert_same(np.signbit(y) & ~np.isnan(y), np.signbit(expected) & ~np.isnan(expected))


@pytest.mark.parametrize("wider", [np.float16, bfloat16])
@pytest.mark.parametrize("dtype, zero", [(u4, u4), (u3, u8), (i4, i8), (i7, i7), (u8, u8), (i8, i8), (u8, i8)], ids=str)
def test_any_integer_zero_point_is_subtracted_with_one_rounding(run, rng, dtype, zero, wider):
    codes, y = rng.integers(0, 2**dtype.bits, (32, 128)), poisoned((32, 128), wider)
    points = np.linspace(0, 2**zero.bits - 1, 32).astype(int) ^ (2 ** (zero.bits - 1) if zero.min else 0)
    run(widen, argument(codes, dtype, "units"), (tile.packed, stream(points, zero.bits), zero), y)
    assert_same(y, (values_of(codes, dtype) - values_of(points, zero)[:, None]).astype(np.float32).astype(wider))


@pytest.mark.parametrize(
    "dtype, zero",
    [(u4, 7.5), (u4, 8), (u3, -63.5), (i4, 60.5), (u4, 0.25), (tile.u6, 31.5), (i7, 0.5), (u8, 128)],
    ids=str,
)
def test_a_literal_zero_point_is_subtracted_with_one_rounding(run, rng, dtype, zero):
    @tile.kernel
    def centre(w: In[N, K], y: Out[K, N]):
        for n, k in tile.grid(tile.tiles(N, 16), tile.tiles(K, 128)):
            y[k, n] = w[n, k].T.to(y.dtype) - zero

    codes, y = rng.integers(0, 2**dtype.bits, (16, 128)), poisoned((128, 16), bfloat16)
    run(centre, argument(codes, dtype, "units"), y)
    assert_same(y.T, (values_of(codes, dtype) - zero).astype(np.float32).astype(bfloat16))


@pytest.mark.parametrize(
    "dtype, through, zero", [(u4, tile.i32, u4), (u8, tile.i16, i8), (i4, i8, i8), (u4, u8, u4)], ids=str
)
def test_zero_points_subtracted_as_integers_wrap_as_written(run, rng, dtype, through, zero):
    @tile.kernel
    def centre(w: In[N, K], zeros: In[N], y: Out[N, K]):
        for n, k in tile.grid(tile.tiles(N, 32), tile.tiles(K, 128)):
            y[n, k] = (w[n, k].to(through) - zeros[n].to(through)[:, None]).to(y.dtype)

    codes, points = rng.integers(0, 2**dtype.bits, (32, 128)), np.arange(32) * 8 % 2**zero.bits
    y = poisoned(codes.shape, bfloat16)
    run(centre, argument(codes, dtype, "units"), (tile.packed, stream(points, zero.bits), zero), y)
    expected = (values_of(codes, dtype) - values_of(points, zero)[:, None]).astype(through.carrier)
    assert_same(y, expected.astype(np.float32).astype(bfloat16))


class OnDevice:
    """Launches the prepacking kernel as `run` would."""

    def __init__(self, run, monkeypatch):
        from tilec.runtime import prepacking

        kernel = prepacking.prepack_units
        monkeypatch.setattr(prepacking, "prepack_units", lambda *args, **constants: run(kernel, *args, **constants))

    def __call__(self, values, shape, dtype):
        words = np.full((-(-shape[0] // 8), -(-shape[1] // 128) * 32 * dtype.bits), -1, np.int32)
        return words, first_misfit_on_device(values, words, shape, dtype)


@pytest.mark.parametrize("dtype", [u3, e8m0, *(pytest.param(d, marks=pytest.mark.long) for d in (i8, e2m1))], ids=str)
def test_the_kernel_packs_as_the_host_does(run, rng, monkeypatch, dtype):
    codes = rng.integers(0, 2**dtype.bits, (43, 131))
    values, prepack = values_of(codes, dtype), OnDevice(run, monkeypatch)
    expected = tile.prepack(values, dtype).words
    for source in values, argument(codes, dtype, "words"):
        words, misfit = prepack(source, codes.shape, dtype)
        assert misfit is None
        assert_same(words, expected)
    values[40, 130] = values[41, 2] = 300
    assert prepack(values, codes.shape, dtype)[1] == 40 * 131 + 130


def test_weights_are_prepacked_on_their_gpu(gpu, rng, tmp_path):
    pytest.importorskip("safetensors")
    values = rng.integers(-8, 8, (70, 300)).astype(np.int8)
    weights = tile.prepack(gpu.tensor(values, device="cuda"), i4)
    assert weights.words.is_cuda
    weights.save(tmp_path / "w")
    y = gpu.zeros(values.shape, device="cuda")
    widen(tile.load_prepacked(tmp_path / "w", "cuda"), None, y)
    assert_same(y.cpu().numpy(), values)


def test_a_packed_array_can_be_prepacked(rng):
    codes = rng.integers(0, 8, (9, 77))
    assert_same(tile.prepack(tile.packed(stream(codes, 3), u3, 77), u3).words, tile.prepack(codes, u3).words)


@pytest.mark.parametrize("shape", [(0, 5), (5, 0)])
def test_empty_weights(run, shape):
    weights = tile.prepack(np.zeros(shape), u4)
    assert (weights.shape, weights.dtype, weights.words.size) == (shape, u4, 0)
    run(widen, (tile.prepack, np.zeros(shape), u4), None, poisoned(shape))


@pytest.mark.parametrize(
    "value, dtype",
    [(16, u4), (-1, u4), (np.uint8(255), i4), (0.5, u4), (np.nan, u4), (5.0, e2m1), (np.inf, e4m3), (np.nan, e2m1)],
)
def test_a_value_that_is_not_representable_is_refused(value, dtype):
    values = np.ones((3, 200), type(value))
    values[2, 150] = value
    with pytest.raises(tile.ArgumentError, match=rf"values\[2, 150\] is not a value of {dtype}"):
        tile.prepack(values, dtype)


BYTES = np.zeros((2, 3), np.uint8)


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: tile.packed(BYTES.view(np.int8), u4), "array of u8"),
        (lambda: tile.packed(BYTES[0, 0, ...], u4), "with an axis"),
        (lambda: tile.packed([1, 2], u4), "NumPy or DLPack"),
        (lambda: tile.packed(tile.packed(BYTES, u4), u4), "array of u8"),
        (lambda: tile.packed(BYTES, f32), "8 bits or fewer"),
        (lambda: tile.packed(BYTES, "u44"), "not one of the language's types"),
        (lambda: tile.packed(BYTES, u4, 7), "from 0 to 6"),
        (lambda: tile.packed(BYTES, u4, -1), "from 0 to 6"),
        (lambda: tile.packed(BYTES, u4, 2.0), "must be an int"),
        (lambda: tile.prepack(BYTES[0], u4), r"\[N, K\]"),
        (lambda: tile.prepack(BYTES, tile.bool_), "8 bits or fewer"),
        (lambda: tile.prepack(tile.like((2, 3), u8), u4).save("w"), "stand-in"),
        (lambda: widen(np.ones((2, 3)), None, tile.prepack(BYTES, u4)), "`y` is written, but it is prepacked"),
        (lambda: widen(tile.packed(BYTES, u4), None, tile.packed(BYTES, u4)), "shares elements"),
        (lambda: widen(tile.prepack(BYTES, u4), None, np.ones((2, 4))), r"must be 3"),
        (lambda: widen(tile.prepack(tile.like((2, 3), u8), u4), None, np.ones((2, 3))), "stand-in"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(tile.ArgumentError, match=message):
        call()


def test_narrow_arguments_pass_through_an_op(run):
    @tile.op
    def twice(w: In[N, K, u4], y: Out[N, K]):
        between = tile.scratch((N, K), f32)
        widen(w, None, between)
        widen(between, None, y)

    values, y = np.arange(12).reshape(3, 4), poisoned((3, 4))
    run(twice, (tile.prepack, values, u4), y)
    assert_same(y, values)
