"""Scalar, global, flat, buffer and scratch accesses, and the cache operations that order them between blocks."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tilec.sim.amdgcn.accesses import as_words, modify, pieces, require_aligned, stored_bytes
from tilec.sim.amdgcn.instruction import Instruction, Run, handles, slot_bits
from tilec.sim.amdgcn.registers import LANES, M0, filled, read_pair
from tilec.sim.amdgcn.wavefronts import UNORDERED_QUEUE, VECTOR_QUEUE, Wavefronts
from tilec.sim.clocks import ATOMIC
from tilec.sim.numbers import BF16, F16, F32, F64, S32, S64, U8, U32, U64
from tilec.sim.program import Fault, Registers

SIZES = {"byte": 1, "short": 2, "dword": 4, "dwordx2": 8, "dwordx3": 12, "dwordx4": 16}
SIZE = "|".join(SIZES)
# Each active thread's address, and how many bytes from there on are in range, if that is not enough for all of them.
Addresses = Callable[[Wavefronts, Registers], tuple[np.ndarray, np.ndarray | None]]


def _addresses(instruction: Instruction, space: str, words: list[str], size: int) -> Addresses:
    offset = instruction.number("offset")
    if space == "buffer":
        return _buffer_addresses(instruction, words, offset, size)
    vector, scalar = (*words, "off")[:2]
    wide = space != "scratch"
    first = instruction.reader(vector.replace("off", "0"), S64 if wide and scalar == "off" else U32 if wide else S32)
    second = instruction.reader(scalar.replace("off", "0"), S64 if wide else S32)
    return lambda strand, r: (strand.take(first(r) + (second(r) + S64.type(offset))), None)


def _buffer_addresses(instruction: Instruction, words: list[str], offset: int, size: int) -> Addresses:
    vector, resource, scalar = words
    index = instruction.reader(vector if instruction.flag("offen") else "0", U32)
    slot, extra = instruction.slots(resource, 4).start, instruction.reader(scalar, U32)

    def locate(strand: Wavefronts, r: Registers) -> tuple[np.ndarray, np.ndarray | None]:
        base, format_bits = read_pair(r, slot), r[slot + 3].view(U32)
        if (((base >> 48 != 0) | (format_bits & 0x78000 == 0) | (format_bits >> 23 & 1 != 0)) & strand.present).any():
            raise Fault("unknown buffer resource: the simulator has raw buffers, with a data format and no stride")
        offsets, more = (index(r) + offset).astype(S64), extra(r)
        addresses, room = strand.take(offsets + (base.view(S64) + more)), r[slot + 2].view(U32) - offsets
        if (room - more).min() >= size:
            return addresses, None
        room, strict = strand.take(room).clip(0, size), strand.take(room - more).clip(0, size)
        if (room != strict).any():
            raise Fault(
                "doubtful range check: a buffer access is in range only if its scalar offset is left out",
                "AMD's and LLVM's documents disagree on whether the chip leaves it out.",
            )
        return addresses, None if room.min() == size else room

    return locate


def _parts(
    strand: Wavefronts, addresses: np.ndarray, room: np.ndarray | None, size: int
) -> tuple[np.ndarray, np.ndarray, int, np.ndarray | slice]:
    """The threads, addresses and size of the parts that are in range, and which of all the parts those are."""
    threads = strand.active.threads
    if room is None:
        return threads, addresses, size, slice(None)
    unit = min(size, 4) if (room % size).any() else size  # the chip checks each word by itself
    steps = np.arange(0, size, unit)
    kept = (room[:, None] >= steps + unit).reshape(-1)
    return threads.repeat(len(steps))[kept], (addresses[:, None] + steps).reshape(-1)[kept], unit, kept


def _is_atomic(instruction: Instruction) -> int:
    """Scope bits make a load or store coherent, which is how LLVM writes an atomic one."""
    instruction.flag("nt")
    return ATOMIC * (instruction.flag("sc0") | instruction.flag("sc1"))


def _issue(strand: Wavefronts, space: str, slots: int, to_lds: bool = False) -> None:
    strand.issue(VECTOR_QUEUE, slots, to_lds)
    if space == "flat":
        strand.issue(UNORDERED_QUEUE, slots)


def _hand_off(strand: Wavefronts, threads: np.ndarray, addresses: np.ndarray, reads: bool, writes: bool) -> None:
    """A wavefront's first lane stands for all of it."""
    wave, handoffs, threads = strand.wave, strand.wave.memory.handoffs, threads & -LANES
    if writes:
        handoffs.exchange(wave, threads, addresses, False, True, "relaxed")
    if reads:
        handoffs.observe(wave, threads, addresses)


