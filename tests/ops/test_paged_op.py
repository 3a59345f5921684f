"""`paged_attention` and `append_kv` against NumPy in f64."""

from dataclasses import dataclass

import numpy as np
import pytest
from ml_dtypes import bfloat16, float8_e4m3fn, float8_e5m2
from ops.calls import call
from support import assert_close, assert_same, long, normal, poisoned, softmax_attention, wide

from tilec import tile
from tilec.ops import paged
from tilec.ops.kv_cache import append_kv
from tilec.ops.paged import paged_attention

# The dtype of a cache, and the shape of its scale: none, one number, or one for each token and head.
KINDS = {
    "plain": (None, None),
    "fp8": (float8_e4m3fn, None),
    "fp8 overall": (float8_e5m2, "overall"),
    "fp8 by token": (float8_e4m3fn, "token"),
    "4 bits": (np.uint8, "token"),
}


@dataclass
class Cache:
    codes: np.ndarray
    scale: np.ndarray | None

    @classmethod
    def stale(cls, kind, shape, dtype):
        stored, scaling = KINDS[kind]
        codes = poisoned(shape, stored or dtype) if stored is not np.uint8 else np.full(shape, 0xA7, np.uint8)
        codes = np.ascontiguousarray(codes[..., ::2]) if stored is np.uint8 else codes
        return cls(codes, {None: None, "overall": np.array(0.37, np.float32), "token": poisoned(shape[:3])}[scaling])

    def values(self):
        codes = wide(self.codes)
        if self.codes.dtype == np.uint8:
            halves = np.stack([self.codes & 15, self.codes >> 4], -1).reshape(*codes.shape[:3], -1)
            codes = (halves ^ 8) - 8.0
        return codes if self.scale is None else codes * wide(self.scale)[..., None]


