"""Prepacks on the device where the values are, with a kernel."""

from __future__ import annotations

from typing import Any

from tilec import language as tile
from tilec.dtypes import BY_NAME, DType, f32, f64, i32, i64, u32
from tilec.formats.units import COLUMNS, HALF_BITS, HALVES, LANES, PAIRS, QUARTERS, ROWS
from tilec.language.signature import In, InOut, Out, dims
from tilec.runtime.frameworks import allocate
from tilec.runtime.kernel import kernel

N, K, BANDS, WIDTH = dims("N K BANDS WIDTH")
_TILE_BANDS = 4


@kernel
def prepack_units(values: In[N, K], words: Out[BANDS, WIDTH, i32], misfit: InOut[1, i64], *, dtype, unsigned):
    """`misfit` becomes the count of elements from the first that `dtype` does not hold to the end."""
    real = f32 if values.dtype.bits <= 16 or values.dtype is f32 else f64
    for n, k in tile.grid(tile.tiles(N, _TILE_BANDS * ROWS), tile.tiles(K, COLUMNS)):
        given, codes = values[n, k].to(real), values[n, k].to(dtype)
        kept = codes.to(real)
        wrong = (kept != given) & ~(tile.isnan(kept) & tile.isnan(given))
        if wrong.any():
            misfit.at[0].atomic_max(tile.where(wrong, (N - n.index[:, None]) * K - k.index[None, :], 0).max())
        by_lane = codes.view(unsigned).to(u32).pad(0).reshape(_TILE_BANDS * ROWS, PAIRS, QUARTERS, HALVES)
        bit = (tile.arange(PAIRS) * dtype.bits)[:, None, None]
        half = (tile.arange(HALVES) * HALF_BITS).to(u32)
        bands = tile.span(n.start // ROWS, BANDS, _TILE_BANDS)
        for word in tile.static_range(dtype.bits):
            # A shift out of range gives zero, so each code adds just its piece of this word.
            piece = by_lane << (bit - word * HALF_BITS).to(u32) | by_lane >> (word * HALF_BITS - bit).to(u32)
            line = ((piece & (2**HALF_BITS - 1)) << half).sum(3).sum(1).view(i32).reshape(_TILE_BANDS, LANES)
            words[bands, tile.span((k.start // COLUMNS * dtype.bits + word) * LANES, WIDTH, LANES)] = line


def first_misfit_on_device(values: Any, words: Any, shape: tuple[int, ...], dtype: DType) -> int | None:
    """Fills the words, and gives the flat index of the first value that is not exact, if there is one."""
    misfit = allocate(words, 1, i64, zeroed=True)
    prepack_units(values, words, misfit, dtype=dtype, unsigned=BY_NAME[f"u{dtype.bits}"])
    to_end = int(misfit[0])
    return shape[0] * shape[1] - to_end if to_end else None
