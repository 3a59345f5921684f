"""The output projection with its cross-entropy, in which the logits are never stored."""

from __future__ import annotations

from math import inf, nan
from typing import Any

from tilec import tile
from tilec.ops.flattening import flattened, flattened_out
from tilec.ops.fused.linear import (
    PARTS,
    STRIPS,
    Block,
    K,
    M,
    N,
    checked_operands,
    checked_squares,
    choose_tiling,
    lanes,
    row_scale,
)
from tilec.ops.fused.residual import RESIDUAL
from tilec.ops.products import tunable_matmul
from tilec.ops.rows import FLOATS, checked, result, results
from tilec.tile import In, Out, f32, i32, i64

_LOG2_E = 1.4426950408889634
_CHUNK = 33 * 256  # classes. With 132 processors, this many make whole waves of tiles.
_CHUNK_ELEMENTS = 2**27 + 2**23  # of the logits' gradient at once, unless one `_CHUNK` has more


@tile.func
def _lane(label, n):
    """Where each row's label lies in the strip `n`, or -1 if it is before it, and `n.size` if after."""
    return tile.clip(label - n.start, -1, n.size).to(i32)


@tile.func
def _exp_less(z, base):
    """`exp(z - base)`, with one multiply-add for each element."""
    return tile.exp2(z * _LOG2_E - base * _LOG2_E)


