"""The tuning file: JSON that people can read, compare and commit."""

from __future__ import annotations

import json
import os
import secrets
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from tilec.errors import ArgumentError
from tilec.language.signature import Definition
from tilec.options import Options

FORMAT, VERSION = "tilec tuning", 1
SUFFIX = ".tuning.json"
LARGEST_BYTES = 16 * 2**20
LOCK_SECONDS = 30


@dataclass(frozen=True)
class Record:
    """One result. The first six fields say what it is for."""

    kernel: str
    device: str
    tensors: dict[str, Any]  # the dtype, shape bucket and storage of each
    fixed: dict[str, Any]  # constants that have no candidates, and the values of a closure
    given: dict[str, Any]  # constants that have candidates, but were given
    pins: dict[str, Any]
    constants: dict[str, Any]
    options: dict[str, Any]
    source: str  # the kernel's digest
    shapes: dict[str, Any]  # those that were timed
    microseconds: float
    untuned_microseconds: float

    @property
    def key(self) -> str:
        return canonical([self.kernel, self.device, self.tensors, self.fixed, self.given, self.pins])


def canonical(data: Any) -> str:
    """Tells apart 1, 1.0 and true, as constants are."""
    return json.dumps(data, sort_keys=True)


def source_file(definition: Definition) -> Path | None:
    """None for a notebook's cell, whose file is missing or temporary, and for tilec's own kernels."""
    scope, file = definition.function.__globals__, definition.function.__code__.co_filename
    if scope.get("__file__") != file or str(scope.get("__name__")).startswith("tilec."):
        return None
    return Path(file).absolute()


def path_for(definition: Definition) -> Path | None:
    """None if the user has turned the file off."""
    if setting := os.environ.get("TILEC_TUNING"):
        return None if setting == "off" else Path(setting).expanduser().absolute()
    source = source_file(definition)
    return source.with_suffix(SUFFIX) if source else Path.cwd() / f"tilec{SUFFIX}"


_read: dict[Path, tuple[tuple[int, int, int], list[Record]]] = {}


def read(path: Path) -> list[Record]:
    """A file that is not there has no records. One that has not changed is not parsed again."""
    try:
        status = path.stat()
        stamp = status.st_ino, status.st_mtime_ns, status.st_size
        if path not in _read or _read[path][0] != stamp:
            if not path.is_file() or status.st_size > LARGEST_BYTES:
                raise _damaged(path, f"it is not a plain file of at most {LARGEST_BYTES >> 20} MiB")
            _read[path] = stamp, _parse(path, path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise ArgumentError(f"the tuning file {path} cannot be read: {error.strerror}. {_WAY_OUT}") from None
    return _read[path][1]


_WAY_OUT = "Mend it, delete it and tune again, or set TILEC_TUNING=off."
_TYPES: dict[str, Any] = {"str": (str, "a string"), "float": (int | float, "a number")}


def _damaged(path: Path, cause: str) -> ArgumentError:
    return ArgumentError(f"the tuning file {path} is damaged: {cause}. {_WAY_OUT}")


def _parse(path: Path, data: bytes) -> list[Record]:
    try:
        content = json.loads(data)
    except ValueError as error:
        raise _damaged(path, f"it is not JSON ({error})") from None
    except RecursionError:
        raise _damaged(path, "it nests too deeply") from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise _damaged(path, f'it does not have "format": "{FORMAT}"')
    version, entries = content.get("version"), content.get("entries")
    if type(version) is int and version > VERSION:
        raise ArgumentError(
            f"the tuning file {path} has version {version}, and this tilec reads up to {VERSION}. "
            "Upgrade tilec, or set TILEC_TUNING to another file or to off."
        )
    if type(version) is not int or version < 1 or not isinstance(entries, list):
        raise _damaged(path, 'it needs a "version" from 1 up and a list of "entries"')
    return [_record(path, number, entry) for number, entry in enumerate(entries, 1)]


def _record(path: Path, number: int, entry: Any) -> Record:
    for field in fields(Record):
        kind, wanted = _TYPES.get(str(field.type), (dict, "an object"))
        if not isinstance(entry, dict) or not isinstance(entry.get(field.name), kind):
            raise _damaged(path, f'entry {number} needs "{field.name}" as {wanted}')
    try:
        Options().pin(**entry["options"])
    except ArgumentError as error:
        raise _damaged(path, f"in entry {number}, {error}") from None
    if "fast_accumulate" in entry["options"]:
        raise _damaged(path, f"entry {number} chooses `fast_accumulate`, which changes results and can only be pinned")
    return Record(**{field.name: entry[field.name] for field in fields(Record)})


def _text(records: list[Record]) -> str:
    """Sorted, with a line for each field, so that a change makes a small difference."""

    def entry(record: Record) -> str:
        lines = ",\n".join(f'      "{name}": {json.dumps(value)}' for name, value in asdict(record).items())
        return f"    {{\n{lines}\n    }}"

    entries = ",\n".join(map(entry, sorted(records, key=lambda record: record.key)))
    return f'{{\n  "format": "{FORMAT}",\n  "version": {VERSION},\n  "entries": [\n{entries}\n  ]\n}}\n'


def add(path: Path, record: Record) -> None:
    """Replaces any record with the same key. Other processes may be adding theirs. Raises OSError."""
    from filelock import FileLock

    from tilec.runtime.cache import cache_folder

    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f".{path.name}.{secrets.token_hex(8)}.part")
    # The lock stays out of the user's repository wherever there is a cache to hold it.
    folder = cache_folder()
    lock = folder / "tuning.lock" if folder and os.access(folder, os.W_OK) else path.with_name(f".{path.name}.lock")
    with FileLock(lock, timeout=LOCK_SECONDS):
        text = _text([*(other for other in read(path) if other.key != record.key), record])
        if len(text) > LARGEST_BYTES:
            raise OSError(f"it would pass {LARGEST_BYTES >> 20} MiB")
        try:
            part.write_text(text, encoding="ascii")
            part.replace(path)
        finally:
            with suppress(OSError):
                part.unlink()
