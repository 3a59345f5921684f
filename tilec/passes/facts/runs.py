"""Aligned runs of consecutive or of equal values along the axes of a tile."""

from __future__ import annotations

from collections.abc import Callable
from math import gcd, prod
from typing import NamedTuple

from tilec.ir.core import Op, Value
from tilec.ir.ops import Bitcast, Broadcast, Convert, Elementwise, Load, Pad, Relayout, Reshape, Transpose
from tilec.passes.facts.known import Known

CARRIERS = (Bitcast, Broadcast, Convert, Elementwise, Load, Pad, Relayout, Reshape, Transpose)


class Runs(NamedTuple):
    """Both lengths divide the axis. `multiple` divides the first element of each contiguous run."""

    contiguous: int = 1
    equal: int = 1
    multiple: int = 1

    def divisor_every(self, length: int) -> int:
        """A divisor of the lanes whose positions are multiples of `length`."""
        return self.multiple if length % self.contiguous == 0 else gcd(self.multiple, self.contiguous, length)

    def cut(self, length: int) -> Runs:
        """The runs that are left when each must lie within an aligned `length` lanes."""
        return Runs(gcd(self.contiguous, length), gcd(self.equal, length), self.divisor_every(length))


class RunRules:
    """Derives the runs of an op's result from those of its operands."""

    def __init__(self, runs: Callable[[Value, int], Runs], known: Callable[[Value], Known]) -> None:
        self.runs, self.known = runs, known

    def derive(self, op: Op | None, axis: int) -> Runs:
        match op:
            case Broadcast(tile=tile, shape=shape):
                return self.runs(tile, axis) if tile.shape and tile.shape[axis] > 1 else Runs(equal=shape[axis])
            case Transpose(tile=tile, axes=axes):
                return self.runs(tile, axes[axis])
            case Relayout(tile=tile):
                return self.runs(tile, axis)
            case Reshape(tile=tile, shape=shape):
                for old, size in enumerate(tile.shape):
                    if size > 1 and prod(tile.shape[old + 1 :]) == prod(shape[axis + 1 :]):
                        return self.runs(tile, old).cut(shape[axis])
            case Convert(tile=tile, dtype=dtype) if tile.dtype.is_integer and dtype.is_integer:
                source = self.known(tile)
                return self._wrapped(self.runs(tile, axis), source.low, source.high, op.result)
            case Convert(tile=tile) | Bitcast(tile=tile):
                return Runs(equal=self.runs(tile, axis).equal)
            case Pad(tile=tile, live=live):
                equal = self.runs(tile, axis).equal
                return Runs(equal=gcd(equal, self.known(live).multiple) if axis == op.axis else equal)
            case Load() if axis not in op.runs and all(live is None for live in op.lives):
                places = [value for value in (*op.starts, op.mask, op.fill) if value and value.shape]
                lengths = (self.runs(value, axis).equal for value in places if value.shape[axis] > 1)
                return Runs(equal=gcd(op.shape[axis], *lengths))
            case Elementwise():
                return self._elementwise(op, axis)
        return Runs()

    def _wrapped(self, runs: Runs, low: int, high: int, result: Value) -> Runs:
        """A run whose length is a power of two, and which starts at a multiple of that, cannot wrap midway."""
        dtype = result.dtype
        if (dtype.min <= low and high <= dtype.max) or self.known(result).form:
            return runs
        length = gcd(runs.contiguous, runs.multiple, 2 ** (dtype.bits - 1))
        return Runs(length, runs.equal, gcd(runs.divisor_every(length), 2**dtype.bits))

    def _elementwise(self, op: Elementwise, axis: int) -> Runs:
        args = [self.runs(arg, axis) for arg in op.args]
        equal = gcd(*(arg.equal for arg in args))
        if not op.args[-1].dtype.is_integer or len(args) < 2:
            return Runs(equal=equal)
        a, b = args[-2:]
        left, right = map(self.known, op.args[-2:])
        kind, divisor = op.kind, right.multiple
        if kind == "shr" and right.constant is not None and 0 <= right.low < op.result.dtype.bits:
            kind, divisor = "floordiv", 2**right.low
        elif kind == "and" and right.constant is not None and right.low > 0 and right.low & (right.low + 1) == 0:
            kind, divisor = "mod", right.low + 1
        between_multiples = gcd(a.contiguous, a.multiple, b.equal, divisor)
        match kind:
            case "add" | "sub":
                length = max(gcd(a.contiguous, b.equal), gcd(a.equal, b.contiguous) if kind == "add" else 1)
                runs = Runs(length, equal, gcd(a.divisor_every(length), b.divisor_every(length)))
                low, high = (right.low, right.high) if kind == "add" else (-right.high, -right.low)
                return self._wrapped(runs, left.low + low, left.high + high, op.result)
            case "select":
                length = gcd(args[0].equal, a.contiguous, b.contiguous)
                return Runs(length, equal, gcd(a.divisor_every(length), b.divisor_every(length)))
            case "mod" if right.low > 0:
                return Runs(between_multiples, equal, gcd(a.divisor_every(between_multiples), divisor))
            case "floordiv" if right.low >= 0:
                return Runs(equal=max(equal, between_multiples))
            case "lt" | "ge":
                return Runs(equal=max(equal, between_multiples))
            case "gt" | "le":
                return Runs(equal=max(equal, gcd(b.contiguous, b.multiple, a.equal, left.multiple)))
        return Runs(equal=equal)
