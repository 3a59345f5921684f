"""Integer operations that no chip has, from those that every chip has."""

from __future__ import annotations

from tilec.backends.emitter import Emitter, Reg
from tilec.backends.portable_terms import Term, iterate
from tilec.dtypes import BY_NAME


def _is_power_of_two(value: int | float | None) -> bool:
    return isinstance(value, int) and value > 0 and value & (value - 1) == 0


def floor_quotient(emit: Emitter, dividend: Reg, divisor: Reg) -> Reg:
    a, b = Term(emit, dividend), Term(emit, divisor)
    dtype, constant = a.dtype, divisor.constant
    if constant is not None and _is_power_of_two(constant):
        return (a >> (int(constant).bit_length() - 1)).reg
    if dtype.kind == "unsigned":
        return a.apply("udiv", b.apply("max", 1)).unless(b.equals(0), 0).reg
    if constant is not None and constant > 0:
        sign = a >> (dtype.bits - 1)
        return ((a ^ sign).apply("udiv", b) ^ sign).reg  # floor(a / b) is ~(~a / b) for a negative a
    unsigned = BY_NAME[f"u{dtype.bits}"]
    top, bottom = abs(a).view(unsigned), abs(b).view(unsigned).apply("max", 1)
    opposite = (a ^ b) < 0
    quotient = top.unless(opposite, top + (bottom - 1)).apply("udiv", bottom).view(dtype)
    return quotient.unless(opposite, -quotient).unless(b.equals(0), 0).reg


def floor_remainder(emit: Emitter, dividend: Reg, divisor: Reg) -> Reg:
    a, b = Term(emit, dividend), Term(emit, divisor)
    if _is_power_of_two(divisor.constant):
        return (a & (b - 1)).reg
    return (a - a.apply("floordiv", b) * b).unless(b.equals(0), 0).reg


def constant_power(base: Term, exponent: int) -> Term:
    """Squares and multiplies, for an exponent that is not negative."""
    result = base if exponent else base.like(1)
    for digit in bin(exponent)[3:]:
        result = result * result * base if digit == "1" else result * result
    return result


def power(emit: Emitter, base: Reg, exponent: Reg) -> Reg:
    """A negative power is truncated towards zero, so only 1 and -1 survive it."""
    x, n = Term(emit, base), Term(emit, exponent)
    if exponent.constant is not None and exponent.constant >= 0:
        return constant_power(x, int(exponent.constant)).reg

    def step(result: Term, square: Term, left: Term) -> list[Term]:
        return [result.unless((left & 1).differs(0), result * square), square * square, left >> 1]

    result = iterate(x.dtype.bits, step, x.like(1), x, n)[0]
    return (result.unless((n < 0) & abs(x).differs(1), 0) if x.dtype.kind == "signed" else result).reg
