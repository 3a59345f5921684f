"""The programs of attention's backward pass, for one head of one sequence.

Their tensors are `[tokens, head size]`, and a sequence is the tokens `start:stop`. What the pass keeps for a query is
in workspace, from row `home` on, padded with zeros to whole tiles. A query of zeros adds nothing to any gradient.
"""

from __future__ import annotations

from math import inf

from tilec import tile
from tilec.ops.scores import LOG2_E, keys_seen, queries_seeing, visible
from tilec.tile import f32


@tile.func
def whole(start, size):
    return tile.span(start, start + size, size)


@tile.func
def prepare(grad, result, lse, grad_lse, m, log_totals, deltas, dq_sum, row):
    """Keeps each softmax's denominator as a power of 2, and the mean gradient of its weights."""
    delta = (grad[m, :].to(f32) * result[m, :].to(f32)).sum(1)
    if grad_lse is not None:
        delta -= grad_lse[m]
    rows, known = whole(row, m.size), lse[m]
    log_totals[rows], deltas[rows] = tile.where(known == -inf, 0.0, known * LOG2_E).pad(0), delta.pad(0)
    if dq_sum is not None:
        dq_sum[rows, :] = 0


@tile.func
def _weights(products, log_total, squash, squeeze, gain):
    """The softmax, and the slope of each score in its scaled product."""
    if squash is None:
        return tile.exp2(products * gain - log_total), None
    squashed = squash(products * squeeze)
    return tile.exp2(squashed * gain - log_total), 1 - squashed * squashed


@tile.func
def _masked(p, query, key, key_stop, causal, window):
    """No query lies beyond the last key, so the causal rule also hides the lanes past that."""
    if causal or window is not None:
        p = tile.where(visible(key, query, causal, window), p, 0.0)
    return p if causal else tile.where(key < key_stop, p, 0.0)


@tile.func
def add_key_gradients(dk, dv, keys, values, n, q, grad, log_totals, deltas, dq_sum, bounds, rules, BM):
    """Streams one head's queries past a tile of keys. Without `dq_sum` it takes four products, and with it five.

    Scores have keys down their rows, so that they feed `dk` and `dv` from registers. `dk` and `dq_sum` lack the scale.
    """
    (start, stop, key_stop, home), (causal, window, squash, squeeze, _, gain) = bounds, rules
    shift = key_stop - stop
    low, high = queries_seeing(n.start, n.stop, start + shift, key_stop, causal, window)
    for step in range((low - shift - start) // BM, tile.cdiv(high - shift - start, BM)):
        m, rows = tile.span(start + step * BM, stop, BM), whole(home + step * BM, BM)
        queries, grads = q[m, :].pad(0), grad[m, :].pad(0)
        s, dp = keys @ queries.T, values @ grads.T
        p, slope = _weights(s, log_totals[rows].pad(0)[None, :], squash, squeeze, gain)
        query, key = m.start + shift + tile.arange(BM), n.start + tile.arange(n.size)
        p = _masked(p, query[None, :], key[:, None], key_stop, causal, window)
        dv += p.to(q.dtype) @ grads
        ds = ((p if slope is None else p * slope) * (dp - deltas[rows].pad(0)[None, :])).to(q.dtype)
        if dq_sum is not None:
            dq = ds.T @ keys
        dk += ds @ queries
        if dq_sum is not None:
            dq_sum.at[rows, :].atomic_add(dq)
    return dk, dv


@tile.func
def query_gradients(q, k, v, grad, log_totals, deltas, m, row, key_bounds, shift, rules, BN):
    """Streams the keys past a tile of queries, in three products. The result lacks the scale."""
    (key_start, key_stop), (causal, window, squash, squeeze, _, gain) = key_bounds, rules
    queries, grads, rows = q[m, :].pad(0), grad[m, :].pad(0), whole(row, m.size)
    log_total, delta = log_totals[rows].pad(0)[:, None], deltas[rows].pad(0)[:, None]
    dq = tile.zeros(queries.shape, f32)
    low, high = keys_seen(m.start + shift, m.stop + shift, key_start, key_stop, causal, window)
    for step in range(tile.cdiv(high - low, BN)):
        n = tile.span(low + step * BN, key_stop, BN)
        keys, values = k[n, :].pad(0), v[n, :].pad(0)
        p, slope = _weights(queries @ keys.T, log_total, squash, squeeze, gain)
        query, key = m.start + shift + tile.arange(m.size), n.start + tile.arange(BN)
        p = _masked(p, query[:, None], key[None, :], key_stop, causal, window)
        dq += ((p if slope is None else p * slope) * (grads @ values.T - delta)).to(q.dtype) @ keys
    return dq
