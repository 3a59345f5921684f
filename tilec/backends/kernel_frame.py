"""A frame that knows the whole kernel, and the ways in which a vendor may move tiles faster."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from tilec.backends import shared_tiles
from tilec.backends.emitter import Reg
from tilec.backends.frame import Frame
from tilec.backends.shared_tiles import Coordinates, SharedTile
from tilec.ir.core import Op, Value
from tilec.ir.types import SharedType
from tilec.layouts.layout import Layout
from tilec.passes.facts import Facts


@dataclass
class KernelFrame(Frame):
    facts: Facts = field(kw_only=True)
    users: Mapping[Value, list[Op]] = field(kw_only=True)

    def shared(self, offset: int) -> Reg:
        return self.emit.apply("add", self.emit.shared_base(), offset)

    def thread(self) -> Reg:
        return self.emit.apply("add", self.emit.apply("mul", self.emit.warp(), self.emit.lanes), self.emit.lane())

    def elements(self, tile: Value) -> dict[Coordinates, Reg]:
        """A tile's registers, by their coordinates relative to the thread's origin."""
        return dict(zip(shared_tiles.register_coordinates(layout_of(tile)), self[tile], strict=True))

    def shared_tile(self, value: Value) -> SharedTile:
        assert isinstance(value.type, SharedType)
        return SharedTile(value.type, self[value][0])

    def read_tile(self, tile: SharedTile, layout: Layout, held: list[Coordinates]) -> dict[Coordinates, Reg]:
        return shared_tiles.read(self, tile, layout, held)

    def write_tile(self, tile: SharedTile, layout: Layout, elements: Mapping[Coordinates, Reg]) -> None:
        shared_tiles.write(self, tile, layout, elements)

    def publish_shared(self) -> None:
        """Makes what this thread wrote to shared memory visible to products, once a barrier has followed."""


def layout_of(tile: Value) -> Layout:
    assert tile.layout is not None
    return tile.layout
