"""A kernel's arguments, and the conditions on them."""

from __future__ import annotations

from collections.abc import Sequence

from tilec.dtypes import DType, i64
from tilec.ir.core import Effect, Op, Value, op
from tilec.ir.types import TensorType, TileType, Type


@op()
class Dim(Op):
    """A run-time size: from 0 to `limit`, and a multiple of `multiple`."""

    name: str
    limit: int = 2**63 - 1
    multiple: int = 1

    def result_types(self) -> Sequence[Type]:
        return [TileType((), i64)]


@op()
class Scalar(Op):
    """A run-time scalar argument."""

    name: str
    dtype: DType

    def result_types(self) -> Sequence[Type]:
        return [TileType((), self.dtype)]


@op()
class Tensor(Op):
    """A tensor argument, with an integer scalar for the size of each axis."""

    name: str
    type: TensorType
    sizes: tuple[Value, ...]

    def result_types(self) -> Sequence[Type]:
        return [self.type]


@op()
class Processors(Op):
    """The device's count of SMs or CUs."""

    def result_types(self) -> Sequence[Type]:
        return [TileType((), i64)]


@op(Effect.ORDERED)
class Require(Op):
    """A condition that the host has checked before the launch."""

    condition: Value
    text: str
