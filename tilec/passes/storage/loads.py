"""Loads of narrow codes: whole words where the place is proved to allow it, and otherwise code by code."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from functools import reduce
from math import gcd

from tilec.dtypes import BY_NAME, DType, i32, i64, u32
from tilec.formats import units
from tilec.formats.streams import period
from tilec.ir.builder import Builder
from tilec.ir.core import Value
from tilec.ir.ops import Bitcast, Decode, Load, Pad, Reshape, Slice
from tilec.passes.facts import Facts
from tilec.passes.places import is_box, tensor_op
from tilec.passes.storage.words import changed, combine, index_on, lanes_along, lanes_in_row

_FEW_WORDS = 4  # that each thread may load for a short row, wherever it starts
_PARTS = ((64,), (32,))
_FAR_UNITS = 2**48  # past the end of any tensor, yet safe to multiply by a unit's words


def load_stream(build: Builder, op: Load, words: Value, facts: Facts) -> tuple[Value, str]:
    """From a packed tensor. Gives the tile, and how it is read."""
    bits, word_bits, inner = op.tensor.dtype.bits, words.dtype.bits, op.runs[-1]
    run = period(bits, word_bits)[0]
    if inner is not None and op.steps[-1] == 1 and not op.starts[-1].shape and not op.fill:
        steady = all(value.shape[inner] == 1 for value in (*op.starts, op.mask) if value and value.shape)
        if steady and op.shape[inner] % run == 0 and facts.multiple(op.starts[-1]) % run == 0:
            return _by_words(build, op, words, inner, facts), f"in whole {word_bits}-bit words"
        slack = word_bits - gcd(facts.multiple(op.starts[-1]) * bits, word_bits)
        if steady and (count := -(-(slack + op.shape[inner] * bits) // word_bits)) <= _FEW_WORDS:
            return _by_few_words(build, op, words, inner, count, facts), f"in whole {word_bits}-bit words"
    index, inside = index_on(build, op, -1)
    word, shift = _place_in_stream(build, index, bits, word_bits)
    pieces = [
        _gather(build, op, words, {len(op.starts) - 1: build.apply("add", word, further)}, inside)
        for further in range(1 + bool(word_bits % bits))
    ]
    return _filled(build, op, _code(build, pieces, shift, word_bits, op.tensor.dtype)), "code by code"


def load_units(build: Builder, op: Load, words: Value, facts: Facts) -> tuple[Value, str]:
    """From a prepacked tensor."""
    if _is_aligned(op, units.COLUMNS, facts):
        return _by_units(build, op, words), "in whole units"
    if op.shape[1:] in _PARTS and _is_aligned(op, op.shape[1], facts):
        return _by_parts(build, op, words), f"in parts of units, each decoded whole: {units.COLUMNS} columns are faster"
    bits = op.tensor.dtype.bits
    (row, row_inside), (column, column_inside) = (index_on(build, op, axis) for axis in range(2))

    def digit(index: Value, unit: int, radix: int) -> Value:
        return build.apply("mod", build.apply("floordiv", index, unit), radix)

    pair = digit(column, units.HALVES * units.QUARTERS, units.PAIRS)
    word, shift = _place_in_stream(build, pair, bits, units.HALF_BITS)
    line = build.apply("add", build.apply("mul", build.apply("floordiv", column, units.COLUMNS), bits), word)
    first = build.apply("add", build.apply("mul", line, units.LANES), digit(column, units.HALVES, units.QUARTERS))
    first = combine(build, "add", first, build.apply("mul", digit(row, 1, units.ROWS), units.QUARTERS))
    band, inside = build.apply("floordiv", row, units.ROWS), combine(build, "and", row_inside, column_inside)
    half = build.convert(build.apply("mul", digit(column, 1, units.HALVES), units.HALF_BITS), u32)
    pieces = []
    for further in range(1 + bool(units.HALF_BITS % bits)):
        whole = _gather(build, op, words, {0: band, 1: build.apply("add", first, further * units.LANES)}, inside)
        pieces.append(build.apply("and", combine(build, "shr", whole, half), 2**units.HALF_BITS - 1))
    why = f"code by code, slowly: the tile is not proved to be whole units of {units.ROWS} x {units.COLUMNS}"
    return _filled(build, op, _code(build, pieces, shift, units.HALF_BITS, op.tensor.dtype)), why


def _is_aligned(op: Load, columns: int, facts: Facts) -> bool:
    if not is_box(op) or op.runs != (0, 1) or op.fill:
        return False
    edges = zip(op.starts, op.shape, (units.ROWS, columns))
    return all(facts.multiple(start) % unit == 0 and size % unit == 0 for start, size, unit in edges)


def _by_units(build: Builder, op: Load, words: Value) -> Value:
    """The codes that fill a tensor's last units are zero, as those outside it must be."""
    dtype = op.tensor.dtype
    unit = build.apply("floordiv", build.convert(op.starts[1], i64), units.COLUMNS)
    unit = build.apply("max", build.apply("min", unit, _FAR_UNITS), -_FAR_UNITS)
    starts = build.apply("floordiv", op.starts[0], units.ROWS), build.apply("mul", unit, dtype.bits * units.LANES)
    shape = units.words_shape(op.shape, dtype.bits)
    loaded = build(Load(tensor=words, starts=starts, runs=(0, 1), steps=(1, 1), shape=shape, lives=(None, None)))
    codes = build(Decode(loaded, dtype, dtype))
    for axis in op.zeroed:
        codes = _zeroed(build, codes, axis, op.lives[axis])
    return codes


