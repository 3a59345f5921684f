"""Values, blocks, the base of all ops, and kernels."""

from __future__ import annotations

import dataclasses
import enum
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar, dataclass_transform

from tilec.dtypes import DType
from tilec.errors import UNKNOWN, Location
from tilec.ir.types import Type
from tilec.layouts.layout import Layout


class Effect(enum.Flag):
    """What an op does besides giving results. An op with blocks also has the effects of all within."""

    PURE = 0
    READS = enum.auto()  # its `tensor`
    WRITES = enum.auto()  # its `tensor`
    ORDERED = enum.auto()  # never removed, merged or moved past another ordered op by a general rewrite


@dataclass(eq=False, repr=False)
class Value:
    """An op's result, or a block's argument (then `producer` is None). Tiles get a `layout` late."""

    type: Type
    producer: Op | None = None
    layout: Layout | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return self.type.shape  # type: ignore[union-attr]

    @property
    def dtype(self) -> DType:
        return self.type.dtype  # type: ignore[union-attr]

    def __repr__(self) -> str:
        return f"<{type(self.producer).__name__ if self.producer else 'argument'}: {self.type}>"


@dataclass(eq=False)
class Block:
    """Ops in order. It sees the values of the blocks round it."""

    args: list[Value] = field(default_factory=list)
    ops: list[Op] = field(default_factory=list)
    yields: list[Value] = field(default_factory=list)

    def walk(self) -> Iterator[Op]:
        """Every op at any depth, each before those within it."""
        for op in self.ops:
            yield op
            for block in op.blocks:
                yield from block.walk()


class Op:
    """An operation. Its fields are operands (annotated with `Value`), blocks (`Block`) or attributes (the rest)."""

    effects: ClassVar[Effect]
    operand_fields: ClassVar[tuple[str, ...]]
    block_fields: ClassVar[tuple[str, ...]]
    attribute_fields: ClassVar[tuple[str, ...]]

    results: tuple[Value, ...]
    location: Location = UNKNOWN

    def __post_init__(self) -> None:
        self.results = tuple(Value(type_, self) for type_ in self.result_types())

    def result_types(self) -> Sequence[Type]:
        return ()

    @property
    def result(self) -> Value:
        (only,) = self.results
        return only

    @property
    def operands(self) -> list[Value]:
        found: list[Value] = []
        for name in self.operand_fields:
            held = getattr(self, name)
            if isinstance(held, tuple):
                found += [value for value in held if value is not None]
            elif held is not None:
                found.append(held)
        return found

    @property
    def blocks(self) -> list[Block]:
        return [getattr(self, name) for name in self.block_fields]

    def map_operands(self, change: Callable[[Value], Value]) -> None:
        """Replaces each operand in place."""
        for name in self.operand_fields:
            held = getattr(self, name)
            if isinstance(held, tuple):
                setattr(self, name, tuple(value and change(value) for value in held))
            elif held is not None:
                setattr(self, name, change(held))


OPS: dict[str, type[Op]] = {}
OpClass = TypeVar("OpClass", bound=type[Op])


@dataclass_transform(eq_default=False)
def op(effects: Effect = Effect.PURE) -> Callable[[OpClass], OpClass]:
    """Defines an op. Printing, parsing, cloning and merging all follow from its fields."""

    def define(cls: Any) -> Any:
        cls = dataclass(eq=False, repr=False)(cls)
        annotations = {f.name: str(f.type) for f in dataclasses.fields(cls)}
        cls.effects = effects
        cls.operand_fields = tuple(name for name, text in annotations.items() if "Value" in text)
        cls.block_fields = tuple(name for name, text in annotations.items() if text == "Block")
        cls.attribute_fields = tuple(n for n in annotations if n not in cls.operand_fields + cls.block_fields)
        OPS[cls.__name__] = cls
        return cls

    return define


@dataclass(eq=False)
class Kernel:
    """One specialisation of a kernel: arguments and scalar set-up, then one `Grid` (later a `Launch`)."""

    name: str
    body: Block
    location: Location = UNKNOWN
    warps: int = 0  # the warps that compute, once chosen
