"""Affine forms over opaque scalars and tile coordinates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from tilec.dtypes import DType
from tilec.ir.builder import Builder
from tilec.ir.core import Value
from tilec.numerics import exact


@dataclass(frozen=True)
class Affine:
    """At tile coordinates c, `constant + sum(k * scalar for scalar, k in terms.items()) + dot(steps, c)`.

    No coefficient is zero, and the step of an axis of size 1 is. A scalar has no steps.
    """

    constant: int = 0
    terms: dict[Value, int] = field(default_factory=dict)
    steps: tuple[int, ...] = ()

    def __add__(self, other: Affine | int) -> Affine:
        if isinstance(other, int):
            return Affine(self.constant + other, self.terms, self.steps)
        terms = dict(self.terms)
        for scalar, coefficient in other.terms.items():
            if total := terms.get(scalar, 0) + coefficient:
                terms[scalar] = total
            else:
                del terms[scalar]
        steps = tuple(a + b for a, b in zip_longest(self.steps, other.steps, fillvalue=0))
        return Affine(self.constant + other.constant, terms, steps)

    def __mul__(self, factor: int) -> Affine:
        if factor == 1:
            return self
        terms = {scalar: k * factor for scalar, k in self.terms.items()} if factor else {}
        return Affine(self.constant * factor, terms, tuple(step * factor for step in self.steps))

    def __neg__(self) -> Affine:
        return self * -1

    def __sub__(self, other: Affine | int) -> Affine:
        return self + -other

    @property
    def is_constant(self) -> bool:
        return not self.terms and not any(self.steps)

    @property
    def origin(self) -> Affine:
        """The first element."""
        return Affine(self.constant, self.terms)

    def at(self, coordinates: Sequence[int]) -> Affine:
        """One element."""
        return self.origin + sum(step * coordinate for step, coordinate in zip(self.steps, coordinates))

    def with_steps(self, steps: Sequence[int], shape: Sequence[int]) -> Affine:
        return Affine(self.constant, self.terms, tuple(step if size > 1 else 0 for step, size in zip(steps, shape)))

    def spread(self, shape: Sequence[int]) -> tuple[int, int]:
        """How far the least and the greatest element of a tile lie from its first."""
        reaches = [step * (size - 1) for step, size in zip(self.steps, shape)]
        return sum(reach for reach in reaches if reach < 0), sum(reach for reach in reaches if reach > 0)

    def divided(self, divisor: int) -> Affine | None:
        """The floor of the quotient, if the divisor goes into every coefficient and step."""
        if any(k % divisor for k in (*self.terms.values(), *self.steps)):
            return None
        terms = {scalar: k // divisor for scalar, k in self.terms.items()}
        return Affine(self.constant // divisor, terms, tuple(step // divisor for step in self.steps))

    def build(self, builder: Builder, dtype: DType) -> Value:
        """Computes the first element in `dtype`, wrapping as that does."""
        total: Value | None = None
        for scalar, k in sorted(self.terms.items(), key=lambda term: term[1] < 0):
            subtract = total is not None and k < 0
            factor, term = exact(-k if subtract else k, dtype), builder.convert(scalar, dtype)
            if factor != 1:
                term = builder.apply("mul", term, factor)
            total = term if total is None else builder.apply("sub" if subtract else "add", total, term)
        constant = exact(self.constant, dtype)
        if total is None:
            return builder.constant(constant, dtype)
        return builder.apply("add", total, constant) if constant else total
