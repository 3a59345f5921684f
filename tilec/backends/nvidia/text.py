"""PTX as text: instructions, the removal of those that nothing needs, and the module round them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from tilec.backends.emitter import Reg
from tilec.errors import Location

VERSION = "8.3"
SHARED_MEMORY = "tilec_shared"
PREFIXES = {"pred": "%p", "b16": "%h", "b32": "%r", "b64": "%d"}
_TAKEN = re.compile(r"[^A-Za-z]|tilec_|(vprintf|WARP_SZ|function_name|inlined_at)$|$")


@dataclass(frozen=True)
class Address:
    """`[base+offset]`, or `[base, {c0, c1}]` for a tensor map with coordinates."""

    base: Reg | str
    offset: int = 0
    coordinates: Sequence[Reg | int] = ()


Operand = Reg | int | str | Sequence[Reg] | Address


@dataclass(slots=True, eq=False)
class Instruction:
    """It stays if it is `kept`, or if one that stays reads what it `writes`; otherwise `unused` takes its place."""

    text: str
    reads: Sequence[str]
    writes: Sequence[str]
    kept: bool
    location: Location | None
    unused: str | None = None
    # Of a pure instruction: its parts, and the state that its variables were in.
    opcode: str = ""
    operands: tuple[Operand, ...] = ()
    state: tuple[int, ...] = ()


def entry_name(name: str) -> str:
    """The symbol under which `module` defines a kernel. A name that it returns is its own symbol."""
    name = re.sub(r"[^A-Za-z0-9_]", "_", name)
    return f"kernel_{name}"[:200] if _TAKEN.match(name) else name[:200]


def byte_array(name: str, text: str) -> str:
    """A C string, as numbers, so that no character needs an escape."""
    data = text.encode(errors="replace").replace(b"\0", b" ") + b"\0"
    return f".global .align 1 .b8 {name}[{len(data)}] = {{{', '.join(map(str, data))}}};"


def _needed_registers(instructions: Sequence[Instruction]) -> set[str]:
    sources: dict[str, Sequence[str]] = {}  # what a register's first writer reads
    later_sources: dict[str, list[str]] = {}
    pending: list[str] = []
    for instruction in instructions:
        if instruction.kept:
            pending += instruction.reads
        else:
            for name in instruction.writes:
                if name in sources:
                    later_sources.setdefault(name, []).extend(instruction.reads)
                else:
                    sources[name] = instruction.reads
    needed: set[str] = set()
    while pending:
        name = pending.pop()
        if name not in needed:
            needed.add(name)
            pending += sources.get(name, ())
            pending += later_sources.get(name, ())
    return needed


def render_body(instructions: Sequence[Instruction]) -> tuple[list[str], list[str]]:
    """The `.file` directives, whose paths are percent-encoded, and the lines of the instructions that stay."""
    needed = _needed_registers(instructions)
    files: dict[str, int] = {}
    lines: list[str] = []
    location, mark = None, ""
    for instruction in instructions:
        text = instruction.text
        if needed.isdisjoint(instruction.writes):
            if not instruction.kept:
                continue
            text = instruction.unused or text
        if instruction.location is not location:
            location = instruction.location
            if location is not None and location.line > 0:
                directive = f"  .loc {files.setdefault(location.file, len(files) + 1)} {location.line} 0"
                if directive != mark:
                    lines.append(mark := directive)
        lines.append(text if text[-1] == ":" else f"  {text}" if text in "{}" else f"  {text};")
    return [f'.file {index} "{quote(os.fsencode(path)) or "%20"}"' for path, index in files.items()], lines


def render_module(
    target: str,
    declarations: Iterable[str],
    entry: str,
    parameters: Sequence[str],
    directives: Iterable[str],
    locals_: Iterable[str],
    instructions: Sequence[Instruction],
) -> str:
    files, body = render_body(instructions)
    lines = [
        f".version {VERSION}",
        f".target {target}",
        ".address_size 64",
        *files,
        f".extern .shared .align 1024 .b8 {SHARED_MEMORY}[];",
        *declarations,
        "",
        f".visible .entry {entry_name(entry)}(" + ",".join(f"\n  {parameter}" for parameter in parameters) + "\n)",
        *directives,
        "{",
        *(f"  {declaration};" for declaration in locals_),
        *body,
        "  ret;",
        "}",
    ]
    return "\n".join(lines) + "\n"
