"""Parts by a barrier the accesses to a written tensor that may overlap, since any thread may make either."""

from __future__ import annotations

from dataclasses import dataclass

from tilec.ir.builder import Builder
from tilec.ir.core import Block, Effect, Kernel, Value
from tilec.ir.ops import Access, Atomic, Barrier, For, While
from tilec.ir.rewriting import users
from tilec.ir.types import TensorType
from tilec.passes.context import Context
from tilec.passes.facts import Facts

_MOST_UNORDERED = 64  # past this, a barrier is cheaper to run than the proofs are to find


@dataclass(frozen=True)
class _Earlier:
    """An access that no barrier follows yet. With a `loop`, it was made in an earlier trip of that."""

    access: Access
    loop: For | While | None = None


def order_accesses(kernel: Kernel, context: Context) -> None:
    if any(map(_is_to_written_tensor, kernel.body.walk())):
        _Ordering(kernel).run(kernel.body, [])


def _is_to_written_tensor(op: object) -> bool:
    return isinstance(op, Access) and isinstance(op.tensor.type, TensorType) and op.tensor.type.access != "in"


class _Ordering:
    def __init__(self, kernel: Kernel) -> None:
        self.facts, self.users = Facts(kernel), users(kernel.body)
        self.varying: dict[For | While, set[Value]] = {}

    def run(self, block: Block, earlier: list[_Earlier]) -> list[_Earlier]:
        ops, block.ops = block.ops, []
        for op in ops:
            if isinstance(op, Access) and _is_to_written_tensor(op):
                if len(earlier) > _MOST_UNORDERED or any(self.conflict(first, op) for first in earlier):
                    Builder(block.ops, op.location).add(Barrier())
                    earlier = []
                earlier = [*earlier, _Earlier(op)]
            elif isinstance(op, For | While):
                within = list(op.body.walk())
                self.varying[op] = {*op.body.args, *(value for inner in within for value in inner.results)}
                self.varying[op].update(arg for inner in within for body in inner.blocks for arg in body.args)
                previous = [_Earlier(a, op) for a in within if isinstance(a, Access) and _is_to_written_tensor(a)]
                last = [first for first in self.run(op.body, earlier + previous) if first.loop is not op]
                earlier = list(dict.fromkeys(earlier + last))
            elif op.blocks:
                earlier = list(dict.fromkeys(first for inner in op.blocks for first in self.run(inner, earlier)))
            block.ops.append(op)
        return earlier

    def conflict(self, first: _Earlier, second: Access) -> bool:
        one = first.access
        if one.tensor is not second.tensor or Effect.WRITES not in one.effects | second.effects:
            return False
        if isinstance(one, Atomic) and isinstance(second, Atomic) and one.kind == second.kind:
            commute = one.kind in ("add", "max", "min") and not self.users[one.result] and not self.users[second.result]
            if commute:
                return False
        return not any(self.apart(first, second, axis) for axis in range(len(second.starts)))

    def apart(self, first: _Earlier, second: Access, axis: int) -> bool:
        """Whether the two touch different indices on one axis of their tensor."""
        starts = first.access.starts[axis], second.starts[axis]
        if any(start.shape for start in starts):
            return False
        one, two = map(self.facts.affine, starts)
        if one is None or two is None or dict(one.terms) != dict(two.terms):
            return False
        low, high = _extent(first.access, axis, one.constant)
        second_low, second_high = _extent(second, axis, two.constant)
        stride = 0
        if first.loop:
            terms = dict(one.terms)
            stride = terms.pop(first.loop.body.args[0], 0) if isinstance(first.loop, For) else 0
            if not self.varying[first.loop].isdisjoint(terms):
                return False
        return (stride >= 0 and high - stride < second_low) or (stride <= 0 and second_high < low - stride)


def _extent(access: Access, axis: int, start: int) -> tuple[int, int]:
    run = access.runs[axis]
    reach = 0 if run is None else access.steps[axis] * (access.shape[run] - 1)
    return start + min(reach, 0), start + max(reach, 0)
