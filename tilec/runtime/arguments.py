"""Holds a call's arguments against a signature."""

from __future__ import annotations

import difflib
import math
import struct
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tilec import numerics
from tilec.dtypes import DType, bool_, f32
from tilec.errors import ArgumentError
from tilec.language.helpers import Func
from tilec.language.signature import REQUIRED, Definition, dims_in, evaluate_size, solvable
from tilec.options import Options
from tilec.runtime.arrays import NOWHERE, Array, device_name
from tilec.runtime.overlap import check_self_overlap

MAX_NESTING = 16  # of tuples in a constant
_F32 = struct.Struct("<f")


def arrange(definition: Definition, args: tuple, keywords: dict[str, Any]) -> tuple[tuple, dict[str, Any]]:
    """One value for each positional parameter, and the keywords that are left."""
    parameters = definition.parameters
    if len(args) > len(parameters):
        names = ", ".join(parameter.name for parameter in parameters)
        hint = "; constants are given by keyword" if definition.constants else ""
        raise ArgumentError(f"{definition.name}({names}) was given {len(args)} positional arguments{hint}")
    left = dict(keywords)
    rest = [left.pop(parameter.name, parameter.default) for parameter in parameters[len(args) :]]
    for parameter, value in zip(parameters[len(args) :], rest):
        if value is REQUIRED:
            raise ArgumentError(f"argument `{parameter.name}` of {definition.name} is missing")
    return (*args, *rest), left


