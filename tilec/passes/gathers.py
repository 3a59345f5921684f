"""Rewrites a gather's index tiles as scalar code for one row, which any thread can run without a layout."""

from __future__ import annotations

from tilec.dtypes import bool_, i32, i64
from tilec.ir.builder import Builder
from tilec.ir.core import Block, Value
from tilec.ir.ops import Bitcast, Broadcast, Convert, Elementwise, Iota, Load, Pad, Reshape, Transpose
from tilec.ir.rewriting import clone
from tilec.ir.types import TileType
from tilec.passes.facts import Facts
from tilec.passes.layouts.views import only_adds_axes
from tilec.passes.places import tensor_type

_MOST_OPS = 200


class _NotPointwise(Exception):
    """An index tile's element depends on other lanes, or on what only the consumers hold."""


def row_program(load: Load, inner: int, facts: Facts) -> Block | None:
    """The block of a `Gather` that does a 2-D load, if its indices and mask change only from row to row."""
    tiles = [value for value in (*load.starts, load.mask) if value and value.shape]
    if any(tile.shape[inner] > 1 and facts.runs(tile, inner)[1] < tile.shape[inner] for tile in tiles):
        return None
    build = Builder([], load.location)
    with build.block([TileType((), i32)]) as block:
        elements = _Elements(build, facts)
        row = build.apply("max", build.apply("min", block.args[0], load.shape[1 - inner] - 1), 0)
        at = (row, elements.zero) if inner else (elements.zero, row)
        try:
            block.yields = [
                elements.of(value, at) for value in (*load.starts, load.mask or build.constant(True, bool_))
            ]
        except _NotPointwise:
            return None
    return block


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
            case Pad():
                return build.apply("select", build.apply("lt", at[op.axis], op.live), self.of(op.tile, at), op.value)
            case Elementwise() | Convert() | Bitcast():
                twin = clone(op, {value: self.of(value, at) for value in op.operands})
                twin.result.type = TileType((), tile.dtype)
                return build(twin)
            case Load() if tensor_type(op).access == "in" and not op.fill:
                return self._load(op, at)
        raise _NotPointwise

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
