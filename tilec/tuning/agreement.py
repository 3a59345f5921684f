"""Whether two candidates computed the same thing, up to the order of their sums."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from tilec import numerics
from tilec.dtypes import DType, f32, f64
from tilec.ir.core import Kernel
from tilec.ir.ops import Convert

_CHUNK = 2**20  # elements compared at a time
_LOOSEST = 2**-5
_REORDERED = {f64: 1e-10, f32: 1e-4}  # what long sums in another order come to


def _rounding(dtype: DType) -> float:
    return _REORDERED.get(dtype, 2.0 ** (1 - dtype.mantissa_bits))


def inner_rounding(kernels: Iterable[Kernel]) -> float:
    """Two steps of the coarsest float to which these kernels round, as other tiles may round other values."""
    ops = [op for kernel in kernels for op in kernel.body.walk() if isinstance(op, Convert)]
    floats = [op for op in ops if op.dtype.is_float and op.tile.dtype.is_float]
    narrowed = [op.dtype for op in floats if op.dtype.mantissa_bits < op.tile.dtype.mantissa_bits]
    return min(max(map(_rounding, narrowed), default=0.0), _LOOSEST)


def first_difference(
    outputs: Sequence[tuple], reference: Sequence[tuple], tolerance: float, stated: bool
) -> str | None:
    """Each holds the name, the dtype and the elements of every written tensor."""
    for (name, dtype, got), (_, _, expected) in zip(outputs, reference):
        if found := difference(dtype, got, expected, tolerance, stated):
            return name + found
    return None


def difference(dtype: DType, got: np.ndarray, expected: np.ndarray, tolerance: float, stated: bool) -> str | None:
    """Describes the first element that disagrees, if any does. The arrays are in the dtype's carrier.

    A float may be off by `tolerance` times the sum of its magnitude and the usual magnitude in its row. Unless the
    user `stated` the tolerance, it may also be off by its own type's rounding. Integers and NaNs must match.
    """
    if tolerance == np.inf or got is expected:
        return None
    shape, width = got.shape, got.shape[-1] if got.ndim else 1
    got, expected = got.reshape(-1, width), expected.reshape(-1, width)
    bits, step, usual = np.dtype(f"u{dtype.bytes}"), max(_CHUNK // width, 1), None
    own = 0.0 if stated or not dtype.is_float else _rounding(dtype)
    for start in range(0, len(got), step):
        ours, theirs = got[start : start + step], expected[start : start + step]
        wrong = ours.view(bits) != theirs.view(bits)
        if dtype.is_float and wrong.any():
            if usual is None:  # for a row that is small only because its terms cancel
                sample = _magnitudes(_real(expected.flat[:: max(expected.size // 4099, 1)], dtype))
                usual = float(np.median(sample))
            ours, theirs = _real(ours, dtype), _real(theirs, dtype)
            size = _magnitudes(theirs)
            with np.errstate(all="ignore"):
                # Capped, so that a few huge values, such as a mask's, do not excuse the rest of their row.
                near = np.maximum(np.minimum(size.mean(1, keepdims=True), 4 * _median_of_rows(size)), usual)
                allowed = max(tolerance, own) * size + max(tolerance, min(own, _LOOSEST)) * near
                wrong &= ~(np.abs(ours - theirs) <= allowed) & ~(np.isnan(ours) & np.isnan(theirs))
        if wrong.any():
            at = int(wrong.argmax())
            place = ", ".join(str(int(i)) for i in np.unravel_index(start * width + at, shape)) or "()"
            return f"[{place}] is {ours.flat[at]:.6g}, not {theirs.flat[at]:.6g}"
    return None


def _real(values: np.ndarray, dtype: DType) -> np.ndarray:
    return values if dtype in (f32, f64) else numerics.convert(values, dtype, f32)


def _magnitudes(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values), np.abs(values), 0)


def _median_of_rows(size: np.ndarray) -> np.ndarray:
    """From a sample of each row. A row that is mostly zeros has no usual value to cap with."""
    median = np.median(size[:, :: max(size.shape[1] // 61, 1)], axis=1, keepdims=True)
    return np.where(median > 0, median, np.inf)
