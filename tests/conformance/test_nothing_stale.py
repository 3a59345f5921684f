"""What must never be served from a stale cache."""

import numpy as np
from support import poisoned

from tilec import tile
from tilec.tile import In, Out, i32

STEP = 3


@tile.func
def advance(x):
    return x + STEP


@tile.kernel
def advanced(x: In[1], y: Out[1]):
    for _ in tile.grid(1):
        y[0] = advance(x[0])


def result_for(run, kernel, value, **constants):
    y = poisoned(1, np.int32)
    run(kernel, np.array([value], np.int32), y, **constants)
    return y[0]


def test_a_changed_global_takes_effect(run, monkeypatch):
    assert result_for(run, advanced, 10) == 13
    monkeypatch.setitem(globals(), "STEP", 8)
    assert result_for(run, advanced, 10) == 18


def test_a_replaced_helper_takes_effect(run, monkeypatch):
    @tile.func
    def advance(x):
        return x * STEP

    assert result_for(run, advanced, 10) == 13
    monkeypatch.setitem(globals(), "advance", advance)
    assert result_for(run, advanced, 10) == 30


def test_a_changed_closure_value_takes_effect(run):
    step = 3

    @tile.kernel
    def kernel(x: In[1], y: Out[1]):
        for _ in tile.grid(1):
            y[0] = x[0] + step

    assert result_for(run, kernel, 10) == 13
    step = 8
    assert result_for(run, kernel, 10) == 18


def test_an_edited_helper_takes_effect_under_the_same_name_file_and_line(run, tmp_path):
    path = tmp_path / "edited.py"
    for body, expected in ("x + 3", 13), ("x * 2 + 8", 28):
        path.write_text(f"@tile.func\ndef helper(x):\n    return {body}\n")
        module = {"__name__": "edited", "__file__": str(path), "tile": tile}
        exec(compile(path.read_text(), str(path), "exec"), module)

        @tile.kernel
        def kernel(x: In[1], y: Out[1], *, fn=None):
            for _ in tile.grid(1):
                y[0] = fn(x[0])

        assert result_for(run, kernel, 10, fn=module["helper"]) == expected


def test_equal_constants_of_different_types_are_different_kernels(run):
    @tile.kernel
    def kernel(x: In[1], y: Out[1], *, ONE=1):
        for _ in tile.grid(1):
            y[0] = (x[0] * ONE).to(i32)

    assert result_for(run, kernel, 2**24 + 1, ONE=1) == 2**24 + 1
    assert result_for(run, kernel, 2**24 + 1, ONE=1.0) == 2**24
