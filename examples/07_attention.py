"""Causal attention: the online softmax of example 2, between two of the products of example 4."""

from math import inf

import numpy as np
from arrays import check, host, random, zeros

from tilec import ops, tile
from tilec.tile import In, Out, f32

B, H, S = tile.dims("B H S")
D = tile.dims("D", static=True)


@tile.kernel
def attention(q: In[B, H, S, D], k: In[B, H, S, D], v: In[B, H, S, D], out: Out[B, H, S, D], *, BM=128, BN=64):
    for b, h, m in tile.grid(B, H, tile.tiles(S, BM)):
        queries = q[b, h, m, :]
        top, total, acc = tile.full(m, -inf, f32), tile.zeros(m, f32), tile.zeros((m, D), f32)
        # Write the loop in the order of the mathematics. The compiler overlaps the products with the exponentials.
        for n in tile.tiles(m.stop, BN):
            # The scores' axes are the spans `m` and `n`. Different spans never meet, so a wrong `.T` cannot compile.
            s = queries @ k[b, h, n, :].T * D**-0.5
            # One loop is enough: the compiler skips the mask in the trips where it can prove that it hides nothing.
            s = tile.where(n.index[None, :] <= m.index[:, None], s, -inf)
            new = tile.maximum(top, s.max(1))
            p, keep = tile.exp(s - new[:, None]), tile.exp(top - new)
            top, total = new, total * keep + p.sum(1)
            acc = acc * keep[:, None] + p.to(v.dtype) @ v[b, h, n, :]
        out[b, h, m, :] = acc / total[:, None]


q, k, v = (random(1, 2, 150, 64, dtype=np.float16) for _ in range(3))
out = zeros(1, 2, 150, 64, dtype=np.float16)
attention(q, k, v, out)

weights = np.tril(np.exp(host(q) @ host(k).swapaxes(2, 3) / 8))
expected = weights @ host(v) / weights.sum(3, keepdims=True)
check("attention", out, expected, 2e-3)

# The library's kernel is this one, with grouped queries, unequal lengths and score modifiers.
check("ops.attention", ops.attention(q, k, v, causal=True), expected, 2e-3)
