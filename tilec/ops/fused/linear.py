"""The one product behind the fused blocks: `x @ w.T`, with its rows scaled, handed to an epilogue a strip at a time."""

from __future__ import annotations

from collections.abc import Sequence
from inspect import Parameter, Signature
from math import prod
from typing import Any

from tilec import tile
from tilec.ops.chips import target_of, typical
from tilec.ops.flattening import reshaped
from tilec.ops.products import aligned_operands, partial_products, pinned
from tilec.ops.rows import FLOATS, checked
from tilec.ops.tilings import Tiling, tilings
from tilec.ops.weight_only import (
    BANDS,
    BM,
    BN,
    COUNTERS,
    GROUPS,
    SLOTS,
    check_groups,
    checked_activations,
    constants_for,
    count_steps,
    decoded_products,
    exchange,
    matched,
    take_share,
    weight_only,
)
from tilec.ops.weights import Quantized
from tilec.runtime.arrays import Array
from tilec.runtime.frameworks import describe
from tilec.tile import ArgumentError, In, InOut, Out, bf16, f32, i32, i64

M, N, K, KX, ROWS, STRIPS = tile.dims("M N K KX ROWS STRIPS")
PARTS, SHARES = tile.dims("PARTS SHARES", static=True)
_PARTS_AT_ONCE = 128
_ACCUMULATORS = 128 * 256  # more would leave an epilogue no registers
_FUSED_ROWS = 64  # a taller tile of a quantised product leaves an epilogue no registers
_FINISHING = 1024  # elements, in a tile whose product is already in memory


@tile.func
def lanes(start, size):
    """A span with no dead lanes. Past a tensor's end it reads zeros and stores nothing, so it needs no mask."""
    return tile.span(start, start + size, size)


@tile.func
def row_scale(squares, m):
    """1 / rms for each row, from the parts of its mean square."""
    if squares.shape[1] <= _PARTS_AT_ONCE:
        return tile.rsqrt(squares[m, :].sum(1, keepdims=True))
    total = tile.zeros((m, 1), f32)
    for p in tile.tiles(squares.shape[1], _PARTS_AT_ONCE):
        total += squares[m, p].sum(1, keepdims=True)
    return tile.rsqrt(total)


@tile.func
def _products(x, w, m, n, width, paired, step):
    """Columns `n` of the product, and if `paired` also those that lie `width` further."""
    first, second = tile.zeros((m, n), f32), tile.zeros((m, n), f32)
    for i in range(max(tile.cdiv(w.shape[1], step), 1)):  # a loop that always runs spares the epilogue copies
        k = lanes(i * step, step)
        rows = x[m, k]
        first += rows @ w[n, k].T
        if paired:
            second += rows @ w[n + width, k].T
    return (first, second) if paired else (first,)


@tile.func
def _total(shares, m, n):
    """In a fixed order, so that results repeat."""
    total = shares[0, m, n].to(f32)
    for share in tile.static_range(1, shares.shape[0]):
        total += shares[share, m, n]
    return total


@tile.func
def _in_strips(products, m, n, scale, size, epilogue, *rest):
    for first in tile.static_range(0, n.size, size):
        strips = ()
        for product in products:
            strip = product.pad(0)[:, first : first + size]
            strips += (strip if scale is None else strip * scale,)
        epilogue(strips, m, lanes(n.start + first, size), *rest)


@tile.func
def _deliver(_, n, products, m, overall, *rest):
    """Takes a tile's products with a quantised weight, which lack its overall scale."""
    scaled = ()
    for product in products if isinstance(products, tuple) else (products,):
        scaled += (product.pad(0) if overall is None else product.pad(0) * overall[()],)
    _in_strips(scaled, m, lanes(n.start, n.size), *rest)


