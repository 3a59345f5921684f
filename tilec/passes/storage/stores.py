"""Stores to a packed tensor, which must be of whole bytes: two programs may not share one."""

from __future__ import annotations

import dataclasses

from tilec.dtypes import BY_NAME, u8, u32
from tilec.errors import CompileError
from tilec.formats.streams import period
from tilec.ir.builder import Builder
from tilec.ir.core import Value
from tilec.ir.ops import Bitcast, Concat, Pad, Reduce, Reshape, Slice, Store
from tilec.passes.facts import Facts
from tilec.passes.places import tensor_op
from tilec.passes.storage.words import changed, combine, lanes_along, lanes_in_row


def check_store(op: Store, facts: Facts) -> None:
    dtype, inner, start = op.tensor.dtype, op.runs[-1], op.starts[-1]
    run = period(dtype.bits, 8)[0]
    lanes, live = (1, None) if inner is None else (op.shape[inner], op.lives[inner])
    tiles = [value for value in (*op.starts, op.mask) if value and value.shape]
    if start.shape or (lanes > 1 and op.steps[-1] != 1):
        fault = "its elements are consecutive along the last axis"
    elif facts.multiple(start) % run:
        fault = "it starts on a byte"
    elif (live and facts.multiple(live) % run) or (
        lanes % run and not facts.at_most(tensor_op(op).sizes[-1], facts.form(start) + lanes)
    ):
        fault = "it ends on a byte or ends the row"
    elif inner is not None and any(tile.shape[inner] > 1 and facts.runs(tile, inner)[1] % run for tile in tiles):
        fault = "its mask and indices are the same for all the elements of a byte"
    else:
        return
    raise CompileError(
        f"this store to `{tensor_op(op).name}`, which is packed {dtype}, may write part of a byte: "
        f"nothing proves that {fault}",
        op.location,
        f"Store spans of the last axis whose start and size are multiples of {run}. `tile.require` can state that.",
    )


def store_stream(build: Builder, op: Store, words: Value, facts: Facts) -> None:
    check_store(op, facts)
    bits = op.tensor.dtype.bits
    run, size = period(bits, 8)
    if op.runs[-1] is None:
        op = _with_last_axis(build, op)
    inner = op.runs[-1]
    assert inner is not None
    codes = build.convert(build(Bitcast(op.value, BY_NAME[f"u{bits}"])), u32)
    runs, live = -(-op.shape[inner] // run), op.lives[inner]
    if spare := -op.shape[inner] % run:
        codes = build(Concat((codes, build.constant(0, u32, changed(op.shape, inner, spare))), inner))
    if facts.multiple(tensor_op(op).sizes[-1]) % run:
        codes = build(Pad(codes, inner, lanes_in_row(build, op, runs * run), build.constant(0, u32)))
    codes = build(Reshape(codes, changed(op.shape, inner, runs, run)))
    bit = build.apply("mul", lanes_along(build, codes.shape, inner + 1, u32), bits)

    def for_each_run(value: Value) -> Value:
        if not value.shape or value.shape[inner] == 1:
            return value
        ones = (1,) * len(op.shape)
        return build(Slice(value, (0,) * len(ones), changed(ones, inner, run), changed(value.shape, inner, runs)))

    first = build.apply("mul", build.apply("floordiv", op.starts[-1], run), size)
    for byte in range(size):
        # A shift out of range gives zero, so each code adds just its piece of this byte.
        parts = combine(build, "shl", codes, build.apply("sub", bit, 8 * byte))
        if byte:
            parts = build.apply("or", parts, combine(build, "shr", codes, build.apply("sub", 8 * byte, bit)))
        store = dataclasses.replace(
            op,
            tensor=words,
            starts=(*map(for_each_run, op.starts[:-1]), build.apply("add", first, byte)),
            steps=changed(op.steps, -1, size),
            shape=changed(op.shape, inner, runs),
            lives=changed(op.lives, inner, live and build.apply("floordiv", live, run)),
            mask=op.mask and for_each_run(op.mask),
            value=build.convert(build(Reduce("or", parts, inner + 1)), u8),
        )
        build.add(store)


def _with_last_axis(build: Builder, op: Store) -> Store:
    """The store of one element of each row, as that of a run of one."""

    def longer(value: Value) -> Value:
        return build(Reshape(value, (*value.shape, 1))) if value.shape else value

    shape = (*op.shape, 1)
    return dataclasses.replace(
        op,
        starts=tuple(map(longer, op.starts)),
        runs=changed(op.runs, -1, len(op.shape)),
        shape=shape,
        lives=(*op.lives, None),
        mask=op.mask and longer(op.mask),
        value=build(Reshape(op.value, shape)),
    )
