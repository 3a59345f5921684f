"""One self-contained HTML page: the notes by source line, each schedule's timeline, and the layouts."""

from __future__ import annotations

from html import escape
from typing import TYPE_CHECKING

from tilec.errors import UNKNOWN, Location
from tilec.explanation import Note
from tilec.report.grids import layout_figures
from tilec.report.timelines import timeline_figure

if TYPE_CHECKING:
    from tilec.compiler import Compiled

STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1d2330; background: #fff; max-width: 1120px; margin: 2em auto;
       padding: 0 1em }
h2 { border-bottom: 1px solid #d5d9e2; margin-top: 1.6em }
h3 { font-size: 1em; margin: 1.2em 0 .3em }
code, dd { font: 13px/1.5 ui-monospace, monospace }
dl { display: grid; grid-template-columns: 7em minmax(0, 1fr); gap: .2em 1em; margin: 0 0 0 1em }
dt, figcaption, .quiet { color: #5a6275; font-weight: normal }
dd { margin: 0; white-space: pre-wrap; overflow-wrap: anywhere }
figure { margin: 1em 0; overflow-x: auto }
svg { font: 11px system-ui, sans-serif; vertical-align: top }
svg text { pointer-events: none }
th, td { text-align: left; padding: .1em 1.2em .1em 0 }
.key { display: inline-block; min-width: 1.8em; text-align: center; border-radius: 3px }
"""


def _heading(location: Location) -> str:
    if location == UNKNOWN:
        return "<h3>The whole kernel</h3>"
    place = f"line {location.line}" + "".join(f", from line {caller.line}" for caller in location.chain()[1:])
    return f'<h3><span class="quiet">{place}</span> <code>{escape(location.text)}</code></h3>'


def _choices(notes: list[Note]) -> list[str]:
    by_line: dict[Location, str] = {}
    for note in sorted(notes, key=lambda note: note.location.chain()[-1].line):
        entry = f"<dt>{escape(note.topic)}</dt><dd>{escape(note.text)}</dd>"
        by_line[note.location] = by_line.get(note.location, "") + entry
    return [f"{_heading(location)}<dl>{entries}</dl>" for location, entries in by_line.items()]


def render(compiled: Compiled) -> str:
    """The page for a compiled kernel. It has no scripts, and loads nothing."""
    explanation = compiled.explain()
    title = escape(f"{explanation.kernel} for {explanation.target}")
    timed = [note for note in explanation.notes if "timeline" in note.details]
    sections = {
        "Schedules": [_heading(note.location) + timeline_figure(note.details) for note in timed],
        "Choices": _choices(explanation.notes),
        "Layouts": layout_figures(compiled.kernel),
    }
    body = "\n".join(f"<h2>{name}</h2>\n" + "\n".join(parts) for name, parts in sections.items() if parts)
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{title}</title><style>{STYLE}</style></head>\n<body><h1>{title}</h1>\n{body}\n</body></html>\n"
    )
