"""The chip that a library function is about to run on, which decides its tile sizes."""

from __future__ import annotations

from typing import Any

from tilec.runtime.arrays import NOWHERE, Array
from tilec.runtime.entry import current_scope
from tilec.runtime.kernel import choose_target, driver_for
from tilec.targets.target import Target

_PROCESSORS = 132  # an H100's, for stand-ins


def target_of(array: Array) -> Target:
    scope = current_scope.get()
    return scope.compilation.target if scope and scope.compilation else choose_target(None, [array])


def processors_of(array: Array) -> int:
    driver = driver_for([array])
    return driver.processors if driver else _PROCESSORS if array.device == NOWHERE else 1


def typical(*sizes: Any) -> tuple[Any, ...]:
    """For sizes that only pick among codes that are all right for any sizes. A built library has its bucket's here."""
    scope = current_scope.get()
    recorder = scope and scope.compilation and scope.compilation.recorder
    return recorder.typical(sizes) if recorder else sizes
