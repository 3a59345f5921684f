"""The CUDA driver, through cuda-bindings."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple, NoReturn

from tilec.errors import DeviceError
from tilec.plan import LaunchPlan
from tilec.runtime.arrays import Array
from tilec.runtime.driver import Function
from tilec.runtime.executable import Executable
from tilec.targets.target import target_named

CUBIN_DRIVER = 13_000  # the oldest driver that loads what our ptxas writes
TENSOR_MAP_BYTES = 128
_MAP_FLOATS = {"f16": "FLOAT16", "bf16": "BFLOAT16", "f32": "FLOAT32"}
_API_VERSION, _LEGACY_STREAM = 12_000, 1  # which form of a function to ask the driver for
_INSTALL_DRIVER = "Install NVIDIA's driver, version 580 or newer, and check that `nvidia-smi` shows the GPU."


@cache
def _api() -> Any:
    """The bindings, with the driver started."""
    try:
        from cuda.bindings import driver
    except ImportError as error:
        raise DeviceError(f"launching on a GPU needs `pip install cuda-bindings` ({error})") from None
    try:
        (status,) = driver.cuInit(0)
    except (RuntimeError, OSError):
        raise DeviceError(f"the CUDA driver library was not found. {_INSTALL_DRIVER}") from None
    if status != 0:
        raise DeviceError(f"the CUDA driver did not start ({status.name}). {_INSTALL_DRIVER}")
    return driver


def _call(name: str, *args: Any) -> Any:
    """Calls the driver, and gives the result if there is one."""
    status, *results = getattr(_api(), name)(*args)
    if status != 0:
        raise _failure(name, status)
    return results[0] if results else None


def _failure(name: str, status: Any) -> DeviceError:
    meaning = (_api().cuGetErrorString(status)[1] or b"no description").decode()
    hint = f" {_INSTALL_DRIVER}" if status.name == "CUDA_ERROR_UNSUPPORTED_PTX_VERSION" else ""
    return DeviceError(f"{name} failed with {status.name}: {meaning}.{hint}")


def refuse(name: str, status: int) -> NoReturn:
    raise _failure(name, _api().CUresult(status))


class DirectCalls(NamedTuple):
    """The driver's functions that each launch needs. ctypes calls them for less than the bindings do."""

    launch: Any
    get_context: Any
    move_map: Any
    overlap: int  # the address of that launch attribute


@cache
def _overlap() -> Any:
    """The launch attribute that lets a kernel start before the one ahead of it ends."""
    attribute = _api().CUlaunchAttribute()
    attribute.id = _api().CUlaunchAttributeID.CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION
    attribute.value.programmaticStreamSerializationAllowed = 1
    return attribute


@cache
def direct_calls() -> DirectCalls:
    def address(name: str) -> int:
        return int(_call("cuGetProcAddress", name.encode(), _API_VERSION, _LEGACY_STREAM))

    return DirectCalls(
        ctypes.CFUNCTYPE(ctypes.c_int)(address("cuLaunchKernelEx")),  # it may block, so it lets other threads run
        ctypes.PYFUNCTYPE(ctypes.c_int)(address("cuCtxGetCurrent")),
        ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(address("cuTensorMapReplaceAddress")),
        _overlap().getPtr(),
    )


def device_count() -> int:
    """Raises DeviceError if there is no driver."""
    return _call("cuDeviceGetCount")


