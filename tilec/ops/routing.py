"""Sends tokens to their experts and back: the choice, a stable counting sort, and the moves."""

from __future__ import annotations

from typing import Any

from tilec import tile
from tilec.ops.chips import typical
from tilec.ops.rows import FLOATS, checked, optional, result, results
from tilec.runtime.arrays import Array
from tilec.runtime.frameworks import allocate
from tilec.tile import ArgumentError, In, Out, f32, i32, i64

T, R, D, PARTS = tile.dims("T R D PARTS")
E, CHOICES, BINS = tile.dims("E CHOICES BINS", static=True)
MOST_EXPERTS, MOST_CHOICES = 1024, 16
_MOST_PARTS = 128  # of the tokens. Each part's program reads the counts of all
_ELEMENTS = 2048  # in a tile of tokens by experts
_FEW = 8  # tokens that get a smaller tile, since one program is all latency
_COLUMNS = 1024  # of a row that a program moves


@tile.func
def _best(logits, t, choices):
    """The softmax of each token's largest logits, and their experts."""
    best, experts = tile.topk(logits[t, :], choices)
    terms = tile.exp(best.to(f32) - best[:, :1].to(f32))
    return terms / terms.sum(1, keepdims=True), experts


@tile.func
def _binned(experts, count):
    """What names no expert goes to the bin after theirs."""
    return tile.where((experts >= 0) & (experts < count), experts, count).to(i32)


@tile.func
def _hits(chosen, bins):
    """How often each token chose each bin."""
    hits = 0
    for choice in tile.static_range(chosen.shape[1]):
        hits += (chosen[:, choice : choice + 1] == tile.arange(bins)[None, :]).to(i32)
    return hits


@tile.func
def _starts(totals, offsets, writes):
    starts = totals.cumsum(0) - totals
    if writes:
        offsets[tile.span(0, totals.shape[0], totals.shape[0])] = starts
        if offsets.shape[0] > totals.shape[0]:
            offsets[totals.shape[0]] = totals.sum()
    return starts


@tile.func
def _rows(chosen, hits, free):
    """Each pair comes after its bin's earlier tokens, and after its own token's earlier choices of that bin."""
    rows = tile.take(hits.cumsum(0) - hits + free[None, :], chosen, 1)
    for choice in tile.static_range(chosen.shape[1] - 1):
        rows += ((chosen == chosen[:, choice : choice + 1]) & (tile.arange(chosen.shape[1]) > choice)[None, :]).to(i32)
    return rows


@tile.kernel
def _route_few(
    logits: In[T, E],
    weights: Out[T, CHOICES],
    experts: Out[T, CHOICES, i32],
    rows: Out[T, CHOICES, i32],
    offsets: Out[E + 1, i32],
    *,
    BT,
):
    for _ in tile.grid(1):
        t = tile.span(0, T, BT)
        weights[t, :], chosen = _best(logits, t, CHOICES)
        hits = _hits(chosen, E)
        experts[t, :], rows[t, :] = chosen, _rows(chosen, hits, _starts(hits.sum(0), offsets, True))


@tile.kernel
def _choose(logits: In[T, E], weights: Out[T, CHOICES], experts: Out[T, CHOICES, i32], counts: Out[PARTS, E], *, BT):
    for part in tile.grid(PARTS):
        count = tile.zeros(E, i32)
        for t in tile.tiles(T, BT).part(part, PARTS):
            weights[t, :], chosen = _best(logits, t, CHOICES)
            experts[t, :] = chosen
            count += _hits(chosen, E).sum(0)
        counts[part, :] = count


@tile.kernel
def _count(experts: In[T, CHOICES], counts: Out[PARTS, BINS], *, E, BT):
    for part in tile.grid(PARTS):
        count = tile.zeros(BINS, i32)
        for t in tile.tiles(T, BT).part(part, PARTS):
            count += _hits(_binned(experts[t, :], E), BINS).sum(0)
        counts[part, :] = count


