"""Runs what a function emits on the simulator, with one thread for each element or run of elements."""

import dataclasses
import re
from collections import Counter

import numpy as np

from tilec.backends.nvidia.emitter import PtxEmitter
from tilec.dtypes import i64
from tilec.sim.device import Device, Region
from tilec.targets.target import SM_90A

SM_80 = dataclasses.replace(SM_90A, name="sm_80")
TARGETS = [SM_90A, SM_80]
THREADS = 128


def target_id(value):
    return getattr(value, "name", None)


class Lanes:
    """A kernel under construction, and the arrays that it reads and writes."""

    def __init__(self, target, count, run=1):
        self.emit, self.count, self.run, self.arrays = PtxEmitter(target, THREADS // 32), count, run, []
        self.blocks = -(-count // (run * THREADS))
        first = self.emit.apply("mul", self.emit.special("%ctaid.x"), THREADS)
        self.thread = self.emit.apply("add", first, self.emit.special("%tid.x"))
        self.size = self.blocks * THREADS * run

    def pointer(self, values):
        """The address of an aligned copy of an array, and that copy."""
        storage = np.zeros(values.nbytes + 16, np.uint8)
        array = storage[-storage.ctypes.data % 16 :][: values.nbytes].view(values.dtype)
        array[:] = values
        self.arrays.append(array)
        return self.emit.parameter(i64), array

    def place(self, values):
        """The address of this thread's part of a copy of an array, and that copy."""
        base, array = self.pointer(np.resize(values, self.size))
        offset = self.emit.apply("mul", self.emit.convert(self.thread, i64), self.run * array.itemsize)
        return self.emit.apply("add", base, offset), array[: self.count]

    def load(self, values, dtype):
        address, step = self.place(values)[0], min(self.run, 16 // dtype.bytes)
        fill = [self.emit.constant(0, dtype)] * step
        return [x for i in range(0, self.run, step) for x in self.emit.load_global(address, i * dtype.bytes, fill)]

    def store(self, *values):
        """The array that will hold the values after `launch`."""
        dtype = values[0].dtype
        (address, array), step = self.place(np.zeros(1, dtype.carrier)), 16 // dtype.bytes
        for start in range(0, self.run, step):
            self.emit.store_global(address, start * dtype.bytes, values[start : start + step])
        return array

    @property
    def text(self):
        return self.emit.module("lanes", THREADS)

    def launch(self, shared_bytes=0):
        device = Device(self.emit.target.name)
        memory = [
            Region(f"array {i}", a.ctypes.data, a.shape, a.strides, a.itemsize, True) for i, a in enumerate(self.arrays)
        ]
        parameters = [region.address.to_bytes(8, "little") for region in memory]
        device.launch(device.load(self.text), self.blocks, THREADS, shared_bytes, parameters, memory)


def opcodes(emit):
    """How often each opcode stays in the module."""
    return Counter(re.findall(r"^  (?:@\S+ )?([a-z][\w.:]*)", emit.module("kernel", THREADS), re.MULTILINE))
