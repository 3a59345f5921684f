"""Draws layouts: which warp holds each element of a tile, and in its corner which lane and register."""

from __future__ import annotations

from collections import defaultdict
from html import escape
from itertools import pairwise
from math import prod

import numpy as np

from tilec.ir.core import Kernel
from tilec.layouts.layout import Layout

MOST_LAYOUTS = 16
OVERVIEW, CORNER_ROWS, CORNER_COLUMNS, CELL = 256, 16, 32, 24


def _holders(layout: Layout, name: str, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The lowest value of an input that holds each element. Rows run over all axes but the last."""
    leading = np.unravel_index(rows[:, None], layout.shape[:-1]) if layout.rank > 1 else ()
    coordinates = (*leading, columns[None, :])
    found, weight = np.zeros((len(rows), len(columns)), np.int64), 1
    for digit in layout[name]:
        for axis, stride in digit.places:
            found += coordinates[axis] // stride % digit.radix * weight
        weight *= digit.radix
    return found


def _colour(warp: int, lane: int = 0) -> str:
    return f"hsl({(210 + 137 * warp) % 360} 60% {68 + lane * 3 % 8 * 3 + lane // 8 % 2 * 2}%)"


def _runs(line: np.ndarray) -> list[tuple[int, int]]:
    """Where a line, or a stack of lines, stays the same."""
    changed = np.diff(line, axis=0).reshape(len(line) - 1, line[0].size).any(axis=1)
    cuts = [0, *(np.flatnonzero(changed) + 1).tolist(), len(line)]
    return list(pairwise(cuts))


def _overview(layout: Layout, rows: int, columns: int) -> str:
    warps = _holders(layout, "warp", np.arange(min(rows, OVERVIEW)), np.arange(min(columns, OVERVIEW)))
    height, width = warps.shape
    boxes = "".join(
        f'<rect x="{left}" y="{top}" width="{right - left}" height="{end - top}" '
        f'fill="{_colour(int(warps[top, left]))}"><title>warp {warps[top, left]}</title></rect>'
        for top, end in _runs(warps)
        for left, right in _runs(warps[top])
    )
    size = f'width="{OVERVIEW}" height="{max(CELL, min(OVERVIEW, height * OVERVIEW // width))}"'
    return f'<svg {size} viewBox="0 0 {width} {height}" preserveAspectRatio="none">{boxes}</svg>'


def _corner(layout: Layout, rows: int, columns: int) -> str:
    window = np.arange(min(rows, CORNER_ROWS)), np.arange(min(columns, CORNER_COLUMNS))
    warps, lanes, registers = (_holders(layout, name, *window) for name in ("warp", "lane", "reg"))
    cells = []
    for (row, column), lane in np.ndenumerate(lanes):
        warp, x, y = int(warps[row, column]), column * CELL, row * 16
        cells.append(
            f'<rect x="{x}" y="{y}" width="{CELL - 1}" height="15" fill="{_colour(warp, int(lane))}">'
            f"<title>warp {warp}, lane {lane}, register {registers[row, column]}</title></rect>"
            f'<text x="{x + CELL // 2}" y="{y + 12}">{lane}</text>'
        )
    return (
        f'<svg width="{lanes.shape[1] * CELL}" height="{len(lanes) * 16}" text-anchor="middle">{"".join(cells)}</svg>'
    )


def layout_figures(kernel: Kernel) -> list[str]:
    """A figure for each layout, largest first."""
    lines: dict[Layout, set[int]] = defaultdict(set)
    for op in kernel.body.walk():
        for result in op.results:
            if result.layout and result.shape:
                lines[result.layout].add(op.location.chain()[-1].line)
    layouts = sorted(lines, key=lambda layout: -prod(layout.shape))
    figures = []
    for layout in layouts[:MOST_LAYOUTS]:
        rows, columns = prod(layout.shape[:-1]), layout.shape[-1]
        copies = prod(layout.count(name) for name in ("reg", "lane", "warp")) // (rows * columns)
        caption = (
            f"{' x '.join(map(str, layout.shape))}: {layout.count('reg')} to a thread"
            + f", each held by {copies} threads (the first is shown)" * (copies > 1)
            + f"; line {', '.join(str(line) for line in sorted(lines[layout]) if line)}" * any(lines[layout])
        )
        drawings = f"{_overview(layout, rows, columns)} &nbsp; {_corner(layout, rows, columns)}"
        figures.append(f"<figure><figcaption>{escape(caption)}</figcaption>{drawings}</figure>")
    if len(layouts) > MOST_LAYOUTS:
        figures.append(f"<p>{len(layouts) - MOST_LAYOUTS} smaller layouts are not drawn.</p>")
    guide = f"Left: the tile, up to {OVERVIEW} a side, coloured by warp. Right: its corner, with each element's lane."
    return [f'<p class="quiet">{guide}</p>', *figures] if figures else []
