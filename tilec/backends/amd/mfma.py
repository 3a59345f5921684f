"""Lowers products to the matrix cores' 16 x 16 instructions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tilec.backends import staged
from tilec.backends.amd.conversions import fp8_name
from tilec.backends.amd.emitter import AmdEmitter
from tilec.backends.amd.frame import AmdFrame, lowers_to_amd
from tilec.backends.amd.text import llvm_type
from tilec.backends.emitter import Reg
from tilec.backends.kernel_frame import layout_of
from tilec.backends.shared_tiles import Coordinates, register_coordinates
from tilec.dtypes import DType, bf16, f16, f32, i8
from tilec.ir.core import Value
from tilec.ir.ops import Dot
from tilec.ir.types import SharedType
from tilec.layouts.layout import Layout, relabel
from tilec.passes.products import wave_split


class _Instruction(NamedTuple):
    words: int  # of each operand, in a lane
    name: str
    operand: str


_BOTH_CHIPS = {
    f16: _Instruction(2, "f32.16x16x16f16", "<4 x half>"),
    bf16: _Instruction(2, "f32.16x16x16bf16.1k", "<4 x i16>"),
    i8: _Instruction(2, "i32.16x16x32.i8", "i64"),
    f32: _Instruction(1, "f32.16x16x4f32", "float"),
}
_CDNA4 = {
    f16: _Instruction(4, "f32.16x16x32.f16", "<8 x half>"),
    bf16: _Instruction(4, "f32.16x16x32.bf16", "<8 x bfloat>"),
    i8: _Instruction(4, "i32.16x16x64.i8", "<4 x i32>"),
}
_SCALED = _Instruction(8, "scale.f32.16x16x128.f8f6f4.v8i32.v8i32", "<8 x i32>")
_FORMATS = {"e4m3": 0, "e5m2": 1, "e2m1": 4}


def _instructions(emit: AmdEmitter, first: DType, second: DType) -> list[_Instruction]:
    """Those that multiply two types, the deepest first."""
    if first in emit.target.fp8:
        plain = _Instruction(2, f"f32.16x16x32.{fp8_name(first)}.{fp8_name(second)}", "i64")
        return [_SCALED, plain] if emit.is_cdna4 else [plain]
    return [_CDNA4[first], _BOTH_CHIPS[first]] if emit.is_cdna4 and first in _CDNA4 else [_BOTH_CHIPS[first]]


def _elements(
    frame: AmdFrame, tile: Value, layout: Layout, transposed: bool, held: list[Coordinates], contracted: int
) -> dict[Coordinates, Reg]:
    """Some of an operand's elements, with zeros past the end of its contracted axis."""
    if isinstance(tile.type, SharedType):
        turn = -1 if transposed else 1
        found = frame.read_tile(frame.shared_tile(tile), relabel(layout, [0, 1][::turn]), [at[::turn] for at in held])
        return {at[::turn]: value for at, value in found.items()}
    emit, depth, elements = frame.emit, tile.shape[contracted], frame.elements(tile)
    if depth == layout.shape[contracted]:
        return elements
    room, zero = emit.apply("sub", depth, frame.origin(layout_of(tile), contracted)), emit.from_bits(0, tile.dtype)
    return {at: emit.apply("select", emit.apply("gt", room, at[contracted]), elements[at], zero) for at in held}


def _lines(
    frame: AmdFrame, tile: Value, layout: Layout, transposed: bool, contracted: int, depths: range
) -> list[list[Reg]]:
    """For each 16 rows of A or columns of B, this lane's elements in a range of the contracted axis."""
    held = [at for at in register_coordinates(layout) if at[contracted] in depths]
    elements, lines = _elements(frame, tile, layout, transposed, held, contracted), dict[int, list[Reg]]()
    for at in held:
        lines.setdefault(at[1 - contracted], []).append(elements[at])
    return list(lines.values())


def _operand(emit: AmdEmitter, words: Sequence[Reg], type_: str) -> str:
    return f"{type_} {emit.numbered(f'bitcast {emit.vector(words)} to {type_}')}"


@lowers_to_amd(Dot)
def _dot(frame: AmdFrame, op: Dot) -> None:
    if op.unit != "mfma":
        staged.multiply_add(frame, op)
        return
    emit, dtype, split = frame.emit, op.result.dtype, wave_split(op, frame.warps)
    initial = frame[op.accumulator] if op.accumulator else [emit.constant(0, dtype)] * layout_of(op.result).count("reg")
    totals, sums = [emit.vector(initial[at : at + 4]) for at in range(0, len(initial), 4)], f"<4 x {llvm_type(dtype)}>"
    step, step_words = 0, split.run * op.a.dtype.bytes // 4
    while step < split.steps:
        choices = _instructions(emit, op.b.dtype, op.a.dtype)
        instruction = next(each for each in choices if each.words <= (split.steps - step) * step_words)
        steps = max(instruction.words // step_words, 1)
        depths = range(step * split.step, (step + steps) * split.step)
        rights = [emit.pack(line) for line in _lines(frame, op.b, split.right, op.b_transposed, 0, depths)]
        lefts = [emit.pack(line) for line in _lines(frame, op.a, split.left, op.a_transposed, 1, depths)]
        # Scales that are the constant 0 select the instruction without any.
        controls = (
            [_FORMATS[op.b.dtype.name], _FORMATS[op.a.dtype.name], 0, 0, 0, 0] if instruction is _SCALED else [0] * 3
        )
        for word in range(0, steps * step_words, instruction.words):
            for block, left in enumerate(lefts):
                for at, right in enumerate(rights, block * split.pieces):
                    operands = [
                        _operand(emit, each[word:][: instruction.words], instruction.operand) for each in (right, left)
                    ]
                    call = emit.call(
                        sums, f"amdgcn.mfma.{instruction.name}", *operands, totals[at], *(f"i32 {n}" for n in controls)
                    )
                    totals[at] = f"{sums} {emit.instruction(call)}"
        step += steps
    frame[op.result] = [element for total in totals for element in emit.elements(total.split()[-1], dtype, 4)]
