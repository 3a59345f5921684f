"""Lowers asynchronous products to wgmma."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product as pairs

from tilec.backends.emitter import Reg
from tilec.backends.nvidia.emitter import PtxEmitter
from tilec.backends.nvidia.frame import PtxFrame, lowers_to_ptx
from tilec.backends.nvidia.mma import left_elements, type_name
from tilec.backends.shared_tiles import PATTERN_ROWS, SharedTile
from tilec.dtypes import i32, i64
from tilec.ir.core import Block
from tilec.ir.ops import For, Issue, Wait, While
from tilec.ir.types import PendingType, SharedType
from tilec.targets.fragments import GROUP_ROWS, GROUP_WARPS, GroupSplit

_SWIZZLE_CODES = {128: 1, 64: 2, 32: 3}
_A_WORDS = 4


@dataclass(frozen=True)
class _Operand:
    """A shared operand, from the first row or column of this group's share."""

    emit: PtxEmitter
    type: SharedType
    transposed: bool  # it does not lie along the contracted axis
    first: Reg  # the descriptor

    @classmethod
    def of(cls, emit: PtxEmitter, tile: SharedTile, contracted: int, group: Reg, share: int) -> _Operand:
        type_, transposed = tile.type, tile.type.inner != contracted
        address = emit.apply("add", tile.base, emit.apply("mul", group, _offset(type_, transposed, share, 0)))
        leading = type_.rows * type_.width >> 4 if transposed else 1
        low = emit.apply("or", emit.pure("bfe.u32", i32, address, 4, 14), leading << 16)
        high = emit.constant(_SWIZZLE_CODES[type_.width] << 30 | PATTERN_ROWS * type_.width >> 4, i32)
        return cls(emit, type_, transposed, emit.pure("mov.b64", i64, [low, high]))

    def descriptor(self, free: int, k: int) -> Reg:
        return self.emit.apply("add", self.first, _offset(self.type, self.transposed, free, k) >> 4)


def _offset(type_: SharedType, transposed: bool, free: int, k: int) -> int:
    row, column = (k, free) if transposed else (free, k)
    panel, byte = divmod(column * type_.dtype.bytes, type_.width)
    return (panel * type_.rows + row) * type_.width + byte


def _adds_in_place(frame: PtxFrame, op: Issue) -> bool:
    """Whether a product may write the registers in which its loop carries a sum, since nothing else reads those.

    ptxas merges a lone sum with its copy by itself. Given copies of several, it may keep both and spill.
    """
    loops = (loop.body for loop in frame.facts.kernel.body.walk() if isinstance(loop, For | While))
    body = next((body for body in loops if op in body.ops), Block())
    sums = [each for each in body.ops if isinstance(each, Issue) and each.accumulator in body.args]
    return op.accumulator is not None and op in sums and len(sums) > 1 and frame.users[op.accumulator] == [op]


@lowers_to_ptx(Issue)
def _issue(frame: PtxFrame, op: Issue) -> None:
    emit, dtype = frame.emit, op.result.dtype
    split = GroupSplit.of(op.sizes, op.a.dtype, frame.warps)
    size = split.width // 2
    if op.accumulator is None:
        totals = [emit.variable(dtype) for _ in range(split.blocks * split.pieces * size)]
        totals = frame.common_totals.setdefault((dtype, len(totals)), totals) if op.alone else totals
    elif isinstance(op.accumulator.type, PendingType) or _adds_in_place(frame, op):
        totals = frame[op.accumulator]
    else:
        totals = [emit.variable(dtype, value) for value in frame[op.accumulator]]

    group = emit.apply("udiv", emit.warp(), GROUP_WARPS)
    down = emit.apply("urem", group, split.down) if split.across > 1 or split.down == 1 else group
    across = emit.apply("udiv", group, split.down) if split.across > 1 else emit.constant(0, i32)
    b = _Operand.of(emit, frame.shared_tile(op.b), int(op.b_transposed), across, split.pieces * split.width)
    a, held, words = None, [], []
    if isinstance(op.a.type, SharedType):
        a = _Operand.of(emit, frame.shared_tile(op.a), 1 - op.a_transposed, down, split.blocks * GROUP_ROWS)
    else:
        held = list(left_elements(frame, op, split.step).values())

    types = ".".join(map(type_name, (dtype, op.a.dtype, op.b.dtype)))
    opcode = f"wgmma.mma_async.sync.aligned.m64n{split.width}k{split.step}.{types}"
    signs = [1, 1] if dtype.is_float else []
    transposes = [int(side.transposed) for side in (a, b) if side] if op.a.dtype.bytes == 2 else []
    # Packing is what emits paired arithmetic, so each slice of A is finished while the one before it multiplies.
    depth, each = op.slice_steps or split.steps, _A_WORDS * 4 // op.a.dtype.bytes
    for step in range(split.steps):
        k, adds = step * split.step, int(step > 0 or op.accumulator is not None)
        if step % depth == 0:
            ahead = pairs(range(split.blocks), range(step, min(step + depth, split.steps)))
            lefts = {(i, j): emit.pack(held[(i * split.steps + j) * each :][:each]) for i, j in ahead}
            words += [word for left in lefts.values() for word in left]
            emit.effect("wgmma.fence.sync.aligned")
        for block in range(split.blocks):
            left = a.descriptor(block * GROUP_ROWS, k) if a else lefts[block, step]
            for piece in range(split.pieces):
                part = totals[(block * split.pieces + piece) * size :][:size]
                right = b.descriptor(piece * split.width, k)
                emit.effect(opcode, part, left, right, adds, *signs, *transposes, writes=part)
    emit.effect("wgmma.commit_group.sync.aligned")
    frame[op.result] = totals
    frame.left_in_flight.append(words)


@lowers_to_ptx(Wait)
def _wait(frame: PtxFrame, op: Wait) -> None:
    if op.pinned:
        frame.emit.hold_order()  # or ptxas moves the wait up to the top of its basic block
    ready = [register for product in op.products for register in frame[product]]
    frame.emit.effect("wgmma.wait_group.sync.aligned", op.in_flight, writes=ready)
    for product, result in zip(op.products, op.results):
        held = frame[product]
        common = held in frame.common_totals.values()
        frame[result] = [frame.emit.variable(each.dtype, each) for each in held] if common else held
    retired = max(len(frame.left_in_flight) - op.in_flight, 0)
    _keep_alive(frame, [word for words in frame.left_in_flight[:retired] for word in words])
    del frame.left_in_flight[:retired]


def _keep_alive(frame: PtxFrame, words: list[Reg]) -> None:
    """Uses retired A registers once more, in a branch that is never taken.

    ptxas 13.0 takes an A register that only wgmma reads to be dead after the wait, even if a later trip reads it.
    """
    emit = frame.emit

    def store() -> None:
        for at in range(0, len(words), _A_WORDS):
            emit.store_shared(emit.shared_base(), 4 * at, words[at : at + _A_WORDS])

    if words:
        emit.branch(emit.apply("ne", emit.special("%ctaid.y"), 0), store)
