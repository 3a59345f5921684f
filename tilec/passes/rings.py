"""Turns the loads that can run ahead into copies through asynchronous references."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from math import prod

from tilec.ir.builder import Builder
from tilec.ir.core import Block, Kernel, Op, Value
from tilec.ir.ops import (
    Access,
    Copy,
    Decode,
    Dot,
    For,
    Gather,
    GetEnter,
    GetExit,
    Grid,
    Load,
    PutEnter,
    PutExit,
    Read,
    Ring,
    Stage,
    While,
)
from tilec.ir.rewriting import free_values, inputs, substitute, users
from tilec.ir.types import RingType, SharedType, TileType
from tilec.options import LARGEST
from tilec.passes import places
from tilec.passes.context import Context
from tilec.passes.dependence import controls, spread
from tilec.passes.facts import Facts
from tilec.passes.gathers import boxes_of, clips_boxes, row_program
from tilec.passes.instructions import shared_type
from tilec.passes.lds import loads_straight
from tilec.passes.ring_vectors import carry_gathers, carry_scales, carry_vectors
from tilec.passes.simplify import remove_dead
from tilec.passes.tallies import is_tile, tally_ops
from tilec.targets.fragments import GROUP_WARPS

_SMALLEST_READ = 2048  # bytes; smaller tiles bound for registers are better served by the cache


@dataclass(eq=False)
class _Fetch:
    """A load that will fill a field. `stage` is the op that it replaces, and `read` says if registers need it too."""

    load: Load
    type: SharedType
    stage: Stage | None
    read: bool
    engine: str
    row: Block | None = None  # how a gather finds each row
    boxes: tuple[int, int] | None = None  # the axis and rows of those that make up a gather

    @property
    def needs(self) -> list[Value]:
        """The scalars that say where the load is."""
        scalars = [value for value in self.load.operands if not (isinstance(value.type, TileType) and value.shape)]
        return scalars + (free_values(self.row) if self.row else [])


def open_rings(kernel: Kernel, context: Context) -> None:
    if context.prefetch and any(isinstance(op, Dot) for op in kernel.body.walk()):
        _Opener(kernel, context).run()
        remove_dead(kernel)


class _InOrder(Exception):
    """Why a load cannot run ahead."""


class _Opener:
    def __init__(self, kernel: Kernel, context: Context) -> None:
        self.kernel, self.context = kernel, context
        self.facts, self.users = Facts(kernel), users(kernel.body)
        self.grid = next(op for op in kernel.body.ops if isinstance(op, Grid))
        self.controls = controls(self.grid.body)
        tallied = tally_ops(kernel.body)
        private = [value for op in self.grid.body.walk() for value in private_results(op, op in tallied)]
        self.unknown = spread(kernel.body, private)
        self.rings: list[Op] = []

    def run(self) -> None:
        self.open(self.grid.body, in_product_loop=False)
        at = self.kernel.body.ops.index(self.grid)
        self.kernel.body.ops[at:at] = self.rings

    def open(self, block: Block, in_product_loop: bool) -> None:
        fetches = [f for op in block.ops if isinstance(op, Load) and (f := self.plan(op, in_product_loop))]
        if fetches:
            self.bracket(block, fetches)
            if in_product_loop:
                carry_vectors(block, self.facts, self.users)
                carry_gathers(block, self.facts, self.unknown)
                carry_scales(block, self.facts, self.unknown)
                self.users = users(self.kernel.body)
        for op in block.ops:
            for inner in op.blocks:
                multiplies = isinstance(op, For | While) and any(isinstance(each, Dot) for each in inner.walk())
                self.open(inner, multiplies or (in_product_loop and not isinstance(op, For | While)))

    def plan(self, load: Load, in_product_loop: bool) -> _Fetch | None:
        target = self.context.target
        if target.vendor == "amd" and not (in_product_loop and loads_straight(load, self.users[load.result], target)):
            return None
        stages = [op for op in self.users[load.result] if isinstance(op, Stage)]
        large = len(load.shape) == 2 and prod(load.shape) * load.result.dtype.bytes >= _SMALLEST_READ
        multiplied = any(isinstance(op, Dot) and op.a is load.result for op in self.users[load.result])
        large |= any(isinstance(op, Decode) for op in self.users[load.result])
        if not stages and not multiplied and not (in_product_loop and large):
            return None
        try:
            return self.fetch(load, stages)
        except _InOrder as reason:
            self.context.note("load", f"{places.tensor_op(load).name} stays in order: {reason}", load.location)
            return None

    def fetch(self, load: Load, stages: list[Stage]) -> _Fetch:
        inner = places.inner_axis(load)
        if places.tensor_type(load).access != "in":
            raise _InOrder("the kernel writes it")
        if inner is None or not places.has_aligned_rows(load):
            raise _InOrder("its rows are not contiguous and aligned to 16 bytes")
        if self.context.target.copy_engine and self.kernel.warps + GROUP_WARPS > LARGEST["warps"]:
            raise _InOrder(f"{self.kernel.warps} warps leave no room for a producer")
        if load.fill:
            raise _InOrder("it has a fill")
        stage = next((stage for stage in stages if stage.type.inner == inner), None)
        type_ = stage.type if stage else shared_type(load.shape, load.result.dtype, inner, load.shape)
        read = any(op is not stage for op in self.users[load.result])
        fetch = _Fetch(load, type_, stage, read, "tma" if self.suits_engine(load, stage) else "lanes")
        if load.mask or any(start.shape for start in load.starts):
            fetch.row = row_program(load, inner, self.facts)
            if fetch.row is None:
                raise _InOrder("its indices or mask change along a row, or come from computed tiles")
            if self.context.target.copy_engine and self.pads_with_zeros(load, stage, inner):
                fetch.boxes = boxes_of(load, type_, self.facts)
                fetch.engine = "tma" if fetch.boxes else "lanes"
        if not self.unknown.isdisjoint([*fetch.needs, *self.controls[load]]):
            raise _InOrder("its place, or whether it happens, depends on computed tiles")
        return fetch

    def suits_engine(self, load: Load, stage: Stage | None) -> bool:
        fits = self.context.target.copy_engine and places.fits_tensor_map(load, self.facts)
        return fits and all(self.pads_with_zeros(load, stage, axis) for axis in range(2))

    def pads_with_zeros(self, load: Load, stage: Stage | None, along: int) -> bool:
        """The copy engine fills whole boxes, so what pads a contracted axis must lie outside the tensor."""
        for dot in self.users[stage.result] if stage else ():
            assert stage and isinstance(dot, Dot)
            for tile, axis in (dot.a, int(not dot.a_transposed)), (dot.b, int(dot.b_transposed)):
                padded = tile is stage.result and axis == along and stage.type.padded[axis] > load.shape[axis]
                if padded and not places.reaches_end(load, axis, self.facts):
                    return False
        return True

    def bracket(self, block: Block, fetches: list[_Fetch]) -> None:
        """Each ring is entered just before its first use in the block, and left after its last."""
        replaced = {op for fetch in fetches for op in (fetch.load, fetch.stage)}
        ops = [op for op in block.ops if op not in replaced]
        made = {value: at for at, op in enumerate(ops) for value in op.results}
        used: dict[Value, list[int]] = defaultdict(list)
        for at, values in enumerate([*map(inputs, ops), block.yields]):
            for value in values:
                used[value].append(at)

        def uses(fetch: _Fetch) -> list[int]:
            return sorted(used[fetch.load.result][:1] + (used[fetch.stage.result] if fetch.stage else []))

        def products(fetch: _Fetch) -> set[int]:
            """Those that read the tile, or what is decoded from it: they can share a slot with its other operand."""
            coded = fetch.read and (fetch.type.dtype.is_integer or any(isinstance(op, Decode) for op in ops))
            decoded = spread(block, [fetch.load.result]) if coded else set()
            dots = {at: op for at, op in enumerate(ops) if isinstance(op, Dot)}
            return {at for at, dot in dots.items() if at in uses(fetch) or dot.a in decoded}

        groups: list[list[_Fetch]] = []
        for fetch in sorted(fetches, key=lambda fetch: uses(fetch)[0]):
            ready = max(made.get(value, -1) for value in fetch.needs)
            own = products(fetch)
            partners = (g for g in groups if ready < uses(g[0])[0] and any(own & products(other) for other in g))
            if partner := next(partners, None):
                partner.append(fetch)
            else:
                groups.append([fetch])

        before: dict[int, list[Op]] = defaultdict(list)
        after: dict[int, list[Op]] = defaultdict(list)
        renamed: dict[Value, Value] = {}
        for group in groups:
            readers = [ops[at] for fetch in group if fetch.stage for at in used[fetch.stage.result]]
            lockstep = not any(fetch.read for fetch in group) and _read_by_groups(readers, group, self.users)
            ring = self.fill(group, Builder(before[uses(group[0])[0]]), renamed, lockstep)
            last = max((at for fetch in group if fetch.stage for at in used[fetch.stage.result]), default=None)
            build = Builder(before[uses(group[0])[0]] if last is None else after[last], group[0].load.location)
            build.add(GetExit(ring))
        block.ops = [*(each for at, op in enumerate(ops) for each in (*before[at], op, *after[at])), *before[len(ops)]]
        substitute(block, renamed)
        self.users = users(self.kernel.body)
        self.unknown.update(renamed.values())

    def fill(self, group: list[_Fetch], build: Builder, renamed: dict[Value, Value], lockstep: bool) -> Value:
        build.location = group[0].load.location
        ring = Builder(self.rings, build.location)(Ring(RingType(tuple(f.type for f in group)), lockstep=lockstep))
        for fetch, field in zip(group, build.add(PutEnter(ring)).results):
            build.add(_copy(fetch, field, self.facts))
        build.add(PutExit(ring))
        for fetch, field in zip(group, build.add(GetEnter(ring)).results):
            if fetch.stage:
                renamed[fetch.stage.result] = field
            if fetch.read:
                renamed[fetch.load.result] = build(Read(field))
        return ring


def _copy(fetch: _Fetch, field: Value, facts: Facts) -> Copy:
    """The copy engine may bring dead lanes along, unless they must be zero. A gather spares itself them if it can."""
    load = fetch.load
    clips = fetch.engine == "lanes" or (fetch.boxes and clips_boxes(load, fetch.boxes[0], facts))
    kept = range(2) if clips else load.zeroed
    unit = places.tensor_type(load).unit_axis
    assert unit is not None
    copy = (Gather if fetch.row else Copy)(
        tensor=load.tensor,
        starts=tuple(load.starts[unit] if start.shape else start for start in load.starts),
        runs=load.runs,
        steps=load.steps,
        shape=load.shape,
        lives=tuple(live if axis in kept else None for axis, live in enumerate(load.lives)),
        vector=load.vector,
        field=field,
        engine=fetch.engine,
    )
    if isinstance(copy, Gather) and fetch.row:
        copy.row, (copy.box_axis, copy.box_rows) = fetch.row, fetch.boxes or (0, 0)
    copy.location = load.location
    return copy


def private_results(op: Op, tallied: bool = False) -> list[Value]:
    """What the producer cannot recompute: it holds only the tiles of tallies, and cannot see the program's stores."""
    if isinstance(op, Access) and places.tensor_type(op).access != "in":
        return list(op.results)
    if tallied:
        return []
    from_tiles = not isinstance(op, For | While) and any(map(is_tile, op.operands))
    return [value for value in op.results if from_tiles or not isinstance(value.type, TileType) or value.shape]


def _read_by_groups(readers: list[Op], group: list[_Fetch], all_users: dict[Value, list[Op]]) -> bool:
    """Whether wgmma alone reads the slot, and always does."""
    dots = [op for fetch in group if fetch.stage for op in all_users[fetch.stage.result]]
    return any(isinstance(op, Dot) for op in readers) and all(isinstance(op, Dot) and op.unit == "wgmma" for op in dots)
