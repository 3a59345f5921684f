"""Matrix products."""

from __future__ import annotations

from functools import cache
from itertools import zip_longest
from math import prod
from typing import Any

from tilec import tile
from tilec.language.specialisation import tensor_type
from tilec.ops.chips import target_of, typical
from tilec.ops.rows import checked
from tilec.ops.tilings import every_tiling, tilings
from tilec.runtime.frameworks import allocate, describe
from tilec.tile import ArgumentError, In, Out, bf16, f16, f32, f64

M, N, K, Z, MA, KA, KB, NB = tile.dims("M N K Z MA KA KB NB")
_ANY_TILING = tile.tune(None, *every_tiling())
_WORTH_ALIGNING = 2**24  # multiply-adds

S = tile.dims("S", static=True)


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


@tile.kernel
def _plain(a: In[M, KA], b: In[KB, NB], c: Out[M, N], *, BM, BN, BK):
    """An operand's rows may have been padded with zeros, so their length is its own."""
    for m, n in tile.grid(tile.tiles(M, BM), tile.tiles(N, BN)):
        acc = tile.zeros((m, n), f64 if a.dtype == f64 else f32)
        for k in tile.tiles(max(KA, KB), BK):
            acc += a[m, k] @ b[k, n]
        c[m, n] = acc


@tile.kernel
def _shares(a: In[M, KA], b: In[KB, NB], sums: Out[Z, M, N, f32], *, BM, BN, BK):
    depth = max(KA, KB)
    steps = tile.cdiv(tile.cdiv(depth, BK), max(Z, 1))
    for z, m, n in tile.grid(Z, tile.tiles(M, BM), tile.tiles(N, BN)):
        acc = tile.zeros((m, n), f32)
        for step in range(steps):
            k = tile.span(min(z * steps + step, tile.cdiv(depth, BK)) * BK, depth, BK)
            acc += a[m, k] @ b[k, n]
        sums[z, m, n] = acc


@tile.kernel
def _add_shares(sums: In[S, M, N, f32], c: Out[M, N]):
    """In a fixed order, so that results repeat."""
    for m, n in tile.grid(tile.tiles(M, 4), tile.tiles(N, 64)):
        total = sums[0, m, n]
        for share in tile.static_range(1, S):
            total += sums[share, m, n]
        c[m, n] = total


_add_shares = _add_shares.with_options(warps=2)


@cache
def pinned(kernel: Any, options: tuple[tuple[str, int], ...]) -> Any:
    return kernel.with_options(**dict(options))


@tile.kernel
def _pad(x: In[MA, KA], y: Out[M, N]):
    for m, n in tile.grid(tile.tiles(M, 32), tile.tiles(N, 128)):
        y[m, n] = x[m, n]


def _aligned(name: str, operand: Any) -> Any:
    """The operand, or a copy whose rows the copy engine can read. That costs far less than loading it by elements."""
    array = describe(name, operand)
    strides = [stride // array.dtype.bytes for stride in array.strides]
    if tensor_type(array.dtype, "in", *typical(array.shape, tuple(strides), array.address)).aligned:
        return operand
    padded = tile.scratch((array.shape[0], tile.cdiv(array.shape[1], 64) * 64), array.dtype)
    _pad(operand, padded)
    return padded


def aligned_operands(a: Any, b: Any, work: int) -> tuple[Any, Any]:
    """For a product of so many multiply-adds. A copy is padded with zeros."""
    return (_aligned("a", a), _aligned("b", b)) if work >= _WORTH_ALIGNING else (a, b)


def partial_products(a: Any, b: Any, shape: tuple[int, int], tiling: Any) -> Any:
    """One for each of the tiling's shares of K, in scratch."""
    bm, bn, bk, options, splits = tiling
    sums = tile.scratch((splits, *shape), f32)
    pinned(_shares, options)(a, b, sums, BM=bm, BN=bn, BK=bk)
    return sums


@tile.op
def tunable_matmul(a: In[M, K], b: In[K, N], c: Out[M, N], *, TILING=_ANY_TILING):
    array = describe("a", a)
    shape, depth = typical((M, N), K)
    likely = tilings(shape, depth, array.dtype, target_of(array))
    tile.require(TILING is None or TILING in likely)
    bm, bn, bk, options, splits = tiling = TILING or likely[0]
    a, b = aligned_operands(a, b, prod(shape) * depth)
    if splits == 1:
        pinned(_plain, options)(a, b, c, BM=bm, BN=bn, BK=bk)
    else:
        _add_shares(partial_products(a, b, (M, N), tiling), c)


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
    if len(shape) == 2 and not tf32:
        tunable_matmul(a, b, out)
    else:
        bm, bn, bk, options, _ = tilings(*typical(shape, left.shape[-1]), left.dtype, target_of(left))[0]
        kernel = pinned(_kernel(len(left.shape) - 2, len(right.shape) - 2), options)
        kernel(a, b, out, BM=bm, BN=bn, BK=bk, TF32=bool(tf32))
    return out
