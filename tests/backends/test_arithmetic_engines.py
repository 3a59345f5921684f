"""Edge values through whole kernels, so that a GPU checks what the simulator assumes of each instruction.

Operands and results travel as their bit patterns in i64 tensors, which every framework can hold.
"""

import numpy as np
import pytest
from backends.edge_values import (
    ARITHMETIC_DTYPES,
    assert_agrees,
    assert_identical,
    binary_operands,
    conversion_operands,
    from_codes,
    kinds_of,
    pairs,
    to_codes,
    unary_operands,
)

from tilec import numerics, tile
from tilec.dtypes import BY_NAME, bf16, bool_, e4m3, e5m2, f16, f32, i8, i32, i64, u32, u64
from tilec.tile import In, InOut, Out

N, R = tile.dims("N R")
STORAGE = [
    BY_NAME[name] for name in ("tf32", "e4m3", "e5m2", "e4m3fnuz", "e5m2fnuz", "e8m0", "e2m1", "e3m2", "i4", "u3")
]
CONVERTED = (*ARITHMETIC_DTYPES, *STORAGE)
UNSIGNED = tuple(BY_NAME.get(f"u{bits}") for bits in range(65))
FUNCTIONS = (
    "exp",
    "exp2",
    "log",
    "log2",
    "log1p",
    "sqrt",
    "rsqrt",
    "sin",
    "cos",
    "tanh",
    "erf",
    "floor",
    "ceil",
    "rint",
)
CALLED = tuple(getattr(tile, name) for name in FUNCTIONS)


@tile.func
def decode(codes, dtype):
    return codes != 0 if dtype == bool_ else codes.to(UNSIGNED[dtype.bits]).view(dtype)


@tile.func
def encode(x):
    return x.to(i64) if x.dtype == bool_ else x.view(UNSIGNED[x.dtype.bits]).to(i64)


@tile.func
def unary(index, kind, x):
    if kind == "neg":
        return -x
    if kind == "abs":
        return abs(x)
    return ~x if kind == "not" else CALLED[index](x)


@tile.func
def binary(kind, a, b):
    if kind in ("eq", "ne", "lt"):
        return a == b if kind == "eq" else a != b if kind == "ne" else a < b
    if kind in ("le", "gt", "ge"):
        return a <= b if kind == "le" else a > b if kind == "gt" else a >= b
    if kind in ("add", "sub", "mul"):
        return a + b if kind == "add" else a - b if kind == "sub" else a * b
    if kind in ("div", "floordiv", "mod"):
        return a / b if kind == "div" else a // b if kind == "floordiv" else a % b
    if kind in ("and", "or", "xor"):
        return a & b if kind == "and" else a | b if kind == "or" else a ^ b
    if kind in ("shl", "shr", "pow"):
        return a << b if kind == "shl" else a >> b if kind == "shr" else a**b
    return tile.minimum(a, b) if kind == "min" else tile.maximum(a, b)


@tile.kernel
def unary_kinds(x: In[N, i64], out: Out[R, N, i64], *, dtype=f32, kinds=()):
    for n in tile.grid(tile.tiles(N, 128)):
        for row, kind, index in kinds:
            out[row, n] = encode(unary(index, kind, decode(x[n], dtype)))


@tile.kernel
def binary_kinds(x: In[N, i64], y: In[N, i64], out: Out[R, N, i64], *, dtype=f32, kinds=()):
    for n in tile.grid(tile.tiles(N, 128)):
        for row, kind in kinds:
            out[row, n] = encode(binary(kind, decode(x[n], dtype), decode(y[n], dtype)))


@tile.kernel
def conversions(x: In[N, i64], out: Out[R, N, i64], *, source=f32):
    for n in tile.grid(tile.tiles(N, 128)):
        for row in tile.static_range(len(CONVERTED)):
            out[row, n] = encode(decode(x[n], source).to(CONVERTED[row]))


