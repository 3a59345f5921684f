"""Reduce and Fold: in registers, then by shuffles, then through shared memory if warps split the axis."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import reduce

from tilec.backends.emitter import Emitter, Reg
from tilec.backends.frame import Frame, lowers
from tilec.backends.lanes.indices import choose, digit_is, lies_in, never
from tilec.backends.lanes.movement import follow
from tilec.dtypes import DType, bool_, f64
from tilec.ir.core import Value
from tilec.ir.ops import Fold, Reduce
from tilec.layouts.collectives import InThread, Moved, OverLanes
from tilec.layouts.routes import Route
from tilec.passes.scratch import commutes, layout_of, levels_of

Item = Sequence[Reg]  # one element of each of the op's tiles
Combine = Callable[[Item, Item], Item]

_CHAINS = 4


@lowers(Reduce)
def lower_reduce(frame: Frame, op: Reduce) -> None:
    emit, dtype = frame.emit, op.tile.dtype
    kind = {"min": "and", "max": "or"}.get(op.kind, op.kind) if dtype is bool_ else op.kind
    identity = emit.constant(_identity(kind, dtype), dtype)
    _reduce(frame, op, [op.tile], [identity], lambda left, right: [emit.apply(kind, *left, *right)])


@lowers(Fold)
def lower_fold(frame: Frame, op: Fold) -> None:
    identity = [frame.scalar(value) for value in op.identity]
    _reduce(frame, op, op.tiles, identity, lambda left, right: frame.call(op.body, [*left, *right]))


def _identity(kind: str, dtype: DType) -> int | float:
    if dtype.is_float:
        return {"add": -0.0, "min": math.inf, "max": -math.inf}[kind]
    return {"min": dtype.max, "max": dtype.min, "and": -1 if dtype.min else dtype.max}.get(kind, 0)


def _reduce(frame: Frame, op: Reduce | Fold, tiles: Sequence[Value], identity: Item, combine: Combine) -> None:
    emit, layout = frame.emit, layout_of(tiles[0])
    along = layout.coordinates("reg")[:, op.axis].tolist()
    live = lies_in(frame, layout, op.axis, along, range(tiles[0].shape[op.axis]))
    items: list[Item] = [
        identity if never(alive) else choose(emit, alive, item, identity)
        for alive, item in zip(live, zip(*(frame[tile] for tile in tiles), strict=True), strict=True)
    ]
    # Two lanes that add each other's values agree, unless the assembler fuses each one's own product into the sum,
    # or the sum keeps its first NaN's payload, as in f64. Then both must compute the very same expression.
    fusable = any(tile.dtype.is_float for tile in tiles) and not (isinstance(op, Reduce) and op.kind != "add")
    symmetric = commutes(op) and all(tile.dtype is not f64 for tile in tiles)
    for level in levels_of(op).levels:
        match level:
            case InThread(groups=groups):
                runs = [[items[i] for i in group if items[i] is not identity] or [identity] for group in groups]
                fusable = fusable and any(len(run) == 1 and run[0] is not identity for run in runs)
                if isinstance(op, Reduce) and op.kind == "add":
                    runs = [_fewer_terms(emit, run) for run in runs]
                items = [_chained(run, min(_CHAINS, max(2 * _CHAINS // len(runs), 1)), combine) for run in runs]
            case OverLanes(bit=bit):
                is_right = None if symmetric and not fusable else digit_is(emit, bit, 1)
                others = [[emit.shuffle_xor(value, bit.unit) for value in item] for item in items]
                items = [meet(emit, *pair, is_right, combine) for pair in zip(items, others, strict=True)]
                fusable = False
            case Moved(there=route):
                items = move_items(frame, route, items)
    for result, registers in zip(op.results, zip(*items, strict=True), strict=True):
        frame[result] = registers


def _fewer_terms(emit: Emitter, run: list[Item]) -> list[Item]:
    """A lone item may be the identity, which later levels know by its object."""
    return run if len(run) == 1 else [(term,) for term in emit.partial_sums([item[0] for item in run])]


def _chained(items: Sequence[Item], chains: int, combine: Combine) -> Item:
    """Combines items in order, as a few chains that do not wait for each other."""
    if chains == 1 or len(items) < 4:
        return reduce(combine, items)
    half = len(items) // 2
    return combine(_chained(items[:half], chains // 2, combine), _chained(items[half:], chains // 2, combine))


def meet(emit: Emitter, own: Item, other: Item, is_right: Reg | None, combine: Combine) -> Item:
    """Combines this lane's item with its partner's, in any order if `is_right` is None."""
    if is_right is None:
        return combine(own, other)
    return combine(choose(emit, is_right, other, own), choose(emit, is_right, own, other))


def move_items(frame: Frame, route: Route, items: Sequence[Item]) -> list[Item]:
    return list(zip(*follow(frame, route, list(zip(*items, strict=True))), strict=True))
