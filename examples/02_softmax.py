"""Softmax: two-dimensional tiles, reductions, and a loop for rows that are too long for one tile."""

from math import inf

import numpy as np
from arrays import check, host, random, zeros

from tilec import tile
from tilec.tile import In, Out, f32

R, V = tile.dims("R V")
# A static dim is known at compile time, so `:` can take its axis whole. Each new value compiles again.
W = tile.dims("W", static=True)


@tile.kernel
def softmax(x: In[R, W], y: Out[R, W], *, BR=4):
    for r in tile.grid(tile.tiles(R, BR)):
        z = x[r, :].to(f32)  # any width will do, not only a power of two
        p = tile.exp(z - z.max(1, keepdims=True))
        y[r, :] = p / p.sum(1, keepdims=True)  # a store converts between float types


@tile.kernel
def long_softmax(x: In[R, V], y: Out[R, V], *, BV=2048):
    for r in tile.grid(R):  # a plain count gives integers, and an integer index drops its axis
        top, total = -inf, 0.0
        for v in tile.tiles(V, BV):  # outside `tile.grid`, this is an ordinary loop
            z = x[r, v].to(f32)
            # Reductions see only the lanes that lie inside the span, so the last tile needs no care.
            new = tile.maximum(top, z.max())
            top, total = new, total * tile.exp(top - new) + tile.exp(z - new).sum()
        for v in tile.tiles(V, BV):
            y[r, v] = tile.exp(x[r, v].to(f32) - top) / total


for kernel, shape in (softmax, (10, 300)), (long_softmax, (3, 5000)):
    x, y = random(*shape), zeros(*shape)
    kernel(x, y)
    check(kernel.__name__, y, np.exp(host(x)) / np.exp(host(x)).sum(1, keepdims=True))
