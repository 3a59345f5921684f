"""Compiled code with all that a launch needs, and its form as bytes: JSON and a binary, never anything that runs."""

from __future__ import annotations

import json
import struct
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from tilec import plan as plans
from tilec.dtypes import BY_NAME, DType
from tilec.plan import LaunchPlan

_RECORDS = {name: kind for name, kind in vars(plans).items() if getattr(kind, "__module__", "") == plans.__name__}


@dataclass(frozen=True)
class Executable:
    """`binary` is empty for a driver that takes the text."""

    plan: LaunchPlan
    asm: str
    binary: bytes

    def to_bytes(self) -> bytes:
        return json.dumps([self.asm, _flatten(self.plan)]).encode() + b"\n" + self.binary

    @classmethod
    def from_bytes(cls, data: bytes) -> Executable:
        text, _, binary = data.partition(b"\n")
        asm, rows = json.loads(text)
        return cls(_rebuild(rows), asm, binary)


def _parts(node: Any) -> list[Any]:
    if isinstance(node, tuple):
        return list(node)
    return [getattr(node, field.name) for field in fields(node)] if type(node) in _RECORDS.values() else []


def _flatten(plan: LaunchPlan) -> list[list[Any]]:
    """A row for each node, after those of its parts. Expressions share parts, and may be too deep to recurse on."""
    rows: list[list[Any]] = []
    numbers: dict[int, int] = {}
    stack: list[Any] = [plan]
    while stack:
        node = stack[-1]
        parts = _parts(node)
        if missing := [part for part in parts if id(part) not in numbers]:
            stack += missing
        elif id(stack.pop()) not in numbers:
            numbers[id(node)] = len(rows)
            rows.append(_row(node, [numbers[id(part)] for part in parts]))
    return rows


def _row(node: Any, parts: list[int]) -> list[Any]:
    node = node.item() if isinstance(node, np.generic) else node
    if isinstance(node, DType):
        return ["dtype", node.name]
    if isinstance(node, float):  # as bits, since JSON would lose the sign of a NaN
        return ["float", struct.pack("<d", node).hex()]
    if node is None or isinstance(node, int | str):
        return ["plain", node]
    return [type(node).__name__, parts]


def _rebuild(rows: list[list[Any]]) -> LaunchPlan:
    nodes: list[Any] = []
    for kind, content in rows:
        if kind == "plain":
            nodes.append(content)
        elif kind == "dtype":
            nodes.append(BY_NAME[content])
        elif kind == "float":
            nodes += struct.unpack("<d", bytes.fromhex(content))
        else:
            parts = [nodes[number] for number in content]
            nodes.append(tuple(parts) if kind == "tuple" else _RECORDS[kind](*parts))
    return nodes[-1]
