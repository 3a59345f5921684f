"""Vector add: a signature, a grid and spans."""

from arrays import check, host, random, zeros

from tilec import tile
from tilec.tile import In, Out, f32

# A dim is a size that is known only at the launch. A new size does not recompile.
N = tile.dims("N")


# The signature says that the three tensors have one length, and that only `out` is written. Each launch checks it.
# `scale` is a run-time scalar. `BN`, after the star, is a compile-time constant.
@tile.kernel
def add(x: In[N], y: In[N], out: Out[N], scale: f32, *, BN=1024):
    # Each trip of the grid is a program, and programs run in parallel. `n` is a span of up to BN indices.
    for n in tile.grid(tile.tiles(N, BN)):
        # Indexing loads and stores a tile. The last span is short, and needs no mask.
        out[n] = x[n] + scale * y[n]


x, y, out = random(5000), random(5000), zeros(5000)
add(x, y, out, 2.0)
check("add", out, host(x) + 2 * host(y))

# Strides belong to the arrays, so views need no change to the kernel.
add(x[::2], y[2500:], out[:2500], -1.0)
check("add of views", out[:2500], host(x)[::2] - host(y)[2500:])

try:
    add(x, y[:10], out, 1.0)
except tile.ArgumentError as error:
    print("refused:", error)
