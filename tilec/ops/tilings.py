"""The ways to tile a matrix product, and a model of which is fastest for a shape."""

from __future__ import annotations

from functools import lru_cache
from math import prod
from typing import NamedTuple

from tilec.dtypes import DType
from tilec.targets.target import Target

PROCESSORS = 132  # an H100's


class Tiling(NamedTuple):
    bm: int
    bn: int
    bk: int
    options: tuple[tuple[str, int], ...] = ()
    splits: int = 1  # of K, each share summed by programs of its own


# For AMD, with the bytes of a K step: the largest that most compute units get one of. These were not timed. The first
# two leave room in LDS for the slots that the ping-pong needs.
_AMD_TILES = {
    "gfx950": ((256, 256, 64), (128, 256, 128), (128, 128, 128), (64, 64, 128)),
    "gfx942": ((256, 256, 64), (128, 256, 64), (128, 128, 128), (64, 64, 128)),
}
_AMD_TILES_WANTED = 224
# Each tile with its time for one step of K, in units that make the largest's equal to its area.
_PLAIN_TILES = {(128, 256): 32768, (128, 128): 18500, (64, 128): 11500, (64, 64): 8000}


@lru_cache(maxsize=4096)
def tilings(shape: tuple[int, ...], k: int, dtype: DType, target: Target) -> list[Tiling]:
    """For a result of this shape, the likeliest first."""

    def count(bm: int, bn: int) -> int:
        return prod(shape[:-2]) * -(-shape[-2] // bm) * -(-shape[-1] // bn)

    if target.vendor == "amd":
        fitting = [sizes for sizes in _AMD_TILES[target.name] if prod(sizes[:2]) * dtype.bytes**2 <= 2**18]
        first = next((sizes for sizes in fitting if count(*sizes[:2]) >= _AMD_TILES_WANTED), fitting[-1])
        return [Tiling(bm, bn, depth // dtype.bytes) for bm, bn, depth in dict.fromkeys([first, *fitting])]
    largest = (65536 if target.copy_engine else 32768) // min(dtype.bytes, 4) // (dtype.bytes // 8 + 1)
    tiles = [sizes for sizes in _PLAIN_TILES if prod(sizes) <= largest]
    tiles.sort(key=lambda sizes: -(-count(*sizes) // PROCESSORS) * _PLAIN_TILES[sizes])
    return [Tiling(bm, bn, 128 // dtype.bytes) for bm, bn in tiles]
