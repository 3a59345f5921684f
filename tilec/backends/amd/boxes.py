"""Loads of rectangles, with no work for each lane beyond one test of its column.

The buffer starts at the rectangle's corner and ends with its last row. So a lane's offset is the same in every trip of
a loop, and the hardware masks the rows.
"""

from __future__ import annotations

from tilec.backends import memory
from tilec.backends.addressing import Place
from tilec.backends.amd.emitter_memory import OUTSIDE
from tilec.backends.amd.frame import AmdFrame, lowers_to_amd
from tilec.backends.emitter import Reg
from tilec.backends.shared_tiles import Coordinates, all_of
from tilec.dtypes import i32, i64, u32
from tilec.ir.ops import Access, Gather, Load
from tilec.layouts.spread import vector_length, vectors
from tilec.passes.facts import Facts
from tilec.passes.places import has_aligned_rows, inner_axis, tensor_op, tensor_type
from tilec.plan import Expr


def is_plain_box(op: Access, facts: Facts) -> bool:
    running = [axis for axis, run in enumerate(op.runs) if run is not None]
    if isinstance(op, Gather) or tensor_type(op).sprawling or not has_aligned_rows(op):
        return False
    if len(op.shape) != 2 or len(running) != 2 or any(value and value.shape for value in (*op.starts, op.mask)):
        return False
    starts, sizes = op.starts, tensor_op(op).sizes
    return all(
        op.steps[axis] == 1
        and facts.range(starts[axis])[0] >= 0
        and facts.fits(starts[axis])
        and facts.fits(sizes[axis])
        for axis in running
    )


class Box:
    """An access whose lanes ask for places within the shape `padded`."""

    def __init__(self, frame: AmdFrame, op: Access, padded: tuple[int, ...]) -> None:
        emit, tensor, inner = frame.emit, tensor_op(op), inner_axis(op)
        assert inner is not None
        self.emit, self.inner, self.itemsize, apply = emit, inner, op.tensor.dtype.bytes, emit.apply
        down, along = op.runs.index(1 - inner), op.runs.index(inner)
        sizes = {axis: emit.convert(frame.scalar(tensor.sizes[axis]), i32) for axis in (down, along)}

        def extent(axis: int, run: int) -> Reg:
            live, start = op.lives[run], emit.convert(frame.scalar(op.starts[axis]), i32)
            left = apply("sub", sizes[axis], start)
            exact = not live and padded[run] == op.shape[run]
            return left if exact else apply("min", left, frame.scalar(live) if live else op.shape[run])

        self.height, self.columns = sizes[down], extent(along, inner)
        row_bytes = apply("mul", apply("min", sizes[along], op.shape[inner]), self.itemsize)
        stride = emit.convert(frame.parameter(Expr("stride", detail=(tensor.name, down))), i32)
        self.stride = apply("max", apply("mul", stride, self.itemsize), row_bytes)  # that of a single row is 0
        zero = emit.constant(0, i32)
        place = Place(frame, op, [zero, zero], [0, 0])
        rows = extent(down, 1 - inner)
        present = all_of(emit, [*place.tests_of_fixed_axes(), *(frame[op.mask] if op.mask else ())])
        fewest = emit.scalar(apply("select", present, zero, i32.max))  # as a rule, the same in every trip
        length = apply("add", apply("mul", rows, self.stride), apply("sub", row_bytes, self.stride))
        length = apply("select", apply("gt", rows, fewest), length, 0)
        found = emit.in_buffer(place.address)
        assert found is not None
        corner = apply("add", found[0], emit.convert(emit.bitcast(emit.scalar(found[1]), u32), i64))
        self.buffer = emit.buffer(corner, emit.scalar(length))

    def offset(self, origin: list[Reg], at: Coordinates) -> Reg:
        emit, apply = self.emit, self.emit.apply
        row, column = (apply("add", origin[axis], at[axis]) for axis in (1 - self.inner, self.inner))
        offset = apply("add", apply("mul", row, self.stride), apply("mul", column, self.itemsize))
        # A row that the tensor could never have might wrap round to an offset inside the buffer.
        offset = emit.masked(offset, apply("lt", row, self.height))
        return apply("or", offset, apply("select", apply("lt", column, self.columns), emit.constant(0, i32), OUTSIDE))


@lowers_to_amd(Load)
def _load(frame: AmdFrame, op: Load) -> None:
    layout = op.result.layout
    if layout is None or op.fill or not is_plain_box(op, frame.facts):
        memory.load(frame, op)
    else:
        box, origin = Box(frame, op, layout.shape), [frame.origin(layout, axis) for axis in range(2)]
        values: dict[int, Reg] = {}
        for at, registers in vectors(layout, box.inner, vector_length(layout, box.inner, op.vector)):
            loaded = frame.emit.load_buffer(box.buffer, box.offset(origin, at), op.result.dtype, len(registers))
            values.update(zip(registers, loaded))
        frame[op.result] = [values[register] for register in range(len(values))]
    if op.early:
        frame.emit.keep_loads_here()
