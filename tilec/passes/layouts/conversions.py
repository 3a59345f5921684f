"""Inserts a conversion wherever an op cannot work in the layouts that its tiles were given."""

from __future__ import annotations

from collections import defaultdict
from math import prod

from tilec.formats.units import codes_layout
from tilec.ir.core import Block, Kernel, Op, Value
from tilec.ir.ops import Access, Atomic, Decode, Dot, Fold, Load, Reduce, Relayout, ScaledDot, Store
from tilec.ir.rewriting import users
from tilec.layouts.layout import Layout, project
from tilec.layouts.spread import access_cost, without_replicas
from tilec.passes.context import Context
from tilec.passes.layouts import rules
from tilec.passes.layouts.inference import access_hint, for_access
from tilec.passes.products import scale_layouts
from tilec.passes.scratch import scratch_bytes

_WORTH_CONVERTING = 3  # how many times dearer an access must be than a coalesced one


def insert_conversions(kernel: Kernel, context: Context) -> None:
    converter = _Converter(kernel, context)
    for op in kernel.body.walk():
        converter.satisfy(op)
    converter.insert(kernel.body)


def _layout(tile: Value) -> Layout:
    assert tile.layout is not None
    return tile.layout


class _Converter:
    def __init__(self, kernel: Kernel, context: Context) -> None:
        self.context, self.lanes, self.warps = context, context.target.lanes, kernel.warps
        self.users = users(kernel.body)
        self.following: dict[Value, list[Relayout]] = defaultdict(list)  # each stands where its source is made

    def satisfy(self, op: Op) -> None:
        if isinstance(op, Access):
            self.satisfy_access(op)
        elif isinstance(op, Dot):
            layout = rules.product_layout(op, self.lanes, self.warps)
            op.accumulator = op.accumulator and self.converted(op.accumulator, layout, op)
            op.a = self.converted(op.a, rules.left_layout(op, self.warps), op) if rules.is_tile(op.a) else op.a
            if isinstance(op, ScaledDot):
                left, right = scale_layouts(op, self.warps)
                op.a_scales, op.b_scales = self.converted(op.a_scales, left, op), self.converted(op.b_scales, right, op)
            self.make_in(op, layout)
        elif isinstance(op, Decode):
            for layout in _layout(op.result), codes_layout(op.result.shape, self.lanes, self.warps):
                if words := rules.operand_layout(op, layout):
                    op.words = self.converted(op.words, words, op)
                    op.zero = op.zero and self.converted(op.zero, layout, op)
                    self.make_in(op, layout)
                    break
        elif isinstance(op, Reduce | Fold):
            if reduced := rules.result_layout(op, _layout(op.operands[0])):
                self.make_in(op, reduced)
        elif rules.tiles(op.results) and (source := rules.operand_layout(op, _layout(rules.tiles(op.results)[0]))):
            op.map_operands(lambda tile: self.converted(tile, source, op))

    def satisfy_access(self, op: Access) -> None:
        place = rules.place_of(op)
        if place is None:
            return
        layout, hint = _layout(place), access_hint(op)
        own = for_access(op.shape, hint, self.lanes, self.warps)
        if prod(op.shape) >= 1024 and access_cost(layout, *hint) >= _WORTH_CONVERTING * access_cost(own, *hint):
            layout = own
        if isinstance(op, Atomic) and self.users[op.result]:
            layout = without_replicas(layout)  # only one thread can learn an element's old value

        def broadcast(tile: Value) -> Value:
            return self.converted(tile, project(layout, tile.shape), op) if tile.shape else tile

        op.starts, op.mask = tuple(map(broadcast, op.starts)), op.mask and broadcast(op.mask)
        if isinstance(op, Load):
            op.fill = op.fill and broadcast(op.fill)
        if isinstance(op, Store | Atomic):
            op.value = self.converted(op.value, layout, op)
        if isinstance(op, Atomic):
            op.expected = op.expected and self.converted(op.expected, layout, op)
        self.make_in(op, layout)

    def converted(self, tile: Value, layout: Layout, user: Op) -> Value:
        if tile.layout == layout:
            return tile
        if isinstance(tile.producer, Relayout) and tile.producer.tile.layout == layout:
            return tile.producer.tile
        for made in self.following[tile]:
            if made.result.layout == layout:
                return made.result
        made = Relayout(tile)
        made.result.layout, made.location = layout, user.location
        self.following[tile].append(made)
        return made.result

    def make_in(self, op: Op, layout: Layout) -> None:
        """Has an op make its results in `layout`. Their users keep the old values, which conversions now make."""
        results = []
        for old in op.results:
            results.append(old if old.layout == layout else Value(old.type, op, layout))
            if results[-1] is not old:
                made = Relayout(results[-1])
                made.results, made.location, old.producer = (old,), op.location, made
                self.following[results[-1]].append(made)
        op.results = tuple(results)

    def insert(self, block: Block) -> None:
        def follow(values: list[Value] | tuple[Value, ...]) -> None:
            for made in (made for value in values for made in self.following.get(value, ())):
                block.ops.append(made)
                if size := scratch_bytes(made):
                    text = f"a {made.tile.dtype} tile of {made.tile.shape} changes layout through shared memory"
                    self.context.note("layout", text, made.location, bytes=size)
                follow(made.results)

        ops, block.ops = block.ops, []
        follow(block.args)
        for op in ops:
            for inner in op.blocks:
                self.insert(inner)
            block.ops.append(op)
            follow(op.results)
