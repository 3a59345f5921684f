"""Loops that a pipeliner will act on."""

import math

import numpy as np
import pytest
from conformance.common import matmul
from ml_dtypes import bfloat16
from support import assert_same, poisoned, small_ints, wide

from tilec import tile
from tilec.tile import In, InOut, Out, f32, i32

B, M, N, K = tile.dims("B M N K")
NAN, INF = math.nan, math.inf


def every_depth_and_trip_count(test):
    return pytest.mark.parametrize("stages", [1, 2, 4])(pytest.mark.parametrize("trips", [0, 1, 2, 5])(test))


@every_depth_and_trip_count
def test_a_loop_shorter_than_its_pipeline_finishes(run, stages, trips):
    c = poisoned((128, 64))
    run(
        matmul.with_options(stages=stages), np.ones((128, 64 * trips), bfloat16), np.ones((64 * trips, 64), bfloat16), c
    )
    assert_same(c, np.full((128, 64), 64 * trips))


@tile.kernel
def padded_product(a: In[64, K], b: In[K, 64], c: Out[64, 64]):
    for _ in tile.grid(1):
        acc = tile.zeros((64, 64), f32)
        for k in tile.tiles(K, 32):
            whole = tile.span(k.start, k.start + 32, 32)
            acc += a[:, k].pad(2) @ b.at[whole, :].load(fill=3).pad(0)
        c[:, :] = acc


@every_depth_and_trip_count
def test_pad_and_fill_values_survive_pipelining(run, stages, trips):
    k, c = max(0, 32 * trips - 24), poisoned((64, 64))
    run(padded_product.with_options(stages=stages), np.ones((64, k), bfloat16), np.ones((k, 64), bfloat16), c)
    assert_same(c, np.full((64, 64), k + 6 * (32 * trips - k)))


@tile.kernel
def prefix_product(a: In[64, K], b: In[K, 64], c: Out[64, 64], length: i32):
    for _ in tile.grid(1):
        acc = tile.zeros((64, 64), f32)
        for k in tile.tiles(length, 32):
            acc += a[:, k] @ b[k, :]
        c[:, :] = acc


@every_depth_and_trip_count
def test_a_contracted_axis_ends_with_its_span_not_its_tensor(run, rng, stages, trips):
    length, a, b, c = (
        max(0, 32 * trips - 11),
        small_ints(rng, (64, 192)),
        small_ints(rng, (192, 64)),
        poisoned((64, 64)),
    )
    a[:, length:] = b[length:] = NAN
    run(prefix_product.with_options(stages=stages), a, b, c, length)
    assert_same(c, wide(a[:, :length]) @ wide(b[:length]))


@tile.kernel
def chosen_products(a: In[B, 64, 32], b: In[32, 64], choice: In[N], c: Out[64, 64]):
    for _ in tile.grid(1):
        acc = tile.full((64, 64), 10, f32)
        for i in range(N):
            acc += a[choice[i]] @ b[:, :]
        c[:, :] = acc


@every_depth_and_trip_count
def test_an_indirect_prefetch_stops_with_its_loop(run, rng, stages, trips):
    a, b, choice, c = (
        small_ints(rng, (4, 64, 32)),
        small_ints(rng, (32, 64)),
        np.full(12, 3, np.int32),
        poisoned((64, 64)),
    )
    a[3], choice[:trips] = NAN, [2, 0, 1, 1, 2][:trips]
    run(chosen_products.with_options(stages=stages), a, b, choice[:trips], c)
    assert_same(c, 10 + wide(a)[choice[:trips]].sum(0) @ wide(b))


@tile.kernel
def one_step_behind(a: In[N + 1, 64, 32], b: In[32, 64], c: Out[64, 64], skip: i32, *, GUARDED=False):
    for _ in tile.grid(1):
        acc, carried = tile.zeros((64, 64), f32), a[0]
        for i in range(N):
            if not GUARDED or i != skip:
                acc += carried @ b[:, :]
            carried = a[i + 1]
        c[:, :] = acc


@every_depth_and_trip_count
@pytest.mark.parametrize("guarded", [False, True])
def test_a_tile_loaded_in_one_trip_is_intact_in_the_next(run, rng, stages, trips, guarded):
    a, b, c = small_ints(rng, (trips + 1, 64, 32)), small_ints(rng, (32, 64)), poisoned((64, 64))
    run(one_step_behind.with_options(stages=stages), a, b, c, 1, GUARDED=guarded)
    assert_same(c, wide(a)[[i for i in range(trips) if not guarded or i != 1]].sum(0) @ wide(b))


@tile.kernel
def recurrence(states: InOut[N + 1, 64, 64], w: In[64, 64]):
    for _ in tile.grid(1):
        for i in range(N):
            states[i + 1] = states[i] @ w[:, :] + 1


@every_depth_and_trip_count
def test_a_load_is_not_prefetched_over_the_store_that_feeds_it(run, rng, stages, trips):
    states, rotate = poisoned((trips + 1, 64, 64), bfloat16), np.roll(np.eye(64), 1, axis=1).astype(bfloat16)
    states[0] = first = small_ints(rng, (64, 64))
    run(recurrence.with_options(stages=stages), states, rotate)
    assert_same(states, [np.roll(wide(first), i, axis=1) + i for i in range(trips + 1)])


@tile.kernel
def product_until_flag(a: In[N, 64, 32], b: In[N, 32, 64], flags: In[N], c: Out[64, 64]):
    for _ in tile.grid(1):
        acc = tile.zeros((64, 64), f32)
        for i in range(N):
            if flags[i] != 0:
                break
            acc += a[i] @ b[i]
        c[:, :] = acc


@every_depth_and_trip_count
def test_break_abandons_the_loads_in_flight(run, rng, stages, trips):
    a, b, flags, c = (
        small_ints(rng, (7, 64, 32)),
        small_ints(rng, (7, 32, 64)),
        np.zeros(7, np.int32),
        poisoned((64, 64)),
    )
    a[trips:], flags[trips] = NAN, 1
    run(product_until_flag.with_options(stages=stages), a, b, flags, c)
    assert_same(c, (wide(a[:trips]) @ wide(b[:trips])).sum(0))
