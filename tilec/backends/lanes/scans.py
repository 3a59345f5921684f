"""Scan: each level scans runs of the axis, and the next level scans their totals.

A scan has no identity, so coordinates say whether anything comes before an element. Going forwards, padding comes
last and harms nothing. In reverse it comes first, and is kept out.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from tilec.backends.emitter import Reg
from tilec.backends.frame import Frame, lowers
from tilec.backends.lanes.indices import choose, digit_is, lies_in, never
from tilec.backends.lanes.reductions import Item, meet, move_items
from tilec.dtypes import bool_
from tilec.ir.ops import Scan
from tilec.layouts.collectives import InThread, Level, Moved, OverLanes
from tilec.layouts.layout import Layout
from tilec.passes.scratch import commutes, levels_of


@lowers(Scan)
def lower_scan(frame: Frame, op: Scan) -> None:
    items = list(zip(*(frame[tile] for tile in op.tiles), strict=True))
    scanned = _Scanner(frame, op).scan(levels_of(op).levels, items, op.tiles[0].shape[op.axis], inclusive=True)
    for result, registers in zip(op.results, zip(*scanned, strict=True), strict=True):
        frame[result] = registers


@dataclass
class _Scanner:
    frame: Frame
    op: Scan

    def scan(self, levels: Sequence[Level], items: Sequence[Item], size: int, inclusive: bool) -> Sequence[Item]:
        """Scans an axis of `size` live items. If not `inclusive`, the first one's result is garbage."""
        if not levels:
            return items
        level, rest = levels[0], levels[1:]
        if isinstance(level, Moved):
            scanned = self.scan(rest, move_items(self.frame, level.there, items), size, inclusive)
            return move_items(self.frame, level.back, scanned)
        if isinstance(level, InThread):
            return self._in_thread(level, rest, items, size, inclusive)
        return self._over_lanes(level, rest, items, size, inclusive)

    def _in_thread(
        self, level: InThread, rest: Sequence[Level], items: Sequence[Item], size: int, inclusive: bool
    ) -> list[Item]:
        groups = [group[::-1] for group in level.groups] if self.op.reverse else level.groups
        length = len(groups[0])
        real = self._real(level.layout, size)
        local = list(items)
        for group in groups:
            for before, i in pairwise(group):
                local[i] = self._after(real[before], local[before], items[i])
        carries = self.scan(rest, [local[group[-1]] for group in groups], -(-size // length), inclusive=False)
        preceded = self._preceded(level.layout, length, size, [group[0] for group in level.groups])
        results = list(items)
        for group, carry, has_carry in zip(groups, carries, preceded, strict=True):
            sums = [self._after(has_carry, carry, local[i]) for i in (group if inclusive else group[:-1])]
            for i, value in zip(group, sums if inclusive else [carry, *sums], strict=True):
                results[i] = value
        return results

    def _over_lanes(
        self, level: OverLanes, rest: Sequence[Level], items: Sequence[Item], size: int, inclusive: bool
    ) -> list[Item]:
        emit = self.frame.emit
        is_right = digit_is(emit, level.bit, int(not self.op.reverse))
        others = [[emit.shuffle_xor(value, level.bit.unit) for value in item] for item in items]
        order = None if commutes(self.op) else is_right
        totals = [meet(emit, own, other, order, self._combine) for own, other in zip(items, others, strict=True)]
        if self.op.reverse and size % 2:  # the last live item's partner is padding
            totals = [
                choose(emit, paired, total, choose(emit, is_right, own, other))
                for paired, total, own, other in zip(
                    self._real(level.layout, size - 1), totals, items, others, strict=True
                )
            ]
        carries = self.scan(rest, totals, -(-size // 2), inclusive=False)
        results: list[Item] = []
        for i, has_carry in enumerate(self._preceded(level.layout, 2, size, range(len(items)))):
            if inclusive:
                results.append(self._after(has_carry, carries[i], choose(emit, is_right, totals[i], items[i])))
            elif never(has_carry):
                results.append(others[i])
            else:
                results.append(choose(emit, is_right, self._after(has_carry, carries[i], others[i]), carries[i]))
        return results

    def _combine(self, left: Item, right: Item) -> Item:
        return self.frame.call(self.op.body, [*left, *right])

    def _after(self, exists: Reg, left: Item, right: Item) -> Item:
        """`right`, after `left` where that exists."""
        return right if never(exists) else choose(self.frame.emit, exists, self._combine(left, right), right)

    def _real(self, layout: Layout, size: int) -> list[Reg]:
        """For each register, whether its item may be combined into later ones."""
        if not self.op.reverse:
            return [self.frame.emit.constant(True, bool_)] * layout.count("reg")
        return lies_in(
            self.frame, layout, self.op.axis, layout.coordinates("reg")[:, self.op.axis].tolist(), range(size)
        )

    def _preceded(self, layout: Layout, length: int, size: int, registers: Sequence[int]) -> list[Reg]:
        """Whether a live run of `length` items comes before the run that each register is in."""
        along = layout.coordinates("reg")[list(registers), self.op.axis].tolist()
        wanted = range((size - 1) // length * length) if self.op.reverse else range(length, layout.shape[self.op.axis])
        return lies_in(self.frame, layout, self.op.axis, along, wanted)
