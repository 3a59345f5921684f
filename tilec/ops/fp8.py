"""Products of FP8 operands with scales for each tensor, row or block, and the quantiser that makes them."""

from __future__ import annotations

from typing import Any

from tilec import tile
from tilec.formats.checkpoints.stored import count_groups
from tilec.ops.chips import target_of, typical
from tilec.ops.quantizers import largest_magnitude
from tilec.ops.rows import FLOATS, checked, optional
from tilec.runtime.arrays import as_dtype
from tilec.runtime.frameworks import allocate, describe
from tilec.tile import ArgumentError, In, Out, bf16, e4m3, e5m2, f32, i32

M, N, K, BANDS, GROUPS, X_BANDS, X_GROUPS = tile.dims("M N K BANDS GROUPS X_BANDS X_GROUPS")
BLOCK = 128
_KINDS = (e4m3, e5m2)
_SMALLEST = 2.0**-100  # a largest magnitude counts as at least this, so that zeros get a scale that divides
_PROCESSORS = 132  # an H100's
# Each tile with its time for one step of K, in units that make 128 x 128's equal to its area.
_TILES = {(128, 256): 25500, (192, 128): 20100, (128, 128): 16384, (64, 128): 11500}
# Rows and columns that share a scale; None is all of them.
_SCALINGS = {"tensor": (None, None), "row": (1, None), "group": (1, BLOCK), "block": (BLOCK, BLOCK)}