def _by_parts(build: Builder, op: Load, words: Value) -> Value:
    rows, columns = op.shape
    whole = _by_units(build, dataclasses.replace(op, shape=(rows, units.COLUMNS), zeroed=()), words)
    offset = build.apply("mod", op.starts[1], units.COLUMNS)
    codes, *others = (build(Slice(whole, (0, at), (1, 1), op.shape)) for at in range(0, units.COLUMNS, columns))
    for index, other in enumerate(others, 1):
        codes = combine(build, "select", build.apply("eq", offset, index * columns), other, codes)
    for axis in op.zeroed:
        codes = _zeroed(build, codes, axis, op.lives[axis])
    return codes


def _by_words(build: Builder, op: Load, words: Value, inner: int, facts: Facts) -> Value:
    """Each run of codes that fills whole words is an axis of its own, along which the words are broadcast."""
    dtype, word_bits, live = op.tensor.dtype, words.dtype.bits, op.lives[inner]
    run, size = period(dtype.bits, word_bits)
    first = build.apply("mul", build.apply("floordiv", op.starts[-1], run), size)
    runs = op.shape[inner] // run
    live_runs = live and build.apply("floordiv", build.apply("add", live, run - 1), run)
    pieces = []
    for further in range(size):
        load = dataclasses.replace(
            op,
            tensor=words,
            starts=changed(op.starts, -1, build.apply("add", first, further)),
            steps=changed(op.steps, -1, size),
            shape=changed(op.shape, inner, runs),
            lives=changed(op.lives, inner, live_runs),
        )
        pieces.append(build(Reshape(build.convert(build(load), u32), changed(op.shape, inner, runs, 1))))
    shape = changed(op.shape, inner, runs, run)
    bit = build.apply("mul", lanes_along(build, shape, inner + 1, i32), dtype.bits)
    codes = build(Reshape(_code(build, pieces, bit, word_bits, dtype), op.shape))
    if facts.multiple(tensor_op(op).sizes[-1]) % run:
        codes = _zeroed(build, codes, inner, lanes_in_row(build, op, op.shape[inner]))
    return _zeroed(build, codes, inner, live) if live and inner in op.zeroed and facts.multiple(live) % run else codes


def _by_few_words(build: Builder, op: Load, words: Value, inner: int, count: int, facts: Facts) -> Value:
    dtype, lanes, size = op.tensor.dtype, op.shape[inner], build.convert(tensor_op(op).sizes[-1], i64)
    start = build.convert(op.starts[-1], i64)
    near = start if facts.fits(op.starts[-1]) else build.apply("max", build.apply("min", start, size), -lanes)
    first, shift = _place_in_stream(build, near, dtype.bits, words.dtype.bits)
    pieces = []
    for further in range(count):
        load = dataclasses.replace(
            op,
            tensor=words,
            starts=changed(op.starts, -1, build.apply("add", first, further)),
            runs=changed(op.runs, -1, None),
            shape=changed(op.shape, inner, 1),
            lives=changed(op.lives, inner, None),
            zeroed=tuple(axis for axis in op.zeroed if axis != inner),
        )
        pieces.append(build.convert(build(load), u32))
    bit = combine(build, "add", shift, build.apply("mul", lanes_along(build, op.shape, inner, i32), dtype.bits))
    codes = _code(build, pieces, bit, words.dtype.bits, dtype)
    if facts.multiple(tensor_op(op).sizes[-1]) % period(dtype.bits, words.dtype.bits)[0]:
        codes = _zeroed(build, codes, inner, lanes_in_row(build, op, lanes))
    return _zeroed(build, codes, inner, op.lives[inner]) if inner in op.zeroed else codes


def _place_in_stream(build: Builder, index: Value, bits: int, word_bits: int) -> tuple[Value, Value]:
    bit = build.apply("mul", index, bits)
    return build.apply("floordiv", bit, word_bits), build.convert(build.apply("mod", bit, word_bits), i32)


def _gather(build: Builder, op: Load, words: Value, indices: dict[int, Value], inside: Value) -> Value:
    """A word for each element of the place, with these indices on some axes of the tensor."""
    load = dataclasses.replace(
        op,
        tensor=words,
        starts=tuple(indices.get(axis, start) for axis, start in enumerate(op.starts)),
        runs=tuple(None if axis in indices else run for axis, run in enumerate(op.runs)),
        steps=tuple(1 if axis in indices else step for axis, step in enumerate(op.steps)),
        mask=combine(build, "and", op.mask, inside) if op.mask else inside,
        fill=None,
    )
    return build.convert(build(load), u32)


def _code(build: Builder, words: Sequence[Value], bit: Value, word_bits: int, dtype: DType) -> Value:
    """The code that starts at `bit` of consecutive words. A shift out of range gives zero, so each adds its piece."""
    parts = []
    for index, word in enumerate(words):
        distance = build.apply("sub", bit, index * word_bits)
        if index:
            parts.append(combine(build, "shl", word, build.convert(build.apply("neg", distance), u32)))
        parts.append(combine(build, "shr", word, build.convert(distance, u32)))
    code = build.convert(reduce(lambda a, b: build.apply("or", a, b), parts), BY_NAME[f"u{dtype.bits}"])
    return build(Bitcast(code, dtype))


def _zeroed(build: Builder, codes: Value, axis: int, live: Value | None) -> Value:
    if live is None:
        return codes
    zero = build(Bitcast(build.constant(0, BY_NAME[f"u{codes.dtype.bits}"]), codes.dtype))
    return build(Pad(codes, axis, live, zero))


def _filled(build: Builder, op: Load, codes: Value) -> Value:
    if op.fill is None:
        return codes
    tests = [index_on(build, op, axis)[1] for axis in range(len(op.starts))] + ([op.mask] if op.mask else [])
    return combine(build, "select", reduce(lambda a, b: combine(build, "and", a, b), tests), codes, op.fill)
