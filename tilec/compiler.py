"""The pipeline, from the front end's IR to code for a chip."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from tilec.backends.assembly import Assembly
from tilec.backends.nvidia.assembler import assemble
from tilec.backends.nvidia.kernel import emit_kernel
from tilec.errors import ArgumentError
from tilec.explanation import Explanation, Note
from tilec.ir.core import Kernel
from tilec.ir.ops import Dot
from tilec.ir.printer import print_kernel
from tilec.ir.rewriting import clone_kernel
from tilec.options import Options
from tilec.passes.context import Context, RoomError
from tilec.passes.epilogues import fetch_for_epilogues, sink_hoisted_loads
from tilec.passes.grid import map_grid
from tilec.passes.guards import guard_masks
from tilec.passes.instructions import pick_instructions
from tilec.passes.interiors import widen_interiors
from tilec.passes.layouts import assign_layouts
from tilec.passes.long_stores import lengthen_stores
from tilec.passes.lookahead import load_ahead, shadow_early_loads
from tilec.passes.mfma import pick_mfma
from tilec.passes.ordering import order_accesses
from tilec.passes.places import widen_accesses
from tilec.passes.prefetch import prefetch_copies
from tilec.passes.releases import release_early
from tilec.passes.rings import open_rings
from tilec.passes.roles import split_roles
from tilec.passes.schedule import schedule_loops
from tilec.passes.shared_memory import SharedMemoryError, blocks_that_fit, place_shared_memory
from tilec.passes.simplify import simplify
from tilec.passes.storage import lower_storage
from tilec.passes.teams import form_teams
from tilec.plan import LaunchPlan
from tilec.targets.fragments import GROUP_ROWS
from tilec.targets.target import Target


def _pick_instructions(kernel: Kernel, context: Context) -> None:
    (pick_mfma if context.target.matrix_unit == "mfma" else pick_instructions)(kernel, context)


PASSES: dict[str, Callable[[Kernel, Context], None]] = {
    "simplify": simplify,
    "storage": lower_storage,
    "order": order_accesses,
    "widen": widen_accesses,
    "instructions": _pick_instructions,
    "rings": open_rings,
    "interiors": widen_interiors,
    "grid": map_grid,
    "layouts": assign_layouts,
    "epilogues": fetch_for_epilogues,
    "lookahead": load_ahead,
    "schedule": schedule_loops,
    "releases": release_early,
    "shadows": shadow_early_loads,
    "guards": guard_masks,
    "roles": split_roles,
    "sinking": sink_hoisted_loads,
    "teams": form_teams,
    "shared": place_shared_memory,
    "stores": lengthen_stores,
    "prefetch": prefetch_copies,
}
FIRST_STAGE = "frontend"
_THIRD_BLOCK = 128  # registers of a thread, with which a processor holds three blocks of five warps


class _Stages(Mapping[str, str]):
    """The IR after each pass. Few ask for it, so it is made by compiling again."""

    def __init__(self, kernel: Kernel, context: Context, after: str) -> None:
        self._kernel, self._context, self._names = kernel, context, [after, *_passes_after(after)]

    @cached_property
    def _texts(self) -> dict[str, str]:
        kernel, context = clone_kernel(self._kernel), replace(self._context, notes=[])
        texts = {self._names[0]: print_kernel(kernel)}
        for name in self._names[1:]:
            PASSES[name](kernel, context)
            texts[name] = print_kernel(kernel)
        return texts

    def __getitem__(self, name: str) -> str:
        return self._texts[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


@dataclass
class Compiled:
    """One specialisation of a kernel, for one target."""

    kernel: Kernel
    target: Target
    asm: str
    plan: LaunchPlan
    stages: Mapping[str, str]
    notes: list[Note]
    module: str = ""  # for AMD, the LLVM IR behind `asm`

    @cached_property
    def assembly(self) -> Assembly:
        if self.target.vendor == "amd":
            from tilec.backends.amd import assembler

            return assembler.assemble(self.module, self.asm, self.target)
        return assemble(self.asm, self.target)

    @property
    def binary(self) -> bytes:
        return self.assembly.binary

    def explain(self) -> Explanation:
        return Explanation(self.kernel.name, self.target.name, self.notes)


def compile_kernel(kernel: Kernel, target: Target, options: Options, after: str | None = None) -> Compiled:
    """Compiles the IR of a stage. No pass backtracks: what does not fit is compiled again, more plainly."""
    after = after or FIRST_STAGE
    try:
        compiled = _compile_to_fit(kernel, Context(target, options), after)
    except RoomError as error:
        thin = any(isinstance(op, Dot) and min(op.sizes[:2]) < GROUP_ROWS for op in kernel.body.walk())
        if not thin or "instructions" not in _passes_after(after):
            raise
        if target.matrix_unit == "mma" and options.warps is None:
            note = Note("retry", f"with products padded for several warps, {error.cause}, so one warp does them")
            with suppress(RoomError):  # the first error is the one about the user's own choices
                return _compile_to_fit(kernel, Context(target, replace(options, warps=1), [note]), after)
        if target.matrix_unit != "wgmma":
            raise
        note = Note("retry", f"with products padded for wgmma, {error.cause}, so they use mma.sync")
        return _compile_to_fit(kernel, Context(target, options, [note], warp_products=True), after)
    reordered = [note.details for note in compiled.notes if note.details.get("reordered")]
    leaner = any(loop["fewest_registers"] < loop["tile_registers"] for loop in reordered if loop["kind"] == "solved")
    if leaner and options.tie is None and (trouble := _trouble(compiled)):
        note = Note("retry", f"with the best solved schedule {trouble}, so the loops take one with fewer registers")
        frugal = _compile_to_fit(kernel, Context(target, options, [note], frugal=True), after)
        compiled = min(compiled, frugal, key=_loss)
    if reordered and options.schedule is None and (trouble := _trouble(compiled)):
        text = f"with the solved schedule {trouble}, so the loops keep their source order"
        note = Note("retry", text, details={"unscheduled": True})
        plain = _compile(kernel, Context(target, replace(options, schedule="source"), [note]), after)
        if _loss(plain) < _loss(compiled):
            return plain
    if options.stages and _registers_keep_a_third_block_out(compiled):
        note = Note("retry", f"shared memory has room for three blocks, so each thread gets {_THIRD_BLOCK} registers")
        capped = _compile_to_fit(kernel, Context(target, options, [note], resident=3), after)
        if not _trouble(capped):
            return capped
    return compiled


def _registers_keep_a_third_block_out(compiled: Compiled) -> bool:
    """For one group with its producer, which only other blocks' warps keep from idling."""
    plan, target = compiled.plan, compiled.target
    roomy = target.copy_engine and plan.threads == 5 * target.lanes and blocks_that_fit(plan.shared_bytes, target) >= 3
    return roomy and _THIRD_BLOCK < compiled.assembly.registers <= 1.25 * _THIRD_BLOCK


