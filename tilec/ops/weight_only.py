"""Activations of 16 bits times quantised weights."""

from __future__ import annotations

from functools import lru_cache
from math import prod
from typing import Any, NamedTuple

from tilec import tile
from tilec.ops.chips import processors_of, target_of, typical
from tilec.ops.flattening import flattened, flattened_out
from tilec.ops.hadamard import rotated
from tilec.ops.quantizers import WIDE_RANGE
from tilec.ops.rows import FLOATS, checked, optional
from tilec.ops.weights import Quantized, centred, checked_weight, scales_of
from tilec.runtime.arrays import Array
from tilec.runtime.frameworks import allocate
from tilec.runtime.narrow import Prepacked
from tilec.tile import ArgumentError, In, InOut, Out, bf16, f16, f32, i32

M, N, K, BANDS, GROUPS, SLOTS, COUNTERS = tile.dims("M N K BANDS GROUPS SLOTS COUNTERS")
BM, BN = tile.dims("BM BN", static=True)
STEP = 128  # columns; the width of a prepacked unit
_COUNTERS = 1024  # a multiple of this is kept, so that all shapes share one buffer
# Tiles of (tokens, channels, columns in a step), with their microseconds for 128 columns. Fitted on 4 bits.
TILES = {
    **{(rows, 128, width): time for rows in (8, 16) for width, time in ((128, 0.44), (256, 0.37), (512, 0.33))},
    **{(rows, 256, 256): 0.63 for rows in (8, 16)},
    (32, 128, 128): 0.47,
    (32, 128, 256): 0.42,
    (64, 128, 128): 0.54,
    (64, 128, 256): 0.48,
    (128, 128, 128): 0.73,
    (256, 128, 128): 1.33,
}
_MEMORY_RATE, _EXCHANGE_RATE = 2.75e6, 2.5e4  # bytes in a microsecond: from memory, and of one program's f32 parts
_HANDOVER = 2.0  # microseconds to publish a part and count its arrival
_CROWDING = 1.06  # at its power limit, a fuller chip runs slower


