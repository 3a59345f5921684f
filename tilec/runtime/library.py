"""`tile.load_library`: calls what `tilec build` made, through its C interface."""

from __future__ import annotations

import ctypes
import inspect
import json
import os
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tilec.dtypes import BY_NAME, bool_, u8
from tilec.errors import ArgumentError, DeviceError
from tilec.runtime.arguments import scalar_reader
from tilec.runtime.arrays import HOST, ROCM, Array, device_name
from tilec.runtime.frameworks import allocate, describe, framework_of, leader

FORMAT, INVENTORY, MOST_AXES = 1, "inventory.json", 8
_FIRST_DEVICE_STATUS = 6
_STORAGES = {"bytes": "packed", "units": "prepacked"}

_opened: dict[Path, bytes] = {}  # each library's inventory when this process loaded it


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("rank", ctypes.c_int64),
        ("shape", ctypes.c_int64 * MOST_AXES),
        ("strides", ctypes.c_int64 * MOST_AXES),
    )


def _tensor(parameter: dict[str, Any], array: Array) -> Any:
    subject, elements = f"argument `{parameter['name']}`", array.codes or array
    storage = _STORAGES[array.codes.storage] if array.codes else "plain"
    whole_bytes = elements.dtype.bits == 8 and {storage, parameter["storage"]} <= {"plain", "packed"}
    if elements.dtype.name != parameter["dtype"] or (storage != parameter["storage"] and not whole_bytes):
        wanted = f"{parameter['storage']} {parameter['dtype']}"
        raise ArgumentError(f"{subject} is {storage} {elements.dtype}, but the library is built for {wanted}")
    if parameter["kind"] != "in" and not array.writable:
        raise ArgumentError(f"{subject} is written, but the array is read-only")
    if any(stride % array.dtype.bytes for stride in array.strides):
        raise ArgumentError(f"{subject} has strides that are not whole elements")
    strides = tuple(stride // array.dtype.bytes for stride in array.strides)
    return ctypes.byref(_Tensor(array.address, len(strides), elements.shape[:MOST_AXES], strides[:MOST_AXES]))


def _scalar(parameter: dict[str, Any], value: Any) -> Any:
    dtype = BY_NAME[parameter["dtype"]]
    kind = ctypes.c_int if dtype is bool_ else np.ctypeslib.as_ctypes_type(dtype.carrier)
    return kind(scalar_reader(parameter["name"], dtype)(value))  # type: ignore[arg-type]


class Library:
    """Each function of the manifest is an attribute. Contexts stay open, since a graph may still need their code."""

    def __init__(self, code: ctypes.CDLL, name: str, functions: dict[str, Any]) -> None:
        self._code, self._name = code, name
        self._contexts: dict[int, ctypes.c_void_p] = {}
        self._lock = threading.Lock()
        self._message = code[f"{name}_message"]
        self._message.restype = ctypes.c_char_p
        for key, function in functions.items():
            parameters = function["parameters"]
            kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
            signature = inspect.Signature([inspect.Parameter(parameter["name"], kind) for parameter in parameters])
            twins = code[f"{name}_{key}"], code[f"{name}_{key}_workspace"]
            setattr(self, key, partial(self._call, *twins, parameters, signature))

    def __repr__(self) -> str:
        return f"<library {self._name}: {', '.join(name for name in vars(self) if not name.startswith('_'))}>"

    def _check(self, status: int) -> None:
        if status:
            kind = DeviceError if status >= _FIRST_DEVICE_STATUS else ArgumentError
            raise kind(self._message().decode(errors="replace"))

    def _context(self, device: int) -> ctypes.c_void_p:
        with self._lock:
            if device not in self._contexts:
                context = ctypes.c_void_p()
                self._check(self._code[f"{self._name}_open"](device % ROCM, ctypes.byref(context)))
                self._contexts[device] = context
            return self._contexts[device]

    def _call(
        self,
        launch: Callable[..., int],
        query: Callable[..., int],
        parameters: list[dict[str, Any]],
        signature: inspect.Signature,
        /,
        *args: Any,
        **keywords: Any,
    ) -> None:
        try:
            given = signature.bind(*args, **keywords).arguments
        except TypeError as error:
            raise ArgumentError(f"the function takes {signature}: {error}") from None
        names = [parameter["name"] for parameter in parameters if parameter["kind"] != "scalar"]
        first = leader([given[name] for name in names])
        stream = framework_of(first).stream(first)
        arrays = {name: describe(name, given[name], stream) for name in names}
        device = arrays[names[0]].device if names else 0
        for name, array in arrays.items():
            if array.device <= HOST or array.device != device:
                place = "no GPU" if array.device <= HOST else device_name(array.device)
                raise ArgumentError(f"argument `{name}` is on {place}, and a built library needs all on one GPU")
        values = [
            _tensor(p, arrays[p["name"]]) if p["name"] in arrays else _scalar(p, given[p["name"]]) for p in parameters
        ]
        context, size = self._context(device), ctypes.c_size_t()
        self._check(query(context, *values, ctypes.byref(size)))
        workspace = describe("workspace", allocate(first, size.value, u8), stream) if size.value else None
        address = ctypes.c_void_p(workspace.address if workspace else None)
        self._check(launch(context, *values, address, size, ctypes.c_void_p(stream)))


def load_library(folder: str | os.PathLike[str]) -> Any:
    """Opens a folder that `tilec build` wrote. Nothing is compiled, so it needs neither the solver nor `ptxas`."""
    path = Path(folder, INVENTORY)
    try:
        inventory = json.loads(text := path.read_bytes())
        if inventory["format"] != FORMAT:
            raise ArgumentError(f"{path} has format {inventory['format']}, and this tilec reads only format {FORMAT}")
        if not (name := inventory["name"]).isidentifier():
            raise ValueError(f"{name!r} is not a name")
        file = Path(folder, "lib", f"lib{name}.so").resolve()
        code = ctypes.CDLL(str(file))
        if _opened.setdefault(file, text) != text:
            raise ArgumentError(f"{folder} was rebuilt after this process loaded it: start again, or load a copy")
        return Library(code, name, inventory["functions"])
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ArgumentError(f"{folder} does not hold a library from `tilec build`: {error}") from None
