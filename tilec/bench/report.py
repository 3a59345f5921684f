"""A benchmark's results, as a table or as JSON."""

from __future__ import annotations

import statistics
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from tilec.bench import racing
from tilec.bench.roofline import Ceilings
from tilec.errors import Error

OURS, VERSION = "tilec", 1


@dataclass
class Row:
    """One problem. `roofline` is the time at the ceiling that binds it, over our time."""

    label: str
    peer: str
    milliseconds: float | None
    peer_milliseconds: float | None
    flops: float = 0
    bytes: float = 0
    roofline: float | None = None
    bound: str | None = None
    failures: dict[str, str] = field(default_factory=dict)

    @property
    def ratio(self) -> float | None:
        """Our speed over the peer's."""
        return self.peer_milliseconds / self.milliseconds if self.milliseconds and self.peer_milliseconds else None


@dataclass
class Report:
    device: str
    rows: list[Row]
    bytes_per_second: float | None = None
    flops: dict[str, float | None] = field(default_factory=dict)

    @property
    def passed(self) -> bool:
        return all(row.milliseconds is not None for row in self.rows)

    @property
    def ratios(self) -> list[float]:
        return [row.ratio for row in self.rows if row.ratio]

    def summary(self) -> str:
        if not self.ratios:
            return "no row has both times"
        mean, peers = statistics.geometric_mean(self.ratios), "/".join(dict.fromkeys(row.peer for row in self.rows))
        return f"geometric mean {mean:.3f}x {peers}, lowest {min(self.ratios):.3f}x, in {len(self.ratios)} rows"

    def to_dict(self) -> dict[str, Any]:
        return {
            "version": VERSION,
            "device": self.device,
            "ceilings": {"bytes_per_second": self.bytes_per_second, "flops": self.flops},
            "rows": [{**asdict(row), "ratio": row.ratio} for row in self.rows],
            "geometric_mean": statistics.geometric_mean(self.ratios) if self.ratios else None,
        }

    def __str__(self) -> str:
        peers = "/".join(dict.fromkeys(row.peer for row in self.rows))
        table = [["", f"{OURS} us", f"{peers} us", "speed", "TFLOP/s", "GB/s", "of roofline"], *map(_cells, self.rows)]
        widths = [max(map(len, column)) for column in zip(*table)]
        lines = ["  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]) for label, *cells in table]
        lines += [self.summary()] * (len(self.ratios) > 1)
        lines += [f"{name} failed on {row.label}: {text}" for row in self.rows for name, text in row.failures.items()]
        ceilings = [f"copy {self.bytes_per_second / 1e9:.0f} GB/s"] if self.bytes_per_second else []
        ceilings += [f"{dtype} products {rate / 1e12:.0f} TFLOP/s" for dtype, rate in self.flops.items() if rate]
        return "\n".join([f"{self.device}; ceilings measured now: {', '.join(ceilings) or 'none'}", *lines])


def _cells(row: Row) -> list[str]:
    def cell(value: float | None, scale: float, form: str) -> str:
        return form.format(value * scale) if value else "-"

    rate = 1e3 / row.milliseconds if row.milliseconds else 0
    return [
        row.label,
        cell(row.milliseconds, 1e3, "{:.1f}"),
        cell(row.peer_milliseconds, 1e3, "{:.1f}"),
        cell(row.ratio, 1, "{:.3f}x"),
        cell(row.flops * rate, 1e-12, "{:.1f}"),
        cell(row.bytes * rate, 1e-9, "{:.0f}"),
        cell(row.roofline, 1, f"{{:.0%}} ({row.bound})"),
    ]


def _row(problem: racing.Problem, ceilings: Ceilings, rounds: int, rest: float) -> Row:
    failures: dict[str, str] = {}

    def failed(name: str, error: Exception) -> None:
        if name == OURS and isinstance(error, Error):
            raise error  # it has a source line and a way out
        failures[name] = str(error) if isinstance(error, racing.WrongResult) else f"{type(error).__name__}: {error}"

    times, peer = racing.race(problem, rounds, rest, failed), problem.entrants[0].name
    row = Row(problem.label, peer, times.get(OURS), times.get(peer), problem.flops, problem.bytes, failures=failures)
    if row.milliseconds and (least := ceilings.least_milliseconds(problem)):
        row.roofline, row.bound = least[0] / row.milliseconds, least[1]
    return row


def measure(problems: Iterable[racing.Problem], device: Any, rounds: int, rest: float) -> Report:
    """Each problem's first entrant is the peer, and another is named `OURS`."""
    torch, ceilings = racing.torch_with_gpu(), Ceilings(device, rounds, rest)
    torch.manual_seed(0)
    with torch.no_grad():
        rows = [_row(problem, ceilings, rounds, rest) for problem in problems]
    name = f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}"
    return Report(name, rows, ceilings.bytes_per_second, ceilings.flops)
