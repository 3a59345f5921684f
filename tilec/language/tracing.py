"""The kernel that is being built, which the language's functions add their ops to."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from math import prod
from typing import Any, NoReturn

from tilec.errors import CompileError, Location
from tilec.ir.builder import AnyOp, Builder
from tilec.ir.core import Block, Op, Value
from tilec.ir.types import TileType, Type
from tilec.language import limits


class LimitError(CompileError):
    """The kernel is past a stated limit, so no other reading of it is worth trying."""


class Trace(Builder):
    """A builder that knows which blocks are open, and holds the kernel to the language's limits."""

    def __init__(self, body: Block, location: Location, inline: Callable[..., Any]) -> None:
        super().__init__(body.ops, location)
        self.regions = [body]  # the open blocks, outermost first
        self.inline = inline  # (helper, args, keywords) -> its result
        self.in_grid = False
        self.quotes: list[str] = []  # the source text of the arguments of the `require` being called
        self.empty_span: Any = None
        self.built = 0

    def add(self, op: AnyOp) -> AnyOp:
        self.built += 1
        if self.built > limits.OPERATIONS:
            cause = f"the kernel has over {limits.OPERATIONS:,} operations once helpers are inlined and loops unrolled"
            raise LimitError(cause, self.location, "Use `range` in place of `tile.static_range` for long loops.")
        for result in op.results:
            if isinstance(result.type, TileType) and result.type.shape:
                self.check_shape(result.type.shape)
        op.location = self.location
        self.ops.append(op)
        return op

    def check_shape(self, shape: tuple[int, ...]) -> None:
        if not self.in_grid:
            fail("only scalars can be computed before `tile.grid`", "Move this line inside the grid loop.")
        if len(shape) > limits.TILE_AXES:
            fail(f"a tile has {len(shape)} axes, and the limit is {limits.TILE_AXES}", "Loop over an axis.")
        if prod(shape) > limits.TILE_ELEMENTS:
            cause = f"a tile of {' x '.join(map(str, shape))} is over the limit of 2^20 elements"
            raise LimitError(cause, self.location, "Use smaller tiles, and loop over them with `tile.tiles`.")

    @contextmanager
    def block(self, types: Sequence[Type] = ()) -> Iterator[Block]:
        with self.resume(Block([Value(type_) for type_ in types])) as block:
            yield block

    @contextmanager
    def resume(self, block: Block) -> Iterator[Block]:
        """Builds on at the end of a block."""
        if len(self.regions) > limits.CONTROL_DEPTH:
            cause = f"run-time loops, branches and early exits are nested over {limits.CONTROL_DEPTH} deep"
            raise LimitError(cause, self.location, "Join conditions with `and`, or choose values with `tile.where`.")
        outer, self.ops = self.ops, block.ops
        self.regions.append(block)
        try:
            yield block
        finally:
            self.ops = outer
            self.regions.pop()


ACTIVE: ContextVar[Trace | None] = ContextVar("trace", default=None)


def current() -> Trace:
    trace = ACTIVE.get()
    if trace is None:
        raise CompileError("this works only inside a kernel", None, "Call it from a `@tile.kernel` or a `@tile.func`.")
    return trace


def emit(op: Op) -> Value:
    """Adds an op with one result to the kernel, and gives that."""
    return current().add(op).results[0]


def fail(cause: str, hint: str) -> NoReturn:
    """Refuses the line that is being compiled."""
    trace = ACTIVE.get()
    raise CompileError(cause, trace.location if trace else None, hint)


def require_grid(what: str) -> None:
    if not current().in_grid:
        fail(f"{what} cannot come before `tile.grid`", "Move this line inside the grid loop.")
