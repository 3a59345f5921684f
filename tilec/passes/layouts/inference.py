"""Chooses a layout for each class of tiles that should agree: from products first, then from accesses."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from functools import partial
from math import prod

from tilec.formats.units import codes_layout, words_layout
from tilec.ir.core import Block, Kernel, Op, Value
from tilec.ir.ops import Access, Concat, Decode, Dot, For, Load, Read, Reduce, Reshape, ScaledDot, Slice, Stage, While
from tilec.ir.types import SharedType
from tilec.layouts import moves
from tilec.layouts.axes import Holder, assemble, by_axis, replicas, span
from tilec.layouts.layout import Layout, primes, project
from tilec.layouts.spread import coalesced
from tilec.passes.context import Context, RoomError
from tilec.passes.layouts import rules
from tilec.passes.layouts.views import only_adds_axes
from tilec.passes.lds import turning_layouts
from tilec.passes.places import inner_axis
from tilec.passes.products import scale_layouts
from tilec.passes.tallies import tally_layouts

MOST_ELEMENTS = 512  # of one tile in one thread: twice its registers
_SHORT = 32  # elements of one tile in one thread
Derive = Callable[[Layout], Layout | None]


def infer_layouts(kernel: Kernel, context: Context) -> None:
    ops = [op for _, op in sorted(_with_depth(kernel.body, 0), key=lambda found: -found[0])]
    classes = _Classes(ops)
    lanes, warps = context.target.lanes, kernel.warps
    dots = [op for op in ops if isinstance(op, Dot)]
    classes.settle(list(tally_layouts(kernel, lanes)))
    classes.settle([(dot.result, rules.product_layout(dot, lanes, warps)) for dot in dots])
    classes.settle([(dot.a, rules.left_layout(dot, warps)) for dot in dots if rules.is_tile(dot.a)])
    for op in ops:
        if isinstance(op, Decode):
            own = codes_layout(op.result.shape, lanes, warps)
            classes.settle([(op.result, own)])
            if words := words_layout(own, op.stored.bits):
                classes.settle([(op.words, words)])
    for dot in (dot for dot in dots if isinstance(dot, ScaledDot)):
        classes.settle(list(zip((dot.a_scales, dot.b_scales), scale_layouts(dot, warps))))
    classes.settle(list(turning_layouts(ops, context.target, warps)))
    for op in ops:
        if isinstance(op, Reduce) and (reduced := classes.layouts.get(classes.find(op.result))):
            classes.settle([(op.tile, layout) for layout in _among_replicas(op, reduced)])
    hints: dict[Value, list[tuple[int, int, int]]] = defaultdict(list)
    for op in ops:
        for tile, hint in _hints(op):
            hints[classes.find(tile)].append(hint)
    values = [(op, tile) for op in ops for tile in rules.tiles([*op.results, *(a for b in op.blocks for a in b.args)])]
    for _, tile in sorted(values, key=lambda found: (-prod(found[1].shape), classes.find(found[1]) not in hints)):
        if (root := classes.find(tile)) not in classes.layouts:
            classes.settle([(tile, _default(tile, hints.get(root, []), lanes, warps))])
    for op, tile in values:
        tile.layout = classes.layouts[classes.find(tile)]
        if tile.layout.count("reg") > MOST_ELEMENTS:
            cause = f"a tile of shape {tile.shape} does not fit the registers of {warps} warps"
            remedy = "Use smaller tiles" + ", or pin more warps" * (warps * lanes < 1024)
            raise RoomError(cause, op.location, f"{remedy}: at most {MOST_ELEMENTS} elements a thread.")


def _among_replicas(op: Reduce, reduced: Layout) -> Iterator[Layout]:
    """For short rows that are loaded only to be reduced: the lanes that want the same result share its row."""
    load = op.tile.producer
    if isinstance(load, Load) and len(load.shape) == 2 and inner_axis(load) == op.axis:
        length, sharing = load.shape[op.axis], replicas(reduced, "lane")
        if length % (load.vector * span(sharing)) == 0:
            low, high = primes(load.vector), primes(length // (load.vector * span(sharing)))
            along = [*(Holder("reg", 0, r) for r in low), *sharing, *(Holder("reg", _SHORT, r) for r in high)]
            (kept,) = by_axis(reduced)
            layout = assemble([kept, along] if op.axis else [along, kept], reduced)
            if sharing and layout.count("reg") <= _SHORT:
                yield layout


def _with_depth(block: Block, depth: int) -> Iterator[tuple[int, Op]]:
    for op in block.ops:
        yield depth, op
        for inner in op.blocks:
            yield from _with_depth(inner, depth + isinstance(op, For | While))


def access_hint(access: Access) -> tuple[int, int, int]:
    """The axis, vector length and element size that suit an access."""
    inner = inner_axis(access)
    return len(access.shape) - 1 if inner is None else inner, access.vector, access.tensor.dtype.bytes


def _hints(op: Op) -> Iterator[tuple[Value, tuple[int, int, int]]]:
    if isinstance(op, Access) and (place := rules.place_of(op)):
        yield place, access_hint(op)
    elif isinstance(op, Read):
        assert isinstance(op.shared.type, SharedType)
        yield op.result, (op.shared.type.inner, 16 // op.result.dtype.bytes, op.result.dtype.bytes)
    elif isinstance(op, Stage):
        yield op.tile, (op.type.inner, 1, op.tile.dtype.bytes)


def _default(tile: Value, hints: list[tuple[int, int, int]], lanes: int, warps: int) -> Layout:
    inner, vector, itemsize = max(hints, key=lambda hint: hint[1], default=(len(tile.shape) - 1, 1, 4))
    widest = max((hint[2] for hint in hints), default=itemsize)
    return for_access(tile.shape, (inner, min(vector, 32 // widest), itemsize), lanes, warps)


def for_access(shape: tuple[int, ...], hint: tuple[int, int, int], lanes: int, warps: int) -> Layout:
    """A coalesced layout whose vectors are not so long that threads stand idle."""
    inner, vector, itemsize = hint
    while vector > 1 and (vector * lanes * warps >= 2 * prod(shape) or vector > shape[inner]):
        vector //= 2
    return coalesced(shape, inner, vector, itemsize, lanes, warps)


class _Classes:
    """Sets of tiles with one layout, and the ops by which one set's layout suggests another's."""

    def __init__(self, ops: list[Op]) -> None:
        self.parents: dict[Value, Value] = {}
        self.layouts: dict[Value, Layout] = {}
        self.edges: dict[Value, list[tuple[Value, Derive]]] = defaultdict(list)
        for op in ops:
            for values in rules.alike(op):
                for value in values[1:]:
                    self.parents[self.find(value)] = self.find(values[0])
        for op in ops:
            for source, target, derive in _suggestions(op):
                self.edges[self.find(source)].append((target, derive))

    def find(self, value: Value) -> Value:
        while (parent := self.parents.get(value, value)) is not value:
            self.parents[value] = value = self.parents.get(parent, parent)
        return value

    def settle(self, seeds: list[tuple[Value, Layout]]) -> None:
        """Gives layouts to the classes that have none, and spreads them. The nearest suggestion wins."""
        work = deque(seeds)
        while work:
            tile, layout = work.popleft()
            if (root := self.find(tile)) not in self.layouts:
                self.layouts[root] = layout
                for target, derive in self.edges[root]:
                    if self.find(target) not in self.layouts and (derived := derive(layout)):
                        work.append((target, derived))


def _suggestions(op: Op) -> Iterator[tuple[Value, Value, Derive]]:
    operands, results = rules.tiles(op.operands), rules.tiles(op.results)
    if isinstance(op, Access):
        if place := rules.place_of(op):
            yield from ((place, tile, partial(project, shape=tile.shape)) for tile in rules.place_operands(op))
    elif not operands or not results:
        return
    elif isinstance(op, Reshape) and not only_adds_axes(op):
        yield op.tile, op.result, partial(moves.reshaped, old_shape=op.tile.shape, new_shape=op.shape)
        yield op.result, op.tile, partial(moves.reshaped, old_shape=op.shape, new_shape=op.tile.shape)
    elif isinstance(op, Slice):
        yield (
            op.tile,
            op.result,
            lambda layout: moves.sliced_within_warps(layout, op.tile.shape, op.starts, op.steps, op.shape),
        )
    elif isinstance(op, Concat):
        whole, shapes = op.result.shape, [tile.shape for tile in op.tiles]
        for tile in op.tiles:
            yield tile, op.result, partial(moves.concatenated, shapes=shapes, axis=op.axis)
            corner = partial(moves.sliced_within_warps, shape=whole, starts=[0] * len(whole), steps=[1] * len(whole))
            yield op.result, tile, partial(corner, new_shape=tile.shape)
    else:
        yield operands[0], results[0], partial(rules.result_layout, op)
        yield results[0], operands[0], partial(rules.operand_layout, op)
