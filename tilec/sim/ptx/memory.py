"""Addresses, loads and stores."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from tilec.sim.clocks import ATOMIC
from tilec.sim.lanes import Lanes
from tilec.sim.numbers import S64, U8, U32, U64
from tilec.sim.program import Fault, Registers, Step
from tilec.sim.ptx.decoder import Builder, Decoder, handles, nothing, pure, words
from tilec.sim.ptx.syntax import Address, Opcode, Operand, integer
from tilec.sim.ptx.types import BITS, DTYPES, INTEGERS
from tilec.sim.shared_memory import RANK_SHIFT
from tilec.sim.strands import Strand
from tilec.sim.values import UNSIGNED, cast

if TYPE_CHECKING:
    from tilec.sim.wave import Wave

WINDOW_SHIFT = 56  # a generic address has its space above this bit, where no host address reaches
WINDOWS = {"global": 0, "shared": 0x71, "param": 0x72, "local": 0x73}
SHARED = ("shared", "shared::cta", "shared::cluster")
SPACES = (*SHARED, "global", "const", "param", "param::entry", "local")
SCOPES = ("cta", "cluster", "gpu", "sys")
ORDERS = ("relaxed", "acquire", "release", "acq_rel")
CACHE_HINTS = (
    *("ca", "cg", "cs", "lu", "cv", "wb", "wt", "L2::64B", "L2::128B", "L2::256B", "L2::cache_hint", "L1::no_allocate"),
    *(f"{level}::evict_{how}" for level in ("L1", "L2") for how in ("normal", "unchanged", "first", "last")),
)

Addresses = Callable[[Lanes, Registers], np.ndarray]


def take_space(opcode: Opcode) -> str:
    """A key of WINDOWS, or an empty string for generic addresses."""
    space = opcode.take(*SPACES)
    opcode.needs_hopper(space == "shared::cluster")
    return "global" if space == "const" else space.partition("::")[0]


def addresses(decoder: Decoder, operand: Address, space: str) -> Addresses:
    """Gives each lane's address as an int64."""
    if not isinstance(operand, Address):
        raise Fault("an address in square brackets is expected")
    slot, offset = decoder.source(operand.base, U64), integer(operand.offset)

    def compute(lanes: Lanes, registers: Registers) -> np.ndarray:
        value = registers[slot]
        if space != "shared" and value.dtype.itemsize == 8:
            return lanes.take(cast(value, S64) + offset if offset else cast(value, S64))
        return lanes.take(cast(value, U32) + U32.type(offset % 2**32) if offset else cast(value, U32)).astype(S64)

    return compute


def by_space(space: str, threads: np.ndarray, where: np.ndarray) -> Iterator[tuple[str, Any, np.ndarray, np.ndarray]]:
    """Sorts generic addresses into their spaces. Gives the space, the lanes' index, their threads and addresses."""
    if space:
        yield space, slice(None), threads, where
        return
    windows = where >> WINDOW_SHIFT
    windows[~np.isin(windows, list(WINDOWS.values()))] = 0
    for name, window in WINDOWS.items():
        if (part := windows == window).any():
            yield name, part, threads[part], where[part] - (window << WINDOW_SHIFT)


def load(wave: Wave, space: str, threads: np.ndarray, where: np.ndarray, size: int, order: str = "") -> np.ndarray:
    """A row of bytes for each thread."""
    if space == "global":
        data = wave.memory.load(wave, threads, where, size, ATOMIC if order else 0)
        wave.count(False, threads, where, size)
        if order:
            wave.memory.handoffs.exchange(wave, threads, where, True, False, order)
    elif space == "shared":
        places = wave.shared.locate(wave.geometry.block[threads], where, size)
        data = wave.shared.load(threads, places, size)
        wave.count(True, threads, places, size)
    elif space == "local":
        data = wave.local[threads[:, None], _private(where, size, wave.program.local_bytes, space)]
    elif space == "param":
        parameters = np.frombuffer(wave.launch.parameters, U8)
        data = parameters[_private(where, size, len(parameters), space)]
    else:
        data = np.empty((len(threads), size), U8)
        for name, part, *rest in by_space(space, threads, where):
            data[part] = load(wave, name, rest[0], rest[1], size, order)
    return data


def store(wave: Wave, space: str, threads: np.ndarray, where: np.ndarray, data: np.ndarray, order: str = "") -> None:
    size = data.shape[1]
    if space == "global":
        wave.memory.store(wave, threads, where, data, ATOMIC if order else 0)
        wave.count(False, threads, where, size)
        if order:
            wave.memory.handoffs.exchange(wave, threads, where, False, True, order)
    elif space == "shared":
        places = wave.shared.locate(wave.geometry.block[threads], where, size)
        wave.shared.store(threads, places, data)
        wave.count(True, threads, places, size)
    elif space == "local":
        wave.local[threads[:, None], _private(where, size, wave.program.local_bytes, space)] = data
    elif space == "param":
        raise Fault("write to a read-only argument: a kernel's parameter")
    else:
        for name, part, *rest in by_space(space, threads, where):
            store(wave, name, rest[0], rest[1], data[part], order)


