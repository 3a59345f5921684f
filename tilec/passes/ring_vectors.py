"""Lets a loop's vectors that hold a value for each column of a product ride in the slots of its operands.

A thread needs a quarter of such a vector. From global memory all of that must wait in registers, and from shared
memory it can be read as it is used.
"""

from __future__ import annotations

from tilec.ir.builder import Builder
from tilec.ir.core import Block, Op, Value
from tilec.ir.ops import (
    Convert,
    Copy,
    Elementwise,
    GetEnter,
    GetExit,
    Load,
    Pad,
    PutEnter,
    PutExit,
    Read,
    Reshape,
    Ring,
)
from tilec.ir.rewriting import inputs, substitute
from tilec.ir.types import RingType, SharedType
from tilec.passes import places
from tilec.passes.facts import Facts

_LONGEST = 256  # elements in a side of the copy engine's box


def carry_vectors(block: Block, facts: Facts, used_by: dict[Value, list[Op]]) -> None:
    """Loops of narrow products are left to `lookahead`."""
    copies = [op for op in block.ops if isinstance(op, Copy)]
    if not copies or any(copy.engine != "tma" or copy.tensor.dtype.bits <= 8 for copy in copies):
        return
    for load in [op for op in block.ops if isinstance(op, Load) and _suits_engine(op, facts)]:
        use = next((op for op in block.ops if load.result in inputs(op)), None)
        if use and _becomes_row(load.result, used_by) and (put := _slot_for(block, load, use)):
            _join(block, put, load, use)


def _becomes_row(vector: Value, used_by: dict[Value, list[Op]]) -> bool:
    while len(used_by[vector]) == 1 and isinstance(step := used_by[vector][0], Convert | Elementwise | Pad):
        vector = step.result
    return any(isinstance(op, Reshape) and op.shape == (1, *vector.shape) for op in used_by[vector])


def _suits_engine(load: Load, facts: Facts) -> bool:
    if len(load.shape) != 1 or load.fill or load.zeroed or places.tensor_type(load).access != "in":
        return False
    whole = load.shape[0] <= _LONGEST and load.shape[0] * load.tensor.dtype.bytes % places.VECTOR_BYTES == 0
    return whole and places.fits_tensor_map(load, facts) and places.starts_aligned(load, facts)


def _slot_for(block: Block, load: Load, use: Op) -> PutEnter | None:
    """The first slot that is entered before the vector's use, and left after it."""
    position = block.ops.index(use)
    held = {op.ring for op in block.ops[position:] if isinstance(op, GetExit)}
    for at, op in enumerate(block.ops[:position]):
        if isinstance(op, PutEnter) and op.ring in held and _address(block.ops[at:], load) is not None:
            return op
    return None


def _address(ops: list[Op], load: Load) -> list[Op] | None:
    """Those of these ops that say where a load is, if they are plain scalar work, which can move ahead of the rest."""
    needed, found = set(load.starts), []
    for op in reversed(ops):
        if not needed.isdisjoint(op.results):
            if op.effects or op.blocks or any(value.shape for value in op.operands):
                return None
            found.insert(0, op)
            needed.update(op.operands)
    return found


def _join(block: Block, put: PutEnter, load: Load, use: Op) -> None:
    ring, shape = put.ring.producer, (1, *load.shape)
    assert isinstance(ring, Ring)
    field = SharedType(shape, load.result.dtype, shape, 1, places.VECTOR_BYTES)
    put.ring.type = ring.type = RingType((*ring.type.fields, field))
    ring.lockstep = False
    handed, get = (op for op in block.ops if isinstance(op, PutExit | GetEnter) and op.ring is put.ring)
    for bracket in put, get:
        bracket.results = (*bracket.results, Value(field, bracket))
    runs = tuple(None if run is None else 1 for run in load.runs)
    copy = Copy(
        put.results[-1], tensor=load.tensor, starts=load.starts, runs=runs, steps=load.steps, shape=shape,
        lives=(None, None),
    )  # fmt: skip
    copy.location, reading = load.location, Builder([], load.location)
    vector = reading(Reshape(reading(Read(get.results[-1])), load.shape))
    address = _address(block.ops[block.ops.index(put) :], load) or []
    before = {put: address, handed: [copy], use: reading.ops}
    block.ops = [each for op in block.ops if op not in (*address, load) for each in (*before.get(op, ()), op)]
    substitute(block, {load.result: vector})
