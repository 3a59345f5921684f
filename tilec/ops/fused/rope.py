"""The QKV projection, with the rotation of its query and key heads."""

from __future__ import annotations

from math import prod
from typing import Any

from tilec import tile
from tilec.ops import rows
from tilec.ops.flattening import flattened, flattened_out, reshaped
from tilec.ops.fused.linear import PARTS, Block, M, checked_layer, checked_squares, choose_tiling, lanes, row_scale
from tilec.ops.rows import FLOATS, checked
from tilec.ops.weights import Quantized
from tilec.tile import ArgumentError, In, Out, f32, i32, i64

H, G, P, Q = tile.dims("H G P Q")
D, PAIRS = tile.dims("D PAIRS", static=True)
_WIDEST_HEAD = 256


@tile.func
def _turned(z, c, s):
    """Element `i` of each row is paired with element `i + pairs`."""
    pairs = c.shape[-1]
    re, im = z[:, :pairs], z[:, pairs : 2 * pairs]
    parts = re * c - im * s, re * s + im * c
    return tile.concat(parts if 2 * pairs == z.shape[1] else (*parts, z[:, 2 * pairs :]), 1)


@tile.func
def _position(positions, row, length):
    """Positions repeat every `length` rows."""
    return row % length if positions is None else positions[row % length]


@tile.func
def _store_head(z, m, n, at, cos, sin, writes):
    q, k, v = writes
    head, heads, kv_heads = n.start // n.size, q.shape[1], k.shape[1]
    c, s = cos[at, :].pad(0), sin[at, :].pad(0)
    if head < heads + kv_heads:
        turned = _turned(z.pad(0), c.to(f32), s.to(f32))
        if head < heads:
            q[m, head, :] = turned
        else:
            k[m, head - heads, :] = turned
    else:
        v[m, head - heads - kv_heads, :] = z


@tile.func
def _rope(products, m, n, reads, writes, length):
    cos, sin, positions = reads
    _store_head(products[0], m, n, _position(positions, m.index, length), cos, sin, writes)


@tile.func
def _rope_in_order(products, m, n, reads, writes, length):
    """Where no tile holds rows of two sequences, its angles are a box of the tables."""
    _store_head(products[0], m, n, lanes(m.start % length, m.size), *reads, writes)


_TABLES = {"cos": In[P, PAIRS], "sin": In[P, PAIRS]}
_HEADS = {"out_q": Out[M, H, D], "out_k": Out[M, G, D], "out_v": Out[M, G, D]}
ROPE = Block(_rope, {**_TABLES, "positions": In[Q] | None}, _HEADS)
ROPE_IN_ORDER = Block(_rope_in_order, _TABLES, _HEADS)


def _checked_angles(cos: Any, sin: Any, positions: Any, leading: tuple[int, ...], head_size: int) -> int:
    """Gives the number of rows after which positions repeat."""
    table = checked("cos", cos, None, FLOATS).shape
    if not 2 <= head_size <= _WIDEST_HEAD:
        raise ArgumentError(f"the head size must be from 2 to {_WIDEST_HEAD}, not {head_size}")
    if len(table) != 2 or not 1 <= table[1] <= head_size // 2:
        raise ArgumentError(f"`cos` must be [positions, pairs], with 1 to {head_size // 2} pairs, not {table}")
    checked("sin", sin, table, FLOATS)
    if positions is None:
        if not leading or leading[-1] > table[0]:
            wanted = f"[..., length] with a length of at most {table[0]}, the rows of `cos`"
            raise ArgumentError(f"without `positions`, the tokens' axes must be {wanted}, and they are {leading}")
        return leading[-1]
    given = checked("positions", positions, None, (i32, i64)).shape
    padded = (1,) * (len(leading) - len(given)) + given
    if padded not in [(1,) * axis + leading[axis:] for axis in range(len(leading) + 1)]:
        raise ArgumentError(f"`positions` must have the shape {leading}, or its last axes, and not {given}")
    return prod(given)


def linear_rope(
    x: Any,
    w: Any,
    cos: Any,
    sin: Any,
    positions: Any = None,
    *,
    heads: int,
    kv_heads: int | None = None,
    squares: Any = None,
    out: Any = None,
) -> Any:
    """`x @ w.T` as `(q, k, v)`, each `[..., its heads, head size]`, with `q` and `k` turned as `rope` turns them.

    The product's rows are first divided by `sqrt(squares.sum(-1))`. Without `positions`, a row's position is its index
    on the last leading axis of `x`.
    """
    array, columns = checked_layer(x, w)
    leading, kv_heads = array.shape[:-1], heads if kv_heads is None else kv_heads
    if not all(type(count) is int and count > 0 for count in (heads, kv_heads)):
        raise ArgumentError(f"`heads` and `kv_heads` must be positive ints, not {heads!r} and {kv_heads!r}")
    size, left = divmod(columns, heads + 2 * kv_heads)
    if left:
        raise ArgumentError(f"the {columns} rows of `w` are not {heads} + 2 * {kv_heads} heads of one size")
    length = _checked_angles(cos, sin, positions, leading, size)
    checked_squares(squares, leading)
    out = rows.results(out, x, *(array._replace(shape=(*leading, n, size)) for n in (heads, kv_heads, kv_heads)))
    writes, x = tuple(flattened_out(each, 2) for each in out), flattened(x)
    tiling = choose_tiling(x, columns, size)
    # Where K is split or `w` is quantised, the epilogue's tiles have another height.
    apart = tiling.splits == 1 and not isinstance(w, Quantized) and length % tiling.bm == 0
    in_order = positions is None and (length == prod(leading) or apart)
    block, reads = (ROPE_IN_ORDER, (cos, sin)) if in_order else (ROPE, (cos, sin, flattened(positions, 0)))
    block.multiply(x, w, flattened(squares), *reads, *writes, number=length, tiling=tiling, strip=size)
    return out


