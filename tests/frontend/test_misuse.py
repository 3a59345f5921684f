"""Any function, method or operator on any operands gives valid IR or a CompileError, never a traceback."""

# ruff: noqa: SIM905
import random
import re

import numpy as np
import pytest

from tilec import language, tile
from tilec.frontend.build import build
from tilec.ir.verifier import verify
from tilec.language.members import TILE_METHODS
from tilec.language.signature import define
from tilec.language.specialisation import specialise, tensor_type

SOURCE = """
@tile.func
def add(a, b):
    return a + b

def kernel(x: tile.InOut[N, 4], k: tile.InOut[N], flag: tile.bool_):
    for n in tile.grid(tile.tiles(N, 4)):
        v, w, c, t = x[n, :], k[n], 1 if flag else 2, x[0]
        {statement}
"""
OPERANDS = (
    "v v w w t t n c c x k N flag 0 1 1 -1 2 4 2.5 True None () (1,) (0,1) (n,4) (v,v) (v,w) [t,t] 'a' f32 tile.i8 "
    "tile.e4m3 tile.e8m0 tile.u4 tile.bool_ v.T (v>0) v.to(tile.e4m3) w.to(tile.u64) w.to(tile.u4) t[0] t[:0] 2**70 "
    "10**400 1e300 x.at[n] x.at[0] x.at add range(3) range(N) tile.tiles(N,2) tile.grid(1) tile.segments v.sum "
    "np.arange(4) ... {1:2} slice(1) 1j tile.arange(4) (n+1)"
).split()
CALLS = [
    *(f"tile.{name}" for name in language.__all__),
    *(f"{owner}.{name}" for name in TILE_METHODS for owner in ("v", "t", "c")),
    *(f"{owner}.{name}" for name in ("load", "store", "atomic_add", "atomic_cas") for owner in ("x.at[n]", "k.at[w]")),
    *"min max abs len int float bool sum pow divmod range enumerate zip reversed tuple isinstance slice".split(),
    *"add np.exp round sorted tile.tiles(N,2).part tile.float_type tile.dims".split(),
]
FORMS = [
    *(f"r = ? {op} ?" for op in "+ - * / // % ** << & @ < == is in and or".split()),
    *"r = -?; r = ~?; r = not ?; r = (?)[?]; r = (?)[?, ?]; r = (?)[?:?]; (?)[?] = ?; x[?, ?] += ?; a, b = ?".split(
        "; "
    ),
    *"r = ? if flag else ?; r = x.at[?, ?][?]; r = (?).shape; r = (?).T; r = (?).stop; assert ?, ?; r = (?)(?)".split(
        "; "
    ),
    *'for i in ?: r = i; r = (*?, ?); r = f"{(?)}"; r = add(**?); r = [i for i in ?]; r = ? < ? < ?'.split("; "),
    "r = ?\n        if flag: r = ?\n        r = r",
    "r = ?\n        for i in range(N): r = ?\n        r = r",
    "r = ?\n        while k[0] > 0: r = r + ?\n        r = r",
]


def statement(rng):
    form = rng.choice(FORMS) if rng.random() < 0.4 else f"r = {rng.choice(CALLS)}({', '.join('?' * rng.randrange(5))})"
    return re.sub(r"\?", lambda _: rng.choice(OPERANDS), form)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, 40))])
def test_no_misuse_reaches_the_compilers_insides(tmp_path, seed):
    rng, accepted = random.Random(seed), 0
    tensors = {
        "x": tensor_type(tile.f32, "inout", (8, 4), (4, 1), 0),
        "k": tensor_type(tile.i32, "inout", (8,), (1,), 0),
    }
    for number in range(400):
        line, path = statement(rng), tmp_path / f"case{number}.py"
        path.write_text(SOURCE.format(statement=line))
        module = {"tile": tile, "np": np, "f32": tile.f32, "N": tile.dims("N")}
        exec(compile(path.read_text(), str(path), "exec"), module)
        definition = define(module["kernel"])
        try:
            verify(build(definition, specialise(definition, {}, {"N": 8}, tensors)).kernel)
            accepted += 1
        except tile.CompileError as error:
            assert error.location.file == str(path) and error.hint, line
        except tile.ArgumentError:
            assert "require" in line
        except Exception as error:
            raise AssertionError(line) from error
    assert accepted > 20


def test_an_array_is_no_size():
    with pytest.raises(tile.CompileError, match="is not a size"):
        tile.In[np.arange(4)]
    with pytest.raises(tile.ArgumentError, match="must be an int"):
        tile.packed(np.zeros(8, np.uint8), tile.i4, np.arange(4))
