"""Lowers synchronous products to `mma.sync`."""

from __future__ import annotations

from tilec.backends import staged
from tilec.backends.emitter import Reg
from tilec.backends.kernel_frame import layout_of
from tilec.backends.nvidia.frame import PtxFrame, lowers_to_ptx
from tilec.backends.shared_tiles import Coordinates, register_coordinates
from tilec.dtypes import DType
from tilec.ir.core import Value
from tilec.ir.ops import Dot
from tilec.ir.types import SharedType
from tilec.layouts.layout import Layout, relabel
from tilec.targets.fragments import WarpSplit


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


@lowers_to_ptx(Dot)
def _dot(frame: PtxFrame, op: Dot) -> None:
    if op.unit != "mma":
        staged.multiply_add(frame, op)
        return
    emit, dtype, split = frame.emit, op.result.dtype, WarpSplit.of(op.sizes, op.a.dtype, frame.warps, op.down)
    totals = (
        list(frame[op.accumulator]) if op.accumulator else [emit.constant(0, dtype)] * (4 * split.blocks * split.pieces)
    )
    types = ".".join(map(type_name, (dtype, op.a.dtype, op.b.dtype, dtype)))
    opcode = f"mma.sync.aligned.m16n8k{split.step}.row.col.{types}"
    lefts, rights = register_coordinates(split.left), register_coordinates(split.right)
    a = {} if isinstance(op.a.type, SharedType) else left_elements(frame, op, split.step)
    for step in range(split.steps):
        left, right = (
            [at for at in lefts if at[1] // split.step == step],
            [at for at in rights if at[0] // split.step == step],
        )
        if isinstance(op.a.type, SharedType):
            a = _read(frame, op.a, split.left, op.a_transposed, left)
        b = _read(frame, op.b, split.right, op.b_transposed, right)
        a_words, b_words = emit.pack([a[at] for at in left]), emit.pack([b[at] for at in right])
        for piece in range(split.pieces):
            # Going back and forth keeps one operand in the register file's reuse cache.
            for block in range(split.blocks)[:: -1 if piece % 2 else 1]:
                at = 4 * (block * split.pieces + piece)
                operands = a_words[4 * block :][:4], b_words[2 * piece :][:2], totals[at : at + 4]
                totals[at : at + 4] = [emit.fresh(dtype) for _ in range(4)]
                emit.instruction(opcode, operands, results=totals[at : at + 4])
    frame[op.result] = totals
