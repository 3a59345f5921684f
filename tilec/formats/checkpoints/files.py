"""A checkpoint's files: its configuration, its index of shards, and the tensors of one layer."""

from __future__ import annotations

import difflib
import json
from collections.abc import Sequence
from functools import cached_property
from math import prod
from pathlib import Path, PureWindowsPath
from typing import Any

import ml_dtypes
import numpy as np

from tilec.errors import ArgumentError

LARGEST_JSON = 100_000_000  # bytes, which is also safetensors' limit on a header
MOST_AXES = 8
NUMPY_TYPES = {
    "U8": np.uint8,
    "I8": np.int8,
    "I32": np.int32,
    "I64": np.int64,
    "F16": np.float16,
    "BF16": ml_dtypes.bfloat16,
    "F32": np.float32,
    "F8_E4M3": ml_dtypes.float8_e4m3fn,
    "F8_E8M0": ml_dtypes.float8_e8m0fnu,
}
FLOATS = ("F16", "BF16", "F32")
_INDEX = ".safetensors.index.json"
# These belong to the bias, the activations or the KV cache, and do not change what the weight is.
_NOT_WEIGHTS = {"bias", "input_scale", "input_zero_point", "input_global_scale", "output_scale", "k_scale", "v_scale"}


class Shard:
    """One safetensors file. The library checks it, but cannot give FP8 to NumPy, so tensors are mapped from here."""

    def __init__(self, path: Path) -> None:
        from safetensors import SafetensorError, safe_open

        if not path.is_file():
            raise ArgumentError(f"{path} does not exist, or is not a file")
        try:
            with safe_open(path, "numpy"), path.open("rb") as file:
                length = int.from_bytes(file.read(8), "little")
                self.entries: dict[str, Any] = json.loads(file.read(length))
        except SafetensorError as error:
            raise ArgumentError(f"{path} is truncated, or is not a safetensors file: {error}") from None
        except OSError as error:
            raise ArgumentError(f"{path} cannot be read: {error}") from None
        self.path, self._start = path, 8 + length
        self.metadata: dict[str, str] = self.entries.pop("__metadata__", None) or {}

    def tensor(self, name: str, dtypes: Sequence[str], shape: Sequence[int | None] | None = None) -> np.ndarray:
        """A read-only view of the file. In `shape`, None allows any size."""
        if name not in self.entries:
            raise ArgumentError(f"{self.path} has no tensor `{name}`")
        entry = self.entries[name]
        dtype, found = entry["dtype"], tuple(entry["shape"])
        if len(found) > MOST_AXES:
            raise ArgumentError(f"{self.path}: `{name}` has {len(found)} axes, and the limit is {MOST_AXES}")
        if dtype not in dtypes:
            raise ArgumentError(f"{self.path}: `{name}` must be {' or '.join(dtypes)}, not {dtype}")
        if shape is not None and (len(shape) != len(found) or any(a not in (None, b) for a, b in zip(shape, found))):
            wanted = ", ".join("any" if size is None else str(size) for size in shape)
            raise ArgumentError(
                f"{self.path}: `{name}` has the shape {list(found)}, but the rest of the layer implies [{wanted}]"
            )
        if not prod(found):
            raise ArgumentError(f"{self.path}: `{name}` is empty, with the shape {list(found)}")
        first, last = entry["data_offsets"]
        raw = np.memmap(self.path, np.uint8, "r", self._start + first, last - first)
        return np.asarray(raw).view(NUMPY_TYPES[dtype]).reshape(found)


