"""Packed and prepacked tensors are indexed like any other."""

import numpy as np
import pytest
from formats.codes import argument, stream, values_of
from support import assert_same, poisoned

from tilec import tile
from tilec.tile import In, InOut, Out, e2m1, e3m2, f32, i3, i5, i32, i64, u1, u3, u4, u7

B, M, N, K = tile.dims("B M N K")
WIDTH = tile.dims("WIDTH", static=True)
FORMS = [(u4, "words"), (i3, "words"), (e3m2, "bytes"), (u1, "bytes"), (i5, "units"), (e2m1, "units")]
every_form = pytest.mark.parametrize("dtype, form", FORMS, ids=str)


def at(values, rows, columns, fill=0):
    rows, columns = np.broadcast_arrays(rows, columns)
    inside = (rows >= 0) & (rows < values.shape[0]) & (columns >= 0) & (columns < values.shape[1])
    return np.where(inside, values[rows * inside, columns * inside], fill)


def weights(rng, dtype, form, shape=(21, 203)):
    codes = rng.integers(0, 2**dtype.bits, shape)
    return argument(codes, dtype, form), values_of(codes, dtype)


@tile.kernel
def window(w: In[N, K], y: Out[16, WIDTH], row: i64, column: i64, live: i32, *, unit):
    for _ in tile.grid(1):
        first = column * unit[1]
        block = w[tile.span(row * unit[0], row * unit[0] + 13, 16), tile.span(first, first + live, WIDTH)]
        y[:, :] = block.to(f32).pad(0)


