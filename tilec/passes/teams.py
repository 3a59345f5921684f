"""Ping-pong: two warp groups take a block's programs in turn. One's epilogue runs under the other's products."""

from __future__ import annotations

from collections.abc import Iterable

from tilec.ir.builder import Builder
from tilec.ir.core import Block, Effect, Kernel, Op, Value
from tilec.ir.ops import Alternate, Atomic, Barrier, For, GetEnter, GetExit, If, Issue, Roles, Stage, Turn
from tilec.ir.rewriting import clone_block
from tilec.passes.context import Context
from tilec.passes.roles import launch_of, remove_ops
from tilec.passes.scratch import scratch_bytes
from tilec.passes.simplify import tidy
from tilec.targets.fragments import GROUP_WARPS

TEAMS = 2
_LARGE = 128  # accumulators a thread. With fewer, two blocks fit a processor, and overlap by themselves


def teams_of(kernel: Kernel) -> int:
    return TEAMS if any(isinstance(op, Alternate) for op in kernel.body.walk()) else 1


def takes_turns(kernel: Kernel, accumulators: Iterable[Value]) -> bool:
    """Whether one warp group holds so much that a second should take every other program."""
    large = any(value.layout and value.layout.count("reg") >= _LARGE for value in accumulators)
    return large and kernel.warps == GROUP_WARPS


def form_teams(kernel: Kernel, context: Context) -> None:
    launch = launch_of(kernel)
    roles = next((op for op in launch.body.ops if isinstance(op, Roles)), None)
    loops = [op for op in roles.consumer.ops if isinstance(op, For) and _enters(op)] if roles else []
    if not launch.persistent or len(loops) != 1 or not _suits(kernel, loops[0].body):
        return
    loop = loops[0]
    trip, own, build = loop.body.args[0], Block(ops=loop.body.ops), Builder([], loop.location)
    other = clone_block(own, {})
    remove_ops(other, lambda op: not isinstance(op, GetEnter | GetExit) and bool(op.effects & ~Effect.READS))
    # A group waits on no slot until the other has entered all of its own, since a wait tells only two phases apart.
    own.ops.insert(0, _turn_if(build.apply("gt", trip, 0), "take", loop))
    _give_after_entries(own, build.apply("lt", build.apply("add", trip, 1), loop.count), loop)
    build.add(Alternate(trip, own, other))
    loop.body.ops = build.ops
    context.note("roles", "two consumer groups take the programs in turn", launch.location, teams=TEAMS)
    tidy(kernel, context)


def _enters(op: Op) -> bool:
    return any(isinstance(inner, GetEnter) for inner in Block(ops=[op]).walk())


def _suits(kernel: Kernel, program: Block) -> bool:
    """Each group must do without the barrier and the memory that the block has only one of."""
    ops = list(program.walk())
    products = [op for op in ops if isinstance(op, Issue)]
    borrows = any(isinstance(op, GetExit) and op.borrowed for op in ops)
    large = takes_turns(kernel, [op.result for op in products])
    alone = not any(isinstance(op, Stage | Barrier | Atomic | Turn) or scratch_bytes(op) for op in ops)
    return large and alone and not borrows and not any(op.a.layout for op in products)


def _turn_if(condition: Value, kind: str, loop: For) -> If:
    turn = Turn(kind)
    branch = If(condition, Block(ops=[turn]), Block())
    turn.location = branch.location = loop.location
    return branch


def _give_after_entries(block: Block, condition: Value, loop: For) -> None:
    """Once on every path, and before the wait for the last products, so that the tensor core does not drain."""
    last = max((at for at, op in enumerate(block.ops) if _enters(op)), default=-1)
    if last >= 0 and isinstance(block.ops[last], If):
        for side in block.ops[last].blocks:
            _give_after_entries(side, condition, loop)
    else:
        block.ops.insert(last + 1, _turn_if(condition, "give", loop))
