"""Python's operators on one lane's values, for the routines that every vendor shares.

Those routines need more kinds of `Emitter.apply` than the IR has. "fma" rounds once. "add_rounded", "sub_rounded",
"mul_rounded" and "div_rounded" are IEEE's operations, never fused or approximated. On f32 only, "native_exp2" and
"native_log2" are the hardware's approximations.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

from tilec.backends.emitter import Emitter, Reg
from tilec.dtypes import BY_NAME, DType, bool_, i32

Like: TypeAlias = "Term | int | float"


def _operator(kind: str, float_kind: str | None = None, swapped: bool = False) -> Callable[[Term, Like], Term]:
    def method(self: Term, other: Like) -> Term:
        chosen = float_kind if float_kind and self.dtype.is_float else kind
        return self.call(chosen, other, self) if swapped else self.call(chosen, self, other)

    return method


class Term:
    """A Reg with its emitter. Float operators round each result, so that algorithms can rely on their errors."""

    __slots__ = ("dtype", "emit", "reg")

    def __init__(self, emit: Emitter, reg: Reg) -> None:
        self.emit, self.reg, self.dtype = emit, reg, reg.dtype

    def call(self, kind: str, *args: Like) -> Term:
        return Term(self.emit, self.emit.apply(kind, *(arg.reg if isinstance(arg, Term) else arg for arg in args)))

    def apply(self, kind: str, *others: Like) -> Term:
        return self.call(kind, self, *others)

    def like(self, value: Like) -> Term:
        """A number as a constant of this term's dtype."""
        return value if isinstance(value, Term) else Term(self.emit, self.emit.constant(value, self.dtype))

    def to(self, dtype: DType) -> Term:
        return Term(self.emit, self.emit.convert(self.reg, dtype))

    def view(self, dtype: DType) -> Term:
        return Term(self.emit, self.emit.bitcast(self.reg, dtype))

    @property
    def bits(self) -> Term:
        """The bit pattern, as a signed integer."""
        return self.view(BY_NAME[f"i{self.dtype.bits}"])

    @property
    def is_nan(self) -> Term:
        return self.apply("ne", self)

    def equals(self, other: Like) -> Term:
        return self.apply("eq", other)

    def differs(self, other: Like) -> Term:
        return self.apply("ne", other)

    def fma(self, factor: Like, addend: Like) -> Term:
        return self.apply("fma", factor, addend)

    def unless(self, condition: Term, other: Like) -> Term:
        """This value, but `other` where the condition holds."""
        return self.call("select", condition, self.like(other), self)

    def signed_as(self, other: Term) -> Term:
        """This magnitude, whose sign bit is clear, with another float's sign."""
        return (self.bits | (other.bits & -(2 ** (self.dtype.bits - 1)))).view(self.dtype)

    def polynomial(self, coefficients: Sequence[float]) -> Term:
        """Horner's rule, with the constant term first."""
        total = self.like(coefficients[-1])
        for coefficient in reversed(coefficients[:-1]):
            total = self.fma(total, coefficient)
        return total

    def __neg__(self) -> Term:
        return self.apply("neg")

    def __abs__(self) -> Term:
        return self.apply("abs")

    def __invert__(self) -> Term:
        return self.apply("not")

    __add__ = _operator("add", "add_rounded")
    __radd__ = _operator("add", "add_rounded")
    __sub__ = _operator("sub", "sub_rounded")
    __rsub__ = _operator("sub", "sub_rounded", swapped=True)
    __mul__ = _operator("mul", "mul_rounded")
    __rmul__ = _operator("mul", "mul_rounded")
    __truediv__ = _operator("div_rounded")
    __rtruediv__ = _operator("div_rounded", swapped=True)
    __and__ = _operator("and")
    __or__ = _operator("or")
    __xor__ = _operator("xor")
    __lshift__ = _operator("shl")
    __rshift__ = _operator("shr")
    __lt__ = _operator("lt")
    __le__ = _operator("le")
    __gt__ = _operator("gt")
    __ge__ = _operator("ge")


def iterate(trips: int, step: Callable[..., Sequence[Term]], *initial: Term) -> list[Term]:
    """Applies a step to a state, in a loop. Its length is fixed because every lane must take the same branches."""
    emit = initial[0].emit
    state = [emit.variable(term.dtype, term.reg) for term in initial]
    left = emit.variable(i32, emit.constant(trips, i32))

    def body() -> Reg:
        following = [term.reg for term in step(*(Term(emit, variable) for variable in state))]
        emit.assign([*state, left], [*following, emit.apply("sub", left, 1)])
        return emit.apply("gt", left, 0)

    emit.repeat(emit.constant(True, bool_), body)
    return [Term(emit, variable) for variable in state]
