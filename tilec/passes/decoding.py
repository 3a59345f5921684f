"""Folds into a `Decode` the conversion that follows it, and the subtraction of a small zero point."""

from __future__ import annotations

import dataclasses

from tilec.dtypes import DType, bf16, e8m0, f16, f32, i8, i16
from tilec.ir.builder import Builder
from tilec.ir.core import Kernel, Op, Value
from tilec.ir.ops import Broadcast, Constant, Convert, Decode, Elementwise, Pad, Reshape, Slice, Transpose
from tilec.ir.rewriting import rewrite
from tilec.passes.facts import Facts
from tilec.passes.simplify import remove_dead


def fuse_decoding(kernel: Kernel) -> None:
    if not any(isinstance(op, Decode) for op in kernel.body.walk()):
        return
    facts = Facts(kernel)

    def rule(op: Op, build: Builder) -> Value | None:
        match op:
            case Convert(tile=tile, dtype=dtype) if _decodes_into(tile.dtype, dtype):
                return _converted(build, tile, dtype)
            case Convert(tile=tile, dtype=dtype) if dtype is f32 and _decodes_into(tile.dtype, bf16):
                exact = _converted(build, tile, bf16)
                return exact and build.convert(exact, f32)
            case Convert(tile=Value(producer=Elementwise(kind="sub", args=(tile, zero))), dtype=dtype):
                return _difference(build, tile, zero, dtype, facts)
            case Elementwise(kind="sub", args=(tile, zero)) if tile.dtype in (f16, bf16):
                return _subtracted(build, tile, zero, facts)
        return None

    rewrite(kernel.body, rule)
    remove_dead(kernel)


def _decodes_into(stored: DType, dtype: DType) -> bool:
    if dtype not in (f16, bf16) or stored.bits > 8 or stored is e8m0:
        return False
    return stored.is_integer or (stored.specials in ("finite", "nan") and stored.exponent_bits < dtype.exponent_bits)


def _converted(build: Builder, codes: Value, dtype: DType) -> Value | None:
    match op := codes.producer:
        case Decode():
            return build(dataclasses.replace(op, dtype=dtype))
        case Transpose() | Slice() if source := _converted(build, op.tile, dtype):
            return build(dataclasses.replace(op, tile=source))
        case Elementwise(kind="select", args=(condition, first, second)) if isinstance(first.producer, Slice):
            if (one := _converted(build, first, dtype)) and (two := _converted(build, second, dtype)):
                return build.apply("select", condition, one, two)
        case Pad() if source := _converted(build, op.tile, dtype):
            return build(Pad(source, op.axis, op.live, build.convert(op.value, dtype)))
    return None


def _subtracted(build: Builder, values: Value, zero: Value, facts: Facts) -> Value | None:
    """The decoder adds the zero point to a power of two, which must be exact."""
    turned = isinstance(values.producer, Transpose)
    op = values.producer.tile.producer if isinstance(values.producer, Transpose) else values.producer
    if not isinstance(op, Decode) or op.zero or not op.stored.is_integer or not (limits := _range_of(zero, facts)):
        return None
    halves = not float(limits[0]).is_integer()
    mantissa = op.dtype.mantissa_bits - halves
    if op.stored.bits > mantissa and halves:
        return None
    largest = 2**mantissa + op.stored.min if op.stored.bits <= mantissa else 2 ** (mantissa + 1)
    if limits[0] < -(2**mantissa) or limits[1] > largest:
        return None
    decoded = build(dataclasses.replace(op, zero=build(Transpose(zero, (1, 0))) if turned else zero, halves=halves))
    return build(Transpose(decoded, (1, 0))) if turned else decoded


def _difference(build: Builder, widened: Value, zero: Value, dtype: DType, facts: Facts) -> Value | None:
    """Integers that are exact in a float may be subtracted there, if their difference does not wrap."""
    op = widened.producer
    if not isinstance(op, Convert) or not op.dtype.is_integer or not op.tile.dtype.is_integer:
        return None
    stored, (low, high) = op.tile.dtype, facts.range(zero)
    if not _decodes_into(stored, dtype) or max(-low, high) > 2 ** (dtype.mantissa_bits + 1):
        return None
    if min(stored.min, stored.min - high) < op.dtype.min or max(stored.max, stored.max - low) > op.dtype.max:
        return None
    if (values := _converted(build, op.tile, dtype)) is None:
        return None
    narrow = next(small for small in (i8, i16) if small.min <= low and high <= small.max)  # which convert cheaply
    zero = build.convert(build.convert(zero, narrow), dtype)
    return _subtracted(build, values, zero, facts) or build.apply("sub", values, zero)


def _range_of(value: Value, facts: Facts) -> tuple[float, float] | None:
    """Of a float tile that is known to hold only integers, or only half of one."""
    while isinstance(value.producer, Broadcast | Reshape | Transpose):
        value = value.producer.tile
    match value.producer:
        case Constant(value=number) if float(2 * number).is_integer():
            return number, number
        case Convert(tile=source) if source.dtype.is_integer:
            return facts.range(source)
    return None
