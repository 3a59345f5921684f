"""PTX's types as NumPy's."""

from __future__ import annotations

import ml_dtypes
import numpy as np

from tilec.sim.numbers import BF16, F16, F32, F64, PRED, U16, U32, Function, halves, join
from tilec.sim.values import UNSIGNED

DTYPES: dict[str, np.dtype] = {
    **{f"{kind}{8 * size}": UNSIGNED[size] for kind in "bu" for size in UNSIGNED},
    **{f"s{8 * size}": np.dtype(f"i{size}") for size in UNSIGNED},
    **{"pred": PRED, "f16": F16, "bf16": BF16, "tf32": F32, "f32": F32, "f64": F64},
    **{"e4m3": np.dtype(ml_dtypes.float8_e4m3fn), "e5m2": np.dtype(ml_dtypes.float8_e5m2)},
    **{"f16x2": U32, "bf16x2": U32, "s16x2": U32, "u16x2": U32, "e4m3x2": U16, "e5m2x2": U16},
}
INTEGERS = tuple(f"{kind}{bits}" for kind in "us" for bits in (16, 32, 64))
BITS = ("b16", "b32", "b64")
FLOATS = ("f16", "bf16", "f16x2", "bf16x2", "f32", "f64")
ROUNDINGS = ("rn", "rz", "rm", "rp")


def paired(function: Function, name: str) -> Function:
    """`function` on each half of its operands, if `name` is a packed type."""
    if not name.endswith("x2"):
        return function
    dtype = DTYPES[name[:-2]]
    return lambda *words: join(*(function(*side) for side in zip(*(halves(word, dtype) for word in words))))
