"""What follows a loop of products: its loads start early, and its stores do not wait for each other."""

import re

import numpy as np
import pytest
from ml_dtypes import bfloat16
from support import assert_same, poisoned, small_ints, wide

from tilec import tile
from tilec.compiler import compile_kernel
from tilec.ir.parser import parse_kernel
from tilec.options import Options
from tilec.tile import In, Out, bf16, f32

M, N, K = tile.dims("M N K")


@tile.kernel
def affine(
    a: In[M, K], b: In[K, N], r: In[M, N], bias: In[N], parts: In[M, 16], c: Out[M, N], d: Out[M, N], *, BM=128, BN=256
):
    for m, n in tile.grid(tile.tiles(M, BM), tile.tiles(N, BN)):
        acc = tile.zeros((m, n), f32)
        for k in tile.tiles(K, 64):
            acc += a[m, k] @ b[k, n]
        z = (acc * parts[m, :].sum(1, keepdims=True) + r[m, n].to(f32) + bias[n].to(f32)).to(c.dtype)
        c[m, n] = z
        d[m, n] = -z.to(f32)


def compiled_affine(kernel=affine, **constants):
    x = tile.like((4096, 4096), bf16)
    small = tile.like((4096,), bf16), tile.like((4096, 16), f32)
    return kernel.compile(x, x, x, *small, x, x, target="sm_90a", **constants)


def test_a_plain_epilogue_waits_for_no_load_and_costs_the_ring_no_slot():
    compiled = compiled_affine()
    text, after = str(compiled.explain()), compiled.asm.rpartition("wgmma.mma_async")[2]
    assert "r comes by TMA into 32768 bytes of a slot that it borrows" in text and "a comes by TMA into 4 slots" in text
    assert "parts is loaded before the loop" in text and "changes layout" not in text
    assert "ld.global" not in after and "cvt.rn.bf16.f32" not in after
    assert re.findall(r"wait_group\.read (\d)", after) == ["1"] * 8 + ["0"]
    assert not compiled.assembly.warnings and compiled.assembly.spill_bytes == 0
    again = compile_kernel(parse_kernel(compiled.stages["epilogues"]), compiled.target, Options(), "epilogues")
    assert again.asm == compiled.asm


def test_groups_that_take_turns_borrow_nothing():
    text = str(compiled_affine(affine.with_options(warps=4), BN=128).explain())
    assert "take the programs in turn" in text and "borrows" not in text


@pytest.mark.parametrize(
    "shape, options, constants, stream",
    [
        ((264, 520, 136), {}, {}, bfloat16),
        pytest.param((264, 264, 0), {}, {}, bfloat16, marks=pytest.mark.long),
        pytest.param((264, 264, 64), {"stages": 1, "cluster": 1}, {}, np.float32, marks=pytest.mark.long),
        pytest.param((40, 392, 328), {}, {"BM": 16, "BN": 128}, np.float32, marks=pytest.mark.long),
        pytest.param((200, 200, 72), {}, {"BM": 80, "BN": 88}, np.float32, marks=pytest.mark.long),
    ],
    ids=str,
)
def test_borrowed_slots_keep_their_order_from_program_to_program(run, rng, shape, options, constants, stream):
    m, n, k = shape
    a, b, r, bias = (small_ints(rng, each) for each in ((m, k), (k, n), (m, n), n))
    parts, c, d = small_ints(rng, (m, 16), np.float32), poisoned((m, n), bfloat16), poisoned((m, n), bfloat16)
    run(affine.with_options(**options), a, b, r.astype(stream), bias, parts, c, d, **constants)
    expected = (wide(a) @ wide(b) * wide(parts).sum(1, keepdims=True) + wide(r) + wide(bias)).astype(bfloat16)
    assert_same(c, expected)
    assert_same(d, -expected)


@tile.kernel
def nested(a: In[M, K], b: In[K, N], r: In[M, N], s: In[N, M], c: Out[M, N], *, OUTER):
    """The loop is one of several in a program, and only some programs store after it."""
    for m in tile.grid(tile.tiles(M, 128)):
        for n in tile.tiles(N, 64):
            first = tile.span(0, 64, 64)
            acc = a[m, first] @ b[first, n] if OUTER else tile.zeros((m, n), f32)
            for k in tile.tiles(64 if OUTER else 0, K, 64):
                acc += a[m, k] @ b[k, n]
            acc += r[m, n].to(f32) + s[n, m].T.to(f32)
            if n.start != 64:
                c[m, n] = acc


@pytest.mark.parametrize("outer", [True, pytest.param(False, marks=pytest.mark.long)])
@pytest.mark.parametrize("dtype", [np.int8, pytest.param(np.float64, marks=pytest.mark.long)])
def test_a_loop_within_a_loop_lends_its_slots_too(run, rng, outer, dtype):
    a, b, c = small_ints(rng, (144, 136)), small_ints(rng, (136, 144)), np.zeros((144, 144), np.float32)
    r, s = small_ints(rng, (2, 144, 144), dtype)
    run(nested, a, b, r, s, c, OUTER=outer)
    assert_same(c, (wide(a) @ wide(b) + r + s.T) * (np.arange(144) // 64 != 1))
    assert "s comes by TMA" in str(nested.compile(a, b, r, s, c, target="sm_90a", OUTER=outer).explain())
