"""Grids, spans, and loads, stores and atomics through them."""

import numpy as np
import pytest
from ml_dtypes import bfloat16
from support import assert_same, poisoned

from tilec import tile
from tilec.tile import In, InOut, Out, f32, i32, i64

B, M, N = tile.dims("B M N")
D = tile.dims("D", static=True)


def ints(*values):
    return np.array(values, np.int32)


@pytest.mark.parametrize("start, stop, end", [(2, 5, 5), (2, 50, 8), (2, -4, 2)])
def test_a_span_knows_its_start_live_end_and_capacity(run, start, stop, end):
    @tile.kernel
    def describe(y: Out[6, i64], start: i32, stop: i64):
        for _ in tile.grid(1):
            n = tile.span(start, stop, 6)
            y[0], y[1], y[2] = n.start, n.stop, n.size
            y[3], y[4], y[5] = (10 + n).start, (n - 1).stop, (n + 1).index.sum()

    y = poisoned(6, np.int64)
    run(describe, y, start, stop)
    assert y.tolist() == [start, end, 6, start + 10, end - 1, sum(range(start + 1, end + 1))]


def test_a_part_that_does_not_exist_is_empty(run):
    @tile.kernel
    def share_out(y: InOut[4, N]):
        for p in tile.grid(4):
            for n in tile.tiles(4, N, 2).part(p - 1, 2):
                y[p, n] += 1

    y = np.zeros((4, 9), np.int32)
    run(share_out, y)
    assert_same(y, [[0] * 9, [0] * 4 + [1] * 4 + [0], [0] * 8 + [1], [0] * 9])


@pytest.mark.parametrize("lengths", [[], [0, 0], [3, 6, 0, 1, 7, 2, 2, 9]])
def test_segments_cover_each_element_once_beside_another_axis(run, lengths):
    @tile.kernel
    def label(offsets: In[B + 1], y: InOut[2, N]):
        for (b, n), row in tile.grid(tile.segments(offsets, 3), 2):
            y[row, n] += b + 1

    y = np.zeros((2, sum(lengths) + 2), np.int64)
    run(label, np.cumsum([1, *lengths]), y)
    assert_same(y, [[0, *np.repeat(np.arange(len(lengths)) + 1, lengths), 0]] * 2)


def test_a_grid_may_be_sized_by_the_processors(run):
    @tile.kernel
    def strided(y: InOut[N]):
        workers = tile.processors()
        for worker in tile.grid(workers):
            for i in range(worker, N, workers):
                y[i] += 1

    y = np.zeros(11, np.int32)
    run(strided, y)
    assert_same(y, [1] * 11)


def test_set_up_may_branch_and_load_scalars(run):
    @tile.kernel
    def fill(count: In[1], y: Out[N]):
        tile.require(0 < N <= 8 or N == 100)
        used = min(count[0], N) if N > 2 else 1
        for i in tile.grid(used):
            if i == 1:
                continue
            y[i] = i

    y = poisoned(6, np.int32)
    run(fill, ints(4), y)
    assert_same(y, [0, -77, 2, 3, -77, -77])
    with pytest.raises(tile.ArgumentError, match="0 < N <= 8 or N == 100"):
        run(fill, ints(4), poisoned(9, np.int32))


def test_each_program_starts_from_the_set_up_values(run):
    @tile.kernel
    def shifted(y: Out[N], base: i64):
        for i in tile.grid(N):
            base += i
            y[i] = base

    y = poisoned(4, np.int32)
    run(shifted, y, 10)
    assert_same(y, [10, 11, 12, 13])


def test_slices_of_a_tensor_are_numpys(run):
    @tile.kernel
    def pick(x: In[3, 8], y: Out[4, 3, 4]):
        for _ in tile.grid(1):
            y[0] = x[:, 2:6]
            y[1] = x[..., 1::2]
            y[2, ::-1] = x[:, 4:99]
            y[3] = x[:, 7, None]

    x, y = np.arange(24, dtype=np.int32).reshape(3, 8), poisoned((4, 3, 4), np.int32)
    run(pick, x, y)
    assert_same(y, [x[:, 2:6], x[:, 1::2], x[::-1, 4:], x[:, 7, None].repeat(4, 1)])


