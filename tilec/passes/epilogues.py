"""Starts the loads that follow a loop of products before it ends, so that an epilogue does not wait for memory.

A small tile is loaded before the loop, into registers. A large one borrows a slot of the loop's ring, as if it were one
more step: that takes no shared memory, and the copy runs under the last products.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import prod

from tilec.dtypes import i64
from tilec.ir.builder import Builder
from tilec.ir.core import Block, Effect, Kernel, Op, Value
from tilec.ir.ops import Concat, Copy, Dot, For, GetEnter, GetExit, Issue, Load, PutEnter, PutExit, Read, Relayout, Ring
from tilec.ir.rewriting import inputs, substitute, users
from tilec.ir.types import SharedType, TileType
from tilec.layouts import moves
from tilec.layouts.layout import Layout
from tilec.layouts.spread import vector_length
from tilec.passes import places
from tilec.passes.context import Context
from tilec.passes.dependence import spread
from tilec.passes.facts import Facts
from tilec.passes.instructions import shared_type
from tilec.passes.lookahead import _is_plain, _recipe, _registers
from tilec.passes.rings import _SMALLEST_READ, private_results
from tilec.passes.roles import launch_of
from tilec.passes.scratch import layout_of
from tilec.passes.shared_memory import field_offsets, offsets_in_slot
from tilec.passes.simplify import tidy
from tilec.passes.teams import takes_turns

_MOST_HELD = 48  # registers of a thread, for all that waits for the loop to end
_WORKING = 80  # and those that are left to the producer, to addresses and to the epilogue's own work
_FEW = 16  # a tile that fills no more of them by wide loads is not worth a slot


def fetch_for_epilogues(kernel: Kernel, context: Context) -> None:
    changed = False
    for block in [block for op in kernel.body.walk() for block in op.blocks]:
        loop = next((op for op in reversed(block.ops) if _multiplies(op)), None)
        if isinstance(loop, For) and _only_multiplies(loop) and _loads_after(loop, block):
            _borrow_slots(kernel, block, loop, context)
            _hoist(kernel, block, loop, context)
            changed = True
    if changed:
        tidy(kernel, context)


def _multiplies(op: Op) -> bool:
    return any(isinstance(each, Dot) for each in Block(ops=[op]).walk())


def _only_multiplies(loop: For) -> bool:
    """Such a loop leaves its other registers idle."""
    makers = [op for op in loop.body.walk() if any(isinstance(v.type, TileType) and v.shape for v in op.results)]
    return all(
        isinstance(op, Dot) and op.unit == "wgmma" and op in loop.body.ops and isinstance(op.a.producer, GetEnter)
        for op in makers
    )


def _loads_after(loop: For, block: Block) -> list[Load]:
    after = block.ops[block.ops.index(loop) + 1 :]
    return [op for op in after if isinstance(op, Load) and places.tensor_type(op).access == "in"]


@dataclass(eq=False)
class _Guest:
    """A load as `count` equal fields along its rows, each read in `layout`. Together they are the tile `wanted`."""

    load: Load
    wanted: Value
    count: int
    field: SharedType
    layout: Layout


def _borrow_slots(kernel: Kernel, block: Block, loop: For, context: Context) -> None:
    """Groups that take programs in turn hide their epilogues anyway, and must not wait for each other's."""
    rings = [op.ring.producer for op in loop.body.ops if isinstance(op, GetEnter)]
    by_lanes = any(isinstance(op, Copy) and op.engine != "tma" for op in loop.body.walk())
    if not rings or by_lanes or takes_turns(kernel, loop.results):
        return
    ring = max((ring for ring in rings if isinstance(ring, Ring)), key=_room)
    facts, used_by = Facts(kernel), users(kernel.body)
    unknown = spread(kernel.body, [value for op in launch_of(kernel).body.walk() for value in private_results(op)])
    loads = [load for load in _loads_after(loop, block) if unknown.isdisjoint(load.operands)]
    guests = {load: guest for load in loads if (guest := _as_guest(load, _room(ring), facts, used_by[load.result]))}

    renamed: dict[Value, Value] = {}
    for group in _neighbours(block, guests):
        at = block.ops.index(group[0].load)
        needed = {op for guest in group for op in _recipe(guest.load, block.ops[at:])} - {g.load for g in group}
        build = Builder([op for op in block.ops[at:] if op in needed], group[0].load.location)
        _bring(build, ring, group, renamed)
        gone = {*needed, *(op for guest in group for op in (guest.load, guest.wanted.producer))}
        block.ops[at:] = [*build.ops, *(op for op in block.ops[at:] if op not in gone)]
    substitute(block, renamed)
    spared = [g.wanted.producer.location for g in guests.values() if isinstance(g.wanted.producer, Relayout)]
    context.notes[:] = [note for note in context.notes if not (note.topic == "layout" and note.location in spared)]


def _room(ring: Ring) -> int:
    return field_offsets(ring)[-1]


