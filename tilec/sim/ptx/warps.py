"""Instructions that the lanes of a warp run together. None of them orders memory."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tilec.sim.lanes import Lanes
from tilec.sim.numbers import PRED, S32, U8, U16, U32
from tilec.sim.program import Fault, Registers, Step
from tilec.sim.ptx import memory
from tilec.sim.ptx.atomics import COMBINERS
from tilec.sim.ptx.decoder import Builder, Decoder, handles, words
from tilec.sim.ptx.syntax import Address, Opcode, Operand, Pair
from tilec.sim.ptx.types import DTYPES
from tilec.sim.strands import Strand
from tilec.sim.values import garbage

WARP = 32
LANES = np.arange(WARP, dtype=U32)


def aligned(step: Step, warps: int = 1) -> Step:
    """Runs a step once the whole warp, or warp group, is there."""

    def run(strand: Strand, registers: Registers) -> Any:
        lanes = strand.lanes
        if wait := strand.wave.converge(lanes, warps):
            return wait
        if not lanes.whole_warps or len(lanes.warps) % warps:
            raise Fault(f"this instruction needs all {warps * WARP} threads, and some have exited or were not launched")
        return step(strand, registers)

    return run


def _collective(decoder: Decoder, result: Operand, mask: str, compute: Callable[[Lanes, Registers, Any], Any]) -> Step:
    """`compute` gives a value for each result, once the lanes that `mask` names are there."""
    read_members = decoder.reader(mask, U32)
    targets = [decoder.target(word) for word in (result if isinstance(result, Pair) else [result])]

    def run(strand: Strand, r: Registers) -> Any:
        members = read_members(r)
        if wait := strand.wave.converge(strand.lanes, members=members):
            return wait
        for slot, value in zip(targets, compute(strand.lanes, r, members)):
            r[slot] = value

    return run


def _ballot(lanes: Lanes, votes: Any) -> np.ndarray:
    return np.packbits(lanes.mask & votes, bitorder="little").view(U32).repeat(WARP)


@handles("shfl.sync")
def _shuffle(opcode: Opcode) -> Builder:
    mode = opcode.require("up", "down", "bfly", "idx")

    def build(decoder: Decoder, result: Operand, value: str, index: str, bounds: str, mask: str) -> Step:
        a, b, c = decoder.reader(value, U32), decoder.reader(index, S32), decoder.reader(bounds, S32)
        checks = isinstance(result, Pair)

        def compute(lanes: Lanes, r: Registers, members: Any) -> tuple[Any, Any]:
            x, step, packed, lane = a(r), b(r) & 31, c(r), LANES.view(S32)
            step, packed = (each.reshape(-1, WARP) if each.ndim else int(each) for each in (step, packed))
            segment = packed >> 8 & 31
            limit = lane & segment | packed & 31 & ~segment
            if mode == "idx":
                source = lane & segment | step & ~segment
            else:
                source = lane ^ step if mode == "bfly" else lane - step if mode == "up" else lane + step
            valid = source >= limit if mode == "up" else source <= limit
            source = np.where(valid, source, lane)
            if x.ndim:
                x = x if lanes.whole_warps else np.where(lanes.mask, x, garbage(U32))
                rows = x.reshape(-1, WARP)
                x = (rows.take(source, 1) if source.ndim == 1 else np.take_along_axis(rows, source, 1)).reshape(-1)
            return x, np.broadcast_to(valid, (lanes.geometry.warps, WARP)).reshape(-1) if checks else None

        return _collective(decoder, result, mask, compute)

    return build


@handles("vote.sync")
def _vote(opcode: Opcode) -> Builder:
    mode = opcode.require("all", "any", "uni", "ballot")

    def build(decoder: Decoder, result: str, vote: Operand, mask: str) -> Step:
        read = decoder.reader(vote, PRED)

        def compute(lanes: Lanes, r: Registers, members: Any) -> list[Any]:
            yes, no = _ballot(lanes, read(r)) & members, _ballot(lanes, ~read(r)) & members
            return [{"all": no == 0, "any": yes != 0, "uni": (no == 0) | (yes == 0), "ballot": yes}[mode]]

        return _collective(decoder, result, mask, compute)

    return build


@handles("elect.sync")
def _elect(opcode: Opcode) -> Builder:
    opcode.needs_hopper()

    def compute(lanes: Lanes, r: Registers, members: Any) -> tuple[Any, Any]:
        present = _ballot(lanes, True) & members
        leader = np.bitwise_count((present & -present) - 1).astype(U32)
        return leader, leader == lanes.geometry.lane

    return lambda decoder, result, mask: _collective(decoder, result, mask, compute)


@handles("activemask")
def _active_mask(opcode: Opcode) -> Builder:
    return lambda decoder, result: _collective(decoder, result, "0", lambda lanes, r, _: [_ballot(lanes, True)])


@handles("redux.sync", "match.any.sync")
def _across_lanes(opcode: Opcode) -> Builder:
    how = opcode.name == "redux.sync" and opcode.require("add", "min", "max", "and", "or", "xor")
    dtype = DTYPES[opcode.type("u32", "s32", "b32", *["b64"] * (not how))]
    neutral = {"min": np.iinfo(dtype).max, "max": np.iinfo(dtype).min, "and": np.iinfo(dtype).max}.get(how or "", 0)

    def build(decoder: Decoder, result: str, value: str, mask: str) -> Step:
        read = decoder.reader(value, dtype)

        def compute(lanes: Lanes, r: Registers, members: Any) -> list[Any]:
            values = np.broadcast_to(read(r), lanes.mask.shape).reshape(-1, 1, WARP)
            present = (_ballot(lanes, True) & members).reshape(-1, WARP, 1)
            if not how:
                same = np.packbits(values == values.swapaxes(1, 2), bitorder="little").view(U32)
                return [same & present.reshape(-1)]
            counted = (present if members.ndim else present[:, :1]) >> LANES & 1 != 0
            ufunc: Any = COMBINERS[how]
            total = ufunc.reduce(np.where(counted, values, dtype.type(neutral)), axis=2, dtype=dtype)
            return [np.broadcast_to(total, (len(total), WARP)).flatten()]

        return _collective(decoder, result, mask, compute)

    return build


def _transposed(matrices: np.ndarray) -> np.ndarray:
    """Of 8 by 8 matrices of 16-bit elements, laid end to end."""
    return np.ascontiguousarray(matrices.view(U16).reshape(-1, 8, 8).swapaxes(1, 2))


@handles("ldmatrix.sync.aligned", "stmatrix.sync.aligned")
def _move_matrices(opcode: Opcode) -> Builder:
    """Each of the first 8, 16 or 32 lanes gives the address of a row, and each lane holds a word of each matrix."""
    loads, count, transposes = opcode.name[0] == "l", int(opcode.require("x1", "x2", "x4")[1]), opcode.take("trans")
    opcode.needs_hopper(not loads)
    opcode.require("m8n8")
    opcode.type("b16")
    space = memory.take_space(opcode)

    def build(decoder: Decoder, first: Operand, second: Operand) -> Step:
        address: Address = second if loads else first
        where, names = memory.addresses(decoder, address, space), words(first if loads else second)
        slots = [decoder.target(name) if loads else decoder.source(name, U32) for name in names]
        if len(slots) != count:
            raise Fault(f"{count} matrices need {count} registers")

        def run(strand: Strand, r: Registers) -> None:
            lanes = strand.lanes
            threads, places = (
                each.reshape(-1, WARP)[:, : 8 * count].ravel() for each in (lanes.threads, where(lanes, r))
            )
            if loads:
                data = memory.load(strand.wave, space, threads, places, 16)
                data = (_transposed(data) if transposes else data).view(U32).reshape(-1, count, WARP)
                for slot, value in zip(slots, lanes.spread(data.swapaxes(0, 1).reshape(count, -1))):
                    r[slot] = value
            else:
                data = np.ascontiguousarray(memory.gather(lanes, r, slots, U32).reshape(-1, WARP, count).swapaxes(1, 2))
                data = _transposed(data) if transposes else data
                memory.store(strand.wave, space, threads, places, data.view(U8).reshape(-1, 16))

        return aligned(run)

    return build


@handles("movmatrix.sync.aligned.m8n8.trans")
def _transpose(opcode: Opcode) -> Builder:
    def build(decoder: Decoder, result: str, source: str) -> Step:
        a, d = decoder.source(source, U32), decoder.target(result)

        def run(strand: Strand, r: Registers) -> None:
            data = _transposed(memory.gather(strand.lanes, r, [a], U32))
            r[d] = strand.lanes.spread(data.view(U32).reshape(-1))

        return aligned(run)

    return build
