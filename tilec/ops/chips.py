"""The chip that a library function is about to run on, which decides its tile sizes."""

from __future__ import annotations

from typing import Any

from tilec.runtime.arrays import Array
from tilec.runtime.entry import current_scope
from tilec.runtime.kernel import choose_target
from tilec.targets.target import Target


def target_of(array: Array) -> Target:
    scope = current_scope.get()
    return scope.compilation.target if scope and scope.compilation else choose_target(None, [array])


def typical(*sizes: Any) -> tuple[Any, ...]:
    """For sizes that only pick among codes that are all right for any sizes. A built library has its bucket's here."""
    scope = current_scope.get()
    recorder = scope and scope.compilation and scope.compilation.recorder
    return recorder.typical(sizes) if recorder else sizes
