"""Branches, waits, barriers, traps and the mode register."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from tilec.sim.amdgcn.instruction import Instruction, Run, handles
from tilec.sim.amdgcn.registers import CLAMPS, EXEC, LANES, SCC, VCC, read_pair, uniform
from tilec.sim.amdgcn.wavefronts import Wavefronts
from tilec.sim.numbers import U32, U64
from tilec.sim.program import Fault, Registers, Trap
from tilec.sim.strands import EXIT, Fork, Wait

WATCHED_LAP = 32  # one backward jump in this many is compared with the next, to find a loop that cannot end


@handles(r"s_(?:nop|setprio|sleep|icache_inv|dcache_inv)|v_nop(?:_e32)?")
def _timing(instruction: Instruction) -> Run:
    return lambda strand, r: None


@handles(r"s_branch|s_cbranch_(scc|vcc|exec)(0|1|z|nz)")
def _branch(instruction: Instruction, tested: str, sense: str) -> Run:
    (label,) = instruction.operands
    if label not in instruction.symbols:
        raise Fault(f"there is no label `{label}`")
    site, if_set, slot = instruction.symbols[label], sense in ("1", "nz"), VCC if tested == "vcc" else EXEC
    if tested == "vcc":
        instruction.slots("vcc")

    def run(strand: Wavefronts, r: Registers) -> Any:
        if tested:
            flags = r[SCC] if tested == "scc" else read_pair(r, slot) != 0
            if flags.size == 1:
                if flags.item() != if_set:
                    return None
            else:
                taken = (flags if if_set else ~flags) & strand.present
                if not (count := np.count_nonzero(taken)):
                    return None
                if count < strand.count:
                    return Fork(strand.wave.geometry.subset(strand.lanes.mask & taken.repeat(LANES)), site)
        return site if site > strand.wave.site else _spin(strand, r) or site

    return run


def _spin(strand: Wavefronts, r: Registers) -> Wait | None:
    """Wavefronts that come round a loop with nothing changed are waiting for somebody else."""
    wave, last = strand.wave, strand.last_lap
    strand.laps += 1
    if strand.laps % WATCHED_LAP == 0:
        strand.last_lap = wave.site, wave.progress, r.copy()
    elif last and last[0] == wave.site:
        strand.last_lap = None
        changed = (slot for slot in wave.program.lasting if r[slot] is not last[2][slot] and slot != SCC)
        if last[1] == wave.progress and not any(
            ((r[slot].view(U32) != last[2][slot].view(U32)) & strand.present).any() for slot in changed
        ):
            return Wait(np.zeros_like(strand.lanes.mask), lambda _: "memory to change, in a loop that changes nothing")
    return None


@handles("s_getpc_b64")
def _get_counter(instruction: Instruction) -> Run:
    write, zero = instruction.writer(instruction.operands[0], U64), uniform(0, U64)
    return lambda strand, r: write(strand, r, zero)


@handles("s_setpc_b64")
def _long_branch(instruction: Instruction) -> Run:
    site = instruction.reader(instruction.operands[0], U64)
    return lambda strand, r: int(site(r).item())


@handles("s_waitcnt")
def _wait(instruction: Instruction) -> Run:
    instruction.modifiers.clear()
    counts = {name: int(count) for name, count in re.findall(r"(\w+)\((\d+)\)", instruction.rest)}
    limits = {"vmcnt": 63, "lgkmcnt": 15, "expcnt": 7}  # what a counter that is not named is encoded as
    if not counts or any(count > limits.get(name, -1) for name, count in counts.items()):
        raise instruction.unknown()
    vmcnt, lgkmcnt = (counts.get(name, limits[name]) for name in ("vmcnt", "lgkmcnt"))
    return lambda strand, r: strand.wait_for(vmcnt, lgkmcnt)


@handles("s_barrier")
def _barrier(instruction: Instruction) -> Run:
    def run(strand: Wavefronts, r: Registers) -> Wait | None:
        lds, present = strand.lds, strand.present[:, 0]
        if (arriving := present & ~lds.inside).any():
            strand.publish(arriving)
            lds.held |= arriving
            lds.inside |= arriving
            lds.open_barriers()
        if (lds.held & present).any():
            return Wait(strand.lanes.mask & ~lds.held.repeat(LANES), lds.explain)
        lds.inside &= ~present
        return None

    return run


@handles("s_endpgm")
def _end(instruction: Instruction) -> Run:
    def run(strand: Wavefronts, r: Registers) -> Any:
        """A wavefront that ends waits for its memory operations, and later barriers do not wait for it."""
        wave = strand.wave
        strand.lds.finished[:, strand.present[:, 0]] = wave.history.now
        wave.alive = wave.alive & ~strand.lanes.mask
        strand.lds.open_barriers()
        return EXIT

    return run


@handles("s_trap")
def _trap(instruction: Instruction) -> Run:
    def run(strand: Wavefronts, r: Registers) -> None:
        lanes = strand.active if strand.active.count else strand.lanes
        raise Trap(f"a check failed in {strand.wave.name(lanes.threads[0])}")

    return run


@handles(r"s_setreg(?:_imm32)?_b32")
def _set_mode(instruction: Instruction) -> Run:
    """Only FP16_OVFL, which makes `f16` and FP8 results saturate."""
    if instruction.operands[:3] != ["hwreg(HW_REG_MODE", "23", "1)"]:
        raise instruction.unknown()
    value = instruction.reader(instruction.operands[3], U32)

    def run(strand: Wavefronts, r: Registers) -> None:
        r[CLAMPS] = value(r) & 1

    return run
