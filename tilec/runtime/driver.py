"""What a launcher needs from a device, real or simulated."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from tilec.runtime.arrays import Array
from tilec.runtime.executable import Executable
from tilec.targets.target import Target


class Function(NamedTuple):
    """Code that a driver has loaded."""

    handle: Any
    threads: int
    shared_bytes: int
    resident: int  # clusters that run at once
    overlaps: bool = False  # as `LaunchPlan.overlaps`


class Driver(Protocol):
    target: Target
    processors: int
    takes_binary: bool  # and not the text

    def load(self, code: Executable) -> Function: ...

    def encode_tensor_map(
        self,
        element_bytes: int,
        address: int,
        sizes: tuple[int, ...],
        strides: tuple[int, ...],
        box: tuple[int, ...],
        swizzle: int,
        element_type: str | None,
    ) -> bytes:
        """The 128 bytes of a `plan.TensorMap`."""

    def launch(
        self,
        function: Function,
        blocks: int,
        parameters: Sequence[bytes],
        stream: int,
        tensors: Mapping[str, bool],
        arrays: Sequence[Array | None],
    ) -> None:
        """`tensors` says, for each of `arrays` in turn, its name and whether the kernel may write it."""
