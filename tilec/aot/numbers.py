"""Stand-ins for the ints and floats that only a call will give. Arithmetic builds a term, and a comparison branches."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from tilec.aot.paths import current_branches, refuse
from tilec.aot.terms import apply, constant, exact
from tilec.dtypes import f64, i64, u64
from tilec.errors import ArgumentError
from tilec.language.signature import Symbol
from tilec.numerics import COMPARISONS
from tilec.plan import Expr

_SIGNS = {"add": "+", "sub": "-", "mul": "*", "floordiv": "//", "mod": "%", "div": "/"}
_PYTHON = {"div": "truediv", "and": "and_", "or": "or_"}
_LONGEST_TEXT = 60


def number(term: Expr, text: str = "a run-time value") -> Any:
    return term.detail if term.kind == "constant" else Unknown(term, text if len(text) < _LONGEST_TEXT else "...")


def term_of(value: Any) -> Expr:
    """In i64 or f64."""
    if type(value) is not Unknown:
        if isinstance(value, int) and not i64.min <= value <= i64.max:
            raise refuse(f"{value} does not fit the 64 bits in which a library computes", "Use a smaller number.")
        return constant(value, f64 if isinstance(value, float) else i64)
    term = value.term
    if term.dtype is u64 and _decide(apply("gt", term, constant(i64.max, u64))):
        raise ArgumentError(f"`{value.text}` must be under 2^63, since the op computes with it")
    return apply("convert", term, dtype=f64 if term.dtype.is_float else i64)


def _decide(condition: Expr) -> bool:
    return current_branches.get().decide(condition)


def _plain(value: Any) -> Any:
    if type(value) is Unknown:
        return value.term.detail if value.term.kind == "constant" else value
    return value.item() if isinstance(value, np.generic) else value


def _binary(kind: str, left: Any, right: Any) -> Any:
    left, right = _plain(left), _plain(right)
    if not all(isinstance(x, int | float) for x in (left, right)):
        return NotImplemented
    python = getattr(operator, _PYTHON.get(kind, kind))
    if Unknown not in (type(left), type(right)):
        return python(left, right)
    real = kind == "div" or isinstance(left, float) or isinstance(right, float)
    if kind in COMPARISONS and not real and any(type(x) is int and abs(x) > i64.max for x in (left, right)):
        term_of(left if type(left) is Unknown else right)
        return python(*(0 if type(x) is Unknown else x for x in (left, right)))
    a, b = (apply("convert", term_of(x), dtype=f64 if real else i64) for x in (left, right))
    if kind in COMPARISONS:
        return _decide(apply(kind, a, b))
    if real and kind not in ("add", "sub", "mul", "div"):
        raise refuse(f"a library cannot take `{kind}` of a run-time float", "Compute it in the kernel.")
    if kind in ("div", "floordiv", "mod") and right == 0:
        raise ZeroDivisionError(f"the op divides by {right}, which is zero")
    term = exact(kind, a, b) if kind in ("add", "sub", "mul") and not real else apply(kind, a, b)
    return number(term, _text(left) if term is a else f"({_text(left)} {_SIGNS.get(kind, kind)} {_text(right)})")


def _text(value: Any) -> str:
    return value.text if type(value) is Unknown else str(value)


def _forward(kind: str) -> Callable[[Any, Any], Any]:
    return lambda self, other: _binary(kind, self, other)


def _both_ways(kind: str) -> tuple[Callable[[Any, Any], Any], ...]:
    return _forward(kind), lambda self, other: _binary(kind, other, self)


class Unknown(Symbol):
    """It passes for an int or a float but derives from neither, so no built-in function can read a value unseen."""

    def __init__(self, term: Expr, text: str) -> None:
        self.term, self.text = term, text

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return float if self.term.dtype.is_float else int

    __add__, __radd__ = _both_ways("add")
    __sub__, __rsub__ = _both_ways("sub")
    __mul__, __rmul__ = _both_ways("mul")
    __truediv__, __rtruediv__ = _both_ways("div")
    __floordiv__, __rfloordiv__ = _both_ways("floordiv")
    __mod__, __rmod__ = _both_ways("mod")
    __and__, __rand__ = _both_ways("and")
    __or__, __ror__ = _both_ways("or")
    __xor__, __rxor__ = _both_ways("xor")
    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = map(_forward, COMPARISONS)

    def __neg__(self) -> Any:
        return self * -1

    def __pos__(self) -> Any:
        return self

    def __abs__(self) -> Any:
        return -self if self < 0 else self + 0

    def __divmod__(self, other: Any) -> Any:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> Any:
        return other // self, other % self

    def __lshift__(self, other: Any) -> Any:
        return self * (1 << operator.index(other))

    def __rshift__(self, other: Any) -> Any:
        return self // (1 << operator.index(other))

    def __rlshift__(self, other: Any) -> Any:
        return other << operator.index(self)

    def __rrshift__(self, other: Any) -> Any:
        return other >> operator.index(self)

    def __pow__(self, other: Any) -> Any:
        if isinstance(self, int) and type(other) is int and 0 < other < i64.bits:
            return self if other == 1 else self * self ** (other - 1)
        return self._value() ** other

    def __rpow__(self, other: Any) -> Any:
        return other ** self._value()

    def __bool__(self) -> bool:
        return self != 0

    def bit_length(self) -> int:
        size = abs(self)
        return next(bits for bits in range(i64.bits) if size < 1 << bits)

    def __trunc__(self) -> Any:
        if isinstance(self, int):
            return self
        if not -(2.0**62) < self < 2.0**62:
            raise ValueError(f"{self} is too large to be an integer")
        return number(apply("convert", self.term, dtype=i64), f"int({self.text})")

    def __floor__(self) -> Any:
        return self._rounded("gt", "sub")

    def __ceil__(self) -> Any:
        return self._rounded("lt", "add")

    def _rounded(self, missed: str, step: str) -> Any:
        if isinstance(self, int):
            return self
        whole = term_of(self.__trunc__())
        inexact = apply(missed, apply("convert", whole, dtype=f64), term_of(self))
        return number(apply("select", inexact, exact(step, whole, 1), whole), f"round({self.text})")

    def _value(self) -> Any:
        """From here on it is a constant, so it does no harm as the key of a cache."""
        if self.term.dtype.is_float:
            raise refuse(f"the value of {self} is needed while building", "Make it a constant, or use it in a kernel.")
        if self.term.kind != "constant":
            self.term = constant(current_branches.get().settle(term_of(self), f"the value of {self}"))
        return self.term.detail

    def __index__(self) -> int:
        return self._value()

    def __int__(self) -> int:
        return operator.index(self.__trunc__())

    def __float__(self) -> float:
        return float(self._value())

    def __hash__(self) -> int:
        return hash(self._value())

    def __format__(self, specification: str) -> str:
        return repr(self)

    def __repr__(self) -> str:
        return f"<{self.text}>"


def settled(value: Any) -> Any:
    """A constant, with the value of any stand-in within it."""
    if isinstance(value, tuple):
        items = map(settled, value)
        return value._make(items) if hasattr(value, "_make") else tuple(items)
    return value._value() if type(value) is Unknown else value
