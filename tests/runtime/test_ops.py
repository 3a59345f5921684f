"""Host functions that launch several kernels."""

import numpy as np
import pytest

from tilec import tile
from tilec.tile import In, Out, f32

N = tile.dims("N")


@tile.kernel
def shifted(x: In[N], y: Out[N], by: f32):
    for n in tile.grid(tile.tiles(N, 8)):
        y[n] = x[n] + by


@tile.op
def repeated(x: In[N], y: Out[N], by: f32, *, TIMES=2):
    tile.require(N % 2 == 0)
    for _ in range(TIMES - 1 if N > 2 else 0):
        work = tile.scratch((N,), x.dtype)
        shifted(x, work, by)
        x = work
    shifted(x, y, by)


@tile.op
def nested(x: In[N], y: Out[N]):
    work = tile.scratch(N, f32)
    repeated(x, work, 1.0)
    shifted.with_options(warps=1)(work, y, 10.0)


def zeros(size):
    return np.zeros(size, np.float32)


@pytest.mark.parametrize("size, expected", [(2, 1), (20, 3)])
def test_an_op_branches_on_its_dims(run, size, expected):
    y = zeros(size)
    run(repeated, zeros(size), y, 1.0, TIMES=3)
    assert (y == expected).all()


def test_an_op_launches_other_ops(run):
    y = zeros(4)
    run(nested, zeros(4), y)
    assert (y == 12).all()


def test_dims_in_a_closure_are_ints_too():
    rows, seen = tile.dims("ROWS"), []

    @tile.op
    def look(x: In[2 * rows]):
        seen.append([rows + i for i in range(2)])

    look(zeros(6))
    assert seen == [[3, 4]]


def test_an_op_is_checked_like_a_kernel():
    x = zeros(4)
    for arguments, words in ((x, x), "shares elements"), ((x, zeros(6)), "`y`"), ((zeros(3), zeros(3)), "N % 2 == 0"):
        with pytest.raises(tile.ArgumentError, match=words):
            repeated(*arguments, 1.0)
    with pytest.raises(tile.ArgumentError, match="only in the body"):
        tile.scratch(4, f32)


def test_compiling_an_op_runs_nothing_and_its_pins_yield_to_a_kernels_own():
    x, y = zeros(4), zeros(4)
    compiled = nested.with_options(warps=2).compile(x, y)
    assert [kernel.plan.threads for kernel in compiled.kernels] == [64, 64, 32] and not y.any()
    assert len(nested.compile(*[tile.like(4, f32)] * 2).kernels) == 3
