"""Makes the two waves of each SIMD take turns: one multiplies while the other reads LDS and moves the next tiles.

All waves run the same loop, and half of them run one barrier behind. No wave is set aside to load, since registers
cannot move between waves.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tilec.ir.builder import Builder
from tilec.ir.core import Effect, Kernel, Op, Value
from tilec.ir.ops import Copy, Dot, For, GetEnter, GetExit, PutEnter, PutExit, Read, Ring, Stage, Transpose, Turn, Write
from tilec.ir.rewriting import rewrite, substitute
from tilec.ir.types import RingType, SharedType
from tilec.layouts.layout import Layout, relabel
from tilec.passes.carried_loads import again, if_it_runs, next_trip, recipe_of, words_of
from tilec.passes.context import Context
from tilec.passes.products import operand_layouts
from tilec.passes.roles import launch_of
from tilec.passes.scratch import scratch_bytes
from tilec.targets.fragments import round_up

_ROOM = 208  # registers of a thread for a trip's operands and results
_FIELD_ALIGNMENT = 1024
_Operand = tuple[Value, bool, Layout]  # a shared tile, whether it is read turned, and the layout that a product wants


def stagger_waves(kernel: Kernel, context: Context) -> bool:
    rings: list[Op] = []

    def rule(loop: Op, build: Builder) -> Sequence[Value] | None:
        if not isinstance(loop, For) or not any(isinstance(op, Dot) for op in loop.body.ops):
            return None
        stages = [op for op in loop.body.ops if isinstance(op, Stage)]
        reason = _objection(loop, kernel, context)
        if reason := reason or (_staging_objection(loop, stages, shared, context) if stages else _ring_objection(loop)):
            context.note("schedule", f"source order: {reason}", loop.location, kind="source")
            return None
        text = "ping-pong: half of the waves multiply while the others read LDS and load ahead"
        context.note("schedule", text, loop.location, kind="ping-pong")
        if not stages:
            return _stagger(loop, build, kernel.warps)
        context.note("load", "tiles go through registers into 2 slots of LDS", loop.location, stages=2)
        ring = Builder(rings, loop.location)(Ring(RingType(tuple(stage.type for stage in stages)), depth=2))
        return if_it_runs(loop, build, lambda: _through_registers(loop, stages, ring, build, kernel.warps))

    launch, shared = launch_of(kernel), [op for op in kernel.body.walk() if isinstance(op, Stage | Ring)]
    changed = rewrite(launch.body, rule)
    if rings:
        kernel.body.ops[:0] = rings
        launch.shared_bytes = total = max(
            launch.shared_bytes, _two_slots([op for op in shared if isinstance(op, Stage)])
        )
        used: dict[str, Any] = {"text": f"{total} of {context.target.shared_bytes} bytes", "details": {"bytes": total}}
        context.notes[:] = [replace(note, **used) if note.topic == "shared memory" else note for note in context.notes]
    return changed


def _operands(dot: Dot, warps: int) -> dict[str, _Operand]:
    left, right = operand_layouts(dot, warps)
    sides = {"a": (dot.a, dot.a_transposed, left), "b": (dot.b, dot.b_transposed, right)}
    return {side: operand for side, operand in sides.items() if isinstance(operand[0].type, SharedType)}


def _objection(loop: For, kernel: Kernel, context: Context) -> str | None:
    ops, dots = loop.body.ops, [op for op in loop.body.walk() if isinstance(op, Dot)]
    if context.options.schedule == "source":
        return "it was asked for"
    if kernel.warps != 2 * context.target.simds:
        return f"taking turns needs two waves on each of the {context.target.simds} SIMDs"
    if any(dot.unit != "mfma" or dot not in ops for dot in dots):
        return "a product is conditional, or not on the matrix cores"
    for op in loop.body.walk():
        moves_tiles = isinstance(op, GetEnter | GetExit | PutEnter | PutExit | Copy | Stage) and op in ops
        if scratch_bytes(op) or (Effect.ORDERED in op.effects and not moves_tiles):
            return "other work in the loop needs all the waves at once"
    if any(isinstance(op, GetEnter | Stage) for op in ops[ops.index(dots[0]) :]):
        return "a tile arrives between its products"
    read = {operand for dot in dots for operand in _operands(dot, kernel.warps).values()}
    words = sum(layout.count("reg") * tile.dtype.bytes // 4 for tile, _, layout in read)
    if words + sum(words_of(dot.result) for dot in dots) > _ROOM:
        return "registers cannot hold a whole trip's operands"
    return None


def _ring_objection(loop: For) -> str | None:
    entries = [op for op in loop.body.ops if isinstance(op, GetEnter)]
    return None if len(entries) == 1 and entries[0].in_flight else "taking turns needs one ring of three slots or more"


def _two_slots(stages: list[Stage]) -> int:
    return 2 * sum(round_up(stage.type.bytes, _FIELD_ALIGNMENT) for stage in stages)


def _staging_objection(loop: For, stages: list[Stage], shared: Sequence[Op], context: Context) -> str | None:
    """The slots start at offset 0, over the scratch, which no op in the loop uses."""
    if stages != shared or _two_slots(stages) > context.target.shared_bytes or (context.options.stages or 2) < 2:
        return "taking turns needs two slots of LDS for each tile, and nothing else there"
    if any(stage.type.padded != stage.type.shape or not recipe_of(loop, stage.tile) for stage in stages):
        return "a tile is padded, or cannot be made a trip early"
    return None


def _through_registers(loop: For, stages: list[Stage], ring: Value, build: Builder, warps: int) -> Sequence[Value]:
    """Each trip writes the next one's tiles to the other of two slots. A later rewrite loads them earlier still."""
    trip, recipes = loop.body.args[0], [recipe_of(loop, stage.tile) or [] for stage in stages]

    def fill(at: Builder, number: Value, synced: bool) -> None:
        renamed = {trip: number}
        for recipe in recipes:
            again(at, recipe, renamed)
        for stage, field in zip(stages, at.add(PutEnter(ring, synced)).results):
            at.add(Write(renamed[stage.tile], field)).location = stage.location
        at.add(PutExit(ring))

    fill(build, build.constant(0, trip.dtype), synced=False)
    inner = Builder([], loop.location)
    fields = inner.add(GetEnter(ring)).results
    fill(inner, next_trip(inner, loop), synced=True)
    loop.body.ops = [*inner.ops, *(op for op in loop.body.ops if op not in stages)]
    Builder(loop.body.ops, loop.location).add(GetExit(ring))
    substitute(loop.body, {stage.result: field for stage, field in zip(stages, fields)})
    results = _stagger(loop, build, warps)
    build.add(GetEnter(ring, awaited=True))
    build.add(GetExit(ring))
    return results


