"""The launch plan: all that a launcher needs to know about compiled code, as plain data."""

from __future__ import annotations

from dataclasses import dataclass

from tilec.dtypes import DType, i64


@dataclass(frozen=True)
class Expr:
    """Scalar arithmetic that the host does, with the language's meaning.

    Leaves, with their `detail`: "constant" (the value), "dim" and "scalar" (the name), "processors", "address" (the
    tensor's name; its element 0) and "stride" ((name, axis); in elements). Other kinds are "convert" and the IR's
    elementwise kinds.
    """

    kind: str
    args: tuple[Expr, ...] = ()
    detail: int | float | str | tuple[str, int] | None = None
    dtype: DType = i64


@dataclass(frozen=True)
class TensorMap:
    """A recipe for one tensor map, passed by value. Axes go innermost first."""

    element_bytes: int
    address: Expr
    sizes: tuple[Expr, ...]
    strides: tuple[Expr, ...]  # in bytes, for all axes but the innermost; any value where the size is 1
    box: tuple[int, ...]
    swizzle: int  # 0, 32, 64 or 128 bytes
    element_type: str | None = None  # "f16", "bf16" or "f32", where the engine adds; else it sees unsigned integers


@dataclass(frozen=True)
class LaunchPlan:
    """How to launch one entry point, on a one-dimensional grid."""

    entry: str
    parameters: tuple[Expr | TensorMap, ...]  # an Expr is passed as its dtype's bytes
    threads: int
    shared_bytes: int
    cluster: int
    clusters: Expr | None  # how many clusters have work; None if only the device can tell
    persistent: bool  # launch no more clusters than are resident at once; always so if `clusters` is None
    overlaps: bool = False  # it may start before the stream's last kernel ends, and waits for that itself
