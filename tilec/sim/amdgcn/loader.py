"""Assembly text to a `Program`, and the state that a wavefront starts in."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from tilec.errors import UNKNOWN, DeviceError, SimulationError
from tilec.sim.amdgcn import control, data_share, matrices, memory, scalar  # noqa: F401 (each registers instructions)
from tilec.sim.amdgcn.instruction import Instruction
from tilec.sim.amdgcn.module import Module, parse_module
from tilec.sim.amdgcn.registers import CLAMPS, EXEC, LANES, SCC, SLOTS, VECTORS, lane_mask, uniform
from tilec.sim.amdgcn.wavefronts import Wavefronts
from tilec.sim.numbers import U8, U32
from tilec.sim.program import Fault, Program, Registers
from tilec.sim.strands import Strand
from tilec.sim.values import GARBAGE

if TYPE_CHECKING:
    from tilec.sim.wave import Wave

SIMDS, SIMD_REGISTERS = 4, 512
KERNARG_PADDING = 64  # LLVM may widen a load of the last parameters
USER_REGISTERS = {"dispatch_ptr": 2, "queue_ptr": 2, "kernarg_segment_ptr": 2, "dispatch_id": 2}  # in their order
MODES = {"float_round_mode_32": 0, "float_round_mode_16_64": 0, "float_denorm_mode_32": 3, "ieee_mode": 1}


@dataclass
class Kernel(Program):
    hidden: list[tuple[str, int, int]] = field(default_factory=list)  # the arguments that the runtime adds
    kernarg_bytes: int = 0

    def pack(self, values: Sequence[bytes], grid: tuple[int, ...], threads: int, shared_bytes: int) -> bytes:
        packed = bytearray(super().pack(values, grid, threads, shared_bytes))
        packed += bytes(self.kernarg_bytes + KERNARG_PADDING - len(packed))
        known = {
            **{f"hidden_block_count_{axis}": count for axis, count in zip("xyz", grid)},
            **{f"hidden_group_size_{axis}": count for axis, count in zip("xyz", (threads, 1, 1))},
            "hidden_grid_dims": 3,
            "hidden_dynamic_lds_size": shared_bytes,
        }
        for kind, offset, size in self.hidden:
            packed[offset : offset + size] = known.get(kind, 0).to_bytes(size, "little")
        return bytes(packed)


@lru_cache(maxsize=16)
def load_amdgcn(text: str, chip: str) -> Program:
    module = parse_module(text)
    if module.chip != chip:
        raise DeviceError(f"code for {module.chip or 'no stated target'} cannot run on {chip}")
    if module.labels[module.name]:
        raise SimulationError("the text has code before its kernel; the simulator has no calls")
    program = Kernel(module.name, LANES, strand=Wavefronts)
    program.texts, program.locations = [*module.texts, ""], [*module.locations, UNKNOWN]
    _read_descriptor(module, program)
    _set_start(module, program)
    _decode(module, program)
    return program


def _decode(module: Module, program: Kernel) -> None:
    symbols = module.labels.copy()
    for name, table in module.tables.items():
        program.constants.append((name, np.frombuffer(bytes(table), U8)))
        symbols[name] = program.constants[-1][1].ctypes.data
    sets_mode, touched = any(text.startswith("s_setreg") for text in module.texts), 0
    swapping = {place for text, place in zip(module.texts, module.locations) if "_atomic_cmpswap" in text} - {UNKNOWN}
    steps: dict[tuple[str, bool], Any] = {}
    for site, text in enumerate(module.texts):
        key = text, bool(swapping) and module.locations[site] in swapping
        if key not in steps:
            try:
                instruction = Instruction(text, module.chip, symbols, sets_mode, guesses=key[1])
                try:
                    steps[key] = instruction.decode()
                except (ValueError, IndexError, KeyError, StopIteration) as error:
                    raise instruction.unknown() from error
            except Fault as fault:
                raise SimulationError(fault.cause, module.locations[site], f"In {program.describe(site)}.") from None
            touched |= instruction.used | instruction.loaded
        program.steps.append(steps[key])
    program.steps.append(_past_the_end)
    program.lasting = [slot for slot in range(SLOTS) if touched >> slot & 1 or EXEC <= slot <= CLAMPS]
    program.uses_fences = any(text.startswith("buffer_inv") for text in module.texts)


def _past_the_end(strand: Strand, registers: Registers) -> None:
    raise Fault("a wavefront runs past the last instruction")


def _read_descriptor(module: Module, program: Kernel) -> None:
    for name, value in MODES.items():
        if module.setting(name, value) != value:
            raise SimulationError(f"the simulator needs `.amdhsa_{name} {value}`")
    program.parameters = [(offset, size) for kind, offset, size in module.arguments if not kind.startswith("hidden")]
    program.hidden = [argument for argument in module.arguments if argument[0].startswith("hidden")]
    program.kernarg_bytes = int(module.metadata.get("kernarg_segment_size", 0))
    program.dynamic_start = module.setting("group_segment_fixed_size")
    program.local_bytes = module.setting("private_segment_fixed_size")
    registers = max(module.setting("next_free_vgpr"), 1)
    fitting = SIMD_REGISTERS // (registers + -registers % 8) * SIMDS * LANES
    program.most_threads = min(int(module.metadata.get("max_flat_workgroup_size", 1024)), fitting)


def _set_start(module: Module, program: Kernel) -> None:
    """Registers that nothing has written hold garbage, which LLVM's code is free to move about."""
    program.registers = [uniform(int(GARBAGE))] * SLOTS
    program.registers[SCC], program.registers[CLAMPS] = np.zeros((1, 1), bool), uniform(module.setting("fp16_overflow"))
    specials: dict[int, Callable[[Wave], Any]] = program.specials
    slot = 0
    for name, count in USER_REGISTERS.items():
        if module.setting(f"user_sgpr_{name}"):
            if name == "kernarg_segment_ptr":
                specials[slot], specials[slot + 1] = partial(_kernarg_address, 0), partial(_kernarg_address, 32)
            slot += count
    first = module.setting("user_sgpr_kernarg_preload_offset")
    for word in range(module.setting("user_sgpr_kernarg_preload_length")):
        specials[slot] = partial(_kernarg_word, first + word)
        slot += 1
    slot = module.setting("user_sgpr_count", slot)
    for axis, name in enumerate("xyz"):
        if module.setting(f"system_sgpr_workgroup_id_{name}", int(axis == 0)):
            specials[slot] = partial(_block_index, axis)
            slot += 1
    specials[VECTORS] = lambda wave: wave.geometry.thread.astype(U32).reshape(-1, LANES)
    specials[EXEC], specials[EXEC + 1] = partial(_live_lanes, 0), partial(_live_lanes, 32)


def _kernarg_address(shift: int, wave: Wave) -> np.ndarray:
    return uniform(np.frombuffer(wave.launch.parameters, U8).ctypes.data >> shift)


def _kernarg_word(index: int, wave: Wave) -> np.ndarray:
    return np.frombuffer(wave.launch.parameters, U32, 1, 4 * index).reshape(1, 1)


def _block_index(axis: int, wave: Wave) -> np.ndarray:
    indices = np.unravel_index(wave.block_ids, wave.launch.grid[::-1])[2 - axis]
    return indices.astype(U32).repeat(wave.geometry.block_warps)[:, None]


def _live_lanes(shift: int, wave: Wave) -> np.ndarray:
    return (lane_mask(wave.alive.reshape(-1, LANES)) >> shift).astype(U32)
