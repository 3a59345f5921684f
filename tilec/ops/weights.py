"""A quantised weight: what it means, and how it is read from files and written to them."""

from __future__ import annotations

import sys
from dataclasses import dataclass, field
from math import prod
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from tilec import tile
from tilec.dtypes import DType, e4m3
from tilec.formats.checkpoints.layers import read_layer
from tilec.formats.checkpoints.saved import read_saved, write_saved
from tilec.formats.checkpoints.stored import Stored
from tilec.formats.streams import words_for
from tilec.ops.hadamard import rotated
from tilec.ops.rows import FLOATS, checked
from tilec.runtime.arrays import NOWHERE, as_dtype
from tilec.runtime.frameworks import PyTorch, allocate, describe, framework_of
from tilec.runtime.narrow import moved_to
from tilec.tile import ArgumentError, In, Out, f32, i32, u8

N, K, BANDS, GROUPS = tile.dims("N K BANDS GROUPS")


@dataclass(frozen=True, eq=False)
class Quantized:
    """An [N, K] matrix in 8 bits or fewer, from `quantize` or `load_quantized`.

    With g = k // group_size, element [n, k] is (values[n, k] - zeros[n, g]) * scales[n // group_rows, g] * overall.
    """

    values: Any = field(repr=False)
    scales: Any = field(repr=False)
    zeros: Any = field(repr=False)  # u8 or None; without them an unsigned type is centred on the middle of its range
    overall: Any = field(repr=False)  # f32 with no axes, or None
    order: Any = field(repr=False)  # i32 or None: column k of `values` stands for column order[k] of the matrix
    shape: tuple[int, int]
    dtype: DType
    group_size: int | None  # None: a group is a whole row
    group_rows: int
    hadamard: int | None  # `values` holds the matrix with blocks of this many columns rotated

    @property
    def nbytes(self) -> int:
        parts = (describe("w", getattr(self, name)) for name in ("values", *_ARRAYS) if getattr(self, name) is not None)
        return sum(prod(part.shape) * part.dtype.bytes for part in parts)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes one safetensors file, which `load_quantized(path)` reads on any device."""
        if describe("self", self.scales).device == NOWHERE:
            raise ArgumentError("a stand-in has no values to save")
        rows, columns = self.shape
        stream = allocate(self.scales, (rows, words_for(columns, self.dtype.bits, 8)), u8)
        copy_values(self.values, tile.packed(stream, self.dtype, columns))
        arrays = {name: _to_host(getattr(self, name)) for name in _ARRAYS}
        sizes = {name: getattr(self, name) for name in ("group_size", "group_rows", "hadamard")}
        write_saved(_as_path(path), Stored(_to_host(stream), self.dtype, columns, **arrays, **sizes))


_ARRAYS = ("scales", "zeros", "overall", "order")


def _to_host(array: Any) -> Any:
    """Frameworks exchange their narrow floats with NumPy only as bytes."""
    if array is None:
        return None
    found = describe("w", array)
    if found.dtype.is_integer or found.dtype is f32:
        return framework_of(array).to_host(array)
    return framework_of(array).to_host(_viewed(array, "uint8")).view(found.dtype.numpy)


def _moved(array: np.ndarray, device: Any) -> Any:
    if array.dtype.isbuiltin == 1:
        return moved_to(array, device)
    return _viewed(moved_to(array.view(np.uint8), device), array.dtype.name)


def _viewed(array: Any, name: str) -> Any:
    return array.view(getattr(sys.modules["torch"], name) if isinstance(framework_of(array), PyTorch) else name)


def _as_path(path: Any) -> Path:
    if not isinstance(path, str | PathLike):
        raise ArgumentError(f"`path` must be a string or a Path, not {type(path).__name__}")
    return Path(path)


def checked_weight(w: Any) -> Quantized:
    if not isinstance(w, Quantized):
        raise ArgumentError(f"`w` must come from `ops.quantize` or `ops.load_quantized`, not be a {type(w).__name__}")
    return w


def load_quantized(
    path: str | PathLike[str], layer: str | None = None, *, expert: int | None = None, device: Any = None
) -> Quantized:
    """One layer of a safetensors checkpoint or, without `layer`, a file that `Quantized.save` wrote.

    `path` is a checkpoint's folder, its index of shards, or one of its files. `expert` picks one of gpt-oss's stacked
    experts. The arrays are NumPy's, unless `device` is one of PyTorch ("cuda") or a `cupy.cuda.Device`.
    """
    if layer is not None and not isinstance(layer, str):
        raise ArgumentError(f"`layer` must be a name such as 'model.layers.0.mlp.up_proj', not {layer!r}")
    if layer is None and expert is not None:
        raise ArgumentError("`expert` needs a `layer`")
    stored = read_saved(_as_path(path)) if layer is None else read_layer(_as_path(path), layer, expert)

    def placed(array: np.ndarray | None) -> Any:
        array = None if array is None else np.array(array, order="C")  # which lets go of the file
        return array if array is None or device is None else _moved(array, device)

    if stored.dtype is e4m3 and stored.group_rows > 1:  # as `fp8_matmul` takes them
        values = placed(stored.stream.view(e4m3.numpy))
    else:
        values = tile.prepack(tile.packed(placed(stored.stream), stored.dtype, stored.columns), stored.dtype)
    arrays = {name: placed(getattr(stored, name)) for name in _ARRAYS}
    sizes = {name: getattr(stored, name) for name in ("dtype", "group_size", "group_rows", "hadamard")}
    return Quantized(values, shape=(len(stored.stream), stored.columns), **arrays, **sizes)


@tile.kernel
def copy_values(values: In[N, K], copy: Out[N, K]):
    for n, k in tile.grid(tile.tiles(N, 32), tile.tiles(K, 128)):
        copy[n, k] = values[n, k]


@tile.func
def centred(values, zeros, n, k, g, dtype):
    """Values less their zero points, which is exact in any float type of 16 bits."""
    plain = values[n, k].to(dtype)
    if zeros is not None:
        return plain - zeros[n, g].to(values.dtype).to(dtype)  # known to be small, they fold into the decoder
    return plain - values.dtype.max / 2 if values.dtype.min == 0 else plain


@tile.func
def scales_of(scales, n, g, group_rows):
    return scales[n, g] if group_rows == 1 else scales[n.index[:, None] // group_rows, g[None, :]]


@tile.kernel
def widen(
    values: In[N, K],
    scales: In[BANDS, GROUPS],
    zeros: In[N, GROUPS] | None,
    overall: In[()] | None,
    order: In[K, i32] | None,
    out: Out[N, K],
    *,
    GROUP,
    GROUP_ROWS,
    HADAMARD,
):
    tile.require(tile.cdiv(N, GROUP_ROWS) == BANDS, (1 if GROUP is None else tile.cdiv(K, GROUP)) == GROUPS)
    for n, k in tile.grid(tile.tiles(N, 64), tile.tiles(K, 128)):
        g = k.index * 0 if GROUP is None else k.index // GROUP
        scale = scales_of(scales, n, g, GROUP_ROWS).to(f32)
        weights = centred(values, zeros, n, k, g, f32) * (scale if overall is None else scale * overall[()])
        out[n, k if order is None else order[k]] = weights if HADAMARD is None else rotated(weights, HADAMARD)


def dequantize(w: Quantized, dtype: Any = f32, *, out: Any = None) -> Any:
    """The matrix that `w` stands for, with any rotation or reordering of its columns undone."""
    w = checked_weight(w)
    if out is None:
        if as_dtype(dtype) not in FLOATS:
            raise ArgumentError(f"`dtype` must be f16, bf16 or f32, not {dtype}")
        out = allocate(w.scales, w.shape, dtype)
    checked("out", out, w.shape, FLOATS)
    constants = {"GROUP": w.group_size, "GROUP_ROWS": w.group_rows, "HADAMARD": w.hadamard}
    widen(w.values, w.scales, w.zeros, w.overall, w.order, out, **constants)
    return out
