"""The syntax tree of a kernel or helper, from its file or notebook cell."""

from __future__ import annotations

import ast
import inspect
import linecache
import tokenize
import weakref
from dataclasses import dataclass
from types import CodeType, FunctionType

from tilec.errors import CompileError, Location


@dataclass
class _Source:
    code: CodeType
    lines: list[str]  # of the whole file, as they were when the function was defined
    tree: ast.FunctionDef | None = None


_SOURCES: weakref.WeakKeyDictionary[FunctionType, _Source] = weakref.WeakKeyDictionary()


def remember(function: FunctionType) -> None:
    """Keeps a function's source as it is now, so that a later edit of its file does not change it."""
    code = function.__code__
    linecache.checkcache(code.co_filename)
    _SOURCES[function] = _Source(code, linecache.getlines(code.co_filename, function.__globals__))


def syntax_tree(function: FunctionType) -> ast.FunctionDef:
    """The function's definition, with the line numbers of its file."""
    if function not in _SOURCES or _SOURCES[function].code is not function.__code__:
        remember(function)
    source = _SOURCES[function]
    source.tree = source.tree or _parse(source.code, source.lines)
    return source.tree


def _parse(code: CodeType, lines: list[str]) -> ast.FunctionDef:
    location = Location(code.co_filename, code.co_firstlineno)
    hint = "Define it with `def` in a file or a notebook cell, and import it again if the file has changed."
    missing = CompileError(f"the source of `{code.co_name}` cannot be read", location, hint)
    try:
        text = "".join(inspect.getblock(lines[code.co_firstlineno - 1 :]))
        # An `if` round an indented definition leaves its multi-line strings as they are, which dedenting does not.
        indented = text[:1].isspace()
        module = ast.parse("\n" * (code.co_firstlineno - 1 - indented) + "if 1:\n" * indented + text)
    except (SyntaxError, tokenize.TokenError):
        raise missing from None
    found = next(iter(module.body), None)
    found = found.body[0] if indented and isinstance(found, ast.If) else found
    if not isinstance(found, ast.FunctionDef) or found.name != code.co_name:
        raise missing
    return found
