"""Moves between lanes."""

from __future__ import annotations

import re

import numpy as np

from tilec.sim.amdgcn.instruction import Instruction, Run, handles
from tilec.sim.amdgcn.registers import LANE, filled
from tilec.sim.amdgcn.wavefronts import LDS_QUEUE, Wavefronts
from tilec.sim.numbers import U32
from tilec.sim.program import Registers

ROW, COLUMN = LANE & ~15, LANE & 15


def dpp_pattern(instruction: Instruction) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each lane: its source, whether that exists, and whether the row and bank masks let it write."""
    rows, banks = instruction.number("row_mask", 15), instruction.number("bank_mask", 15)
    chosen = rows >> (LANE >> 4) & banks >> (COLUMN >> 2) & 1 != 0
    name = next(iter(instruction.modifiers))
    if name == "quad_perm":
        lanes = (LANE & ~3) + np.array(instruction.selection(name))[LANE & 3]
    else:
        n = int(instruction.modifiers.pop(name) or "0", 0)
        lanes = {
            "row_shl": np.where(COLUMN + n < 16, LANE + n, -1),
            "row_shr": np.where(n <= COLUMN, LANE - n, -1),
            "row_ror": ROW + (LANE - n & 15),
            "row_mirror": LANE ^ 15,
            "row_half_mirror": LANE ^ 7,
            "row_newbcast": ROW + n,
            "row_bcast": ROW - 1 if n == 15 else np.where(LANE >= 32, 31, -1),
            "wave_shl": np.where(LANE < 63, LANE + 1, -1),
            "wave_shr": LANE - 1,
            "wave_rol": LANE + 1 & 63,
            "wave_ror": LANE - 1 & 63,
        }[name]
    return lanes, lanes[None] >= 0, chosen[None]


def _from_lanes(value: np.ndarray, lanes: np.ndarray) -> np.ndarray:
    """`value` is of full shape."""
    return value.take(lanes + np.arange(0, value.size, 64)[:, None])


@handles(r"v_read(first|)lane_b32(?:_e32)?")
def _read_lane(instruction: Instruction, first: str) -> Run:
    result, source, *rest = instruction.operands
    write, read = instruction.writer(result, U32), instruction.reader(source, U32)
    lane = instruction.reader("0" if first else rest[0], U32)

    def run(strand: Wavefronts, r: Registers) -> None:
        value = read(r)
        if value.shape[1] > 1:
            lanes = strand.enabled.argmax(axis=1)[:, None] if first and strand.enabled is not None else lane(r) & 63
            value = _from_lanes(filled(value, strand.shape), lanes)
        write(strand, r, value)

    return run


@handles(r"v_writelane_b32")
def _write_lane(instruction: Instruction) -> Run:
    result, *sources = instruction.operands
    slot, (value, lane) = instruction.slots(result, 1).start, (instruction.reader(word, U32) for word in sources)

    def run(strand: Wavefronts, r: Registers) -> None:
        r[slot] = np.where(lane(r) & 63 == LANE, value(r), r[slot].view(U32))

    return run


@handles(r"v_swap_b32|v_permlane(16|32)_swap_b32(?:_e32|_e64)?")
def _swap(instruction: Instruction, width: str) -> Run:
    """A permlane trades the first register's odd runs of `width` lanes for the second's even runs."""
    first, second = (instruction.slots(word, 1).start for word in instruction.operands)
    partners, odd = LANE ^ int(width or 0), LANE & int(width or 0) != 0

    def run(strand: Wavefronts, r: Registers) -> None:
        a, b = filled(r[first].view(U32), strand.shape), filled(r[second].view(U32), strand.shape)
        strand.write(first, np.where(odd, b.take(partners, axis=1), a) if width else b)
        strand.write(second, np.where(odd, b, a.take(partners, axis=1)) if width else a)

    return run


def _swizzle(instruction: Instruction) -> np.ndarray:
    pattern = instruction.modifiers.pop("offset", "0")
    mode, *words = re.findall(r"\w+", pattern.removeprefix("swizzle"))
    if mode == "QUAD_PERM":
        return (LANE & ~3) + np.array([int(word) for word in words])[LANE & 3]
    if mode == "BITMASK_PERM":
        kept, ones, flipped = (sum(16 >> n for n, c in enumerate(words[0]) if c in which) for which in ("pi", "1", "i"))
        return (LANE & (kept | 32) | ones) ^ flipped
    size = int(words[0]) if words else 32
    patterns = {"SWAP": LANE ^ size, "REVERSE": LANE ^ size - 1, "0": LANE & 32}
    return (LANE & -size) + int(words[1]) if mode == "BROADCAST" else patterns[mode]


@handles(r"ds_(bpermute|permute|swizzle)_b32")
def _through_crossbar(instruction: Instruction, name: str) -> Run:
    """These use no LDS bytes, but return like a read. A lane that is turned off gives 0."""
    result, *address, source = instruction.operands
    slot, read = instruction.destination(result, 1, LDS_QUEUE).start, instruction.reader(source, U32)
    pattern = _swizzle(instruction)[None] if name == "swizzle" else None
    where, offset = instruction.reader(address[0] if address else "0", U32), instruction.number("offset")

    def run(strand: Wavefronts, r: Registers) -> None:
        strand.issue(LDS_QUEUE, 1 << slot)
        value, enabled = filled(read(r), strand.shape), strand.enabled
        lanes = where(r) + offset >> 2 & 63 if pattern is None else pattern
        if name == "permute":
            places = filled(lanes + np.arange(0, value.size, 64)[:, None], strand.shape)
            moved, senders = np.zeros(strand.shape, U32), slice(None) if enabled is None else enabled
            moved.put(places[senders], value[senders])
        else:
            moved = _from_lanes(value if enabled is None else value * enabled, lanes)
        strand.write(slot, moved)

    return run
