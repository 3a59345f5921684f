"""Loads whose places come from tables, and the thin and narrow products that decoding makes of them."""

import numpy as np
import pytest
from ml_dtypes import bfloat16, float8_e4m3fn
from support import assert_same, long, poisoned, small_ints, wide

from tilec import tile
from tilec.ops.paged import paged_decode
from tilec.tile import In, Out, f16, f32, i4, i32, u4, u8

N, P, W = tile.dims("N P W")
D, PAGE, ROW = tile.dims("D PAGE ROW", static=True)


def explained(kernel, *arguments, **constants):
    return str(kernel.compile(*arguments, target="sm_90a", **constants).explain())


@tile.kernel
def paged_sum(
    a: In[64, N], pages: In[P, PAGE, D], table: In[W, i32], scales: In[P, PAGE] | None, c: Out[64, D], stop: i32, *, BN
):
    for _ in tile.grid(1):
        acc = tile.zeros((64, D), f32)
        for n in tile.tiles(stop, BN):
            page, slot = table[n.index // PAGE], n.index % PAGE
            rows, left = pages.at[page, slot, :].load(mask=(page != 2)[:, None]), a[:, n]
            acc += (left if scales is None else (left * scales[page, slot][None, :]).to(a.dtype)) @ rows
        c[:, :] = acc


@pytest.mark.parametrize(
    "page, size, width, scaled, copier",
    [
        (16, 64, 128, True, "TMA"),
        (24, 40, 48, False, "TMA"),
        (4, 64, 64, False, "cp.async"),
        long(256, 64, 256, False, "TMA"),
        long(8, 256, 128, True, "TMA"),
        long(48, 32, 40, True, "TMA"),
    ],
)
def test_a_paged_gather_is_boxes(run, rng, page, size, width, scaled, copier):
    """One page is masked, two are outside the tensor, and what follows the last token is NaN."""
    count, stop = 7, 5 * page + 3
    a, pages = small_ints(rng, (64, 8 * page)), small_ints(rng, (count, page, width))
    table, scales = np.array([4, 2, -1, 0, 2**31 - 1, 5, 6], np.int32), small_ints(rng, (count, page), np.float32)
    pages[5, 3:] = pages[6] = pages[2] = scales[5, 3:] = np.nan
    arguments = a, pages, table, scales if scaled else None, poisoned((64, width)), stop
    run(paged_sum, *arguments, BN=size)
    rows = wide(pages) * (scales[..., None] if scaled else 1)
    rows = np.concatenate([rows[4], np.zeros((2 * page, width)), rows[0], np.zeros((page, width)), rows[5, :3]])
    assert_same(arguments[4], wide(a[:, :stop]) @ rows)
    text = explained(paged_sum, *arguments, BN=size)
    assert f"pages comes by {copier}" in text and ("scales comes by cp.async" in text) == scaled


@pytest.mark.parametrize("flags", [8, 100])
def test_loads_run_ahead_of_a_count_of_flags(run, rng, flags):
    @tile.kernel
    def first_blocks(a: In[64, N], b: In[N, 64], wanted: In[W, i32], c: Out[64, 64], *, SIZE):
        for _ in tile.grid(1):
            acc = tile.zeros((64, 64), f32)
            for k in tile.tiles(64 * (wanted[tile.span(0, W, SIZE)].cumsum(0) < 3).sum(), 64):
                acc += a[:, k] @ b[k, :]
            c[:, :] = acc

    wanted = np.array([1, 0, 1, 0, 1] + [1] * (flags - 6), np.int32)
    arguments = small_ints(rng, (64, 512)), small_ints(rng, (512, 64)), wanted, poisoned((64, 64))
    run(first_blocks, *arguments, SIZE=flags)
    assert_same(arguments[3], wide(arguments[0][:, :256]) @ wide(arguments[1][:256]))
    assert "b comes by TMA" in explained(first_blocks, *arguments, SIZE=flags)


@tile.func
def decoded(raw, dtype):
    if raw.dtype is u8:
        raw = (raw[:, :, None] >> (tile.arange(2) * 4).to(u8)).to(u4).view(i4).reshape(raw.shape[0], 2 * raw.shape[1])
    return raw.to(dtype)


@tile.kernel
def thin_chain(q: In[4, D], k: In[N, ROW], v: In[N, ROW], o: Out[4, D]):
    for _ in tile.grid(1):
        queries, acc = q[:, :], tile.zeros((4, D), f32)
        for step in range(N // 128):
            n = step * 128 + tile.arange(128)
            s = tile.clip(queries @ decoded(k[n, :], q.dtype).T, -8, 8)
            acc = acc * 2 + s.to(q.dtype) @ decoded(v[n, :], q.dtype)
        o[:, :] = acc


@pytest.mark.parametrize(
    "dtype, stored, width",
    [
        (bfloat16, bfloat16, 64),
        (np.float16, float8_e4m3fn, 128),
        (bfloat16, np.uint8, 128),
        long(np.float16, np.uint8, 256),
        long(bfloat16, np.int8, 64),
    ],
)
def test_thin_chained_products_are_swapped_and_read_bytes_in_words(run, rng, dtype, stored, width):
    q, (k, v) = small_ints(rng, (4, width), dtype), rng.integers(-8, 8, (2, 256, width))
    held = [((x[:, 0::2] & 15) | x[:, 1::2] << 4 if stored is np.uint8 else x).astype(stored) for x in (k, v)]
    arguments = q, *held, poisoned((4, width))
    run(thin_chain, *arguments)
    assert_same(arguments[3], (np.clip(wide(q) @ k.T, -8, 8) * np.repeat([2, 1], 128)) @ v)
    compiled = thin_chain.compile(*arguments, target="sm_90a")
    assert str(compiled.explain()).count("operands swapped") == 2
    assert not any(f"ld.shared.{size}" in compiled.asm for size in ("u8", "s8", "b8", "u16", "b16"))


def test_a_pair_of_fields_costs_one_mask():
    q, codes = tile.like((4, 128), f16), tile.like((256, 64), u8)
    kernel = thin_chain.with_options(schedule="source")
    assert kernel.compile(q, codes, codes, tile.like((4, 128), f32), target="sm_90a").asm.count("lop3") == 128


@pytest.mark.parametrize("stages, blocks", [(4, 3), long(6, 1)])
def test_few_stages_make_room_for_a_third_block(stages, blocks):
    q, cache = np.zeros((2, 1, 8, 128), bfloat16), np.zeros((9, 16, 2, 64), np.uint8)
    table, lengths, scales = np.zeros((2, 4), np.int32), np.zeros(2, np.int32), np.zeros((9, 16, 2), np.float32)
    arguments = q, cache, cache, table, lengths, None, None, scales, scales, q.copy(), 1.0
    constants = {"window": None, "soft_cap": None, "PLAN": (128, 3, stages), "PROCESSORS": 132}
    (compiled,) = paged_decode.compile(*arguments, target="sm_90a", **constants).kernels
    assert f".minnctapersm {blocks}" in compiled.asm
    assert (compiled.assembly.registers <= 128) == (blocks == 3)


@tile.kernel
def picked_rows(x: In[P, W], picks: In[N, i32], w: In[W, 16], y: Out[N, 16], stop: i32, *, BM, BK):
    for m in tile.grid(tile.tiles(N, BM)):
        acc = tile.zeros((m, 16), f32)
        for k in tile.tiles(stop, BK):
            acc += x[picks[m], k] @ w[k, :]
        y[m, :] = acc


@pytest.mark.parametrize("rows, depth", [(128, 64), (64, 512), (200, 32), long(256, 64), long(72, 128), long(64, 256)])
def test_a_warp_finds_each_gathered_row_once(run, rng, rows, depth):
    """Some rows are outside the tensor, and the span ends within a vector, before columns of NaN."""
    stop, count = depth + 13, rows + 9
    x, w = small_ints(rng, (20, 2 * depth + 8)), small_ints(rng, (2 * depth + 8, 16))
    x[:, stop:], picks = np.nan, rng.integers(-3, 24, count).astype(np.int32)
    arguments = x, picks, w, poisoned((count, 16), np.float32), stop
    run(picked_rows, *arguments, BM=rows, BK=depth)
    picked = np.where(((picks >= 0) & (picks < 20))[:, None], wide(x)[picks % 20, :stop], 0)
    assert_same(arguments[3], picked @ wide(w[:stop]))
    ptx = picked_rows.compile(*arguments, target="sm_80", BM=rows, BK=depth).asm
    assert 2 * ptx.count("ld.global.nc") < ptx.count("cp.async.cg")
