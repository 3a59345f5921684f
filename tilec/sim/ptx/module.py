"""Splits PTX text into its declarations and its entry point's statements."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from tilec.errors import UNKNOWN, Location, SimulationError
from tilec.sim.ptx.syntax import WORD, integer

COMMENT = re.compile(r'("[^"\n]*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
FILE = re.compile(r'\.file\s+(\d+)\s+"([^"\n]*)"[^\n]*')
ENTRY = re.compile(r"\.entry\s+([\w$]+)\s*(?:\(([^)]*)\))?([^{]*)\{")
PREFIX = re.compile(r"\s*(?:([{}])|([\w$%]+):(?!:)|\.loc\s([^\n]*))")
INSTRUCTION = re.compile(r"(?:@(!?)\s*([\w%$]+)\s+)?([a-z][\w.:]*)(.*)", re.DOTALL)
VARIABLE = re.compile(
    r"\.(global|const|shared|local|param)\s+((?:\.[\w.]+\s+(?:\d+\s+)?)+)([\w$%]+)\s*(?:\[(\d*)\])?\s*(?:=([^;]*))?"
)
REGISTERS = re.compile(r"\.reg\s*\.(\w+)\s+(.*)", re.DOTALL)


class Statement(NamedTuple):
    """An instruction, or a label if `opcode` is empty. The guard, or the label's name, is the last word."""

    text: str
    opcode: str
    guard: str | None  # "" or "!"
    shape: tuple[str, ...]
    words: list[str]
    location: Location


@dataclass
class Variable:
    space: str
    name: str
    alignment: int
    size: int | None  # None for the array that the launch sizes
    data: bytes


@dataclass
class Module:
    name: str = ""
    architecture: int = 0
    parameters: list[Variable] = field(default_factory=list)
    variables: list[Variable] = field(default_factory=list)
    directives: dict[str, list[int]] = field(default_factory=dict)
    widths: dict[str, int] = field(default_factory=dict)  # bytes of each register, or 0 for a predicate
    ranges: dict[str, tuple[int, int]] = field(default_factory=dict)  # bytes and count of each `%r<count>`
    statements: list[Statement] = field(default_factory=list)


def parse_module(text: str) -> Module:
    if "//" in text or "/*" in text:
        text = COMMENT.sub(lambda found: found[1] or "", text)
    files = {number: os.fsdecode(unquote_to_bytes(path)) for number, path in FILE.findall(text)}
    text = FILE.sub("", text)
    entries, target = list(ENTRY.finditer(text)), re.search(r"\.target\s+sm_(\d+)", text)
    if len(entries) != 1 or not target:
        raise SimulationError("the simulator needs PTX with a `.target` and exactly one `.entry`")
    (entry,) = entries
    module = Module(entry[1], int(target[1]))
    head = re.sub(r"\.func[^;{]*;", "", text[: entry.start()])
    module.variables = [_variable(found) for found in VARIABLE.finditer(head)]
    module.parameters = [_variable(found) for found in VARIABLE.finditer(entry[2] or "")]
    for name, numbers in re.findall(r"\.(\w+)([\s\d,]*)", entry[3]):
        module.directives[name] = [int(number) for number in re.findall(r"\d+", numbers)]
    _Body(module, files).read(text[entry.end() :])
    return module


def _variable(found: re.Match[str]) -> Variable:
    space, attributes, name, count, values = found.groups()
    bits = re.search(r"\.[busf](\d+)", attributes)
    align = None if ".ptr" in attributes else re.search(r"\.align\s+(\d+)", attributes)
    if not bits:
        raise SimulationError(f"`{name}` has a type that the simulator does not know")
    item = int(bits[1]) // 8
    numbers = [integer(word) % 256**item for word in WORD.findall(values or "")]
    data = b"".join(number.to_bytes(item, "little") for number in numbers)
    size = item if count is None else item * int(count) if count else len(data) or None
    return Variable(space, name, int(align[1]) if align else item, size, data)


class _Body:
    def __init__(self, module: Module, files: dict[str, str]) -> None:
        self.module, self.files = module, files
        self.location = UNKNOWN
        self.places: dict[tuple[str, ...], Location] = {}
        self.scopes: list[tuple[int, dict[str, str]]] = []  # the inner ones: first statement, and new names
        self.renamed = 0

    def read(self, text: str) -> None:
        statements = self.module.statements
        for piece in text.split(";"):
            while found := PREFIX.match(piece):
                piece = piece[found.end() :]
                if found[1] == "{":
                    self.scopes.append((len(statements), {}))
                elif found[1] and not self.scopes:
                    return
                elif found[1]:
                    self._close_scope()
                elif found[2]:
                    statements.append(Statement(found[2] + ":", "", None, (), [self._declare(found[2])], self.location))
                else:
                    self._locate(found[3])
            piece = piece.strip()
            if found := INSTRUCTION.match(piece):
                guard, predicate, opcode, operands = found.groups()
                parts = WORD.split(operands)
                words = parts[1::2] if guard is None else [*parts[1::2], predicate]
                statements.append(Statement(piece, opcode, guard, tuple(parts[::2]), words, self.location))
            elif piece:
                self._directive(piece)
        raise SimulationError("the entry point has no closing brace")

    def _directive(self, piece: str) -> None:
        if found := REGISTERS.match(piece):
            width = 4 if found[1].endswith("x2") else int(re.sub(r"\D", "", found[1]) or 0) // 8
            for name, count in re.findall(r"([\w%$]+)\s*(?:<(\d+)>)?", found[2]):
                if count and not self.scopes:
                    self.module.ranges[name] = width, int(count)
                    continue
                for each in [f"{name}{index}" for index in range(int(count))] if count else [name]:
                    self.module.widths[self._declare(each)] = width
        elif found := VARIABLE.match(piece):
            variable = _variable(found)
            variable.name = self._declare(variable.name)
            if variable.space == "param":  # a call's argument is as good as a register
                self.module.widths[variable.name] = variable.size or 0
            else:
                self.module.variables.append(variable)
        elif not piece.startswith(".pragma"):
            raise SimulationError(f"unknown statement `{piece[:80]}`", self.location)

    def _declare(self, name: str) -> str:
        if not self.scopes:
            return name
        self.renamed += 1
        return self.scopes[-1][1].setdefault(name, f"{name}#{self.renamed}")

    def _close_scope(self) -> None:
        start, names = self.scopes.pop()
        for statement in self.module.statements[start:] if names else ():
            statement.words[:] = [names.get(word, word) for word in statement.words]

    def _locate(self, text: str) -> None:
        place, _, inlined = text.partition(",")
        key, outer = tuple(place.split()), tuple(inlined.partition("inlined_at")[2].split())
        if len(key) != 3 or key[0] not in self.files or not key[1].isdigit():
            raise SimulationError(f"`.loc {text}` needs a declared file, a line and a column", self.location)
        self.location = self.places[key] = Location(self.files[key[0]], int(key[1]), self.places.get(outer))
