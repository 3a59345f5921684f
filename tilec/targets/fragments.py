"""How warps share a product, and the register layouts that its instructions fix."""

from __future__ import annotations

from dataclasses import dataclass
from math import gcd

from tilec.dtypes import DType
from tilec.layouts.layout import Layout, build

GROUP_WARPS = 4
GROUP_ROWS = 64
WARP_ROWS = 16
STEP_BYTES = 32  # of the contracted axis, in one instruction
WIDEST = 256
_BESIDE_ACCUMULATOR = 30  # registers that ptxas needs for a wgmma, A's among them
Factor = tuple[str, int, int | None]


def round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


def _widest(groups: int) -> int:
    """ptxas wants one instruction to fit the registers that a thread starts with, whatever `setmaxnreg` adds."""
    registers = max(512 // (groups + 1) // 8 * 8, 64)  # an even share, with a group of producers
    return min((registers - _BESIDE_ACCUMULATOR) * 2 // 16 * 16, WIDEST)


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
        pieces = -(-n // (across * _widest(groups)))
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
        return build(
            2, [*_fragment(2), ("reg", self.pieces * self.width // 8, 1), *self._rows, ("warp", self.across, 1)]
        )

    @property
    def left(self) -> Layout:
        """The A operand, when it comes from registers."""
        return build(
            2, [*_fragment(self.step // 8), ("reg", 2 * self.steps, 1), *self._rows, ("warp", self.across, None)]
        )

    @property
    def _rows(self) -> list[Factor]:
        return [("warp", GROUP_WARPS, 0), ("reg", self.blocks, 0), ("warp", self.down, 0)]


@dataclass(frozen=True)
class WarpSplit:
    """An `mma.sync` product over `down` x `across` warps. Each runs `blocks` x `pieces` instructions a K step."""

    down: int
    across: int
    blocks: int
    pieces: int
    steps: int
    step: int

    @classmethod
    def of(cls, sizes: tuple[int, int, int], dtype: DType, warps: int, down: int) -> WarpSplit:
        (m, n, k), across, step = sizes, warps // down, STEP_BYTES // dtype.bytes
        return cls(down, across, -(-m // (down * WARP_ROWS)), -(-n // (across * 8)), -(-k // step), step)

    @property
    def padded(self) -> tuple[int, int, int]:
        return self.down * self.blocks * WARP_ROWS, self.across * self.pieces * 8, self.steps * self.step

    @property
    def accumulator(self) -> Layout:
        return build(2, [*_fragment(2), ("reg", self.pieces, 1), *self._rows, ("warp", self.across, 1)])

    @property
    def left(self) -> Layout:
        return build(
            2, [*_fragment(self.step // 8), ("reg", 2 * self.steps, 1), *self._rows, ("warp", self.across, None)]
        )

    @property
    def right(self) -> Layout:
        fragment = [("reg", self.step // 8, 0), ("lane", 4, 0), ("lane", 8, 1), ("reg", 2 * self.steps, 0)]
        return build(2, [*fragment, ("reg", self.pieces, 1), ("warp", self.down, None), ("warp", self.across, 1)])

    @property
    def _rows(self) -> list[Factor]:
        return [("reg", self.blocks, 0), ("warp", self.down, 0)]


def _fragment(run: int) -> list[Factor]:
    """Sixteen rows, of which each lane holds two runs."""
    return [("reg", run, 1), ("lane", 4, 1), ("lane", 8, 0), ("reg", 2, 0)]


@dataclass(frozen=True)
class WaveSplit:
    """An MFMA product over `down` x `across` waves, each with `blocks` x `pieces` results of 16 x 16.

    The instructions take B first, which turns their result so that a lane holds four neighbours of one row. In each K
    step a lane holds `run` elements of both operands, so with a run of 4 one product's result is the next one's A.
    """

    down: int
    across: int
    blocks: int
    pieces: int
    steps: int
    run: int

    @classmethod
    def of(
        cls, sizes: tuple[int, int, int], dtype: DType, warps: int, down: int, short_runs: bool = False
    ) -> WaveSplit:
        (m, n, k), across, size = sizes, warps // down, dtype.bytes
        depth = round_up(k, max(STEP_BYTES // size, 16))
        run = 4 if size == 4 else (8 if short_runs or depth * size % 64 else 16) // size
        return cls(down, across, -(-m // (down * 16)), -(-n // (across * 16)), depth // (4 * run), run)

    @property
    def step(self) -> int:
        return 4 * self.run

    @property
    def padded(self) -> tuple[int, int, int]:
        return self.down * self.blocks * 16, self.across * self.pieces * 16, self.steps * self.step

    @property
    def accumulator(self) -> Layout:
        return build(2, [*_wave_fragment(4, self.pieces, 1), *self._rows, ("warp", self.across, 1)])

    @property
    def left(self) -> Layout:
        return build(2, [*_wave_fragment(self.run, self.steps, 1), *self._rows, ("warp", self.across, None)])

    @property
    def right(self) -> Layout:
        columns = [("reg", self.pieces, 1), ("warp", self.down, None), ("warp", self.across, 1)]
        return build(2, [*_wave_fragment(self.run, self.steps, 0), *columns])

    @property
    def _rows(self) -> list[Factor]:
        return [("reg", self.blocks, 0), ("warp", self.down, 0)]


def _wave_fragment(run: int, repeats: int, axis: int) -> list[Factor]:
    """Sixteen lines along an axis, each shared by four lanes."""
    return [("reg", run, axis), ("lane", 16, 1 - axis), ("lane", 4, axis), ("reg", repeats, axis)]
