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
def _weights(products, log_total, query, key, key_stop, rules):
    """The softmax, and the same times the slope of the cap."""
    causal, window, squash, squeeze, _, gain = rules
    s = products if squash is None else squash(products * squeeze)
    exponent = s * gain - log_total
    if causal or window is not None:
        exponent = tile.where(visible(key, query, causal, window), exponent, -inf)
    if not causal:  # or that rule has hidden the lanes past the last key already
        exponent = tile.where(key < key_stop, exponent, -inf)
    p = tile.exp2(exponent)
    return p, p if squash is None else p * (1 - s * s)


@tile.func
def _dealt(x, hands):
    """Deals each run of 8 columns into so many hands. Dealing into 4 undoes dealing into 2."""
    rows, columns = x.shape
    if columns % 8:
        return x
    return x.reshape(rows, columns // 8, 8 // hands, hands).transpose(0, 1, 3, 2).reshape(rows, columns)


@tile.func
def summed_dq(dq_sum, row, size):
    """`dq_sum` keeps even columns apart from odd, so that a product's result crosses shared memory without conflict."""
    return _dealt(dq_sum[whole(row, size), :].pad(0), 4)


@tile.func
def key_gradients(k, v, n, q, grad, head_of, heads, statistics, dq_sum, bounds, rules, BM):
    """Streams the queries of a run of heads past the keys `n`. It takes four products, or five with a `dq_sum`.

    `head_of(q, h)` is one head of `q`. Scores have keys down their rows, so that they feed `dk` and `dv` from
    registers. `dk` and `dq_sum` lack the scale.
    """
    (start, stop, key_stop, home), (first_head, run) = bounds, heads
    keys, values, shift = k[n, :].pad(0), v[n, :].pad(0), key_stop - stop
    dk, dv = tile.zeros(keys.shape, f32), tile.zeros(values.shape, f32)
    low, high = queries_seeing(n.start, n.stop, start + shift, key_stop, *rules[:2])
    for h in range(first_head, first_head + run):
        for step in range(max(low - shift - start, 0) // BM, tile.cdiv(high - shift - start, BM)):
            m, rows = tile.span(start + step * BM, stop, BM), whole(home + step * BM, BM)
            queries, grads = head_of(q, h)[m, :].pad(0), head_of(grad, h)[m, :].pad(0)
            log_total, delta = statistics[0, h, rows].pad(0), statistics[1, h, rows].pad(0)
            query, key = m.start + shift + tile.arange(BM), n.start + tile.arange(n.size)
            s, dp = keys @ queries.T, values @ grads.T
            p, sloped = _weights(s, log_total[None, :], query[None, :], key[:, None], key_stop, rules)
            dv += p.to(q.dtype) @ grads
            ds = (sloped * (dp - delta[None, :])).to(q.dtype)
            dq = None if dq_sum is None else ds.T @ keys
            dk += ds @ queries
            if dq_sum is not None:  # last, so that it runs under that product
                dq_sum.at[h, rows, :].atomic_add(_dealt(dq, 2))
    return dk, dv


@tile.func
def sum_of_heads(parts, head_of, g, run, n):
    total = tile.zeros((n, parts.shape[2]), f32)
    for h in range(g * run, (g + 1) * run):
        total += head_of(parts, h)[n, :]
    return total


@tile.func
def query_gradients(q, k, v, grad, log_totals, deltas, m, row, key_bounds, shift, rules, BN):
    """Streams the keys past a tile of queries, in three products. The result lacks the scale."""
    key_start, key_stop = key_bounds
    queries, grads, rows = q[m, :].pad(0), grad[m, :].pad(0), whole(row, m.size)
    log_total, delta = log_totals[rows].pad(0)[:, None], deltas[rows].pad(0)[:, None]
    dq = tile.zeros(queries.shape, f32)
    low, high = keys_seen(m.start + shift, m.stop + shift, key_start, key_stop, *rules[:2])
    for step in range(tile.cdiv(high - low, BN)):
        n = tile.span(low + step * BN, key_stop, BN)
        keys, values = k[n, :].pad(0), v[n, :].pad(0)
        query, key = m.start + shift + tile.arange(m.size), n.start + tile.arange(BN)
        _, sloped = _weights(queries @ keys.T, log_total, query[:, None], key[None, :], key_stop, rules)
        dq += (sloped * (grads @ values.T - delta)).to(q.dtype) @ keys
    return dq
