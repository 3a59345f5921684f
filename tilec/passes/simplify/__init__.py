"""Rewrites that make a kernel plainer without changing what it computes."""

from tilec.passes.simplify.dead import remove_dead
from tilec.passes.simplify.passes import simplify, tidy

__all__ = ["remove_dead", "simplify", "tidy"]
