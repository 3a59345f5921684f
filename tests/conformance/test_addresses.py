"""Arguments, addresses, grids, spans, and indices out of range."""

import math

import numpy as np
import pytest
from conformance.common import convert, floats, ints, matmul
from ml_dtypes import bfloat16
from numpy.lib.stride_tricks import as_strided
from support import assert_same, poisoned

from tilec import tile
from tilec.tile import In, InOut, Out, i8, i32, i64

B, M, N, K = tile.dims("B M N K")
NAN, INF = math.nan, math.inf


# Arguments and addresses


def test_an_offset_past_two_to_the_31_does_not_wrap(run):
    @tile.kernel
    def row_sums(x: In[M, 16], y: Out[M]):
        for m in tile.grid(tile.tiles(M, 4)):
            y[m] = x[m, :].sum(axis=1)

    stride = 2**30 + 16
    memory, y = np.zeros(2 * stride + 16, np.uint8), poisoned(3, np.int32)
    x = as_strided(memory, (3, 16), (stride, 1))
    x[...] = [[1], [2], [3]]
    memory.flags.writeable = False
    run(row_sums, x, y)
    assert_same(y, [16, 32, 48])


def test_dims_positions_and_loop_variables_are_64_bit(run):
    @tile.kernel
    def scale_up(y: Out[N, 3, i64]):
        for n in tile.grid(tile.tiles(N, 4)):
            y[n, 0] = N * 2**30
            y[n, 1] = n.index * 2**30
            for i in range(N):
                y[n, 2] = i * 2**30

    y = poisoned((5, 3), np.int64)
    run(scale_up, y)
    assert y.tolist() == [[5 << 30, row << 30, 4 << 30] for row in range(5)]


@pytest.mark.parametrize("shift", [0, 1])
def test_a_product_needs_no_alignment(run, shift):
    memory_a, memory_b, c = poisoned(600, bfloat16), poisoned(600, bfloat16), poisoned((16, 16))
    a, b = memory_a[shift : shift + 528].reshape(16, 33), memory_b[shift : shift + 528].reshape(33, 16)
    a[...] = b[...] = 1
    run(matmul, a, b, c)
    assert_same(c, np.full((16, 16), 33))


@pytest.mark.parametrize("left", [0, 3])
def test_a_store_ends_at_the_last_byte_of_its_view(run, left):
    @tile.kernel
    def fives(y: Out[M, N, i8]):
        for m, n in tile.grid(tile.tiles(M, 4), tile.tiles(N, 32)):
            y[m, n] = tile.full((m, n), 5, i8)

    memory = np.full((4, 32), -1, np.int8)
    run(fives, memory[:, left : left + 19])
    assert_same(memory, [[-1] * left + [5] * 19 + [-1] * (13 - left)] * 4)


def test_strides_may_be_negative(run):
    y = poisoned(10)
    run(convert, np.arange(20, dtype=np.float32)[::-2], y[::-1])
    assert_same(y, range(1, 20, 2))


def test_an_input_may_have_stride_zero(run):
    a, b, c = np.ones((16, 24), bfloat16), np.broadcast_to(np.arange(8).astype(bfloat16), (24, 8)), poisoned((16, 8))
    run(matmul, a, b, c)
    assert_same(c, [24 * np.arange(8)] * 16)


def test_one_launch_assumes_nothing_from_the_last(run):
    memory = np.arange(64, dtype=np.float32)
    for x in memory[:16], memory[1:17], memory[:32:2], memory[:1], memory[:0], memory[:19]:
        y = poisoned(len(x))
        run(convert, x, y)
        assert_same(y, x)


def test_a_tensor_may_have_no_axes(run):
    @tile.kernel
    def triple(x: In[()], y: Out[()]):
        for _ in tile.grid(1):
            y[()] = x[()] * 3

    y = poisoned(())
    run(triple, np.array(2.5, np.float32), y)
    assert y == 7.5


def test_a_launch_updates_in_place_exactly_once(run):
    @tile.kernel
    def double(x: InOut[N], launches: InOut[1], *, BN=tile.tune(4, 8, 16)):
        for n in tile.grid(tile.tiles(N, BN)):
            x[n] = x[n] * 2
            launches.at[0].atomic_add(1)

    x, launches = floats(1, 2, 3), ints(10)
    run(double, x, launches)
    assert_same(x, [2, 4, 6])
    assert_same(launches, [11])


def test_zeroed_scratch_is_zero_on_every_launch(run):
    @tile.kernel
    def add_up(x: In[N], total: InOut[1]):
        for n in tile.grid(tile.tiles(N, 4)):
            total.at[0].atomic_add(x[n].sum())

    @tile.op
    def total_of(x: In[N], y: Out[1]):
        total = tile.scratch((1,), i32, zeroed=True)
        add_up(x, total)
        convert(total, y)

    for _ in range(2):
        y = poisoned(1)
        run(total_of, np.arange(10, dtype=np.int32), y)
        assert_same(y, [45])


# Grids and spans


def test_a_grid_axis_may_be_longer_than_65535(run):
    @tile.kernel
    def number(y: Out[M, N]):
        for i, j in tile.grid(M, N):
            y[i, j] = j

    y = poisoned((1, 65600), np.int32)
    run(number, y)
    assert_same(y[0], range(65600))


