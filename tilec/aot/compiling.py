"""Compiles a library's kernels side by side, taking from the disk cache what an earlier build left there."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

from tilec.aot.routes import Job
from tilec.errors import Error, LocatedError, Location
from tilec.runtime import cache
from tilec.runtime.executable import Executable
from tilec.tuning.cluster import RayWorkers
from tilec.tuning.workers import Workers


@dataclass(frozen=True)
class Code:
    executable: Executable
    registers: int
    spill_bytes: int
    cached: bool

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.executable.binary).hexdigest()


def _code(data: bytes, cached: bool) -> Code:
    figures, _, executable = data.partition(b"\n")
    registers, spill_bytes = json.loads(figures)
    return Code(Executable.from_bytes(executable), registers, spill_bytes, cached)


def compile_jobs(jobs: Sequence[Job], processes: int, ray: str | None) -> dict[Job, Code]:
    places = {job: cache.place_for(job.target, "library", job.ir, job.options) for job in jobs}
    codes = {job: _code(data, True) for job, (store, name) in places.items() if store and (data := store.read(name))}
    # The longest first, so that none is left to run alone at the end.
    missing = sorted((job for job in jobs if job not in codes), key=lambda job: -len(job.ir))
    with ExitStack() as stack:
        if missing:
            workers = stack.enter_context(closing(RayWorkers(ray) if ray else Workers(processes)))
        for job, future in [(job, workers.submit(job.ir, job.target, job.options, True)) for job in missing]:
            built = future.result()
            if isinstance(built, Error):
                raise _located(built, job)
            data = json.dumps([built.registers, built.spill_bytes]).encode() + b"\n" + built.code
            codes[job], (store, name) = _code(data, False), places[job]
            if store and cache.compiler_is_unchanged():
                store.write(name, data)
    return {job: codes[job] for job in jobs}


def _located(error: Error, job: Job) -> Error:
    """With the whole paths again, so that the error can quote its line."""
    if not isinstance(error, LocatedError):
        return error
    paths = {PurePath(file).name: file for file in job.files}

    def whole(place: Location | None) -> Location | None:
        return place and Location(paths.get(place.file, place.file), place.line, whole(place.caller))

    return type(error)(f"for {job.target.name}, {error.cause}", whole(error.location), error.hint)
