"""Barriers that count threads: named ones in a block, the cluster's, and the pool that warps trade registers in."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from tilec.sim.lanes import Lanes, runs
from tilec.sim.program import Fault
from tilec.sim.strands import Wait

if TYPE_CHECKING:
    from tilec.sim.wave import Wave

NAMED_BARRIERS = 16
EVERYONE = 0  # as a count: all the warps that have not exited


@dataclass
class Gathering:
    """The arrivals so far at one named barrier of one block."""

    count: int
    clock: np.ndarray
    arrived: list[int] = field(default_factory=list)
    waiting: list[int] = field(default_factory=list)
    tally: tuple[int, int] = (0, 0)


class NamedBarriers:
    def __init__(self, wave: Wave) -> None:
        self.wave, self.geometry = wave, wave.geometry
        self.open: dict[tuple[int, int], Gathering] = {}
        self.held = np.zeros(self.geometry.warps, bool)
        self.inside = np.zeros(self.geometry.warps, bool)  # held, or let go but not yet past the instruction
        self.tallies = np.zeros((self.geometry.warps, 2), np.int64)  # the votes for and against at its last barrier

    def yet_to_arrive(self, lanes: Lanes) -> Lanes | None:
        inside = self.inside[lanes.warps]
        if not inside.any():
            return lanes
        return None if inside.all() else self.geometry.subset(lanes.mask & ~self.inside[self.geometry.warp])

    def arrive(
        self, lanes: Lanes, names: np.ndarray, counts: np.ndarray, waits: bool, votes: np.ndarray | None
    ) -> None:
        """`names`, `counts` (of threads) and `votes` are registers."""
        wave, geometry, size = self.wave, self.geometry, self.geometry.warp_size
        wave.progress += 1
        plain = waits and votes is None and not (self.open or names.ndim or counts.ndim)
        if plain and (warps := lanes.warps_by_block) is not None:
            self._check(int(names), int(counts))
            if warps.shape[1] * size == (int(counts) or geometry.block_width):  # all are here, so nobody need wait
                wave.clocks.join_warps(lanes, warps)
                wave.shared.settle(warps)
                return
        names, counts = lanes.take(names), lanes.take(counts)
        for start, stop in runs(geometry.warp[lanes.threads]):
            warp, name, count = int(lanes.threads[start]) // size, int(names[start]), int(counts[start])
            self._check(name, count)
            key = warp // geometry.block_warps, name
            gathering = self.open.get(key) or self.open.setdefault(key, Gathering(count, wave.clocks.blank()))
            if (gathering.count or geometry.block_width) != (count or geometry.block_width):
                raise Fault(f"barrier {name} is given two thread counts at once: {gathering.count} and {count}")
            if warp in gathering.arrived:
                raise Fault(f"{wave.name(warp * size)} arrives twice at barrier {name} before it opens")
            wave.clocks.publish(lanes.threads[start:stop], gathering.clock)
            gathering.arrived.append(warp)
            if waits:
                gathering.waiting.append(warp)
                self.held[warp] = self.inside[warp] = True
            if votes is not None:
                yes = int(lanes.take(votes)[start:stop].sum())
                gathering.tally = gathering.tally[0] + yes, gathering.tally[1] + stop - start - yes
            self._open_if_full(key)

    def wait(self, lanes: Lanes) -> Wait | None:
        if not self.open or not self.held[lanes.warps].any():
            self.inside[lanes.warps] = False
            return None
        return Wait(lanes.mask & ~self.held[self.geometry.warp], self._explain)

    def note_exits(self) -> None:
        for key in list(self.open):
            self._open_if_full(key)

    def _check(self, name: int, count: int) -> None:
        if name >= NAMED_BARRIERS or count % self.geometry.warp_size:
            raise Fault(f"barrier {name} for {count} threads: there are {NAMED_BARRIERS}, and they count whole warps")

    def _needed(self, key: tuple[int, int]) -> int:
        if self.open[key].count != EVERYONE:
            return self.open[key].count // self.geometry.warp_size
        alive = self.wave.alive.reshape(self.geometry.blocks, self.geometry.block_warps, -1)[key[0]]
        return int(np.count_nonzero(alive.any(axis=1)))

    def _open_if_full(self, key: tuple[int, int]) -> None:
        if len(self.open[key].arrived) >= self._needed(key):
            gathering, known = self.open.pop(key), self.wave.clocks.known
            known[gathering.waiting] = np.maximum(known[gathering.waiting], gathering.clock)
            self.held[gathering.waiting], self.tallies[gathering.waiting] = False, gathering.tally

    def _explain(self, thread: int) -> str:
        key = next(key for key, each in self.open.items() if self.geometry.warp[thread] in each.waiting)
        return f"barrier {key[1]}, which {len(self.open[key].arrived)} of {self._needed(key)} warps have reached"


class ClusterBarrier:
    """Each thread arrives and later waits. One that has exited counts as arrived."""

    def __init__(self, wave: Wave) -> None:
        self.wave, self.width = wave, wave.geometry.cluster_width
        self.arrivals = np.zeros(wave.geometry.width, np.int64)
        self.waits = np.zeros_like(self.arrivals)
        self.clocks: dict[tuple[int, int], np.ndarray] = {}  # by cluster and round

    def arrive(self, lanes: Lanes, releases: bool) -> None:
        wave, threads = self.wave, lanes.threads
        if (self.arrivals[threads] != self.waits[threads]).any():
            raise Fault("a thread arrives at the cluster barrier twice, with no wait between")
        self.arrivals[threads] += 1
        wave.progress += 1
        for part, clock in self._rounds(threads):
            if releases:
                wave.clocks.publish(part, clock)
            else:
                clock[0, wave.geometry.agent[part]] = wave.fenced[part]

    def wait(self, lanes: Lanes) -> Wait | None:
        arrivals = np.where(self.wave.alive, self.arrivals, 1 << 62).reshape(-1, self.width)
        ready = arrivals.min(axis=1).repeat(self.width) > self.waits
        if not ready[lanes.threads].all():
            return Wait(ready & lanes.mask, self._explain)
        self.waits[lanes.threads] += 1
        for part, clock in self._rounds(lanes.threads):
            self.wave.clocks.learn(part, clock)
        return None

    def _rounds(self, threads: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        clusters, rounds, parts = threads // self.width, self.arrivals[threads], []
        for start, stop in runs((clusters << 32) + rounds):
            key = int(clusters[start]), int(rounds[start])
            self.clocks.pop((key[0], key[1] - 2), None)
            parts.append((threads[start:stop], self.clocks.setdefault(key, self.wave.clocks.blank())))
        return parts

    def _explain(self, thread: int) -> str:
        peers = slice(thread - thread % self.width, thread - thread % self.width + self.width)
        missing = np.count_nonzero(self.wave.alive[peers] & (self.arrivals[peers] <= self.waits[thread]))
        return f"the cluster barrier, which {missing} threads have not reached"


class RegisterPool:
    """A block owns the registers that it was launched with. A warp that wants more waits for others to give some up."""

    def __init__(self, wave: Wave, each: int) -> None:
        self.wave, self.each = wave, each
        self.held = np.full((wave.geometry.blocks, wave.geometry.block_warps), each)

    def resize(self, lanes: Lanes, count: int, grows: bool) -> Wait | None:
        wanted = self.held.copy()
        before = wanted.reshape(-1)[lanes.warps]
        if self.each < 256 and (before > count if grows else before < count).any():
            raise Fault(f"setmaxnreg cannot {'raise' if grows else 'lower'} {before[0]} registers to {count}")
        wanted.reshape(-1)[lanes.warps] = count
        geometry = self.wave.geometry
        fits = wanted.sum(axis=1) <= self.each * geometry.block_warps
        if fits.all():
            self.held = wanted
            self.wave.progress += 1
            return None

        def explain(thread: int) -> str:
            total = int(wanted[geometry.block[thread]].sum()) * geometry.warp_size
            return (
                f"a setmaxnreg that cannot be met: {total} registers, of the block's {self.each * geometry.block_width}"
            )

        return Wait(lanes.mask & fits[geometry.block], explain)
