"""The compiler's choices that a user may pin."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    """`None` leaves a choice to the compiler."""

    stages: int | None = None  # ring depth of the loads that run ahead
    warps: int | None = None  # warps that compute
    cluster: int | None = None  # blocks that share loads
    schedule: str | None = None  # "source", "solved" or "wide"
    fast_accumulate: bool = False
