"""`ops.quantize` and `ops.dequantize`, against NumPy and torchao."""

from pathlib import Path

import numpy as np
import pytest
from ml_dtypes import bfloat16
from support import assert_close, assert_same, normal, wide

from tilec import numerics, ops, tile
from tilec.formats.checkpoints.files import Shard
from tilec.formats.streams import unpack_bytes

RULES = Path(__file__).parent / "golden" / "mx_scale_rules.safetensors"


def hadamard_matrix(size):
    matrix = np.ones((1, 1))
    while len(matrix) < size:
        matrix = np.kron(matrix, [[1, 1], [1, -1]])
    return matrix / size**0.5


def rotated(x, size):
    return (wide(x).reshape(len(x), -1, size) @ hadamard_matrix(size)).reshape(x.shape) if size else wide(x)


def spread(per_group, w):
    return wide(per_group).repeat(w.group_size or w.shape[1], 1)[:, : w.shape[1]]


def levels(dtype):
    """What each code stands for."""
    if dtype.is_float:
        return wide(numerics.code_values(dtype))
    codes = np.arange(2**dtype.bits)
    return np.where(codes > dtype.max, codes - 2**dtype.bits, codes)


def check_nearest(device, x, *arguments, **keywords):
    """Each value is the nearest on its group's grid, that grid is tight, and `dequantize` gives it."""
    w = ops.quantize(device.put(x), *arguments, prepack=False, **keywords)
    target, table = rotated(x, w.hadamard), levels(w.dtype)
    values = table[unpack_bytes(device.get(w.values.bytes), w.dtype.bits, x.shape[1])]
    step = spread(device.get(w.scales), w) * (1 if w.overall is None else device.get(w.overall))
    zeros = spread(device.get(w.zeros), w) if w.zeros is not None else w.dtype.max / 2 * (w.dtype.min == 0) + 0 * step
    kept, table = (values - zeros) * step, table[np.isfinite(table)]
    best = np.abs((table - zeros[..., None]) * step[..., None] - target[..., None]).min(-1)
    assert (np.abs(kept - target) <= best + 1e-5 * np.abs(target).max(1, keepdims=True)).all()
    if w.dtype.bits > 1 and str(w.scales.dtype).endswith(("float16", "float32")):
        gaps = np.diff(np.unique(table)).max()
        assert (best <= step * (gaps / 2 + 2**-7 * w.dtype.max)).all(), "a value was clipped"
        first = values[:, : w.group_size]
        ends = np.maximum(first.max(1) / table.max(), first.min(1) / table.min() if table.min() else first.min(1) == 0)
        assert (ends[np.abs(target[:, : w.group_size]).max(1) > 0] > 0.98).all(), "a scale is larger than it need be"
    assert_close(device.get(ops.dequantize(w)), rotated(kept, w.hadamard), 1e-6)
    return w


def uneven(rng, shape, dtype=bfloat16):
    x = rng.standard_normal(shape) * rng.uniform(0.02, 2, (shape[0], 1))
    x[1], x[2], x[3] = 0, np.abs(x[2]), -np.abs(x[3])
    return x.astype(dtype)


@pytest.mark.parametrize(
    "dtype, keywords",
    [
        (tile.u4, {}),
        (tile.i5, {"group_size": None}),
        (tile.u3, {"group_size": 32, "zero_points": False, "hadamard": 32}),
        ("nvfp4", {"hadamard": 16}),
    ],
    ids=str,
)
def test_values_are_the_nearest(device, rng, dtype, keywords):
    check_nearest(device, uneven(rng, (35, 288)), dtype, **keywords)


@pytest.mark.parametrize("name", [*(f"u{b}" for b in range(1, 9)), "i2", "i8", "e2m3", "e4m3", "e5m2", "e1m1", "e6m0"])
def test_every_type_on_a_ragged_shape(rng, host, name):
    dtype = getattr(tile, name, None) or tile.float_type(int(name[1]), int(name[3]))
    check_nearest(host, uneven(rng, (5, 203), np.float16), dtype, 24)


