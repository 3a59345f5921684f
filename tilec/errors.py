"""Source locations, and the errors that tilec raises."""

from __future__ import annotations

import linecache
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Location:
    """A line of a kernel or helper. `caller` is the line that the helper was inlined into."""

    file: str
    line: int
    caller: Location | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def text(self) -> str:
        return linecache.getline(self.file, self.line).strip()

    def chain(self) -> list[Location]:
        """This line, then each caller outwards."""
        return [self, *self.caller.chain()] if self.caller else [self]


UNKNOWN = Location("<unknown>", 0)


class Error(Exception):
    """The base of every error that tilec raises."""


class ArgumentError(Error):
    """A launch's arguments, constants or options do not fit the kernel. Nothing has run."""


class DeviceError(Error):
    """The driver or the assembler is missing, or refused a request."""


class InternalError(Error):
    """A fault in tilec itself, and not in the kernel."""


class LocatedError(Error):
    """An error at a line of a kernel: the cause, the source text, the callers and a way out."""

    def __init__(self, cause: str, location: Location | None = None, hint: str | None = None) -> None:
        super().__init__(cause, location, hint)
        self.cause, self.location, self.hint = cause, location, hint

    def __str__(self) -> str:
        chain = self.location.chain() if self.location and self.location != UNKNOWN else []
        lines = [f"{chain[0]}: {self.cause}" if chain else self.cause]
        for depth, place in enumerate(chain):
            if depth:
                lines.append(f"  called from {place}")
            if place.text:
                lines.append(f"    {place.text}")
        if self.hint:
            lines.append(f"  {self.hint}")
        return "\n".join(lines)


class CompileError(LocatedError):
    """The kernel is not valid in the language, or cannot fit the chip."""


class CheckError(LocatedError):
    """A `tile.check` failed."""


class SimulationError(LocatedError):
    """The simulator saw a race, a deadlock or a stray access in the emitted code."""
