"""Movements through shared memory."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import or_

from tilec.backends.emitter import Reg
from tilec.backends.frame import Frame
from tilec.backends.lanes.indices import always, both, lies_in, never, within, zero
from tilec.dtypes import bool_
from tilec.layouts.axes import thread_coordinates
from tilec.layouts.gather import Buffered, Placed, whole
from tilec.layouts.layout import Digit, Layout, Place
from tilec.layouts.swizzle import Swizzled, Vector


class _Side:
    """One thread's addresses on the writing or the reading side of a swizzled conversion."""

    def __init__(self, frame: Frame, plan: Swizzled, layout: Layout, flip: int = 0) -> None:
        self.frame, self.plan, self.flip = frame, plan, flip
        self.threads = [place for name in ("lane", "warp") for digit in layout[name] for place in digit.places]
        self.flip_bits, self.round_bits = self._bits(plan.flips), self._bits(plan.rounds)
        self.flips = frame.weigh(layout, lambda digit: _weight(plan.flips, digit), "xor")
        self.adds = frame.weigh(layout, lambda digit: _weight(plan.adds, digit))
        self.round = frame.weigh(layout, lambda digit: _weight(plan.rounds, digit))

    def _bits(self, weights: Mapping[Place, int]) -> int:
        return reduce(or_, (weights.get(place, 0) for place in self.threads), 0)

    def share(self, vectors: Sequence[Vector], number: int) -> list[Vector]:
        """The accesses that some thread makes in a round."""
        return [vector for vector in vectors if vector.round == number & ~self.round_bits]

    def takes_part(self, number: int) -> Reg:
        emit = self.frame.emit
        return emit.apply("eq", self.round, number & self.round_bits) if self.round_bits else emit.constant(True, bool_)

    def address(self, vector: Vector, buffer: int) -> tuple[Reg, int]:
        """Bits that no thread flips go in the constant, so that most accesses share a register."""
        emit, itemsize, flips = self.frame.emit, self.plan.itemsizes[buffer], vector.flips ^ self.flip
        offset = emit.apply("add", emit.apply("xor", self.flips, flips & self.flip_bits), self.adds)
        constant = self.frame.scratch + self.plan.start(buffer) + ((flips & ~self.flip_bits) + vector.adds) * itemsize
        return emit.apply("add", emit.shared_base(), emit.apply("mul", offset, itemsize)), constant


def _weight(weights: Mapping[Place, int], digit: Digit) -> int:
    return sum(weights.get(place, 0) for place in digit.places)


def swizzled(frame: Frame, plan: Swizzled, tiles: Sequence[Sequence[Reg]], flip: int = 0) -> list[list[Reg]]:
    """Converts tiles together. `flip` changes the offsets that are read."""
    emit = frame.emit
    writer, reader = _Side(frame, plan, plan.source), _Side(frame, plan, plan.result, flip)
    results = [[zero(emit, tile[0].dtype)] * plan.result.count("reg") for tile in tiles]
    written = _in_box(frame, whole(plan.result, plan.source.shape), emit.constant(True, bool_))
    for number in range(1 << len(plan.rounds)):
        reads = reader.share(plan.reads, number)
        if not reads:
            continue
        emit.barrier()
        when = both(emit, frame.first_replica(plan.source), writer.takes_part(number))
        for buffer, tile in enumerate(tiles):
            for vector in writer.share(plan.writes, number):
                _store(frame, *writer.address(vector, buffer), [tile[i] for i in vector.registers], when)
        emit.barrier()
        for buffer, result in enumerate(results):
            for vector in reads:
                when = both(emit, reader.takes_part(number), written[vector.registers[0]])
                _load(frame, *reader.address(vector, buffer), result, vector.registers, when)
    return results


def buffered(
    frame: Frame, plan: Buffered, registers: Sequence[Reg], shifts: Sequence[Reg] = (), reach: int = 0
) -> list[Reg]:
    """`shifts`, if given, add from 0 to `reach` to the address of each register of the result."""
    emit, itemsize = frame.emit, registers[0].dtype.bytes
    results = [zero(emit, registers[0].dtype)] * plan.result.layout.count("reg")

    writes, first = [], 0
    for source in plan.sources:
        index, possible, constants = _indices(frame, source)
        inside = _in_box(frame, source, frame.first_replica(source.layout))
        for run in source.vectors(plan.itemsize):
            writes.append(((index, possible, constants[run[0]]), inside[run[0]], [registers[first + i] for i in run]))
        first += len(constants)

    index, possible, constants = _indices(frame, plan.result)
    possible = range(possible.start, possible.stop + reach)
    live = _in_box(frame, plan.result, emit.constant(True, bool_))
    runs = [[i] for i in range(len(results))] if shifts else plan.result.vectors(plan.itemsize)
    reads = [
        (emit.apply("add", index, shifts[run[0]]) if shifts else index, constants[run[0]], run)
        for run in runs
        if not never(live[run[0]])
    ]

    def access(window: range, index: Reg, possible: range, constant: int) -> tuple[Reg, int, Reg]:
        address = emit.apply("add", emit.shared_base(), emit.apply("mul", index, itemsize))
        in_window = within(emit, index, possible, range(window.start - constant, window.stop - constant))
        return address, frame.scratch + (constant - window.start) * itemsize, in_window

    for window in plan.windows:
        emit.barrier()
        for where, when, values in writes:
            address, offset, in_window = access(window, *where)
            _store(frame, address, offset, values, both(emit, when, in_window))
        emit.barrier()
        for index, constant, run in reads:
            address, offset, in_window = access(window, index, possible, constant)
            _load(frame, address, offset, results, run, in_window)
    return results


def _indices(frame: Frame, placed: Placed) -> tuple[Reg, range, list[int]]:
    """This thread's part of its addresses, the range of that over all threads, and each register's part."""
    layout, threads = placed.layout, placed.addresses(thread_coordinates(placed.layout))
    index = frame.weigh(layout, lambda digit: sum(p.stride * placed.strides[p.axis] for p in digit.places))
    constants = placed.addresses(layout.coordinates("reg")) + placed.offset
    return index, range(int(threads.min()), int(threads.max()) + 1), constants.tolist()


def _in_box(frame: Frame, placed: Placed, condition: Reg) -> list[Reg]:
    """For each register, whether a condition holds and its element is in the box."""
    coordinates = placed.layout.coordinates("reg")
    inside = [condition] * len(coordinates)
    for axis, wanted in enumerate(map(range, placed.starts, placed.stops)):
        along = lies_in(frame, placed.layout, axis, coordinates[:, axis].tolist(), wanted)
        inside = [both(frame.emit, *pair) for pair in zip(inside, along, strict=True)]
    return inside


def _store(frame: Frame, address: Reg, offset: int, values: Sequence[Reg], when: Reg) -> None:
    if not never(when):
        frame.emit.store_shared(address, offset, values, None if always(when) else when)


def _load(frame: Frame, address: Reg, offset: int, results: list[Reg], run: Sequence[int], when: Reg) -> None:
    """Replaces the registers `run` of `results` where a condition holds."""
    if never(when):
        return
    emit, dtype = frame.emit, results[0].dtype
    values = emit.load_shared(address, offset, dtype, len(run), None if always(when) else when)
    for i, value in zip(run, values, strict=True):
        results[i] = value if results[i] == zero(emit, dtype) else emit.apply("select", when, value, results[i])
