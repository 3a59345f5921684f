"""The blocks that run together, and all the state that they share."""

from __future__ import annotations

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tilec.sim.barriers import ClusterBarrier, NamedBarriers, RegisterPool
from tilec.sim.clocks import Clocks, History
from tilec.sim.copies import BulkCopies, ThreadCopies
from tilec.sim.counters import BANKS, Counters
from tilec.sim.global_memory import GlobalMemory
from tilec.sim.lanes import Geometry, Lanes
from tilec.sim.mbarriers import MBarriers
from tilec.sim.program import Fault, Program
from tilec.sim.shared_memory import SharedMemory
from tilec.sim.strands import Wait


@dataclass
class Launch:
    program: Program
    grid: tuple[int, int, int]
    shared_bytes: int
    parameters: bytes
    memory: GlobalMemory
    history: History
    counters: Counters
    random: random.Random
    processors: int


class Wave:
    """Parts that a kernel never uses are never made."""

    def __init__(self, launch: Launch, geometry: Geometry, block_ids: np.ndarray) -> None:
        self.launch, self.geometry, self.block_ids = launch, geometry, block_ids
        self.program, self.memory, self.history = launch.program, launch.memory, launch.history
        self.identity = (block_ids[:, None] * geometry.block_width + geometry.thread[: geometry.block_width]).ravel()
        self.alive = geometry.everyone.mask
        self.site = 0  # of the running step
        self.progress = 0  # counts the events that may end a wait
        self.later: list[tuple[int, Callable[[], None]]] = []  # what the engines have yet to do, and its sites
        self.memory.handoffs.begin_wave()

    @cached_property
    def clocks(self) -> Clocks:
        return Clocks(self.geometry, self.history, self.program.uses_engines)

    @cached_property
    def shared(self) -> SharedMemory:
        return SharedMemory(self, self.program.shared_start, self.program.dynamic_start + self.launch.shared_bytes)

    @cached_property
    def local(self) -> np.ndarray:
        return np.full((self.geometry.width, self.program.local_bytes), 0xFF, np.uint8)

    @cached_property
    def barriers(self) -> NamedBarriers:
        return NamedBarriers(self)

    @cached_property
    def cluster_barrier(self) -> ClusterBarrier:
        return ClusterBarrier(self)

    @cached_property
    def mbarriers(self) -> MBarriers:
        return MBarriers(self)

    @cached_property
    def register_pool(self) -> RegisterPool:
        return RegisterPool(self, self.program.thread_registers or 0)

    @cached_property
    def thread_copies(self) -> ThreadCopies:
        return ThreadCopies(self)

    @cached_property
    def bulk_copies(self) -> BulkCopies:
        return BulkCopies(self)

    @cached_property
    def fenced(self) -> np.ndarray:
        """The time of each thread's last fence."""
        return np.zeros(self.geometry.width, np.int64)

    @cached_property
    def visits(self) -> np.ndarray:
        """For each block, the last stamp of each peer or engine in its shared memory, which it must outlive."""
        return np.zeros((self.geometry.blocks, self.clocks.agents), np.int64)

    def name(self, thread: Any) -> str:
        return f"thread {self.geometry.thread[thread]} of block {self.block_ids[self.geometry.block[thread]]}"

    def count(self, shared: bool, threads: np.ndarray, addresses: np.ndarray, size: int) -> None:
        self.launch.counters.note(BANKS * shared, self.program.locations[self.site], threads, addresses, size)

    def converge(self, lanes: Lanes, warps: int = 1, members: Any = None) -> Wait | None:
        """Waits for the other live lanes of each run of `warps` warps, or for those in the bit masks `members`."""
        if lanes.all or (warps == 1 and lanes.whole_warps):
            return None
        geometry, size = self.geometry, self.geometry.warp_size * warps
        absent = (self.alive & ~lanes.mask).reshape(geometry.blocks, -1)
        if warps > 1:
            absent = (
                np.pad(absent, ((0, 0), (0, -geometry.block_width % size))) if geometry.block_width % size else absent
            )
            held = absent.reshape(geometry.blocks, -1, size).any(axis=2).repeat(size, axis=1)
            held = held[:, : geometry.block_width].reshape(-1)
        else:
            bits = np.packbits(absent, bitorder="little").view(f"u{size // 8}").repeat(size)
            held = (bits if members is None else bits & members) != 0
        if not held[lanes.threads].any():
            return None
        return Wait(lanes.mask & ~held, lambda _: f"the rest of its {'warp' if warps == 1 else 'warp group'}")

    def retire(self, lanes: Lanes) -> None:
        self.alive = self.alive & ~lanes.mask
        self.progress += 1
        if "barriers" in self.__dict__:
            self.barriers.note_exits()

    def finish(self) -> None:
        """Checks what must be over before a block exits."""
        if "bulk_copies" in self.__dict__:
            self.bulk_copies.finish()
        if "visits" not in self.__dict__:
            return
        known = self.clocks.known[:, 1, 0].reshape(self.geometry.blocks, self.geometry.block_warps, -1).max(axis=1)
        for block, agent in np.argwhere(known < self.visits)[:1]:
            who = "a peer" if agent < self.clocks.in_flight else "a copy in flight"
            raise Fault(
                f"early exit: block {self.block_ids[block]} can exit while {who} can still signal it or use its memory",
                "Wait for every copy, and end the blocks of a cluster with a cluster barrier.",
                self.history.site(self.visits[block, agent]),
            )
