"""A folder of checksummed entries that processes share. No fault of the disk is an error: it is a miss."""

from __future__ import annotations

import hashlib
import logging
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

LOCK_SECONDS = 120  # after which the holder is taken to be stuck
_SUM_BYTES = hashlib.sha256().digest_size
_OURS = re.compile(r"[0-9a-f]{32}-[0-9a-f]{16}(\.lock|\.[0-9a-f]{16}\.part)?")

log = logging.getLogger("tilec")


class Store:
    """An entry's name is 32 hexadecimal digits, a dash and 16 more. No other file is ever removed."""

    def __init__(self, folder: Path, limit: int) -> None:
        self.folder, self.limit = folder, limit

    def read(self, name: str) -> bytes | None:
        try:
            data = (self.folder / name).read_bytes()
        except OSError:
            return None
        if data[:_SUM_BYTES] != _checksum(name, data[_SUM_BYTES:]):
            return None
        with suppress(OSError):
            os.utime(self.folder / name)  # the entries used longest ago are the first to go
        return data[_SUM_BYTES:]

    def names(self) -> list[str]:
        return [file.name for file in self._files() if "." not in file.name]

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        """Keeps others from making the same entry. The system frees the lock of a process that dies."""
        from filelock import FileLock

        path = self.folder / f"{name}.lock"
        with ExitStack() as stack:
            stack.callback(_remove, path)  # by then the entry is there, or cannot be made
            with suppress(OSError, NotImplementedError):  # without a lock, work may be repeated but is still right
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                stack.enter_context(FileLock(path).acquire(LOCK_SECONDS, poll_interval=0.02))
            yield

    def write(self, name: str, data: bytes) -> None:
        part = self.folder / f"{name}.{secrets.token_hex(8)}.part"
        try:
            part.write_bytes(_checksum(name, data) + data)
            part.replace(self.folder / name)
        except OSError as error:
            log.info("the cache in %s cannot be written: %s", self.folder, error)
            _remove(part)
        self._evict()

    def _files(self) -> list[os.DirEntry]:
        try:
            return [file for file in os.scandir(self.folder) if _OURS.fullmatch(file.name)]
        except OSError:
            return []

    def _evict(self) -> None:
        """What a killed writer left behind ages out as an entry does."""
        found = []
        for file in self._files():
            with suppress(OSError):
                found.append((file.stat().st_mtime_ns, file.stat().st_size, file.path))
        total = 0
        for _, size, path in sorted(found, reverse=True):
            if (total := total + size) > self.limit:
                _remove(path)


def _remove(path: str | Path) -> None:
    with suppress(OSError):
        os.unlink(path)


def _checksum(name: str, data: bytes) -> bytes:
    return hashlib.sha256(name.encode() + data).digest()
