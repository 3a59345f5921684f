"""Python inside a kernel: control flow, constants, helpers and captured values."""

from __future__ import annotations

import linecache
import math
import types
from collections import namedtuple

import numpy as np
import pytest
from support import assert_same, poisoned

from tilec import tile
from tilec.tile import In, Out, bf16, f16, f32, i32, i64

M, N = tile.dims("M N")
D = tile.dims("D", static=True)
HALF_D, TWICE_N = D // 2, 2 * N


def ints(*values):
    return np.array(values, np.int32)


def test_a_literal_adopts_the_type_and_shape_that_it_later_gets(run):
    @tile.kernel
    def totals(x: In[M, N], y: Out[N], count: Out[2]):
        for n in tile.grid(tile.tiles(N, 4)):
            total, top, trips, weight, previous, older = 0.0, -math.inf, 0, 1, 0, 0
            for i in range(M):
                for _ in range(2):
                    total += x[i, n]
                    trips += 1
                top, weight = max(top, x[i, 0].to(bf16)), weight / 2
                older, previous = previous, x[i, 1]
            assert (total.dtype, total.shape, top.dtype, trips.dtype, weight.dtype) == (f16, (n,), bf16, i64, f32)
            assert older.dtype == f16
            y[n], count[0], count[1] = total + top + older, trips.to(f32), weight

    y, count = poisoned(3), poisoned(2)
    run(totals, np.float16([[1, 2, 3], [4, 5, 6]]), y, count)
    assert_same(y, [16, 20, 24])
    assert_same(count, [4, 0.25])


def test_a_plain_accumulator_adopts_the_spans_of_the_grid(run):
    @tile.kernel
    def total(x: In[M, N], y: Out[1]):
        for n in tile.grid(tile.tiles(N, 4)):
            acc = tile.zeros((4,), i32)
            for i in range(M):
                acc += x[i, n] + 1
            y[0] = acc.sum()

    y = poisoned(1, np.int32)
    run(total, ints([1, 2, 3], [4, 5, 6]), y)
    assert_same(y, [27])


def test_a_constant_that_a_loop_does_not_change_stays_a_constant(run):
    @tile.kernel
    def sums(x: In[N], y: Out[1], *, WIDE=False):
        for _ in tile.grid(1):
            size, state, previous = 2, (3, 0), -1
            for _ in range(N):
                if WIDE:
                    size = 8
                state = state[0], state[1] + tile.arange(size).sum() + tile.arange(state[0]).sum()
            for i in range(N):
                state, previous = (state[0], state[1] + x[previous]), i
            y[0] = state[1] + tile.arange(size + state[0]).sum()

    y = poisoned(1, np.int32)
    run(sums, ints(100, 200, 400), y)
    assert_same(y, [12 + 300 + 10])


def test_a_name_may_be_reused_with_another_type_if_it_does_not_live_across(run):
    @tile.kernel
    def reuse(x: In[N], y: Out[N]):
        for _ in tile.grid(1):
            t = x[0].to(f16)
            for n in tile.tiles(N, 2):
                t = x[n]
                if n.start == 2:
                    t = t.to(f32)
                    continue
                y[n] = t

    y = poisoned(5, np.int32)
    run(reuse, ints(1, 2, 3, 4, 5), y)
    assert_same(y, [1, 2, -77, -77, 5])


def test_a_loop_that_surely_runs_sets_its_variables(run):
    @tile.kernel
    def search(x: In[N], y: Out[2]):
        for _ in tile.grid(1):
            for j in range(2):
                last = x[j]
            i = 0
            while True:
                value = x[i]
                if value > 5:
                    break
                i += 1
            y[0], y[1] = last, value

    y = poisoned(2, np.int32)
    run(search, ints(1, 2, 9, 7), y)
    assert_same(y, [2, 9])


