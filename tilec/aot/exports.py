"""The functions of `tilec.ops` with the signatures that a manifest's "ops:NAME" gives them.

A dim is static where the code that the function picks is right only for that size.
"""

from __future__ import annotations

from typing import Any

from tilec import ops, tile
from tilec.ops.fp8 import BLOCK
from tilec.ops.routing import route_into
from tilec.runtime.entry import Entry
from tilec.tile import ArgumentError, In, Out, f32, i32, u8

B, H, HK, S, SK, M, N, K, ROWS = tile.dims("B H HK S SK M N K ROWS")
PAGES, COLUMNS, POSITIONS, NEW = tile.dims("PAGES COLUMNS POSITIONS NEW")
D, W, group_size = tile.dims("D W group_size", static=True)
T, HEADS, KV_HEADS, PAGE, ROW, E, CHOICES, PARTS, PAIRS = tile.dims(
    "T HEADS KV_HEADS PAGE ROW E CHOICES PARTS PAIRS", static=True
)


@tile.op
def matmul(a: In[M, K], b: In[K, N], out: Out[M, N], *, tf32=False):
    ops.matmul(a, b, tf32=tf32, out=out)


@tile.op
def attention(
    q: In[B, H, S, D],
    k: In[B, HK, SK, D],
    v: In[B, HK, SK, D],
    out: Out[B, H, S, D],
    *,
    causal=False,
    scale=None,
    window=None,
    soft_cap=None,
):
    ops.attention(q, k, v, causal, scale, window=window, soft_cap=soft_cap, out=out)


@tile.op
def varlen_attention(
    q: In[S, H, D], k: In[SK, HK, D], v: In[SK, HK, D], q_offsets: In[B + 1, i32], k_offsets: In[B + 1, i32],
    out: Out[S, H, D], *, causal=False, scale=None, window=None, soft_cap=None,
):  # fmt: skip
    rules = {"window": window, "soft_cap": soft_cap}
    ops.varlen_attention(q, k, v, q_offsets, k_offsets, causal, scale, **rules, out=out)


def _cache_scales(k_scale: Any, v_scale: Any, k_overall: Any, v_overall: Any) -> dict[str, Any]:
    for side, each, overall in ("k", k_scale, k_overall), ("v", v_scale, v_overall):
        if each is not None and overall is not None:
            raise ArgumentError(f"`{side}_scale` or `{side}_overall` must be listed under `absent`")
    return {"k_scale": k_overall if k_scale is None else k_scale, "v_scale": v_overall if v_scale is None else v_scale}


@tile.op
def paged_attention(
    q: In[B, T, HEADS, D], k_cache: In[PAGES, PAGE, KV_HEADS, ROW], v_cache: In[PAGES, PAGE, KV_HEADS, ROW],
    page_table: In[B, COLUMNS, i32], lengths: In[B, i32],
    k_scale: In[PAGES, PAGE, KV_HEADS] | None, v_scale: In[PAGES, PAGE, KV_HEADS] | None,
    k_overall: In[()] | None, v_overall: In[()] | None,
    out: Out[B, T, HEADS, D], *, scale=None, window=None, soft_cap=None,
):  # fmt: skip
    rules = {"window": window, "soft_cap": soft_cap, **_cache_scales(k_scale, v_scale, k_overall, v_overall)}
    ops.paged_attention(q, k_cache, v_cache, page_table, lengths, scale, **rules, out=out)


@tile.op
def append_kv(
    k: In[B, NEW, KV_HEADS, D], v: In[B, NEW, KV_HEADS, D],
    k_cache: Out[PAGES, PAGE, KV_HEADS, ROW], v_cache: Out[PAGES, PAGE, KV_HEADS, ROW],
    page_table: In[B, COLUMNS, i32], lengths: In[B, i32],
    k_scale: Out[PAGES, PAGE, KV_HEADS] | None, v_scale: Out[PAGES, PAGE, KV_HEADS] | None,
    k_overall: In[()] | None, v_overall: In[()] | None,
):  # fmt: skip
    scales = _cache_scales(k_scale, v_scale, k_overall, v_overall)
    ops.append_kv(k, v, k_cache, v_cache, page_table, lengths, **scales)


@tile.op
def rms_norm(x: In[ROWS, W], weight: In[W] | None, out: Out[ROWS, W], eps: f32 = 1e-6):
    ops.rms_norm(x, weight, eps=eps, out=out)


@tile.op
def add_rms_norm(
    x: In[ROWS, W],
    residual: In[ROWS, W],
    weight: In[W] | None,
    out: Out[ROWS, W],
    out_sum: Out[ROWS, W],
    eps: f32 = 1e-6,
):
    ops.rms_norm(x, weight, eps=eps, residual=residual, out=(out, out_sum))


@tile.op
def layer_norm(x: In[ROWS, W], weight: In[W] | None, bias: In[W] | None, out: Out[ROWS, W], eps: f32 = 1e-5):
    ops.layer_norm(x, weight, bias, eps=eps, out=out)


@tile.op
def softmax(x: In[ROWS, W], out: Out[ROWS, W]):
    ops.softmax(x, out=out)