class CudaDriver:
    """One GPU, in its primary context. With `portable` it runs sm_80 PTX even where it could run sm_90a."""

    def __init__(self, ordinal: int, portable: bool = False) -> None:
        self._cu, self.ordinal = _api(), ordinal
        self._device = _call("cuDeviceGet", ordinal)
        self.name: str = _call("cuDeviceGetName", 256, self._device).partition(b"\0")[0].decode()
        self.version: int = _call("cuDriverGetVersion")
        self.capability = self._attribute("COMPUTE_CAPABILITY_MAJOR"), self._attribute("COMPUTE_CAPABILITY_MINOR")
        self.processors = self._attribute("MULTIPROCESSOR_COUNT")
        if self.capability < (8, 0):
            major, minor = self.capability
            raise DeviceError(f"{self.name} has compute capability {major}.{minor}, and tilec needs 8.0 or later")
        if self.capability == (9, 0) and not portable:
            self.target = target_named("sm_90a")
        else:
            limit = self._attribute("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN")
            self.target = replace(target_named("sm_80"), shared_bytes=limit)
        self.takes_binary = self.target.name == "sm_90a" and self.version >= CUBIN_DRIVER
        self._context = _call("cuDevicePrimaryCtxRetain", self._device)
        self.context_address = int(self._context)
        self._functions: dict[tuple[str, int, int], Function] = {}

    def _attribute(self, name: str) -> int:
        attribute = getattr(self._cu.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}")
        return _call("cuDeviceGetAttribute", attribute, self._device)

    def enter(self) -> None:
        _call("cuCtxPushCurrent", self._context)

    def leave(self) -> None:
        _call("cuCtxPopCurrent")

    @contextmanager
    def _current(self) -> Iterator[None]:
        self.enter()
        try:
            yield
        finally:
            self.leave()

    def load(self, code: Executable) -> Function:
        """Modules are never unloaded, since a captured graph may still launch them."""
        plan = code.plan
        key = code.asm, plan.threads, plan.shared_bytes
        if key not in self._functions:
            image = code.binary if self.takes_binary else code.asm.encode() + b"\0"
            with self._current():
                handle = _call("cuModuleGetFunction", _call("cuModuleLoadData", image), plan.entry.encode())
                limit = self._cu.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
                _call("cuFuncSetAttribute", handle, limit, plan.shared_bytes)
                resident = self._resident(handle, plan)
            if not resident:
                raise DeviceError(
                    f"{self.name} cannot hold {plan.cluster} block(s) of {plan.entry}, each with {plan.threads} "
                    f"threads and {plan.shared_bytes} bytes of shared memory: pin fewer warps, stages or blocks"
                )
            self._functions[key] = Function(handle, plan.threads, plan.shared_bytes, resident, plan.overlaps)
        return self._functions[key]

    def _resident(self, handle: Any, plan: LaunchPlan) -> int:
        if plan.cluster == 1:
            each = _call("cuOccupancyMaxActiveBlocksPerMultiprocessor", handle, plan.threads, plan.shared_bytes)
            return each * self.processors
        cluster = self._cu.CUlaunchAttribute()
        cluster.id = self._cu.CUlaunchAttributeID.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION
        cluster.value.clusterDim.x, cluster.value.clusterDim.y, cluster.value.clusterDim.z = plan.cluster, 1, 1
        config = self._cu.CUlaunchConfig()
        config.gridDimX, config.gridDimY, config.gridDimZ = plan.cluster * self.processors, 1, 1
        config.blockDimX, config.blockDimY, config.blockDimZ = plan.threads, 1, 1
        config.sharedMemBytes = plan.shared_bytes
        config.attrs, config.numAttrs = [cluster], 1
        return _call("cuOccupancyMaxActiveClusters", handle, config)

    def sequence(self, stream: int) -> tuple[bool, int]:
        """Whether the stream is being captured, and the id of that capture or else of the stream. Ids never recur."""
        with self._current():
            status, state, capture, *_ = self._cu.cuStreamGetCaptureInfo(stream)
            if status != 0:
                raise _failure("cuStreamGetCaptureInfo", status)
            return (True, int(capture)) if state != 0 else (False, int(_call("cuStreamGetId", stream)))

    def encode_tensor_map(
        self,
        element_bytes: int,
        address: int,
        sizes: tuple[int, ...],
        strides: tuple[int, ...],
        box: tuple[int, ...],
        swizzle: int,
        element_type: str | None,
    ) -> bytes:
        cu, kind = self._cu, _MAP_FLOATS[element_type] if element_type else f"UINT{8 * element_bytes}"
        with self._current():
            encoded = _call(
                "cuTensorMapEncodeTiled",
                getattr(cu.CUtensorMapDataType, f"CU_TENSOR_MAP_DATA_TYPE_{kind}"),
                len(sizes),
                address,
                [cu.cuuint64_t(size) for size in sizes],
                # The driver refuses a null list, which is what an empty one becomes; at rank 1 it reads no stride.
                [cu.cuuint64_t(stride) for stride in strides or (0,)],
                [cu.cuuint32_t(side) for side in box],
                [cu.cuuint32_t(1) for _ in box],
                cu.CUtensorMapInterleave.CU_TENSOR_MAP_INTERLEAVE_NONE,
                getattr(cu.CUtensorMapSwizzle, "CU_TENSOR_MAP_SWIZZLE_" + (f"{swizzle}B" if swizzle else "NONE")),
                cu.CUtensorMapL2promotion.CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                cu.CUtensorMapFloatOOBfill.CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
            )
        return ctypes.string_at(encoded.getPtr(), TENSOR_MAP_BYTES)

    def launch(
        self,
        function: Function,
        blocks: int,
        parameters: Sequence[bytes],
        stream: int,
        tensors: Mapping[str, bool],
        arrays: Sequence[Array | None],
    ) -> None:
        """The driver copies the parameters before it returns, also into a graph that is being captured."""
        cu = self._cu
        pointers = (ctypes.c_char_p * len(parameters))(*parameters)
        address = ctypes.addressof(pointers) if parameters else 0
        config = cu.CUlaunchConfig()
        config.gridDimX, config.gridDimY, config.gridDimZ = blocks, 1, 1
        config.blockDimX, config.blockDimY, config.blockDimZ = function.threads, 1, 1
        config.sharedMemBytes, config.hStream = function.shared_bytes, stream
        if function.overlaps:
            config.attrs, config.numAttrs = [_overlap()], 1
        call = config, function.handle, address, 0
        if (current := cu.cuCtxGetCurrent()[1]) is not None and int(current) == self.context_address:
            (status,) = cu.cuLaunchKernelEx(*call)
        else:
            with self._current():
                (status,) = cu.cuLaunchKernelEx(*call)
        if status != 0:
            raise _failure("cuLaunchKernelEx", status)


@cache
def cuda_driver(ordinal: int) -> CudaDriver:
    return CudaDriver(ordinal)
