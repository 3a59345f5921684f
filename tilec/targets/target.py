"""What the compiler knows about a chip."""

from __future__ import annotations

from dataclasses import dataclass

from tilec.errors import ArgumentError


@dataclass(frozen=True)
class Target:
    """A chip, or a family that runs the same code."""

    name: str
    lanes: int
    shared_bytes: int  # for one block
    registers: int  # 32-bit registers of one processor
    matrix_unit: str  # "wgmma" or "mma"
    copy_engine: bool  # TMA, with mbarriers and clusters


SM_90A = Target("sm_90a", lanes=32, shared_bytes=232_448, registers=65_536, matrix_unit="wgmma", copy_engine=True)
# The shared memory is an A100's. A launch on a device replaces it with that device's own.
SM_80 = Target("sm_80", lanes=32, shared_bytes=166_912, registers=65_536, matrix_unit="mma", copy_engine=False)
TARGETS = {target.name: target for target in (SM_90A, SM_80)}


def target_named(name: str) -> Target:
    if name not in TARGETS:
        raise ArgumentError(f"unknown target {name!r}: the targets are {', '.join(TARGETS)}")
    return TARGETS[name]
