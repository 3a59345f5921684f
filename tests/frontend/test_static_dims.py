"""Static dims are constants, and still behave as i64."""

import numpy as np

from tilec import tile
from tilec.tile import In, Out, i64

N = tile.dims("N")
D = tile.dims("D", static=True)


def test_a_static_dim_widens_the_integer_that_it_meets(run):
    @tile.kernel
    def offsets(ids: In[N], y: Out[N, D, i64]):
        for n in tile.grid(tile.tiles(N, 4)):
            y[n, 0] = ids[n] * D
            y[n, 1] = (D // 2 + 1) * ids[n]
            y[n, 2] = ids[n] * y.shape[1]
            y[n, 3] = ids[n] * 4

    y = np.zeros((1, 4), np.int64)
    run(offsets, np.array([2**30], np.int32), y)
    assert y.tolist() == [[4 << 30, 3 << 30, 4 << 30, 0]]
