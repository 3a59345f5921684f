"""Control flow, memory order and atomics."""

import numpy as np
import pytest
from conformance.common import ints
from support import assert_same, poisoned, small_ints

from tilec import tile
from tilec.tile import In, InOut, Out, i32, i64

B, M, N, K = tile.dims("B M N K")


# Control flow


@pytest.mark.parametrize(
    "start, stop, step, expected",
    [
        (9, 0, -4, [3, 15]),
        (0, 9, 4, [3, 12]),
        (9, 0, 4, [0, 0]),
        (0, 9, -4, [0, 0]),
        (-3, -9, -3, [2, -9]),
        (2**31 - 3, 2**31 - 1, 5, [1, 2**31 - 3]),
        pytest.param(9, 0, 0, [0, 0], id="zero step down"),
        pytest.param(0, 9, 0, [0, 0], id="zero step up"),
    ],
)
def test_range_takes_any_run_time_step(run, start, stop, step, expected):
    @tile.kernel
    def walk(y: Out[2, i64], start: i32, stop: i32, step: i32):
        for _ in tile.grid(1):
            trips, total = 0, 0
            for i in range(start, stop, step):
                trips += 1
                total += i
            y[0] = trips
            y[1] = total

    y = poisoned(2, np.int64)
    run(walk, y, start, stop, step)
    assert_same(y, expected)


def test_break_and_continue_act_on_the_inner_loop(run):
    @tile.kernel
    def sum_until_zero(x: In[M, N], y: Out[M]):
        for _ in tile.grid(1):
            for row in range(M):
                total, j = 0, 0
                while j < N:
                    value = x[row, j]
                    j += 1
                    if value < 0:
                        continue
                    elif value == 0:
                        break
                    total += value
                y[row] = total

    y = poisoned(3, np.int32)
    run(sum_until_zero, ints([1, -5, 2, 0], [0, 4, 4, 4], [3, 4, 5, -1]), y)
    assert_same(y, [3, 0, 12])


def test_a_helper_may_return_from_inside_a_loop(run):
    @tile.func
    def find(row, low, high):
        for j in range(row.shape[0]):
            if low <= row[j] < high:
                return j
        return -1

    @tile.kernel
    def search(x: In[M, N], y: Out[M]):
        for i in tile.grid(M):
            y[i] = find(x.at[i, :], 3, 6)

    y = poisoned(3, np.int32)
    run(search, ints([9, 4, 5], [3, 0, 4], [6, 2, 7]), y)
    assert_same(y, [1, 0, -1])


def test_tuple_assignment_in_a_loop_is_simultaneous(run):
    @tile.kernel
    def fibonacci(y: Out[N, 4]):
        for i in tile.grid(N):
            a, b = tile.zeros((4,), i32), tile.arange(4)
            for _ in range(i):
                a, b = b, a + b
            y[i] = a

    y = poisoned((7, 4), np.int32)
    run(fibonacci, y)
    assert_same(y, np.outer([0, 1, 1, 2, 3, 5, 8], range(4)))


def test_the_unchosen_side_of_a_condition_has_no_effect(run):
    @tile.func
    def note(log, slot):
        return log.at[slot].atomic_add(1) >= 0

    @tile.kernel
    def lazy(log: InOut[3], y: Out[N, 3]):
        for i in tile.grid(N):
            y[i, 0] = 1 if i == 0 and note(log, 0) else 0
            y[i, 1] = 1 if i == 0 or note(log, 1) else 0
            y[i, 2] = log.at[2].atomic_add(1) if not i < 4 else -1

    log, y = ints(0, 0, 0), poisoned((5, 3), np.int32)
    run(lazy, log, y)
    assert_same(log, [1, 4, 1])
    assert_same(y, [[1, 1, -1], [0, 1, -1], [0, 1, -1], [0, 1, -1], [0, 1, 0]])


def test_compile_time_control_flow_may_change_types_and_skip_bad_code(run):
    @tile.kernel
    def halve(x: In[8], y: Out[1], *, BROKEN=False):
        for _ in tile.grid(1):
            v = x[:]
            for _level in tile.static_range(3):
                v = v[0::2] * 2 + v[1::2]
            if BROKEN:
                x[-1] = y[0]
            y[:] = v

    y = poisoned(1, np.int32)
    run(halve, ints(1, 0, 0, 1, 0, 0, 0, 5), y)
    assert_same(y, [15])


# Memory order and atomics


def test_a_program_sees_its_own_stores_in_other_lanes(run):
    @tile.kernel
    def reverse(work: InOut[256], y: Out[256]):
        for _ in tile.grid(1):
            i = tile.arange(256)
            work[:] = i
            y[:] = work[255 - i]
            work[:] = -i

    work, y = poisoned(256, np.int32), poisoned(256, np.int32)
    run(reverse, work, y)
    assert_same(y, range(255, -1, -1))
    assert_same(work, -np.arange(256))


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.float32])
def test_atomic_add_counts_every_live_unmasked_lane(run, dtype):
    @tile.kernel
    def histogram(x: In[N], bins: InOut[M]):
        for n in tile.grid(tile.tiles(N, 4)):
            bins.at[x[n]].atomic_add(tile.full((n,), 1, bins.dtype), mask=x[n] != 2)

    bins = np.zeros(4, dtype)
    run(histogram, ints(1, 1, 1, 0, 2, 4, -1, 3, 1), bins)
    assert_same(bins, [1, 4, 0, 1])


def test_atomics_return_the_old_values(run):
    @tile.kernel
    def each_kind(cells: InOut[5, 2], x: In[2], old: Out[5, 2]):
        for _ in tile.grid(1):
            old[0] = cells.at[0, :].atomic_add(x[:])
            old[1] = cells.at[1, :].atomic_max(x[:])
            old[2] = cells.at[2, :].atomic_min(x[:])
            old[3] = cells.at[3, :].atomic_exchange(x[:])
            old[4] = cells.at[4, :].atomic_cas(tile.full((2,), 3, i32), x[:])

    cells, old = ints(*[[3, -3]] * 5), poisoned((5, 2), np.int32)
    run(each_kind, cells, ints(-8, 1), old)
    assert_same(old, [[3, -3]] * 5)
    assert_same(cells, [[-5, -2], [3, 1], [-8, -3], [-8, 1], [-8, -3]])


def test_the_last_to_arrive_sees_what_the_others_published(run, rng):
    @tile.kernel
    def column_sums(x: In[M, 160], partial: InOut[M, 160], arrived: InOut[1], y: Out[160]):
        for i in tile.grid(M):
            partial[i] = x[i] * 2
            if arrived.at[0].atomic_add(1, order="acq_rel") == M - 1:
                y[:] = partial[tile.span(0, M, 8), :].sum(axis=0)

    x, arrived, y = small_ints(rng, (7, 160), np.float32), ints(0), poisoned(160)
    run(column_sums, x, poisoned((7, 160)), arrived, y)
    assert_same(y, 2 * x.sum(0))
    assert_same(arrived, [7])
