"""Checks that a kernel is well formed."""

from tilec.ir.verifier.structure import InvalidIR, verify

__all__ = ["InvalidIR", "verify"]
