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


@tile.kernel
def scatter_add(x: In[M, N], rows: In[M, tile.i32], y: InOut[K, N], *, BN):
    for m, n in tile.grid(tile.tiles(M, 32), tile.tiles(N, BN)):
        y.at[rows[m], n].atomic_add(x[m, n], mask=(rows[m] != 2)[:, None])


@pytest.mark.parametrize(
    "dtype, size, instruction",
    [
        (np.float32, 64, "add.v4.f32"),
        (bfloat16, 64, "add.noftz.v4.bf16x2"),
        (np.float16, 1, "add.noftz.f16"),
        (np.float16, 2, "add.noftz.f16x2"),
        (np.int32, 64, "add.u32"),
    ],
)
def test_scattered_rows_of_floats_are_added_in_vectors(run, rng, dtype, size, instruction):
    """Rows repeat, one is masked, and some are outside the tensor."""
    x, rows, y = small_ints(rng, (37, 72), dtype), rng.integers(-1, 7, 37).astype(np.int32), np.zeros((6, 72), dtype)
    run(scatter_add, x, rows, y, BN=size)
    assert_same(y, ((rows == np.arange(6)[:, None]) & (rows != 2)) @ wide(x))
    compiled = scatter_add.compile(x, rows, y, target="sm_90a", BN=size)
    assert f"red.relaxed.gpu.global.{instruction} " in compiled.asm and compiled.binary
