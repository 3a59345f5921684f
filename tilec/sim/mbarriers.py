"""Barriers in shared memory, with phases and byte counts."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from tilec.sim.clocks import AGENT, BARRIER_AGENTS
from tilec.sim.lanes import Lanes, runs
from tilec.sim.program import Fault
from tilec.sim.strands import Wait

if TYPE_CHECKING:
    from tilec.sim.wave import Wave

LIMIT = (1 << 20) - 1  # of arrivals, and of bytes


class MBarrier:
    def __init__(self, wave: Wave, place: int, count: int, made: int, agent: int) -> None:
        self.wave, self.place, self.count, self.made, self.agent = wave, place, count, made, agent
        self.block = place // wave.shared.pitch
        self.phase, self.pending = 0, count
        self.expected = self.received = 0  # bytes, in this phase
        self.copies: list[int] = []  # the sites of those in flight that will signal here
        self.gathered, self.released = wave.clocks.blank(), wave.clocks.blank()
        self.checked: set[bytes] = set()
        self.waiters: dict[int, tuple[np.ndarray, int]] = {}  # who saw the last phase end, and when, by first thread

    def __str__(self) -> str:
        return f"the mbarrier at {self.wave.shared.where(self.place)}"

    def arrive(self, count: int) -> None:
        while count:
            if not self.pending:
                raise Fault(f"too many arrivals: {self} has all {self.count}, and still waits for bytes")
            step = min(count, self.pending)
            self.pending -= step
            count -= step
            self.advance()

    def expect(self, count: int) -> None:
        self.expected += count
        if abs(self.expected - self.received) > LIMIT:
            raise Fault(f"wrong byte count: {self} cannot expect {self.expected} bytes; the limit is {LIMIT}")

    def receive(self, count: int, stamp: int, site: int) -> None:
        self.copies.remove(site)
        self.received += count
        self.gathered[:, self.agent] = self.wave.visits[self.block, self.agent] = stamp
        self.advance()

    def advance(self) -> None:
        self.wave.progress += 1
        if self.pending or self.expected != self.received:
            return
        if self.copies:
            raise Fault(
                f"wrong byte count: {self} ends a phase after {self.expected} bytes, with this copy still in flight",
                site=self.copies[0],
            )
        self._check_waiters()
        self.phase, self.pending, self.expected, self.received = self.phase + 1, self.count, 0, 0
        self.released = self.gathered.copy()

    def _check_waiters(self) -> None:
        """A parity tells only adjacent phases apart, so a phase must not be able to end before the last was seen."""
        wave, geometry, known = self.wave, self.wave.geometry, self.gathered[0]
        heard = known[: geometry.cluster_width].reshape(-1, geometry.warp_size).max(axis=1)
        for threads, stamp in self.waiters.values():
            warps = geometry.warp[threads[:: geometry.warp_size]]
            late = heard[warps % len(heard)] < stamp
            if late.any() and (late := late & (known[wave.clocks.group_agents(warps)] < stamp)).any():
                raise Fault(
                    f"phase overrun: the next phase of {self} can end before "
                    f"{wave.name(warps[late][0] * geometry.warp_size)} has passed this wait, which would then hang",
                    "Every warp that waits must reach the arrivals, through a barrier or a product of its warp group.",
                    wave.history.site(stamp),
                )
        self.waiters.clear()

    def state(self) -> str:
        if not self.pending:
            return f"{self}, which has a wrong byte count: {self.expected} expected, and {self.received} received"
        return f"{self}, whose phase {self.phase} lacks {self.pending} of {self.count} arrivals"


class MBarriers:
    def __init__(self, wave: Wave) -> None:
        self.wave = wave
        self.at: dict[int, MBarrier] = {}
        self.agents: dict[int, dict[int, int]] = {}  # by block, then by place

    def initialise(self, threads: np.ndarray, places: np.ndarray, counts: np.ndarray) -> None:
        wave = self.wave
        for place in places.tolist():
            if place in self.at and self.at[place].copies:
                raise Fault(f"{self.at[place]} is initialised again while a copy that signals it is in flight")
        wave.shared.store(threads, places, np.zeros((len(places), 8), np.uint8))
        for place, count in zip(places.tolist(), counts.tolist()):
            if not 1 <= count <= LIMIT:
                raise Fault(f"an mbarrier counts 1 to {LIMIT} arrivals, not {count}")
            block = place // wave.shared.pitch
            agents = self.agents.setdefault(block, {})
            number = agents.setdefault(place, len(agents) % BARRIER_AGENTS)
            agent = wave.clocks.first_barrier + block % wave.geometry.cluster * BARRIER_AGENTS + number
            self.at[place] = MBarrier(wave, place, count, int(wave.shared.written[place // wave.shared.grain]), agent)

    def find(self, threads: np.ndarray, place: int) -> MBarrier:
        """The barrier that some threads of one block use, who must know of its initialisation."""
        wave, barrier = self.wave, self.at.get(place)
        if barrier is None:
            raise Fault(f"uninitialised mbarrier: {wave.name(threads[0])} uses {wave.shared.where(place)}")
        if (stamp := wave.shared.written[place // wave.shared.grain]) != barrier.made:
            raise Fault(f"{barrier} is used after {wave.history.describe(stamp)} overwrote it")
        if (key := threads.tobytes()) not in barrier.checked:
            if (late := wave.clocks.unordered(threads, np.full((len(threads), 1), barrier.made))).any():
                raise Fault(
                    f"shared-memory race: {wave.name(threads[late.argmax()])} uses {barrier} with no fence and barrier "
                    f"since {wave.history.describe(barrier.made)}"
                )
            barrier.checked.add(key)
        return barrier

    def each(self, lanes: Lanes, places: np.ndarray) -> list[tuple[MBarrier, slice]]:
        """Runs of lanes that use one barrier."""
        parts = [slice(*run) for run in runs((lanes.blocks << 32) + places)]
        return [(self.find(lanes.threads[part], int(places[part.start])), part) for part in parts]

    def arrive(
        self, lanes: Lanes, places: np.ndarray, counts: np.ndarray, expected: np.ndarray, releases: bool
    ) -> np.ndarray:
        """Gives the phase that each lane arrived in."""
        wave, phases = self.wave, np.empty(lanes.count, np.uint64)
        now = wave.history.tick(wave.site)
        for barrier, part in self.each(lanes, places):
            threads, count = lanes.threads[part], int(counts[part].sum())
            agents, phases[part] = wave.geometry.agent[threads], barrier.phase
            if count and releases:
                wave.clocks.publish(threads, barrier.gathered)
            elif count:  # it passes on no clock, so what it follows cannot be told
                barrier.waiters.clear()
            if lanes.blocks[part.start] != barrier.block:
                wave.visits[barrier.block, agents] = agents + now
                barrier.gathered[0, agents] = now + AGENT
            barrier.expect(int(expected[part].sum()))
            barrier.arrive(count)
        return phases

    def wait(self, lanes: Lanes, places: np.ndarray, parities: np.ndarray) -> Wait | None:
        """Waits until the phase of each lane's parity is over."""
        parts = [slice(*run) for run in runs(places * 2 + parities)]
        barriers = [self.find(lanes.threads[part], int(places[part.start])) for part in parts]
        over = [barrier.phase & 1 != parities[part.start] for barrier, part in zip(barriers, parts)]
        if all(over):
            now = self.wave.history.tick(self.wave.site)
            for barrier, part in zip(barriers, parts):
                self.wave.clocks.learn(threads := lanes.threads[part], barrier.released)
                barrier.waiters[int(threads[0])] = threads, now
            return None
        ready = np.zeros_like(lanes.mask)
        for part, passes in zip(parts, over):
            ready[lanes.threads[part]] = passes
        phases = [(barrier, barrier.phase) for barrier, passes in zip(barriers, over) if not passes]
        return Wait(
            ready,
            lambda thread: self.at[int(places[np.searchsorted(lanes.threads, thread)])].state(),
            lambda: any(barrier.phase != phase for barrier, phase in phases),
        )
