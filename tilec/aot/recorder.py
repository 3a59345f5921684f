"""Takes the place of the device while an op's body runs on stand-ins, and writes down one route."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

from tilec.aot import assumptions
from tilec.aot.assumptions import Sample
from tilec.aot.numbers import Unknown, settled, term_of
from tilec.aot.paths import current_branches, refuse
from tilec.aot.routes import Check, Job, Launch, Route, Status, Zeroing
from tilec.aot.tensors import Tensor, row_major
from tilec.aot.terms import apply, cdiv, constant, exact, join, node, substitute
from tilec.dtypes import DType, bool_, f64, i64
from tilec.errors import ArgumentError
from tilec.frontend.build import build
from tilec.ir.host import host_expression
from tilec.ir.ops import Require
from tilec.ir.printer import print_kernel
from tilec.language.signature import Definition, ScalarParameter, TensorParameter
from tilec.language.specialisation import Specialisation
from tilec.options import Options
from tilec.plan import Expr
from tilec.runtime.arguments import arrange, bind_constants, bind_sizes, scalar_reader
from tilec.runtime.arrays import Array, Narrow, like
from tilec.runtime.entry import Compilation, Entry, Scope, current_scope
from tilec.runtime.frameworks import describe
from tilec.runtime.launcher import Leaf, leaves_of
from tilec.runtime.op import Op
from tilec.targets.target import Target
from tilec.tuning.lookup import FromFile, tuned

MOST_STEPS = 256
SCRATCH_ALIGNMENT = 256

Traces = dict[tuple[Definition, Specialisation], tuple[str, tuple[str, ...], list[Require]]]


class Recorder:
    """`typical` gives a stand-in's value in the bucket, and `sample` in the call whose layout the kernels assume."""

    def __init__(
        self, route: Route, target: Target, typical: Sample, sample: Sample, traces: Traces, tuning: Path | None
    ) -> None:
        self.route, self.target, self.typical = route, target, typical
        self._sample, self._traces, self._tuning = sample, traces, tuning
        self._pieces = 0

    def require(self, conditions: Sequence[Expr], message: str, status: Status = Status.BAD_LAYOUT) -> None:
        self.route.checks.append(Check(join("and", conditions), status, (message,)))

    def scratch(self, shape: tuple[Any, ...], dtype: DType, zeroed: bool) -> Tensor:
        start = exact("mul", cdiv(self.route.workspace, SCRATCH_ALIGNMENT), SCRATCH_ALIGNMENT)
        address, size = exact("add", node("workspace"), start), term_of(math.prod(shape) * dtype.bytes)
        self.route.workspace = exact("add", start, size)
        if zeroed:
            self._add(Zeroing(address, size))
        self._pieces += 1
        return Tensor(f"scratch {self._pieces}", True, dtype, shape, row_major(shape), address)

    def _add(self, step: Launch | Zeroing) -> None:
        if len(self.route.steps) == MOST_STEPS:
            raise refuse(f"one call makes more than {MOST_STEPS} launches", "Move the loop into a kernel's grid.")
        self.route.steps.append(step)

    def call(self, entry: Entry, args: tuple, keywords: dict[str, Any], options: Options) -> None:
        """Stands for a call of a kernel or an op."""
        definition = entry.definition
        args, keywords = arrange(definition, args, keywords)
        given = {parameter.name: value for parameter, value in zip(definition.parameters, args)}
        arrays = [_described(parameter, given[parameter.name]) for parameter in definition.tensors]
        keywords = {name: settled(value) for name, value in keywords.items()}
        if self._tuning:
            samples = [array and assumptions.sampled(array, self.typical) for array in arrays]
            likes = tuple(map(self._like, args))
            keywords, options = tuned(entry, likes, samples, keywords, options, FromFile(self._tuning, self.target))
        constants = bind_constants(definition, keywords)
        sizes = bind_sizes(definition, arrays, constants)
        sizes |= {name: settled(size) for name, size in sizes.items() if definition.dims[name].static}
        scalars = {parameter.name: self._scalar(parameter, given[parameter.name]) for parameter in definition.scalars}
        self._separate(definition, arrays)
        if not isinstance(entry, Op):
            self._launch(definition, constants, sizes, arrays, scalars, options)
            return
        for name, term in scalars.items():
            known = term.detail if term.kind == "constant" else Unknown(term, name)
            given[name] = current_branches.get().decide(term) if term.dtype is bool_ else known
        constants.update((name, sizes[name]) for name in constants if name in sizes)
        leader = Tensor("nothing", False, i64, (), (), constant(0))
        token = current_scope.set(Scope(options, leader, Compilation(self.target, [], recorder=self)))
        try:
            entry.with_sizes(sizes)(*given.values(), **constants)
        finally:
            current_scope.reset(token)

    def _like(self, value: Any) -> Any:
        if isinstance(value, Narrow):
            return replace(value, memory=self._like(value.memory), shape=self.typical(value.shape))
        if type(value) is Tensor:
            return like(self.typical(value.shape), value.dtype, strides=self.typical(value.steps))
        return self.typical(value)

    def _scalar(self, parameter: ScalarParameter, value: Any) -> Expr:
        name, dtype = parameter.name, parameter.dtype
        if type(value) is not Unknown:
            return constant(scalar_reader(name, dtype)(value), dtype)
        if value.term.dtype is dtype:
            return value.term
        if isinstance(value, float) and not dtype.is_float:
            raise refuse(f"argument `{name}` is {dtype}, and is given a float", "Round it with `math.floor`.")
        wide = term_of(value)
        term = apply("convert", wide, dtype=dtype)
        if dtype.is_float:
            pair = (apply("abs", apply("convert", each, dtype=f64)) for each in (wide, term))
            fits = [apply("eq", *(apply("eq", size, constant(math.inf, f64)) for size in pair))]
        else:
            fits = [apply("ge", wide, int(dtype.min)), apply("le", wide, int(min(dtype.max, i64.max)))]
        self.require(fits, f"{value} does not fit argument `{name}`, which is {dtype}", Status.REFUSED)
        return term

    def _separate(self, definition: Definition, arrays: Sequence[Array | None]) -> None:
        """The function has checked its own arguments, which leaves only views of one tensor."""
        present = [(p, array.owner) for p, array in zip(definition.tensors, arrays) if array]
        for parameter, tensor in (pair for pair in present if pair[0].annotation.access != "in"):
            subject = f"argument `{parameter.name}` of {definition.name} is written"
            if not tensor.writable:
                raise refuse(f"{subject}, but it is `{tensor.root}`, which is an `In`", "Declare it `InOut`.")
            for other, view in present:
                if other is not parameter and view.root == tensor.root:
                    self.require([tensor.memory.apart(view.memory)], f"{subject}, but may overlap `{other.name}`")

    def _launch(
        self,
        definition: Definition,
        constants: dict[str, Any],
        sizes: dict[str, Any],
        arrays: list[Array | None],
        scalars: dict[str, Expr],
        options: Options,
    ) -> None:
        if self.route.general:
            specialisation = assumptions.general(definition, constants, sizes, arrays)
        else:
            specialisation = assumptions.likely(definition, constants, sizes, arrays, self._sample, self.target)
        self.route.conditions += assumptions.size_conditions(specialisation, sizes, arrays)
        leaves: dict[Leaf, Expr] = {("dim", name): term_of(size) for name, size in sizes.items()}
        leaves |= {("scalar", name): term for name, term in scalars.items()}
        leaves["processors", None] = node("processors")
        for (name, type_), array in zip(specialisation.tensors.items(), arrays):
            if array and type_:
                memory, conditions = assumptions.as_seen(array, type_)
                self.route.conditions += conditions
                leaves["address", name] = memory.address
                leaves |= {("stride", (name, axis)): memory.step(axis) for axis in range(len(memory.sizes))}
        if (definition, specialisation) not in self._traces:
            self._traces[definition, specialisation] = _trace(definition, specialisation)
        ir, files, requirements = self._traces[definition, specialisation]
        self.route.checks += [_requirement(op, leaves) for op in requirements]
        self._add(Launch(Job(ir, self.target, options, files), leaves))


