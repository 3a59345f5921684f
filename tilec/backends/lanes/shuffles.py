"""Movements within warps."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

from tilec.backends.emitter import Emitter, Reg
from tilec.backends.lanes.indices import choose, digit_is, lane_entry, lane_in, regroup, zero
from tilec.layouts.axes import Holder
from tilec.layouts.exchange import Exchange
from tilec.layouts.gather import Gather


def gather(emit: Emitter, plan: Gather, registers: Sequence[Reg]) -> list[Reg]:
    results = []
    senders: dict[tuple[int, ...], Reg] = {}
    for want in plan.wants:
        result = None
        for choice in want.choices:
            value = registers[choice.register]
            if choice.foreign:
                if want.senders not in senders:
                    senders[want.senders] = lane_entry(emit, want.senders)
                value = emit.shuffle(value, senders[want.senders])
            result = value if result is None else emit.apply("select", lane_in(emit, choice.lanes), value, result)
        results.append(result or zero(emit, registers[0].dtype))
    return results


def exchange(emit: Emitter, plan: Exchange, registers: Sequence[Reg]) -> list[Reg]:
    dtype, length = registers[0].dtype, plan.sources.shape[-1]
    kept = {unit for unit, holder in plan.sender if holder == Holder("lane", unit, 2)}
    by_xor = 1 << len(kept) == emit.lanes
    packed = dtype.bytes < 4 and length > 1 and (bool(plan.swaps) or not by_xor)

    rows = [[registers[i] for i in row] for row in plan.sources.reshape(-1, length).tolist()]
    if packed:
        rows = [emit.pack(row) for row in rows]
    for holder in plan.picks:
        size = len(rows) // holder.radix
        picked = rows[:size]
        for value in range(1, holder.radix):
            is_mine = digit_is(emit, holder, value)
            picked = [choose(emit, is_mine, rows[value * size + i], row) for i, row in enumerate(picked)]
        rows = picked
    rows = _swap(emit, rows, [sender for sender, _ in plan.swaps])

    sender = None if by_xor else _sender(emit, plan)
    received = []
    for row, swapped in zip(rows, _lane_sums([sender for sender, _ in plan.swaps]), strict=True):
        for mask in (swapped + spread for spread in _lane_sums(plan.spreads)):
            if sender:
                received.append([emit.shuffle(value, emit.apply("xor", sender, mask)) for value in row])
            else:
                received.append([emit.shuffle_xor(value, mask) if mask else value for value in row])
    received = _swap(emit, received, [receiver for _, receiver in plan.swaps])

    results = [zero(emit, dtype)] * plan.count
    for indices, row in zip(plan.results.reshape(-1, length).tolist(), received, strict=True):
        for index, register in zip(indices, emit.unpack(row, dtype, length) if packed else row, strict=True):
            results[index] = register
    return results


def _sender(emit: Emitter, plan: Exchange) -> Reg:
    lane, warp = (
        regroup(emit, index, [(holder.unit, 2, unit) for unit, holder in plan.sender if holder.input == name])
        for name, index in (("lane", emit.lane()), ("warp", emit.warp()))
    )
    return emit.apply("add", lane, warp)


def _lane_sums(bits: Sequence[Holder]) -> list[int]:
    """The lane that each setting of some bits makes, the last bit changing fastest."""
    return [sum(units) for units in product(*((0, bit.unit) for bit in bits))]


def _swap(emit: Emitter, rows: list[list[Reg]], bits: Sequence[Holder]) -> list[list[Reg]]:
    """Flips the rows' index, from its top bit down, by each of this lane's `bits`."""
    for depth, bit in enumerate(bits):
        is_set, distance = digit_is(emit, bit, 1), len(rows) >> depth + 1
        rows = [choose(emit, is_set, rows[i ^ distance], row) for i, row in enumerate(rows)]
    return rows
