"""Asynchronous copies. Each claims its shared memory when it is issued, and moves its data as late as it may."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from tilec.sim.clocks import ATOMIC, UNFINISHED
from tilec.sim.lanes import Lanes
from tilec.sim.mbarriers import MBarrier
from tilec.sim.program import Fault
from tilec.sim.shared_memory import CHUNK
from tilec.sim.tensor_maps import TensorMap

if TYPE_CHECKING:
    from tilec.sim.wave import Wave

Reduction = tuple[np.dtype, Callable[[Any, Any], Any]]


@dataclass
class ThreadCopy:
    """One instruction's small copies to shared memory, one for each thread."""

    site: int
    issued: int
    threads: np.ndarray
    groups: np.ndarray
    places: np.ndarray
    data: np.ndarray


class ThreadCopies:
    def __init__(self, wave: Wave) -> None:
        self.wave = wave
        self.flying: list[ThreadCopy] = []
        self.committed = np.zeros(wave.geometry.width, np.int64)

    def issue(self, threads: np.ndarray, places: np.ndarray, data: np.ndarray) -> None:
        wave = self.wave
        wave.shared.begin_copy(threads, places, data.shape[1], proxy=False)
        self.flying.append(ThreadCopy(wave.site, wave.history.now, threads, self.committed[threads], places, data))

    def commit(self, lanes: Lanes) -> None:
        self.committed += lanes.mask

    def wait(self, lanes: Lanes, allowed: int) -> None:
        limits = np.where(lanes.mask, self.committed - allowed, 0)
        self._land(lambda copy: copy.groups < limits[copy.threads])

    def arrive_later(self, threads: np.ndarray, barrier: MBarrier) -> None:
        """Each thread arrives once the copies that it has issued so far are done."""
        wave, mask, issued = self.wave, np.zeros(self.wave.geometry.width, bool), self.wave.history.now
        mask[threads] = True

        def arrive() -> None:
            self._land(lambda copy: mask[copy.threads] & (copy.issued <= issued))
            barrier.gathered[0, wave.geometry.agent[threads]] = wave.history.now
            barrier.waiters.clear()  # this arrival passes on no clock, so what it follows cannot be told
            barrier.arrive(len(threads))

        wave.later.append((wave.site, arrive))

    def _land(self, due: Callable[[ThreadCopy], np.ndarray]) -> None:
        wave, flying, self.flying = self.wave, self.flying, []
        for copy in flying:
            done = due(copy)
            count = np.count_nonzero(done)
            if count:
                part = slice(None) if count == len(done) else done
                stamps = wave.geometry.agent[copy.threads[part]] + wave.history.tick(copy.site)
                wave.shared.land(copy.places[part], copy.data[part], stamps)
            if 0 < count < len(done):
                rest = (array[~done] for array in (copy.threads, copy.groups, copy.places, copy.data))
                self.flying.append(ThreadCopy(copy.site, copy.issued, *rest))
            elif not count:
                self.flying.append(copy)


class Box:
    """The part of a box that lies inside its tensor, in global memory."""

    def __init__(self, wave: Wave, tensor: TensorMap, corner: Sequence[int]) -> None:
        self.tensor, item = tensor, tensor.strides[0]
        starts = [max(0, at) for at in corner]
        counts = [
            min(size, at + side) - start for size, at, side, start in zip(tensor.sizes, corner, tensor.box, starts)
        ]
        self.empty = min(counts) <= 0
        if self.empty:
            return
        low = (tensor.address + sum(start * stride for start, stride in zip(starts, tensor.strides))) % 2**64
        span = item + sum((count - 1) * stride for count, stride in zip(counts, tensor.strides))
        self.arena = wave.memory.arena(low, item)
        if low + span > self.arena.high:
            wave.memory.stray(low + span - item, item)
        self.offset, self.row_bytes = low - self.arena.origin, counts[0] * item
        self.shape, self.strides = (*counts[:0:-1], self.row_bytes), (*tensor.strides[:0:-1], 1)
        self.unit = CHUNK if (low | self.row_bytes) % CHUNK == 0 else item
        skips = [(start - at) * scale for start, at, scale in zip(starts, corner, (item, 1, 1, 1, 1))]
        self.window = tuple(slice(skip, skip + count) for skip, count in zip(reversed(skips), self.shape))

    def memory(self) -> np.ndarray:
        return np.ndarray(self.shape, np.uint8, self.arena.bytes, self.offset, self.strides)

    def offsets(self) -> np.ndarray:
        """Of each `unit` bytes, from the arena's origin."""
        offsets = np.arange(self.offset, self.offset + self.row_bytes, self.unit)
        for count, stride in zip(self.shape[-2::-1], self.strides[-2::-1]):
            offsets = (np.arange(count)[:, None] * stride + offsets).reshape(-1)
        return offsets

    def inside(self, chunks: np.ndarray) -> np.ndarray:
        """The bytes of a whole box that belong to this part."""
        return chunks.reshape(*self.tensor.box[:0:-1], -1)[self.window]


