"""Reads a manifest. Each error names its key."""

from __future__ import annotations

import difflib
import math
import re
import tomllib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from tilec.aot import exports
from tilec.aot.expressions import scalar_type
from tilec.aot.function import Function, Operand
from tilec.aot.interface import symbols
from tilec.dtypes import BY_NAME, DType, bool_
from tilec.errors import ArgumentError
from tilec.language.helpers import Func
from tilec.language.signature import ScalarParameter, TensorParameter, dims_in, solvable
from tilec.options import Options
from tilec.runtime.arguments import MAX_NESTING
from tilec.runtime.entry import Entry
from tilec.runtime.library import MOST_AXES
from tilec.targets.target import GFX942, GFX950, SM_80, SM_90A, Target

FORMAT = 1
LARGEST_BYTES, LONGEST_NAME, MOST_CASES = 2**20, 100, 256

# Runs a file or imports a module, and gives the names that it defines.
Loader = Callable[[str], Mapping[str, Any]]


class Chip(NamedTuple):
    target: Target
    capability: tuple[int, int] = (0, 0)  # a minor of -1 is any


# A device takes the first that it can run.
CHIPS = {
    "sm_90a": Chip(SM_90A, (9, 0)),
    "sm_80": Chip(SM_80, (8, -1)),
    "sm_86": Chip(replace(SM_80, shared_bytes=101_376), (8, -1)),
    "gfx942": Chip(GFX942),
    "gfx950": Chip(GFX950),
}
_KEYS = ("format", "name", "targets", "tuning", "functions")
_LISTS = ("absent", "transposed", "packed", "prepacked")
_FUNCTION_KEYS = ("source", "dtype", "dtypes", "constants", "options", "sizes", "buckets", *_LISTS)
_KINDS = {str: "a string", int: "an integer", list: "a list", dict: "a table"}


@dataclass(frozen=True)
class Manifest:
    name: str
    targets: tuple[str, ...]
    tuning: Path | None
    functions: tuple[Function, ...]


def _among(word: Any, known: Collection[str], where: str, what: str) -> str:
    if isinstance(word, str) and word in known:
        return word
    close = difflib.get_close_matches(str(word)[:LONGEST_NAME].lower(), (lower := {k.lower(): k for k in known}), n=1)
    hint = f"did you mean `{lower[close[0]]}`?" if close else f"there are {', '.join(known) or 'none'}"
    raise ArgumentError(f"`{where}`: {str(word)[:LONGEST_NAME]!r} is not {what}; {hint}")


def _typed(value: Any, kind: type, where: str) -> Any:
    if value is None:
        raise ArgumentError(f"`{where}` is missing: it must be {_KINDS[kind]}")
    if type(value) is not kind:
        raise ArgumentError(f"`{where}` must be {_KINDS[kind]}, not {repr(value)[:LONGEST_NAME]}")
    return value


def _table(value: Any, known: Collection[str], where: str, what: str) -> dict[str, Any]:
    for key in _typed(value, dict, where):
        _among(key, known, f"{where}.{key}".removeprefix("."), what)
    return value


def _words(value: Any, known: Collection[str], where: str, what: str) -> list[str]:
    return [_among(word, known, where, what) for word in _typed(value, list, where)]


