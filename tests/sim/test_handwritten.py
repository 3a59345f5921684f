"""Kernels written by hand, which give the right answers on an H100, give them here with no report."""

import numpy as np
import pytest
from ml_dtypes import bfloat16
from sim.harness import DATA, aligned, handwritten_gemm, launch, tensor_map


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name, b_is_kn", [("gemm", False), ("gemm_kn_direct", True)])
def test_a_persistent_gemm_wraps_its_ring(name, b_is_kn, seed):
    text = (DATA / f"handwritten_{name}.ptx").read_text()
    np.testing.assert_array_equal(*handwritten_gemm(text, 768, 256, 320, 4, b_is_kn, seed))


@pytest.mark.parametrize(
    "name, keys, length, causal", [("attention", 176, 1408, False), ("attention_causal", 128, 384, True)]
)
def test_attention(name, keys, length, causal):
    rng = np.random.default_rng(0)
    q, k, v, out = (aligned(rng.standard_normal((length, 128)), bfloat16) for _ in range(4))
    blocks = 3  # the last queries, since the first block takes the last tile
    maps = [tensor_map(x, (rows, 64), 128) for x, rows in ((q, 128), (k, keys), (v, keys))]
    scalars = np.uint32(length), np.float32(np.log2(np.e) / 128**0.5)
    text = (DATA / f"handwritten_{name}.ptx").read_text()
    launch(text, *maps, out, *scalars, blocks=blocks, threads=384, shared=32768 + 4 * keys * 256 + 128)
    scores = q.astype(float) @ k.astype(float).T / 128**0.5
    weights = np.exp(scores) * (np.tri(length) if causal else 1)
    expected = weights @ v.astype(float) / weights.sum(1, keepdims=True)
    np.testing.assert_allclose(out[-128 * blocks :].astype(float), expected[-128 * blocks :], atol=2e-2, rtol=1e-2)
