"""Draws a schedule's steady state, with a row for each warp group's instructions and for each unit that it uses."""

from __future__ import annotations

from html import escape
from typing import Any

LEFT, WIDTH, ROW, GAP, TOP = 170, 930, 22, 10, 22


def _colour(position: int) -> str:
    return f"hsl({(210 + 137 * position) % 360} 65% 76%)"


def _rows(spells: list[dict[str, Any]]) -> dict[tuple[int, str], int]:
    """The top of each row."""
    rows = sorted(
        {(spell["group"], spell["unit"]) for spell in spells}, key=lambda r: (r[0], r[1] != "instructions", r[1])
    )
    return {row: TOP + ROW * i + GAP * row[0] for i, row in enumerate(rows)}


def timeline_figure(details: dict[str, Any]) -> str:
    """`details` are those of a note on a schedule."""
    timeline, steps = details["timeline"], details["roles"]["consumer"]
    interval, rows = timeline["interval"], _rows(timeline["spells"])
    position = {step["node"]: i for i, step in enumerate(steps)}
    in_step = len({group for group, _ in rows}) < timeline["groups"]
    bottom = max(rows.values()) + ROW

    def x(cycle: float) -> float:
        return round(LEFT + WIDTH * min(max(cycle / (2 * interval), 0), 1), 1)

    shapes = []
    for (group, unit), top in rows.items():
        label = f"{'all groups' if in_step else f'group {group}'}: {unit}"
        shapes.append(f'<rect x="{LEFT}" y="{top}" width="{WIDTH}" height="{ROW - 3}" fill="#f1f3f7"/>')
        shapes.append(f'<text x="0" y="{top + 14}">{escape(label)}</text>')
    for spell in timeline["spells"]:
        i, top, left = position[spell["node"]], rows[spell["group"], spell["unit"]], x(spell["start"])
        width = round(max(x(spell["end"]) - left, 2), 1)
        trip, cycles = spell["round"] - steps[i]["stage"], spell["end"] - spell["start"]
        tip = f"{i + 1}. {steps[i]['what']}, trip i{trip:+}: {cycles} cycles"
        box = f'x="{left}" y="{top}" width="{width}" height="{ROW - 3}" fill="{_colour(i)}"'
        shapes.append(f'<rect {box} stroke="#566" stroke-width=".4"><title>{escape(tip)}</title></rect>')
        if width >= 12:
            shapes.append(f'<text x="{left + width / 2:.1f}" y="{top + 14}" text-anchor="middle">{i + 1}</text>')
    for cycle, anchor in ((0, "start"), (interval, "middle"), (2 * interval, "end")):
        shapes.append(f'<path d="M{x(cycle)} {TOP - 5}V{bottom}" stroke="#566" stroke-dasharray="3 3"/>')
        shapes.append(f'<text x="{x(cycle)}" y="12" text-anchor="{anchor}">cycle {cycle}</text>')
    legend = "".join(
        f'<tr><td><span class="key" style="background:{_colour(i)}">{i + 1}</span></td><td>{escape(step["what"])}</td>'
        f"<td>{', '.join(map(str, step['lines']))}</td><td>{step['stage']}</td></tr>"
        for i, step in enumerate(steps)
    )
    return (
        f'<figure><svg width="{LEFT + WIDTH + 2}" height="{bottom}" role="img" aria-label="timeline">{"".join(shapes)}'
        f"</svg><figcaption>Two intervals of {interval} cycles, as the model plays them at nominal costs. "
        "A gap in a group's instructions is a wait.</figcaption></figure>"
        f"<table><tr><th>Step</th><th>Work</th><th>Lines</th><th>Stage</th></tr>{legend}</table>"
    )