@tile.kernel
def _place(experts: In[T, CHOICES], counts: In[PARTS, BINS], rows: Out[T, CHOICES], offsets: Out[E + 1], *, BT):
    for part in tile.grid(PARTS):
        totals, earlier = tile.zeros((BT, BINS), i32), tile.zeros((BT, BINS), i32)
        for others in tile.tiles(PARTS, BT):
            totals += counts[others, :].pad(0)
            earlier += tile.where((others.index < part)[:, None], counts[others, :], 0).pad(0)
        free = _starts(totals.sum(0), offsets, part == 0) + earlier.sum(0)
        for t in tile.tiles(T, BT).part(part, PARTS):
            chosen = _binned(experts[t, :], E)
            hits = _hits(chosen, BINS)
            rows[t, :] = _rows(chosen, hits, free)
            free += hits.sum(0)


def _tokens_in_tile(bins: int) -> int:
    return min(_ELEMENTS >> (bins - 1).bit_length(), 128)


def _counts(beside: Any, tokens: int, bins: int) -> Any:
    parts = min(max(-(-typical(tokens)[0] // _tokens_in_tile(bins)), 1), _MOST_PARTS)
    return allocate(beside, (parts, bins), i32)


def _pairs(name: str, source: Any, dtypes: Any) -> Array:
    array = checked(name, source, None, dtypes)
    if len(array.shape) != 2 or not 1 <= array.shape[1] <= MOST_CHOICES:
        raise ArgumentError(f"`{name}` must be [tokens, k], with k from 1 to {MOST_CHOICES}, not {array.shape}")
    _check_pairs(*array.shape)
    return array


def _check_pairs(tokens: int, k: int) -> None:
    if tokens * k > i32.max:
        raise ArgumentError(f"{tokens} tokens with {k} choices are more than 2^31 - 1 rows")


def _logits(logits: Any, k: Any) -> Array:
    array = checked("logits", logits, None, FLOATS)
    if len(array.shape) != 2 or not 1 <= array.shape[1] <= MOST_EXPERTS:
        raise ArgumentError(f"`logits` must be [tokens, experts], with 1 to {MOST_EXPERTS} experts, not {array.shape}")
    if type(k) is not int or not 1 <= k <= min(array.shape[1], MOST_CHOICES):
        raise ArgumentError(f"`k` must be an int from 1 to {min(array.shape[1], MOST_CHOICES)}, not {k!r}")
    _check_pairs(array.shape[0], k)
    return array


def route(logits: Any, k: int) -> tuple[Any, Any, Any, Any]:
    """`weights, experts, rows, offsets` for `logits` of [tokens, experts].

    Each token's `k` best experts, the softmax of their logits in f32, and what `sort_by_expert` gives for them.
    """
    tokens, count = _logits(logits, k).shape
    weights, experts, rows = (allocate(logits, (tokens, k), dtype) for dtype in (f32, i32, i32))
    offsets = allocate(logits, (count + 1,), i32)
    route_into(logits, weights, experts, rows, offsets)
    return weights, experts, rows, offsets


def route_into(logits: Any, weights: Any, experts: Any, rows: Any, offsets: Any) -> None:
    tokens, count = _logits(logits, weights.shape[1]).shape
    step = _tokens_in_tile(count)
    if tokens <= step:
        _route_few(logits, weights, experts, rows, offsets, BT=min(step, _FEW) if tokens <= _FEW else step)
    else:
        counts = _counts(logits, tokens, count)
        _choose(logits, weights, experts, counts, BT=step)
        _place(experts, counts, rows, offsets, BT=step)


def sort_by_expert(experts: Any, count: int) -> tuple[Any, Any]:
    """`rows, offsets` for `experts` of [tokens, k]: each pair's place in a stable sort, and where each expert starts.

    A pair whose expert is not from 0 to `count - 1` comes after all the others, where no expert reads it.
    """
    array = _pairs("experts", experts, (i32, i64))
    if type(count) is not int or not 1 <= count <= MOST_EXPERTS:
        raise ArgumentError(f"`count` must be an int from 1 to {MOST_EXPERTS}, not {count!r}")
    rows, offsets = allocate(experts, array.shape, i32), allocate(experts, (count + 1,), i32)
    bins = (count + 8) // 8 * 8  # with a spare one
    counts, step = _counts(experts, array.shape[0], bins), _tokens_in_tile(bins)
    _count(experts, counts, E=count, BT=step)
    _place(experts, counts, rows, offsets, BT=step)
    return rows, offsets


@tile.kernel
def _route_backward(grad: In[T, CHOICES], logits: In[T, E], dlogits: Out[T, E], *, BT):
    for t in tile.grid(tile.tiles(T, BT)):
        (weights, chosen), given = _best(logits, t, CHOICES), grad[t, :].to(f32)
        found = weights * (given - (weights * given).sum(1, keepdims=True))
        spread = tile.zeros((t, E), f32)
        for j in tile.static_range(CHOICES):
            spread = tile.where(chosen[:, j : j + 1] == tile.arange(E)[None, :], found[:, j : j + 1], spread)
        dlogits[t, :] = spread


def route_backward(grad: Any, logits: Any, *, out: Any = None) -> Any:
    """The gradient of `logits`, from that of `route`'s weights."""
    k = _pairs("grad", grad, FLOATS).shape[1]
    array = _logits(logits, k)
    checked("grad", grad, (array.shape[0], k), FLOATS)
    out = result(out, logits, array)
    _route_backward(grad, logits, out, BT=_tokens_in_tile(array.shape[1]))
    return out


@tile.kernel
def _dispatch(x: In[T, D], rows: In[T, CHOICES], y: Out[R, D]):
    for t, d in tile.grid(T, tile.tiles(D, _COLUMNS)):
        token = x[t, d]
        for choice in tile.static_range(CHOICES):
            y[rows[t, choice], d] = token


@tile.kernel
def _combine(y: In[R, D], rows: In[T, CHOICES], weights: In[T, CHOICES] | None, x: Out[T, D]):
    for t, d in tile.grid(T, tile.tiles(D, _COLUMNS)):
        total = tile.zeros(d, f32)
        for choice in tile.static_range(CHOICES):
            term = y[rows[t, choice], d].to(f32)
            total += term if weights is None else term * weights[t, choice].to(f32)
        x[t, d] = total


@tile.kernel
def _combine_backward(
    grad: In[T, D], y: In[R, D], rows: In[T, CHOICES], weights: In[T, CHOICES], dy: Out[R, D], dweights: Out[T, CHOICES]
):
    for t, choice in tile.grid(T, CHOICES):
        row, weight, terms = rows[t, choice], weights[t, choice].to(f32), tile.zeros(_COLUMNS, f32)
        for d in tile.tiles(D, _COLUMNS):
            given = grad[t, d].to(f32)
            dy[row, d] = given * weight
            terms += (given * y[row, d].to(f32)).pad(0)
        dweights[t, choice] = terms.sum()


def _rows_of(name: str, source: Any, count: int) -> Array:
    array = checked(name, source, None, FLOATS)
    if len(array.shape) != 2 or array.shape[0] != count:
        raise ArgumentError(f"`{name}` must be [{count}, width] to fit `rows`, not {array.shape}")
    return array


def dispatch(x: Any, rows: Any, *, out: Any = None) -> Any:
    """Copies token `t` of `x` to each of the rows `rows[t]`, which gives [tokens * k, width] in the experts' order."""
    tokens, k = _pairs("rows", rows, (i32, i64)).shape
    array = _rows_of("x", x, tokens)
    out = result(out, x, array._replace(shape=(tokens * k, array.shape[1])))
    _dispatch(x, rows, out)
    return out


def combine(y: Any, rows: Any, weights: Any = None, *, out: Any = None) -> Any:
    """For each token `t`, the sum over its choices of `y[rows[t, j]] * weights[t, j]`, in f32 and in a fixed order."""
    tokens, k = _pairs("rows", rows, (i32, i64)).shape
    array = _rows_of("y", y, tokens * k)
    optional("weights", weights, (tokens, k))
    out = result(out, y, array._replace(shape=(tokens, array.shape[1])))
    _combine(y, rows, weights, out)
    return out


def combine_backward(grad: Any, y: Any, rows: Any, weights: Any, *, out: Any = None) -> tuple[Any, Any]:
    """`dy, dweights`. Without weights, `dy` is `dispatch(grad, rows)`."""
    tokens, k = _pairs("rows", rows, (i32, i64)).shape
    array = _rows_of("y", y, tokens * k)
    checked("grad", grad, (tokens, array.shape[1]), FLOATS)
    dy, dweights = results(out, y, array, checked("weights", weights, (tokens, k), FLOATS))
    _combine_backward(grad, y, rows, weights, dy, dweights)
    return dy, dweights
