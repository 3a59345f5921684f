"""Elementwise kinds on bools and integers."""

from __future__ import annotations

from tilec.backends import portable_integers
from tilec.backends.emitter import Reg
from tilec.backends.nvidia.emitter_core import PtxCore, register_type, retyped
from tilec.dtypes import DType, bool_, i32, u32
from tilec.numerics import COMPARISONS


def integer_type(dtype: DType) -> str:
    """PTX's name for the register that holds an integer."""
    return f"{'s' if dtype.kind == 'signed' else 'u'}{max(dtype.bits, 32)}"


def wrap(emit: PtxCore, value: Reg, dtype: DType) -> Reg:
    """Extends the low bits of a 32-bit register as a narrower integer requires."""
    if dtype.bits >= 32:
        return value
    return emit.pure(f"bfe.{integer_type(dtype)}", dtype, value, 0, dtype.bits)


def on_bools(emit: PtxCore, kind: str, args: list[Reg]) -> Reg:
    if kind == "select":
        condition, a, b = args
        return emit.apply("or", emit.apply("and", condition, a), emit.apply("and", emit.apply("not", condition), b))
    if kind == "not":
        inner = emit.operands_of(args[0], "not.pred")
        return emit.current(inner[0]) if inner else emit.pure("not.pred", bool_, *args)
    if kind in ("eq", "ne"):
        differ = emit.apply("xor", *args)
        return differ if kind == "ne" else emit.apply("not", differ)
    if kind == "xor" and args[1].constant:
        return emit.apply("not", args[0])
    return emit.pure(f"{kind}.pred", bool_, *args)


def narrow_operands(emit: PtxCore, args: list[Reg]) -> list[Reg]:
    """The 32-bit integers, all of one dtype, that 64-bit ones were widened from; or none."""
    for opcode, dtype in ("cvt.s64.s32", i32), ("cvt.u64.u32", u32):
        found = []
        for arg in args:
            if arg.constant is not None and dtype.min <= arg.constant <= dtype.max:
                found.append(emit.constant(arg.constant, dtype))
            elif source := emit.operands_of(arg, opcode):
                found.append(retyped(source[0], dtype))
        if len(found) == len(args):
            return found
    return []


def on_integers(emit: PtxCore, kind: str, args: list[Reg]) -> Reg:
    a, b = args[0], args[-1]
    dtype = a.dtype
    typed, untyped = integer_type(dtype), register_type(dtype)
    if kind in COMPARISONS:
        narrow = narrow_operands(emit, args) if typed == "s64" else []
        return emit.apply(kind, *narrow) if narrow else emit.pure(f"setp.{kind}.{typed}", bool_, a, b)
    match kind:
        case "add":
            return _add(emit, a, b)
        case "sub" if b.constant is not None:
            return emit.apply("add", a, -b.constant)
        case "sub":
            return wrap(emit, emit.pure(f"sub.{typed}", dtype, a, b), dtype)
        case "mul":
            return _multiply(emit, a, b)
        case "abs" if dtype.kind == "unsigned":
            return emit.current(a)
        case "neg" | "abs":
            return wrap(emit, emit.pure(f"{kind}.s{typed[1:]}", dtype, a), dtype)
        case "min" | "max":
            return emit.pure(f"{kind}.{typed}", dtype, a, b)
        case "and" | "or" | "xor":
            return emit.pure(f"{kind}.{untyped}", dtype, a, b)
        case "not":
            return emit.apply("xor", a, -1)
        case "shl" | "shr":
            return _shift(emit, kind, a, b)
        case "udiv" | "urem":
            return _divide(emit, kind, a, b)
        case "floordiv":
            return portable_integers.floor_quotient(emit, a, b)
        case "mod":
            return portable_integers.floor_remainder(emit, a, b)
    return portable_integers.power(emit, a, b)


def _exponent(value: int | float | None) -> int | None:
    """The logarithm of a power of two."""
    return value.bit_length() - 1 if isinstance(value, int) and value > 0 and value & (value - 1) == 0 else None


