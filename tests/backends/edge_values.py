"""Operands that sit on the edges of each dtype, and how far a chip's results may be from the reference."""

import numpy as np

from tilec import numerics
from tilec.dtypes import BY_NAME, bf16, bool_, f16, f32, f64, i64, tf32, u64

DTYPES = list(BY_NAME.values())
ARITHMETIC_DTYPES = [dtype for dtype in DTYPES if not dtype.is_storage]
KINDS = [
    "add", "sub", "mul", "neg", "abs", "min", "max", "floordiv", "mod", "pow", "eq", "ne", "lt", "le", "gt", "ge",
    "shl", "shr", "and", "or", "xor", "not", "div", "exp", "exp2", "log", "log2", "log1p", "sqrt", "rsqrt", "sin",
    "cos", "tanh", "erf", "floor", "ceil", "rint",
]  # fmt: skip
# The error that is allowed, in units of the last place of 1. Every other kind is exact.
F32_ERRORS = {
    "div": 4, "sqrt": 2, "rsqrt": 2, "exp": 3, "exp2": 3, "log": 8, "log2": 8, "log1p": 8, "sin": 2, "cos": 2,
    "tanh": 4, "erf": 12, "pow": 6,
}  # fmt: skip
F64_ERRORS = {kind: 2.5 for kind in F32_ERRORS if kind not in ("div", "sqrt")}


def kinds_of(dtype, arity):
    return [kind for kind in KINDS if numerics.arity(kind, dtype) == arity]


