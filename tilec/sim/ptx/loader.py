"""PTX text to a `Program`."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from tilec.errors import UNKNOWN, DeviceError, SimulationError
from tilec.sim.program import Fault, Program
from tilec.sim.ptx import (  # noqa: F401 (each registers its instructions)
    arithmetic,
    atomics,
    control,
    conversions,
    copies,
    logic,
    memory,
    mma,
    printing,
    synchronisation,
    warps,
    wgmma,
)
from tilec.sim.ptx.decoder import Decoder
from tilec.sim.ptx.module import Module, parse_module
from tilec.sim.strands import EXIT

RESERVED_SHARED = 1024  # the driver's part, below the kernel's
REGISTER_FILE = 65536


@lru_cache(maxsize=16)
def load_ptx(text: str, architecture: int) -> Program:
    module = parse_module(text)
    if module.architecture > architecture:
        raise DeviceError(f"PTX for sm_{module.architecture} cannot run on sm_{architecture}")
    program = Program(module.name)
    _read_directives(module, program)
    decoder = Decoder(module, program, _place_variables(module, program))
    program.texts = [*(statement.text for statement in module.statements), "ret"]
    program.locations = [*(statement.location for statement in module.statements), UNKNOWN]
    for site, statement in enumerate(module.statements):
        try:
            program.steps.append(decoder.decode(site, statement))
        except Fault as fault:
            raise SimulationError(fault.cause, statement.location, f"In {program.describe(site)}.") from None
        except (TypeError, ValueError, AttributeError) as error:  # too many or too few operands, or of the wrong kind
            cause = f"unknown instruction: `{statement.opcode}` does not take these operands"
            raise SimulationError(cause, statement.location, f"In {program.describe(site)}.") from error
    program.steps.append(lambda strand, registers: EXIT)
    return program


def _read_directives(module: Module, program: Program) -> None:
    sizes = {name: math.prod(numbers) for name, numbers in module.directives.items()}
    program.cluster = sizes.get("reqnctapercluster", 1)
    if program.cluster != module.directives.get("reqnctapercluster", [1])[0]:
        raise SimulationError("the simulator's clusters have one axis")
    if "reqnctapercluster" in sizes and module.architecture < 90:
        raise SimulationError(f"clusters need a later target than sm_{module.architecture}")
    program.exact_threads = sizes.get("reqntid")
    program.most_threads = min(sizes.get("maxntid", 1024), 1024)
    if threads := sizes.get("reqntid") or sizes.get("maxntid"):
        share = REGISTER_FILE // ((threads + -threads % 128) * sizes.get("minnctapersm", 1))
        program.thread_registers = min(share & -8, 256)
    program.thread_registers = sizes.get("maxnreg", program.thread_registers)


def _place_variables(module: Module, program: Program) -> dict[str, int]:
    """Each symbol's address in its own space."""
    symbols: dict[str, int] = {}
    ends = {"param": 0, "local": 0, "shared": RESERVED_SHARED}
    for variable in sorted([*module.parameters, *module.variables], key=lambda variable: variable.size is None):
        size = variable.size or 0
        if variable.space in ends:
            start = symbols[variable.name] = ends[variable.space] + -ends[variable.space] % variable.alignment
            ends[variable.space] = start + size
            if variable.space == "param":
                program.parameters.append((start, size))
        else:
            room = np.zeros(size + variable.alignment, np.uint8)
            data = room[-room.ctypes.data % variable.alignment :][:size]
            data[: len(variable.data)] = np.frombuffer(variable.data, np.uint8)
            program.constants.append((variable.name, data))
            symbols[variable.name] = data.ctypes.data
    program.shared_start, program.dynamic_start = RESERVED_SHARED, ends["shared"]
    program.local_bytes = ends["local"] + -ends["local"] % 16
    return symbols
