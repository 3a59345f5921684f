"""Integer functions that scalar and vector instructions share."""

from __future__ import annotations

from typing import Any

import numpy as np

from tilec.sim.numbers import F16, F32, F64, S32, S64, U8, U16, U32, U64, Function, bits

S16 = np.dtype("i2")
TYPES = {
    **{"b16": U16, "u16": U16, "i16": S16, "b32": U32, "u32": U32, "i32": S32, "b64": U64, "u64": U64, "i64": S64},
    **{"f16": F16, "f32": F32, "f64": F64},
}
LOGIC: dict[str, Function] = {
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "andn2": lambda a, b: a & ~b,
    "orn2": lambda a, b: a | ~b,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
    "xnor": lambda a, b: ~(a ^ b),
}
RELATIONS: dict[str, Function] = {
    **{"eq": np.equal, "ne": np.not_equal, "lg": np.not_equal},
    **{"lt": np.less, "le": np.less_equal, "gt": np.greater, "ge": np.greater_equal},
}
MIRRORED_BYTES = np.packbits(np.unpackbits(np.arange(256, dtype=U8)), bitorder="little")


def shift_left(value: Any, count: Any) -> Any:
    return value << (count & 8 * value.itemsize - 1).astype(value.dtype, copy=False)


def shift_right(value: Any, count: Any) -> Any:
    return value >> (count & 8 * value.itemsize - 1).astype(value.dtype, copy=False)


def field(value: Any, offset: Any, width: Any) -> Any:
    """`width` bits from `offset` on, with the sign extended if the type has one."""
    size = 8 * value.itemsize
    spare = (size - np.minimum(width, size)).astype(value.dtype)
    return np.where(width == 0, 0, shift_right(value, offset) << spare >> spare)


def field_mask(width: Any, offset: Any, dtype: np.dtype = U32) -> Any:
    return shift_left(shift_left(np.ones((1, 1), dtype), width) - 1, offset)


def high_product(a: Any, b: Any) -> Any:
    return (np.multiply(a, b, dtype=S64 if a.dtype.kind == "i" else U64) >> 32).astype(a.dtype)


def mirror(value: Any) -> Any:
    return MIRRORED_BYTES[value.byteswap().view(U8)].view(value.dtype)


def ones(value: Any) -> Any:
    return np.bitwise_count(value).astype(U32)


def trailing_zeros(value: Any) -> Any:
    """All ones for 0."""
    return np.where(value == 0, ~U32.type(0), ones(~value & value - 1))


def leading_zeros(value: Any) -> Any:
    """For a signed type, the bits that equal the sign."""
    return trailing_zeros(mirror(bits(value ^ value >> 8 * value.itemsize - 1 if value.dtype.kind == "i" else value)))
