"""What the library's GEMM and attention compile to, and that it is right."""

import numpy as np
import pytest
from support import assert_close, assert_same, normal, small_ints, softmax_attention, wide

from benchmarks.amd_loops import is_mfma, measure, steady_loop
from benchmarks.kernels import library_attention, library_matmul
from tilec import ops, tile
from tilec.ops import tilings

CHIPS = ["gfx942", "gfx950"]
LONG = pytest.mark.long


def assert_lean(compiled):
    (kernel,) = compiled.kernels
    loop = steady_loop(kernel.asm)
    assert measure(kernel.asm, 0)["spilled"] == 0 and sum(map(is_mfma, loop)) >= 8
    direct = any(line.endswith(" lds") for line in loop)
    assert direct == (compiled.target == "gfx950")
    assert not (direct and any("vmcnt(0)" in line for line in loop))


def assert_no_conflicts(simulation):
    lines = simulation.counters.values()
    assert sum(line.shared_requests for line in lines) and not sum(line.bank_conflicts for line in lines)


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("order", ["NK", "KN", pytest.param("KM", marks=LONG)])
@pytest.mark.parametrize("choice", [0, *(pytest.param(n, marks=LONG) for n in (1, 2, 3))])
def test_matmul(rng, monkeypatch, request, chip, order, choice):
    monkeypatch.setitem(tilings._AMD_TILES, chip, tilings._AMD_TILES[chip][choice:][:1])
    tilings.tilings.cache_clear()
    request.addfinalizer(tilings.tilings.cache_clear)
    a, b = small_ints(rng, (264, 200)), small_ints(rng, (200, 248))
    a, b = np.asarray(a, order="F" if order == "KM" else "C"), np.asarray(b, order="F" if order == "NK" else "C")
    c = np.zeros((264, 248), a.dtype)
    with tile.simulate(chip) as simulation:
        ops.matmul(a, b, out=c)
        compiled = library_matmul.compile(a, b, c)
    assert_same(c, (wide(a) @ wide(b)).astype(c.dtype))
    assert_lean(compiled)
    assert_no_conflicts(simulation)
    assert ("ping-pong" in str(compiled.explain())) == (choice < 2)


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize(
    "head, causal",
    [(128, True), *(pytest.param(*case, marks=LONG) for case in ((128, False), (64, True), (96, True), (256, True)))],
)
def test_attention(rng, chip, head, causal):
    q, k, v = normal(rng, (3, 1, 1, 200, head))
    with tile.simulate(chip) as simulation:
        out = ops.attention(q, k, v, causal=causal)
        compiled = library_attention.compile(q, k, v, out, causal=causal)
    assert_close(out, softmax_attention(q, k, v, head**-0.5, np.tri(200, dtype=bool) if causal else True), 1e-2)
    assert_lean(compiled)
    assert_no_conflicts(simulation)


@pytest.mark.parametrize("chip", CHIPS)
def test_a_large_gemm_gets_the_large_tile_in_chiplet_order(chip):
    matrix = tile.like((8192, 8192), tile.bf16)
    text = str(library_matmul.compile(matrix, matrix, matrix, target=chip).explain())
    assert all(words in text for words in ("256x256x32", "ping-pong", "bands of 8 rows", "8 chiplets"))


@LONG
def test_no_more_than_triton_takes():
    """On gfx942 the ping-pong holds a whole trip's operands, in registers that would otherwise be idle."""
    pytest.importorskip("triton", "3.9", reason="needs Triton 3.9, which compiles for AMD without a GPU")
    from benchmarks.amd_table import rows

    for chip, label, ours, theirs in rows():
        assert all(ours[key] <= theirs[key] for key in ("spilled", "LDS", "per MFMA")), (chip, label)
        assert ours["registers"] <= (256 if chip == "gfx942" and "NK" in label else theirs["registers"])