@tile.func
def _loss(products, m, n, reads, writes, classes):
    (z,), (parts,) = products, writes
    z = tile.where(tile.arange(n.size)[None, :] < _lane(classes, n), z, -inf)
    top = z.max(1)
    base = tile.where(top == -inf, 0.0, top)
    parts[m, n.start // n.size] = base + tile.log(_exp_less(z, base[:, None]).sum(1))


@tile.func
def _loss_backward(products, m, n, reads, writes, first):
    (z,), (target, lse, weight), (out,) = products, reads, writes
    p = _exp_less(z, lse[m][:, None])
    hit = tile.arange(n.size)[None, :] == _lane(target[m] - first, n)[:, None]
    out[m, n] = tile.where(hit, p - 1, p) * weight[m][:, None]


LOSS = Block(_loss, {}, {"parts": Out[M, STRIPS, f32]})
LOSS_BACKWARD = Block(_loss_backward, {"target": In[M], "lse": In[M, f32], "weight": In[M, f32]}, {"out": Out[M, N]})


@tile.kernel
def _finish_loss(
    parts: In[M, STRIPS, f32],
    x: In[M, K],
    w: In[N, K],
    target: In[M],
    squares: In[M, PARTS, f32] | None,
    out: Out[M],
    lse: Out[M] | None,
    ignore_index: i64,
):
    """The target's logit is made again here, which costs less than looking for it in every tile."""
    for row in tile.grid(M):
        label, terms = target[row], tile.zeros((4096,), f32)
        for k in tile.tiles(K, 4096):
            terms += (x[row, k].to(f32) * w[label, k].to(f32)).pad(0)
        chosen = terms.sum() * (1.0 if squares is None else row_scale(squares, lanes(row, 1)).sum())
        top, base, total = -inf, 0.0, 0.0
        for strips in tile.tiles(STRIPS, 1024):
            z = parts[row, strips]
            new = tile.maximum(top, z.max())
            base = tile.where(new == -inf, 0.0, new)
            top, total = new, total * tile.exp(top - base) + tile.exp(z - base).sum()
        loss = tile.maximum(tile.log(total) + (base - chosen), 0.0)
        out[row] = tile.where(label == ignore_index, 0.0, tile.where((label >= 0) & (label < N), loss, nan))
        if lse is not None:
            lse[row] = base + tile.log(total)


@tile.op
def _losses(
    x: In[M, K],
    w: In[N, K],
    target: In[M],
    squares: In[M, PARTS, f32] | None,
    out: Out[M],
    lse: Out[M] | None,
    ignore_index: i64,
):
    tiling = choose_tiling(x, N, 64)
    parts = tile.scratch((M, tile.cdiv(N, tiling.bn)), f32)
    LOSS.multiply(x, w, squares, parts, number=N, tiling=tiling, strip=tiling.bn)
    _finish_loss(parts, x, w, target, squares, out, lse, ignore_index)


def linear_cross_entropy(
    x: Any,
    w: Any,
    target: Any,
    *,
    squares: Any = None,
    ignore_index: int = -100,
    return_lse: bool = False,
    out: Any = None,
) -> Any:
    """`cross_entropy(x @ w.T, target)`, whose logits are first divided by `sqrt(squares.sum(-1))`.

    They stay in f32, and in registers. With `return_lse`, the result is a pair, whose second the backward pass needs.
    """
    leading = checked_operands(x, w)[0].shape[:-1]
    losses = checked("target", target, leading, (i32, i64))._replace(dtype=f32)
    checked_squares(squares, leading)
    out, lse = results(out, x, losses, losses) if return_lse else (result(out, x, losses), None)
    writes = flattened_out(out, 0), flattened_out(lse, 0)
    _losses(flattened(x), w, flattened(target, 0), flattened(squares), *writes, ignore_index)
    return (out, lse) if return_lse else out


@tile.kernel
def _weigh_rows(
    grad: In[M], target: In[M], squares: In[M, PARTS, f32] | None, out: Out[M, f32], classes: i64, ignore_index: i64
):
    """What multiplies each row of `softmax - one_hot` to give the gradient of the product."""
    for m in tile.grid(tile.tiles(M, 32)):
        label = target[m][:, None]
        weight = grad[m][:, None].to(f32) * (1.0 if squares is None else row_scale(squares, m))
        weight = tile.where((label >= 0) & (label < classes), weight, nan)
        out[m, None] = tile.where(label == ignore_index, 0.0, weight)


@tile.kernel
def _finish_gradients(
    total: In[M, K, f32],
    x: In[M, K],
    squares: In[M, PARTS, f32] | None,
    out: Out[M, K],
    out_squares: Out[M, PARTS] | None,
):
    for m in tile.grid(tile.tiles(M, 2)):
        dots = tile.zeros((m, 1024), f32)
        for k in tile.tiles(K, 1024):
            if squares is not None:
                dots += (total[m, k] * x[m, k].to(f32)).pad(0, axis=1)
            out[m, k] = total[m, k]
        if squares is not None:
            scale = row_scale(squares, m)
            for p in tile.tiles(PARTS, min(PARTS, 128)):
                out_squares[m, p] = -0.5 * scale * scale * dots.sum(1, keepdims=True)


@tile.op
def _gradients(
    grad: In[M],
    x: In[M, K],
    w: In[N, K],
    target: In[M],
    lse: In[M, f32],
    squares: In[M, PARTS, f32] | None,
    out_x: Out[M, K],
    out_w: Out[N, K],
    out_squares: Out[M, PARTS] | None,
    ignore_index: i64,
):
    """A chunk of classes at a time. Each gives its own rows of the weights' gradient, and a term of that of `x`."""
    chunk = max(_CHUNK_ELEMENTS // max(M * _CHUNK, 1), 1) * _CHUNK
    weight, buffer = tile.scratch(M, f32), tile.scratch((M, min(chunk, tile.cdiv(N, 64) * 64)), x.dtype)
    total, spare = tile.scratch((M, K), f32, zeroed=N == 0), tile.scratch((M, K * (chunk < N)), f32)
    _weigh_rows(grad, target, squares, weight, N, ignore_index)
    for first in range(0, N, chunk):
        count = min(chunk, N - first)
        rows, product = w[first : first + count], buffer[:, :count]
        tiling = choose_tiling(x, count, 64)
        LOSS_BACKWARD.multiply(
            x, rows, squares, target, lse, weight, product, number=first, tiling=tiling, strip=tiling.bn
        )
        tunable_matmul(product.T, x, out_w[first : first + count])
        if first == 0:
            tunable_matmul(product, rows, total)
        else:
            tiling = choose_tiling(product, K, 64)
            RESIDUAL.multiply(product, rows.T, None, total, None, spare, None, None, tiling=tiling, strip=64)
            total, spare = spare, total
    _finish_gradients(total, x, squares, out_x, out_squares)


def linear_cross_entropy_backward(
    grad: Any, x: Any, w: Any, target: Any, lse: Any, *, squares: Any = None, ignore_index: int = -100, out: Any = None
) -> Any:
    """The gradients of `x`, `w` and `squares` (None if it is), given that of each row's loss."""
    array = checked_operands(x, w)[0]
    leading = array.shape[:-1]
    checked("grad", grad, leading, FLOATS)
    checked("target", target, leading, (i32, i64))
    checked("lse", lse, leading, (f32,))
    out = results(out, x, array, checked("w", w, None, FLOATS), checked_squares(squares, leading))
    reads = flattened(grad, 0), flattened(x), w, flattened(target, 0), flattened(lse, 0), flattened(squares)
    _gradients(*reads, flattened_out(out[0]), out[1], flattened_out(out[2]), ignore_index)
    return out
