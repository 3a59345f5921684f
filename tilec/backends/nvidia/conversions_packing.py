"""Elements into 32-bit words and back, with the paired instructions that work on whole words."""

from __future__ import annotations

from collections.abc import Sequence

from tilec.backends.emitter import Reg
from tilec.backends.nvidia.arithmetic_floats import HALF_OPCODES
from tilec.backends.nvidia.emitter_core import PtxCore, constant_bits, register_type, retyped
from tilec.dtypes import DType, bool_, e4m3, e5m2, f16, u8, u32

_PAIRED_DEPTH = 6  # how far back a chain of 16-bit operations is redone on pairs
Byte = tuple[Reg, int]  # a word, and a place in it


def halves(emit: PtxCore, word: Reg, dtype: DType) -> list[Reg]:
    return [half if dtype is f16 else retyped(half, dtype) for half in emit.split(word, f16)]


def element(emit: PtxCore, word: Reg, byte: int, dtype: DType) -> Reg:
    """The element of one or two bytes that starts at a place in a word."""
    if dtype is bool_:
        return emit.convert(element(emit, word, byte, u8), bool_)
    if word.constant is not None:
        return emit.from_bits(constant_bits(word) >> 8 * byte, dtype)
    if register_type(dtype) == "b16":
        return halves(emit, word, dtype)[byte // 2]
    return emit.pure("bfe.s32" if dtype.kind == "signed" else "bfe.u32", dtype, word, 8 * byte, dtype.bits)


def _half_of_word(emit: PtxCore, value: Reg) -> Byte | None:
    match emit.definition(value):
        case ("mov.b32", (Reg() as word,), position):
            return word, 2 * position
    return None


def source_of(emit: PtxCore, value: Reg) -> Byte:
    """A word that holds the bytes of a narrow element, and where they start. Its other bytes may be anything."""
    dtype = value.dtype
    if value.constant is not None:
        return emit.constant(constant_bits(value), u32), 0
    if dtype is bool_:
        return emit.convert(value, u32), 0
    if register_type(dtype) == "b16":
        return _half_of_word(emit, value) or (emit.pure("cvt.u32.u16", u32, value), 0)
    match emit.definition(value):
        case ("bfe.s32" | "bfe.u32", (Reg() as word, int(start), int(size)), _):
            if start % (8 * dtype.bytes) == 0 and size >= 8 * dtype.bytes and start + size <= 32:
                return word, start // 8
    return value, 0


def field_of(emit: PtxCore, value: Reg) -> tuple[Reg, int]:
    """The earliest word that holds the bits of a narrow integer within one of its halves, and their place in it."""
    bits, found, word, bit = value.dtype.bits, (value, 0), value, 0
    while True:
        match emit.definition(word):
            case ("bfe.s32" | "bfe.u32", (Reg() as word, int(start), int(size)), _) if bit + bits <= size:
                bit += start
            case ("shr.s32" | "shr.u32", (Reg() as word, int(start)), _):
                bit += start
            case ("and.b32", (Reg() as word, Reg(constant=int(mask))), _) if ~mask >> bit & 2**bits - 1 == 0:
                pass
            case _:
                return found
        if bit + bits > 32 or word.constant is not None:
            return found
        found = (word, bit) if bit % 16 + bits <= 16 else found


def _masked_pair(emit: PtxCore, low: Reg, high: Reg) -> Reg | None:
    """Halves that two `masked_xor`s made are joined first, and then need only one."""
    places, masks, others = [], 0, 0
    for half, value in enumerate((low, high)):
        made, byte = _half_of_word(emit, value) or (value, 0)
        match emit.definition(made):
            case ("lop3.b32", (Reg() as word, int(mask), int(other), _), _):
                places += [(word, byte), (word, byte + 1)]
                masks |= (mask >> 8 * byte & 0xFFFF) << 16 * half
                others |= (other >> 8 * byte & 0xFFFF) << 16 * half
            case _:
                return None
    return emit.masked_xor(_gather(emit, places), masks, others)


def _gather(emit: PtxCore, places: Sequence[Byte]) -> Reg:
    """The word made of four bytes."""
    known = sum(
        (constant_bits(word) >> 8 * byte & 255) << 8 * index
        for index, (word, byte) in enumerate(places)
        if word.constant is not None
    )
    places = [place if place[0].constant is None else (emit.constant(known, u32), i) for i, place in enumerate(places)]
    words = {word.name: word for word, _ in places}
    if len(words) > 2:
        low, high = _gather(emit, [*places[:2]] * 2), _gather(emit, [*places[2:]] * 2)
        return _gather(emit, [(low, 0), (low, 1), (high, 0), (high, 1)])
    names = list(words)
    selector = sum((4 * names.index(word.name) + byte) << 4 * index for index, (word, byte) in enumerate(places))
    first = words[names[0]]
    if selector == 0x3210:
        return first if first.constant is not None else retyped(emit.current(first), u32)
    return emit.pure("prmt.b32", u32, first, words[names[-1]], selector)


def _joined(emit: PtxCore, values: Sequence[Reg]) -> Reg:
    places = [
        (word, start + byte)
        for word, start in [source_of(emit, value) for value in values]
        for byte in range(values[0].dtype.bytes)
    ]
    return _gather(emit, places + [(emit.constant(0, u32), 0)] * (4 - len(places)))


def _pair(emit: PtxCore, low: Reg, high: Reg, depth: int) -> Reg:
    """Two 16-bit floats as a word. If one instruction made both, its paired form makes the word instead."""
    first, second = emit.definition(low), emit.definition(high)
    if first and second and first.opcode == second.opcode:
        opcode = first.opcode
        lows, highs = emit.operands_of(low, opcode), emit.operands_of(high, opcode)
        stem, _, typed = opcode.rpartition(".")
        if opcode in ("cvt.rn.f16.f32", "cvt.rn.bf16.f32"):
            return emit.pure(f"{stem}x2.f32", u32, highs[0], lows[0])
        if depth and stem in (*HALF_OPCODES.values(), "fma.rn") and typed in ("f16", "bf16"):
            words = [emit.in_register(_pair(emit, a, b, depth - 1)) for a, b in zip(lows, highs)]
            return emit.pure(f"{opcode}x2", u32, *words)
        if depth and opcode == "selp.b16" and lows[-1] == highs[-1] and len(lows) == len(highs) == 3:
            return emit.apply("select", lows[2], *(_pair(emit, a, b, depth - 1) for a, b in zip(lows[:2], highs)))
    if word := _masked_pair(emit, low, high):
        return word
    if all(value.constant is not None or _half_of_word(emit, value) for value in (low, high)):
        return _joined(emit, [low, high])
    return emit.pure("mov.b32", u32, [low, high])


def fp8_pair(emit: PtxCore, low: Reg, high: Reg, dtype: DType) -> Reg:
    """Two f32 values as FP8 codes in a 16-bit register."""
    return emit.pure(f"cvt.rn.satfinite.{dtype}x2.f32", f16, high, low)


def _before_fp8(emit: PtxCore, value: Reg) -> Reg | None:
    for pair in emit.operands_of(value, "cvt.u32.u16"):
        sources = emit.operands_of(pair, f"cvt.rn.satfinite.{value.dtype}x2.f32")
        return sources[1] if len(sources) == 2 else None
    return None


def _word(emit: PtxCore, values: Sequence[Reg]) -> Reg:
    dtype = values[0].dtype
    if register_type(dtype) == "b16":
        return _pair(emit, values[0], values[1] if values[1:] else emit.constant(0, dtype), _PAIRED_DEPTH)
    if dtype in (e4m3, e5m2) and len(values) % 2 == 0:
        sources = [source for value in values if (source := _before_fp8(emit, value))]
        if len(sources) == len(values):
            return _word(emit, [fp8_pair(emit, low, high, dtype) for low, high in zip(sources[::2], sources[1::2])])
    return _joined(emit, values)


def _split(emit: PtxCore, value: Reg) -> list[Reg]:
    if value.constant is not None:
        return [emit.constant(constant_bits(value) >> shift, u32) for shift in (0, 32)]
    match emit.definition(value):
        case ("mov.b64", ([Reg() as low, Reg() as high],), _):
            return [emit.bitcast(low, u32), emit.bitcast(high, u32)]
    return emit.split(value, u32)


def _merge(emit: PtxCore, low: Reg, high: Reg, dtype: DType) -> Reg:
    if low.constant is not None and high.constant is not None:
        return emit.from_bits(constant_bits(low) % 2**32 + (constant_bits(high) << 32), dtype)
    return emit.pure("mov.b64", dtype, [low, high])


def pack(emit: PtxCore, values: Sequence[Reg]) -> list[Reg]:
    size = values[0].dtype.bytes if values else 4
    if size == 8:
        return [word for value in values for word in _split(emit, value)]
    if size == 4:
        return [emit.bitcast(value, u32) for value in values]
    return [_word(emit, values[start : start + 4 // size]) for start in range(0, len(values), 4 // size)]


def unpack(emit: PtxCore, words: Sequence[Reg], dtype: DType, count: int) -> list[Reg]:
    size = dtype.bytes
    if size == 8:
        return [_merge(emit, words[2 * index], words[2 * index + 1], dtype) for index in range(count)]
    if size == 4:
        return [emit.bitcast(words[index], dtype) for index in range(count)]
    return [element(emit, words[start // 4], start % 4, dtype) for start in range(0, count * size, size)]
