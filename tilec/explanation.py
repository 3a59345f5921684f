"""What the compiler chose, and why."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from tilec.errors import UNKNOWN, Location


@dataclass(frozen=True)
class Note:
    """One choice. `details` holds its figures as JSON data."""

    topic: str
    text: str
    location: Location = UNKNOWN
    details: dict[str, Any] = field(default_factory=dict)


@dataclass
class Explanation:
    """The choices made for one kernel on one target."""

    kernel: str
    target: str
    notes: list[Note] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        notes = [
            {"topic": n.topic, "text": n.text, "file": n.location.file, "line": n.location.line, **n.details}
            for n in self.notes
        ]
        return {"kernel": self.kernel, "target": self.target, "notes": notes}

    def __str__(self) -> str:
        by_line: dict[Location, list[Note]] = {}
        for note in sorted(self.notes, key=lambda note: note.location.chain()[-1].line):
            by_line.setdefault(note.location, []).append(note)
        lines = [f"{self.kernel} for {self.target}"]
        for location, notes in by_line.items():
            if location != UNKNOWN:
                lines.append(f"line {location.line}: {location.text}")
            lines += [f"    {note.topic}: " + note.text.replace("\n", "\n        ") for note in notes]
        return "\n".join(lines)
