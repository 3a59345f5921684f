"""The simulator as a driver, and `tile.simulate`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from tilec.errors import ArgumentError
from tilec.runtime.arrays import Array
from tilec.runtime.driver import Function
from tilec.runtime.executable import Executable
from tilec.targets.target import target_named

MAX_PROCESSORS = 1024


class Simulation:
    """A simulated device. `counters` tells what its launches have done so far."""

    takes_binary = False

    def __init__(self, target: str, seed: int, processors: int) -> None:
        from tilec.sim.device import Device

        self.target = target_named(target)
        self.processors = processors
        self._device = Device(target, seed=seed, processors=processors)

    @property
    def counters(self) -> Any:
        return self._device.counters

    def load(self, code: Executable) -> Function:
        plan = code.plan
        resident = max(1, self.processors // plan.cluster)
        return Function(self._device.load(code.asm), plan.threads, plan.shared_bytes, resident)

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
        return self._device.encode_tensor_map(element_bytes, address, sizes, strides, box, swizzle, element_type)

    def launch(
        self,
        function: Function,
        blocks: int,
        parameters: Sequence[bytes],
        stream: int,
        tensors: Mapping[str, bool],
        arrays: Sequence[Array | None],
    ) -> None:
        from tilec.sim.device import Region

        memory = [
            Region(name, array.address, array.shape, array.strides, array.dtype.bytes, written)
            for (name, written), array in zip(tensors.items(), arrays)
            if array is not None
        ]
        self._device.launch(function.handle, blocks, function.threads, function.shared_bytes, parameters, memory)


current_simulation: ContextVar[Simulation | None] = ContextVar("simulation", default=None)


@contextmanager
def simulate(target: str = "sm_90a", seed: int = 0, *, processors: int = 4) -> Iterator[Simulation]:
    """Within the block, launches on CPU arrays run the code emitted for `target` on the simulator.

    `seed` picks the order in which warps and asynchronous operations run. The object that it yields has `.counters`.
    """
    if type(seed) is not int or seed < 0:
        raise ArgumentError(f"`seed` must be an int from 0 up, not {seed!r}")
    if type(processors) is not int or not 1 <= processors <= MAX_PROCESSORS:
        raise ArgumentError(f"`processors` must be an int from 1 to {MAX_PROCESSORS}, not {processors!r}")
    simulation = Simulation(target, seed, processors)
    token = current_simulation.set(simulation)
    try:
        yield simulation
    finally:
        current_simulation.reset(token)
