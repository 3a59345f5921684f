"""Text to IR. Nothing here knows a particular op."""

from __future__ import annotations

import dataclasses
import json
import types
import typing
from collections import ChainMap
from functools import cache
from typing import TYPE_CHECKING, Any, Literal

from tilec import dtypes
from tilec.errors import UNKNOWN, CompileError, Location
from tilec.ir.core import OPS, Block, Kernel, Op, Value
from tilec.ir.printer import is_positional, print_type
from tilec.ir.types import PendingType, TileType, Type
from tilec.ir.verifier import InvalidIR, verify
from tilec.layouts.layout import Digit, Layout, Place, primes

if TYPE_CHECKING:
    import lark

GRAMMAR = r"""
start: (file | layout)* kernel
file: FILE "=" STRING
layout: LAYOUT "=" "layout" "(" NUMBER ("," input)* ")"
input: WORD "[" run* "]"
run: NUMBER (":" NUMBER "*" NUMBER ("^" NUMBER "*" NUMBER)*)?
kernel: "kernel" STRING settings location contents
settings: named*
contents: "{" op* yields "}"
yields: ("yield" _list{VALUE})?
op: results record location block*
results: (_list{declaration} "=")?
block: WORD arguments contents
arguments: ("(" _list{declaration} ")")?
declaration: VALUE [":" type] [LAYOUT]
?type: tile | "pending" tile -> pending | record
tile: WORD [sequence]
location: ("at" FILE ":" NUMBER ("from" FILE ":" NUMBER)*)?
record: CLASS "(" _list{_argument}? ")"
_argument: term | named
named: WORD "=" term
?term: VALUE | LAYOUT | NUMBER | STRING | WORD | sequence | record
sequence: "[" _list{term}? "]"
_list{item}: item ("," item)*

FILE: /\$\w+/
LAYOUT: /#\w+/
VALUE: /%\w+/
CLASS: /[A-Z]\w*/
WORD: /[a-z_]\w*/
NUMBER: /-?[0-9]{1,40}(\.[0-9]*)?(e[-+]?[0-9]+)?|-inf|-nan/
STRING: /"(?:[^"\\\x00-\x1f]|\\["\\\/bfnrt]|\\u[0-9a-fA-F]{4})*"/
%ignore /\s+/
%ignore /\/\/[^\n]*/
"""
MOST_NESTING = 100
LONGEST_RUN = 2**24
_WORDS = {"none": None, "true": True, "false": False, "inf": float("inf"), "nan": float("nan")}
_RECORDS = {cls.__name__: cls for cls in typing.get_args(Type)}
_hints = cache(typing.get_type_hints)


@cache
def _parser() -> lark.Lark:
    import lark

    return lark.Lark(GRAMMAR, parser="lalr")


def parse_kernel(text: str, file: str = "<ir>") -> Kernel:
    """Reads and verifies a kernel. Bad text raises a CompileError at its line of `file`."""
    import lark

    try:
        tree = _parser().parse(text)
    except lark.UnexpectedInput as error:
        found = getattr(error, "char", None) or str(getattr(error, "token", ""))
        cause = f"unexpected {found!r} at column {error.column}" if found else "the text ends before the kernel does"
        raise CompileError(cause, Location(file, max(error.line, 1)), "docs/ir.md describes the IR's text.") from None
    reader = _Reader(file)
    kernel = reader.start(tree)
    try:
        verify(kernel)
    except InvalidIR as error:
        raise CompileError(error.cause, Location(file, reader.lines.get(error.op, 1))) from None
    return kernel


def _conforms(term: Any, hint: Any) -> bool:
    origin, args = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        return any(_conforms(term, arg) for arg in args)
    if origin is Literal:
        return term in args
    if origin is tuple and isinstance(term, tuple):
        hints = args[:1] * len(term) if args[-1] is ... else args
        return len(hints) == len(term) and all(map(_conforms, term, hints))
    return isinstance(term, origin or hint)


