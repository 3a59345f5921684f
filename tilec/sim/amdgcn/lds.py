"""The local data share and the barrier.

A wavefront's lanes are in lockstep, and its LDS instructions run in order. Another wavefront can rely on one only after
an `s_waitcnt` has covered it and both have then passed a barrier. Loads straight to LDS form a second such queue.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from tilec.sim.clocks import AGENT, UNFINISHED, Clocks, History
from tilec.sim.lanes import Geometry
from tilec.sim.program import Fault
from tilec.sim.shared_memory import SharedMemory

if TYPE_CHECKING:
    from tilec.sim.wave import Wave


class LockstepClocks(Clocks):
    """For global memory, which a block's wavefronts reach in order through one cache."""

    def unordered(self, threads: np.ndarray, stamps: np.ndarray, proxy: bool = False) -> np.ndarray:
        others = (stamps & AGENT) >> 6 != (self.geometry.agent[threads] >> 6)[:, None]
        return super().unordered(threads, stamps) & others


class QueueClocks(Clocks):
    """What each wavefront knows of the LDS queue of each one in its block, and then of each one's loads to LDS."""

    def __init__(self, geometry: Geometry, history: History) -> None:
        self.geometry, self.history, self.in_flight = geometry, history, geometry.block_width
        size, self.warps = geometry.block_warps, np.arange(geometry.warps)
        self.own, self.own_loads = self.warps % size, self.warps % size + size
        self.known = np.zeros((geometry.warps, 2 * size), np.int64)
        self.known[self.warps, self.own] = UNFINISHED
        self.row = geometry.warp * 2 * size

    def unordered(self, threads: np.ndarray, stamps: np.ndarray, proxy: bool = False) -> np.ndarray:
        return self.known.take(((stamps & AGENT) >> 6) + self.row[threads][:, None]) < stamps


class Lds(SharedMemory):
    clocks: QueueClocks

    def __init__(self, wave: Wave) -> None:
        super().__init__(wave, 0, wave.program.dynamic_start + wave.launch.shared_bytes)
        self.clocks, blocks = QueueClocks(wave.geometry, wave.history), wave.geometry.blocks
        self.finished = np.zeros((2, wave.geometry.warps), np.int64)  # each queue's, as of the last barrier
        self.held = np.zeros(wave.geometry.warps, bool)
        self.inside = np.zeros_like(self.held)  # held, or let go but not yet past the instruction
        self.base = np.arange(blocks).repeat(wave.geometry.block_width) * self.pitch

    def places(self, threads: np.ndarray, addresses: np.ndarray, size: int) -> np.ndarray:
        """`addresses` are unsigned."""
        if (high := int(addresses.max())) + size > self.stop:
            offset = high - (high >> 31 << 32)
            raise Fault(f"access outside shared memory: {size} bytes at offset {offset}, of {self.stop} bytes")
        return addresses + self.base[threads]

    def copy_in(self, threads: np.ndarray, places: np.ndarray, data: np.ndarray) -> None:
        """The bytes are there at once, but nobody may touch them until `finish_loads` and a barrier say so."""
        clocks, size = self.clocks, data.shape[1]
        before = clocks.known.copy()
        clocks.known[clocks.warps, clocks.own_loads] = UNFINISHED  # these loads land in order
        self._check_write(threads, self._index(places, size), size)
        clocks.known = before
        self.land(places, data, self.geometry.agent[threads] + (self.history.tick(self.wave.site) + clocks.in_flight))

    def finish_loads(self, warps: np.ndarray, time: int) -> None:
        self.clocks.known[warps, self.clocks.own_loads[warps]] = time

    def open_barriers(self) -> None:
        """Lets go each block whose live wavefronts have all arrived."""
        wave, clocks, shape = self.wave, self.clocks, (self.geometry.blocks, self.geometry.block_warps)
        held, alive = self.held.reshape(shape), wave.alive[::64].reshape(shape)
        blocks = ((held | ~alive).all(axis=1) & held.any(axis=1)).nonzero()[0]
        if not len(blocks):
            return
        wave.progress += 1
        held[blocks] = False
        finished = self.finished.reshape(2, *shape)[:, blocks]
        clocks.known.reshape(*shape, -1)[blocks] = np.concatenate(finished, axis=1)[:, None]
        clocks.known[clocks.warps, clocks.own] = UNFINISHED
        self.settled.reshape(shape)[blocks] = finished[0].min(axis=1)[:, None]
        wave.clocks.known.reshape(shape[0], -1)[blocks] = self.history.now

    def explain(self, thread: int) -> str:
        held = self.held.reshape(self.geometry.blocks, -1)[self.geometry.block[thread]]
        return f"the barrier, which {held.sum()} of {len(held)} wavefronts have reached"

    def _require(
        self, threads: np.ndarray, index: np.ndarray, size: int, stamps: np.ndarray, proxy: bool, verb: str, noun: str
    ) -> None:
        try:
            super()._require(threads, index, size, stamps, proxy, verb, noun)
        except Fault as fault:
            raise Fault(fault.cause, "A barrier orders only what an `s_waitcnt` before it has covered.") from None
