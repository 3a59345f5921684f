"""Fills a ring's field with `cp.async`, where the copy engine cannot."""

from __future__ import annotations

from tilec.backends.addressing import Place
from tilec.backends.control import counted
from tilec.backends.emitter import Reg
from tilec.backends.nvidia.emitter import Address
from tilec.backends.nvidia.frame import PtxFrame
from tilec.backends.shared_tiles import all_of, moved
from tilec.dtypes import i32, i64, u8, u16, u32, u64
from tilec.ir.ops import Copy, Gather
from tilec.passes.dependence import spread
from tilec.passes.places import VECTOR_BYTES, starts_aligned

_BITS = {1: u8, 2: u16, 4: u32, 8: u64}
_FEWEST_SHARED_ROWS = 4  # for each thread; fewer cost less to find than to pass round


def _copiers(frame: PtxFrame) -> tuple[int, Reg]:
    """How many threads copy, and which of them this is."""
    first = frame.consumers * frame.emit.lanes if frame.producers else 0
    return (frame.producers or frame.warps) * frame.emit.lanes, frame.emit.apply("sub", frame.thread(), first)


def _padded_length(op: Gather) -> int:
    """A vector is read 16 bytes at a time."""
    return op.field_type.padded[1] if op.shape[0] > 1 else 1


def elements_of_lane(frame: PtxFrame, op: Gather) -> list[Reg]:
    threads, thread = _copiers(frame)
    return [frame.emit.apply("add", thread, first) for first in range(0, _padded_length(op), threads)]


def gather_elements(frame: PtxFrame, op: Gather) -> None:
    emit, (count,), size, padded = frame.emit, op.shape, op.tensor.dtype.bytes, _padded_length(op)
    threads, thread = _copiers(frame)
    for round_, number in enumerate(elements_of_lane(frame, op)):
        first = round_ * threads
        frame.find_row(op, number, round_)
        address, offset, touched = Place(frame, op.for_last_row(), [number], [first + threads - 1]).at((0,), {})
        target = Address(emit.apply("add", frame[op.field][0], emit.apply("mul", thread, size)), first * size)
        when = emit.apply("lt", number, padded) if first + threads > padded else None
        touched = all_of(emit, [touched, emit.apply("lt", number, count)]) if padded > count else touched
        present = emit.apply("select", touched, emit.constant(size, i32), 0)
        emit.effect("cp.async.ca.shared.global", target, Address(address, offset), size, present, when=when)


