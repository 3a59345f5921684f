"""Atomic adds whose results are unused, which Hopper's copy engine takes over."""

import numpy as np
import pytest
from ml_dtypes import bfloat16
from support import assert_same, small_ints, wide

from tilec import tile
from tilec.tile import In, InOut, Out, bf16, f32

M, N, K = tile.dims("M N K")


@tile.kernel
def split_product(a: In[M, K], b: In[K, N], c: InOut[M, N], old: Out[M, N] | None, stop: tile.i32):
    for m, n, k in tile.grid(tile.tiles(stop, 64), tile.tiles(N, 64), tile.tiles(K, 16)):
        found = c.at[m, n].atomic_add((a[m, k] @ b[k, n]).to(c.dtype))
        if old is not None:
            old[m, n] = found


@pytest.mark.parametrize("dtype", [np.float32, bfloat16, pytest.param(np.int32, marks=pytest.mark.long)])
def test_shares_add_up_within_their_spans(run, rng, dtype):
    a, b, c = small_ints(rng, (80, 24)), small_ints(rng, (24, 72)), small_ints(rng, (80, 72), dtype)
    expected = wide(c) + wide(a) @ wide(b) * (np.arange(80) < 70)[:, None]
    run(split_product, a, b, c, None, 70)
    assert_same(c, expected)


@pytest.mark.parametrize("reads", [False, True])
def test_only_an_add_that_nothing_reads_goes_by_the_engine(reads):
    a, c = tile.like((256, 256), bf16), tile.like((256, 256), f32)
    asm = split_product.compile(a, a, c, c if reads else None, 256, target="sm_90a").asm
    assert ("cp.reduce.async.bulk.tensor" in asm, "global.add.f32" in asm) == (not reads, reads)
