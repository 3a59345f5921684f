"""One specialisation of a kernel: its IR, its conditions, and the code compiled from it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import fields
from typing import TYPE_CHECKING

from tilec.errors import ArgumentError, InternalError
from tilec.frontend.build import build
from tilec.ir.host import compile_expressions, host_expression
from tilec.ir.ops import Require
from tilec.language.signature import Definition
from tilec.language.specialisation import Specialisation, constant_key
from tilec.options import Options
from tilec.runtime.cache import find_or_compile, keep_compiled
from tilec.runtime.executable import Executable
from tilec.runtime.launcher import Leaves, leaves_of, varies
from tilec.targets.target import Target

if TYPE_CHECKING:
    from tilec.compiler import Compiled


class Requirement:
    """One condition of a `tile.require`."""

    def __init__(self, op: Require) -> None:
        expression = host_expression(op.condition)
        if expression is None:
            raise InternalError(f"{op.location}: the host cannot compute `{op.text}`")
        self._op, self._evaluate = op, compile_expressions([expression])
        self.leaves = sorted(set(leaves_of([expression])), key=str)
        self.varies = varies(expression)

    def check(self, leaves: Leaves) -> None:
        if not self._evaluate(leaves)[0]:
            known = ", ".join(f"{name or kind} = {leaves[kind, name]}" for kind, name in self.leaves)
            raise ArgumentError(
                f"{self._op.location}: the kernel requires `{self._op.text}`" + (f", but {known}" if known else "")
            )


class Variant:
    def __init__(self, definition: Definition, specialisation: Specialisation, why: str) -> None:
        """`why` tells why no earlier variant serves."""
        self._why = why
        self.traced = build(definition, specialisation)
        self.requirements = [Requirement(op) for op in self.traced.kernel.body.ops if isinstance(op, Require)]
        if any(type_ and type_.storage and type_.access != "in" for type_ in specialisation.tensors.values()):
            from tilec.passes.storage import check_packed_stores

            check_packed_stores(self.traced.kernel)
        self._compiled: dict[tuple[Target, Options], Compiled] = {}
        self._executables: dict[tuple[Target, Options, bool], Executable] = {}

    def compiled(self, target: Target, options: Options) -> Compiled:
        """With its IR and its explanation, which the disk cache does not keep."""
        if (target, options) not in self._compiled:
            from tilec.compiler import compile_kernel

            self._compiled[target, options] = compile_kernel(self.traced.kernel, target, options)
        return self._compiled[target, options]

    def executable(self, target: Target, options: Options, assembled: bool) -> Executable:
        key = target, options, assembled
        if key not in self._executables:
            why = f"the target or the options {options.pinned()} are new" if self._executables else self._why
            self._executables[key] = find_or_compile(self.traced.kernel, *key, why)
        return self._executables[key]

    def adopt(self, target: Target, options: Options, assembled: bool, executable: Executable, keep: bool) -> None:
        """Takes code that another process compiled. With `keep`, it also goes to the disk cache."""
        self._executables[target, options, assembled] = executable
        if keep:
            keep_compiled(self.traced.kernel, target, options, assembled, executable)


def why_new(wanted: Specialisation, earlier: Iterable[Specialisation]) -> str:
    """How a specialisation differs from the nearest of those that a kernel has had."""
    differences = min((_differences(wanted, other) for other in earlier), key=len, default=None)
    if differences is None:
        return "this is its first call"
    return "; ".join(differences) or "a global, a closure value or a helper that it uses has changed"


def _differences(new: Specialisation, old: Specialisation) -> list[str]:
    found = []
    for group in "constants", "static_dims", "tensors", "dims":
        for name, now in getattr(new, group).items():
            then = getattr(old, group).get(name)
            if constant_key(now) == constant_key(then):
                continue
            if group in ("tensors", "dims") and now and then:
                changes = [(f.name, getattr(now, f.name), getattr(then, f.name)) for f in fields(now)]
                found += [f"`{name}` has {fact}={a}, not {b}" for fact, a, b in changes if a != b]
            else:
                found.append(f"`{name}` is {now!r}, not {then!r}")
    return found
