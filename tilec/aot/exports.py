"""The functions of `tilec.ops` with the signatures that a manifest's "ops:NAME" gives them.

A dim is static where the code that the function picks is right only for that size.
"""

from __future__ import annotations

from tilec import ops, tile
from tilec.ops.fp8 import BLOCK
from tilec.runtime.entry import Entry
from tilec.tile import ArgumentError, In, Out, f32, u8

B, H, HK, S, SK, M, N, K, ROWS = tile.dims("B H HK S SK M N K ROWS")
D, W, group_size = tile.dims("D W group_size", static=True)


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
):
    ops.attention(q, k, v, causal, scale, out=out)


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


def _fp8_matmul(x_per: str = "group", w_per: str = "block") -> Entry:
    groups = tile.cdiv(K, BLOCK)
    lefts = {"tensor": (1, 1), "row": (M, 1), "group": (M, groups)}
    rights = {"tensor": (1, 1), "row": (N, 1), "group": (N, groups), "block": (tile.cdiv(N, BLOCK), groups)}
    for name, per, shapes in ("x_per", x_per, lefts), ("w_per", w_per, rights):
        if per not in shapes:
            raise ArgumentError(f"`{name}` must be one of {list(shapes)}, not {per!r}")
    left, right = In[(*lefts[x_per], f32)], In[(*rights[w_per], f32)]

    @tile.op
    def fp8_matmul(
        x: In[M, K],
        x_scales: left,
        w: In[N, K],
        w_scales: right,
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
