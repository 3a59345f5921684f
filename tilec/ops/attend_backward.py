"""The gradients of attention."""

from __future__ import annotations

from math import prod
from typing import Any, NamedTuple

from tilec import tile
from tilec.ops import scores
from tilec.ops.chips import processors_of, target_of, typical
from tilec.ops.rows import FLOATS, checked, results
from tilec.ops.score_gradients import key_gradients, prepare, query_gradients, sum_of_heads, summed_dq
from tilec.runtime.arrays import Array
from tilec.tile import In, InOut, Out, f32, i64

B, H, HK, G, S, SK, R = tile.dims("B H HK G S SK R")
D, DV = tile.dims("D DV", static=True)
ROWS = 32  # of a program that only streams through memory
_FEW_KEYS = 2048  # that a query sees on average; on an H100 the two ways to `dq` draw level at twice this


class Tiling(NamedTuple):
    keys: int  # that a program keeps,
    streamed_queries: int  # and the queries of each of its steps
    queries: int  # the same, for a program that keeps queries
    streamed_keys: int
    apart: bool = False  # whether each query head has its own programs, whose sums for a key are added afterwards


def tiling(q: Array, v: Array, causal: bool) -> Tiling:
    """A program takes all the query heads of its keys, unless that would leave processors idle."""
    sizes = _tile_sizes(q, v)
    heads, key_heads, *rows = typical(q.shape[1], v.shape[1], *v.shape[:-1])
    programs = prod(rows) / sizes.keys
    return sizes._replace(apart=bool(heads > key_heads and programs < processors_of(q) * (1.5 if causal else 0.7)))


def sees_few_keys(q: Array, keys: Any, causal: bool, window: Any) -> bool:
    """Then two more products cost less than clearing, adding to and rounding a sum for `dq`."""
    seen = 1 if window else typical(keys)[0] / (2 if causal else 1)  # a window's size must not choose the code
    return bool(target_of(q).copy_engine and q.dtype is not f32 and 0 < seen <= _FEW_KEYS)


def _tile_sizes(q: Array, v: Array) -> Tiling:
    """Two sums and two tiles of scores fill the registers. Only Hopper's sizes for 16 bits were chosen for speed."""
    head = max(q.shape[-1], v.shape[-1])
    if q.dtype is f32:
        return Tiling(32, 32, 32, 32) if head <= 64 else Tiling(16, 16, 16, 16)
    if not target_of(q).copy_engine:
        return (
            Tiling(64, 64, 64, 64) if head <= 64 else Tiling(64, 32, 64, 32) if head <= 128 else Tiling(32, 16, 32, 16)
        )
    if head <= 64:
        return Tiling(128, 128, 128, 128)
    return Tiling(128, 64, 128, 64) if head <= 128 else Tiling(64, 64, 64, 32)


@tile.kernel
def _prepare(
    grad: In[B, H, S, DV], result: In[B, H, S, DV], lse: In[B, H, S, f32], grad_lse: In[B, H, S, f32] | None,
    statistics: Out[2, B, H, R, f32], dq_sum: Out[B, H, R, D, f32] | None, *, BM,
):  # fmt: skip
    for b, h, m in tile.grid(B, H, tile.tiles(S, BM)):
        sums = None if dq_sum is None else dq_sum.at[b, h]
        given = grad.at[b, h], result.at[b, h], lse.at[b, h], None if grad_lse is None else grad_lse.at[b, h]
        prepare(*given, m, statistics.at[0, b, h], statistics.at[1, b, h], sums, m.start)


@tile.func
def _head_of(t, h):
    return t.at[h]


