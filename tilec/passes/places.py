"""What can be proved about the place that an access touches, and the pass that widens accesses by it."""

from __future__ import annotations

from math import gcd

from tilec.dtypes import bf16, f16, f32
from tilec.ir.core import Kernel, Value
from tilec.ir.ops import Access, Atomic, Tensor
from tilec.ir.rewriting import users
from tilec.ir.types import TensorType
from tilec.passes.context import Context
from tilec.passes.facts import Facts
from tilec.targets.target import Target

VECTOR_BYTES = 16
MAP_RANK = 5
MAP_SIZE = 2**30  # coordinates are 32 bits, and a start is clamped to just outside its tensor


def tensor_type(access: Access) -> TensorType:
    assert isinstance(access.tensor.type, TensorType)
    return access.tensor.type


def tensor_op(access: Access) -> Tensor:
    assert isinstance(access.tensor.producer, Tensor)
    return access.tensor.producer


def inner_axis(access: Access) -> int | None:
    """The tile axis that runs along the tensor's unit axis."""
    unit = tensor_type(access).unit_axis
    return None if unit is None else access.runs[unit]


def is_box(access: Access) -> bool:
    """Whether the place is a rectangle of the tensor, with nothing masked."""
    running = [step for run, step in zip(access.runs, access.steps) if run is not None]
    gathers = any(start.shape for start in access.starts)
    return access.mask is None and not gathers and running == [1] * len(access.shape)


def has_aligned_rows(access: Access) -> bool:
    """Whether consecutive lanes of one tile axis are consecutive in an aligned tensor."""
    unit = tensor_type(access).unit_axis
    if unit is None or not tensor_type(access).aligned:
        return False
    return access.runs[unit] is not None and access.steps[unit] == 1 and not access.starts[unit].shape


def starts_aligned(access: Access, facts: Facts) -> bool:
    """Whether the aligned rows of a place begin on 16 bytes."""
    unit = tensor_type(access).unit_axis
    return unit is not None and facts.multiple(access.starts[unit]) * access.tensor.dtype.bytes % VECTOR_BYTES == 0


def fits_map_sizes(access: Access, facts: Facts) -> bool:
    sizes = tensor_op(access).sizes
    return len(sizes) <= MAP_RANK and all(facts.range(size)[1] <= MAP_SIZE for size in sizes)


def fits_tensor_map(access: Access, facts: Facts) -> bool:
    """Whether the copy engine can address the place."""
    return fits_map_sizes(access, facts) and is_box(access) and has_aligned_rows(access)


def reaches_end(access: Access, run: int, facts: Facts) -> bool:
    """Whether the tensor ends within the place on a tile axis, so that whatever lies past the place is outside."""
    axis = access.runs.index(run)
    return facts.range(tensor_op(access).sizes[axis])[1] <= facts.range(access.starts[axis])[0] + access.shape[run]


def widen_accesses(kernel: Kernel, context: Context) -> None:
    """Sets each access's `vector`."""
    facts, used_by = Facts(kernel), users(kernel.body)
    for op in kernel.body.walk():
        if isinstance(op, Atomic) and (used_by[op.result] or not _adds_vectors(op, context.target)):
            continue
        if isinstance(op, Access) and has_aligned_rows(op):
            op.vector = _vector(op, facts)


def _adds_vectors(op: Atomic, target: Target) -> bool:
    return target.vector_adds and (op.kind, op.order) == ("add", "relaxed") and op.value.dtype in (f16, bf16, f32)


def _vector(access: Access, facts: Facts) -> int:
    unit, inner = tensor_type(access).unit_axis, inner_axis(access)
    assert unit is not None and inner is not None
    start, size, live = access.starts[unit], tensor_op(access).sizes[unit], access.lives[inner]
    inside = facts.range(start)[1] + access.shape[inner] <= facts.range(size)[0]
    ends = facts.multiple(start), 0 if inside else facts.multiple(size), facts.multiple(live) if live else 0
    return gcd(interior_vector(access, facts), *ends)


def interior_vector(access: Access, facts: Facts) -> int:
    """The vector of a place with aligned rows, if it starts on one and no edge cuts it."""
    inner = inner_axis(access)
    assert inner is not None
    tiles: list[Value] = [tile for tile in (*access.starts, access.mask) if tile and tile.shape]
    equal = [facts.runs(tile, inner)[1] for tile in tiles if tile.shape[inner] > 1]
    return gcd(VECTOR_BYTES // access.tensor.dtype.bytes, access.shape[inner], *equal)
