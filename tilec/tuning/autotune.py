"""`kernel.autotune`: checks a call, searches on copies, files the result, and then makes the call."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

from tilec.errors import ArgumentError
from tilec.runtime.arguments import arrange, bind_constants, bind_sizes, check_memory
from tilec.runtime.arrays import HOST, Array
from tilec.runtime.cache import compiling_is_forbidden
from tilec.runtime.driver import Driver
from tilec.runtime.entry import Entry, current_scope, forget_launches
from tilec.runtime.frameworks import CuPy, framework_of
from tilec.runtime.gpus import gpu_driver
from tilec.runtime.kernel import driver_for
from tilec.tuning import lookup, table
from tilec.tuning.cluster import RayWorkers
from tilec.tuning.copies import Copies, roles_of
from tilec.tuning.identity import source_digest, written
from tilec.tuning.results import Trial, Tuning
from tilec.tuning.search import Search
from tilec.tuning.space import combinations
from tilec.tuning.table import Record
from tilec.tuning.timers import Timer, device_timer
from tilec.tuning.workers import MOST_WORKERS, Workers, default_count


@dataclass(frozen=True)
class Settings:
    budget: float = 60.0
    force: bool = False
    vary: bool = True
    tolerance: float | None = None
    workers: int | None = None
    ray: str | None = None
    progress: bool = True
    clock: Callable[[dict[str, Any], dict[str, Any]], float] | None = None

    def __post_init__(self) -> None:
        def amount(value: Any) -> bool:
            return isinstance(value, int | float) and not isinstance(value, bool) and value >= 0

        counted = self.workers is None or (type(self.workers) is int and 0 <= self.workers <= 16 * MOST_WORKERS)
        for name, valid, wanted in [
            ("budget", amount(self.budget), "a number of seconds from 0 up"),
            ("tolerance", self.tolerance is None or amount(self.tolerance), "a number from 0 up"),
            ("workers", counted, f"an int from 0 to {16 * MOST_WORKERS}"),
            ("ray", self.ray is None or isinstance(self.ray, str), "the address of a Ray cluster"),
            ("clock", self.clock is None or callable(self.clock), "a function of the constants and the options"),
            *((flag, isinstance(getattr(self, flag), bool), "True or False") for flag in ("force", "vary", "progress")),
        ]:
            if not valid:
                raise ArgumentError(f"`{name}` must be {wanted}, not {getattr(self, name)!r}")


def autotune(entry: Entry, args: tuple, keywords: dict[str, Any]) -> Tuning:
    """A keyword is a setting, unless the kernel has a parameter of that name."""
    own = [parameter.name for parameter in (*entry.definition.parameters, *entry.definition.constants)]
    names = [field.name for field in fields(Settings) if field.name not in own]
    settings = Settings(**{name: value for name, value in keywords.items() if name in names})
    result = tune(entry, args, {name: value for name, value in keywords.items() if name not in names}, settings)
    if settings.progress and result.trials:
        print(result, file=sys.stderr, flush=True)
    return result


def tune(entry: Entry, args: tuple, keywords: dict[str, Any], settings: Settings) -> Tuning:
    definition = entry.definition
    args, keywords = arrange(definition, args, keywords)
    if current_scope.get():
        raise ArgumentError("`autotune` cannot be called in the body of an op: tune the op instead")
    arrays, leader, stream = entry._read_tensors(args)
    _check(entry, arrays, keywords)
    if (driver := driver_for(arrays)) is None:
        entry(*args, **keywords)
        text = f"`{definition.name}` ran in the interpreter, where there is nothing to tune: pass arrays on a GPU"
        warnings.warn(text, stacklevel=4)
        return Tuning(definition.name, "the interpreter")
    call = lookup.blank_record(definition, arrays, keywords, entry.options, driver)
    path = table.path_for(definition)
    earlier = next((record for record in lookup.records_of(definition, path) if record.key == call.key), None)
    if earlier and not settings.force and (constants := lookup.chosen_constants(entry, earlier)) is not None:
        times = earlier.microseconds / 1e3, earlier.untuned_microseconds / 1e3
        file = None if earlier.key in lookup.unsaved.get(path, {}) else path
        result = Tuning(definition.name, call.device, constants, dict(earlier.options), *times, file=file)
    else:
        if compiling_is_forbidden():
            raise ArgumentError(
                f"tuning `{definition.name}` compiles, which TILEC_NO_COMPILE forbids: tune it beforehand"
            )
        device = next((array.device for array in arrays if array), HOST)
        if device > HOST and gpu_driver(device).sequence(stream)[0]:
            raise ArgumentError("`autotune` cannot search while a graph is being captured: tune before the capture")
        with ExitStack() as stack:
            if isinstance(framework_of(leader), CuPy):
                stack.enter_context(leader.device)
            copies = Copies(roles_of(definition), args, rotate=device > HOST and not settings.clock)
            timer = _timer(settings, copies, leader, device, stream)
            result = _search(entry, keywords, driver, copies, timer, settings, call)
    entry(*args, **keywords)
    return result


def _check(entry: Entry, arrays: Sequence[Array | None], keywords: dict[str, Any]) -> None:
    """The checks that copies would hide or trip over. Sizes need fit only one candidate: a dim may be tuned."""
    definition, errors = entry.definition, []
    for constants in combinations(definition, keywords):
        try:
            bind_sizes(definition, arrays, bind_constants(definition, keywords | constants))
            break
        except ArgumentError as error:
            errors.append(error)
    else:
        raise errors[0]
    check_memory(definition, arrays)
    entry._separation(arrays).check(arrays)  # type: ignore[arg-type]


def _timer(settings: Settings, copies: Copies, leader: Any, device: int, stream: int) -> Timer:
    if given := settings.clock:
        return lambda runs, final: [float(given(dict(trial.constants), dict(trial.options))) for trial, _ in runs]
    return device_timer(copies, leader, device, stream)


def _show(name: str, enabled: bool, trial: Trial, done: int, total: int) -> None:
    if enabled:
        print(f"{name} [{done}/{total}] {str(trial).splitlines()[0]}", file=sys.stderr, flush=True)


def _search(
    entry: Entry,
    keywords: dict[str, Any],
    driver: Driver,
    copies: Copies,
    timer: Timer,
    settings: Settings,
    call: Record,
) -> Tuning:
    definition, source = entry.definition, source_digest(entry)
    report = partial(_show, definition.name, settings.progress)
    token = lookup.on_trial.set(definition)
    forget_launches()
    try:
        count = default_count() if settings.workers is None else settings.workers
        with closing(RayWorkers(settings.ray) if settings.ray else Workers(count)) as workers:
            benches = workers.benches if isinstance(workers, RayWorkers) and not settings.clock else None
            search = Search(
                entry, keywords, driver, copies, workers, benches, timer, settings.budget, settings.tolerance, report
            )
            best, default = search.run(settings.vary)
        search.keep_code(best)
        times = best.milliseconds or 0.0, default.milliseconds or 0.0
        record = replace(
            call,
            constants={name: written(value) for name, value in best.constants.items()},
            options=best.options,
            source=source,
            microseconds=round(times[0] * 1e3, 2),
            untuned_microseconds=round(times[1] * 1e3, 2),
        )
        file = _file(entry, record)
    finally:
        lookup.on_trial.reset(token)
        forget_launches()
    return Tuning(definition.name, call.device, best.constants, best.options, *times, search.trials, file)


def _file(entry: Entry, record: Record) -> Any:
    """Gives the path, if the record reached it."""
    path = table.path_for(entry.definition)
    held = lookup.unsaved.setdefault(path, {})
    held[record.key] = record
    if path:
        try:
            table.add(path, record)
        except OSError as error:
            text = f"{path} cannot be written ({error}), so the result lasts only as long as this process"
            warnings.warn(f"{text}. Set TILEC_TUNING to a file that can.", stacklevel=6)
            return None
        del held[record.key]
    return path
