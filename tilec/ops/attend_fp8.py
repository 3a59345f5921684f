"""Attention whose two products are both in FP8."""

from __future__ import annotations

from math import nan
from typing import Any

from tilec import tile
from tilec.ops import scores
from tilec.ops.attend import KEY_RUN, attend, forward_result, tile_sizes
from tilec.ops.chips import target_of, typical
from tilec.runtime.frameworks import allocate
from tilec.tile import In, Out, bf16, e4m3, f32, i64

B, H, HK, S, SK, R = tile.dims("B H HK S SK R")
D, DV = tile.dims("D DV", static=True)
_LIFT = 8  # weights of up to 2^8 fit e4m3, and then it keeps those down to 2^-17 of the largest
_TURNED_KEYS = 128


@tile.func
def _shuffled(x):
    """Reorders each run of 16 keys, so that the weights that a thread computes are those that it must multiply."""
    rows, keys = x.shape
    return x.reshape(rows, keys // KEY_RUN, 2, 4, 2).transpose(0, 1, 3, 2, 4).reshape(rows, keys)


@tile.kernel
def _turn_values(v: In[B, HK, SK, DV], turned: Out[B, HK, DV, R]):
    """FP8 products want both operands to lie along the axis that is summed."""
    for b, g, n in tile.grid(B, HK, tile.tiles(R, _TURNED_KEYS)):
        turned[b, g, :, n] = _shuffled(v[b, g, n, :].pad(0).T)


@tile.func
def _weigh_turned(p, turned, n):
    """A span may end within a run, so the values are loaded whole. Their dead lanes meet weights of zero."""
    values = turned[:, tile.span(n.start, n.start + n.size, n.size)].pad(0)
    return _shuffled(p.pad(0, axis=1)).to(e4m3) @ values.T


@tile.kernel
def _forward(
    q: In[B, H, S, D], k: In[B, HK, SK, D], turned: In[B, HK, DV, R],
    q_scale: In[B, H, f32], k_scale: In[B, HK, f32], v_scale: In[B, HK, f32],
    out: Out[B, H, S, DV], lse: Out[B, H, S, f32] | None, scale: f32, window: i64, cap: f32,
    *, causal, WINDOWED, squash, BM, BN,
):  # fmt: skip
    for b, h, m in tile.grid(B, H, tile.tiles(S, BM)):
        g = h // (H // HK)
        both = scale * q_scale[b, h] * k_scale[b, g]
        rules = scores.gather_rules(tile.where(both < 0, nan, max(both, 1e-30)), window, cap, causal, WINDOWED, squash)
        given = q[b, h, m, :].pad(0), m, k.at[b, g], turned.at[b, g], DV, (0, SK, SK - S)
        result, log_total = attend(*given, rules, True, BN, weigh=_weigh_turned, lift=_LIFT)
        out[b, h, m, :] = result * v_scale[b, g]
        if lse is not None:
            lse[b, h, m] = log_total


_unpaired = _forward.with_options(cluster=1)


@tile.op
def _fp8_attention(
    q: In[B, H, S, D], k: In[B, HK, SK, D], v: In[B, HK, SK, DV],
    q_scale: In[B, H, f32], k_scale: In[B, HK, f32], v_scale: In[B, HK, f32],
    out: Out[B, H, S, DV], lse: Out[B, H, S, f32] | None, scale: f32, window: i64, cap: f32,
    *, causal, WINDOWED, squash, BM, BN, PAIRED,
):  # fmt: skip
    tile.require(H % HK == 0 if HK else H == 0, scale >= 0)
    turned = tile.scratch((B, HK, DV, tile.cdiv(SK, KEY_RUN) * KEY_RUN), e4m3)
    _turn_values(v, turned)
    (_forward if PAIRED else _unpaired)(
        q, k, turned, q_scale, k_scale, v_scale, out, lse, scale, window, cap,
        causal=causal, WINDOWED=WINDOWED, squash=squash, BM=BM, BN=BN,
    )  # fmt: skip


def fp8_attention(
    q: Any,
    k: Any,
    v: Any,
    q_scale: Any,
    k_scale: Any,
    v_scale: Any,
    causal: bool = False,
    scale: float | None = None,
    *,
    window: int | None = None,
    soft_cap: float | None = None,
    return_lse: bool = False,
    out: Any = None,
) -> Any:
    """`attention` in bf16 of `q * q_scale`, `k * k_scale` and `v * v_scale`, for e4m3 arrays.

    Each array's scales are f32, [batch, heads], and not negative. The softmax's weights are rounded to e4m3.
    """
    query, key, value = scores.operands(q, k, v, scores.DENSE, [e4m3])
    scalars, constants = scores.rules(query, causal, scale, window, soft_cap)
    rows, head = query.shape[:3], max(query.shape[3], value.shape[3])
    out = forward_result(out, q, (*rows, value.shape[3]), bf16)
    lse = allocate(q, rows, f32) if return_lse else None
    queries, keys = typical(rows[2], key.shape[2])
    bm, bn = tile_sizes(query, value, queries, keys, causal)
    if target_of(query).copy_engine:  # each step's product has registers of its own, to be added in f32
        bm, bn = (64 if queries <= 64 or head > 128 else 192 if head <= 64 else 128), 128
    paired = -(-queries // bm) % 2 == 0  # an odd tile would pair with an idle block
    _fp8_attention(q, k, v, q_scale, k_scale, v_scale, out, lse, *scalars, **constants, BM=bm, BN=bn, PAIRED=paired)
    return (out, lse) if return_lse else out
