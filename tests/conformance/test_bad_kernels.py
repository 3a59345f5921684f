"""Kernels that must be refused, and how the refusal reads.

Each is defined inside `refused()`, since the error may come at decoration or at the first launch.
"""

import contextlib
import inspect
import re
from pathlib import Path

import numpy as np
import pytest
from conformance.common import ones
from ml_dtypes import bfloat16, float8_e4m3fn

from tilec import tile
from tilec.tile import In, InOut, Out, f32, i32

M, N = tile.dims("M N")


@pytest.fixture
def refused(request):
    """`with refused():` expects a CompileError that gives this file's name and then the test's marked line."""
    lines, first = inspect.getsourcelines(request.function)
    [line] = [first + i for i, text in enumerate(lines) if text.rstrip().endswith("# refused here")]

    @contextlib.contextmanager
    def expect(*words):
        with pytest.raises(tile.CompileError) as caught:
            yield
        message = str(caught.value)
        assert re.search(rf"{re.escape(Path(__file__).name)}\D+{line}(?!\d)", message), (
            f"expected line {line} in: {message}"
        )
        for word in words:
            assert word in message.replace(request.function.__name__, "")

    return expect


def test_two_spans_of_equal_capacity_do_not_meet(run, refused):
    with refused():

        @tile.kernel
        def kernel(x: In[N, N], y: Out[N, N]):
            for m, n in tile.grid(tile.tiles(N, 8), tile.tiles(N, 8)):
                y[m, n] = x[m, n] + x[n, m]  # refused here

        run(kernel, ones(8, 8), ones(8, 8))


def test_a_product_with_a_forgotten_transpose(run, refused):
    with refused():

        @tile.kernel
        def kernel(a: In[N, N], b: In[N, N], c: Out[N, N]):
            for m, n in tile.grid(tile.tiles(N, 16), tile.tiles(N, 16)):
                acc = tile.zeros((m, n), f32)
                for k in tile.tiles(N, 16):
                    acc += a[m, k] @ b[n, k]  # refused here
                c[m, n] = acc

        run(kernel, ones(16, 16), ones(16, 16), ones(16, 16))


def test_a_product_of_two_dtypes(run, refused):
    with refused():

        @tile.kernel
        def kernel(a: In[16, 16], b: In[16, 16], c: Out[16, 16]):
            for _ in tile.grid(1):
                c[:, :] = a[:, :] @ b[:, :]  # refused here

        run(kernel, ones(16, 16), ones(16, 16, dtype=bfloat16), ones(16, 16))


def test_slicing_a_bound_axis(run, refused):
    with refused("pad"):

        @tile.kernel
        def kernel(x: In[N], y: Out[4]):
            for n in tile.grid(tile.tiles(N, 8)):
                row = x[n]
                y[:] = row[:4]  # refused here

        run(kernel, ones(8), ones(4))


def test_a_colon_on_a_run_time_axis(run, refused):
    with refused():

        @tile.kernel
        def kernel(x: In[N], y: Out[1]):
            for _ in tile.grid(1):
                y[0] = x[:].sum()  # refused here

        run(kernel, ones(8), ones(1))


def test_a_negative_literal_index(run, refused):
    with refused():

        @tile.kernel
        def kernel(x: In[N], y: Out[1]):
            for _ in tile.grid(1):
                y[0] = x[-1]  # refused here

        run(kernel, ones(8), ones(1))


def test_reading_an_output(run, refused):
    with refused():

        @tile.kernel
        def kernel(x: In[N], y: Out[N]):
            for n in tile.grid(tile.tiles(N, 8)):
                y[n] += x[n]  # refused here

        run(kernel, ones(8), ones(8))


def test_writing_an_input_even_through_a_helper(run, refused):
    with refused():

        @tile.func
        def put(row, n, values):
            row[n] = values  # refused here

        @tile.kernel
        def kernel(x: In[M, N], y: InOut[N]):
            for n in tile.grid(tile.tiles(N, 8)):
                put(x.at[0, :], n, y[n])

        run(kernel, ones(2, 8), ones(8))


def test_an_atomic_on_a_plain_output(run, refused):
    with refused("InOut"):

        @tile.kernel
        def kernel(x: In[N], y: Out[N]):
            for n in tile.grid(tile.tiles(N, 8)):
                y.at[n].atomic_add(x[n])  # refused here

        run(kernel, ones(8), ones(8))


def test_arithmetic_on_a_storage_type(run, refused):
    with refused(".to"):

        @tile.kernel
        def kernel(x: In[N], y: Out[N]):
            for n in tile.grid(tile.tiles(N, 8)):
                y[n] = x[n] + x[n]  # refused here

        run(kernel, ones(8, dtype=float8_e4m3fn), ones(8, dtype=float8_e4m3fn))


@pytest.mark.parametrize(
    "source, target",
    [
        (np.float32, np.int32),
        (np.int32, np.float32),
        (np.int32, np.int8),
        (np.float32, float8_e4m3fn),
    ],
)
def test_a_store_that_needs_a_conversion(run, refused, source, target):
    with refused(".to"):

        @tile.kernel
        def kernel(x: In[N], y: Out[N]):
            for n in tile.grid(tile.tiles(N, 8)):
                y[n] = x[n]  # refused here

        run(kernel, ones(8, dtype=source), ones(8, dtype=target))


