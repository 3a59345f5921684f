"""One specialisation of a kernel: its IR, its conditions, and the code compiled from it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tilec.errors import ArgumentError, InternalError
from tilec.frontend.build import build
from tilec.ir.host import compile_expressions, host_expression
from tilec.ir.ops import Require
from tilec.language.signature import Definition
from tilec.language.specialisation import Specialisation
from tilec.options import Options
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
    def __init__(self, definition: Definition, specialisation: Specialisation) -> None:
        self.traced = build(definition, specialisation)
        self.requirements = [Requirement(op) for op in self.traced.kernel.body.ops if isinstance(op, Require)]
        if any(type_ and type_.storage and type_.access != "in" for type_ in specialisation.tensors.values()):
            from tilec.passes.storage import check_packed_stores

            check_packed_stores(self.traced.kernel)
        self._compiled: dict[tuple[Target, Options], Compiled] = {}

    def compiled(self, target: Target, options: Options) -> Compiled:
        if (target, options) not in self._compiled:
            from tilec.compiler import compile_kernel

            self._compiled[target, options] = compile_kernel(self.traced.kernel, target, options)
        return self._compiled[target, options]
