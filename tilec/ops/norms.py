"""RMSNorm and LayerNorm over the last axis. They differ in whether a row is `CENTRED` on its mean."""

from __future__ import annotations

from math import prod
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
    optional,
    place,
    read,
    result,
    results,
    rows_of,
)
from tilec.tile import In, Out, f32, i32

R, SHARES, W = tile.dims("R SHARES W")
_FORWARD = Appetite(whole=32768, step=16384, each=32)
_FUSED = _FORWARD._replace(each=16)
_BACKWARD = Appetite(whole=8192, step=8192, each=32)
# A wider row's backward pass takes two kernels: one for its statistics, and one that works down strips of columns.
_STATISTICS = Appetite(whole=0, step=4096, each=16)
_STRIPS = Appetite(whole=0, step=2048, each=16)
_PROCESSORS = 132  # an H100's. It is fixed, so that the order of a sum depends on the shape alone.


@tile.func
def _summed(x, residual, r, n):
    """`x + residual`, rounded as it is stored, so that the backward pass sees the same rows."""
    return read(x, r, n) if residual is None else (read(x, r, n) + read(residual, r, n)).to(residual.dtype).to(f32)


@tile.func
def _total(z):
    return z.sum(1, keepdims=True)


@tile.func
def _less(z, centre, n, width):
    """`z - centre`, but zero past the end of the row."""
    return tile.where(n.index[None, :] < width, z - centre, 0.0)


@tile.func
def _weighted(z, weight, n):
    return z if weight is None else z * weight[n].to(f32)


@for_each_rank
def _forward(*L):
    @tile.kernel
    def norm(
        x: In[(*L, W)],
        weight: In[W] | None,
        bias: In[W] | None,
        residual: In[(*L, W)] | None,
        out: Out[(*L, W)],
        out_sum: Out[(*L, W)] | None,
        eps: f32,
        *,
        CENTRED,
        BR,
        BN,
        WHOLE,
    ):
        for r in tile.grid(tile.tiles(count_rows(x), BR)):
            # Sums are taken about the mean of the first tile, which is near enough to the row's that little cancels.
            centre = _total(_summed(x, residual, r, tile.span(0, BN, BN))) / min(W, BN) if CENTRED else 0.0
            drift, squares = tile.zeros((r, 1), f32), tile.zeros((r, 1), f32)
            for n in columns(W, BN, WHOLE):
                z = _summed(x, residual, r, n)
                if residual is not None:
                    place(out_sum, r, n).store(z)
                z = _less(z, centre, n, W) if CENTRED else z
                squares += _total(z * z)
                if CENTRED and not WHOLE:
                    drift += _total(z) / W
            scale = tile.rsqrt(tile.maximum(squares / W - drift * drift, 0.0) + eps)
            for n in columns(W, BN, WHOLE):
                z = _summed(x, residual, r, n)
                if CENTRED:
                    z = _less(z, centre, n, W) if WHOLE else z - centre - drift
                y = _weighted(z * scale, weight, n)
                place(out, r, n).store(y if bias is None else y + bias[n].to(f32))

    return norm


def _normalise(x: Any, weight: Any, bias: Any, eps: float, residual: Any, out: Any, centred: bool) -> Any:
    array = rows_of("x", x)
    optional("weight", weight, array.shape[-1:])
    optional("bias", bias, array.shape[-1:])
    stream = optional("residual", residual, array.shape)
    out, out_sum = results(out, x, array, stream) if stream else (result(out, x, array), None)
    kernel, tiling = _forward(len(array.shape)), choose_tiling(array.shape, _FUSED if stream else _FORWARD)
    whole = array.shape[-1] <= tiling.columns
    launch(kernel, tiling, x, weight, bias, residual, out, out_sum, eps, CENTRED=centred, WHOLE=whole)
    return (out, out_sum) if stream else out


def rms_norm(x: Any, weight: Any = None, *, eps: float = 1e-6, residual: Any = None, out: Any = None) -> Any:
    """`x / sqrt(mean(x * x) + eps) * weight` over the last axis.

    With `residual`, it normalises `x + residual`, and returns a pair: the result, and that sum in `residual`'s dtype.
    """
    return _normalise(x, weight, None, eps, residual, out, centred=False)


