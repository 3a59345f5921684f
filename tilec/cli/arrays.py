"""Real arguments for the commands that run a kernel: random ones, or those of the user's function."""

from __future__ import annotations

import importlib.util
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tilec.errors import ArgumentError, DeviceError, Error
from tilec.language.signature import Definition
from tilec.runtime.arguments import arrange
from tilec.runtime.arrays import Like, row_major

INTEGERS_BELOW = 8  # random integers are small, so that as indices they are in range

Maker = Callable[[Like], Any]  # gives a random row-major array


def numpy_maker() -> Maker:
    generator = np.random.default_rng(0)

    def make(like: Like) -> Any:
        if like.dtype.is_float:
            return np.asarray(generator.standard_normal(like.shape, np.float32)).astype(like.dtype.numpy)
        below = min(INTEGERS_BELOW, int(like.dtype.max) + 1)
        return np.asarray(generator.integers(0, below, like.shape)).astype(like.dtype.numpy)

    return make


def torch_maker(torch: Any, device: Any) -> Maker:
    def make(like: Like) -> Any:
        if (dtype := getattr(torch, like.dtype.numpy.name, None)) is None:
            raise ArgumentError(f"PyTorch has no dtype for {like.dtype}: make the arguments with --inputs")
        if like.dtype.is_float:
            return torch.randn(like.shape, device=device).to(dtype)
        return torch.randint(min(INTEGERS_BELOW, int(like.dtype.max) + 1), like.shape, device=device).to(dtype)

    return make


def gpu_maker() -> Maker:
    """By PyTorch if it has a GPU, or else by CuPy."""
    if importlib.util.find_spec("torch"):
        import torch

        if torch.cuda.is_available():
            torch.manual_seed(0)
            return torch_maker(torch, "cuda")
    from tilec.runtime.cuda import cuda_driver

    name = cuda_driver(0).name
    if not importlib.util.find_spec("cupy"):
        raise DeviceError(f"{name} is here, but its arrays must come from CuPy, or from a PyTorch built for CUDA")
    import cupy

    on_host = numpy_maker()
    return lambda like: cupy.asarray(on_host(like))


def random_arguments(stand_ins: Sequence[Any], make: Maker) -> list[Any]:
    def real(like: Like) -> Any:
        if like.dtype.bits < 8 and like.dtype.kind != "bool":
            raise ArgumentError(f"tilec cannot guess how a tensor of {like.dtype} is packed: make it with --inputs")
        if like.strides == row_major(like.shape):
            return make(like)
        shape = (*like.shape[:-2], like.shape[-1], like.shape[-2])
        return make(Like(shape, like.dtype, row_major(shape))).swapaxes(-1, -2)

    return [real(given) if isinstance(given, Like) else given for given in stand_ins]


def made_arguments(definition: Definition, function: Callable[..., Any], sizes: Mapping[str, int]) -> list[Any]:
    """The function is given those dims that it has parameters for."""
    name = getattr(function, "__name__", "--inputs")
    try:
        wanted = inspect.signature(function).parameters
        every = any(parameter.kind is parameter.VAR_KEYWORD for parameter in wanted.values())
        made = function(**{dim: size for dim, size in sizes.items() if every or dim in wanted})
    except Error:
        raise
    except Exception as error:
        raise ArgumentError(f"`{name}`, called with the dims as keywords, failed: {error!r}") from error
    if not isinstance(made, tuple | list):
        raise ArgumentError(f"`{name}` must return a tuple of the kernel's arguments, not {type(made).__name__}")
    return list(arrange(definition, tuple(made), {})[0])
