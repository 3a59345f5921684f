"""Bit operations, comparisons, selections and moves."""

from __future__ import annotations

from functools import partial, reduce
from typing import Any

import numpy as np

from tilec.sim import numbers
from tilec.sim.numbers import PRED, U8, U32, Function, widen
from tilec.sim.program import Registers, Step
from tilec.sim.ptx.decoder import Builder, Decoder, handles, pure
from tilec.sim.ptx.syntax import Opcode, Operand, Pair, integer
from tilec.sim.ptx.types import BITS, DTYPES, FLOATS, INTEGERS, paired
from tilec.sim.strands import Strand
from tilec.sim.values import UNSIGNED, UNWRITTEN, cast, garbage

BOOLEAN: dict[str, Function] = {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
COMPARISONS: dict[str, Function] = {
    **dict.fromkeys(("lt", "lo"), np.less),
    **dict.fromkeys(("le", "ls"), np.less_equal),
    **dict.fromkeys(("gt", "hi"), np.greater),
    **dict.fromkeys(("ge", "hs"), np.greater_equal),
    **dict.fromkeys(("ne", "neu"), np.not_equal),
    "eq": np.equal,
    "equ": lambda a, b: ~((a < b) | (a > b)),
    "ltu": lambda a, b: ~(a >= b),
    "leu": lambda a, b: ~(a > b),
    "gtu": lambda a, b: ~(a <= b),
    "geu": lambda a, b: ~(a < b),
    "num": lambda a, b: (a == a) & (b == b),
    "nan": lambda a, b: (a != a) | (b != b),
}


@handles("and", "or", "xor")
def _boolean(opcode: Opcode) -> Builder:
    dtype = DTYPES[opcode.type("pred", *BITS)]
    return pure(BOOLEAN[opcode.name], dtype, dtype)


@handles("not", "cnot")
def _not(opcode: Opcode) -> Builder:
    dtype = DTYPES[opcode.type("pred", *BITS)]
    return pure(np.invert if opcode.name == "not" else lambda a: (a == 0).astype(dtype), dtype)


@handles("shl", "shr")
def _shift(opcode: Opcode) -> Builder:
    dtype = DTYPES[opcode.type(*BITS, *INTEGERS)]
    shift = np.left_shift if opcode.name == "shl" else np.right_shift  # NumPy too shifts everything out past the width
    if dtype.itemsize == 4:
        return pure(shift, dtype, dtype)
    return pure(lambda a, count: shift(a, np.minimum(count, 64).astype(dtype)), dtype, U32)


@handles("shf")
def _funnel_shift(opcode: Opcode) -> Builder:
    left, clamps = opcode.require("l", "r") == "l", opcode.require("clamp", "wrap") == "clamp"

    def shift(low: Any, high: Any, count: Any) -> Any:
        both, count = numbers.join(low, high), np.minimum(count, 32) if clamps else count & 31
        return (both << count >> 32 if left else both >> count).astype(U32)

    return pure(shift, U32, U32, U32)


@handles("lop3")
def _lookup(opcode: Opcode) -> Builder:
    def build(decoder: Decoder, result: str, first: str, second: str, third: str, table: str) -> Step:
        rows = [row for row in range(8) if integer(table) >> row & 1]

        def apply(a: Any, b: Any, c: Any) -> Any:
            sides = (~a, a), (~b, b), (~c, c)
            terms = (sides[0][row >> 2] & sides[1][row >> 1 & 1] & sides[2][row & 1] for row in rows)
            return reduce(np.bitwise_or, terms, U32.type(0))

        return pure(apply, U32, U32, U32)(decoder, result, first, second, third)

    return build


@handles("prmt")
def _permute(opcode: Opcode) -> Builder:
    def permute(a: Any, b: Any, selectors: Any) -> Any:
        result, both = U32.type(0), numbers.join(a, b)
        for place in range(4):
            selector = selectors >> 4 * place
            byte = (both >> 8 * (selector & 7)).astype(U8)
            if (selector & 8).any():
                byte = np.where(selector & 8, (byte >> 7) * U8.type(255), byte)
            result = result | byte.astype(U32) << 8 * place
        return result

    return pure(permute, U32, U32, U32)


@handles("bfe")
def _extract(opcode: Opcode) -> Builder:
    dtype = DTYPES[opcode.type("u32", "s32", "u64", "s64")]

    def extract(a: Any, start: Any, length: Any) -> Any:
        start, length = (start & 255).astype(dtype), (length & 255).astype(dtype)
        field, above = a >> start, ~dtype.type(0) << length
        if dtype.kind == "u":
            return field & ~above
        return np.where((length > 0) & (field >> length - 1 & 1 != 0), field | above, field & ~above)

    return pure(extract, dtype, U32, U32)


@handles("bfi")
def _insert(opcode: Opcode) -> Builder:
    dtype = DTYPES[opcode.type("b32", "b64")]

    def insert(field: Any, base: Any, start: Any, length: Any) -> Any:
        mask = ~(~dtype.type(0) << (length & 255)) << (start & 255)
        return base & ~mask | field << (start & 255) & mask

    return pure(insert, dtype, dtype, U32, U32)


def _bit_length(a: Any) -> Any:
    for shift in 1, 2, 4, 8, 16, 32:
        a = a | a >> shift
    return np.bitwise_count(a).astype(U32)


def _reverse_bits(a: Any) -> Any:
    bits = np.unpackbits(np.atleast_1d(a).copy().view(U8)).reshape(-1, 8 * a.itemsize)
    return np.packbits(bits[:, ::-1]).view(a.dtype).reshape(a.shape)


@handles("popc", "clz", "brev", "bfind")
def _count_bits(opcode: Opcode) -> Builder:
    dtype = DTYPES[opcode.type("b32", "b64", "u32", "s32", "u64", "s64")]
    width, as_shift = 8 * dtype.itemsize, opcode.name == "bfind" and opcode.take("shiftamt")

    def find(a: Any) -> Any:
        length = _bit_length(np.where(a < 0, ~a, a))
        return np.where(length == 0, ~U32.type(0), width - length if as_shift else length - 1)

    table: dict[str, Function] = {
        "popc": lambda a: np.bitwise_count(a).astype(U32),
        "clz": lambda a: width - _bit_length(a),
        "brev": _reverse_bits,
        "bfind": find,
    }
    return pure(table[opcode.name], dtype)


def _comparison(opcode: Opcode, kind: str) -> Function:
    how = opcode.require(*COMPARISONS)
    if kind not in FLOATS:
        return COMPARISONS[how]
    opcode.needs_hopper("bf16" in kind)
    compare: Function = (lambda a, b: (a < b) | (a > b)) if how == "ne" else COMPARISONS[how]
    if opcode.take("ftz"):
        return lambda a, b: compare(widen(numbers.flush(a)), widen(numbers.flush(b)))
    return compare if kind in ("f32", "f64") else lambda a, b: compare(widen(a), widen(b))


@handles("setp")
def _set_predicate(opcode: Opcode) -> Builder:
    kind = opcode.type(*BITS, *INTEGERS, *FLOATS)
    dtype, compare, combine = DTYPES[kind], _comparison(opcode, kind), BOOLEAN.get(opcode.take(*BOOLEAN))
    simple = pure(compare, dtype, dtype)

    def build(decoder: Decoder, result: Operand, first: str, second: str, third: Operand = None) -> Step:
        if not combine and not isinstance(result, Pair):
            return simple(decoder, result, first, second)
        a, b = decoder.reader(first, dtype), decoder.reader(second, dtype)
        c = decoder.reader(third if combine else "1", PRED)
        targets = [decoder.target(word) for word in (result if isinstance(result, Pair) else [result])]

        def run(strand: Strand, r: Registers) -> None:
            if kind.endswith("x2"):
                answers = list(map(compare, *(numbers.halves(read(r), DTYPES[kind[:-2]]) for read in (a, b))))
            else:
                answers = [answer := compare(a(r), b(r)), ~answer]
            other = c(r)
            for slot, answer in zip(targets, answers):
                r[slot] = combine(answer, other) if combine else answer

        return run

    return build


@handles("set")
def _set(opcode: Opcode) -> Builder:
    result, kind = opcode.types
    compare, combine = _comparison(opcode, kind), BOOLEAN.get(opcode.take(*BOOLEAN))
    dtype = DTYPES[result.removesuffix("x2") if result in FLOATS else "u16" if kind.endswith("x2") else result]
    true, false = dtype.type(1) if result in FLOATS else ~dtype.type(0), dtype.type(0)
    if not combine:
        return pure(paired(lambda a, b: np.where(compare(a, b), true, false), kind), DTYPES[kind], DTYPES[kind])
    if kind.endswith("x2"):
        raise opcode.unknown()
    return pure(lambda a, b, c: np.where(combine(compare(a, b), c), true, false), DTYPES[kind], DTYPES[kind], PRED)


@handles("testp")
def _test(opcode: Opcode) -> Builder:
    dtype = DTYPES[opcode.type("f32", "f64")]
    table: dict[str, Function] = {
        "finite": np.isfinite,
        "infinite": np.isinf,
        "number": lambda a: a == a,
        "notanumber": np.isnan,
        "normal": lambda a: np.isfinite(a) & (numbers.flush(a) == a),
        "subnormal": lambda a: np.isfinite(a) & (numbers.flush(a) != a),
    }
    return pure(table[opcode.require(*table)], dtype)


@handles("selp")
def _select(opcode: Opcode) -> Builder:
    dtype = DTYPES[opcode.type(*BITS, *INTEGERS, "f32", "f64")]

    def run(a: int, b: int, c: int, d: int, strand: Strand, r: Registers) -> None:
        r[d] = np.where(cast(r[c], PRED), _movable(r[a], dtype), _movable(r[b], dtype))

    def build(decoder: Decoder, result: str, first: str, second: str, condition: str) -> Step:
        a, b, c = decoder.source(first, dtype), decoder.source(second, dtype), decoder.source(condition, PRED)
        return partial(run, a, b, c, decoder.target(result))

    return build


def _movable(value: Any, dtype: np.dtype) -> Any:
    """A register that was never written may be moved, and gives garbage."""
    return garbage(dtype) if value is UNWRITTEN else cast(value, dtype)


@handles("mov")
def _move(opcode: Opcode) -> Builder:
    dtype = DTYPES[opcode.type("pred", *BITS, *INTEGERS, "f32", "f64")]

    def pack(decoder: Decoder, result: str, parts: list[str]) -> Step:
        part = UNSIGNED[dtype.itemsize // len(parts)]
        sources, d = [decoder.source(word, part) for word in parts], decoder.target(result)

        def run(strand: Strand, r: Registers) -> None:
            values = [_movable(r[slot], part) for slot in sources]
            while len(values) > 1:
                values = list(map(numbers.join, values[::2], values[1::2]))
            r[d] = values[0]

        return run

    def unpack(decoder: Decoder, parts: list[str], source: str) -> Step:
        part, whole = UNSIGNED[dtype.itemsize // len(parts)], UNSIGNED[dtype.itemsize]
        a = decoder.source(source, whole)
        targets = [(decoder.target(word), 8 * part.itemsize * place) for place, word in enumerate(parts)]

        def run(strand: Strand, r: Registers) -> None:
            value = _movable(r[a], whole)
            for slot, shift in targets:
                r[slot] = (value >> shift if shift else value).astype(part)

        return run

    def copy(a: int, d: int, strand: Strand, r: Registers) -> None:
        value = r[a]
        r[d] = garbage(dtype) if value is UNWRITTEN else cast(value, value.dtype)

    def build(decoder: Decoder, result: Operand, source: Operand) -> Step:
        if isinstance(source, list):
            return pack(decoder, result, source)
        if isinstance(result, list):
            return unpack(decoder, result, source)
        return partial(copy, decoder.source(source, dtype), decoder.target(result))

    return build
