"""Launches that must be refused before anything is written."""

import contextlib

import numpy as np
import pytest
from conformance.common import ones
from numpy.lib.stride_tricks import as_strided
from support import assert_same, poisoned

from tilec import tile
from tilec.tile import In, Out, f32

M, N = tile.dims("M N")


@tile.kernel
def add(left: In[M, 4, f32], right: In[M, 4], result: Out[M, 4], *, ROWS=2):
    for m in tile.grid(tile.tiles(M, ROWS)):
        result[m] = left[m] + right[m]


@contextlib.contextmanager
def bad_launch(name, output, error=tile.ArgumentError):
    before = output.copy()
    with pytest.raises(error, match=rf"\b{name}\b"):
        yield
    assert_same(output, before)


@pytest.mark.parametrize(
    "name, left, right",
    [
        pytest.param("left", ones(12), ones(3, 4), id="too few axes"),
        pytest.param("right", ones(3, 4), ones(3, 4, 1), id="too many axes"),
        pytest.param("right", ones(3, 4), ones(3, 5), id="a fixed size"),
        pytest.param("right", ones(3, 4), ones(2, 4), id="a dim with two values"),
        pytest.param("right", ones(3, 4), ones(1, 4), id="arguments do not broadcast"),
        pytest.param("left", ones(3, 4, dtype=np.float16), ones(3, 4), id="a declared dtype"),
        pytest.param("right", ones(3, 4), [[1.0] * 4] * 3, id="a list"),
        pytest.param("right", ones(3, 4), None, id="None for a required tensor"),
    ],
)
def test_an_argument_must_fit_the_signature(run, name, left, right):
    result = poisoned((3, 4))
    with bad_launch(name, result):
        run(add, left, right, result)


def test_a_good_launch_does_not_excuse_the_next(run):
    result = poisoned((3, 4))
    run(add, ones(3, 4), ones(3, 4), result)
    with bad_launch("right", result):
        run(add, 5 * ones(3, 4), ones(2, 4), result)


def test_an_empty_grid_is_still_checked(run):
    result = poisoned((3, 4))
    with bad_launch("result", result):
        run(add, ones(0, 4), ones(0, 4), result)


def test_a_computed_size_must_come_out_exactly(run):
    @tile.kernel
    def first_half(pairs: In[2 * N], y: Out[N]):
        for n in tile.grid(tile.tiles(N, 4)):
            y[n] = pairs[n]

    y = poisoned(3)
    with bad_launch("pairs", y):
        run(first_half, ones(7), y)


def test_require_is_checked_on_every_launch(run):
    @tile.kernel
    def whole_tiles(x: In[N], y: Out[N]):
        tile.require(N % 4 == 0)
        for n in tile.grid(tile.tiles(N, 4)):
            y[n] = x[n]

    run(whole_tiles, ones(8), poisoned(8))
    y = poisoned(6)
    with pytest.raises(tile.ArgumentError):
        run(whole_tiles, ones(6), y)
    assert np.isnan(y).all()


def test_an_output_must_be_writable(run, engine):
    if engine.startswith(("cuda", "hip")):
        pytest.skip("PyTorch has no read-only tensors")
    result = poisoned((3, 4))
    result.flags.writeable = False
    with bad_launch("result", result):
        run(add, ones(3, 4), ones(3, 4), result)


@pytest.mark.parametrize("row_stride", [0, 3])
def test_an_output_must_not_overlap_itself(run, row_stride):
    memory = poisoned(12)
    with bad_launch("result", memory):
        run(add, ones(3, 4), ones(3, 4), as_strided(memory, (3, 4), (4 * row_stride, 4)))


@pytest.mark.parametrize("start", [0, 11], ids=["every element", "one element"])
def test_an_output_must_not_share_an_element_with_an_input(run, start):
    memory = ones(24)
    with bad_launch("result", memory):
        run(add, ones(3, 4), memory[:12].reshape(3, 4), memory[start : start + 12].reshape(3, 4))


@pytest.mark.parametrize(
    "source, target", [(np.s_[:4], np.s_[4:]), (np.s_[0::2], np.s_[1::2])], ids=["halves", "interleaved"]
)
def test_repeated_inputs_and_disjoint_views_are_accepted(run, source, target):
    memory = ones(3, 8)
    run(add, memory[:, source], memory[:, source], memory[:, target])
    assert (memory[:, source] == 1).all() and (memory[:, target] == 2).all()


def test_a_misspelt_constant_is_refused(run):
    result = poisoned((3, 4))
    with bad_launch("ROWZ", result, tile.Error):
        run(add, ones(3, 4), ones(3, 4), result, ROWZ=4)


def test_a_misspelt_option_is_refused(run):
    result = poisoned((3, 4))
    with bad_launch("stagse", result, tile.Error):
        run(add.with_options(stagse=2), ones(3, 4), ones(3, 4), result)
