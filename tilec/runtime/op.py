"""`@tile.op` and `tile.scratch`: several launches behind one signature."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from types import CellType, CodeType, FunctionType
from typing import TYPE_CHECKING, Any

import numpy as np

from tilec.errors import ArgumentError
from tilec.explanation import Explanation
from tilec.language.signature import Definition, Dim, Symbol, define, dims_in, evaluate_size
from tilec.language.specialisation import ALIGNMENT, constant_key
from tilec.options import Options
from tilec.runtime.arguments import arrange, bind_constants, bind_sizes, check_memory
from tilec.runtime.arrays import Array, Narrow
from tilec.runtime.counters import Loan, Shelf
from tilec.runtime.entry import Call, Compilation, Entry, Memo, Scope, current_scope
from tilec.runtime.frameworks import allocate
from tilec.runtime.kernel import PREPARED_KEPT, choose_target, driver_for, driver_of, precompilation
from tilec.tuning.lookup import tuned

if TYPE_CHECKING:
    from tilec.compiler import Compiled


@dataclass(frozen=True)
class CompiledOp:
    """The kernels that an op launches for some arguments, in order."""

    name: str
    target: str
    kernels: tuple[Compiled, ...]

    @property
    def asm(self) -> str:
        return "\n".join(kernel.asm for kernel in self.kernels)

    @property
    def binary(self) -> tuple[bytes, ...]:
        return tuple(kernel.binary for kernel in self.kernels)

    @property
    def stages(self) -> dict[str, str]:
        names = dict.fromkeys(name for kernel in self.kernels for name in kernel.stages)
        return {name: "\n".join(k.stages[name] for k in self.kernels if name in k.stages) for name in names}

    def explain(self) -> Explanation:
        parts = [kernel.explain() for kernel in self.kernels]
        notes = [replace(note, topic=f"{part.kernel}: {note.topic}") for part in parts for note in part.notes]
        return Explanation(self.name, self.target, notes)


class Op(Entry):
    """A host function that launches kernels. Call it as you would a kernel."""

    def __init__(self, definition: Definition) -> None:
        super().__init__(definition)
        self._names = list(dict.fromkeys(_global_names(definition.function.__code__)))
        self._shelf: Shelf = {}
        self._choices: dict[tuple, tuple[dict[str, Any], Options]] = Memo()

    def _call(self, args: tuple, keywords: dict[str, Any], scope: Scope | None, options: Options) -> None:
        self._run(args, keywords, scope.compilation if scope else None)

    def compile(self, /, *args: Any, target: str | None = None, **keywords: Any) -> CompiledOp:
        """Compiles each kernel that a call with arguments like these would launch, and runs none."""
        args, keywords = arrange(self.definition, args, keywords)
        compilation = Compilation(choose_target(target, self._read_tensors(args)[0]), [])
        self._run(args, keywords, compilation)
        return CompiledOp(self.definition.name, compilation.target.name, tuple(compilation.kernels))

    def precompile(self, /, *args: Any, target: str | None = None, **keywords: Any) -> None:
        """Puts each kernel that a call like this would launch in the disk cache."""
        args, keywords = arrange(self.definition, args, keywords)
        self._run(args, keywords, precompilation(target, self._read_tensors(args)[0]))

    def _run(self, args: tuple, keywords: dict[str, Any], compilation: Compilation | None) -> None:
        if compilation and compilation.recorder:
            return compilation.recorder.call(self, args, keywords, self._options_in(current_scope.get()))
        arrays, leader, _ = self._read_tensors(args)
        constants, options = self._choose(args, arrays, keywords, compilation)
        sizes = bind_sizes(self.definition, arrays, constants)
        constants.update((name, sizes[name]) for name in constants if name in sizes)
        if not compilation:
            check_memory(self.definition, arrays)
            separation = self._separation(arrays)
            separation.check(arrays)  # type: ignore[arg-type]
            if source := self._shortcuts.begin(args, keywords, arrays, separation):
                first = next(i for i, _ in self._tensors if args[i] is not None)
                settled = ", ".join(map(source.value, (constants, sizes, options)))
                source.add(f"{source.value(self._run_body)}(args, args[{first}], {settled})")
                self._shortcuts.keep(source, args, keywords, self._options_in(current_scope.get()).text)
        self._run_body(args, np.empty(0) if leader is None else leader, constants, sizes, options, compilation)

    def _run_body(
        self,
        args: tuple,
        leader: Any,
        constants: dict[str, Any],
        sizes: dict[str, int],
        options: Options,
        compilation: Compilation | None = None,
    ) -> None:
        leader = leader.memory if isinstance(leader, Narrow) else leader
        values = list(args)
        for i, _, read in self._scalars:
            values[i] = read(args[i])
        loan = None if compilation else Loan(self.definition.name, self._shelf)
        outer = current_scope.get()
        noted = outer.calls if outer else None
        inner: list[Call] | None = [] if noted else None
        token = current_scope.set(Scope(options, leader, compilation, loan, inner))
        try:
            self.with_sizes(sizes)(*values, **constants)
        finally:
            current_scope.reset(token)
        if loan:
            loan.give_back()
            if noted and not loan.taken:
                noted[-1] = noted[-1]._replace(inner=inner)

    def _choose(
        self, args: tuple, arrays: list[Array | None], keywords: dict[str, Any], compilation: Compilation | None
    ) -> tuple[dict[str, Any], Options]:
        """Every constant and option, with the tuner's choices for those that the call leaves open."""
        driver = driver_of(compilation, arrays) if compilation else driver_for(arrays)
        options, given = self._options_in(current_scope.get()), bind_constants(self.definition, keywords)
        forms = [array and (array[:4], array.address % ALIGNMENT, array.codes) for array in arrays]
        key = (driver, options, *forms, *[(name, constant_key(given[name])) for name in keywords])
        if compilation or (choice := self._choices.get(key)) is None:
            keywords, options = tuned(self, args, arrays, keywords, options, driver)
            choice = bind_constants(self.definition, keywords), options
            if len(self._choices) >= PREPARED_KEPT:
                self._choices.clear()
            if not compilation:
                self._choices[key] = choice
        return dict(choice[0]), choice[1]

    def with_sizes(self, sizes: dict[str, int]) -> FunctionType:
        """The function, seeing an int wherever its globals or its closure hold a dim of its signature."""
        function = self.definition.function
        scope = function.__globals__.copy()
        for name in self._names:
            if isinstance(value := scope.get(name), Symbol):
                scope[name] = _sized(value, sizes)
        cells = function.__closure__ and tuple([_sized_cell(cell, sizes) for cell in function.__closure__])
        return FunctionType(function.__code__, scope, function.__name__, None, cells)


