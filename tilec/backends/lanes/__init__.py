"""Lowerings of the ops that move data between lanes. Importing this registers them."""

from tilec.backends.lanes import lookups, movement, reductions, scans

__all__ = ["lookups", "movement", "reductions", "scans"]
