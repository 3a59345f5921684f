"""One function of a library: its arguments as C gives them, their checks, and its routes for a target."""

from __future__ import annotations

import traceback
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from tilec.aot.numbers import number
from tilec.aot.paths import Branches, explore
from tilec.aot.recorder import Recorder, Traces
from tilec.aot.routes import Check, Route, Status
from tilec.aot.tensors import Memory, Tensor
from tilec.aot.terms import FALSE, apply, cdiv, constant, divides, exact, join, node, substitute
from tilec.dtypes import DType, i32, u8
from tilec.errors import ArgumentError, CompileError, Error, Location
from tilec.formats import units
from tilec.language.signature import Dim, Formula, ScalarParameter, Size, TensorParameter, dims_in, solvable
from tilec.options import Options
from tilec.plan import Expr
from tilec.runtime.arrays import row_major
from tilec.runtime.entry import Entry
from tilec.runtime.narrow import Packed, Prepacked
from tilec.targets.target import Target

TYPICAL_SIZE = 4096
# What an op raises to turn down its arguments. Anything else is a fault in it.
_REFUSALS = (ArgumentError, ValueError, AssertionError, ArithmeticError, LookupError, NotImplementedError)
_EXACT_KINDS = {"+": "add", "-": "sub", "*": "mul"}


@dataclass(frozen=True)
class Operand:
    """A tensor that the caller passes. `storage` is "plain", "packed" or "prepacked"."""

    parameter: TensorParameter
    dtype: DType
    storage: str
    transposed: bool

    @property
    def name(self) -> str:
        return self.parameter.name

    @property
    def written(self) -> bool:
        return self.parameter.annotation.access != "in"

    @property
    def carrier(self) -> DType:
        """The unit of its strides."""
        return {"packed": u8, "prepacked": i32}.get(self.storage, self.dtype)

    def shape(self, dims: Mapping[str, Expr]) -> tuple[Expr, ...]:
        return tuple(_size(size, dims) for size in self.parameter.annotation.sizes)

    def memory(self, dims: Mapping[str, Expr]) -> Memory:
        sizes = self.shape(dims)
        if self.storage == "packed":
            sizes = *sizes[:-1], cdiv(exact("mul", sizes[-1], self.dtype.bits), u8.bits)
        elif self.storage == "prepacked":
            width = units.words_shape((1, 1), self.dtype.bits)[1]
            sizes = cdiv(sizes[0], units.ROWS), exact("mul", cdiv(sizes[1], units.COLUMNS), width)
        strides = tuple(node("stride", (), (self.name, axis)) for axis in range(len(sizes)))
        return Memory(node("address", (), self.name), self.carrier.bytes, sizes, strides)

    def stand_in(self, dims: Mapping[str, Expr]) -> Any:
        memory, texts = self.memory(dims), self.parameter.annotation.sizes
        shape = tuple(number(size, str(text)) for size, text in zip(self.shape(dims), texts))
        steps = tuple(number(memory.step(axis), f"a stride of {self.name}") for axis in range(len(shape)))
        sizes = shape if self.storage == "plain" else tuple(map(number, memory.sizes))
        tensor = Tensor(self.name, self.written, self.carrier, sizes, steps, memory.address)
        if self.storage == "plain":
            return tensor
        return (Packed if self.storage == "packed" else Prepacked)(tensor, self.dtype, shape)


def _size(size: Size, dims: Mapping[str, Expr]) -> Expr:
    if isinstance(size, Formula):
        left, right = _size(size.left, dims), _size(size.right, dims)
        if size.kind in _EXACT_KINDS:
            return exact(_EXACT_KINDS[size.kind], left, right)
        return (
            cdiv(left, right) if size.kind == "cdiv" else apply({"//": "floordiv", "%": "mod"}[size.kind], left, right)
        )
    return dims[size.name] if isinstance(size, Dim) else constant(size)


