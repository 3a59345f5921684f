"""The ops that move data between lanes, emitted as PTX and simulated, against NumPy."""

import re
from dataclasses import dataclass
from math import prod

import numpy as np
import pytest
from layouts.samples import WARPS, accumulator, held, pick, random_layout, random_shape, shuffled, within_warps

import tilec.backends.lanes
import tilec.backends.tiles  # noqa: F401 (it lowers the bodies of folds and scans)
from tilec import numerics
from tilec.backends.frame import Frame
from tilec.backends.nvidia.emitter import PtxEmitter
from tilec.dtypes import bf16, bool_, e4m3, e8m0, f16, f32, f64, i4, i8, i32, i64, u8, u16, u32
from tilec.errors import InternalError
from tilec.ir import ops
from tilec.ir.builder import Builder
from tilec.ir.core import Value
from tilec.ir.types import TileType
from tilec.layouts import moves
from tilec.layouts.layout import build, primes, relabel
from tilec.layouts.spread import coalesced
from tilec.passes.scratch import scratch_bytes
from tilec.sim.device import Device, Region
from tilec.targets.target import SM_90A

DTYPES = (f32, f32, i32, f16, bf16, u16, i8, u8, e4m3, e8m0, i4, bool_, i64, f64)
SCRATCH = 48
SEEDS = [*range(4), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(4, 60))]
CASES = 10


def random_array(rng, shape, dtype):
    low, high = (0, 2) if dtype is bool_ else (-8, 8) if dtype is i4 else (0, 120)
    array = rng.integers(low, high, shape)
    return (array * 0x100000001 if dtype is i64 else array).astype(dtype.carrier)


@dataclass
class Outcome:
    results: list
    text: str
    conflicts: int
    scratch: int

    def count(self, opcode):
        return len(re.findall(rf"\s{opcode}", self.text))


class Bench:
    """A kernel that gives each thread its registers, runs one op twice, and stores every thread's results."""

    def __init__(self, warps, rng=None):
        self.warps, self.rng = warps, rng or np.random.default_rng(0)
        self.emit = PtxEmitter(SM_90A, warps)
        self.frame = Frame(self.emit, warps, SCRATCH, None)
        self.arrays = []

    def _row(self, table):
        emit = self.emit
        self.arrays.append(table)
        thread = emit.convert(emit.special("%tid.x"), i64)
        return emit.apply("add", emit.parameter(i64), emit.apply("mul", thread, table[0].nbytes))

    def tile(self, array, dtype, layout):
        if layout is None:
            table = np.full((32 * self.warps, 1), array)
        else:
            table, live = held(layout, array)
            garbage = random_array(self.rng, table.shape, dtype)
            table = np.where(live, table, np.full_like(table, np.nan) if dtype is f32 else garbage)
        row, fill = self._row(np.ascontiguousarray(table)), [self.emit.from_bits(0, dtype)]
        value = Value(TileType(array.shape, dtype), layout=layout)
        self.frame[value] = [self.emit.load_global(row, i * dtype.bytes, fill)[0] for i in range(table.shape[1])]
        return value

    def run(self, op, layout, twice=False):
        for result in op.results:
            result.layout = layout
        tables = []
        for _ in range(1 + twice):
            self.frame.lower(op)
            for result in op.results:
                tables.append(np.zeros((32 * self.warps, layout.count("reg") if layout else 1), result.dtype.carrier))
                row = self._row(tables[-1])
                for i, register in zip(range(tables[-1].shape[1]), self.frame[result], strict=True):
                    self.emit.store_global(row, i * result.dtype.bytes, [register])
        text, device, scratch = self.emit.module("bench", 32 * self.warps), Device("sm_90a"), scratch_bytes(op)
        regions = [
            Region(f"a{i}", a.ctypes.data, a.shape, a.strides, a.itemsize, True) for i, a in enumerate(self.arrays)
        ]
        pointers = [region.address.to_bytes(8, "little") for region in regions]
        device.launch(device.load(text), 1, 32 * self.warps, SCRATCH + scratch, pointers, regions)
        assert scratch <= 32 * 1024 + 16 * len(op.results)
        assert (scratch > 0) == ("st.shared" in text)
        return Outcome(tables, text, sum(line.bank_conflicts for line in device.counters.values()), scratch)

    def check(self, op, layout, *expected, twice=False):
        outcome = self.run(op, layout, twice)
        for table, array in zip(outcome.results, expected * (1 + twice), strict=True):
            wanted, live = held(layout, array) if layout else (np.full(table.shape, array), ...)
            np.testing.assert_array_equal(table[live], wanted[live].astype(table.dtype))
        return outcome