def edges(dtype):
    """A few dozen values: few enough to try every pair."""
    if dtype is bool_:
        return np.array([False, True])
    if dtype.is_integer:
        near = [0, 1, 2, 3, 7, 10, 31, 32, 33, 63, 64, 100, 255, 256, dtype.bits, dtype.bits - 1, 2**31, 2**32 + 1]
        numbers = [*near, *(-n for n in near[:8]), dtype.min, dtype.min + 1, dtype.max, dtype.max - 1, dtype.max // 3]
        return np.unique([numerics.to_array(number, dtype) for number in numbers])
    tiny, unit = 2.0 ** (1 - dtype.bias), 2.0**-dtype.mantissa_bits
    sizes = [0, tiny * unit, tiny * 0.75, tiny, 1e-4, 0.1, 0.5, 1 - unit, 1, 1 + unit, 1.5, 2, 2.5, 3, np.pi, 7, 1000]
    sizes += [1 / unit + 1, dtype.max / 3, dtype.max, np.inf]
    return numerics.convert(np.array([*sizes, *(-float(size) for size in sizes), np.nan]), f64, dtype)


def pairs(dtype):
    return [grid.ravel() for grid in np.meshgrid(edges(dtype), edges(dtype))]


def random_codes(dtype, count, seed=0):
    codes = np.random.default_rng(seed).integers(0, 2**64, count, np.uint64)
    if dtype is tf32:
        codes &= np.uint64(0xFFFFE000)
    return from_codes(codes, dtype)


def from_codes(codes, dtype):
    if dtype is bool_:
        return codes % 2 == 1
    unsigned = BY_NAME[f"u{dtype.bits}"]
    return numerics.bitcast(numerics.convert(codes.view(np.uint64), u64, unsigned), unsigned, dtype)


def to_codes(values, dtype):
    unsigned = BY_NAME[f"u{dtype.bits}"]
    return numerics.convert(numerics.bitcast(values, dtype, unsigned), unsigned, i64)


def unary_operands(dtype):
    """The edges, every size of number, and a dense sample of where the functions change method."""
    parts = [edges(dtype), random_codes(dtype, 512)]
    if dtype.is_float:
        rng = np.random.default_rng(1)
        ranges = [rng.uniform(-reach, reach, 256) for reach in (0.3, 1.5, 7, 100, 750)]
        turns = np.pi / 2 * rng.integers(1, 10**6, 64)
        parts.append(
            numerics.convert(np.concatenate([*ranges, 1 + ranges[0], np.pi / 2 * np.arange(32), turns]), f64, dtype)
        )
    return np.concatenate(parts)


def binary_operands(dtype):
    rng, (a, b) = np.random.default_rng(2), pairs(dtype)
    moderate = [numerics.convert(x, f64, dtype) for x in (np.exp(rng.uniform(-3, 3, 256)), rng.uniform(-25, 25, 256))]
    return [np.concatenate([x, random_codes(dtype, 256, seed), moderate[seed]]) for seed, x in enumerate((a, b))]


def conversion_operands(dtype):
    """Every code of a narrow type. For a wider one, the ties and limits of all types, and their neighbours."""
    if dtype.bits <= 8:
        return from_codes(np.arange(2**dtype.bits, dtype=np.uint64), dtype)
    powers = np.array(
        [*range(-10, 10), -149, -134, -133, -127, -126, -63, -25, -17, 15, 16, 24, 31, 32, 53, 62, 63, 64, 127]
    )
    fractions = np.array([0, 0.5, 0.75, 2**-2, 2**-3, 3 * 2**-3, 2**-4, 3 * 2**-4, 2**-5, 2**-7, 2**-8, 2**-11, 2**-24])
    ties = (2.0 ** powers[:, None] * (1 + fractions)).ravel()
    codes = to_codes(numerics.convert(np.concatenate([ties, -ties[::3]]), f64, dtype), dtype)
    step = 1 << 13 if dtype is tf32 else 1
    neighbours = from_codes(np.unique(np.concatenate([codes - step, codes, codes + step])), dtype)
    return np.concatenate([edges(dtype), random_codes(dtype, 128), neighbours])


def _real(values, dtype):
    return numerics.convert(values, dtype, f64)


def _identical(got, expected, dtype):
    same = to_codes(got, dtype) == to_codes(expected, dtype)
    return same | (np.isnan(_real(got, dtype)) & np.isnan(_real(expected, dtype)))


def _report(right, what, got, expected, operands):
    wrong = np.flatnonzero(~right)[:5]
    lines = [f"{[x[i].item() for x in operands]} gave {got[i].item()!r}, not {expected[i].item()!r}" for i in wrong]
    assert right.all(), f"{what}: {(~right).sum()} wrong\n" + "\n".join(lines)


def assert_identical(got, expected, dtype, what, *operands):
    """Bit for bit, though any NaN matches another."""
    _report(_identical(got, expected, dtype), what, got, expected, operands)


def _close(got, kind, dtype, operands):
    expected = numerics.apply(kind, dtype, *operands)
    value, truth = _real(got, dtype), _real(expected, dtype)
    if dtype is f64:
        relative, least = F64_ERRORS[kind] * 2.0**-52, 2.0**-1074
    else:
        # These round an exponent to f32 on the way, so their error grows with it.
        growth = {"exp": 1, "pow": 6}.get(kind, 0) * np.abs(np.log(np.abs(truth))).clip(0, 104)
        relative = (F32_ERRORS[kind] + growth) * 2.0**-23 + (2.0**-dtype.mantissa_bits if dtype.bits == 16 else 0)
        least = 2.0**-24 if dtype is f16 else 2.0**-126
    at_the_limit = np.isinf(value) & (np.abs(truth) * (1 + relative) >= dtype.max) & np.isfinite(truth)
    near = np.isfinite(truth) & (np.abs(value - truth) <= relative * np.abs(truth) + least) | at_the_limit
    return _identical(got, expected, dtype) | (near & (np.signbit(value) == np.signbit(truth)))


def assert_agrees(got, kind, dtype, *operands):
    expected, what = numerics.apply(kind, dtype, *operands), f"{kind} of {dtype}"
    if not dtype.is_float or kind not in (F64_ERRORS if dtype is f64 else F32_ERRORS):
        return assert_identical(got, expected, bool_ if kind in numerics.COMPARISONS else dtype, what, *operands)
    with np.errstate(all="ignore"):
        right = _close(got, kind, dtype, operands)
        if dtype in (f32, bf16):  # The approximations may take subnormal operands as zeros.
            flushed = [np.where(np.abs(_real(x, dtype)) < 2.0**-126, x * x.dtype.type(0), x) for x in operands]
            for choice in flushed, [flushed[0], *operands[1:]], [*operands[:-1], flushed[-1]]:
                right |= _close(got, kind, dtype, choice)
    _report(right, what, got, expected, operands)
