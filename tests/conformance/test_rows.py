"""Kernels without a matrix product: copies, normalisations, gathers, scans and sorts."""

from math import inf

import numpy as np
import pytest
from ml_dtypes import bfloat16
from support import assert_close, assert_same, normal, poisoned, small_ints, wide

from tilec import tile
from tilec.tile import In, InOut, Out, f32, i32, i64

B, H, M, N, P, R, T, V = tile.dims("B H M N P R T V")
D, WIDTH, TOP = tile.dims("D WIDTH TOP", static=True)


def log_sum_exp(x):
    return np.logaddexp.reduce(wide(x), axis=-1)


def assert_is_softmax(y, x):
    """Compares each element with its own size, since most probabilities are far below the largest."""
    expected = np.exp(wide(x) - log_sum_exp(x)[:, None])
    np.testing.assert_allclose(wide(y), expected, rtol=5e-3 if y.dtype == bfloat16 else 5e-5, equal_nan=False)


@tile.kernel
def add(a: In[N], b: In[N], c: Out[N], *, BN=2048):
    for n in tile.grid(tile.tiles(N, BN)):
        c[n] = a[n] + b[n]


@pytest.mark.parametrize("dtype", [np.float32, bfloat16, np.int32])
@pytest.mark.parametrize("n", [0, 1, 4096, 5003])
def test_add(run, rng, n, dtype):
    a, b, c = small_ints(rng, n, dtype), small_ints(rng, n, dtype), poisoned(n, dtype)
    run(add, a, b, c)
    assert_same(c, wide(a) + wide(b))


def test_add_of_misaligned_and_strided_views(run, rng):
    a, b, around = small_ints(rng, 3001)[1:], small_ints(rng, 9000)[::3], np.full(3008, 9, bfloat16)
    run(add, a, b, around[3:3003])
    assert_same(around, np.pad(wide(a) + wide(b), (3, 5), constant_values=9))


@tile.kernel
def transpose(x: In[M, N], y: Out[N, M]):
    for m, n in tile.grid(tile.tiles(M, 64), tile.tiles(N, 64)):
        y[n, m] = x[m, n].T


@pytest.mark.parametrize("dtype", [np.int8, bfloat16, np.float32, np.int64])
@pytest.mark.parametrize("m, n", [(128, 192), (131, 77)])
def test_transpose(run, rng, m, n, dtype):
    x, y = rng.integers(0, 128, (m, n)).astype(dtype), poisoned((n, m), dtype)
    run(transpose, x, y)
    assert_same(y, x.T)


@tile.kernel
def softmax(x: In[R, WIDTH], y: Out[R, WIDTH], *, BR):
    for r in tile.grid(tile.tiles(R, BR)):
        z = x[r, :].to(f32)
        p = tile.exp(z - z.max(1, keepdims=True))
        y[r, :] = p / p.sum(1, keepdims=True)


@pytest.mark.parametrize("dtype", [np.float32, bfloat16])
@pytest.mark.parametrize("rows, width, br", [(70, 7, 64), (10, 1000, 4), (3, 4096, 1), (3, 5000, 1)])
def test_softmax_of_a_static_width(run, rng, rows, width, br, dtype):
    # Every logit is far below zero, so a lane of padding would take all the weight.
    x, y = (2 * rng.standard_normal((rows, width)) - 30).astype(dtype), poisoned((rows, width), dtype)
    run(softmax, x, y, BR=br)
    assert_is_softmax(y, x)


@tile.func
def row_log_sum_exp(x, r, size):
    top, total = tile.full(r, -inf, f32), tile.zeros(r, f32)
    for v in tile.tiles(x.shape[1], size):
        z = x[r, v].to(f32)
        new = tile.maximum(top, z.max(1))
        base = tile.where(new == -inf, 0.0, new)
        top, total = new, total * tile.exp(top - base) + tile.exp(z - base[:, None]).sum(1)
    return top + tile.log(total)


