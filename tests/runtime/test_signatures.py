"""Signatures under string annotations, and the values that a call gives them."""

from __future__ import annotations

import math
import re

import numpy as np
import pytest

from tilec import tile
from tilec.tile import In, Out, bf16, bool_, f16, f32, f64, i8, i32, u64

M, N = tile.dims("M N")
GROUP = tile.dims("GROUP", static=True)


@tile.kernel
def scaled(x: In[N], y: Out[N], scale: f32 = 2.0, bias: In[()] | None = None, *, BN=8, EXTRA=None):
    tile.require(scale != 0)
    for n in tile.grid(tile.tiles(N, BN)):
        y[n] = x[n] * scale if bias is None else x[n] * scale + bias[()]


def ones(*shape):
    return np.ones(shape, np.float32)


def test_an_annotation_may_name_a_local_that_the_body_never_uses():
    rows, dtype = tile.dims("ROWS"), i32

    def make():
        @tile.kernel
        def first(y: Out[rows - 1, dtype]):
            for _ in tile.grid(1):
                y[0] = y.shape[0].to(i32)

        return first

    y = np.zeros(5, np.int32)
    make()(y)
    assert y[0] == 5


def test_defaults_and_keywords_work_as_in_python():
    y = ones(3)
    scaled(ones(3), y)
    assert (y == 2).all()
    scaled(y=y, x=ones(3), bias=ones(), BN=np.int64(4))
    assert (y == 3).all()


@pytest.mark.parametrize(
    "args, keywords, words",
    [
        ((), {}, "`y` of scaled is missing"),
        ((ones(3), 1.0, None, 8), {}, "5 positional"),
        ((ones(3),), {"x": ones(3)}, "`x` of scaled was given twice"),
        ((ones(3), 1.0, None), {"x": ones(3)}, "`x` of scaled was given twice"),
        ((ones(3),), {"BNN": 4}, "did you mean `BN`"),
        ((ones(3),), {"stages": 4}, "with_options(stages="),
        ((ones(3),), {"EXTRA": (1, [2])}, "`EXTRA` cannot be list"),
        ((ones(3),), {"EXTRA": lambda x: x}, "@tile.func"),
        ((ones(3), 0.0), {}, "`scale != 0`, but scale = 0.0"),
    ],
)
def test_a_bad_call_is_explained(args, keywords, words):
    scaled(ones(3), ones(3))
    with pytest.raises(tile.ArgumentError, match=re.escape(words)):
        scaled(ones(3), *args, **keywords)


def keeper(dtype):
    @tile.kernel
    def keep(y: Out[1], value: dtype):
        for _ in tile.grid(1):
            y[0] = value

    return keep


@pytest.mark.parametrize(
    "dtype, value",
    [(i8, -128), (u64, 2**64 - 1), (bool_, True), (f16, 0.1), (bf16, np.float32(3.3)), (f32, -math.inf), (f64, 3)],
)
def test_a_scalar_arrives_in_its_dtype(run, dtype, value):
    y = np.zeros(1, dtype.numpy)
    run(keeper(dtype), y, value)
    assert y[0] == dtype.numpy.type(value)


@pytest.mark.parametrize(
    "dtype, value",
    [(i8, 128), (u64, -1), (bool_, 2), (i32, 1.0), (f16, 1e5), (f32, 1e39), (f64, 10**400), (f32, "1"), (f32, ones(1))],
    ids=lambda x: str(x)[:8],
)
def test_a_scalar_that_does_not_fit_is_refused(dtype, value):
    with pytest.raises(tile.ArgumentError, match="`value`"):
        keeper(dtype)(np.zeros(1, dtype.numpy), value)


def test_a_static_dim_may_come_from_its_constant():
    @tile.kernel
    def firsts(x: In[N], y: Out[tile.cdiv(N, GROUP)], *, GROUP=tile.tune(4, 2)):
        for i in tile.grid(tile.cdiv(N, GROUP)):
            y[i] = x[i * GROUP]

    x, y = np.arange(9, dtype=np.float32), ones(3)
    firsts(x, y)
    assert y.tolist() == [0, 4, 8]
    with pytest.raises(tile.ArgumentError, match=r"`y`.*must be 5 \(N = 9 from `x`, GROUP = 2"):
        firsts(x, y, GROUP=2)


@pytest.mark.parametrize(
    "parameters, words",
    [
        ("x", "neither a tensor nor a scalar"),
        ("x: int", "neither a tensor nor a scalar"),
        ("*x: In[N]", "not allowed"),
        ("x: In[N / 2]", "`//`"),
        ("x: In[2.5]", "not a size"),
        ("x: In[-1]", "negative"),
        ("x: In[f32, N]", "not a size"),
        ("x: In[N // 2]", "nothing gives the dim `N`"),
        ("x: In[UNKNOWN]", "UNKNOWN"),
        ("x: In[N], y: In[tile.dims('N', static=True)]", "both static and run-time"),
        ("x: In[N], *, N=3", "both a run-time dim and a constant"),
        ("x: In[N], s: tile.e4m3", "storage type"),
    ],
)
def test_a_bad_signature_is_refused_at_its_line(tmp_path, parameters, words):
    path = tmp_path / "bad.py"
    path.write_text(f"@tile.kernel\ndef bad(\n    {parameters},\n): pass")
    with pytest.raises(tile.CompileError, match=r"(?s)bad\.py:3: .*" + re.escape(words)):
        exec(compile(path.read_text(), path, "exec"), dict(globals()))


@pytest.mark.parametrize(
    "pin", [{"stages": 0}, {"warps": 33}, {"cluster": 2.0}, {"stages": True}, {"schedule": "x"}, {"fast_accumulate": 1}]
)
def test_a_bad_option_is_named(pin):
    with pytest.raises(tile.ArgumentError, match=next(iter(pin))):
        scaled.with_options(**pin)


def test_options_add_up_on_copies():
    pinned = scaled.with_options(stages=2).with_options(warps=4)
    assert pinned.options.pinned() == {"stages": 2, "warps": 4} and not scaled.options.pinned()


def test_a_new_size_compiles_nothing_new():
    def compiled(size, **constants):
        return scaled.compile(tile.like(size, f32), tile.like(size, f32), **constants)

    assert compiled(64) is compiled(4096) is compiled(2**30, BN=8) and compiled(63) is compiled(5)
    assert len({id(c) for c in (compiled(64), compiled(63), compiled(2**30 + 4), compiled(64, BN=16))}) == 4


def test_a_remembered_launch_is_still_checked_for_overlap():
    memory = ones(16)
    scaled(memory[:8], memory[8:])
    with pytest.raises(tile.ArgumentError, match="shares elements with `x`"):
        scaled(memory[:8], memory[4:12])


@pytest.mark.parametrize("kind", [float, np.float32])
def test_the_two_zeros_are_different_constants(kind):
    @tile.kernel
    def fill(y: Out[1], *, VALUE):
        for _ in tile.grid(1):
            y[0] = VALUE

    y = ones(1)
    for value in 0.0, -0.0:
        fill(y, VALUE=kind(value))
        assert np.signbit(y[0]) == np.signbit(value)
