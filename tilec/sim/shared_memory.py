"""The shared memory of a wave's blocks, and the detection of races in it.

A *place* is a byte offset into all the blocks' memories laid end to end. Each cell remembers its last write and the
last read by each warp. Cells start at 16 bytes, and shrink to the smallest access seen.
"""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from tilec.sim.clocks import AGENT, GROUP_WARPS
from tilec.sim.lanes import Lanes
from tilec.sim.program import Fault

if TYPE_CHECKING:
    from tilec.sim.wave import Wave

CHUNK = 16  # engines move whole chunks
RANK_SHIFT = 24  # an address in another block of the cluster has that block's rank, plus one, above this bit


class SharedMemory:
    def __init__(self, wave: Wave, start: int, stop: int) -> None:
        self.wave, self.geometry, self.clocks, self.history = wave, wave.geometry, wave.clocks, wave.history
        self.start, self.stop, self.pitch = start, stop, -(-stop // 1024) * 1024
        self.data = np.full(self.geometry.blocks * self.pitch, 0xFF, np.uint8)
        self.grain = CHUNK
        self.written = np.zeros(len(self.data) // CHUNK, np.int64)
        self.last_read = np.zeros_like(self.written)  # by any thread, since the last write
        self.reads = np.zeros((self.geometry.block_warps, len(self.written)), np.int64)
        self.readers = np.zeros(self.geometry.block_warps, bool)
        self.settled = np.zeros(self.geometry.warps, np.int64)  # each warp knows of all threads' reads up to then
        self.engines_read = self.peers_read = False

    @cached_property
    def engine_reads(self) -> np.ndarray:
        """For each chunk, the last read by each warp group's products, and then by a bulk copy."""
        self.engines_read = True
        return np.zeros((self.clocks.block_groups + 1, len(self.data) // CHUNK), np.int64)

    def locate(self, blocks: np.ndarray, addresses: np.ndarray, size: int, align: int = 0) -> np.ndarray:
        """The places of addresses that threads of `blocks` use."""
        addresses = addresses.astype(np.int64)
        bits = int(np.bitwise_or.reduce(addresses, axis=None))
        if bits & (align or size) - 1:
            odd = int(addresses[addresses % (align or size) != 0][0])
            raise Fault(f"misaligned access: shared address {odd:#x} is not a multiple of {align or size}")
        if bits >> RANK_SHIFT:
            cluster, ranks = self.geometry.cluster, addresses >> RANK_SHIFT
            inside = (ranks > 0) & (ranks <= cluster)
            blocks = np.where(inside, blocks - blocks % cluster + ranks - 1, blocks)
            addresses = np.where(inside, addresses & (1 << RANK_SHIFT) - 1, addresses)
        low, high = int(addresses.min()), int(addresses.max())
        if low < self.start or high + size > self.stop:
            offset = (low if low < self.start else high) - self.start
            raise Fault(
                f"access outside shared memory: {size} bytes at offset {offset}, of {self.stop - self.start} bytes"
            )
        return addresses + blocks * self.pitch

    def rows(self, size: int) -> np.ndarray:
        return self.data.reshape(-1, size)

    def load(self, threads: np.ndarray, places: np.ndarray, size: int) -> np.ndarray:
        """The bytes that each thread reads."""
        index = self._index(places, size)
        self._check_written(threads, index, size)
        now, cells = self.history.tick(self.wave.site), size // self.grain
        warps = self.geometry.thread[threads] // self.geometry.warp_size
        self.readers[warps] = True
        stamps = self.geometry.agent[threads] + now
        self.reads.reshape(-1, cells)[warps * (len(self.data) // size) + index] = stamps[:, None]
        self.last_read.reshape(-1, cells)[index] = now
        self.peers_read |= self._note_peers(threads, places, stamps)
        return self.rows(size).take(index, axis=0)

    def store(self, threads: np.ndarray, places: np.ndarray, data: np.ndarray) -> None:
        size = data.shape[1]
        index = self._index(places, size)
        self._check_write(threads, index, size, data=data)
        stamps = self.geometry.agent[threads] + self.history.tick(self.wave.site)
        self.land(places, data, stamps)
        if (landed := self.rows(size).take(index, axis=0)).tobytes() != data.tobytes():
            row = int((landed != data).any(axis=1).argmax())
            raise Fault(
                f"shared-memory race: {self.wave.name(threads[row])} and another thread store different values to "
                f"{self.where(places[row])} at once"
            )
        self._note_peers(threads, places, stamps)

    def begin_atomic(self, threads: np.ndarray, places: np.ndarray, size: int) -> None:
        """Atomics do not race with each other, so one counts as a read that later plain stores must follow."""
        self.load(threads, places, size)

    def begin_copy(self, threads: np.ndarray, places: np.ndarray, size: int, proxy: bool) -> None:
        """Claims the destination of an asynchronous copy until `land`."""
        index = self._index(places, size)
        self._check_write(threads, index, size, proxy)
        self.written.reshape(-1, size // self.grain)[index] = self.history.tick(self.wave.site) + self.clocks.in_flight
        if proxy and self.engines_read:
            self.engine_reads[:, index] = 0

    def land(self, places: np.ndarray, data: np.ndarray, stamps: np.ndarray) -> None:
        size = data.shape[1]
        index = places // size
        self.data.view(f"V{size}")[index] = np.ascontiguousarray(data).view(f"V{size}")[:, 0]
        self.written.reshape(-1, size // self.grain)[index] = stamps[:, None]

    def begin_bulk_read(self, thread: np.ndarray, places: np.ndarray) -> None:
        """Claims the source of a bulk copy until `end_bulk_read`."""
        self._check_written(thread, places // CHUNK, CHUNK, proxy=True)
        self.engine_reads[-1, places // CHUNK] = self.history.tick(self.wave.site) + self.clocks.in_flight

    def end_bulk_read(self, places: np.ndarray, stamp: int) -> np.ndarray:
        self.engine_reads[-1, places // CHUNK] = stamp
        return self.rows(CHUNK).take(places // CHUNK, axis=0)

    def read_for_product(self, lanes: Lanes, chunks: np.ndarray, now: int) -> np.ndarray:
        """The bytes of a row of chunks for each warp group, which stay in use until `Clocks.finish_products`."""
        clocks, warps = self.clocks, lanes.warps[::GROUP_WARPS]
        stamps = self.written.reshape(-1, CHUNK // self.grain).take(chunks, axis=0).reshape(len(warps), -1)
        rows = clocks.row[lanes.threads].reshape(len(lanes.warps), -1).min(axis=1)
        known = clocks.rows[rows, 1].reshape(len(warps), GROUP_WARPS, -1).min(axis=1)
        agents = (stamps & AGENT) + np.arange(len(warps))[:, None] * clocks.agents
        if not stamps.all() or (known.take(agents) < stamps).any():
            for threads, index in zip(lanes.threads.reshape(len(warps), -1), chunks):
                for thread in threads:
                    self._check_written(thread[None], index, CHUNK, proxy=True)
        groups = warps % self.geometry.block_warps // GROUP_WARPS
        self.engine_reads[groups[:, None], chunks] = (clocks.group_agents(warps) + now)[:, None]
        return self.rows(CHUNK).take(chunks, axis=0)

    def settle(self, warps: np.ndarray) -> None:
        """Notes a barrier among each row of `warps`, which spares later stores a look at every warp's reads."""
        present = np.count_nonzero(self.readers[warps[0] % self.geometry.block_warps])
        if present == np.count_nonzero(self.readers) and not self.peers_read:
            self.settled[warps] = self.history.now

    def where(self, place: int) -> str:
        block, address = divmod(int(place), self.pitch)
        owner = f" of block {self.wave.block_ids[block]}" if self.geometry.cluster > 1 else ""
        return f"shared offset {address - self.start}{owner}"

    def _index(self, places: np.ndarray, size: int) -> np.ndarray:
        if size < self.grain:
            parts, self.grain = self.grain // size, size
            self.written, self.last_read = _refine(self.written, parts), _refine(self.last_read, parts)
            self.reads = _refine(self.reads.reshape(-1), parts).reshape(len(self.reads), -1)
        return places >> size.bit_length() - 1

    def _note_peers(self, threads: np.ndarray, places: np.ndarray, stamps: np.ndarray) -> bool:
        if self.geometry.cluster == 1:
            return False
        owners = places // self.pitch
        remote = owners != self.geometry.block[threads]
        if not remote.any():
            return False
        self.wave.visits[owners[remote], stamps[remote] & AGENT] = stamps[remote]
        return True

    def _check_written(self, threads: np.ndarray, index: np.ndarray, size: int, proxy: bool = False) -> None:
        stamps = self.written.reshape(-1, size // self.grain).take(index, axis=0)
        self._require(threads, index, size, stamps, proxy, "reads", "write")
        if not stamps.all():
            row, cell = np.argwhere(stamps == 0)[0]
            raise Fault(
                f"uninitialised read: {self.wave.name(threads[row % len(threads)])} reads "
                f"{self.where(index[row] * size + cell * self.grain)}, which nothing has written",
                "If another warp or a copy is to write it, a barrier or a wait is missing.",
            )

    def _check_write(
        self, threads: np.ndarray, index: np.ndarray, size: int, proxy: bool = False, data: np.ndarray | None = None
    ) -> None:
        cells = size // self.grain
        written = self.written.reshape(-1, cells).take(index, axis=0)
        if self.engines_read:
            stamps = self.engine_reads.take(index * size // CHUNK, axis=1).T
            self._require(threads, index, size, stamps, False, "overwrites", "read")
        last_read = self.last_read.reshape(-1, cells).take(index, axis=0)
        if last_read.any():
            recent = last_read > (0 if proxy else self.settled[self.geometry.warp[threads]][:, None])
            if recent.any():
                rows = recent.any(axis=1)
                who = threads[rows] if len(threads) > 1 else threads
                for warp in self.readers.nonzero()[0]:
                    stamps = self.reads[warp].reshape(-1, cells).take(index[rows], axis=0)
                    stamps[stamps < written[rows]] = 0
                    self._require(who, index[rows], size, stamps, proxy, "overwrites", "read")
            self.last_read.reshape(-1, cells)[index] = 0
        if data is not None and (late := self.clocks.unordered(threads, written)).any():
            # Replicas may store one value to one place in any order.
            same = (self.rows(size).take(index, axis=0) == data).all(axis=1)
            written[late & same[:, None] & (written & AGENT < self.clocks.in_flight)] = 0
        elif data is not None:
            return
        self._require(threads, index, size, written, proxy, "overwrites", "write")

    def _require(
        self, threads: np.ndarray, index: np.ndarray, size: int, stamps: np.ndarray, proxy: bool, verb: str, noun: str
    ) -> None:
        """Reports the first of the earlier accesses `stamps` that is not ordered before this one."""
        late = self.clocks.unordered(threads, stamps, proxy)
        if not late.any():
            return
        racing = self.clocks.unordered(threads, stamps) & late
        row, column = np.argwhere(racing if racing.any() else late)[0]
        stamp, thread = int(stamps[row, column]), threads[row % len(threads)]
        agent, earlier = stamp & AGENT, self.history.describe(stamp)
        action = f"{self.wave.name(thread)} {verb} {self.where(index[row] * size)}"
        if not racing.any():
            raise Fault(
                f"missing proxy fence: {action} through the asynchronous proxy, after the {noun} by {earlier}",
                f"The thread that did the {noun} needs a proxy fence before the barrier that follows it.",
            )
        if agent >= self.clocks.in_flight:
            raise Fault(
                f"shared-memory race: {action} while the {noun} by {earlier} may be in flight",
                "Wait for the asynchronous operation, and then pass a barrier if another thread did the waiting.",
            )
        other = self.wave.name(thread - self.geometry.agent[thread] + agent)
        raise Fault(f"shared-memory race: {action} with no barrier since the {noun} by {other} in {earlier}")


def _refine(cells: np.ndarray, parts: int) -> np.ndarray:
    """Splits each cell, without touching the pages that hold only zeros."""
    finer, used = np.zeros((len(cells), parts), np.int64), cells.nonzero()[0]
    finer[used] = cells[used, None]
    return finer.reshape(-1)
