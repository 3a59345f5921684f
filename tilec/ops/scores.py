"""What every form of attention shares: which keys a query sees, the soft cap, and the checks of arguments.

Queries and keys are compared by *position*: a key's is its index, and a query's is that of the key it lines up with.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import e, log, log2
from numbers import Integral, Real
from typing import Any, NamedTuple

from tilec import tile
from tilec.dtypes import DType
from tilec.ops.rows import FLOATS
from tilec.runtime.arrays import Array
from tilec.runtime.frameworks import describe
from tilec.tile import ArgumentError

LOG2_E, LN_2 = log2(e), log(2)
LARGEST_HEAD = 256
DENSE, PACKED = ("batch", "heads", "length", "head size"), ("tokens", "heads", "head size")
_WIDEST_WINDOW = 2**40  # beyond any length, and far from wrapping
_QUICK_CAP = 100  # up to here, the quick tanh moves a weight less than rounding it to f16 does


@tile.func
def gather_rules(scale, window, cap, causal, windowed, squash):
    """A kernel's arguments, as its helpers take them.

    A score is `factor` times the product, or with a `squash`, times `squash(product * squeeze)`. `gain` is `factor`
    for powers of 2.
    """
    factor = scale if squash is None else cap
    return causal, window if windowed else None, squash, scale / cap, factor, factor * LOG2_E


@tile.func
def visible(key, query, causal, window):
    """For tiles of positions. At least one of the two rules must apply."""
    if window is None:
        return key <= query
    return (key <= query if causal else key < query + window) & (key > query - window)


@tile.func
def keys_seen(low, high, start, stop, causal, window):
    """The part of the keys `start:stop` that the queries at positions `low:high` see."""
    if window is None:
        return start, high if causal else stop
    return max(start, low - window + 1), high if causal else min(stop, high + window - 1)


@tile.func
def queries_seeing(low, high, start, stop, causal, window):
    """The part of the queries at positions `start:stop` that see the keys `low:high`."""
    if window is None:
        return max(start, low) if causal else start, stop
    return max(start, low if causal else low - window + 1), min(stop, high + window - 1)


@tile.func
def _tanh(x):
    return tile.tanh(x)


@tile.func
def _quick_tanh(x):
    """In a third of the instructions. Its error, under 1e-6, does not shrink with `x`, so a large cap magnifies it."""
    root = tile.rsqrt(1 + tile.exp2(x * (2 * LOG2_E)))
    return 1 - 2 * root * root


class Rules(NamedTuple):
    """How products of queries and keys become scores, as a kernel's scalars and constants."""

    scalars: tuple[Any, Any, Any]  # scale, window, cap
    constants: dict[str, Any]


def rules(q: Array, causal: bool, scale: Any, window: Any, soft_cap: Any) -> Rules:
    if window is not None and (isinstance(window, bool) or not isinstance(window, Integral) or window < 1):
        raise ArgumentError(f"`window` must be a positive integer or None, not {window!r}")
    if soft_cap is not None and not (isinstance(soft_cap, Real) and 1e-30 < float(soft_cap) < 1e30):
        raise ArgumentError(f"`soft_cap` must be a positive number or None, not {soft_cap!r}")
    scale, cap = q.shape[-1] ** -0.5 if scale is None else scale, float(soft_cap or 1)
    squash = None if soft_cap is None else _quick_tanh if cap <= _QUICK_CAP and q.dtype.bits < 32 else _tanh
    constants = {"causal": bool(causal), "WINDOWED": window is not None, "squash": squash}
    return Rules((scale, min(int(window or 0), _WIDEST_WINDOW), cap), constants)


def operands(q: Any, k: Any, v: Any, axes: Sequence[str], dtypes: Sequence[DType] = FLOATS) -> list[Array]:
    arrays = [describe(name, array) for name, array in zip("qkv", (q, k, v))]
    for name, array in zip("qkv", arrays):
        if array.dtype is not arrays[0].dtype or array.dtype not in dtypes:
            wanted = " or ".join(f"all {dtype}" for dtype in dtypes)
            raise ArgumentError(f"`q`, `k` and `v` must be {wanted}, and `{name}` is {array.dtype}")
        if len(array.shape) != len(axes) or not 1 <= array.shape[-1] <= LARGEST_HEAD:
            wanted = f"[{', '.join(axes)}], with a head size from 1 to {LARGEST_HEAD}"
            raise ArgumentError(f"`{name}` must be {wanted}, and has the shape {array.shape}")
    return arrays
