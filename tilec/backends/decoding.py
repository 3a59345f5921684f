"""Lowers `Decode`. Both halves of a word are decoded at once, and a chip with paired instructions keeps them so."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tilec.backends.emitter import Emitter, Reg
from tilec.backends.frame import lowers
from tilec.backends.kernel_frame import KernelFrame, layout_of
from tilec.backends.shared_tiles import Coordinates, register_coordinates
from tilec.dtypes import BY_NAME
from tilec.formats.streams import pieces
from tilec.formats.units import COLUMNS, HALF_BITS, HALVES, LANES, PAIRS, QUARTERS, ROWS
from tilec.ir.ops import Convert, Decode

_BOTH = 1 + (1 << HALF_BITS)  # a pattern times this is in both halves of a word
_SIGN = HALF_BITS - 1


@lowers(Decode)
def _decode(frame: KernelFrame, op: Decode) -> None:
    emit, stored, dtype = frame.emit, op.stored, op.dtype
    words, zeros = frame.elements(op.words), frame.elements(op.zero) if op.zero else {}
    held = register_coordinates(layout_of(op.result))
    decode = _codes if dtype is stored else _floats if stored.is_float else _integers
    found: dict[Coordinates, Reg] = {}
    for row, column in held:
        unit, within = divmod(column, COLUMNS)
        if within >= QUARTERS * HALVES or within % HALVES:
            continue
        first = unit * stored.bits * LANES + row % ROWS * QUARTERS + within // HALVES
        stream = _Stream(emit, [words[row // ROWS, first + word * LANES] for word in range(stored.bits)])
        for pair, (halves, excess) in enumerate(decode(stream, op)):
            for half, value in enumerate(halves):
                at = row, column + pair * QUARTERS * HALVES + half
                if zeros:
                    value = emit.apply("sub", value, emit.apply("add", zeros[at], excess) if excess else zeros[at])
                elif excess:
                    value = emit.apply("sub", value, excess)
                found[at] = value
    values = [found[at] for at in held]
    if dtype is not stored and any(isinstance(user, Convert) for user in frame.users[op.result]):
        values = emit.unpack(emit.pack(values), dtype, len(values))  # nothing later would pair the arithmetic
    frame[op.result] = values


class _Stream:
    """One lane's words of a unit."""

    def __init__(self, emit: Emitter, words: Sequence[Reg]) -> None:
        self.emit, self.words, self.bits = emit, words, len(words)

    def _shifted(self, word: int, up: int) -> Reg:
        return self.emit.apply("shl" if up > 0 else "shr", self.words[word], abs(up))

    def placed(self, pair: int, bit: int) -> Reg:
        """A word that has a pair's codes from this bit of each half, and anything elsewhere."""
        first, *rest = pieces(pair, self.bits, HALF_BITS)
        word = self._shifted(first.word, bit - first.shift)
        for piece in rest:
            high = self._shifted(piece.word, bit + piece.low)
            word = self.emit.masked_xor(self.emit.apply("xor", word, high), _field(bit, piece.low), high)
        return word

    def cheapest_bits(self, lowest: int, highest: int) -> Iterator[int]:
        """For each pair, a bit in this range at which it shares its shift with the pair before, if it can."""
        word, dropped = 0, 0
        for pair in range(PAIRS):
            first = pieces(pair, self.bits, HALF_BITS)[0]
            word, dropped = first.word, dropped if first.word == word else 0
            dropped = dropped if lowest <= first.shift - dropped <= highest else first.shift - lowest
            yield first.shift - dropped


def _field(bit: int, width: int) -> int:
    return (2**width - 1 << bit) * _BOTH


# Each decoder gives, for each pair, its two values and the amount by which they are too large.
Pairs = Iterator[tuple[list[Reg], int]]


def _codes(stream: _Stream, op: Decode) -> Pairs:
    emit, stored, unsigned = stream.emit, op.stored, BY_NAME[f"u{op.stored.bits}"]
    for pair, bit in enumerate(stream.cheapest_bits(0, HALF_BITS - stored.bits)):
        lowered = (emit.apply("shr", stream.placed(pair, bit), bit + half * HALF_BITS) for half in range(HALVES))
        yield [emit.bitcast(emit.convert(word, unsigned), stored) for word in lowered], 0


def _integers(stream: _Stream, op: Decode) -> Pairs:
    """A code becomes the mantissa of a power of two, at the place where a unit is worth one."""
    emit, stored, dtype = stream.emit, op.stored, op.dtype
    mantissa, top, signed = dtype.mantissa_bits, 2 ** (stored.bits - 1), stored.kind == "signed"
    for pair, bit in enumerate(stream.cheapest_bits(int(op.halves), max(mantissa - stored.bits, 0))):
        word, power = stream.placed(pair, bit), (dtype.bias + mantissa - bit << mantissa) * _BOTH
        if stored.bits <= mantissa:
            biased = emit.masked_xor(word, _field(bit, stored.bits), power | _field(bit + stored.bits - 1, signed))
            yield emit.unpack([biased], dtype, HALVES), 2 ** (mantissa - bit) + top * signed
            continue
        # The top bit has no room there, so it doubles the power that is taken away.
        biased = emit.masked_xor(word, _field(0, mantissa), power)
        taken = emit.masked_xor(word, _field(mantissa, 1), power | _field(mantissa, not signed))
        halves = zip(*(emit.unpack([each], dtype, HALVES) for each in (biased, taken)))
        yield [emit.apply("sub", a, b) for a, b in halves], 0 if signed else -top


def _floats(stream: _Stream, op: Decode) -> Pairs:
    """The fields go to the low ends of the wider ones, and a multiplication makes up for the biases."""
    emit, stored, dtype = stream.emit, op.stored, op.dtype
    size, bit = stored.bits - 1, dtype.mantissa_bits - stored.mantissa_bits
    for pair in range(PAIRS):
        word = emit.apply("and", stream.placed(pair, bit), _field(bit, size))
        if stored.specials == "nan":  # Only NaN carries out when one is added, and the carry fills the exponent.
            carry = emit.apply("and", emit.apply("add", word, _field(bit, 1)), _field(bit + size, 1))
            word = emit.apply("add", word, emit.apply("mul", carry, 2 ** (_SIGN - bit - size) - 1))
        word = emit.masked_xor(stream.placed(pair, _SIGN - size), _field(_SIGN, 1), word)
        scale = 2.0 ** (dtype.bias - stored.bias)
        yield [emit.apply("mul", half, scale) for half in emit.unpack([word], dtype, HALVES)], 0
