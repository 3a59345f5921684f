"""A strand of whole wavefronts: its EXEC mask, and the memory operations that it has yet to wait for."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tilec.sim.amdgcn.lds import Lds, LockstepClocks
from tilec.sim.amdgcn.registers import EXEC, LANES, SCC, VECTORS, filled, lane_bits, read_pair
from tilec.sim.lanes import Lanes
from tilec.sim.numbers import U32
from tilec.sim.program import Fault, Registers
from tilec.sim.strands import Strand

if TYPE_CHECKING:
    from tilec.sim.wave import Wave

# The first two return in order. The last, of scalar and flat loads, does not, so only `lgkmcnt(0)` covers it.
VECTOR_QUEUE, LDS_QUEUE, UNORDERED_QUEUE = range(3)
COUNTERS = ("vmcnt", "lgkmcnt", "lgkmcnt")


class Outstanding(NamedTuple):
    site: int
    slots: int  # a bit for each register that it will write
    before: int  # the time just before it
    to_lds: bool


class Queues:
    """Wavefronts that skipped a branch have other queues than those that took it, so a strand has several of these."""

    def __init__(self, warps: np.ndarray, queues: Iterable[list[Outstanding]]) -> None:
        self.warps, self.queues = warps, [queue.copy() for queue in queues]


class Wavefronts(Strand):
    def __init__(self, wave: Wave, lanes: Lanes, registers: Registers, site: int = 0) -> None:
        super().__init__(wave, lanes, registers, site)
        wave.clocks = LockstepClocks(wave.geometry, wave.history, False)
        self.lds, self.shape = Lds(wave), (wave.geometry.warps, LANES)
        self.groups = [Queues(lanes.mask[::LANES], [[], [], []])]
        self.busy = 0  # a bit for each register that a load has yet to write
        self.matrices: dict[Any, tuple[list[Any], np.ndarray]] = {}  # registers, and the matrix that they hold
        self.laps = 0
        self.last_lap: tuple[int, int, Registers] | None = None
        self._regroup()

    def _regroup(self) -> None:
        self.present = self.lanes.mask[::LANES, None]
        self.count = len(self.lanes.warps)
        self.note_exec()
        self._note_queues()

    def note_exec(self) -> None:
        """`enabled` is None while EXEC is full."""
        mask = read_pair(self.registers, EXEC)
        partial = (~mask * self.present).any()
        self.enabled = filled(lane_bits(mask), self.shape) if partial else None
        self._active = None

    @property
    def active(self) -> Lanes:
        """The threads that a memory instruction runs in."""
        if self._active is None:
            flags = self.present if self.enabled is None else self.enabled & self.present
            self._active = self.wave.geometry.subset(filled(flags, self.shape).reshape(-1))
        return self._active

    _active: Lanes | None

    def take(self, value: np.ndarray) -> np.ndarray:
        """A register's value in each active thread."""
        return self.active.take(filled(value, self.shape).reshape(-1))

    def write(self, slot: int, value: np.ndarray) -> None:
        """Sets a vector register in the enabled lanes."""
        if self.enabled is not None:
            value = np.where(self.enabled, value, self.registers[slot].view(value.dtype))
        self.registers[slot] = value

    def write_rows(self, slots: range, rows: np.ndarray) -> None:
        """Sets vector registers from a row of words for each active thread."""
        values = self.active.spread(rows.T).reshape(-1, *self.shape)
        if self.enabled is None:
            self.registers[slots.start : slots.stop] = values
        else:
            for slot, value in zip(slots, values):
                self.write(slot, value)

    def issue(self, queue: int, slots: int, to_lds: bool = False) -> None:
        """Call it before the access itself."""
        entry = Outstanding(self.wave.site, slots, self.wave.history.now, to_lds)
        for group in self.groups:
            group.queues[queue].append(entry)
        self.busy |= slots

    def wait_for(self, vmcnt: int, lgkmcnt: int) -> None:
        for group in self.groups:
            vector, lds, unordered = group.queues
            if (count := len(vector) - vmcnt) > 0:
                loaded = any(entry.to_lds for entry in vector[:count])
                del vector[:count]
                if loaded:
                    self.lds.finish_loads(group.warps, self._loads_finished(vector))
            del lds[: max(len(lds) - lgkmcnt, 0)]
            if not lgkmcnt:
                unordered.clear()
        self._note_queues()

    def publish(self, arriving: np.ndarray) -> None:
        """Tells the barrier how much of each queue is known to be over."""
        for group in self.groups:
            (vector, lds, _), warps = group.queues, group.warps & arriving
            self.lds.finished[0, warps] = lds[0].before if lds else self.wave.history.now
            self.lds.finished[1, warps] = self._loads_finished(vector)

    def _loads_finished(self, vector: list[Outstanding]) -> int:
        return next((entry.before for entry in vector if entry.to_lds), self.wave.history.now)

    def _note_queues(self) -> None:
        if len(self.groups) > 1:
            distinct: list[Queues] = []
            for group in self.groups:
                if twin := next((other for other in distinct if other.queues == group.queues), None):
                    twin.warps = twin.warps | group.warps
                else:
                    distinct.append(group)
            self.groups = distinct
        busy = 0
        for group in self.groups:
            for queue in group.queues:
                for entry in queue:
                    busy |= entry.slots
        self.busy = busy

    def check_arrived(self, reads: int, loads: int, own_queue: int | None) -> None:
        """A load may overwrite what an earlier one in the same ordered queue has yet to deliver."""
        for group in self.groups:
            for number, queue in enumerate(group.queues):
                used = reads if number == own_queue != UNORDERED_QUEUE else reads | loads
                for age, entry in enumerate(reversed(queue)):
                    if clash := entry.slots & used:
                        slot = (clash & -clash).bit_length() - 1
                        name = f"{'va'[slot // VECTORS - 1] if slot >= VECTORS else 's'}{slot % VECTORS}"
                        raise Fault(
                            f"register in flight: {name} is used before {self.wave.program.describe(entry.site)} is "
                            "known to have written it",
                            f"It needs `s_waitcnt {COUNTERS[number]}({age * (number != UNORDERED_QUEUE)})`.",
                        )

    def split(self, lanes: Lanes) -> Strand:
        other, leaving = copy.copy(self), lanes.mask[::LANES]
        other.lanes, other.registers, other.matrices = lanes, self.registers.copy(), self.matrices.copy()
        other.wait, other.parted = None, False
        self.lanes = self.wave.geometry.subset(self.lanes.mask & ~lanes.mask)
        for strand, warps in (other, leaving), (self, ~leaving):
            groups = (Queues(group.warps & warps, group.queues) for group in self.groups)
            strand.groups = [group for group in groups if group.warps.any()]
            strand._regroup()
        return other

    def absorb(self, other: Strand, live: Iterable[int]) -> None:
        assert isinstance(other, Wavefronts)
        mine, theirs = self.registers, other.registers
        for slot in [slot for slot in self.wave.program.lasting if mine[slot] is not theirs[slot]]:
            a, b = (mine[slot], theirs[slot]) if slot == SCC else (mine[slot].view(U32), theirs[slot].view(U32))
            mine[slot] = a if a.size == b.size == 1 and a.item() == b.item() else np.where(self.present, a, b)
        self.lanes = self.wave.geometry.subset(self.lanes.mask | other.lanes.mask)
        self.groups, self.wait = self.groups + other.groups, None
        self._regroup()