@dataclass
class BulkStore:
    site: int
    group: int
    box: Box
    places: np.ndarray
    reduction: Reduction | None
    data: np.ndarray | None = None  # once shared memory has been read


class BulkCopies:
    """Boxes that one thread asks an engine to move. `thread` is an array of one."""

    def __init__(self, wave: Wave) -> None:
        self.wave = wave
        self.stores: dict[int, list[BulkStore]] = {}
        self.committed = np.zeros(wave.geometry.width, np.int64)

    def read(self, thread: np.ndarray, box: Box) -> np.ndarray:
        try:  # the engine reads it in place of each element that it clips
            self.wave.memory.arena(box.tensor.address, 1)
        except Fault as fault:
            raise Fault(f"a load's tensor map must start in real memory: {fault.cause}") from None
        data = np.zeros((box.tensor.box_bytes // CHUNK, CHUNK), np.uint8)
        if not box.empty:
            if box.arena.writable or not box.arena.uniform:
                self.wave.memory.read(self.wave, box.arena, thread, box.offsets(), box.unit)
            box.inside(data)[...] = box.memory()
        return data

    def load(self, thread: np.ndarray, data: np.ndarray, places: np.ndarray, barrier: MBarrier) -> None:
        wave = self.wave
        wave.shared.begin_copy(thread, places, CHUNK, proxy=True)
        barrier.copies.append(wave.site)
        wave.later.append((wave.site, partial(self._land, wave.site, data, places, barrier)))

    def _land(self, site: int, data: np.ndarray, places: np.ndarray, barrier: MBarrier) -> None:
        stamp = self.wave.history.tick(site) + barrier.agent
        self.wave.shared.land(places, data, np.array([stamp]))
        barrier.receive(data.size, stamp, site)

    def store(self, thread: np.ndarray, box: Box, places: np.ndarray, reduction: Reduction | None) -> None:
        wave, issuer = self.wave, int(thread[0])
        wave.shared.begin_bulk_read(thread, places)
        if not box.empty:
            wave.memory.write(wave, box.arena, thread, box.offsets(), box.unit, UNFINISHED | ATOMIC * bool(reduction))
        store = BulkStore(wave.site, int(self.committed[issuer]), box, places, reduction)
        self.stores.setdefault(issuer, []).append(store)

    def commit(self, lanes: Lanes) -> None:
        self.committed += lanes.mask

    def wait(self, lanes: Lanes, allowed: int, only_reads: bool) -> None:
        wave = self.wave
        for thread, stores in self.stores.items():
            if not lanes.mask[thread]:
                continue
            due = [store for store in stores if store.group < self.committed[thread] - allowed]
            for store in due:
                if store.data is None:
                    stamp = wave.history.tick(store.site) + int(wave.geometry.agent[thread])
                    store.data = wave.shared.end_bulk_read(store.places, stamp)
                if not only_reads:
                    self._write(thread, store)
            if not only_reads:
                del stores[: len(due)]

    def finish(self) -> None:
        """Ends the stores that outlive their blocks."""
        for thread, stores in self.stores.items():
            for store in stores:
                if store.data is None:
                    raise Fault(
                        f"{self.wave.name(thread)} exits while this store may be in flight, reading its shared memory",
                        "Commit the store, and wait for its group to be read.",
                        store.site,
                    )
                self._write(thread, store)

    def _write(self, thread: int, store: BulkStore) -> None:
        wave, box = self.wave, store.box
        if box.empty or store.data is None:
            return
        data, memory = box.inside(store.data), box.memory()
        if store.reduction:
            dtype, combine = store.reduction
            data = combine(memory.view(dtype), data.view(dtype)).view(np.uint8)
        memory[...] = data
        stamp = wave.history.tick(store.site) + ATOMIC * bool(store.reduction) + int(wave.identity[thread])
        wave.memory.finish(box.arena, box.offsets(), box.unit, stamp)
