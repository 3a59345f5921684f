"""Matrix products."""

from __future__ import annotations

from functools import cache
from itertools import zip_longest
from math import prod
from typing import Any

from tilec import tile
from tilec.dtypes import DType
from tilec.ops.chips import target_of
from tilec.ops.rows import checked
from tilec.runtime.frameworks import allocate, describe
from tilec.targets.target import Target
from tilec.tile import ArgumentError, In, Out, bf16, f16, f32, f64

M, N, K = tile.dims("M N K")
_PROCESSORS = 132  # an H100's; the choice of tile changes little with it
# Each tile with its time for one step of K, in units that make the largest's equal to its area.
_TILES = {(128, 256): 32768, (128, 128): 18500, (64, 128): 11500, (64, 64): 8000}
# For AMD, with the bytes of a K step: the largest that most compute units get one of. These were not timed. The first
# two leave room in LDS for the slots that the ping-pong needs.
_AMD_TILES = {
    "gfx950": ((256, 256, 64), (128, 256, 128), (128, 128, 128), (64, 64, 128)),
    "gfx942": ((256, 256, 64), (128, 256, 64), (128, 128, 128), (64, 64, 128)),
}
_AMD_TILES_WANTED = 224


@tile.func
def _matrix(t, c, number):
    """The matrix of `t` that goes into matrix `number` of `c`. Batch axes broadcast."""
    for axis in tile.static_range(c.ndim - t.ndim, c.ndim - 2):
        index = number
        for later in tile.static_range(axis + 1, c.ndim - 2):
            index //= c.shape[later]
        t = t.at[min(index % c.shape[axis], t.shape[0] - 1)]
    return t


@cache
def _kernel(left: int, right: int) -> Any:
    """For operands with these numbers of batch axes."""
    A, B, C = ([tile.dims(f"{name}{i}") for i in range(n)] for name, n in zip("ABC", (left, right, max(left, right))))

    @tile.kernel
    def matmul(a: In[(*A, M, K)], b: In[(*B, K, N)], c: Out[(*C, M, N)], *, BM, BN, BK, TF32):
        count = 1
        for axis in tile.static_range(c.ndim - 2):
            count *= c.shape[axis]
        for number, m, n in tile.grid(count, tile.tiles(M, BM), tile.tiles(N, BN)):
            x, y = _matrix(a, c, number), _matrix(b, c, number)
            acc = tile.zeros((m, n), f64 if a.dtype == f64 else f32)
            for k in tile.tiles(K, BK):
                acc += x[m, k].to(tile.tf32) @ y[k, n].to(tile.tf32) if TF32 else x[m, k] @ y[k, n]
            _matrix(c, c, number)[m, n] = acc

    return matmul


def _tile_sizes(batch: int, m: int, n: int, dtype: DType, tf32: bool, target: Target) -> dict[str, int]:
    """The tile whose waves of blocks end soonest."""
    if target.vendor == "amd":
        fitting = [sizes for sizes in _AMD_TILES[target.name] if prod(sizes[:2]) * dtype.bytes**2 <= 2**18]
        bm, bn, depth = next(
            (s for s in fitting if batch * -(-m // s[0]) * -(-n // s[1]) >= _AMD_TILES_WANTED), fitting[-1]
        )
        return {"BM": bm, "BN": bn, "BK": depth // dtype.bytes, "TF32": tf32}

    def time(sizes: tuple[int, int]) -> int:
        return -(-batch * -(-m // sizes[0]) * -(-n // sizes[1]) // _PROCESSORS) * _TILES[sizes]

    bm, bn = min((sizes for sizes in _TILES if prod(sizes) * dtype.bytes <= 65536), key=time)
    return {"BM": bm, "BN": bn, "BK": 128 // dtype.bytes, "TF32": tf32}


def matmul(a: Any, b: Any, *, tf32: bool = False, out: Any = None) -> Any:
    """`a @ b` in f16, bf16, f32 or f64, with batch axes that broadcast as in NumPy.

    Sums are kept in f32, or f64. With `tf32`, f32 operands are rounded to tf32 and go to the tensor cores.
    """
    left, right = describe("a", a), describe("b", b)
    if left.dtype is not right.dtype or left.dtype not in (f16, bf16, f32, f64):
        raise ArgumentError(f"`a` and `b` must both be f16, bf16, f32 or f64, not {left.dtype} and {right.dtype}")
    if tf32 and left.dtype is not f32:
        raise ArgumentError(f"`tf32=True` is for f32 operands, not {left.dtype}")
    if min(len(left.shape), len(right.shape)) < 2:
        raise ArgumentError(f"`a` and `b` need at least two axes, and have shapes {left.shape} and {right.shape}")
    pairs = list(zip_longest(left.shape[:-2][::-1], right.shape[:-2][::-1], fillvalue=1))[::-1]
    if any(x != y and 1 not in (x, y) for x, y in pairs):
        raise ArgumentError(f"the batch axes of `a` and `b` do not broadcast: {left.shape} and {right.shape}")
    shape = (*(y if x == 1 else x for x, y in pairs), left.shape[-2], right.shape[-1])
    if out is None:
        out = allocate(a, shape, left.dtype)
    elif (given := checked("out", out, None, (f16, bf16, f32, f64)).shape) != shape:
        raise ArgumentError(f"`out` must have the shape {shape}, not {given}")
    sizes = _tile_sizes(prod(shape[:-2]), shape[-2], shape[-1], left.dtype, bool(tf32), target_of(left))
    kernel = _kernel(len(left.shape) - 2, len(right.shape) - 2)
    rows = -(-shape[-2] // sizes["BM"])
    (_unpaired(kernel) if rows % 2 and rows < 8 else kernel)(a, b, out, **sizes)
    return out


@cache
def _unpaired(kernel: Any) -> Any:
    """With few rows of tiles, an odd one would leave too many blocks of clusters idle."""
    return kernel.with_options(cluster=1)