def _as_guest(load: Load, room: int, facts: Facts, used_by: list[Op]) -> _Guest | None:
    inner, shape, dtype = places.inner_axis(load), load.shape, load.result.dtype
    if len(shape) != 2 or inner is None or load.fill or load.zeroed or prod(shape) * dtype.bytes < _SMALLEST_READ:
        return None
    if not places.fits_tensor_map(load, facts) or not places.starts_aligned(load, facts):
        return None
    wanted = used_by[0].result if len(used_by) == 1 and isinstance(used_by[0], Relayout) else load.result
    layout = layout_of(wanted)
    if _registers(wanted) <= _FEW and vector_length(layout, inner, load.vector) * dtype.bytes == places.VECTOR_BYTES:
        return None
    for count in (1, 2, 4, 8):
        piece = tuple(size // count if axis == inner else size for axis, size in enumerate(shape))
        field = shared_type(piece, dtype, inner, piece)
        if field.bytes > 2 * prod(piece) * dtype.bytes:  # it would be mostly padding
            break
        if field.bytes <= room:
            held = moves.sliced(layout, shape, (0, 0), (1, 1), piece) if count > 1 else layout
            whole = piece[inner] * count == shape[inner] and piece[inner] * dtype.bytes % places.VECTOR_BYTES == 0
            if held and (count == 1 or (whole and moves.concatenated(held, [piece] * count, inner) == layout)):
                return _Guest(load, wanted, count, field, held)
            break
    return None


def _neighbours(block: Block, guests: dict[Load, _Guest]) -> list[list[_Guest]]:
    """The runs of loads with only arithmetic between them. Each run is fetched where its first load stood."""
    groups: list[list[_Guest]] = [[]]
    for op in block.ops:
        if isinstance(op, Load) and op in guests:
            groups[-1].append(guests[op])
        elif op.blocks or op.effects != Effect.PURE:
            groups.append([])
    return [group for group in groups if group]


def _bring(build: Builder, ring: Ring, group: list[_Guest], renamed: dict[Value, Value]) -> None:
    slots: list[list[tuple[_Guest, int]]] = [[]]
    for guest in group:
        for index in range(guest.count):
            if offsets_in_slot([*(other.field for other, _ in slots[-1]), guest.field])[-1] > _room(ring):
                slots.append([])
            slots[-1].append((guest, index))
    tiles: dict[_Guest, list[Value]] = {guest: [] for guest in group}
    for slot in slots:
        fields = tuple(guest.field for guest, _ in slot)
        for (guest, index), field in zip(slot, build.add(PutEnter(ring.result, borrowed=fields)).results):
            build.location = guest.load.location
            build.add(_copy(build, guest, index, field))
        build.add(PutExit(ring.result))
        for (guest, _), field in zip(slot, build.add(GetEnter(ring.result, borrowed=fields)).results):
            tiles[guest].append(build(Read(field)))
            tiles[guest][-1].layout = guest.layout
        build.add(GetExit(ring.result, borrowed=True))
    for guest, pieces in tiles.items():
        renamed[guest.wanted] = pieces[0] if guest.count == 1 else build(Concat(tuple(pieces), guest.field.inner))
        renamed[guest.wanted].layout = guest.wanted.layout


def _copy(build: Builder, guest: _Guest, index: int, field: Value) -> Copy:
    load, inner = guest.load, guest.field.inner
    further = index * guest.field.shape[inner]
    starts = tuple(
        build.apply("add", build.convert(start, i64), further) if run == inner and further else start
        for start, run in zip(load.starts, load.runs)
    )
    return Copy(
        field,
        tensor=load.tensor,
        starts=starts,
        runs=load.runs,
        steps=load.steps,
        shape=field.shape,
        lives=(None, None),
        vector=load.vector,
    )


def _hoist(kernel: Kernel, block: Block, loop: For, context: Context) -> None:
    """The smallest first. A load takes along the arithmetic and the loads that say where it is."""
    threads, at = kernel.warps * context.target.lanes, block.ops.index(loop)
    spare = min(context.target.registers // threads, 256) - _WORKING - sum(map(_registers, loop.results))
    room, loads, after = min(spare, _MOST_HELD), _loads_after(loop, block), block.ops[at + 1 :]
    moved: set[Op] = set()
    for load in sorted(loads, key=lambda load: _registers(load.result)):
        more = moved.union(_recipe(load, [loop, *after]))
        wanted = {value for op in after if op not in more for value in inputs(op)}
        held = sum(_registers(value) for op in more for value in op.results if value.shape and value in wanted)
        if held <= room and all(op in loads or _is_plain(op) for op in more):
            moved = more
    for load in (load for load in loads if load in moved):
        context.note("load", f"{places.tensor_op(load).name} is loaded before the loop, into registers", load.location)
    block.ops[at:] = [*(op for op in after if op in moved), loop, *(op for op in after if op not in moved)]


def sink_hoisted_loads(kernel: Kernel, context: Context) -> None:
    """Once a loop is scheduled, loads that only its epilogue needs follow its first product, so as not to delay it."""
    for block in [block for op in kernel.body.walk() for block in op.blocks]:
        for at, loop in enumerate(block.ops):
            started = isinstance(loop, For) and any(isinstance(value.producer, Issue) for value in loop.initial)
            if isinstance(loop, For) and started and _only_multiplies(loop):
                before, loads = block.ops[:at], [op for op in block.ops[:at] if _is_tile_load(op)]
                loaded = spread(block, [load.result for load in loads])
                late = [op for op in before if not loaded.isdisjoint([*op.results, *inputs(op)])]
                if all(op in loads or _is_plain(op) for op in late) and loaded.isdisjoint(inputs(loop)):
                    block.ops[:at] = [*(op for op in before if op not in late), *late]


def _is_tile_load(op: Op) -> bool:
    return isinstance(op, Load) and bool(op.shape) and places.tensor_type(op).access == "in"
