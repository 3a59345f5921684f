"""Routing tokens to experts and back, against NumPy."""

import numpy as np
import pytest
from ml_dtypes import bfloat16
from ops.calls import assert_rounded, call
from support import assert_close, assert_same, long, normal, small_ints, wide

from tilec import tile
from tilec.ops import routing
from tilec.ops.routing import combine, combine_backward, dispatch, route, route_backward, sort_by_expert


def sorted_pairs(experts, count):
    bins = np.where((experts >= 0) & (experts < count), experts, count).ravel()
    rows = np.argsort(np.argsort(bins, kind="stable")).reshape(experts.shape)
    return rows, np.cumsum([0, *np.bincount(bins, minlength=count + 1)[:count]])


def best(logits, k):
    experts = np.argsort(-wide(logits), axis=1, kind="stable")[:, :k]
    terms = np.exp(np.take_along_axis(wide(logits), experts, 1))
    return terms / terms.sum(1, keepdims=True), experts


@pytest.mark.parametrize(
    "tokens, count, k, dtype",
    [
        (3, 8, 2, np.float32),
        (150, 60, 3, bfloat16),
        long(0, 8, 2, np.float32),
        long(1, 1, 1, np.float16),
        long(300, 5, 5, np.float32),
        long(40, 256, 8, np.float32),
        long(9, 1024, 16, bfloat16),
    ],
)
def test_route_is_a_stable_sort_of_the_best_experts(run, rng, tokens, count, k, dtype):
    logits = (normal(rng, (tokens, count), np.float32) * 4).round().astype(dtype) / dtype(4)  # with many ties
    weights, *indices = call(run, route, logits, k)
    expected, experts = best(logits, k)
    assert_rounded(weights, expected, np.float32)
    for got, wanted in zip(indices, (experts, *sorted_pairs(experts, count)), strict=True):
        assert got.dtype == np.int32
        assert_same(got, wanted)


def test_logits_that_are_not_finite_still_give_each_pair_a_row(run, rng):
    logits = normal(rng, (3, 8), np.float32)
    logits[0, 5], logits[1], logits[2, 1:] = np.nan, -np.inf, -np.inf
    weights, experts, rows, _ = call(run, route, logits, 2)
    assert experts[0, 0] == 5 and np.isnan(weights[:2]).all() and weights[2].tolist() == [1, 0]
    assert sorted(rows.ravel()) == list(range(6))


@pytest.mark.parametrize("tokens, count, k", [(300, 6, 3), long(0, 4, 1), long(70, 64, 8)])
def test_a_sort_takes_repeats_and_puts_what_names_no_expert_last(run, rng, monkeypatch, tokens, count, k):
    monkeypatch.setattr(routing, "_MOST_PARTS", 2)  # so that a program has several tiles
    experts = rng.integers(-1, count + 2, (tokens, k))
    experts[experts == 2] = 2**40 + 1
    for got, wanted in zip(call(run, sort_by_expert, experts, count), sorted_pairs(experts, count), strict=True):
        assert_same(got, wanted)


def test_the_gradient_of_the_logits(run, rng):
    logits, grad = normal(rng, (5, 8), np.float32), normal(rng, (5, 3), np.float32)
    steps = np.eye(8) * 1e-6
    slopes = [((best(logits + step, 3)[0] - best(logits - step, 3)[0]) * grad).sum(1) / 2e-6 for step in steps]
    assert_close(call(run, route_backward, grad, logits), np.stack(slopes, 1), 1e-5)


@pytest.mark.parametrize("tokens, width", [(3, 1100), long(0, 8), long(2, 0), long(5, 7)])
def test_tokens_go_out_and_come_back(run, rng, tokens, width):
    rows = rng.permutation(tokens * 2).reshape(tokens, 2).astype(np.int32)
    x, y = small_ints(rng, (tokens, width)), small_ints(rng, (tokens * 2, width))
    weights = small_ints(rng, (tokens, 2), np.float32) / 4
    assert_same(call(run, dispatch, x, rows)[rows], np.stack([x, x], 1))
    assert_same(call(run, combine, y, rows), wide(y)[rows].sum(1))
    assert_same(call(run, combine, y, rows, weights), np.einsum("tjd,tj->td", wide(y)[rows], weights))
    dy, dweights = call(run, combine_backward, x, y, rows, weights)
    assert_same(dy[rows], wide(x)[:, None] * weights[..., None])
    assert_same(dweights, np.einsum("tjd,td->tj", wide(y)[rows], wide(x)))


def test_rows_that_are_out_of_range_are_left_out(run, rng):
    rows, y = np.array([[-1, 2], [2**40, 4]]), small_ints(rng, (4, 8))
    assert_same(call(run, combine, y, rows), [y[2], np.zeros(8)])
    around = np.zeros((6, 8), bfloat16)
    call(run, dispatch, y[:2], rows, out=around[1:5])
    assert_same(around, np.eye(6)[:, 3:4] * wide(y[0]))


X, ROWS = np.ones((4, 4), np.float32), np.zeros((2, 2), np.int32)


@pytest.mark.parametrize(
    "attempt, message",
    [
        (lambda: route(X[0], 1), r"\[tokens, experts\]"),
        (lambda: route(X, 5), "from 1 to 4"),
        (lambda: route(X, True), "must be an int"),
        (lambda: route(ROWS, 1), "`logits` must be f16"),
        (lambda: route(tile.like((2**30, 4), tile.f32), 2), "more than 2"),
        (lambda: route_backward(X[:3], X), "`grad` must have the shape"),
        (lambda: sort_by_expert(ROWS, 0), "`count`"),
        (lambda: sort_by_expert(ROWS[0], 2), r"\[tokens, k\]"),
        (lambda: dispatch(X, ROWS), r"`x` must be \[2, width\]"),
        (lambda: combine(X, X), "`rows` must be i32"),
        (lambda: combine(X, ROWS, X), "`weights` must have the shape"),
        (lambda: combine_backward(X[:2], X, ROWS, None), "`weights`"),
    ],
)
def test_bad_arguments(attempt, message):
    with pytest.raises(tile.ArgumentError, match=message):
        attempt()
