"""The address of each element of a place in a tensor, and whether it is touched."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from tilec.backends.emitter import Reg
from tilec.backends.kernel_frame import KernelFrame
from tilec.backends.shared_tiles import Coordinates, all_of
from tilec.dtypes import i32, i64, u32, u64
from tilec.ir.core import Value
from tilec.ir.ops import Access
from tilec.passes.places import inner_axis, tensor_op, tensor_type
from tilec.plan import Expr

_NARROW = 2**30  # with sizes and reaches up to this, a 32-bit index that wraps still lands outside the tensor


class Place:
    """An access as one thread sees it. Its elements are at `origin` plus constants; no origin exceeds `farthest`."""

    def __init__(self, frame: KernelFrame, access: Access, origin: Sequence[Reg], farthest: Sequence[int]) -> None:
        self.frame, self.emit, self.access, self.origin, self.farthest = frame, frame.emit, access, origin, farthest
        self.tensor, self.itemsize = tensor_op(access), access.tensor.dtype.bytes
        self.address = frame.parameter(Expr("address", detail=self.tensor.name))
        self.firsts: dict[int, Reg] = {}
        for axis, start in enumerate(access.starts):
            if not start.shape:
                self.firsts[axis] = self._first(axis, frame.scalar(start))
                self.address = self._advance(self.address, axis, self.firsts[axis])

    def at(self, at: Coordinates, varying: Mapping[Value, Reg]) -> tuple[Reg, int, Reg]:
        """The address, a constant offset, and whether to touch it. `varying` has the index and mask tiles' elements."""
        emit, access = self.emit, self.access
        address, offset, tests = self.address, 0, []
        for axis, (start, run) in enumerate(zip(access.starts, access.runs)):
            first = self._first(axis, varying[start]) if start.shape else self.firsts[axis]
            address = self._advance(address, axis, first) if start.shape else address
            further = 0 if run is None else at[run] * access.steps[axis]
            if axis == tensor_type(access).unit_axis and abs(further) < 2**24:
                offset = further * self.itemsize
            else:
                address = self._advance(address, axis, emit.constant(further, i64))
            tests += self._inside(axis, first, further)
        for run, c in enumerate(at):
            if access.lives[run] or self.farthest[run] + c >= access.shape[run]:
                tests.append(emit.apply("gt", self._room(run), c))
        if access.mask:
            tests.append(varying[access.mask] if access.mask.shape else self.frame.scalar(access.mask))
        return address, offset, all_of(emit, tests)

    def tests_of_fixed_axes(self) -> list[Reg]:
        """Whether the place is inside the tensor, on each axis where it has one scalar index."""
        fixed = [axis for axis in self.firsts if self.access.runs[axis] is None]
        return [test for axis in fixed for test in self._inside(axis, self.firsts[axis], 0)]

    def remaining(self, at: Coordinates, most: int) -> Reg:
        """How many elements, up to `most`, are touched along the unit axis from one that is."""
        emit, unit = self.emit, tensor_type(self.access).unit_axis
        run = inner_axis(self.access)
        assert unit is not None and run is not None
        first = self.firsts[unit]
        in_tensor = emit.apply("min", emit.apply("sub", self._size(unit, first), first), at[run] + most)
        return emit.apply("sub", emit.apply("min", emit.convert(in_tensor, i32), self._room(run)), at[run])

    def touched_along(self, run: int) -> Reg | None:
        """How many elements are touched along a run from the origin. None if untouched ones may come before them."""
        emit, access = self.emit, self.access
        count = self._room(run)
        for axis in (axis for axis, own in enumerate(access.runs) if own == run):
            low = self.frame.facts.range(access.starts[axis])[0]
            if access.steps[axis] != 1 or low < 0 or self.firsts[axis].dtype is not i32:
                return None
            count = emit.apply("min", count, emit.apply("sub", self._size(axis, count), self.firsts[axis]))
        return emit.apply("select", self.at((0,) * len(access.shape), {})[2], count, 0)

    def _room(self, run: int) -> Reg:
        live = self.access.lives[run]
        return self.emit.apply("sub", self.frame.scalar(live) if live else self.access.shape[run], self.origin[run])

    def _first(self, axis: int, start: Reg) -> Reg:
        """The index of the thread's first element, in the narrowest type in which one comparison tests it."""
        emit, facts, run, step = self.emit, self.frame.facts, self.access.runs[axis], self.access.steps[axis]
        reach = 0 if run is None else 4 * abs(step) * (self.access.shape[run] + self.farthest[run])
        narrow = facts.fits(self.access.starts[axis]) and max(facts.range(self.tensor.sizes[axis])[1], reach) <= _NARROW
        start = emit.convert(start, i32 if narrow else i64)
        if run is None:
            return start
        return emit.apply("add", start, emit.apply("mul", emit.convert(self.origin[run], start.dtype), step))

    def _advance(self, address: Reg, axis: int, index: Reg) -> Reg:
        emit = self.emit
        if index.constant == 0:
            return address
        stride = emit.constant(self.itemsize, i64)
        if axis != tensor_type(self.access).unit_axis:
            stride = emit.apply("mul", self.frame.parameter(Expr("stride", detail=(self.tensor.name, axis))), stride)
        return emit.apply("add", address, emit.apply("mul", emit.convert(index, i64), stride))

    def _size(self, axis: int, like: Reg) -> Reg:
        return self.emit.convert(self.frame.scalar(self.tensor.sizes[axis]), like.dtype)

    def _inside(self, axis: int, first: Reg, further: int) -> list[Reg]:
        emit, facts, run = self.emit, self.frame.facts, self.access.runs[axis]
        start, size = self.access.starts[axis], self.tensor.sizes[axis]
        spread = 0 if run is None else self.access.steps[axis] * self.farthest[run]
        low, high = facts.range(start)
        # An index tile's padding holds anything, but the test of the place's shape keeps that out.
        if low + min(spread, 0) + further >= 0:
            top = max(spread, 0) + further
            if high + top < facts.range(size)[0] or (
                not start.shape and facts.at_most(facts.form(start) + top + 1, size)
            ):
                return []
            if high <= _NARROW + _NARROW // 2 and not start.shape:
                return [emit.apply("gt", emit.apply("sub", self._size(axis, first), first), further)]
        unsigned = u32 if first.dtype is i32 else u64
        index = emit.bitcast(emit.apply("add", first, further), unsigned)
        return [emit.apply("lt", index, emit.bitcast(self._size(axis, first), unsigned))]