@tile.func
def decoded_products(x, values, scales, zeros, m, spans, first, last, group, group_rows, width):
    """For each span of channels, the sum over some steps of K. A step's lanes are all live: past K, they read zero."""
    # f16 cannot hold the values or the scales of a type with a wide range, only their products.
    too_wide = values.dtype.max > (f16.max if group is None else WIDE_RANGE)
    through = f32 if x.dtype is f16 and too_wide else x.dtype
    scaled_first, sums = group is not None or through is f32, ()
    for n in spans:
        sums += (tile.zeros((m, n), f32),)
    for step in range(first, last):
        k = tile.span(step * width, step * width + width, width)
        g, later = k.index * 0 if group is None else k.index // group, ()
        for n, acc in zip(spans, sums):
            weights = centred(values, zeros, n, k, g, through)
            if scaled_first:
                weights *= scales_of(scales, n, g, group_rows).to(through)
            later += (acc + x[m, k] @ weights.to(x.dtype).T,)
        sums = later
    results = ()
    for n, acc in zip(spans, sums):
        results += (acc if scaled_first else acc * scales[n.index // group_rows, 0].to(f32)[None, :],)
    return results


@tile.func
def decoded_product(x, values, scales, zeros, m, n, first, last, group, group_rows, width):
    return decoded_products(x, values, scales, zeros, m, (n,), first, last, group, group_rows, width)[0]


@tile.func
def finish(m, n, acc, y, overall, bias):
    acc = acc if overall is None else acc * overall[()]
    y[m, n] = acc if bias is None else acc + bias[n].to(f32)[None, :]


@tile.func
def check_groups(values, scales, group, group_rows):
    rows, columns = values.shape
    groups = 1 if group is None else tile.cdiv(columns, group)
    tile.require(scales.shape[0] == tile.cdiv(rows, group_rows), scales.shape[1] == groups)


@tile.kernel
def whole_tiles(
    x: In[M, K],
    values: In[N, K],
    scales: In[BANDS, GROUPS],
    zeros: In[N, GROUPS] | None,
    overall: In[()] | None,
    bias: In[N] | None,
    y: Out[M, N],
    *,
    GROUP,
    GROUP_ROWS,
    BM,
    BN,
    BK,
):
    check_groups(values, scales, GROUP, GROUP_ROWS)
    for m, n in tile.grid(tile.tiles(M, BM), tile.tiles(N, BN)):
        acc = decoded_product(x, values, scales, zeros, m, n, 0, tile.cdiv(K, BK), GROUP, GROUP_ROWS, BK)
        finish(m, n, acc, y, overall, bias)


@tile.func
def count_steps(x, values, sizes, share):
    """The steps of a tile, the tiles down the tokens, and the steps of all tiles."""
    steps, down = tile.cdiv(x.shape[1], sizes[2]), tile.cdiv(x.shape[0], sizes[0])
    total = steps * down * tile.cdiv(values.shape[0], sizes[1])
    tile.require(share > 0, steps > 0, total + share < 2**30)
    return steps.to(i32), max(down, 1).to(i32), total.to(i32)


@tile.func
def take_share(x, weight, sizes, counts, program, share, partials, arrivals, deliver, *context):
    """The steps of all tiles lie in one line, and each program takes `share` of them.

    A program leaves its part of a shared tile in slot 2p, or 2p + 1 if it began in an earlier tile. The last to arrive
    adds the parts in the order of K, so the result does not depend on who that is. It calls `deliver`.
    """
    (values, scales, zeros, group, group_rows), (rows, columns, width), (steps, down, total) = weight, sizes, counts
    together = 4 if rows * columns <= 4096 else 1  # parts whose loads are in flight at once
    begin = program.to(i32) * share
    end = min(begin + share, total)
    for number in range(begin // steps, tile.cdiv(end, steps)):
        start = number.to(i32) * steps
        row, column = number.to(i32) % down, number.to(i32) // down
        m = tile.span(row.to(tile.i64) * rows, x.shape[0], rows)
        n = tile.span(column.to(tile.i64) * columns, values.shape[0], columns)
        first, last = max(begin - start, 0), min(end - start, steps)
        acc = decoded_product(x, values, scales, zeros, m, n, first, last, group, group_rows, width)
        done = last - first == steps
        if not done:
            opener, closer = start // share, (start + steps - 1) // share
            partials[2 * program + (begin < start), m - m.start, n - n.start] = acc
            done = arrivals.at[opener].atomic_add(1, order="acq_rel") == closer - opener
            if done:
                arrivals[opener] = 0
                acc = tile.zeros((m, n), f32)
                for lowest in range(opener, closer + 1, together):
                    for later in tile.static_range(together):
                        other = lowest + later
                        slot = 2 * other + (other * share < start)
                        acc += partials.at[slot, m - m.start, n - n.start].load(mask=other <= closer)
        if done:
            deliver(m, n, acc, *context)


@tile.kernel
def shared_tiles(
    x: In[M, K],
    values: In[N, K],
    scales: In[BANDS, GROUPS],
    zeros: In[N, GROUPS] | None,
    overall: In[()] | None,
    bias: In[N] | None,
    y: Out[M, N],
    partials: InOut[SLOTS, BM, BN, f32],
    arrivals: InOut[COUNTERS, i32],
    share: i32,
    *,
    GROUP,
    GROUP_ROWS,
    BM,
    BN,
    BK,
):
    check_groups(values, scales, GROUP, GROUP_ROWS)
    weight, counts = (values, scales, zeros, GROUP, GROUP_ROWS), count_steps(x, values, (BM, BN, BK), share)
    for program in tile.grid(tile.cdiv(counts[2], share)):
        take_share(x, weight, (BM, BN, BK), counts, program, share, partials, arrivals, finish, y, overall, bias)


@tile.kernel
def match_columns(x: In[M, K], order: In[K, i32] | None, y: Out[M, K], *, HADAMARD):
    """Does to the activations' columns what was done to the weight's."""
    for m, k in tile.grid(tile.tiles(M, 16), tile.tiles(K, 256)):
        picked = x[m, k if order is None else order[k]]
        y[m, k] = picked if HADAMARD is None else rotated(picked, HADAMARD)


class Plan(NamedTuple):
    rows: int
    columns: int
    share: int = 0  # steps for each program, or 0 if each takes a whole tile
    width: int = STEP


def matched(x: Any, shape: tuple, order: Any, hadamard: int | None) -> Any:
    """`x`, or a copy in scratch whose columns match the weight's."""
    if order is None and hadamard is None:
        return x
    copy = tile.scratch(shape, x.dtype)
    match_columns(x, order, copy, HADAMARD=hadamard)
    return copy


def exchange(m: Any, n: Any, k: Any, plan: tuple) -> tuple[Any, Any]:
    """Scratch for the parts of shared tiles, and for the counts of their arrivals."""
    rows, columns, share, width = plan
    programs = _cdiv(_cdiv(m, rows) * _cdiv(n, columns) * _cdiv(k, width), share)
    partials = tile.scratch((2 * programs, rows, columns), f32)
    return partials, tile.scratch(_cdiv(programs, _COUNTERS) * _COUNTERS, i32, zeroed="once")


@tile.op
def weight_only(
    x: In[M, K],
    values: In[N, K],
    scales: In[BANDS, GROUPS],
    zeros: In[N, GROUPS] | None,
    overall: In[()] | None,
    order: In[K, i32] | None,
    bias: In[N] | None,
    y: Out[M, N],
    *,
    GROUP,
    GROUP_ROWS,
    HADAMARD,
    PLAN,
):
    x = matched(x, (M, K), order, HADAMARD)
    rows, columns, share, width = PLAN
    constants = {"GROUP": GROUP, "GROUP_ROWS": GROUP_ROWS, "BM": rows, "BN": columns, "BK": width}
    if not share:
        (whole_tiles if rows < typical(M)[0] else _unpaired)(x, values, scales, zeros, overall, bias, y, **constants)
        return
    shared_tiles(x, values, scales, zeros, overall, bias, y, *exchange(M, N, K, PLAN), share, **constants)


_unpaired = whole_tiles.with_options(cluster=1)


def _cdiv(a: int, b: int) -> int:
    return -(-a // b)


def wave_time(sizes: tuple[int, int, int], bits: int, down: float, programs: int) -> float:
    """Microseconds for a step, where `down` tiles share each weight. Computing and fetching nearly overlap."""
    _, columns, width = sizes
    work, fetch = TILES[sizes] * width / STEP, columns * width * (bits + 0.125) / 8 / _MEMORY_RATE / down
    return (work**6 + (programs * fetch) ** 6) ** (1 / 6) if programs else 0


@lru_cache(maxsize=4096)
def choose_plan(m: int, n: int, k: int, bits: int, processors: int, widest: int = 512, tallest: int = 256) -> Plan:
    """The plan that should end soonest, by a model of an H100 in microseconds."""
    m = max(m, 1)

    def time(plan: Plan) -> float:
        rows, columns, share, width = plan
        down, steps = _cdiv(m, rows), _cdiv(k, width)
        tiles = down * _cdiv(n, columns)

        def wave(programs: int, length: int) -> float:
            return length * wave_time((rows, columns, width), bits, down, programs)

        if not share:
            return tiles // processors * wave(processors, steps) + wave(tiles % processors, steps)
        handovers, parts = 1 + bool(steps % share), _cdiv(steps, share) + bool(steps % share)
        passing = min(m, rows) * columns * 4 / _EXCHANGE_RATE
        busy = wave(_cdiv(tiles * steps, share), share) * _CROWDING
        return busy + handovers * (_HANDOVER + passing) + parts * passing

    fitting = min(next((rows for rows in (8, 16, 32, 64, 128) if rows >= m), 256), tallest)
    plans = []
    for rows, columns, width in TILES:
        if min(fitting, 16) <= rows <= fitting and width <= widest:
            tiles, steps = _cdiv(m, rows) * _cdiv(n, columns), _cdiv(k, width)
            even = [steps // parts for parts in range(2, processors // tiles + 1) if steps % parts == 0]
            shares = [*even, _cdiv(tiles * steps, processors)] if tiles < 4 * processors else []
            plans += [Plan(rows, columns, share, width) for share in (0, *shares) if not share or share % steps]
    return min(plans, key=time)


def tile_limits(x: Array, w: Quantized) -> tuple[int, int]:
    """The widest step and the tallest tile. Wide steps need prepacked values, and few enough scales for registers."""
    if not target_of(x).copy_engine:
        return STEP, 64
    light = isinstance(w.values, Prepacked) and (x.dtype is bf16 or w.dtype.max <= WIDE_RANGE)
    return max(8 * min(w.group_size or 64, 64), STEP) if light else STEP, 256


def checked_activations(x: Any, w: Quantized) -> Array:
    array = checked("x", x, None, (f16, bf16))
    if array.shape[-1:] != w.shape[1:]:
        raise ArgumentError(f"`w` has the shape {w.shape}, so `x` must be [..., {w.shape[1]}], not {array.shape}")
    return array


def constants_for(x: Array, w: Quantized) -> dict[str, Any]:
    """Those of `weight_only`."""
    plan = choose_plan(*typical(prod(x.shape[:-1]), *w.shape), w.dtype.bits, processors_of(x), *tile_limits(x, w))
    return {"GROUP": w.group_size, "GROUP_ROWS": w.group_rows, "HADAMARD": w.hadamard, "PLAN": tuple(plan)}


def quantized_matmul(x: Any, w: Quantized, *, bias: Any = None, out: Any = None) -> Any:
    """`x @ dequantize(w).T + bias`, for `x` of shape [..., K] in f16 or bf16.

    Weights are rounded to the type of `x`, and sums are kept in f32. On one device, a call always gives the same bits.
    """
    array, rows = checked_activations(x, checked_weight(w)), w.shape[0]
    optional("bias", bias, (rows,))
    shape = (*array.shape[:-1], rows)
    out = allocate(x, shape, array.dtype) if out is None else out
    checked("out", out, shape, FLOATS)
    y = flattened_out(out)
    weight_only(flattened(x), w.values, w.scales, w.zeros, w.overall, w.order, bias, y, **constants_for(array, w))
    return out
