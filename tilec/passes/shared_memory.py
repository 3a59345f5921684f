"""Places everything in shared memory, and spends what is spare on deeper rings and staged stores."""

from __future__ import annotations

from collections.abc import Sequence

from tilec.errors import CompileError
from tilec.ir.core import Block, Kernel, Op, Value
from tilec.ir.ops import Atomic, Copy, For, GetEnter, Issue, PutEnter, Ring, Stage, Wait, While
from tilec.ir.types import SharedType
from tilec.passes.context import Context, RoomError
from tilec.passes.dependence import carried
from tilec.passes.places import tensor_op
from tilec.passes.prefetch import fills_ahead
from tilec.passes.roles import launch_of
from tilec.passes.scratch import scratch_bytes
from tilec.passes.staging import CHUNK_BYTES, engine_stores
from tilec.passes.teams import teams_of
from tilec.targets.fragments import GROUP_ROWS, GROUP_WARPS, round_up
from tilec.targets.target import Target

ALIGNMENT = 1024  # of a swizzle pattern
BARRIER_BYTES = 8
_VECTOR_ALIGNMENT = 128  # of what the copy engine writes with no swizzle
_DEEPEST = 8
_STREAM_BYTES = 80 * 1024
_RESERVED = 1024  # by the driver, for each block


class SharedMemoryError(RoomError):
    """It is shared memory that they do not fit."""


def field_offsets(ring: Ring) -> list[int]:
    return offsets_in_slot([field for field in ring.type.fields if not field.is_vector])


def offsets_in_slot(fields: Sequence[SharedType]) -> list[int]:
    """Where each field starts, then the slot's size."""
    offsets, end = [], 0
    for field in fields:
        offsets.append(round_up(end, ALIGNMENT))
        end = offsets[-1] + field.bytes
    return [*offsets, round_up(end, ALIGNMENT)]


def vector_offsets(ring: Ring) -> list[int]:
    """The same for a slot's vectors, which are its last fields. They lie apart, so that they need less padding."""
    offsets, end = [], 0
    for field in (field for field in ring.type.fields if field.is_vector):
        offsets.append(round_up(end, _VECTOR_ALIGNMENT if field.shape != (1, 1) else field.bytes))
        end = offsets[-1] + field.bytes
    return [*offsets, round_up(end, _VECTOR_ALIGNMENT)]


def slot_bytes(ring: Ring) -> int:
    return field_offsets(ring)[-1] + vector_offsets(ring)[-1]


def spare_bytes(kernel: Kernel, target: Target) -> int:
    """What is left with the rings at their present depths."""
    rings = _rings(kernel)
    if target.vendor == "amd":
        fixed = _place_scratch_among_stages(kernel)[1]
    else:
        fixed = _place_stages(kernel)[1] + _scratch(kernel) + _barrier_bytes(rings)
    return target.shared_bytes - fixed - sum(ring.depth * slot_bytes(ring) for ring in rings)


def blocks_that_fit(shared_bytes: int, target: Target) -> int:
    return (target.shared_bytes + _RESERVED) // (shared_bytes + _RESERVED)


def place_shared_memory(kernel: Kernel, context: Context) -> None:
    launch, rings, pinned = launch_of(kernel), _rings(kernel), context.options.stages
    looped = _looped(launch.body, -int(launch.persistent))
    if not context.target.copy_engine:
        ahead = {ring for loop in launch.body.walk() if isinstance(loop, For) for ring in fills_ahead(loop)}
        looped = [ring for ring in looped if ring.result in ahead]
    for ring in looped if pinned else ():
        ring.depth = max(ring.depth, pinned or 0)
    spare = spare_bytes(kernel, context.target)
    if spare < 0:
        raise _overflow(kernel, -spare, context)
    stores = engine_stores(kernel, context.target)
    others = [ring for ring in rings if ring not in looped and launch.persistent and context.target.copy_engine]
    staging = _spend(kernel, spare, [] if pinned else looped, others, bool(stores), context.target)

    offsets, top = _place_stages(kernel)
    for stage, offset in offsets.items():
        stage.offset = offset
    if compact := context.target.vendor == "amd":  # LDS is scarce, and has no barriers in it
        launch.scratch, top = _place_scratch_among_stages(kernel)
    for ring in rings:
        ring.offset, top = top, top + ring.depth * field_offsets(ring)[-1]
    for store in stores if staging else ():
        store.offset, store.staging = top, staging
        how = "is added to" if isinstance(store, Atomic) else "goes"
        context.note("store", f"{tensor_op(store).name} {how} by TMA, staged by each warp", store.location)
    if not compact:
        top += staging
        for ring in rings:
            ring.vectors, top = top, top + ring.depth * vector_offsets(ring)[-1]
        launch.scratch, top = top, top + _scratch(kernel)
        for ring in rings:
            ring.barriers, top = top, top + 2 * BARRIER_BYTES * ring.depth
    launch.shared_bytes, launch.resident = top, context.resident
    _explain(kernel, context)


