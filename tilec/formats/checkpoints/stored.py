"""The one form into which every checkpoint format is read."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tilec.dtypes import DType

HADAMARD_SIZES = (16, 32, 64, 128)


@dataclass(frozen=True)
class Stored:
    """With g = k // group_size, weight [n, order[k]] is (value[n, k] - zeros[n, g]) * scales[n, g] * overall."""

    stream: np.ndarray  # u8: each row's codes as a little-endian bit stream
    dtype: DType
    columns: int
    group_size: int | None  # None: a group is a whole row
    scales: np.ndarray
    zeros: np.ndarray | None = None  # u8. Without them an unsigned type is centred on the middle of its range.
    overall: np.ndarray | None = None  # f32, with no axes
    order: np.ndarray | None = None  # i32
    group_rows: int = 1  # rows that share a row of `scales`
    hadamard: int | None = None  # the size of the blocks of columns that were rotated


def count_groups(size: int, group_size: int | None) -> int:
    return 1 if group_size is None else -(-size // group_size)