def test_a_while_on_constants_is_unrolled_if_it_is_short(run):
    @tile.kernel
    def fold(x: In[8], y: Out[3]):
        for _ in tile.grid(1):
            v, width = x[:], 8
            while width > 1:
                width //= 2
                v = v[:width] + v[width:]
            i, total = 0, 0
            while i < 300:
                total += x[i - 1] + x[i - 2]
                i += 1
            y[0], y[1], y[2] = v[0], total, tile.arange(width + 2).sum()

    y = poisoned(3, np.int32)
    run(fold, np.arange(8, dtype=np.int32), y)
    assert_same(y, [28, 56, 3])


def test_an_unrolled_loop_may_be_left_at_run_time(run):
    @tile.kernel
    def weigh(x: In[M, 4], y: Out[M]):
        for row in tile.grid(M):
            total = tile.zeros((2,), i32)
            for i, weight in zip(tile.static_range(4), (1, 10, 100, 1000)):
                if x[row, i] < 0:
                    continue
                if x[row, i] == 0:
                    break
                total += x[row, :][i] * weight
            y[row] = total[1]

    y = poisoned(2, np.int32)
    run(weigh, ints([1, -1, 2, 3], [4, 5, 0, 6]), y)
    assert_same(y, [3201, 54])


@pytest.mark.parametrize(
    "start, stop, step",
    [(-(2**63), 2**63 - 1, 2**62), (2**63 - 1, -(2**63), -(2**63)), (5, -(2**63), 1), (-5, 2**63 - 1, -1), (0, 7, 3)],
)
def test_a_range_with_64_bit_bounds_does_not_wrap(run, start, stop, step):
    @tile.kernel
    def walk(y: Out[3, i64], start: i64, stop: i64, step: i64, *, STEP):
        for _ in tile.grid(1):
            y[0], y[1] = len(range(start, stop, step)), len(range(start, stop, STEP))
            y[2] = 0
            for i in range(start, stop, step):
                y[2] = i

    y, expected = poisoned(3, np.int64), range(start, stop, step)
    run(walk, y, start, stop, step, STEP=step)
    assert y.tolist() == [len(expected), len(expected), expected[-1] if expected else 0]


def test_builtins_on_run_time_values(run):
    @tile.kernel
    def apply(x: In[N], y: Out[8], a: i32, f: f32):
        for _ in tile.grid(1):
            y[0], y[1], y[2], y[3] = min(a, 3, N), max((a, -9)), abs(a), int(f) + int(math.pi)
            y[4], y[5] = sum(divmod(a, 2)), (a in (1, -7)) + len(tile.tiles(N, 2))
            digits = 0
            for trip, n in enumerate(reversed(tile.tiles(N, 2))):
                digits = digits * 100 + x[n].sum() + trip
            y[6], y[7] = digits, int(float(a) / 2)

    y = poisoned(8, np.int32)
    run(apply, ints(1, 2, 3, 4, 5), y, -7, -2.9)
    assert_same(y, [-7, -7, 7, 1, -3, 4, 50805, -3])


Shape = namedtuple("Shape", "rows columns")


def test_python_computes_with_constants_and_dims_in_globals(run):
    shape, table = Shape(2, 3), {"relu": [5, 6]}

    @tile.kernel
    def constants(x: In[N, D], y: Out[5], *, KIND="relu"):
        for _ in tile.grid(1):
            first, *rest = [2**i for i in range(4) if i != 1]
            y[0], y[1] = first + sum(rest), shape.columns * table[KIND][-1]
            y[2], y[3], y[4] = tile.arange(HALF_D).sum(), TWICE_N, D.bit_length() + int(np.sqrt(16)) + len(KIND.upper())

    y = poisoned(5, np.int32)
    run(constants, np.zeros((3, 8), np.int8), y)
    assert_same(y, [13, 18, 6, 6, 12])


@tile.func
def power(x, n, *, start=1):
    return start if n == 0 else x * power(x, n - 1, start=start)


