"""Lowers synchronous products to `mma.sync`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from tilec.backends import staged
from tilec.backends.emitter import Reg
from tilec.backends.kernel_frame import layout_of
from tilec.backends.nvidia.frame import PtxFrame, lowers_to_ptx
from tilec.backends.shared_tiles import Coordinates, register_coordinates
from tilec.dtypes import DType, u32
from tilec.ir.core import Value
from tilec.ir.ops import Dot, For, GetEnter
from tilec.ir.types import SharedType
from tilec.layouts.layout import Layout, relabel
from tilec.targets.fragments import WarpSplit

_A_WORDS, _B_WORDS, _SUMS = 4, 2, 4  # of a thread, in one instruction


def type_name(dtype: DType) -> str:
    return dtype.name.replace("i", "s")


def left_elements(frame: PtxFrame, op: Dot, step: int) -> dict[Coordinates, Reg]:
    """A left operand in registers, with zeros past its last column."""
    emit, depth, elements = frame.emit, op.sizes[2], frame.elements(op.a)
    if depth % step == 0:
        return elements
    room, zero = emit.apply("sub", depth, frame.origin(layout_of(op.a), 1)), emit.constant(0, op.a.dtype)
    return {
        at: value if at[1] < depth - step else emit.apply("select", emit.apply("gt", room, at[1]), value, zero)
        for at, value in elements.items()
    }


def _read(
    frame: PtxFrame, tile: Value, layout: Layout, transposed: bool, held: list[Coordinates]
) -> dict[Coordinates, Reg]:
    turn = -1 if transposed else 1
    layout = relabel(layout, [0, 1][::turn])
    found = frame.read_tile(frame.shared_tile(tile), layout, [at[::turn] for at in held])
    return {at[::turn]: value for at, value in found.items()}


def _split(frame: PtxFrame, op: Dot) -> WarpSplit:
    return WarpSplit.of(op.sizes, op.a.dtype, frame.warps, op.down)


def _step(frame: PtxFrame, op: Dot, words: list[Reg], totals: list[Reg]) -> list[Reg]:
    """The sums after one step of the contracted axis. `words` has A's, then B's."""
    emit, dtype, split, totals = frame.emit, op.result.dtype, _split(frame, op), list(totals)
    types = ".".join(map(type_name, (dtype, op.a.dtype, op.b.dtype, dtype)))
    opcode = f"mma.sync.aligned.m16n8k{split.step}.row.col.{types}"
    for piece in range(split.pieces):
        right = words[_A_WORDS * split.blocks + _B_WORDS * piece :][:_B_WORDS]
        # Going back and forth keeps one operand in the register file's reuse cache.
        for block in range(split.blocks)[:: -1 if piece % 2 else 1]:
            at = _SUMS * (block * split.pieces + piece)
            operands = words[_A_WORDS * block :][:_A_WORDS], right, totals[at : at + _SUMS]
            totals[at : at + _SUMS] = [emit.fresh(dtype) for _ in range(_SUMS)]
            emit.instruction(opcode, operands, results=totals[at : at + _SUMS])
    return totals


@lowers_to_ptx(Dot)
def _dot(frame: PtxFrame, op: Dot) -> None:
    if op.unit != "mma":
        staged.multiply_add(frame, op)
        return
    emit, split, owed = frame.emit, _split(frame, op), frame.owed_steps.get(op)
    zeros = [emit.constant(0, op.result.dtype)] * (_SUMS * split.blocks * split.pieces)
    totals = frame[op.accumulator] if op.accumulator else zeros
    lefts, rights = register_coordinates(split.left), register_coordinates(split.right)
    a = {} if isinstance(op.a.type, SharedType) else left_elements(frame, op, split.step)
    for step in range(split.steps):
        left = [at for at in lefts if at[1] // split.step == step]
        right = [at for at in rights if at[0] // split.step == step]
        if isinstance(op.a.type, SharedType):
            a = _read(frame, op.a, split.left, op.a_transposed, left)
        b = _read(frame, op.b, split.right, op.b_transposed, right)
        words = [*emit.pack([a[at] for at in left]), *emit.pack([b[at] for at in right])]
        if owed and step == 0:
            totals = _step(frame, op, owed, totals)
        if owed and step == split.steps - 1:
            emit.assign(owed, words)
        else:
            totals = _step(frame, op, words, totals)
    frame[op.result] = totals


def _only_adds(frame: PtxFrame, loop: For) -> Dot | None:
    """A loop's one product, if it is of ring tiles, and nothing looks at its sum until the loop ends."""
    match [op for op in loop.body.walk() if isinstance(op, Dot)]:
        case [Dot(unit="mma", a=Value(producer=GetEnter()), b=Value(producer=GetEnter())) as dot] if dot.accumulator:
            carried = (dot.accumulator, dot.result) in zip(loop.body.args[1:], loop.body.yields)
            unread = frame.users[dot.accumulator] == [dot] and frame.users[dot.result] == [loop]
            return dot if carried and unread and _split(frame, dot).steps > 1 else None
    return None


@contextmanager
def last_step_owed(frame: PtxFrame, loop: For) -> Iterator[None]:
    """Leaves each trip's last step to the next, to hide its barrier and first reads. The first trip is owed zeros."""
    emit, dot = frame.emit, _only_adds(frame, loop)
    if dot:
        split = _split(frame, dot)
        count = _A_WORDS * split.blocks + _B_WORDS * split.pieces
        frame.owed_steps[dot] = [emit.variable(u32, emit.constant(0, u32)) for _ in range(count)]
    yield
    if dot:
        total, owed = loop.results[loop.body.yields.index(dot.result)], frame.owed_steps.pop(dot)
        ran = emit.apply("gt", frame.scalar(loop.count), 0)
        emit.branch(ran, lambda: emit.assign(frame[total], _step(frame, dot, owed, frame[total])))