def test_a_tile_as_a_condition(run, refused):
    with refused():

        @tile.kernel
        def kernel(x: In[N], y: Out[N]):
            for n in tile.grid(tile.tiles(N, 8)):
                if x[n] > 0:  # refused here
                    y[n] = x[n]

        run(kernel, ones(8), ones(8))


def test_a_tile_size_from_a_run_time_value(run, refused):
    with refused():

        @tile.kernel
        def kernel(x: In[N], y: Out[1]):
            for _ in tile.grid(1):
                y[0] = (tile.zeros((N,), f32) + x[0]).sum()  # refused here

        run(kernel, ones(8), ones(1))


def test_an_error_in_a_branch_that_this_launch_does_not_take(run, refused):
    with refused():

        @tile.kernel
        def kernel(x: In[N], y: Out[1]):
            for _ in tile.grid(1):
                y[0] = x[0]
                if x[0] < 0:
                    x[0] = x[1]  # refused here

        run(kernel, ones(8), ones(1))


def test_a_variable_set_in_only_one_branch(run, refused):
    with refused():

        @tile.kernel
        def kernel(x: In[N], y: Out[1]):
            for _ in tile.grid(1):
                if x[0] > 0:
                    value = x[1]
                y[0] = value  # refused here

        run(kernel, ones(8), ones(1))


def test_a_variable_set_only_in_a_loop_that_may_not_run(run, refused):
    with refused():

        @tile.kernel
        def kernel(x: In[N], y: Out[1]):
            for _ in tile.grid(1):
                for i in range(N):
                    value = x[i]
                y[0] = value  # refused here

        run(kernel, ones(8), ones(1))


def test_a_dtype_that_changes_round_a_loop(run, refused):
    with refused():

        @tile.kernel
        def kernel(x: In[N], y: Out[1]):
            for _ in tile.grid(1):
                total = tile.zeros((), i32)
                for i in range(N):
                    total = total + x[i]  # refused here
                y[0] = total.to(f32)

        run(kernel, ones(8), ones(1))


def test_a_plain_axis_that_becomes_bound_round_a_loop(run, refused):
    with refused("pad"):

        @tile.kernel
        def kernel(x: In[N], y: Out[1]):
            for _ in tile.grid(1):
                total = tile.zeros((8,), f32)
                for n in tile.tiles(N, 8):
                    total += x[n]  # refused here
                y[0] = total.sum()

        run(kernel, ones(8), ones(1))


def test_a_loop_variable_after_its_loop(run, refused):
    with refused():

        @tile.kernel
        def kernel(y: Out[N]):
            for _ in tile.grid(1):
                i = 7
                for i in range(N):
                    y[i] = i
                y[0] = i  # refused here

        run(kernel, ones(3, dtype=np.int64))


def test_a_try_statement(run, refused):
    with refused():

        @tile.kernel
        def kernel(x: In[N], y: Out[N]):
            for n in tile.grid(tile.tiles(N, 8)):
                try:  # refused here
                    y[n] = x[n]
                except IndexError:
                    y[n] = -x[n]

        run(kernel, ones(8), ones(8))


def test_a_numpy_function_on_a_tile(run, refused):
    with refused():

        @tile.kernel
        def kernel(x: In[N], y: Out[N]):
            for n in tile.grid(tile.tiles(N, 8)):
                y[n] = np.exp(x[n])  # refused here

        run(kernel, ones(8), ones(8))


def test_recursion_on_a_run_time_value(run, refused):
    with refused():

        @tile.func
        def factorial(n):
            if n <= 1:
                return n
            return n * factorial(n - 1)  # refused here

        @tile.kernel
        def kernel(y: Out[1], n: i32):
            for _ in tile.grid(1):
                y[0] = factorial(n)

        run(kernel, ones(1, dtype=np.int32), 4)


def test_a_misspelt_name(run, refused):
    with refused():

        @tile.kernel
        def kernel(x: In[N], y: Out[N], *, SCALE=2):
            for n in tile.grid(tile.tiles(N, 8)):
                y[n] = x[n] * SCAEL  # refused here

        run(kernel, ones(8), ones(8))


def test_a_false_assertion_on_constants(run, refused):
    with refused():

        @tile.kernel
        def kernel(x: In[N], y: Out[N], *, BN=8):
            for n in tile.grid(tile.tiles(N, BN)):
                assert BN % 8 == 0  # refused here
                y[n] = x[n]

        run(kernel, ones(8), ones(8), BN=12)


def test_a_second_grid_loop(run, refused):
    with refused():

        @tile.kernel
        def kernel(x: InOut[N], y: Out[N]):
            for n in tile.grid(tile.tiles(N, 8)):
                x[n] = x[n] * 2
            for m in tile.grid(tile.tiles(N, 8)):  # refused here
                y[m] = x[m]

        run(kernel, ones(8), ones(8))


# In the next two the branch is never taken, so an engine that wrongly accepts the kernel fails fast.


def test_a_tile_too_large_for_any_chip(run, refused):
    with refused():

        @tile.kernel
        def kernel(x: In[N], y: Out[1]):
            for _ in tile.grid(1):
                if x[0] < 0:
                    y[0] = x[tile.span(0, N, 2**30)].sum()  # refused here

        run(kernel, ones(8), ones(1))


def test_a_loop_too_long_to_unroll(run, refused):
    with refused():

        @tile.kernel
        def kernel(x: In[N], y: Out[N]):
            for _ in tile.grid(1):
                if x[0] < 0:
                    for i in tile.static_range(10**7):  # refused here
                        y[i] = x[i]

        run(kernel, ones(8), ones(8))