def _stagger(loop: For, build: Builder, warps: int) -> Sequence[Value]:
    """The barrier before the products also shows the next slot to be full, so entering it needs no wait."""
    ops, loop.body.ops = loop.body.ops, []
    inner, dots = Builder(loop.body.ops, loop.location), [op for op in ops if isinstance(op, Dot)]
    entry = next(op for op in ops if isinstance(op, GetEnter))
    entry.awaited, counted = True, entry.ring if entry.in_flight else None
    for op in ops:
        if op is dots[0]:
            if not counted:  # after the writes to LDS, whose temporaries the operands then replace
                _read_operands(inner, dots, warps)
            inner.add(Turn("take", counted, entry.in_flight))
        inner.add(op)
        if op is entry and counted:
            _read_operands(inner, dots, warps)
    inner.add(Turn("give"))
    build.add(Turn("lag", counted, entry.in_flight))
    build.add(loop)
    build.add(Turn("level"))
    return loop.results


def _read_operands(build: Builder, dots: list[Dot], warps: int) -> None:
    """Only the ring's fields: a tile that was staged before the loop never changes within it."""
    tiles: dict[_Operand, Value] = {}
    for dot in dots:
        for side, operand in _operands(dot, warps).items():
            field, transposed, layout = operand
            if not isinstance(field.producer, GetEnter):
                continue
            if operand not in tiles:
                tile = build(Read(field))
                tile.layout = relabel(layout, [1, 0]) if transposed else layout
                tiles[operand] = build(Transpose(tile, (1, 0))) if transposed else tile
                tiles[operand].layout = layout
            setattr(dot, side, tiles[operand])
            setattr(dot, f"{side}_transposed", False)
