"""What every pass is given."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from tilec.errors import UNKNOWN, CompileError, Location
from tilec.explanation import Note
from tilec.options import Options
from tilec.targets.target import Target


class RoomError(CompileError):
    """The kernel's tiles do not fit the chip. A plainer compilation may."""


@dataclass
class Context:
    """The chip, the user's pins, and a record of choices."""

    target: Target
    options: Options
    notes: list[Note] = field(default_factory=list)
    prefetch: bool = True  # false on the base road, where no load runs ahead
    warp_products: bool = False  # true where wgmma's 64 rows would pad a thin product past the chip's room
    resident: int = 1  # blocks that a processor's registers must hold at once
    frugal: bool = False  # the scheduler takes the order that needs fewest registers

    def note(self, topic: str, text: str, location: Location = UNKNOWN, **details: Any) -> None:
        note = Note(topic, text, location, details)
        if note not in self.notes:
            self.notes.append(note)
