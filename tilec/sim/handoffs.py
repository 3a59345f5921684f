"""Happens-before through global memory: a release and a later acquire at one address.

Atomics only record a graph. It is searched, newest first and no further than need be, when an access looks like a race.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from tilec.sim.clocks import AGENT
from tilec.sim.lanes import Lanes, runs

if TYPE_CHECKING:
    from tilec.sim.wave import Wave


@dataclass(eq=False)
class Acquire:
    """Of the releases at some addresses, up to a turn."""

    stamp: int
    addresses: list[int]
    turn: int
    search: Iterator[Release] | None = None
    found: dict[int, np.ndarray] = field(default_factory=dict)  # a clock for each cluster, from the search so far


@dataclass(eq=False)
class Release:
    turn: int
    cluster: int
    clock: np.ndarray
    acquires: list[Acquire]  # all of its cluster's; the clock tells which came before it


class Handoffs:
    def __init__(self) -> None:
        self.chains: dict[int, list[Release]] = {}  # by address
        self.turn = 0
        self.begin_wave()

    def begin_wave(self) -> None:
        self.acquired: dict[int, list[Acquire]] = defaultdict(list)  # by cluster
        self.fences: dict[int, tuple[np.ndarray, int]] = {}  # by thread: its clock and the time at its last fence
        self.observed: list[tuple[np.ndarray, np.ndarray, int]] = []  # relaxed reads that a fence would make acquire

    def fence(self, wave: Wave, lanes: Lanes) -> None:
        self.release_fence(wave, lanes.threads)
        self.acquire_fence(wave, lanes)

    def release_fence(self, wave: Wave, threads: np.ndarray) -> None:
        clocks = wave.clocks
        rows, now = clocks.row[threads].tolist(), wave.history.now
        copies = {row: (clocks.rows[row, 0, : clocks.in_flight].copy(), now) for row in set(rows)}
        self.fences.update(zip(threads.tolist(), map(copies.__getitem__, rows)))

    def acquire_fence(self, wave: Wave, lanes: Lanes) -> None:
        observed, self.observed = self.observed, []
        for readers, addresses, turn in observed:
            here = lanes.mask[readers]
            for thread, places in _by_thread(readers[here], addresses[here]):
                self._acquire(wave, thread, places, turn)
            if not here.all():
                self.observed.append((readers[~here], addresses[~here], turn))

    def observe(self, wave: Wave, threads: np.ndarray, addresses: np.ndarray) -> None:
        """Notes relaxed atomic reads."""
        if wave.program.uses_fences and self.chains:
            self.observed.append((threads, addresses, self.turn))

    def exchange(
        self, wave: Wave, threads: np.ndarray, addresses: np.ndarray, reads: bool, writes: bool, order: str
    ) -> None:
        """Notes atomic accesses, in the order of their threads. A fence before one makes it acquire and release."""
        acquires, releases = order in ("acquire", "acq_rel"), order in ("release", "acq_rel")
        if reads and not acquires:
            self.observe(wave, threads, addresses)
        if not (acquires or releases or self.fences):
            return
        clocks, now = wave.clocks, wave.history.now
        for thread, places in _by_thread(threads, addresses):
            fence = self.fences.get(thread)
            if reads and (acquires or fence):
                self._acquire(wave, thread, places, self.turn)
            if writes and releases:
                self._release(wave, thread, places, clocks.rows[clocks.row[thread], 0, : clocks.in_flight], now)
            elif writes and fence:
                self._release(wave, thread, places, *fence)

    def ordered(self, wave: Wave, threads: np.ndarray, clusters: np.ndarray, stamps: np.ndarray) -> np.ndarray:
        """Which earlier accesses, each a stamp in some cluster, have been handed to the thread that follows it."""
        result, width = np.zeros(len(threads), bool), wave.geometry.cluster_width
        for cluster in np.unique(threads // width).tolist():
            mine = (threads // width == cluster).nonzero()[0]
            for acquire in reversed(self.acquired[cluster]):
                knows = mine[~wave.clocks.unordered(threads[mine], np.full((len(mine), 1), acquire.stamp))[:, 0]]
                for source in np.unique(clusters[knows]).tolist():
                    rows = knows[clusters[knows] == source]
                    result[rows] = self._covered(acquire, source, stamps[rows])
                mine = mine[~result[mine]]
                if not len(mine):
                    break
        return result

    def _covered(self, acquire: Acquire, source: int, stamps: np.ndarray) -> np.ndarray:
        acquire.search, found = acquire.search or self._releases_before(acquire), acquire.found
        while True:
            covered = found[source][stamps & AGENT] >= stamps if source in found else np.zeros(len(stamps), bool)
            if covered.all():
                return covered
            for release in acquire.search:
                found[release.cluster] = np.maximum(found.get(release.cluster, 0), release.clock)
                if release.cluster == source:
                    break
            else:
                return covered

    def _releases_before(self, first: Acquire) -> Iterator[Release]:
        queue, acquires, releases = deque([first]), {first}, set[Release]()
        searched: dict[int, int] = {}  # how much of each chain
        while queue:
            acquire, fresh = queue.popleft(), []
            for address in acquire.addresses:
                chain, start = self.chains[address], searched.get(address, 0)
                searched[address] = stop = bisect_right(chain, acquire.turn, start, key=lambda release: release.turn)
                for release in reversed(chain[start:stop]):
                    if release not in releases:
                        releases.add(release)
                        fresh.append(release)
                        yield release
            for release in fresh:
                for earlier in release.acquires:
                    if earlier not in acquires and earlier.stamp <= release.clock[earlier.stamp & AGENT]:
                        acquires.add(earlier)
                        queue.append(earlier)

    def _acquire(self, wave: Wave, thread: int, addresses: list[int], turn: int) -> None:
        if released := [address for address in addresses if address in self.chains]:
            cluster, agent = divmod(thread, wave.geometry.cluster_width)
            self.acquired[cluster].append(Acquire(wave.history.tick(wave.site) + agent, released, turn))

    def _release(self, wave: Wave, thread: int, addresses: list[int], known: np.ndarray, until: int) -> None:
        width = wave.geometry.cluster_width
        (cluster, agent), clock = divmod(thread, width), known.copy()
        clock[agent] = until
        self.turn += 1
        release = Release(self.turn, int(wave.identity[thread]) // width, clock, self.acquired[cluster])
        for address in addresses:
            self.chains.setdefault(address, []).append(release)


def _by_thread(threads: np.ndarray, addresses: np.ndarray) -> Iterator[tuple[int, list[int]]]:
    """A thread that stands for a whole wavefront has several addresses."""
    owners, places = threads.tolist(), addresses.tolist()
    return ((owners[start], places[start:stop]) for start, stop in runs(threads))
