"""Makes a GPU of stand_in.c and the simulator, for a process that finds that file's library as its driver.

Arrays are NumPy's, in one arena. Both a built library and Python's own launches go through it, and it logs each.
"""

import ctypes
import os
import re
import traceback
from ctypes import CFUNCTYPE, POINTER, c_int, c_size_t, c_ssize_t, c_uint, c_uint64, c_void_p

import numpy as np

from tilec.plan import TensorMap
from tilec.runtime import cuda, frameworks
from tilec.runtime.arrays import ROCM
from tilec.sim.device import Device, Region
from tilec.sim.tensor_maps import ELEMENT_TYPES

STREAM = 0x5EA
WORDS = POINTER(c_uint64)


class OnGpu(np.ndarray):
    pass


class Hooks(ctypes.Structure):
    _fields_ = (
        ("load", CFUNCTYPE(c_ssize_t, c_void_p)),
        ("encode", CFUNCTYPE(c_int, c_void_p, c_int, c_uint, c_uint64, WORDS, WORDS, POINTER(c_uint), c_int, c_int)),
        ("launch", CFUNCTYPE(c_int, c_ssize_t, c_uint, c_uint, c_uint, c_int, c_void_p, POINTER(c_void_p))),
        ("zero", CFUNCTYPE(c_int, c_uint64, c_size_t)),
    )


class Gpu(frameworks.NumPy):
    def __init__(self, codes, megabytes=8, runs=True):
        """`codes` is what `build_library` gave."""
        chip = os.environ["STAND_IN_CHIP"]
        self.device, self.ordinal, self.runs = Device(chip.replace("86", "80")), ROCM * (chip[0] == "g"), runs
        self.arena, self.used, self.log, self.general = np.empty(megabytes << 20, np.uint8), 0, [], []
        self.executables = [code.executable for code in codes.values()]
        self.hooks = Hooks.in_dll(ctypes.CDLL("libcuda.so.1"), "hooks")
        for name, kind in Hooks._fields_:
            setattr(self.hooks, name, kind(self._reporting(getattr(self, f"_{name}"))))
        frameworks.register(OnGpu, self)
        load = cuda.CudaDriver.load
        cuda.CudaDriver.load = lambda driver, code: self.executables.append(code) or load(driver, code)

    @staticmethod
    def _reporting(hook):
        def guarded(*args):
            try:
                return hook(*args) or 0
            except Exception:
                traceback.print_exc()
                os._exit(1)

        return guarded

    def describe(self, source, stream):
        return super().describe(source, stream)._replace(device=self.ordinal)

    def stream(self, source):
        return STREAM

    def allocate(self, beside, shape, dtype, zeroed):
        return self.put(super().allocate(beside, shape, dtype, zeroed))

    def put(self, array, layout="rows"):
        """A copy in the arena, laid out as "rows", "columns", "shifted" by an element, "strided" or "reversed"."""
        if layout == "columns":
            return self.put(array.T).T
        if layout == "reversed":
            return self.put(array[::-1])[::-1]
        if layout == "strided":
            return self.put(np.repeat(array, 2, -1))[..., ::2]
        start = self.used + -(self.arena.ctypes.data + self.used) % 256 + array.itemsize * (layout == "shifted")
        self.used = start + array.nbytes
        placed = self.arena[start : self.used].view(array.dtype).reshape(array.shape)
        placed[...] = array
        return placed.view(OnGpu)

    def launches_of(self, call):
        """Scratch starts at the same address each time."""
        used, self.log = self.used, []
        call()
        self.used = used
        return self.log

    def _load(self, image):
        for number, code in enumerate(self.executables, 1):
            known = code.binary or code.asm.encode()
            if all(ctypes.string_at(image + at, len(part)) == part for at, part in _pieces(known)):
                return number
        raise AssertionError("an unknown image was loaded")

    def _encode(self, place, type_, rank, address, sizes, strides, box, swizzle, promotion):
        assert promotion == 2
        kind = {0: "u8", 1: "u16", 2: "u32", 4: "u64", 6: "f16", 7: "f32", 9: "bf16"}[type_]
        recipe = ELEMENT_TYPES[kind], address, tuple(sizes[:rank]), tuple(strides[: rank - 1]), tuple(box[:rank])
        ctypes.memmove(place, self.device.encode_tensor_map(*recipe, [0, 32, 64, 128][swizzle], kind), 128)

    def _zero(self, address, count):
        assert 0 <= address - self.arena.ctypes.data <= self.used - count
        ctypes.memset(address, 0, count)

    def _launch(self, number, blocks, threads, shared, overlaps, stream, pointers):
        code = self.executables[number - 1]
        sizes = [128 if isinstance(p, TensorMap) else p.dtype.bytes for p in code.plan.parameters]
        parameters = [ctypes.string_at(pointers[i], size) for i, size in enumerate(sizes)]
        text = re.sub(r"\.file.*", "", code.asm)
        self.log.append((hash(text), blocks, threads, shared, overlaps, stream, parameters))
        if self.runs:
            memory = [Region("arena", self.arena.ctypes.data, (self.used,), (1,), 1, True)]
            self.device.launch(self.device.load(code.asm), blocks, threads, shared, parameters, memory)


def _pieces(data):
    """So that no more is read of a shorter image than has matched."""
    return ((at, data[at : at + 64]) for at in range(0, len(data), 64))
