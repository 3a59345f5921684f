"""ROCm's HIP runtime, through hip-python."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from tilec.errors import ArgumentError, DeviceError, InternalError
from tilec.runtime.arrays import Array
from tilec.runtime.driver import Function
from tilec.runtime.executable import Executable
from tilec.targets.target import TARGETS

MOST_THREADS = 2**32 - 1  # of one launch
_INSTALL_ROCM = (
    "Install ROCm 7 or newer, check that `rocminfo` shows the GPU, and set ROCM_PATH unless it is /opt/rocm."
)


@cache
def _api() -> Any:
    """The bindings, with the runtime started."""
    try:
        from rocm.bindings import hip
    except ImportError as error:
        raise DeviceError(f"launching on an AMD GPU needs `pip install 'tilec[amd]'` ({error})") from None
    bindings: Any = hip
    try:
        with _finding_pytorchs_runtime():
            (status,) = bindings.hipInit(0)
    except RuntimeError:
        raise DeviceError(f"ROCm's runtime library, libamdhip64.so, was not found. {_INSTALL_ROCM}") from None
    if status != 0:
        raise DeviceError(f"ROCm's runtime did not start ({status.name}). {_INSTALL_ROCM}")
    return bindings


@contextmanager
def _finding_pytorchs_runtime() -> Iterator[None]:
    """PyTorch's wheels may carry a runtime of their own. Its streams mean nothing to another copy."""
    folder = Path(getattr(sys.modules.get("torch"), "__file__", None) or os.devnull).parent
    if not (folder / "lib" / "libamdhip64.so").exists():
        yield
        return
    before, os.environ["ROCM_PATH"] = os.environ.get("ROCM_PATH"), str(folder)  # where hip-python looks
    try:
        yield
    finally:
        del os.environ["ROCM_PATH"]
        os.environ.update({} if before is None else {"ROCM_PATH": before})


def _call(name: str, *args: Any) -> list[Any]:
    status, *results = getattr(_api(), name)(*args)
    if status != 0:
        raise DeviceError(f"{name} failed with {status.name}.")
    return results


def _text(field: Any) -> str:
    return (field.decode() if isinstance(field, bytes) else str(field)).partition("\0")[0]


def device_count() -> int:
    """Raises DeviceError if there is no runtime."""
    return _call("hipGetDeviceCount")[0]


class HipDriver:
    """One GPU."""

    takes_binary = True

    def __init__(self, ordinal: int) -> None:
        (properties,) = _call("hipGetDeviceProperties", ordinal)
        self._ordinal, self.name, self.processors = ordinal, _text(properties.name), properties.multiProcessorCount
        chip = _text(properties.gcnArchName).partition(":")[0]  # features follow, and our code runs with any
        known = [name for name, target in TARGETS.items() if target.vendor == "amd"]
        if chip not in known:
            raise DeviceError(f"{self.name} is a {chip}, and tilec compiles for {' and '.join(known)}")
        self.target = TARGETS[chip]
        self._functions: dict[tuple[bytes, int], Function] = {}

    @contextmanager
    def _current(self) -> Iterator[None]:
        (before,) = _call("hipGetDevice")
        if before != self._ordinal:
            _call("hipSetDevice", self._ordinal)
        try:
            yield
        finally:
            if before != self._ordinal:
                _call("hipSetDevice", before)

    def load(self, code: Executable) -> Function:
        """Modules and their images are never freed, since a captured graph may still launch them."""
        plan, image = code.plan, code.binary
        if (image, plan.shared_bytes) not in self._functions:
            with self._current():
                (handle,) = _call("hipModuleGetFunction", *_call("hipModuleLoadData", image), plan.entry.encode())
                occupancy = "hipModuleOccupancyMaxActiveBlocksPerMultiprocessor"
                (each,) = _call(occupancy, handle, plan.threads, plan.shared_bytes)
            resident = max(each, 1) * self.processors  # the compiler has seen to it that one block fits
            self._functions[image, plan.shared_bytes] = Function(handle, plan.threads, plan.shared_bytes, resident)
        return self._functions[image, plan.shared_bytes]

    def sequence(self, stream: int) -> tuple[bool, int]:
        """Whether the stream is being captured, and the id of that capture or else of the stream."""
        with self._current():
            state, capture = _call("hipStreamGetCaptureInfo", stream)
        return (True, int(capture)) if state != 0 else (False, stream)

    def encode_tensor_map(self, *recipe: Any, **named: Any) -> bytes:
        raise InternalError(f"{self.target.name} has no tensor maps")

    def launch(
        self,
        function: Function,
        blocks: int,
        parameters: Sequence[bytes],
        stream: int,
        tensors: Mapping[str, bool],
        arrays: Sequence[Array | None],
    ) -> None:
        """The runtime copies each parameter to where the code object's metadata says, before it returns."""
        if blocks * function.threads > MOST_THREADS:
            size = f"{blocks} programs of {function.threads} threads"
            raise ArgumentError(f"ROCm launches under 2^32 threads, and the grid has {size}: use larger tiles")
        pointers = (ctypes.c_char_p * (len(parameters) + 1))(*parameters)
        sizes = blocks, 1, 1, function.threads, 1, 1, function.shared_bytes
        with self._current():
            _call("hipModuleLaunchKernel", function.handle, *sizes, stream, ctypes.addressof(pointers), None)


@cache
def hip_driver(ordinal: int) -> HipDriver:
    return HipDriver(ordinal)
