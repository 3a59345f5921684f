"""Runs a GEMM on GPU 1 of the stand-in library, which hands it to the simulator. test_hip.py reads what it prints."""

import ctypes
import json
import os
import struct
import sys
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_uint, c_void_p
from types import ModuleType, SimpleNamespace

import numpy as np
from conformance.common import matmul

from tilec import tile
from tilec.runtime import hip
from tilec.sim.device import Device, Region

chip, framework, failure = sys.argv[1:]
rng, seen = np.random.default_rng(0), {}
a, b = (rng.integers(-3, 4, shape).astype(np.float16) for shape in ((100, 136), (136, 72)))
c = np.full((100, 72), np.nan, np.float32)
PROCESSORS_AT, CHIP_AT = 388, 1160  # in hipDeviceProp_tR0600


@CFUNCTYPE(None, c_void_p, c_int)
def describe(properties, device):
    for at, data in (
        (0, b"Stand-in\0"),
        (PROCESSORS_AT, struct.pack("<i", 304)),
        (CHIP_AT, chip.encode() + b":xnack-\0"),
    ):
        ctypes.memmove(properties + at, data, len(data))


@CFUNCTYPE(c_int, c_void_p, c_int)
def load(image, device):
    binary = matmul.compile(a, b, c, target=chip).binary
    seen["load"] = {"device": device, "is_the_code_object": ctypes.string_at(image, len(binary)) == binary}
    return 0


@CFUNCTYPE(c_int, c_char_p, POINTER(c_uint), c_void_p, POINTER(c_void_p), c_int)
def launch(name, sizes, stream, pointers, device):
    seen["launch"] = {"name": name.decode(), "sizes": sizes[:6], "stream": stream, "device": device}
    if failure == "launch":
        return 719
    simulator = Device(chip)
    program = simulator.load(matmul.compile(a, b, c, target=chip).asm)
    parameters = [ctypes.string_at(pointers[i], size) for i, (_, size) in enumerate(program.parameters)]
    memory = [Region(n, x.ctypes.data, x.shape, x.strides, x.itemsize, x is c) for n, x in zip("abc", (a, b, c))]
    simulator.launch(program, sizes[0], sizes[3], sizes[6], parameters, memory)
    return 0


class OnRocm:
    """Host memory that DLPack says is on ROCm's device 1."""

    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return 10, 1

    def __dlpack__(self, stream, max_version):
        seen["dlpack_stream"] = stream
        return self.array.__dlpack__(max_version=max_version)


def as_torch():
    """What tilec reads of PyTorch's ROCm build, which calls its GPUs "cuda"."""
    torch = sys.modules["torch"] = ModuleType("torch")
    torch.strided, torch.version = object(), SimpleNamespace(hip="7.0")
    torch.__file__ = os.path.join(os.environ.pop("ROCM_PATH"), "__init__.py")  # so only its own runtime is there
    torch._C = SimpleNamespace(_cuda_getCurrentRawStream=lambda device: 2**40 + device)
    torch.Tensor = type("Tensor", (SimpleNamespace,), {"__module__": "torch", "__torch_dispatch__": None})
    torch.nn = SimpleNamespace(Parameter=torch.Tensor)
    torch.compiler = SimpleNamespace(is_dynamo_compiling=lambda: False)
    flags = dict(is_cuda=True, is_nested=False, is_neg=lambda: False, layout=torch.strided, get_device=lambda: 1)
    return lambda x: torch.Tensor(
        **flags, dtype=x.dtype, shape=x.shape, data_ptr=lambda: x.ctypes.data, stride=lambda: (x.shape[1], 1)
    )


if failure == "extra":
    sys.modules["rocm"] = None
elif failure != "rocm":
    library = ctypes.CDLL(os.path.join(os.environ["ROCM_PATH"], "lib", "libamdhip64.so"))
    (c_void_p * 3).in_dll(library, "hooks")[:] = [
        ctypes.cast(hook, c_void_p).value for hook in (describe, load, launch)
    ]
try:
    matmul(*map(as_torch() if framework == "torch" else OnRocm, (a, b, c)))
    driver = hip.hip_driver(1)
    seen["right"] = bool((c == a.astype(np.float64) @ b.astype(np.float64)).all())
    seen["driver"] = [driver.name, driver.processors, driver.target.name, driver.sequence(8), driver.sequence(16)]
    seen["rocm_path"] = "ROCM_PATH" in os.environ
    seen["device_after"] = hip._call("hipGetDevice")[0]
except tile.Error as error:
    seen["error"] = f"{type(error).__name__}: {error}"
print(json.dumps(seen))
