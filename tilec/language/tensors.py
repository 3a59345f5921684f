"""Tensors, and the places in them that are loaded, stored and updated atomically."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from tilec.dtypes import DType, bf16, bool_, f16, f32, f64, i32, i64, u32, u64
from tilec.ir.core import Value
from tilec.ir.ops import Atomic, Load, Store
from tilec.ir.types import TensorType
from tilec.language.shapes import expand_subscript, fitted, is_whole, sliced_range
from tilec.language.tracing import current, emit, fail, require_grid
from tilec.language.values import (
    NUMBERS,
    Axes,
    Axis,
    Literal,
    Span,
    Tile,
    Traced,
    as_tile,
    capacities,
    common_axes,
    describe,
    for_destination,
    plain,
    reshaped,
    spread,
    with_rank,
)

ATOMIC_KINDS = ("add", "max", "min", "exchange", "cas")
ATOMIC_TYPES = (i32, u32, i64, u64, f32)


@dataclass(eq=False, repr=False)
class Place(Traced):
    """`t.at[...]`: elements of a tensor, named but not yet touched."""

    members: ClassVar[tuple[str, ...]] = ("load", "store", *(f"atomic_{kind}" for kind in ATOMIC_KINDS))

    name: str
    tensor: Value
    sizes: tuple[int | Tile, ...]  # of the whole argument
    items: tuple[Any, ...]  # an integer scalar or tile, a span or a slice for each of its axes; None for a new axis

    def __repr__(self) -> str:
        return f"a place in `{self.name}`"

    @property
    def dtype(self) -> DType:
        return self.tensor.dtype

    @property
    def access(self) -> str:
        assert isinstance(self.tensor.type, TensorType)
        return self.tensor.type.access

    def load(self, mask: Any = None, fill: Any = 0) -> Tile:
        """The elements. Those that are masked or out of range are `fill`."""
        if self.access == "out":
            fail(f"`{self.name}` is an `Out`, which cannot be read", "Declare it `InOut`, or keep the value in a tile.")
        if self.access != "in":
            require_grid(f"a load from `{self.name}`, which the kernel may write,")
        zero = isinstance(fill, NUMBERS) and fill == 0 and math.copysign(1, fill) > 0
        filler = None if zero else for_destination(fill, self.dtype, "filled")
        fields, axes, (filler,) = self._fields(mask, filler)
        return Tile(emit(Load(**fields, fill=filler and _ranked(filler, axes))), axes)

    def store(self, x: Any, mask: Any = None) -> None:
        """Stores `x`, broadcast to the place, in the live, unmasked elements that are in range."""
        if self.access == "in":
            fail(f"`{self.name}` is an `In`, which cannot be written", "Declare it `Out` or `InOut`.")
        require_grid("a store")
        fields, axes, (value,) = self._fields(mask, for_destination(x, self.dtype, "stored"))
        current().add(Store(**fields, value=spread(value, axes)))

    def atomic_add(self, x: Any, mask: Any = None, order: str = "relaxed") -> Tile:
        """Adds `x` once for each live, unmasked element, and gives the old values."""
        return self._atomic("add", x, mask, order)

    def atomic_max(self, x: Any, mask: Any = None, order: str = "relaxed") -> Tile:
        """Keeps the larger of each element and `x`, and gives the old values."""
        return self._atomic("max", x, mask, order)

    def atomic_min(self, x: Any, mask: Any = None, order: str = "relaxed") -> Tile:
        """Keeps the smaller of each element and `x`, and gives the old values."""
        return self._atomic("min", x, mask, order)

    def atomic_exchange(self, x: Any, mask: Any = None, order: str = "relaxed") -> Tile:
        """Stores `x`, and gives the old values."""
        return self._atomic("exchange", x, mask, order)

    def atomic_cas(self, expected: Any, x: Any, mask: Any = None, order: str = "relaxed") -> Tile:
        """Stores `x` in the elements that are `expected`, and gives the old values."""
        return self._atomic("cas", x, mask, order, for_destination(expected, self.dtype, "compared"))

    def _atomic(self, kind: str, x: Any, mask: Any, order: str, expected: Tile | None = None) -> Tile:
        if self.access != "inout":
            fail(f"an atomic reads and writes `{self.name}`", "Declare it `InOut`.")
        if self.dtype not in ATOMIC_TYPES + ((f16, bf16, f64) if kind == "add" else ()):
            hint = "Atomics take 32- and 64-bit integers and f32; `atomic_add` also takes f16, bf16 and f64."
            fail(f"there is no `atomic_{kind}` on {self.dtype}", hint)
        if not isinstance(order, str) or order not in ("relaxed", "acq_rel"):
            fail(f"{describe(order)} is not a memory order", 'Use "relaxed" or "acq_rel".')
        require_grid("an atomic")
        fields, axes, (value, old) = self._fields(mask, for_destination(x, self.dtype, "stored"), expected)
        op = Atomic(**fields, kind=kind, value=spread(value, axes), expected=old and spread(old, axes), order=order)
        return Tile(emit(op), axes)

    def _fields(self, mask: Any, *operands: Tile | None) -> tuple[dict[str, Any], Axes, list[Any]]:
        """The fields of an access, its axes, and its operands. A bound axis of an operand bounds the access."""
        starts, runs, steps, axes = self._geometry()
        if axes:
            current().check_shape(capacities(axes))
        condition = None if mask is None or mask is True else as_tile(mask)
        if condition and condition.dtype is not bool_:
            fail(f"a mask must be of bool_, and this is {describe(mask)}", "Compare it, as in `mask != 0`.")
        tiles: list[Tile | None] = []
        for what, operand in [("a mask", condition), *(("a value", operand) for operand in operands)]:
            if operand:
                operand, axes = fitted(operand, axes, what)
            tiles.append(operand)
        fields = {
            "tensor": self.tensor,
            "starts": starts,
            "runs": runs,
            "steps": steps,
            "shape": capacities(axes),
            "lives": tuple(axis.live if isinstance(axis, Span) else None for axis in axes),
            "mask": tiles[0] and _ranked(tiles[0], axes),
        }
        return fields, axes, tiles[1:]

    def _geometry(self) -> tuple[tuple[Value, ...], tuple[int | None, ...], tuple[int, ...], Axes]:
        gathered = common_axes(*(item.axes for item in self.items if isinstance(item, Tile)))
        axes: list[Axis] = []
        indexed: list[tuple[Tile, int | None, int]] = []  # start, run and step for each axis of the tensor
        gather_end = 0
        for item in self.items:
            if item is None:
                axes.append(1)
            elif isinstance(item, Tile):
                if item.axes and not gather_end:
                    axes += gathered
                    gather_end = len(axes)
                indexed.append((item, None, 1))
            elif isinstance(item, Span):
                indexed.append((item.start, len(axes), 1))
                axes.append(item.axis)
            else:
                lanes = self._lanes(item, len(indexed))
                indexed.append((as_tile(lanes.start), len(axes), lanes.step))
                axes.append(plain(len(lanes)))
        starts = tuple(
            _ranked(Tile(start.value, start.axes + (1,) * (len(axes) - gather_end)), axes)
            if start.axes
            else start.value
            for start, _, _ in indexed
        )
        return starts, tuple(run for _, run, _ in indexed), tuple(step for _, _, step in indexed), tuple(axes)

    def _lanes(self, item: slice, axis: int) -> range:
        size = self.sizes[axis]
        if not isinstance(size, int):
            hint = "Index it with a span from `tile.tiles` or `tile.span`, or make its dim with `static=True`."
            fail(f"axis {axis} of `{self.name}` has a run-time size, so a slice cannot make a tile of it", hint)
        return sliced_range(item, size)


def _ranked(tile: Tile, axes: Axes | list[Axis]) -> Value:
    """A scalar as it is, or a tile with the rank of the place."""
    return reshaped(tile.value, capacities(with_rank(tile.axes, len(axes)))) if tile.axes else tile.value


class Tensor(Place):
    """A tensor argument, or the part of one that `t.at[b, :, h]` names. Its axes are those still indexed by `:`."""

    members = (*Place.members, "at", "shape", "dtype", "ndim")

    def __repr__(self) -> str:
        return f"the tensor `{self.name}`"

    @property
    def shape(self) -> tuple[int | Tile, ...]:
        return tuple(size for size, item in zip(self.sizes, self.items) if isinstance(item, slice))

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def at(self) -> Locator:
        return Locator(self)


@dataclass(eq=False, repr=False)
class Locator(Traced):
    """`t.at`, before its subscript."""

    of: Tensor

    def __repr__(self) -> str:
        return f"`{self.of.name}.at` without a subscript"

    def __getitem__(self, subscript: Any) -> Place:
        whole = self.of
        given = [_index(item) for item in expand_subscript(subscript, whole.ndim, f"`{whole.name}`, a tensor")]
        items = []
        for fixed in whole.items:
            while isinstance(fixed, slice) and given[0] is None:
                items.append(given.pop(0))
            items.append(given.pop(0) if isinstance(fixed, slice) else fixed)
        items += given
        if all(is_whole(item) or (isinstance(item, Tile) and not item.axes) for item in items):
            return replace(whole, items=tuple(items))
        return Place(whole.name, whole.tensor, whole.sizes, tuple(items))


def _index(item: Any) -> Any:
    for bound in (item.start, item.stop) if isinstance(item, slice) else (item,):
        if isinstance(bound, int) and bound < 0:
            fail(f"the index {bound} is negative, and indices never wrap", "Count from the size: `x[N - 1]`.")
    if item is None or isinstance(item, (slice, Span)):
        return item
    index = as_tile(item) if isinstance(item, (Tile, Literal, int)) else None
    if index is None or not index.dtype.is_integer:
        hint = "Index with integers, spans, slices or integer tiles. To skip lanes, pass `mask=` to `t.at[...]`."
        fail(f"{describe(item)} cannot index a tensor", hint)
    return index.to(i64 if index.dtype.bits == 64 or index.dtype is u32 else i32)