def _add(emit: PtxCore, a: Reg, b: Reg) -> Reg:
    dtype = a.dtype
    opcode = f"add.{integer_type(dtype)}"
    if b.constant is not None and dtype.bits >= 32:
        inner = emit.operands_of(a, opcode)
        if len(inner) == 2 and inner[0].constant is None and inner[1].constant is not None:
            return emit.apply("add", retyped(inner[0], dtype), inner[1].constant + b.constant)
    elif dtype.bits == 64:
        for product, addend in (b, a), (a, b):
            definition = emit.definition(product)
            if definition and definition.opcode.startswith("mul.wide"):
                return emit.pure(definition.opcode.replace("mul", "mad"), dtype, *definition.operands, addend)
    return wrap(emit, emit.pure(opcode, dtype, a, b), dtype)


def _multiply(emit: PtxCore, a: Reg, b: Reg) -> Reg:
    dtype = a.dtype
    if dtype.bits == 64:
        if narrow := narrow_operands(emit, [a, b]):
            return emit.pure(f"mul.wide.{integer_type(narrow[0].dtype)}", dtype, *narrow)
        inner = emit.operands_of(a, "mul.wide.s32")
        if len(inner) == 2 and inner[1].constant is not None and b.constant is not None:
            factor = inner[1].constant * b.constant
            if i32.min <= factor <= i32.max:
                return emit.pure("mul.wide.s32", dtype, inner[0], emit.constant(factor, i32))
    if (exponent := _exponent(b.constant)) is not None:
        return wrap(emit, emit.pure(f"shl.{register_type(dtype)}", dtype, a, exponent), dtype)
    return wrap(emit, emit.pure(f"mul.lo.{integer_type(dtype)}", dtype, a, b), dtype)


def _shift(emit: PtxCore, kind: str, a: Reg, b: Reg) -> Reg:
    """PTX reads the amount as a u32 and clamps it, which is what the language asks for."""
    dtype = a.dtype
    amount: Reg | int = b
    if b.constant is not None:
        amount = int(b.constant)
        if not 0 <= amount < dtype.bits:
            if kind == "shl" or dtype.kind == "unsigned":
                return emit.constant(0, dtype)
            amount = dtype.bits - 1
        if kind == "shl":
            return emit.apply("mul", a, 2**amount)
    elif dtype.bits == 64:
        amount = emit.pure("cvt.u32.u64", u32, emit.pure("min.u64", dtype, b, 64))
    if kind == "shr":
        return emit.pure(f"shr.{integer_type(dtype)}", dtype, a, amount)
    return wrap(emit, emit.pure(f"shl.{register_type(dtype)}", dtype, a, amount), dtype)


def _divide(emit: PtxCore, kind: str, a: Reg, b: Reg) -> Reg:
    dtype = a.dtype
    unsigned = f"u{max(dtype.bits, 32)}"
    if dtype.bits == 64 and dtype.kind == "signed" and (narrow := narrow_operands(emit, [a, b])):
        return emit.convert(emit.apply(kind, *narrow), dtype)
    if (exponent := _exponent(b.constant)) is not None:
        return (
            emit.pure(f"shr.{unsigned}", dtype, a, exponent)
            if kind == "udiv"
            else emit.apply("and", a, 2**exponent - 1)
        )
    if b.constant is not None and b.constant > 0:
        quotient = _by_reciprocal(emit, a, int(b.constant))
    else:
        quotient = emit.pure(f"div.{unsigned}", dtype, a, b)
    return quotient if kind == "udiv" else emit.apply("sub", a, emit.apply("mul", quotient, b))


def _by_reciprocal(emit: PtxCore, a: Reg, divisor: int) -> Reg:
    """Granlund and Montgomery's division. ptxas's own, even by a constant, is several times as long."""
    dtype, width, length = a.dtype, max(a.dtype.bits, 32), divisor.bit_length()
    if dtype.max < 2 ** (width - 1):
        high = emit.pure(f"mul.hi.u{width}", dtype, a, 2 ** (width - 1 + length) // divisor + 1)
    else:  # The multiplier needs one bit more than a register has.
        low = emit.pure(f"mul.hi.u{width}", dtype, a, 2 ** (width + length) // divisor + 1 - 2**width)
        high = emit.apply("add", emit.apply("shr", emit.apply("sub", a, low), 1), low)
    return emit.pure(f"shr.u{width}", dtype, high, length - 1)
