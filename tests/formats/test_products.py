"""What the compiler makes of products with narrow weights, and of swapped ones."""

import re

import numpy as np
import pytest
from conformance.test_narrow import block_scaled_fp8, check_exactly, weight_only
from support import assert_same, poisoned, small_ints, wide

from tilec import tile
from tilec.tile import In, Out, bf16, e4m3, f32, u4, u8

M, N, K = tile.dims("M N K")


def compiled_for(dtype, target="sm_90a", **sizes):
    x, y, scales = tile.like((16, 1024), bf16), tile.like((16, 512), bf16), tile.like((512, 8), bf16)
    w, zeros = tile.prepack(tile.like((512, 1024), u8), dtype), tile.packed(tile.like((512, 8), u8), dtype, 8)
    return weight_only.compile(x, w, scales, zeros, None, y, group=128, target=target, **sizes)


@pytest.mark.parametrize("bits, most", [(2, 3.3), (3, 4.0), (4, 3.8), (7, 4.9), (8, 5.6)])
def test_a_pair_of_weights_costs_a_few_instructions(bits, most):
    compiled = compiled_for(getattr(tile, f"u{bits}"), BK=256)
    lines = compiled.asm.splitlines()
    last = max(at for at, line in enumerate(lines) if "wgmma.mma_async" in line)
    first = max(at for at, line in enumerate(lines[:last]) if "ldmatrix" in line)
    work = [line for line in lines[first:last] if re.match(r"\s*(lop3|sh[lr]\.[bu]32|(sub|mul)\.rn\.bf16x2)", line)]
    assert 3 <= len(work) / 64 <= most + 0.3  # and the zero points, for each group of 16 pairs
    assert not compiled.assembly.warnings
    assert not compiled.assembly.spill_bytes


def test_the_choices_are_explained():
    text = str(compiled_for(u4, BK=256).explain())
    for choice in (
        "w is read in whole units",
        "w comes by TMA into 4 slots of 16384 bytes",
        "m64n16k16 over 2 x 1 warp groups, A from registers, operands swapped",
        "scales is loaded a trip ahead",
        "zeros is loaded a trip ahead",
    ):
        assert choice in text
    assert "changes layout" not in text
    assert "not proved to be whole units" in str(compiled_for(u4, BK=48, BN=64).explain())


def test_words_are_read_without_bank_conflicts(rng):
    def run(kernel, *arguments, **constants):
        with tile.simulate("sm_90a") as simulation:
            kernel(*(a[0](*a[1:]) if isinstance(a, tuple) else a for a in arguments), **constants)
        (reads,) = (counts for line, counts in simulation.counters.items() if "w[n, k]" in line.text)
        assert reads.shared_requests
        assert not reads.bank_conflicts

    check_exactly(run, rng, "u3", "prepack", n=128, k=256)


@pytest.mark.parametrize(
    "sizes",
    [{"BK": 64}, {"BK": 32}, {"BN": 72}, {"BK": 48, "BN": 20}, pytest.param({"BK": 384}, marks=pytest.mark.long)],
)
def test_any_tile_of_prepacked_weights_multiplies(run, rng, sizes):
    check_exactly(run, rng, "u3", "prepack", n=80, k=200, **sizes)


def test_block_scales_load_ahead_and_two_accumulators_fit():
    x, scales = tile.like((1024, 1024), e4m3), tile.like((1024, 8), f32)
    compiled = block_scaled_fp8.compile(x, scales, x, tile.like((8, 8), f32), tile.like((1024, 1024), bf16))
    assert str(compiled.explain()).count("comes by cp.async") == 2
    assert not compiled.assembly.warnings
    assert not compiled.assembly.spill_bytes


@tile.kernel
def two_products(a: In[M, K], b: In[K, N], c: In[K, N], y: Out[M, N], *, BM, computed):
    for m, n in tile.grid(tile.tiles(M, BM), tile.tiles(N, 64)):
        acc = tile.full((m, n), 1, f32)
        for half in range(2):
            for k in tile.tiles(K, 32).part(half, 2):
                acc += a[m, k] @ (b[k, n] * 2 if computed else b[k, n])
                acc += a[m, k] @ c[k, n]
        y[m, n] = acc


@pytest.mark.parametrize("rows, computed, swapped", [(8, False, 2), (24, False, 2), (64, True, 2), (64, False, 0)])
def test_products_swap_for_few_rows_or_a_computed_operand(run, rng, rows, computed, swapped):
    a, b, c, y = small_ints(rng, (11, 104)), small_ints(rng, (104, 72)), small_ints(rng, (104, 72)), poisoned((11, 72))
    run(two_products, a, b, c, y, BM=rows, computed=computed)
    assert_same(y, 1 + wide(a) @ (wide(b) * (1 + computed) + wide(c)))
    compiled = two_products.compile(a, b, c, y, BM=rows, computed=computed, target="sm_90a")
    assert sum(note.text.endswith("operands swapped") for note in compiled.notes) >= swapped / 2
    assert compiled.stages["instructions"].count("swapped=true") == swapped


def test_integer_weights_multiply_as_integers(run, rng):
    @tile.kernel
    def product(x: In[M, K], w: In[N, K], y: Out[M, N]):
        for m, n in tile.grid(tile.tiles(M, 16), tile.tiles(N, 64)):
            acc = tile.zeros((m, n), tile.i32)
            for k in tile.tiles(K, 128):
                acc += x[m, k] @ w[n, k].to(tile.i8).T
            y[m, n] = acc

    x, w, y = rng.integers(-128, 128, (9, 208), np.int8), rng.integers(-8, 8, (70, 208)), poisoned((9, 70), np.int32)
    run(product, x, (tile.prepack, w, tile.i4), y)
    assert_same(y, wide(x) @ w.T)
