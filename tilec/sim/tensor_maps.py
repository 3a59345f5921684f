"""Tensor maps: 128 bytes that describe a tensor and a box, under the rules of CUDA's encoder."""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tilec.errors import DeviceError
from tilec.sim.program import Fault

MAGIC = b"tilecmap"
FORMAT = struct.Struct("<8s4sBBBxQ5Q4Q5H22x")
ELEMENT_TYPES = {"u8": 1, "u16": 2, "u32": 4, "s32": 4, "u64": 8, "s64": 8, "f16": 2, "bf16": 2, "f32": 4, "f64": 8}


@dataclass(frozen=True)
class TensorMap:
    """Axes go innermost first. `strides` has one for every axis, in bytes."""

    element_type: str
    address: int
    sizes: tuple[int, ...]
    strides: tuple[int, ...]
    box: tuple[int, ...]
    swizzle: int

    @property
    def box_bytes(self) -> int:
        return math.prod(self.box) * self.strides[0]


def encode(
    element_bytes: int,
    address: int,
    sizes: Sequence[int],
    strides: Sequence[int],
    box: Sequence[int],
    swizzle: int,
    element_type: str | None = None,
) -> bytes:
    rank, element_type = len(sizes), element_type or f"u{8 * element_bytes}"
    inner = box[0] * element_bytes if box else 0
    rules = {
        "elements have 1, 2, 4 or 8 bytes, as their type says": ELEMENT_TYPES.get(element_type) == element_bytes,
        "the rank is 1 to 5": 1 <= rank <= 5,
        "each axis has a box side, and all but the first a stride": len(box) == rank == len(strides) + 1,
        "the address is a multiple of 16": address % 16 == 0 and 0 <= address < 1 << 64,
        "sizes are 1 to 2^32": all(1 <= size <= 1 << 32 for size in sizes),
        "strides are multiples of 16, from 0 to under 2^40": all(s % 16 == 0 and 0 <= s < 1 << 40 for s in strides),
        "box sides are 1 to 256": all(1 <= side <= 256 for side in box),
        "the inner box is a multiple of 16 bytes": inner % 16 == 0,
        "the swizzle is 0, 32, 64 or 128 bytes": swizzle in (0, 32, 64, 128),
        "the inner box is no wider than the swizzle": not swizzle or inner <= swizzle,
    }
    for rule, holds in rules.items():
        if not holds:
            raise DeviceError(
                f"a tensor map needs that {rule}; this one has {element_bytes}-byte elements at {address:#x}, "
                f"sizes {tuple(sizes)}, strides {tuple(strides)}, box {tuple(box)} and swizzle {swizzle}"
            )
    pad = [0] * (5 - rank)
    head = MAGIC, element_type.encode(), element_bytes, rank, swizzle, address
    return FORMAT.pack(*head, *sizes, *pad, *strides, *pad, *box, *pad)


@lru_cache(maxsize=64)
def decode(data: bytes) -> TensorMap:
    if len(data) != FORMAT.size or not data.startswith(MAGIC):
        raise Fault("the address of a tensor map points to something else")
    _, name, element_bytes, rank, swizzle, address, *rest = FORMAT.unpack(data)
    sizes, strides, box = tuple(rest[:rank]), (element_bytes, *rest[5 : 4 + rank]), tuple(rest[9 : 9 + rank])
    return TensorMap(name.rstrip(b"\0").decode(), address, sizes, strides, box, swizzle)


def swizzled(addresses: np.ndarray, width: int) -> np.ndarray:
    """Where a swizzle of `width` bytes puts each shared address: bits 7 and up are XORed into bits 4 and up."""
    return addresses ^ (addresses >> 3 & width - 16) if width else addresses
