"""Bank conflicts and global sectors, by source line."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from tilec.errors import Location

BANKS, WORD, SECTOR = 32, 4, 32
BACKLOG = 1 << 21  # addresses


@dataclass
class LineCounts:
    """A request is one instruction in one warp. A conflict is a pass over the banks beyond those that it must make."""

    shared_requests: int = 0
    bank_conflicts: int = 0
    global_requests: int = 0
    global_sectors: int = 0


class Counters(Mapping[Location, LineCounts]):
    """Totals over a device's launches. Few runs look, so accesses are only kept, and counted when need be."""

    def __init__(self, warp_size: int) -> None:
        self._warp_size = warp_size
        self._lines: dict[Location, LineCounts] = {}
        self._backlog: list[tuple[int, Location, np.ndarray, np.ndarray, int]] = []
        self._kept = 0

    def note(self, banks: int, location: Location, threads: np.ndarray, addresses: np.ndarray, size: int) -> None:
        """Global memory has no `banks`. Shared memory serves `threads` in runs of consecutive numbers."""
        self._backlog.append((banks, location, threads, addresses, size))
        self._kept += len(addresses) + 32
        if self._kept > BACKLOG:
            self._totals()

    def __getitem__(self, location: Location) -> LineCounts:
        return self._totals()[location]

    def __iter__(self) -> Iterator[Location]:
        return iter(self._totals())

    def __len__(self) -> int:
        return len(self._totals())

    def _totals(self) -> dict[Location, LineCounts]:
        for banks, location, threads, addresses, size in self._backlog:
            counts, warps = self._lines.setdefault(location, LineCounts()), threads // self._warp_size
            if banks:
                counts.shared_requests += _changes(warps)
                counts.bank_conflicts += _conflicts(threads, addresses, max(size, WORD), banks)
            else:
                counts.global_requests += _changes(warps)
                counts.global_sectors += _changes(_sorted((warps << 44) + addresses // SECTOR))
        self._backlog, self._kept = [], 0
        return self._lines


def _conflicts(threads: np.ndarray, addresses: np.ndarray, size: int, banks: int) -> int:
    """32 banks serve 128 bytes at a time: 32 lanes of words, 16 of 8 bytes, or 8 of 16. Equal addresses are one."""
    slots = banks * WORD // size
    keys = _sorted((threads // slots << 32) + addresses // size)
    keys = keys[np.concatenate([[True], keys[1:] != keys[:-1]])]
    passes = (keys >> 32) - (keys[0] >> 32)
    load = np.bincount(passes * slots + (keys & slots - 1), minlength=(int(passes[-1]) + 1) * slots)
    return 0 if load.max() == 1 else int(np.maximum(load.reshape(-1, slots).max(axis=1) - 1, 0).sum())


def _sorted(keys: np.ndarray) -> np.ndarray:
    return np.sort(keys) if (keys[1:] < keys[:-1]).any() else keys


def _changes(keys: np.ndarray) -> int:
    return int(np.count_nonzero(keys[1:] != keys[:-1])) + 1