def _kernels(epilogue: Any, halves: int, reads: Sequence, writes: Sequence, scalar: Any) -> tuple[Any, Any]:
    """The first multiplies `x` and `w`, or else adds up `shares` of their product.

    The second decodes a quantised weight, for tokens that fit one tile.
    """
    read_count, write_count = len(reads), len(writes)
    R, W = ((*annotations, In[()] | None, In[()] | None, In[()] | None) for annotations in (reads, writes))

    def linear(
        x: In[M, KX] | None,
        w: In[ROWS, K] | None,
        shares: In[SHARES, M, ROWS] | None,
        squares: In[M, PARTS, f32] | None,
        read0: R[0],
        read1: R[1],
        read2: R[2],
        write0: W[0],
        write1: W[1],
        write2: W[2],
        number: scalar,
        *,
        BM,
        BN,
        BK,
        STRIP,
    ):
        width = ROWS // halves
        for i, j in tile.grid(tile.cdiv(M, BM), tile.cdiv(width, BN)):
            m, n = lanes(i * BM, BM), lanes(j * BN, BN)
            if shares is None:
                products = _products(x, w, m, n, width, halves == 2, BK)
            else:
                products = (_total(shares, m, n), _total(shares, m, n + width))[:halves]
            inputs, outputs = (read0, read1, read2)[:read_count], (write0, write1, write2)[:write_count]
            scale = None if squares is None else row_scale(squares, m)
            _in_strips(products, m, n, scale, STRIP, epilogue, inputs, outputs, number)

    def quantized(
        x: In[M, K],
        values: In[ROWS, K],
        scales: In[BANDS, GROUPS],
        zeros: In[ROWS, GROUPS] | None,
        overall: In[()] | None,
        squares: In[M, PARTS, f32] | None,
        read0: R[0],
        read1: R[1],
        read2: R[2],
        write0: W[0],
        write1: W[1],
        write2: W[2],
        number: scalar,
        partials: InOut[SLOTS, BM, BN, f32] | None,
        arrivals: InOut[COUNTERS, i32] | None,
        share: i32,
        *,
        GROUP,
        GROUP_ROWS,
        BM,
        BN,
        BK,
        STRIP,
    ):
        check_groups(values, scales, GROUP, GROUP_ROWS)
        tile.require(M <= BM, halves == 1 or ROWS % BN == 0)
        inputs, outputs = (read0, read1, read2)[:read_count], (write0, write1, write2)[:write_count]
        weight, counts = (values, scales, zeros, GROUP, GROUP_ROWS), count_steps(x, values, (BM, BN, BK), share)
        for program in tile.grid(tile.cdiv(counts[2], share)):
            m, size = lanes(0, BM), BN // halves
            scale = None if squares is None else row_scale(squares, m)  # while the first weights are on their way
            context = m, overall, scale, STRIP, epilogue, inputs, outputs, number
            if partials is not None:
                take_share(x, weight, (BM, BN, BK), counts, program, share, partials, arrivals, _deliver, *context)
            else:
                spans = (lanes(program * size, size), lanes((program + ROWS // BN) * size, size))[:halves]
                products = decoded_products(x, values, scales, zeros, m, spans, 0, counts[0], GROUP, GROUP_ROWS, BK)
                _deliver(m, spans[0], products, *context)

    linear.__name__ += epilogue.__name__
    quantized.__name__ += epilogue.__name__
    return tile.kernel(linear), tile.kernel(quantized)


class Block:
    """The product with one epilogue: a `@tile.func` of `(products, m, n, reads, writes, number)`.

    It gets an f32 tile for each half of the weights, at rows `m` and at the strip `n` of the half's columns. `reads`
    and `writes` are up to three tensors each, whose annotations are given here by name. `number` is a run-time scalar.
    """

    def __init__(self, epilogue: Any, reads: dict, writes: dict, number: Any = i64, halves: int = 1) -> None:
        kernel, decoding = _kernels(epilogue, halves, [*reads.values()], [*writes.values()], number)
        self._kernel = kernel

        def after_product(squares: Any, scalar: Any, tensors: tuple) -> tuple:
            return squares, *_three(tensors[: len(reads)]), *_three(tensors[len(reads) :]), scalar

        def block(x, w, squares, scalar, *tensors, TILING, STRIP):
            (bm, bn, bk, options, splits), rest = TILING, after_product(squares, scalar, tensors)
            x, w = aligned_operands(x, w, prod(typical(M, halves * N, K)))
            if splits == 1:
                pinned(kernel, options)(x, w, None, *rest, BM=bm, BN=bn // halves, BK=bk, STRIP=STRIP)
            else:
                shares = partial_products(x, w.T, (M, halves * N), TILING)
                kernel(None, None, shares, *rest, **_finishing(STRIP))

        def quantized_block(x, values, scales, zeros, overall, order, squares, scalar, *tensors, STRIP, **constants):
            (rows, columns, share, width), rest = constants["PLAN"], after_product(squares, scalar, tensors)
            weight = values, scales, zeros, overall
            # Two halves need a whole tile that has 128 channels of each.
            paired = halves == 1 or (columns == 256 and not share and N % 128 == 0)
            if M <= rows <= _FUSED_ROWS and paired and columns // halves % STRIP == 0 and K:
                sharing = (*exchange(M, N, K, constants["PLAN"]), share) if share else (None, None, tile.cdiv(K, width))
                sizes = {"BM": rows, "BN": columns, "BK": width, "STRIP": STRIP}
                groups = {name: constants[name] for name in ("GROUP", "GROUP_ROWS")}
                decoding(matched(x, (M, K), order, constants["HADAMARD"]), *weight, *rest, *sharing, **groups, **sizes)
            else:
                # Before its rows are scaled, a product could overflow f16.
                product = tile.scratch((1, M, halves * N), bf16 if describe("x", x).dtype is bf16 else f32)
                weight_only(x, *weight, order, None, reshaped(product, (M, halves * N)), **constants)
                kernel(None, None, product, *rest, **_finishing(STRIP))

        others = {"squares": In[M, PARTS, f32] | None, "number": number, **reads, **writes}
        self._op = _op(block, {"x": In[M, K], "w": In[halves * N, K], **others}, ("TILING", "STRIP"))
        weight = {"values": In[halves * N, K], "scales": In[BANDS, GROUPS], "zeros": In[halves * N, GROUPS] | None}
        weight |= {"overall": In[()] | None, "order": In[K, i32] | None}
        constants = "GROUP", "GROUP_ROWS", "HADAMARD", "PLAN", "STRIP"
        self._quantized_op = _op(quantized_block, {"x": In[M, K], **weight, **others}, constants)

    def multiply(
        self, x: Any, w: Any, squares: Any, *tensors: Any, number: Any = 0, tiling: Tiling, strip: int
    ) -> None:
        """A quantised `w` has tiles of its own, whatever the `tiling`."""
        if isinstance(w, Quantized):
            weight, constants = (w.values, w.scales, w.zeros, w.overall, w.order), constants_for(describe("x", x), w)
            self._quantized_op(x, *weight, squares, number, *tensors, **constants, STRIP=strip)
        else:
            self._op(x, w, squares, number, *tensors, TILING=tuple(tiling), STRIP=strip)

    def finish(self, product: Any, squares: Any, reads: tuple, writes: tuple, strip: int) -> None:
        """Runs the epilogue on a product that is in memory."""
        shares = reshaped(product, (1, *product.shape))
        self._kernel(None, None, shares, squares, *_three(reads), *_three(writes), 0, **_finishing(strip))


def _op(function: Any, annotations: dict[str, Any], constants: tuple[str, ...]) -> Any:
    """The op checks the arguments, so it is told their names."""
    named = [Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, annotation=a) for name, a in annotations.items()]
    function.__signature__ = Signature(named + [Parameter(name, Parameter.KEYWORD_ONLY) for name in constants])
    return tile.op(function)


def _three(tensors: tuple) -> tuple:
    return (*tensors, None, None, None)[:3]


def _finishing(strip: int) -> dict[str, int]:
    return {"BM": max(_FINISHING // strip, 1), "BN": strip, "BK": 1, "STRIP": strip}


def choose_tiling(x: Any, columns: int, unit: int) -> Tiling:
    """The likeliest of `matmul`'s tilings whose tiles are whole `unit`s wide, or else the likeliest, made so."""
    array = describe("x", x)
    shape, depth = typical((array.shape[0], columns), array.shape[1])
    likely = [
        each for each in tilings(shape, depth, array.dtype, target_of(array)) if "stages" not in dict(each.options)
    ]
    roomy = [tiling for tiling in likely if tiling.bm * tiling.bn <= _ACCUMULATORS and 256 % tiling.bm == 0] or likely
    if whole := [tiling for tiling in roomy if tiling.bn % unit == 0]:
        return whole[0]
    bm, bn, bk, options, splits = roomy[0]
    wider = max(bn // unit, 1) * unit
    while bm * wider > max(bm * bn, 64 * 256) and bm > 16:
        bm //= 2
    while (bm + wider) * bk > (roomy[0].bm + bn) * roomy[0].bk and bk > 16:
        bk //= 2
    return Tiling(bm, wider, bk, options, splits)


@tile.kernel
def square_gradients(dots: In[M, STRIPS], squares: In[M, PARTS, f32], out: Out[M, PARTS]):
    """The gradient of `squares`. A row of `dots` adds up to that of the row's scale, times the scale's square."""
    for m in tile.grid(tile.tiles(M, 8)):
        total = tile.zeros((m, 1), f32)
        for strips in tile.tiles(STRIPS, 128):
            total += dots[m, strips].sum(1, keepdims=True)
        for p in tile.tiles(PARTS, min(PARTS, _PARTS_AT_ONCE)):
            out[m, p] = -0.5 * row_scale(squares, m) * total


def checked_operands(x: Any, w: Any) -> tuple[Array, int]:
    """Gives `x`, and the product's width."""
    array = checked("x", x, None, FLOATS)
    shape = checked("w", w, None, (array.dtype,)).shape
    if len(shape) != 2 or array.shape[-1:] != shape[1:]:
        raise ArgumentError(f"`x` must be [..., K] and `w` must be [N, K], not {array.shape} and {shape}")
    return array, shape[0]


def checked_layer(x: Any, w: Any) -> tuple[Array, int]:
    """Likewise, where `w` may be quantised."""
    return (checked_activations(x, w), w.shape[0]) if isinstance(w, Quantized) else checked_operands(x, w)


def checked_squares(squares: Any, leading: tuple[int, ...]) -> Array | None:
    if squares is None:
        return None
    array = checked("squares", squares, None, (f32,))
    if array.shape[:-1] != leading or array.shape[-1:] in ((), (0,)):
        raise ArgumentError(f"`squares` must have the axes {leading} and then one of parts, not {array.shape}")
    return array
