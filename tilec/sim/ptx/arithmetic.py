"""Integer and float arithmetic. Approximate functions give the rounded true value, which is within their bounds."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from tilec.sim import numbers
from tilec.sim.numbers import F32, F64, S64, U64, Function, bits, extreme, fused_32, fused_64, rounded_sum, widen
from tilec.sim.ptx.decoder import Builder, handles, pure
from tilec.sim.ptx.syntax import Opcode
from tilec.sim.ptx.types import DTYPES, FLOATS, INTEGERS, ROUNDINGS, paired
from tilec.sim.values import UNSIGNED

FUNCTIONS: dict[str, Function] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "rcp": np.reciprocal,
    "sqrt": np.sqrt,
    "rsqrt": lambda x: 1 / np.sqrt(x.astype(F64)),
    "ex2": np.exp2,
    "lg2": np.log2,
    "sin": np.sin,
    "cos": np.cos,
    "tanh": np.tanh,
}


@handles("add", "sub", "mul", "mad", "div", "min", "max", "abs", "neg")
def _either(opcode: Opcode) -> Builder:
    return _float(opcode) if opcode.type() in FLOATS else _integer(opcode)


@handles("rem")
def _integer(opcode: Opcode) -> Builder:
    name, dtype = opcode.name, DTYPES[opcode.type(*INTEGERS)]
    unsigned = UNSIGNED[dtype.itemsize]
    if name in ("add", "sub") and opcode.take("sat"):
        return pure(lambda a, b: FUNCTIONS[name](a, b, dtype=S64).clip(-(2**31), 2**31 - 1).astype(dtype), dtype, dtype)
    if name in ("mul", "mad"):
        return _product(opcode, dtype)
    if name in ("abs", "neg"):
        return pure(np.abs if name == "abs" else np.negative, dtype)
    table: dict[str, tuple[Function, np.dtype]] = {
        "add": (np.add, unsigned),
        "sub": (np.subtract, unsigned),
        "min": (np.minimum, dtype),
        "max": (np.maximum, dtype),
        "div": (_quotient, dtype),
        "rem": (lambda a, b: np.where(b == 0, ~dtype.type(0), np.fmod(a, b)), dtype),
    }
    function, operands = table[name]
    return pure(function, operands, operands)


def _quotient(a: Any, b: Any) -> Any:
    exact = a if a.dtype.kind == "u" else a - np.fmod(a, b)
    return np.where(b == 0, ~a.dtype.type(0), exact // b)


def _product(opcode: Opcode, dtype: np.dtype) -> Builder:
    part, size = opcode.require("lo", "hi", "wide"), dtype.itemsize
    result = UNSIGNED[size]
    multiply: Function
    if part == "lo":
        multiply, dtype = np.multiply, result
    elif size == 8:
        if part == "wide":
            raise opcode.unknown()
        multiply = _high_64
    elif part == "wide":
        result = np.dtype(f"{dtype.kind}{2 * size}")
        multiply = partial(np.multiply, dtype=result)
    else:
        wide = np.dtype(f"{dtype.kind}{2 * size}")

        def multiply(a: Any, b: Any) -> Any:
            return (np.multiply(a, b, dtype=wide) >> 8 * size).astype(result)

    if opcode.name == "mul":
        return pure(multiply, dtype, dtype)
    return pure(lambda a, b, c: multiply(a, b) + c, dtype, dtype, result)


def _high_64(a: Any, b: Any) -> Any:
    x, y, low = a.view(U64), b.view(U64), 0xFFFFFFFF
    middle = (x >> 32) * (y & low) + ((x & low) * (y & low) >> 32)
    high = (x >> 32) * (y >> 32) + (middle >> 32) + ((x & low) * (y >> 32) + (middle & low) >> 32)
    return high if a.dtype.kind == "u" else high - (a < 0) * y - (b < 0) * x


@handles("fma", "rcp", "sqrt", "rsqrt", "ex2", "lg2", "sin", "cos", "tanh", "copysign")
def _float(opcode: Opcode) -> Builder:
    name, kind = "fma" if opcode.name == "mad" else opcode.name, opcode.type(*FLOATS)
    dtype = DTYPES[kind.removesuffix("x2")]
    opcode.needs_hopper("bf16" in kind and name not in ("fma", "min", "max", "abs", "neg"))
    count = 3 if name == "fma" else 2 if name in ("add", "sub", "mul", "div", "min", "max", "copysign") else 1
    sign = UNSIGNED[dtype.itemsize].type(1 << 8 * dtype.itemsize - 1)
    function: Function
    if name in ("min", "max"):
        function = partial(extreme, name == "max", bool(opcode.take("NaN")))
    elif name == "abs":
        function = _through_bits(lambda a: a & ~sign, dtype)
    elif name == "neg":
        function = _through_bits(lambda a: a ^ sign, dtype)
    elif name == "copysign":
        function = _through_bits(lambda a, b: a & sign | b & ~sign, dtype)
    else:
        rounding = opcode.take(*ROUNDINGS, "approx", "full")
        if dtype is F64 and rounding in ROUNDINGS[1:] and name not in ("add", "sub", "mul", "fma"):
            raise opcode.unknown()
        function = _rounded(name, dtype, rounding if rounding in ROUNDINGS else "rn")
        if name == "div" and rounding == "approx":
            function = _quotient_by_reciprocal
    if opcode.take("ftz"):
        function = _flushing(function)
    if opcode.take("sat"):
        function = _then(function, numbers.saturate)
    if opcode.take("relu"):
        function = _then(function, lambda x: np.where(widen(x) <= 0, dtype.type(0), x))
    return pure(paired(function, kind), *[DTYPES[kind]] * count)


def _through_bits(function: Function, dtype: np.dtype) -> Function:
    return lambda *operands: function(*map(bits, operands)).view(dtype)


def _then(first: Function, second: Function) -> Function:
    return lambda *operands: second(first(*operands))


def _flushing(function: Function) -> Function:
    if function is np.exp2:  # whose value at a subnormal is that at zero
        return lambda x: numbers.flush(np.exp2(x))
    return lambda *operands: numbers.flush(function(*map(numbers.flush, operands)))


def _quotient_by_reciprocal(a: Any, b: Any) -> Any:
    return np.where(np.abs(b) > 2.0**126, a * np.copysign(F32.type(0), b), a / b)


def _rounded(name: str, dtype: np.dtype, rounding: str) -> Function:
    if dtype is F64 and (name == "fma" or rounding != "rn"):
        arrange: dict[str, Function] = {
            "add": lambda a, b: (a, 1.0, b),
            "sub": lambda a, b: (a, 1.0, -b),
            "mul": lambda a, b: (a, b, np.copysign(0, a * b)),
            "fma": lambda a, b, c: (a, b, c),
        }
        return lambda *operands: fused_64(rounding, *arrange[name](*operands))
    if name == "fma":
        if dtype is F32 and rounding == "rn":
            return fused_32
        return lambda a, b, c: rounded_sum(np.multiply(widen(a), widen(b), dtype=F64), widen(c), dtype, rounding)
    function = FUNCTIONS[name]
    if rounding == "rn":
        if dtype.itemsize >= 4 and name != "rsqrt":
            return function
        return lambda *operands: function(*map(widen, operands)).astype(dtype)
    if name in ("add", "sub"):
        return lambda a, b: rounded_sum(widen(a).astype(F64), widen(b) if name == "add" else -widen(b), dtype, rounding)
    return lambda *operands: numbers.narrow(function(*(widen(x).astype(F64) for x in operands)), dtype, rounding)


@handles("dp4a")
def _dot_of_bytes(opcode: Opcode) -> Builder:
    first, second = (DTYPES[name] for name in opcode.types)

    def dot(a: Any, b: Any, c: Any) -> Any:
        terms = ((a << shift >> 24).astype(S64) * (b << shift >> 24) for shift in (0, 8, 16, 24))
        return sum(terms, c.astype(S64)).astype(c.dtype)

    return pure(dot, first, second, UNSIGNED[4])