def _spend(kernel: Kernel, spare: int, looped: list[Ring], others: list[Ring], stores: bool, target: Target) -> int:
    """Deepens rings, and gives the bytes for staging stores, in the order in which they pay."""

    def deepen(rings: list[Ring], depth: int, keep: int = 0) -> None:
        nonlocal spare
        for level in range(2, depth + 1):
            shallow = [ring for ring in rings if ring.depth < level]
            cost = sum(slot_bytes(ring) for ring in shallow)
            if cost > spare - keep:
                break
            spare -= cost
            for ring in shallow:
                ring.depth += 1

    deepen(looped, 3 if len(looped) == 1 else 2)
    warps = kernel.warps * teams_of(kernel)
    buffer = warps * CHUNK_BYTES
    staging = min(spare // buffer, 2) * buffer if stores else 0
    spare -= staging
    # One group leaves registers for a second block, which hides this one's epilogue.
    half = (target.shared_bytes + _RESERVED) // 2
    keep = half if warps <= GROUP_WARPS and spare >= half else 0
    deepen(others, 2, keep)  # so that the next program's first loads need not wait for this one
    if target.vendor != "amd" or len(looped) == 1:  # only the ping-pong has trips short enough to need more
        deepen(looped, _deepest(kernel, looped) if target.copy_engine else 4, keep)
    return staging + min(spare - keep, 2 * buffer) // buffer * buffer if staging else 0


def _deepest(kernel: Kernel, looped: list[Ring]) -> int:
    """A stream of narrow weights needs only so much in flight. More leaves no cache for its scales."""
    if not any(isinstance(op, Issue) and op.slice_steps and op.sizes[1] <= GROUP_ROWS for op in kernel.body.walk()):
        return _DEEPEST
    return min(max(-(-_STREAM_BYTES // max(sum(field_offsets(ring)[-1] for ring in looped), 1)), 3), _DEEPEST)


def _rings(kernel: Kernel) -> list[Ring]:
    return [op for op in kernel.body.ops if isinstance(op, Ring)]


def _looped(block: Block, depth: int) -> list[Ring]:
    """The rings that are entered within a loop of a program."""
    found = []
    for op in block.ops:
        if isinstance(op, GetEnter) and depth > 0 and isinstance(op.ring.producer, Ring):
            found.append(op.ring.producer)
        for inner in op.blocks:
            found += _looped(inner, depth + isinstance(op, For | While))
    return list(dict.fromkeys(found))


def _barrier_bytes(rings: list[Ring]) -> int:
    return sum(2 * BARRIER_BYTES * max(ring.depth, _DEEPEST) for ring in rings)


def _scratch(kernel: Kernel) -> int:
    return round_up(max(map(_scratch_of, kernel.body.walk()), default=0), 16)


def _scratch_of(op: Op) -> int:
    """A scalar atomic's result reaches the other warps through it too."""
    return 8 if isinstance(op, Atomic) and not op.shape else scratch_bytes(op)


def _place_scratch_among_stages(kernel: Kernel) -> tuple[int, int]:
    """Its offset, above only those tiles that are live when it is used; then the end of them all."""
    (offsets, top), lives = _place_stages(kernel), _lives(kernel)
    uses = [at for at, op in enumerate(kernel.body.walk()) if _scratch_of(op)]
    below = [stage for stage, (first, last) in lives.items() if any(first <= at <= last for at in uses)]
    offset = max((offsets[stage] + round_up(stage.type.bytes, ALIGNMENT) for stage in below), default=0)
    return offset, max(top, round_up(offset + _scratch(kernel), ALIGNMENT))


def _place_stages(kernel: Kernel) -> tuple[dict[Stage, int], int]:
    """Staged tiles share memory when their lives do not overlap: each starts with a barrier."""
    offsets: dict[Stage, int] = {}
    lives = _lives(kernel)
    for stage, (first, _) in lives.items():
        offset = 0
        for other in sorted((other for other in offsets if lives[other][1] >= first), key=offsets.__getitem__):
            if offset + stage.type.bytes > offsets[other]:
                offset = max(offset, offsets[other] + round_up(other.type.bytes, ALIGNMENT))
        offsets[stage] = offset
    return offsets, max((at + round_up(stage.type.bytes, ALIGNMENT) for stage, at in offsets.items()), default=0)


def _lives(kernel: Kernel) -> dict[Stage, tuple[int, int]]:
    """The first and last op, in the order of the text, at which each staged tile may be written or read."""
    ops = list(kernel.body.walk())
    if not any(isinstance(op, Stage) for op in ops):
        return {}
    position = {op: at for at, op in enumerate(ops)}
    loops = [(position[op], position[op] + sum(1 for _ in op.body.walk())) for op in ops if isinstance(op, For | While)]
    last: dict[Value, int] = {}
    retired = len(ops)
    for at, op in reversed(list(enumerate(ops))):
        retired = at if isinstance(op, Wait) and op.in_flight == 0 else retired
        for value in op.operands:
            last[value] = max(last.get(value, 0), retired if isinstance(op, Issue) else at)
    carries = any(isinstance(value.producer, Stage) for op in ops for values in carried(op) for value in values)
    lives = {}
    for stage in (op for op in ops if isinstance(op, Stage)):
        first, end = position[stage], last.get(stage.result, position[stage])
        # A reader in a later loop runs on every trip of it. One that retires after its own loop is still
        # reading when the next trip begins.
        crossed = [(top, bottom) for top, bottom in loops if first < top <= end or top < first <= bottom < end]
        first, end = min([first, *(top for top, _ in crossed)]), max([end, *(bottom for _, bottom in crossed)])
        lives[stage] = (0, len(ops)) if carries else (first, end)
    return dict(sorted(lives.items(), key=lambda item: item[1][0]))


def _overflow(kernel: Kernel, excess: int, context: Context) -> CompileError:
    def size(op: Op) -> int:
        if isinstance(op, Ring):
            return op.depth * slot_bytes(op)
        return op.type.bytes if isinstance(op, Stage) else scratch_bytes(op)

    largest = max(kernel.body.walk(), key=size)
    limit = context.target.shared_bytes
    cause = f"shared memory is {-(-excess // 1024)} KiB over the {limit // 1024} KiB of {context.target.name}"
    pinned = context.options.stages
    hint = f"Use smaller tiles, or fewer than stages={pinned}." if pinned and pinned > 1 else "Use smaller tiles."
    return SharedMemoryError(cause, largest.location, hint)


def _explain(kernel: Kernel, context: Context) -> None:
    for op in kernel.body.walk():
        if isinstance(op, Copy) and isinstance(put := op.field.producer, PutEnter):
            ring = put.ring.producer
            assert isinstance(ring, Ring)
            by_lanes = "loads straight to LDS" if context.target.vendor == "amd" else "cp.async"
            engine, field = "TMA" if op.engine == "tma" else by_lanes, op.field_type
            slots = f"{ring.depth} slot{'s' * (ring.depth > 1)} of {field.bytes} bytes, swizzled by {field.width}"
            slots = f"{field.bytes} bytes of a slot that it borrows from the loop" if put.borrowed else slots
            context.note("load", f"{tensor_op(op).name} comes by {engine} into {slots}", op.location, stages=ring.depth)
    total = launch_of(kernel).shared_bytes
    context.note("shared memory", f"{total} of {context.target.shared_bytes} bytes", bytes=total)
