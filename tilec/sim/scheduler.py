"""Runs a wave: picks strands and engines in a seeded order, parts and rejoins lanes, and finds deadlocks."""

from __future__ import annotations

from itertools import groupby
from typing import Any

import numpy as np

from tilec.errors import CheckError, SimulationError
from tilec.sim.program import Fault, Trap
from tilec.sim.strands import EXIT, Fork, Strand, Wait
from tilec.sim.wave import Wave

TURN = 200  # jumps before a strand gives way, in case it spins on memory that another will write
POLLS = 100  # answers of "not yet", with no progress between them, that count as a deadlock
EAGERNESS = 0.1  # how often an engine works although threads could


class Scheduler:
    def __init__(self, wave: Wave) -> None:
        self.wave, self.program, self.random = wave, wave.program, wave.launch.random
        registers = self.program.registers.copy()
        for slot, special in self.program.specials.items():
            registers[slot] = special(wave)
        self.strands = [(self.program.strand or Strand)(wave, wave.geometry.everyone, registers)]
        self.polls = (-1, 0)  # the progress at the last poll, and how many there have been since

    def run(self) -> None:
        wave = self.wave
        try:
            while self.strands or wave.later:
                if strand := self._pick():
                    self._advance(strand)
                elif wave.later:
                    self._work(self.random.randint((len(wave.later) + 1) // 2, len(wave.later)))
                else:
                    self._unblock()
            wave.finish()
        except Fault as fault:
            site = wave.site if fault.site is None else fault.site
            if isinstance(fault, Trap):
                raise CheckError(fault.cause, self.program.locations[site]) from None
            hint = f"In {self.program.describe(site)}. {fault.hint or ''}".strip()
            raise SimulationError(fault.cause, self.program.locations[site], hint) from None

    def _pick(self) -> Strand | None:
        """Of lanes that have just parted, those behind go first, so that they catch up with the others."""
        if parted := [strand for strand in self.strands if strand.parted]:
            return min(parted, key=lambda strand: strand.site)
        if self.wave.later and self.random.random() < EAGERNESS:
            self._work(1)
        ready = [strand for strand in self.strands if self._may_run(strand)]
        return self.random.choice(ready) if ready else None

    def _may_run(self, strand: Strand) -> bool:
        wait = strand.wait
        return wait is None or (strand.tried != self.wave.progress and (wait.changed is None or wait.changed()))

    def _work(self, count: int) -> None:
        later = self.wave.later
        for _ in range(count):
            self.wave.site, action = later.pop(self.random.randrange(len(later)))
            action()

    def _advance(self, strand: Strand) -> None:
        wave, steps, registers = self.wave, self.program.steps, strand.registers
        strand.wait = None
        for _ in range(TURN):
            signal: Any = None
            for wave.site in range(strand.site, len(steps)):
                if (signal := steps[wave.site](strand, registers)) is not None:
                    break
            strand.site = wave.site
            if type(signal) is not int:
                self._obey(strand, signal)
                return
            strand.site = signal
            if len(self.strands) > 1:
                self._gather(strand)
                if strand.parted and any(other.parted and other.site < signal for other in self.strands):
                    return
        if not any(other.parted and other is not strand for other in self.strands):
            self._work(len(wave.later))
        strand.parted = False

    def _obey(self, strand: Strand, signal: Any) -> None:
        if signal is EXIT:
            self.strands.remove(strand)
            self.wave.retire(strand.lanes)
        elif isinstance(signal, Fork):
            other = strand.split(signal.lanes)
            self.strands.append(other)
            strand.site += 1
            strand.parted = other.parted = True
            self._obey(other, signal.signal)
            if strand in self.strands:  # unless the branch led to the next instruction, where `other` took it in
                self._gather(strand)
        elif isinstance(signal, Wait):
            strand.wait, strand.tried, strand.parted = signal, self.wave.progress, False
            self._gather(strand)
        else:
            strand.site = signal
            self._gather(strand)

    def _gather(self, strand: Strand) -> None:
        """Takes in the strands that stand at the same site."""
        for other in [other for other in self.strands if other.site == strand.site and other is not strand]:
            if other.products == strand.products:
                at_join = strand.site in self.program.joins
                strand.absorb(other, self.program.lasting if at_join else range(len(strand.registers)))
                self.strands.remove(other)

    def _unblock(self) -> None:
        """No strand can go on whole. Lets a part of one go, or a poll fail, or else reports a deadlock."""
        waits = [(strand, strand.wait) for strand in self.strands if strand.wait]
        if partial := [(strand, wait) for strand, wait in waits if wait.ready.any()]:
            strand, wait = self.random.choice(partial)
            other = strand.split(self.wave.geometry.subset(wait.ready))
            self.strands.append(other)
            strand.wait = None
            self._advance(other)
            return
        self.polls = self.wave.progress, self.polls[1] + 1 if self.polls[0] == self.wave.progress else 0
        if self.polls[1] < POLLS and (polling := [strand for strand, wait in waits if wait.may_give_up]):
            strand = self.random.choice(polling)
            strand.impatient, strand.wait = True, None
            return
        lines = [(line, strand.site) for strand, wait in waits for line in self._explain(strand, wait)]
        lines.sort(key=lambda entry: not any(cause in entry[0] for cause in ("wrong byte count", "cannot be met")))
        raise Fault("\n  ".join(["deadlock:", *(line for line, _ in lines)]), site=lines[0][1])

    def _explain(self, strand: Strand, wait: Wait) -> list[str]:
        """Who waits on what, in the first cluster that has lanes in this strand."""
        geometry, threads = self.wave.geometry, strand.lanes.threads
        threads = threads[threads // geometry.cluster_width == threads[0] // geometry.cluster_width]
        lines = []
        for (block, reason), group in groupby(
            threads.tolist(), lambda thread: (self.wave.block_ids[geometry.block[thread]], wait.explain(thread))
        ):
            members = geometry.thread[list(group)]
            who = (
                f"{len(members)} threads ({members[0]} to {members[-1]})"
                if len(members) > 1
                else f"thread {members[0]}"
            )
            lines.append(f"in block {block}, {who} at {self.program.describe(strand.site)}: waiting for {reason}")
        return lines


def run(wave: Wave) -> None:
    with np.errstate(all="ignore"):
        Scheduler(wave).run()