@tile.kernel
def to_fp8(x: In[M, K], largest: In[1, i32] | None, q: Out[M, K], scales: Out[BANDS, GROUPS, f32], *, PER, BM, BK):
    for m, band in tile.grid(tile.tiles(M, BM), 1 if PER == "row" else tile.cdiv(K, BK)):
        spans = tile.tiles(K, BK) if PER == "row" else (tile.span(band * BK, K, BK),)
        size = tile.full((BM, 1), _SMALLEST, f32) if PER in ("row", "group") else _SMALLEST
        if PER == "tensor":
            size = tile.maximum(size, largest[0].view(f32))
        else:
            for k in spans:
                sizes = abs(x[m, k].pad(0).to(f32))
                size = tile.maximum(size, sizes.max() if PER == "block" else sizes.max(1, keepdims=True))
        scale = size / q.dtype.max
        if PER in ("row", "group"):
            scales[m, band] = scale[:, 0]
        else:
            scales.at[m.start // BM, band].store(scale)  # for a tensor, only the first program's is in range
        for k in spans:
            q[m, k] = (x[m, k].to(f32) * (1 / scale)).to(q.dtype)


def quantize_fp8(x: Any, per: str = "group", dtype: Any = e4m3) -> tuple[Any, Any]:
    """A matrix in FP8, and the f32 scales that multiply it, each the largest magnitude over the type's.

    There is one scale `per` "tensor", "row", "group" of 128 columns in a row, or "block" of 128 by 128.
    """
    array = checked("x", x, None, FLOATS)
    if len(array.shape) != 2 or not array.shape[1]:
        raise ArgumentError(f"`x` must be a matrix with columns, and has the shape {array.shape}")
    if not isinstance(per, str) or per not in _SCALINGS:
        raise ArgumentError(f"`per` must be one of {list(_SCALINGS)}, not {per!r}")
    if as_dtype(dtype) not in _KINDS:
        raise ArgumentError(f"`dtype` must be e4m3 or e5m2, not {dtype}")
    bands, groups = map(count_groups, array.shape, _SCALINGS[per])
    q, largest = allocate(x, array.shape, dtype), None
    # A product reads the scales of many rows for one group at a time, so those are neighbours.
    empty = not array.shape[0]
    scales = allocate(x, (groups, bands), f32).T if per == "group" else allocate(x, (bands, groups), f32, zeroed=empty)
    if per == "tensor":
        largest = allocate(x, 1, i32, zeroed=True)
        largest_magnitude(x, largest, HADAMARD=None)
    rows, columns = {"row": (1, 2048), "block": (BLOCK, BLOCK)}.get(per, (32, BLOCK))
    to_fp8(x, largest, q, scales, PER=per, BM=rows, BK=columns)
    return q, scales


@tile.func
def _scales(scales, rows, g, per):
    """A scalar, or one for each of a tile's rows."""
    return scales[0, 0] if per == "tensor" else scales[rows.start // BLOCK if per == "block" else rows, g]


@tile.kernel
def scaled_matmul(
    x: In[M, K],
    x_scales: In[X_BANDS, X_GROUPS, f32],
    w: In[N, K],
    w_scales: In[BANDS, GROUPS, f32],
    bias: In[N] | None,
    y: Out[M, N],
    *,
    X_PER,
    W_PER,
    BM,
    BN,
):
    """Scales that change along K multiply each step's product, and the others the sum."""
    assert W_PER != "block" or BLOCK % BN == 0 or BN % BLOCK == 0
    x_varies, w_varies = X_PER == "group", W_PER in ("group", "block")
    for m, wide in tile.grid(tile.tiles(M, BM), tile.tiles(N, BN)):
        # A wide tile is several products a step, so that their sums fit the registers beside one product's result.
        parts, sums = (), ()
        for first in tile.static_range(0, BN, BLOCK):
            n = tile.span(wide.start + first, N, min(BLOCK, BN - first))
            parts, sums = (*parts, n), (*sums, tile.zeros((m, n), f32))
        for k in tile.tiles(K, BLOCK):
            g, rows, added = k.start // BLOCK, x[m, k], ()
            for n, acc in zip(parts, sums):
                product = rows @ w[n, k].T
                if x_varies and w_varies:
                    product *= x_scales[m, g][:, None] * _scales(w_scales, n, g, W_PER)
                elif x_varies or w_varies:
                    product *= x_scales[m, g][:, None] if x_varies else _scales(w_scales, n, g, W_PER)
                added += (acc + product,)
            sums = added
        for n, acc in zip(parts, sums):
            if not x_varies:
                acc *= x_scales[0, 0] if X_PER == "tensor" else x_scales[m, 0][:, None]
            if not w_varies:
                acc *= _scales(w_scales, n, 0, W_PER)
            y[m, n] = acc if bias is None else acc + bias[n].to(f32)


def _scaling(name: str, scales: Any, shape: tuple[int, ...], allowed: tuple[str, ...]) -> str:
    """Where two scalings give one shape, they mean the same."""
    shapes = {per: tuple(map(count_groups, shape, _SCALINGS[per])) for per in allowed}
    found = checked(name, scales, None, (f32,)).shape
    for per in allowed:
        if shapes[per] == found:
            return per
    listed = ", ".join(f"{wanted} per {per}" for per, wanted in shapes.items())
    raise ArgumentError(f"`{name}` has the shape {found}, and must be one of: {listed}")


def choose_tile(m: int, n: int, largest: int = 128 * 256) -> tuple[int, int]:
    """The tile whose waves of blocks end soonest."""
    sizes = [size for size in _TILES if size[0] * size[1] <= largest]
    return min(sizes, key=lambda size: -(-m // size[0] * -(-n // size[1]) // _PROCESSORS) * _TILES[size])


def fp8_matmul(x: Any, x_scales: Any, w: Any, w_scales: Any, *, bias: Any = None, out: Any = None) -> Any:
    """`(x * x_scales) @ (w * w_scales).T + bias` for [M, K] and [N, K] in FP8, with scales as `quantize_fp8` gives.

    The result is bf16, or of the type of `out`. Each 128 of K is added to a sum in f32.
    """
    left, right = checked("x", x, None, _KINDS).shape, checked("w", w, None, _KINDS).shape
    if len(left) != 2 or len(right) != 2 or left[1] != right[1]:
        raise ArgumentError(f"`x` and `w` must be [M, K] and [N, K], not {left} and {right}")
    x_per = _scaling("x_scales", x_scales, left, ("tensor", "row", "group"))
    w_per = _scaling("w_scales", w_scales, right, ("tensor", "block", "row", "group"))
    shape = left[0], right[0]
    optional("bias", bias, shape[1:])
    out = allocate(x, shape, bf16) if out is None else out
    checked("out", out, shape, FLOATS)
    largest = 128 * (128 if w_per == "group" else 256)  # larger tiles leave no registers for a scale a column
    m, n = typical(*shape)
    rows, columns = choose_tile(m, n, largest) if target_of(describe("x", x)).copy_engine else (128, 128)
    kernel = _unpaired if -(-m // rows) in (1, 3, 5, 7) else scaled_matmul
    kernel(x, x_scales, w, w_scales, bias, out, X_PER=x_per, W_PER=w_per, BM=rows, BN=columns)
    return out


# With few rows of tiles, an odd one would leave too many blocks of clusters idle.
_unpaired = scaled_matmul.with_options(cluster=1)
