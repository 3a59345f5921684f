"""A decoded kernel: what every instruction set's decoder gives to the scheduler."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from tilec.errors import UNKNOWN, Location

if TYPE_CHECKING:
    from tilec.sim.strands import Strand
    from tilec.sim.wave import Wave

Registers = list[Any]  # each is an array over a wave's threads, one NumPy scalar for all of them, or Unreadable
Step = Callable[["Strand", Registers], Any]  # gives None to go on, or a signal of `strands.py`


class Fault(Exception):
    """A report, at the running instruction unless `site` names another."""

    def __init__(self, cause: str, hint: str | None = None, site: int | None = None) -> None:
        super().__init__(cause)
        self.cause, self.hint, self.site = cause, hint, site


class Trap(Fault):
    """The kernel stopped itself."""


@dataclass
class Program:
    """One entry point. A *site* is an index into `steps`."""

    name: str = ""
    lanes: int = 32
    steps: list[Step] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    locations: list[Location] = field(default_factory=list)
    joins: set[int] = field(default_factory=set)  # sites that start a basic block
    registers: Registers = field(default_factory=list)  # as a thread starts
    lasting: list[int] = field(default_factory=list)  # the registers that may be live at a join
    specials: dict[int, Callable[[Wave], Any]] = field(default_factory=dict)  # registers that the launch fills
    strand: type[Strand] | None = None  # if the instruction set has its own kind
    parameters: list[tuple[int, int]] = field(default_factory=list)  # offset and size
    constants: list[tuple[str, np.ndarray]] = field(default_factory=list)  # the module's read-only data
    cluster: int = 1
    most_threads: int = 1024
    exact_threads: int | None = None
    thread_registers: int | None = None  # what the assembler would allot to a thread, where the text settles it
    shared_start: int = 0  # the lowest shared address
    dynamic_start: int = 0  # where the launch's shared bytes begin
    local_bytes: int = 0
    uses_engines: bool = False  # something reaches shared memory through the asynchronous proxy, or an mbarrier
    uses_fences: bool = False

    def pack(self, values: Sequence[bytes], grid: tuple[int, ...], threads: int, shared_bytes: int) -> bytes:
        """The parameters as the kernel finds them."""
        packed = bytearray(sum(self.parameters[-1]) if values else 0)
        for (offset, size), value in zip(self.parameters, values):
            packed[offset : offset + size] = value
        return bytes(packed)

    def describe(self, site: int) -> str:
        words = " ".join(self.texts[site].split())
        text = f"`{words if len(words) <= 110 else words[:107] + '...'}`"
        return text if self.locations[site] == UNKNOWN else f"{text} ({self.locations[site]})"
