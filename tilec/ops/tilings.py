"""The ways to tile a matrix product, and a model of which is fastest for a shape.

The model's coefficients, in `tilings.json`, come from `python -m benchmarks.gemm_table` on an H100.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files
from math import prod
from typing import Any, NamedTuple

from tilec.dtypes import DType
from tilec.targets.target import Target

PROCESSORS = 132  # an H100's
_CROOKED = 1.0  # the extra cost of rows that start between L2's lines
SPLITS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)


class Tiling(NamedTuple):
    bm: int
    bn: int
    bk: int
    options: tuple[tuple[str, int], ...] = ()
    splits: int = 1  # of K, each share summed by programs of its own


class Work(NamedTuple):
    """What a tiling asks of the chip, for 16-bit operands."""

    rounds: int  # the programs of the busiest processor
    steps: int  # of K, in a program
    fetched: float  # megabytes, from L2
    read: float  # megabytes, from memory
    written: float
    shared_out: float  # megabytes of partial sums, or 0 if K is whole


def _ceil(size: int, part: int) -> int:
    return -(-size // part)


def work_of(tiling: Tiling, batch: int, m: int, n: int, k: int) -> Work:
    bm, bn, bk, options, splits = tiling
    # Left to itself, the compiler pairs blocks so that they share the larger operand.
    cluster = dict(options).get("cluster", 2)
    down, across = (cluster, 1) if bn >= bm else (1, cluster)
    tiles = batch * splits * cluster * _ceil(m, bm * down) * _ceil(n, bn * across)
    steps = _ceil(_ceil(k, bk), splits)
    fetched = tiles * steps * (min(bm, m) / across + min(bn, n) / down) * bk * 2e-6
    fetched *= 1 + _CROOKED * ((k % 64 > 0) + (n % 64 > 0)) / 2
    rounds = _ceil(tiles, PROCESSORS if cluster <= 2 else 120)
    return Work(
        rounds, steps, fetched, batch * (m + n) * k * 2e-6, batch * m * n * 2e-6, (splits > 1) * splits * m * n * 4e-6
    )


def microseconds(work: Any, own: Sequence[Any], common: Sequence[float]) -> Any:
    """Processors, L2 and memory work at once, so it is a rounded maximum of their times. Arrays serve as well."""
    start, each_round, each_step, step_latency = own
    fetch, read, write, split, each_share, sharpness = common
    computing = work.rounds * (each_round + work.steps * each_step) + work.steps * step_latency
    bounds = computing, work.fetched * fetch, work.read * read + work.written * write
    adding = (work.shared_out > 0) * split + work.shared_out * each_share
    return start + sum(bound**sharpness for bound in bounds) ** (1 / sharpness) + adding


def splits_of(tile: Tiling, m: int, n: int, k: int) -> list[Tiling]:
    """K is split only where the tiles alone are too few, and each share has two steps or more."""
    tiles, steps = _ceil(m, tile.bm) * _ceil(n, tile.bn), _ceil(k, tile.bk)
    return [tile._replace(splits=s) for s in SPLITS if s == 1 or (steps >= 2 * s and tiles * s <= 3 * PROCESSORS)]


@cache
def table() -> tuple[dict[Tiling, list[float]], list[float]]:
    """Each tile's own coefficients, and the common ones."""
    data = json.loads(files(__package__).joinpath("tilings.json").read_text(encoding="utf-8"))
    own = {Tiling(*row["tile"])._replace(options=tuple(row["options"].items())): row["own"] for row in data["tiles"]}
    return own, data["common"]


# For AMD, with the bytes of a K step: the largest that most compute units get one of. These were not timed. The first
# two leave room in LDS for the slots that the ping-pong needs.
_AMD_TILES = {
    "gfx950": ((256, 256, 64), (128, 256, 128), (128, 128, 128), (64, 64, 128)),
    "gfx942": ((256, 256, 64), (128, 256, 64), (128, 128, 128), (64, 64, 128)),
}
_AMD_TILES_WANTED = 224
# For other types and chips: each tile with its time for a step of K, in units that make the largest's its area.
_PLAIN_TILES = {(128, 256): 32768, (128, 128): 18500, (64, 128): 11500, (64, 64): 8000}


@lru_cache(maxsize=4096)
def tilings(shape: tuple[int, ...], k: int, dtype: DType, target: Target) -> list[Tiling]:
    """For a result of this shape, the likeliest first. Any of them is right for any shape."""
    batch, m, n = prod(shape[:-2]), shape[-2], shape[-1]

    def count(bm: int, bn: int) -> int:
        return batch * _ceil(m, bm) * _ceil(n, bn)

    if target.vendor == "amd":
        fitting = [sizes for sizes in _AMD_TILES[target.name] if prod(sizes[:2]) * dtype.bytes**2 <= 2**18]
        first = next((sizes for sizes in fitting if count(*sizes[:2]) >= _AMD_TILES_WANTED), fitting[-1])
        return [Tiling(bm, bn, depth // dtype.bytes) for bm, bn, depth in dict.fromkeys([first, *fitting])]
    if target.copy_engine and dtype.bytes == 2:
        own, common = table()
        tiles = [tile for tile in own if tile.bk <= max(k, 64) and (tile.bm >= 64 or m <= 128)]
        ways = [(way, own[tile]) for tile in tiles for way in splits_of(tile, m, n, k * (len(shape) == 2))]
        ways.sort(key=lambda way: microseconds(work_of(way[0], batch, m, n, k), way[1], common))
        return [way for way, _ in ways[:16]]
    fits = [sizes for sizes in _PLAIN_TILES if prod(sizes) * dtype.bytes <= 65536]
    fits.sort(key=lambda sizes: _ceil(count(*sizes), PROCESSORS) * _PLAIN_TILES[sizes])
    return [Tiling(bm, bn, 128 // dtype.bytes) for bm, bn in fits]


def every_tiling() -> list[Tiling]:
    """All that `tilings` gives on Hopper."""
    return [tile._replace(splits=splits) for tile in table()[0] for splits in SPLITS]