def _sized(symbol: Symbol, sizes: dict[str, int]) -> Symbol | int:
    if type(symbol) is Dim:
        return sizes.get(symbol.name, symbol)
    return evaluate_size(symbol, sizes) if all(dim.name in sizes for dim in dims_in(symbol)) else symbol


def _sized_cell(cell: CellType, sizes: dict[str, int]) -> CellType:
    try:
        value = cell.cell_contents
    except ValueError:  # not filled yet
        return cell
    return CellType(_sized(value, sizes)) if isinstance(value, Symbol) else cell


def _global_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _global_names(inner)


def op(function: Callable[..., Any]) -> Op:
    """Makes an op of a host function with a kernel's kind of signature. In its body each dim is an int."""
    return Op(define(function))


def scratch(shape: Any, dtype: Any, zeroed: bool | str = False) -> Any:
    """Workspace for the rest of an op's call, in its arguments' framework and on their device.

    With `zeroed=True` it starts as zeros. So it does with `zeroed="once"`, where the kernels promise to leave it so.
    """
    scope = current_scope.get()
    if scope is None:
        raise ArgumentError("`tile.scratch` works only in the body of a `@tile.op`")
    if not isinstance(zeroed, bool) and not (isinstance(zeroed, str) and zeroed == "once"):
        raise ArgumentError(f'`zeroed` must be True, False or "once", not {zeroed!r}')
    if zeroed == "once" and scope.loan:
        return scope.loan.take(scope.leader, shape, dtype)
    return allocate(scope.leader, shape, dtype, zeroed=bool(zeroed))
