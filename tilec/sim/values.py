"""What a register holds."""

from __future__ import annotations

from typing import Any, NoReturn

import numpy as np

from tilec.sim.program import Fault

UNSIGNED: dict[int, np.dtype] = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}
GARBAGE = np.uint64(0xFFDEFFADFFBEFFEF)  # a NaN in every float type of 16 bits or more


class Unreadable:
    """Stands in a register that must not be read. Every read asks for `dtype` first, so good code pays nothing."""

    def fault(self) -> Fault:
        return Fault("uninitialised read: a register is used before anything is written to it")

    @property
    def dtype(self) -> NoReturn:
        raise self.fault()


UNWRITTEN = Unreadable()


def cast(value: Any, dtype: np.dtype) -> Any:
    """The same bits as another type, cut or padded with zeros to its size."""
    own = value.dtype
    if own is dtype:
        return value
    if own.itemsize == dtype.itemsize:
        return value.view(dtype)
    return value.view(UNSIGNED[own.itemsize]).astype(UNSIGNED[dtype.itemsize]).view(dtype)


def garbage(dtype: np.dtype) -> Any:
    return np.True_ if dtype.kind == "b" else cast(GARBAGE, dtype)


def blend(mask: np.ndarray, chosen: Any, other: Any) -> Any:
    """`chosen` in the lanes of `mask`, and `other` elsewhere."""
    if chosen is UNWRITTEN:
        chosen, other, mask = other, chosen, ~mask
    dtype = chosen.dtype
    return np.where(mask, chosen, garbage(dtype) if other is UNWRITTEN else cast(other, dtype))
