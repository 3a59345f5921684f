"""What a tuning tried, and what it chose."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from tilec.tuning.identity import written

Status = Literal["timed", "refused", "pruned", "duplicate", "wrong", "untried"]


def spelled(choices: dict[str, Any]) -> str:
    return " ".join(f"{name}={getattr(value, '__name__', value)}" for name, value in choices.items())


@dataclass(eq=False)
class Trial:
    """One candidate. `reason` says why it was not timed."""

    constants: dict[str, Any]
    options: dict[str, Any]
    status: Status = "untried"
    reason: str = "the time ran out"
    milliseconds: float | None = None
    node: str | None = None  # the address of the cluster's machine that timed it

    @property
    def label(self) -> str:
        return spelled(self.constants | self.options) or "as written"

    def __str__(self) -> str:
        outcome = f"{self.status}: {self.reason}" if self.milliseconds is None else f"{self.milliseconds * 1e3:.1f} us"
        return f"{self.label}: {outcome}" + (f" on {self.node}" if self.node else "")

    def to_dict(self) -> dict[str, Any]:
        return {
            "constants": {name: written(value) for name, value in self.constants.items()},
            "options": self.options,
            "status": self.status,
            "reason": self.reason,
            "milliseconds": self.milliseconds,
            "node": self.node,
        }


@dataclass
class Tuning:
    """What `autotune` gives. `trials` is empty if an earlier result served, or if nothing could be timed."""

    kernel: str
    device: str
    constants: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    milliseconds: float | None = None
    untuned_milliseconds: float | None = None
    trials: list[Trial] = field(default_factory=list)
    file: Path | None = None

    def __str__(self) -> str:
        if not self.milliseconds or not self.untuned_milliseconds:
            return f"{self.kernel} was not timed on {self.device}"
        choice, gain = (
            spelled(self.constants | self.options) or "as written",
            self.untuned_milliseconds / self.milliseconds,
        )
        counts = Counter(trial.status for trial in self.trials)
        tally = ", ".join(f"{count} {status}" for status, count in counts.most_common()) or "tuned earlier"
        kept = f"kept in {self.file}" if self.file else "kept for this process only"
        head = (
            f"{self.kernel} on {self.device}: {choice}, {self.milliseconds * 1e3:.1f} us, {gain:.2f}x the untuned speed"
        )
        return f"{head}\n{tally}; {kept}"

    def to_dict(self) -> dict[str, Any]:
        return {
            **vars(self),
            "constants": {name: written(value) for name, value in self.constants.items()},
            "trials": [trial.to_dict() for trial in self.trials],
            "file": self.file and str(self.file),
        }