@tile.op
def swiglu(gate: In[ROWS, W], up: In[ROWS, W], out: Out[ROWS, W]):
    ops.swiglu(gate, up, out=out)


@tile.op
def quantized_matmul(
    x: In[M, K],
    values: In[N, K],
    scales: In[N, tile.cdiv(K, group_size)],
    zeros: In[N, tile.cdiv(K, group_size), u8] | None,
    bias: In[N] | None,
    out: Out[M, N],
    *,
    group_size=128,
):
    weight = ops.Quantized(values, scales, zeros, None, None, (N, K), values.dtype, group_size, 1, None)
    if M and N:
        ops.quantized_matmul(x, weight, bias=bias, out=out)


@tile.op
def route(
    logits: In[M, E], weights: Out[M, CHOICES, f32], experts: Out[M, CHOICES, i32], rows: Out[M, CHOICES, i32],
    offsets: Out[E + 1, i32],
):  # fmt: skip
    route_into(logits, weights, experts, rows, offsets)


@tile.op
def dispatch(x: In[M, K], rows: In[M, CHOICES, i32], out: Out[M * CHOICES, K]):
    ops.dispatch(x, rows, out=out)


@tile.op
def combine(y: In[M * CHOICES, N], rows: In[M, CHOICES, i32], weights: In[M, CHOICES, f32] | None, out: Out[M, N]):
    ops.combine(y, rows, weights, out=out)


@tile.op
def grouped_matmul(x: In[M, K], w: In[E, N, K], offsets: In[E + 1, i32], bias: In[E, N] | None, out: Out[M, N]):
    ops.grouped_matmul(x, w, offsets, bias=bias, out=out)


@tile.op
def grouped_quantized_matmul(
    x: In[M, K], values: In[E * W, K], scales: In[E * W, tile.cdiv(K, group_size)],
    zeros: In[E * W, tile.cdiv(K, group_size), u8] | None, offsets: In[E + 1, i32], bias: In[E, W] | None,
    out: Out[M, W], *, group_size=128,
):  # fmt: skip
    weight = ops.Quantized(values, scales, zeros, None, None, (E * W, K), values.dtype, group_size, 1, None)
    ops.grouped_matmul(x, weight, offsets, bias=bias, out=out)


@tile.op
def linear_residual(
    x: In[M, K], w: In[N, K], residual: In[M, N], norm_weight: In[N] | None,
    out: Out[M, N], out_weighted: Out[M, N] | None, out_squares: Out[M, PARTS, f32] | None, eps: f32 = 1e-6,
):  # fmt: skip
    if len({each is None for each in (norm_weight, out_weighted, out_squares)}) > 1:
        raise ArgumentError("`absent` must list all or none of `norm_weight`, `out_weighted` and `out_squares`")
    results = out if norm_weight is None else (out, out_weighted, out_squares)
    ops.linear_residual(x, w, residual, norm_weight, eps=eps, out=results)


@tile.op
def linear_swiglu(x: In[M, K], w: In[2 * N, K], squares: In[M, PARTS, f32] | None, out: Out[M, N]):
    ops.linear_swiglu(x, w, squares=squares, out=out)


@tile.op
def linear_rope(
    x: In[M, K], w: In[(HEADS + 2 * KV_HEADS) * D, K], cos: In[POSITIONS, PAIRS], sin: In[POSITIONS, PAIRS],
    positions: In[M, i32] | None, squares: In[M, PARTS, f32] | None,
    q: Out[M, HEADS, D], k: Out[M, KV_HEADS, D], v: Out[M, KV_HEADS, D],
):  # fmt: skip
    ops.linear_rope(x, w, cos, sin, positions, heads=HEADS, kv_heads=KV_HEADS, squares=squares, out=(q, k, v))


def _fp8_matmul(x_per: str = "group", w_per: str = "block") -> Entry:
    groups = tile.cdiv(K, BLOCK)
    lefts = {"tensor": (1, 1), "row": (M, 1), "group": (M, groups)}
    rights = {"tensor": (1, 1), "row": (N, 1), "group": (N, groups), "block": (tile.cdiv(N, BLOCK), groups)}
    for name, per, shapes in ("x_per", x_per, lefts), ("w_per", w_per, rights):
        if per not in shapes:
            raise ArgumentError(f"`{name}` must be one of {list(shapes)}, not {per!r}")
    left, right = (*lefts[x_per], f32), (*rights[w_per], f32)

    @tile.op
    def fp8_matmul(
        x: In[M, K],
        x_scales: In[left],
        w: In[N, K],
        w_scales: In[right],
        bias: In[N] | None,
        out: Out[M, N],
        *,
        x_per=x_per,
        w_per=w_per,
    ):
        ops.fp8_matmul(x, x_scales, w, w_scales, bias=bias, out=out)

    return fp8_matmul


fp8_matmul = _fp8_matmul()
# Those whose tensors' shapes depend on their constants, each with what makes it for a manifest's.
RESHAPED = {fp8_matmul: _fp8_matmul}
