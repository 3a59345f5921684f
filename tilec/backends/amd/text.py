"""The text of an LLVM module: types, dead code, and source lines."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import quote

from tilec.dtypes import DType, bool_
from tilec.errors import Location

TRIPLE = "amdgcn-amd-amdhsa"
# The emitter counts loads into LDS itself. Unless they seem not to alias, LLVM waits for all before any other access.
LDS_ACCESS, LDS_FILL = ", !alias.scope !10, !noalias !11", ", !alias.scope !11, !noalias !10"
EMPTY, ONE_ULP = "!4", "!12"
_METADATA = (
    "!llvm.module.flags = !{!0, !1}",
    "!llvm.dbg.cu = !{!2}",
    '!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}',
    '!1 = !{i32 2, !"Debug Info Version", i32 3}',
    '!2 = distinct !DICompileUnit(language: DW_LANG_C, file: !3, producer: "tilec", emissionKind: LineTablesOnly)',
    '!3 = !DIFile(filename: "kernel", directory: "")',
    "!4 = !{}",
    "!5 = !DISubroutineType(types: !4)",
    "!6 = distinct !DISubprogram(scope: !3, file: !3, type: !5, spFlags: DISPFlagDefinition, unit: !2)",
    "!7 = distinct !{!7}",
    "!8 = distinct !{!8, !7}",
    "!9 = distinct !{!9, !7}",
    "!10 = !{!8}",
    "!11 = !{!9}",
    "!12 = !{float 1.0}",
)
_FIRST_FREE = 13
_NAMES = re.compile(r"%v\d+")
_FLOATS = {"f16": "half", "f32": "float", "tf32": "float", "f64": "double"}


class Line(NamedTuple):
    """An instruction or a label. One that is not `kept` goes if nothing uses its `result`."""

    text: str
    result: str | None = None
    kept: bool = True
    location: Location | None = None


def llvm_type(dtype: DType) -> str:
    """bf16 and the narrower floats are their codes. Integers under 8 bits are extended to a byte."""
    return "i1" if dtype is bool_ else _FLOATS.get(dtype.name) or f"i{8 * dtype.bytes}"


def entry_name(name: str) -> str:
    """The symbol of a kernel. The prefix keeps it from being a register's name, or a library function's."""
    return "tilec_" + re.sub(r"[^A-Za-z0-9_]", "_", name)[:200]


def _needed(lines: Sequence[Line]) -> list[Line]:
    """Only variables cross a back edge, so one backward sweep finds all."""
    used: set[str | None] = set()
    found = []
    for line in reversed(lines):
        if line.kept or line.result in used:
            used.update(_NAMES.findall(line.text))
            found.append(line)
    return found[::-1]


class _SourceLines:
    """Debug locations. Paths are percent-encoded."""

    def __init__(self) -> None:
        self.nodes: dict[str, str] = {}
        self._known: dict[Location, str] = {}

    def _node(self, text: str) -> str:
        return self.nodes.setdefault(text, f"!{_FIRST_FREE + len(self.nodes)}")

    def of(self, location: Location) -> str:
        if location not in self._known:
            file = self._node(f'!DIFile(filename: "{quote(os.fsencode(location.file)) or "%20"}", directory: "")')
            scope = self._node(f"!DILexicalBlockFile(scope: !6, file: {file}, discriminator: 0)")
            caller = f", inlinedAt: {self.of(location.caller)}" if location.caller else ""
            self._known[location] = self._node(f"!DILocation(line: {location.line}, scope: {scope}{caller})")
        return self._known[location]


def render_module(
    entry: str, parameters: Sequence[str], attributes: Mapping[str, str], declarations: Iterable[str], lines: list[Line]
) -> str:
    source, body = _SourceLines(), []
    for text, result, _, location in _needed(lines):
        text = f"  {result} = {text}" if result else text if text[-1] == ":" else f"  {text}"
        body.append(f"{text}, !dbg {source.of(location)}" if location and location.line > 0 else text)
    listed = " ".join(f'"{name}"="{value}"' for name, value in attributes.items())
    module = [
        f'target triple = "{TRIPLE}"',
        *declarations,
        f"define amdgpu_kernel void @{entry}({', '.join(parameters)}) nounwind {listed} !dbg !6 {{",
        *body,
        "  ret void",
        "}",
        *_METADATA,
        *(f"{name} = {text}" for text, name in source.nodes.items()),
    ]
    return "\n".join(module) + "\n"
