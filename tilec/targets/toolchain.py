"""The outside programs and libraries that shape compiled code."""

from __future__ import annotations

import hashlib
import os
import shutil
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from tilec.errors import DeviceError

INSTALL_PTXAS = "install it with `pip install nvidia-cuda-nvcc`, or put a CUDA toolkit on PATH"
_SAMPLE = 2**16  # bytes from each end of a program, which hold its build id and the sizes of its sections


@cache
def find_ptxas() -> str:
    try:
        from cuda.pathfinder import find_nvidia_binary_utility
    except ImportError as error:
        raise DeviceError(f"ptxas cannot be found: run `pip install -U cuda-pathfinder` ({error})") from error
    nvcc = find_nvidia_binary_utility("nvcc")  # ptxas lies beside it; only recent pathfinders know ptxas by name
    path = (nvcc and shutil.which("ptxas", path=Path(nvcc).parent)) or shutil.which("ptxas")
    if path is None:
        raise DeviceError(f"ptxas, NVIDIA's assembler, was not found: {INSTALL_PTXAS}")
    return path


@cache
def toolchain_versions(vendor: str) -> tuple[str, ...]:
    """Tells apart versions of the solver and the assembler, and neither imports nor runs them."""
    assembler = _release("llvmlite", "llvmlite") if vendor == "amd" else _ptxas_build()
    return _release("z3", "z3_solver"), _release("networkx", "networkx"), assembler


def _release(module: str, distribution: str) -> str:
    """From the name of its record, since `importlib.metadata` takes as long to import as a cached call may take."""
    spec = find_spec(module)
    names = _listing(Path(spec.origin).parents[1]) if spec and spec.origin else []
    return " ".join(name for name in names if name.startswith(f"{distribution}-"))


@cache
def _listing(folder: Path) -> list[str]:
    return sorted(os.listdir(folder))


def _ptxas_build() -> str:
    try:
        with open(find_ptxas(), "rb") as program:
            head, size = program.read(_SAMPLE), program.seek(0, os.SEEK_END)
            program.seek(max(size - _SAMPLE, 0))
            return f"{size} {hashlib.sha256(head + program.read()).hexdigest()}"
    except (DeviceError, OSError):  # the simulator needs none, and what does need it will say so
        return ""