@tile.kernel
def vector_arithmetic(x: In[N], y: In[N], out: Out[6, N]):
    for n in tile.grid(tile.tiles(N, 1024)):
        a, b = x[n], y[n]
        out[0, n], out[1, n], out[2, n] = a + b, a - b, a * b
        out[3, n], out[4, n], out[5, n] = tile.minimum(a, b), tile.maximum(a, b), -abs(a) * b + a


@tile.kernel
def vector_conversion(x: In[N], out: Out[N]):
    for n in tile.grid(tile.tiles(N, 2048)):
        out[n] = x[n].to(out.dtype)


@tile.kernel
def extremes(x: In[N], low: InOut[N], high: InOut[N], seen: Out[N]):
    for n in tile.grid(tile.tiles(N, 128)):
        low.at[n].atomic_min(x[n])
        seen[n] = high.at[n].atomic_max(x[n])


@pytest.mark.parametrize("dtype", ARITHMETIC_DTYPES, ids=str)
def test_every_kind(run, dtype):
    x, kinds = unary_operands(dtype), kinds_of(dtype, 1)
    out = np.zeros((len(kinds), len(x)), np.int64)
    rows = tuple((row, kind, FUNCTIONS.index(kind) if kind in FUNCTIONS else 0) for row, kind in enumerate(kinds))
    run(unary_kinds, to_codes(x, dtype), out, dtype=dtype, kinds=rows)
    for kind, codes in zip(kinds, out):
        assert_agrees(from_codes(codes, dtype), kind, dtype, x)

    (a, b), kinds = binary_operands(dtype), kinds_of(dtype, 2)
    out = np.zeros((len(kinds), len(a)), np.int64)
    run(binary_kinds, to_codes(a, dtype), to_codes(b, dtype), out, dtype=dtype, kinds=tuple(enumerate(kinds)))
    for kind, codes in zip(kinds, out):
        assert_agrees(from_codes(codes, bool_ if kind in numerics.COMPARISONS else dtype), kind, dtype, a, b)


@pytest.mark.parametrize("source", CONVERTED, ids=str)
def test_every_conversion(run, source):
    x = conversion_operands(source)
    out = np.zeros((len(CONVERTED), len(x)), np.int64)
    run(conversions, to_codes(x, source), out, source=source)
    for dtype, codes in zip(CONVERTED, out):
        assert_identical(from_codes(codes, dtype), numerics.convert(x, source, dtype), dtype, f"{source} to {dtype}", x)


@pytest.mark.parametrize("dtype", [f16, bf16], ids=str)
def test_arithmetic_on_pairs(run, dtype):
    a, b = (np.resize(x, 3072) for x in binary_operands(dtype))
    out = np.zeros((6, len(a)), dtype.carrier)
    run(vector_arithmetic, a, b, out)
    for kind, got in zip(("add", "sub", "mul", "min", "max"), out):
        assert_agrees(got, kind, dtype, a, b)
    assert_agrees(out[5], "add", dtype, numerics.apply("mul", dtype, -np.abs(a), b), a)


@pytest.mark.parametrize(
    ("source", "dtype"),
    [(f32, bf16), (f32, f16), (f32, e4m3), (bf16, e5m2), (bf16, f32), (e4m3, bf16), (e5m2, f16), (i8, f16), (f32, i8)],
    ids=str,
)
def test_conversions_of_vectors(run, source, dtype):
    x = np.resize(conversion_operands(source), 2048)
    out = np.zeros(len(x), dtype.carrier)
    run(vector_conversion, x.view(source.numpy), out.view(dtype.numpy))
    assert_identical(out, numerics.convert(x, source, dtype), dtype, f"{source} to {dtype}", x)


@pytest.mark.parametrize("dtype", [f32, i32, u32, i64, u64], ids=str)
def test_atomic_extremes(run, dtype):
    old, x = pairs(dtype)
    old = np.concatenate([old, -old])  # NaN then has both signs
    x, low, high, seen = np.tile(x, 2), old.copy(), old.copy(), np.zeros_like(old)
    run(extremes, x, low, high, seen)
    assert_agrees(low, "min", dtype, old, x)
    assert_agrees(high, "max", dtype, old, x)
    assert_identical(seen, old, dtype, "the old values")
