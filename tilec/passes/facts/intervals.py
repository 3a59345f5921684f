"""The range and a divisor of each integer function, as if it could not wrap."""

from __future__ import annotations

from collections.abc import Sequence
from math import gcd

from tilec.dtypes import DType, bool_
from tilec.passes.facts.known import Known


def anything(dtype: DType) -> Known:
    return Known(int(dtype.min), int(dtype.max))


def union(*parts: Known) -> Known:
    return Known(min(p.low for p in parts), max(p.high for p in parts), gcd(*(p.multiple for p in parts)))


def widen(guess: Known, seen: Known, dtype: DType) -> Known:
    """The guess, less each part of it that was seen not to hold."""
    low = guess.low if guess.low <= seen.low else int(dtype.min)
    return Known(low, guess.high if seen.high <= guess.high else int(dtype.max), gcd(guess.multiple, seen.multiple))


def _hull(numbers: Sequence[int], multiple: int = 1) -> Known:
    return Known(min(numbers), max(numbers), multiple)


def _quotient(a: Known, b: Known) -> Known:
    divisors = [d for d in (b.low, -1, 1, b.high) if d and b.low <= d <= b.high]
    corners = [n // d for n in (a.low, a.high) for d in divisors] + [0] * (b.low <= 0 <= b.high)
    return _hull(corners, a.multiple // abs(b.low) if b.constant and a.multiple % b.low == 0 else 1)


def _remainder(a: Known, b: Known) -> Known:
    if b.constant and a.multiple % b.low == 0:
        return Known(0, 0, 0)
    low, high = min(b.low + 1, 0), max(b.high - 1, 0)
    return Known(low, min(high, a.high) if a.low >= 0 else high, gcd(a.multiple, b.multiple))


def _lowest_bit(multiple: int) -> int:
    return multiple & -multiple


def _bitwise(kind: str, a: Known, b: Known) -> Known:
    bits = max(max(part.high, -part.low - 1).bit_length() for part in (a, b))
    low, high = 0 if min(a.low, b.low) >= 0 else -(2**bits), 2**bits - 1
    if kind != "and":
        return Known(
            max(a.low, b.low) if kind == "or" and low == 0 else low, high, _lowest_bit(a.multiple | b.multiple)
        )
    multiple = a.multiple and b.multiple and max(_lowest_bit(a.multiple), _lowest_bit(b.multiple))
    masks = [part.high for part in (a, b) if part.low >= 0]
    return Known(0, min(masks), multiple) if masks else Known(low, high, multiple)


def _logical(kind: str, args: Sequence[Known]) -> Known:
    a, b = args[0], args[-1]
    if kind == "not":
        return Known(1 - a.high, 1 - a.low)
    if kind == "xor":
        return _hull([x ^ y for x in (a.low, a.high) for y in (b.low, b.high)])
    pick = min if kind == "and" else max
    return Known(pick(a.low, b.low), pick(a.high, b.high))


def compare(kind: str, low: int, high: int) -> Known:
    """A comparison whose left side less its right lies in this range."""
    always, never = {
        "lt": (high < 0, low >= 0),
        "le": (high <= 0, low > 0),
        "gt": (low > 0, high <= 0),
        "ge": (low >= 0, high < 0),
        "eq": (low == high == 0, low > 0 or high < 0),
        "ne": (low > 0 or high < 0, low == high == 0),
    }[kind]
    return Known(int(always), int(always or not never))


def elementwise(kind: str, dtype: DType, args: Sequence[Known]) -> Known:
    a, b = args[0], args[-1]
    if kind == "select":
        return union(*args[2 - a.high : 3 - a.low])
    if dtype is bool_:
        return _logical(kind, args) if kind in ("and", "or", "xor", "not") else anything(dtype)
    both = gcd(a.multiple, b.multiple)
    shift_in_range = 0 <= b.low <= b.high < dtype.bits
    match kind:
        case "add":
            return Known(a.low + b.low, a.high + b.high, both)
        case "sub":
            return Known(a.low - b.high, a.high - b.low, both)
        case "mul":
            return _hull([x * y for x in (a.low, a.high) for y in (b.low, b.high)], a.multiple * b.multiple)
        case "neg":
            return Known(-a.high, -a.low, a.multiple)
        case "not":
            return Known(-a.high - 1, -a.low - 1)
        case "abs":
            return Known(max(a.low, -a.high, 0), max(-a.low, a.high), a.multiple)
        case "min":
            return Known(min(a.low, b.low), min(a.high, b.high), both)
        case "max":
            return Known(max(a.low, b.low), max(a.high, b.high), both)
        case "floordiv":
            return _quotient(a, b)
        case "mod":
            return _remainder(a, b)
        case "shl" if shift_in_range:
            return _hull([x << y for x in (a.low, a.high) for y in (b.low, b.high)], a.multiple << b.low)
        case "shr" if shift_in_range:
            return _quotient(a, Known(2**b.low, 2**b.high))
        case "shr":
            return Known(min(a.low, 0), max(a.high, 0))
        case "and" | "or" | "xor":
            return _bitwise(kind, a, b)
    return anything(dtype)
