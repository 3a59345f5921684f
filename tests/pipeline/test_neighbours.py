"""Work that neighbouring elements share: one access for interleaved ones, and one block of random bits for four."""

import re

import numpy as np
import pytest
from support import assert_same, small_ints

from tilec import tile
from tilec.tile import In, InOut, Out, f16, f32, i32

M, N, T = tile.dims("M N T")


def accesses(kernel, *arguments, **constants):
    ptx = kernel.compile(*arguments, target="sm_90a", **constants).asm
    return set(re.findall(r"(?:ld|st)\.global\.(\S+)", ptx))


@tile.kernel
def turn_runs(x: InOut[M, N], first: i32, count: i32, *, ORDER):
    """Reverses each run of `len(ORDER)` elements, which it loads and stores in that order."""
    for m, n in tile.grid(tile.tiles(M, 4), tile.tiles(count, 24)):
        places, loaded = first + len(ORDER) * n.index, ()
        for offset in ORDER:
            loaded += (x[m, places + offset],)
        for offset, value in zip(ORDER, loaded):
            x[m, places + (len(ORDER) - 1 - offset)] = value


@pytest.mark.parametrize("order", [(0, 1), (1, 0), (2, 0, 3, 1), (0, 1, 2)])
@pytest.mark.parametrize("first, count", [(0, 29), (-3, 50), (5, 100)])
def test_interleaved_accesses_touch_what_they_would_alone(run, rng, order, first, count):
    """The runs end within a tile, start before the tensor, or reach past it."""
    x, size = small_ints(rng, (6, 128)), len(order)
    padded = np.pad(x, ((0, 0), (8, 400)))
    runs = padded[:, 8 + first :][:, : size * count]
    runs[:] = runs.reshape(6, count, size)[:, :, ::-1].reshape(6, -1).copy()
    run(turn_runs, x, first, count, ORDER=order)
    assert_same(x, padded[:, 8:136])


def test_both_halves_of_pairs_move_sixteen_bytes_at_a_time():
    @tile.kernel
    def rotate(x: In[T, 8, 128], y: Out[T, 8, 128]):
        for t in tile.grid(T):
            y[t, :, 0::2], y[t, :, 1::2] = -x[t, :, 1::2], x[t, :, 0::2]

    assert accesses(rotate, *[tile.like((5, 8, 128), f16)] * 2) == {"v4.b32"}


def test_an_access_between_the_halves_keeps_them_apart(run, rng):
    @tile.kernel
    def chained(x: InOut[64], seen: Out[3, 32]):
        for _ in tile.grid(1):
            seen[0] = x[0::2]
            x[16:48] = tile.full(32, 7, x.dtype)
            seen[1] = x[1::2]
            x[0::2] = tile.full(32, 8, x.dtype)
            seen[2] = x[:32]
            x[1::2] = tile.full(32, 9, x.dtype)

    x, seen = small_ints(rng, 64), np.zeros((3, 32), np.float16)
    sevens = np.where((np.arange(64) >= 16) & (np.arange(64) < 48), 7, x)
    expected = np.stack([x[0::2], sevens[1::2], np.where(np.arange(32) % 2, sevens[:32], 8)])
    run(chained, x, seen)
    assert_same(seen, expected)
    assert_same(x, np.tile([8, 9], 32))


@tile.kernel
def noise(y: Out[M, N], *, FIRST):
    for m, n in tile.grid(M, tile.tiles(N, 512)):
        y[m, n] = tile.random(5, FIRST + m * N + n.index)


@pytest.mark.parametrize("first, blocks", [(0, 1), (-6, 2), (3, 4)])
def test_neighbours_share_a_block_of_random_bits(run, first, blocks):
    """A thread has four values, and a block takes at most 20 products."""
    y, one_by_one = np.zeros((2, 520), np.float32), np.zeros((1040, 1), np.float32)
    run(noise, y, FIRST=first)
    noise(one_by_one, FIRST=first)
    assert_same(y.ravel(), one_by_one.ravel())
    ptx = noise.with_options(warps=4).compile(tile.like((2, 520), f32), target="sm_90a", FIRST=first).asm
    assert 20 * (blocks - 1) < ptx.count("mul.wide.u32") <= 20 * blocks
