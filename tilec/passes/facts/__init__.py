"""What can be proved about a kernel's integers: ranges, divisors, affine forms and runs."""

from tilec.passes.facts.affine import Affine
from tilec.passes.facts.analysis import Facts

__all__ = ["Affine", "Facts"]
