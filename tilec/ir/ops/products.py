"""Matrix products."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import field

import numpy as np

from tilec import numerics
from tilec.dtypes import DType, e2m1, e8m0, f32, f64, i32, u32
from tilec.ir.core import Effect, Op, Value, op
from tilec.ir.types import PendingType, TileType, Type

BLOCK, CODES_IN_WORD = 32, 8


def accumulator_type(dtype: DType) -> DType:
    return i32 if dtype.is_integer else f64 if dtype is f64 else f32


@op()
class Dot(Op):
    """`accumulator + a @ b`, or `a @ b` alone.

    Once instructions are picked, `unit` is "wgmma", "mma", "mfma" or "fma", and an operand may be a shared tile, which
    is read transposed if its flag says so.
    """

    a: Value
    b: Value
    accumulator: Value | None = None
    unit: str = ""
    a_transposed: bool = False
    b_transposed: bool = False
    down: int = 1  # for "mma" and "mfma", the warps that share its rows; the rest share its columns
    short_runs: bool = False  # for "mfma": lanes take K in the runs in which a product leaves its result
    swapped: bool = False  # the kernel asked for its transpose
    slice_steps: int = 0  # if not 0, it starts on each run of this many K steps as soon as that part of `a` is made

    @property
    def sizes(self) -> tuple[int, int, int]:
        """M, N and K."""
        return self.a.shape[self.a_transposed], self.b.shape[not self.b_transposed], self.b.shape[self.b_transposed]

    def result_types(self) -> Sequence[Type]:
        return [TileType(self.sizes[:2], accumulator_type(self.a.dtype))]

    def evaluate(self, a: np.ndarray, b: np.ndarray, accumulator: np.ndarray | None = None) -> np.ndarray:
        total = self.result.dtype
        # NumPy's integer product is slow, and sums of products of bytes are exact in f64.
        work = f64 if total is i32 and max(self.a.dtype.bits, self.b.dtype.bits) <= 8 else total
        a, b = numerics.convert(a, self.a.dtype, work), numerics.convert(b, self.b.dtype, work)
        product = (a.T if self.a_transposed else a) @ (b.T if self.b_transposed else b)
        if work is not total:
            product = product.astype(np.int64).astype(np.int32)
        return product if accumulator is None else accumulator + product


@op()
class ScaledDot(Dot):
    """`accumulator + a @ b`, where each run of `BLOCK` codes along K is multiplied by its e8m0 scale.

    The scales are [M, K / BLOCK] and [N, K / BLOCK]. An operand is FP8, or u32 words of e2m1 codes, lowest first.
    """

    a_scales: Value = field(kw_only=True)
    b_scales: Value = field(kw_only=True)

    def result_types(self) -> Sequence[Type]:
        return [TileType(self.sizes[:2], f32)]

    def evaluate(self, *operands: np.ndarray) -> np.ndarray:  # type: ignore[override]
        a, b, accumulator, a_scales, b_scales = operands
        left = _scaled(a.T if self.a_transposed else a, self.a.dtype, a_scales)
        right = _scaled(b if self.b_transposed else b.T, self.b.dtype, b_scales)
        return accumulator + (left @ right.T).astype(np.float32)


def _scaled(codes: np.ndarray, dtype: DType, scales: np.ndarray) -> np.ndarray:
    if dtype is u32:
        nibbles = codes[:, :, None] >> np.arange(0, 32, 4, dtype=np.uint32) & 15
        codes, dtype = nibbles.reshape(len(codes), -1).astype(np.uint8), e2m1
    return numerics.convert(codes, dtype, f64) * numerics.convert(scales, e8m0, f64).repeat(BLOCK, 1)


@op(Effect.ORDERED)
class Issue(Dot):
    """Starts a product. Products run and retire in the order of issue; the accumulator may itself be in flight.

    It reads its operands until it retires.
    """

    alone: bool = False  # it is never in flight with another, so all such share registers, from trip to trip too

    def result_types(self) -> Sequence[Type]:
        return [PendingType(self.sizes[:2], accumulator_type(self.a.dtype))]


@op(Effect.ORDERED)
class Wait(Op):
    """Retires all but the latest `in_flight` issues, and gives the values of `products`, which are among them."""

    products: tuple[Value, ...]
    in_flight: int = 0
    pinned: bool = False  # the work before it is meant to run under the products, so it must not move up

    def result_types(self) -> Sequence[Type]:
        return [TileType(product.shape, product.dtype) for product in self.products]
