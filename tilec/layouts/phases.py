"""Swizzles for a tile in shared memory, found from the offsets that its accesses touch together."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

FIRST_BIT = 7  # of an offset, that may flip others: no line of banks is shorter
_KEPT = 24  # partial swizzles, at each bit of the search


class Touch(NamedTuple):
    """Lanes that are served together: their byte offsets, the bytes of each, and those of all the banks."""

    offsets: tuple[int, ...]
    size: int
    line_bytes: int


@dataclass(frozen=True)
class Swizzle:
    """Bit `FIRST_BIT + i` of an offset XORs it with `flips[i]`. Aligned runs of `unit` bytes stay whole."""

    flips: tuple[int, ...] = ()
    unit: int = 16

    def __call__(self, offset: int) -> int:
        moved = offset
        for bit, flip in enumerate(self.flips, FIRST_BIT):
            moved ^= flip * (offset >> bit & 1)
        return moved

    @property
    def period(self) -> int:
        """In bytes."""
        return 1 << FIRST_BIT + len(self.flips)


@cache
def find_swizzle(touches: tuple[Touch, ...]) -> Swizzle:
    """The swizzle is linear, so two lanes meet in a bank just if it sends the XOR of their offsets to bank 0.

    Each bit in turn gets a flip that keeps the differences whose top bit it is away from there, as far as any can.
    """
    unit, line = max((touch.size for touch in touches), default=16), max((t.line_bytes for t in touches), default=0)
    unit = max(unit, 4)
    differences = {
        (a ^ touch.offsets[0], max(touch.size, 4), touch.line_bytes) for touch in touches for a in touch.offsets
    }
    best: list[tuple[int, tuple[int, ...]]] = [(0, ())]
    for bit in range(FIRST_BIT, max((each[0].bit_length() for each in differences), default=0)):
        decided = [each for each in differences if each[0].bit_length() == bit + 1]
        tried = []
        for clashes, flips in best:
            moved = [(Swizzle(flips)(difference), size, length) for difference, size, length in decided]
            for flip in range(0, min(line, 1 << bit), unit):
                more = sum((offset ^ flip) % length < size for offset, size, length in moved)
                tried.append((clashes + more, (*flips, flip)))
        best = sorted(tried)[:_KEPT]
    flips = best[0][1]
    while flips and not flips[-1]:
        flips = flips[:-1]
    return Swizzle(flips, unit)
