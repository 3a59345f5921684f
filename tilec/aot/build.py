"""From a manifest to a folder with a header, libraries, package files and an inventory."""

from __future__ import annotations

import hashlib
import json
import os
import shlex
import subprocess
import tempfile
from collections.abc import Mapping
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from tilec.aot import interface
from tilec.aot.compiling import Code, compile_jobs
from tilec.aot.function import Function, Operand
from tilec.aot.manifest import CHIPS, Manifest
from tilec.aot.recorder import Traces
from tilec.aot.routes import Job, Route
from tilec.aot.source import Routes, jobs_of, write_source
from tilec.errors import ArgumentError, CompileError, DeviceError
from tilec.runtime.cache import compiler_version
from tilec.runtime.library import FORMAT, INVENTORY


def build_library(manifest: Manifest, folder: Path, processes: int, ray: str | None = None) -> dict[Job, Code]:
    """Writes nothing unless all goes well, and leaves alone a file that would not change."""
    if folder.exists() and not folder.is_dir():
        raise ArgumentError(f"{folder} is not a folder")
    name, traces = manifest.name, Traces()
    routes = {
        target: [_routes(function, target, manifest, traces) for function in manifest.functions]
        for target in manifest.targets
    }
    jobs = jobs_of(route for functions in routes.values() for found in functions for route in found)
    codes = compile_jobs(jobs, processes, ray)
    header = interface.header(name, manifest.functions)
    static, shared = _link(name, header, write_source(name, manifest.functions, routes, codes), codes)
    contents = {
        f"include/{name}.h": header.encode(),
        f"lib/lib{name}.a": static,
        f"lib/lib{name}.so": shared,
        f"lib/cmake/{name}/{name}Config.cmake": interface.cmake_package(name).encode(),
        f"lib/pkgconfig/{name}.pc": interface.pkg_config(name).encode(),
        INVENTORY: json.dumps(_inventory(manifest, routes, codes), indent=2).encode() + b"\n",
    }
    for place, data in contents.items():
        _replace(folder / place, data)
    return codes


def _routes(function: Function, target: str, manifest: Manifest, traces: Traces) -> list[Route]:
    try:
        return function.routes(CHIPS[target].target, traces, manifest.tuning)
    except ArgumentError as error:
        raise ArgumentError(f"`functions.{function.name}`: {error}") from None
    except CompileError as error:
        raise CompileError(f"in `functions.{function.name}`, {error.cause}", error.location, error.hint) from None


def _replace(path: Path, data: bytes) -> None:
    """By renaming, since a running program may have the old file mapped."""
    if not path.is_file() or path.read_bytes() != data:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{path.name}.{os.getpid()}")
        partial.write_bytes(data)
        partial.replace(path)


def _link(name: str, header: str, source: str, codes: Mapping[Job, Code]) -> tuple[bytes, bytes]:
    cc, ar = (shlex.split(os.environ.get(variable) or default) for variable, default in (("CC", "cc"), ("AR", "ar")))
    cc += ["-O2", "-fPIC", *shlex.split(os.environ.get("CFLAGS", ""))]
    with tempfile.TemporaryDirectory(prefix="tilec-") as scratch:
        folder = Path(scratch)
        (folder / "interface.h").write_text(header)
        (folder / "library.c").write_text(source)
        for code in codes.values():
            (folder / code.digest).write_bytes(code.executable.binary)
        for command in (
            [*cc, "-std=gnu11", "-ffp-contract=off", f"-ffile-prefix-map={folder.resolve()}=.", "-c", "library.c"],
            [*cc, "-shared", f"-Wl,-soname,lib{name}.so", "library.o", "-o", "library.so", "-Wl,--as-needed", "-ldl"],
            [*ar, "rcsD", "library.a", "library.o"],
        ):
            try:
                done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
            except OSError as error:
                raise DeviceError(f"`{command[0]}` cannot be run ({error}): install gcc, or set CC and AR") from None
            if done.returncode:
                raise DeviceError(f"`{shlex.join(command)}` failed:\n{done.stderr[:4000]}")
        return (folder / "library.a").read_bytes(), (folder / "library.so").read_bytes()


def _parameter(parameter: Any) -> dict[str, Any]:
    described = {"name": parameter.name, "dtype": parameter.dtype.name}
    if not isinstance(parameter, Operand):
        return described | {"kind": "scalar"}
    annotation = parameter.parameter.annotation
    return described | {
        "kind": annotation.access,
        "shape": list(map(str, annotation.sizes)),
        "storage": parameter.storage,
    }


def _inventory(manifest: Manifest, routes: Routes, codes: Mapping[Job, Code]) -> dict[str, Any]:
    def kernels(number: int) -> list[dict[str, Any]]:
        return [
            {
                "name": codes[job].executable.plan.entry,
                "target": target,
                "general": job in jobs_of(route for route in found[number] if route.general),
                "source_hash": hashlib.sha256(job.ir.encode()).hexdigest(),
                "code_hash": codes[job].digest,
                "options": job.options.pinned(),
                "registers": codes[job].registers,
                "spill_bytes": codes[job].spill_bytes,
                "shared_bytes": codes[job].executable.plan.shared_bytes,
                "threads": codes[job].executable.plan.threads,
            }
            for target, found in routes.items()
            for job in jobs_of(found[number])
        ]

    return {
        "format": FORMAT,
        "name": manifest.name,
        "compiler_version": next((found.version for found in distributions(name="tilec")), "not installed"),
        "targets": {target: {"compiler_hash": compiler_version(CHIPS[target].target)} for target in manifest.targets},
        "functions": {
            function.name: {
                "parameters": list(map(_parameter, function.parameters)),
                "sizes": function.sizes,
                "buckets": function.buckets,
                "kernels": kernels(number),
            }
            for number, function in enumerate(manifest.functions)
        },
    }
