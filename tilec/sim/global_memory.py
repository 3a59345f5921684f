"""Accesses to the arguments: bounds, rights and races. Here a stamp's agent is a thread's number in the launch."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from tilec.sim.clocks import AGENT, ATOMIC, TIME_SHIFT, UNFINISHED, WHOLE_TICK
from tilec.sim.handoffs import Handoffs
from tilec.sim.program import Fault
from tilec.sim.regions import READABLE, WRITABLE, Arena, Region, arenas

if TYPE_CHECKING:
    from tilec.sim.wave import Wave

EVERY = slice(None)


class GlobalMemory:
    def __init__(self, regions: Sequence[Region]) -> None:
        self.arenas = arenas(regions)
        self.lows = [arena.low for arena in self.arenas]
        self.handoffs = Handoffs()

    def load(self, wave: Wave, threads: np.ndarray, addresses: np.ndarray, size: int, atomic: int = 0) -> np.ndarray:
        """The bytes that each thread reads."""
        data = np.empty((len(addresses), size), np.uint8)
        for arena, part, offsets in self.split(addresses, size):
            self.read(wave, arena, threads[part], offsets, size, atomic)
            if part is EVERY:
                return arena.bytes.reshape(-1, size).take(offsets >> size.bit_length() - 1, axis=0)
            data[part] = arena.bytes.reshape(-1, size)[offsets // size]
        return data

    def store(self, wave: Wave, threads: np.ndarray, addresses: np.ndarray, data: np.ndarray, atomic: int = 0) -> None:
        size = data.shape[1]
        for arena, part, offsets in self.split(addresses, size):
            self.write(wave, arena, threads[part], offsets, size, atomic)
            arena.bytes.view(f"V{size}")[offsets >> size.bit_length() - 1] = data[part].view(f"V{size}")[:, 0]

    def split(self, addresses: np.ndarray, size: int) -> Iterator[tuple[Arena, Any, np.ndarray]]:
        """Each arena that is touched, which of the accesses touch it, and their offsets from its origin."""
        if int(np.bitwise_or.reduce(addresses)) & size - 1:
            odd = int(addresses[addresses % size != 0][0])
            raise Fault(f"misaligned access: {size} bytes at {self.where(odd)}, which is not a multiple of {size}")
        low, high = int(addresses.min()), int(addresses.max())
        arena = self.arena(low, size)
        if high + size <= arena.high:
            yield arena, EVERY, addresses - arena.origin
            return
        owners = np.searchsorted(self.lows, addresses, "right")
        for owner in np.unique(owners):
            part = owners == owner
            arena = self.arena(int(addresses[part].max()), size)
            yield arena, part, addresses[part] - arena.origin

    def arena(self, address: int, size: int) -> Arena:
        """The arena that holds these bytes."""
        index = bisect_right(self.lows, address) - 1
        if index < 0 or address + size > self.arenas[index].high:
            self.stray(address, size)
        return self.arenas[index]

    def stray(self, address: int, size: int) -> NoReturn:
        raise Fault(f"access outside any argument: {size} bytes at {self.where(address)}")

    def where(self, address: int) -> str:
        regions = [region for arena in self.arenas for region in arena.regions]
        distances = [max(region.low - address, address - region.high + 1, 0) for region in regions]
        nearest = min(distances, default=1 << 64)
        if nearest > 1 << 32:
            return f"address {address % 2**64:#x}"
        owners = [region for region in regions if region.holds(np.array([address]))[0]]
        region = owners[0] if owners else regions[distances.index(nearest)]
        if owners or nearest:
            extent = "" if owners else f", which spans {region.high - region.low} bytes"
            return f"byte {address - region.address} of `{region.name}`{extent}"
        return f"byte {address - region.address} of `{region.name}`, in a gap between its elements"

    def read(
        self, wave: Wave, arena: Arena, threads: np.ndarray, offsets: np.ndarray, size: int, atomic: int = 0
    ) -> None:
        if arena.uniform and not arena.writable:
            return
        rows, width = arena.shadow_rows(offsets, size)
        self._check_rights(arena, offsets, rows, width, size, READABLE)
        if not arena.writable:
            return
        if arena.was_written:
            written = arena.written.reshape(-1, width).take(rows, axis=0)
            self._require(wave, arena, threads, offsets, written, atomic, "reads", "write")
        stamps = (wave.identity[threads] + (wave.history.tick(wave.site) | atomic))[:, None]
        first = arena.first_read.reshape(-1, width).take(rows, axis=0)
        arena.first_read.reshape(-1, width)[rows[::-1]] = np.where(first, first, stamps)[::-1]
        arena.last_read.reshape(-1, width)[rows] = stamps
        arena.was_read = True

    def write(
        self, wave: Wave, arena: Arena, threads: np.ndarray, offsets: np.ndarray, size: int, flags: int = 0
    ) -> None:
        """Checks and stamps a write. `flags` may have ATOMIC, and UNFINISHED for one that `finish` will end."""
        if not arena.writable:
            raise Fault(f"write to a read-only argument: {self.where(arena.origin + int(offsets[0]))}")
        rows, width = arena.shadow_rows(offsets, size)
        self._check_rights(arena, offsets, rows, width, size, WRITABLE)
        atomic, written = flags & ATOMIC, arena.written.reshape(-1, width)
        if arena.was_written:
            self._require(wave, arena, threads, offsets, written.take(rows, axis=0), atomic, "writes", "write")
        for reads in (arena.first_read, arena.last_read) if arena.was_read else ():
            stamps = reads.reshape(-1, width).take(rows, axis=0)
            self._require(wave, arena, threads, offsets, stamps, atomic, "writes", "read")
            if not atomic:
                reads.reshape(-1, width)[rows] = 0
        stamps = wave.identity[threads] + (wave.history.tick(wave.site) | flags)
        written[rows] = stamps[:, None]
        arena.was_written = True
        if not atomic and len(threads) > 1 and ((winners := written[:, 0][rows]) != stamps).any():
            winners[winners == stamps] = 0
            self._require(wave, arena, threads, offsets, winners[:, None], 0, "writes", "write")

    def require_unwritten(self, wave: Wave, addresses: np.ndarray, size: int) -> None:
        """For loads through the cache that does not see this launch's stores."""
        if not any(arena.was_written for arena in self.arenas):
            return
        arena = self.arena(int(addresses[0]), size)
        if arena.was_written:
            offsets = addresses[(addresses >= arena.low) & (addresses < arena.high)] - arena.origin
            rows, width = arena.shadow_rows(offsets, size)
            stamps = arena.written.reshape(-1, width)[rows].max(axis=1)
            if stamps.any():
                place, earlier = self.where(arena.origin + int(offsets[stamps.argmax()])), stamps.max()
                raise Fault(f"stale read: a read-only load of {place}, after {wave.history.describe(earlier)} wrote it")

    def finish(self, arena: Arena, offsets: np.ndarray, size: int, stamp: int) -> None:
        rows, width = arena.shadow_rows(offsets, size)
        arena.written.reshape(-1, width)[rows] = stamp

    def _check_rights(
        self, arena: Arena, offsets: np.ndarray, rows: np.ndarray, width: int, size: int, right: int
    ) -> None:
        if arena.uniform:
            return
        rights = arena.rights.reshape(-1, width).take(rows, axis=0)
        if not (rights & right).all():
            row, cell = np.argwhere(rights & right == 0)[0]
            address = arena.origin + int(offsets[row] + cell * arena.grain)
            if rights[row, cell]:
                raise Fault(f"write to a read-only argument: {self.where(address)}")
            self.stray(address, min(size, arena.grain))

    def _require(
        self,
        wave: Wave,
        arena: Arena,
        threads: np.ndarray,
        offsets: np.ndarray,
        stamps: np.ndarray,
        atomic: int,
        verb: str,
        noun: str,
    ) -> None:
        """Reports the first of the earlier accesses `stamps` that races with this one."""
        if not stamps.any():
            return
        suspect = (stamps != 0) & (stamps & (AGENT | UNFINISHED) != wave.identity[threads][:, None])
        if atomic:
            suspect &= stamps & ATOMIC == 0
        if not suspect.any():
            return
        geometry, rows = wave.geometry, suspect.nonzero()[0]
        stamps, threads = stamps[suspect], threads[rows] if len(threads) > 1 else threads.repeat(len(rows))
        others, mine = stamps & AGENT, wave.identity[threads]
        clusters, agents = np.divmod(others, geometry.cluster_width)
        local = (stamps & ~WHOLE_TICK) + agents
        near = clusters == mine // geometry.cluster_width
        racing = ~near | wave.clocks.unordered(threads, local[:, None])[:, 0] | (stamps >= UNFINISHED)
        same_block = others // geometry.block_width == mine // geometry.block_width
        if noun == "read":  # a warp's load has its values before the warp's next store leaves
            racing &= others // geometry.warp_size != mine // geometry.warp_size
        elif verb == "writes":  # a scatter may repeat an index, and then any one of its values is right
            locations = wave.program.locations
            for time in np.unique(stamps[racing & same_block] >> TIME_SHIFT).tolist():
                if time << TIME_SHIFT < UNFINISHED and locations[wave.history.sites[time]] == locations[wave.site]:
                    racing &= ~same_block | (stamps >> TIME_SHIFT != time)
        if racing.any():
            racing[racing] = ~self.handoffs.ordered(wave, threads[racing], clusters[racing], local[racing])
        if not racing.any():
            return
        first = int(racing.argmax())
        block, thread = divmod(int(others[first]), geometry.block_width)
        action = f"{wave.name(threads[first])} {verb} {self.where(arena.origin + int(offsets[rows[first]]))}"
        earlier = f"the {noun} by thread {thread} of block {block} in {wave.history.describe(stamps[first])}"
        if same_block[first]:
            state = "may be in flight" if stamps[first] >= UNFINISHED else "has no barrier after it"
            raise Fault(f"global-memory race: {action}, and {earlier} {state}")
        raise Fault(
            f"race between programs: {action}, and nothing orders that with {earlier}",
            "Give each element to one program, or use atomics, with `acq_rel` to pass other data along.",
        )
