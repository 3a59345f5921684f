"""Attention, written in the order of the mathematics. The compiler finds the order in which it runs."""

from __future__ import annotations

from math import inf
from typing import Any

from tilec import tile
from tilec.ops import scores
from tilec.ops.chips import target_of, typical
from tilec.ops.rows import FLOATS, checked
from tilec.ops.scores import LN_2, LOG2_E, keys_seen, visible
from tilec.runtime.arrays import Array
from tilec.runtime.frameworks import allocate
from tilec.tile import In, Out, f32, i64

B, H, HK, S, SK = tile.dims("B H HK S SK")
D, DV = tile.dims("D DV", static=True)
KEY_RUN = 16  # every step starts a multiple of this many keys into its sequence


@tile.func
def _weigh_values(p, v, n):
    return p.to(v.dtype) @ v[n, :]


@tile.func
def attend(
    queries, m, k, v, value_head, bounds, rules, POSITIVE, BN, modify=None, head=(), weigh=_weigh_values, lift=0
):
    """The result and log-denominator of the queries `m`, over the keys `start:stop` of one head.

    `shift` takes a query's index to its position. `weigh` sees weights that are `2 ** lift` times too large, and a
    `lift` needs `POSITIVE` and no `modify`.
    """
    (start, stop, shift), (causal, window, squash, squeeze, factor, gain), rows = bounds, rules, queries.shape[0]
    # A positive factor keeps the largest score the largest, so it can wait for the exponential's multiply-add.
    late = (POSITIVE or squash is not None) and modify is None
    top, total, acc = tile.full(rows, -inf, f32), tile.zeros(rows, f32), tile.zeros((rows, value_head), f32)
    low, high = keys_seen(m.start + shift, m.stop + shift, start, stop, causal, window)
    for n in tile.tiles(low if window is None else start + (low - start) // KEY_RUN * KEY_RUN, high, BN):
        s = queries @ k[n, :].T
        if squash is not None:
            s = squash(s * squeeze)
        if not late:
            s *= factor
        if modify is not None:
            s = modify(s, *head, m.index[:, None], n.index[None, :])
        if causal or window is not None:
            s = tile.where(visible(n.index[None, :], m.index[:, None] + shift, causal, window), s, -inf)
        # `top` is kept scaled: in a multiply-add it would differ from an equal `base`, and every step would drift.
        new = tile.maximum(top, s.max(1) * gain if late else s.max(1))
        base = tile.where(new == -inf, 0.0, new)
        if late:
            p, keep = tile.exp2(s * gain - (base - lift if lift else base)[:, None]), tile.exp2(top - base)
        else:  # the difference comes first, since `modify` may hide keys with a huge finite number
            p, keep = tile.exp2((s - base[:, None]) * LOG2_E), tile.exp2((top - base) * LOG2_E)
        top, total = new, total * keep + p.sum(1)
        acc = acc * keep[:, None] + weigh(p, v, n)
    result = acc / tile.where(total == 0, 1.0, total)[:, None]
    log_total = tile.log2(total * 2.0**-lift if lift else total)
    return result, (top + log_total) * LN_2 if late else top + log_total * LN_2


@tile.kernel
def _attention(
    q: In[B, H, S, D], k: In[B, HK, SK, D], v: In[B, HK, SK, DV], out: Out[B, H, S, DV], lse: Out[B, H, S, f32] | None,
    scale: f32, window: i64, cap: f32, *, causal, WINDOWED, squash, modify, POSITIVE, BM, BN,
):  # fmt: skip
    tile.require(H % HK == 0, HK > 0 or H == 0)
    rules, bounds = scores.gather_rules(scale, window, cap, causal, WINDOWED, squash), (0, SK, SK - S)
    for b, h, m in tile.grid(B, H, tile.tiles(S, BM)):
        g = h // (H // HK)
        out[b, h, m, :], log_total = attend(
            q[b, h, m, :], m, k.at[b, g], v.at[b, g], DV, bounds, rules, POSITIVE, BN, modify, (b, h)
        )
        if lse is not None:
            lse[b, h, m] = log_total


_unpaired = _attention.with_options(cluster=1)


def _hopper_tile_sizes(head: int, queries: int, keys: int, causal: bool) -> tuple[int, int]:
    """Queries and keys a step: about as many as registers and shared memory hold, and fewer where edges would cost."""
    if queries <= 64:
        return 64, 128 if head <= 128 else 64
    if head <= 64:
        return 192, 96 if causal and keys <= 4096 else 128
    if head <= 128:
        return 128, 176 if head > 96 and keys > 4096 and not causal else 128
    return 128, 112 if head <= 192 else 64 if keys <= 4096 else 80


def _ampere_tile_sizes(head: int, queries: int) -> tuple[int, int]:
    """They fit the 99 KiB of shared memory that the smallest of these chips has. These were not timed."""
    return (128 if queries > 64 and head <= 128 else 64), 64 if head <= 128 else 32


def _amd_tile_sizes(head: int, queries: int) -> tuple[int, int]:
    """Each of 8 waves keeps 32 queries and their sums in registers, or 16 of a large head. These were not timed."""
    return (64 if queries <= 64 else 256 if head <= 128 and queries > 128 else 128), 64 if head <= 128 else 32


def tile_sizes(q: Array, v: Array, queries: int, keys: int, causal: bool) -> tuple[int, int]:
    head, target = max(q.shape[-1], v.shape[-1]), target_of(q)
    if q.dtype is f32:
        return 32, 32 if head <= 128 else 16  # multiply-adds read both operands from shared memory
    if target.copy_engine:
        return _hopper_tile_sizes(head, queries, keys, causal)
    return (_amd_tile_sizes if target.vendor == "amd" else _ampere_tile_sizes)(head, queries)


def is_positive(scale: Any) -> bool:
    return isinstance(scale, int | float) and 1e-30 < scale < 1e30


def forward_result(out: Any, beside: Any, shape: tuple[int, ...], dtype: Any) -> Any:
    if out is None:
        return allocate(beside, shape, dtype)
    checked("out", out, None, (*FLOATS, tile.f64))
    return out


def attention(
    q: Any,
    k: Any,
    v: Any,
    causal: bool = False,
    scale: float | None = None,
    *,
    window: int | None = None,
    soft_cap: float | None = None,
    modify: Any = None,
    return_lse: bool = False,
    out: Any = None,
) -> Any:
    """`softmax(scale * q @ k.T) @ v` on f16, bf16 or f32 arrays of [batch, heads, length, head size].

    `k` and `v` may have fewer heads, each serving a run of query heads. `causal` aligns the last query with the last
    key, and a query that sees nothing gives zeros. `scale` is 1 / sqrt(head size) unless given.

    With `window`, a query sees only the keys that are fewer than that many positions away. With `soft_cap`, each scaled
    score `s` becomes `soft_cap * tanh(s / soft_cap)`.

    `modify` is a `@tile.func` of `(scores, batch, head, query positions, key positions)` that returns new scores. It
    sees them scaled and capped, and before the masks. With `return_lse`, the result is a pair whose second array holds
    the natural log of each softmax's denominator, in f32.
    """
    query, key, value = scores.operands(q, k, v, scores.DENSE)
    scalars, constants = scores.rules(query, causal, scale, window, soft_cap)
    rows = query.shape[:3]
    out = forward_result(out, q, (*rows, value.shape[3]), query.dtype)
    lse = allocate(q, rows, f32) if return_lse else None
    queries, keys = typical(rows[2], key.shape[2])
    bm, bn = tile_sizes(query, value, queries, keys, causal or window is not None)
    kernel = _unpaired if -(-queries // bm) % 2 else _attention  # an odd tile would pair with an idle block
    kernel(q, k, v, out, lse, *scalars, **constants, modify=modify, POSITIVE=is_positive(scalars[0]), BM=bm, BN=bn)
    return (out, lse) if return_lse else out
