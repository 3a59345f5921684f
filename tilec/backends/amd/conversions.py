"""Conversions, bit casts, and packing into words."""

from __future__ import annotations

from collections.abc import Sequence

from tilec.backends import portable_conversions
from tilec.backends.amd.emitter_core import AmdCore, constant_bits, typed
from tilec.backends.amd.text import llvm_type
from tilec.backends.emitter import Reg
from tilec.backends.portable_terms import Term
from tilec.dtypes import BY_NAME, DType, bf16, bool_, f16, f32, f64, i8, i32, tf32, u8, u16, u32, u64
from tilec.errors import InternalError
from tilec.numerics import convert_scalar


def convert(emit: AmdCore, value: Reg, dtype: DType) -> Reg:
    source = value.dtype
    if source is dtype:
        return value
    if value.constant is not None:
        return emit.constant(convert_scalar(value.constant, source, dtype), dtype)
    if source is bool_:
        one, zero = (emit.convert(emit.constant(truth, bool_), dtype) for truth in (True, False))
        return emit.apply("select", value, one, zero)
    if source.is_integer:
        if dtype is bool_:
            return emit.pure(bool_, f"icmp ne {typed(value)}, 0", value)
        return _between_integers(emit, value, dtype) if dtype.is_integer else _from_integer(emit, value, dtype)
    if source not in (f32, f64):
        return emit.convert(_as_f32(emit, value), dtype)
    if dtype is bool_:
        return emit.apply("ne", value, 0)
    if dtype.is_integer:
        return _to_integer(emit, value, dtype)
    if source is f32:
        return _from_f32(emit, value, dtype)
    if dtype is f32:
        return emit.cast("fptrunc", value, f32)
    return emit.convert(portable_conversions.to_odd_f32(Term(emit, value)).reg, dtype)


def _wrapped(emit: AmdCore, byte: Reg, dtype: DType) -> Reg:
    """The low bits of a byte, extended as a narrower type requires."""
    spare = 8 - dtype.bits
    if dtype.kind == "signed":
        return Reg(dtype, emit.apply("shr", emit.apply("shl", Reg(i8, byte.name), spare), spare).name)
    return Reg(dtype, emit.apply("and", Reg(u8, byte.name), 255 >> spare).name)


def _between_integers(emit: AmdCore, value: Reg, dtype: DType) -> Reg:
    source = value.dtype
    if source.bytes < dtype.bytes:
        result = emit.cast("sext" if source.kind == "signed" else "zext", value, dtype)
        emit.origins[result.name] = "extend", (value,)
        return result
    result = emit.cast("trunc", value, dtype) if source.bytes > dtype.bytes else Reg(dtype, value.name)
    return _wrapped(emit, result, dtype) if dtype.bits < 8 else result


def _from_integer(emit: AmdCore, value: Reg, dtype: DType) -> Reg:
    if dtype in (f32, f64):
        return emit.cast("sitofp" if value.dtype.kind == "signed" else "uitofp", value, dtype)
    if dtype.max < 2**24 or value.dtype.bits <= 16:  # The first rounding is exact, or the second overflows.
        return emit.convert(emit.convert(value, f32), dtype)
    return emit.convert(portable_conversions.to_odd_f32(Term(emit, value)).reg, dtype)


def _to_integer(emit: AmdCore, value: Reg, dtype: DType) -> Reg:
    if dtype.bits < 32:
        return emit.convert(emit.apply("max", emit.apply("min", emit.convert(value, i32), dtype.max), dtype.min), dtype)
    return emit.function(dtype, f"fpto{dtype.kind[0]}i.sat.{llvm_type(dtype)}.{value.dtype}", value)


def _as_f32(emit: AmdCore, value: Reg) -> Reg:
    dtype = value.dtype
    if dtype is tf32:
        return Reg(f32, value.name)
    if dtype is f16:
        return emit.cast("fpext", value, f32)
    if dtype is bf16:
        return emit.bitcast(emit.apply("shl", emit.convert(Reg(u16, value.name), u32), 16), f32)
    if dtype in emit.target.fp8:
        word, byte = _source(emit, value) or (emit.convert(Reg(u8, value.name), u32), 0)
        return emit.function(f32, f"amdgcn.cvt.f32.{fp8_name(dtype)}", word, emit.constant(byte, i32))
    return portable_conversions.decode_narrow(Term(emit, value)).reg


def fp8_name(dtype: DType) -> str:
    """As instructions spell it. The same name means the FNUZ kind on gfx942 and the OCP kind on gfx950."""
    return "fp8" if dtype.exponent_bits == 4 else "bf8"


