"""The tile kernels that the benchmarks measure."""

from math import pi, sqrt

from tilec import tile
from tilec.tile import In, Out, f32

B, H, M, N, K, S = tile.dims("B H M N K S")
D = tile.dims("D", static=True)
GELU_SCALE = sqrt(2 / pi)


@tile.kernel
def matmul(a: In[M, K], b: In[K, N], c: Out[M, N], *, BM=128, BN=tile.tune(256, 128), BK=64):
    for m, n in tile.grid(tile.tiles(M, BM), tile.tiles(N, BN)):
        acc = tile.zeros((m, n), f32)
        for k in tile.tiles(K, BK):
            acc += a[m, k] @ b[k, n]
        c[m, n] = acc


@tile.kernel
def matmul_bias_gelu(a: In[M, K], b: In[K, N], bias: In[N], c: Out[M, N], *, BM=128, BN=256, BK=64):
    for m, n in tile.grid(tile.tiles(M, BM), tile.tiles(N, BN)):
        acc = tile.zeros((m, n), f32)
        for k in tile.tiles(K, BK):
            acc += a[m, k] @ b[k, n]
        x = acc + bias[n][None, :]
        c[m, n] = 0.5 * x * (1 + tile.tanh(GELU_SCALE * (x + 0.044715 * x * x * x)))


@tile.op
def library_attention(q: In[B, H, S, D], k: In[B, H, S, D], v: In[B, H, S, D], o: Out[B, H, S, D], *, causal=False):
    """`ops.attention` inside an op, whose pinned options and `.compile` reach the kernel that it launches."""
    from tilec import ops

    ops.attention(q, k, v, causal=causal, out=o)


@tile.op
def library_matmul(a: In[M, K], b: In[K, N], c: Out[M, N]):
    """Likewise `ops.matmul`."""
    from tilec import ops

    ops.matmul(a, b, out=c)


@tile.kernel
def repeated_attention(q: In[H, S, D], k: In[H, S, D], v: In[H, S, D], o: Out[H, S, D], *, LOOPS=1, STEPS=1):
    """A kernel of any length: LOOPS attention loops in a row, each with STEPS copies of the step in its body."""
    for h, m in tile.grid(H, tile.tiles(S, 128)):
        queries = q[h, m, :]
        top, total, acc = tile.full(m, -1e30, f32), tile.zeros(m, f32), tile.zeros((m, D), f32)
        for loop in tile.static_range(LOOPS):
            for first in range(loop, S, 64 * STEPS):
                for step in tile.static_range(STEPS):
                    n = tile.span(first + 64 * step, S, 64)
                    s = queries @ k[h, n, :].T
                    new = tile.maximum(top, s.max(1))
                    p, keep = tile.exp2(s - new[:, None]), tile.exp2(top - new)
                    top, total = new, total * keep + p.sum(1)
                    acc = acc * keep[:, None] + p.to(v.dtype) @ v[h, n, :]
        o[h, m, :] = acc / total[:, None]
