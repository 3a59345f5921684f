"""Conversions and bit casts between all dtypes."""

from __future__ import annotations

from tilec.backends import portable_conversions
from tilec.backends.emitter import Reg
from tilec.backends.nvidia import conversions_packing as packing
from tilec.backends.nvidia.arithmetic_integers import integer_type, narrow_operands, wrap
from tilec.backends.nvidia.emitter_core import PtxCore, constant_bits, register_type, retyped
from tilec.backends.portable_terms import Term
from tilec.dtypes import DType, bf16, bool_, e4m3, e5m2, f16, f32, f64, tf32, u8, u32
from tilec.errors import InternalError
from tilec.numerics import convert_scalar


def convert(emit: PtxCore, value: Reg, dtype: DType) -> Reg:
    source = value.dtype
    if source is dtype:
        return emit.current(value)
    if value.constant is not None:
        return emit.constant(convert_scalar(value.constant, source, dtype), dtype)
    if source is bool_:
        one, zero = (emit.convert(emit.constant(truth, bool_), dtype) for truth in (True, False))
        return emit.apply("select", value, one, zero)
    if source.is_integer:
        if dtype is bool_:
            return emit.pure(f"setp.ne.{integer_type(source)}", bool_, value, 0)
        return _between_integers(emit, value, dtype) if dtype.is_integer else _from_integer(emit, value, dtype)
    if source not in (f32, f64):
        if source in (e4m3, e5m2) and emit.is_hopper:
            return emit.convert(_fp8_as_f16(emit, value), dtype)
        return emit.convert(_as_f32(emit, value), dtype)
    if dtype is bool_:
        return emit.apply("ne", value, 0)
    if dtype.is_integer:
        return _to_integer(emit, value, dtype)
    if source is f32:
        return _from_f32(emit, value, dtype)
    if dtype is f32:
        return emit.pure("cvt.rn.f32.f64", f32, value)
    return emit.convert(portable_conversions.to_odd_f32(Term(emit, value)).reg, dtype)


def _between_integers(emit: PtxCore, value: Reg, dtype: DType) -> Reg:
    source = value.dtype
    if source.bits == 64 and dtype.bits < 64:
        narrow = narrow_operands(emit, [value])
        low = retyped(emit.current(narrow[0]), dtype) if narrow else emit.pure("cvt.u32.u64", dtype, value)
        return wrap(emit, low, dtype)
    if source.bits < 64 and dtype.bits == 64:
        return emit.pure("cvt.s64.s32" if source.kind == "signed" else "cvt.u64.u32", dtype, value)
    if dtype.bits >= 32 or dtype.min <= source.min <= source.max <= dtype.max:
        return retyped(emit.current(value), dtype)
    return wrap(emit, value, dtype)


def _fits_f32(emit: PtxCore, value: Reg) -> bool:
    """Whether an integer is known to have at most 24 bits, as a field cut from a word has."""
    if value.dtype.bits <= 16:
        return True
    masks = emit.operands_of(value, "and.b32", "and.b64")
    return any(mask.constant is not None and 0 <= mask.constant < 2**24 for mask in masks)


def _small_integer_as_f32(emit: PtxCore, value: Reg) -> Reg:
    """Puts the integer in the mantissa of 2^23, and subtracts. The instruction for it has an eighth of the rate."""
    source = value.dtype
    word, byte = packing.source_of(emit, value)
    offset = 2 ** (8 * source.bytes - 1) if source.kind == "signed" else 0
    signs = offset * (0x01010101 if source.bytes == 1 else 0x00010001)
    selector = 0x7440 + byte if source.bytes == 1 else 0x7410 + 0x11 * byte
    biased = emit.pure("prmt.b32", f32, emit.apply("xor", retyped(word, u32), signs), 0x4B000000, selector)
    return emit.apply("sub_rounded", biased, 2**23 + offset)


def _narrow_integer_as_half(emit: PtxCore, value: Reg, dtype: DType) -> Reg:
    """Likewise, in the mantissa of a 16-bit float, where pairs share the subtraction."""
    bits, offset, mantissa = value.dtype.bits, -int(value.dtype.min), dtype.mantissa_bits
    word, bit = packing.field_of(emit, value)
    half, bit = divmod(bit, 16)
    dropped = bit - bit % 8 if bit % 8 + bits <= mantissa else bit  # fields of a word share their shifts
    word, bit = emit.apply("shr", retyped(emit.current(word), u32), dropped), bit - dropped
    power = dtype.bias + mantissa - bit << mantissa
    biased = emit.masked_xor(word, 2**bits - 1 << bit + 16 * half, (power | offset << bit) << 16 * half)
    return emit.apply("sub", packing.element(emit, biased, 2 * half, dtype), 2 ** (mantissa - bit) + offset)