def _identifier(name: str, where: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*", name) or len(name) > LONGEST_NAME:
        raise ArgumentError(
            f"`{where}`: {name[:LONGEST_NAME]!r} is not a C identifier that a library may use. Write up to "
            f"{LONGEST_NAME} ASCII letters and digits, with a letter first and single underscores between"
        )
    return name


def read_manifest(path: Path, load: Loader) -> Manifest:
    """Reading one runs the Python files that it names."""
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_BYTES + 1)
        if len(data) > LARGEST_BYTES:
            raise ArgumentError(f"it has more than {LARGEST_BYTES} bytes")
        encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        return _manifest(tomllib.loads(data.decode(encoding)), path.parent, load)
    except (UnicodeDecodeError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise ArgumentError(f"{path}: it is not TOML: {error}") from None
    except ArgumentError as error:
        raise ArgumentError(f"{path}: {error}") from None


def _manifest(data: dict[str, Any], folder: Path, load: Loader) -> Manifest:
    if type(data.get("format")) is int and data["format"] != FORMAT:
        raise ArgumentError(f"`format` is {data['format']}, and this tilec reads only format {FORMAT}")
    _table(data, _KEYS, "", "a key of a manifest")
    _typed(data.get("format"), int, "format")
    name = _identifier(_typed(data.get("name"), str, "name"), "name")
    if name.lower().partition("_")[0] == "tilec":
        raise ArgumentError("`name`: a library's own code has the prefix `tilec`, so choose another")
    targets = _words(data.get("targets"), CHIPS, "targets", "a target")
    tables = _typed(data.get("functions"), dict, "functions")
    if not targets or not tables:
        raise ArgumentError(f"`{'functions' if targets else 'targets'}` is empty")
    for key in tables:
        _identifier(key, f"functions.{key}")
    taken = symbols(name, list(tables))
    if clash := next((symbol for symbol in taken if taken.count(symbol) > 1), None):
        raise ArgumentError(f"`functions`: the library would have two things named `{clash}`, so rename a function")
    tuning = folder / _path(data["tuning"], "tuning") if "tuning" in data else None
    if tuning and not tuning.is_file():
        raise ArgumentError(f"`tuning`: there is no file {tuning}")
    loaded: dict[str, Mapping[str, Any]] = {"ops": vars(exports)}

    def names_in(source: str) -> Mapping[str, Any]:
        if source not in loaded:
            loaded[source] = load(str(folder / source) if source.endswith(".py") else source)
        return loaded[source]

    functions = tuple(_function(key, table, names_in) for key, table in tables.items())
    return Manifest(name, tuple(chip for chip in CHIPS if chip in targets), tuning, functions)


def _path(value: Any, where: str) -> str:
    return _typed(value, str, where).replace("\\", "/")


def _function(name: str, table: Any, names_in: Loader) -> Function:
    where = f"functions.{name}"
    _table(table, _FUNCTION_KEYS, where, "a key of a function")
    source, _, member = _path(table.get("source"), f"{where}.source").rpartition(":")
    try:
        if not source:
            raise ArgumentError('write "FILE.py:NAME", "MODULE:NAME" or "ops:NAME"')
        names = names_in(source)
    except ArgumentError as error:
        raise ArgumentError(f"`{where}.source`: {error}") from None
    entries = [key for key, value in names.items() if isinstance(value, Entry)]
    entry: Entry = names[_among(member, entries, f"{where}.source", f"a kernel or an op of {source}")]
    definition = entry.definition
    keywords = [constant.name for constant in definition.constants]
    given = _table(table.get("constants", {}), keywords, f"{where}.constants", f"a constant of {member}")
    constants = {key: _constant(value, names, f"{where}.constants.{key}") for key, value in given.items()}
    try:
        entry = exports.RESHAPED[entry](**constants) if entry in exports.RESHAPED else entry
    except ArgumentError as error:
        raise ArgumentError(f"`{where}.constants`: {error}") from None
    pins = _table(table.get("options", {}), Options.__dataclass_fields__, f"{where}.options", "an option")
    try:
        options = entry.options.pin(**pins)
    except ArgumentError as error:
        raise ArgumentError(f"`{where}.options`: {error}") from None
    parameters = _parameters(entry, table, where)
    sizes, buckets = _dims(entry, parameters, table, constants, where)
    for constant in definition.constants:
        if not constant.candidates and constant.name not in constants | sizes:
            raise ArgumentError(f"`{where}.constants.{constant.name}` is missing, and has no default")
    return Function(name, entry, parameters, constants, options, sizes, buckets)


def _constant(value: Any, names: Mapping[str, Any], where: str, depth: int = 0) -> Any:
    if isinstance(value, list) and depth < MAX_NESTING:
        return tuple(_constant(item, names, where, depth + 1) for item in value)
    if isinstance(value, str):
        return names[value] if isinstance(names.get(value), Func) else {**BY_NAME, "None": None}.get(value, value)
    if not isinstance(value, int | float):
        raise ArgumentError(
            f"`{where}` must be a number, a bool, a string, or lists of these {MAX_NESTING} deep at most"
        )
    return value


def _dtype(value: Any, where: str) -> DType:
    return BY_NAME[_among(value, BY_NAME, where, "a dtype")]


def _parameters(entry: Entry, table: dict[str, Any], where: str) -> tuple[Operand | ScalarParameter, ...]:
    tensors, what = [tensor.name for tensor in entry.definition.tensors], f"a tensor of {entry.definition.name}"
    lists = {key: _words(table.get(key, []), tensors, f"{where}.{key}", what) for key in _LISTS}
    listed = _table(table.get("dtypes", {}), tensors, f"{where}.dtypes", what)
    dtypes = {key: _dtype(value, f"{where}.dtypes.{key}") for key, value in listed.items()}
    default = _dtype(table["dtype"], f"{where}.dtype") if "dtype" in table else None
    found: list[Operand | ScalarParameter] = []
    for parameter in entry.definition.parameters:
        name = parameter.name
        if isinstance(parameter, ScalarParameter):
            try:
                scalar_type(parameter.dtype)
            except ArgumentError as error:
                raise ArgumentError(f"`{where}.source` has the parameter `{name}`, and {error}") from None
            found.append(parameter)
        elif name not in lists["absent"]:
            dtype = dtypes.get(name) or parameter.annotation.dtype or default
            found.append(_operand(parameter, dtype, [key for key in _LISTS if name in lists[key]], where))
        elif not parameter.annotation.optional:
            raise ArgumentError(f"`{where}.absent`: `{name}` is {parameter.annotation}, which is not optional")
    return tuple(found)


def _operand(parameter: TensorParameter, dtype: DType | None, marks: list[str], where: str) -> Operand:
    name, annotation, rank = parameter.name, parameter.annotation, len(parameter.annotation.sizes)
    if dtype is None:
        raise ArgumentError(f"`{where}.dtype` is missing, and `{name}` has none of its own in `dtypes`")
    if annotation.dtype not in (None, dtype):
        raise ArgumentError(f"`{where}.dtypes.{name}` is {dtype}, but `{name}` is declared {annotation}")
    if rank > MOST_AXES:
        raise ArgumentError(f"`{where}.source`: `{name}` has {rank} axes, and a library takes {MOST_AXES} at most")
    if len(marks) > 1:
        raise ArgumentError(f"`{where}.{marks[1]}`: `{name}` cannot also be {marks[0]}")
    narrow = dtype.bits <= 8 and dtype is not bool_
    fits, needs = {
        "plain": (dtype.bits >= 8 or dtype is bool_, "whole bytes: list it under `packed` or `prepacked`"),
        "transposed": (rank >= 2 and dtype.bits >= 8, "two axes and whole bytes"),
        "packed": (narrow and rank >= 1, "an axis and 8 bits or fewer"),
        "prepacked": (narrow and rank == 2 and annotation.access == "in", "an `In` of two axes and 8 bits or fewer"),
    }[mark := marks[0] if marks else "plain"]
    if not fits:
        key = marks[0] if marks else "dtypes"
        raise ArgumentError(f"`{where}.{key}`: `{name}` is {annotation} in {dtype}, and a {mark} tensor needs {needs}")
    return Operand(parameter, dtype, "plain" if mark == "transposed" else mark, mark == "transposed")


def _numbers(value: Any, where: str, least: int) -> tuple[int, ...]:
    listed = value if isinstance(value, list) else [value]
    if not listed or not all(type(item) is int and least <= item < 2**62 for item in listed):
        raise ArgumentError(f"`{where}` must be an integer from {least} up, or a list of them")
    return tuple(sorted(set(listed)))


def _dims(
    entry: Entry, parameters: tuple[Any, ...], table: dict[str, Any], constants: dict[str, Any], where: str
) -> tuple[dict[str, tuple[int, ...]], dict[str, tuple[int, ...]]]:
    """A dim that is also a constant goes in both `sizes` and `constants`, unless it is to be read from a shape."""
    axes = [size for p in parameters if isinstance(p, Operand) for size in p.parameter.annotation.sizes]
    dims = {dim.name: dim for size in axes for dim in dims_in(size)}
    given, what = {solved[0].name for size in axes if (solved := solvable(size))}, f"a dim of {entry.definition.name}"
    sizes, buckets = (
        {dim: _numbers(value, f"{where}.{key}.{dim}", least) for dim, value in _table(
            table.get(key, {}), dims, f"{where}.{key}", what).items()}
        for key, least in (("sizes", 0), ("buckets", 1))
    )  # fmt: skip
    defaults = {c.name: c.candidates[0] for c in entry.definition.constants if c.candidates}
    for name, dim in dims.items():
        if name in buckets and (dim.static or name in sizes):
            raise ArgumentError(f"`{where}.buckets.{name}`: it is static or under `sizes`, so it has no buckets")
        if name in sizes and (name in constants or (name not in given and len(sizes[name]) > 1)):
            raise ArgumentError(f"`{where}.sizes.{name}`: it is a constant, so give it one value, in one place")
        if name not in sizes and (value := (defaults | constants).get(name)) is not None:
            sizes[name] = _numbers([value], f"{where}.constants.{name}", 0)
            constants[name] = value
        if dim.static and name not in sizes:
            raise ArgumentError(f"`{where}.sizes.{name}` is missing: the dim is static, so list the values to build")
        if name not in given and not dim.static:
            raise ArgumentError(f"`{where}.absent`: no tensor that is left gives the dim `{name}` its value")
        if name not in given:
            constants[name] = sizes[name][0]
    if math.prod(map(len, [*sizes.values(), *buckets.values()])) > MOST_CASES:
        raise ArgumentError(f"`{where}`: its sizes and buckets make more than {MOST_CASES} combinations")
    return sizes, buckets
