"""What assembling a kernel gives, on any chip."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Assembly:
    """A cubin or code object, and what its maker said of it. `warnings` report lost performance."""

    binary: bytes
    registers: int
    spill_bytes: int
    warnings: tuple[str, ...]
    log: str
