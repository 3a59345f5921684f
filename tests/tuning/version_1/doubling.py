"""The kernel for which `doubling.tuning.json` was written. Later versions of tilec must still read that file."""

from tilec import tile
from tilec.tile import In, Out

N = tile.dims("N")
FACTOR = 2


@tile.func
def scaled(x):
    return x * FACTOR


@tile.kernel
def double(x: In[N], y: Out[N], used: Out[1], *, B=tile.tune(32, 64, 128)):
    for n in tile.grid(tile.tiles(N, B)):
        y[n] = scaled(x[n])
        if n.start == 0:
            used[0] = B
