"""What the row kernels share: rows of arrays of any rank, the choice of tile, and checks of arguments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, wraps
from math import prod
from typing import Any, NamedTuple

from tilec import tile
from tilec.dtypes import DType
from tilec.runtime.arrays import Array
from tilec.runtime.frameworks import allocate, describe
from tilec.tile import ArgumentError, bf16, f16, f32

FLOATS = (f16, bf16, f32)
MOST_AXES, MOST_ROWS = 8, 2**31 - 1
_FEWEST_WARPS = 4  # narrow rows share a program until they occupy this many
_WARP_ACCESS = 256  # 16-bit elements in one 16-byte access by each lane


@tile.func
def count_rows(t):
    """The product of all sizes but the last."""
    count = 1
    for axis in tile.static_range(t.ndim - 1):
        count *= t.shape[axis]
    return count


@tile.func
def locate(t, r):
    """An index for each leading axis of `t`, for the rows in span `r`. Rows past the last are out of range."""
    if t.ndim == 1:
        return (None,)
    if t.ndim == 2:
        return (r,)
    indices, number = (), tile.clip(r.index, 0, MOST_ROWS)  # which lets the divisions be of 32 bits
    for axis in tile.static_range(t.ndim - 2, 0, -1):
        indices, number = (number % t.shape[axis], *indices), number // t.shape[axis]
    return (number, *indices)


@tile.func
def place(t, r, n):
    """Columns `n` of rows `r`, with rows counted through all the leading axes."""
    return t.at[(*locate(t, r), n)]


@tile.func
def read(t, r, n, fill=0):
    return place(t, r, n).load(fill=fill).to(f32)


@tile.func
def columns(width, size, whole):
    """Spans that cover a row. All their lanes are live, so what lies past the row's end is a load's `fill`.

    A `whole` row is one span, and the loop over it is unrolled. The compiler then merges what two such loops repeat,
    so a kernel written in two passes reads the row once.
    """
    return (tile.span(0, size, size),) if whole else tile.tiles(tile.cdiv(width, size) * size, size)


def for_each_rank(define: Callable[..., Any]) -> Callable[[int], Any]:
    """Turns a function from the dims of the leading axes to a kernel into a function of the arrays' rank."""

    @cache
    @wraps(define)
    def kernel(rank: int) -> Any:
        return define(*(tile.dims(f"axis{axis}") for axis in range(rank - 1)))

    return kernel


class Tiling(NamedTuple):
    rows: int
    columns: int
    warps: int


class Appetite(NamedTuple):
    """How a kernel likes its rows."""

    whole: int  # the widest row that it keeps in registers
    step: int  # the columns that it takes at a time from a wider one
    each: int  # elements for a thread
    warps: int = 32  # at most


def choose_tiling(shape: tuple[int, ...], appetite: Appetite) -> Tiling:
    return _tiling(shape[-1], len(shape) > 1, appetite)


@lru_cache(maxsize=1024)
def _tiling(width: int, many: bool, appetite: Appetite) -> Tiling:
    """Widths are rounded up, to at most four sizes for each power of two, so that near ones share compiled code."""
    width = width if width <= appetite.whole else appetite.step
    power = 1 << max(width - 1, 0).bit_length()
    unit = max(power // 8, min(power, _WARP_ACCESS))
    width = -(-max(width, 1) // unit) * unit
    if many and (rows := _FEWEST_WARPS * 32 * appetite.each // power) > 1:
        return Tiling(rows, width, _FEWEST_WARPS)
    accesses, wanted = width // _WARP_ACCESS, min(max(width // (32 * appetite.each), 1), appetite.warps)
    return Tiling(1, width, max(warps for warps in range(1, wanted + 1) if accesses % warps == 0))


@cache
def _with_warps(kernel: Any, warps: int) -> Any:
    return kernel.with_options(warps=warps)


def launch(kernel: Any, tiling: Tiling, *arguments: Any, **constants: Any) -> None:
    _with_warps(kernel, tiling.warps)(*arguments, BR=tiling.rows, BN=tiling.columns, **constants)


def rows_of(name: str, source: Any) -> Array:
    """Checks the array that gives an operation its shape and dtype."""
    array = checked(name, source, None, FLOATS)
    if not 1 <= len(array.shape) <= MOST_AXES:
        raise ArgumentError(f"`{name}` must have from 1 to {MOST_AXES} axes, and has the shape {array.shape}")
    if prod(array.shape[:-1]) > MOST_ROWS:
        raise ArgumentError(f"`{name}` has the shape {array.shape}, which is more than 2^31 - 1 rows")
    return array


def checked(name: str, source: Any, shape: tuple[int, ...] | None, dtypes: Sequence[DType]) -> Array:
    array = describe(name, source)
    if array.dtype not in dtypes:
        raise ArgumentError(f"`{name}` must be {' or '.join(map(str, dtypes))}, not {array.dtype}")
    if shape is not None and array.shape != shape:
        raise ArgumentError(f"`{name}` must have the shape {shape}, not {array.shape}")
    return array


def optional(name: str, source: Any, shape: tuple[int, ...], dtypes: Sequence[DType] = FLOATS) -> Array | None:
    return None if source is None else checked(name, source, shape, dtypes)


def result(out: Any, beside: Any, like: Array, name: str = "out") -> Any:
    """`out`, which may be of any float dtype, or else a new array."""
    if out is None:
        return allocate(beside, like.shape, like.dtype)
    checked(name, out, like.shape, FLOATS)
    return out


def results(out: Any, beside: Any, *likes: Array | None) -> tuple[Any, ...]:
    """Several results. `out` may give any of them, and a result that is like None is None."""
    out = (None,) * len(likes) if out is None else out
    if not isinstance(out, tuple | list) or len(out) != len(likes):
        raise ArgumentError(f"this call has {len(likes)} results, so `out` must be a tuple of as many arrays or Nones")
    for i, (given, like) in enumerate(zip(out, likes)):
        if like is None and given is not None:
            raise ArgumentError(f"`out[{i}]` must be None, since it is the gradient of an argument that is None")
    return tuple(like and result(given, beside, like, f"out[{i}]") for i, (given, like) in enumerate(zip(out, likes)))
