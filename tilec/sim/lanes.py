"""The threads of a wave, and subsets of them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

REMEMBERED_THREADS = 1 << 20
SLICE_COST = 200  # copying a slice costs as much as scattering about this many elements


class Geometry:
    """Numbers the threads of several whole clusters in one row. A block is padded to whole warps."""

    def __init__(self, blocks: int, threads: int, cluster: int, warp_size: int) -> None:
        self.blocks, self.threads, self.cluster, self.warp_size = blocks, threads, cluster, warp_size
        self.block_warps = -(-threads // warp_size)
        self.block_width = self.block_warps * warp_size
        self.cluster_width = self.block_width * cluster
        self.width, self.warps = blocks * self.block_width, blocks * self.block_warps
        index = np.arange(self.width)
        self.block, self.thread = np.divmod(index, self.block_width)
        self.warp, self.lane = np.divmod(index, warp_size)
        self.agent = index % self.cluster_width  # a thread's number in its cluster
        self._subsets: dict[bytes, Lanes] = {}
        self.everyone = self.subset(self.thread < threads)

    def subset(self, mask: np.ndarray) -> Lanes:
        """Kernels use the same few masks again and again, so what follows from one is worked out once."""
        key = mask.tobytes()
        lanes = self._subsets.get(key)
        if lanes is None:
            if len(self._subsets) * self.width > REMEMBERED_THREADS:
                self._subsets.clear()
            lanes = self._subsets[key] = Lanes(self, mask)
        return lanes


class Lanes:
    """The threads that run an instruction."""

    def __init__(self, geometry: Geometry, mask: np.ndarray) -> None:
        self.geometry, self.mask = geometry, mask
        self.threads = mask.nonzero()[0]
        self.count = len(self.threads)
        self.all = self.count == geometry.width

    def take(self, value: Any) -> np.ndarray:
        """A register's value in each of these threads."""
        if not value.ndim:
            return np.full(self.count, value)
        return value if self.all else value[self.threads]

    def spread(self, values: np.ndarray) -> np.ndarray:
        """The inverse of `take`, along the last axis."""
        if self.all:
            return np.ascontiguousarray(values)
        wide = np.zeros((*values.shape[:-1], self.geometry.width), values.dtype)
        if values.size < SLICE_COST * len(self._stretches):
            wide[..., self.threads] = values
        else:
            for start, stop, first in self._stretches:
                wide[..., first : first + stop - start] = values[..., start:stop]
        return wide

    @cached_property
    def _stretches(self) -> list[tuple[int, int, int]]:
        return [(a, b, int(self.threads[a])) for a, b in runs(self.threads - np.arange(self.count))]

    @cached_property
    def blocks(self) -> np.ndarray:
        """The block of each thread."""
        return self.geometry.block[self.threads]

    @cached_property
    def warps(self) -> np.ndarray:
        """Each warp that has a thread here, once."""
        return np.flatnonzero(self.mask.reshape(-1, self.geometry.warp_size).any(axis=1))

    @cached_property
    def whole_warps(self) -> bool:
        return len(self.warps) * self.geometry.warp_size == self.count

    @cached_property
    def warps_by_block(self) -> np.ndarray | None:
        """`warps` with a row for each block, if every block present has the same ones."""
        blocks, places = np.divmod(self.warps, self.geometry.block_warps)
        each = int(np.count_nonzero(blocks == blocks[0]))
        if len(blocks) % each:
            return None
        blocks, places = blocks.reshape(-1, each), places.reshape(-1, each)
        return (
            self.warps.reshape(-1, each) if (places == places[0]).all() and (blocks[:, 0] == blocks.T).all() else None
        )


def runs(keys: np.ndarray) -> Iterator[tuple[int, int]]:
    """The start and stop of each run of equal keys."""
    cuts = ((keys[1:] != keys[:-1]).nonzero()[0] + 1).tolist()
    return zip([0, *cuts], [*cuts, len(keys)] if len(keys) else [])
