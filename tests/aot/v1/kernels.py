from tilec import tile
from tilec.tile import In, InOut, Out, f32, i32

M, N, K = tile.dims("M N K")


@tile.kernel
def axpy(x: In[N], offset: In[N] | None, y: InOut[N], alpha: f32, skip: i32):
    tile.require(skip >= 0, alpha != 0.0)
    for n in tile.grid(tile.tiles(N, 256)):
        y[n] = tile.where(n.index >= skip, y[n] + alpha * x[n], y[n])


@tile.kernel
def product(a: In[M, K], b: In[K, N], c: Out[M, N], *, BK):
    for m, n in tile.grid(tile.tiles(M, 64), tile.tiles(N, 64)):
        acc = tile.zeros((m, n), f32)
        for k in tile.tiles(K, BK):
            acc += a[m, k] @ b[k, n]
        c[m, n] = acc


@tile.kernel
def add_rows(x: In[M, N, i32], sums: InOut[N, i32]):
    for m, n in tile.grid(tile.tiles(M, 8), tile.tiles(N, 32)):
        sums.at[n].atomic_add(x[m, n].sum(0))


@tile.kernel
def scaled(x: In[N, i32], y: Out[N, f32], factor: f32):
    for n in tile.grid(tile.tiles(N, 128)):
        y[n] = x[n].to(f32) * factor


@tile.op
def totals(x: In[M, N, i32], means: Out[N, f32]):
    """The mean of all rows but the first."""
    if M < 2:
        raise ValueError('100% of the rows are "headers"?\\')
    if M == 2:
        scaled(x[-1], means, 1.0)
        return
    sums = tile.scratch(N, i32, zeroed=True)
    add_rows(x[1:], sums)
    scaled(sums, means, 1 / (M - 1))


@tile.kernel
def widen(codes: In[N, K], words: In[N, K], y: Out[N, K, i32]):
    for n, k in tile.grid(tile.tiles(N, 8), tile.tiles(K, 128)):
        y[n, k] = codes[n, k].to(i32) * 100 + words[n, k].to(i32)
