"""Lowers a loop, with the work that its trips hand on in registers which the IR does not name."""

from __future__ import annotations

from dataclasses import replace

from tilec.backends import control
from tilec.backends.emitter import Reg
from tilec.backends.nvidia import mma
from tilec.backends.nvidia.copies import rows_of_lane
from tilec.backends.nvidia.frame import PtxFrame, lowers_to_ptx
from tilec.ir.core import Op
from tilec.ir.ops import For, Gather, Load
from tilec.ir.rewriting import free_values, inputs
from tilec.passes.dependence import spread

_MOST_LOOKUPS = 12  # each holds a register of the producer


@lowers_to_ptx(For)
def _for(frame: PtxFrame, loop: For) -> None:
    with mma.last_step_owed(frame, loop):
        if needed := _lookups(frame, loop):
            _look_up_ahead(frame, loop, needed)
        else:
            control.loop(frame, loop)


def _lookups(frame: PtxFrame, loop: For) -> list[Op]:
    """A producer's gathers whose tables it can read for any trip, after the scalar ops that they need."""
    changing, carried = spread(loop.body, loop.body.args[:1]), spread(loop.body, loop.body.args[1:])
    gathers = [op for op in loop.body.ops if isinstance(op, Gather) and frame.producers and rows_of_lane(frame, op)]
    loads = {op: [each.result for each in op.row.ops if isinstance(each, Load)] for op in gathers}
    gathers = [op for op in gathers if not changing.isdisjoint(loads[op])]
    needed, scalars = {value for op in gathers for value in free_values(op.row)}, list[Op]()
    for op in reversed(loop.body.ops):
        if not needed.isdisjoint(op.results):
            scalars.insert(0, op)
            needed.update(inputs(op))
    plain = carried.isdisjoint(needed) and not any(op.effects or op.blocks for op in scalars)
    few = sum(len(loads[op]) * len(rows_of_lane(frame, op)) for op in gathers) <= _MOST_LOOKUPS
    return [*scalars, *gathers] if plain and few else []


def _look_up_ahead(frame: PtxFrame, loop: For, needed: list[Op]) -> None:
    """Each trip loads the next one's entries, so that no copy waits for a table."""
    emit, count = frame.emit, frame.scalar(loop.count)

    def entries(trip: Reg) -> list[Reg]:
        ahead, found = replace(frame, registers=frame.registers | {loop.body.args[0]: [trip]}, looked_up={}), []
        for op in needed:
            if not isinstance(op, Gather):
                ahead.lower(op)
                continue
            for row in rows_of_lane(frame, op):
                ahead.call(op.row, [row])
                found += [ahead.scalar(load.result) for load in op.row.ops if isinstance(load, Load)]
        return found

    def begin_trip(trip: Reg) -> None:
        frame.looked_up = dict(zip(keys, map(emit.current, held)))
        following = emit.apply("add", trip, 1)
        emit.assign(held, entries(emit.apply("select", emit.apply("lt", following, count), following, trip)))

    gathers = [op for op in needed if isinstance(op, Gather)]
    each = [(number, op) for op in gathers for number in range(len(rows_of_lane(frame, op)))]
    keys = [(load, number) for number, op in each for load in op.row.ops if isinstance(load, Load)]
    held = [emit.variable(load.result.dtype) for load, _ in keys]

    def run() -> None:
        emit.assign(held, entries(emit.constant(0, count.dtype)))

    emit.branch(emit.apply("gt", count, 0), run)
    control.loop(frame, loop, begin_trip)