@tile.kernel
def _turn_back(
    grad_q: In[M, H, D],
    grad_k: In[M, G, D],
    grad_v: In[M, G, D],
    cos: In[P, PAIRS],
    sin: In[P, PAIRS],
    positions: In[Q] | None,
    squares: In[M, PARTS, f32] | None,
    q: In[M, H, D] | None,
    k: In[M, G, D] | None,
    v: In[M, G, D] | None,
    out: Out[M, H + 2 * G, D],
    out_squares: Out[M, PARTS] | None,
    length: i64,
    *,
    BH=8,
):
    for row in tile.grid(M):
        at = _position(positions, row, length)
        scale = 1.0 if squares is None else row_scale(squares, lanes(row, 1)).sum()
        c, s, dots = cos[at, :].to(f32) * scale, sin[at, :].to(f32) * scale, tile.zeros((BH, PAIRS), f32)
        for grad, result, first in (grad_q, q, 0), (grad_k, k, H):
            for h in tile.tiles(grad.shape[1], BH):
                a, b = grad[row, h, :PAIRS].to(f32), grad[row, h, PAIRS : 2 * PAIRS].to(f32)
                if squares is not None:
                    re, im = result[row, h, :PAIRS].to(f32), result[row, h, PAIRS : 2 * PAIRS].to(f32)
                    dots += (a * re + b * im).pad(0)
                out[row, h + first, :PAIRS] = a * c + b * s
                out[row, h + first, PAIRS : 2 * PAIRS] = b * c - a * s
        total = dots.sum() + _pass_back(grad_v, v, out, row, H + G, 0, scale, BH)
        if 2 * PAIRS < D:
            total += _pass_back(grad_q, q, out, row, 0, 2 * PAIRS, scale, BH)
            total += _pass_back(grad_k, k, out, row, H, 2 * PAIRS, scale, BH)
        if squares is not None:
            for p in tile.tiles(PARTS, min(PARTS, 128)):
                out_squares[row, p] = -0.5 * scale * scale * total


@tile.func
def _pass_back(grad, result, out, row, first, start, scale, step):
    """For the elements from `start` on, which were not turned. Gives the sum of their products with their gradients."""
    dots = tile.zeros((step, grad.shape[2] - start), f32)
    for h in tile.tiles(grad.shape[1], step):
        d = grad[row, h, start:].to(f32)
        if result is not None:
            dots += (d * result[row, h, start:].to(f32)).pad(0)
        out[row, h + first, start:] = d * scale
    return dots.sum()


def linear_rope_backward(
    grad_q: Any,
    grad_k: Any,
    grad_v: Any,
    cos: Any,
    sin: Any,
    positions: Any = None,
    *,
    squares: Any = None,
    results: Any = None,
    out: Any = None,
) -> Any:
    """The gradients of `x @ w.T` and of `squares` (None if it is), given those of `linear_rope`'s results.

    With `squares`, it also needs the `results` themselves.
    """
    array, keys = checked("grad_q", grad_q, None, FLOATS), checked("grad_k", grad_k, None, FLOATS).shape
    if min(len(array.shape), len(keys)) < 2 or (*keys[:-2], keys[-1]) != (*array.shape[:-2], array.shape[-1]):
        raise ArgumentError(f"`grad_q` and `grad_k` must be [..., heads, head size], not {array.shape} and {keys}")
    checked("grad_v", grad_v, keys, FLOATS)
    leading, heads, size = array.shape[:-2], array.shape[-2] + 2 * keys[-2], keys[-1]
    length, parts = _checked_angles(cos, sin, positions, leading, size), checked_squares(squares, leading)
    if parts is None:
        results = None, None, None
    elif not isinstance(results, tuple | list) or len(results) != 3:
        raise ArgumentError("with `squares`, `results` must be the `(q, k, v)` that `linear_rope` returned")
    for i, shape in enumerate((array.shape, keys, keys) if parts else ()):
        checked(f"results[{i}]", results[i], shape, FLOATS)
    out = rows.results(out, grad_q, array._replace(shape=(*leading, heads * size)), parts)
    writes = reshaped(flattened_out(out[0]), (prod(leading), heads, size)), flattened_out(out[1])
    grads, kept = ([flattened(each, 2) for each in three] for three in ((grad_q, grad_k, grad_v), results))
    _turn_back(*grads, cos, sin, flattened(positions, 0), flattened(squares), *kept, *writes, length)
    return out
