"""Softmax and cross-entropy over the last axis."""

from __future__ import annotations

from math import inf, nan
from typing import Any

from tilec import tile
from tilec.ops.rows import (
    FLOATS,
    Appetite,
    checked,
    choose_tiling,
    columns,
    count_rows,
    for_each_rank,
    launch,
    locate,
    optional,
    place,
    read,
    result,
    results,
    rows_of,
)
from tilec.tile import In, Out, f32, i32, i64

W = tile.dims("W")
_SOFTMAX = Appetite(whole=32768, step=16384, each=32)
_SOFTMAX_BACKWARD = Appetite(whole=16384, step=16384, each=16, warps=16)
_LOSS = Appetite(whole=8192, step=8192, each=32)
_LOSS_BACKWARD = Appetite(whole=16384, step=16384, each=32)
_STREAM = Appetite(whole=2048, step=2048, each=16)


@tile.func
def _denominator(x, r, size, whole):
    """Each row's largest value, or 0 if that is -inf, and the sum of `exp(x - that)`."""
    top, base, total = tile.full((r, 1), -inf, f32), tile.zeros((r, 1), f32), tile.zeros((r, 1), f32)
    for n in columns(x.shape[-1], size, whole):
        z = read(x, r, n, -inf)
        new = tile.maximum(top, z.max(1, keepdims=True))
        base = tile.where(new == -inf, 0.0, new)
        top, total = new, total * tile.exp(top - base) + tile.exp(z - base).sum(1, keepdims=True)
    return base, total


@tile.func
def _reciprocal(total):
    return tile.where(total == 0, 0.0, 1 / total)


@for_each_rank
def _softmax(*L):
    @tile.kernel
    def softmax(x: In[(*L, W)], out: Out[(*L, W)], *, BR, BN, WHOLE):
        for r in tile.grid(tile.tiles(count_rows(x), BR)):
            base, total = _denominator(x, r, BN, WHOLE)
            for n in columns(W, BN, WHOLE):
                place(out, r, n).store(tile.exp(read(x, r, n, -inf) - base) * _reciprocal(total))

    return softmax


def softmax(x: Any, *, out: Any = None) -> Any:
    """`exp(x) / sum(exp(x))` over the last axis. A row that is all -inf gives zeros."""
    array = rows_of("x", x)
    out, tiling = result(out, x, array), choose_tiling(array.shape, _SOFTMAX)
    launch(_softmax(len(array.shape)), tiling, x, out, WHOLE=array.shape[-1] <= tiling.columns)
    return out


@for_each_rank
def _softmax_backward(*L):
    @tile.kernel
    def softmax_backward(grad: In[(*L, W)], y: In[(*L, W)], out: Out[(*L, W)], *, BR, BN, WHOLE):
        for r in tile.grid(tile.tiles(count_rows(y), BR)):
            mean = tile.zeros((r, 1), f32)
            for n in columns(W, BN, WHOLE):
                mean += (read(grad, r, n) * read(y, r, n)).sum(1, keepdims=True)
            for n in columns(W, BN, WHOLE):
                # Another fill makes this another load, so the widest rows come again from the cache and do not spill.
                fill = 1 if BN > 16384 else 0
                place(out, r, n).store(read(y, r, n, fill) * (read(grad, r, n, fill) - mean))

    return softmax_backward


def softmax_backward(grad: Any, y: Any, *, out: Any = None) -> Any:
    """The gradient of `x`, given `y = softmax(x)` and the gradient of `y`."""
    array = rows_of("y", y)
    # Wide loads leave two 16-bit values in each register, so twice the row fits.
    paired = (
        checked("grad", grad, array.shape, FLOATS).dtype.bytes == array.dtype.bytes == 2 and array.shape[-1] % 8 == 0
    )
    appetite = _SOFTMAX_BACKWARD._replace(whole=2 * _SOFTMAX_BACKWARD.whole) if paired else _SOFTMAX_BACKWARD
    out, tiling = result(out, y, array), choose_tiling(array.shape, appetite)
    launch(_softmax_backward(len(array.shape)), tiling, grad, y, out, WHOLE=array.shape[-1] <= tiling.columns)
    return out


