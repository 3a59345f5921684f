"""Turns the command line's words into a kernel and stand-ins for its arguments."""

from __future__ import annotations

import ast
import importlib
import runpy
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tilec.dtypes import BY_NAME, DType
from tilec.errors import ArgumentError, Error
from tilec.language.helpers import Func
from tilec.language.signature import REQUIRED, Definition, ScalarParameter, TensorParameter, evaluate_size
from tilec.options import Options
from tilec.runtime.arrays import Like, as_shape, like, row_major
from tilec.runtime.kernel import Kernel
from tilec.runtime.op import Op

DEFAULT_DTYPE, DEFAULT_SIZE, DEFAULT_STATIC_SIZE = "bf16", 4096, 128


def load(reference: str) -> tuple[Kernel | Op, dict[str, Any]]:
    """The kernel or op that FILE.py:NAME or MODULE:NAME names, and the names defined beside it."""
    source, _, name = reference.rpartition(":")
    if not source:
        raise ArgumentError(f"name the kernel as FILE.py:KERNEL or MODULE:KERNEL, not {reference!r}")
    names = execute(source)
    kernels = [key for key, value in names.items() if isinstance(value, Kernel | Op)]
    if name not in kernels:
        raise ArgumentError(f"{source} has no kernel `{name}`: it has {', '.join(kernels) or 'none'}")
    return names[name], names


def function_named(flag: str, name: str, names: Mapping[str, Any]) -> Callable[..., Any]:
    """A plain function: one of `names`, or FILE.py:NAME or MODULE:NAME."""
    source, _, key = name.rpartition(":")
    found = (execute(source) if source else names).get(key)
    if not callable(found) or isinstance(found, Kernel | Op | Func):
        raise ArgumentError(f"{flag} needs a Python function, and {source or 'the kernel file'} has none named `{key}`")
    return found


def execute(source: str) -> dict[str, Any]:
    is_file = source.endswith(".py")
    if is_file and not Path(source).is_file():
        raise ArgumentError(f"there is no file {source}")
    sys.path.insert(0, str(Path(source).resolve().parent if is_file else Path.cwd()))
    try:
        return runpy.run_path(source) if is_file else vars(importlib.import_module(source))
    except Error:
        raise
    except Exception as error:
        lines = [f":{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__) if frame.filename == source]
        raise ArgumentError(f"{source}{''.join(lines[-1:])}: {type(error).__name__}: {error}") from None


def assignments(words: Sequence[str], flag: str, names: Mapping[str, Any]) -> dict[str, Any]:
    """Reads NAME=VALUE words. A value is a Python literal, a dtype, a `@tile.func` among `names`, or else a string."""
    found = {}
    for word in words:
        name, equals, text = word.partition("=")
        if not equals:
            raise ArgumentError(f"{flag} takes NAME=VALUE, not {word!r}")
        try:
            found[name] = float(text) if text.lstrip("+-") in ("inf", "nan") else ast.literal_eval(text)
        except (ValueError, SyntaxError, TypeError, RecursionError):
            found[name] = names[text] if isinstance(names.get(text), Func) else BY_NAME.get(text, text)
    return found


def shapes_from(words: Sequence[str], settings: Mapping[str, Any], names: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The settings for each `--shape`, whose word is NAME=VALUE,NAME=VALUE."""
    return [{**settings, **assignments(word.split(","), "--shape", names)} for word in words] or [dict(settings)]


def options_from(words: Sequence[str]) -> Options:
    return Options().pin(**assignments(words, "--option", {}))


def stand_ins(
    definition: Definition, settings: Mapping[str, Any], dtypes: Sequence[str], transposed: Sequence[str]
) -> tuple[list[Any], dict[str, Any]]:
    """The arguments and the constants for `.compile`."""
    constants = [constant.name for constant in definition.constants]
    _check_names("--set", settings, [*definition.dims, *(p.name for p in definition.parameters), *constants])
    chosen = {name: dtype_named(text) for name, _, text in (word.rpartition("=") for word in dtypes)}
    tensors = [parameter.name for parameter in definition.tensors]
    _check_names("--dtype", [name for name in chosen if name], tensors)
    _check_names("--transposed", transposed, tensors)
    sizes = dim_sizes(definition, settings)
    args: list[Any] = []
    for parameter in definition.parameters:
        if isinstance(parameter, ScalarParameter):
            args.append(settings.get(parameter.name, 1 if parameter.default is REQUIRED else parameter.default))
        elif parameter.name not in settings:
            dtype = (
                chosen.get(parameter.name) or parameter.annotation.dtype or chosen.get("", dtype_named(DEFAULT_DTYPE))
            )
            args.append(_tensor(parameter, dtype, sizes, parameter.name in transposed))
        elif settings[parameter.name] is None:
            args.append(None)
        else:
            raise ArgumentError(f"`{parameter.name}` is a tensor, so --set can only make it None: set its dims instead")
    return args, {name: value for name, value in {**sizes, **settings}.items() if name in constants}


def _check_names(flag: str, given: Any, known: list[str]) -> None:
    for name in given:
        if name not in known:
            raise ArgumentError(f"{flag} does not know `{name}`: it takes {', '.join(dict.fromkeys(known))}")


def dtype_named(text: str) -> DType:
    if text not in BY_NAME:
        raise ArgumentError(f"unknown dtype {text!r}: try f16, bf16, f32, i32 or e4m3")
    return BY_NAME[text]


def dim_sizes(definition: Definition, settings: Mapping[str, Any]) -> dict[str, int]:
    defaults = {constant.name: constant.candidates[0] for constant in definition.constants if constant.candidates}
    sizes = {}
    for name, dim in definition.dims.items():
        sizes[name] = settings.get(name, defaults.get(name) or (DEFAULT_STATIC_SIZE if dim.static else DEFAULT_SIZE))
        if type(sizes[name]) is not int or sizes[name] < 0:
            raise ArgumentError(f"`{name}` is a dim, so it must be a size, not {sizes[name]!r}")
    return sizes


def _tensor(parameter: TensorParameter, dtype: DType, sizes: dict[str, int], transposed: bool) -> Like:
    shape = as_shape([evaluate_size(size, sizes) for size in parameter.annotation.sizes])
    if not transposed:
        return like(shape, dtype)
    if len(shape) < 2:
        raise ArgumentError(f"--transposed swaps the last two axes, and `{parameter.name}` has {len(shape)}")
    *outer, columns, rows = row_major((*shape[:-2], shape[-1], shape[-2]))
    return like(shape, dtype, strides=(*outer, rows, columns))
