"""Runs host code once for each way through its branches, with a solver to say which ways some call can take."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

import z3

from tilec.aot.terms import EXACT, apply, parts
from tilec.dtypes import bool_, i64, u64
from tilec.errors import CompileError, Location
from tilec.numerics import COMPARISONS
from tilec.plan import Expr

MOST_PATHS, MOST_BRANCHES, MOST_VALUES = 64, 80, 16
_EFFORT = 200_000  # the solver's own count of steps, which unlike a time limit gives the same answer everywhere
_PACKAGE = Path(__file__).parents[1]
_FIX_IT = "List the sizes that it depends on under `sizes` in the manifest, or choose with `if` among a few values."

Result = TypeVar("Result")


class Untraceable(BaseException):
    """Carries a CompileError through the traced code's own handlers."""


def refuse(cause: str, hint: str = _FIX_IT) -> Untraceable:
    """An error at the line of the op that is running."""
    frame = inspect.currentframe()
    while frame and _is_machinery(Path(frame.f_code.co_filename)):
        frame = frame.f_back
    return Untraceable(CompileError(cause, frame and Location(frame.f_code.co_filename, frame.f_lineno), hint))


def _is_machinery(file: Path) -> bool:
    return file.is_relative_to(_PACKAGE) and file.relative_to(_PACKAGE).parts[0] not in ("ops", "cli")


class Branches:
    """One run of the code. `guards` holds for just the calls that go the same way."""

    def __init__(self, assumptions: Sequence[Expr], prefix: list[bool], forks: list[list[bool]]) -> None:
        self.guards: list[Expr] = []
        self._prefix, self._forks = prefix, forks
        self._trail: list[bool] = []
        self._decided: dict[int, bool] = {}
        self._formulas: dict[int, Any] = {}
        self._solver = z3.SimpleSolver()
        self._solver.set(rlimit=_EFFORT)
        for assumption in assumptions:
            self._solver.add(self._formula(assumption))

    def possible(self, condition: Expr) -> bool:
        """False only if it is proved never to hold."""
        return self._solver.check(self._formula(condition)) != z3.unsat

    def decide(self, condition: Expr) -> bool:
        if condition.kind == "constant":
            return bool(condition.detail)
        if id(condition) not in self._decided:
            opposite = apply("not", condition)
            holds = self.possible(condition)
            if holds and self.possible(opposite):
                holds = self._fork()
                self.guards.append(condition if holds else opposite)
                self._solver.add(self._formula(self.guards[-1]))
            self._decided[id(condition)] = holds
        return self._decided[id(condition)]

    def _fork(self) -> bool:
        depth = len(self._trail)
        if depth == MOST_BRANCHES:
            raise refuse(f"one call passes more than {MOST_BRANCHES} branches on run-time values")
        if depth >= len(self._prefix):
            self._forks.append([*self._trail, False])
        self._trail.append(self._prefix[depth] if depth < len(self._prefix) else True)
        return self._trail[-1]

    def settle(self, term: Expr, text: str) -> int:
        """The value of an integer that has few, each on a path of its own."""
        formula, values = self._formula(term), list[int]()
        while (found := self._solver.check(*(formula != value for value in values))) != z3.unsat:
            if found != z3.sat or len(values) == MOST_VALUES:
                raise refuse(f"{text} is needed while building, but it may take more than {MOST_VALUES} values")
            values.append(self._solver.model().eval(formula, model_completion=True).as_long())
        *earlier, last = sorted(values)
        return next((value for value in earlier if self.decide(apply("eq", term, value))), last)

    def _formula(self, root: Expr) -> Any:
        for part in parts(root, self._formulas):
            known = self._linear(part, *(self._formulas[id(arg)] for arg in part.args))
            self._formulas[id(part)] = self._unknown(part) if known is None else known
        return self._formulas[id(root)]

    def _linear(self, part: Expr, *args: Any) -> Any:
        kind = part.kind
        if any(each.dtype.is_float for each in (part, *part.args)):
            return None
        if kind == "constant":
            return z3.BoolVal(part.detail) if part.dtype is bool_ else z3.IntVal(part.detail)
        if kind in COMPARISONS:
            return getattr(operator, kind)(*args)
        if kind == "select" or (part.dtype is bool_ and kind in ("and", "or", "not")):
            return {"select": z3.If, "and": z3.And, "or": z3.Or, "not": z3.Not}[kind](*args)
        if kind == "convert" and part.dtype is i64 and part.args[0].dtype not in (bool_, u64):
            return args[0]
        if part.detail == EXACT and args and (kind != "mul" or any(arg.kind == "constant" for arg in part.args)):
            return getattr(operator, kind)(*args)
        if kind in ("floordiv", "mod") and part.args[1].kind == "constant" and args[1].as_long() > 0:
            return args[0] / args[1] if kind == "floordiv" else args[0] % args[1]
        return None

    def _unknown(self, part: Expr) -> Any:
        """A variable in its place, of which only what is linear is known. That can add paths, and never loses one."""
        name = f"t{len(self._formulas)}"
        if part.dtype is bool_:
            return z3.Bool(name)
        value = z3.Int(name)
        if part.dtype.is_integer:
            self._solver.add(value >= (0 if part.kind == "dim" else part.dtype.min), value <= part.dtype.max)
        if part.dtype is i64 and (part.kind in ("floordiv", "mod") or (part.kind, part.detail) == ("mul", EXACT)):
            a, b = (self._formulas[id(arg)] for arg in part.args)
            self._solver.add(z3.Implies(z3.And(a >= 0, b >= 0), value >= 0))
            bound = z3.And(value >= a, value >= b) if part.kind == "mul" else value <= a
            self._solver.add(z3.Implies(z3.And(a > 0, b > 0), bound))
        return value


current_branches: ContextVar[Branches] = ContextVar("branches")


def explore(run: Callable[[Branches], Result], assumptions: Sequence[Expr], place: Location) -> Iterator[Result]:
    """What `run` gives on each path. Between them the paths cover every call that meets the assumptions."""
    forks: list[list[bool]] = [[]]
    for _ in range(MOST_PATHS):
        branches = Branches(assumptions, forks.pop(), forks)
        token = current_branches.set(branches)
        try:
            result = run(branches)
        except Untraceable as untraceable:
            raise untraceable.args[0] from None
        finally:
            current_branches.reset(token)
        yield result
        if not forks:
            return
    raise CompileError(f"there are more than {MOST_PATHS} ways through this op's branches", place, _FIX_IT)
