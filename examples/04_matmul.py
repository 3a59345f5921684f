"""A matrix product with a fused epilogue: `@`, optional tensors, and helpers as constants."""

import numpy as np
from arrays import check, host, random, zeros

from tilec import tile
from tilec.tile import In, Out, f32

M, N, K = tile.dims("M N K")


@tile.kernel
def matmul(a: In[M, K], b: In[K, N], bias: In[N] | None, c: Out[M, N], *, activation=None, BM=128, BN=128, BK=64):
    for m, n in tile.grid(tile.tiles(M, BM), tile.tiles(N, BN)):
        acc = tile.zeros((m, n), f32)
        # The compiler puts this on the tensor cores, and runs the loads ahead of it through shared memory.
        for k in tile.tiles(K, BK):
            acc += a[m, k] @ b[k, n]
        # Both conditions are decided at compile time, and cost nothing.
        if bias is not None:
            acc += bias[n][None, :]
        c[m, n] = acc if activation is None else activation(acc)


# A helper is inlined, and may be passed as a constant.
@tile.func
def relu(x):
    return tile.maximum(x, 0)


a, b, c = random(200, 136, dtype=np.float16), random(136, 72, dtype=np.float16), zeros(200, 72, dtype=np.float16)
matmul(a, b, None, c)
check("matmul", c, host(a) @ host(b), 1e-3)

# A linear layer keeps its weight as [N, K]. The same source serves for the transposed view.
weight, bias = random(72, 136, dtype=np.float16), random(72)
matmul(a, weight.T, bias, c, activation=relu)
check("linear with relu", c, np.maximum(host(a) @ host(weight).T + host(bias), 0), 1e-3)
