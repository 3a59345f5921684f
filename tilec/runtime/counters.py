"""Scratch that kernels leave at zero, kept between an op's calls so that it is not zeroed again."""

from __future__ import annotations

from typing import Any

from tilec.errors import CheckError
from tilec.runtime.arrays import HOST, as_dtype, as_shape, numpy_view
from tilec.runtime.frameworks import allocate, describe, framework_of
from tilec.runtime.gpus import gpu_driver

KEPT = 64  # buffers, for each op

Shelf = dict[tuple, tuple[int, Any]]


class Loan:
    """The buffers of one call. They are off the shelf meanwhile, so no other thread has them, and a failure loses them.

    A buffer serves only launches that must run in order: those on one stream, or on one stream of one graph capture.
    A graph thus zeroes its own buffers once in each replay, and may run beside anything else.
    """

    def __init__(self, name: str, shelf: Shelf) -> None:
        self._name, self._shelf = name, shelf
        self.taken: Shelf = {}
        self._on_host: list[Any] = []

    def take(self, beside: Any, shape: Any, dtype: Any) -> Any:
        framework, device = framework_of(beside), describe("scratch", beside).device
        if device <= HOST:
            buffer = allocate(beside, shape, dtype, zeroed=True)
            self._on_host += [buffer] if device == HOST else []
            return buffer
        stream = framework.stream(beside)
        capturing, sequence = gpu_driver(device).sequence(stream)
        key = type(framework), device, stream, capturing, len(self.taken), as_shape(shape), as_dtype(dtype)
        kept_for, buffer = self._shelf.pop(key, (None, None))
        self.taken[key] = sequence, buffer if kept_for == sequence else allocate(beside, shape, dtype, zeroed=True)
        return self.taken[key][1]

    def give_back(self) -> None:
        """On the CPU the promise can be checked."""
        if any(numpy_view(describe("scratch", buffer)).any() for buffer in self._on_host):
            hint = "Have the last program reset it, or use `zeroed=True`."
            raise CheckError(f'`{self._name}` did not leave its scratch with `zeroed="once"` at zero', hint=hint)
        if len(self._shelf) >= KEPT:
            self._shelf.clear()
        self._shelf.update(self.taken)