def read_json(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > LARGEST_JSON:
            raise ArgumentError(f"{path} is larger than {LARGEST_JSON:,} bytes")
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise ArgumentError(f"{path} cannot be read: {error}") from None
    except (ValueError, RecursionError) as error:
        raise ArgumentError(f"{path} is truncated, or is not JSON: {error}") from None
    if not isinstance(content, dict):
        raise ArgumentError(f"{path} must hold a JSON object")
    return content


class Settings:
    """Part of a configuration file."""

    def __init__(self, path: Path, values: dict[str, Any]) -> None:
        self.path, self.values = path, values

    def get(self, key: str, kind: type, default: Any = ...) -> Any:
        """A null counts as absent, and without a default that is an error."""
        value = self.values.get(key)
        if value is None and default is ...:
            raise ArgumentError(f"{self.path} gives no `{key}`")
        if value is not None and type(value) is not kind:
            raise ArgumentError(f"{self.path}: `{key}` must be of type {kind.__name__}, not {value!r:.80}")
        return default if value is None else value

    def choice(self, key: str, known: Sequence[Any], default: Any = ...) -> Any:
        value = self.get(key, type(known[0]), default)
        value = value.lower() if isinstance(value, str) else value
        if value not in known:
            listed = ", ".join(map(repr, known))
            raise ArgumentError(f"{self.path}: `{key}` is {value!r:.80}, which tilec cannot read. It reads {listed}")
        return value

    def part(self, key: str) -> Settings:
        return Settings(self.path, self.get(key, dict))

    def refuse(self, key: str, meaning: str) -> None:
        if self.values.get(key):
            raise ArgumentError(f"{self.path} sets `{key}`: tilec cannot read {meaning}")

    def group_size(self) -> int | None:
        size = self.get("group_size", int)
        if size != -1 and not 0 < size < 2**31:
            raise ArgumentError(f"{self.path}: `group_size` must be -1, or from 1 to 2^31 - 1, not {size}")
        return None if size == -1 else size


class Layer:
    """The tensors whose names begin with a layer's, in a folder, an index of shards or one file."""

    def __init__(self, path: Path, name: str) -> None:
        self.name, self.folder = name, path if path.is_dir() else path.parent
        self._shards: dict[Path, Shard] = {}
        self._homes = self._find_tensors(path)
        self._read: set[str] = set()
        self._own = [key for key in self._homes if key.startswith(f"{name}.")]
        if not self._own and not self.has("_blocks"):
            layers = dict.fromkeys(key.removesuffix("_blocks") for key in self._homes if key.endswith("_blocks"))
            layers |= dict.fromkeys(key.rpartition(".")[0] for key in self._homes)
            near = difflib.get_close_matches(name[:200], list(layers)[:5000], cutoff=0.3)
            raise ArgumentError(f"{path} has no layer `{name}`" + (f". The nearest are {near}" if near else ""))

    def _find_tensors(self, path: Path) -> dict[str, Path]:
        files = [path]
        if path.is_dir():
            files = sorted(path.glob(f"*{_INDEX}")) or sorted(path.glob("*.safetensors"))
            if not files:
                raise ArgumentError(f"{path} holds no .safetensors file")
        homes: dict[str, Path] = {}
        for file in files:
            found = _read_index(file) if file.name.endswith(_INDEX) else dict.fromkeys(self._shard(file).entries, file)
            if twice := next((key for key in found if key in homes), None):
                raise ArgumentError(f"both {homes[twice]} and {found[twice]} hold `{twice}`: name one file or index")
            homes |= found
        return homes

    def _shard(self, path: Path) -> Shard:
        if path not in self._shards:
            self._shards[path] = Shard(path)
        return self._shards[path]

    @cached_property
    def settings(self) -> Settings:
        """Writers that keep their settings in a file of their own do not always name themselves in it."""
        path = self.folder / "config.json"
        config = Settings(path, read_json(path) if path.is_file() else {})
        for owner in (config, Settings(path, config.get("text_config", dict, {}))):
            if owner.get("quantization_config", dict, None):
                return owner.part("quantization_config")
        if (path := self.folder / "quantize_config.json").is_file():
            return Settings(path, {"quant_method": "gptq"} | read_json(path))
        if (path := self.folder / "quant_config.json").is_file():
            values = read_json(path)
            renamed = {"bits": values.get("w_bit"), "group_size": values.get("q_group_size")}
            return Settings(path, {"quant_method": "awq"} | renamed | values)
        if (path := self.folder / "hf_quant_config.json").is_file():
            values = Settings(path, read_json(path)).get("quantization", dict)
            return Settings(path, {"quant_method": "modelopt"} | values)
        raise ArgumentError(
            f"{self.folder} does not say how it was quantised: it needs a config.json with a `quantization_config`, "
            "or a quantize_config.json, quant_config.json or hf_quant_config.json"
        )

    def has(self, suffix: str) -> bool:
        return self.name + suffix in self._homes

    def tensor(self, suffix: str, dtypes: Sequence[str], shape: Sequence[int | None] | None = None) -> np.ndarray:
        key = self.name + suffix
        if key not in self._homes:
            raise self.fault(f"it has no tensor `{key}`. Its tensors are {self._own[:8]}")
        self._read.add(key)
        return self._shard(self._homes[key]).tensor(key, dtypes, shape)

    def number(self, suffix: str) -> np.float32:
        """A tensor of one element."""
        tensor = self.tensor(suffix, FLOATS)
        if tensor.size != 1:
            raise self.fault(f"`{suffix[1:]}` must be one number, and has the shape {list(tensor.shape)}")
        return np.float32(tensor.item())

    def check_all_read(self) -> None:
        """A tensor that no reader knows may change what the others mean."""
        unread = [key for key in self._own if key not in self._read and key[len(self.name) + 1 :] not in _NOT_WEIGHTS]
        if unread:
            raise self.fault(f"it also has {unread[:8]}, so it is of a variant that tilec cannot read")

    def fault(self, cause: str) -> ArgumentError:
        return ArgumentError(f"layer `{self.name}` of {self.folder}: {cause}")


def _read_index(path: Path) -> dict[str, Path]:
    """Names are judged as text: the files themselves may be links, as they are in Hugging Face's cache."""
    names = Settings(path, read_json(path)).get("weight_map", dict)
    files: dict[str, Path] = {}
    for key, name in names.items():
        if not isinstance(name, str) or "\0" in name or len(name) > 255:
            raise ArgumentError(f"{path} puts `{key}` in {name!r:.80}, which is not a file name")
        if name not in files:
            written = PureWindowsPath(name)  # which knows both kinds of separator
            if written.anchor or ".." in written.parts:
                raise ArgumentError(f"{path} puts `{key}` in {name!r}, which is outside the checkpoint's folder")
            files[name] = path.parent / name
    return {key: files[name] for key, name in names.items()}
