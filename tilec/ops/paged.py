"""Attention of each sequence's last few tokens over a paged cache, with the keys split evenly over the chip."""

from __future__ import annotations

from functools import cache
from math import e, gcd, inf, log2
from typing import Any, NamedTuple

from tilec import tile
from tilec.ops.chips import processors_of, target_of, typical
from tilec.ops.kv_cache import MOST_TOKENS, checked_cache, checked_table, checked_tokens, codes_of, head_size
from tilec.ops.rows import FLOATS, checked
from tilec.runtime.arrays import Array
from tilec.runtime.frameworks import allocate
from tilec.tile import ArgumentError, In, InOut, Out, bf16, e8m0, f16, f32, i32, u8

B, H, HK, PAGES, W, SLOTS, COUNTERS = tile.dims("B H HK PAGES W SLOTS COUNTERS")
T, D, DV, PAGE, K_ROW, V_ROW, BM = tile.dims("T D DV PAGE K_ROW V_ROW BM", static=True)
LOG2_E = log2(e)
_MOST_ROWS = 32  # of queries in a tile
_LENGTHS_TOGETHER = 64
_COUNTERS = 1024  # a multiple of this is kept, so that all shapes share one buffer
_TINY = 2.0**-80


@tile.func
def _extent(length, geometry):
    """The first key that a sequence reads, its end, and its steps. An empty one has a step, to store its zeros."""
    capacity, reach, page, size = geometry
    stop, unit = tile.minimum(tile.clip(length, 0, MOST_TOKENS).to(i32), capacity), gcd(page, size)
    first = 0 if reach is None else (tile.maximum(stop - reach, 0) // unit * unit).to(i32)
    return first, stop, tile.maximum(tile.cdiv(stop - first, size), 1)


@tile.func
def _share(lengths, geometry, number, shares):
    """The steps in a share of the line, the range of sequences that this one touches, and where they start."""
    total = lowest = highest = start = tile.zeros((), i32)
    for b in tile.tiles(lengths.shape[0], _LENGTHS_TOGETHER):
        total += _extent(lengths[b], geometry)[2].sum()
    size, total = tile.cdiv(total, shares), tile.zeros((), i32)
    for b in tile.tiles(lengths.shape[0], _LENGTHS_TOGETHER):
        steps = _extent(lengths[b], geometry)[2]
        ends = total + steps.cumsum(0)
        earlier = ends <= number * size
        lowest, start = lowest + earlier.sum(), start + tile.where(earlier, steps, 0).sum()
        highest, total = highest + (ends - steps < (number + 1) * size).sum(), total + steps.sum()
    return size, lowest, highest, start


@tile.func
def _as_operand(queries, cache):
    """Queries in the type that keys are decoded into, and each row's factor. Only f16 is quick to make from codes."""
    if queries.dtype is not bf16 or cache.dtype is bf16:
        return queries, 1.0
    factor = tile.maximum(abs(queries.to(f32)).max(1), _TINY).to(e8m0).to(f32)[:, None]
    return (queries.to(f32) / factor).to(f16), factor


@tile.func
def _rows(cache, page_table, b, n, h, dtype):
    """Stale bytes are harmless as 4-bit codes, so those are read whatever the span's end."""
    position = n.start + tile.arange(n.size) if cache.dtype is u8 else n.index
    return codes_of(cache[page_table[b, position // cache.shape[1]], position % cache.shape[1], h, :]).to(dtype)


@tile.func
def _scales(scales, page_table, b, n, h):
    return scales[page_table[b, n.index // scales.shape[1]], n.index % scales.shape[1], h].to(f32)[None, :]


@tile.func
def _exponent(x):
    return ((tile.maximum(abs(x), _TINY).view(i32) >> 23) - 127).to(f32)


@tile.func
def _merged(parts, logs, slots, count, together):
    """The mean of some parts, weighted by their softmaxes' denominators. `slots` says where they lie."""
    first, second, stride = slots
    rows, width = parts.shape[1], parts.shape[2]
    top, total, acc = tile.full(rows, -inf, f32), tile.zeros(rows, f32), tile.zeros((rows, width), f32)
    for lowest in range(0, count, together):
        loaded = ()
        for later in tile.static_range(together):
            number = lowest + later
            slot = tile.where(number == 0, first, tile.where(number < count, second + (number - 1) * stride, -1))
            loaded += ((logs.at[slot].load(fill=-inf), parts[slot]),)
        new = top
        for log, _ in loaded:
            new = tile.maximum(new, log)
        base = tile.where(new == -inf, 0.0, new)
        keep = tile.exp2(top - base)
        top, total, acc = new, total * keep, acc * keep[:, None]
        for log, part in loaded:
            weight = tile.exp2(log - base)
            total, acc = total + weight, acc + part * weight[:, None]
    return acc / tile.where(total == 0, 1.0, total)[:, None]


@tile.kernel
def _decode(
    q: In[B, T, H, D],
    k_cache: In[PAGES, PAGE, HK, K_ROW],
    v_cache: In[PAGES, PAGE, HK, V_ROW],
    page_table: In[B, W],
    lengths: In[B],
    k_overall: In[()] | None,
    v_overall: In[()] | None,
    k_scale: In[PAGES, PAGE, HK] | None,
    v_scale: In[PAGES, PAGE, HK] | None,
    out: Out[B, T, H, DV],
    parts: InOut[SLOTS, BM, DV, f32],
    logs: InOut[SLOTS, BM, f32],
    arrivals: InOut[COUNTERS, i32],
    scale: f32,
    shares: i32,
    *,
    window,
    soft_cap,
    GROUP,
    BM,
    BN,
):
    """The steps of all sequences lie in one line, which is cut into equal shares for each tile of queries.

    A program leaves its part of a shared sequence in slot 2p, or 2p + 1 if it began in an earlier sequence. The last to
    arrive merges the parts in the order of their keys, so the result does not depend on who that is.
    """
    tile.require(H == HK * GROUP, shares > 0, W * PAGE <= MOST_TOKENS, B * (W * PAGE // BN + 1) + shares <= 2**30)
    geometry = (W * PAGE).to(i32), None if window is None else window + T - 1, PAGE, BN
    blocks = tile.cdiv(T * GROUP, BM)
    together = min(max(8192 // (BM * DV), 1), 8)  # parts whose loads are in flight at once
    for share, h, block in tile.grid(shares, HK, blocks):
        size, lowest, highest, start = _share(lengths, geometry, share.to(i32), shares)
        begin = share.to(i32) * size
        row = block * BM + tile.arange(BM)
        token, head = row // GROUP, h * GROUP + row % GROUP
        for b in range(lowest, highest):
            first, stop, steps = _extent(lengths[b], geometry)
            queries, factor = _as_operand(q[b, token, head, :], k_cache)
            factor *= scale * (LOG2_E if soft_cap is None else 1 / soft_cap)
            factor = factor if k_overall is None else factor * k_overall[()].to(f32)
            own = stop - T + token.to(i32)[:, None]
            top, totals, acc = tile.full(BM, -inf, f32), tile.zeros((BM, BN), f32), tile.zeros((BM, DV), f32)
            for step in range(max(begin - start, 0), min(begin + size - start, steps)):
                n = tile.span(first + step * BN, stop, BN)
                s = queries @ _rows(k_cache, page_table, b, n, h, queries.dtype).T * factor
                if k_scale is not None:
                    s *= _scales(k_scale, page_table, b, n, h)
                if soft_cap is not None:
                    s = tile.tanh(s) * (soft_cap * LOG2_E)
                if T > 1:
                    s = tile.where(n.index[None, :] <= own, s, -inf)
                if window is not None:
                    s = tile.where(n.index[None, :] > own - window, s, -inf)
                # The values' scales join the weights, so it is their products that are kept within the range of f16.
                scales = 1.0 if v_scale is None else _scales(v_scale, page_table, b, n, h)
                levels = s if v_scale is None else s + _exponent(scales)
                new = tile.maximum(top, levels.max(1))
                base = tile.where(new == -inf, 0.0, new)
                p, keep = tile.exp2(s - base[:, None]), tile.exp2(top - base)[:, None]
                top, totals = new, totals * keep + p.pad(0, axis=1)
                through = f16 if q.dtype is bf16 and v_cache.dtype is not bf16 else q.dtype
                weights = (p * scales).pad(0, axis=1).to(through)
                acc = acc * keep + weights @ _rows(v_cache, page_table, b, n, h, through)
            total = totals.sum(1)
            acc /= tile.where(total == 0, 1.0, total)[:, None]
            opener, closer = start // size, (start + steps - 1) // size
            done = opener == closer
            if not done:
                place, apart = h * blocks + block, HK * blocks
                slot = 2 * (share * apart + place) + (begin < start)
                parts[slot], logs[slot] = acc, top + tile.log2(total)
                counter = opener * apart + place
                done = arrivals.at[counter].atomic_add(1, order="acq_rel") == closer - opener
                if done:
                    arrivals[counter] = 0
                    slots = 2 * counter + (opener * size < start), 2 * (counter + apart), 2 * apart
                    acc = _merged(parts, logs, slots, closer - opener + 1, together)
            if done:
                out[b, token, head, :] = acc if v_overall is None else acc * v_overall[()].to(f32)
            start += steps


class Plan(NamedTuple):
    keys: int  # in a step
    blocks: int  # that a processor holds at once
    stages: int | None = None


@cache
def _with_stages(stages: int | None) -> Any:
    """Blocks that share a processor overlap each other's work, and source order leaves them the registers."""
    return _decode.with_options(schedule="source", stages=stages)


@tile.op
def paged_decode(
    q: In[B, T, H, D],
    k_cache: In[PAGES, PAGE, HK, K_ROW],
    v_cache: In[PAGES, PAGE, HK, V_ROW],
    page_table: In[B, W],
    lengths: In[B],
    k_overall: In[()] | None,
    v_overall: In[()] | None,
    k_scale: In[PAGES, PAGE, HK] | None,
    v_scale: In[PAGES, PAGE, HK] | None,
    out: Out[B, T, H, DV],
    scale: f32,
    *,
    window,
    soft_cap,
    PLAN,
    PROCESSORS,
):
    keys, blocks, stages = PLAN
    group = H // HK
    rows = min(T * group, _MOST_ROWS)
    tiles = HK * -(-T * group // rows)
    shares = max(PROCESSORS * blocks // tiles, 1)
    parts, logs = tile.scratch((2 * shares * tiles, rows, DV), f32), tile.scratch((2 * shares * tiles, rows), f32)
    arrivals = tile.scratch(-(-shares * tiles // _COUNTERS) * _COUNTERS, i32, zeroed="once")
    tensors = q, k_cache, v_cache, page_table, lengths, k_overall, v_overall, k_scale, v_scale, out
    constants = {"window": window, "soft_cap": soft_cap, "GROUP": group, "BM": rows, "BN": keys}
    _with_stages(stages)(*tensors, parts, logs, arrivals, scale, shares, **constants)


def choose_plan(q: Array, caches: tuple[Array, Array]) -> Plan:
    head = max(map(head_size, caches))
    if q.dtype is f32 or not target_of(q).copy_engine:
        return Plan(32 if q.dtype is f32 or head > 128 else 64, 2)
    row = max(each.shape[3] * each.dtype.bytes for each in caches)
    tokens, heads, kv_heads = typical(*q.shape[1:3], caches[0].shape[2])
    if head == 128 and tokens * heads <= 8 * kv_heads:  # the fastest on an H100
        if row in (128, 256):
            return Plan(256 if row == 128 else 128, 1)
        if row < 128 and caches[0].shape[1] <= 16:  # the producer has most to do, and a third block brings another
            return Plan(128, 3, 4)
    return Plan(128 if row <= 128 and head <= 128 else 64, 2 if row <= 256 else 1)


def _processors_used(processors: int, plan: Plan) -> int:
    """A power of two of programs, if that idles few processors, so that the usual batches have fewer merges."""
    power = 1 << (processors * plan.blocks).bit_length() - 1
    return power // plan.blocks if 16 * processors * plan.blocks <= 17 * power else processors


def paged_attention(
    q: Any,
    k_cache: Any,
    v_cache: Any,
    page_table: Any,
    lengths: Any,
    scale: float | None = None,
    *,
    k_scale: Any = None,
    v_scale: Any = None,
    window: int | None = None,
    soft_cap: float | None = None,
    out: Any = None,
) -> Any:
    """Causal attention of `q`, of [batch, tokens, heads, head size], as the last tokens of sequences in a paged cache.

    The caches are [pages, page size, heads, head size], and may have fewer heads than `q`. Token i of sequence b lies
    in page `page_table[b, i // page size]`. `lengths` counts each sequence's tokens, those of `q` among them. A query
    sees the last `window` keys up to its own, and gives zeros if it sees none.
    """
    queries = checked_tokens("q", q)
    *rows, heads, head = queries.shape
    keys, k_overall, k_scale = checked_cache("k", k_cache, k_scale, queries, head)
    values, v_overall, v_scale = checked_cache("v", v_cache, v_scale, queries, None)
    checked_table(page_table, lengths, queries, keys)
    if heads and (not keys.shape[2] or heads % keys.shape[2]):
        raise ArgumentError(f"the {heads} heads of `q` are no multiple of the {keys.shape[2]} of `k_cache`")
    if window is not None and not (type(window) is int and window > 0):
        raise ArgumentError(f"`window` must be None or a positive int, not {window!r}")
    if soft_cap is not None and not (type(soft_cap) in (int, float) and 0 < soft_cap < 1e30):
        raise ArgumentError(f"`soft_cap` must be None or a positive number, not {soft_cap!r}")
    shape = (*rows, heads, head_size(values))
    out = allocate(q, shape, queries.dtype) if out is None else out
    checked("out", out, shape, FLOATS)
    if all(shape):
        plan = choose_plan(queries, (keys, values))
        paged_decode(
            *(q, k_cache, v_cache, page_table, lengths, k_overall, v_overall, k_scale, v_scale, out),
            head**-0.5 if scale is None else scale,
            window=window if window is not None and window < MOST_TOKENS else None,
            soft_cap=soft_cap,
            PLAN=tuple(plan),
            PROCESSORS=_processors_used(processors_of(queries), plan),
        )
    return out
