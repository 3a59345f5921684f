"""Makes the two waves of each SIMD take turns: one multiplies while the other reads LDS and starts loads.

All waves run the same loop, and half of them run one barrier behind. No wave is set aside to load, since registers
cannot move between waves.
"""

from __future__ import annotations

from collections.abc import Sequence

from tilec.ir.builder import Builder
from tilec.ir.core import Effect, Kernel, Op, Value
from tilec.ir.ops import Copy, Dot, For, GetEnter, GetExit, PutEnter, PutExit, Read, Ring, Transpose, Turn
from tilec.ir.rewriting import rewrite
from tilec.ir.types import SharedType
from tilec.layouts.layout import Layout, relabel
from tilec.passes.carried_loads import words_of
from tilec.passes.context import Context
from tilec.passes.products import wave_split
from tilec.passes.scratch import scratch_bytes

_ROOM = 208  # registers of a thread for a trip's operands and results
_Operand = tuple[Value, bool, Layout]  # a field, whether it is read turned, and the layout that a product wants


def stagger_waves(kernel: Kernel, context: Context) -> bool:
    def rule(loop: Op, build: Builder) -> Sequence[Value] | None:
        if not isinstance(loop, For) or not any(isinstance(op, Dot) for op in loop.body.ops):
            return None
        if reason := _objection(loop, kernel, context):
            context.note("schedule", f"source order: {reason}", loop.location, kind="source")
            return None
        text = "ping-pong: half of the waves multiply while the others read LDS and load ahead"
        context.note("schedule", text, loop.location, kind="ping-pong")
        return _stagger(loop, build, kernel.warps)

    return rewrite(kernel.body, rule)


def _operands(dot: Dot, warps: int) -> dict[str, _Operand]:
    split = wave_split(dot, warps)
    sides = {"a": (dot.a, dot.a_transposed, split.left), "b": (dot.b, dot.b_transposed, split.right)}
    return {side: operand for side, operand in sides.items() if isinstance(operand[0].type, SharedType)}


def _objection(loop: For, kernel: Kernel, context: Context) -> str | None:
    ops = loop.body.ops
    dots, entries = [op for op in ops if isinstance(op, Dot)], [op for op in ops if isinstance(op, GetEnter)]
    if context.options.schedule == "source":
        return "it was asked for"
    if kernel.warps != 2 * context.target.simds:
        return f"taking turns needs two waves on each of the {context.target.simds} SIMDs"
    if len(entries) != 1 or entries[0].in_flight < 1:
        return "taking turns needs all tiles to come through one ring of three slots or more"
    for op in loop.body.walk():
        in_ring = isinstance(op, GetEnter | GetExit | PutEnter | PutExit | Copy) and op in ops
        if scratch_bytes(op) or (Effect.ORDERED in op.effects and not in_ring):
            return "other work in the loop needs all the waves at once"
        if not in_ring and not isinstance(op, Dot) and any(isinstance(v.type, SharedType) for v in op.operands):
            return "a slot is read by more than products"
        if isinstance(op, Dot) and (op.unit != "mfma" or op not in ops):
            return "a product is conditional, or not on the matrix cores"
    read = {operand for dot in dots for operand in _operands(dot, kernel.warps).values()}
    words = sum(layout.count("reg") * field.dtype.bytes // 4 for field, _, layout in read)
    if words + sum(words_of(dot.result) for dot in dots) > _ROOM:
        return "registers cannot hold a whole trip's operands"
    return None


def _stagger(loop: For, build: Builder, warps: int) -> Sequence[Value]:
    """The barrier before the products also shows the next slot to be full, so entering it needs no wait."""
    ops, loop.body.ops = loop.body.ops, []
    inner = Builder(loop.body.ops, loop.location)
    entry = next(op for op in ops if isinstance(op, GetEnter))
    dots = [op for op in ops if isinstance(op, Dot)]
    assert isinstance(entry.ring.producer, Ring)
    entry.awaited = True
    for op in ops:
        if op is dots[0]:
            inner.add(Turn("take", entry.ring, entry.in_flight))
        inner.add(op)
        if op is entry:
            _read_operands(inner, dots, warps)
    inner.add(Turn("give"))
    build.add(Turn("lag", entry.ring, entry.in_flight))
    build.add(loop)
    build.add(Turn("level"))
    return loop.results


def _read_operands(build: Builder, dots: list[Dot], warps: int) -> None:
    tiles: dict[_Operand, Value] = {}
    for dot in dots:
        for side, operand in _operands(dot, warps).items():
            field, transposed, layout = operand
            if operand not in tiles:
                tile = build(Read(field))
                tile.layout = relabel(layout, [1, 0]) if transposed else layout
                tiles[operand] = build(Transpose(tile, (1, 0))) if transposed else tile
                tiles[operand].layout = layout
            setattr(dot, side, tiles[operand])
            setattr(dot, f"{side}_transposed", False)
