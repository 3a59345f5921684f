"""Computes `a @ b` as `(b.T @ a.T).T`, where the tensor cores would rather have `b` on the left.

Only the left operand can come from registers, and only the right one can be as narrow as 8.
"""

from __future__ import annotations

from collections.abc import Sequence

from tilec.ir.builder import Builder
from tilec.ir.core import Block, Kernel, Op, Value
from tilec.ir.ops import Dot, For, Load, Pad, Transpose
from tilec.ir.rewriting import rewrite
from tilec.ir.types import TileType
from tilec.passes.dependence import spread
from tilec.passes.simplify import remove_dead
from tilec.targets.fragments import GROUP_ROWS, WARP_ROWS


def swap_operands(kernel: Kernel) -> None:
    """Products may share accumulators, so all turn or none does.

    Those that feed or follow another turn only if all are thin, since what links them must then cross shared memory.
    """
    homes = {op: block for block in _blocks(kernel.body) for op in block.ops}
    dots = [op for op in homes if isinstance(op, Dot) and op.unit != "fma"]
    gains = {dot: _gain(dot, homes) for dot in dots}
    if max(gains.values(), default=0) <= 0:
        return
    reaches = {dot: spread(kernel.body, [dot.result]) for dot in dots}
    links = [(first, second) for first in dots for second in dots if reaches[first] & {second.a, second.b}]
    thin = all(map(_is_thin, dots))
    free = [dot for dot in dots if thin or not any(dot in link for link in links)]
    if not (thin and links) and (not any(gains[dot] > 0 for dot in free) or any(gains[dot] < 0 for dot in free)):
        return
    turned: set[Value] = set()

    def rule(op: Op, build: Builder) -> Value | Sequence[Value] | None:
        if isinstance(op, Dot) and op in free:
            total = op.accumulator and _transposed(build, op.accumulator)
            product = build(Dot(_transposed(build, op.b), _transposed(build, op.a), total, op.unit, swapped=True))
            turned.add(product)
            return _transposed(build, product)
        return _carry_turned(build, op, turned) if isinstance(op, For) else _cancel(op, build)

    rewrite(kernel.body, rule)
    remove_dead(kernel)


def _blocks(block: Block) -> list[Block]:
    return [block, *(inner for op in block.walk() for inner in op.blocks)]


def _rows(dot: Dot) -> int:
    return GROUP_ROWS if dot.unit == "wgmma" else WARP_ROWS


def _is_thin(dot: Dot) -> bool:
    """Whether it fills at most half of an instruction's rows, and would fill them all if it were swapped."""
    return 2 * dot.sizes[0] <= _rows(dot) <= dot.sizes[1]


def _gain(dot: Dot, homes: dict[Op, Block]) -> int:
    """1 if the product is better swapped, -1 if it is worse, and 0 if it is much the same."""

    def computed(tile: Value) -> bool:
        while isinstance(tile.producer, Transpose):
            tile = tile.producer.tile
        made = tile.producer
        return made is not None and not isinstance(made, Load) and homes[made] is homes[dot]

    m, n, _ = dot.sizes
    if n < _rows(dot):
        return -1
    if computed(dot.a):
        return 1 if computed(dot.b) and n > m else -1
    return int(computed(dot.b) or _is_thin(dot))


def _transposed(build: Builder, tile: Value) -> Value:
    match op := tile.producer:
        case Transpose(axes=(1, 0)):
            return op.tile
        case Pad(tile=Value(producer=Transpose(axes=(1, 0)))):
            return build(Pad(_transposed(build, op.tile), 1 - op.axis, op.live, op.value))
    return build(Transpose(tile, (1, 0)))


def _cancel(op: Op, build: Builder) -> Value | None:
    match op:
        case Transpose(axes=(1, 0), tile=Value(producer=Transpose(axes=(1, 0), tile=source))):
            return source
    return None


def _carry_turned(build: Builder, loop: For, turned: set[Value]) -> Sequence[Value] | None:
    """A loop carries a swapped product's accumulator as the product holds it, so that each trip chains to the last."""
    body, initial, before = loop.body, list(loop.initial), Builder([], loop.location)
    chosen = [i for i, v in enumerate(body.yields) if isinstance(v.producer, Transpose) and v.producer.tile in turned]
    if not chosen:
        return None
    renamed = {}
    for i in chosen:
        old = body.args[1 + i]
        body.args[1 + i] = Value(TileType(old.shape[::-1], old.dtype))
        renamed[old] = _transposed(before, body.args[1 + i])
        initial[i], body.yields[i] = _transposed(build, initial[i]), _transposed(before, body.yields[i])
    body.ops = before.ops + body.ops
    rewrite(body, _cancel, renamed)
    results = build.add(For(loop.count, tuple(initial), body)).results
    turned.update(results[i] for i in chosen)
    return [_transposed(build, result) if i in chosen else result for i, result in enumerate(results)]
