"""The simulator as a driver: load text, encode a tensor map, launch."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from tilec.errors import DeviceError
from tilec.sim import scheduler, tensor_maps
from tilec.sim.amdgcn.loader import load_amdgcn
from tilec.sim.clocks import AGENT, History
from tilec.sim.counters import Counters
from tilec.sim.global_memory import GlobalMemory
from tilec.sim.lanes import Geometry
from tilec.sim.program import Program
from tilec.sim.ptx.loader import load_ptx
from tilec.sim.regions import Region
from tilec.sim.wave import Launch, Wave

__all__ = ["Device", "Program", "Region"]

# The architecture, and a block's shared bytes.
CHIPS = {"sm_80": (80, 166_912), "sm_90a": (90, 232_448), "gfx942": (942, 65_536), "gfx950": (950, 163_840)}
LARGEST_CLUSTER = 8
# A wave is as many blocks as fit these, so that each NumPy call does enough work and little memory is needed.
WAVE_THREADS, WAVE_SHARED_BYTES, WAVE_REGISTERS, WAVE_CLOCK_ENTRIES = 1 << 15, 1 << 20, 1 << 23, 1 << 22

_geometry = lru_cache(maxsize=4)(Geometry)


class Device:
    """A GPU with few processors. `seed` picks the order of blocks, warps and asynchronous work."""

    def __init__(self, target: str, seed: int = 0, processors: int = 4) -> None:
        if target not in CHIPS:
            raise DeviceError(f"the simulator has no target {target!r}; it has {', '.join(CHIPS)}")
        if processors < 1:
            raise DeviceError(f"a device needs at least one processor, not {processors}")
        self.target, self.seed, self.processors = target, seed, processors
        self.architecture, self.shared_limit = CHIPS[target]
        self._amd = target.startswith("gfx")
        self.counters = Counters(64 if self._amd else 32)

    def load(self, text: str) -> Program:
        """Decodes a module with one entry point. An unknown instruction is a SimulationError."""
        return load_amdgcn(text, self.target) if self._amd else load_ptx(text, self.architecture)

    def encode_tensor_map(
        self,
        element_bytes: int,
        address: int,
        sizes: Sequence[int],
        strides: Sequence[int],
        box: Sequence[int],
        swizzle: int,
        element_type: str | None = None,
    ) -> bytes:
        """Axes go innermost first. Only a reducing copy needs `element_type`, such as "f32"."""
        if self.architecture != 90:
            raise DeviceError(f"{self.target} has no tensor maps")
        return tensor_maps.encode(element_bytes, address, sizes, strides, box, swizzle, element_type)

    def launch(
        self,
        program: Program,
        blocks: int | Sequence[int],
        threads: int,
        shared_bytes: int,
        parameters: Sequence[bytes],
        memory: Sequence[Region],
    ) -> None:
        """Runs to the end. `blocks` counts blocks, not clusters, and may have up to three axes."""
        x, y, z = (*map(int, np.atleast_1d(blocks)), 1, 1)[:3]
        self._check(program, (x, y, z), threads, shared_bytes, parameters)
        packed = program.pack(parameters, (x, y, z), threads, shared_bytes)
        tables = [*program.constants, ("kernarg", np.frombuffer(packed, np.uint8))] if self._amd else program.constants
        constants = [Region(name, data.ctypes.data, data.shape, (1,), 1, False) for name, data in tables]
        launch = Launch(
            program,
            (x, y, z),
            shared_bytes,
            packed,
            GlobalMemory([*memory, *constants]),
            History(program),
            self.counters,
            random.Random(self.seed),
            self.processors,
        )
        cluster = program.cluster
        order = np.random.default_rng(launch.random.getrandbits(64)).permutation(x * y * z // cluster)
        block_ids = (order[:, None] * cluster + np.arange(cluster)).reshape(-1)
        most = self._wave_blocks(program, threads, shared_bytes)
        for start in range(0, len(block_ids), most):
            ids = block_ids[start : start + most]
            wave = Wave(launch, _geometry(len(ids), threads, cluster, program.lanes), ids)
            scheduler.run(wave)
            vars(wave).clear()  # its parts point back at it, and their arrays should not wait for the collector

    def _wave_blocks(self, program: Program, threads: int, shared_bytes: int) -> int:
        threads = max(threads, program.lanes)
        fitting = min(
            WAVE_THREADS // threads,
            WAVE_SHARED_BYTES // (program.dynamic_start + shared_bytes + 1),
            WAVE_REGISTERS // (threads * (len(program.registers) + 1)),
            WAVE_CLOCK_ENTRIES * program.lanes // (4 * threads * threads * program.cluster),
        )
        return -(-max(fitting, min(self.processors, LARGEST_CLUSTER)) // program.cluster) * program.cluster

    def _check(
        self, program: Program, grid: tuple[int, ...], threads: int, shared_bytes: int, parameters: Sequence[bytes]
    ) -> None:
        sizes, wanted = [len(value) for value in parameters], [size for _, size in program.parameters]
        shared = program.dynamic_start - program.shared_start + shared_bytes
        rules = {
            f"parameters of {wanted} bytes, not {sizes}": sizes == wanted,
            f"1 to {program.most_threads} threads a block, not {threads}": 1 <= threads <= program.most_threads,
            f"{program.exact_threads} threads a block, not {threads}": program.exact_threads in (None, threads),
            f"at most {self.shared_limit} shared bytes, not {shared}": shared_bytes >= 0
            and shared <= self.shared_limit,
            f"clusters of at most {LARGEST_CLUSTER} blocks": program.cluster <= LARGEST_CLUSTER,
            f"whole clusters of {program.cluster}, not {grid[0]} blocks": grid[0] % program.cluster == 0,
            f"a grid of at least one block, not {grid}": min(grid) >= 1,
            "under 2^32 threads in all": math.prod(grid) * (threads + -threads % program.lanes) <= AGENT,
        }
        for rule, holds in rules.items():
            if not holds:
                raise DeviceError(f"a launch of `{program.name}` needs {rule}")
