"""Rounds a matrix to 8 bits or fewer, in groups that share a scale, after an optional rotation."""

from __future__ import annotations

from math import frexp, lcm
from typing import Any

from tilec import tile
from tilec.dtypes import DType, bool_
from tilec.formats.checkpoints.stored import HADAMARD_SIZES, count_groups
from tilec.formats.streams import words_for
from tilec.ops.hadamard import rotated
from tilec.ops.rows import FLOATS, checked
from tilec.ops.weights import Quantized
from tilec.runtime.arrays import as_dtype
from tilec.runtime.frameworks import allocate
from tilec.tile import ArgumentError, In, InOut, Out, e2m1, e4m3, e8m0, f32, i32, u8

N, K, GROUPS = tile.dims("N K GROUPS")
LARGEST_GROUP = 8192
WIDE_RANGE = 256  # a type that reaches beyond this has scales too small for f16
_NAMED = {"mxfp4": (e2m1, 32, e8m0), "nvfp4": (e2m1, 16, e4m3)}
_SCALE_RULES = ("floor", "even", "rceil", "ceil")
_TILE = 8192  # elements
_FRACTION = 2**23 - 1  # the mantissa of an f32


@tile.func
def _read(x, n, k, hadamard):
    return x[n, k].pad(0).to(f32) if hadamard is None else rotated(x[n, k], hadamard)


@tile.kernel
def largest_magnitude(x: In[N, K], largest: InOut[1, i32], *, HADAMARD):
    """As the bits of an f32, among which NaN is largest."""
    for n, k in tile.grid(tile.tiles(N, 64), tile.tiles(K, 256)):
        largest.at[0].atomic_max((_read(x, n, k, HADAMARD).view(i32) & 0x7FFFFFFF).max())


@tile.func
def power_of_two(size, dtype, rule):
    """The e8m0 scale of a group whose largest magnitude is `size`. A rule is a carry into that number's exponent."""
    fraction, exponent = frexp(dtype.max)
    digits = dtype.mantissa_bits if dtype.is_float else dtype.bits - 2
    spare = _FRACTION - int((2 * fraction - 1) * 2**23)
    carry = {"floor": 0, "even": 2 ** (22 - digits), "rceil": spare, "ceil": _FRACTION}[rule]
    bits = size.view(i32) & 0x7FFFFFFF
    return tile.where(bits >= 0x7F800000, 255, tile.clip((bits + carry >> 23) - (exponent - 1), 0, 254))


@tile.func
def _wanted_scale(low, high, mean, dtype, zero_points):
    """The least that clips nothing. One bit has only a sign, for which the mean magnitude gives the least error."""
    if zero_points:
        return high / dtype.max - low / dtype.max
    if dtype.min == 0:
        return 2 * mean if dtype.bits == 1 else tile.maximum(high, -low) / (dtype.max / 2)
    return tile.maximum(high / dtype.max, abs(low / dtype.min))


