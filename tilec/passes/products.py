"""How a product's work is shared among warps, once its unit is picked."""

from __future__ import annotations

from dataclasses import replace
from math import gcd, prod

from tilec.ir.ops import Dot, ScaledDot
from tilec.layouts.layout import Layout, relabel
from tilec.targets.fragments import GROUP_ROWS, GROUP_WARPS, WARP_ROWS, GroupSplit, WarpSplit, WaveSplit, round_up

_ACCUMULATORS = 168  # registers of a thread that products' results may take before more warps share them


def split_of(dot: Dot, warps: int) -> GroupSplit | WarpSplit | WaveSplit:
    """Of a product on the tensor cores."""
    if dot.unit == "wgmma":
        return GroupSplit.of(dot.sizes, dot.a.dtype, warps)
    return wave_split(dot, warps) if dot.unit == "mfma" else WarpSplit.of(dot.sizes, dot.a.dtype, warps, dot.down)


def wave_split(dot: Dot, warps: int) -> WaveSplit:
    return WaveSplit.of(dot.sizes, dot.a.dtype, warps, dot.down, dot.short_runs)


def operand_layouts(dot: Dot, warps: int) -> tuple[Layout, Layout]:
    """Of an MFMA product's A and B. Where one is words of codes, they differ in type and depth."""
    depths = dot.a.shape[not dot.a_transposed], dot.sizes[2]
    a, b = (
        WaveSplit.of((*dot.sizes[:2], depth), tile.dtype, warps, dot.down, dot.short_runs)
        for tile, depth in zip((dot.a, dot.b), depths)
    )
    return a.left, b.right


def scale_layouts(dot: ScaledDot, warps: int) -> tuple[Layout, Layout]:
    """Each of the four lanes that share a line holds the scale of one of an instruction's four blocks."""
    split = replace(wave_split(dot, warps), run=1, steps=dot.a_scales.shape[1] // 4)
    return split.left, relabel(split.right, [1, 0])


def count_warps(dots: list[Dot], chained: bool, lanes: int) -> int:
    """Warps split the rows of the largest product, and its columns too if the results would not fit."""
    rows = max(dots, key=lambda dot: (prod(dot.sizes), dot.sizes[0])).sizes[0]
    chains = [dot for dot in dots if not (dot.accumulator and isinstance(dot.accumulator.producer, Dot))]
    unit = GROUP_ROWS if dots[0].unit == "wgmma" else WARP_ROWS
    results = sum(sorted(round_up(dot.sizes[0], unit) * dot.sizes[1] for dot in chains)[-3:])
    crowded, blocks = results > _ACCUMULATORS * GROUP_WARPS * lanes, -(-rows // GROUP_ROWS)
    if all(dot.swapped for dot in dots) if chained else dots[0].unit == "mma":
        return GROUP_WARPS * (1 + crowded)
    return GROUP_WARPS * (2 if blocks % 2 == 0 else 3 if blocks % 3 == 0 else 1 + crowded)


def warps_down(dot: Dot, chained: bool, warps: int) -> int:
    """Whole rows stay in one warp if products feed products. Otherwise each warp reads as little as it can."""
    if chained:
        return gcd(-(-dot.sizes[0] // WARP_ROWS), warps)

    def reads(down: int) -> int:
        split = WarpSplit.of(dot.sizes, dot.a.dtype, warps, down)
        return 2 * split.blocks + split.pieces + split.blocks * split.pieces

    return min((down for down in range(1, warps + 1) if warps % down == 0), key=reads)
