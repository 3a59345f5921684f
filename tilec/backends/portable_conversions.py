"""Conversions by bit arithmetic, for the types that a chip has no instruction for."""

from __future__ import annotations

import math

from tilec.backends.portable_terms import Term
from tilec.dtypes import BY_NAME, DType, e8m0, f32, f64, i32, tf32


def _code_type(dtype: DType) -> DType:
    return BY_NAME[f"u{dtype.bits}"]


def decode_narrow(value: Term) -> Term:
    """A float of 8 bits or fewer as f32, which holds all of them."""
    dtype = value.dtype
    code = value.view(_code_type(dtype)).to(i32)
    if dtype is e8m0:
        return (code << 23).apply("max", 1 << 22).view(f32).unless(code.equals(255), math.nan)
    sign = 1 << (dtype.bits - 1)
    size = code & (sign - 1)
    bits = (size << (23 - dtype.mantissa_bits)) | ((code << (32 - dtype.bits)) & -(2**31))
    result = bits.view(f32) * 2.0 ** (127 - dtype.bias)  # This also makes normal numbers of the subnormal ones.
    if dtype.specials == "nan":
        return result.unless(size.equals(sign - 1), math.nan)
    if dtype.specials == "fnuz":
        return result.unless(code.equals(sign), math.nan)
    if dtype.specials == "ieee":
        return result.unless(size >= sign - 2**dtype.mantissa_bits, (bits | 0x7F800000).view(f32))
    return result


def _without_low_bits(bits: Term, count: int) -> Term:
    """Shifts right, and rounds to nearest even."""
    return (bits + ((bits >> count) & 1) + (2 ** (count - 1) - 1)) >> count


def encode_narrow(x: Term, dtype: DType) -> Term:
    """An f32 as a float of 8 bits or fewer, which saturates."""
    if dtype is e8m0:
        code = ((x.bits >> 23) & 255).apply("min", 254).unless(x.is_nan, 255)
        return code.to(_code_type(dtype)).view(dtype)
    sign = 1 << (dtype.bits - 1)
    size = abs(x).apply("min", dtype.max)
    normal = _without_low_bits(size.bits - ((127 - dtype.bias) << 23), 23 - dtype.mantissa_bits)
    rounder = x.like(2.0 ** (24 - dtype.bias - dtype.mantissa_bits))  # Its last place is the smallest subnormal.
    code = normal.unless(size < 2.0 ** (1 - dtype.bias), (size + rounder).bits - rounder.bits)
    signed = code | ((x.bits >> 31) & sign)
    if dtype.specials == "fnuz":
        code = signed.unless(code.equals(0), 0).unless(x.is_nan, sign)
    else:
        code = signed.unless(x.is_nan, sign - 1)
    return code.to(_code_type(dtype)).view(dtype)


def encode_tf32(x: Term) -> Term:
    return (_without_low_bits(x.bits, 13) << 13).unless(x.is_nan, 0x7FFFE000).view(tf32)


def to_odd_f32(x: Term) -> Term:
    """A wide integer or an f64 as an f32 that is rounded to odd, so that rounding it again to fewer bits is right."""
    if x.dtype.is_integer:
        real = f64 if x.dtype.bits == 64 else f32
        kept = real.mantissa_bits + 1
        spare = 2 ** (x.dtype.bits - kept) - 1
        large = (x + 2**kept if x.dtype.kind == "signed" else x).view(_code_type(x.dtype))
        limit = 2 ** (kept + (x.dtype.kind == "signed"))
        x = x.unless(large >= limit, (x | ((x & spare) + spare)) & ~spare).to(real)
    if x.dtype is f32:
        return x
    nearest = x.to(f32)
    truncated = nearest.bits.unless(abs(nearest.to(f64)) > abs(x), nearest.bits - 1)
    return truncated.unless(nearest.to(f64).differs(x), truncated | 1).view(f32)
