"""Vectors with a value for each column of a product, which ride in its operands' slots on Hopper."""

import numpy as np
import pytest
from pipeline.kernels import texts
from support import assert_same, poisoned, small_ints, wide

from tilec import tile
from tilec.tile import In, Out, bf16, f32

M, N = tile.dims("M N")


@tile.kernel
def sum_of_near(x: In[M, 64], centres: In[N, 64], bias: In[N], total: Out[M, 64, f32], *, SKIP=0):
    for m in tile.grid(tile.tiles(M, 64)):
        rows, acc = x[m, :], tile.zeros((m, 64), f32)
        for n in tile.tiles(SKIP, N, 128):
            near = centres[n, :]
            acc += tile.where(rows @ near.T > bias[n][None, :].to(f32), 1.0, 0.0).to(bf16) @ near
        total[m, :] = acc


@pytest.mark.parametrize(
    "dtype, skip", [(np.float32, 0), (np.float16, 8), pytest.param(np.float32, 1, marks=pytest.mark.long)]
)
def test_each_trip_sees_its_own_values(run, rng, dtype, skip):
    x, centres, bias = small_ints(rng, (70, 64)), small_ints(rng, (301, 64)), rng.integers(0, 99, 301).astype(dtype)
    run(sum_of_near, x, centres, bias, total := poisoned((70, 64)), SKIP=skip)
    assert_same(total, (wide(x) @ wide(centres).T > bias)[:, skip:] @ wide(centres)[skip:])


@pytest.mark.parametrize("skip", [0, 1])
def test_only_an_aligned_vector_comes_by_the_engine(skip):
    x, vector = tile.like((256, 64), bf16), tile.like(256, f32)
    compiled = sum_of_near.compile(x, x, vector, tile.like((256, 64), f32), target="sm_90a", SKIP=skip)
    assert ("bias comes by TMA" in texts(compiled, "load"), "ld.global" in compiled.asm) == (not skip, bool(skip))
