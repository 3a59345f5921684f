"""Tensor maps, derived from how a kernel indexes a tensor, and the coordinates of their boxes.

The engine clips a box only where a dimension ends. To clip at a span's end, a *window* map has the rows' axis twice,
with one stride: a dimension as long as the box, which starts that far before the tensor, and one that slides it along.
"""

from __future__ import annotations

from dataclasses import dataclass

from tilec.backends.emitter import Reg
from tilec.backends.nvidia.emitter import Address
from tilec.backends.nvidia.frame import PtxFrame
from tilec.dtypes import i32, i64
from tilec.ir.host import host_expression
from tilec.ir.ops import Access, Atomic
from tilec.ir.types import SharedType
from tilec.passes.places import MAP_RANK, MAP_SIZE, tensor_op, tensor_type
from tilec.plan import Expr, TensorMap

_BEFORE = -(2**21)  # any tile that starts here ends before its tensor begins


def _number(value: int) -> Expr:
    return Expr("constant", detail=value)


def has_window(access: Access, inner: int) -> bool:
    return access.lives[1 - inner] is not None and len(access.starts) < MAP_RANK


def clamped_start(frame: PtxFrame, access: Access, axis: int) -> Reg:
    """A start in 32 bits, at which the place has the same elements inside its tensor."""
    emit, start = frame.emit, frame.scalar(access.starts[axis])
    low, high = frame.facts.range(access.starts[axis])
    start = emit.apply("max", start, _BEFORE) if low < _BEFORE else start
    return emit.convert(emit.apply("min", start, MAP_SIZE) if high > MAP_SIZE else start, i32)


@dataclass(frozen=True)
class Boxes:
    """The boxes of a place that are `rows` rows of one panel of a shared tile."""

    frame: PtxFrame
    access: Access
    type: SharedType
    rows: int

    @property
    def windowed(self) -> bool:
        return has_window(self.access, self.type.inner)

    @property
    def rank(self) -> int:
        return len(self.access.starts) + self.windowed

    @property
    def axes(self) -> list[int]:
        """The tensor's axes, innermost first."""
        unit = tensor_type(self.access).unit_axis
        assert unit is not None
        return [unit, *(axis for axis in reversed(range(len(self.access.starts))) if axis != unit)]

    def recipe(self) -> TensorMap:
        tensor, itemsize = tensor_op(self.access), self.type.dtype.bytes
        address = Expr("address", detail=tensor.name)
        across, swizzle = (self.type.bytes, 0) if self.type.is_vector else (self.type.width, self.type.width)
        dimensions: list[tuple[Expr, Expr, int]] = []
        for axis in self.axes:
            size, run = host_expression(tensor.sizes[axis]), self.access.runs[axis]
            assert size is not None
            stride = Expr("mul", (Expr("stride", detail=(tensor.name, axis)), _number(itemsize)))
            if run is not None and run != self.type.inner and self.windowed:
                stride = Expr("max", (stride, _number(16)))
                address = Expr("sub", (address, Expr("mul", (stride, _number(self.rows)))))
                positions = Expr("add", (size if size.dtype is i64 else Expr("convert", (size,)), _number(1)))
                dimensions += [(_number(self.rows), stride, self.rows), (positions, stride, 1)]
            else:
                box = 1 if run is None else across // itemsize if run == self.type.inner else self.rows
                dimensions.append((size, stride, box))
        sizes, strides, box_shape = zip(*dimensions)
        adds = self.type.dtype.name if isinstance(self.access, Atomic) and self.type.dtype.is_float else None
        return TensorMap(itemsize, address, sizes, strides[1:], box_shape, swizzle, adds)

    def at(self, row: Reg | int, column: Reg | int) -> Address:
        """The box that starts at these coordinates of the place."""
        frame, emit, access = self.frame, self.frame.emit, self.access
        coordinates = []
        for axis in self.axes:
            start, run = clamped_start(frame, access, axis), access.runs[axis]
            if run is not None:
                start = emit.apply("add", start, column if run == self.type.inner else row)
            if run is not None and run != self.type.inner and (live := access.lives[run]) and self.windowed:
                inside = emit.apply("sub", emit.convert(frame.scalar(tensor_op(access).sizes[axis]), i32), start)
                count = emit.apply("min", emit.apply("sub", frame.scalar(live), row), inside)
                count = emit.apply("min", emit.apply("max", count, 0), self.rows)
                coordinates += [emit.apply("sub", self.rows, count), emit.apply("add", start, count)]
            else:
                coordinates.append(start)
        return Address(frame.tensor_map(self.recipe()), coordinates=coordinates)
