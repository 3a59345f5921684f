"""The gate and up projections with their activation, and its backward pass under the down projection's."""

from __future__ import annotations

from typing import Any

from tilec import tile
from tilec.ops.flattening import flattened, flattened_out, reshaped
from tilec.ops.fused.linear import (
    PARTS,
    STRIPS,
    Block,
    K,
    M,
    N,
    checked_layer,
    checked_squares,
    choose_tiling,
    square_gradients,
)
from tilec.ops.rows import FLOATS, checked, result, results, rows_of
from tilec.tile import ArgumentError, In, Out, f32

_NARROWEST = 64  # columns of each half


@tile.func
def _swiglu(products, m, n, reads, writes, _):
    (gate, up), (y, gate_up) = products, writes
    if gate_up is not None:
        gate_up[m, 0, n] = gate
        gate_up[m, 1, n] = up
    y[m, n] = gate * tile.sigmoid(gate) * up


@tile.func
def _swiglu_backward(products, m, n, reads, writes, _):
    (d,), (gate_up,), (out, dots) = products, reads, writes
    g, u = gate_up[m, 0, n].to(f32), gate_up[m, 1, n].to(f32)
    s = tile.sigmoid(g)
    common = d * s * u
    dg, du = common + common * (g - g * s), d * s * g
    if dots is not None:
        dots[m, n.start // n.size] = (dg * g).sum(1) + (du * u).sum(1)
    out[m, 0, n] = dg
    out[m, 1, n] = du


SWIGLU = Block(_swiglu, {}, {"out": Out[M, N], "out_gate_up": Out[M, 2, N] | None}, halves=2)
SWIGLU_BACKWARD = Block(
    _swiglu_backward, {"gate_up": In[M, 2, N]}, {"out": Out[M, 2, N], "dots": Out[M, STRIPS, f32] | None}
)


def _halved(flat: Any) -> Any:
    return None if flat is None else reshaped(flat, (flat.shape[0], 2, flat.shape[1] // 2))


def linear_swiglu(x: Any, w: Any, *, squares: Any = None, keep: bool = False, out: Any = None) -> Any:
    """`swiglu(gate, up)` of the two halves of `x @ w.T`, whose rows are first divided by `sqrt(squares.sum(-1))`.

    With `keep`, the result is a pair whose second array holds both halves, for the backward pass.
    """
    array, columns = checked_layer(x, w)
    if columns % 2:
        raise ArgumentError(f"`w` holds the gate's rows and then as many of the up projection's, and it has {columns}")
    leading = array.shape[:-1]
    checked_squares(squares, leading)
    gated, both = (array._replace(shape=(*leading, width)) for width in (columns // 2, columns))
    y, gate_up = results(out, x, gated, both) if keep else (result(out, x, gated), None)
    writes, x = (flattened_out(y), _halved(flattened_out(gate_up))), flattened(x)
    tiling = choose_tiling(x, columns, 2 * _NARROWEST)
    SWIGLU.multiply(x, w, flattened(squares), *writes, tiling=tiling, strip=tiling.bn // 2)
    return (y, gate_up) if keep else y


@tile.op
def _gradients(
    grad: In[M, K],
    gate_up: In[M, 2, N],
    w_down: In[K, N] | None,
    squares: In[M, PARTS, f32] | None,
    out: Out[M, 2, N],
    out_squares: Out[M, PARTS] | None,
):
    tiling = None if w_down is None else choose_tiling(grad, N, _NARROWEST)
    strip = 256 if tiling is None else _NARROWEST
    dots = None if squares is None else tile.scratch((M, tile.cdiv(N, strip)), f32)
    if tiling is None:
        SWIGLU_BACKWARD.finish(grad, squares, (gate_up,), (out, dots), strip)
    else:
        SWIGLU_BACKWARD.multiply(grad, w_down.T, squares, gate_up, out, dots, tiling=tiling, strip=strip)
    if squares is not None:
        square_gradients(dots, squares, out_squares)


def linear_swiglu_backward(grad: Any, gate_up: Any, *, w_down: Any = None, squares: Any = None, out: Any = None) -> Any:
    """The gradients of `x @ w.T` and of `squares` (None if it is), given that of `y = linear_swiglu(x, w)`.

    With `w_down`, `grad` is that of `y @ w_down.T` instead, and the gradient of `y` is never stored.
    """
    array = rows_of("gate_up", gate_up)
    leading, columns = array.shape[:-1], array.shape[-1]
    if columns % 2:
        raise ArgumentError(f"`gate_up` has two halves, and it has the shape {array.shape}")
    if w_down is None:
        checked("grad", grad, (*leading, columns // 2), FLOATS)
    else:
        down = checked("w_down", w_down, None, FLOATS)
        if len(down.shape) != 2 or down.shape[1] != columns // 2:
            raise ArgumentError(f"`w_down` must have the shape [width, {columns // 2}], not {down.shape}")
        checked("grad", grad, (*leading, down.shape[0]), (down.dtype,))
    out = results(out, gate_up, array, checked_squares(squares, leading))
    writes = _halved(flattened_out(out[0])), flattened_out(out[1])
    _gradients(flattened(grad), _halved(flattened(gate_up)), w_down, flattened(squares), *writes)
    return out
