"""A function of a library as data: what it checks, and what it launches for each kind of call."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field

from tilec.aot.terms import constant
from tilec.options import Options
from tilec.plan import Expr
from tilec.runtime.launcher import Leaf
from tilec.targets.target import Target


class Status(enum.IntEnum):
    """These numbers are part of every built library's interface."""

    OK = 0
    NULL_POINTER = 1
    BAD_SHAPE = 2
    BAD_LAYOUT = 3
    BAD_WORKSPACE = 4
    REFUSED = 5
    NO_DRIVER = 6
    BAD_DEVICE = 7
    DRIVER_ERROR = 8


@dataclass(frozen=True, eq=False)
class Check:
    """The message is text and the terms whose values go into it."""

    condition: Expr
    status: Status
    message: tuple[str | Expr, ...]


@dataclass(frozen=True)
class Job:
    """All that compiling one kernel needs, in a form that travels to another machine."""

    ir: str
    target: Target
    options: Options
    files: tuple[str, ...] = field(default=(), compare=False)  # the whole paths of those that the IR names


@dataclass(frozen=True, eq=False)
class Launch:
    job: Job
    leaves: Mapping[Leaf, Expr]  # the kernel's, in the function's


@dataclass(frozen=True, eq=False)
class Zeroing:
    address: Expr
    bytes: Expr


@dataclass(eq=False)
class Route:
    """A call takes the first route whose conditions hold. A general route assumes nothing, so its checks are errors."""

    general: bool
    conditions: list[Expr] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    steps: list[Launch | Zeroing] = field(default_factory=list)
    workspace: Expr = field(default_factory=lambda: constant(0))
