"""Finds what the tuner chose for a call. Only the first call with a shape comes here."""

from __future__ import annotations

import copy
import logging
import warnings
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tilec.errors import ArgumentError, CompileError
from tilec.language.signature import Definition, TensorParameter, closure_values, dims_in
from tilec.language.specialisation import tensor_type
from tilec.options import Options
from tilec.runtime.arguments import bind_constants
from tilec.runtime.arrays import Array, Narrow, like
from tilec.runtime.driver import Driver
from tilec.targets.target import Target
from tilec.tuning import table
from tilec.tuning.table import Record, canonical

if TYPE_CHECKING:
    from tilec.runtime.entry import Entry

log = logging.getLogger("tilec")

# The kernel or op whose calls are taken as they are written, because its choices are being tried.
on_trial: ContextVar[Definition | None] = ContextVar("on_trial", default=None)
# Results that have no file, by its path or None. They last as long as the process.
unsaved: dict[Path | None, dict[str, Record]] = {}


class FromFile(NamedTuple):
    """Stands in for a driver where there is no GPU: the first device of this target that the file names."""

    path: Path
    target: Target
    takes_binary: bool = True


def kernel_name(definition: Definition) -> str:
    function, source = definition.function, table.source_file(definition)
    home = source.stem if source else function.__module__ if str(function.__module__).startswith("tilec.") else ""
    return f"{home}:{function.__qualname__}".replace(".<locals>", "").removeprefix(":")


def device_label(driver: Driver | FromFile) -> str:
    return f"{getattr(driver, 'name', 'simulator')} ({driver.target.name})"


