"""Runs each case that takes the `run` fixture on several engines:  pytest --engine ENGINE [--engine ENGINE ...]

interpreter      NumPy arrays in the interpreter
compile:TARGET   the same, and the kernel must also assemble for TARGET
sim:TARGET       the code emitted for TARGET, on the simulator
cuda             on the GPU, through PyTorch tensors with the same strides and alignment
cuda:sm_80       the same, running sm_80 PTX even on a later chip
hip              on an AMD GPU, through the tensors of PyTorch's ROCm build

With no --engine, some folders also run on the other simulated chips: a sample of their cases, or all with --long.
"""

import dataclasses
import functools
import os
import tempfile
import zlib

import numpy as np
import pytest

DEFAULT_ENGINES = ["interpreter", "sim:sm_90a", "cuda"]
SAMPLED = {"sim:sm_80": 5, "sim:gfx942": 24, "sim:gfx950": 24}  # one case in so many
SAMPLED_FOLDERS = "backends", "conformance", "fuzz", "pipeline"


def pytest_addoption(parser):
    parser.addoption("--engine", action="append", help=f"where `run` launches (default: {' '.join(DEFAULT_ENGINES)})")
    parser.addoption("--long", action="store_true", help="also run the tests marked `long`")


def pytest_configure(config):
    config.addinivalue_line("markers", "long: a sweep or a slow check, which runs only with --long")
    for engine in config.getoption("--engine") or ():
        if engine not in ("interpreter", "cuda", "cuda:sm_80", "hip") and not engine.startswith(("compile:", "sim:")):
            raise pytest.UsageError(f"unknown engine {engine!r}\n{__doc__}")
    if not hasattr(config, "workerinput"):  # xdist's workers inherit the run's cache
        folder = tempfile.TemporaryDirectory(prefix="tilec-tests-", ignore_cleanup_errors=True)
        config.add_cleanup(folder.cleanup)
        os.environ.update(TILEC_CACHE=folder.name, TILEC_CACHE_MB="", TILEC_NO_COMPILE="", TILEC_TUNING="off")


def pytest_collection_modifyitems(config, items):
    for item in () if config.getoption("--engine") else items:
        engine = item.callspec.params.get("engine") if hasattr(item, "callspec") else None
        if zlib.crc32(item.name.encode()) % SAMPLED.get(engine, 1):
            item.add_marker("long")
    if not config.getoption("--long"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("long")])
        items[:] = [item for item in items if not item.get_closest_marker("long")]


def pytest_generate_tests(metafunc):
    if "engine" in metafunc.fixturenames:
        defaults = DEFAULT_ENGINES + [*SAMPLED] * (metafunc.definition.path.parent.name in SAMPLED_FOLDERS)
        metafunc.parametrize("engine", metafunc.config.getoption("--engine") or defaults)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@functools.cache
def why_no_gpu():
    from tilec.errors import DeviceError
    from tilec.runtime import cuda

    try:
        cuda.cuda_driver(0)
        import torch
    except (DeviceError, ImportError) as error:
        return str(error).partition(". ")[0]
    return None if torch.cuda.is_available() else "this PyTorch has no CUDA"


@pytest.fixture
def gpu():
    """PyTorch, where it has a GPU that tilec can use. Elsewhere the test is skipped."""
    if reason := why_no_gpu():
        pytest.skip(f"needs an NVIDIA GPU and PyTorch: {reason}")
    import torch

    return torch


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    """For tests on PyTorch's own tensors."""
    torch = request.getfixturevalue("gpu") if request.param == "cuda" else pytest.importorskip("torch")
    torch.manual_seed(0)
    torch.compiler.reset()
    return request.param


@pytest.fixture
def amd_gpu():
    torch = pytest.importorskip("torch")
    if not (torch.version.hip and torch.cuda.is_available()):
        pytest.skip("needs an AMD GPU and PyTorch's ROCm build")
    return torch


@pytest.fixture
def run(engine, request, monkeypatch):
    """`run(kernel, *arguments, **constants)` launches, leaving results in the NumPy arrays."""
    from tilec import tile
    from tilec.runtime import cuda

    kind, _, target = engine.partition(":")
    torch = request.getfixturevalue("gpu" if kind == "cuda" else "amd_gpu") if kind in ("cuda", "hip") else None
    if kind == "cuda" and target:
        monkeypatch.setattr(cuda, "cuda_driver", portable_driver)

    def launch(kernel, *arguments, **constants):
        if torch:
            return launch_on_gpu(torch, kernel, arguments, constants)
        arguments = [placed(argument, lambda array: array) for argument in arguments]
        if kind == "sim":
            with tile.simulate(target):
                return kernel(*arguments, **constants)
        if kind == "compile":
            assert kernel.compile(*arguments, target=target, **constants).binary
        return kernel(*arguments, **constants)

    return launch


def placed(argument, place):
    """A tuple such as `(tile.packed, array, dtype)` is a call to make once its array has been moved."""
    if isinstance(argument, tuple) and callable(argument[0]):
        return argument[0](*(placed(each, place) for each in argument[1:]))
    if hasattr(argument, "storage") and isinstance(getattr(argument, "memory", None), np.ndarray):
        return dataclasses.replace(argument, memory=place(argument.memory))  # it is packed already
    return place(argument)


@functools.cache
def portable_driver(ordinal):
    from tilec.runtime.cuda import CudaDriver

    return CudaDriver(ordinal, portable=True)


def launch_on_gpu(torch, kernel, arguments, constants):
    """Copies each array's whole allocation, so that views keep their strides, alignment and neighbours."""
    buffers = {}

    def place(array):
        if not isinstance(array, np.ndarray):
            return array
        if min(array.strides, default=0) < 0:
            pytest.skip("PyTorch has no negative strides")
        size, dtype = array.itemsize, getattr(torch, array.dtype.name)
        if array.size == 0:
            return torch.empty(array.shape, dtype=dtype, device="cuda")
        owner = array
        while getattr(owner, "base", None) is not None:
            owner = owner.base
        host = owner.ravel(order="K").view(np.uint8)
        if id(owner) not in buffers:
            buffers[id(owner)] = host, torch.tensor(host, device="cuda")
        offset = (array.ctypes.data - host.ctypes.data) // size
        return buffers[id(owner)][1].view(dtype).as_strided(array.shape, [s // size for s in array.strides], offset)

    try:
        kernel(*(placed(argument, place) for argument in arguments), **constants)
    finally:  # Also after a refusal, which must have written nothing.
        for host, device in buffers.values():
            if host.flags.writeable:
                host[:] = device.cpu().numpy()
