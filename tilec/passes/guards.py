"""Uniform guards: masks that change nothing on most trips are skipped on those trips.

A run of pure ops that holds such masks is compiled twice, under one branch on "is any lane masked?". That is a scalar
question, because an affine comparison is decided at a corner of the tile.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from weakref import WeakKeyDictionary

from tilec.dtypes import DType, bool_
from tilec.ir import ops
from tilec.ir.builder import Builder
from tilec.ir.core import Block, Effect, Kernel, Op, Value
from tilec.ir.ops.elementwise import COMPARISONS
from tilec.ir.rewriting import clone, inputs, users
from tilec.ir.types import TileType
from tilec.passes.context import Context
from tilec.passes.facts import Affine, Facts
from tilec.passes.facts.analysis import OPPOSITES
from tilec.passes.simplify import tidy
from tilec.passes.simplify.algebra import literal
from tilec.passes.simplify.shapes import unbroadcast

SLACK_BYTES = 32  # a thread's, that may leave a branch beyond the fewest
FEWEST_REGISTERS = 8  # a smaller mask costs less than a branch
DEEPEST_CONDITION = 8
MOST_SUNK = 200
INDEX_OPS = (ops.Iota, ops.Broadcast, ops.Reshape, ops.Transpose, ops.Elementwise, ops.Convert)


@dataclass(frozen=True)
class Comparison:
    """A comparison of two scalars, each wrapped to `dtype`."""

    kind: str
    left: Affine
    right: Affine
    dtype: DType


@dataclass(frozen=True)
class Joint:
    """Kind "and" or "or" of several tests."""

    kind: str
    parts: tuple[Test, ...]


@dataclass(frozen=True)
class Flag:
    """That a bool scalar has a value."""

    scalar: Value
    wanted: bool


Test = Comparison | Joint | Flag


@dataclass(frozen=True)
class Mask:
    """If `idle` holds, the op gives `kept`."""

    kept: Value
    idle: Test


def guard_masks(kernel: Kernel, context: Context) -> None:
    """Runs after layouts and scheduling."""
    masks = _masks(Facts(kernel))
    if not masks:
        return
    for block in [block for op in kernel.body.walk() for block in op.blocks]:
        if any(op in masks for op in block.ops):
            _guard_block(block, masks, context)
    tidy(kernel, context)


_GUARDABLE: WeakKeyDictionary[Facts, dict[Op, bool]] = WeakKeyDictionary()


def guardable(op: Op, facts: Facts) -> bool:
    """Whether an op of the facts' kernel is a mask that will be guarded, or only feeds such masks."""
    if op not in _GUARDABLE.setdefault(facts, {}):
        masks, used_by = _masks(facts), users(facts.kernel.body)
        free: dict[Op, bool] = {op: False}
        for each in reversed(list(facts.kernel.body.walk())):
            free[each] = each in masks or (
                isinstance(each, INDEX_OPS)
                and bool(each.result.shape and used_by[each.result])
                and all(
                    masks[user].kept is not each.result if user in masks else free.get(user, False)
                    for user in used_by[each.result]
                )
            )
        _GUARDABLE[facts] = free
    return _GUARDABLE[facts][op]


