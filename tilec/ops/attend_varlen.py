"""Attention within each of several sequences, whose tokens are packed along one axis."""

from __future__ import annotations

from math import inf
from typing import Any

from tilec import tile
from tilec.ops import scores
from tilec.ops.attend import attend, forward_result, is_positive, tile_sizes
from tilec.ops.attend_backward import ROWS, Tiling, check_given, sees_few_keys, tiling
from tilec.ops.rows import results
from tilec.ops.score_gradients import key_gradients, prepare, query_gradients, sum_of_heads, summed_dq
from tilec.runtime.frameworks import allocate
from tilec.tile import In, InOut, Out, f32, i32, i64

B, H, HK, G, T, TK, R = tile.dims("B H HK G T TK R")
D, DV = tile.dims("D DV", static=True)
_TYPICAL_LENGTH = 2048  # the host never learns the true ones


@tile.func
def _sequence(offsets, b, tokens):
    start = tile.clip(offsets[b], 0, tokens)
    return start, tile.clip(offsets[b + 1], start, tokens)


@tile.func
def _home(start, b, size):
    """A sequence's first row in workspace, where each is padded to whole tiles."""
    return (start // size + b) * size


@tile.kernel
def _clear_rest(offsets: In[B + 1, i32], x: Out[T, H, D], y: Out[T, H, DV] | None, lse: Out[H, T, f32] | None):
    """For the tokens that belong to no sequence."""
    for m in tile.grid(tile.tiles(T, ROWS)):
        start, stop = offsets[0], offsets[B]
        rest = (m.index < start) | (m.index >= stop)
        for h in range(H if m.start < start or m.stop > stop else 0):
            x.at[m, h, :].store(0, mask=rest[:, None])
            if y is not None:
                y.at[m, h, :].store(0, mask=rest[:, None])
            if lse is not None:
                lse.at[h, m].store(-inf, mask=rest)


@tile.kernel
def _forward(
    q: In[T, H, D], k: In[TK, HK, D], v: In[TK, HK, DV], q_offsets: In[B + 1, i32], k_offsets: In[B + 1, i32],
    out: Out[T, H, DV], lse: Out[H, T, f32] | None, scale: f32, window: i64, cap: f32,
    *, causal, WINDOWED, squash, POSITIVE, BM, BN,
):  # fmt: skip
    tile.require(H % HK == 0, HK > 0 or H == 0)
    rules = scores.gather_rules(scale, window, cap, causal, WINDOWED, squash)
    for (b, tokens), h in tile.grid(tile.segments(q_offsets, BM), H):
        (_, stop), (key_start, key_stop), g = _sequence(q_offsets, b, T), _sequence(k_offsets, b, TK), h // (H // HK)
        m, bounds = _within(tokens, stop), (key_start, key_stop, key_stop - stop)
        out[m, h, :], log_total = attend(q[m, h, :], m, k.at[:, g], v.at[:, g], DV, bounds, rules, POSITIVE, BN)
        if lse is not None:
            lse[h, m] = log_total


@tile.func
def _within(span, stop):
    return tile.span(tile.clip(span.start, 0, stop), stop, span.size)


def varlen_attention(
    q: Any,
    k: Any,
    v: Any,
    q_offsets: Any,
    k_offsets: Any,
    causal: bool = False,
    scale: float | None = None,
    *,
    window: int | None = None,
    soft_cap: float | None = None,
    return_lse: bool = False,
    out: Any = None,
) -> Any:
    """`attention` on arrays of [tokens, heads, head size], within each sequence.

    Sequence `b` has the queries `q_offsets[b]:q_offsets[b + 1]`, and likewise its keys. The offsets are i32, and are
    never read on the host. A token in no sequence gives zeros. `lse` is [heads, tokens].
    """
    query, _, value = scores.operands(q, k, v, scores.PACKED)
    scalars, constants = scores.rules(query, causal, scale, window, soft_cap)
    tokens, heads, _ = query.shape
    out = forward_result(out, q, (tokens, heads, value.shape[2]), query.dtype)
    lse = allocate(q, (heads, tokens), f32) if return_lse else None
    bm, bn = tile_sizes(query, value, _TYPICAL_LENGTH, _TYPICAL_LENGTH, causal)
    _forward(
        q, k, v, q_offsets, k_offsets, out, lse, *scalars, **constants, POSITIVE=is_positive(scalars[0]), BM=bm, BN=bn
    )
    _clear_rest(q_offsets, out, None, lse)
    return (out, lse) if return_lse else out


@tile.kernel
def _prepare(
    grad: In[T, H, DV], result: In[T, H, DV], lse: In[H, T, f32], grad_lse: In[H, T, f32] | None,
    q_offsets: In[B + 1, i32], statistics: Out[2, H, R, f32], dq_sum: Out[H, R, D, f32] | None, *, BM,
):  # fmt: skip
    for (b, tokens), h in tile.grid(tile.segments(q_offsets, BM), H):
        start, stop = _sequence(q_offsets, b, T)
        m, sums = _within(tokens, stop), None if dq_sum is None else dq_sum.at[h]
        given = grad.at[:, h], result.at[:, h], lse.at[h], None if grad_lse is None else grad_lse.at[h]
        row = _home(start, b, BM) + (tokens.start - start) // BM * BM
        prepare(*given, m, statistics.at[0, h], statistics.at[1, h], sums, row)


@tile.func
def _head_of(t, h):
    return t.at[:, h]


@tile.kernel
def _key_gradients(
    grad: In[T, H, DV], q: In[T, H, D], k: In[TK, HK, D], v: In[TK, HK, DV], q_offsets: In[B + 1, i32],
    k_offsets: In[B + 1, i32], statistics: In[2, H, R, f32], dq_sum: InOut[H, R, D, f32] | None,
    dk: Out[TK, G, D], dv: Out[TK, G, DV], scale: f32, window: i64, cap: f32, *, causal, WINDOWED, squash, BM, BN,
):  # fmt: skip
    rules, run = scores.gather_rules(scale, window, cap, causal, WINDOWED, squash), H // G
    for (b, tokens), g in tile.grid(tile.segments(k_offsets, BN), G):
        (start, stop), (_, key_stop) = _sequence(q_offsets, b, T), _sequence(k_offsets, b, TK)
        n, bounds = _within(tokens, key_stop), (start, stop, key_stop, _home(start, b, BM))
        given = k.at[:, g // (G // HK)], v.at[:, g // (G // HK)], n, q, grad, _head_of, (g * run, run)
        key_sum, value_sum = key_gradients(*given, statistics, dq_sum, bounds, rules, BM)
        dk[n, g, :], dv[n, g, :] = key_sum * scale, value_sum


_key_gradients = _key_gradients.with_options(schedule="lazy")


@tile.kernel
def _query_gradients(
    grad: In[T, H, DV], q: In[T, H, D], k: In[TK, HK, D], v: In[TK, HK, DV], q_offsets: In[B + 1, i32],
    k_offsets: In[B + 1, i32], statistics: In[2, H, R, f32], dq: Out[T, H, D], scale: f32, window: i64, cap: f32,
    *, causal, WINDOWED, squash, BM, BN, PADDING,
):  # fmt: skip
    rules = scores.gather_rules(scale, window, cap, causal, WINDOWED, squash)
    for (b, tokens), h in tile.grid(tile.segments(q_offsets, BM), H):
        (start, stop), keys, g = _sequence(q_offsets, b, T), _sequence(k_offsets, b, TK), h // (H // HK)
        m, kept = _within(tokens, stop), (statistics.at[0, h], statistics.at[1, h])
        given, row = (q.at[:, h], k.at[:, g], v.at[:, g], grad.at[:, h]), _home(start, b, PADDING) + m.start - start
        dq[m, h, :] = query_gradients(*given, *kept, m, row, keys, keys[1] - stop, rules, BN) * scale


@tile.kernel
def _finish(dq_sum: In[H, R, D, f32], q_offsets: In[B + 1, i32], dq: Out[T, H, D], scale: f32, *, BM):
    for (b, tokens), h in tile.grid(tile.segments(q_offsets, BM), H):
        start, stop = _sequence(q_offsets, b, T)
        m = _within(tokens, stop)
        dq[m, h, :] = summed_dq(dq_sum.at[h], _home(start, b, BM) + m.start - start, BM) * scale


@tile.kernel
def _add_heads(dk_parts: In[TK, H, D], dv_parts: In[TK, H, DV], dk: Out[TK, HK, D], dv: Out[TK, HK, DV]):
    for n, g in tile.grid(tile.tiles(TK, ROWS), HK):
        for parts, total in (dk_parts, dk), (dv_parts, dv):
            total[n, g, :] = sum_of_heads(parts, _head_of, g, H // HK, n)


@tile.op
def _backward(
    grad: In[T, H, DV], q: In[T, H, D], k: In[TK, HK, D], v: In[TK, HK, DV], result: In[T, H, DV],
    lse: In[H, T, f32], grad_lse: In[H, T, f32] | None, q_offsets: In[B + 1, i32], k_offsets: In[B + 1, i32],
    dq: Out[T, H, D], dk: Out[TK, HK, D], dv: Out[TK, HK, DV], scale: f32, window: i64, cap: f32,
    *, causal, WINDOWED, squash, deterministic, SIZES,
):  # fmt: skip
    tile.require(H % HK == 0 if HK else H == 0)
    sizes, constants = Tiling(*SIZES), {"causal": causal, "WINDOWED": WINDOWED, "squash": squash}
    step = sizes.streamed_queries
    rows = (T // step + B) * step
    statistics = tile.scratch((2, H, rows), f32)
    dq_sum = None if deterministic else tile.scratch((H, rows, D), f32)
    given, scalars = (grad, q, k, v, q_offsets, k_offsets, statistics), (scale, window, cap)
    _prepare(grad, result, lse, grad_lse, q_offsets, statistics, dq_sum, BM=step)
    parts = [tile.scratch((TK, H, head), f32) for head in (D, DV)] if sizes.apart else [dk, dv]
    _key_gradients(*given, dq_sum, *parts, *scalars, **constants, BM=step, BN=sizes.keys)
    if sizes.apart:
        _add_heads(*parts, dk, dv)
    if deterministic:
        _query_gradients(*given, dq, *scalars, **constants, BM=sizes.queries, BN=sizes.streamed_keys, PADDING=step)
    else:
        _finish(dq_sum, q_offsets, dq, scale, BM=step)
    _clear_rest(q_offsets, dq, None, None)
    _clear_rest(k_offsets, dk, dv, None)


def varlen_attention_backward(
    grad: Any,
    q: Any,
    k: Any,
    v: Any,
    result: Any,
    lse: Any,
    q_offsets: Any,
    k_offsets: Any,
    causal: bool = False,
    scale: float | None = None,
    *,
    window: int | None = None,
    soft_cap: float | None = None,
    grad_lse: Any = None,
    deterministic: bool = False,
    out: Any = None,
) -> Any:
    """`dq, dk, dv` of `varlen_attention`, as `attention_backward` gives those of `attention`."""
    query, key, value = scores.operands(q, k, v, scores.PACKED)
    scalars, constants = scores.rules(query, causal, scale, window, soft_cap)
    check_given(grad, result, query)
    gradients = results(out, q, query, key, value)
    deterministic = bool(deterministic) or sees_few_keys(query, _TYPICAL_LENGTH, causal, window)
    _backward(
        grad, q, k, v, result, lse, grad_lse, q_offsets, k_offsets, *gradients, *scalars, **constants,
        deterministic=deterministic, SIZES=tuple(tiling(query, value, causal)),
    )  # fmt: skip
    return gradients
