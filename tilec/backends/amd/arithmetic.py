"""Elementwise kinds. LLVM's undefined cases (wide shifts, division by zero) are never reached."""

from __future__ import annotations

from tilec.backends import portable_integers
from tilec.backends.amd.emitter_core import AmdCore, typed
from tilec.backends.amd.text import ONE_ULP, llvm_type
from tilec.backends.emitter import Reg
from tilec.backends.portable_doubles import F64_FUNCTIONS
from tilec.backends.portable_floats import F32_FUNCTIONS
from tilec.backends.portable_terms import Term
from tilec.dtypes import BY_NAME, bool_, f16, f32, f64
from tilec.numerics import COMPARISONS

_OPCODES = {
    "add": "fadd contract", "sub": "fsub contract", "mul": "fmul contract",
    "add_rounded": "fadd", "sub_rounded": "fsub", "mul_rounded": "fmul", "div_rounded": "fdiv",
}  # fmt: skip
_INTRINSICS = {
    "abs": "fabs", "fma": "fma", "min": "minimum", "max": "maximum", "floor": "floor", "ceil": "ceil", "rint": "rint",
}  # fmt: skip
_APPROXIMATE = {"sqrt": "amdgcn.sqrt", "rsqrt": "amdgcn.rsq", "native_exp2": "amdgcn.exp2", "native_log2": "amdgcn.log"}


def _binary(emit: AmdCore, opcode: str, a: Reg, b: Reg) -> Reg:
    return emit.pure(bool_ if "cmp " in opcode else a.dtype, f"{opcode} {typed(a)}, {b.name}", a, b)


def on_bools(emit: AmdCore, kind: str, args: list[Reg]) -> Reg:
    if kind == "not":
        return emit.apply("xor", args[0], True)
    return _binary(emit, f"icmp {kind}" if kind in COMPARISONS else kind, *args)


def on_integers(emit: AmdCore, kind: str, args: list[Reg]) -> Reg:
    a, b = args[0], args[-1]
    dtype, sign = a.dtype, "s" if a.dtype.kind == "signed" else "u"
    match kind:
        case "eq" | "ne":
            return _binary(emit, f"icmp {kind}", a, b)
        case "lt" | "le" | "gt" | "ge":
            return _binary(emit, f"icmp {sign}{kind}", a, b)
        case "add" | "sub" | "mul" | "and" | "or" | "xor":
            result = _binary(emit, kind, a, b)
            emit.origins[result.name] = kind, (a, b)
            return result
        case "udiv" | "urem":  # A lane that is masked off may hold a zero divisor.
            return _binary(emit, kind, a, b if b.constant else emit.apply("select", emit.apply("eq", b, 0), 1, b))
        case "neg":
            return emit.apply("sub", 0, a)
        case "not":
            return emit.apply("xor", a, -1)
        case "abs":
            return a if sign == "u" else emit.apply("max", a, emit.apply("neg", a))
        case "min" | "max":
            return emit.function(dtype, f"{sign}{kind}.{llvm_type(dtype)}", a, b)
        case "shl" | "shr":
            return _shift(emit, kind, a, b)
        case "floordiv":
            return portable_integers.floor_quotient(emit, a, b)
        case "mod":
            return portable_integers.floor_remainder(emit, a, b)
    return portable_integers.power(emit, a, b)


def _shift(emit: AmdCore, kind: str, a: Reg, b: Reg) -> Reg:
    bits, amount = a.dtype.bits, emit.bitcast(b, BY_NAME[f"u{a.dtype.bits}"])
    if kind == "shr" and a.dtype.kind == "signed":
        return _binary(emit, "ashr", a, emit.apply("min", amount, bits - 1))
    shifted = _binary(emit, "shl" if kind == "shl" else "lshr", a, emit.apply("and", amount, bits - 1))
    return emit.apply("select", emit.apply("lt", amount, bits), shifted, emit.constant(0, a.dtype))


def on_floats(emit: AmdCore, kind: str, args: list[Reg]) -> Reg:
    dtype = args[0].dtype
    if dtype.bits == 16:
        return _on_halves(emit, kind, args)
    if kind in COMPARISONS:
        return _binary(emit, "fcmp une" if kind == "ne" else f"fcmp o{kind}", *args)
    if kind in _OPCODES:
        return _binary(emit, _OPCODES[kind], *args)
    if kind in _INTRINSICS:
        return emit.function(dtype, f"{_INTRINSICS[kind]}.{dtype}", *args)
    if kind == "neg":
        return emit.pure(dtype, f"fneg {typed(args[0])}", *args)
    if kind == "div":
        return _binary(emit, "fdiv", *args) if dtype is f64 else _divide(emit, *args)
    if dtype is f32 and kind in _APPROXIMATE:
        return emit.function(f32, f"{_APPROXIMATE[kind]}.f32", *args)
    if kind == "sqrt":
        return emit.function(f64, "sqrt.f64", *args)
    return (F32_FUNCTIONS if dtype is f32 else F64_FUNCTIONS)[kind](*(Term(emit, arg) for arg in args)).reg


def on_pairs(emit: AmdCore, kind: str, left: list[Reg], right: list[Reg]) -> list[Reg]:
    """An addition, subtraction or multiplication of two f32 or f16 at once."""
    dtype, second = left[0].dtype, emit.vector(right).split()[-1]
    opcode = _OPCODES[kind if dtype is f32 else f"{kind}_rounded"]
    return emit.elements(emit.numbered(f"{opcode} {emit.vector(left)}, {second}"), dtype, 2)


def _on_halves(emit: AmdCore, kind: str, args: list[Reg]) -> Reg:
    """An f32 has enough spare bits that rounding twice gives what rounding once would."""
    dtype = args[0].dtype
    if dtype is f16 and kind in ("add", "sub", "mul"):
        return _binary(emit, f"f{kind}", *args)
    result = emit.apply(kind, *(emit.convert(arg, f32) for arg in args))
    return result if kind in COMPARISONS else emit.convert(result, dtype)


def _divide(emit: AmdCore, a: Reg, b: Reg) -> Reg:
    """Quotients with one divisor share its reciprocal."""
    if a.constant == 1:
        return emit.function(f32, "amdgcn.rcp.f32", b)
    if b.constant is not None and 2.0**-126 <= abs(b.constant) <= 2.0**126:
        return emit.apply("mul", a, 1 / b.constant)
    # No flushing here: the reciprocal of a huge divisor is subnormal, though the quotient may not be.
    return emit.apply("mul", a, emit.pure(f32, f"fdiv float 1.0, {b.name}, !fpmath {ONE_ULP}", b))
