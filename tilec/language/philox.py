"""Random numbers from the counter-based generator Philox4x32-10."""

from __future__ import annotations

from typing import Any

from tilec.dtypes import f32, i64, u32, u64
from tilec.language.mathematics import to, where
from tilec.language.tracing import fail
from tilec.language.values import Literal, Tile, describe, typed

MULTIPLIERS = 0xD2511F53, 0xCD9E8D57
KEY_STEPS = 0x9E3779B9, 0xBB67AE85
ROUNDS = 10


def _halves(wide: Tile) -> tuple[Tile, Tile]:
    return wide.to(u32), (wide >> 32).to(u32)


def _integer(thing: Any) -> Tile:
    if not isinstance(thing, int) and not (isinstance(thing, (Tile, Literal)) and thing.value.dtype.is_integer):
        fail(f"`random` takes an integer seed and offsets, and this is {describe(thing)}", "Pass `span.index`.")
    unsigned = thing > i64.max if isinstance(thing, int) else thing.value.dtype is u64
    return to(thing, u64 if unsigned else i64)


def random(seed: Any, offsets: Any) -> Tile:
    """Uniform `f32` values in [0, 1) that depend only on the seed and each offset.

    Each is the top 24 bits of word `offset % 4` of Philox4x32-10, with `offset // 4` as the counter.

        keep = tile.random(seed, n.index) >= rate
    """
    position = _integer(offsets)
    k0, k1 = _halves(_integer(seed).to(u64))
    c0, c1 = _halves((position >> 2).to(u64))
    c2 = c3 = typed(0, u32)
    for _ in range(ROUNDS):
        low0, high0 = _halves(c0.to(u64) * MULTIPLIERS[0])
        low1, high1 = _halves(c2.to(u64) * MULTIPLIERS[1])
        c0, c1, c2, c3 = high1 ^ c1 ^ k0, low1, high0 ^ c3 ^ k1, low0
        k0, k1 = k0 + KEY_STEPS[0], k1 + KEY_STEPS[1]
    odd, upper = ((position.to(u32) & bit).differs(0) for bit in (1, 2))
    word = where(upper, where(odd, c3, c2), where(odd, c1, c0))
    return (word >> 8).to(f32) * 2.0**-24
