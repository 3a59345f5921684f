"""Rotary position embeddings."""

from __future__ import annotations

from functools import cache
from typing import Any

from tilec import tile
from tilec.ops.rows import (
    FLOATS,
    Appetite,
    checked,
    choose_tiling,
    count_rows,
    launch,
    locate,
    place,
    read,
    result,
    rows_of,
)
from tilec.tile import ArgumentError, In, Out, f32, i32, i64

P = tile.dims("P")
D, PAIRS = tile.dims("D PAIRS", static=True)
_PAIRS = Appetite(whole=1024, step=1024, each=8)


@tile.func
def _positions(positions, x, r):
    """The position of each of the rows `r` of `x`."""
    indices = (r.index,) if x.ndim <= 2 else locate(x, r)
    if positions is None:
        return indices[-1]
    subscript = ()
    for axis in tile.static_range(-positions.ndim, 0):
        subscript += (tile.minimum(indices[axis], positions.shape[axis] - 1),)
    return tile.broadcast_to(positions[subscript], r)


@cache
def _rope(rank: int, position_rank: int) -> Any:
    L = [tile.dims(f"axis{axis}") for axis in range(rank - 1)]
    Q = tuple(tile.dims(f"positions{axis}") for axis in range(position_rank))

    @tile.kernel
    def rope(
        x: In[(*L, D)],
        cos: In[P, PAIRS],
        sin: In[P, PAIRS],
        positions: In[Q] | None,
        out: Out[(*L, D)],
        *,
        interleaved,
        BACK,
        BR,
        BN,
    ):
        for r in tile.grid(tile.tiles(count_rows(x), BR)):
            for n in (tile.span(0, PAIRS, BN),) if PAIRS <= BN else tile.tiles(PAIRS, BN):
                if interleaved:
                    both = tile.span(2 * n.start, 2 * PAIRS, 2 * BN)
                    z = read(x, r, both).pad(0)
                    re, im = z[:, 0::2], z[:, 1::2]
                else:
                    re, im = read(x, r, n), read(x, r, n + PAIRS)
                at = _positions(positions, x, r)
                c, s = cos[at, n].to(f32), -sin[at, n].to(f32) if BACK else sin[at, n].to(f32)
                re, im = re * c - im * s, re * s + im * c
                if interleaved:
                    place(out, r, both).store(tile.concat((re[:, :, None], im[:, :, None]), 2).pad(0).reshape(BR, -1))
                else:
                    place(out, r, n).store(re)
                    place(out, r, n + PAIRS).store(im)
            if 2 * PAIRS < D:
                for n in tile.tiles(2 * PAIRS, D, BN):
                    place(out, r, n).store(place(x, r, n).load())

    return rope


def _turn(name: str, x: Any, cos: Any, sin: Any, positions: Any, interleaved: bool, out: Any, back: bool) -> Any:
    array, table = rows_of(name, x), checked("cos", cos, None, FLOATS).shape
    *leading, width = array.shape
    if len(table) != 2 or 2 * table[1] > width:
        raise ArgumentError(f"`cos` must be [positions, pairs], with at most {width // 2} pairs, not {table}")
    checked("sin", sin, table, FLOATS)
    given: tuple[int, ...] = ()
    if positions is not None:
        given = checked("positions", positions, None, (i32, i64)).shape
        if len(given) > len(leading) or any(a not in (1, b) for a, b in zip(given[::-1], leading[::-1])):
            raise ArgumentError(f"`positions` has the shape {given}, which does not broadcast to {tuple(leading)}")
    elif not leading or leading[-1] > table[0]:
        wanted = f"[..., length, head size] with a length of at most {table[0]}, the rows of `cos`"
        raise ArgumentError(f"without `positions`, `{name}` must be {wanted}, and it has the shape {array.shape}")
    out, tiling = result(out, x, array), choose_tiling((*leading, max(table[1], width - 2 * table[1])), _PAIRS)
    kernel = _rope(len(array.shape), len(given))
    launch(kernel, tiling, x, cos, sin, positions, out, interleaved=bool(interleaved), BACK=back)
    return out


def rope(x: Any, cos: Any, sin: Any, positions: Any = None, *, interleaved: bool = False, out: Any = None) -> Any:
    """Turns pairs of elements of each row of `x` through the angles of the row's position.

    `cos` and `sin` are tables of [positions, pairs]. Pair `i` is elements `i` and `i + pairs`, or `2 * i` and
    `2 * i + 1` if `interleaved`. Elements past the pairs are copied. `positions` is i32 or i64, and broadcasts to the
    leading axes of `x`. Without it, a row's position is its index on the last leading axis.
    """
    return _turn("x", x, cos, sin, positions, interleaved, out, back=False)


def rope_backward(
    grad: Any, cos: Any, sin: Any, positions: Any = None, *, interleaved: bool = False, out: Any = None
) -> Any:
    """The gradient of `x`, given that of `rope`'s result: the same turn, backwards."""
    return _turn("grad", grad, cos, sin, positions, interleaved, out, back=True)
