"""Little-endian bit streams. `pieces` is the one plan that every packer and decoder follows."""

from __future__ import annotations

from math import gcd
from typing import NamedTuple

import numpy as np

from tilec.dtypes import DType


class Piece(NamedTuple):
    """`width` bits of a code, from its bit `low`, lie in a word from its bit `shift`."""

    word: int
    shift: int
    low: int
    width: int


def pieces(index: int, bits: int, word_bits: int) -> list[Piece]:
    """Where one code of a stream lies: in one word, or across two."""
    word, shift = divmod(index * bits, word_bits)
    first = min(bits, word_bits - shift)
    return [Piece(word, shift, 0, first), Piece(word + 1, 0, first, bits - first)][: 1 + (first < bits)]


def period(bits: int, word_bits: int) -> tuple[int, int]:
    """The fewest codes that fill whole words, and those words."""
    return word_bits // gcd(bits, word_bits), bits // gcd(bits, word_bits)


def words_for(length: int, bits: int, word_bits: int) -> int:
    return -(-length * bits // word_bits)


def _in_periods(rows: np.ndarray, periods: int, size: int) -> np.ndarray:
    """The last axis as [periods, size], cut short or filled with zeros."""
    rows = rows[..., : periods * size]
    if spare := periods * size - rows.shape[-1]:
        rows = np.pad(rows, [(0, 0)] * (rows.ndim - 1) + [(0, spare)])
    return rows.reshape(*rows.shape[:-1], periods, size)


def pack_bytes(codes: np.ndarray, bits: int) -> np.ndarray:
    """Each row of codes as a stream of bytes, whose spare bits are zero. Only a code's low `bits` count."""
    (run, size), length = period(bits, 8), codes.shape[-1]
    periods = -(-length // run)
    runs = _in_periods(codes.astype(np.uint8) & (2**bits - 1), periods, run)
    stream = np.zeros((*runs.shape[:-1], size), np.uint8)
    for index in range(run):
        for piece in pieces(index, bits, 8):
            stream[..., piece.word] |= runs[..., index] >> piece.low << piece.shift
    return stream.reshape(*codes.shape[:-1], periods * size)[..., : words_for(length, bits, 8)]


def unpack_bytes(stream: np.ndarray, bits: int, length: int) -> np.ndarray:
    """The first `length` codes of each row of bytes."""
    run, size = period(bits, 8)
    periods = -(-length // run)
    runs = _in_periods(stream, periods, size)
    codes = np.zeros((*runs.shape[:-1], run), np.uint8)
    for index in range(run):
        for piece in pieces(index, bits, 8):
            codes[..., index] |= (runs[..., piece.word] >> piece.shift & (2**piece.width - 1)) << piece.low
    return codes.reshape(*stream.shape[:-1], periods * run)[..., :length]


def as_elements(codes: np.ndarray, dtype: DType) -> np.ndarray:
    """Codes in their type's carrier, where a signed integer is extended by its sign."""
    if dtype.kind != "signed":
        return codes.view(dtype.carrier)
    return (codes << 8 - dtype.bits).view(np.int8) >> 8 - dtype.bits
