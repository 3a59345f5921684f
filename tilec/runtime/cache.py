"""The disk cache: compiled code, found by all that affects it."""

from __future__ import annotations

import hashlib
import os
import time
from contextlib import nullcontext
from functools import cache
from pathlib import Path

import platformdirs

from tilec.errors import ArgumentError, CompileError
from tilec.ir.core import Kernel
from tilec.ir.printer import print_kernel
from tilec.options import Options
from tilec.runtime.executable import Executable
from tilec.runtime.store import Store, log
from tilec.targets.target import Target
from tilec.targets.toolchain import toolchain_versions

DEFAULT_MEGABYTES = 1024
_PACKAGE = Path(__file__).parents[1]
# These act only through the IR, which is in the key, or come after the compiler.
_NOT_THE_COMPILER = {"__pycache__", "cli", "frontend", "interpreter", "language", "ops", "report", "runtime", "sim"}
_NOT_THE_COMPILER |= {"aot", "bench", "tuning"}
_FORMAT = "runtime/executable.py"


def cache_folder() -> Path | None:
    """None if the cache is off."""
    setting = os.environ.get("TILEC_CACHE")
    if setting == "off":
        return None
    return Path(os.path.expanduser(setting)) if setting else platformdirs.user_cache_path("tilec")


def _store() -> Store | None:
    folder, megabytes = cache_folder(), os.environ.get("TILEC_CACHE_MB") or str(DEFAULT_MEGABYTES)
    if not megabytes.isdecimal() or len(megabytes) > 12:
        raise ArgumentError(f"TILEC_CACHE_MB must be a whole number of megabytes, not {megabytes!r}")
    return Store(folder / "kernels", int(megabytes) * 2**20) if folder else None


def _compiler_digest() -> str:
    paths = [os.path.join(_PACKAGE, _FORMAT)]
    for folder, inner, files in os.walk(_PACKAGE):
        inner[:] = sorted(name for name in inner if name not in _NOT_THE_COMPILER)
        paths += [os.path.join(folder, name) for name in sorted(files) if name.endswith(".py")]
    digest = hashlib.sha256()
    for path in paths:
        with open(path, "rb", buffering=0) as source:
            digest.update(source.read())
    return digest.hexdigest()


_first_compiler_digest = cache(_compiler_digest)


def _digest(digits: int, *parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:digits]


def _name(kernel: Kernel, target: Target, options: Options, assembled: bool) -> str:
    # The IR holds the source, the helpers, the constants, the captured values and the specialisation.
    request = _digest(32, print_kernel(kernel), target, options, assembled)
    return f"{request}-{compiler_version(target)}"


def compiler_version(target: Target) -> str:
    """A digest of the compiler's source and of the tools that it uses for this target."""
    return _digest(16, _first_compiler_digest(), toolchain_versions(target.vendor))


def compiler_is_unchanged() -> bool:
    """If tilec was upgraded under this process, nobody knows which version made its code."""
    return _compiler_digest() == _first_compiler_digest()


def place_for(target: Target, *request: object) -> tuple[Store | None, str]:
    """Where to keep something else that the compiler makes."""
    return _store(), f"{_digest(32, target, *request)}-{compiler_version(target)}"


def keep_compiled(kernel: Kernel, target: Target, options: Options, assembled: bool, executable: Executable) -> None:
    if (store := _store()) and compiler_is_unchanged():
        with store.locked(name := _name(kernel, target, options, assembled)):
            store.write(name, executable.to_bytes())


def compiling_is_forbidden() -> bool:
    return os.environ.get("TILEC_NO_COMPILE", "") not in ("", "0")


def find_or_compile(kernel: Kernel, target: Target, options: Options, assembled: bool, why: str) -> Executable:
    """The code for the front end's IR. `why` tells why this process does not hold it already."""
    subject, store = f"{kernel.name} ({kernel.location}) for {target.name}", _store()
    name = _name(kernel, target, options, assembled) if store else ""
    if store and (data := store.read(name)):
        log.debug("loaded %s from the cache: %s", subject, why)
        return Executable.from_bytes(data)
    if compiling_is_forbidden():
        cause = f"`{kernel.name}` must be compiled for {target.name}, which TILEC_NO_COMPILE forbids"
        hint = "Fill the cache first, with such a call or with `.precompile`, while that variable is unset."
        raise CompileError(f"{cause}: {why}, and {_absence(store, name)}", kernel.location, hint)
    with store.locked(name) if store else nullcontext():
        if store and (data := store.read(name)):
            log.debug("loaded %s, which was being compiled elsewhere: %s", subject, why)
            return Executable.from_bytes(data)
        from tilec import compiler

        start, absence = time.perf_counter(), _absence(store, name)
        compiled = compiler.compile_kernel(kernel, target, options)
        executable = Executable(compiled.plan, compiled.asm, compiled.binary if assembled else b"")
        log.info("compiled %s in %.2f s: %s, and %s", subject, time.perf_counter() - start, why, absence)
        if store and compiler_is_unchanged():
            store.write(name, executable.to_bytes())
    return executable


def _absence(store: Store | None, name: str) -> str:
    if store is None:
        return "the cache is off"
    relatives = [other for other in store.names() if other.partition("-")[0] == name.partition("-")[0]]
    if name in relatives:
        return "its entry in the cache is damaged"
    return "the cache has it only from another version of the compiler" if relatives else "the cache does not have it"
