"""Flash attention, written in the order of the mathematics."""

from math import e, inf, log2

import numpy as np
import pytest
from ml_dtypes import bfloat16
from support import assert_close, normal, poisoned, softmax_attention

from tilec import tile
from tilec.tile import In, Out, f32

B, H, HK, S, SK = tile.dims("B H HK S SK")
D = tile.dims("D", static=True)
LOG2_E = log2(e)


@tile.kernel
def attention(
    q: In[B, H, S, D],
    k: In[B, HK, SK, D],
    v: In[B, HK, SK, D],
    o: Out[B, H, S, D],
    scale: f32,
    *,
    causal=False,
    BM=128,
    BN=128,
):
    tile.require(H % HK == 0, scale > 0)
    c, shift = scale * LOG2_E, SK - S
    for b, h, m in tile.grid(B, H, tile.tiles(S, BM)):
        g, queries = h // (H // HK), q[b, h, m, :]
        top, total, acc = tile.full(m, -inf, f32), tile.zeros(m, f32), tile.zeros((m, D), f32)
        for n in tile.tiles(m.stop + shift if causal else SK, BN):
            s = queries @ k[b, g, n, :].T
            if causal:
                s = tile.where(n.index[None, :] <= m.index[:, None] + shift, s, -inf)
            new = tile.maximum(top, s.max(1))
            base = tile.where(new == -inf, 0.0, new * c)
            p, keep = tile.exp2(s * c - base[:, None]), tile.exp2(top * c - base)
            top, total = new, total * keep + p.sum(1)
            acc = acc * keep[:, None] + p.to(v.dtype) @ v[b, g, n, :]
        o[b, h, m, :] = acc / tile.where(total == 0, 1.0, total)[:, None]


def check(run, q, k, v, causal, kernel=attention, **sizes):
    o, scale, group = poisoned(q.shape, q.dtype), q.shape[-1] ** -0.5, q.shape[1] // k.shape[1]
    run(kernel, q, k, v, o, scale, causal=causal, **sizes)
    visible = np.tri(q.shape[2], k.shape[2], k.shape[2] - q.shape[2], dtype=bool) if causal else True
    assert_close(o, softmax_attention(q, k.repeat(group, 1), v.repeat(group, 1), scale, visible), 1e-2)


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("queries, keys", [(256, 384), (200, 200), (1, 300), (150, 40), (5, 0)])
def test_any_lengths(run, rng, queries, keys, causal):
    check(run, normal(rng, (1, 2, queries, 128)), *normal(rng, (2, 1, 1, keys, 128)), causal)


@pytest.mark.parametrize(
    "d, bm, bn", [(64, 192, 128), (80, 128, 128), (96, 128, 144), (128, 128, 176), (192, 128, 112), (256, 128, 80)]
)
def test_any_head_size(run, rng, d, bm, bn):
    check(run, normal(rng, (1, 1, 200, d), np.float16), *normal(rng, (2, 1, 1, 400, d), np.float16), True, BM=bm, BN=bn)


def test_views_of_one_fused_projection(run, rng):
    fused = normal(rng, (2, 140, 3, 2, 64), bfloat16)
    check(run, *(fused[:, :, i].swapaxes(1, 2) for i in range(3)), True)


def test_source_order_gives_the_same_answer(run, rng):
    check(run, *normal(rng, (3, 1, 1, 300, 128)), True, attention.with_options(schedule="source"))
