"""How warps share a product, and the register layouts that its instructions fix."""

from __future__ import annotations

from dataclasses import dataclass
from math import gcd

from tilec.dtypes import DType
from tilec.layouts.layout import Layout, build

GROUP_WARPS = 4
GROUP_ROWS = 64
STEP_BYTES = 32  # of the contracted axis, in one instruction
WIDEST = 256


def round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


@dataclass(frozen=True)
class GroupSplit:
    """A wgmma product over `down` x `across` warp groups. Each runs `blocks` x `pieces` instructions a K step."""

    down: int
    across: int
    blocks: int
    pieces: int
    width: int  # the N of one instruction
    steps: int
    step: int  # the K of one instruction

    @classmethod
    def of(cls, sizes: tuple[int, int, int], dtype: DType, warps: int) -> GroupSplit:
        m, n, k = sizes
        groups, blocks = warps // GROUP_WARPS, -(-m // GROUP_ROWS)
        down = gcd(blocks, groups)
        across = groups // down
        pieces = -(-n // (across * WIDEST))
        # A share of N must start on a panel, and integer instructions come in steps of 16.
        unit = 16 if across * pieces > 1 or dtype.is_integer else 8
        width, step = round_up(-(-n // (across * pieces)), unit), STEP_BYTES // dtype.bytes
        return cls(down, across, blocks // down, pieces, width, -(-k // step), step)

    @property
    def padded(self) -> tuple[int, int, int]:
        """The M, N and K that the instructions cover."""
        return self.down * self.blocks * GROUP_ROWS, self.across * self.pieces * self.width, self.steps * self.step

    @property
    def accumulator(self) -> Layout:
        fragment = [("reg", 2, 1), ("lane", 4, 1), ("lane", 8, 0), ("reg", 2, 0)]
        return build(2, [*fragment, ("reg", self.pieces * self.width // 8, 1), *self._rows, ("warp", self.across, 1)])

    @property
    def left(self) -> Layout:
        """The A operand, when it comes from registers."""
        fragment = [("reg", self.step // 8, 1), ("lane", 4, 1), ("lane", 8, 0), ("reg", 2, 0)]
        return build(2, [*fragment, ("reg", 2 * self.steps, 1), *self._rows, ("warp", self.across, None)])

    @property
    def _rows(self) -> list[tuple[str, int, int | None]]:
        return [("warp", GROUP_WARPS, 0), ("reg", self.blocks, 0), ("warp", self.down, 0)]
