"""Finds products of block-scaled operands (MXFP8 and MXFP4), whose scales the matrix cores can apply themselves."""

from __future__ import annotations

from typing import NamedTuple

from tilec.dtypes import bf16, e2m1, e4m3, e5m2, e8m0, f32, i32, u4, u32
from tilec.ir.builder import Builder
from tilec.ir.core import Kernel, Op, Value
from tilec.ir.ops import (
    Bitcast,
    Broadcast,
    Constant,
    Convert,
    Dot,
    Elementwise,
    Iota,
    Pad,
    Reduce,
    Reshape,
    ScaledDot,
    Transpose,
)
from tilec.ir.ops.products import BLOCK, CODES_IN_WORD
from tilec.ir.rewriting import rewrite
from tilec.passes.facts import Facts

_DEPTH = 128  # of one instruction


class _Operand(NamedTuple):
    """Both tiles have the contracted axis last. From `live` on, the operand is zero."""

    codes: Value
    scales: Value | None = None
    live: Value | None = None


def fuse_scales(kernel: Kernel) -> bool:
    if not any(isinstance(op, Convert) and op.tile.dtype is e8m0 for op in kernel.body.walk()):
        return False
    facts = Facts(kernel)
    return rewrite(kernel.body, lambda op, build: _fuse(op, build, facts))


def _fuse(op: Op, build: Builder, facts: Facts) -> Value | None:
    """Only for types with the range of the scales themselves: in f16 a scaled element could overflow, as written."""
    if type(op) is not Dot or op.a.dtype not in (bf16, f32) or op.sizes[2] % _DEPTH:
        return None
    a, b = _operand(op.a, 1), _operand(op.b, 0)
    if a is None or b is None or not (a.scales or b.scales):
        return None
    left, right = _codes(build, a, facts), build(Transpose(_codes(build, b, facts), (1, 0)))
    total = op.accumulator or build.constant(0, f32, op.result.shape)
    return build(ScaledDot(left, right, total, "mfma", a_scales=_scales(build, a), b_scales=_scales(build, b)))


def _operand(tile: Value, contracted: int) -> _Operand | None:
    match tile.producer:
        case Pad(tile=source, axis=axis, live=live, value=Value(producer=Constant(value=0))) if axis == contracted:
            found = _operand(source, contracted)
            return found._replace(live=live) if found and not found.live else None
        case Transpose(tile=source, axes=(1, 0)):
            return _operand(source, 1 - contracted)
        case Convert(tile=codes) if contracted == 1 and codes.dtype in (e4m3, e5m2, e2m1):
            return _Operand(codes)
        case Elementwise(kind="mul", args=args) if contracted == 1:
            for values, factor in args, args[::-1]:
                if (scales := _block_scales(factor)) and (plain := _operand(values, 1)) and plain[1:] == (None, None):
                    return _Operand(plain.codes, scales)
    return None


def _padded(build: Builder, tile: Value, live: Value | None, run: int, value: int) -> Value:
    """Where each element stands for a run of lanes, those that have no live one."""
    if live is None:
        return tile
    count = build.apply("floordiv", build.apply("add", live, run - 1), run) if run > 1 else live
    return build(Pad(tile, 1, count, build.constant(value, tile.dtype)))


def _scales(build: Builder, operand: _Operand) -> Value:
    """A dead block's scale could be NaN."""
    rows, columns = operand.codes.shape
    if operand.scales is None:
        return build.constant(1, e8m0, (rows, columns // BLOCK))
    return _padded(build, operand.scales, operand.live, BLOCK, 1)


def _codes(build: Builder, operand: _Operand, facts: Facts) -> Value:
    """Codes of 4 bits become words of eight. Those that were just cut from words in order need no work."""
    codes, _, live = operand
    if codes.dtype is not e2m1:
        return _padded(build, codes, live, 1, 0)
    if (words := _source_words(codes)) and not (live and facts.multiple(live) % CODES_IN_WORD):
        return _padded(build, words, live, CODES_IN_WORD, 0)
    shape = codes.shape[0], codes.shape[1] // CODES_IN_WORD, CODES_IN_WORD
    places = build.apply("mul", build(Reshape(build(Iota(CODES_IN_WORD)), (1, 1, CODES_IN_WORD))), 4)
    wide = build(Reshape(_padded(build, build.convert(build(Bitcast(codes, u4)), u32), live, 1, 0), shape))
    return build(Reduce("or", build.apply("shl", wide, build.broadcast(build.convert(places, u32), shape)), 2))


def _repeated(tile: Value, times: int) -> Value | None:
    """The [rows, columns] tile of which this one, of three axes, repeats each element."""
    match tile.producer:
        case Broadcast(tile=Value(producer=Reshape(tile=source, shape=(*shape, 1)))) if tile.shape[2] == times:
            return source if source.shape == tuple(shape) == tile.shape[:2] else None
    return None


def _block_scales(factor: Value) -> Value | None:
    match factor.producer:
        case Convert(tile=Value(producer=Reshape(tile=spread))) if spread.dtype is e8m0 and len(spread.shape) == 3:
            return _repeated(spread, BLOCK) if spread.shape[0] == factor.shape[0] else None
    return None


def _source_words(codes: Value) -> Value | None:
    match codes.producer:
        case Reshape(tile=Value(producer=Bitcast(tile=Value(producer=Convert(tile=Value(producer=shifted)))))):
            if isinstance(shifted, Elementwise) and shifted.kind == "shr" and _counts_nibbles(shifted.args[1]):
                words = _repeated(shifted.args[0], CODES_IN_WORD)
                return words if words and words.dtype is u32 and words.shape[0] == codes.shape[0] else None
    return None


def _counts_nibbles(shifts: Value) -> bool:
    """Whether a tile is 0, 4, 8 and so on along its last axis."""
    while isinstance(shifts.producer, Broadcast | Convert) and shifts.producer.tile.dtype in (i32, u32):
        shifts = shifts.producer.tile
    match shifts.producer:
        case Elementwise(kind="mul", args=(Value(producer=Reshape(tile=lanes)), Value(producer=Broadcast(tile=step)))):
            in_order = isinstance(lanes.producer, Iota) and shifts.shape == (1, 1, CODES_IN_WORD)
            return in_order and getattr(step.producer, "value", None) == 4
    return False
