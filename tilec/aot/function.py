"""One function of a library: its arguments as C gives them, their checks, and its routes for a target."""

from __future__ import annotations

import traceback
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from tilec.aot.assumptions import Sample
from tilec.aot.numbers import number
from tilec.aot.paths import Branches, explore
from tilec.aot.recorder import Recorder, Traces, sampler
from tilec.aot.routes import Check, Route, Status
from tilec.aot.tensors import Memory, Tensor
from tilec.aot.terms import FALSE, TRUE, apply, cdiv, constant, divides, exact, join, node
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
# Fast code is made for free dims of each of these sizes: an odd multiple of a prepacked unit, and an odd number.
_SAMPLE_SIZES = (9 * 128, 9 * 128 + 1)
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
        dims = {name: _dim(name) for name in self.dims}
        for operand in self.operands:
            annotation = operand.parameter.annotation
            for axis, (size, expected) in enumerate(zip(annotation.sizes, operand.shape(dims))):
                given, named = node("size", (), (operand.name, axis)), list(dict.fromkeys(dims_in(size)))
                opening = f"argument `{operand.name}` has the size ", given, f" on axis {axis}, where {annotation} has "
                values = [part for dim in named for part in (f"; {dim} = ", dims[dim.name])]
                fits = [apply("eq", given, expected), *(apply("ge", dims[dim.name], 0) for dim in named)]
                yield Check(join("and", fits), Status.BAD_SHAPE, (*opening, str(size), *values))
                for dim in (dim for dim in named if dim.name in self.sizes):
                    listed = join("or", (apply("eq", dims[dim.name], value) for value in self.sizes[dim.name]))
                    built = f"{size}; the library is built for {dim} = {' or '.join(map(str, self.sizes[dim.name]))}"
                    yield Check(listed, Status.BAD_SHAPE, (*opening, built))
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
            tracer = _Tracer(self, fixed, target, traces)
            for bounds in product(*self.buckets.values()):
                bucket, seen = dict(zip(self.buckets, bounds)), set()
                for sample in _SAMPLE_SIZES:
                    for route in tracer.fast_routes(bucket, sample, tuning):
                        if (key := frozenset(id(c) for c in route.conditions if c is not TRUE)) not in seen:
                            seen.add(key)
                            found.append(route)
            general = tracer.general_routes({name: bounds[-1] for name, bounds in self.buckets.items()})
            failures = [check for route in general for check in route.checks if check.condition is FALSE]
            if all(any(check.condition is FALSE for check in route.checks) for route in general):
                text = "".join(str(getattr(part, "detail", part)) for part in failures[0].message)
                raise ArgumentError(f"no call can succeed{f' with {fixed}' if fixed else ''}: {text}")
            found += general
        return found


class _Tracer:
    """A function on one target, with a value for each of its listed sizes. A bucket is its bound on each dim."""

    def __init__(self, function: Function, fixed: dict[str, int], target: Target, traces: Traces) -> None:
        self._function, self._target, self._traces = function, target, traces
        self._dims = {name: constant(fixed[name]) if name in fixed else _dim(name) for name in function.dims}
        self._chosen = [apply("eq", _dim(name), value) for name, value in fixed.items()]
        keywords = [keyword.name for keyword in function.entry.definition.constants]
        self._constants = {name: fixed[name] for name in keywords if name in fixed} | dict(function.constants)

    def fast_routes(self, bucket: dict[str, int], sample: int, tuning: Path | None) -> Iterator[Route]:
        """What would be an error only leaves the call to the next route."""
        assumed = list(self._chosen)
        for name, bound in bucket.items():
            bounds = self._function.buckets[name]
            assumed += [apply("gt", _dim(name), lower) for lower in bounds if lower < bound][-1:]
            assumed += [apply("le", _dim(name), bound)] if bound != bounds[-1] else []
        for route, branches in self._explore(False, assumed, bucket, sample, tuning):
            route.conditions += [check.condition for check in route.checks]
            route.checks.clear()
            if branches.possible(join("and", route.conditions)):
                yield route

    def general_routes(self, bucket: dict[str, int]) -> list[Route]:
        return [route for route, _ in self._explore(True, self._chosen, bucket, TYPICAL_SIZE, None)]

    def _sampler(self, sizes: Mapping[str, int]) -> Sample:
        """For arguments that are dense, in the order that the manifest gives."""
        known = {name: constant(sizes[name]) if dim.kind == "dim" else dim for name, dim in self._dims.items()}
        strides: dict[Any, int] = {}
        for operand in self._function.operands:
            shape: list[Any] = [size.detail or 0 for size in operand.memory(known).sizes]
            axes = list(range(len(shape)))
            axes[-2:] = axes[-2:][::-1] if operand.transposed else axes[-2:]
            steps = row_major(tuple(shape[axis] for axis in axes))
            strides |= {(operand.name, axis): step for axis, step in zip(axes, steps)}
        return sampler(sizes, strides)

    def _explore(
        self, general: bool, assumed: list[Expr], bucket: dict[str, int], sample_size: int, tuning: Path | None
    ) -> Iterator[tuple[Route, Branches]]:
        function, definition = self._function, self._function.entry.definition
        typical = self._sampler(dict.fromkeys(self._dims, TYPICAL_SIZE) | bucket)
        sample = self._sampler(dict.fromkeys(self._dims, sample_size))

        def run(branches: Branches) -> tuple[Route, Branches]:
            route = Route(general)
            given = {
                p.name: p.stand_in(self._dims) if isinstance(p, Operand) else number(_scalar(p), p.name)
                for p in function.parameters
            }
            args = tuple(given.get(parameter.name) for parameter in definition.parameters)
            recorder = Recorder(route, self._target, typical, sample, self._traces, tuning)
            try:
                recorder.call(function.entry, args, self._constants, function.options)
            except _REFUSALS as error:
                route.steps.clear()
                route.checks.append(Check(FALSE, Status.REFUSED, (_described(error),)))
            except Error:
                raise
            except Exception as error:
                raise CompileError(f"the op cannot be traced: {type(error).__name__}: {error}", _place(error)) from None
            route.conditions[:0] = [*assumed, *branches.guards]
            return route, branches

        return explore(run, assumed, definition.location)


def _dim(name: str) -> Expr:
    return node("dim", (), name)


def _scalar(parameter: ScalarParameter) -> Expr:
    return node("scalar", (), parameter.name, parameter.dtype)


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