@dataclass(frozen=True)
class Function:
    """`sizes` has the only values that some dims may take, and `buckets` the bounds at which others change code."""

    name: str
    entry: Entry
    parameters: tuple[Operand | ScalarParameter, ...]  # those that are not absent
    constants: Mapping[str, Any]
    options: Options
    sizes: Mapping[str, tuple[int, ...]]
    buckets: Mapping[str, tuple[int, ...]]

    @property
    def operands(self) -> list[Operand]:
        return [parameter for parameter in self.parameters if isinstance(parameter, Operand)]

    @property
    def dims(self) -> dict[str, Expr]:
        """Each dim, from the first axis that gives it."""
        found = {name: constant(self.constants[name]) for name in self.sizes if name in self.constants}
        for operand in self.operands:
            for axis, size in enumerate(operand.parameter.annotation.sizes):
                if (solved := solvable(size)) and solved[0].name not in found:
                    given = node("size", (), (operand.name, axis))
                    found[solved[0].name] = apply("floordiv", exact("sub", given, solved[2]), solved[1])
        return found

    def checks(self) -> Iterator[Check]:
        """What the signature asks. Ranks have been checked, and no size is negative."""
        dims = {name: node("dim", (), name) for name in self.dims}
        for operand in self.operands:
            annotation = operand.parameter.annotation
            for axis, (size, expected) in enumerate(zip(annotation.sizes, operand.shape(dims))):
                given, named = node("size", (), (operand.name, axis)), list(dict.fromkeys(dims_in(size)))
                subject = f"argument `{operand.name}` has the size ", given, f" on axis {axis}, where {annotation} has "
                values = [part for dim in named for part in (f"; {dim} = ", dims[dim.name])]
                fits = [apply("eq", given, expected), *(apply("ge", dims[dim.name], 0) for dim in named)]
                yield Check(join("and", fits), Status.BAD_SHAPE, (*subject, str(size), *values))
                for dim in (dim for dim in named if dim.name in self.sizes):
                    listed = join("or", (apply("eq", dims[dim.name], value) for value in self.sizes[dim.name]))
                    built = f"{size}; the library is built for {dim} = {' or '.join(map(str, self.sizes[dim.name]))}"
                    yield Check(listed, Status.BAD_SHAPE, (*subject, built))
        memories = {operand.name: operand.memory(dims) for operand in self.operands}
        for operand in self.operands:
            memory, subject = memories[operand.name], f"argument `{operand.name}`"
            empty = join("or", (apply("eq", size, 0) for size in memory.sizes))
            present = apply("or", empty, apply("ne", memory.address, 0))
            yield Check(present, Status.NULL_POINTER, (f"{subject} has elements, but its data is NULL",))
            whole = apply("or", empty, divides(memory.element_bytes, memory.address))
            yield Check(whole, Status.BAD_LAYOUT, (f"{subject} is not on a {memory.element_bytes}-byte boundary",))
        for operand in (operand for operand in self.operands if operand.written):
            memory, subject = memories[operand.name], f"argument `{operand.name}` is written"
            yield Check(memory.nested(), Status.BAD_LAYOUT, (f"{subject}, but may overlap itself",))
            for name in (name for name in memories if name != operand.name):
                yield Check(memory.apart(memories[name]), Status.BAD_LAYOUT, (f"{subject}, but may overlap `{name}`",))

    def routes(self, target: Target, traces: Traces, tuning: Path | None) -> list[Route]:
        """For each choice of listed sizes: the routes of each bucket, and then the general ones."""
        found: list[Route] = []
        for values in product(*self.sizes.values()):
            fixed = dict(zip(self.sizes, values))
            chosen = [apply("eq", node("dim", (), name), value) for name, value in fixed.items()]
            typical = {name: TYPICAL_SIZE for name in self.dims if name not in fixed}
            for bounds in product(*self.buckets.values()):
                typical = typical | dict(zip(self.buckets, bounds))
                within = [*chosen, *(c for name, bound in zip(self.buckets, bounds) for c in self._within(name, bound))]
                found += filter(None, self._explore(False, within, fixed, typical, target, traces, tuning))
            general = list(filter(None, self._explore(True, chosen, fixed, typical, target, traces, None)))
            failures = [next((c for c in route.checks if c.condition is FALSE), None) for route in general]
            if all(failures):
                text = "".join(str(getattr(part, "detail", part)) for part in failures[-1].message)  # type: ignore[union-attr]
                raise ArgumentError(f"no call can succeed{f' with {fixed}' if fixed else ''}: {text}")
            found += general
        return found

    def _within(self, name: str, bound: int) -> Iterator[Expr]:
        bounds, dim = self.buckets[name], node("dim", (), name)
        if bound != bounds[0]:
            yield apply("gt", dim, bounds[bounds.index(bound) - 1])
        if bound != bounds[-1]:
            yield apply("le", dim, bound)

    def _explore(
        self,
        general: bool,
        assumed: list[Expr],
        fixed: dict[str, int],
        typical: dict[str, int],
        target: Target,
        traces: Traces,
        tuning: Path | None,
    ) -> Iterator[Route | None]:
        definition = self.entry.definition
        dims = {name: constant(fixed[name]) if name in fixed else node("dim", (), name) for name in self.dims}
        constants = {c.name: fixed[c.name] for c in definition.constants if c.name in fixed} | dict(self.constants)

        def sample_strides(sizes: Mapping[str, int]) -> dict[Any, int]:
            strides = {}
            for operand in self.operands:
                terms = [
                    substitute(size, lambda dim: constant(sizes[str(dim.detail)]))
                    for size in operand.memory(dims).sizes
                ]
                axes = list(range(len(terms)))
                axes[-2:] = axes[-2:][::-1] if operand.transposed else axes[-2:]
                steps = row_major(tuple(int(terms[axis].detail or 0) for axis in axes))  # type: ignore[arg-type]
                strides |= {(operand.name, axis): step for axis, step in zip(axes, steps)}
            return strides

        def run(branches: Branches) -> Route | None:
            route = Route(general)
            given = {
                p.name: p.stand_in(dims) if isinstance(p, Operand) else number(node("scalar", (), p.name, p.dtype))
                for p in self.parameters
            }
            recorder = Recorder(route, target, typical, sample_strides, traces, tuning)
            try:
                recorder.call(
                    self.entry, tuple(given.get(p.name) for p in definition.parameters), constants, self.options
                )
            except _REFUSALS as error:
                route.steps.clear()
                route.checks.append(Check(FALSE, Status.REFUSED, (_described(error),)))
            except Error:
                raise
            except Exception as error:
                raise CompileError(f"the op cannot be traced: {type(error).__name__}: {error}", _place(error)) from None
            if not general:
                route.conditions += [check.condition for check in route.checks]
                route.checks.clear()
                if not branches.possible(join("and", route.conditions)):
                    return None
            route.conditions[:0] = [*assumed, *branches.guards]
            return route

        return explore(run, assumed, definition.location)


def _place(error: Exception) -> Location:
    frames = traceback.extract_tb(error.__traceback__)
    frame = next((f for f in reversed(frames) if Path(f.filename).parent != Path(__file__).parent), frames[-1])
    return Location(frame.filename, frame.lineno or 0)


def _described(error: Exception) -> str:
    """Without folders, which would make the library depend on where its sources lie."""
    text = str(error) if isinstance(error, ArgumentError) else f"{error!r} at `{_place(error).text}`"
    for frame in traceback.extract_tb(error.__traceback__):
        text = text.replace(frame.filename, Path(frame.filename).name)
    return text
