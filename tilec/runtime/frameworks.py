"""What differs between NumPy, PyTorch, CuPy and JAX: describing an array, its stream, and allocating beside it."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from contextvars import ContextVar
from functools import cache
from typing import Any

import numpy as np

from tilec.dtypes import DType, from_numpy, u32
from tilec.errors import ArgumentError
from tilec.runtime import dlpack
from tilec.runtime.arrays import HOST, NOWHERE, ROCM, Array, Codes, Like, Narrow, as_dtype, as_shape, like

STAND_IN_ADDRESS = 256
PLAIN_TENSORS: set[type] = set()  # PyTorch's own types, once one has been seen
# While a call is being recorded: each new array, and whether it is zeroed.
allocations: ContextVar[list[tuple[Any, bool]] | None] = ContextVar("allocations", default=None)


class Framework:
    """Any producer of DLPack. An error speaks of the array as "it", and the caller adds the name."""

    # Among a launch's arguments, the framework that ranks highest gives the stream and the workspace.
    rank = 0

    def describe(self, source: Any, stream: int) -> Array:
        if not hasattr(source, "__dlpack__") or not hasattr(source, "__dlpack_device__"):
            raise ArgumentError(f"it must be a NumPy or DLPack array, not {type(source).__name__}")
        return dlpack.describe(source, stream)

    def stream(self, source: Any) -> int:
        return 0

    def shape(self, shape: Any) -> tuple[int, ...]:
        return as_shape(shape)

    def allocate(self, beside: Any, shape: tuple[int, ...], dtype: DType, zeroed: bool) -> Any:
        raise ArgumentError(
            f"tilec cannot allocate a writable array beside a {type(beside).__name__}: "
            "pass a NumPy, PyTorch or CuPy array for the result"
        )

    def to_host(self, source: Any) -> np.ndarray:
        return np.asarray(source)

    def adopt(self, array: np.ndarray) -> Any:
        """Host memory as an array of this framework, if it has such arrays."""
        return array


class Jax(Framework):
    def describe(self, source: Any, stream: int) -> Array:
        return super().describe(source, stream)._replace(writable=False)


class StandIn(Framework):
    rank = 4

    def describe(self, source: Like, stream: int) -> Array:
        strides = tuple(step * source.dtype.bytes for step in source.strides)
        return Array(source.dtype, source.shape, strides, NOWHERE, True, STAND_IN_ADDRESS)

    def allocate(self, beside: Any, shape: tuple[int, ...], dtype: DType, zeroed: bool) -> Any:
        return like(shape, dtype)


class Packing(Framework):
    """A packed or prepacked argument. Its memory's framework gives the stream."""

    def describe(self, source: Narrow, stream: int) -> Array:
        array = framework_of(source.memory).describe(source.memory, stream)
        if source.storage == "bytes" and source.dtype.bits == 8:
            return array._replace(dtype=source.dtype, shape=source.shape)
        array = array._replace(codes=Codes(source.dtype, source.shape, source.storage))
        return array._replace(dtype=u32) if source.storage == "units" else array

    def stream(self, source: Narrow) -> int:
        return framework_of(source.memory).stream(source.memory)

    def allocate(self, beside: Narrow, shape: tuple[int, ...], dtype: DType, zeroed: bool) -> Any:
        return framework_of(beside.memory).allocate(beside.memory, shape, dtype, zeroed)


class NumPy(Framework):
    rank = 1

    def describe(self, source: np.ndarray, stream: int) -> Array:
        dtype = from_numpy(source.dtype) or as_dtype(source.dtype)
        return Array(dtype, source.shape, source.strides, HOST, source.flags.writeable, source.ctypes.data, source)

    def allocate(self, beside: Any, shape: tuple[int, ...], dtype: DType, zeroed: bool) -> Any:
        array = np.empty(shape, _numpy_dtype(dtype))
        # All ones is NaN or -1, so that reading what nothing stored shows up here and not first on a GPU.
        array.reshape(-1).view(np.uint8).fill(0 if zeroed else 1 if dtype.kind == "bool" else 0xFF)
        return array


class CuPy(Framework):
    rank = 2

    def stream(self, source: Any) -> int:
        return sys.modules["cupy"].cuda.get_current_stream(source.device.id).ptr

    def allocate(self, beside: Any, shape: tuple[int, ...], dtype: DType, zeroed: bool) -> Any:
        cupy = sys.modules["cupy"]
        with beside.device:
            return (cupy.zeros if zeroed else cupy.empty)(shape, _numpy_dtype(dtype))

    def to_host(self, source: Any) -> np.ndarray:
        return source.get()


