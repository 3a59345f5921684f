"""`cp.async`, and the bulk copies with and without a tensor map."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from tilec.sim import tensor_maps
from tilec.sim.copies import Box
from tilec.sim.numbers import PRED, S32, S64, U8, U32
from tilec.sim.program import Fault, Registers, Step
from tilec.sim.ptx import memory
from tilec.sim.ptx.atomics import combiner
from tilec.sim.ptx.decoder import Builder, Decoder, handles, nothing
from tilec.sim.ptx.synchronisation import Places, shared_places
from tilec.sim.ptx.syntax import Address, Opcode, Operand, integer
from tilec.sim.ptx.types import DTYPES
from tilec.sim.shared_memory import CHUNK
from tilec.sim.strands import Strand
from tilec.sim.tensor_maps import TensorMap

if TYPE_CHECKING:
    from tilec.sim.wave import Wave

Boxes = Callable[[Strand, Registers], Iterator[tuple[TensorMap, list[int]]]]  # each lane's tensor and corner


@handles("cp.async.ca", "cp.async.cg")
def _copy(opcode: Opcode) -> Builder:
    opcode.require("shared", "shared::cta")
    opcode.require("global")
    hinted = opcode.take("L2::cache_hint")
    opcode.skip(*memory.CACHE_HINTS)

    def build(decoder: Decoder, to: Address, source: Address, length: str, *rest: str) -> Step:
        if (size := integer(length)) not in ((16,) if opcode.name.endswith("cg") else (4, 8, 16)):
            raise Fault(f"`{opcode.name}` cannot copy {size} bytes")
        places, sources = shared_places(decoder, to, "shared", size), memory.addresses(decoder, source, "global")
        limit = rest[0] if len(rest) > bool(hinted) else length
        ignores = decoder.is_register(limit) and decoder.width(limit) == 0
        read_limit = decoder.reader(limit, PRED if ignores else U32)

        def run(strand: Strand, r: Registers) -> None:
            wave, lanes = strand.wave, strand.lanes
            counts, where = (
                lanes.take(np.where(read_limit(r), 0, size) if ignores else read_limit(r)),
                sources(lanes, r),
            )
            if (counts == size).all():
                data = memory.load(wave, "global", lanes.threads, where, size)
            else:
                data = _load_in_part(wave, lanes.threads, where, counts, size)
            wave.thread_copies.issue(lanes.threads, destination := places(strand, r), data)
            wave.count(True, lanes.threads, destination, size)

        return run

    return build


def _load_in_part(wave: Wave, threads: np.ndarray, where: np.ndarray, counts: np.ndarray, size: int) -> np.ndarray:
    """The first `counts` bytes at each address, and then zeros."""
    if counts.max() > size:
        raise Fault(f"a copy of {size} bytes cannot read {counts.max()}")
    if (where[counts > 0] % size).any():
        raise Fault(f"misaligned access: the source of a copy of {size} bytes is not a multiple of {size}")
    data, whole = np.zeros((len(threads), size), U8), counts == size
    if whole.any():
        data[whole] = memory.load(wave, "global", threads[whole], where[whole], size)
    rows, columns = np.nonzero((np.arange(size) < counts[:, None]) & ~whole[:, None])
    if len(rows):
        data[rows, columns] = memory.load(wave, "global", threads[rows], where[rows] + columns, 1)[:, 0]
    return data


@handles("cp.async.commit_group", "cp.async.wait_group", "cp.async.wait_all")
def _group(opcode: Opcode) -> Builder:
    commits, waits = not opcode.name.endswith("wait_group"), "wait" in opcode.name

    def build(decoder: Decoder, count: str = "0") -> Step:
        allowed = integer(count)

        def run(strand: Strand, r: Registers) -> None:
            if commits:
                strand.wave.thread_copies.commit(strand.lanes)
            if waits:
                strand.wave.thread_copies.wait(strand.lanes, allowed)

        return run

    return build


@handles("cp.async.bulk.commit_group")
def _bulk_commit(opcode: Opcode) -> Builder:
    opcode.needs_hopper()
    return lambda decoder: lambda strand, r: strand.wave.bulk_copies.commit(strand.lanes)


@handles("cp.async.bulk.wait_group")
def _bulk_wait(opcode: Opcode) -> Builder:
    opcode.needs_hopper()
    only_reads = bool(opcode.take("read"))

    def build(decoder: Decoder, count: str) -> Step:
        allowed = integer(count)
        return lambda strand, r: strand.wave.bulk_copies.wait(strand.lanes, allowed, only_reads)

    return build


@handles("cp.async.bulk.prefetch")
def _bulk_prefetch(opcode: Opcode) -> Builder:
    opcode.needs_hopper()
    opcode.skip("tensor", "1d", "2d", "3d", "4d", "5d", "L2", "global", "tile", "L2::cache_hint")
    return nothing


@handles("cp.async.bulk", "cp.reduce.async.bulk")
def _bulk(opcode: Opcode) -> Builder:
    opcode.needs_hopper()
    rank = int(opcode.require("1d", "2d", "3d", "4d", "5d")[0]) if opcode.take("tensor") else 0
    loads = opcode.require("global", *memory.SHARED) != "global"
    opcode.require(*["global"] if loads else ["shared::cta"])
    opcode.require("mbarrier::complete_tx::bytes" if loads else "bulk_group")
    multicasts = loads and opcode.take("multicast::cluster")
    reduces = "reduce" in opcode.name and not loads
    how = opcode.require("add", "min", "max", "inc", "dec", "and", "or", "xor") if reduces else ""
    kind = opcode.type() if how and not rank else "u8"
    opcode.skip("tile", "noftz", "L2::cache_hint")

    def build(decoder: Decoder, to: Operand, source: Operand, *rest: Any) -> Step:
        decoder.program.uses_engines = True
        near, far = (to, source) if loads else (source, to)
        starts = shared_places(decoder, near, "shared", CHUNK, 128 if rank else CHUNK)
        boxes = _tensor_boxes(decoder, far, rank) if rank else _plain_boxes(decoder, far, rest[0], kind)
        if not loads:
            return _store(starts, boxes, how)
        barrier, *rest = rest if rank else rest[1:]  # type: ignore[assignment]
        masks = decoder.reader(rest[0], DTYPES["u16"]) if multicasts else None
        return _load(starts, boxes, shared_places(decoder, barrier, "shared", 8), masks)

    return build


def _tensor_boxes(decoder: Decoder, operand: Operand, rank: int) -> Boxes:
    maps, slots = decoder.reader(operand.base, S64), [decoder.source(word, S32) for word in operand.coordinates]
    window = 0 if decoder.is_register(operand.base) else memory.WINDOWS["param"] << memory.WINDOW_SHIFT

    def boxes(strand: Strand, r: Registers) -> Iterator[tuple[TensorMap, list[int]]]:
        lanes = strand.lanes
        for address, corner in zip(lanes.take(maps(r)).tolist(), memory.gather(lanes, r, slots, S32).tolist()):
            tensor = _tensor_map(strand.wave, address + window)
            if not len(tensor.box) == len(corner) == rank:
                raise Fault(f"a copy of rank {rank} with {len(corner)} coordinates has a map of rank {len(tensor.box)}")
            if corner[0] * tensor.strides[0] % CHUNK:
                raise Fault(f"misaligned access: a box starts at byte {corner[0] * tensor.strides[0]} of its rows")
            if tensor.swizzle and rank > 1 and tensor.box[0] * tensor.strides[0] != tensor.swizzle:
                raise Fault("the simulator does not model a box whose rows are narrower than its swizzle")
            yield tensor, corner

    return boxes


def _tensor_map(wave: Wave, address: int) -> TensorMap:
    if address % 64:
        raise Fault("misaligned access: a tensor map's address is not a multiple of 64")
    if address >> memory.WINDOW_SHIFT == memory.WINDOWS["param"]:
        return tensor_maps.decode(wave.launch.parameters[address % (1 << memory.WINDOW_SHIFT) :][:128])
    arena = wave.memory.arena(address, 128)
    return tensor_maps.decode(arena.bytes[address - arena.origin :][:128].tobytes())


def _plain_boxes(decoder: Decoder, address: Address, size: str, kind: str) -> Boxes:
    where, sizes, item = memory.addresses(decoder, address, "global"), decoder.reader(size, U32), DTYPES[kind].itemsize

    def boxes(strand: Strand, r: Registers) -> Iterator[tuple[TensorMap, list[int]]]:
        for start, length in zip(where(strand.lanes, r).tolist(), strand.lanes.take(sizes(r)).tolist()):
            if (start | length) % CHUNK or not length:
                place = strand.wave.memory.where(start)
                raise Fault(f"misaligned access: a bulk copy of {length} bytes at {place} needs multiples of 16")
            yield TensorMap(kind, start, (length // item,), (item,), (length // item,), 0), [0]

    return boxes


def _chunks(wave: Wave, start: int, tensor: TensorMap) -> np.ndarray:
    """The place in shared memory of each 16 bytes of a box."""
    shared = wave.shared
    shared.locate(np.zeros(1, S64), np.array([start % shared.pitch]), tensor.box_bytes, CHUNK)
    return tensor_maps.swizzled(np.arange(start, start + tensor.box_bytes, CHUNK), tensor.swizzle)


def _load(starts: Places, boxes: Boxes, barriers: Places, masks: Callable[[Registers], Any] | None) -> Step:
    def run(strand: Strand, r: Registers) -> None:
        wave, lanes = strand.wave, strand.lanes
        cluster, pitch = wave.geometry.cluster, wave.shared.pitch
        places, signals = starts(strand, r).tolist(), barriers(strand, r).tolist()
        receivers = lanes.take(masks(r)).tolist() if masks else None
        for lane, (tensor, corner) in enumerate(boxes(strand, r)):
            thread, block = lanes.threads[lane : lane + 1], places[lane] // pitch
            if signals[lane] // pitch != block:
                raise Fault("a bulk copy's mbarrier is not in the block that receives the bytes")
            mask = receivers[lane] if receivers else 1 << block % cluster
            if not 0 < mask < 1 << cluster:
                raise Fault(f"the multicast mask {mask:#b} does not fit a cluster of {cluster}")
            chunks, data = _chunks(wave, places[lane], tensor), wave.bulk_copies.read(thread, Box(wave, tensor, corner))
            for shift in [(rank - block % cluster) * pitch for rank in range(cluster) if mask >> rank & 1]:
                wave.bulk_copies.load(thread, data, chunks + shift, wave.mbarriers.find(thread, signals[lane] + shift))

    return run


def _store(starts: Places, boxes: Boxes, how: str) -> Step:
    def run(strand: Strand, r: Registers) -> None:
        wave, places = strand.wave, starts(strand, r).tolist()
        for lane, (tensor, corner) in enumerate(boxes(strand, r)):
            if min(corner) < 0:
                raise Fault(f"a bulk store cannot start before its tensor, as it does at {tuple(corner)}")
            reduction = (DTYPES[tensor.element_type], combiner(how, tensor.element_type)) if how else None
            thread, chunks = strand.lanes.threads[lane : lane + 1], _chunks(wave, places[lane], tensor)
            wave.bulk_copies.store(thread, Box(wave, tensor, corner), chunks, reduction)

    return run