@pytest.mark.parametrize("rows, columns", [(3, 5), (3, 0), (0, 3)])
def test_every_program_runs_once_and_an_empty_grid_has_none(run, rows, columns):
    @tile.kernel
    def count(programs: InOut[1], rows: i32, columns: i32):
        for _i, _j in tile.grid(rows, columns):
            programs.at[0].atomic_add(1)

    programs = ints(0)
    run(count, programs, rows, columns)
    assert_same(programs, [rows * columns])


def test_parts_cover_their_tiles_once_and_may_be_empty(run):
    @tile.kernel
    def share_out(owners: InOut[N]):
        for p in tile.grid(4):
            for n in tile.tiles(1, N, 3).part(p, 4):
                owners[n] += (p + 1).to(i32)

    owners = np.zeros(15, np.int32)
    run(share_out, owners)
    assert_same(owners, [0] + [1] * 6 + [2] * 6 + [3] * 2)


def test_segments_skip_empty_runs_and_need_not_start_at_zero(run):
    @tile.kernel
    def label(offsets: In[B + 1], y: Out[N]):
        for b, n in tile.grid(tile.segments(offsets, 4)):
            y[n] = b * 100 + n.start

    y = poisoned(10, np.int32)
    run(label, ints(2, 2, 7, 7, 7, 8, 8), y)
    assert_same(y, [-77, -77, 102, 102, 102, 102, 106, 407, -77, -77])


@pytest.mark.parametrize("stop, live", [(-5, 0), (2, 0), (3, 1), (8, 6), (2**40, 6)])
def test_a_span_clamps_its_live_lanes_and_keeps_them_when_moved(run, stop, live):
    @tile.kernel
    def copy(x: In[N], y: Out[N], stop: i64):
        for _ in tile.grid(1):
            n = tile.span(2, stop, 6)
            y[n - 1] = x[n + 3]

    y = poisoned(12, np.int32)
    run(copy, np.arange(12, dtype=np.int32), y, stop)
    assert_same(y, [-77] + list(range(5, 5 + live)) + [-77] * (11 - live))


# Out of range


@pytest.mark.parametrize("index", [-1, 3, 2**32 + 1, -(2**32) + 1, 2**62 + 1])
def test_out_of_range_reads_zero_and_drops_stores(run, index):
    @tile.kernel
    def poke(x: InOut[M, N], seen: Out[3], i: i64):
        for _ in tile.grid(1):
            seen[0] = x[1, i]
            seen[1] = x[i, 1]
            seen[2] = x.at[1, i].load(fill=-4)
            x[1, i] = 3 * x[0, 0]
            x.at[i, 1].atomic_add(9)

    memory, seen = np.ones((5, 3), np.int32), poisoned(3, np.int32)
    run(poke, memory[1:4], seen, index)
    assert_same(seen, [0, 0, -4])
    assert (memory == 1).all()


def test_gathers_and_scatters_check_each_lane(run):
    @tile.kernel
    def route(x: In[M], index: In[N], gathered: Out[N], scattered: Out[M]):
        for n in tile.grid(tile.tiles(N, 8)):
            gathered[n] = x[index[n]]
            scattered[index[n]] = n.index

    gathered, memory = poisoned(6, np.int32), poisoned(6, np.int32)
    run(route, ints(9, 5, 6, 7, 8, 9)[1:5], np.array([3, -1, 4, 1, 2**32 + 2, -4]), gathered, memory[1:5])
    assert_same(gathered, [8, 0, 0, 6, 0, 0])
    assert_same(memory, [-77, -77, 3, -77, 0, -77])


def test_a_span_may_hang_over_either_end(run):
    @tile.kernel
    def neighbours(x: In[N], y: Out[N]):
        for n in tile.grid(tile.tiles(N, 4)):
            y[n] = x[n - 1] + 10 * x[n + 1]

    y = poisoned(5)
    run(neighbours, floats(NAN, 1, 2, 3, 4, 5, NAN)[1:6], y)
    assert_same(y, [20, 31, 42, 53, 4])


def test_a_lane_outside_the_tensor_is_live_if_its_span_says_so(run):
    @tile.kernel
    def largest(x: In[N], y: Out[2]):
        for _ in tile.grid(1):
            y[0] = x[tile.span(0, N, 8)].max()
            y[1] = x[tile.span(0, N + 1, 8)].max()

    y = poisoned(2)
    run(largest, floats(-3, -2, -5), y)
    assert_same(y, [-2, 0])


def test_a_masked_store_leaves_the_rest_alone(run):
    @tile.kernel
    def keep_positive(x: In[N], y: Out[N]):
        for n in tile.grid(tile.tiles(N, 8)):
            y.at[n].store(x[n], mask=x[n] > 0)

    y = np.full(5, 7, bfloat16)
    run(keep_positive, floats(1, -1, NAN, 2, 3), y)
    assert_same(y, [1, 7, 7, 2, 3])


def test_index_tiles_stand_where_the_first_of_them_stands(run):
    @tile.kernel
    def pick(x: In[2, 4, 3, 4], y: Out[2, 3, 3]):
        for _ in tile.grid(1):
            i = tile.arange(3)
            y[:] = x[:, i, :, 3 - i]

    x, y = np.arange(96, dtype=np.int32).reshape(2, 4, 3, 4), poisoned((2, 3, 3), np.int32)
    run(pick, x, y)
    assert_same(y, np.stack([x[:, i, :, 3 - i] for i in range(3)], axis=1))
