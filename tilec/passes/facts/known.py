"""The record kept for each integer value, and the search for bounds on affine forms."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import gcd
from typing import NamedTuple

from tilec.ir.core import Value
from tilec.passes.facts.affine import Affine

SEARCH_STEPS = 120  # for one bound; past them, intervals alone answer


class Bound(NamedTuple):
    """`factor * x` is at most the greatest of `cases`. A negative factor makes it a lower bound."""

    factor: int
    cases: tuple[Affine, ...]


@dataclass
class Known:
    """What holds for every element of a value, wherever the value exists."""

    low: int
    high: int
    multiple: int = 1
    form: Affine | None = None  # exact; a scalar with no better form is its own single term
    wrapped: Affine | None = None  # equal to the value modulo 2 ** bits
    bounds: list[Bound] = field(default_factory=list)  # of an opaque scalar, by scalars of lower rank
    rank: int = 0
    ancestry: int = 0  # a Bloom filter of the opaque scalars that its bounds can lead to, and of itself

    @property
    def constant(self) -> int | None:
        return self.low if self.low == self.high else None


class Prover:
    """Bounds affine forms by replacing their newest scalar with each of its own bounds in turn."""

    def __init__(self, known: Mapping[Value, Known]) -> None:
        self.known = known
        self.steps_left = 0

    def range(self, form: Affine, shape: Sequence[int] = ()) -> tuple[int, int]:
        below, above = form.spread(shape)
        return below - self.highest(-form.origin), above + self.highest(form.origin)

    def highest(self, form: Affine) -> int:
        """An upper bound of a scalar form."""
        self.steps_left = SEARCH_STEPS
        return self._search(form.terms) + form.constant

    def divisor(self, form: Affine) -> int:
        """A divisor of every element."""
        return gcd(form.constant, *form.steps, *(k * self.known[x].multiple for x, k in form.terms.items()))

    def _extreme(self, scalar: Value, coefficient: int) -> int:
        known = self.known[scalar]
        return coefficient * (known.high if coefficient > 0 else known.low)

    def _search(self, terms: dict[Value, int]) -> int:
        if len(terms) < 2 or self.steps_left <= 0:
            return sum(self._extreme(scalar, k) for scalar, k in terms.items())
        self.steps_left -= 1
        newest = max(terms, key=lambda scalar: self.known[scalar].rank)
        known, rest = self.known[newest], dict(terms)
        coefficient = rest.pop(newest)
        candidates = []
        if any(known.ancestry & self.known[scalar].ancestry for scalar in rest):
            for factor, cases in known.bounds:
                if (factor > 0) == (coefficient > 0):
                    common = gcd(factor, coefficient)
                    scale, weight = abs(factor) // common, abs(coefficient) // common
                    forms = [Affine(0, rest) * scale + case * weight for case in cases]
                    candidates.append(max(self._search(form.terms) + form.constant for form in forms) // scale)
        best = min([*candidates, self._search(rest) + self._extreme(newest, coefficient)])
        divisor = self.divisor(Affine(0, terms))
        return best - best % divisor if divisor else 0
