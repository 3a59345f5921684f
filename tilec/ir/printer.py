"""IR to text. Nothing here knows a particular op: the text follows from each op's fields."""

from __future__ import annotations

import dataclasses
import json
import math
from typing import Any

import numpy as np

from tilec.dtypes import DType
from tilec.errors import UNKNOWN, InternalError, Location
from tilec.ir.core import Block, Kernel, Op, Value
from tilec.ir.types import PendingType, TileType, Type
from tilec.layouts.layout import Digit, Layout, Place


def print_kernel(kernel: Kernel) -> str:
    """Text that `parse_kernel` reads back."""
    printer = _Printer()
    settings = [(f.name, getattr(kernel, f.name)) for f in dataclasses.fields(kernel) if _is_set(kernel, f)]
    heading = "".join(f" {name}={printer.term(value)}" for name, value in settings if name != "location")
    printer.lines.append(f"kernel {json.dumps(kernel.name)}{heading}{printer.location(kernel.location)} {{")
    printer.contents(kernel.body, "  ")
    files = [f"${number} = {json.dumps(file)}" for file, number in printer.files.items()]
    layouts = [f"#{number} = {print_layout(layout)}" for layout, number in printer.layouts.items()]
    return "\n".join([*files, *layouts, *printer.lines, "}", ""])


def print_type(type_: Type) -> str:
    return _Printer().type(type_)


def print_layout(layout: Layout) -> str:
    inputs = ", ".join(f"{name} [{' '.join(_runs(digits))}]" for name, digits in layout.inputs)
    return f"layout({layout.rank}, {inputs})"


def _runs(digits: tuple[Digit, ...]) -> list[str]:
    """Digits as `size:axis*stride`, joined wherever factoring the size gives them back."""
    runs: list[Digit] = []
    last_radix = 0
    for digit in digits:
        following = runs and tuple(Place(axis, stride * runs[-1].radix) for axis, stride in runs[-1].places)
        if digit.places == following and len(digit.places) < 2 and digit.radix >= last_radix:
            runs[-1] = Digit(runs[-1].radix * digit.radix, runs[-1].places)
        else:
            runs.append(digit)
        last_radix = digit.radix
    return [f"{size}:{'^'.join(f'{axis}*{stride}' for axis, stride in places)}".rstrip(":") for size, places in runs]


def _is_set(record: Any, field: dataclasses.Field) -> bool:
    """Whether a field with a default has another value."""
    default = field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
    return default is not dataclasses.MISSING and getattr(record, field.name) != default


def is_positional(field: dataclasses.Field) -> bool:
    return _is_required(field) and not field.kw_only


def _is_required(field: dataclasses.Field) -> bool:
    return field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING


class _Printer:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.names: dict[Value, str] = {}
        self.taken: set[str] = set()
        self.files: dict[str, int] = {}
        self.layouts: dict[Layout, int] = {}

    def contents(self, block: Block, indent: str) -> None:
        for op in block.ops:
            self.op(op, indent)
        if block.yields:
            self.lines.append(f"{indent}yield {', '.join(map(self.name, block.yields))}")

    def op(self, op: Op, indent: str) -> None:
        results = ", ".join(self.declaration(result) for result in op.results)
        line = indent + (results and f"{results} = ") + self.record(op, op.block_fields) + self.location(op.location)
        for name, block in zip(op.block_fields, op.blocks):
            args = f"({', '.join(map(self.declaration, block.args))})" if block.args else ""
            self.lines.append(f"{line} {name}{args} {{")
            self.contents(block, indent + "  ")
            line = indent + "}"
        self.lines.append(line)

    def name(self, value: Value) -> str:
        if value not in self.names:
            given = getattr(value.producer, "name", "")
            usable = given.isidentifier() and given.isascii() and given not in self.taken
            self.names[value] = f"%{given if usable else len(self.names)}"
            self.taken.add(given)
        return self.names[value]

    def declaration(self, value: Value) -> str:
        text = self.name(value)
        if getattr(value.producer, "type", None) != value.type:
            text += f": {self.type(value.type)}"
        if value.layout is not None:
            text += f" #{self.layouts.setdefault(value.layout, len(self.layouts))}"
        return text

    def type(self, type_: Type) -> str:
        if not isinstance(type_, TileType | PendingType):
            return self.record(type_)
        text = type_.dtype.name + (self.term(type_.shape) if type_.shape else "")
        return text if isinstance(type_, TileType) else f"pending {text}"

    def location(self, location: Location) -> str:
        if location == UNKNOWN:
            return ""
        places = (f"${self.files.setdefault(place.file, len(self.files))}:{place.line}" for place in location.chain())
        return " at " + " from ".join(places)

    def record(self, record: Any, skipped: tuple[str, ...] = ()) -> str:
        fields = [f for f in dataclasses.fields(record) if f.name not in skipped]
        named = [f for f in fields if not is_positional(f) and (_is_required(f) or _is_set(record, f))]
        terms = [self.term(getattr(record, f.name)) for f in fields if is_positional(f)]
        terms += [f"{f.name}={self.term(getattr(record, f.name))}" for f in named]
        return f"{type(record).__name__}({', '.join(terms)})"

    def term(self, term: Any) -> str:
        match term:
            case Value():
                return self.name(term)
            case None | bool():
                return str(term).lower()
            case np.generic():
                return self.term(term.item())
            case float() if math.isnan(term) and math.copysign(1, term) < 0:
                return "-nan"
            case int() | float() | DType():
                return repr(term)
            case str():
                return json.dumps(term)
            case tuple() | list():
                return f"[{', '.join(map(self.term, term))}]"
            case Layout():
                return f"#{self.layouts.setdefault(term, len(self.layouts))}"
            case _ if dataclasses.is_dataclass(term):
                return self.record(term)
        raise InternalError(f"the IR has no text for the attribute {term!r}")
