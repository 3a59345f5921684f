"""Constants as bit patterns, and the identities that make an operation unnecessary."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from tilec import numerics
from tilec.backends.emitter import Emitter, Reg
from tilec.dtypes import DType, bool_

COMMUTATIVE = frozenset(("add", "mul", "and", "or", "xor", "min", "max", "eq", "ne"))
# Kinds beyond the IR's, and the kind that each means when its operands are constants.
PLAIN_KINDS = {
    "udiv": "floordiv", "urem": "mod",
    "add_rounded": "add", "sub_rounded": "sub", "mul_rounded": "mul", "div_rounded": "div",
}  # fmt: skip
_RIGHT_UNITS = {"add": 0, "sub": 0, "or": 0, "xor": 0, "shl": 0, "shr": 0, "mul": 1, "floordiv": 1, "udiv": 1, "pow": 1}


def bits_of(value: int | float, dtype: DType) -> int:
    """The bit pattern of a number once it is converted to `dtype`. Signed integers keep their sign."""
    if not dtype.is_float:
        return int(bool(value) if dtype is bool_ else numerics.exact(value, dtype))
    return int(numerics.to_array(value, dtype).view(f"u{dtype.bytes}"))


def value_of(bits: int, dtype: DType) -> int | float:
    if not dtype.is_float:
        return bits_of(bits, dtype)
    return numerics.to_number(np.array(bits, f"u{dtype.bytes}").view(dtype.carrier), dtype)


def identity(emit: Emitter, kind: str, args: Sequence[Reg]) -> Reg | None:
    """The result of an operation that needs no instruction. A commutative one has its constant on the right."""
    if kind == "select":
        condition, a, b = args
        if condition.constant is not None:
            return a if condition.constant else b
        return a if a.name == b.name else condition if a.dtype is bool_ and (a.constant, b.constant) == (1, 0) else None
    if len(args) != 2:
        return None
    a, b = args
    dtype, constant = b.dtype, b.constant
    if dtype.is_float:
        if constant == 0 and kind in ("add", "sub") and (math.copysign(1, constant) < 0) == (kind == "add"):
            return a
        unchanged = (constant == 1 and kind in ("mul", "div", "pow")) or (a.name == b.name and kind in ("min", "max"))
        return a if unchanged else None
    if a.name == b.name:
        if kind in numerics.COMPARISONS:
            return emit.constant(kind in ("eq", "le", "ge"), bool_)
        return a if kind in ("and", "or", "min", "max") else emit.constant(0, dtype) if kind in ("sub", "xor") else None
    if constant is None:
        return a if a.constant == 0 and kind in ("shl", "shr", "floordiv", "mod", "udiv", "urem") else None
    if _RIGHT_UNITS.get(kind) == constant:
        return a
    if constant == 0 and kind in ("mul", "and", "floordiv", "mod"):
        return b
    if constant == 1 and kind in ("mod", "urem"):
        return emit.constant(0, dtype)
    if kind in ("and", "or") and constant == (-1 if dtype.kind == "signed" else dtype.max):
        return a if kind == "and" else b
    return None
