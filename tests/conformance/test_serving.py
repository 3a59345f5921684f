"""Ragged batches, paged caches, experts, and programs that combine their results."""

from math import inf

import numpy as np
import pytest
from ml_dtypes import bfloat16
from support import assert_close, assert_same, normal, poisoned, small_ints, softmax_attention, wide

from tilec import tile
from tilec.tile import In, InOut, Out, f32, i32

B, E, H, HK, K, M, N, P, R, S, T, TK, W, Z = tile.dims("B E H HK K M N P R S T TK W Z")
D, G, PAGE, SPLITS = tile.dims("D G PAGE SPLITS", static=True)


def offsets_of(lengths):
    return np.cumsum([0, *lengths]).astype(np.int32)


@tile.func
def nothing_seen(rows, width):
    return tile.full(rows, -inf, f32), tile.zeros(rows, f32), tile.zeros((rows, width), f32)


@tile.func
def attend(state, scores, values):
    """One step of the online softmax."""
    top, total, acc = state
    new = tile.maximum(top, scores.max(1))
    base = tile.where(new == -inf, 0.0, new)
    p, keep = tile.exp(scores - base[:, None]), tile.exp(top - base)
    return new, total * keep + p.sum(1), acc * keep[:, None] + p.to(values.dtype) @ values


@tile.func
def finish(state):
    """The output and the log of the softmax's denominator: zeros and -inf for a row that saw nothing."""
    top, total, acc = state
    divisor = tile.where(total == 0, 1.0, total)
    return acc / divisor[:, None], top + tile.log(divisor)


@tile.kernel
def varlen_attention(
    q: In[T, H, D],
    k: In[TK, HK, D],
    v: In[TK, HK, D],
    q_offsets: In[B + 1, i32],
    k_offsets: In[B + 1, i32],
    o: Out[T, H, D],
    scale: f32,
    *,
    causal,
    BM=128,
    BN=64,
):
    tile.require(H % HK == 0)
    for h, (b, m) in tile.grid(H, tile.segments(q_offsets, BM)):
        g, first, last = h // (H // HK), k_offsets[b], k_offsets[b + 1]
        shift, queries, state = last - q_offsets[b + 1], q[m, h, :], nothing_seen(m, D)
        for n in tile.tiles(first, m.stop + shift if causal else last, BN):
            s = queries @ k[n, g, :].T * scale
            if causal:
                s = tile.where(n.index[None, :] <= m.index[:, None] + shift, s, -inf)
            state = attend(state, s, v[n, g, :])
        o[m, h, :] = finish(state)[0]


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize(
    "queries, keys",
    [
        ([150, 0, 1, 128, 37], [150, 0, 1, 128, 37]),
        ([3, 140, 0, 20, 9], [200, 70, 30, 0, 65]),
    ],
)
def test_varlen_attention(run, rng, queries, keys, causal):
    q_offsets, k_offsets = offsets_of(queries), offsets_of(keys)
    q, k, v = normal(rng, (sum(queries) + 5, 2, 64)), *normal(rng, (2, sum(keys) + 5, 1, 64))
    q[-5:] = k[-5:] = v[-5:] = np.nan  # The buffers are longer than the batch.
    o = np.full(q.shape, 7, bfloat16)
    run(varlen_attention, q, k, v, q_offsets, k_offsets, o, 0.125, causal=causal)
    assert_same(o[-5:], 7)
    for b, (rows, columns) in enumerate(zip(queries, keys)):
        m, n = slice(*q_offsets[b : b + 2]), slice(*k_offsets[b : b + 2])
        visible = np.tri(rows, columns, columns - rows, dtype=bool) if causal else True
        expected = softmax_attention(*(x.swapaxes(0, 1) for x in (q[m], k[n], v[n])), 0.125, visible)
        assert_close(o[m].swapaxes(0, 1), expected, 1e-2)