def _described(parameter: TensorParameter, source: Any) -> Array | None:
    if source is None:
        return None
    if type(source.memory if isinstance(source, Narrow) else source) is not Tensor:
        cause = f"argument `{parameter.name}` is a {type(source).__name__}, which a library cannot hold"
        raise refuse(cause, "Make it an argument of the op, or take it from `tile.scratch`.")
    return describe(parameter.name, source)


def sampler(dims: Mapping[str, int], strides: Mapping[Any, int]) -> Sample:
    """Gives the numbers that stand-ins would be in a call with these dims, at address 0, and with scalars of 1."""

    def leaf(term: Expr) -> Expr:
        known = {"dim": dims, "stride": strides}.get(term.kind)
        return constant(known[term.detail] if known else int(term.kind == "scalar"))

    def sample(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(sample, value))
        if type(value) is not Unknown:
            return value
        term = substitute(value.term, leaf)
        if term.kind != "constant":
            raise ArgumentError(f"{value} overflows 64 bits at the sizes of a bucket")
        return term.detail

    return sample


def _trace(definition: Definition, specialisation: Specialisation) -> tuple[str, tuple[str, ...], list[Require]]:
    """The IR names files without their folders, so that where the sources lie does not change the code."""
    kernel, files = build(definition, specialisation).kernel, []

    def shorten(match: re.Match[str]) -> str:
        files.append(json.loads(match[2]))
        return match[1] + json.dumps(PurePath(files[-1]).name)

    ir = re.sub(r'^(\$\d+ = )(".*")$', shorten, print_kernel(kernel), flags=re.MULTILINE)
    return ir, tuple(files), [op for op in kernel.body.ops if isinstance(op, Require)]


def _requirement(op: Require, leaves: Mapping[Leaf, Expr]) -> Check:
    condition = host_expression(op.condition)
    assert condition is not None
    place = replace(op.location, file=PurePath(op.location.file).name)
    message: list[str | Expr] = [f"{place}: the kernel requires `{op.text}`"]
    for kind, name in sorted(set(leaves_of([condition])), key=str):
        message += [f"{', but' if len(message) == 1 else ','} {name or kind} = ", leaves[kind, name]]
    return Check(substitute(condition, lambda leaf: leaves[leaf.kind, leaf.detail]), Status.REFUSED, tuple(message))
