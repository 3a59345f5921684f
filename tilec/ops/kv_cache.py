"""A paged cache of keys and values: its kinds, the checks on it, and appending to it."""

from __future__ import annotations

from typing import Any

from tilec import tile
from tilec.ops.rows import FLOATS, checked
from tilec.runtime.arrays import Array
from tilec.tile import ArgumentError, In, Out, e4m3, e4m3fnuz, e5m2, e5m2fnuz, f16, f32, i4, i8, i32, i64, u4, u8

B, T, HK, PAGES, W = tile.dims("B T HK PAGES W")
D, DV, PAGE, K_ROW, V_ROW = tile.dims("D DV PAGE K_ROW V_ROW", static=True)
FP8 = (e4m3, e5m2, e4m3fnuz, e5m2fnuz)
LARGEST_HEAD = 256
MOST_TOKENS = 2**30  # that a row of the page table can place
_LEAST_NORMAL_F16 = 2.0**-14


@tile.func
def codes_of(raw):
    """What rows of a cache hold, before their scales. A byte is two 4-bit codes, the low half first."""
    if raw.dtype is not u8:
        return raw
    rows, width = raw.shape
    halves = raw[:, :, None] >> (tile.arange(2) * 4).to(u8)
    return halves.to(u4).view(i4).reshape(rows, 2 * width)


@tile.func
def _own_scales(x, cache, dtype):
    """One for each row. In 4 bits its largest element becomes -8, whatever its sign, so that all codes are used."""
    if cache.dtype is u8:
        high, low = x.max(1), x.min(1)
        return (tile.where(high > -low, high, low) / -8).to(dtype)
    scale = abs(x).max(1) / cache.dtype.max
    # A subnormal scale would round to zero, or so far down that the codes saturate. FP8 has the range for a larger one.
    return (tile.maximum(scale, _LEAST_NORMAL_F16) if dtype is f16 else scale).to(dtype)


@tile.func
def _store(x, cache, overall, scales, page, slot, head):
    if scales is not None:
        scale = _own_scales(x.to(f32), cache, scales.dtype)
        scales[page, slot, head] = scale
        x = x.to(f32) / tile.where(scale == 0, 1.0, scale.to(f32))[:, None]
    elif overall is not None:
        x = x.to(f32) / overall[()].to(f32)
    if cache.dtype is u8:
        codes = tile.clip(tile.rint(x), -8, 7).to(i8).view(u8)
        x = (codes[:, 0::2] & 15) | (codes[:, 1::2] << 4)
    cache[page, slot, head, :] = x.to(cache.dtype)


@tile.kernel
def _append(
    k: In[B, T, HK, D],
    v: In[B, T, HK, DV],
    k_cache: Out[PAGES, PAGE, HK, K_ROW],
    v_cache: Out[PAGES, PAGE, HK, V_ROW],
    page_table: In[B, W],
    lengths: In[B],
    k_overall: In[()] | None,
    v_overall: In[()] | None,
    k_scale: Out[PAGES, PAGE, HK] | None,
    v_scale: Out[PAGES, PAGE, HK] | None,
    *,
    ROWS=8,
):
    tile.require(T * HK <= MOST_TOKENS)
    for b, r in tile.grid(B, tile.tiles(T * HK, ROWS)):
        row = tile.clip(r.index, 0, MOST_TOKENS)  # which lets the divisions be of 32 bits
        token, head = row // HK, row % HK
        keys, values = k[b, token, head, :], v[b, token, head, :]
        position = tile.clip(lengths[b], 0, i32.max) - T + token
        page, slot = page_table.at[b, position // PAGE].load(fill=-1), position % PAGE
        _store(keys, k_cache, k_overall, k_scale, page, slot, head)
        _store(values, v_cache, v_overall, v_scale, page, slot, head)


def checked_tokens(name: str, source: Any) -> Array:
    array = checked(name, source, None, FLOATS)
    if len(array.shape) != 4 or not 1 <= array.shape[3] <= LARGEST_HEAD:
        wanted = f"[batch, tokens, heads, head size], with a head size from 1 to {LARGEST_HEAD}"
        raise ArgumentError(f"`{name}` must be {wanted}, and has the shape {array.shape}")
    return array


def head_size(cache: Array) -> int:
    return cache.shape[3] * (2 if cache.dtype is u8 else 1)


def checked_cache(side: str, cache: Any, scale: Any, tokens: Array, head: int | None) -> tuple[Array, Any, Any]:
    """The cache of "k" or "v", then its scale if that is one number, then its scales if each row has one."""
    name = f"{side}_cache"
    array = checked(name, cache, None, (tokens.dtype, *FP8, u8))
    if len(array.shape) != 4 or not array.shape[1] or not 1 <= head_size(array) <= LARGEST_HEAD:
        wanted = f"[pages, page size, heads, head size], with pages that hold a token and heads of 1 to {LARGEST_HEAD}"
        raise ArgumentError(f"`{name}` must be {wanted}, and has the shape {array.shape}")
    if head not in (None, head_size(array)):
        held = f"{head_size(array)}{', two to a byte' * (array.dtype is u8)}"
        raise ArgumentError(f"`{name}` has heads of {held}, and the new tokens have heads of {head}")
    shapes = [array.shape[:3]] if array.dtype is u8 else [None, (), array.shape[:3]] if array.dtype in FP8 else [None]
    shape = None if scale is None else checked(f"{side}_scale", scale, None, FLOATS).shape
    if shape not in shapes:
        wanted = " or ".join("None" if each is None else f"of the shape {each}" for each in shapes)
        raise ArgumentError(f"`{name}` is {array.dtype}, so `{side}_scale` must be {wanted}, not {shape}")
    return (array, None, scale) if shape else (array, scale, None)


def checked_table(page_table: Any, lengths: Any, tokens: Array, cache: Array) -> Array:
    checked("lengths", lengths, tokens.shape[:1], (i32, i64))
    table = checked("page_table", page_table, None, (i32, i64))
    if len(table.shape) != 2 or table.shape[0] != tokens.shape[0] or table.shape[1] * cache.shape[1] > MOST_TOKENS:
        wanted = f"[{tokens.shape[0]}, pages of a sequence], with room for at most 2^30 tokens in a row"
        raise ArgumentError(f"`page_table` must be {wanted}, and has the shape {table.shape}")
    return table


def append_kv(
    k: Any,
    v: Any,
    k_cache: Any,
    v_cache: Any,
    page_table: Any,
    lengths: Any,
    *,
    k_scale: Any = None,
    v_scale: Any = None,
) -> None:
    """Writes `k` and `v`, of [batch, tokens, heads, head size], to a paged cache as each sequence's last tokens.

    `lengths` already counts them. A token is dropped if it comes before position 0 or has no page in the cache. An FP8
    or 4-bit cache is given them quantised, and scales of [pages, page size, heads] are written too.
    """
    keys, values = checked_tokens("k", k), checked_tokens("v", v)
    cache, k_overall, k_scale = checked_cache("k", k_cache, k_scale, keys, keys.shape[3])
    _, v_overall, v_scale = checked_cache("v", v_cache, v_scale, values, values.shape[3])
    checked_table(page_table, lengths, keys, cache)
    _append(k, v, k_cache, v_cache, page_table, lengths, k_overall, v_overall, k_scale, v_scale)
