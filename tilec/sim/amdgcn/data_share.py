"""`ds_*` reads, writes and atomics, and their bank conflicts."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tilec.sim.amdgcn.accesses import as_words, modify, pieces, require_aligned, stored_bytes
from tilec.sim.amdgcn.bitwise import TYPES
from tilec.sim.amdgcn.instruction import Instruction, Run, handles, slot_bits
from tilec.sim.amdgcn.wavefronts import LDS_QUEUE, Wavefronts
from tilec.sim.numbers import BF16, U16, U32
from tilec.sim.program import Fault, Registers

Addresses = Callable[[Wavefronts, Registers], tuple[np.ndarray, np.ndarray]]


def _served_order(*quads: int) -> np.ndarray:
    """Each lane's turn, given the order in which the first 32 lanes are served, four at a time."""
    return np.argsort([half + 4 * quad + lane for half in (0, 32) for quad in quads for lane in range(4)])


# Only reads of 12 and 16 bytes serve lanes out of order: 8 at a time from 32 banks, or 16 from 64.
WIDE_READ_TURNS = {32: _served_order(0, 5, 1, 4, 2, 7, 3, 6), 64: _served_order(0, 3, 5, 6, 1, 2, 4, 7)}


def _addresses(instruction: Instruction, word: str, size: int, paired: str = "", reads: bool = False) -> Addresses:
    """Gives the thread and the place of each access, two to a thread if `paired`, and counts the conflicts."""
    base, step = instruction.reader(word, U32), size * (64 if "st64" in paired else 1)
    names = ("offset0", "offset1") if paired else ("offset",)
    offsets = np.array([instruction.number(name) * (step if paired else 1) for name in names], U32)
    banks = 64 if instruction.chip == "gfx950" and reads and not paired and size in (8, 16) else 32
    turns = WIDE_READ_TURNS[banks] if reads and size > 8 else None

    def locate(strand: Wavefronts, r: Registers) -> tuple[np.ndarray, np.ndarray]:
        wave, threads = strand.wave, strand.active.threads
        served = threads if turns is None else turns[threads & 63] + (threads & ~63)
        addresses = (strand.take(base(r))[:, None] + offsets).reshape(-1)
        threads = threads.repeat(2) if paired else threads
        places = strand.lds.places(threads, addresses, size)
        for n in range(len(names)):
            each = places[n :: len(names)]
            wave.launch.counters.note(banks, wave.program.locations[wave.site], served, each, 16 if size > 8 else size)
        return threads, places

    return locate


@handles(r"ds_read(2|2st64|)_([bui])(8|16|32|64|96|128)(_tr_b16|_tr_b8|)")
def _read(instruction: Instruction, paired: str, sign: str, width: str, transposed: str) -> Run:
    (result, address), size = instruction.operands, int(width) // 8
    slots = instruction.destination(result, -(-size // 4) * (2 if paired else 1), LDS_QUEUE)
    locate, bits = _addresses(instruction, address, size, paired, reads=True), slot_bits(slots)

    def run(strand: Wavefronts, r: Registers) -> None:
        strand.issue(LDS_QUEUE, bits)
        if not strand.active.count:
            return
        threads, places = locate(strand, r)
        data = strand.lds.load(*pieces(threads, places, size))
        if transposed:  # the reads of each 16 lanes form rows of 16 elements, and lane i gets column i
            require_aligned(places, size)
            if strand.enabled is not None:
                raise Fault(f"`{instruction.name}` needs every lane of the wavefront")
            elements = data.view(U16) if transposed == "_tr_b16" else data
            data = elements.reshape(-1, elements.shape[1], 16).transpose(0, 2, 1).copy().view(np.uint8)
        strand.write_rows(slots, as_words(data, size, sign == "i").reshape(-1, len(slots)))

    return run


@handles(r"ds_write(2|2st64|)_b(8|16|32|64|96|128)(_d16_hi|)")
def _write(instruction: Instruction, paired: str, width: str, high: str) -> Run:
    (address, *words), size = instruction.operands, int(width) // 8
    locate = _addresses(instruction, address, size, paired)
    sources = [stored_bytes(instruction, word, size, 2 * bool(high)) for word in words]
    if len(sources) != 1 + bool(paired):
        raise instruction.unknown()

    def run(strand: Wavefronts, r: Registers) -> None:
        strand.issue(LDS_QUEUE, 0)
        if strand.active.count:
            threads, places, unit = pieces(*locate(strand, r), size)
            data = np.concatenate([read(strand, r) for read in sources], axis=1) if paired else sources[0](strand, r)
            strand.lds.store(threads, places, data.reshape(-1, unit))

    return run


@handles(r"ds_(?:pk_)?(add|sub|min|max|and|or|xor|inc|dec|wrxchg|cmpst)(_rtn|)_([uibf](?:32|64)|b?f16)")
def _atomic(instruction: Instruction, name: str, returns: str, kind: str) -> Run:
    dtype = BF16 if kind == "bf16" else TYPES[kind]
    size, name = max(dtype.itemsize, 4), {"wrxchg": "swap", "cmpst": "cmpswap"}.get(name, name)
    slots = instruction.destination(instruction.operands[0], size // 4, LDS_QUEUE) if returns else range(0)
    address, *words = instruction.operands[bool(returns) :]
    locate, sources = _addresses(instruction, address, size), [stored_bytes(instruction, w, size) for w in words[::-1]]

    def run(strand: Wavefronts, r: Registers) -> None:
        strand.issue(LDS_QUEUE, slot_bits(slots))
        if not strand.active.count:
            return
        threads, places = locate(strand, r)
        require_aligned(places, size)
        strand.lds.begin_atomic(threads, places, size)
        given = np.concatenate([read(strand, r) for read in sources], axis=1)
        found = modify(name, dtype, size, strand.lds.data, places, given)
        strand.wave.progress += not np.array_equal(found, strand.lds.rows(size)[places // size])
        if returns:
            strand.write_rows(slots, found.view(U32))

    return run