class _Reader:
    def __init__(self, file: str) -> None:
        self.file, self.line, self.depth = file, 1, 0
        self.names: ChainMap[str, Any] = ChainMap()  # files, layouts and values differ in their first character
        self.lines: dict[Op | None, int] = {}

    def error(self, cause: str) -> CompileError:
        return CompileError(cause, Location(self.file, self.line))

    def nest(self, levels: int) -> None:
        self.depth += levels
        if self.depth > MOST_NESTING:
            raise self.error(f"the text is nested more than {MOST_NESTING} deep")

    def define(self, token: Any, meaning: Any) -> None:
        if token in self.names:
            self.line = token.line
            raise self.error(f"{token} is defined twice")
        self.names[str(token)] = meaning

    def look_up(self, token: Any) -> Any:
        self.line = token.line
        if token not in self.names:
            raise self.error(f"{token} is not defined here")
        return self.names[token]

    def count(self, token: Any) -> int:
        self.line = token.line
        if not token.isdigit():
            raise self.error(f"expected a whole number, found {token}")
        return int(token)

    def start(self, tree: Any) -> Kernel:
        *definitions, kernel = tree.children
        for name, first, *rest in (definition.children for definition in definitions):
            self.define(name, json.loads(first) if name.type == "FILE" else self.layout(first, rest))
        name, settings, location, contents = kernel.children
        self.line = self.lines[None] = name.line
        fields = {"name": json.loads(name), "location": self.location(location), "body": Block()}
        built: Kernel = self.construct(Kernel, settings.children, fields)
        built.body = self.block([], contents)
        return built

    def layout(self, rank: Any, inputs: list[Any]) -> Layout:
        digits: dict[str, tuple[Digit, ...]] = {}
        for name, *runs in (tree.children for tree in inputs):
            digits[str(name)] = ()
            for size, *numbers in ([self.count(token) for token in run.children] for run in runs):
                if not 1 <= size <= LONGEST_RUN:
                    raise self.error(f"a run of a layout has from 1 to {LONGEST_RUN} values, not {size}")
                places = [Place(*pair) for pair in zip(numbers[::2], numbers[1::2])]
                for radix in primes(size):
                    digits[name] += (Digit(radix, tuple(places)),)
                    places = [Place(axis, stride * radix) for axis, stride in places]
        return Layout(self.count(rank), tuple(digits.items()))

    def location(self, tree: Any) -> Location:
        location = None
        for file, line in reversed(list(zip(tree.children[::2], tree.children[1::2]))):
            location = Location(self.look_up(file), self.count(line), location)
        return location or UNKNOWN

    def block(self, declarations: list[Any], contents: Any) -> Block:
        self.nest(1)
        self.names = self.names.new_child()
        block = Block()
        for name, type_, layout in (tree.children for tree in declarations):
            self.line = name.line
            if type_ is None:
                raise self.error(f"the block's argument {name} needs a type")
            block.args.append(Value(self.type(type_), None, layout and self.look_up(layout)))
            self.define(name, block.args[-1])
        *ops, yields = contents.children
        block.ops = [self.op(*op.children) for op in ops]
        block.yields = [self.look_up(token) for token in yields.children]
        self.names = self.names.parents
        self.nest(-1)
        return block

    def op(self, results: Any, record: Any, location: Any, *blocks: Any) -> Op:
        name, *arguments = record.children
        given = [self.block(tree.children[1].children, tree.children[2]) for tree in blocks]
        self.line = name.line
        if name not in OPS:
            raise self.error(f"there is no op named {name}")
        cls = OPS[name]
        if tuple(tree.children[0] for tree in blocks) != cls.block_fields:
            raise self.error(f"{name} takes these blocks: {', '.join(cls.block_fields) or 'none'}")
        op: Op = self.construct(cls, arguments, dict(zip(cls.block_fields, given)))
        op.location, self.lines[op] = self.location(location), name.line
        if len(results.children) != len(op.results):
            raise self.error(f"{name} has {len(op.results)} results, and {len(results.children)} are named")
        for result, (label, type_, layout) in zip(op.results, (tree.children for tree in results.children)):
            if type_ is not None and self.type(type_) != result.type:
                raise self.error(f"{label} is {print_type(result.type)}, not {print_type(self.type(type_))}")
            result.layout = layout and self.look_up(layout)
            self.define(label, result)
        return op

    def construct(self, cls: Any, arguments: list[Any], fields: dict[str, Any]) -> Any:
        name, hints = cls.__name__, _hints(cls)
        unnamed = [f.name for f in dataclasses.fields(cls) if is_positional(f) and f.name not in fields]
        for argument in arguments:
            if getattr(argument, "data", None) == "named":
                key, argument = str(argument.children[0]), argument.children[1]
            elif unnamed:
                key = unnamed.pop(0)
            else:
                raise self.error(f"{name} has too many arguments without names")
            if key in fields or all(key != f.name for f in dataclasses.fields(cls)):
                raise self.error(f"{name} has its {key} twice" if key in fields else f"{name} has no field {key}")
            fields[key] = self.term(argument)
            if not _conforms(fields[key], hints[key]):
                annotation = next(f.type for f in dataclasses.fields(cls) if f.name == key)
                raise self.error(f"the {key} of {name} must be {annotation}")
        try:
            return cls(**fields)
        except (TypeError, AttributeError, IndexError, AssertionError) as error:
            raise self.error(f"{name} cannot be made from these arguments: {error}") from None

    def type(self, tree: Any) -> Type:
        if tree.data == "record":
            return self.term(tree)
        word, sizes = (tree.children[0] if tree.data == "pending" else tree).children
        dtype, shape = self.term(word), () if sizes is None else self.term(sizes)
        if not isinstance(dtype, dtypes.DType) or not _conforms(shape, tuple[int, ...]):
            raise self.error("a tile's type is a dtype and whole sizes, such as f32[16, 8]")
        return (PendingType if tree.data == "pending" else TileType)(shape, dtype)

    def term(self, node: Any) -> Any:
        if not isinstance(node, str):
            self.nest(1)
            term = tuple(map(self.term, node.children)) if node.data == "sequence" else self.record(*node.children)
            self.nest(-1)
            return term
        token: Any = node
        self.line = token.line
        if token.type == "NUMBER":
            return int(token) if token.lstrip("-").isdigit() else float(token)
        if token.type == "STRING":
            return json.loads(token)
        if token.type != "WORD":
            return self.look_up(token)
        if token not in _WORDS and token not in dtypes.BY_NAME:
            raise self.error(f"there is no dtype named {token}")
        return _WORDS[token] if token in _WORDS else dtypes.BY_NAME[token]

    def record(self, name: Any, *arguments: Any) -> Any:
        self.line = name.line
        if name not in _RECORDS:
            raise self.error(f"there is no type named {name}")
        return self.construct(_RECORDS[name], list(arguments), {})
