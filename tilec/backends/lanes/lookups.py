"""Take and Butterfly: each element comes from another index of one axis."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from tilec.backends.emitter import Emitter, Reg
from tilec.backends.frame import Frame, lowers
from tilec.backends.lanes.indices import lane_entry, regroup, zero
from tilec.backends.lanes.shared import buffered, swizzled
from tilec.dtypes import u32
from tilec.ir.ops import Butterfly, Take
from tilec.layouts.gather import Buffered
from tilec.layouts.layout import Layout
from tilec.layouts.routes import Flip, Lookup
from tilec.passes.scratch import layout_of, lookup_of


@lowers(Take)
def lower_take(frame: Frame, op: Take) -> None:
    plan = lookup_of(op)
    assert not isinstance(plan, Flip)
    frame[op.result] = _take(frame, op, plan, frame[op.lanes])


@lowers(Butterfly)
def lower_butterfly(frame: Frame, op: Butterfly) -> None:
    emit, plan, layout = frame.emit, lookup_of(op), layout_of(op.tile)
    if not isinstance(plan, Flip):
        origin, offsets = frame.origin(layout, op.axis), layout.coordinates("reg")[:, op.axis].tolist()
        indices = [emit.apply("xor", emit.apply("add", origin, offset), op.mask) for offset in offsets]
        frame[op.result] = _take(frame, op, plan, indices)
        return
    registers = [frame[op.tile][i] for i in plan.registers]
    if plan.shared:
        (registers,) = swizzled(frame, plan.shared, [registers], plan.offset)
    elif plan.lanes and op.tile.dtype.bytes < 4 and len(registers) > 1:
        words = [emit.shuffle_xor(word, plan.lanes) for word in emit.pack(registers)]
        registers = emit.unpack(words, op.tile.dtype, len(registers))
    elif plan.lanes:
        registers = [emit.shuffle_xor(register, plan.lanes) for register in registers]
    frame[op.result] = registers


def _take(frame: Frame, op: Take | Butterfly, plan: Lookup | Buffered, indices: Sequence[Reg]) -> list[Reg]:
    emit, size = frame.emit, op.tile.shape[op.axis]
    valid = [emit.apply("lt", emit.bitcast(index, u32), size) for index in indices]
    indices = [emit.apply("select", ok, index, 0) for ok, index in zip(valid, indices, strict=True)]
    if isinstance(plan, Lookup):
        values = _look_up(emit, plan, layout_of(op.tile), frame[op.tile], indices)
    else:
        stride = plan.sources[0].strides[op.axis]
        shifts = [emit.apply("mul", index, stride) for index in indices]
        values = buffered(frame, plan, frame[op.tile], shifts, (size - 1) * stride)
    return [emit.apply("select", ok, value, zero(emit, value.dtype)) for ok, value in zip(valid, values, strict=True)]


def _look_up(
    emit: Emitter, plan: Lookup, layout: Layout, registers: Sequence[Reg], indices: Sequence[Reg]
) -> list[Reg]:
    radices = [layout.radices[place] for place in plan.registers]
    register_digits = [(place.stride, radices[i], prod(radices[i + 1 :])) for i, place in enumerate(plan.registers)]
    lane_digits = [(place.stride, 2, unit) for place, unit in plan.lanes]
    firsts = {
        senders: lane_entry(emit, senders)
        for senders in dict.fromkeys(w.senders for w in plan.first.wants if w.choices)
    }
    results = []
    for want, index in zip(plan.first.wants, indices, strict=True):
        if not want.choices:
            results.append(zero(emit, registers[0].dtype))
            continue
        (first,) = want.choices
        candidates = [registers[first.register + offset] for offset in plan.offsets]
        if plan.lanes or first.foreign:
            sender = emit.apply("or", firsts[want.senders], regroup(emit, index, lane_digits))
            candidates = [emit.shuffle(candidate, sender) for candidate in candidates]
        result, wanted = candidates[0], regroup(emit, index, register_digits)
        for number, candidate in enumerate(candidates[1:], 1):
            result = emit.apply("select", emit.apply("eq", wanted, number), candidate, result)
        results.append(result)
    return results