def _fetch(strand: Wavefronts, addresses: np.ndarray, room: np.ndarray | None, size: int, atomic: int) -> np.ndarray:
    """A row of bytes for each active thread, with zeros where it is out of range."""
    wave, (threads, addresses, unit, kept) = strand.wave, _parts(strand, addresses, room, size)
    data = np.zeros((0, unit), U8)
    if len(threads):
        data = wave.memory.load(wave, *pieces(threads, addresses, unit), atomic)
        wave.count(False, threads, addresses, unit)
        if atomic:
            _hand_off(strand, threads, addresses, True, False)
    if room is not None:
        data, found = np.zeros((len(room) * size // unit, unit), U8), data
        data[kept] = found.reshape(-1, unit)
    return data.reshape(-1, size)


def _private(strand: Wavefronts, addresses: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray | slice]:
    """An index into the threads' scratch memory."""
    low, high, limit = int(addresses.min()), int(addresses.max()), strand.wave.program.local_bytes
    if low < 0 or high + size > limit:
        raise Fault(f"access outside the {limit} bytes of scratch memory")
    threads = strand.active.threads
    return (
        (threads, slice(low, low + size)) if low == high else (threads[:, None], addresses[:, None] + np.arange(size))
    )


@handles(rf"(global|flat|buffer|scratch)_load_(lds_|)([us]?)({SIZE})")
def _load(instruction: Instruction, space: str, to_lds: str, sign: str, kind: str) -> Run:
    size, atomic = SIZES[kind], _is_atomic(instruction) or ATOMIC * instruction.guesses
    if to_lds or instruction.flag("lds"):
        return _load_to_lds(instruction, space, size, sign == "s")
    slots = instruction.destination(instruction.operands[0], -(-size // 4), VECTOR_QUEUE)
    locate, bits = _addresses(instruction, space, instruction.operands[1:], size), slot_bits(slots)

    def run(strand: Wavefronts, r: Registers) -> None:
        _issue(strand, space, bits)
        if strand.active.count:
            addresses, room = locate(strand, r)
            if space == "scratch":
                data = strand.wave.local[_private(strand, addresses, size)]
            else:
                data = _fetch(strand, addresses, room, size, atomic)
            strand.write_rows(slots, as_words(data, size, sign == "s"))

    return run


def _load_to_lds(instruction: Instruction, space: str, size: int, signed: bool) -> Run:
    """Lane l writes at M0, plus the instruction's offset, plus l times its size. A small load fills a word."""
    if size == 8 or space in ("flat", "scratch") or (size > 4 and instruction.chip != "gfx950"):
        raise Fault(f"unknown instruction: {instruction.chip} cannot load {size} bytes of {space} memory to LDS")
    offset, width = int(instruction.modifiers.get("offset", "0"), 0), max(size, 4)
    locate = _addresses(instruction, space, instruction.operands, size)
    steps = (offset + np.arange(LANES)[None] * (16 if size == 12 else width)).astype(U32)

    def run(strand: Wavefronts, r: Registers) -> None:
        _issue(strand, space, 0, to_lds=True)
        if strand.active.count:
            threads, data = strand.active.threads, _fetch(strand, *locate(strand, r), size, 0)
            places = strand.lds.places(threads, strand.take(r[M0].view(U32) + steps), width)
            require_aligned(places, 4)
            threads, places, unit = pieces(threads, places, width)
            strand.lds.copy_in(threads, places, as_words(data, size, signed).view(U8).reshape(-1, unit))

    return run


def _split_data(space: str, operands: list[str]) -> tuple[str, list[str]]:
    """The data of a store, and the words of its address."""
    place = 0 if space == "buffer" else 1
    return operands[place], operands[:place] + operands[place + 1 :]


@handles(rf"(global|flat|buffer|scratch)_store_({SIZE})(_d16_hi|)")
def _store(instruction: Instruction, space: str, kind: str, high: str) -> Run:
    size, atomic, (word, address) = SIZES[kind], _is_atomic(instruction), _split_data(space, instruction.operands)
    locate, read = _addresses(instruction, space, address, size), stored_bytes(instruction, word, size, 2 * bool(high))

    def run(strand: Wavefronts, r: Registers) -> None:
        _issue(strand, space, 0)
        if not strand.active.count:
            return
        wave, (addresses, room), data = strand.wave, locate(strand, r), read(strand, r)
        if space == "scratch":
            wave.local[_private(strand, addresses, size)] = data
            return
        threads, addresses, unit, kept = _parts(strand, addresses, room, size)
        if len(threads):
            writers, places, piece = pieces(threads, addresses, unit)
            wave.memory.store(wave, writers, places, data.reshape(-1, unit)[kept].reshape(-1, piece), atomic)
            wave.count(False, threads, addresses, unit)
            wave.progress += 1
            if atomic:
                _hand_off(strand, threads, addresses, False, True)

    return run


@handles(
    r"(global|flat|buffer)_atomic_(?:pk_)?([su]?)(add|sub|min|max|and|or|xor|inc|dec|swap|cmpswap)"
    r"(_x2|_f32|_f64|_f16|_bf16|)"
)
def _atomic(instruction: Instruction, space: str, sign: str, name: str, kind: str) -> Run:
    integers = {"": S32, "_x2": S64} if sign == "s" else {"": U32, "_x2": U64}
    dtype = {**integers, "_f32": F32, "_f64": F64, "_f16": F16, "_bf16": BF16}[kind]
    size, operands, returns = max(dtype.itemsize, 4), instruction.operands, instruction.flag("sc0")
    if kind not in (*integers, "_f64") and (
        name != "add" or (kind, space, instruction.chip) == ("_bf16", "buffer", "gfx942")
    ):
        raise instruction.unknown()
    _is_atomic(instruction)
    word, address = _split_data(space, operands[returns and space != "buffer" :])
    read = stored_bytes(instruction, word, size * (1 + (name == "cmpswap")))
    locate = _addresses(instruction, space, address, size)
    slots = instruction.slots(operands[0])[: size // 4] if returns else range(0)

    def run(strand: Wavefronts, r: Registers) -> None:
        _issue(strand, space, slot_bits(slots))
        if not strand.active.count:
            return
        wave, (addresses, room), given = strand.wave, locate(strand, r), read(strand, r)
        found, rows = np.zeros((len(given), size), U8), np.arange(len(given))
        rows = rows if room is None else rows[room == size]
        threads, addresses = strand.active.threads[rows], addresses[rows]
        if len(rows):
            for arena, part, offsets in wave.memory.split(addresses, size):
                wave.memory.write(wave, arena, threads[part], offsets, size, ATOMIC)
                found[rows[part]] = old = modify(name, dtype, size, arena.bytes, offsets, given[rows[part]])
                wave.progress += not np.array_equal(old, arena.bytes.reshape(-1, size)[offsets // size])
            wave.count(False, threads, addresses, size)
            _hand_off(strand, threads, addresses, True, True)
        if returns:
            strand.write_rows(slots, found.view(U32))

    return run


@handles(r"buffer_(wbl2|inv)")
def _cache(instruction: Instruction, name: str) -> Run:
    """A write-back makes the wavefront's later atomics releases. An invalidation makes its earlier ones acquire."""
    instruction.modifiers.clear()
    if not set(scope := instruction.rest.split()) <= {"sc0", "sc1"}:
        raise instruction.unknown()

    def run(strand: Wavefronts, r: Registers) -> None:
        wave = strand.wave
        if "sc1" in scope and name == "wbl2":
            wave.clocks.join_lanes(strand.lanes)
            wave.memory.handoffs.release_fence(wave, strand.lanes.warps * LANES)
        elif "sc1" in scope:
            wave.memory.handoffs.acquire_fence(wave, strand.lanes)

    return run


@handles(r"s_load_dword(?:x(2|4|8|16))?")
def _scalar_load(instruction: Instruction, count: str) -> Run:
    result, pointer, distance = instruction.operands
    slots = instruction.destination(result, int(count or 1), UNORDERED_QUEUE)
    base, offset, guesses = instruction.reader(pointer, S64), instruction.number("offset"), instruction.guesses
    extra, size = instruction.reader(distance, U32 if distance[0] in "svm" else S64), 4 * len(slots)

    def run(strand: Wavefronts, r: Registers) -> None:
        strand.issue(UNORDERED_QUEUE, slot_bits(slots))
        wave, warps, addresses = strand.wave, strand.lanes.warps, base(r) + extra(r) + offset
        shared = addresses.size == 1  # and then the first and the last wavefront stand for all in finding races
        warps = warps[[0, -1]] if shared else warps
        addresses = filled(addresses, strand.present.shape)[warps, 0]
        require_aligned(addresses, 4)
        threads, places, unit = pieces(warps * LANES, addresses, size)
        words = wave.memory.load(wave, threads, places, unit, ATOMIC * guesses).reshape(-1, size).view(U32)
        if not guesses:
            wave.memory.require_unwritten(wave, places, unit)
        values = np.zeros((len(slots), 1 if shared else strand.shape[0], 1), U32)
        values[:, 0 if shared else warps, 0] = words[0] if shared else words.T
        r[slots.start : slots.stop] = values

    return run