def _compile_to_fit(kernel: Kernel, context: Context, after: str) -> Compiled:
    try:
        return _compile(kernel, replace(context, notes=[*context.notes]), after)
    except SharedMemoryError as error:
        pinned = (context.options.stages and context.target.loads_to_shared) or (context.options.cluster or 1) > 1
        if pinned or "rings" not in _passes_after(after):
            raise
        note = Note("retry", f"with loads running ahead, {error.cause}, so none does")
        return _compile(kernel, replace(context, notes=[*context.notes, note], prefetch=False), after)


def _passes_after(stage: str) -> list[str]:
    stages = [FIRST_STAGE, *PASSES]
    if stage not in stages:
        raise ArgumentError(f"unknown stage {stage!r}: the stages are {', '.join(stages)}")
    return stages[stages.index(stage) + 1 :]


def _compile(source: Kernel, context: Context, after: str) -> Compiled:
    kernel = clone_kernel(source)
    for name in _passes_after(after):
        PASSES[name](kernel, context)
    asm, plan, module = _emit(kernel, context.target)
    return Compiled(kernel, context.target, asm, plan, _Stages(source, context, after), context.notes, module)


def _emit(kernel: Kernel, target: Target) -> tuple[str, LaunchPlan, str]:
    if target.vendor != "amd":
        return *emit_kernel(kernel, target), ""
    from tilec.backends.amd.assembler import generate
    from tilec.backends.amd.kernel import emit_module

    module, plan = emit_module(kernel, target)
    return generate(module, target), plan, module


COLD_SPILL = 64  # bytes; this few are addresses kept across the main loop, not tiles within it


def _loss(compiled: Compiled) -> tuple[bool, int]:
    serialised = any("serialized" in line for line in compiled.assembly.warnings)
    return serialised, compiled.assembly.spill_bytes if compiled.assembly.spill_bytes > COLD_SPILL else 0


def _trouble(compiled: Compiled) -> str | None:
    serialised, spilled = _loss(compiled)
    return "ptxas serialises the products" if serialised else f"ptxas spills {spilled} bytes" if spilled else None
