"""Prepacked weights as safetensors files."""

from __future__ import annotations

import os
import re
import zlib
from typing import Any

import numpy as np

from tilec.dtypes import BY_NAME, DType, bool_
from tilec.errors import ArgumentError
from tilec.formats import units

FORMAT = "tilec.prepacked"
_TENSOR = "words"


def _checksum(words: np.ndarray, dtype: DType, shape: tuple[int, ...]) -> str:
    """It covers the description too: i4 for u4, or one column more, would read the same words without complaint."""
    described = zlib.crc32(f"{dtype.name} {shape[0]} {shape[1]}".encode())
    return f"{zlib.crc32(words.reshape(-1).view(np.uint8).data, described):08x}"


def _as_path(path: Any) -> str:
    if not isinstance(path, str | os.PathLike):
        raise ArgumentError(f"a path must be a string or a Path, not {type(path).__name__}")
    return os.fsdecode(path)


def write_file(path: Any, words: np.ndarray, dtype: DType, shape: tuple[int, ...]) -> None:
    from safetensors import SafetensorError
    from safetensors.numpy import save_file

    words = np.ascontiguousarray(words).view("<i4")
    metadata = {
        "format": FORMAT,
        "version": str(units.VERSION),
        "dtype": dtype.name,
        "rows": str(shape[0]),
        "columns": str(shape[1]),
        "crc32": _checksum(words, dtype, shape),
    }
    try:
        save_file({_TENSOR: words}, _as_path(path), metadata)
    except (SafetensorError, OSError) as error:
        raise ArgumentError(f"cannot write {path}: {error}") from None


def read_file(path: Any) -> tuple[np.ndarray, DType, tuple[int, int]]:
    """The words as i32, and the type and shape of the values."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(_as_path(path), "numpy") as file:
            metadata = file.metadata() or {}
            dtype, shape = _description(path, metadata)
            wanted = [(_TENSOR, "I32", list(units.words_shape(shape, dtype.bits)))]
            slices = {name: file.get_slice(name) for name in file.keys()}  # noqa: SIM118 - it is not a mapping
            if [(name, each.get_dtype(), each.get_shape()) for name, each in slices.items()] != wanted:
                raise ArgumentError(f"{path} is damaged: {shape} of {dtype} needs just the tensor {wanted[0]}")
            words = file.get_tensor(_TENSOR)
    except OSError as error:
        raise ArgumentError(f"cannot read {path}: {error}") from None
    except SafetensorError as error:
        raise ArgumentError(f"{path} is damaged, or is not a safetensors file: {error}") from None
    if metadata.get("crc32") != _checksum(words, dtype, shape):
        raise ArgumentError(f"{path} is damaged: its contents do not match its checksum")
    below = units.unpack_units(words[-1:], dtype.bits)[(shape[0] - 1) % units.ROWS + 1 :]
    beside = units.unpack_units(words[:, -dtype.bits * units.LANES :], dtype.bits)
    if below.any() or beside[:, (shape[1] - 1) % units.COLUMNS + 1 :].any():
        raise ArgumentError(f"{path} is damaged: the codes that fill its last units are not zero")
    return words, dtype, shape


def _description(path: Any, metadata: dict[str, str]) -> tuple[DType, tuple[int, int]]:
    if (found := metadata.get("format")) != FORMAT:
        raise ArgumentError(f"{path} was not saved from `tile.prepack`: its format is {found!r}, not {FORMAT!r}")
    if (version := metadata.get("version")) != str(units.VERSION):
        raise ArgumentError(
            f"{path} has version {version!r} of the prepacked format, and this tilec reads version {units.VERSION}: "
            "upgrade tilec, or prepack the weights again"
        )
    dtype = BY_NAME.get(metadata.get("dtype", ""))
    if dtype is None or dtype.bits > 8 or dtype is bool_:
        raise ArgumentError(f"{path} is damaged: {metadata.get('dtype')!r} is not a type of 8 bits or fewer")
    rows, columns = (metadata.get(name, "") for name in ("rows", "columns"))
    if not all(re.fullmatch("[0-9]{1,18}", size) for size in (rows, columns)):
        raise ArgumentError(f"{path} is damaged: {rows!r} by {columns!r} is not a shape")
    return dtype, (int(rows), int(columns))
