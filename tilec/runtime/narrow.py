"""`tile.packed`, `tile.prepack` and `tile.load_prepacked`: the arguments whose elements are not whole bytes apart."""

from __future__ import annotations

import operator
import sys
from typing import Any

import numpy as np

from tilec import numerics
from tilec.dtypes import DType, bool_, f64, i32, u8
from tilec.errors import ArgumentError
from tilec.formats import files, units
from tilec.language.signature import is_index
from tilec.runtime.arrays import HOST, NOWHERE, Array, Narrow, as_dtype, like
from tilec.runtime.elements import host_elements
from tilec.runtime.frameworks import allocate, describe, framework_of, leader
from tilec.runtime.prepacking import first_misfit_on_device

_CHUNK = 2**20  # elements that the host converts at a time


def _narrow_type(dtype: Any) -> DType:
    found = as_dtype(dtype)
    if found.bits > 8 or found is bool_:
        raise ArgumentError(f"{found} cannot be packed: give an integer or float type of 8 bits or fewer")
    return found


class Packed(Narrow):
    """What `tile.packed` gives."""

    storage = "bytes"

    @property
    def bytes(self) -> Any:
        return self.memory


def packed(bytes: Any, dtype: Any, length: int | None = None) -> Packed:
    """Views a u8 array as a little-endian bit stream along its last axis, of `length` elements a row."""
    dtype, raw = _narrow_type(dtype), describe("bytes", bytes)
    if raw.dtype is not u8 or raw.codes or not raw.shape:
        found = raw.codes or raw
        raise ArgumentError(f"`tile.packed` views an array of u8 with an axis, not {found.shape} of {found.dtype}")
    most = raw.shape[-1] * 8 // dtype.bits
    if length is not None and (isinstance(length, bool) or not is_index(length)):
        raise ArgumentError(f"the length of a packed row must be an int, not {type(length).__name__}")
    length = most if length is None else operator.index(length)
    if not 0 <= length <= most:
        raise ArgumentError(f"a row of {raw.shape[-1]} bytes holds from 0 to {most} elements of {dtype}, not {length}")
    return Packed(bytes, dtype, (*raw.shape[:-1], length))


class Prepacked(Narrow):
    """What `tile.prepack` and `tile.load_prepacked` give."""

    storage = "units"
    format = f"{files.FORMAT} {units.VERSION}"

    @property
    def words(self) -> Any:
        return self.memory

    def save(self, path: Any) -> None:
        """Writes a safetensors file, which `tile.load_prepacked` reads on any device."""
        if describe("self", self).device == NOWHERE:
            raise ArgumentError("a stand-in has no values to save")
        files.write_file(path, framework_of(self.words).to_host(self.words), self.dtype, self.shape)


def prepack(values: Any, dtype: Any) -> Prepacked:
    """Stores an [N, K] array of values that `dtype` holds exactly, in the order that the tensor cores want."""
    dtype, array = _narrow_type(dtype), describe("values", values)
    shape = (array.codes or array).shape
    if len(shape) != 2:
        raise ArgumentError(f"`tile.prepack` takes an [N, K] array, and this has the shape {shape}")
    words_shape = units.words_shape(shape, dtype.bits)
    if array.device == NOWHERE:
        return Prepacked(like(words_shape, i32), dtype, shape)
    if array.device == HOST:
        words = _aligned(words_shape)
        misfit = _first_misfit_on_host(array, words, dtype)
        words = framework_of(leader([values])).adopt(words)
    else:
        words = allocate(leader([values]), words_shape, i32)
        misfit = first_misfit_on_device(values, words, shape, dtype)
    if misfit is not None:
        row, column = divmod(misfit, shape[1])
        raise ArgumentError(
            f"values[{row}, {column}] is not a value of {dtype}, which runs from {dtype.min} to {dtype.max}: "
            "`tile.prepack` does not round, so quantise first"
        )
    return Prepacked(words, dtype, shape)


def _aligned(shape: tuple[int, int]) -> np.ndarray:
    count = shape[0] * shape[1]
    room = np.empty(count + 4, np.int32)
    first = -room.ctypes.data % 16 // 4
    return room[first : first + count].reshape(shape)


def _first_misfit_on_host(array: Array, words: np.ndarray, dtype: DType) -> int | None:
    """Fills the words, and gives the flat index of the first value that is not exact, if there is one."""
    source, elements = (array.codes or array).dtype, host_elements(array)
    bands = max(_CHUNK // (units.ROWS * max(elements.shape[1], 1)), 1)
    with np.errstate(all="ignore"):
        for band in range(0, len(words), bands):
            values = elements[band * units.ROWS : (band + bands) * units.ROWS]
            if source.is_integer and dtype.is_integer:
                codes, wrong = values.astype(np.uint8), (values < dtype.min) | (values > dtype.max)
            else:
                codes = numerics.convert(values, source, dtype)
                given, kept = numerics.convert(values, source, f64), numerics.convert(codes, dtype, f64)
                wrong = (given != kept) & ~(np.isnan(given) & np.isnan(kept))
            if wrong.any():
                return band * units.ROWS * values.shape[1] + int(wrong.argmax())
            words[band : band + bands] = units.pack_units(codes, dtype.bits).view(np.int32)
    return None


def load_prepacked(path: Any, device: Any = None) -> Prepacked:
    """Reads what `.save` wrote: into NumPy, or to a device of PyTorch ("cuda", "cuda:1") or a `cupy.cuda.Device`."""
    stored, dtype, shape = files.read_file(path)
    words = _aligned(stored.shape)
    words[...] = stored
    return Prepacked(words if device is None else moved_to(words, device), dtype, shape)


def moved_to(words: np.ndarray, device: Any) -> Any:
    if type(device).__module__.partition(".")[0] == "cupy":
        with device:
            return sys.modules["cupy"].asarray(words)
    try:
        import torch

        return torch.from_numpy(words).to(torch.device(device))
    except (ImportError, RuntimeError, AssertionError, TypeError) as error:
        hint = "Give None for NumPy, a device of PyTorch, or a `cupy.cuda.Device`."
        raise ArgumentError(f"cannot load to the device {device!r}: {error}. {hint}") from None
