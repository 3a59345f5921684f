"""Loops of several products, each written in the order of its mathematics."""

from math import e, log2

from tilec import tile
from tilec.tile import In, Out, f32

B, F, M, N, K, S = tile.dims("B F M N K S")
D = tile.dims("D", static=True)
LOG2_E = log2(e)


@tile.kernel
def two_layers(x: In[M, D], up: In[D, F], down: In[F, D], y: Out[M, D], *, BM=128, BF=128):
    """`silu(x @ up) @ down`, with the hidden layer never stored."""
    for m in tile.grid(tile.tiles(M, BM)):
        rows, acc = x[m, :], tile.zeros((m, D), f32)
        for f in tile.tiles(F, BF):
            z = rows @ up[:, f]
            root = tile.rsqrt(1 + tile.exp(-z))  # cheaper than a division
            hidden = z * root * root
            acc += hidden.to(down.dtype) @ down[f, :]
        y[m, :] = acc


@tile.kernel
def linear_attention(q: In[B, S, D], k: In[B, S, D], v: In[B, S, D], o: Out[B, S, D], *, CHUNK=128):
    """Causal attention with no softmax: within a chunk by scores, and across chunks by a running state."""
    for b in tile.grid(B):
        state, lane = tile.zeros((D, D), f32), tile.arange(CHUNK)
        for c in tile.tiles(S, CHUNK):
            queries, keys, values = q[b, c, :].pad(0), k[b, c, :].pad(0), v[b, c, :].pad(0)
            scores = tile.where(lane[None, :] <= lane[:, None], queries @ keys.T, 0.0)
            o[b, c, :] = queries @ state.to(q.dtype) + scores.to(v.dtype) @ values
            state += keys.T @ values


@tile.kernel
def scaled_matmul(
    a: In[M, K], b: In[N, K], a_scale: In[tile.cdiv(K, 128), M, f32],
    b_scale: In[tile.cdiv(K, 128), tile.cdiv(N, 128), f32], c: Out[M, N], *, BM=128,
):  # fmt: skip
    """FP8, with a scale for each 128 of a row of `a` and each 128x128 block of `b`, added up in f32."""
    for m, n in tile.grid(tile.tiles(M, BM), tile.tiles(N, 128)):
        acc = tile.zeros((m, n), f32)
        for k in tile.tiles(K, 128):
            scale = a_scale[k.start // 128, m] * b_scale[k.start // 128, n.start // 128]
            acc += (a[m, k] @ b[n, k].T) * scale[:, None]
        c[m, n] = acc


@tile.kernel
def attention_backward(
    q: In[B, S, D], k: In[B, S, D], v: In[B, S, D], do: In[B, S, D], lse: In[B, S, f32], delta: In[B, S, f32],
    dq: Out[B, N, S, D], dk: Out[B, S, D], dv: Out[B, S, D], scale: f32, *, BM=64, BN=128,
):  # fmt: skip
    """Five products. Each block of keys stores its own share of `dq`. `lse` is in base 2."""
    tile.require(S % BN == 0, S % BM == 0, S // BN == N)
    for b, n in tile.grid(B, tile.tiles(S, BN)):
        keys, values = k[b, n, :], v[b, n, :]
        keys_sum, values_sum = tile.zeros((n, D), f32), tile.zeros((n, D), f32)
        for m in tile.tiles(S, BM):
            queries, outputs = q[b, m, :], do[b, m, :]
            p = tile.exp2((keys @ queries.T) * (scale * LOG2_E) - lse[b, m][None, :])
            ds = (p * (values @ outputs.T - delta[b, m][None, :])).to(q.dtype)
            values_sum += p.to(q.dtype) @ outputs
            keys_sum += ds @ queries
            dq[b, n.start // BN, m, :] = (keys.T @ ds).T * scale
        dk[b, n, :], dv[b, n, :] = keys_sum * scale, values_sum