@for_each_rank
def _cross_entropy(*L):
    @tile.kernel
    def cross_entropy(
        logits: In[(*L, W)], target: In[L], out: Out[L], lse: Out[L] | None, ignore_index: i64, *, BR, BN, WHOLE
    ):
        for r in tile.grid(tile.tiles(count_rows(logits), BR)):
            row = (*locate(logits, r), None)
            label = target[row]
            chosen = _chosen(logits, r, label)
            base, total = _denominator(logits, r, BN, WHOLE)
            loss = tile.where(total == 0, inf, tile.log(total)) + (base - chosen)
            out[row] = tile.where(label == ignore_index, 0.0, loss)
            if lse is not None:
                lse[row] = base + tile.log(total)

    return cross_entropy


@tile.func
def _chosen(logits, r, label):
    """The logit of each row's label, or NaN if there is none."""
    rows = (r.index,) if logits.ndim == 2 else () if logits.ndim == 1 else locate(logits, r)
    return logits.at[(*rows, label[:, 0], None)].load(fill=nan).to(f32)


def cross_entropy(
    logits: Any, target: Any, *, ignore_index: int = -100, return_lse: bool = False, out: Any = None
) -> Any:
    """`-log(softmax(logits)[target])` for each row, in f32. `target` is i32 or i64, with one class for each row.

    A target equal to `ignore_index` gives 0, and any other that is not a class gives NaN. With `return_lse`, the
    result is a pair whose second array is `log(sum(exp(logits)))`, which spares the backward pass a read.
    """
    array = rows_of("logits", logits)
    losses = checked("target", target, array.shape[:-1], (i32, i64))._replace(dtype=f32)
    out, lse = results(out, logits, losses, losses) if return_lse else (result(out, logits, losses), None)
    kernel, tiling = _cross_entropy(len(array.shape)), choose_tiling(array.shape, _LOSS)
    launch(kernel, tiling, logits, target, out, lse, ignore_index, WHOLE=array.shape[-1] <= tiling.columns)
    return (out, lse) if return_lse else out


@for_each_rank
def _cross_entropy_backward(*L):
    @tile.kernel
    def cross_entropy_backward(
        grad: In[L],
        logits: In[(*L, W)],
        target: In[L],
        lse: In[L] | None,
        out: Out[(*L, W)],
        ignore_index: i64,
        *,
        BR,
        BN,
        WHOLE,
    ):
        # With `lse` given, no part of a row needs another, so each is a program.
        parts = 1 if lse is None else tile.cdiv(W, BN)
        for r, part in tile.grid(tile.tiles(count_rows(logits), BR), parts):
            row = (*locate(logits, r), None)
            label = target[row]
            weight = tile.where((label >= 0) & (label < W), grad[row].to(f32), nan)
            if lse is None:
                base, total = _denominator(logits, r, BN, WHOLE)
                scale, spans = _reciprocal(total), columns(W, BN, WHOLE)
            else:
                base, scale = tile.where(lse[row] == -inf, 0.0, lse[row]), 1.0
                spans = (tile.span(0, BN, BN) + part * BN,)
            for n in spans:
                p = tile.exp(read(logits, r, n, -inf) - base) * scale
                hit = tile.arange(BN)[None, :] == tile.clip(label - n.start, -1, BN).to(i32)
                place(out, r, n).store(tile.where(label == ignore_index, 0.0, tile.where(hit, p - 1, p) * weight))

    return cross_entropy_backward


def cross_entropy_backward(
    grad: Any, logits: Any, target: Any, *, ignore_index: int = -100, lse: Any = None, out: Any = None
) -> Any:
    """The gradient of `logits`, given that of each row's loss. `lse`, if given, is what `cross_entropy` returned."""
    array = rows_of("logits", logits)
    checked("grad", grad, array.shape[:-1], FLOATS)
    checked("target", target, array.shape[:-1], (i32, i64))
    optional("lse", lse, array.shape[:-1], (f32,))
    out, tiling = result(out, logits, array), choose_tiling(array.shape, _LOSS_BACKWARD if lse is None else _STREAM)
    kernel, whole = _cross_entropy_backward(len(array.shape)), array.shape[-1] <= tiling.columns
    launch(kernel, tiling, grad, logits, target, lse, out, ignore_index, WHOLE=whole)
    return out
