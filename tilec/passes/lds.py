"""How tiles reach AMD's LDS: straight from memory, or through registers, which can also turn them."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod

from tilec.ir.core import Op, Value
from tilec.ir.ops import Bitcast, Convert, Elementwise, Load, Pad, Stage
from tilec.layouts.layout import Layout, build, primes
from tilec.passes.places import VECTOR_BYTES, inner_axis, tensor_type
from tilec.targets.target import Target

_TURNED = 4  # rows that one thread loads, so that it writes runs of as many elements


def loads_straight(load: Load, users: list[Op], target: Target) -> bool:
    """Whether a load can be a copy into a ring. The instruction moves whole vectors, at 32-bit offsets."""
    if not target.loads_to_shared or len(users) != 1 or not isinstance(stage := users[0], Stage):
        return False
    whole = load.vector * load.result.dtype.bytes == VECTOR_BYTES
    return whole and stage.type.inner == inner_axis(load) and not tensor_type(load).sprawling


def turning_layouts(ops: list[Op], target: Target, warps: int) -> Iterator[tuple[Value, Layout]]:
    """For loaded tiles that lie the other way in LDS: a small block to each thread, so both accesses are wide."""
    for stage in ops if target.vendor == "amd" else ():
        if isinstance(stage, Stage) and (load := _source(stage.tile)) and inner_axis(load) == 1 - stage.type.inner:
            yield stage.tile, _turning(load.shape, stage.type.inner, load.vector, target.lanes, warps)


def _source(tile: Value) -> Load | None:
    while isinstance(made := tile.producer, Elementwise | Convert | Bitcast | Pad):
        tile = next((value for value in made.operands if isinstance(value.producer, Load)), made.operands[0])
    return made if isinstance(made, Load) and len(made.shape) == 2 else None


def _turning(shape: tuple[int, ...], down: int, vector: int, lanes: int, warps: int) -> Layout:
    along, left = 1 - down, list(shape)
    while vector > 1 and vector * _TURNED * lanes * warps > prod(shape):
        vector //= 2
    factors: list[tuple[str, int, int | None]] = []

    def give(name: str, radix: int, *axes: int) -> None:
        axis = max((axis for axis in axes if left[axis] > 1), key=lambda axis: left[axis] % radix == 0, default=None)
        if axis is not None:
            left[axis] = -(-left[axis] // radix)
        factors.extend([(name, radix, axis)] * (axis is not None or name != "reg"))

    give("reg", vector, along)
    give("reg", _TURNED, down)
    for index, radix in enumerate(primes(lanes)):
        give("lane", radix, *((down, along) if index in (2, 3) else (along, down)))
    for radix in primes(warps):
        give("warp", radix, down, along)
    return build(2, [*factors, ("reg", left[along], along), ("reg", left[down], down)])