def _from_integer(emit: PtxCore, value: Reg, dtype: DType) -> Reg:
    if dtype in (f16, bf16) and value.dtype.bits < 8:
        return _narrow_integer_as_half(emit, value, dtype)
    if dtype is f32 and value.dtype.bits <= 16:
        return _small_integer_as_f32(emit, value)
    if dtype in (f32, f64):
        narrow = narrow_operands(emit, [value]) if integer_type(value.dtype) == "s64" else []
        value = narrow[0] if narrow else value
        return emit.pure(f"cvt.rn.{dtype}.{integer_type(value.dtype)}", dtype, value)
    if dtype.max < 2**24 or _fits_f32(emit, value):  # The first rounding is exact, or the second overflows.
        return emit.convert(emit.convert(value, f32), dtype)
    return emit.convert(portable_conversions.to_odd_f32(Term(emit, value)).reg, dtype)


def _to_integer(emit: PtxCore, value: Reg, dtype: DType) -> Reg:
    typed = integer_type(dtype)
    result = emit.pure(f"cvt.rzi.{typed}.{value.dtype}", dtype, value)
    if dtype.bits == 64 or value.dtype is f64:  # These give the lowest signed integer for NaN.
        result = emit.apply("select", emit.apply("ne", value, value), 0, result)
    if dtype.bits < 32:
        result = emit.pure(f"min.{typed}", dtype, result, int(dtype.max))
        result = emit.pure(f"max.{typed}", dtype, result, int(dtype.min)) if dtype.min else result
    return result


def _fp8_as_f16(emit: PtxCore, value: Reg) -> Reg:
    """The instruction converts two neighbours at once, so the next element costs nothing."""
    word, byte = packing.source_of(emit, value)
    pair = packing.halves(emit, word, f16)[byte // 2]
    return packing.halves(emit, emit.pure(f"cvt.rn.f16x2.{value.dtype}x2", u32, pair), f16)[byte % 2]


def _as_f32(emit: PtxCore, value: Reg) -> Reg:
    if value.dtype is tf32:
        return retyped(emit.current(value), f32)
    if value.dtype is f16:
        return emit.pure("cvt.f32.f16", f32, value)
    if value.dtype is bf16:
        for unrounded in emit.operands_of(value, "cvt.rn.bf16.f32"):  # The paired form has four times the rate.
            return emit.pure("cvt.rn.bf16x2.f32", f32, unrounded, emit.constant(0, f32))
        word, byte = packing.source_of(emit, value)
        return emit.pure("and.b32", f32, word, 0xFFFF0000) if byte else emit.pure("shl.b32", f32, word, 16)
    return portable_conversions.decode_narrow(Term(emit, value)).reg


def _from_f32(emit: PtxCore, value: Reg, dtype: DType) -> Reg:
    if dtype is f64:
        return emit.pure("cvt.f64.f32", f64, value)
    if dtype.bits == 16:
        return emit.pure(f"cvt.rn.{dtype}.f32", dtype, value)
    if dtype is tf32 and emit.is_hopper:  # PTX does not say what the bits that tf32 lacks will hold.
        return emit.pure("and.b32", tf32, emit.pure("cvt.rn.tf32.f32", u32, value), 0xFFFFE000)
    if dtype is tf32:
        return portable_conversions.encode_tf32(Term(emit, value)).reg
    if dtype in (e4m3, e5m2) and emit.is_hopper:
        return emit.pure("cvt.u32.u16", dtype, packing.fp8_pair(emit, value, emit.constant(0, f32), dtype))
    return portable_conversions.encode_narrow(Term(emit, value), dtype).reg


def bitcast(emit: PtxCore, value: Reg, dtype: DType) -> Reg:
    source = value.dtype
    if source.bits != dtype.bits:
        raise InternalError(f"{source} cannot be viewed as {dtype}")
    if source is dtype:
        return emit.current(value)
    if source is bool_:
        return emit.bitcast(emit.convert(value, u8), dtype)
    if dtype is bool_:
        return emit.convert(emit.bitcast(value, u8), bool_)
    if value.constant is not None:
        return emit.from_bits(constant_bits(value), dtype)
    if register_type(source) != register_type(dtype):
        word, byte = packing.source_of(emit, value)
        return packing.element(emit, word, byte, dtype)
    if dtype.bits < 32 and (source.kind == "signed") != (dtype.kind == "signed"):
        return wrap(emit, value, dtype)
    return retyped(emit.current(value), dtype)
