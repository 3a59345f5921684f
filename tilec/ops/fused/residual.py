"""A product added to the residual stream, with the statistics of the RMSNorm that follows."""

from __future__ import annotations

from math import prod
from typing import Any

from tilec import tile
from tilec.ops.flattening import flattened, flattened_out
from tilec.ops.fused.linear import Block, M, N, checked_layer, choose_tiling, lanes
from tilec.ops.norms import add_shares
from tilec.ops.rows import FLOATS, checked, optional, result, results, rows_of
from tilec.tile import In, Out, f32

P, R = tile.dims("P R")
_FEW_ROWS = 128
_PROGRAMS = 8 * 132  # of the backward pass. It is fixed, so that the order of a sum depends on the shape alone.


def _part_width(rows: Any) -> int:
    """Few rows need narrow tiles to occupy the chip, and many rows want few parts for the next block to add."""
    return 64 if rows <= _FEW_ROWS else 128


def count_parts(rows: Any, columns: Any) -> Any:
    """The length of the last axis of `squares`."""
    return (columns + _part_width(rows) - 1) // _part_width(rows)


@tile.func
def _residual(products, m, n, reads, writes, eps):
    (residual, norm_weight), (total, weighted, squares) = reads, writes
    z = (products[0] + residual[m, n].to(f32)).to(total.dtype)
    total[m, n] = z
    if norm_weight is not None:
        z = z.to(f32)  # as it was stored, so that the backward pass sees the same rows
        weighted[m, n] = z * norm_weight[n].to(f32)
        squares[m, n.start // n.size] = (z * z).sum(1) * (1 / total.shape[1]) + eps / squares.shape[1]


RESIDUAL = Block(
    _residual,
    {"residual": In[M, N], "norm_weight": In[N] | None},
    {"out": Out[M, N], "out_weighted": Out[M, N] | None, "out_squares": Out[M, P, f32] | None},
    f32,
)


def linear_residual(
    x: Any, w: Any, residual: Any, norm_weight: Any = None, *, eps: float = 1e-6, out: Any = None
) -> Any:
    """`total = x @ w.T + residual`, in the dtype of `residual`.

    With `norm_weight`, the result is `(total, weighted, squares)`. `weighted` is `total * norm_weight`, and a row of
    `squares` adds up to `mean(total * total) + eps`. Given both, a block works on `rms_norm(total, norm_weight)`.
    """
    array, columns = checked_layer(x, w)
    leading, rows = array.shape[:-1], prod(array.shape[:-1])
    stream = checked("residual", residual, (*leading, columns), FLOATS)
    if optional("norm_weight", norm_weight, (columns,)):
        parts = stream._replace(shape=(*leading, count_parts(rows, columns)), dtype=f32)
        made = results(out, x, stream, stream._replace(dtype=array.dtype), parts)
        checked("out[2]", made[2], None, (f32,))
    else:
        made = result(out, x, stream), None, None
    writes, x, strip = tuple(map(flattened_out, made)), flattened(x), _part_width(rows)
    reads = flattened(residual), norm_weight
    RESIDUAL.multiply(x, w, None, *reads, *writes, number=eps, tiling=choose_tiling(x, columns, strip), strip=strip)
    return made[0] if norm_weight is None else made


@tile.kernel
def _gather_gradients(
    grad: In[M, N] | None,
    grad_weighted: In[M, N] | None,
    grad_squares: In[M, P] | None,
    total: In[M, N],
    norm_weight: In[N],
    out: Out[M, N],
    weight_shares: Out[R, N, f32],
    *,
    PART,
    BM=16,
    BN=256,
):
    for share, j in tile.grid(R, tile.cdiv(N, BN)):
        n, of_weight = lanes(j * BN, BN), tile.zeros((BM, BN), f32)
        weight = norm_weight[n].to(f32)
        for first in range(share * BM, M, R * BM):
            m = lanes(first, BM)
            z, d = total[m, n].to(f32), tile.zeros((m, n), f32) if grad is None else grad[m, n].to(f32)
            if grad_weighted is not None:
                g = grad_weighted[m, n].to(f32)
                d, of_weight = d + g * weight, of_weight + (g * z).pad(0)
            if grad_squares is not None:
                d += z * (grad_squares[m, n.index // PART].to(f32) * (2 / N))
            out[m, n] = d
        weight_shares[share, n] = of_weight.sum(0)


@tile.op
def _gradients(
    grad: In[M, N] | None,
    grad_weighted: In[M, N] | None,
    grad_squares: In[M, P] | None,
    total: In[M, N],
    norm_weight: In[N],
    out: Out[M, N],
    out_weight: Out[N],
):
    shares = tile.scratch((min(max(_PROGRAMS // max(tile.cdiv(N, 256), 1), 1), tile.cdiv(M, 16)), N), f32)
    _gather_gradients(grad, grad_weighted, grad_squares, total, norm_weight, out, shares, PART=_part_width(M))
    add_shares(shares, out_weight)


def linear_residual_backward(
    grad: Any, grad_weighted: Any, grad_squares: Any, total: Any, norm_weight: Any, *, out: Any = None
) -> Any:
    """The gradients of the product and of `norm_weight`, given those of the three results, of which any may be None.

    The first is also that of `residual`.
    """
    array = rows_of("total", total)
    *leading, columns = array.shape
    optional("grad", grad, array.shape)
    optional("grad_weighted", grad_weighted, array.shape)
    optional("grad_squares", grad_squares, (*leading, count_parts(prod(leading), columns)))
    out = results(out, total, array, checked("norm_weight", norm_weight, (columns,), FLOATS))
    writes = flattened_out(out[0]), out[1]
    _gradients(*map(flattened, (grad, grad_weighted, grad_squares, total)), norm_weight, *writes)
    return out
