"""Lowers loops, branches and the debugging ops."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tilec.backends.emitter import Emitter, Reg
from tilec.backends.frame import lowers
from tilec.backends.kernel_frame import KernelFrame, layout_of
from tilec.backends.shared_tiles import all_of
from tilec.dtypes import bool_, i32, u32
from tilec.errors import InternalError
from tilec.ir import ops
from tilec.ir.core import Block, Value
from tilec.ir.types import PendingType, TileType

_FEW_ITEMS = 64  # for which a `Seek` has shorter code


def counted(emit: Emitter, count: Reg, body: Callable[[Reg], None]) -> None:
    """Runs `body(trip)` for trips 0 to `count` - 1."""
    if count.constant == 1:
        body(emit.constant(0, count.dtype))
        return
    trip = emit.variable(count.dtype, emit.constant(0, count.dtype))

    def step() -> Reg:
        body(trip)
        emit.assign([trip], [emit.apply("add", trip, 1)])
        return emit.apply("lt", trip, count)

    emit.repeat(emit.apply("gt", count, 0), step)


def _is_packed(value: Value) -> bool:
    """Narrow tiles cross a loop or branch in whole words, as products and stores want them."""
    return isinstance(value.type, TileType) and bool(value.shape) and value.dtype is not bool_ and value.dtype.bytes < 4


def _held(frame: KernelFrame, values: Sequence[Value]) -> list[list[Reg]]:
    return [frame.emit.pack(frame[value]) if _is_packed(value) else frame[value] for value in values]


def _bind(frame: KernelFrame, values: Sequence[Value], variables: Sequence[list[Reg]]) -> None:
    for value, held in zip(values, variables, strict=True):
        frame[value] = (
            frame.emit.unpack(held, value.dtype, layout_of(value).count("reg")) if _is_packed(value) else held
        )


def _assign(frame: KernelFrame, variables: Sequence[list[Reg]], values: Sequence[Value]) -> None:
    held = _held(frame, values)
    for value, old, new in zip(values, variables, held, strict=True):
        if isinstance(value.type, PendingType) and old != new:
            raise InternalError("a product in flight cannot move to other registers")
    frame.emit.assign([each for group in variables for each in group], [each for group in held for each in group])


def _carry(frame: KernelFrame, initial: Sequence[Value]) -> list[list[Reg]]:
    """Variables that start with these values. A product in flight keeps its registers."""
    return [
        held if isinstance(value.type, PendingType) else [frame.emit.variable(each.dtype, each) for each in held]
        for value, held in zip(initial, _held(frame, initial))
    ]


@lowers(ops.For)
def loop(frame: KernelFrame, op: ops.For, begin_trip: Callable[[Reg], None] = lambda trip: None) -> None:
    variables = _carry(frame, op.initial)

    def body(trip: Reg) -> None:
        frame[op.body.args[0]] = [trip]
        begin_trip(trip)
        _bind(frame, op.body.args[1:], variables)
        frame.run(op.body)
        frame.emit.locate(op.location)
        _assign(frame, variables, op.body.yields)

    counted(frame.emit, frame.scalar(op.count), body)
    _bind(frame, op.results, variables)


@lowers(ops.While)
def _while(frame: KernelFrame, op: ops.While) -> None:
    again = frame.emit.variable(bool_)
    variables = _carry(frame, op.initial)

    def body() -> Reg:
        _bind(frame, op.body.args, variables)
        frame.run(op.body)
        frame.emit.locate(op.location)
        _assign(frame, [[again], *variables], op.body.yields)
        return again

    frame.emit.repeat(frame.scalar(op.condition), body)
    _bind(frame, op.results, variables)


@lowers(ops.Seek)
def _seek(frame: KernelFrame, op: ops.Seek) -> None:
    """Each lane measures a run of items, and a scan tells it where its run begins."""
    emit, count, position = frame.emit, frame.scalar(op.count), frame.scalar(op.position)
    results = [emit.variable(result.dtype) for result in op.results]

    def among(items: int) -> None:
        each, zero = -(-items // emit.lanes), emit.constant(0, position.dtype)
        first, ends = emit.apply("mul", emit.lane(), each), [zero]
        for item in (emit.apply("add", first, i) for i in range(each)):
            (length,) = frame.call(op.body, [emit.apply("min", item, op.most - 1) if op.most % emit.lanes else item])
            ends.append(emit.apply("add", ends[-1], emit.apply("select", emit.apply("lt", item, count), length, zero)))
        before, total = zero, ends[-1]
        for mask in (1 << bit for bit in range(emit.lanes.bit_length() - 1)):
            other, later = emit.shuffle_xor(total, mask), emit.apply("ne", emit.apply("and", emit.lane(), mask), 0)
            before = emit.apply("add", before, emit.apply("select", later, other, zero))
            total = emit.apply("add", total, other)
        passed, reached = emit.constant(0, i32), zero
        for i, end in enumerate((emit.apply("add", before, end) for end in ends[1:]), 1):
            within = emit.apply("le", end, position)
            passed = emit.apply("select", within, emit.apply("add", first, i), passed)
            reached = emit.apply("select", within, end, reached)
        emit.assign(results, [emit.warp_max(emit.apply("min", passed, count)), emit.warp_max(reached)])

    few = min(_FEW_ITEMS, op.most)
    emit.branch(emit.apply("le", count, few), lambda: among(few), lambda: among(op.most))
    _bind(frame, op.results, [[result] for result in results])


@lowers(ops.If)
def _if(frame: KernelFrame, op: ops.If) -> None:
    def variables_for(value: Value) -> list[Reg]:
        if not isinstance(value.type, TileType):
            return [frame.emit.variable(i32)]  # the address of a shared tile
        count = layout_of(value).count("reg") if value.shape else 1
        dtype, count = (u32, -(-count * value.dtype.bytes // 4)) if _is_packed(value) else (value.dtype, count)
        return [frame.emit.variable(dtype) for _ in range(count)]

    variables = [variables_for(result) for result in op.results]

    def side(block: Block) -> Callable[[], None]:
        def run() -> None:
            frame.run(block)
            _assign(frame, variables, block.yields)

        return run

    otherwise = side(op.otherwise) if op.otherwise.ops or op.results else None
    frame.emit.branch(frame.scalar(op.condition), side(op.then), otherwise)
    _bind(frame, op.results, variables)


@lowers(ops.Hold)
def _hold(frame: KernelFrame, op: ops.Hold) -> None:
    frame.emit.hold_order()


@lowers(ops.Check)
def _check(frame: KernelFrame, op: ops.Check) -> None:
    frame.emit.trap(frame.emit.apply("not", frame.scalar(op.condition)))


@lowers(ops.Print)
def _print(frame: KernelFrame, op: ops.Print) -> None:
    """One line for the label and the scalars, then one for each element of each tile."""
    emit = frame.emit
    scalars = [part for value in op.values if not value.shape for part in (" ", frame.scalar(value))]
    if scalars or not op.values:
        emit.print([op.label, *scalars], frame.first_replica(None))
    for tile in (value for value in op.values if value.shape):
        layout = layout_of(tile)
        for at, element in frame.elements(tile).items():
            place = [emit.apply("add", frame.origin(layout, axis), c) for axis, c in enumerate(at)]
            inside = [emit.apply("lt", c, size) for c, size in zip(place, tile.shape)]
            listed = [part for c in place for part in (", ", c)][1:]
            emit.print([op.label, " [", *listed, "] ", element], all_of(emit, [frame.first_replica(layout), *inside]))