@every_form
@pytest.mark.parametrize("unit, width", [((1, 1), 40), ((1, 1), 5), ((8, 128), 128)])
def test_windows_start_anywhere_and_read_zero_outside(run, rng, dtype, form, unit, width):
    w, values = weights(rng, dtype, form)
    inside = [(0, 0), (1, 1), (-1, -1), (2, 200 // unit[1])]
    for (row, column), live in zip([*inside, (0, 2**55), (0, -(2**55))], [width, width - 1, width, width, 3, 3]):
        y = poisoned((16, width))
        run(window, w, y, row, column, live, unit=unit)
        rows, columns = np.ogrid[:16, :width]
        expected = at(values, rows + row * unit[0], columns + column * unit[1])
        assert_same(y, expected * (rows < 13) * (columns < live))


@tile.kernel
def scattered(w: In[N, K], rows: In[8], columns: In[8, 12], y: Out[4, 8, 12], one: Out[2]):
    for _ in tile.grid(1):
        r, c = rows[:], columns[:, :]
        y[0] = w[r[:, None], c].to(f32)
        y[1] = w[r, tile.span(32, 44, 12)].to(f32).pad(0)
        y[2] = w[tile.arange(8)[:, None], 30 - 3 * tile.arange(12)[None, :]].to(f32)
        y[3] = w.at[r[:, None], c].load(mask=c % 2 == 0, fill=w[0, 1]).to(f32)
        one[0], one[1] = w[rows[0], columns[0, 0]].to(f32), w[N - 1, K].to(f32)


@every_form
def test_gathers_steps_masks_fills_and_scalars(run, rng, dtype, form):
    (w, values), y, one = weights(rng, dtype, form), poisoned((4, 8, 12)), poisoned(2)
    rows, columns = np.array([3, -1, 20, 21, 7, 7, 0, 2**40]), rng.integers(-9, 215, (8, 12))
    columns[0, :3] = 202, 203, 2**62
    run(scattered, w, rows, columns, y, one)
    r, fill = rows[:, None], values[0, 1]
    masked = np.where(columns % 2 == 0, at(values, r, columns, fill), fill)
    stepped = at(values, np.arange(8)[:, None], 30 - 3 * np.arange(12))
    assert_same(y, [at(values, r, columns), at(values, r, np.arange(32, 44)), stepped, masked])
    assert_same(one, [values[3, 202], 0])


@tile.kernel
def copy(x: In[B, M, K], y: Out[B, M, K], *, BK):
    for b, m, k in tile.grid(B, tile.tiles(M, 3), tile.tiles(K, BK)):
        y[b, m, k] = x[b, m, k].to(y.dtype)


@pytest.mark.parametrize("dtype, length, size", [(u4, 131, 6), (u3, 203, 64), (e3m2, 41, 12), (u7, 9, 8), (u1, 77, 32)])
def test_stores_zero_a_rows_spare_bits_and_touch_nothing_more(run, rng, dtype, length, size):
    codes = rng.integers(0, 2**dtype.bits, (2, 5, length))
    expected = stream(codes, dtype.bits)
    y = np.full((2, 5, expected.shape[-1] + 3), 0xFF, np.uint8)
    run(copy, values_of(codes, dtype), (tile.packed, y[..., 1:], dtype, length), BK=size)
    assert_same(y[..., 1:-2], expected)
    assert (y[..., [0, -2, -1]] == 0xFF).all()


def test_the_bytes_of_a_row_may_be_strided(run, rng):
    codes = rng.integers(0, 8, (2, 4, 48))
    x, y = np.asfortranarray(stream(codes, 3)), np.zeros((2, 4, 36), np.uint8)
    run(copy, (tile.packed, x, u3), (tile.packed, y[..., ::2], u3), BK=32)
    assert_same(y[..., ::2], x)
    assert not y[..., 1::2].any()


@tile.kernel
def update(w: InOut[N, 5], rows: In[4]):
    for _ in tile.grid(1):
        r = rows[:]
        w.at[r, :].store((w[r, :].to(i32) + 1).to(u4), mask=(r != 2)[:, None])
        w[0, 4] = w[1, 0]


def test_a_short_row_is_stored_whole_and_the_rest_keep_their_bits(run, rng):
    codes = rng.integers(0, 16, (6, 6))
    raw = stream(codes, 4)
    run(update, (tile.packed, raw, u4, 5), np.array([1, 2, 4, 9], np.int32))
    codes[[1, 4]] += 1
    codes[0, 4], codes[[0, 1, 4], 5] = codes[1, 0], 0
    assert_same(raw, stream(codes, 4))


@tile.kernel
def part_of_a_byte(y: Out[N], start: i64, *, how):
    for k in tile.grid(tile.tiles(N, 8)):
        codes = tile.zeros(8, i32).to(u4)
        if how == "start":
            y[tile.span(start, start + 8, 8)] = codes
        elif how == "stop":
            y[tile.span(k.start, start, 8)] = codes
        elif how == "size":
            y[tile.span(k.start, N, 7)] = codes[:7]
        elif how == "mask":
            y.at[k].store(codes, mask=k.index != start)
        elif how == "scatter":
            y[tile.arange(8) ^ 3] = codes
        else:
            y[k.start] = codes[0]


@pytest.mark.parametrize(
    "how, cause",
    [("start", "starts on"), ("stop", "ends on"), ("size", "ends on"), ("mask", "its mask"), ("scatter", "consecutive"),
     ("scalar", "ends on")],
)  # fmt: skip
def test_a_store_that_may_split_a_byte_is_refused(run, how, cause):
    y = np.full(8, 0x55, np.uint8)
    with pytest.raises(tile.CompileError, match=rf"(?s)test_indexing.py:\d+.*packed u4.*{cause}.*multiples of 2"):
        run(part_of_a_byte, (tile.packed, y, u4), 2, how=how)
    assert (y == 0x55).all()


def test_a_requirement_can_prove_a_store(run):
    @tile.kernel
    def fill(y: Out[N], start: i64):
        tile.require(start % 2 == 0)
        for _ in tile.grid(1):
            y[tile.span(start, start + 4, 4)] = tile.arange(4).to(u4)

    y = np.full(4, 0x55, np.uint8)
    run(fill, (tile.packed, y, u4), 2)
    assert y.tolist() == [0x55, 0x10, 0x32, 0x55]


def test_aligned_rows_are_read_in_wide_pieces():
    x, y = tile.packed(tile.like((1, 64, 512), tile.u8), u4), tile.like((1, 64, 1024), tile.u8)
    compiled = copy.compile(x, y, BK=1024)
    assert "x is read in whole 32-bit words" in str(compiled.explain())
    assert "ld.global.nc.u8" not in compiled.asm
