"""Appends ops to blocks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from tilec.dtypes import DType
from tilec.errors import UNKNOWN, Location
from tilec.ir.core import Block, Op, Value
from tilec.ir.ops import Broadcast, Constant, Convert, Elementwise
from tilec.ir.types import Type

AnyOp = TypeVar("AnyOp", bound=Op)


class Builder:
    """Appends to `ops`, giving each new op the current `location`."""

    def __init__(self, ops: list[Op], location: Location = UNKNOWN) -> None:
        self.ops, self.location = ops, location

    def add(self, op: AnyOp) -> AnyOp:
        if op.location is UNKNOWN:
            op.location = self.location
        self.ops.append(op)
        return op

    def __call__(self, op: Op) -> Value:
        """Appends an op with one result, and gives that."""
        return self.add(op).result

    @contextmanager
    def block(self, types: Sequence[Type] = ()) -> Iterator[Block]:
        """Builds into a new block with arguments of these types."""
        block, outer = Block([Value(type_) for type_ in types]), self.ops
        self.ops = block.ops
        try:
            yield block
        finally:
            self.ops = outer

    def constant(self, value: int | float | bool, dtype: DType, shape: tuple[int, ...] = ()) -> Value:
        return self.broadcast(self(Constant(value, dtype)), shape)

    def broadcast(self, value: Value, shape: tuple[int, ...]) -> Value:
        return value if value.shape == shape else self(Broadcast(value, shape))

    def convert(self, value: Value, dtype: DType) -> Value:
        return value if value.dtype is dtype else self(Convert(value, dtype))

    def apply(self, kind: str, *args: Value | int | float) -> Value:
        """An elementwise op. Python numbers take the type and shape of the last value."""
        like = [arg for arg in args if isinstance(arg, Value)][-1]
        values = (arg if isinstance(arg, Value) else self.constant(arg, like.dtype, like.shape) for arg in args)
        return self(Elementwise(kind, tuple(values)))
