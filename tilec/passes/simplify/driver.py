"""One sweep over a kernel, which offers each op to the rules and merges the ops that are alike."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from tilec.ir.builder import Builder
from tilec.ir.core import Block, Effect, Kernel, Op, Value
from tilec.ir.ops import Constant, Elementwise, Fold, Load, Require, Roles, Scan
from tilec.ir.types import TensorType, TileType
from tilec.options import Options
from tilec.passes.facts import Facts

# A rule returns None to keep the op, or what replaces its results. What it builds is simplified too.
Rule = Callable[[Any, "Rewriter"], Value | Sequence[Value] | None]
COMMUTATIVE = ("add", "mul", "min", "max", "and", "or", "xor", "eq", "ne")
DEEPEST = 40  # rules within rules; what is left waits for the next sweep


def is_scalar(value: Value) -> bool:
    return isinstance(value.type, TileType) and not value.shape


def reads_input(op: Op) -> bool:
    """Whether an op is a load from a tensor that nothing writes."""
    return isinstance(op, Load) and isinstance(op.tensor.type, TensorType) and op.tensor.type.access == "in"


def _identity(op: Op) -> tuple[object, ...]:
    if isinstance(op, Constant):
        return repr(op.value), op.dtype  # 0.0 equals -0.0, and NaN nothing
    if isinstance(op, Elementwise) and op.kind in COMMUTATIVE:
        return op.kind, frozenset(op.args), op.result.layout
    fields = (getattr(op, name) for name in op.operand_fields + op.attribute_fields if name != "zeroed")
    return type(op), op.result.layout, *fields


def _checked_by_host(kernel: Kernel) -> set[Op]:
    """The ops behind `Require` conditions. They must not be simplified by the facts that they establish."""
    found: set[Op] = set()
    stack = [op.condition for op in kernel.body.ops if isinstance(op, Require)]
    while stack:
        if (op := stack.pop().producer) is not None and op not in found:
            found.add(op)
            stack += op.operands + [value for block in op.blocks for value in block.yields]
    return found


class Rewriter(Builder):
    """A builder that simplifies what it is given."""

    def __init__(self, kernel: Kernel, options: Options, rules: Mapping[type[Op], Sequence[Rule]], loads: bool) -> None:
        super().__init__([])
        self.kernel, self.options, self.rules, self.merges_loads = kernel, options, rules, loads
        self.facts = Facts(kernel)
        self.changed = False
        self._untouchable = _checked_by_host(kernel)
        self._replaced: dict[Value, Value] = {}
        self._scalars: dict[Hashable, Op] = {}
        self._tiles: dict[Hashable, Op] = {}
        self._homes: dict[Op, list[Op]] = {}
        self._depth = 0
        self._uses = Counter(
            value for op in kernel.body.walk() for value in op.operands + [y for b in op.blocks for y in b.yields]
        )

    def sweep(self) -> bool:
        """Says whether anything changed."""
        self._visit(self.kernel.body)
        return self.changed

    def __call__(self, op: Op) -> Value:
        op.location = self.location
        op.map_operands(self._current)  # a fact may name a scalar that has since been replaced
        self._uses.update(op.operands)
        return self._current(self._offer(op)[0])

    def used_once_here(self, value: Value) -> bool:
        """Whether a value has at most one use, and was made in the current block."""
        return self._uses[value] <= 1 and value.producer is not None and self._homes.get(value.producer) is self.ops

    def inline(self, block: Block, arguments: Sequence[Value] = ()) -> list[Value]:
        """Moves the ops of a block into the current one, and gives its yields."""
        self.replace(block.args, arguments)
        self._visit_ops(block.ops)
        return [self._current(value) for value in block.yields]

    def _current(self, value: Value) -> Value:
        while value in self._replaced:
            value = self._replaced[value]
        return value

    def replace(self, olds: Sequence[Value], news: Sequence[Value]) -> None:
        """Redirects the uses that the sweep has yet to reach."""
        for old, new in zip(olds, news, strict=True):
            if old is not new:
                self._replaced[old] = new
                self._uses[new] += self._uses[old]
                self.changed = True

    def _visit(self, block: Block) -> None:
        outer, self.ops = self.ops, []
        self._visit_ops(block.ops)
        block.ops, block.yields, self.ops = self.ops, [self._current(value) for value in block.yields], outer

    def _visit_ops(self, ops: Sequence[Op]) -> None:
        for op in ops:
            op.map_operands(self._current)
            self.location = op.location
            self.replace(op.results, self._offer(op))

    def _offer(self, op: Op) -> Sequence[Value]:
        if op not in self._untouchable and self._depth < DEEPEST:
            self._depth += 1
            results = next(
                (found for rule in self.rules.get(type(op), ()) if (found := rule(op, self)) is not None), None
            )
            self._depth -= 1
            if results is not None:
                self.changed = True
                return [results] if isinstance(results, Value) else results
        for block in op.blocks:
            self._visit_within(op, block)
        return self._merge(op).results

    def _visit_within(self, op: Op, block: Block) -> None:
        # Tiles merge within one block only: one from outside would hold its registers all through a loop, or be made
        # on the paths that skip a branch.
        scalars, tiles, known = self._scalars, self._tiles, len(self._scalars)
        self._scalars, self._tiles = {} if isinstance(op, Roles | Fold | Scan) else scalars, {}
        self._visit(block)
        self._scalars, self._tiles = scalars, tiles
        while len(scalars) > known:
            scalars.popitem()

    def _merge(self, op: Op) -> Op:
        """The earlier op that is like this one, or else this one, appended."""
        repeatable = op.effects == Effect.PURE or (self.merges_loads and reads_input(op))
        if repeatable and len(op.results) == 1 and not op.block_fields:
            table = self._scalars if is_scalar(op.result) else self._tiles
            earlier = table.setdefault(_identity(op), op)
            if earlier is not op:
                if isinstance(earlier, Load) and isinstance(op, Load):
                    earlier.zeroed = tuple(sorted({*earlier.zeroed, *op.zeroed}))
                return earlier
        self.ops.append(op)
        self._homes[op] = self.ops
        return op
