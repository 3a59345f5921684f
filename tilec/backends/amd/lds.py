"""Tiles in LDS. Each is swizzled to suit the accesses that the kernel makes to it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import gcd

import numpy as np

from tilec.backends.emitter import Emitter, Reg
from tilec.backends.kernel_frame import layout_of
from tilec.backends.shared_tiles import PATTERN_ROWS, SharedTile, farthest_origin, register_coordinates
from tilec.ir.core import Kernel, Op, Value
from tilec.ir.ops import Copy, Dot, GetEnter, PutEnter, Read, Stage, Write
from tilec.ir.types import SharedType
from tilec.layouts.layout import Digit, Layout, Place, relabel
from tilec.layouts.phases import FIRST_BIT, Swizzle, Touch, find_swizzle
from tilec.layouts.spread import run_length, vector_length
from tilec.passes.products import operand_layouts
from tilec.targets.banks import phase_of
from tilec.targets.target import Target

Storage = tuple[Value, int]  # a staged tile, or a ring and one of its fields


@dataclass(frozen=True)
class LdsTile(SharedTile):
    swizzle: Swizzle = field(default_factory=Swizzle)

    @property
    def unit(self) -> int:
        return self.swizzle.unit

    @property
    def pattern_rows(self) -> int:
        return max(self.swizzle.period, 256, PATTERN_ROWS * self.type.width) // self.type.width

    def swizzled(self, emit: Emitter, place: Reg) -> Reg:
        return emit.apply("xor", place, self._flips(emit, place))

    def unswizzled(self, emit: Emitter, place: Reg) -> Reg:
        """Only the first bit that flips others can be flipped itself, and one round puts it right."""
        return emit.apply("xor", place, self._flips(emit, self.swizzled(emit, place)))

    def _flips(self, emit: Emitter, place: Reg) -> Reg:
        masks: dict[int, int] = defaultdict(int)  # the bits that are flipped by the one so much higher
        for bit, flip in enumerate(self.swizzle.flips, FIRST_BIT):
            for low in range(flip.bit_length()):
                masks[bit - low] |= flip & 1 << low
        total = emit.constant(0, place.dtype)
        for distance, mask in masks.items():
            total = emit.apply("xor", total, emit.apply("and", emit.apply("udiv", place, 1 << distance), mask))
        return total


def storage_of(tile: Value) -> Storage:
    made = tile.producer
    return (made.ring, made.results.index(tile)) if isinstance(made, GetEnter | PutEnter) else (tile, 0)


def reads_turned(target: Target, type_: SharedType, layout: Layout) -> bool:
    """Whether the transposing read gives a layout: 16 lanes along a row, and runs of 4 down the columns."""
    lanes = tuple(Digit(2, (Place(type_.inner, stride),)) for stride in (1, 2, 4, 8))
    inside = all(
        far + at < size
        for far, at, size in zip(farthest_origin(layout), register_coordinates(layout)[-1], type_.padded)
    )
    suits = layout["lane"][:4] == lanes and run_length(layout, 1 - type_.inner) % 4 == 0
    return target.transposing_reads and type_.dtype.bytes == 2 and suits and inside


def choose_swizzles(kernel: Kernel, target: Target) -> dict[Storage, Swizzle]:
    touches: dict[Storage, dict[Touch, None]] = defaultdict(dict)
    for op in kernel.body.walk():
        if isinstance(op, Copy):
            touches[storage_of(op.field)][Touch((0,), 16, 128)] = None  # it writes whole lines, in units of 16 bytes
        for tile, layout, reads in _accesses(op, kernel.warps):
            assert isinstance(tile.type, SharedType)
            touches[storage_of(tile)][_touch(target, tile.type, layout, reads)] = None
    return defaultdict(Swizzle, {storage: find_swizzle(tuple(found)) for storage, found in touches.items()})


def _accesses(op: Op, warps: int) -> Iterator[tuple[Value, Layout, bool]]:
    if isinstance(op, Stage):
        yield op.result, layout_of(op.tile), False
    elif isinstance(op, Write):
        yield op.field, layout_of(op.tile), False
    elif isinstance(op, Read):
        yield op.shared, layout_of(op.result), True
    elif isinstance(op, Dot) and op.unit == "mfma":
        left, right = operand_layouts(op, warps)
        for tile, transposed, layout in (op.a, op.a_transposed, left), (op.b, op.b_transposed, right):
            if isinstance(tile.type, SharedType):
                yield tile, relabel(layout, [1, 0]) if transposed else layout, True


def _touch(target: Target, type_: SharedType, layout: Layout, reads: bool) -> Touch:
    inner, itemsize, places = type_.inner, type_.dtype.bytes, layout.coordinates("lane")
    size = itemsize * vector_length(layout, inner, 16 // itemsize if reads else gcd(16 // itemsize, type_.shape[inner]))
    if reads and reads_turned(target, type_, layout):
        size, lane = 8, np.arange(len(places)) % 16
        places[:, inner] += 4 * (lane % 4) - lane
        places[:, 1 - inner] += lane // 4
    phase = phase_of(target, size, reads)
    offsets = places[:, 1 - inner] * type_.width + places[:, inner] * itemsize % type_.width
    return Touch(tuple(offsets[list(phase.lanes)].tolist()), size, phase.line_bytes)
