"""Turns a launch plan and a call's arguments into the driver's parameters and grid."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from tilec import numerics
from tilec.dtypes import DType
from tilec.errors import ArgumentError
from tilec.ir.host import compile_expressions
from tilec.language.specialisation import ALIGNMENT
from tilec.plan import Expr, LaunchPlan, TensorMap
from tilec.runtime.arrays import Array
from tilec.runtime.driver import Driver, Function

MAX_PROGRAMS = 2**31 - 1
MAPS_KEPT = 64  # for each parameter; allocators hand out the same few addresses again and again

Leaf = tuple[str, Any]
Leaves = Mapping[Leaf, Any]


def leaves_of(expressions: Sequence[Expr]) -> Iterator[Leaf]:
    stack, seen = list(expressions), set()
    while stack:
        expression = stack.pop()
        if id(expression) not in seen:
            seen.add(id(expression))
            stack += expression.args
            if not expression.args and expression.kind != "constant":
                yield expression.kind, expression.detail


def varies(*expressions: Expr) -> bool:
    """Whether a value can differ between two launches on arrays of the same shapes and strides."""
    return any(kind in ("address", "scalar") for kind, _ in leaves_of(expressions))


def _evaluator(expression: Expr) -> Callable[[Leaves], Any]:
    if not expression.args and expression.kind != "constant":
        leaf = expression.kind, expression.detail
        return lambda leaves: leaves[leaf]
    evaluate = compile_expressions([expression])
    return lambda leaves: evaluate(leaves)[0]


FORMATS = dict(zip("bool_ i8 u8 i16 u16 i32 u32 i64 u64 f16 f32 f64".split(), "?bBhHiIqQefd"))  # noqa: SIM905


def _packer(dtype: DType) -> Callable[[Any], bytes]:
    if dtype.name in FORMATS:
        return struct.Struct("<" + FORMATS[dtype.name]).pack
    return lambda value: numerics.to_array(value, dtype).tobytes()


def _scalar_encoder(expression: Expr) -> Callable[[Leaves], bytes]:
    pack, evaluate = _packer(expression.dtype), _evaluator(expression)
    return lambda leaves: pack(evaluate(leaves))


def _map_encoder(recipe: TensorMap, driver: Driver) -> Callable[[Leaves], bytes]:
    expressions = [recipe.address, *recipe.sizes, *recipe.strides]
    evaluate, inputs = compile_expressions(expressions), list(dict.fromkeys(leaves_of(expressions)))
    rank = len(recipe.sizes)

    @lru_cache(maxsize=MAPS_KEPT)
    def encode(*values: Any) -> bytes:
        address, *rest = map(int, evaluate(dict(zip(inputs, values))))
        sizes = tuple(max(size, 1) for size in rest[:rank])
        strides, covered = [], sizes[0] * recipe.element_bytes
        for size, stride in zip(sizes[1:], rest[rank:]):
            strides.append(stride if size > 1 else -(-covered // ALIGNMENT) * ALIGNMENT)
            covered = size * strides[-1]
        return driver.encode_tensor_map(
            recipe.element_bytes, address, sizes, tuple(strides), recipe.box, recipe.swizzle, recipe.element_type
        )

    return lambda leaves: encode(*[leaves[leaf] for leaf in inputs])


class Launcher:
    """One plan, loaded on one driver."""

    def __init__(self, plan: LaunchPlan, function: Function, driver: Driver, tensors: Mapping[str, bool]) -> None:
        self.plan, self.function, self.driver, self._tensors = plan, function, driver, tensors
        self.encoders = [
            _map_encoder(p, driver) if isinstance(p, TensorMap) else _scalar_encoder(p) for p in plan.parameters
        ]
        self._varying = [i for i, p in enumerate(plan.parameters) if isinstance(p, TensorMap) or varies(p)]
        self._clusters = _evaluator(plan.clusters) if plan.clusters else None
        self.grid_varies = plan.clusters is not None and varies(plan.clusters)

    def blocks(self, leaves: Leaves) -> int:
        plan, resident = self.plan, self.function.resident
        clusters = self._clusters(leaves) if self._clusters else resident
        if clusters * plan.cluster > MAX_PROGRAMS:  # also if persistent, since programs are counted in 32 bits
            raise ArgumentError(f"the grid of {plan.entry} has more than 2^31 - 1 programs: use larger tiles")
        return plan.cluster * max(0, min(clusters, resident) if plan.persistent else clusters)

    def prepare(self, fixed: Leaves) -> Callable[[Leaves, Sequence[Array | None], int], None]:
        """Works out all that follows from shapes and strides. The result launches, given every leaf and the stream."""
        function, tensors, submit = self.function, self._tensors, self.driver.launch
        varying = [(i, self.encoders[i]) for i in self._varying]
        template = [b"" if i in self._varying else encode(fixed) for i, encode in enumerate(self.encoders)]
        fixed_blocks = None if self.grid_varies else self.blocks(fixed)

        def launch(leaves: Leaves, arrays: Sequence[Array | None], stream: int) -> None:
            if blocks := self.blocks(leaves) if fixed_blocks is None else fixed_blocks:
                parameters = template.copy()
                for i, encode in varying:
                    parameters[i] = encode(leaves)
                submit(function, blocks, parameters, stream, tensors, arrays)

        return launch
