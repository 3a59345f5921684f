"""Lets a loop's vectors that hold a value for each column of a product ride in the slots of its operands.

A thread needs a quarter of such a vector. From global memory all of that must wait in registers, and from shared
memory it can be read as it is used. A vector that is gathered through a table rides too, which spares the consumers
two loads in a row, and so do the scales of 8-bit products.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from tilec.dtypes import bool_, f32, i32
from tilec.ir.builder import Builder
from tilec.ir.core import Block, Op, Value
from tilec.ir.ops import (
    Convert,
    Copy,
    Elementwise,
    Gather,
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
from tilec.ir.rewriting import free_values, inputs, substitute
from tilec.ir.types import RingType, SharedType, TileType
from tilec.passes import places
from tilec.passes.dependence import spread
from tilec.passes.facts import Facts
from tilec.passes.gathers import row_program
from tilec.targets.fragments import round_up

_LONGEST = 256  # elements in a side of the copy engine's box
_MOST_SCALES = 6  # loads; the producer has few registers for their addresses


def carry_vectors(block: Block, facts: Facts, used_by: dict[Value, list[Op]]) -> None:
    """Loops of narrow products are left to `carry_scales` and `lookahead`."""
    copies = [op for op in block.ops if isinstance(op, Copy)]
    if not copies or any(copy.engine != "tma" or copy.tensor.dtype.bits <= 8 for copy in copies):
        return
    for load in [op for op in block.ops if isinstance(op, Load) and _suits_engine(op, facts)]:
        use = next((op for op in block.ops if load.result in inputs(op)), None)
        if use and _becomes_row(load.result, used_by) and (put := _slot_for(block, load, use)):
            copy = _by_engine(_add_field(block, put, load), load)
            _join(block, put, load, copy, _address(block.ops[block.ops.index(put) :], load.starts) or [], use)


def carry_gathers(block: Block, facts: Facts, unknown: set[Value]) -> None:
    """`unknown` has what the producer cannot work out. Its lanes copy the elements, which must be whole words."""
    if any(isinstance(op, Copy) and op.engine != "tma" for op in block.ops):
        return
    for load in [op for op in block.ops if isinstance(op, Load) and _is_gathered(op)]:
        row = row_program(load, 1, facts)
        if row and any(isinstance(op, Load) for op in row.ops):
            _carry_gather(block, load, row, unknown)


def carry_scales(block: Block, facts: Facts, unknown: set[Value]) -> None:
    """A step of 8-bit products is shorter than a load from global memory, so its scales come with its tiles."""
    gets = [op for op in block.ops if isinstance(op, GetEnter)]
    copies = [op for op in block.ops if isinstance(op, Copy)]
    if len(gets) != 1 or any(copy.engine != "tma" or copy.tensor.dtype.bits > 8 for copy in copies):
        return
    ring, put = gets[0].ring.producer, next(op for op in block.ops if isinstance(op, PutEnter))
    assert isinstance(ring, Ring)
    loads = [op for op in block.ops if isinstance(op, Load) and _is_scale(op) and unknown.isdisjoint(op.operands)]
    by_engine = False
    for load in loads[:_MOST_SCALES] if ring.lockstep else ():
        address = _address(block.ops[block.ops.index(put) :], [*load.starts, *filter(None, load.lives)])
        if address is not None and (use := _wait_for_slot(block, load, put)):
            field, suits = _add_field(block, put, load), _suits_engine(load, facts)
            _join(block, put, load, _by_engine(field, load) if suits else _by_lanes(field, load), address, use)
            by_engine |= suits
            ring.unfenced = not by_engine


def _by_engine(field: Value, load: Load) -> Copy:
    runs = tuple(None if run is None else 1 for run in load.runs)
    return Copy(
        field, tensor=load.tensor, starts=load.starts, runs=runs, steps=load.steps, shape=(1, *load.shape),
        lives=(None, None),
    )  # fmt: skip


def _by_lanes(field: Value, load: Load) -> Gather:
    """Takes any strides, but costs a loop of block-scaled products 3% more than the engine does."""
    return Gather(
        field, row=_same_row(load), engine="lanes", tensor=load.tensor, starts=load.starts, runs=load.runs,
        steps=load.steps, shape=load.shape or (1,), lives=load.lives or (None,),
    )  # fmt: skip


def _is_scale(load: Load) -> bool:
    plain = not load.fill and not load.mask and not any(start.shape for start in load.starts)
    short = len(load.shape) < 2 and prod(load.shape) <= _LONGEST
    return plain and short and load.result.dtype is f32 and places.tensor_type(load).access == "in"


def _same_row(load: Load) -> Block:
    build = Builder([], load.location)
    with build.block([TileType((), i32)]) as block:
        block.yields = [*load.starts, build.constant(True, bool_)]
    return block


def _carry_gather(block: Block, load: Load, row: Block, unknown: set[Value]) -> None:
    """It takes the last slot that is entered before it is needed. Plain work on it waits for the first, if need be."""
    ops, needs, made = block.ops, [*free_values(row), *filter(None, load.lives)], spread(block, load.results)
    work = [op for op in ops if not made.isdisjoint(inputs(op))]
    puts = [op for op in ops if isinstance(op, PutEnter)]
    if not work or not puts or not unknown.isdisjoint(needs):
        return
    put = next((op for op in reversed(puts) if ops.index(op) < ops.index(work[0])), puts[0])
    address = _address(ops[ops.index(put) :], needs)
    if address is None or not (use := _wait_for_slot(block, load, put)):
        return
    starts = (Builder(address, load.location).constant(0, i32),) * len(load.starts)
    copy = Gather(
        _add_field(block, put, load), row=row, engine="lanes", tensor=load.tensor, starts=starts, runs=load.runs,
        steps=load.steps, shape=load.shape, lives=load.lives,
    )  # fmt: skip
    _join(block, put, load, copy, address, use)


def _wait_for_slot(block: Block, load: Load, put: PutEnter) -> Op | None:
    """Moves the work on a load to after the slot's entry, if it is plain. Gives the op that then follows the entry."""
    ops, made = block.ops, spread(block, load.results)
    entered = next(at for at, op in enumerate(ops) if isinstance(op, GetEnter) and op.ring is put.ring)
    early = [op for op in ops[:entered] if not made.isdisjoint(inputs(op))]
    if any(op.effects or op.blocks for op in early):
        return None
    block.ops = [*(op for op in ops[: entered + 1] if op not in early), *early, *ops[entered + 1 :]]
    return [*early, ops[entered + 1]][0]


