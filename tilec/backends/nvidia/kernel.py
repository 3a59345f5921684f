"""Emits a whole kernel as PTX: its parameters, the start and end of a block, and the warps' roles."""

from __future__ import annotations

from functools import cache

import tilec.backends.decoding
import tilec.backends.lanes
import tilec.backends.nvidia.loops
import tilec.backends.nvidia.wgmma  # noqa: F401
from tilec.backends.emitter import Reg
from tilec.backends.nvidia import copies, rings, stores
from tilec.backends.nvidia.emitter import PtxEmitter, entry_name
from tilec.backends.nvidia.frame import PtxFrame, lowers_to_ptx
from tilec.ir import ops
from tilec.ir.core import Block, Kernel, Value
from tilec.ir.host import host_expression
from tilec.ir.rewriting import users
from tilec.passes.facts import Facts
from tilec.passes.roles import launch_of
from tilec.passes.teams import teams_of
from tilec.plan import Expr, LaunchPlan, TensorMap
from tilec.targets.fragments import GROUP_WARPS, round_up
from tilec.targets.target import Target

_ONE_WARP_COPIES = 4096  # bytes in a field; more producers would take the registers of a second block


def emit_kernel(kernel: Kernel, target: Target) -> tuple[str, LaunchPlan]:
    emit, launch, everything = PtxEmitter(target, kernel.warps), launch_of(kernel), list(kernel.body.walk())
    parameters: list[Expr | TensorMap] = []

    @cache
    def declare(parameter: Expr | TensorMap) -> Reg:
        parameters.append(parameter)
        return emit.parameter(parameter.dtype) if isinstance(parameter, Expr) else emit.tensor_map()

    frame = PtxFrame(
        emit, kernel.warps, launch.scratch, declare, facts=Facts(kernel), users=users(kernel.body), tensor_map=declare
    )
    frame.cluster, frame.teams = launch.cluster, teams_of(kernel)
    frame.async_readers = any(isinstance(op, ops.Issue) for op in everything)
    by_lanes = [op for op in everything if isinstance(op, ops.Copy) and op.engine == "lanes"]
    frame.by_lanes = _rings_of(by_lanes)
    frame.tiles_by_lanes = _rings_of([op for op in by_lanes if not op.field_type.is_vector])
    frame.later_boxes = copies.later_boxes(kernel.body)
    threads, directives = frame.consumers * emit.lanes, []
    if any(isinstance(op, ops.Roles) for op in everything):
        frame.producers = GROUP_WARPS if any(op.field_type.bytes > _ONE_WARP_COPIES for op in by_lanes) else 1
        threads += (GROUP_WARPS if _trades_registers(frame) else frame.producers) * emit.lanes
        directives.append(f".minnctapersm {launch.resident}")
    if launch.cluster > 1:
        directives += [".explicitcluster", f".reqnctapercluster {launch.cluster}, 1, 1"]
    # Barriers are set up under the last kernel's tail, unless the grid's size must first be loaded.
    set_up = Block(ops=[op for op in kernel.body.ops if op is not launch])
    if not frame.producers or any(isinstance(op, ops.Access | ops.Print | ops.Check) for op in set_up.walk()):
        emit.await_last_kernel()
    if not frame.producers:
        emit.admit_next_kernel()
    frame.run(kernel.body)
    clusters = host_expression(launch.clusters) if launch.clusters else None
    plan = LaunchPlan(
        entry_name(kernel.name),
        tuple(parameters),
        threads,
        launch.shared_bytes,
        launch.cluster,
        clusters,
        launch.persistent,
        overlaps=emit.is_hopper,
    )
    return emit.module(kernel.name, threads, directives), plan


