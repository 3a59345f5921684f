"""Turns LLVM IR into AMDGCN and code objects, in a process of its own."""

from __future__ import annotations

import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from tilec.backends.amd.linker import link
from tilec.backends.assembly import Assembly
from tilec.errors import DeviceError, InternalError
from tilec.targets.target import Target

INSTALL_EXTRA = "install it with `pip install 'tilec[amd]'`"


def _run_llvm(module: str, target: Target, kind: str) -> bytes:
    if find_spec("llvmlite") is None:
        raise DeviceError(f"compiling for {target.name} needs llvmlite: {INSTALL_EXTRA}")
    command = [sys.executable, "-P", str(Path(__file__).with_name("worker.py")), target.name, kind]
    done = subprocess.run(command, input=module.encode(), capture_output=True)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()[-2000:]
        raise InternalError(f"LLVM failed to compile the kernel for {target.name} (status {done.returncode}):\n{said}")
    return done.stdout


def generate(module: str, target: Target) -> str:
    """The AMDGCN, without its debug sections."""
    text = _run_llvm(module, target, "assembly").decode()
    sections = re.split(r"^(?=\s*\.(?:section|text|amdgpu_metadata)\b)", text, flags=re.MULTILINE)
    return "".join(section for section in sections if not re.match(r"\s*\.section\s+\.debug_", section))


def reported(asm: str, name: str) -> int:
    """A number from the kernel's metadata, such as "vgpr_count"."""
    return max(map(int, re.findall(rf"^[ -]+\.{name}: +(\d+)$", asm, flags=re.MULTILINE)))


def assemble(module: str, asm: str, target: Target) -> Assembly:
    """llvmlite has no assembler for AMDGCN, so the object comes from the same IR as the text did."""
    binary = link(_run_llvm(module, target, "object"))
    return Assembly(binary, reported(asm, "vgpr_count"), reported(asm, "private_segment_fixed_size"), (), "")
