"""`cvt`, between every pair of types."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from tilec.sim import numbers
from tilec.sim.numbers import F32, F64, S32, U32, Function, widen
from tilec.sim.program import Step
from tilec.sim.ptx.decoder import Builder, Decoder, handles, pure
from tilec.sim.ptx.syntax import Opcode
from tilec.sim.ptx.types import DTYPES, ROUNDINGS, paired

TO_INTEGER: dict[str, Function] = {"rni": np.rint, "rzi": np.trunc, "rmi": np.floor, "rpi": np.ceil}


@handles("cvt")
def _convert(opcode: Opcode) -> Builder:
    to, source = opcode.types
    opcode.needs_hopper(any(name[0] == "e" for name in opcode.types))
    opcode.needs_hopper("bf16" in opcode.types and "f32" not in opcode.types)
    dtype, given = DTYPES[to.removesuffix("x2")], DTYPES[source]
    if to[0] in "us":
        return _to_integer(opcode, dtype, given, source[0] in "us")
    function = _to_float(opcode, to, dtype, source[0] in "us")
    if source.endswith("x2"):
        return pure(paired(function, source), given)
    if to.endswith("x2"):
        return pure(lambda high, low: numbers.join(function(low), function(high)), given, given)
    return pure(function, given)


def _to_integer(opcode: Opcode, dtype: np.dtype, given: np.dtype, from_integer: bool) -> Builder:
    limits, saturates = np.iinfo(dtype), opcode.take("sat")
    if from_integer:
        low, high = max(limits.min, np.iinfo(given).min), min(limits.max, np.iinfo(given).max)

        def convert(x: Any) -> Any:
            return (np.clip(x, low, high) if saturates else x).astype(dtype)
    else:
        whole, flushes = TO_INTEGER[opcode.require(*TO_INTEGER)], opcode.take("ftz")
        # What the chip makes of a NaN is zero, except from f64 or into 64 bits, where it is the top bit.
        nan = np.array(1 << limits.bits - 1 if 8 in (given.itemsize, dtype.itemsize) else 0).astype(dtype)

        def convert(x: Any) -> Any:
            x = whole(widen(numbers.flush(x) if flushes else x).astype(F64))
            inside = np.where(x != x, nan, np.maximum(x, limits.min).astype(dtype))
            return np.where(x >= float(limits.max), dtype.type(limits.max), inside)

    @cache
    def into(width: int) -> Builder:  # a wider register is filled with the sign, or with zeros
        register = np.dtype(f"{dtype.kind}{width}")
        return pure(convert if register is dtype else lambda x: convert(x).astype(register), given)

    def build(decoder: Decoder, result: str, operand: str) -> Step:
        return into(decoder.width(result))(decoder, result, operand)

    return build


def _to_float(opcode: Opcode, to: str, dtype: np.dtype, from_integer: bool) -> Function:
    rounding = opcode.take(*ROUNDINGS, *TO_INTEGER, *["rna"] * (to == "tf32"))
    flushes, saturates, rectifies, finite = map(opcode.take, ("ftz", "sat", "relu", "satfinite"))
    opcode.needs_hopper(to == "tf32" and rounding != "rna")
    limit = float(U32.type(0x7F7FE000).view(F32) if to == "tf32" else numbers.limits(dtype).max)

    def convert(x: Any) -> Any:
        if from_integer:
            x = _from_integer(x, dtype, rounding)
            return numbers.saturate(x) if saturates else x
        x = widen(numbers.flush(x) if flushes and x.dtype is F32 else x)
        if rounding in TO_INTEGER:
            x = TO_INTEGER[rounding](x).astype(dtype)
        else:
            x = np.clip(x, -limit, limit) if finite else x
            x = np.where(x <= 0, x.dtype.type(0), x) if rectifies else x
            nan = x != x
            x = _to_tf32(x, rounding) if to == "tf32" else numbers.narrow(x, dtype, rounding)
            x = numbers.canonical(x) if dtype.itemsize < 4 and nan.any() else x
        x = numbers.flush(x) if flushes and dtype is F32 else x
        return numbers.saturate(x) if saturates else x

    return convert


def _from_integer(x: Any, dtype: np.dtype, rounding: str) -> Any:
    if rounding == "rn" and dtype.itemsize >= 4:
        return x.astype(dtype)
    if x.itemsize < 8:
        return numbers.narrow(x.astype(F64), dtype, rounding)
    nearest, error = numbers.two_sum((x >> 32).astype(F64) * 2.0**32, x.astype(U32).astype(F64))
    if dtype is F64:
        return numbers.direct(nearest, error, rounding)
    return numbers.narrow(numbers.to_odd(nearest, error), dtype, rounding)


def _to_tf32(x: Any, rounding: str) -> Any:
    word = x.view(U32)
    nudge = {"rna": 0x1000, "rz": 0}.get(rounding, 0xFFF + (word >> 13 & 1))
    return np.where(x != x, U32.type(0x7FFFE000), word + nudge & 0xFFFFE000).view(F32)


@handles("cvt.pack")
def _pack(opcode: Opcode) -> Builder:
    opcode.require("sat")
    if opcode.types[0] not in ("u8", "s8", "u16", "s16"):
        raise opcode.unknown()
    dtype = DTYPES[opcode.types[0]]
    limits = np.iinfo(dtype)

    def pack(*operands: Any) -> Any:
        high, low = (np.clip(x, limits.min, limits.max).astype(dtype) for x in operands[:2])
        return numbers.join(low, high) if limits.bits == 16 else numbers.join(low, high) | operands[2] << 16

    return pure(pack, S32, S32, *[U32] * (limits.bits == 8))
