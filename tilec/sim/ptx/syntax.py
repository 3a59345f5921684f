"""Operands and opcodes. Operands that differ only in their words have one *shape*, which is parsed once."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from tilec.sim.program import Fault

WORD = re.compile(r"(-?[\w%$.]+(?:(?<=\d[eE])[-+]\d+)?)")
GRAMMAR = r"""
start: (operand ("," operand)*)?
?operand: word
        | "!" word                          -> negated
        | word "|" word                     -> pair
        | "{" word ("," word)* "}"          -> vector
        | "(" (word ("," word)*)? ")"       -> vector
        | "[" word ("+"? word)? "]"         -> address
        | "[" word "," operand "]"          -> box
word: INDEX
INDEX: /\d+/
%ignore /\s+/
"""
TYPES = frozenset(
    [f"{kind}{bits}" for kind in "bus" for bits in (8, 16, 32, 64)]
    + "pred b128 f16 f16x2 bf16 bf16x2 tf32 f32 f64 e4m3 e5m2 e4m3x2 e5m2x2 s16x2 u16x2".split()  # noqa: SIM905
)


class Negated(NamedTuple):
    name: str


class Pair(NamedTuple):
    first: str
    second: str


class Address(NamedTuple):
    base: str
    offset: str = "0"


class TensorAddress(NamedTuple):
    base: str
    coordinates: list[str]


Operand = Any  # one of the above, a word, or a list of words


@cache
def _parser() -> Any:
    from lark import Lark

    return Lark(GRAMMAR, parser="lalr")


@cache
def operand_builder(shape: tuple[str, ...]) -> Callable[[list[str]], list[Operand]]:
    """`shape` is the text round and between the words. Gives a function from the words to the operands."""
    from lark import LarkError

    try:
        tree = _parser().parse("".join(f"{gap} {index} " for index, gap in enumerate(shape[:-1])) + shape[-1])
    except LarkError:
        raise Fault("the operands are not valid PTX") from None
    if all(child.data == "word" for child in tree.children):
        return list
    parts = [_part(child) for child in tree.children]
    return lambda words: [part(words) for part in parts]


def _part(tree: Any) -> Callable[[list[str]], Operand]:
    if tree.data == "word":
        index = int(tree.children[0])
        return lambda words: words[index]
    if tree.data == "box":
        base, coordinates = map(_part, tree.children)
        return lambda words: TensorAddress(base(words), coordinates(words))
    start = int(tree.children[0].children[0]) if tree.children else 0
    stop = start + len(tree.children)
    if tree.data == "vector":
        return lambda words: words[start:stop]
    kind: Any = {"negated": Negated, "pair": Pair, "address": Address}[tree.data]
    return lambda words: kind(*words[start:stop])


class Opcode:
    """An instruction's name and modifiers. A handler takes those that it knows, and any left over are an error."""

    def __init__(self, name: str, modifiers: list[str], architecture: int) -> None:
        self.name, self.architecture = name, architecture
        self.types = [word for word in modifiers if word in TYPES]
        self.rest = [word for word in modifiers if word not in TYPES]

    def take(self, *choices: str) -> str:
        """The first modifier that is one of `choices`, or an empty string."""
        for word in self.rest:
            if word in choices:
                self.rest.remove(word)
                return word
        return ""

    def require(self, *choices: str) -> str:
        if word := self.take(*choices):
            return word
        raise Fault(f"unknown instruction: `{self.name}` needs one of .{', .'.join(choices)}")

    def skip(self, *choices: str) -> None:
        self.rest = [word for word in self.rest if word not in choices]

    def match(self, pattern: str) -> tuple[int, ...]:
        """The numbers in the modifier that fits `pattern`."""
        for word in self.rest:
            if found := re.fullmatch(pattern, word):
                self.rest.remove(word)
                return tuple(map(int, found.groups()))
        raise Fault(f"unknown instruction: `{self.name}` lacks its shape")

    def type(self, *allowed: str) -> str:
        if len(self.types) != 1 or (allowed and self.types[0] not in allowed):
            raise self.unknown()
        return self.types[0]

    def unknown(self) -> Fault:
        return Fault(f"unknown instruction: `{self.name}` with types ({', '.join(self.types)})")

    def needs_hopper(self, when: object = True) -> None:
        if when and self.architecture < 90:
            raise Fault(f"this form of `{self.name}` needs a later target than sm_{self.architecture}")


def integer(word: str) -> int:
    digits = word.rstrip("Uu")
    return int(digits, 8) if re.fullmatch(r"-?0\d+", digits) else int(digits, 0)
