"""Names for kernels and constants that mean the same in another process, and a digest of what a kernel does."""

from __future__ import annotations

import ast
import hashlib
import json
import math
import sys
import weakref
from collections.abc import Iterator
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from tilec.dtypes import DType
from tilec.errors import CompileError
from tilec.language.helpers import Func
from tilec.language.signature import ConstantParameter, Definition, Symbol, closure_values
from tilec.language.source import syntax_tree

_LIBRARIES = {"numpy", "ml_dtypes", "torch", "cupy", "jax", "tilec"}
_PLAIN = (int, float, str, type(None), DType, Symbol, np.generic)
_SETTLED: weakref.WeakKeyDictionary[Definition, dict[str, dict[str, Any]]] = weakref.WeakKeyDictionary()
_TEXTS: weakref.WeakKeyDictionary[ast.AST, str] = weakref.WeakKeyDictionary()


def is_constant(value: Any) -> bool:
    return all(map(is_constant, value)) if isinstance(value, tuple) else isinstance(value, (*_PLAIN, Func))


def written(value: Any) -> Any:
    """A constant as JSON data. It is only ever compared: a choice is read back by finding its candidate."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, tuple):
        return [written(item) for item in value]
    if isinstance(value, Func):
        return f"<func {value.function.__name__} {source_digest(value)[:8]}>"
    if isinstance(value, DType | Symbol) or (isinstance(value, float) and not math.isfinite(value)):
        return f"<{value!r}>"
    return value


def _has_helper(value: Any) -> bool:
    return any(map(_has_helper, value)) if isinstance(value, tuple) else isinstance(value, Func)


def _by_text(constant: ConstantParameter) -> dict[str, Any]:
    return {json.dumps(written(value)): value for value in constant.candidates if is_constant(value)}


def _settled(definition: Definition) -> dict[str, dict[str, Any]]:
    """`_by_text` of each constant whose candidates cannot change, as a helper's globals can. There may be hundreds."""
    if definition not in _SETTLED:
        _SETTLED[definition] = {c.name: _by_text(c) for c in definition.constants if not _has_helper(c.candidates)}
    return _SETTLED[definition]


def candidates_by_text(definition: Definition, constant: ConstantParameter) -> dict[str, Any]:
    """Under the JSON text of each."""
    return _settled(definition).get(constant.name) or _by_text(constant)


def source_digest(root: Any) -> str:
    """Covers a kernel, an op or a helper, with the functions and values that it names, but not comments or places."""
    digest, seen = hashlib.sha256(), {}
    # Each thing comes with the attribute names that its reader uses, and whether that reader runs on the device.
    stack: list[tuple[Any, tuple[str, ...], bool]] = [(root, (), False)]
    while stack:
        thing, names, on_device = stack.pop()
        if isinstance(thing, _PLAIN):
            digest.update(ascii(written(thing)).encode() + b",")
        elif (id(thing), names, on_device) not in seen:
            seen[id(thing), names, on_device] = thing
            if isinstance(thing, FunctionType) and not _is_library(thing.__globals__):
                digest.update(_text(thing).encode(errors="backslashreplace"))
                names = tuple(dict.fromkeys(_names(thing.__code__)))
            elif isinstance(thing, np.ndarray) and on_device and not thing.dtype.hasobject:
                digest.update(thing.tobytes())
            on_device = _runs_on_device(thing, on_device)
            inner = () if _definition(thing) or isinstance(thing, Func) else names
            stack += [(part, inner, on_device) for part in _parts(thing, names, on_device)]
    return digest.hexdigest()[:16]


def _definition(thing: Any) -> Definition | None:
    found = _attributes(thing).get("definition")
    return found if isinstance(found, Definition) else None


def _attributes(thing: Any) -> Any:
    return getattr(thing, "__dict__", {})


def _runs_on_device(thing: Any, otherwise: bool) -> bool:
    from tilec.runtime.kernel import Kernel

    return isinstance(thing, Kernel) if _definition(thing) else otherwise or isinstance(thing, Func)


def _parts(thing: Any, names: tuple[str, ...], on_device: bool) -> list[Any]:
    if definition := _definition(thing):
        annotations = [repr(parameter.annotation) for parameter in definition.tensors]
        settled = _settled(definition)
        candidates = [" ".join(settled[c.name]) if c.name in settled else c.candidates for c in definition.constants]
        return [definition.function, *annotations, *candidates]
    if isinstance(thing, Func):
        return [thing.function]
    if isinstance(thing, FunctionType):
        if _is_library(thing.__globals__):
            return [thing.__name__]
        found = [thing.__globals__[name] for name in names if name in thing.__globals__]
        return [*found, *closure_values(thing).values(), thing.__defaults__, *(thing.__kwdefaults__ or {}).values()]
    if isinstance(thing, MethodType):
        return [thing.__func__, thing.__self__]
    if isinstance(thing, partial):
        return [thing.func, thing.args, *thing.keywords.values()]
    if isinstance(thing, tuple):
        return list(thing)
    if isinstance(thing, list | dict):  # host code may fill these as it runs, as a log or a cache
        return list(thing.items() if isinstance(thing, dict) else thing) if on_device else []
    if isinstance(thing, ModuleType) and _is_library(vars(thing)):
        return []
    held = _attributes(thing)
    return [held[name] for name in (*names, "__wrapped__") if name in held]


def _is_library(scope: dict[str, Any]) -> bool:
    """Whether these are the globals of a library. tilec's own kernels do not count, as they are tuned like anyone's."""
    module = str(scope.get("__name__"))
    if module.partition(".")[0] in sys.stdlib_module_names:  # a user's file may have such a name too
        return str(scope.get("__file__", sys.base_prefix)).startswith(sys.base_prefix)
    return module.partition(".")[0] in _LIBRARIES and not module.startswith("tilec.ops")


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)


def _text(function: FunctionType) -> str:
    try:
        tree = syntax_tree(function)
        return _TEXTS.get(tree) or _TEXTS.setdefault(tree, ast.unparse(tree))
    except CompileError:  # a lambda, or made by `exec`
        code = function.__code__
        return repr((code.co_code, code.co_names, [value for value in code.co_consts if isinstance(value, _PLAIN)]))