def _private(where: np.ndarray, size: int, limit: int, space: str) -> np.ndarray:
    if where.min() < 0 or where.max() + size > limit:
        raise Fault(f"access outside the {limit} bytes of {space} memory")
    if (where % size).any():
        raise Fault(f"misaligned access: {size} bytes of {space} memory")
    return where[:, None] + np.arange(size)


def gather(lanes: Lanes, registers: Registers, slots: list[int], dtype: np.dtype) -> np.ndarray:
    """Registers as a row for each lane."""
    rows = np.empty((lanes.count, len(slots)), dtype)
    for column, slot in enumerate(slots):
        value = cast(registers[slot], dtype)
        rows[:, column] = value if lanes.all or not value.ndim else value[lanes.threads]
    return rows


def scatter(lanes: Lanes, registers: Registers, slots: list[int], rows: np.ndarray) -> None:
    for slot, value in zip(slots, lanes.spread(rows.T)):
        registers[slot] = value


def _access(opcode: Opcode) -> tuple[str, str, np.dtype, int]:
    """The space, the memory order if it is a strong access, the type of an element, and their number."""
    space, order = take_space(opcode), opcode.take(*ORDERS, "volatile")
    opcode.skip(*CACHE_HINTS, *SCOPES, "weak")
    kind, count = opcode.type(), int(opcode.take("v2", "v4")[1:] or 1)
    if kind not in (*BITS, *INTEGERS, "b8", "u8", "s8", "f32", "f64") or DTYPES[kind].itemsize * count > 16:
        raise opcode.unknown()
    return space, order, DTYPES[kind], count


@handles("ld", "ldu")
def _load(opcode: Opcode) -> Builder:
    space, order, dtype, count = _access(opcode)
    unchanging, size = opcode.take("nc"), dtype.itemsize * count

    def build(decoder: Decoder, result: Operand, address: Address, policy: str = "") -> Step:
        if space == "param" and address.base in decoder.module.widths:
            return pure(np.asarray, dtype)(decoder, result, address.base)
        where, names = addresses(decoder, address, space), words(result)
        if len(names) != count:
            raise Fault(f"{len(names)} registers cannot take {count} elements")
        width = max([dtype.itemsize, *(decoder.width(name) for name in names if name != "_")])
        register = dtype if width == dtype.itemsize else np.dtype(f"{dtype.kind}{width}")
        targets = [decoder.target(name) for name in names]

        def run(strand: Strand, r: Registers) -> None:
            lanes, wave = strand.lanes, strand.wave
            data = load(wave, space, lanes.threads, place := where(lanes, r), size, order)
            if unchanging:
                wave.memory.require_unwritten(wave, place, size)
            scatter(lanes, r, targets, data.view(dtype).astype(register, copy=False))

        if space != "param" or address.base not in decoder.symbols:
            return run
        start = decoder.symbols[address.base] + integer(address.offset)
        _private(np.array([start]), size, sum(decoder.program.parameters[-1]), space)

        def run_uniform(strand: Strand, r: Registers) -> None:
            for slot, value in zip(targets, np.frombuffer(strand.wave.launch.parameters, dtype, count, start)):
                r[slot] = np.array(value, register)

        return run_uniform

    return build


@handles("st")
def _store(opcode: Opcode) -> Builder:
    space, order, dtype, count = _access(opcode)

    def build(decoder: Decoder, address: Address, source: Operand, policy: str = "") -> Step:
        if space == "param" and address.base in decoder.module.widths:
            return pure(np.asarray, dtype)(decoder, address.base, source)
        where, sources = addresses(decoder, address, space), [decoder.source(word, dtype) for word in words(source)]
        if len(sources) != count:
            raise Fault(f"{len(sources)} registers cannot give {count} elements")

        def run(strand: Strand, r: Registers) -> None:
            lanes = strand.lanes
            data = gather(lanes, r, sources, UNSIGNED[dtype.itemsize]).view(U8)
            store(strand.wave, space, lanes.threads, where(lanes, r), data, order)

        return run

    return build


@handles("cvta")
def _convert_address(opcode: Opcode) -> Builder:
    inwards, start = opcode.take("to"), U64.type(WINDOWS[take_space(opcode) or "global"] << WINDOW_SHIFT)
    opcode.type("u64")
    return pure(lambda address: address - start if inwards else address + start, U64)


@handles("mapa")
def _map_to_peer(opcode: Opcode) -> Builder:
    opcode.needs_hopper()
    opcode.take("shared::cluster")
    dtype = DTYPES[opcode.type("u32", "u64")]
    others = ~dtype.type(255 << RANK_SHIFT)
    return pure(lambda address, rank: address & others | (np.minimum(rank, 254) + 1) << RANK_SHIFT, dtype, U32)


@handles("prefetch", "prefetchu")
def _prefetch(opcode: Opcode) -> Builder:
    opcode.needs_hopper(opcode.take("tensormap"))
    opcode.skip(*SPACES, *CACHE_HINTS, "L1", "L2")
    return nothing


@handles("createpolicy")
def _create_policy(opcode: Opcode) -> Builder:
    opcode.skip(*CACHE_HINTS, "fractional")
    return lambda decoder, result, fraction="": pure(np.asarray, U64)(decoder, result, "0")