def copy_by_lanes(frame: PtxFrame, op: Copy, unroll: int) -> None:
    """Threads take the padded tile's vectors in turn, or its elements if rows may start between vectors."""
    emit, type_, inner, (threads, thread) = frame.emit, op.field_type, op.field_type.inner, _copiers(frame)
    length = VECTOR_BYTES // type_.dtype.bytes if starts_aligned(op, frame.facts) else 1
    across = type_.padded[inner] // length
    count = across * type_.rows
    rounds = -(-count // threads)
    # Where a round is whole rows, a thread keeps its column and its later rows are constants away.
    unroll = max(n for n in range(1, unroll + 1) if rounds % n == 0)
    regular = threads % across == 0
    if isinstance(op, Gather) and length > 1 and regular and _shares_rows(frame, op, across, rounds):
        _gather_shared_rows(frame, op, across, rounds)
        return

    def origin_of(index: Reg) -> list[Reg]:
        row, column = emit.apply("udiv", index, across), emit.apply("mul", emit.apply("urem", index, across), length)
        return [row, column] if inner else [column, row]

    def trip(number: Reg) -> None:
        first = emit.apply("add", thread, emit.apply("mul", number, unroll * threads))
        for i in range(unroll):
            index = emit.apply("add", first, i * threads)
            origin = origin_of(first if regular else index)
            at = moved((0, 0), 1 - inner, i * threads // across if regular else 0)
            when = emit.apply("lt", index, count) if count % threads else None
            last_row = (rounds * threads - 1) // across - (unroll - 1) * threads // across * regular
            farthest = moved(moved((0, 0), inner, type_.padded[inner] - length), 1 - inner, last_row)
            if isinstance(op, Gather):
                frame.call(op.row, [emit.apply("add", origin[1 - inner], at[1 - inner])])
            place = Place(frame, op.for_last_row() if isinstance(op, Gather) else op, origin, farthest)
            _copy_one(frame, op, place, at, length, when)

    counted(emit, emit.constant(rounds // unroll, i32), trip)


def _copy_one(frame: PtxFrame, op: Copy, place: Place, at: tuple[int, ...], length: int, when: Reg | None) -> None:
    emit, itemsize = frame.emit, op.field_type.dtype.bytes
    address, offset, touched = place.at(at, {})
    outer = 1 - op.field_type.inner
    # One count for all of a thread's rows. A test for each would be hoisted out of the loop, and take registers.
    if at[outer] and not isinstance(op, Gather) and (rows := place.touched_along(outer)):
        touched = emit.apply("gt", rows, at[outer])
    target = frame.shared_tile(op.field).address(emit, place.origin, at)
    if length == 1:
        element = emit.load_global(address, offset, [emit.constant(0, _BITS[itemsize])], touched, True)
        emit.store_shared(*target, element, when)
        return
    present = emit.constant(length, i32) if op.vector == length else place.remaining(at, length)
    size = emit.apply("select", touched, emit.apply("mul", present, itemsize), 0)
    emit.effect("cp.async.cg.shared.global", Address(*target), Address(address, offset), VECTOR_BYTES, size, when=when)


def _shares_rows(frame: PtxFrame, op: Gather, across: int, rounds: int) -> bool:
    """Whether a warp copies several whole rows or parts of rows, which all have the same columns inside the tensor."""
    column = op.row.yields[op.runs.index(op.field_type.inner)]
    same = column not in spread(op.row, op.row.args) and frame.facts.range(column)[0] >= 0
    return same and across.bit_count() == 1 and min(across, rounds) >= _FEWEST_SHARED_ROWS


def _gather_shared_rows(frame: PtxFrame, op: Gather, across: int, rounds: int) -> None:
    """Each lane finds one of its warp's rows, and shuffles pass the addresses round. A masked row's is null."""
    emit, type_, inner, (threads, thread) = frame.emit, op.field_type, op.field_type.inner, _copiers(frame)
    length, apart, together = VECTOR_BYTES // type_.dtype.bytes, threads // across, min(across, emit.lanes)
    side_by_side = emit.lanes // together  # rows of one warp in one round
    row, column = emit.apply("udiv", thread, across), emit.apply("mul", emit.apply("urem", thread, across), length)
    top = emit.apply("udiv", emit.apply("sub", thread, emit.lane()), across)
    later = emit.apply("mul", emit.apply("udiv", emit.lane(), side_by_side), apart)
    own = emit.apply("add", emit.apply("add", top, emit.apply("urem", emit.lane(), side_by_side)), later)

    def placed(row: Reg, column: Reg, last_column: int) -> Place:
        turn = 1 if inner else -1
        return Place(frame, op.for_last_row(), [row, column][::turn], [rounds * apart - 1, last_column][::turn])

    for first in range(0, rounds, together):
        frame.call(op.row, [number := emit.apply("add", own, first * apart)])
        address, _, touched = placed(number, emit.constant(0, i32), 0).at((0, 0), {})
        found, place = emit.apply("select", touched, address, 0), placed(row, column, type_.padded[inner] - length)
        present = emit.apply("mul", emit.apply("max", place.remaining((0, 0), length), 0), type_.dtype.bytes)
        for i in range(first, min(first + together, rounds)):
            finder = emit.apply("add", emit.apply("udiv", emit.lane(), together), (i - first) * side_by_side)
            start = emit.shuffle(found, finder)
            source = emit.apply("add", start, emit.convert(emit.apply("mul", column, type_.dtype.bytes), i64))
            size = emit.apply("select", emit.apply("ne", start, 0), present, 0)
            target = frame.shared_tile(op.field).address(emit, place.origin, moved((0, 0), 1 - inner, i * apart))
            when = emit.apply("lt", row, type_.rows - i * apart) if (i + 1) * apart > type_.rows else None
            emit.effect("cp.async.cg.shared.global", Address(*target), Address(source), VECTOR_BYTES, size, when=when)
