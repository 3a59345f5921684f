"""What the compiler knows about a chip."""

from __future__ import annotations

from dataclasses import dataclass, replace

from tilec.dtypes import DType, e4m3, e4m3fnuz, e5m2, e5m2fnuz
from tilec.errors import ArgumentError


@dataclass(frozen=True)
class Target:
    """A chip, or a family that runs the same code."""

    name: str
    lanes: int
    shared_bytes: int  # for one block
    registers: int  # 32-bit registers of one processor
    matrix_unit: str  # "wgmma", "mma" or "mfma"
    copy_engine: bool  # TMA, with mbarriers and clusters
    vendor: str = "nvidia"
    simds: int = 4  # of one processor, each with its own matrix unit; warps go to them in turn
    chiplets: int = 1  # each with its own L2; blocks go to them in turn
    loads_to_shared: bool = True  # 16 bytes a lane, with no register between
    transposing_reads: bool = True  # of 16-bit tiles in shared memory
    vector_adds: bool = False  # atomic, of up to 16 bytes of floats
    scaled_products: bool = False  # of blocks of FP8 or FP4 codes
    fp8: tuple[DType, ...] = ()  # the kinds that AMD's instructions take


SM_90A = Target(
    "sm_90a", lanes=32, shared_bytes=232_448, registers=65_536, matrix_unit="wgmma", copy_engine=True, vector_adds=True
)
# The shared memory is an A100's. A launch on a device replaces it with that device's own.
SM_80 = Target("sm_80", lanes=32, shared_bytes=166_912, registers=65_536, matrix_unit="mma", copy_engine=False)
GFX950 = Target(
    "gfx950",
    lanes=64,
    shared_bytes=163_840,
    registers=131_072,
    matrix_unit="mfma",
    copy_engine=False,
    vendor="amd",
    chiplets=8,
    scaled_products=True,
    fp8=(e4m3, e5m2),
)
GFX942 = replace(
    GFX950,
    name="gfx942",
    shared_bytes=65_536,
    loads_to_shared=False,
    transposing_reads=False,
    scaled_products=False,
    fp8=(e4m3fnuz, e5m2fnuz),
)
TARGETS = {target.name: target for target in (SM_90A, SM_80, GFX942, GFX950)}


def target_named(name: str) -> Target:
    if name not in TARGETS:
        raise ArgumentError(f"unknown target {name!r}: the targets are {', '.join(TARGETS)}")
    return TARGETS[name]