def _from_f32(emit: AmdCore, value: Reg, dtype: DType) -> Reg:
    if dtype is f64:
        return emit.cast("fpext", value, f64)
    if dtype.bits != 16:
        term = Term(emit, value)
        return (
            portable_conversions.encode_tf32(term) if dtype is tf32 else portable_conversions.encode_narrow(term, dtype)
        ).reg
    if dtype is f16:
        result = emit.cast("fptrunc", value, f16)
    else:
        rounded = emit.numbered(f"fptrunc {typed(value)} to bfloat", [value])
        result = emit.pure(bf16, f"bitcast bfloat {rounded} to i16", value)
    emit.origins[result.name] = "round", (value,)
    return result


def bitcast(emit: AmdCore, value: Reg, dtype: DType) -> Reg:
    source = value.dtype
    if source.bits != dtype.bits:
        raise InternalError(f"{source} cannot be viewed as {dtype}")
    if source is dtype:
        return value
    if source is bool_:
        return emit.bitcast(emit.convert(value, u8), dtype)
    if dtype is bool_:
        return emit.convert(emit.bitcast(value, u8), bool_)
    if value.constant is not None:
        return emit.from_bits(constant_bits(value), dtype)
    if llvm_type(source) != llvm_type(dtype):
        return emit.cast("bitcast", value, dtype)
    return _wrapped(emit, value, dtype) if dtype.bits < 8 else Reg(dtype, value.name)


def _raw(emit: AmdCore, value: Reg) -> Reg:
    """The bytes that hold a value, as an unsigned integer."""
    if value.dtype.bits >= 8:
        return emit.bitcast(value, BY_NAME[f"u{value.dtype.bits}"])
    return Reg(u8, value.name) if value.constant is None else emit.from_bits(constant_bits(value), u8)


def _source(emit: AmdCore, value: Reg) -> tuple[Reg, int] | None:
    """The word that a value was cut from, and its byte there."""
    kind, operands = emit.origins.get(value.name, ("", ()))
    return (operands[0], constant_bits(operands[1])) if kind == "cut" else None


def pack(emit: AmdCore, values: Sequence[Reg]) -> list[Reg]:
    size = values[0].dtype.bytes
    if size == 8:
        whole = [emit.bitcast(value, u64) for value in values]
        return [emit.convert(half, u32) for each in whole for half in (each, emit.apply("shr", each, 32))]
    if size == 4:
        return [emit.bitcast(value, u32) for value in values]
    return [_word(emit, values[at : at + 4 // size]) for at in range(0, len(values), 4 // size)]


def _word(emit: AmdCore, values: Sequence[Reg]) -> Reg:
    dtype, count = values[0].dtype, 4 // values[0].dtype.bytes
    first = _source(emit, values[0])
    if first and [_source(emit, value) for value in values] == [(first[0], i * dtype.bytes) for i in range(count)]:
        return first[0]
    origins = [emit.origins.get(value.name, ("", ())) for value in values]
    if [kind for kind, _ in origins] == ["round"] * 2 and dtype.is_float:
        wide, narrow = [operands[0] for _, operands in origins], "<2 x half>" if dtype is f16 else "<2 x bfloat>"
        return emit.pure(
            u32, f"bitcast {narrow} {emit.numbered(f'fptrunc {emit.vector(wide)} to {narrow}', wide)} to i32", *wide
        )
    parts = [_raw(emit, value) for value in values]
    if all(part.constant is not None for part in parts):
        return emit.constant(sum(constant_bits(part) << 8 * dtype.bytes * i for i, part in enumerate(parts)), u32)
    parts += [emit.constant(0, parts[0].dtype)] * (count - len(parts))
    return emit.pure(u32, f"bitcast {emit.vector(parts)} to i32", *parts)


def unpack(emit: AmdCore, words: Sequence[Reg], dtype: DType, count: int) -> list[Reg]:
    size = dtype.bytes
    if size == 8:
        halves = [emit.convert(word, u64) for word in words]
        pairs = zip(halves[: 2 * count : 2], halves[1::2])
        return [emit.bitcast(emit.apply("or", low, emit.apply("shl", high, 32)), dtype) for low, high in pairs]
    if size == 4:
        return [emit.bitcast(word, dtype) for word in words[:count]]
    return [_cut(emit, words[at // 4], at % 4, dtype) for at in range(0, count * size, size)]


def _cut(emit: AmdCore, word: Reg, byte: int, dtype: DType) -> Reg:
    raw = emit.convert(emit.apply("shr", word, 8 * byte), u8 if dtype.bytes == 1 else u16)
    if raw.constant is not None:
        return emit.from_bits(constant_bits(raw), dtype)
    result = _wrapped(emit, raw, dtype) if dtype.bits < 8 else emit.bitcast(raw, dtype)
    if dtype.bits >= 8:
        emit.origins[result.name] = "cut", (word, emit.constant(byte, i32))
    return result
