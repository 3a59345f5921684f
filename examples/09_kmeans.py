"""The assignment step of k-means: an argmin that is kept up to date, so that the distances are never stored."""

from math import inf

import numpy as np
from arrays import check, host, random, zeros

from tilec import tile
from tilec.tile import In, Out, f32, i32

N, K = tile.dims("N K")
D = tile.dims("D", static=True)


@tile.kernel
def half_squares(centres: In[K, D], halves: Out[K, f32]):
    for k in tile.grid(tile.tiles(K, 16)):
        halves[k] = (centres[k, :].to(f32) ** 2).sum(1) / 2


@tile.kernel
def search(points: In[N, D], centres: In[K, D], halves: In[K, f32], nearest: Out[N, i32], *, BM, BN):
    for m in tile.grid(tile.tiles(N, BM)):
        own = points[m, :]
        least, best = tile.full(m, inf, f32), tile.zeros(m, i32)
        for k in tile.tiles(K, BN):
            # Half the squared distance, less a term that is the same for all of a point's centres.
            distances = halves[k][None, :] - own @ centres[k, :].T
            # Reductions see only live lanes, so the zeros past the last centre cannot win. Ties go to the first.
            nearer = distances.min(1) < least
            best = tile.where(nearer, k.start.to(i32) + distances.argmin(1), best)
            least = tile.where(nearer, distances.min(1), least)
        nearest[m] = best


@tile.op
def assign(points: In[N, D], centres: In[K, D], nearest: Out[N, i32], *, BM=128, BN=128):
    halves = tile.scratch(K, f32)
    half_squares(centres, halves)
    search(points, centres, halves, nearest, BM=BM, BN=BN)


points, centres = random(150, 64, dtype=np.float16), random(200, 64, dtype=np.float16)
nearest = zeros(150, dtype=np.int32)
assign(points, centres, nearest)
check("k-means", nearest, np.linalg.norm(host(points)[:, None] - host(centres), axis=2).argmin(1), 0)
