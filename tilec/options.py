"""The compiler's choices that a user may pin."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

from tilec.errors import ArgumentError

SCHEDULES = ("source", "lazy", "solved", "wide")
LARGEST = {"stages": 64, "warps": 32, "cluster": 8, "tie": 64}


@dataclass(frozen=True)
class Options:
    """`None` leaves a choice to the compiler."""

    stages: int | None = None  # ring depth of the loads that run ahead
    warps: int | None = None  # warps that compute
    cluster: int | None = None  # blocks that share loads
    schedule: str | None = None  # one of SCHEDULES
    fast_accumulate: bool = False
    tie: int | None = None  # which of the orders that the scheduler passed over to take instead

    def __post_init__(self) -> None:
        for name, largest in LARGEST.items():
            value = getattr(self, name)
            if value is not None and not (type(value) is int and 1 <= value <= largest):
                raise ArgumentError(f"the option `{name}` must be an int from 1 to {largest}, not {value!r}")
        if self.schedule is not None and self.schedule not in SCHEDULES:
            raise ArgumentError(f"the option `schedule` must be one of {SCHEDULES}, not {self.schedule!r}")
        if not isinstance(self.fast_accumulate, bool):
            raise ArgumentError(f"the option `fast_accumulate` must be True or False, not {self.fast_accumulate!r}")

    @cached_property
    def text(self) -> str:
        """Empty if nothing is pinned. It is quicker to hash than the options are."""
        return " ".join(f"{name}={value}" for name, value in self.pinned().items())

    def pin(self, /, **choices: Any) -> Options:
        """A copy with a user's choices."""
        names = [field.name for field in fields(self)]
        for name in choices:
            if name not in names:
                raise ArgumentError(f"unknown option `{name}`: the options are {', '.join(names)}")
        return replace(self, **choices)

    def pinned(self) -> dict[str, Any]:
        """The choices that differ from the defaults."""
        return {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) != f.default}
