"""Products in which each run of rows has a matrix of its own, as a mixture of experts needs."""

from __future__ import annotations

from functools import lru_cache
from math import ceil
from typing import Any

from tilec import tile
from tilec.dtypes import DType
from tilec.ops.chips import target_of, typical
from tilec.ops.products import pinned
from tilec.ops.rows import FLOATS, checked, optional
from tilec.ops.tilings import PROCESSORS, Tiling, Work, microseconds, table, tilings
from tilec.ops.weight_only import TILES, check_groups, decoded_product, finish, matched, tile_limits, wave_time
from tilec.ops.weights import Quantized
from tilec.runtime.arrays import Array
from tilec.runtime.frameworks import allocate
from tilec.targets.target import Target
from tilec.tile import ArgumentError, In, Out, bf16, f16, f32, i32, i64

R, N, K, E, BANDS, GROUPS, STACKED = tile.dims("R N K E BANDS GROUPS STACKED")
WIDTH = tile.dims("WIDTH", static=True)  # of an expert, so that its narrow weights are known to start on a unit
_MULTIPLY_ADD, _SEEK = 2.8e-7, 0.3  # microseconds, for a processor; the second finds a program's expert
_SMALL_TILE = 1.15  # times that, where a tile's operands are too little used


@tile.kernel
def _settle(offsets: In[E + 1], settled: Out[E + 1, i32], y: Out[R, N] | None, rows: i32):
    """Makes offsets rise from 0 to `rows`, whatever they held, and clears the rows of `y` that they leave out."""
    programs = 1 if y is None else tile.clip(R // 64, 1, tile.processors())
    for program in tile.grid(programs):
        last = tile.zeros((), i32)
        for e in tile.tiles(E + 1, 128):
            rising = tile.scan(tile.maximum, tile.clip(offsets[e], last, rows).to(i32), 0)
            last = rising.max()
            if program == 0:
                settled[e] = rising
        if y is not None:
            for start, stop in (0, min(offsets[0], rows)), (last, rows):
                for m in tile.tiles(start, stop, 4).part(program, programs):
                    for n in tile.tiles(N, 256):
                        y[m, n] = 0


def _settled(offsets: Any, rows: Any, y: Any = None) -> Any:
    settled = tile.scratch(offsets.shape, i32)
    _settle(offsets, settled, y, rows)
    return settled


@tile.kernel
def _dense(x: In[R, K], w: In[E, N, K], bias: In[E, N] | None, offsets: In[E + 1, i32], y: Out[R, N], *, BM, BN, BK):
    for (e, m), n in tile.grid(tile.segments(offsets, BM), tile.tiles(N, BN)):
        acc = tile.zeros((m, n), f32)
        for k in tile.tiles(K, BK):
            acc += x[m, k] @ w[e, n, k].T
        finish(m, n, acc, y, None, None if bias is None else bias.at[e])


@tile.kernel
def _narrow(
    x: In[R, K],
    values: In[STACKED, K],
    scales: In[BANDS, GROUPS],
    zeros: In[STACKED, GROUPS] | None,
    overall: In[()] | None,
    bias: In[E, WIDTH] | None,
    offsets: In[E + 1, i32],
    y: Out[R, WIDTH],
    *,
    GROUP,
    GROUP_ROWS,
    BM,
    BN,
    BK,
):
    check_groups(values, scales, GROUP, GROUP_ROWS)
    tile.require(STACKED == E * WIDTH)
    for (e, m), n in tile.grid(tile.segments(offsets, BM), tile.tiles(WIDTH, BN)):
        own = n + min(e, E) * WIDTH
        acc = decoded_product(x, values, scales, zeros, m, own, 0, tile.cdiv(K, BK), GROUP, GROUP_ROWS, BK)
        finish(m, n, acc, y, overall, None if bias is None else bias.at[e])


@tile.kernel
def _outer(a: In[R, N], b: In[R, K], offsets: In[E + 1, i32], c: Out[E, N, K], *, BM, BN, BK):
    for e, n, k in tile.grid(E, tile.tiles(N, BM), tile.tiles(K, BN)):
        acc = tile.zeros((n, k), f32)
        for m in tile.tiles(max(offsets[e], 0), offsets[e + 1], BK):
            acc += a[m, n].T @ b[m, k]
        c[e, n, k] = acc


@tile.op
def dense_experts(x: In[R, K], w: In[E, N, K], bias: In[E, N] | None, offsets: In[E + 1], y: Out[R, N], *, TILING):
    bm, bn, bk, options, _ = TILING
    pinned(_dense, options)(x, w, bias, _settled(offsets, R, y), y, BM=bm, BN=bn, BK=bk)


@tile.op
def narrow_experts(
    x: In[R, K],
    values: In[STACKED, K],
    scales: In[BANDS, GROUPS],
    zeros: In[STACKED, GROUPS] | None,
    overall: In[()] | None,
    order: In[K, i32] | None,
    bias: In[E, N] | None,
    offsets: In[E + 1],
    y: Out[R, N],
    *,
    GROUP,
    GROUP_ROWS,
    HADAMARD,
    TILE,
):
    x = matched(x, (R, K), order, HADAMARD)
    constants = {"GROUP": GROUP, "GROUP_ROWS": GROUP_ROWS, **dict(zip(("BM", "BN", "BK"), TILE))}
    _narrow(x, values, scales, zeros, overall, bias, _settled(offsets, R, y), y, **constants)


@tile.op
def outer_experts(a: In[R, N], b: In[R, K], offsets: In[E + 1], c: Out[E, N, K], *, TILING):
    bm, bn, bk, options, _ = TILING
    pinned(_outer, options)(a, b, _settled(offsets, R), c, BM=bm, BN=bn, BK=bk)


def _busy(rows: int, experts: int) -> float:
    """How many experts have a row, if each row takes any. The host knows no better."""
    return max(experts * (1 - (1 - 1 / max(experts, 1)) ** rows), 1)


def _row_tiles(rows: int, experts: int, height: int) -> float:
    """The likely count, if experts' shares spread evenly from nothing to twice the mean."""
    busy = _busy(rows, experts)
    most = max(2 * rows / busy - 1, 1)
    whole = most // height
    return busy * (whole + 1) * (1 - whole * height / (2 * most))


@lru_cache(maxsize=4096)
def dense_tiling(rows: int, experts: int, n: int, k: int, dtype: DType, target: Target) -> Tiling:
    """By the model of the plain product, with each expert's last tile counted whole."""
    busy = _busy(rows, experts)
    if not target.copy_engine or dtype.bytes != 2:
        return tilings((ceil(busy), ceil(rows / busy), n), k, dtype, target)[0]
    own, common = table()

    def time(tiling: Tiling) -> float:
        bm, bn, bk, _, _ = tiling
        tiles, steps = _row_tiles(rows, experts, bm) * ceil(n / bn), ceil(k / bk)
        fetched = tiles * steps * (bm + bn) * bk * 2e-6
        work = Work(ceil(tiles / PROCESSORS), steps, fetched, (rows + busy * n) * k * 2e-6, rows * n * 2e-6, 0)
        start, each_round, each_step, latency = own[tiling]
        # Small tiles were fitted on few rounds, where their steps can seem faster than they stay.
        each_step = max(each_step, bm * bn * bk * _MULTIPLY_ADD * (_SMALL_TILE if bm >= 128 >= bn else 1))
        return microseconds(work, (start, each_round + _SEEK, each_step, latency), common)

    # Rows of two experts share no weights, so blocks that pair up gain too little for the tiles that they waste.
    return min((tiling for tiling in own if tiling.bk <= max(k, 64) and tiling.options == (("cluster", 1),)), key=time)


@lru_cache(maxsize=4096)
def narrow_tile(rows: int, experts: int, n: int, k: int, bits: int, widest: int, tallest: int) -> tuple[int, int, int]:
    """By the model of the plain product with narrow weights."""

    def time(sizes: tuple[int, int, int]) -> float:
        down = _row_tiles(rows, experts, sizes[0])
        rounds, rest = divmod(ceil(down * ceil(n / sizes[1])), PROCESSORS)
        full, last = (wave_time(sizes, bits, down / _busy(rows, experts), count) for count in (PROCESSORS, rest))
        return ceil(k / sizes[2]) * (rounds * full + last)

    return min((sizes for sizes in TILES if sizes[0] <= tallest and sizes[2] <= widest), key=time)


def _matrix(name: str, source: Any, dtypes: tuple[DType, ...]) -> Array:
    array = checked(name, source, None, dtypes)
    if len(array.shape) != 2 or array.shape[0] > i32.max:
        raise ArgumentError(f"`{name}` must have two axes and under 2^31 rows, and has the shape {array.shape}")
    return array


def _count_experts(offsets: Any) -> int:
    shape = checked("offsets", offsets, None, (i32, i64)).shape
    if len(shape) != 1 or not shape[0]:
        raise ArgumentError(f"`offsets` must have the shape [experts + 1], not {shape}")
    return shape[0] - 1


def _result(out: Any, beside: Any, shape: tuple[int, ...], dtype: DType) -> Any:
    return allocate(beside, shape, dtype) if optional("out", out, shape) is None else out


def grouped_matmul(x: Any, w: Any, offsets: Any, *, bias: Any = None, out: Any = None) -> Any:
    """Rows `offsets[e]:offsets[e + 1]` of `x` times `w[e].T`, plus `bias[e]`. Rows of no expert give zeros.

    `w` is [experts, N, K], or a `Quantized` of [experts * N, K]. The host never reads `offsets`.
    """
    narrow = isinstance(w, Quantized)
    array, experts = _matrix("x", x, (f16, bf16) if narrow else FLOATS), _count_experts(offsets)
    (rows, k), shape = array.shape, w.shape if narrow else checked("w", w, None, (array.dtype,)).shape
    if narrow and (shape[1] != k or not experts or shape[0] % experts):
        raise ArgumentError(f"`w` must be [{experts} * N, {k}] to fit `offsets` and `x`, not {shape}")
    if not narrow and (len(shape) != 3 or shape[0] != experts or shape[2] != k):
        raise ArgumentError(f"`w` must be [{experts}, N, {k}] to fit `offsets` and `x`, not {shape}")
    n = shape[0] // experts if narrow else shape[1]
    optional("bias", bias, (experts, n))
    out, sizes = _result(out, x, (rows, n), array.dtype), typical(rows, experts, n, k)
    if narrow:
        constants = {"GROUP": w.group_size, "GROUP_ROWS": w.group_rows, "HADAMARD": w.hadamard}
        chosen = narrow_tile(*sizes, w.dtype.bits, *tile_limits(array, w))
        narrow_experts(x, w.values, w.scales, w.zeros, w.overall, w.order, bias, offsets, out, TILE=chosen, **constants)
    else:
        dense_experts(x, w, bias, offsets, out, TILING=tuple(dense_tiling(*sizes, array.dtype, target_of(array))))
    return out


def grouped_outer(a: Any, b: Any, offsets: Any, *, out: Any = None) -> Any:
    """`a[rows].T @ b[rows]` for each expert's rows, as [experts, N, K]: the gradient of `grouped_matmul`'s weights."""
    left, experts = _matrix("a", a, FLOATS), _count_experts(offsets)
    (rows, n), right = left.shape, _matrix("b", b, (left.dtype,))
    if right.shape[0] != rows:
        raise ArgumentError(f"`a` and `b` must have as many rows, and have the shapes {left.shape} and {right.shape}")
    shape = experts, n, right.shape[1]
    out = _result(out, a, shape, left.dtype)
    likely, total = typical(shape, rows)
    tiling = tilings(likely, max(total // max(likely[0], 1), 1), left.dtype, target_of(left))[0]
    outer_experts(a, b, offsets, out, TILING=tuple(tiling))
    return out