@tile.kernel
def long_softmax(x: In[R, V], y: Out[R, V], *, BR=2, BV=2048):
    for r in tile.grid(tile.tiles(R, BR)):
        lse = row_log_sum_exp(x, r, BV)
        for v in tile.tiles(V, BV):
            y[r, v] = tile.exp(x[r, v].to(f32) - lse[:, None])


@pytest.mark.parametrize("width", [1, 1000, 4096, 9001])
def test_softmax_of_a_run_time_width(run, rng, width):
    x, y = 2 * normal(rng, (5, width), np.float32) - 30, poisoned((5, width))
    x[1, : width // 2] = -inf
    run(long_softmax, x, y)
    assert_is_softmax(y, x)


@tile.kernel
def rms_norm(x: In[R, WIDTH], w: In[WIDTH], y: Out[R, WIDTH], rstd: Out[R, f32], eps: f32, *, BR=2):
    for r in tile.grid(tile.tiles(R, BR)):
        z = x[r, :].to(f32)
        inverse = tile.rsqrt((z * z).sum(1) / WIDTH + eps)
        y[r, :], rstd[r] = z * inverse[:, None] * w[:], inverse


@tile.kernel
def rms_norm_backward(
    x: In[R, WIDTH],
    w: In[WIDTH],
    rstd: In[R, f32],
    dy: In[R, WIDTH],
    dx: Out[R, WIDTH],
    dw: InOut[WIDTH, f32],
    *,
    BR=2,
    SHARES=4,
):
    for share in tile.grid(SHARES):
        weight, dw_share = w[:].to(f32), tile.zeros(WIDTH, f32)
        for r in tile.tiles(R, BR).part(share, SHARES):
            inverse, g = rstd[r][:, None], dy[r, :].to(f32)
            unit = x[r, :] * inverse
            dx[r, :] = (g * weight - unit * (g * weight * unit).sum(1, keepdims=True) / WIDTH) * inverse
            dw_share += (g * unit).sum(0)
        dw.at[:].atomic_add(dw_share)


@pytest.mark.parametrize("rows, width", [(21, 200), (9, 2880)])
def test_rms_norm_forward_and_backward(run, rng, rows, width):
    x, w, eps = (
        (rng.standard_normal((rows, width)) * rng.uniform(0.3, 2, (rows, 1))).astype(bfloat16),
        normal(rng, width),
        0.01,
    )
    y, rstd = poisoned(x.shape, bfloat16), poisoned(rows)
    run(rms_norm, x, w, y, rstd, eps)
    rms = np.sqrt((wide(x) ** 2).mean(1, keepdims=True) + eps)
    assert_close(rstd, 1 / rms[:, 0], 1e-5)
    assert_close(y, wide(x) / rms * wide(w), 5e-3)

    # A gradient that leans towards y makes the second term of dx as large as the first.
    dy = (rng.standard_normal(x.shape) + wide(y)).astype(bfloat16)
    dx, dw = poisoned(x.shape, bfloat16), np.zeros(width, np.float32)
    run(rms_norm_backward, x, w, rstd, dy, dx, dw)
    g = wide(dy) * wide(w)
    assert_close(dx, g / rms - wide(x) * (g * wide(x)).mean(1, keepdims=True) / rms**3, 5e-3)
    assert_close(dw, (wide(dy) * wide(x) / rms).sum(0), 1e-5)


@tile.kernel
def rope(x: InOut[T, H, D], positions: In[T], cos: In[P, D // 2, f32], sin: In[P, D // 2, f32], *, interleaved):
    for t, h in tile.grid(tile.tiles(T, 8), tile.tiles(H, 4)):
        where = positions[t]
        c, s = cos[where, :][:, None, :], sin[where, :][:, None, :]
        if interleaved:
            re, im = x[t, h, 0::2], x[t, h, 1::2]
            x[t, h, 0::2], x[t, h, 1::2] = re * c - im * s, re * s + im * c
        else:
            re, im = x[t, h, : D // 2], x[t, h, D // 2 :]
            x[t, h, :] = tile.concat((re * c - im * s, re * s + im * c), 2)


@pytest.mark.parametrize("interleaved", [False, True])
@pytest.mark.parametrize("d", [80, 128])
def test_rope_in_place(run, rng, d, interleaved):
    x, positions = normal(rng, (19, 6, d)), rng.integers(0, 50, 19)
    turns = np.exp(1j * np.arange(50)[:, None] * 1e4 ** (-np.arange(0, d, 2) / d))
    re, im = (np.s_[..., 0::2], np.s_[..., 1::2]) if interleaved else (np.s_[..., : d // 2], np.s_[..., d // 2 :])
    expected = (wide(x[re]) + 1j * wide(x[im])) * turns[positions, None]
    run(rope, x, positions, turns.real.astype(np.float32), turns.imag.astype(np.float32), interleaved=interleaved)
    assert_close(x[re], expected.real, 5e-3)
    assert_close(x[im], expected.imag, 5e-3)


@tile.kernel
def cross_entropy(x: In[R, V], target: In[R], loss: Out[R, f32], grad: Out[R, V] | None, *, ignore=-100, BR=2, BV=2048):
    for r in tile.grid(tile.tiles(R, BR)):
        label, lse = target[r], row_log_sum_exp(x, r, BV)
        counted = label != ignore
        loss[r] = tile.where(counted, lse - x[r.index, label], 0.0)
        if grad is not None:
            for v in tile.tiles(V, BV):
                p = tile.exp(x[r, v].to(f32) - lse[:, None])
                grad[r, v] = tile.where(counted[:, None], p - (v.index[None, :] == label[:, None]).to(f32), 0.0)


@pytest.mark.parametrize("with_grad", [False, True])
@pytest.mark.parametrize("classes, ignore", [(10, 3), (5003, -100)])
def test_cross_entropy(run, rng, classes, ignore, with_grad):
    x, target = normal(rng, (7, classes)), np.array([0, classes - 1, ignore, 5, classes // 2, 1, ignore])
    loss, grad = poisoned(7), poisoned(x.shape, bfloat16) if with_grad else None
    run(cross_entropy, x, target, loss, grad, ignore=ignore)
    log_p, hot, counted = wide(x) - log_sum_exp(x)[:, None], np.arange(classes) == target[:, None], target != ignore
    assert_close(loss, -(log_p * hot).sum(1) * counted, 1e-5)
    if with_grad:
        np.testing.assert_allclose(wide(grad), (np.exp(log_p) - hot) * counted[:, None], rtol=5e-3, equal_nan=False)


@tile.kernel
def embedding(table: In[V, N], ids: In[T], y: Out[T, N]):
    for t, n in tile.grid(tile.tiles(T, 16), tile.tiles(N, 256)):
        y[t, n] = table[ids[t], n]


@tile.kernel
def embedding_backward(dy: In[T, N], ids: In[T], dtable: InOut[V, N, f32], padding_id: i64):
    for t, n in tile.grid(tile.tiles(T, 16), tile.tiles(N, 256)):
        rows = ids[t]
        dtable.at[rows, n].atomic_add(dy[t, n].to(f32), mask=(rows != padding_id)[:, None])


@pytest.mark.parametrize("id_type", [np.int32, np.int64])
@pytest.mark.parametrize("width", [67, 328])
def test_embedding_reads_zeros_for_unknown_ids(run, rng, width, id_type):
    table, ids, y = normal(rng, (30, width)), rng.integers(0, 30, 45).astype(id_type), poisoned((45, width), bfloat16)
    ids[[4, 20]] = -1, 30
    run(embedding, table, ids, y)
    assert_same(y, (ids[:, None] == np.arange(30)) @ wide(table))


@pytest.mark.parametrize("width", [67, 328])
def test_embedding_backward_adds_repeated_ids(run, rng, width):
    dy, ids, dtable = small_ints(rng, (45, width)), rng.integers(-1, 10, 45), small_ints(rng, (9, width), np.float32)
    expected = wide(dtable) + ((np.arange(9)[:, None] == ids) & (ids != 2)) @ wide(dy)
    run(embedding_backward, dy, ids, dtable, 2)
    assert_same(dtable, expected)


@tile.kernel
def cumsum(x: In[R, N], y: Out[R, N], *, reverse, BR=4, BN=512):
    count = tile.cdiv(N, BN)
    for r in tile.grid(tile.tiles(R, BR)):
        carry = tile.zeros(r, y.dtype)
        for i in range(count):
            n = tile.span((count - 1 - i if reverse else i) * BN, N, BN)
            values = x[r, n]
            y[r, n] = values.cumsum(1, reverse=reverse) + carry[:, None]
            carry += values.sum(1)


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(
    "n, source, result", [(1, np.float32, np.float32), (1300, bfloat16, np.float32), (777, np.int8, np.int32)]
)
def test_cumsum_widens_and_carries(run, rng, n, source, result, reverse):
    x, y = rng.integers(0, 100, (6, n)).astype(source), poisoned((6, n), result)
    run(cumsum, x, y, reverse=reverse)
    assert_same(y, wide(x)[:, ::-1].cumsum(1)[:, ::-1] if reverse else wide(x).cumsum(1))


@tile.func
def compose(first, second):
    """Two steps of h -> a * h + b as one. The order matters."""
    (a1, b1), (a2, b2) = first, second
    return a1 * a2, a2 * b1 + b2


@tile.kernel
def linear_recurrence(decay: In[B, T, N], x: In[B, T, N], h: Out[B, T, N], state: InOut[B, N, f32], *, BT=64, BN=32):
    for b, n in tile.grid(B, tile.tiles(N, BN)):
        carry = state[b, n]
        for t in tile.tiles(T, BT):
            gain, offset = tile.scan(compose, (decay[b, t, n].to(f32), x[b, t, n].to(f32)), 0)
            states = gain * carry[None, :] + offset
            h[b, t, n] = states
            carry = tile.where(t.index[:, None] == t.stop - 1, states, 0.0).sum(0)
        state[b, n] = carry


@pytest.mark.parametrize("steps", [1, 150])
def test_linear_recurrence(run, rng, steps):
    shape = 2, steps, 40
    decay, x = rng.uniform(0.8, 1, shape).astype(bfloat16), normal(rng, shape)
    h, state = poisoned(shape), normal(rng, (2, 40), np.float32)
    expected = [wide(state)]
    for t in range(steps):
        expected.append(wide(decay[:, t]) * expected[-1] + wide(x[:, t]))
    run(linear_recurrence, decay, x, h, state)
    assert_close(h, np.stack(expected[1:], 1), 1e-5)
    assert_close(state, expected[-1], 1e-5)


@tile.func
def merge_moments(left, right):
    (n1, mean1, squares1), (n2, mean2, squares2) = left, right
    step, share = mean2 - mean1, n2 / tile.maximum(n1 + n2, 1.0)
    return n1 + n2, mean1 + step * share, squares1 + squares2 + step * step * n1 * share


@tile.kernel
def welford(x: In[R, N, f32], mean: Out[R, f32], variance: Out[R, f32], *, BR=4, BN=512):
    for r in tile.grid(tile.tiles(R, BR)):
        moments = tile.zeros(r, f32), tile.zeros(r, f32), tile.zeros(r, f32)
        for n in tile.tiles(N, BN):
            singles = tile.full((r, n), 1.0, f32), x[r, n], tile.zeros((r, n), f32)
            moments = merge_moments(moments, tile.reduce(merge_moments, singles, 1, (0.0, 0.0, 0.0)))
        count, centre, squares = moments
        mean[r], variance[r] = centre, squares / count


@pytest.mark.parametrize("n", [37, 1100])
def test_welford_survives_a_large_mean(run, rng, n):
    x, mean, variance = normal(rng, (6, n), np.float32) + 1000, poisoned(6), poisoned(6)
    run(welford, x, mean, variance)
    assert_close(mean, wide(x).mean(1), 5e-6)
    assert_close(variance, wide(x).var(1), 1e-3)


@tile.kernel
def route(logits: In[T, WIDTH], weights: Out[T, TOP, f32], experts: Out[T, TOP, i32]):
    for t in tile.grid(tile.tiles(T, 16)):
        best, lanes = tile.topk(logits[t, :].to(f32), TOP)
        p = tile.exp(best - best[:, :1])
        weights[t, :], experts[t, :] = p / p.sum(1, keepdims=True), lanes


@pytest.mark.parametrize("count, top", [(8, 2), (60, 4), (160, 6), (256, 8)])
def test_top_k_routing(run, rng, count, top):
    logits = rng.permuted(np.tile(-np.arange(1, count + 1) / 8, (37, 1)), axis=1).astype(bfloat16)
    logits = (wide(logits) * 2.0 ** rng.integers(0, 3, (37, 1))).astype(bfloat16)
    weights, experts = poisoned((37, top)), poisoned((37, top), np.int32)
    run(route, logits, weights, experts)
    chosen = np.argsort(-wide(logits), axis=1)[:, :top]
    assert_same(experts, chosen)
    assert_is_softmax(weights, np.take_along_axis(logits, chosen, 1))


@tile.kernel
def sort_rows(x: In[R, N], values: Out[R, N], lanes: Out[R, N], *, descending, CAPACITY):
    tile.require(N <= CAPACITY)
    for r in tile.grid(tile.tiles(R, 2)):
        n = tile.span(0, N, CAPACITY)
        keys = x[r, n]
        values[r, n], lanes[r, n] = tile.sort(keys, descending=descending), tile.argsort(keys, descending=descending)


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize(
    "n, capacity, dtype",
    [
        (1, 32, np.float32),
        (100, 100, np.int32),
        (90, 128, np.int32),
        (77, 128, bfloat16),
        (700, 1024, np.float32),
    ],
)
def test_sort_is_stable(run, rng, n, capacity, dtype, descending):
    x, values, lanes = rng.integers(-20, 20, (5, n)).astype(dtype), poisoned((5, n), dtype), poisoned((5, n), np.int64)
    x[3, -1], x[4, -1] = (-(2**31), 2**31 - 1) if dtype is np.int32 else (-inf, inf)  # These tie with any padding.
    run(sort_rows, x, values, lanes, descending=descending, CAPACITY=capacity)
    order = np.argsort(-wide(x) if descending else wide(x), axis=1, kind="stable")
    assert_same(lanes, order)
    assert_same(values, np.take_along_axis(x, order, 1))


@tile.kernel
def dropout(x: In[N], y: Out[N], rate: f32, seed: i64, *, BN=1024):
    for n in tile.grid(tile.tiles(N, BN)):
        y[n] = tile.where(tile.random(seed, n.index) >= rate, x[n] / (1 - rate), 0.0)


def test_dropout_is_fair_and_repeatable(run, rng):
    x = rng.uniform(1, 2, 10_001).astype(np.float32)

    def draw(seed, **sizes):
        y = poisoned(x.shape)
        run(dropout, x, y, 0.25, seed, **sizes)
        assert_close(y, np.where(y == 0, 0, wide(x) / 0.75), 1e-6)
        return y != 0

    kept = draw(7)
    assert_same(draw(7, BN=600), kept)
    assert abs(kept.mean() - 0.75) < 0.025
    # Other seeds, neighbouring lanes and neighbouring programs are all independent. Each bound is over five deviations.
    for other in draw(8), draw(7 + 2**32), np.roll(kept, 1), np.roll(kept, 4), np.roll(kept, 1024):
        assert abs(np.corrcoef(kept, other)[0, 1]) < 0.055
