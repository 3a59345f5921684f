"""Elementwise kinds on floats."""

from __future__ import annotations

import math

from tilec.backends.emitter import Reg
from tilec.backends.nvidia.emitter_core import PtxCore
from tilec.backends.portable_doubles import F64_FUNCTIONS
from tilec.backends.portable_floats import F32_FUNCTIONS
from tilec.backends.portable_terms import Term
from tilec.dtypes import bool_, f16, f32, f64
from tilec.numerics import COMPARISONS

# With no rounding suffix, ptxas may fuse a multiplication and an addition.
_SHARED = {
    "add": "add", "sub": "sub", "mul": "mul", "neg": "neg", "abs": "abs", "fma": "fma.rn",
    "add_rounded": "add.rn", "sub_rounded": "sub.rn", "mul_rounded": "mul.rn", "div_rounded": "div.rn",
}  # fmt: skip
_F32 = {
    **_SHARED,
    "min": "min.NaN", "max": "max.NaN", "floor": "cvt.rmi.f32", "ceil": "cvt.rpi.f32", "rint": "cvt.rni.f32",
    "sqrt": "sqrt.approx.ftz", "rsqrt": "rsqrt.approx.ftz",
    "native_exp2": "ex2.approx.ftz", "native_log2": "lg2.approx.ftz",
}  # fmt: skip
_F64 = {
    **_SHARED,
    "div": "div.rn", "sqrt": "sqrt.rn", "floor": "cvt.rmi.f64", "ceil": "cvt.rpi.f64", "rint": "cvt.rni.f64",
}  # fmt: skip
# The kinds that have instructions on 16-bit floats, and on pairs of them.
HALF_OPCODES = {
    "add": "add.rn", "sub": "sub.rn", "mul": "mul.rn", "min": "min.NaN", "max": "max.NaN", "neg": "neg", "abs": "abs",
}  # fmt: skip


def on_floats(emit: PtxCore, kind: str, args: list[Reg]) -> Reg:
    dtype = args[0].dtype
    if dtype.bits == 16:
        return _on_halves(emit, kind, args)
    if kind in COMPARISONS:
        return emit.pure(f"setp.{'neu' if kind == 'ne' else kind}.{dtype}", bool_, *args)
    opcodes, functions = (_F32, F32_FUNCTIONS) if dtype is f32 else (_F64, F64_FUNCTIONS)
    if kind in opcodes:
        return emit.pure(f"{opcodes[kind]}.{dtype}", dtype, *args)
    if kind == "div":
        return _divide(emit, *args)
    if kind in ("min", "max"):
        unordered = emit.pure("setp.nan.f64", bool_, *args)
        return emit.apply("select", unordered, math.nan, emit.pure(f"{kind}.f64", f64, *args))
    return functions[kind](*(Term(emit, arg) for arg in args)).reg


def _on_halves(emit: PtxCore, kind: str, args: list[Reg]) -> Reg:
    """An f32 has enough spare bits that rounding twice gives what rounding once would."""
    dtype = args[0].dtype
    if kind in HALF_OPCODES and (dtype is f16 or emit.is_hopper or kind not in ("add", "sub", "mul")):
        return emit.pure(f"{HALF_OPCODES[kind]}.{dtype}", dtype, *args)
    if kind in HALF_OPCODES:  # Before Hopper, bf16 has only the fused instruction.
        (a, b), third = args, emit.constant({"mul": -0.0, "add": 1, "sub": -1}[kind], dtype)
        terms = (a, b, third) if kind == "mul" else (b, third, a)
        return emit.pure("fma.rn.bf16", dtype, *terms)
    result = emit.apply(kind, *(emit.convert(arg, f32) for arg in args))
    return result if kind in COMPARISONS else emit.convert(result, dtype)


def _divide(emit: PtxCore, a: Reg, b: Reg) -> Reg:
    """Quotients with one divisor share its reciprocal."""
    if a.constant == 1:
        return emit.pure("rcp.approx.ftz.f32", f32, b)
    if b.constant is not None and 2.0**-126 <= abs(b.constant) <= 2.0**126:
        return emit.apply("mul", a, 1 / b.constant)
    # No flushing here: the reciprocal of a huge divisor is subnormal, though the quotient may not be.
    return emit.apply("mul", a, emit.pure("rcp.approx.f32", f32, emit.in_register(b)))
