"""Threads that are at one instruction, and so run as one vector. A step steers its strand with a signal.

The signals are an int (go to that site), a `Fork`, a `Wait` and `EXIT`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from tilec.sim.lanes import Lanes
from tilec.sim.program import Registers
from tilec.sim.values import UNWRITTEN, blend

if TYPE_CHECKING:
    from tilec.sim.wave import Wave

EXIT = object()


@dataclass
class Fork:
    """These lanes take a signal, and the others go on."""

    lanes: Lanes
    signal: Any


@dataclass
class Wait:
    """Run this step again later. It has changed nothing."""

    ready: np.ndarray  # the lanes that could go on alone
    explain: Callable[[int], str]  # what a thread waits for
    changed: Callable[[], bool] | None = None  # a cheap test of whether to try again
    may_give_up: bool = False  # the step is a poll, which can answer "not yet"


class Strand:
    """Its registers span the whole wave, and hold garbage in other strands' lanes, so that no write needs a mask."""

    def __init__(self, wave: Wave, lanes: Lanes, registers: Registers, site: int = 0) -> None:
        self.wave, self.lanes, self.registers, self.site = wave, lanes, registers, site
        self.wait: Wait | None = None
        self.tried = -1  # the wave's progress when it last found that it must wait
        self.parted = False  # it has just left other lanes, and should meet them again soon
        self.impatient = False  # a poll should answer now
        self.products: tuple[Any, ...] = ()  # the asynchronous work that holds some of its registers
        self.fenced: Registers | None = None  # the registers as the last fence for that work saw them

    def split(self, lanes: Lanes) -> Strand:
        """Moves some lanes to a new strand."""
        other = Strand(self.wave, lanes, self.registers.copy(), self.site)
        other.products, other.fenced = self.products, self.fenced and self.fenced.copy()
        self.lanes = self.wave.geometry.subset(self.lanes.mask & ~lanes.mask)
        return other

    def absorb(self, other: Strand, live: Iterable[int]) -> None:
        mine, theirs, mask = self.registers, other.registers, self.lanes.mask
        fenced = self.fenced
        for slot in [slot for slot in live if mine[slot] is not theirs[slot]]:
            a, b = mine[slot], theirs[slot]
            mine[slot] = b if a is UNWRITTEN else a if b is UNWRITTEN else blend(mask, a, b)
            if fenced and other.fenced and fenced[slot] is a and other.fenced[slot] is b:
                fenced[slot] = mine[slot]
        self.lanes = self.wave.geometry.subset(mask | other.lanes.mask)
        self.wait = None