def cases(seed, powers_of_two=False):
    for case in range(CASES):
        rng = np.random.default_rng([seed, case])
        warps = pick(rng, (1, 2, 4, 8) if powers_of_two else WARPS)
        yield rng, Bench(warps, rng), random_shape(rng, 512 * min(warps, 4), powers_of_two), pick(rng, DTYPES)


def random_tile(bench, shape, dtype, layout=None):
    array = random_array(bench.rng, shape, dtype)
    return array, bench.tile(array, dtype, layout or random_layout(bench.rng, shape, bench.warps))


def relayout(shape, dtype, source, result, twice=False):
    bench = Bench(source.count("warp"))
    array, tile = random_tile(bench, shape, dtype, source)
    return bench.check(ops.Relayout(tile), result, array, twice=twice)


def rows(shape, dtype, warps, inner=-1):
    return coalesced(shape, inner % len(shape), 16 // dtype.bytes, dtype.bytes, 32, warps)


@pytest.mark.parametrize("seed", SEEDS)
def test_relayout(seed):
    for rng, bench, shape, dtype in cases(seed):
        relayout(shape, dtype, *(random_layout(rng, shape, bench.warps) for _ in range(2)), twice=True)


@pytest.mark.parametrize("seed", SEEDS)
def test_relayouts_of_powers_of_two_have_no_bank_conflicts(seed):
    for rng, bench, shape, dtype in cases(seed, powers_of_two=True):
        source, result = (random_layout(rng, shape, bench.warps, exact=True) for _ in range(2))
        assert relayout(shape, dtype, source, result).conflicts == 0


@pytest.mark.parametrize("seed", SEEDS)
def test_relayouts_within_warps_shuffle_each_register_at_most_once(seed):
    for rng, bench, shape, dtype in cases(seed):
        source = random_layout(rng, shape, bench.warps)
        result = within_warps(rng, source)
        outcome = relayout(shape, dtype, source, result)
        assert outcome.scratch == 0
        assert outcome.count("shfl") <= result.count("reg") * -(-dtype.bytes // 4) + 1  # one finds the warp


@pytest.mark.parametrize(("size", "dtype", "warps"), [(64, f16, 4), (64, f32, 4), (128, f16, 8), (128, f32, 8)])
def test_a_transpose_has_vectors_and_no_conflicts(size, dtype, warps):
    shape = (size, size)
    outcome = relayout(shape, dtype, rows(shape, dtype, warps), rows(shape, dtype, warps, 0))
    assert outcome.conflicts == 0
    assert outcome.count(r"(ld|st)\.shared\.v4") >= size * size * dtype.bytes // (16 * 32 * warps)


@pytest.mark.parametrize(
    "result",
    [
        [("lane", 32, 1), ("reg", 6, 1), ("reg", 3, 0), ("warp", 32, 0)],
        [("reg", 3, 1), ("lane", 32, 1), ("reg", 2, 1), ("reg", 3, 0), ("warp", 32, 0)],  # no bit in common
        [("lane", 32, 0), ("reg", 3, 0), ("warp", 32, 1), ("reg", 7, 1)],
    ],
)
def test_big_tiles_go_in_rounds(result):
    source = build(2, [("reg", 2, 1), ("lane", 32, 1), ("reg", 3, 1), ("warp", 32, 0), ("reg", 3, 0)])
    assert relayout((95, 190), f64, source, build(2, result)).count("bar.sync") > 2


def test_replicas_become_lanes_and_warps_by_selects():
    source = build(1, [("reg", 48, 0), ("lane", 8, 0), ("lane", 4, None), ("warp", 3, None)])
    axis = [("reg", 4, 0), ("lane", 4, 0), ("warp", 3, 0), ("lane", 8, 0)]
    result = build(1, axis)
    lanes = result["lane"][2:] + result["lane"][:2]
    result = type(result)(1, (("reg", result["reg"]), ("lane", lanes), ("warp", result["warp"])))
    outcome = relayout((384,), f32, source, result)
    assert (outcome.scratch, outcome.count("shfl")) == (0, 1)  # which finds the warp


def test_lanes_that_become_warps_cannot_pair_with_registers():
    source = build(1, [("reg", 2, 0), ("lane", 32, 0), ("warp", 2, None)])
    relayout((64,), f32, source, build(1, [("lane", 32, 0), ("warp", 2, 0)]))


def test_renamings_emit_nothing():
    emit, shape = PtxEmitter(SM_90A, 4), (64, 176)
    frame, tile = Frame(emit, 4, 0, None), Value(TileType(shape, f16), layout=accumulator(176))
    frame[tile] = [emit.variable(f16) for _ in range(88)]
    row_first = [("reg", 2, 1), ("lane", 4, 1), ("lane", 8, 0), ("reg", 11, 1), ("reg", 2, 1), ("reg", 2, 0)]
    odd = build(2, [("lane", 4, 1), ("lane", 8, 0), ("reg", 2, 0), ("reg", 22, 1), ("warp", 4, 0)])
    for op, layout in [
        (ops.Relayout(tile), build(2, [*row_first, ("warp", 4, 0)])),
        (ops.Reshape(tile, (64, 1, 176)), relabel(tile.layout, [0, None, 1])),
        (ops.Slice(tile, (0, 0), (1, 1), (64, 64)), accumulator(64)),
        (ops.Slice(tile, (0, 1), (1, 2), (64, 88)), odd),
        (ops.Concat((tile, tile), 1), accumulator(352)),
        (ops.Butterfly(tile, 0, 8), tile.layout),
    ]:
        op.result.layout = layout
        frame.lower(op)
        assert scratch_bytes(op) == 0
        assert set(frame[op.result]) <= set(frame[tile])


def result_layout(bench, shape, free):
    """At times the layout that moves nothing, or one near it."""
    if free and bench.rng.random() < 0.6:
        return pick(bench.rng, [free, within_warps(bench.rng, free)])
    return random_layout(bench.rng, shape, bench.warps)


@pytest.mark.parametrize("seed", SEEDS)
def test_reshape(seed):
    for rng, bench, shape, dtype in cases(seed):
        array, tile = random_tile(bench, shape, dtype)
        new = [1] * pick(rng, (1, 2, 3))
        for factor in primes(prod(shape)):
            new[rng.integers(len(new))] *= factor
        layout = result_layout(bench, new, moves.reshaped(tile.layout, shape, new))
        bench.check(ops.Reshape(tile, tuple(new)), layout, array.reshape(new))


@pytest.mark.parametrize("seed", SEEDS[:1])
def test_reshape_to_and_from_a_scalar(seed):
    for rng, bench, _, dtype in cases(seed):
        array, tile = random_tile(bench, (1, 1), dtype)
        bench.check(ops.Reshape(tile, ()), None, array[0, 0])
        bench = Bench(bench.warps)
        bench.check(
            ops.Reshape(bench.tile(array[0, 0], dtype, None), (1,)), random_layout(rng, (1,), bench.warps), array[0]
        )


@pytest.mark.parametrize("seed", SEEDS)
def test_slice(seed):
    for rng, bench, shape, dtype in cases(seed):
        array, tile = random_tile(bench, shape, dtype)
        slices = []
        for size in shape:
            start, stop = sorted(rng.choice(size + 1, 2, replace=False).tolist())
            parts = [slice(None), slice(size // 2, None), slice(start, stop), slice(start, start + 1)]
            slices.append(pick(rng, [*parts, slice(start % 2, None, 2), slice(start, None, pick(rng, (-1, -3, 3)))]))
        starts, _, steps = zip(*(part.indices(size) for part, size in zip(slices, shape, strict=True)), strict=True)
        part = array[tuple(slices)]
        layout = result_layout(
            bench, part.shape, moves.sliced_within_warps(tile.layout, shape, starts, steps, part.shape)
        )
        bench.check(ops.Slice(tile, starts, steps, part.shape), layout, part)


@pytest.mark.parametrize(("shape", "dtype"), [((32, 128), f16), ((4, 128), f32), ((64, 64), f32)])
def test_half_of_a_row_stays_within_its_warp(shape, dtype):
    layout, half = rows(shape, dtype, 4), (shape[0], shape[1] // 2)
    for start in 0, half[1]:
        bench = Bench(4)
        array, tile = random_tile(bench, shape, dtype, layout)
        result = moves.sliced_within_warps(layout, shape, (0, start), (1, 1), half)
        outcome = bench.check(ops.Slice(tile, (0, start), (1, 1), half), result, array[:, start : start + half[1]])
        assert outcome.scratch == 0
        assert outcome.count("shfl") <= result.count("reg") * dtype.bytes // 4 + 1


def test_a_shift_within_a_warp_shuffles():
    bench, layout = Bench(4), build(2, [("reg", 2, 1), ("lane", 32, 1), ("reg", 2, 1), ("warp", 4, 0)])
    array, tile = random_tile(bench, (4, 128), f32, layout)
    assert bench.check(ops.Slice(tile, (0, 1), (1, 1), (4, 127)), layout, array[:, 1:]).scratch == 0


@pytest.mark.parametrize("seed", SEEDS)
def test_concat(seed):
    for rng, bench, shape, dtype in cases(seed):
        axis, shared = int(rng.integers(len(shape))), pick(rng, [None, random_layout(rng, shape, bench.warps)])
        sizes = [pick(rng, [shape[axis], int(rng.integers(shape[axis])) + 1]) for _ in range(pick(rng, (1, 2, 2, 3)))]
        shapes = [(*shape[:axis], size, *shape[axis + 1 :]) for size in sizes]
        arrays, tiles = zip(*(random_tile(bench, one, dtype, shared) for one in shapes), strict=True)
        joined = np.concatenate(arrays, axis)
        layout = result_layout(bench, joined.shape, shared and moves.concatenated(shared, shapes, axis))
        bench.check(ops.Concat(tiles, axis), layout, joined)


def take(bench, array, tile, axis, shape, layout):
    size = array.shape[axis]
    lanes = bench.rng.integers(-2, size + 2, shape).astype(np.int32)
    lanes.flat[0] = pick(bench.rng, (-(2**31), 2**31 - 1))
    valid = (lanes >= 0) & (lanes < size)
    expected = np.where(valid, np.take_along_axis(array, lanes * valid, axis), np.zeros((), array.dtype))
    return bench.check(ops.Take(tile, bench.tile(lanes, i32, layout), axis), layout, expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_take(seed):
    for rng, bench, shape, dtype in cases(seed):
        array, tile = random_tile(bench, shape, dtype)
        axis = int(rng.integers(len(shape)))
        new = (*shape[:axis], pick(rng, (shape[axis], shape[axis], 1, 3)), *shape[axis + 1 :])
        take(bench, array, tile, axis, new, result_layout(bench, new, tile.layout if new == shape else None))


def test_take_from_a_big_tile():
    bench = Bench(16)
    array, tile = random_tile(bench, (3, 5000), f64, rows((3, 5000), f64, 16))
    take(bench, array, tile, 1, (3, 100), rows((3, 100), i32, 16))


@pytest.mark.parametrize("seed", SEEDS)
def test_butterfly(seed):
    for rng, bench, shape, dtype in cases(seed):
        axis, size = int(rng.integers(len(shape))), pick(rng, (2, 8, 64, 128))
        shape = tuple(size if i == axis else min(other, 5) for i, other in enumerate(shape))
        array, tile = random_tile(bench, shape, dtype)
        mask = int(rng.integers(1, size))
        bench.check(ops.Butterfly(tile, axis, mask), tile.layout, array.take(np.arange(size) ^ mask, axis))


def without(layout, axis):
    return relabel(layout, [i for i in range(layout.rank) if i != axis]) if layout.rank > 1 else None


FUNCTIONS = {"add": np.add, "min": np.minimum, "max": np.maximum, "and": np.bitwise_and, "or": np.bitwise_or}


@pytest.mark.parametrize("seed", SEEDS)
def test_reduce(seed):
    for rng, bench, shape, _ in cases(seed):
        kind = pick(rng, ("add", *FUNCTIONS))
        others = {"add": (f32, f64), "min": (f16, f32), "max": (bf16, f32)}.get(kind, (bool_, u32))
        dtype, axis = pick(rng, (i8, i32, i64, *others, *others)), int(rng.integers(len(shape)))
        array, tile = random_tile(bench, shape, dtype)
        expected = FUNCTIONS[kind].reduce(array, axis, dtype=array.dtype)
        bench.check(ops.Reduce(kind, tile, axis), without(tile.layout, axis), expected, twice=True)


@pytest.mark.parametrize(("size", "warps"), [(4096, 4), (5000, 12), (8192, 8), (32768, 32)])
def test_a_row_is_reduced_with_one_store_and_the_same_bits_everywhere(size, warps):
    bench = Bench(warps)
    array = bench.rng.standard_normal(size).astype(np.float32)
    outcome = bench.run(ops.Reduce("add", bench.tile(array, f32, rows((size,), f32, warps)), 0), None)
    (total,) = np.unique(outcome.results[0])
    assert abs(total - array.sum(dtype=np.float64)) < 1e-3
    assert (outcome.count("bar.sync"), outcome.count("st.shared"), outcome.conflicts) == (2, 1, 0)
    assert outcome.count("ld.shared") <= 3


def test_lanes_add_their_own_products_in_one_order():
    """Otherwise the assembler may fuse each lane's own product, and the two round differently."""
    bench = Bench(1)
    array, tile = random_tile(bench, (32,), f32, build(1, [("lane", 32, 0)]))
    assert bench.check(ops.Reduce("add", tile, 0), None, array.sum()).count("selp") == 2


def affine_body(dtypes):
    """Composes maps x -> a x + b, which do not commute. Any third tile keeps its leftmost value that is not zero."""
    builder = Builder([])
    with builder.block([TileType((), dtype) for dtype in dtypes * 2]) as body:
        (a, b, *first), (c, d, *second) = body.args[: len(dtypes)], body.args[len(dtypes) :]
        body.yields = [builder.apply("mul", a, c), builder.apply("add", builder.apply("mul", b, c), d)]
        body.yields += [
            builder.apply("select", builder.apply("ne", x, 0), x, y) for x, y in zip(first, second, strict=True)
        ]
    return body


def affine_scan(arrays, axis):
    a, b, *rest = (np.moveaxis(array, axis, 0).copy() for array in arrays)
    for i in range(1, len(a)):
        now, before = slice(i, i + 1), slice(i - 1, i)
        a[now], b[now] = a[before] * a[now], b[before] * a[now] + b[now]
        for x in rest:
            x[now] = np.where(x[before] != 0, x[before], x[now])
    return [np.moveaxis(array, 0, axis) for array in (a, b, *rest)]


def affine_tiles(bench, shape, layout):
    rng = bench.rng
    dtypes = [u32, u32, *pick(rng, ([], [], [i8], [i64]))]
    arrays = [rng.integers(0, 2**32, shape, np.uint32) | 1, rng.integers(0, 2**32, shape, np.uint32)]
    arrays += [random_array(rng, shape, dtype) * (rng.random(shape) < 0.1) for dtype in dtypes[2:]]
    return dtypes, arrays, tuple(bench.tile(array, dtype, layout) for array, dtype in zip(arrays, dtypes, strict=True))


def fold(bench, shape, axis, layout):
    dtypes, arrays, tiles = affine_tiles(bench, shape, layout)
    identity = [numerics.to_array(int(i == 0), dtype) for i, dtype in enumerate(dtypes)]
    identity = tuple(bench.tile(value, dtype, None) for value, dtype in zip(identity, dtypes, strict=True))
    expected = [array.take(-1, axis) for array in affine_scan(arrays, axis)]
    return bench.check(ops.Fold(tiles, identity, axis, affine_body(dtypes)), without(layout, axis), *expected)


def scan(bench, shape, axis, layout, reverse):
    dtypes, arrays, tiles = affine_tiles(bench, shape, layout)
    flipped = (axis,) if reverse else ()
    expected = [np.flip(array, flipped) for array in affine_scan([np.flip(array, flipped) for array in arrays], axis)]
    return bench.check(ops.Scan(tiles, axis, reverse, affine_body(dtypes)), layout, *expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_fold_keeps_the_order(seed):
    for rng, bench, shape, _ in cases(seed):
        fold(bench, shape, int(rng.integers(len(shape))), random_layout(rng, shape, bench.warps))


def test_a_fold_of_a_long_row_shuffles_each_run_about_once():
    bench = Bench(8)
    outcome = fold(bench, (16384,), 0, rows((16384,), u32, 8))  # 16 runs in each thread
    assert outcome.count("bar.sync") == 2
    assert outcome.count("shfl") <= 4 * (16 + 8)


@pytest.mark.parametrize("seed", SEEDS)
def test_scan_keeps_the_order(seed):
    for rng, bench, shape, _ in cases(seed):
        scan(bench, shape, int(rng.integers(len(shape))), random_layout(rng, shape, bench.warps), rng.random() < 0.6)


@pytest.mark.parametrize("seed", SEEDS)
def test_running_sums(seed):
    for rng, bench, shape, _ in cases(seed):
        array, tile = random_tile(bench, shape, f32)
        axis, reverse, builder = int(rng.integers(len(shape))), rng.random() < 0.5, Builder([])
        with builder.block([TileType((), f32)] * 2) as body:
            body.yields = [builder.apply("add", *shuffled(rng, body.args))]
        flipped = (axis,) if reverse else ()
        bench.check(
            ops.Scan((tile,), axis, reverse, body), tile.layout, np.flip(np.flip(array, flipped).cumsum(axis), flipped)
        )


@pytest.mark.parametrize(("shape", "warps"), [((60, 128), 8), ((24, 512), 12), ((250, 32), 16)])
def test_warps_divide_many_partial_results(shape, warps):
    factors = [("lane", 32, 1), ("reg", shape[1] // 32, 1), ("warp", warps, 0), ("reg", -(-shape[0] // warps), 0)]
    layout, bench = build(2, factors), Bench(warps)
    array, tile = random_tile(bench, shape, f32, layout)
    bench.check(ops.Reduce("add", tile, 0), without(layout, 0), array.sum(0))
    fold(Bench(warps), shape, 0, layout)
    scan(Bench(warps), shape, 0, layout, reverse=True)


def test_a_layout_that_is_too_small_is_a_compiler_fault():
    op = ops.Relayout(Value(TileType((64, 128), f32), layout=accumulator(128)))
    op.result.layout = accumulator(64)
    with pytest.raises(InternalError, match="not a register layout for the shape"):
        scratch_bytes(op)
