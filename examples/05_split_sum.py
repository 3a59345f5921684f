"""Column sums of a tall matrix, the same on every run: two kernels and their workspace as one op."""

from arrays import check, host, random, zeros

from tilec import tile
from tilec.tile import In, Out, f32

R, S, W = tile.dims("R S W")


@tile.kernel
def sum_shares(x: In[R, W], sums: Out[S, W], *, BR=32, BW=64):
    for share, w in tile.grid(S, tile.tiles(W, BW)):
        total = tile.zeros((BR, w), f32)
        for r in tile.tiles(R, BR).part(share, S):  # one of S runs of consecutive tiles
            # The loaded tile's first axis belongs to `r`. `.pad` frees it, so that it can outlive this trip.
            total += x[r, w].pad(0, axis=0)
        sums[share, w] = total.sum(0)


# An op has a kernel's signature and checks, but its body is plain Python on the host, where dims are ints.
@tile.op
def column_sums(x: In[R, W], out: Out[1, W]):
    shares = min(R // 256, 128)
    if shares > 1:
        partial = tile.scratch((shares, W), f32)
        sum_shares(x, partial)
        sum_shares(partial, out)
    else:
        sum_shares(x, out)


x, out = random(1000, 100), zeros(1, 100)
column_sums(x, out)
check("column_sums", out, host(x).sum(0, keepdims=True))
