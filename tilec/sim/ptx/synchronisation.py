"""Barriers, mbarriers and fences."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tilec.sim.lanes import Lanes
from tilec.sim.numbers import PRED, U8, U32, U64
from tilec.sim.program import Registers, Step
from tilec.sim.ptx import memory
from tilec.sim.ptx.decoder import Builder, Decoder, handles, nothing
from tilec.sim.ptx.syntax import Address, Opcode, Operand, integer
from tilec.sim.ptx.warps import aligned
from tilec.sim.strands import Strand

Places = Callable[[Strand, Registers], np.ndarray]


def shared_places(decoder: Decoder, address: Address, space: str, size: int, align: int = 0) -> Places:
    where = memory.addresses(decoder, address, space)
    window = 0 if space else memory.WINDOWS["shared"] << memory.WINDOW_SHIFT
    return lambda strand, r: strand.wave.shared.locate(
        strand.lanes.blocks, where(strand.lanes, r) - window, size, align
    )


@handles("bar", "barrier")
def _barrier(opcode: Opcode) -> Builder:
    opcode.skip("cta", "aligned")
    kind = opcode.require("sync", "arrive", "red")
    how = opcode.require("popc", "and", "or") if kind == "red" else ""

    def build(decoder: Decoder, *operands: Operand) -> Step:
        name, count = (*(operands[1:-1] if how else operands), "0")[:2]
        names, counts, vote = decoder.reader(name, U32), decoder.reader(count, U32), None
        if how:
            vote, target = decoder.reader(operands[-1], PRED), decoder.target(operands[0])

        def run(strand: Strand, r: Registers) -> Any:
            wave, lanes = strand.wave, strand.lanes
            barriers = wave.barriers
            if fresh := barriers.yet_to_arrive(lanes):
                if wait := wave.converge(fresh):
                    wait.ready = wait.ready | (lanes.mask > fresh.mask) & ~barriers.held[wave.geometry.warp]
                    return wait
                barriers.arrive(fresh, names(r), counts(r), kind != "arrive", vote(r) if vote else None)
            if wait := barriers.wait(lanes):
                return wait
            if how:
                yes, no = barriers.tallies[wave.geometry.warp].T
                r[target] = yes.astype(U32) if how == "popc" else no == 0 if how == "and" else yes > 0

        return run

    return build


@handles("bar.warp.sync")
def _warp_barrier(opcode: Opcode) -> Builder:
    def build(decoder: Decoder, mask: str) -> Step:
        members = decoder.reader(mask, U32)

        def run(strand: Strand, r: Registers) -> Any:
            if wait := strand.wave.converge(strand.lanes, members=members(r)):
                return wait
            strand.wave.clocks.join_lanes(strand.lanes)

        return run

    return build


@handles("barrier.cluster.arrive", "barrier.cluster.wait")
def _cluster_barrier(opcode: Opcode) -> Builder:
    opcode.needs_hopper()
    together, releases = opcode.take("aligned"), opcode.take("release", "relaxed", "acquire") != "relaxed"

    def run(strand: Strand, r: Registers) -> Any:
        wave, lanes = strand.wave, strand.lanes
        if together and (wait := wave.converge(lanes)):
            return wait
        if opcode.name.endswith("wait"):
            return wave.cluster_barrier.wait(lanes)
        wave.cluster_barrier.arrive(lanes, releases)

    return lambda decoder: run


@handles("fence", "membar")
def _fence(opcode: Opcode) -> Builder:
    opcode.skip("sc", *memory.ORDERS)
    only_init, scope = opcode.take("mbarrier_init"), opcode.require(*memory.SCOPES, "gl")
    opcode.needs_hopper(scope == "cluster")
    wide = scope in ("gpu", "sys", "gl") and not only_init

    def run(strand: Strand, r: Registers) -> None:
        wave = strand.wave
        wave.fenced[strand.lanes.threads] = wave.history.now
        if wide:
            wave.memory.handoffs.fence(wave, strand.lanes)

    def build(decoder: Decoder) -> Step:
        decoder.program.uses_fences |= wide
        return run

    return build


@handles("fence.proxy.async")
def _proxy_fence(opcode: Opcode) -> Builder:
    opcode.needs_hopper()
    if opcode.take("global", *memory.SHARED) == "global":
        return nothing

    def run(strand: Strand, r: Registers) -> None:
        strand.wave.clocks.fence_proxy(strand.lanes)

    return lambda decoder: run


@handles("setmaxnreg")
def _set_registers(opcode: Opcode) -> Builder:
    opcode.needs_hopper()
    opcode.skip("sync", "aligned")
    grows = opcode.require("inc", "dec") == "inc"

    def build(decoder: Decoder, operand: str) -> Step:
        if (count := integer(operand)) not in range(24, 257, 8):
            raise ValueError(count)
        if decoder.program.thread_registers is None:  # the assembler ignores it too
            return nothing(decoder)
        return aligned(lambda strand, r: strand.wave.register_pool.resize(strand.lanes, count, grows), warps=4)

    return build


def _mbarrier(opcode: Opcode) -> Callable[[Decoder, Address], Places]:
    space = memory.take_space(opcode)
    opcode.skip("cta", "cluster")

    def places(decoder: Decoder, address: Address) -> Places:
        decoder.program.uses_engines = True
        return shared_places(decoder, address, space, 8)

    return places


@handles("mbarrier.init", "mbarrier.inval")
def _initialise(opcode: Opcode) -> Builder:
    locate = _mbarrier(opcode)

    def build(decoder: Decoder, address: Address, count: str = "0") -> Step:
        places, counts = locate(decoder, address), decoder.reader(count, U32)

        def run(strand: Strand, r: Registers) -> None:
            wave, lanes, where = strand.wave, strand.lanes, places(strand, r)
            if opcode.name == "mbarrier.init":
                wave.mbarriers.initialise(lanes.threads, where, lanes.take(counts(r)))
            else:
                wave.shared.store(lanes.threads, where, np.zeros((lanes.count, 8), U8))

        return run

    return build


@handles("mbarrier.arrive", "mbarrier.expect_tx")
def _arrive(opcode: Opcode) -> Builder:
    locate, arrives = _mbarrier(opcode), opcode.name == "mbarrier.arrive"
    expects, releases = not arrives or opcode.take("expect_tx"), opcode.take("release", "relaxed") != "relaxed"
    opcode.take("noComplete")
    opcode.needs_hopper(expects)

    def build(decoder: Decoder, *operands: Operand) -> Step:
        padded: list[Operand] = [*operands, "1"] if arrives else ["_", *operands]
        state, address, number = padded[:3]
        places = locate(decoder, address)
        counts = decoder.reader(str(int(arrives)) if expects else number, U32)
        expected, target = decoder.reader(number if expects else "0", U32), decoder.target(state)

        def run(strand: Strand, r: Registers) -> None:
            lanes: Lanes = strand.lanes
            given = places(strand, r), lanes.take(counts(r)), lanes.take(expected(r))
            phases = strand.wave.mbarriers.arrive(lanes, *given, releases)
            if state != "_":
                r[target] = lanes.spread(phases)

        return run

    return build


@handles("mbarrier.try_wait", "mbarrier.test_wait")
def _wait(opcode: Opcode) -> Builder:
    """Either blocks rather than fail, since its caller would only spin. A test fails once nothing else can run."""
    locate, polls = _mbarrier(opcode), opcode.name == "mbarrier.test_wait"
    dtype = U32 if opcode.take("parity") else U64
    opcode.take("acquire")
    opcode.needs_hopper(not polls)

    def build(decoder: Decoder, result: str, address: Address, phase: str, patience: str = "") -> Step:
        places, phases, target = locate(decoder, address), decoder.reader(phase, dtype), decoder.target(result)

        def run(strand: Strand, r: Registers) -> Any:
            lanes, impatient, strand.impatient = strand.lanes, strand.impatient, False
            wait = strand.wave.mbarriers.wait(lanes, places(strand, r), lanes.take(phases(r) & 1).astype(np.int64))
            if wait and not impatient:
                wait.may_give_up = polls
                return wait
            r[target] = np.bool_(not wait)

        return run

    return build


@handles("cp.async.mbarrier.arrive")
def _arrive_after_copies(opcode: Opcode) -> Builder:
    locate, counted = _mbarrier(opcode), opcode.take("noinc")

    def build(decoder: Decoder, address: Address) -> Step:
        places = locate(decoder, address)

        def run(strand: Strand, r: Registers) -> None:
            wave, lanes = strand.wave, strand.lanes
            for barrier, part in wave.mbarriers.each(lanes, places(strand, r)):
                barrier.pending += 0 if counted else part.stop - part.start
                wave.thread_copies.arrive_later(lanes.threads[part], barrier)

        return run

    return build