@tile.kernel
def _key_gradients(
    grad: In[B, H, S, DV], q: In[B, H, S, D], k: In[B, HK, SK, D], v: In[B, HK, SK, DV],
    statistics: In[2, B, H, R, f32], dq_sum: InOut[B, H, R, D, f32] | None,
    dk: Out[B, G, SK, D], dv: Out[B, G, SK, DV], scale: f32, window: i64, cap: f32,
    *, causal, WINDOWED, squash, BM, BN,
):  # fmt: skip
    rules, run = scores.gather_rules(scale, window, cap, causal, WINDOWED, squash), H // G
    for b, g, n in tile.grid(B, G, tile.tiles(SK, BN)):
        given = k.at[b, g // (G // HK)], v.at[b, g // (G // HK)], n, q.at[b], grad.at[b], _head_of, (g * run, run)
        kept = statistics.at[:, b], None if dq_sum is None else dq_sum.at[b]
        key_sum, value_sum = key_gradients(*given, *kept, (0, S, SK, 0), rules, BM)
        dk[b, g, n, :], dv[b, g, n, :] = key_sum * scale, value_sum


_key_gradients = _key_gradients.with_options(schedule="lazy")  # the registers have room for no other order


@tile.kernel
def _query_gradients(
    grad: In[B, H, S, DV], q: In[B, H, S, D], k: In[B, HK, SK, D], v: In[B, HK, SK, DV],
    statistics: In[2, B, H, R, f32], dq: Out[B, H, S, D], scale: f32, window: i64, cap: f32,
    *, causal, WINDOWED, squash, BM, BN,
):  # fmt: skip
    rules = scores.gather_rules(scale, window, cap, causal, WINDOWED, squash)
    for b, h, m in tile.grid(B, H, tile.tiles(S, BM)):
        g, kept = h // (H // HK), (statistics.at[0, b, h], statistics.at[1, b, h])
        given = q.at[b, h], k.at[b, g], v.at[b, g], grad.at[b, h]
        dq[b, h, m, :] = query_gradients(*given, *kept, m, m.start, (0, SK), SK - S, rules, BN) * scale


@tile.kernel
def _finish(dq_sum: In[B, H, R, D, f32], dq: Out[B, H, S, D], scale: f32, *, BM):
    for b, h, m in tile.grid(B, H, tile.tiles(S, BM)):
        dq[b, h, m, :] = summed_dq(dq_sum.at[b, h], m.start, BM) * scale


@tile.kernel
def _add_heads(dk_parts: In[B, H, SK, D], dv_parts: In[B, H, SK, DV], dk: Out[B, HK, SK, D], dv: Out[B, HK, SK, DV]):
    for b, g, n in tile.grid(B, HK, tile.tiles(SK, ROWS)):
        for parts, total in (dk_parts, dk), (dv_parts, dv):
            total[b, g, n, :] = sum_of_heads(parts.at[b], _head_of, g, H // HK, n)


@tile.op
def _attention_backward(
    grad: In[B, H, S, DV], q: In[B, H, S, D], k: In[B, HK, SK, D], v: In[B, HK, SK, DV], result: In[B, H, S, DV],
    lse: In[B, H, S, f32], grad_lse: In[B, H, S, f32] | None,
    dq: Out[B, H, S, D], dk: Out[B, HK, SK, D], dv: Out[B, HK, SK, DV], scale: f32, window: i64, cap: f32,
    *, causal, WINDOWED, squash, deterministic, SIZES,
):  # fmt: skip
    tile.require(H % HK == 0 if HK else H == 0)
    sizes, constants = Tiling(*SIZES), {"causal": causal, "WINDOWED": WINDOWED, "squash": squash}
    rows = tile.cdiv(S, sizes.streamed_queries) * sizes.streamed_queries
    statistics = tile.scratch((2, B, H, rows), f32)
    dq_sum = None if deterministic else tile.scratch((B, H, rows, D), f32)
    given, scalars = (grad, q, k, v, statistics), (scale, window, cap)
    _prepare(grad, result, lse, grad_lse, statistics, dq_sum, BM=sizes.streamed_queries)
    parts = [tile.scratch((B, H, SK, head), f32) for head in (D, DV)] if sizes.apart else [dk, dv]
    _key_gradients(*given, dq_sum, *parts, *scalars, **constants, BM=sizes.streamed_queries, BN=sizes.keys)
    if sizes.apart:
        _add_heads(*parts, dk, dv)
    if deterministic:
        _query_gradients(*given, dq, *scalars, **constants, BM=sizes.queries, BN=sizes.streamed_keys)
    else:
        _finish(dq_sum, dq, scale, BM=ROWS)


def check_given(grad: Any, result: Any, query: Array) -> None:
    checked("grad", grad, None, [query.dtype])
    checked("result", result, None, (*FLOATS, tile.f64))


def attention_backward(
    grad: Any,
    q: Any,
    k: Any,
    v: Any,
    result: Any,
    lse: Any,
    causal: bool = False,
    scale: float | None = None,
    *,
    window: int | None = None,
    soft_cap: float | None = None,
    grad_lse: Any = None,
    deterministic: bool = False,
    out: Any = None,
) -> Any:
    """`dq, dk, dv` of `result, lse = attention(q, k, v, ..., return_lse=True)`, given the same options.

    `grad` and `grad_lse` are the gradients of those two. The last bits of `dq` may vary from call to call, unless
    `deterministic`, which always takes seven products in place of five.
    """
    query, key, value = scores.operands(q, k, v, scores.DENSE)
    scalars, constants = scores.rules(query, causal, scale, window, soft_cap)
    check_given(grad, result, query)
    gradients = results(out, q, query, key, value)
    deterministic = bool(deterministic) or sees_few_keys(query, key.shape[2], causal, window)
    _attention_backward(
        grad, q, k, v, result, lse, grad_lse, *gradients, *scalars, **constants,
        deterministic=deterministic, SIZES=tuple(tiling(query, value, causal)),
    )  # fmt: skip
    return gradients