def shuffled_table(rng, lengths, page):
    """Entries past a sequence's end hold garbage, some of which names a page of stale tokens."""
    counts = -(-np.array(lengths) // page)
    table = rng.choice([2**31 - 1, -5, 0], (len(lengths), max(counts) + 1)).astype(np.int32)
    table[np.arange(table.shape[1]) < counts[:, None]] = 1 + rng.permutation(counts.sum())
    return table, 1 + counts.sum()


def filled(rng, lengths, page, kv_heads, head, kind="plain", dtype=bfloat16, value_head=None, size=1.0):
    table, pages = shuffled_table(rng, lengths, page)
    sizes = head, value_head or head
    k, v = (Cache.stale(kind, (pages, page, kv_heads, each), dtype) for each in sizes)
    new = [normal(rng, (len(lengths), max(lengths), kv_heads, each), np.float32) for each in sizes]
    lengths = np.array(lengths, np.int32)
    new = new[0].astype(dtype), (new[1] * size).astype(dtype)
    append_kv(*new, k.codes, v.codes, table, lengths, k_scale=k.scale, v_scale=v.scale)
    return k, v, table, lengths


def gathered(values, table, b, length):
    pages, slots = np.divmod(np.arange(length), values.shape[1])
    return values[table[b, pages], slots]


def reference(q, k, v, table, lengths, scale=None, window=None, soft_cap=None):
    results, (_, tokens, heads, head), caches = [], q.shape, (k.values(), v.values())
    for b, length in enumerate(lengths):
        keys, values = (
            gathered(each, table, b, length).swapaxes(0, 1).repeat(heads // each.shape[2], 0) for each in caches
        )
        scores = wide(q[b]).swapaxes(0, 1) @ keys.swapaxes(1, 2) * (head**-0.5 if scale is None else scale)
        scores = soft_cap * np.tanh(scores / soft_cap) if soft_cap else scores
        distance = np.arange(length - tokens, length)[:, None] - np.arange(length)
        visible = (distance >= 0) & (distance < (window or np.inf))
        results.append(softmax_attention(scores, np.eye(length), values, 1.0, visible).swapaxes(0, 1))
    return np.stack(results)


def check(run, q, k, v, table, lengths, **keywords):
    got = call(run, paged_attention, q, k.codes, v.codes, table, lengths, k_scale=k.scale, v_scale=v.scale, **keywords)
    assert got.dtype == q.dtype
    for each, expected in zip(got, reference(q, k, v, table, lengths, **keywords), strict=True):
        assert_close(each, expected, {4: 1e-5, 2: 8e-3}[q.itemsize])
    return got


@pytest.fixture(autouse=True)
def small_chip(engine, monkeypatch):
    """Few enough shares to simulate, and enough that some sequences are split and others share a program."""
    if not engine.startswith(("cuda", "hip")):
        monkeypatch.setattr(paged, "processors_of", lambda array: 3)


@pytest.mark.parametrize(
    "kind, page, group, head, dtype",
    [
        ("plain", 16, 4, 128, bfloat16),
        ("fp8 by token", 64, 4, 128, bfloat16),
        ("4 bits", 16, 4, 128, bfloat16),
        long("plain", 5, 3, 64, np.float32),
        long("plain", 1, 8, 64, np.float16),
        long("plain", 48, 7, 80, bfloat16),
        long("plain", 256, 1, 256, bfloat16),
        long("plain", 16, 40, 33, bfloat16),
        long("fp8", 16, 4, 128, bfloat16),
        long("fp8", 3, 16, 96, np.float16),
        long("fp8 overall", 32, 8, 256, bfloat16),
        long("fp8 by token", 16, 2, 64, np.float32),
        long("4 bits", 64, 8, 64, np.float16),
        long("4 bits", 7, 1, 256, bfloat16),
        long("4 bits", 24, 5, 22, bfloat16),
    ],
)
def test_uneven_sequences(run, rng, kind, page, group, head, dtype):
    k, v, table, lengths = filled(rng, [77, 0, 600, 1, 128], page, 2, head, kind, dtype)
    check(run, normal(rng, (5, 1, 2 * group, head), dtype), k, v, table, lengths)


@pytest.mark.parametrize(
    "kind, tokens, keywords",
    [
        ("plain", 3, {"window": 150, "soft_cap": 2.0, "scale": -0.3}),
        long("plain", 1, {"window": 1}),
        long("plain", 1, {"window": 2**40, "scale": 0}),
        long("plain", 21, {}),
        long("4 bits", 4, {"window": 45}),
        long("fp8 by token", 2, {"soft_cap": 3, "window": 200}),
    ],
)
def test_several_tokens_window_and_cap(run, rng, kind, tokens, keywords):
    k, v, table, lengths = filled(rng, [2, 400, 130], 16, 1, 64, kind, value_head=128)
    check(run, normal(rng, (3, tokens, 4, 64)), k, v, table, lengths, **keywords)


def test_pages_before_the_window_are_not_read(run, rng):
    k, v, table, lengths = filled(rng, [2, 400, 130], 16, 1, 64, value_head=128)
    q, keywords = normal(rng, (3, 3, 4, 64)), {"window": 150, "soft_cap": 2.0, "scale": -0.3}
    expected = reference(q, k, v, table, lengths, **keywords)
    table[1, : (400 - 3 - 149) // 16] = 0
    assert_close(call(run, paged_attention, q, k.codes, v.codes, table, lengths, **keywords), expected, 8e-3)


def test_many_parts_merge_to_the_same_bits_each_time(run, rng, monkeypatch):
    monkeypatch.setattr(paged, "processors_of", lambda array: 10)
    k, v, table, lengths = filled(rng, [1, 700, 5, 0, 64], 16, 2, 128)
    q = normal(rng, (5, 1, 8, 128))
    assert_same(check(run, q, k, v, table, lengths), check(run, q, k, v, table, lengths))


@pytest.mark.parametrize("queries, values", [(1e8, 1e-9), long(1e-12, 1e12)])
def test_narrow_caches_keep_the_range_of_bf16(run, rng, queries, values):
    k, v, table, lengths = filled(rng, [77, 0, 200, 1, 128], 16, 2, 128, "4 bits", size=values)
    q = (normal(rng, (5, 1, 8, 128), np.float32) * queries).astype(bfloat16)
    check(run, q, k, v, table, lengths, scale=0.1 / queries)


@pytest.mark.long
def test_many_sequences_with_heads_before_tokens(run, rng):
    k, v, table, lengths = filled(rng, rng.integers(0, 90, 37), 16, 2, 64)
    k.codes, v.codes = (np.ascontiguousarray(each.codes.swapaxes(1, 2)).swapaxes(1, 2) for each in (k, v))
    q = normal(rng, (37, 1, 3, 4, 64))[:, :, 1]
    check(run, q, k, v, table.astype(np.int64), lengths.astype(np.int64))


def test_lengths_are_cut_to_the_table(run, rng):
    k, v, table, lengths = filled(rng, [64, 0, 64, 0, 64], 16, 2, 128)
    q, table = normal(rng, (5, 1, 8, 128)), np.ascontiguousarray(table[:, :4])
    wild = np.array([2**31 - 1, -1, 65, -(2**31), 64], np.int32)
    got = call(run, paged_attention, q, k.codes, v.codes, table, wild)
    assert_close(got, reference(q, k, v, table, lengths), 8e-3)


@pytest.mark.parametrize(
    "batch, tokens, width, pages", [(0, 1, 2, 3), (2, 0, 2, 3), long(2, 1, 0, 3), long(2, 1, 2, 0)]
)
def test_empty_arrays(run, rng, batch, tokens, width, pages):
    q, (k, v) = normal(rng, (batch, tokens, 2, 64)), np.zeros((2, pages, 16, 2, 64), bfloat16)
    table, lengths = np.zeros((batch, width), np.int32), np.full(batch, 5, np.int32)
    assert_same(call(run, paged_attention, q, k, v, table, lengths), np.zeros(q.shape))
    call(run, append_kv, q, q, k, v, table, lengths)
    assert not k.any()


@pytest.mark.parametrize(
    "kind, error",
    [("plain", 0), ("4 bits", 1 / 8), ("fp8 by token", 1 / 16), long("fp8", 1 / 16), long("fp8 overall", 1 / 8)],
)
def test_append_writes_only_its_tokens(run, rng, kind, error):
    """The sequences are whole, shorter than the new tokens, empty, past their table, and partly in no page."""
    table = np.array([[3, 1, 6], [2, 0, 0], [0, 0, 0], [0, 0, 4], [-1, 5, 0]], np.int32)
    lengths, new = np.array([11, 2, 0, 14, 6], np.int32), normal(rng, (2, 5, 5, 3, 32))
    new[0, 0, 0, 0] = 0
    caches = [Cache.stale(kind, (7, 4, 3, 32), bfloat16) for _ in new]
    k, v = caches
    call(run, append_kv, *new, k.codes, v.codes, table, lengths, k_scale=k.scale, v_scale=v.scale)
    for cache, tokens in zip(caches, wide(new)):
        expected = np.full((7 * 4, 3, 32), np.nan)
        expected[[6, 7, 24, 25, 26]], expected[8:10] = tokens[0], tokens[1, 3:]
        expected[17:20], expected[20:22] = tokens[3, :3], tokens[4, 3:]
        got, written = cache.values().reshape(expected.shape), ~np.isnan(expected[:, 0, 0])
        assert (abs(got - expected) <= error * abs(expected).max(2, keepdims=True))[written].all()
        stale = Cache.stale(kind, (7, 4, 3, 32), bfloat16).codes
        assert_same(cache.codes.reshape(28, -1)[~written], stale.reshape(28, -1)[~written])
        assert np.isnan(got[~written]).all()


@pytest.mark.parametrize("stored, error", [(float8_e5m2, 1 / 8), long(float8_e4m3fn, 1 / 16)])
def test_small_tokens_survive_scales_of_f16(run, rng, stored, error):
    new = (normal(rng, (2, 1, 16, 1, 32), np.float32) * 0.5 ** np.arange(2, 18)[:, None, None]).astype(bfloat16)
    k, v = (Cache(poisoned((1, 16, 1, 32), stored), poisoned((1, 16, 1), np.float16)) for _ in new)
    call(run, append_kv, *new, k.codes, v.codes, np.int32([[0]]), np.int32([16]), k_scale=k.scale, v_scale=v.scale)
    for cache, tokens in zip((k, v), wide(new)):
        assert (abs(cache.values() - tokens) <= error * abs(tokens).max(3, keepdims=True)).all()


def test_four_bits_round_to_the_nearest_code(run):
    row = np.array([16, -16.0 + 1, 2.9, -3.1, 0, 1.1, 13, -7.2], np.float32)
    new, scales = np.stack([row, -row]).reshape(2, 1, 1, 1, 8), poisoned((2, 1, 1, 1))
    caches, zero = np.zeros((2, 1, 1, 1, 4), np.uint8), np.zeros((1, 1), np.int32)
    call(run, append_kv, *new, *caches, zero, zero[0] + 1, k_scale=scales[0], v_scale=scales[1])
    assert_same(scales.ravel(), [-2, 2])
    assert_same(caches.reshape(2, 4), [[0x78, 0x2F, 0xF0, 0x4A]] * 2)


@pytest.mark.parametrize(
    "change, message",
    [
        ({"q": np.zeros((2, 4, 64), bfloat16)}, r"`q` must be \[batch, tokens"),
        ({"q": np.zeros((2, 1, 3, 64), bfloat16)}, "3 heads of `q`"),
        ({"k_cache": np.zeros((3, 16, 2, 64), np.float16)}, "`k_cache` must be bf16 or"),
        ({"k_cache": np.zeros((3, 16, 2, 64), np.uint8)}, "heads of 128, two to a byte"),
        ({"v_cache": np.zeros((3, 16, 2, 32), np.uint8)}, r"`v_scale` must be of the shape \(3, 16, 2\)"),
        ({"v_cache": np.zeros((3, 8, 2, 64), bfloat16)}, "v_cache"),
        ({"k_scale": np.ones((), np.float32)}, "`k_scale` must be None"),
        ({"page_table": np.zeros((3, 2), np.int32)}, "`page_table` must be"),
        ({"lengths": np.zeros(2, np.float32)}, "`lengths` must be i32 or i64"),
        ({"window": 0}, "`window`"),
        ({"soft_cap": -1.0}, "`soft_cap`"),
        ({"out": np.zeros((2, 1, 4, 32), bfloat16)}, "`out` must have the shape"),
    ],
)
@pytest.mark.parametrize("small_chip", [None])
def test_bad_arguments(small_chip, change, message):
    k, v = np.zeros((2, 3, 16, 2, 64), bfloat16)
    arguments = {"q": np.zeros((2, 1, 4, 64), bfloat16), "k_cache": k, "v_cache": v}
    arguments |= {"page_table": np.zeros((2, 2), np.int32), "lengths": np.zeros(2, np.int32)}
    with pytest.raises(tile.ArgumentError, match=message):
        paged_attention(**arguments | change)
