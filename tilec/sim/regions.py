"""The host memory that a launch may touch."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace

import numpy as np

PAGE_SHIFT = 12
PAGE = 1 << PAGE_SHIFT  # cells
READABLE, WRITABLE = 1, 2


@dataclass(frozen=True)
class Region:
    """One argument. `address` is that of element 0, and `strides` are in bytes."""

    name: str
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    itemsize: int
    writable: bool

    @cached_property
    def low(self) -> int:
        return self.address + sum(min(0, (size - 1) * stride) for size, stride in zip(self.shape, self.strides))

    @cached_property
    def high(self) -> int:
        return (
            self.low + self.itemsize + sum((size - 1) * abs(stride) for size, stride in zip(self.shape, self.strides))
        )

    @cached_property
    def pattern(self) -> tuple[int, list[tuple[int, int]]]:
        """The length of a run of bytes with no gap, and the stride and size of each axis that repeats it."""
        run, axes = self.itemsize, list[tuple[int, int]]()
        for stride, size in sorted((abs(stride), size) for size, stride in zip(self.shape, self.strides) if size > 1):
            if stride <= run and not axes:
                run += stride * (size - 1)
            else:
                axes.append((stride, size))
        return run, axes

    @cached_property
    def _tangled_starts(self) -> np.ndarray | None:
        """Where each run starts, if the axes overlap so that division cannot tell."""
        (reach, axes), nested = self.pattern, True
        for stride, size in axes:
            nested &= stride >= reach
            reach += stride * (size - 1)
        if nested:
            return None
        starts = np.zeros(1, np.int64)
        for stride, size in axes:
            starts = np.unique(starts[:, None] + np.arange(size) * stride)
        return starts

    def holds(self, addresses: np.ndarray) -> np.ndarray:
        """Which of these bytes belong to an element."""
        (run, axes), offsets = self.pattern, addresses - self.low
        inside = offsets >= 0
        if (starts := self._tangled_starts) is not None:
            return inside & (offsets - starts[np.searchsorted(starts, offsets, "right") - 1] < run)
        for stride, size in reversed(axes):
            index, offsets = np.divmod(offsets, stride)
            inside &= index < size
        return inside & (offsets < run)


class Arena:
    """Regions whose spans overlap, and a shadow of them that is made a page at a time, as it is touched.

    For each cell the shadow has its rights, its last write, and its first and last read since that write.
    """

    def __init__(self, regions: list[Region]) -> None:
        self.regions = regions
        self.low, self.high = min(region.low for region in regions), max(region.high for region in regions)
        self.origin = self.low & -16
        self.writable = any(region.writable for region in regions)
        self.uniform = any(
            (region.low, region.high, region.writable) == (self.low, self.high, self.writable) and not region.pattern[1]
            for region in regions
        )
        steps = [(region.low, region.pattern[0], region.itemsize, *dict(region.pattern[1])) for region in regions]
        self.grain = math.gcd(16, *(step for each in steps for step in each))
        length = (self.high + 15 & -16) - self.origin
        interface = {"version": 3, "shape": (length,), "typestr": "|u1", "data": (self.origin, False)}
        self.bytes = np.asarray(SimpleNamespace(__array_interface__=interface))
        self.pages = np.zeros(length // self.grain // PAGE + 1, np.int64)  # each page's start in the shadow, or 0
        self.used = PAGE
        self.rights = np.zeros(0, np.uint8)
        self.written = self.first_read = self.last_read = np.zeros(0, np.int64)
        self.was_read = self.was_written = False

    def shadow_rows(self, offsets: np.ndarray, size: int) -> tuple[np.ndarray, int]:
        """For accesses at offsets from `origin`: their rows in the shadow, and the cells in such a row."""
        cells = offsets >> self.grain.bit_length() - 1
        pages = cells >> PAGE_SHIFT
        starts = self.pages[pages]
        if not starts.all():
            self._add_pages(np.unique(pages[starts == 0]))
            starts = self.pages[pages]
        width = max(1, size // self.grain)
        return starts + (cells & PAGE - 1) >> width.bit_length() - 1, width

    def _add_pages(self, pages: np.ndarray) -> None:
        start, self.used = self.used, self.used + len(pages) * PAGE
        self.pages[pages] = np.arange(start, self.used, PAGE)
        if self.used > len(self.rights):
            room = min(4 * self.used, (len(self.pages) + 1) * PAGE)
            self.rights = _grown(self.rights, start, room)
            if self.writable:
                self.written = _grown(self.written, start, room)
                self.first_read, self.last_read = (
                    _grown(reads, start if self.was_read else 0, room) for reads in (self.first_read, self.last_read)
                )
        if not self.uniform:
            addresses = self.origin + (pages[:, None] * PAGE + np.arange(PAGE)).reshape(-1) * self.grain
            for region in self.regions:
                rights = np.uint8(READABLE | WRITABLE * region.writable)
                self.rights[start : self.used] |= region.holds(addresses) * rights


def _grown(array: np.ndarray, keep: int, size: int) -> np.ndarray:
    grown, keep = np.zeros(size, array.dtype), min(keep, len(array))
    grown[:keep] = array[:keep]
    return grown


def arenas(regions: Sequence[Region]) -> list[Arena]:
    """In order of address."""
    groups: list[list[Region]] = []
    for region in sorted((region for region in regions if all(region.shape)), key=lambda region: region.low):
        if groups and region.low < max(other.high for other in groups[-1]):
            groups[-1].append(region)
        else:
            groups.append([region])
    return [Arena(group) for group in groups]