def _is_gathered(load: Load) -> bool:
    dtype = load.result.dtype
    plain = len(load.shape) == 1 and not load.fill and places.tensor_type(load).access == "in"
    whole = plain and load.shape[0] <= _LONGEST and load.shape[0] * dtype.bytes % places.VECTOR_BYTES == 0
    return whole and dtype.is_float and dtype.bytes >= 4 and any(start.shape for start in load.starts)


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
        if isinstance(op, PutEnter) and op.ring in held and _address(block.ops[at:], load.starts) is not None:
            return op
    return None


def _address(ops: list[Op], scalars: Sequence[Value]) -> list[Op] | None:
    """Those of these ops that make some scalars, if they are plain scalar work, which can move ahead of the rest."""
    needed, found = set(scalars), list[Op]()
    for op in reversed(ops):
        if not needed.isdisjoint(op.results):
            if op.effects or op.blocks or any(value.shape for value in op.operands):
                return None
            found.insert(0, op)
            needed.update(op.operands)
    return found


def _add_field(block: Block, put: PutEnter, load: Load) -> Value:
    ring, length, dtype = put.ring.producer, prod(load.shape), load.result.dtype
    assert isinstance(ring, Ring)
    padded = round_up(length, places.VECTOR_BYTES // dtype.bytes)
    field = SharedType((1, length), dtype, (1, padded), 1, places.VECTOR_BYTES)
    put.ring.type = ring.type = RingType((*ring.type.fields, field))
    ring.lockstep = False
    for bracket in (op for op in block.ops if isinstance(op, PutEnter | GetEnter) and op.ring is put.ring):
        bracket.results = (*bracket.results, Value(field, bracket))
    return put.results[-1]


def _join(block: Block, put: PutEnter, load: Load, copy: Copy, address: list[Op], use: Op) -> None:
    """Replaces a load with a copy into the slot's last field, which is read just before `use`."""
    handed, get = (op for op in block.ops if isinstance(op, PutExit | GetEnter) and op.ring is put.ring)
    copy.location, reading = load.location, Builder([], load.location)
    vector = reading(Reshape(reading(Read(get.results[-1])), load.shape))
    before: dict[Op, list[Op]] = {put: address, handed: [copy], use: reading.ops}
    gone = [*address, load]
    block.ops = [each for op in block.ops for each in (*before.get(op, ()), op) if each is not op or op not in gone]
    substitute(block, {load.result: vector})
