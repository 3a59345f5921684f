"""`ops.quantize_fp8` and `ops.fp8_matmul`."""

import re

import numpy as np
import pytest
from ml_dtypes import bfloat16
from support import assert_close, normal, poisoned, wide

from tilec import ops, tile
from tilec.ops import fp8

SIZES = {"tensor": (10**4, 10**4), "row": (1, 10**4), "group": (1, 128), "block": (128, 128)}


def uneven(rng, rows, columns):
    sizes = rng.uniform(0.1, 4, (rows, 1)) * np.linspace(1, 5, columns) * np.linspace(1, 3, rows)[:, None]
    return (rng.standard_normal((rows, columns)) * sizes).astype(bfloat16)


def spread(scales, per, shape):
    rows, columns = (np.arange(length) // size for length, size in zip(shape, SIZES[per]))
    return wide(scales)[np.ix_(rows, columns)]


@pytest.mark.parametrize("per, dtype", [("tensor", tile.e5m2), *((per, tile.e4m3) for per in list(SIZES)[1:])])
def test_the_quantiser(device, rng, per, dtype):
    x = uneven(rng, 131, 200) if per != "row" else uneven(rng, 3, 2100)
    x[1] = 0
    q, scales = map(device.get, ops.quantize_fp8(device.put(x), per, dtype))
    largest = np.abs(wide(x))
    for axis, size in enumerate(SIZES[per]):
        largest = np.maximum.reduceat(largest, range(0, x.shape[axis], size), axis)
    np.testing.assert_allclose(scales, np.maximum(largest, 2.0**-100) / dtype.max, rtol=1e-6)
    # An approximate division may land on either side of a tie.
    below, above = ((wide(x) / spread(scales, per, x.shape) * by).astype(dtype.numpy) for by in (1 - 2e-6, 1 + 2e-6))
    assert ((q == below) | (q == above)).all()


def check_product(device, rng, x_per, w_per, m=70, n=136, k=272):
    (x, x_scales), (w, w_scales) = (
        ops.quantize_fp8(uneven(rng, m, k), x_per),
        ops.quantize_fp8(uneven(rng, n, k), w_per),
    )
    bias, out = 100 * normal(rng, n, np.float32), device.put(poisoned((m, n)))
    ops.fp8_matmul(*map(device.put, (x, x_scales, w, w_scales)), bias=device.put(bias), out=out)
    left, right = wide(x) * spread(x_scales, x_per, x.shape), wide(w) * spread(w_scales, w_per, w.shape)
    assert_close(device.get(out), left @ right.T + bias, 2e-3)


@pytest.mark.parametrize("x_per, w_per", [("tensor", "tensor"), ("row", "row"), ("group", "block")])
def test_the_usual_scalings(device, rng, x_per, w_per):
    check_product(device, rng, x_per, w_per)


@pytest.mark.parametrize("n, k", [(100, 272), (300, 272), (300, 128)])
def test_a_wide_tile_is_two_products(device, rng, monkeypatch, n, k):
    monkeypatch.setattr(fp8, "choose_tile", lambda *_: (128, 256))
    check_product(device, rng, "group", "block", n=n, k=k)


@pytest.mark.parametrize("stages", [1, 2, 3])
def test_a_wide_tile_goes_round_a_ring_of_any_depth(device, rng, monkeypatch, stages):
    monkeypatch.setattr(fp8, "choose_tile", lambda *_: (128, 256))
    monkeypatch.setattr(fp8, "scaled_matmul", fp8.scaled_matmul.with_options(stages=stages))
    check_product(device, rng, "group", "block", m=130, n=256, k=896)


def test_a_wide_tile_turns_back_under_its_last_product_and_assembles_cleanly():
    x, scales = tile.like((4096, 4096), tile.e4m3), tile.like((4096, 32), tile.f32, strides=(1, 4096))
    arguments = x, scales, x, tile.like((32, 32), tile.f32), None, tile.like((4096, 4096), tile.bf16)
    compiled = fp8.scaled_matmul.compile(*arguments, target="sm_90a", X_PER="group", W_PER="block", BM=128, BN=256)
    assert "turns back under its last product; the groups take turns" in str(compiled.explain())
    assert (compiled.assembly.warnings, compiled.assembly.spill_bytes) == ((), 0)
    # The slot is entered before the wait and released after the issue, so neither stands between two products.
    steps = re.findall(r"try_wait|bar\.sync|wait_group|commit_group|bar\.arrive|arrive\.shared::cluster", compiled.asm)
    assert "try_wait bar.sync wait_group commit_group bar.arrive arrive.shared::cluster" in " ".join(steps)


@pytest.mark.parametrize("w_per", SIZES)
@pytest.mark.parametrize("x_per", ["tensor", "row", "group"])
def test_every_pair_of_scalings(host, rng, x_per, w_per):
    check_product(host, rng, x_per, w_per)


@pytest.mark.parametrize("m, n, k", [(2048, 2048, 1024), (3000, 1160, 528)])
def test_the_larger_tiles(gpu, m, n, k):
    (x, x_scales), (w, w_scales) = (
        ops.quantize_fp8(gpu.randn(rows, k, device="cuda"), per) for rows, per in ((m, "group"), (n, "block"))
    )
    left = wide(x.float().cpu()) * spread(x_scales.cpu(), "group", (m, k))
    right = wide(w.float().cpu()) * spread(w_scales.cpu(), "block", (n, k))
    assert_close(ops.fp8_matmul(x, x_scales, w, w_scales).float().cpu(), left @ right.T, 5e-3)


def test_no_tokens(rng):
    w = ops.quantize_fp8(uneven(rng, 8, 256), "block")
    for per in "tensor", "group":
        y = ops.fp8_matmul(*ops.quantize_fp8(np.zeros((0, 256), bfloat16), per), *w)
        assert y.shape == (0, 8) and y.dtype == bfloat16


def test_refusals(rng):
    plain = uneven(rng, 4, 256)
    x, scales = ops.quantize_fp8(plain)
    for function, arguments, words in [
        (ops.quantize_fp8, (plain, "column"), "`per`"),
        (ops.quantize_fp8, (plain, "row", tile.u8), "e4m3 or e5m2"),
        (ops.quantize_fp8, (plain[0],), "matrix"),
        (ops.fp8_matmul, (plain, scales, x, scales), "e4m3 or e5m2"),
        (ops.fp8_matmul, (x, scales, x[:, :128], scales), r"\[M, K\] and \[N, K\]"),
        (ops.fp8_matmul, (x, scales.T, x, scales), r"\(4, 2\) per group"),
        (ops.fp8_matmul, (x, scales, x, scales.astype(bfloat16)), "must be f32"),
    ]:
        with pytest.raises(tile.ArgumentError, match=words):
            function(*arguments)