def bind_constants(definition: Definition, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The value of every keyword-only parameter."""
    names = [constant.name for constant in definition.constants]
    for name in keywords:
        if any(name == parameter.name for parameter in definition.parameters):
            raise ArgumentError(f"argument `{name}` of {definition.name} was given twice")
        if name not in names:
            raise ArgumentError(f"{definition.name} has no constant `{name}`: {_suggestion(name, names)}")
    constants = {}
    for constant in definition.constants:
        if constant.name not in keywords and not constant.candidates:
            raise ArgumentError(f"the constant `{constant.name}` of {definition.name} has no default, and is missing")
        value = keywords[constant.name] if constant.name in keywords else constant.candidates[0]
        constants[constant.name] = _constant(constant.name, value)
    return constants


def _suggestion(name: str, names: list[str]) -> str:
    if name in Options.__dataclass_fields__:
        return f"to pin that option, use `.with_options({name}=...)`"
    if close := difflib.get_close_matches(name, names, n=1):
        return f"did you mean `{close[0]}`?"
    return f"its constants are {', '.join(names)}" if names else "it has none"


def _constant(name: str, value: Any, depth: int = 0) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, tuple):
        if depth == MAX_NESTING:
            raise ArgumentError(f"the constant `{name}` nests tuples more than {MAX_NESTING} deep")
        items = [_constant(name, item, depth + 1) for item in value]
        return value._make(items) if hasattr(value, "_make") else tuple(items)
    if value is None or isinstance(value, int | float | str | DType | Func):
        return value
    hint = "mark it with `@tile.func`" if callable(value) and not isinstance(value, type) else None
    hint = hint or "a constant is a number, bool, string, tile dtype, None, `@tile.func` or a tuple of these"
    raise ArgumentError(f"the constant `{name}` cannot be {type(value).__name__}: {hint}")


def bind_sizes(definition: Definition, arrays: Sequence[Array | None], constants: Mapping[str, Any]) -> dict[str, int]:
    """Checks each tensor's presence, dtype, rank and sizes, and gives the value of each dim."""
    sizes: dict[str, int] = {}
    origins: dict[str, str] = {}
    for name in definition.dims:
        if (value := constants.get(name)) is not None:
            if type(value) is not int or value < 0:
                raise ArgumentError(f"the constant `{name}` is a dim, so it must be a size, not {value!r}")
            sizes[name], origins[name] = value, "its constant"
    axes = []
    for parameter, memory in zip(definition.tensors, arrays):
        annotation, subject = parameter.annotation, f"argument `{parameter.name}`"
        if memory is None:
            if not annotation.optional:
                raise ArgumentError(f"{subject} is None, but {annotation} is not optional")
            continue
        array = memory.codes or memory
        if memory.codes and memory.codes.storage == "units" and annotation.access != "in":
            raise ArgumentError(f"{subject} is written, but it is prepacked, which only an `In` may be")
        if annotation.dtype not in (None, array.dtype):
            raise ArgumentError(f"{subject} has the dtype {array.dtype}, but is declared {annotation}")
        if len(array.shape) != len(annotation.sizes):
            raise ArgumentError(
                f"{subject} has the shape {array.shape}, but {annotation} has rank {len(annotation.sizes)}"
            )
        for axis, (size, actual) in enumerate(zip(annotation.sizes, array.shape)):
            place = f"{subject} has the shape {array.shape}, but axis {axis} of {annotation}"
            axes.append((place, size, actual))
            if (solved := solvable(size)) and solved[0].name not in sizes:
                dim, factor, offset = solved
                value, spare = divmod(actual - offset, factor)
                if spare or not 0 <= value < 2**63:
                    raise ArgumentError(f"{place} must be {size}, and no size {dim} makes that {actual}")
                sizes[dim.name], origins[dim.name] = value, f"`{parameter.name}`"
    for place, size, actual in axes:
        names = list(dict.fromkeys(dim.name for dim in dims_in(size)))
        if unknown := [name for name in names if name not in sizes]:
            raise ArgumentError(f"{place} needs {unknown[0]}, which no argument that is present gives a value")
        if (expected := evaluate_size(size, sizes)) != actual:
            known = ", ".join(f"{name} = {sizes[name]} from {origins[name]}" for name in names)
            raise ArgumentError(f"{place} must be {expected}" + (f" ({known})" if known else ""))
    return sizes


def check_memory(definition: Definition, arrays: Sequence[Array | None]) -> None:
    """Checks that the tensors are on one device, and that each written one can be written."""
    present = [(parameter, array) for parameter, array in zip(definition.tensors, arrays) if array is not None]
    for parameter, array in present:
        subject, (first, first_array) = f"argument `{parameter.name}`", present[0]
        if array.device == NOWHERE:
            raise ArgumentError(f"{subject} is a stand-in with no memory: it serves for `.compile`, not for a launch")
        if array.device != first_array.device:
            raise ArgumentError(
                f"{subject} is on {device_name(array.device)}, "
                f"but `{first.name}` is on {device_name(first_array.device)}"
            )
        if parameter.annotation.access != "in":
            if not array.writable:
                raise ArgumentError(f"{subject} is written, but the array is read-only")
            check_self_overlap(parameter.name, array)


def check_whole_elements(definition: Definition, arrays: Sequence[Array | None]) -> None:
    """A chip loads an element only from a multiple of its size. NumPy's packed records can break that."""
    for parameter, array in zip(definition.tensors, arrays):
        if array is not None and 0 not in array.shape:
            steps = [stride for stride, size in zip(array.strides, array.shape) if size > 1]
            if any(offset % array.dtype.bytes for offset in (array.address, *steps)):
                raise ArgumentError(
                    f"argument `{parameter.name}` has elements that are not on {array.dtype.bytes}-byte boundaries, "
                    "which only the interpreter can reach: pass a copy"
                )


def scalar_reader(name: str, dtype: DType) -> Callable[[Any], int | float]:
    """A function that checks a run-time scalar, and gives the value that it has in `dtype`."""
    kinds, wanted = ((int, float), "a number") if dtype.is_float else (int, "a bool" if dtype is bool_ else "an int")
    low, high = dtype.min, dtype.max

    def read(value: Any) -> int | float:
        if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
            value = value.item()
        if not isinstance(value, kinds):
            raise ArgumentError(f"argument `{name}` is {dtype}, so it must be {wanted}, not {type(value).__name__}")
        if low <= value <= high:
            if not dtype.is_float:
                return bool(value) if dtype is bool_ else int(value)
            if dtype is f32 and type(value) is float:
                return _F32.unpack(_F32.pack(value))[0]
        if dtype.is_float:
            rounded = numerics.exact(value, dtype)
            if not math.isinf(rounded) or rounded == value:
                return rounded
        shown = value if isinstance(value, float) or abs(value) < 2**128 else "a larger int"
        raise ArgumentError(f"argument `{name}` is {dtype}, so it must be from {low} to {high}, not {shown}")

    return read
