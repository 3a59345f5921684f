"""Splits assembly text into instructions, labels, read-only data, the kernel descriptor and the metadata."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from tilec.errors import UNKNOWN, Location, SimulationError

QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"')
CALLER = re.compile(r"@\[ (.+?):(\d+)(?::\d+)?(?= @\[| \])")  # LLVM names the callers of a line only in a comment
FIELD = re.compile(r"\.(\w+): +(\S+)")
DATA_BYTES = {".byte": 1, ".short": 2, ".long": 4, ".quad": 8}


@dataclass
class Module:
    name: str = ""
    chip: str = ""
    texts: list[str] = field(default_factory=list)
    locations: list[Location] = field(default_factory=list)
    labels: dict[str, int] = field(default_factory=dict)
    tables: dict[str, bytearray] = field(default_factory=dict)
    descriptor: dict[str, str] = field(default_factory=dict)
    arguments: list[tuple[str, int, int]] = field(default_factory=list)  # kind, offset and size
    metadata: dict[str, str] = field(default_factory=dict)

    def setting(self, name: str, default: int = 0) -> int:
        value = self.descriptor.get(name, str(default))
        if not value.isdigit():
            raise SimulationError(f"`.amdhsa_{name} {value}` is not a number; the simulator has no calls")
        return int(value)


def parse_module(text: str) -> Module:
    code, _, rest = text.partition(".amdgpu_metadata")
    module = Module()
    _read_code(code, module)
    if module.name not in module.labels or not rest:
        raise SimulationError("the text needs one kernel, with its `.amdhsa_kernel` and its `.amdgpu_metadata`")
    metadata = rest.partition(".end_amdgpu_metadata")[0]
    module.metadata = dict(FIELD.findall(metadata))
    for entry in metadata.split("- ."):
        fields = dict(FIELD.findall("." + entry))
        if "value_kind" in fields:
            module.arguments.append((fields["value_kind"], int(fields["offset"]), int(fields["size"])))
    return module


def _read_code(code: str, module: Module) -> None:
    files: dict[str, str] = {}
    location, section, table = UNKNOWN, ".text", bytearray()
    for whole in code.split("\n"):
        line, _, comment = whole.partition(";")
        if not (words := line.split()):
            continue
        first = words[0]
        if first[-1] == ":":
            if section.startswith(".text"):
                module.labels[first[:-1]] = len(module.texts)
            elif section.startswith(".rodata"):
                table = module.tables[first[:-1]] = bytearray()
        elif first[0] != ".":
            module.texts.append(" ".join(words))
            module.locations.append(location)
        elif first == ".loc":
            if words[1] not in files:
                raise SimulationError(f"`{line.strip()}` needs a declared file", location)
            if words[2] != "0":  # line 0 marks code that LLVM merged from several lines
                location = Location(files[words[1]], int(words[2]), _callers(comment))
        elif first == ".file" and words[1].isdigit():
            *folder, name = (unquote(part) for part in QUOTED.findall(whole)[:2])
            files[words[1]] = name if name.startswith("/") or folder in ([], [""]) else f"{folder[0]}/{name}"
        elif first in (".text", ".section"):
            section = words[-1] if first == ".text" else words[1]
        elif first == ".amdgcn_target":
            module.chip = "".join(re.findall(r"gfx\w+", line))
        elif first == ".amdhsa_kernel":
            if module.name:
                raise SimulationError(f"the text has two kernels, `{module.name}` and `{words[1]}`")
            module.name = words[1]
        elif first.startswith(".amdhsa_"):
            module.descriptor[first.removeprefix(".amdhsa_")] = "".join(words[1:])
        elif section.startswith(".rodata"):
            table += _data(first, words[1:], whole)


def _callers(comment: str) -> Location | None:
    caller = None
    for file, line in reversed(CALLER.findall(comment)):
        caller = Location(unquote(file), int(line), caller)
    return caller


def _data(directive: str, words: list[str], line: str) -> bytes:
    if size := DATA_BYTES.get(directive):
        return (int(words[0], 0) % 256**size).to_bytes(size, "little")
    if directive in (".ascii", ".asciz"):
        text: str = QUOTED.findall(line)[0]
        return text.encode().decode("unicode_escape").encode("latin-1") + b"\0" * (directive == ".asciz")
    if directive == ".zero":
        count, _, value = "".join(words).partition(",")
        return bytes([int(value or 0)]) * int(count)
    return b""
