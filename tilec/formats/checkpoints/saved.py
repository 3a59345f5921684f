"""tilec's own file of one quantised matrix. It holds plain bit streams, so it outlives any prepacked order."""

from __future__ import annotations

import re
import zlib
from pathlib import Path

import numpy as np

from tilec.dtypes import BY_NAME, bool_, e8m0
from tilec.errors import ArgumentError
from tilec.formats.checkpoints.files import Shard
from tilec.formats.checkpoints.stored import HADAMARD_SIZES, Stored, count_groups
from tilec.formats.streams import words_for

FORMAT, VERSION = "tilec.quantized", "1"
_SIZES = ("columns", "group_size", "group_rows", "hadamard")
_SCALE_TYPES = ("f16", "bf16", "f32", "e4m3", "e8m0")


def _checksum(tensors: dict[str, np.ndarray], metadata: dict[str, str]) -> str:
    described = [metadata.get(key) for key in ("dtype", "scale_dtype", *_SIZES)]
    total = zlib.crc32(" ".join(text or "none" for text in described).encode())
    for name in sorted(tensors):
        total = zlib.crc32(tensors[name].reshape(-1).view(np.uint8).data, zlib.crc32(name.encode(), total))
    return f"{total:08x}"


def write_saved(path: Path, stored: Stored) -> None:
    """Scales are written as bytes, since safetensors does not take every type of theirs from NumPy."""
    from safetensors import SafetensorError
    from safetensors.numpy import save_file

    scales = np.ascontiguousarray(stored.scales)
    given = {"stream": stored.stream, "zeros": stored.zeros, "overall": stored.overall, "order": stored.order}
    tensors = {name: np.array(array, order="C") for name, array in given.items() if array is not None}
    tensors["scales"] = scales.view(np.uint8)
    scale_dtype = next(name for name in _SCALE_TYPES if BY_NAME[name].numpy == scales.dtype)
    metadata = {"format": FORMAT, "version": VERSION, "dtype": stored.dtype.name, "scale_dtype": scale_dtype}
    metadata |= {key: str(getattr(stored, key)) for key in _SIZES if getattr(stored, key) is not None}
    try:
        save_file(tensors, path, metadata | {"crc32": _checksum(tensors, metadata)})
    except (SafetensorError, OSError) as error:
        raise ArgumentError(f"cannot write {path}: {error}") from None


def read_saved(path: Path) -> Stored:
    if path.is_dir() or path.suffix == ".json":
        raise ArgumentError(f"name the `layer` to read from the checkpoint {path}")
    shard = Shard(path)
    metadata = shard.metadata
    if metadata.get("format") != FORMAT:
        raise ArgumentError(f"{path} was not written by `Quantized.save`: to read a checkpoint, name its `layer`")
    if (version := metadata.get("version")) != VERSION:
        raise ArgumentError(f"{path} has version {version!r} of its format, and this tilec reads version {VERSION}")

    def require(holds: object, what: str) -> None:
        if not holds:
            raise ArgumentError(f"{path} is damaged: {what}")

    dtype = BY_NAME.get(metadata.get("dtype", ""), bool_)
    require(dtype.bits <= 8 and dtype not in (bool_, e8m0), f"its `dtype` is {metadata.get('dtype')!r}")
    require(metadata.get("scale_dtype") in _SCALE_TYPES, f"its `scale_dtype` is {metadata.get('scale_dtype')!r}")
    for key in _SIZES:
        absent = key in ("group_size", "hadamard") and key not in metadata
        require(absent or re.fullmatch("[1-9][0-9]{0,9}", metadata.get(key, "")), f"its `{key}` is not a size")
    sizes, scale_dtype = (
        {key: int(metadata[key]) for key in _SIZES if key in metadata},
        BY_NAME[metadata["scale_dtype"]],
    )
    columns, group_size, hadamard = sizes["columns"], sizes.get("group_size"), sizes.get("hadamard")
    require(not hadamard or (hadamard in HADAMARD_SIZES and not columns % hadamard), f"its `hadamard` is {hadamard}")

    stream = shard.tensor("stream", ["U8"], (None, words_for(columns, dtype.bits, 8)))
    bands, groups = count_groups(len(stream), sizes["group_rows"]), count_groups(columns, group_size)
    tensors = {"stream": stream, "scales": shard.tensor("scales", ["U8"], (bands, groups * scale_dtype.bytes))}
    optional = {"zeros": ("U8", (len(stream), groups)), "overall": ("F32", ()), "order": ("I32", (columns,))}
    for name, (kind, shape) in optional.items():
        if name in shard.entries:
            tensors[name] = shard.tensor(name, [kind], shape)
    require(tensors.keys() == shard.entries.keys(), f"it has the tensors {sorted(shard.entries)[:8]}")
    require(metadata.get("crc32") == _checksum(tensors, metadata), "its contents do not match its checksum")
    zeros, overall, order = (tensors.get(name) for name in optional)
    require(zeros is None or (dtype.min == 0 and zeros.max() <= dtype.max), f"its `zeros` are not values of {dtype}")
    require(order is None or np.array_equal(np.sort(order), np.arange(columns)), "its `order` is not a permutation")
    scales = tensors["scales"].view(scale_dtype.numpy)
    return Stored(stream, dtype, columns, group_size, scales, zeros, overall, order, sizes["group_rows"], hadamard)