@tile.kernel
def quantize_groups(
    x: In[N, K],
    largest: In[1, i32] | None,
    values: Out[N, K],
    scales: Out[N, GROUPS],
    zeros: Out[N, GROUPS, u8] | None,
    overall: Out[()] | None,
    *,
    GROUP,
    RULE,
    HADAMARD,
    BN,
    BK,
):
    """A program takes one tile of whole groups or, if a group is a row, goes twice along its rows."""
    dtype, across = values.dtype, 1 if GROUP is None else BK // GROUP
    for n, band in tile.grid(tile.tiles(N, BN), 1 if GROUP is None else tile.cdiv(K, BK)):
        g = tile.span(band * across, GROUPS, across)
        spans = tile.tiles(K, BK) if GROUP is None else (tile.span(band * BK, K, BK),)
        low = high = total = tile.zeros((BN, across), f32)
        for k in spans:
            groups = _read(x, n, k, HADAMARD).reshape(BN, across, BK // across)
            low, high = tile.minimum(low, groups.min(2)), tile.maximum(high, groups.max(2))
            total += abs(groups).sum(2)

        if scales.dtype is e8m0:
            exponent = power_of_two(tile.maximum(high, -low), dtype, RULE)
            scales[n, g] = exponent.to(u8).view(e8m0)
            inverse = tile.maximum(254 - exponent << 23, 1 << 22).view(f32)
        else:
            count = K if GROUP is None else tile.clip(K - g.index.pad(0) * GROUP, 1, GROUP)
            factor = 1.0
            if overall is not None:
                reach = dtype.max if dtype.min else dtype.max / 2
                factor = tile.maximum(largest[0].view(f32) / (reach * e4m3.max), 2.0**-100)
                overall.at[()].store(factor, mask=n.start + band == 0)
            scale = (_wanted_scale(low, high, total / count, dtype, zeros is not None) / factor).to(scales.dtype)
            scales[n, g] = scale
            step = scale.to(f32) * factor
            inverse = tile.where(step >= 2.0**-126, 1 / step, 0)
        if zeros is not None:
            zero = tile.clip(tile.rint(-low * inverse), 0, dtype.max)
            zeros[n, g] = zero.to(u8)

        for k in spans:
            scaled = _read(x, n, k, HADAMARD).reshape(BN, across, BK // across) * inverse[:, :, None]
            if zeros is not None:
                scaled = tile.rint(scaled) + zero[:, :, None]
            elif dtype.is_integer:
                scaled = tile.rint(scaled if dtype.min else scaled + dtype.max / 2)
            values[n, k] = scaled.to(dtype).reshape(BN, BK)


def quantize(
    weight: Any,
    dtype: Any,
    group_size: int | None = ...,
    *,
    zero_points: bool | None = None,
    scale_dtype: Any = None,
    scale_rule: str | None = None,
    hadamard: int | None = None,
    prepack: bool = True,
) -> Quantized:
    """Rounds an [N, K] matrix to the nearest values of `dtype`, which may also be "mxfp4" or "nvfp4".

    `group_size` columns share a scale: 128 by default, and None for a whole row. Unsigned types of 2 bits or more have
    `zero_points` by default. Scales of e8m0 follow `scale_rule`, and those of e4m3 come with one overall factor.
    `hadamard` first rotates blocks of that many columns, in the same kernel. Without `prepack`, the values are left as
    a `tile.packed` bit stream, which saves a launch and suits activations.
    """
    array = checked("weight", weight, None, FLOATS)
    if len(array.shape) != 2 or 0 in array.shape:
        raise ArgumentError(f"`weight` must be a matrix with elements, and has the shape {array.shape}")
    rows, columns = array.shape
    dtype, group_size, scale_dtype = _format(dtype, group_size, scale_dtype, array.dtype)
    zero_points = _has_zero_points(zero_points, dtype, scale_dtype)
    if scale_rule is not None and (scale_dtype is not e8m0 or scale_rule not in _SCALE_RULES):
        raise ArgumentError(f"`scale_rule` is for scales of e8m0, and is one of {_SCALE_RULES}: not {scale_rule!r}")
    if hadamard is not None and (type(hadamard) is not int or hadamard not in HADAMARD_SIZES or columns % hadamard):
        raise ArgumentError(f"`hadamard` must be one of {HADAMARD_SIZES} that divides {columns}, not {hadamard!r}")
    width = lcm(group_size or 1, hadamard or 1, 8)
    if width > LARGEST_GROUP:
        raise ArgumentError(f"groups of {group_size} and blocks of {hadamard} line up only every {width} columns")
    width *= max(256 // width, 1)

    stream = allocate(weight, (rows, words_for(columns, dtype.bits, 8)), u8)
    values, groups = tile.packed(stream, dtype, columns), (rows, count_groups(columns, group_size))
    scales, zeros = allocate(weight, groups, scale_dtype), allocate(weight, groups, u8) if zero_points else None
    largest = overall = None
    if scale_dtype is e4m3:
        largest, overall = allocate(weight, 1, i32, zeroed=True), allocate(weight, (), f32)
        largest_magnitude(weight, largest, HADAMARD=hadamard)
    constants = {"GROUP": group_size, "RULE": scale_rule or "floor", "HADAMARD": hadamard}
    height = 1 << (_TILE // width).bit_length() - 1
    quantize_groups(weight, largest, values, scales, zeros, overall, **constants, BN=height, BK=width)
    kept = tile.prepack(values, dtype) if prepack else values
    return Quantized(kept, scales, zeros, overall, None, (rows, columns), dtype, group_size, 1, hadamard)


def _format(dtype: Any, group_size: Any, scale_dtype: Any, source: DType) -> tuple[DType, int | None, DType]:
    scale_dtype = None if scale_dtype is None else as_dtype(scale_dtype)
    if isinstance(dtype, str):
        if dtype not in _NAMED:
            raise ArgumentError(f"`dtype` must be a type such as `tile.u4`, or one of {list(_NAMED)}, not {dtype!r}")
        _, size, scales = _NAMED[dtype]
        if group_size not in (..., size) or scale_dtype not in (None, scales):
            raise ArgumentError(f"{dtype} has groups of {size} with scales of {scales}: for others, give `tile.e2m1`")
        return _NAMED[dtype]
    dtype, group_size = as_dtype(dtype), 128 if group_size is ... else group_size
    if dtype.bits > 8 or dtype in (bool_, e8m0):
        raise ArgumentError(f"`dtype` must be an integer or a signed float of 8 bits or fewer, not {dtype}")
    if group_size is not None and (
        type(group_size) is not int or not 0 < group_size <= LARGEST_GROUP or group_size % 8
    ):
        raise ArgumentError(f"`group_size` must be None or a multiple of 8 up to {LARGEST_GROUP}, not {group_size!r}")
    if scale_dtype not in (None, *FLOATS, e4m3, e8m0):
        raise ArgumentError(f"`scale_dtype` must be f16, bf16, f32, e4m3 or e8m0, not {scale_dtype}")
    if scale_dtype is e8m0 and dtype.min == 0:
        raise ArgumentError(f"scales of e8m0 are for signed types, not {dtype}")
    if scale_dtype is e4m3 and dtype.is_float and dtype.max * e4m3.max > tile.f16.max:
        raise ArgumentError(f"{dtype} has too wide a range for scales of e4m3: their products would not fit f16")
    if scale_dtype is tile.f16 and dtype.max > WIDE_RANGE:
        raise ArgumentError(f"the scales of {dtype} would be too small for f16: use bf16 or f32")
    return dtype, group_size, scale_dtype or (f32 if source is tile.f16 and dtype.max > WIDE_RANGE else source)


def _has_zero_points(asked: Any, dtype: DType, scale_dtype: DType) -> bool:
    possible = dtype.min == 0 and scale_dtype in FLOATS
    if asked and not possible:
        raise ArgumentError(
            f"zero points need an unsigned type and scales of 16 or 32 bits, not {dtype}, {scale_dtype}"
        )
    return possible and dtype.bits > 1 if asked is None else bool(asked)
