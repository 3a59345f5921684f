"""Happens-before through global memory: a release and a later acquire at one address."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from tilec.sim.clocks import AGENT
from tilec.sim.lanes import Lanes

if TYPE_CHECKING:
    from tilec.sim.wave import Wave

Seen = dict[int, int]  # for some addresses, the turn up to which their releases have been acquired


@dataclass
class Chain:
    """The releases at one address: for each cluster, their turns and clocks; and what the releasers had acquired."""

    releases: dict[int, list[tuple[int, np.ndarray]]] = field(default_factory=dict)
    seen: Seen = field(default_factory=dict)


class Handoffs:
    def __init__(self) -> None:
        self.chains: dict[int, Chain] = {}
        self.turn = 0
        self.begin_wave()

    def begin_wave(self) -> None:
        self.acquired: dict[int, dict[int, list[tuple[int, Seen]]]] = defaultdict(dict)  # by cluster, then by agent
        self.fences: dict[int, tuple[np.ndarray, int]] = {}  # by thread: its clock and the time at its last fence
        self.observed: list[tuple[np.ndarray, np.ndarray, int]] = []  # relaxed reads that a fence would make acquire

    def fence(self, wave: Wave, lanes: Lanes) -> None:
        self.release_fence(wave, lanes)
        self.acquire_fence(wave, lanes)

    def release_fence(self, wave: Wave, lanes: Lanes) -> None:
        clocks, threads = wave.clocks, lanes.threads
        rows, now = clocks.row[threads].tolist(), wave.history.now
        copies = {row: (clocks.rows[row, 0, : clocks.in_flight].copy(), now) for row in set(rows)}
        self.fences.update(zip(threads.tolist(), map(copies.__getitem__, rows)))

    def acquire_fence(self, wave: Wave, lanes: Lanes) -> None:
        observed, self.observed = self.observed, []
        for readers, addresses, turn in observed:
            here = lanes.mask[readers]
            for thread, address in zip(readers[here].tolist(), addresses[here].tolist()):
                self._acquire(wave, thread, address, turn)
            if not here.all():
                self.observed.append((readers[~here], addresses[~here], turn))

    def exchange(
        self, wave: Wave, threads: np.ndarray, addresses: np.ndarray, reads: bool, writes: bool, order: str
    ) -> None:
        """Notes atomic accesses, in the order of their threads. A fence before one makes it acquire and release."""
        acquires, releases = order in ("acquire", "acq_rel"), order in ("release", "acq_rel")
        if reads and not acquires and wave.program.uses_fences and self.chains:
            self.observed.append((threads, addresses, self.turn))
        if not (acquires or releases or self.fences):
            return
        clocks, now = wave.clocks, wave.history.now
        for thread, address in zip(threads.tolist(), addresses.tolist()):
            fence = self.fences.get(thread)
            if reads and (acquires or fence):
                self._acquire(wave, thread, address, self.turn)
            if writes and releases:
                self._release(wave, thread, address, clocks.rows[clocks.row[thread], 0, : clocks.in_flight], now)
            elif writes and fence:
                self._release(wave, thread, address, *fence)

    def ordered(self, wave: Wave, threads: np.ndarray, clusters: np.ndarray, stamps: np.ndarray) -> np.ndarray:
        """Which earlier accesses, each a stamp in some cluster, have been handed to the thread that follows it."""
        result, width = np.zeros(len(threads), bool), wave.geometry.cluster_width
        for cluster in np.unique(threads // width).tolist():
            mine = (threads // width == cluster).nonzero()[0]
            for events in self.acquired[cluster].values():
                for stamp, seen in reversed(events):
                    knows = mine[~wave.clocks.unordered(threads[mine], np.full((len(mine), 1), stamp))[:, 0]]
                    for source in np.unique(clusters[knows]).tolist():
                        rows = knows[clusters[knows] == source]
                        for address, until in seen.items():
                            for turn, clock in self.chains[address].releases.get(source, ()):
                                if turn <= until:
                                    result[rows] |= clock[stamps[rows] & AGENT] >= stamps[rows]
                    mine = mine[~result[mine]]
                    if not len(mine):
                        break
        return result

    def _acquire(self, wave: Wave, thread: int, address: int, turn: int) -> None:
        if chain := self.chains.get(address):
            cluster, agent = divmod(thread, wave.geometry.cluster_width)
            event = wave.history.tick(wave.site) + agent, {**chain.seen, address: turn}
            self.acquired[cluster].setdefault(agent, []).append(event)

    def _release(self, wave: Wave, thread: int, address: int, known: np.ndarray, until: int) -> None:
        width = wave.geometry.cluster_width
        (cluster, agent), clock = divmod(thread, width), known.copy()
        clock[agent] = until
        self.turn += 1
        chain = self.chains.setdefault(address, Chain())
        chain.releases.setdefault(int(wave.identity[thread]) // width, []).append((self.turn, clock))
        for other, events in self.acquired[cluster].items():
            for stamp, seen in events:
                for place, turn in seen.items() if stamp <= clock[other] else ():
                    chain.seen[place] = max(turn, chain.seen.get(place, 0))
