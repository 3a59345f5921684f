"""Lanes past a span's edge do not exist."""

import math

import numpy as np
import pytest
from conformance.common import floats, ints
from ml_dtypes import bfloat16
from support import assert_close, assert_same, poisoned

from tilec import tile
from tilec.tile import In, Out, bf16, i32, i64

B, M, N, K = tile.dims("B M N K")
NAN, INF = math.nan, math.inf


@tile.kernel
def summarise(x: In[N], values: Out[3], lanes: Out[2], start: i64, stop: i64, *, SIZE=8):
    for _ in tile.grid(1):
        row = x[tile.span(start, stop, SIZE)]
        values[0] = row.sum()
        values[1] = row.max()
        values[2] = row.min()
        lanes[0] = row.argmax()
        lanes[1] = row.argmin()


@pytest.mark.parametrize("size", [1, 33, 96, 176, 5000])
def test_a_reduction_of_any_size_sees_its_last_lane(run, size):
    x, values, lanes = np.ones(size, np.float32), poisoned(3), poisoned(2, np.int32)
    x[-1] = 5
    run(summarise, x, values, lanes, 0, size, SIZE=size)
    assert_same(values, [size + 4, 5, x[0]])
    assert_same(lanes, [size - 1, 0])


@pytest.mark.parametrize(
    "x, start, stop, expected_values, expected_lanes",
    [
        pytest.param(floats(NAN, -3, -2, -5, NAN), 1, 4, [-10, -2, -5], [1, 2], id="dead lanes are unseen"),
        pytest.param(floats(2, 7, 7, 2), 0, 4, [18, 7, 2], [1, 0], id="the first of equals wins"),
        pytest.param(floats(4, NAN, 9, NAN), 0, 4, [NAN, NAN, NAN], [1, 1], id="NaN is best"),
        pytest.param(floats(-INF, -INF), 0, 2, [-INF, -INF, -INF], [0, 0], id="nothing above the identity"),
        pytest.param(floats(1, 2), 1, 1, [0, -INF, INF], [0, 0], id="no float lanes"),
        pytest.param(ints(1, 2), 2, 0, [0, -(2**31), 2**31 - 1], [0, 0], id="no integer lanes"),
    ],
)
def test_reductions_follow_the_rules_for_lanes_ties_and_nan(run, x, start, stop, expected_values, expected_lanes):
    values, lanes = np.full(3, 77, x.dtype), poisoned(2, np.int32)
    run(summarise, x, values, lanes, start, stop)
    assert_same(values, expected_values)
    assert_same(lanes, expected_lanes)


def test_arithmetic_does_not_revive_dead_lanes(run):
    @tile.kernel
    def count(x: In[N], y: Out[4]):
        for n in tile.grid(tile.tiles(N, 8)):
            y[0] = (x[n] + 1).sum()
            y[1] = (x[n] + tile.arange(8)).max()
            y[2] = (x[n] == 0).any().to(i32)
            y[3] = (x[n] > 0).all().to(i32)

    y = poisoned(4, np.int32)
    run(count, ints(1, 1, 1), y)
    assert_same(y, [6, 3, 0, 1])


def test_a_product_ignores_dead_lanes_of_computed_operands(run):
    @tile.kernel
    def shifted(a: In[16, K], b: In[K, 16], c: Out[16, 16]):
        for k in tile.grid(tile.tiles(K, 32)):
            c[:, :] = (a[:, k] + 1) @ (b[k, :] + 2)

    c = poisoned((16, 16))
    run(shifted, np.ones((16, 5), bfloat16), np.ones((5, 16), bfloat16), c)
    assert_same(c, np.full((16, 16), 30))


def test_pad_lets_a_value_outlive_its_span(run):
    @tile.kernel
    def fold(x: In[N], y: Out[4]):
        for _ in tile.grid(1):
            product = tile.full((4,), 1, i32)
            for n in tile.tiles(N, 4):
                product *= x[n].pad(1)
            y[:] = product

    y = poisoned(4, np.int32)
    run(fold, ints(2, 3, 4, 5, 6, 7), y)
    assert_same(y, [12, 21, 4, 5])


def test_scans_and_sorts_see_only_live_lanes(run):
    @tile.kernel
    def order(x: In[N], y: Out[5, 8], stop: i64):
        for _ in tile.grid(1):
            n = tile.span(0, stop, 8)
            y[0, n] = (x[n] + 1).cumsum(0, reverse=True)
            y[1, n] = tile.sort(x[n])
            y[2, n] = tile.sort(-x[n], descending=True)
            y[3, n] = tile.argsort(x[n])
            y[4, n] = tile.argsort(x[n], descending=True)

    y = poisoned((5, 8), np.int32)
    run(order, ints(3, 1, 3, 2, 1, -9, 99, -9), y, 5)
    assert_same(y[:, :5], [[15, 11, 9, 5, 2], [1, 1, 2, 3, 3], [-1, -1, -2, -3, -3], [1, 4, 3, 0, 2], [0, 2, 3, 1, 4]])
    assert (y[:, 5:] == -77).all()


def test_a_scan_keeps_left_and_right_in_order(run):
    @tile.func
    def compose(left, right):
        return left[0] * right[0], left[1] * right[0] + right[1]

    @tile.kernel
    def digits(x: In[N], y: Out[N]):
        for n in tile.grid(tile.tiles(N, 7)):
            _scale, value = tile.scan(compose, (tile.full((n,), 10, i32), x[n]), 0)
            y[n] = value

    y = poisoned(5, np.int32)
    run(digits, ints(1, 2, 3, 4, 5), y)
    assert_same(y, [1, 12, 123, 1234, 12345])


def test_stale_nan_in_a_page_cannot_reach_attention(run):
    @tile.kernel
    def attend(q: In[1, 16], keys: In[16, 16], values: In[16, 16], y: Out[1, 16], length: i32):
        for _ in tile.grid(1):
            n = tile.span(0, length, 16)
            weights = tile.exp(q[:, :] @ keys[n, :].T)
            y[:, :] = weights.to(bf16) @ values[n, :] / weights.sum(axis=1, keepdims=True)

    keys, values, y = poisoned((16, 16), bfloat16), poisoned((16, 16), bfloat16), poisoned((1, 16))
    keys[:2], values[0], values[1] = 0, 2, 6
    run(attend, np.ones((1, 16), bfloat16), keys, values, y, 2)
    assert_close(y, np.full((1, 16), 4), 1e-5)
