"""A benchmark's ratios as an SVG picture that needs nothing else: bars for a few rows, and dots for many."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from html import escape

from tilec.bench.report import Report, Row

MOST_BARS = 40
_WIDTH, _TOP, _BOTTOM, _PITCH, _LETTER = 560, 70, 50, 22, 7
_FASTER, _SLOWER, _INK, _GRID = "#2166ac", "#d6604d", "#222", "#ddd"


def _text(x: float, y: float, words: str, anchor: str = "start", more: str = "") -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in words)
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{more}>{escape(printable)}</text>'


def _line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return f'<line x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}" stroke="{colour}"/>'


def _ticks(low: float, high: float) -> list[float]:
    """Round values that cover the range."""
    span = max(high - low, 0.1)
    power = 10 ** math.floor(math.log10(span / 6))
    step = next(power * factor for factor in (1, 2, 5, 10) if span / (power * factor) <= 7)
    first = math.floor(low / step)
    return [round(i * step, 6) for i in range(first, max(math.ceil(high / step), first + 1) + 1)]


def _scale(low: float, high: float, start: float, end: float) -> Callable[[float], float]:
    return lambda value: start + (value - low) / (high - low) * (end - start)


def _caption(row: Row) -> str:
    if row.ratio is None:
        return f"{', '.join(row.failures)} failed"
    return f"{row.ratio:.2f}x" + (f", {row.roofline:.0%} of roofline" if row.roofline else "")


def _bars(report: Report, left: float, bottom: float) -> Iterator[str]:
    ticks = _ticks(0, max([1, *report.ratios]))
    x = _scale(0, ticks[-1], left, left + _WIDTH - 170)
    for tick in ticks:
        yield _line(x(tick), _TOP, x(tick), bottom, _GRID) + _text(x(tick), bottom + 16, f"{tick:g}x", "middle")
    for number, row in enumerate(report.rows):
        y, ratio = _TOP + number * _PITCH, row.ratio or 0
        size = f'width="{x(ratio) - left:.1f}" height="{_PITCH - 6}"'
        yield f'<rect x="{left}" y="{y + 3}" {size} fill="{_FASTER if ratio >= 1 else _SLOWER}"/>'
        yield _text(left - 8, y + 15, row.label, "end") + _text(x(ticks[-1]) + 10, y + 15, _caption(row))
    yield _line(x(1), _TOP, x(1), bottom, _INK)
    yield _text(x(ticks[-1] / 2), bottom + 36, "speed over the peer's", "middle")


def _dots(report: Report, left: float, bottom: float) -> Iterator[str]:
    points = [(math.log10((row.peer_milliseconds or 1) * 1e3), row.ratio, row) for row in report.rows if row.ratio]
    logs = [log for log, _, _ in points] or [0]
    powers = range(math.floor(min(logs)), math.floor(max(logs)) + 2)
    ticks, right = _ticks(min([1, *report.ratios]), max([1, *report.ratios])), left + _WIDTH + 80
    x, y = _scale(powers[0], powers[-1], left, right), _scale(ticks[0], ticks[-1], bottom, _TOP)
    for tick in ticks:
        yield _line(left, y(tick), right, y(tick), _GRID) + _text(left - 8, y(tick) + 4, f"{tick:g}x", "end")
    for power in powers:
        yield _line(x(power), _TOP, x(power), bottom, _GRID) + _text(x(power), bottom + 16, f"{10**power:g}", "middle")
    yield _line(left, y(1), right, y(1), _INK)
    for log, ratio, row in points:
        look = f'r="4" fill="{_FASTER if ratio >= 1 else _SLOWER}" fill-opacity="0.7"'
        title = escape(ascii(f"{row.label}: {_caption(row)}")[1:-1])
        yield f'<circle cx="{x(log):.1f}" cy="{y(ratio):.1f}" {look}><title>{title}</title></circle>'
    failed = f"; {len(report.rows) - len(points)} rows failed" * (len(points) < len(report.rows))
    yield _text((left + right) / 2, bottom + 36, f"speed over the peer's, by the peer's microseconds{failed}", "middle")


def svg(report: Report) -> str:
    few = len(report.rows) <= MOST_BARS
    left = 20 + _LETTER * max([6, *(len(row.label) for row in report.rows if few)])
    bottom, width = _TOP + (_PITCH * len(report.rows) if few else 320), left + _WIDTH + (20 if few else 110)
    height = bottom + _BOTTOM
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
            f'height="{height}" font-family="sans-serif" font-size="12" fill="{_INK}">',
            '<rect width="100%" height="100%" fill="#fff"/>',
            _text(16, 26, f"tilec: {report.summary()}", more=' font-size="15" font-weight="bold"'),
            _text(16, 46, report.device),
            *(_bars if few else _dots)(report, left, bottom),
            "</svg>\n",
        ]
    )
