"""An array's elements, whether or not they are packed: as words for a chip, and one to an item for the host."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from tilec.dtypes import u32
from tilec.formats.streams import as_elements, pack_bytes, unpack_bytes, words_for
from tilec.formats.units import unpack_units
from tilec.runtime.arrays import Array, numpy_view


def in_words(array: Array, written: bool) -> Array:
    """A packed input as u32 words, if its rows start on one and hold all that they need. Anything else as it is."""
    if array.codes is None or array.codes.storage != "bytes" or written or array.strides[-1] != 1:
        return array
    count = words_for(array.codes.shape[-1], array.codes.dtype.bits, u32.bits)
    steps = [stride for stride, size in zip(array.strides[:-1], array.shape) if size > 1]
    if count * u32.bytes > array.shape[-1] or any(offset % u32.bytes for offset in (array.address, *steps)):
        return array
    shape, strides = (*array.shape[:-1], count), (*array.strides[:-1], u32.bytes)
    return array._replace(dtype=u32, shape=shape, strides=strides, codes=array.codes._replace(storage="words"))


def host_elements(array: Array) -> np.ndarray:
    """In their type's carrier. It is a copy if they are packed, and otherwise a view."""
    memory = numpy_view(array)
    if array.codes is None:
        return memory
    dtype, shape, storage = array.codes
    if storage == "units":
        return as_elements(unpack_units(memory, dtype.bits)[: shape[0], : shape[1]], dtype)
    return as_elements(unpack_bytes(memory, dtype.bits, shape[-1]), dtype)


class _Recording(np.ndarray):
    """Remembers which elements were assigned."""

    stored: np.ndarray

    def __setitem__(self, where: Any, values: Any) -> None:
        super().__setitem__(where, values)
        self.stored[where] = True


@contextmanager
def opened(array: Array, written: bool) -> Iterator[np.ndarray]:
    """The elements. Afterwards, the bytes of any packed ones that were stored are written back."""
    if array.codes is None or not written:
        yield host_elements(array)
        return
    elements = host_elements(array).view(_Recording)
    elements.stored = np.zeros(elements.shape, bool)
    try:
        yield elements
    finally:
        bits = array.codes.dtype.bits
        touched = pack_bytes(elements.stored * np.uint8(255), bits) != 0
        np.copyto(numpy_view(array)[..., : touched.shape[-1]], pack_bytes(np.asarray(elements), bits), where=touched)
