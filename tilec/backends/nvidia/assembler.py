"""Runs ptxas."""

from __future__ import annotations

import re
import subprocess
import tempfile
from pathlib import Path

from tilec.backends.assembly import Assembly
from tilec.errors import DeviceError, InternalError
from tilec.targets.target import Target
from tilec.targets.toolchain import INSTALL_PTXAS, find_ptxas

_QUOTED_LINES = 5


def assemble(ptx: str, target: Target) -> Assembly:
    with tempfile.TemporaryDirectory(prefix="tilec-") as folder:
        Path(folder, "kernel.ptx").write_text(ptx, encoding="utf-8")
        command = [find_ptxas(), "-v", "-lineinfo", f"--gpu-name={target.name}", "kernel.ptx", "-o", "kernel.cubin"]
        try:
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        except OSError as error:
            raise DeviceError(f"ptxas could not be run ({error}): {INSTALL_PTXAS}") from error
        log = done.stdout + done.stderr
        if done.returncode < 0:
            raise DeviceError(f"ptxas was ended by signal {-done.returncode}\n{log}")
        if done.returncode:
            raise InternalError(f"ptxas rejected the kernel:\n{log[:4000]}{_rejected_lines(ptx, log)}")
        binary = Path(folder, "kernel.cubin").read_bytes()
    return Assembly(
        binary,
        registers=max(map(int, re.findall(r"Used (\d+) registers", log)), default=0),
        spill_bytes=sum(map(int, re.findall(r"(\d+) bytes spill stores", log))),
        warnings=tuple(line for line in log.splitlines() if re.search(r"\(C75\d\d\)", line)),
        log=log,
    )


def _rejected_lines(ptx: str, log: str) -> str:
    lines = ptx.splitlines()
    numbers = list(dict.fromkeys(map(int, re.findall(r"kernel\.ptx, line (\d+)", log))))[:_QUOTED_LINES]
    return "".join(f"{number}: {lines[number - 1].strip()[:300]}\n" for number in numbers if 0 < number <= len(lines))
