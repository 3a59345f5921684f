"""`ops.quantized_matmul`, and the ways in which it shares work among programs."""

import numpy as np
import pytest
from ml_dtypes import bfloat16
from support import assert_close, assert_same, normal, poisoned, small_ints, wide

from tilec import ops, tile
from tilec.ops.weight_only import TILES, Plan, choose_plan, weight_only
from tilec.tile import InOut, i32


def exact_case(device, rng, m, n, k, dtype=bfloat16):
    """Small integers and scales that are powers of two, so that one dropped or doubled step shows."""
    x, codes = small_ints(rng, (m, k), dtype), rng.integers(0, 16, (n, k), np.uint8)
    groups = (n, -(-k // 128))
    scales, zeros = (2.0 ** rng.integers(-2, 1, groups)).astype(dtype), rng.integers(0, 16, groups, np.uint8)
    weights = (codes - wide(zeros).repeat(128, 1)[:, :k]) * wide(scales).repeat(128, 1)[:, :k]
    arrays = device.put(x), tile.prepack(device.put(codes), tile.u4), device.put(scales), device.put(zeros)
    return arrays, wide(x) @ weights.T


def run_plan(device, arrays, shape, plan):
    y = device.put(poisoned(shape))
    weight_only(*arrays, None, None, None, y, GROUP=128, GROUP_ROWS=1, HADAMARD=None, PLAN=tuple(plan))
    return y


@pytest.mark.parametrize(
    "m, n, k, rows, shares",
    [
        (3, 264, 712, 8, [1, 4, 7]),
        (70, 136, 384, 64, [0, 2]),
        pytest.param(300, 264, 640, 256, [0, 3], marks=pytest.mark.long),
    ],
)
def test_every_way_of_sharing_is_exact(device, rng, m, n, k, rows, shares):
    arrays, expected = exact_case(device, rng, m, n, k)
    for share in shares:
        assert_same(device.get(run_plan(device, arrays, (m, n), Plan(rows, 128, share))), expected)


@pytest.mark.parametrize(
    "sizes", [pytest.param(sizes, marks=[pytest.mark.long] * (sizes != (16, 128, 512))) for sizes in TILES], ids=str
)
def test_every_tile_is_exact(device, rng, sizes):
    rows, columns, width = sizes
    m, n, k = rows - 3, columns + 24, 2 * width + 136
    arrays, expected = exact_case(device, rng, m, n, k)
    for share in 0, 2:
        assert_same(device.get(run_plan(device, arrays, (m, n), Plan(rows, columns, share, width))), expected)


@pytest.mark.parametrize("dtype", [tile.u4, tile.i3, tile.u8, "mxfp4", "nvfp4"], ids=str)
def test_a_large_layer(gpu, dtype):
    w = ops.quantize(gpu.randn(4096, 5760, device="cuda", dtype=gpu.bfloat16), dtype)
    dense = ops.dequantize(w)
    for tokens in 1, 50, 700:
        x = gpu.randn(tokens, 5760, device="cuda", dtype=gpu.bfloat16)
        assert_close(ops.quantized_matmul(x, w).float().cpu(), (x.float() @ dense.T).cpu(), 1e-2)


def test_the_order_of_arrival_changes_no_bit(host, rng):
    x, w = normal(rng, (3, 712)), ops.quantize(normal(rng, (264, 712)), tile.u4)
    results = set()
    for seed in range(3):
        with tile.simulate("sm_90a", seed, processors=18):
            results.add(run_plan(host, (x, w.values, w.scales, w.zeros), (3, 264), Plan(8, 128, 1)).tobytes())
    assert len(results) == 1


def check_product(device, rng, dtype, keywords, source=bfloat16, m=5, n=72, k=320):
    weight, x, bias = (
        (0.02 * normal(rng, (n, k), np.float32)).astype(source),
        normal(rng, (m, k), source),
        normal(rng, n),
    )
    w = ops.quantize(device.put(weight), dtype, **keywords)
    y = device.get(ops.quantized_matmul(device.put(x), w, bias=device.put(bias / 16)))
    assert y.dtype == source
    assert_close(
        y, wide(x) @ wide(device.get(ops.dequantize(w))).T + wide(bias / 16), 1e-2 if source is bfloat16 else 2e-3
    )


@pytest.mark.parametrize(
    "dtype, keywords, source",
    [("mxfp4", {"hadamard": 32}, bfloat16), ("nvfp4", {}, np.float16), (tile.u3, {"zero_points": False}, bfloat16)],
    ids=["mxfp4", "nvfp4", "u3"],
)
def test_a_product_is_that_of_the_dequantised_weight(device, rng, dtype, keywords, source):
    check_product(device, rng, dtype, keywords, source)


TYPES = [tile.u1, tile.i2, tile.u6, tile.u8, tile.i8, tile.e3m2, tile.e4m3, tile.e5m2, tile.float_type(6, 1)]


@pytest.mark.parametrize("group_size", [64, None])
@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_types_whose_range_strains_f16(host, rng, dtype, group_size):
    check_product(host, rng, dtype, {"group_size": group_size}, np.float16)


@pytest.mark.long
@pytest.mark.parametrize("source", [bfloat16, np.float16])
@pytest.mark.parametrize("group_size, m", [(32, 1), (128, 40), (None, 130)])
@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_types_groups_and_tokens(device, rng, dtype, group_size, m, source):
    check_product(device, rng, dtype, {"group_size": group_size}, source, m, 200, 1096)


@pytest.mark.parametrize("shape", [(64,), (2, 3, 64), (0, 64), (2, 0, 64)])
def test_leading_axes(rng, shape):
    x, w = normal(rng, shape), ops.quantize(normal(rng, (24, 64)), tile.i4, prepack=False)
    y = ops.quantized_matmul(x, w)
    assert y.shape == (*shape[:-1], 24)
    assert_close(y, wide(x) @ wide(ops.dequantize(w)).T, 1e-2)


def test_no_tokens_with_a_plan_that_shares_tiles(device, rng):
    arrays, _ = exact_case(device, rng, 0, 128, 512)
    assert run_plan(device, arrays, (0, 128), Plan(8, 128, 1)).shape == (0, 128)


def test_refusals(rng):
    x, w = normal(rng, (2, 3, 64)), ops.quantize(normal(rng, (24, 64)), tile.i4)
    for arguments, keywords, words in [
        ((x, x), {}, "must come from"),
        ((x.astype(np.float32), w), {}, "f16 or bf16"),
        ((x[..., :32], w), {}, r"\[..., 64\]"),
        ((x, w), {"bias": x[0, 0]}, "`bias`"),
        ((x, w), {"out": poisoned((6, 24))}, "`out` must have the shape"),
        ((x, w), {"out": poisoned((3, 2, 24)).swapaxes(0, 1)}, "contiguous"),
    ]:
        with pytest.raises(tile.ArgumentError, match=words):
            ops.quantized_matmul(*arguments, **keywords)


@pytest.mark.parametrize("m", [1, 16, 64, 256, 2048, 8192])
@pytest.mark.parametrize("n, k", [(28672, 8192), (14336, 4096), (4096, 14336), (1024, 8192)])
def test_plans_keep_most_processors_busy(m, n, k):
    plan = choose_plan(m, n, k, 4, 132)
    tiles = -(-m // plan.rows) * -(-n // plan.columns)
    programs = -(tiles * (-k // plan.width) // plan.share) if plan.share else tiles
    assert programs / (-(-programs // 132) * 132) >= (0.7 if n > 1024 else 0.45)


@tile.kernel
def count(counter: InOut[1, i32]):
    for _ in tile.grid(1):
        counter[0] += 1


def test_a_counter_that_is_not_reset_is_reported():
    @tile.op
    def forgetful(x: InOut[1, i32]):
        count(tile.scratch(1, i32, zeroed="once"))

    with pytest.raises(tile.CheckError, match="`forgetful` did not leave"):
        forgetful(np.zeros(1, np.int32))


def test_counters_are_kept_for_each_stream_and_each_graph(gpu):
    seen, x = [], gpu.zeros(1, dtype=gpu.int32, device="cuda")

    @tile.op
    def borrow(x: InOut[1, i32]):
        seen.append(tile.scratch(1, i32, zeroed="once"))
        count(x)

    for context in (
        gpu.cuda.stream(None),
        gpu.cuda.stream(gpu.cuda.Stream()),
        *(gpu.cuda.graph(gpu.cuda.CUDAGraph()) for _ in "ab"),
    ):
        with context:
            borrow(x)
            borrow(x)
    assert all(first is second for first, second in zip(seen[::2], seen[1::2])) and len(set(map(id, seen))) == 4


def test_streams_and_graphs_run_side_by_side_with_the_same_bits(gpu):
    x, weight = (gpu.randn(rows, 8192, device="cuda", dtype=gpu.bfloat16) for rows in (16, 2048))
    w = ops.quantize(weight, tile.u4)
    assert choose_plan(16, 2048, 8192, 4, 132).share
    first, graphs = ops.quantized_matmul(x, w), [gpu.cuda.CUDAGraph() for _ in range(2)]
    assert_close(first.float().cpu(), (x.float() @ ops.dequantize(w).T).cpu(), 1e-2)
    results, streams = [], [gpu.cuda.Stream() for _ in range(3)]
    for graph in graphs:
        with gpu.cuda.graph(graph):
            results += [ops.quantized_matmul(x, w) for _ in range(20)]
    gpu.cuda.synchronize()
    for _ in range(10):
        for stream, graph in zip(streams, [*graphs[::-1], None]):
            with gpu.cuda.stream(stream):
                graph.replay() if graph else results.append(ops.quantized_matmul(x, w))
    gpu.cuda.synchronize()
    assert all(gpu.equal(result, first) for result in results)