@lowers_to_ptx(ops.Launch)
def _launch(frame: PtxFrame, op: ops.Launch) -> None:
    emit = frame.emit
    index, count = (emit.apply("udiv", emit.special(name), op.cluster) for name in ("%ctaid.x", "%nctaid.x"))
    for arg, value in zip(op.body.args, (index, count, frame.rank()), strict=True):
        frame[arg] = [value]
    frame.apart = frame.scalar(op.apart) if op.apart else None
    if frame.producers:
        frame.run(op.body)
    else:
        _compute(frame, op.body)


def _rings_of(fills: list[ops.Copy]) -> frozenset[Value]:
    return frozenset(put.ring for op in fills if isinstance(put := op.field.producer, ops.PutEnter))


def _trades_registers(frame: PtxFrame) -> bool:
    """With one consumer group, every thread can have all the registers that it can name."""
    return frame.consumers > GROUP_WARPS and frame.consumers % GROUP_WARPS == 0 and frame.consumers <= 4 * GROUP_WARPS


def _register_split(frame: PtxFrame, op: ops.Roles) -> tuple[int, int]:
    """For a producer's thread and a consumer's. A loop with one product leaves room for a producer with more."""
    groups = frame.consumers // GROUP_WARPS
    pool = frame.emit.target.registers // ((groups + 1) * GROUP_WARPS * frame.emit.lanes) // 8 * 8 * (groups + 1)
    hungry = any(isinstance(each, ops.Issue) and each.a.layout for each in op.consumer.walk())
    producer = 56 if frame.tiles_by_lanes else 24 if (hungry or groups > 2) and not frame.by_lanes else 40
    consumer = min((pool - producer) // groups // 8 * 8, 240)
    return max(producer, round_up(pool - groups * consumer - 7, 8)), consumer


@lowers_to_ptx(ops.Roles)
def _roles(frame: PtxFrame, op: ops.Roles) -> None:
    emit = frame.emit
    rings.initialise_barriers(frame, [rings.ring_op(ring) for ring, bracket in frame.cursors if bracket == "put"])
    _meet(frame)
    emit.await_last_kernel()

    def produce() -> None:
        frame.run(op.producer)
        emit.admit_next_kernel()
        if frame.by_lanes:
            emit.effect("cp.async.wait_all")

    def producer() -> None:
        if _trades_registers(frame):
            emit.effect("setmaxnreg.dec.sync.aligned.u32", _register_split(frame, op)[0])
        emit.branch(emit.apply("lt", emit.warp(), frame.consumers + frame.producers), produce)

    def consumer() -> None:
        if _trades_registers(frame):
            emit.effect("setmaxnreg.inc.sync.aligned.u32", _register_split(frame, op)[1])
        emit.in_team = frame.teams > 1
        _compute(frame, op.consumer)
        emit.in_team = False

    emit.branch(emit.apply("ge", emit.warp(), frame.consumers), producer, consumer)
    if frame.cluster > 1:
        _meet(frame)  # no block leaves while a peer can still signal it


def _meet(frame: PtxFrame) -> None:
    if frame.cluster > 1:
        frame.emit.effect("barrier.cluster.arrive.aligned")
        frame.emit.effect("barrier.cluster.wait.aligned")
    else:
        frame.emit.effect("bar.sync", 0)


def _compute(frame: PtxFrame, block: Block) -> None:
    """The last group hands the first its opening turn, and the first takes the one that is left over."""
    emit, everything = frame.emit, list(block.walk())
    turns = frame.teams == 1 and any(isinstance(op, ops.Turn) for op in everything)
    if turns:
        emit.branch(
            emit.apply("ge", emit.warp(), frame.warps - GROUP_WARPS), lambda: rings.turn(frame, ops.Turn("give"))
        )
    staged = [op for op in everything if isinstance(op, ops.Store | ops.Atomic) and op.staging]
    stores.start_stores(frame, staged)
    frame.run(block)
    if turns:
        emit.branch(emit.apply("lt", emit.warp(), GROUP_WARPS), lambda: rings.turn(frame, ops.Turn("take")))
    if staged:
        stores.finish_stores(frame)
