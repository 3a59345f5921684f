"""Rewrites a gather's index tiles as scalar code for one row, and finds the boxes that its rows make up."""

from __future__ import annotations

from math import gcd, prod

from tilec.dtypes import bool_, i32, i64
from tilec.ir.builder import Builder
from tilec.ir.core import Block, Value
from tilec.ir.ops import Bitcast, Broadcast, Convert, Elementwise, Iota, Load, Pad, Reshape, Slice, Transpose
from tilec.ir.rewriting import clone
from tilec.ir.types import SharedType, TileType
from tilec.passes.facts import Facts
from tilec.passes.layouts.views import only_adds_axes
from tilec.passes.places import MAP_RANK, fits_map_sizes, starts_aligned, tensor_type

_MOST_OPS = 200
_PATTERN_ROWS, _LONGEST_BOX = 8, 256
_MOST_BOXES = 32  # down a tile: a lane of the producer finds each


class _NotPointwise(Exception):
    """An index tile's element depends on other lanes, or on what only the consumers hold."""


def row_program(load: Load, inner: int, facts: Facts) -> Block | None:
    """The block of a `Gather` that does a load, if its indices and mask change only from row to row.

    A vector counts as a column: `inner` is 1, and each element is a row.
    """
    tiles = [value for value in (*load.starts, load.mask) if value and len(value.shape) == 2]
    if any(tile.shape[inner] > 1 and facts.runs(tile, inner)[1] < tile.shape[inner] for tile in tiles):
        return None
    build = Builder([], load.location)
    with build.block([TileType((), i32)]) as block:
        elements = _Elements(build, facts)
        row = build.apply("max", build.apply("min", block.args[0], load.shape[1 - inner] - 1), 0)
        at = ((row, elements.zero) if inner else (elements.zero, row))[: len(load.shape)]
        try:
            block.yields = [
                elements.of(value, at) for value in (*load.starts, load.mask or build.constant(True, bool_))
            ]
        except _NotPointwise:
            return None
    return block


def boxes_of(load: Load, field: SharedType, facts: Facts) -> tuple[int, int] | None:
    """If a gather's rows come in runs that the copy engine can fetch: the tensor's axis along them, and their length.

    One index must count up within each run while the others stand still, as they do in a page of a paged tensor.
    """
    outer = 1 - field.inner
    if load.lives[field.inner] or not starts_aligned(load, facts) or not fits_map_sizes(load, facts):
        return None

    def runs(value: Value) -> tuple[int, int]:
        return facts.runs(value, outer) if value.shape and value.shape[outer] > 1 else (1, 0)

    if outer in load.runs:
        axis = load.runs.index(outer)
        counting = runs(load.starts[axis])[1] if load.steps[axis] == 1 else 1
    else:
        axis = max(range(len(load.starts)), key=lambda axis: runs(load.starts[axis])[0])
        counting = runs(load.starts[axis])[0]
    still = [value for value in (*load.starts[:axis], *load.starts[axis + 1 :], load.mask) if value]
    length = gcd(counting, field.rows, *(runs(value)[1] for value in still))
    rows = max((n for n in range(_PATTERN_ROWS, _LONGEST_BOX + 1, _PATTERN_ROWS) if length % n == 0), default=0)
    if rows * _MOST_BOXES < field.rows or (outer in load.zeroed and not clips_boxes(load, axis, facts)):
        return None
    return axis, rows


def clips_boxes(load: Load, axis: int, facts: Facts) -> bool:
    """Whether a window in the tensor map can end a box where the gather's span ends."""
    return len(load.starts) < MAP_RANK and facts.range(load.starts[axis])[0] >= 0


class _Elements:
    def __init__(self, build: Builder, facts: Facts) -> None:
        self.build, self.facts, self.zero = build, facts, build.constant(0, i32)
        self.known: dict[tuple[Value, tuple[Value, ...]], Value] = {}

    def of(self, tile: Value, at: tuple[Value, ...]) -> Value:
        """The element of a tile that broadcasts to these coordinates."""
        if not tile.shape:
            return tile
        at = tuple(self.zero if size == 1 else c for size, c in zip(tile.shape, at, strict=True))
        if (tile, at) not in self.known:
            if len(self.known) > _MOST_OPS:
                raise _NotPointwise
            self.known[tile, at] = self.zero  # counts towards the limit while it is made
            self.known[tile, at] = self._make(tile, at)
        return self.known[tile, at]

    def _make(self, tile: Value, at: tuple[Value, ...]) -> Value:
        build = self.build
        match op := tile.producer:
            case Iota():
                return at[0]
            case Broadcast():
                return self.of(op.tile, at)
            case Transpose():
                return self.of(op.tile, tuple(at[op.axes.index(axis)] for axis in range(len(at))))
            case Reshape() if only_adds_axes(op):
                longer = (c for size, c in zip(op.shape, at) if size > 1)
                return self.of(op.tile, tuple(next(longer) if size > 1 else self.zero for size in op.tile.shape))
            case Reshape():
                return self.of(op.tile, self._before_reshape(op, at))
            case Slice():
                edges = zip(at, op.steps, op.starts)
                return self.of(op.tile, tuple(build.apply("add", build.apply("mul", c, k), i) for c, k, i in edges))
            case Pad():
                return build.apply("select", build.apply("lt", at[op.axis], op.live), self.of(op.tile, at), op.value)
            case Elementwise() | Convert() | Bitcast():
                twin = clone(op, {value: self.of(value, at) for value in op.operands})
                twin.result.type = TileType((), tile.dtype)
                return build(twin)
            case Load() if tensor_type(op).access == "in" and not op.fill:
                return self._load(op, at)
        raise _NotPointwise

    def _before_reshape(self, op: Reshape, at: tuple[Value, ...]) -> tuple[Value, ...]:
        build, flat, old = self.build, self.zero, op.tile.shape
        for size, c in zip(op.shape, at):
            flat = build.apply("add", build.apply("mul", flat, size), c)
        return tuple(
            build.apply("mod", build.apply("floordiv", flat, prod(old[axis + 1 :])), size)
            for axis, size in enumerate(old)
        )

    def _load(self, op: Load, at: tuple[Value, ...]) -> Value:
        build, starts = self.build, []
        for start, run, step in zip(op.starts, op.runs, op.steps):
            index = self.of(start, at)
            if run is not None:
                far = max(map(abs, self.facts.range(start))) + abs(step) * op.shape[run]
                dtype = i32 if far <= i32.max else i64
                further = build.apply("mul", build.convert(at[run], dtype), step)
                index = build.apply("add", build.convert(index, dtype), further)
            starts.append(index)
        mask = op.mask and self.of(op.mask, at)
        for axis in op.zeroed:
            if live := op.lives[axis]:
                alive = build.apply("lt", at[axis], live)
                mask = build.apply("and", mask, alive) if mask else alive
        rank = len(starts)
        place = Load(tensor=op.tensor, starts=tuple(starts), runs=(None,) * rank, steps=(1,) * rank, shape=(), lives=())
        place.mask, place.location = mask, op.location
        return build(place)
