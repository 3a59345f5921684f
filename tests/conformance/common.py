"""Inputs and kernels that several files of cases use."""

import numpy as np

from tilec import tile
from tilec.tile import In, Out, f32

M, N, K = tile.dims("M N K")


def ints(*values):
    return np.array(values, np.int32)


def floats(*values):
    return np.array(values, np.float32)


@tile.kernel
def matmul(a: In[M, K], b: In[K, N], c: Out[M, N]):
    for m, n in tile.grid(tile.tiles(M, 64), tile.tiles(N, 64)):
        acc = tile.zeros((m, n), f32)
        for k in tile.tiles(K, 64):
            acc += a[m, k] @ b[k, n]
        c[m, n] = acc


@tile.kernel
def convert(x: In[N], y: Out[N]):
    for n in tile.grid(tile.tiles(N, 8)):
        y[n] = x[n].to(y.dtype)


def ones(*shape, dtype=np.float32):
    return np.ones(shape, dtype)
