"""Attention, written in the order of the mathematics. The compiler finds the order in which it runs."""

from __future__ import annotations

from math import e, inf, log, log2
from typing import Any

from tilec import tile
from tilec.ops.chips import target_of, typical
from tilec.ops.rows import FLOATS, checked
from tilec.runtime.frameworks import allocate, describe
from tilec.tile import ArgumentError, In, Out, f32

B, H, HK, S, SK = tile.dims("B H HK S SK")
D, DV = tile.dims("D DV", static=True)
LOG2_E, LN_2 = log2(e), log(2)
LARGEST_HEAD = 256


@tile.kernel
def _attention(
    q: In[B, H, S, D],
    k: In[B, HK, SK, D],
    v: In[B, HK, SK, DV],
    out: Out[B, H, S, DV],
    lse: Out[B, H, S, f32] | None,
    scale: f32,
    *,
    causal,
    modify,
    POSITIVE,
    BM,
    BN,
):
    tile.require(H % HK == 0, HK > 0 or H == 0)
    # A positive scale keeps the largest score the largest, so it can wait for the exponential's multiply-add.
    late = POSITIVE and modify is None
    c, shift = scale * LOG2_E if late else LOG2_E, SK - S
    for b, h, m in tile.grid(B, H, tile.tiles(S, BM)):
        g, queries = h // (H // HK), q[b, h, m, :]
        top, total, acc = tile.full(m, -inf, f32), tile.zeros(m, f32), tile.zeros((m, DV), f32)
        for n in tile.tiles(m.stop + shift if causal else SK, BN):
            s = queries @ k[b, g, n, :].T
            if not late:
                s *= scale
            if modify is not None:
                s = modify(s, b, h, m.index[:, None], n.index[None, :])
            if causal:
                s = tile.where(n.index[None, :] <= m.index[:, None] + shift, s, -inf)
            new = tile.maximum(top, s.max(1))
            base = tile.where(new == -inf, 0.0, new * c)
            p, keep = tile.exp2(s * c - base[:, None]), tile.exp2(top * c - base)
            top, total = new, total * keep + p.sum(1)
            acc = acc * keep[:, None] + p.to(v.dtype) @ v[b, g, n, :]
        out[b, h, m, :] = acc / tile.where(total == 0, 1.0, total)[:, None]
        if lse is not None:
            lse[b, h, m] = (top * c + tile.log2(total)) * LN_2


_unpaired = _attention.with_options(cluster=1)


def _tile_sizes(head: int, queries: int, keys: int, causal: bool) -> tuple[int, int]:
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


def attention(
    q: Any,
    k: Any,
    v: Any,
    causal: bool = False,
    scale: float | None = None,
    *,
    modify: Any = None,
    return_lse: bool = False,
    out: Any = None,
) -> Any:
    """`softmax(scale * q @ k.T) @ v` on f16, bf16 or f32 arrays of [batch, heads, length, head size].

    `k` and `v` may have fewer heads, each serving a run of query heads. `causal` aligns the last query with the last
    key, and a query that sees nothing gives zeros. `scale` is 1 / sqrt(head size) unless given.

    `modify` is a `@tile.func` of `(scores, batch, head, query positions, key positions)` that returns new scores. It
    sees them scaled, and before the causal mask. With `return_lse`, the result is a pair whose second array holds the
    natural log of each softmax's denominator, in f32.
    """
    arrays = {name: describe(name, array) for name, array in zip("qkv", (q, k, v))}
    dtype = arrays["q"].dtype
    for name, array in arrays.items():
        if array.dtype is not dtype or dtype not in FLOATS:
            raise ArgumentError(f"`q`, `k` and `v` must be all f16, all bf16 or all f32, and `{name}` is {array.dtype}")
        if len(array.shape) != 4 or not 1 <= array.shape[3] <= LARGEST_HEAD:
            wanted = f"[batch, heads, length, head size], with a head size from 1 to {LARGEST_HEAD}"
            raise ArgumentError(f"`{name}` must be {wanted}, and has the shape {array.shape}")
    *rows, head = arrays["q"].shape
    value_head = arrays["v"].shape[3]
    scale = head**-0.5 if scale is None else scale
    if out is not None:
        checked("out", out, None, (*FLOATS, tile.f64))
    out = allocate(q, (*rows, value_head), dtype) if out is None else out
    lse = allocate(q, rows, f32) if return_lse else None
    queries, keys = typical(rows[2], arrays["k"].shape[2])
    bm, bn = _tile_sizes(max(head, value_head), queries, keys, causal)
    if not (target := target_of(arrays["q"])).copy_engine:
        bm, bn = (_amd_tile_sizes if target.vendor == "amd" else _ampere_tile_sizes)(max(head, value_head), queries)
    if dtype is f32:
        bm, bn = 32, 32 if max(head, value_head) <= 128 else 16  # multiply-adds read both operands from shared memory
    positive = isinstance(scale, int | float) and 1e-30 < scale < 1e30
    kernel = _unpaired if -(-queries // bm) % 2 else _attention  # an odd tile would pair with an idle block
    kernel(q, k, v, out, lse, scale, causal=bool(causal), modify=modify, POSITIVE=positive, BM=bm, BN=bn)
    return (out, lse) if return_lse else out