def layer_norm(
    x: Any, weight: Any = None, bias: Any = None, *, eps: float = 1e-5, residual: Any = None, out: Any = None
) -> Any:
    """`(x - mean(x)) / sqrt(var(x) + eps) * weight + bias` over the last axis.

    With `residual`, it normalises `x + residual`, and returns a pair: the result, and that sum in `residual`'s dtype.
    """
    return _normalise(x, weight, bias, eps, residual, out, centred=True)


@tile.func
def _statistics(grad, x, weight, r, width, eps, centred, size, whole):
    """Each row's mean and scale, and the means of `g` and of `g * unit`: its weighted gradient and its normal form.

    For `whole` rows, `grad` and `x` are tiles that hold them.
    """
    zero = tile.zeros((r.size, 1), f32)
    centre = _total(x if whole else read(x, r, tile.span(0, size, size))) / min(width, size) if centred else zero
    drift, squares, level, slope = zero, zero, zero, zero
    for n in columns(width, size, whole):
        z, g = x if whole else read(x, r, n), _weighted(grad if whole else read(grad, r, n), weight, n)
        if centred:
            z = _less(z, centre, n, width)
            level += _total(g) / width
            drift += 0.0 if whole else _total(z) / width
        squares, slope = squares + _total(z * z), slope + _total(g * z)
    scale = tile.rsqrt(tile.maximum(squares / width - drift * drift, 0.0) + eps)
    return centre + drift, scale, level, (slope / width - drift * level) * scale


@for_each_rank
def _save_statistics(*L):
    @tile.kernel
    def norm_statistics(
        grad: In[(*L, W)], x: In[(*L, W)], weight: In[W] | None, saved: Out[R, 4], eps: f32, *, CENTRED, BR, BN
    ):
        for r in tile.grid(tile.tiles(R, BR)):
            found = _statistics(grad, x, weight, r, W, eps, CENTRED, BN, False)
            for i in tile.static_range(4):
                saved[r, i, None] = found[i]

    return norm_statistics


@tile.func
def _fetch(grad, x, r, n):
    return place(grad, r, n).load().pad(0), place(x, r, n).load().pad(0)


@for_each_rank
def _backward(*L):
    @tile.kernel
    def norm_backward(
        grad: In[(*L, W)],
        x: In[(*L, W)],
        weight: In[W] | None,
        grad_sum: In[(*L, W)] | None,
        saved: In[R, 4] | None,
        out: Out[(*L, W)],
        weight_shares: Out[SHARES, W] | None,
        bias_shares: Out[SHARES, W] | None,
        eps: f32,
        shares: i32,
        *,
        CENTRED,
        BR,
        BN,
    ):
        tile.require(shares >= 0)
        rows = count_rows(x)
        for share, part in tile.grid(shares, 1 if saved is None else tile.cdiv(W, BN)):
            n = tile.span(0, BN, BN) if saved is None else tile.span(0, BN, BN) + part * BN
            of_weight, of_bias = tile.zeros((BR, n), f32), tile.zeros((BR, n), f32)
            # The sums leave registers for few blocks, so each loads its next rows before it works on these.
            ahead = _fetch(grad, x, tile.span(0, BR, BR) + share * BR, n)
            for first in range(share * BR, rows, shares * BR):
                r = tile.span(0, BR, BR) + first  # type: ignore[operator]
                g, z = ahead[0].to(f32), ahead[1].to(f32)
                ahead = _fetch(grad, x, r + shares * BR, n)
                if saved is None:
                    mean, scale, level, slope = _statistics(g, z, weight, r, W, eps, CENTRED, BN, True)
                    scale = tile.where(r.index[:, None] < rows, scale, 0.0)  # which would be infinite if eps is 0
                else:
                    mean, scale = saved[r, 0, None], saved[r, 1, None]
                    level, slope = saved[r, 2, None], saved[r, 3, None]
                unit = (z - mean if CENTRED else z) * scale
                dx = _weighted(g, weight, n) - unit * slope
                dx = (dx - level if CENTRED else dx) * scale
                place(out, r, n).store(dx if grad_sum is None else dx + read(grad_sum, r, n))
                of_weight, of_bias = of_weight + (g * unit).pad(0), of_bias + g
            if weight_shares is not None:
                weight_shares[share, n] = of_weight.sum(0)
            if bias_shares is not None:
                bias_shares[share, n] = of_bias.sum(0)

    return norm_backward


