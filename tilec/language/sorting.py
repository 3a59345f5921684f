"""Stable sorts of the last axis, on integer keys: a bitonic network, or for a few values repeated reductions."""

from __future__ import annotations

from typing import Any

from tilec.dtypes import BY_NAME, bool_, i32, u8, u32, u64
from tilec.ir.ops import Butterfly
from tilec.language.mathematics import isnan, view, where
from tilec.language.reductions import lowest, reduce_min
from tilec.language.shapes import concat, full, lane_numbers, subscript_tile, take
from tilec.language.tracing import emit, fail
from tilec.language.values import (
    Span,
    Tile,
    as_tile,
    constant_flag,
    constant_int,
    padded,
    refuse_storage,
    spread,
)


def _ordered_bits(x: Tile) -> Tile:
    """Unsigned keys in the order of the values, with the two zeros equal and every NaN largest."""
    if x.dtype is bool_:
        return x.to(u8)
    unsigned, top = BY_NAME[f"u{x.dtype.bits}"], 1 << (x.dtype.bits - 1)
    bits = view(x, unsigned)
    if not x.dtype.is_float:
        return bits ^ top if x.dtype.kind == "signed" else bits
    magnitude = bits & (top - 1)
    return where(isnan(x), unsigned.max, where(bits >= top, top - magnitude, top + magnitude))


def _network(words: list[Tile]) -> list[Tile]:
    """Sorts distinct keys upwards along a last axis whose size is a power of two. A key is one word, or two."""
    axes = words[0].axes
    last, size = len(axes) - 1, words[0].value.shape[-1]
    lane = lane_numbers(axes, last)
    for level in range(1, size.bit_length()):
        rising = (lane & (1 << level)).equals(0)
        for distance in (1 << bit for bit in reversed(range(level))):
            others = [Tile(emit(Butterfly(word.value, last, distance)), axes) for word in words]
            smaller = words[0] < others[0]
            if len(words) == 2:
                smaller |= words[0].equals(others[0]) & (words[1] < others[1])
            keep = smaller.equals((lane & distance).equals(0).equals(rising))
            words = [where(keep, word, other) for word, other in zip(words, others)]
    return words


def _smallest(words: Tile, count: int) -> Tile:
    """The `count` smallest of distinct words on the last axis, in order, by taking them out one at a time."""
    axes = (*words.axes[:-1], count)
    rank, found = lane_numbers(axes, len(axes) - 1), full(axes, 0, words.dtype)
    for position in range(count):
        least = reduce_min(words, -1, keepdims=True)
        found, words = where(rank.equals(position), least, found), where(words.equals(least), words.dtype.max, words)
    return found


def _sorted_lanes(x: Tile, descending: bool, count: int) -> Tile:
    """The first `count` lanes of the sorted order, on a plain axis. Dead lanes and padding come last."""
    refuse_storage(x.dtype)
    last, size = len(x.axes) - 1, x.value.shape[-1]
    lane_bits = (max(size, count) - 1).bit_length()
    keys = ~_ordered_bits(x) if descending else _ordered_bits(x)
    keys = padded(keys, last, keys.dtype.max)
    # A reduction costs about two of the network's steps, of which there are lane_bits * (lane_bits + 1) / 2.
    few = keys.dtype.bits < 64 and count < size and 4 * count <= lane_bits * (lane_bits + 1)
    if size < 1 << lane_bits and not few:
        keys = concat((keys, full((*x.axes[:-1], (1 << lane_bits) - size), keys.dtype.max, keys.dtype)), last)
    lanes = lane_numbers(keys.axes, last)
    if keys.dtype.bits == 64:
        order = _network([keys, Tile(spread(lanes, keys.axes), keys.axes)])[1]
    else:  # The lane goes under the key, in one word, and breaks its ties.
        dtype = u32 if keys.dtype.bits + lane_bits <= 32 else u64
        words = keys.to(dtype) << lane_bits | lanes.to(dtype)
        order = (_smallest(words, count) if few else _network([words])[0]).to(i32) & ((1 << lane_bits) - 1)
    return subscript_tile(order, (..., slice(count)))


def _sortable(x: Any) -> Tile:
    tile = as_tile(x)
    if not tile.axes:
        fail("a scalar has no axis to sort", "Give a tile.")
    return tile


def argsort(x: Any, descending: bool = False) -> Tile:
    """The `i32` lanes that sort the last axis. Equal values keep their order, and NaN is largest."""
    tile = _sortable(x)
    return Tile(_sorted_lanes(tile, constant_flag(descending, "descending"), tile.value.shape[-1]).value, tile.axes)


def sort(x: Any, descending: bool = False) -> Tile:
    """The values in order along the last axis. Equal values keep their order, and NaN is largest."""
    return take(x, argsort(x, descending), -1)


def topk(x: Any, k: int) -> tuple[Tile, Tile]:
    """The k largest values of the last axis, largest first, and their lanes: `best, lanes = tile.topk(logits, 8)`.

    With fewer than k live lanes, the rest are the lowest value and lane 0.
    """
    tile = _sortable(x)
    if constant_int(k, "the k of `topk`") < 1:
        fail(f"`topk` cannot take {k} values", "Give a positive k.")
    lanes, axis = _sorted_lanes(tile, True, k), tile.axes[-1]
    values = take(tile, lanes, -1)
    if not isinstance(axis, Span) and k <= axis:
        return values, lanes
    found = lanes < (Tile(axis.live) if isinstance(axis, Span) else axis)
    return where(found, values, full((), lowest(tile.dtype), tile.dtype)), where(found, lanes, 0)