@pytest.mark.parametrize("index_type", [np.uint8, np.int16, np.uint32, np.uint64])
def test_index_tiles_of_any_integer_type_broadcast_together(run, index_type):
    @tile.kernel
    def outer(x: In[M, N], rows: In[3], y: Out[3, 2]):
        for _ in tile.grid(1):
            y[:] = x[rows[:][:, None], 2 * tile.arange(2)]

    x, y = np.arange(1, 13, dtype=np.int32).reshape(4, 3), poisoned((3, 2), np.int32)
    run(outer, x, np.array([3, np.iinfo(index_type).max, 0], index_type), y)
    assert_same(y, [[10, 12], [0, 0], [1, 3]])


def test_a_bound_value_stores_only_its_live_lanes_in_a_plain_place(run):
    @tile.kernel
    def copy(x: In[N], y: Out[2, 8]):
        for n in tile.grid(tile.tiles(N, 8)):
            y[:, :] = x[n]

    y = poisoned((2, 8), np.int32)
    run(copy, ints(1, 2, 3), y)
    assert_same(y, [[1, 2, 3] + [-77] * 5] * 2)


def test_a_fill_serves_masked_and_outside_lanes(run):
    @tile.kernel
    def load(x: In[N], y: Out[3, 5]):
        for _ in tile.grid(1):
            i = tile.arange(5)
            y[0] = x.at[i].load(mask=i != 1, fill=-i.to(f32))
            y[1] = x.at[i].load(mask=False, fill=2)
            y[2] = 1 / x.at[i + 9].load(fill=-0.0)

    y = poisoned((3, 5))
    run(load, np.float32([7, 8, 9]), y)
    assert_same(y, [[7, -1, 9, -3, -4], [2] * 5, [-np.inf] * 5])


def test_a_smaller_tensor_has_a_shape_and_is_safe_out_of_range(run):
    @tile.func
    def total(row):
        assert row.ndim == 1 and row.dtype == i32
        return row[tile.span(0, row.shape[0], 8)].sum() + len(row)

    @tile.kernel
    def columns(x: In[B, M, 2], y: Out[3]):
        for b in tile.grid(3):
            plane = x.at[b]
            y[b] = total(plane.at[:, 0] if b == 0 else plane.at[:, 1])

    y = poisoned(3, np.int32)
    run(columns, np.arange(12, dtype=np.int32).reshape(2, 3, 2), y)
    assert_same(y, [6 + 3, 27 + 3, 3])


def test_a_span_may_be_moved_round_a_loop_or_chosen(run):
    @tile.kernel
    def windows(x: In[N], y: Out[2], stop: i64):
        for _ in tile.grid(1):
            n = tile.span(0, 3, 4)
            total = tile.zeros(n, i32)
            for _ in range(3):
                total += x[n]
                n += 2
            y[0] = total.sum()
            y[1] = x[n if stop < 0 else tile.span(1, stop, 4)].sum()

    y = poisoned(2, np.int32)
    run(windows, np.arange(9, dtype=np.int32), y, 3)
    assert_same(y, [3 + 9 + 15, 3])


def test_a_static_size_may_be_zero(run):
    @tile.kernel
    def row_sums(x: In[M, D], y: Out[M]):
        for m in tile.grid(tile.tiles(M, 2)):
            y[m] = (x[m, :] + tile.full((m, D), 1, f32)).sum(1)

    y = poisoned(3)
    run(row_sums, np.zeros((3, 0), np.float32), y)
    assert_same(y, [0, 0, 0])


def test_untouched_lanes_of_an_atomic_return_zero(run):
    @tile.kernel
    def bump(cells: InOut[N], old: Out[4]):
        for _ in tile.grid(1):
            i = tile.arange(4)
            old[:] = cells.at[i].atomic_add(1, mask=i != 1)

    cells, old = ints(5, 6, 7), poisoned(4, np.int32)
    run(bump, cells, old)
    assert_same(cells, [6, 6, 8])
    assert_same(old, [5, 0, 7, 0])


@pytest.mark.parametrize("dtype", [np.float16, bfloat16, np.float64, np.uint32, np.uint64])
def test_atomic_add_takes_the_wider_list_of_types(run, dtype):
    @tile.kernel
    def count(total: InOut[2]):
        for _ in tile.grid(5):
            total.at[:].atomic_add(2)

    total = np.ones(2, dtype)
    run(count, total)
    assert_same(total, [11, 11])


def test_float_atomics_put_minus_zero_below_zero(run):
    @tile.kernel
    def extremes(cells: InOut[2]):
        for _ in tile.grid(1):
            cells.at[0].atomic_max(0.0)
            cells.at[1].atomic_min(-0.0)

    cells = np.float32([-0.0, 0.0])
    run(extremes, cells)
    assert np.signbit(cells).tolist() == [False, True]