@tile.kernel
def add_shares(shares: In[SHARES, W], out: Out[W], *, BS=128, BN=32):
    for n in tile.grid(tile.tiles(W, BN)):
        total = tile.zeros((BS, n), f32)
        for s in tile.tiles(SHARES, BS):
            total += shares[s, n].pad(0, axis=0)
        out[n] = total.sum(0)


@for_each_rank
def _gradients(*L):
    @tile.op
    def norm_gradients(
        grad: In[(*L, W)],
        x: In[(*L, W)],
        weight: In[W] | None,
        grad_sum: In[(*L, W)] | None,
        out: Out[(*L, W)],
        out_weight: Out[W] | None,
        out_bias: Out[W] | None,
        eps: f32,
        *,
        CENTRED,
    ):
        shape = tuple(x.shape)
        rows, tiling, saved = prod(shape[:-1]), choose_tiling(shape, _BACKWARD), None
        warps = 10  # that a processor holds, given the registers that the kernel takes
        if tiling.columns < W:
            tiling, warps = choose_tiling(shape, _STRIPS), 16
            saved, kernel = tile.scratch((rows, 4), f32), _save_statistics(len(shape))
            launch(kernel, choose_tiling(shape, _STATISTICS), grad, x, weight, saved, eps, CENTRED=CENTRED)
        resident = _PROCESSORS * max(warps // tiling.warps, 1) // max(-(-W // tiling.columns), 1)
        shares = min(max(resident, 1), -(-rows // tiling.rows))
        sums = [None if total is None else tile.scratch((shares, W), f32) for total in (out_weight, out_bias)]
        kernel = _backward(len(shape))
        launch(kernel, tiling, grad, x, weight, grad_sum, saved, out, *sums, eps, shares, CENTRED=CENTRED)
        for partial, total in zip(sums, (out_weight, out_bias)):
            if total is not None:
                add_shares(partial, total)

    return norm_gradients


def _differentiate(grad: Any, x: Any, parameters: dict[str, Any], eps: float, grad_sum: Any, out: Any) -> Any:
    array, centred = rows_of("x", x), "bias" in parameters
    checked("grad", grad, array.shape, FLOATS)
    optional("grad_sum", grad_sum, array.shape)
    out = results(out, x, array, *(optional(name, given, array.shape[-1:]) for name, given in parameters.items()))
    op = _gradients(len(array.shape))
    op(grad, x, parameters["weight"], grad_sum, out[0], out[1], out[2] if centred else None, eps, CENTRED=centred)
    return out


def rms_norm_backward(
    grad: Any, x: Any, weight: Any = None, *, eps: float = 1e-6, grad_sum: Any = None, out: Any = None
) -> Any:
    """The gradients of `x` and `weight` (None if it is), given that of `rms_norm`'s result.

    After a fused residual, `x` is the sum that `rms_norm` returned and `grad_sum` is that sum's gradient. The first
    result then serves for both of its terms.
    """
    return _differentiate(grad, x, {"weight": weight}, eps, grad_sum, out)


def layer_norm_backward(
    grad: Any, x: Any, weight: Any = None, bias: Any = None, *, eps: float = 1e-5, grad_sum: Any = None, out: Any = None
) -> Any:
    """The gradients of `x`, `weight` and `bias` (None for those that are), given that of `layer_norm`'s result.

    After a fused residual, `x` is the sum that `layer_norm` returned and `grad_sum` is that sum's gradient. The first
    result then serves for both of its terms.
    """
    return _differentiate(grad, x, {"weight": weight, "bias": bias}, eps, grad_sum, out)
