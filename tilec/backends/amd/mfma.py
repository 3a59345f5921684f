"""Lowers products to the matrix cores' 16 x 16 instructions."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from tilec.backends import staged
from tilec.backends.amd.conversions import fp8_name
from tilec.backends.amd.emitter import AmdEmitter
from tilec.backends.amd.emitter_core import typed
from tilec.backends.amd.frame import AmdFrame, lowers_to_amd
from tilec.backends.amd.text import llvm_type
from tilec.backends.emitter import Reg
from tilec.backends.kernel_frame import layout_of
from tilec.backends.shared_tiles import Coordinates, register_coordinates
from tilec.dtypes import DType, bf16, f16, f32, i8, u8, u32
from tilec.ir.core import Value
from tilec.ir.ops import Dot, ScaledDot
from tilec.ir.types import SharedType
from tilec.layouts.layout import Layout, relabel
from tilec.passes.products import operand_layouts, wave_split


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
_FORMATS = {"e4m3": 0, "e5m2": 1, "u32": 4}  # words are of e2m1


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


class _Totals:
    """A wave's accumulators, one vector for each 16 x 16 result."""

    def __init__(self, frame: AmdFrame, op: Dot) -> None:
        self.emit, self.dtype, self.pieces = frame.emit, op.result.dtype, wave_split(op, frame.warps).pieces
        count = layout_of(op.result).count("reg")
        initial = frame[op.accumulator] if op.accumulator else [self.emit.constant(0, self.dtype)] * count
        self.vectors = [self.emit.vector(initial[at : at + 4]) for at in range(0, count, 4)]

    def add(self, block: int, piece: int, name: str, left: str, right: str, controls: Sequence[Reg | int]) -> None:
        at, type_ = block * self.pieces + piece, f"<4 x {llvm_type(self.dtype)}>"
        rest = [typed(each) if isinstance(each, Reg) else f"i32 {each}" for each in controls]
        call = self.emit.call(type_, f"amdgcn.mfma.{name}", right, left, self.vectors[at], *rest)
        self.vectors[at] = f"{type_} {self.emit.instruction(call)}"

    def elements(self) -> list[Reg]:
        return [each for vector in self.vectors for each in self.emit.elements(vector.split()[-1], self.dtype, 4)]


@lowers_to_amd(Dot)
def _dot(frame: AmdFrame, op: Dot) -> None:
    if op.unit != "mfma":
        staged.multiply_add(frame, op)
        return
    emit, split, totals = frame.emit, wave_split(op, frame.warps), _Totals(frame, op)
    step, step_words, choices = 0, split.run * op.a.dtype.bytes // 4, _instructions(emit, op.b.dtype, op.a.dtype)
    while step < split.steps:
        words, name, type_ = instruction = next(i for i in choices if i.words <= (split.steps - step) * step_words)
        steps = max(words // step_words, 1)
        depths = range(step * split.step, (step + steps) * split.step)
        rights = [emit.pack(line) for line in _lines(frame, op.b, split.right, op.b_transposed, 0, depths)]
        lefts = [emit.pack(line) for line in _lines(frame, op.a, split.left, op.a_transposed, 1, depths)]
        controls = [0, 0, 0]
        if instruction is _SCALED:  # Scales that are the constant 0 select the form that has none.
            controls = [_FORMATS[op.b.dtype.name], _FORMATS[op.a.dtype.name], 0, 0, 0, 0]
        for word in range(0, steps * step_words, words):
            for (block, left), (piece, right) in product(enumerate(lefts), enumerate(rights)):
                operands = (_operand(emit, each[word:][:words], type_) for each in (left, right))
                totals.add(block, piece, name, next(operands), next(operands), controls)
        step += steps
    frame[op.result] = totals.elements()


@lowers_to_amd(ScaledDot)
def _scaled_dot(frame: AmdFrame, op: ScaledDot) -> None:
    emit, totals, (left, right) = frame.emit, _Totals(frame, op), operand_layouts(op, frame.warps)
    steps = op.a_scales.shape[1] // 4

    def lines(
        tile: Value, layout: Layout, transposed: bool, axis: int, scales: Value, step: int
    ) -> list[tuple[str, Reg]]:
        depth, held = layout.shape[axis] // steps, frame[scales][step::steps]
        found = _lines(frame, tile, layout, transposed, axis, range(step * depth, (step + 1) * depth))
        codes = [emit.convert(emit.bitcast(scale, u8), u32) for scale in held]
        return [(emit.vector(emit.pack(line)), code) for line, code in zip(found, codes, strict=True)]

    sizes = ".".join("v4i32" if tile.dtype is u32 else "v8i32" for tile in (op.b, op.a))
    for step in range(steps):
        rights = lines(op.b, right, op.b_transposed, 0, op.b_scales, step)
        lefts = lines(op.a, left, op.a_transposed, 1, op.a_scales, step)
        for (block, (a, a_scale)), (piece, (b, b_scale)) in product(enumerate(lefts), enumerate(rights)):
            controls: list[Reg | int] = [_FORMATS[op.b.dtype.name], _FORMATS[op.a.dtype.name], 0, b_scale, 0, a_scale]
            totals.add(block, piece, f"scale.f32.16x16x128.f8f6f4.{sizes}", a, b, controls)
    frame[op.result] = totals.elements()