def _registers(value: Value, warps: int = 0) -> int:
    """How many elements each thread holds."""
    return value.layout.count("reg") if value.layout else -(-math.prod(value.shape) // (32 * (warps or 4)))


def _masks(facts: Facts) -> dict[Op, Mask]:
    found: dict[Op, Mask] = {}
    for op in facts.kernel.body.walk():
        if isinstance(op, ops.Pad | ops.Elementwise) and _registers(op.result, facts.kernel.warps) >= FEWEST_REGISTERS:
            mask = _pad_mask(op, facts) if isinstance(op, ops.Pad) else _select_mask(op, facts)
            if mask and mask.kept.layout == op.result.layout:
                found[op] = mask
    return found


def _pad_mask(op: ops.Pad, facts: Facts) -> Mask | None:
    size = op.tile.shape[op.axis]
    if facts.range(op.live)[1] < size or facts.constant(op.live) is not None:
        return None
    return Mask(op.tile, Comparison("ge", Affine(0, {op.live: 1}), Affine(size), op.live.dtype))


def _select_mask(op: ops.Elementwise, facts: Facts) -> Mask | None:
    if op.kind != "select" or not unbroadcast(op.args[0]).shape:
        return None
    condition, if_true, if_false = op.args
    wanted = _likeness_to_filler(if_true) <= _likeness_to_filler(if_false)
    idle = _everywhere(condition, wanted, facts, DEEPEST_CONDITION)
    return Mask(if_true if wanted else if_false, idle) if idle else None


def _likeness_to_filler(value: Value) -> float:
    """Masked lanes get one value, and of two constants the further from zero."""
    return -1 if unbroadcast(value).shape else abs(literal(value) or 0)


def _everywhere(condition: Value, wanted: bool, facts: Facts, depth: int) -> Test | None:
    """A test that holds only if every element of a bool tile is as wanted, or None if there is no useful one."""
    while isinstance(condition.producer, ops.Broadcast | ops.Reshape | ops.Transpose | ops.Relayout):
        condition = condition.producer.tile
    match condition.producer:
        case _ if not condition.shape:
            return Flag(condition, wanted)
        case ops.Elementwise(kind="not", args=(inner,)) if depth:
            return _everywhere(inner, not wanted, facts, depth - 1)
        case ops.Elementwise(kind="and" | "or" as kind, args=args) if depth:
            tests = [_everywhere(arg, wanted, facts, depth - 1) for arg in args]
            return _joint("and" if (kind == "and") == wanted else "or", tests)
        case ops.Elementwise(kind=kind, args=(a, b)) if kind in COMPARISONS and a.dtype.is_integer:
            return _compared_everywhere(kind if wanted else OPPOSITES[kind], a, b, facts)
    return None


def _joint(kind: str, tests: Sequence[Test | None]) -> Test | None:
    parts = tuple(test for test in tests if test)
    return Joint(kind, parts) if parts and (kind == "or" or len(parts) == len(tests)) else None


def _compared_everywhere(kind: str, a: Value, b: Value, facts: Facts) -> Test | None:
    if kind in ("eq", "ne"):
        sides = [_compared_everywhere(side, a, b, facts) for side in ("lt", "gt")]
        return _joint("or", sides) if kind == "ne" else None
    if kind in ("gt", "ge"):
        kind, a, b = "lt" if kind == "gt" else "le", b, a
    left, right, dtype = facts.wrapped_affine(a), facts.wrapped_affine(b), a.dtype
    if left is None or right is None:
        return None
    corner = [size - 1 if x > y else 0 for size, x, y in zip(a.shape, left.steps, right.steps)]
    tests = [Comparison(kind, left.at(corner), right.at(corner), dtype)]
    for value, form in ((a, left), (b, right)):
        below, above = form.spread(value.shape)
        if facts.affine(value) is None and above > below:  # the corner speaks for the tile only if nothing wraps
            if above - below > dtype.max:
                return None
            tests.append(Comparison("le", form.origin + below, Affine(int(dtype.max) - (above - below)), dtype))
    is_exact = facts.affine(a) and facts.affine(b)
    if is_exact and facts.at_most(tests[0].right + (kind == "le"), tests[0].left):
        return None
    return _joint("and", tests)


def _fails(test: Test, builder: Builder) -> Value:
    """Computes the opposite of a test."""
    match test:
        case Flag(scalar, wanted):
            return builder.apply("not", scalar) if wanted else scalar
        case Comparison(kind, left, right, dtype):
            return builder.apply(OPPOSITES[kind], left.build(builder, dtype), right.build(builder, dtype))
    join = "or" if test.kind == "and" else "and"
    return reduce(lambda a, b: builder.apply(join, a, b), [_fails(part, builder) for part in test.parts])


def _is_tile(value: Value) -> bool:
    return not isinstance(value.type, TileType) or bool(value.shape)


def _may_join_run(op: Op) -> bool:
    """Pure work on tiles may, and so may scalar work that can move in front of it."""
    if op.effects != Effect.PURE or op.block_fields or isinstance(op, ops.Relayout | ops.Dot):
        return False
    return _is_tile(op.result) or not any(map(_is_tile, op.operands))


def _guard_block(block: Block, masks: dict[Op, Mask], context: Context) -> None:
    last_use = {value: position for position, op in enumerate(block.ops) for value in inputs(op)}
    last_use.update(dict.fromkeys(block.yields, len(block.ops)))
    old, block.ops, position = block.ops, [], 0
    while position < len(old):
        end = position + 1
        if old[position] in masks:
            end = _end_of_run(old, position, masks, last_use)
            run = old[position:end]
            block.ops += [op for op in run if not _is_tile(op.result)]
            run = [op for op in run if _is_tile(op.result)]
            lead = _lead_in(block, run, masks[old[position]].kept, old[end:])
            block.ops, run = [op for op in block.ops if op not in lead], lead + run
            leaving = [op.result for op in run if last_use.get(op.result, 0) >= end]
            _version(run, leaving, masks, Builder(block.ops, old[position].location))
            guarded = [op for op in run if op in masks]
            lines = sorted({op.location.line for op in guarded})
            text = f"{len(guarded)} mask{'s run' if len(guarded) > 1 else ' runs'} only where a lane is masked"
            context.note("guard", text, old[position].location, masks=len(guarded), lines=lines)
        else:
            block.ops.append(old[position])
        position = end


def _lead_in(block: Block, run: Sequence[Op], kept: Value, rest: Sequence[Op]) -> list[Op]:
    """The work just before a run that only makes its first masked tile. It can fill the gaps between exponentials."""
    if not any(isinstance(op, ops.Elementwise) and op.kind in ("exp", "exp2") for op in run):
        return []
    wanted, elsewhere = {kept}, {*block.yields, *(value for op in rest for value in inputs(op))}
    found: list[Op] = []
    for op in reversed(block.ops):
        if not (_may_join_run(op) or (isinstance(op, ops.Read) and op.result.shape[0] == 1)):
            break
        if op.result in wanted and op.result not in elsewhere and _is_tile(op.result):
            found.insert(0, op)
            wanted.update(op.operands)
        else:
            elsewhere.update(op.operands)
    return found


def _end_of_run(block_ops: Sequence[Op], first: int, masks: dict[Op, Mask], last_use: dict[Value, int]) -> int:
    """The last place after the run's last mask at which about the fewest registers leave it.

    What stays in the branch, such as a sum, can fill the gaps between its slow instructions.
    """
    best, fewest = first, math.inf
    held: dict[Value, float] = {}
    for position in range(first, len(block_ops)):
        op = block_ops[position]
        if not _may_join_run(op):
            break
        if _is_tile(op.result):
            held[op.result] = _registers(op.result) * (4 if op.result.dtype is bool_ else op.result.dtype.bytes)
        held = {value: size for value, size in held.items() if last_use.get(value, 0) > position}
        fewest = sum(held.values()) if op in masks else min(fewest, sum(held.values()))
        if sum(held.values()) <= fewest + SLACK_BYTES:
            best = position + 1
    return best


def _index_ops(tiles: Sequence[Value], run: Sequence[Op]) -> list[Op]:
    """The ops before a run that make these tiles from scalars alone, each after its operands."""
    found: dict[Op, None] = {}
    refused: set[Op | None] = {None, *run}

    def reach(value: Value, depth: int) -> bool:
        op = value.producer
        if not _is_tile(value) or op in found:
            return True
        if op not in refused and isinstance(op, INDEX_OPS) and depth < 32 and len(found) < MOST_SUNK:
            reached = [reach(operand, depth + 1) for operand in op.operands]
            if all(reached):
                found[op] = None
                return True
        refused.add(op)
        return False

    for tile in tiles:
        reach(tile, 0)
    return list(found)


def _version(run: Sequence[Op], leaving: Sequence[Value], masks: dict[Op, Mask], builder: Builder) -> None:
    """Builds the branch. Its results are the very values that left the run, so their users need not change."""
    tests = [masks[op].idle for op in run if op in masks]
    condition = _fails(Joint("and", tuple(test for i, test in enumerate(tests) if test not in tests[:i])), builder)
    plain: dict[Value, Value] = {}
    otherwise = Block()
    for op in run:
        if op in masks:
            plain[op.result] = plain.get(masks[op].kept, masks[op].kept)
        else:
            otherwise.ops.append(clone(op, plain))
    otherwise.yields = [plain[value] for value in leaving]
    masked: dict[Value, Value] = {}
    sunk = _index_ops([value for op in run for value in op.operands], run)
    then = Block([], [clone(op, masked) for op in (*sunk, *run)], [masked[value] for value in leaving])
    branch = builder.add(ops.If(condition, then, otherwise))
    branch.results = tuple(leaving)
    for value in leaving:
        value.producer = branch