class PyTorch(Framework):
    """Read by attributes, which costs a fifth of DLPack and also serves tensors that require gradients."""

    rank = 3

    def __init__(self) -> None:
        self.torch: Any = sys.modules["torch"]
        self.element_type = cache(as_dtype)
        PLAIN_TENSORS.update((self.torch.Tensor, self.torch.nn.Parameter))
        self.first_gpu = ROCM if self.torch.version.hip else 0  # the ROCm build calls its GPUs "cuda" too

    def describe(self, source: Any, stream: int) -> Array:
        if source.is_cuda:
            device = source.get_device() + self.first_gpu
        elif source.is_cpu or source.is_meta:
            device = HOST if source.is_cpu else NOWHERE
        else:
            raise ArgumentError(f"it is on {source.device}, and tilec launches only on CPUs, CUDA and ROCm")
        if source.layout is not self.torch.strided or source.is_nested or source.is_neg():
            raise ArgumentError("it is sparse, nested or lazily negated, and must be a plain strided tensor")
        dtype = self.element_type(source.dtype)
        width = dtype.bytes
        try:
            address = source.data_ptr()
        except RuntimeError as error:
            raise ArgumentError(f"it has no memory of its own: {error}") from None
        if not address and device != NOWHERE and source.numel():
            raise ArgumentError("it has no memory of its own")
        strides = tuple([step * width for step in source.stride()])
        return Array(dtype, tuple(source.shape), strides, device, True, address, source)

    def stream(self, source: Any) -> int:
        # `torch.cuda.current_stream()` alone would cost as much as the rest of a launch.
        return self.torch._C._cuda_getCurrentRawStream(source.get_device()) if source.is_cuda else 0

    def allocate(self, beside: Any, shape: tuple[int, ...], dtype: DType, zeroed: bool) -> Any:
        native = getattr(self.torch, _numpy_dtype(dtype).name, None)
        if native is None:
            raise ArgumentError(f"PyTorch has no dtype for {dtype}")
        return (self.torch.zeros if zeroed else self.torch.empty)(shape, dtype=native, device=beside.device)

    def to_host(self, source: Any) -> np.ndarray:
        return source.cpu().numpy()

    def adopt(self, array: np.ndarray) -> Any:
        return self.torch.from_numpy(array)


def _numpy_dtype(dtype: DType) -> np.dtype:
    if from_numpy(dtype.numpy) is not dtype:
        raise ArgumentError(f"arrays cannot have the dtype {dtype}: allocate {from_numpy(dtype.carrier)} instead")
    return dtype.numpy


_BY_TYPE: dict[type, Framework] = {}


def register(kind: type, framework: Framework) -> None:
    _BY_TYPE[kind] = framework


def framework_of(source: Any) -> Framework:
    kind = type(source)
    return _BY_TYPE.get(kind) or _BY_TYPE.setdefault(kind, _recognise(kind))


def _recognise(kind: type) -> Framework:
    if issubclass(kind, np.ndarray):
        return NumPy()
    if kind is Like:
        return StandIn()
    if issubclass(kind, Narrow):
        return Packing()
    bases = {(base.__module__.partition(".")[0], base.__name__) for base in kind.__mro__}
    if ("torch", "Tensor") in bases:
        return PyTorch()
    if ("cupy", "ndarray") in bases:
        return CuPy()
    return Jax() if any(package in ("jax", "jaxlib") for package, _ in bases) else Framework()


def is_traced(source: Any) -> bool:
    """Whether it is a tensor that takes over PyTorch's operators, as those with which PyTorch traces a graph do."""
    framework = framework_of(source)
    if not isinstance(framework, PyTorch):
        return False
    return type(source).__torch_dispatch__ is not framework.torch.Tensor.__torch_dispatch__


def leader(sources: Iterable[Any]) -> Any:
    """The array whose framework gives a launch its stream and its workspace."""
    best, best_rank = None, -1
    for given in sources:
        source = given.memory if isinstance(given, Narrow) else given
        if source is not None and (rank := framework_of(source).rank) > best_rank:
            best, best_rank = source, rank
    return best


def describe(name: str, source: Any, stream: int | None = None) -> Array:
    """An argument's dtype, shape, strides and device. Its data is made ready on `stream`, by default its own."""
    framework = framework_of(source)
    try:
        return framework.describe(source, framework.stream(source) if stream is None else stream)
    except ArgumentError as error:
        raise ArgumentError(f"argument `{name}`: {error}") from None


def allocate(beside: Any, shape: Any, dtype: Any, *, zeroed: bool = False) -> Any:
    """A new row-major array in the framework of `beside`, and on its device."""
    framework = framework_of(beside)
    array = framework.allocate(beside, framework.shape(shape), as_dtype(dtype), zeroed)
    if (made := allocations.get()) is not None:
        made.append((array, zeroed))
    return array