@pytest.mark.long
@pytest.mark.parametrize("source", [np.float16, bfloat16, np.float32])
@pytest.mark.parametrize("size", [None, 16, 128])
@pytest.mark.parametrize("dtype", [tile.u1, tile.u7, tile.i3, tile.e3m2, "mxfp4", "nvfp4"], ids=str)
def test_types_sources_and_rotations(device, rng, dtype, size, source):
    check_nearest(device, uneven(rng, (70, 384), source), dtype, hadamard=size)


@pytest.mark.parametrize("rule", ["floor", "even", "rceil", "ceil"])
def test_mxfp4_is_torchaos_under_each_rule(device, rule):
    golden = Shard(RULES)
    w = ops.quantize(device.put(golden.tensor("weight", ["BF16"])), "mxfp4", scale_rule=rule, prepack=False)
    assert_same(device.get(w.scales).view(np.uint8), golden.tensor(f"{rule}.scales", ["U8"]))
    assert_same(device.get(w.values.bytes), golden.tensor(f"{rule}.bytes", ["U8"]))


def test_nvfp4_fills_the_range_of_its_scales(rng):
    x = uneven(rng, (8, 64))
    w = ops.quantize(x, "nvfp4")
    assert w.overall == pytest.approx(np.abs(wide(x)).max() / (6 * 448)) and wide(w.scales).max() == 448


def test_one_bit_keeps_signs_and_the_mean_magnitude(rng):
    x = normal(rng, (3, 40), np.float32)
    means = [np.abs(part).mean(1, keepdims=True) + 0 * part for part in (x[:, :32], x[:, 32:])]
    assert_close(ops.dequantize(ops.quantize(x, tile.u1, 32)), np.sign(x) * np.hstack(means), 1e-6)


def test_a_rotation_spreads_outliers(rng):
    x = normal(rng, (16, 256), np.float32)
    x[:, ::128] *= 30
    plain, turned = (np.linalg.norm(ops.dequantize(ops.quantize(x, tile.i3, hadamard=h)) - x) for h in (None, 128))
    assert turned < 0.8 * plain


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("dtype", [tile.u4, tile.i4, tile.u1, tile.e3m2, "mxfp4", "nvfp4"], ids=str)
def test_what_is_not_finite_stays_so(rng, dtype, bad):
    x = normal(rng, (2, 32))
    x[0, 5] = bad
    assert not np.isfinite(ops.dequantize(ops.quantize(x, dtype))[0, 5])


@pytest.mark.parametrize(
    "shape, arguments, keywords, words",
    [
        ((8,), [tile.u4], {}, "must be a matrix"),
        ((0, 8), [tile.u4], {}, "must be a matrix"),
        ((8, 64), [tile.f16], {}, "8 bits or fewer"),
        ((8, 64), [tile.e8m0], {}, "8 bits or fewer"),
        ((8, 64), ["int4"], {}, "tile.u4"),
        ((8, 64), ["mxfp4", 128], {}, "groups of 32"),
        ((8, 64), [tile.u4, -1], {}, "`group_size`"),
        ((8, 64), [tile.u4, 12], {}, "`group_size`"),
        ((8, 64), [tile.i4], {"zero_points": True}, "unsigned"),
        ((8, 64), [tile.u4], {"scale_dtype": tile.e8m0}, "signed types"),
        ((8, 64), [tile.u4], {"scale_dtype": tile.u8}, "`scale_dtype`"),
        ((8, 64), [tile.e4m3], {"scale_dtype": tile.e4m3}, "too wide"),
        ((8, 64), [tile.e5m2], {"scale_dtype": tile.f16}, "too small"),
        ((8, 64), [tile.u4], {"scale_rule": "floor"}, "`scale_rule`"),
        ((8, 64), ["mxfp4"], {"scale_rule": "nearest"}, "`scale_rule`"),
        ((8, 64), [tile.u4], {"hadamard": 128}, "divides 64"),
        ((8, 128), [tile.u4, 8184], {"hadamard": 128}, "line up"),
    ],
)
def test_refusals(shape, arguments, keywords, words):
    with pytest.raises(tile.ArgumentError, match=words):
        ops.quantize(np.zeros(shape, np.float16), *arguments, **keywords)
