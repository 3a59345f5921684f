"""`@tile.kernel`: the path from a call to a launch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from tilec.generated import Source
from tilec.ir.types import Access, TensorType
from tilec.language.signature import Definition, define
from tilec.language.source import remember
from tilec.language.specialisation import ALIGNMENT, Specialisation, constant_key, specialise, tensor_type
from tilec.options import Options
from tilec.runtime.arguments import arrange, bind_constants, bind_sizes, check_memory, check_whole_elements
from tilec.runtime.arrays import HOST, Array
from tilec.runtime.cuda import CudaDriver
from tilec.runtime.cuda_shortcut import write_launch
from tilec.runtime.driver import Driver
from tilec.runtime.elements import in_words, opened
from tilec.runtime.entry import Compilation, Entry, Memo, Scope
from tilec.runtime.gpus import gpu_driver
from tilec.runtime.launcher import Launcher, Leaf, Leaves
from tilec.runtime.overlap import Separation
from tilec.runtime.simulation import current_simulation
from tilec.runtime.variant import Requirement, Variant, why_new
from tilec.targets.target import Target, target_named
from tilec.tuning.lookup import tuned

if TYPE_CHECKING:
    from tilec.compiler import Compiled

PREPARED_KEPT, LAUNCHERS_KEPT = 1024, 128
COMPARED = 16  # recent variants, to say why a new one is needed

Run = Callable[[Leaves, Sequence[Array | None], int], None]


class Prepared(NamedTuple):
    """What holds for every call with the same constants and options, and arrays that differ only in address."""

    changed: Callable[[], bool]
    leaves: dict[Leaf, Any]
    addresses: list[tuple[int, Leaf]]
    separation: Separation
    requirements: list[Requirement]  # those on run-time scalars
    run: Run
    launcher: Launcher | None


class Kernel(Entry):
    """A kernel. Call it to launch it."""

    def __init__(self, definition: Definition) -> None:
        super().__init__(definition)
        # Copies made by `with_options` share these.
        self._variants: dict[Specialisation, Variant] = {}
        self._launchers: dict[tuple[Variant, Driver, Options], Launcher] = {}
        self._prepared: dict[tuple, Prepared] = Memo()

    def _call(self, args: tuple, keywords: dict[str, Any], scope: Scope | None, options: Options) -> None:
        if scope and scope.compilation:
            self._compile(args, keywords, scope.compilation, options)
            return
        arrays, _, stream = self._read_tensors(args)
        driver = driver_for(arrays)
        forms = [array and (array[:5], array.address % ALIGNMENT, array.codes) for array in arrays]
        try:
            key = (driver, options, *forms, *[(name, constant_key(value)) for name, value in keywords.items()])
            prepared = self._prepared.get(key)
        except (TypeError, RecursionError):
            bind_constants(self.definition, keywords)  # names the constant that is at fault
            raise
        if prepared is None or prepared.changed():
            prepared = _keep(self._prepared, key, self._prepare(args, arrays, keywords, driver, options), PREPARED_KEPT)
        prepared.separation.check(arrays)  # type: ignore[arg-type]
        leaves = prepared.leaves.copy()
        for i, leaf in prepared.addresses:
            leaves[leaf] = arrays[i].address  # type: ignore[union-attr]
        for i, leaf, read in self._scalars:
            leaves[leaf] = read(args[i])
        for requirement in prepared.requirements:
            requirement.check(leaves)
        prepared.run(leaves, arrays, stream)
        if isinstance(driver, CudaDriver) and (
            source := self._shortcuts.begin(args, keywords, arrays, prepared.separation)
        ):
            self._write_shortcut(source, prepared, leaves)
            self._shortcuts.keep(source, args, keywords, options.text)

    def _write_shortcut(self, source: Source, prepared: Prepared, leaves: Leaves) -> None:
        assert prepared.launcher
        source.add(f"if {source.value(prepared.changed)}(): return False")
        names = {leaf: f"p{n}" for n, leaf in prepared.addresses}
        for i, leaf, read in self._scalars:
            names[leaf] = f"s{i}"
            source.add(f"s{i} = {source.value(read)}(args[{i}])")
        varying = ", ".join(f"{source.value(leaf)}: {name}" for leaf, name in names.items())
        given = f"{source.value(prepared.leaves)} | {{{varying}}}"
        for requirement in prepared.requirements:
            source.add(f"{source.value(requirement.check)}({given})")
        write_launch(source, prepared.launcher, leaves, names, given)

    def compile(self, /, *args: Any, target: str | None = None, **keywords: Any) -> Compiled:
        """Compiles for arguments like these, and runs nothing. `tile.like` may stand in for any array.

        The target defaults to that of the arguments' GPU or of the current simulation, and otherwise to sm_90a.
        """
        args, keywords = arrange(self.definition, args, keywords)
        compilation = Compilation(choose_target(target, self._read_tensors(args)[0]), [])
        self._compile(args, keywords, compilation, self.options)
        return compilation.kernels[0]

    def precompile(self, /, *args: Any, target: str | None = None, **keywords: Any) -> None:
        """Puts the code that a call like this would launch in the disk cache. It takes what `compile` takes."""
        args, keywords = arrange(self.definition, args, keywords)
        self._compile(args, keywords, precompilation(target, self._read_tensors(args)[0]), self.options)

    def _compile(self, args: tuple, keywords: dict[str, Any], compilation: Compilation, options: Options) -> None:
        if compilation.recorder:
            return compilation.recorder.call(self, args, keywords, options)
        arrays, _, _ = self._read_tensors(args)
        keywords, options = tuned(self, args, arrays, keywords, options, driver_of(compilation, arrays))
        constants = bind_constants(self.definition, keywords)
        sizes = bind_sizes(self.definition, arrays, constants)
        check_whole_elements(self.definition, arrays)
        leaves = self._leaves(args, arrays, sizes)
        variant = self._variant(arrays, constants, sizes, compilation.target)
        for requirement in variant.requirements:
            if all(leaf in leaves for leaf in requirement.leaves):
                requirement.check(leaves)
        if compilation.operands is not None:
            compilation.operands.append(dict(zip(self._written, zip(self._written.values(), arrays))))
        if compilation.requests is not None:
            compilation.requests.append((variant, options, leaves))
        elif compilation.assembled is None:
            compilation.kernels.append(variant.compiled(compilation.target, options))
        else:
            variant.executable(compilation.target, options, compilation.assembled)

    def _prepare(
        self, args: tuple, arrays: list[Array | None], keywords: dict[str, Any], driver: Driver | None, options: Options
    ) -> Prepared:
        keywords, options = tuned(self, args, arrays, keywords, options, driver)
        constants = bind_constants(self.definition, keywords)
        sizes = bind_sizes(self.definition, arrays, constants)
        check_memory(self.definition, arrays)
        if driver:
            check_whole_elements(self.definition, arrays)
        separation = self._separation(arrays)
        separation.check(arrays)  # type: ignore[arg-type]
        leaves = self._leaves(args, arrays, sizes)
        leaves["processors", None] = driver.processors if driver else 1
        variant = self._variant(arrays, constants, sizes, driver.target if driver else None)
        for requirement in variant.requirements:
            requirement.check(leaves)
        launcher = self._launcher(variant, driver, options) if driver else None
        run = launcher.prepare(leaves) if launcher else self._interpreter(variant)
        addresses: list[tuple[int, Leaf]] = [(i, ("address", n)) for i, n in enumerate(self._written) if arrays[i]]
        varying = [requirement for requirement in variant.requirements if requirement.varies]
        return Prepared(variant.traced.changed, leaves, addresses, separation, varying, run, launcher)

    def _leaves(self, args: tuple, arrays: Sequence[Array | None], sizes: dict[str, int]) -> dict[Leaf, Any]:
        leaves: dict[Leaf, Any] = {("dim", name): size for name, size in sizes.items()}
        leaves.update((leaf, read(args[i])) for i, leaf, read in self._scalars)
        for (name, written), array in zip(self._written.items(), arrays):
            if array:
                strides = _element_strides(in_words(array, written))
                leaves.update((("stride", (name, axis)), step) for axis, step in enumerate(strides))
        return leaves

    def _variant(
        self, arrays: Sequence[Array | None], constants: dict[str, Any], sizes: dict[str, int], target: Target | None
    ) -> Variant:
        types: dict[str, TensorType | None] = {
            p.name: a and _tensor_type(a, p.annotation.access, target) for p, a in zip(self.definition.tensors, arrays)
        }
        largest = max((size for a in arrays if a for size in (*a.shape, *(a.codes or a).shape)), default=0)
        specialisation = specialise(self.definition, constants, sizes, types, largest)
        variant = self._variants.get(specialisation)
        if variant is None or variant.traced.changed():
            why = why_new(specialisation, [specialisation] if variant else list(self._variants)[-COMPARED:])
            variant = self._variants[specialisation] = Variant(self.definition, specialisation, why)
        return variant

    def _launcher(self, variant: Variant, driver: Driver, options: Options) -> Launcher:
        if launcher := self._launchers.get((variant, driver, options)):
            return launcher
        code = variant.executable(driver.target, options, driver.takes_binary)
        launcher = Launcher(code.plan, driver.load(code), driver, self._written)
        return _keep(self._launchers, (variant, driver, options), launcher, LAUNCHERS_KEPT)

    def _interpreter(self, variant: Variant) -> Run:
        from tilec.interpreter.run import interpret

        def run(leaves: Leaves, arrays: Sequence[Array | None], stream: int) -> None:
            values = {name: value for (kind, name), value in leaves.items() if kind in ("dim", "scalar")}
            with ExitStack() as stack:
                present = [(name, written, a) for (name, written), a in zip(self._written.items(), arrays) if a]
                tensors = {name: stack.enter_context(opened(array, written)) for name, written, array in present}
                interpret(variant.traced.kernel, tensors, values)

        return run


def _tensor_type(array: Array, access: Access, target: Target | None) -> TensorType:
    array = in_words(array, access != "in")
    type_ = tensor_type(array.dtype, access, array.shape, _element_strides(array), array.address)
    if target is None or target.vendor != "amd":  # no other code depends on it, so nothing else is compiled again
        type_ = replace(type_, sprawling=False)
    return replace(type_, dtype=array.codes.dtype, storage=array.codes.storage) if array.codes else type_


def _element_strides(array: Array) -> list[int]:
    """An axis with under two elements never steps, so it gets 0, which is a multiple of anything."""
    return [stride // array.dtype.bytes if size > 1 else 0 for size, stride in zip(array.shape, array.strides)]


def driver_for(arrays: Sequence[Array | None]) -> Driver | None:
    """None stands for the interpreter."""
    for array in arrays:
        if array:
            if array.device > HOST:
                return gpu_driver(array.device)
            break
    return current_simulation.get()


def driver_of(compilation: Compilation, arrays: Sequence[Array | None]) -> Driver | None:
    """The one whose tuning a compilation follows, if it is for the arguments' device."""
    driver = driver_for(arrays)
    return driver if driver and driver.target == compilation.target else None


def choose_target(name: str | None, arrays: Sequence[Array | None]) -> Target:
    driver = driver_for(arrays) if name is None else None
    return driver.target if driver else target_named("sm_90a" if name is None else name)


def precompilation(name: str | None, arrays: Sequence[Array | None]) -> Compilation:
    if driver := driver_for(arrays) if name is None else None:
        return Compilation(driver.target, [], driver.takes_binary)
    target = choose_target(name, ())
    return Compilation(target, [], target.name != "sm_80")  # which the driver assembles, for whatever chip it has


def _keep(cache: dict, key: tuple, value: Any, limit: int) -> Any:
    if len(cache) >= limit:
        cache.clear()
    cache[key] = value
    return value


def kernel(function: Callable[..., Any]) -> Kernel:
    """Makes a kernel of a function. Each call checks the arguments against its signature, then launches."""
    definition = define(function)
    remember(definition.function)
    return Kernel(definition)
