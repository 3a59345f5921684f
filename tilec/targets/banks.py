"""Which lanes AMD's LDS serves together, and from how many banks."""

from __future__ import annotations

from typing import NamedTuple

from tilec.targets.target import Target


class Phase(NamedTuple):
    """The lanes that are served with lane 0. The other phases are these, XORed with a constant."""

    lanes: tuple[int, ...]
    line_bytes: int  # of all the banks


_WIDE_READS = {
    "gfx942": Phase((0, 1, 2, 3, 20, 21, 22, 23), 128),
    "gfx950": Phase((0, 1, 2, 3, 12, 13, 14, 15, *range(20, 28)), 256),
}


def phase_of(target: Target, lane_bytes: int, reads: bool) -> Phase:
    if reads and lane_bytes == 16:
        return _WIDE_READS[target.name]
    line = _WIDE_READS[target.name].line_bytes if reads and lane_bytes == 8 else 128
    return Phase(tuple(range(line // max(lane_bytes, 4))), line)
