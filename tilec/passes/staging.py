"""Finds the stores and atomic adds that each warp can hand to the copy engine, a chunk at a time."""

from __future__ import annotations

from math import gcd

from tilec.ir.core import Kernel, Op, Value
from tilec.ir.ops import Access, Atomic, Barrier, Dot, Store
from tilec.ir.rewriting import users
from tilec.ir.types import SharedType
from tilec.layouts.spread import run_length
from tilec.passes import places
from tilec.passes.facts import Facts
from tilec.targets.target import Target

CHUNK_BYTES = 2048


def engine_stores(kernel: Kernel, target: Target) -> list[Store | Atomic]:
    """Those that follow products, whose layouts coalesce poorly, and that nothing in the kernel must wait for."""
    ops = list(kernel.body.walk())
    ordered = any(isinstance(op, Barrier) or (isinstance(op, Atomic) and op.order != "relaxed") for op in ops)
    if ordered or not target.copy_engine or not any(isinstance(op, Dot) and op.unit == "wgmma" for op in ops):
        return []
    facts, used_by = Facts(kernel), users(kernel.body)
    unread = [op for op in ops if isinstance(op, Store | Atomic) and _is_never_read(op, used_by)]
    return [op for op in unread if _suits_engine(op, facts) and chunk_type(op)]


def _is_never_read(write: Store | Atomic, used_by: dict[Value, list[Op]]) -> bool:
    """Whether its tensor is only stored to, or only added to, so that the engine may take its time."""
    if isinstance(write, Store):
        return places.tensor_type(write).access == "out"
    accesses = [op for op in used_by[write.tensor] if isinstance(op, Access)]
    adds = all(isinstance(op, Atomic) and op.kind == "add" and not used_by[op.result] for op in accesses)
    return adds and write.tensor.dtype.bits <= 32


def _suits_engine(store: Store | Atomic, facts: Facts) -> bool:
    if len(store.shape) != 2 or not places.fits_tensor_map(store, facts):
        return False
    unit, inner, layout = places.tensor_type(store).unit_axis, places.inner_axis(store), store.value.layout
    assert unit is not None and inner is not None and layout is not None
    # The engine writes whole 16-byte units, and clips only where the tensor ends.
    row_bytes = facts.multiple(places.tensor_op(store).sizes[unit]) * store.tensor.dtype.bytes
    if row_bytes % places.VECTOR_BYTES or not places.starts_aligned(store, facts) or store.lives[inner]:
        return False
    if store.lives[1 - inner] and len(store.starts) == places.MAP_RANK:
        return False
    return all(layout.shape[run] == store.shape[run] or places.reaches_end(store, run, facts) for run in range(2))


def chunk_type(store: Store | Atomic) -> SharedType | None:
    """A rectangle that one warp holds whole, as a single panel."""
    layout, inner, dtype = store.value.layout, places.inner_axis(store), store.value.dtype
    assert layout is not None and inner is not None
    width = gcd(128, run_length(layout, inner, ("reg", "lane")) * dtype.bytes)
    rows = gcd(CHUNK_BYTES // width, run_length(layout, 1 - inner, ("reg", "lane")))
    shape = (rows, width // dtype.bytes) if inner else (width // dtype.bytes, rows)
    lanes = layout["lane"]
    inside = all(digit.places and digit.places[0].stride < shape[digit.places[0].axis] for digit in lanes)
    return SharedType(shape, dtype, shape, inner, width) if inside and width >= 32 and rows >= 8 else None
