"""Kernels that the tests of the pipeline share."""

from tilec import tile
from tilec.tile import In, Out, f32, i32

M, N, K = tile.dims("M N K")


@tile.kernel
def matmul(a: In[M, K], b: In[K, N], c: Out[M, N], *, BM=128, BN=256, BK=64):
    for m, n in tile.grid(tile.tiles(M, BM), tile.tiles(N, BN)):
        acc = tile.zeros((m, n), f32)
        for k in tile.tiles(K, BK):
            acc += a[m, k] @ b[k, n]
        c[m, n] = acc


@tile.kernel
def window_product(a: In[M, K], b: In[K, N], c: Out[M, N], start: i32, stop: i32, rows: i32):
    for m, n in tile.grid(tile.tiles(rows, 128), tile.tiles(N, 128)):
        acc = tile.zeros((m, n), f32)
        for k in tile.tiles(start, stop, 64):
            acc += a[m, k] @ b[k, n]
        c[m, n] = acc


def texts(compiled, topic):
    return "\n".join(note.text for note in compiled.explain().notes if note.topic == topic)


def square(dtype=tile.bf16, size=4096):
    return [tile.like((size, size), dtype)] * 3