@tile.kernel
def decode_shares(
    q: In[B, HK, G, D],
    k_cache: In[P, PAGE, HK, D],
    v_cache: In[P, PAGE, HK, D],
    table: In[B, W, i32],
    lengths: In[B, i32],
    partial: Out[B, HK, SPLITS, G, D, f32],
    lse: Out[B, HK, SPLITS, G, f32],
    scale: f32,
    *,
    BN=64,
):
    for b, h, z in tile.grid(B, HK, SPLITS):
        queries, state = q[b, h], nothing_seen(G, D)
        for n in tile.tiles(lengths[b], BN).part(z, SPLITS):
            page, slot = table[b, n.index // PAGE], n.index % PAGE
            state = attend(state, queries @ k_cache[page, slot, h, :].T * scale, v_cache[page, slot, h, :])
        partial[b, h, z], lse[b, h, z] = finish(state)


@tile.kernel
def merge_shares(partial: In[B, HK, SPLITS, G, D, f32], lse: In[B, HK, SPLITS, G, f32], o: Out[B, HK, G, D]):
    for b, h in tile.grid(B, HK):
        logs = lse[b, h]
        top = logs.max(0)
        weights = tile.exp(logs - tile.where(top == -inf, 0.0, top))
        total = weights.sum(0)
        o[b, h] = (partial[b, h] * weights[:, :, None]).sum(0) / tile.where(total == 0, 1.0, total)[:, None]


@tile.op
def paged_decode(
    q: In[B, HK, G, D],
    k_cache: In[P, PAGE, HK, D],
    v_cache: In[P, PAGE, HK, D],
    table: In[B, W, i32],
    lengths: In[B, i32],
    o: Out[B, HK, G, D],
    scale: f32,
    *,
    splits=tile.tune(3, 1, 8),
):
    partial, lse = tile.scratch((B, HK, splits, G, D), f32), tile.scratch((B, HK, splits, G), f32)
    decode_shares(q, k_cache, v_cache, table, lengths, partial, lse, scale)
    merge_shares(partial, lse, o)


@pytest.mark.parametrize("page, group, splits", [(16, 4, 3), (1, 8, 2), (48, 7, 3), (256, 1, 1)])
def test_split_paged_decode(run, rng, page, group, splits):
    lengths = np.array([300, 0, 1, 77], np.int32)
    width = -(-300 // page)
    table = rng.permutation(4 * width).reshape(4, width).astype(np.int32)
    q, k, v = normal(rng, (4, 2, group, 128)), *normal(rng, (2, 4, 300, 2, 128))
    k_cache, v_cache = poisoned((2, 4 * width, page, 2, 128), bfloat16)
    for b, length in enumerate(lengths):
        pages, slots = np.divmod(np.arange(length), page)
        k_cache[table[b, pages], slots], v_cache[table[b, pages], slots] = k[b, :length], v[b, :length]
        table[b, -(-length // page) :] = 2**31 - 1
    o = poisoned(q.shape, bfloat16)
    run(paged_decode, q, k_cache, v_cache, table, lengths, o, 0.09, splits=splits)
    for b, length in enumerate(lengths):
        assert_close(
            o[b], softmax_attention(q[b], k[b, :length].swapaxes(0, 1), v[b, :length].swapaxes(0, 1), 0.09), 1e-2
        )


@tile.kernel
def local_attention(
    q: In[H, S, D],
    k: In[H, S, D],
    v: In[H, S, D],
    o: Out[H, S, D],
    scale: f32,
    window: i32,
    *,
    modify=None,
    BM=128,
    BN=64,
):
    for h, m in tile.grid(H, tile.tiles(S, BM)):
        queries, state = q[h, m, :], nothing_seen(m, D)
        for n in tile.tiles(max(m.start - window + 1, 0), m.stop, BN):
            s, distance = queries @ k[h, n, :].T * scale, m.index[:, None] - n.index[None, :]
            if modify is not None:
                s = modify(s, h, distance)
            state = attend(state, tile.where((distance >= 0) & (distance < window), s, -inf), v[h, n, :])
        o[h, m, :] = finish(state)[0]


def softcap(cap):
    @tile.func
    def modify(s, head, distance):
        return cap * tile.tanh(s / cap)

    return modify


@tile.func
def alibi(s, head, distance):
    return s - distance.to(f32) * tile.exp2(-2.0 - head.to(f32))


MODIFIERS = {
    "plain": (None, lambda s, distance: s),
    "softcap 2": (softcap(2.0), lambda s, distance: 2 * np.tanh(s / 2)),
    "softcap 5": (softcap(5.0), lambda s, distance: 5 * np.tanh(s / 5)),
    "alibi": (alibi, lambda s, distance: s - distance * np.array([1 / 4, 1 / 8])[:, None, None]),
}


@pytest.mark.parametrize(
    "name, window", [("plain", 1), ("plain", 100), ("softcap 2", 45), ("softcap 5", 1000), ("alibi", 129)]
)
def test_sliding_window_with_a_score_modifier(run, rng, name, window):
    (modify, reference), (q, k, v) = MODIFIERS[name], normal(rng, (3, 2, 300, 64))
    o, distance = poisoned(q.shape, bfloat16), np.arange(300)[:, None] - np.arange(300)
    run(local_attention, q, k, v, o, 0.3, window, modify=modify)
    weights = np.exp(reference(wide(q) @ wide(k).swapaxes(1, 2) * 0.3, distance)) * (
        (distance >= 0) & (distance < window)
    )
    assert_close(o, weights / weights.sum(2, keepdims=True) @ wide(v), 1e-2)


@tile.kernel
def row_dots(a: In[H, S, D], b: In[H, S, D], dots: Out[H, S, f32]):
    for h, m in tile.grid(H, tile.tiles(S, 64)):
        dots[h, m] = (a[h, m, :].to(f32) * b[h, m, :]).sum(1)


@tile.kernel
def attention_gradients(
    q: In[H, S, D],
    k: In[H, TK, D],
    v: In[H, TK, D],
    do: In[H, S, D],
    lse: In[H, S, f32],
    delta: In[H, S, f32],
    dq: InOut[H, S, D, f32],
    dk: Out[H, TK, D],
    dv: Out[H, TK, D],
    scale: f32,
    *,
    causal,
    BM=64,
    BN=128,
):
    shift = TK - S
    for h, n in tile.grid(H, tile.tiles(TK, BN)):
        keys, values = k[h, n, :], v[h, n, :]
        key_sum, value_sum = tile.zeros((n, D), f32), tile.zeros((n, D), f32)
        for m in tile.tiles(max(n.start - shift, 0) if causal else 0, S, BM):
            queries, g = q[h, m, :], do[h, m, :]
            p = tile.exp(keys @ queries.T * scale - lse[h, m][None, :])
            if causal:
                p = tile.where(n.index[:, None] <= m.index[None, :] + shift, p, 0.0)
            ds = (p * (values @ g.T - delta[h, m][None, :])).to(q.dtype)
            value_sum += p.to(q.dtype) @ g
            key_sum += ds @ queries
            dq.at[h, m, :].atomic_add(ds.T @ keys * scale)
        dk[h, n, :], dv[h, n, :] = key_sum * scale, value_sum


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("heads, queries, keys, d", [(2, 150, 150, 64), (1, 70, 270, 128)])
def test_attention_backward(run, rng, heads, queries, keys, d, causal):
    (q, do), (k, v), scale = normal(rng, (2, heads, queries, d)), normal(rng, (2, heads, keys, d)), d**-0.5
    visible = np.tri(queries, keys, keys - queries) if causal else 1
    weights = np.exp(wide(q) @ wide(k).swapaxes(1, 2) * scale) * visible
    p, lse = weights / weights.sum(2, keepdims=True), np.log(weights.sum(2)).astype(np.float32)
    delta, dq, (dk, dv) = poisoned(lse.shape), np.zeros(q.shape, np.float32), poisoned((2, *k.shape), bfloat16)
    run(row_dots, (p @ wide(v)).astype(bfloat16), do, delta)
    run(attention_gradients, q, k, v, do, lse, delta, dq, dk, dv, scale, causal=causal)
    dp = wide(do) @ wide(v).swapaxes(1, 2)
    ds = p * (dp - (p * dp).sum(2, keepdims=True)) * scale
    assert_close(dq, ds @ wide(k), 1e-2)
    assert_close(dk, ds.swapaxes(1, 2) @ wide(q), 1e-2)
    assert_close(dv, p.swapaxes(1, 2) @ wide(do), 1e-2)


@tile.kernel
def expert_matmul(
    x: In[T, K],
    w: In[E, N, K],
    order: In[R, i32],
    offsets: In[E + 1, i32],
    gate: In[R, f32],
    y: Out[R, N],
    *,
    choices,
    BM=64,
    BN=128,
    BK=64,
):
    """`order` lists the slots `token * choices + choice`, grouped by expert."""
    for (e, m), n in tile.grid(tile.segments(offsets, BM), tile.tiles(N, BN)):
        slot, acc = order[m], tile.zeros((m, n), f32)
        for k in tile.tiles(K, BK):
            acc += x[slot // choices, k] @ w[e, n, k].T
        y[slot, n] = acc * gate[slot][:, None]


@pytest.mark.parametrize("counts", [[70, 0, 1, 64, 15], [0, 0, 150, 0, 0]])
@pytest.mark.parametrize("n, k", [(136, 200), (45, 67)])
def test_experts_gather_and_scatter(run, rng, counts, n, k):
    expert = rng.permutation(np.repeat(np.arange(5), counts))
    x, w, y = small_ints(rng, (50, k)), small_ints(rng, (5, n, k)), poisoned((150, n))
    w[np.array(counts) == 0] = np.nan
    gate, order = (rng.integers(1, 16, 150) / 16).astype(np.float32), np.argsort(expert, kind="stable").astype(np.int32)
    run(expert_matmul, x, w, order, offsets_of(counts), gate, y, choices=3)
    assert_same(y, np.einsum("rk,rnk->rn", wide(x).repeat(3, 0), wide(w)[expert]) * gate[:, None])


@tile.kernel
def split_k(
    a: In[M, K],
    b: In[K, N],
    c: Out[M, N],
    partial: InOut[Z, M, N, f32],
    arrivals: InOut[tile.cdiv(M, 64), tile.cdiv(N, 128), i32],
):
    """The last program to finish a tile adds the shares in a fixed order, and leaves its counter at zero again."""
    for z, m, n in tile.grid(Z, tile.tiles(M, 64), tile.tiles(N, 128)):
        acc = tile.zeros((m, n), f32)
        for k in tile.tiles(K, 64).part(z, Z):
            acc += a[m, k] @ b[k, n]
        partial[z, m, n] = acc
        i, j = m.start // 64, n.start // 128
        if arrivals.at[i, j].atomic_add(1, order="acq_rel") == Z - 1:
            total = tile.zeros((m, n), f32)
            for share in range(Z):
                total += partial[share, m, n]
            c[m, n], arrivals[i, j] = total, 0


@pytest.mark.parametrize("m, n, k, splits", [(70, 136, 520, 4), (16, 200, 1000, 3), (5, 45, 67, 1)])
def test_last_to_arrive_reduces(run, rng, m, n, k, splits):
    partial, arrivals = poisoned((splits, m, n)), np.zeros((-(-m // 64), -(-n // 128)), np.int32)
    for _ in range(2):  # The second launch finds the first one's shares and counters.
        a, b, c = small_ints(rng, (m, k)), small_ints(rng, (k, n)), poisoned((m, n))
        run(split_k, a, b, c, partial, arrivals)
        assert_same(c, wide(a) @ wide(b))
        assert not arrivals.any()
