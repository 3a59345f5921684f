"""Tensor maps, derived from how a kernel indexes a tensor, and the coordinates of their boxes.

The engine clips a box only where a dimension ends. To clip at a span's end, a *window* map gives the rows a dimension
as long as the box. The box starts as far into it as it has dead rows, and other dimensions slide it along the tensor.

That puts the window's own start before the tensor, for its first rows. A store's map simply begins there. A load's
cannot: the engine reads a map's first address for each element that it clips, so that must be real memory.
"""

from __future__ import annotations

from dataclasses import dataclass

from tilec.backends.emitter import Reg
from tilec.backends.nvidia.emitter import Address
from tilec.backends.nvidia.frame import PtxFrame
from tilec.backends.shared_tiles import all_of
from tilec.dtypes import i32, i64, u32
from tilec.ir.host import host_expression
from tilec.ir.ops import Access, Atomic, Copy
from tilec.ir.types import SharedType
from tilec.passes.places import MAP_RANK, MAP_SIZE, VECTOR_BYTES, tensor_op, tensor_type
from tilec.plan import Expr, TensorMap

_BEFORE = -(2**21)  # any tile that starts here ends before its tensor begins
_DIGIT = 30  # bits; two such digits, in units of 16 bytes, make 64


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
    def slides_by_offset(self) -> bool:
        """Then two dimensions add any offset, modulo 2^64, in place of all axes but the unit one."""
        return self.windowed and isinstance(self.access, Copy)

    @property
    def rank(self) -> int:
        return 4 if self.slides_by_offset else len(self.access.starts) + self.windowed

    @property
    def axes(self) -> list[int]:
        """The tensor's axes, innermost first."""
        unit = tensor_type(self.access).unit_axis
        assert unit is not None
        return [unit, *(axis for axis in reversed(range(len(self.access.starts))) if axis != unit)]

    def _is_window(self, axis: int) -> bool:
        return self.windowed and self.access.runs[axis] not in (None, self.type.inner)

    def _stride(self, axis: int) -> Expr:
        name = tensor_op(self.access).name
        return Expr("mul", (Expr("stride", detail=(name, axis)), _number(self.type.dtype.bytes)))

    def _units(self, axis: int) -> Expr:
        """A stride in the engine's units. An axis of size 1 may have any."""
        return Expr("max", (Expr("floordiv", (self._stride(axis), _number(VECTOR_BYTES))), _number(1)))

    def recipe(self) -> TensorMap:
        tensor, itemsize = tensor_op(self.access), self.type.dtype.bytes
        address = Expr("address", detail=tensor.name)
        across, swizzle = (self.type.bytes, 0) if self.type.is_vector else (self.type.width, self.type.width)
        dimensions: list[tuple[Expr, Expr, int]] = []
        for axis in self.axes:
            size, run = host_expression(tensor.sizes[axis]), self.access.runs[axis]
            assert size is not None
            if self._is_window(axis):
                stride = Expr("mul", (self._units(axis), _number(VECTOR_BYTES)))
                dimensions.append((_number(self.rows), stride, self.rows))
                if not self.slides_by_offset:
                    address = Expr("sub", (address, Expr("mul", (stride, _number(self.rows)))))
                    positions = Expr("add", (size if size.dtype is i64 else Expr("convert", (size,)), _number(1)))
                    dimensions.append((positions, stride, 1))
            elif run is not None or not self.slides_by_offset:
                box = 1 if run is None else across // itemsize if run == self.type.inner else self.rows
                dimensions.append((size, self._stride(axis), box))
        if self.slides_by_offset:
            dimensions += [(_number(1 << _DIGIT), _number(VECTOR_BYTES << bits), 1) for bits in (0, _DIGIT)]
        sizes, strides, box_shape = zip(*dimensions)
        adds = self.type.dtype.name if isinstance(self.access, Atomic) and self.type.dtype.is_float else None
        return TensorMap(itemsize, address, sizes, strides[1:], box_shape, swizzle, adds)

    def at(self, row: Reg | int, column: Reg | int) -> Address:
        """The box that starts at these coordinates of the place."""
        frame, emit, access = self.frame, self.frame.emit, self.access
        starts, count = {axis: clamped_start(frame, access, axis) for axis in self.axes}, None
        for axis, run in enumerate(access.runs):
            if run is not None:
                starts[axis] = emit.apply("add", starts[axis], column if run == self.type.inner else row)
            if run is not None and (live := access.lives[run]) and self._is_window(axis):
                inside = emit.apply("sub", self._size(axis), starts[axis])
                count = emit.apply("min", emit.apply("sub", frame.scalar(live), row), inside)
                count = emit.apply("min", emit.apply("max", count, 0), self.rows)
        if count and self.slides_by_offset:
            coordinates = self._by_offset(starts, count)
        else:
            coordinates = []
            for axis, start in starts.items():
                if count and self._is_window(axis):
                    coordinates.append(emit.apply("sub", self.rows, count))
                    start = emit.apply("add", start, count)
                coordinates.append(start)
        return Address(frame.tensor_map(self.recipe()), coordinates=coordinates)

    def _size(self, axis: int) -> Reg:
        return self.frame.emit.convert(self.frame.scalar(tensor_op(self.access).sizes[axis]), i32)

    def _by_offset(self, starts: dict[int, Reg], count: Reg) -> list[Reg]:
        """The map no longer knows where the other axes end, so a box outside one has no live rows."""
        emit, (unit, *others) = self.frame.emit, self.axes
        dead = emit.apply("sub", self.rows, count)
        offset, tests = emit.constant(0, i64), []
        for axis in others:
            index = starts[axis]
            if self._is_window(axis):
                index = emit.apply("sub", index, dead)
            else:
                tests.append(emit.apply("lt", emit.bitcast(index, u32), emit.bitcast(self._size(axis), u32)))
            step = emit.apply("mul", emit.convert(index, i64), self.frame.parameter(self._units(axis)))
            offset = emit.apply("add", offset, step)
        digits = (emit.convert(emit.apply("shr", offset, bits), i32) for bits in (0, _DIGIT))
        slides = [emit.apply("and", digit, (1 << _DIGIT) - 1) for digit in digits]
        return [starts[unit], emit.apply("select", all_of(emit, tests), dead, self.rows), *slides]
