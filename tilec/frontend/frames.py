"""The state of the walk: one `Walk` for the kernel, and a `Frame` for it and for each inlined call."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from functools import cached_property
from types import FunctionType
from typing import Any

from tilec.errors import CompileError, Location
from tilec.frontend.captures import Captures
from tilec.language import limits
from tilec.language.tracing import LimitError, Trace
from tilec.language.values import Tile

# Early exits are variables like any other, under names that no program can use. Each flag is a bool or a scalar.
LEFT = "<left>"  # this path has met a continue, a break or a return
BROKE = "<broke>"  # a break or a return
RETURNED = "<returned>"
RESULT = "the returned value"  # set once some path has returned
FLAGS = (LEFT, BROKE, RETURNED)

BLOCK_STEPS = 25  # what a call, a run-time branch or a loop's body costs to set up, in steps

Variables = dict[str, Any]


@dataclass(frozen=True)
class Unset:
    """A variable that cannot be used, and why. `location` is the line at fault, if that is not the use."""

    cause: str
    hint: str
    location: Location | None = None

    def error(self, use: Location) -> CompileError:
        if self.location in (None, use):
            return CompileError(self.cause, use, self.hint)
        return CompileError(f"{self.cause}, and it is used at {use}", self.location, self.hint)


@dataclass(frozen=True)
class Partial:
    """A variable that has `value` on the paths that go on, and is `fault` on those that left early."""

    value: Any
    fault: Unset


@dataclass
class Walk:
    trace: Trace
    captures: Captures = field(default_factory=Captures)
    dims: dict[str, int | Tile | Unset] = field(default_factory=dict)
    frames: list[Frame] = field(default_factory=list)
    adopted: dict[int, tuple[Any, Any]] = field(default_factory=dict)  # by id: a captured tuple, and what it became
    grid: Location | None = None  # of the grid loop, once it is built
    steps: int = 0
    depth: int = 0
    unrolled: int = 1  # the product of the trips of the unrolled loops that are open

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > limits.STEPS:
            cause = f"the kernel takes over {limits.STEPS:,} steps to inline and unroll"
            hint = "Use `range` for long loops, and compute large constants outside the kernel."
            raise LimitError(cause, self.trace.location, hint)


class Frame:
    """The variables of one call."""

    def __init__(self, walk: Walk, function: FunctionType, tree: ast.FunctionDef, caller: Location | None) -> None:
        self.walk, self.trace = walk, walk.trace
        self.function, self.tree, self.caller = function, tree, caller
        self.variables: Variables = dict.fromkeys(FLAGS, False)
        self.retyped: dict[str, Location] = {}  # where each variable last got a new type
        self.loops: list[str] = []  # "grid" or "loop", for each that is open
        self.constants: list[Any] = []  # the arguments that are constants
        self.control_depth = len(walk.trace.regions)
        self._locations: dict[int, Location] = {}

    def visit(self, line: int) -> Location:
        """Moves into a statement or expression, and gives the location to `leave` for."""
        walk, outer = self.walk, self.trace.location
        if line not in self._locations:
            self._locations[line] = Location(self.function.__code__.co_filename, line, self.caller)
        self.trace.location = self._locations[line]
        walk.spend(1)
        walk.depth += 1
        if walk.depth > limits.SYNTAX_DEPTH:
            cause = f"statements and expressions are nested over {limits.SYNTAX_DEPTH:,} deep"
            raise LimitError(cause, self.trace.location, "Split the expression, or write a loop.")
        return outer

    def leave(self, outer: Location) -> None:
        self.walk.depth -= 1
        self.trace.location = outer

    def assign(self, name: str, value: Any) -> None:
        old = self.variables.get(name)
        alike = isinstance(old, Tile) and isinstance(value, Tile) and (old.dtype, old.axes) == (value.dtype, value.axes)
        if not alike:
            self.retyped[name] = self.trace.location
        self.variables[name] = value

    @cached_property
    def last_use(self) -> dict[str, int]:
        """The last line that mentions each name."""
        names = sorted((node.lineno, node.id) for node in ast.walk(self.tree) if isinstance(node, ast.Name))
        return {name: line for line, name in names}


class Checkpoint:
    """A point that the walk can go back to, to read the same source another way. The work done stays counted."""

    def __init__(self, frame: Frame) -> None:
        self.frame, self.variables = frame, dict(frame.variables)
        walk = frame.walk
        self.ops, self.last = walk.trace.ops, walk.trace.ops[-1:]
        self.state = walk.trace.location, walk.depth, walk.unrolled, len(walk.frames), len(frame.loops)

    def restore(self) -> None:
        frame, walk = self.frame, self.frame.walk
        frame.variables = dict(self.variables)
        walk.trace.location, walk.depth, walk.unrolled, frames, loops = self.state
        del walk.frames[frames:], frame.loops[loops:]
        while self.ops and self.ops[-1:] != self.last:
            self.ops.pop()
