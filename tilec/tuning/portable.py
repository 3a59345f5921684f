"""A trial as plain data, and the bench that checks and times it on another machine's device.

What travels is the arguments' bytes and the launches of compiled code, so a bench never imports the user's code.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tilec.dtypes import u8
from tilec.errors import DeviceError
from tilec.ir.types import Access
from tilec.runtime.arrays import HOST, Array
from tilec.runtime.cache import compiler_version
from tilec.runtime.driver import Driver
from tilec.runtime.executable import Executable
from tilec.runtime.frameworks import CuPy, allocate, describe, framework_of
from tilec.runtime.gpus import gpu_driver
from tilec.runtime.launcher import Launcher, Leaves
from tilec.runtime.simulation import Simulation
from tilec.tuning.agreement import first_difference
from tilec.tuning.copies import BOUNDARY, Copies, extent
from tilec.tuning.lookup import device_label
from tilec.tuning.results import Trial
from tilec.tuning.timers import device_timer


class Argument(NamedTuple):
    name: str
    access: Access
    array: Array  # its address counts from the lowest byte that it spans
    shift: int  # of that byte, past a multiple of BOUNDARY
    data: np.ndarray | None  # an `Out` has none


class Problem(NamedTuple):
    """What all the trials of a search share."""

    device: str
    target: str
    processors: int
    version: str
    framework: str  # the module whose arrays hold the arguments
    arguments: list[Argument]
    reference: list[tuple]
    tolerance: float
    stated: bool


class Operand(NamedTuple):
    written: bool
    array: Array | None  # its address counts from the start of its buffer
    buffer: int | None  # among the arguments and then the scratch; None if it has no elements


class Script(NamedTuple):
    """One trial, but for its code."""

    scratch: list[tuple[int, bool]]  # the bytes of each piece, and whether it is zeroed
    launches: list[tuple[Leaves, dict[str, Operand]]]


def _bytes_of(array: Array) -> range:
    before, span = extent(array)
    return range(array.address - before, array.address - before + span)


def _within(array: Array, buffer: range) -> Array:
    return array._replace(address=array.address - buffer.start, owner=None)


def problem_of(copies: Copies, driver: Driver, reference: list[tuple], tolerance: float, stated: bool) -> Problem:
    arguments, framework = [], "numpy"
    for tensor in copies.tensors:
        array = tensor.described()
        span, data = _bytes_of(array), None if tensor.access == "out" else tensor.initial_bytes()
        arguments.append(Argument(tensor.name, tensor.access, _within(array, span), span.start % BOUNDARY, data))
        if array.device > HOST:
            framework = "cupy" if isinstance(framework_of(tensor.source), CuPy) else "torch"
    device = device_label(driver), driver.target.name, driver.processors, compiler_version(driver.target)
    return Problem(*device, framework, arguments, reference, tolerance, stated)


def script_of(
    copies: Copies,
    scratch: Sequence[tuple[Any, bool]],
    launches: Sequence[tuple[Leaves, Mapping[str, tuple[bool, Array | None]]]],
) -> Script | None:
    """None if a launch touches memory that is neither a copy nor scratch."""
    pieces = [_bytes_of(describe("scratch", piece)) for piece, _ in scratch]
    buffers = [*(_bytes_of(tensor.described()) for tensor in copies.tensors), *pieces]
    script = Script([(len(piece), zeroed) for piece, (_, zeroed) in zip(pieces, scratch)], [])
    for leaves, tensors in launches:
        operands = {}
        for name, (written, array) in tensors.items():
            if array is None or 0 in array.shape:
                operands[name] = Operand(written, array and array._replace(owner=None), None)
                continue
            span = _bytes_of(array)
            at = next((at for at, whole in enumerate(buffers) if span[0] in whole and span[-1] in whole), None)
            if at is None:
                return None
            operands[name] = Operand(written, _within(array, buffers[at]), at)
        script.launches.append((leaves, operands))
    return script


def _placer(framework: str) -> Callable[[np.ndarray], Any]:
    """What puts bytes on this process's device."""
    module = importlib.import_module(framework)
    return partial(module.tensor, device="cuda") if framework == "torch" else module.array


class Bench:
    """The arguments of a problem on this process's device. It refuses a device unlike the one being tuned for."""

    def __init__(self, problem: Problem) -> None:
        self._problem, place = problem, _placer(problem.framework)
        self._leader = place(np.zeros(1, np.uint8))
        self._device = describe("leader", self._leader).device
        self._driver: Driver = (
            gpu_driver(self._device) if self._device > HOST else Simulation(problem.target, 0, problem.processors)
        )
        here = device_label(self._driver), self._driver.processors
        if here != (problem.device, problem.processors):
            raise DeviceError("it has {} with {} processors".format(*here))
        if compiler_version(self._driver.target) != problem.version:
            raise DeviceError("it has another tilec, solver or assembler")
        flat = []
        for argument in problem.arguments:
            size = extent(argument.array)[1]
            memory = allocate(self._leader, size + BOUNDARY, u8)
            start = (argument.shift - describe(argument.name, memory).address) % BOUNDARY
            flat.append(memory[start : start + size])
            if argument.data is not None:
                flat[-1][...] = place(argument.data)
        self._copies = Copies([argument[:2] for argument in problem.arguments], flat, rotate=self._device > HOST)
        self._timer = device_timer(self._copies, self._leader, self._device, self._stream())

    def _stream(self) -> int:
        return framework_of(self._leader).stream(self._leader)

    def time(self, script: Script, codes: Sequence[bytes]) -> float | None:
        """Milliseconds, or None if the launches do not give the reference's output."""
        problem, launchers = self._problem, []
        for data, (_, operands) in zip(codes, script.launches):
            code, written = Executable.from_bytes(data), {name: each.written for name, each in operands.items()}
            launchers.append(Launcher(code.plan, self._driver.load(code), self._driver, written))
        run = partial(self._run, script, launchers)
        arrays = [argument.array for argument in problem.arguments if argument.access != "in"]
        outputs = [
            (name, dtype, np.ndarray(array.shape, array.dtype.carrier, flat, array.address, array.strides))
            for (name, dtype, _), (_, _, flat), array in zip(problem.reference, self._copies.outputs(run), arrays)
        ]
        if first_difference(outputs, problem.reference, problem.tolerance, problem.stated):
            return None
        return self._timer([(Trial({}, {}), run)], False)[0]

    def _run(self, script: Script, launchers: Sequence[Launcher], *arguments: Any) -> None:
        buffers = [*arguments, *(allocate(self._leader, size, u8, zeroed=zeroed) for size, zeroed in script.scratch)]
        starts = [describe("buffer", buffer).address for buffer in buffers]
        for launcher, (fixed, operands) in zip(launchers, script.launches):
            leaves, arrays = {**fixed, ("processors", None): self._driver.processors}, []
            for name, (_, array, buffer) in operands.items():
                if array:
                    start = 0 if buffer is None else starts[buffer]
                    array = array._replace(address=start + array.address, device=self._device)
                    leaves["address", name] = array.address
                arrays.append(array)
            launcher.prepare(leaves)(leaves, arrays, self._stream())