def _bucket(parameter: TensorParameter, array: Array | None) -> str | None:
    """A run-time size is rounded up to a power of two."""
    if array is None:
        return None
    elements, sizes = array.codes or array, []
    for declared, size in zip(parameter.annotation.sizes, elements.shape):
        static = all(dim.static for dim in dims_in(declared))
        sizes.append(str(size) if static or size < 2 else f"<={1 << (size - 1).bit_length()}")
    strides = [stride // array.dtype.bytes for stride in array.strides]
    type_ = tensor_type(array.dtype, "in", array.shape, strides, array.address)
    words = [f"{elements.dtype}[{', '.join(sizes)}]"]
    if array.codes:
        words.append("prepacked" if array.codes.storage == "units" else "packed")
    if array.shape and type_.unit_axis != len(array.shape) - 1:
        words.append("strided" if type_.unit_axis is None else f"along axis {type_.unit_axis}")
    if type_.unit_axis is not None and not type_.aligned:
        words.append("unaligned")
    return " ".join(words)


def blank_record(
    definition: Definition,
    arrays: Sequence[Array | None],
    keywords: Mapping[str, Any],
    pins: Options,
    driver: Driver | FromFile,
) -> Record:
    """What a record for this call would be filed under."""
    from tilec.tuning.identity import is_constant, written

    constants = bind_constants(definition, keywords)
    open_ = [constant.name for constant in definition.constants if len(constant.candidates) > 1]
    captured = {name: value for name, value in closure_values(definition.function).items() if is_constant(value)}
    return Record(
        kernel=kernel_name(definition),
        device=device_label(driver),
        tensors={parameter.name: _bucket(parameter, array) for parameter, array in zip(definition.tensors, arrays)},
        fixed={name: written(value) for name, value in (captured | constants).items() if name not in open_},
        given={name: written(constants[name]) for name in open_ if name in keywords},
        pins=pins.pinned(),
        constants={},
        options={},
        source="",
        shapes={p.name: list((a.codes or a).shape) for p, a in zip(definition.tensors, arrays) if a},
        microseconds=0,
        untuned_microseconds=0,
    )


def records_of(definition: Definition, path: Path | None) -> list[Record]:
    """Those that this process could not save come first."""
    records = [*unsaved.get(path, {}).values(), *(table.read(path) if path else ())]
    name = kernel_name(definition) if records else ""
    return [record for record in records if record.kernel == name]


def chosen_constants(entry: Entry, record: Record) -> dict[str, Any] | None:
    """The candidates that a record names, or None if the kernel is not the one that was tuned."""
    from tilec.tuning.identity import candidates_by_text, source_digest

    found = {}
    for constant in entry.definition.constants:
        if constant.name in record.constants:
            candidates, text = (
                candidates_by_text(entry.definition, constant),
                canonical(record.constants[constant.name]),
            )
            if text in candidates:
                found[constant.name] = candidates[text]
    return found if len(found) == len(record.constants) and record.source == source_digest(entry) else None


def _serves(record: Record, call: Record) -> bool:
    """The call has the record's key, but may give and pin more."""
    given = {name: call.given[name] for name in record.given if name in call.given}
    pins = {name: call.pins[name] for name in record.pins if name in call.pins}
    return record.tensors == call.tensors and replace(call, given=given, pins=pins).key == record.key


def tuned(
    entry: Entry,
    args: tuple,
    arrays: Sequence[Array | None],
    keywords: dict[str, Any],
    options: Options,
    driver: Driver | FromFile | None,
) -> tuple[dict[str, Any], Options]:
    """The call's constants and options, with the tuner's choices for those that it leaves open."""
    definition = entry.definition
    if driver is None or on_trial.get() is definition:
        return keywords, options
    path = driver.path if isinstance(driver, FromFile) else table.path_for(definition)
    if not (records := records_of(definition, path)):
        return keywords, options
    call = blank_record(definition, arrays, keywords, options, driver)
    if isinstance(driver, FromFile):
        devices = (record.device for record in records if record.device.endswith(f"({driver.target.name})"))
        call = replace(call, device=next(devices, ""))
    serving = [record for record in records if _serves(record, call)]
    for record in sorted(serving, key=lambda record: -len(record.given) - len(record.pins)):
        constants = chosen_constants(entry, record)
        if constants is None:
            text = (
                f"`{definition.name}` has changed since it was tuned, or its entry in {path} "
                "names a value that is not a candidate, so that entry is ignored. Tune it again."
            )
            place = definition.location
            warnings.warn_explicit(text, UserWarning, place.file, place.line, __name__, _WARNED)
            continue
        # The options were found for the tuned constants, and may not suit others.
        overruled = any(
            canonical(call.given[n]) != canonical(v) for n, v in record.constants.items() if n in call.given
        )
        choice = constants | keywords, Options().pin(**({} if overruled else record.options) | options.pinned())
        as_timed = record.key == call.key and record.shapes == call.shapes
        if as_timed or _works(entry, args, arrays, *choice, driver):
            log.debug("%s is tuned: %s, %s", call.kernel, record.constants, choice[1].pinned())
            return choice
    return keywords, options


_WARNED: dict[Any, Any] = {}  # the warnings module's record, so that each text is shown once


def _works(
    entry: Entry,
    args: tuple,
    arrays: Sequence[Array | None],
    keywords: dict[str, Any],
    options: Options,
    driver: Driver | FromFile,
) -> bool:
    """Whether the choice compiles for these arguments, as one that requires `K % BK == 0` may not."""
    from tilec.runtime.entry import Compilation
    from tilec.runtime.op import Op

    pinned, failures = copy.copy(entry), (ArgumentError, CompileError)
    pinned.options = options
    if isinstance(entry, Op):
        # Its body must not see the caller's arrays twice. One that needs more of them than their shapes is not tuned.
        tensors = iter(arrays)
        pairs = zip(entry.definition.parameters, args)
        args = tuple(_stand_in(arg, next(tensors)) if isinstance(p, TensorParameter) else arg for p, arg in pairs)
        failures = (Exception,)  # type: ignore[assignment]
    token = on_trial.set(entry.definition)
    try:
        pinned.trace(args, keywords, Compilation(driver.target, [], driver.takes_binary))
    except failures as error:
        log.info("%s runs untuned, as its tuned choice does not suit this call: %s", entry.definition.name, error)
        return False
    finally:
        on_trial.reset(token)
    return True


def _stand_in(source: Any, array: Array | None) -> Any:
    if array is None:
        return None
    if isinstance(source, Narrow):
        from tilec.runtime.frameworks import describe

        return replace(source, memory=_stand_in(source.memory, describe("memory", source.memory)))
    return like(array.shape, array.dtype, strides=[stride // array.dtype.bytes for stride in array.strides])
