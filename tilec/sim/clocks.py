"""Happens-before inside a cluster, as vector clocks.

An *agent* is a thread, or an engine that works for threads. A *stamp* is one integer that gives the time and the agent
of an access. A *clock* gives, for each agent, the latest stamp that is known to be over. It has a second plane for
what the asynchronous proxy knows, which learns of threads' accesses only at a proxy fence.
"""

from __future__ import annotations

import numpy as np

from tilec.sim.lanes import Geometry, Lanes
from tilec.sim.program import Program

TIME_SHIFT = 33
AGENT = (1 << 32) - 1
ATOMIC = 1 << 32
WHOLE_TICK = (1 << TIME_SHIFT) - 1
UNFINISHED = 1 << 62
GROUP_WARPS = 4
BARRIER_AGENTS = 64  # for each block; further mbarriers share agents, which can hide a race but not invent one


class History:
    """A launch's time, which moves at each access, and the site that ran at each time."""

    def __init__(self, program: Program) -> None:
        self.program, self.sites = program, [0]

    def tick(self, site: int) -> int:
        self.sites.append(site)
        return len(self.sites) - 1 << TIME_SHIFT

    @property
    def now(self) -> int:
        """A clock entry that covers everything so far."""
        return len(self.sites) - 1 << TIME_SHIFT | WHOLE_TICK

    def site(self, stamp: int) -> int:
        return self.sites[(int(stamp) & ~UNFINISHED) >> TIME_SHIFT]

    def describe(self, stamp: int) -> str:
        return self.program.describe(self.site(stamp))


class Clocks:
    """Each warp has two clocks: what all of its lanes know, and what those that waited on their own know."""

    def __init__(self, geometry: Geometry, history: History, engines: bool) -> None:
        self.geometry, self.history = geometry, history
        self.block_groups = -(-geometry.block_warps // GROUP_WARPS)
        self.in_flight = geometry.cluster_width  # the agent of an unfinished copy, of which nobody ever knows
        self.first_group = self.in_flight + 1
        self.first_barrier = self.first_group + self.block_groups * geometry.cluster
        self.agents = self.first_barrier + BARRIER_AGENTS * geometry.cluster if engines else self.first_group
        self.shape = (2 if engines else 1, self.agents)
        self.known = np.zeros((geometry.warps, 2, *self.shape), np.int64)
        self.rows = self.known.reshape(-1, *self.shape)
        self.row = geometry.warp * 2
        self.proxied = np.zeros(geometry.width, np.int64)  # the time of each thread's last proxy fence

    def blank(self) -> np.ndarray:
        return np.zeros(self.shape, np.int64)

    def unordered(self, threads: np.ndarray, stamps: np.ndarray, proxy: bool = False) -> np.ndarray:
        """Which stamps, a row for each thread, are not known to that thread to be over."""
        agents = stamps & AGENT
        start = self.row[threads] * (self.shape[0] * self.agents) + (self.agents if proxy else 0)
        late = self.known.reshape(-1).take(agents + start[:, None]) < stamps
        if late.any():
            own = agents == self.geometry.agent[threads][:, None]
            late &= ~(own & (stamps <= self.proxied[threads][:, None]) if proxy else own)
        return late

    def publish(self, threads: np.ndarray, clock: np.ndarray) -> None:
        """Adds to `clock` all that some threads of one cluster have done and know."""
        for row in set(self.row[threads].tolist()):
            np.maximum(clock, self.rows[row], out=clock)
        agents = self.geometry.agent[threads]
        clock[-1, agents] = np.maximum(clock[-1, agents], self.proxied[threads])
        clock[0, agents] = self.history.now

    def learn(self, threads: np.ndarray, clock: np.ndarray) -> None:
        """Lets some threads of one cluster, in rising order, know what `clock` does."""
        size, first, count = self.geometry.warp_size, int(threads[0]), len(threads)
        if first % size == 0 and count % size == 0 and threads[-1] == first + count - 1:
            known = self.known[first // size : (first + count) // size]
            np.maximum(known, clock, out=known)
            return
        warps = self.geometry.warp[threads]
        for warp in set(warps.tolist()):
            whole = np.count_nonzero(warps == warp) == size
            known = self.known[warp, 0 if whole else 1 :]
            np.maximum(known, clock, out=known)
            if not whole:
                self.row[threads[warps == warp]] |= 1

    def join_lanes(self, lanes: Lanes) -> None:
        """A barrier among the given lanes of each warp."""
        warp = self._share(lanes)
        if lanes.whole_warps:
            self.known[lanes.warps, 0] = self.known[lanes.warps, 1]
            self.row[lanes.threads] = warp * 2
        else:
            self.row[lanes.threads] |= 1

    def join_warps(self, lanes: Lanes, warps: np.ndarray) -> None:
        """A barrier among each row of `warps`, whose threads are `lanes`."""
        warp = self._share(lanes)
        self.known[warps] = self.known[warps, 1].max(axis=1)[:, None, None]
        self.row[lanes.threads] = warp * 2

    def _share(self, lanes: Lanes) -> np.ndarray:
        """Enters what each thread has done in its warp's second clock. Gives each thread's warp."""
        warp = lanes.take(self.geometry.warp)
        entries = (2 * warp + 1) * (self.shape[0] * self.agents) + lanes.take(self.geometry.agent)
        known = self.known.reshape(-1)
        known[entries] = self.history.now
        if self.shape[0] == 2:
            entries += self.agents
            known[entries] = np.maximum(known[entries], lanes.take(self.proxied))
        return warp

    def fence_proxy(self, lanes: Lanes) -> None:
        if self.shape[0] == 1:
            return
        if not lanes.whole_warps:
            self.row[lanes.threads] |= 1
        warps, self.proxied[lanes.threads] = lanes.warps, self.history.now
        for side in (0, 1) if lanes.whole_warps else (1,):
            self.known[warps, side, 1] = np.maximum(self.known[warps, side, 0], self.known[warps, side, 1])

    def group_agents(self, warps: np.ndarray) -> np.ndarray:
        """The agent that reads shared memory for the products of each warp's group."""
        block, place = np.divmod(warps, self.geometry.block_warps)
        return self.first_group + block % self.geometry.cluster * self.block_groups + place // GROUP_WARPS

    def finish_products(self, warps: np.ndarray, issued: int) -> None:
        self.known[warps, :, :, self.group_agents(warps)] = issued | WHOLE_TICK