@tile.func
def window(x, start, size=2):
    n = tile.span(start, x.shape[0], size)
    return x, n, (x[n], "done")


def test_helpers_recurse_on_constants_and_return_anything(run):
    @tile.kernel
    def apply(x: In[N], y: Out[2]):
        for _ in tile.grid(1):
            tensor, n, (values, word) = window(x, 1)
            assert word == "done"
            y[0], y[1] = power(x[0], 100, start=3), (values + tensor[n - 1]).sum()

    y = poisoned(2, np.int32)
    run(apply, ints(-1, 10, 100), y)
    assert_same(y, [3, 119])


def test_a_helper_may_return_tiles_from_a_loop_that_only_a_return_leaves(run):
    @tile.func
    def first_positive_row(x):
        i = 0
        while True:
            if x[i, 0] > 0:
                return x[i], i
            i += 1

    @tile.kernel
    def search(x: In[M, 2], y: Out[2]):
        for _ in tile.grid(1):
            row, i = first_positive_row(x)
            y[:] = row + 10 * i

    y = poisoned(2, np.int32)
    run(search, ints([0, 1], [-1, 2], [3, 4]), y)
    assert_same(y, [23, 24])


CELL = """\
if True:
    @tile.kernel
    def kernel(y: tile.Out[1]):
        '''A docstring
that is not indented.'''
# Nor is this comment.
        for _ in tile.grid(1):
            y[0] = 5
"""


def test_a_kernel_in_a_notebook_cell(run, monkeypatch):
    monkeypatch.setitem(linecache.cache, "<cell 1>", (len(CELL), None, CELL.splitlines(True), "<cell 1>"))
    module, y = {"tile": tile}, poisoned(1)
    exec(compile(CELL, "<cell 1>", "exec"), module)
    run(module["kernel"], y)
    assert y[0] == 5


def test_a_kernel_without_source_is_refused():
    module = {"tile": tile}
    exec(compile(CELL, "<nowhere>", "exec"), module)
    with pytest.raises(tile.CompileError, match="source of `kernel`"):
        module["kernel"](poisoned(1))


def test_editing_a_file_does_not_change_a_kernel_that_was_defined_from_it(tmp_path):
    path, module, y = tmp_path / "edited.py", {"tile": tile}, poisoned(1)
    path.write_text(CELL)
    exec(compile(CELL, str(path), "exec"), module)
    path.write_text(CELL.replace("= 5", "= 600"))
    linecache.checkcache()
    module["kernel"](y)
    assert y[0] == 5


def test_every_kind_of_captured_value_is_watched():
    module, items, nested, array = types.ModuleType("settings"), [1], {"a": [1]}, np.ones(2, np.int64)
    module.value, module.deep, settings, step = 1, 1, types.SimpleNamespace(value=1), 1

    def computed():
        return step + module.deep

    @tile.func
    def helper():
        return 1

    @tile.func
    def other_body():
        return 2

    @tile.kernel
    def total(y: Out[1]):
        for _ in tile.grid(1):
            y[0] = module.value + items[-1] + nested["a"][0] + array[1] + settings.value + computed() + helper()

    def result():
        y = poisoned(1)
        total(y)
        return y[0]

    assert result() == 8
    changes = [
        lambda: setattr(module, "value", 2),
        lambda: items.append(2),
        lambda: nested["a"].insert(0, 2),
        lambda: nested.update(a=[3]),
        lambda: array.fill(2),
        lambda: setattr(settings, "value", 2),
        lambda: setattr(module, "deep", 2),
        lambda: setattr(helper.function, "__code__", other_body.function.__code__),
    ]
    for expected, change in enumerate(changes, 9):
        change()
        assert result() == expected
    step = 2
    assert result() == 17


def test_a_helper_cannot_be_called_outside_a_kernel():
    for call in (lambda: power(2, 2), lambda: tile.zeros(4, f32)):
        with pytest.raises(tile.CompileError, match="inside a kernel"):
            call()
