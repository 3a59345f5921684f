"""`wgmma`: a warp group's asynchronous matrix product.

Until its wait, a product's accumulator registers hold the `Product` itself, which faults when it is read. A strand's
`products` lists those in flight, oldest first, with a None for each commit.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from tilec.sim.clocks import GROUP_WARPS
from tilec.sim.lanes import Lanes
from tilec.sim.numbers import PRED, U32, U64
from tilec.sim.program import Fault, Program, Registers, Step
from tilec.sim.ptx import fragments
from tilec.sim.ptx.decoder import Builder, Decoder, handles
from tilec.sim.ptx.mma import FORMS
from tilec.sim.ptx.syntax import Opcode, Operand, integer
from tilec.sim.ptx.types import DTYPES
from tilec.sim.ptx.warps import aligned
from tilec.sim.shared_memory import CHUNK
from tilec.sim.strands import Strand
from tilec.sim.tensor_maps import swizzled
from tilec.sim.values import UNWRITTEN, Unreadable

K_BYTES = 32
SWIZZLES = (0, 128, 64, 32)


@dataclass(eq=False)
class Product(Unreadable):
    program: Program
    site: int
    issued: int
    lanes: Lanes
    slots: list[int]
    held: list[tuple[int, Any]]  # the registers of A, and what they held
    total: np.ndarray  # 16 rows for each warp
    kind: str
    saturates: bool

    def fault(self, verb: str = "read") -> Fault:
        cause = f"a register is {verb} while it is in flight, in {self.program.describe(self.site)}"
        return Fault(cause, "Commit the product, and wait for its group first.")

    def registers(self) -> np.ndarray:
        return fragments.registers_of(self.lanes, self.total, self.kind, self.saturates)


@handles("wgmma.fence.sync.aligned")
def _fence(opcode: Opcode) -> Builder:
    opcode.needs_hopper()

    def run(strand: Strand, r: Registers) -> None:
        strand.fenced = r.copy()

    return lambda decoder: aligned(run, GROUP_WARPS)


@handles("wgmma.commit_group.sync.aligned")
def _commit(opcode: Opcode) -> Builder:
    opcode.needs_hopper()

    def run(strand: Strand, r: Registers) -> None:
        if strand.products:
            strand.products += (None,)

    return lambda decoder: aligned(run, GROUP_WARPS)


@handles("wgmma.wait_group.sync.aligned")
def _wait(opcode: Opcode) -> Builder:
    opcode.needs_hopper()

    def build(decoder: Decoder, count: str) -> Step:
        allowed = integer(count)

        def run(strand: Strand, r: Registers) -> None:
            commits = [index for index, product in enumerate(strand.products) if product is None]
            if len(commits) <= allowed:
                return
            stop = commits[-1 - allowed] + 1
            due, strand.products = list(filter(None, strand.products[:stop])), strand.products[stop:]
            for product in due:
                _require_untouched(product, r)
            for product in due:
                if r[product.slots[0]] is product and strand.fenced:
                    for slot, value in zip(product.slots, product.registers()):
                        r[slot] = strand.fenced[slot] = value
            if due:
                strand.wave.clocks.finish_products(strand.lanes.warps, due[-1].issued)
            if not any(strand.products):
                strand.products = ()

        return aligned(run, GROUP_WARPS)

    return build


def _require_untouched(product: Product, r: Registers) -> None:
    if any(r[slot] is not value for slot, value in product.held):
        raise product.fault("written")
    if {type(r[slot]) for slot in product.slots} != {Product}:
        raise product.fault("written")


@lru_cache(maxsize=256)
def _chunk_addresses(descriptor: int, rows: int, transposed: bool) -> np.ndarray:
    """The shared address of each 16 bytes of an operand: by row and then K, or the other way if it is transposed."""
    start, leading, stride = ((descriptor >> shift & 0x3FFF) << 4 for shift in (0, 16, 32))
    width = SWIZZLES[descriptor >> 62]
    if descriptor >> 49 & 7:
        raise Fault("the simulator does not model a matrix descriptor with a base offset")
    if transposed:
        k, chunk = np.arange(16)[:, None], np.arange(rows // 8)
        if width:
            panel, inside = np.divmod(chunk * CHUNK, width)
            offsets = k // 8 * stride + k % 8 * width + panel * leading + inside
        else:
            offsets = k // 8 * leading + k % 8 * CHUNK + chunk * stride
    else:
        row, chunk = np.arange(rows)[:, None], np.arange(K_BYTES // CHUNK)
        offsets = row // 8 * stride + row % 8 * (width or CHUNK) + chunk * (CHUNK if width else leading)
    return swizzled(start + offsets.reshape(-1), width)


def _operand(strand: Strand, descriptors: Any, rows: int, kind: str, transposed: bool, now: int) -> np.ndarray:
    """For each warp group, `rows` by K."""
    lanes, shared = strand.lanes, strand.wave.shared
    each = lanes.take(descriptors).reshape(-1, 32 * GROUP_WARPS)
    if (each != each[:, :1]).any():
        raise Fault("the threads of a warp group give different matrix descriptors")
    addresses = np.array([_chunk_addresses(descriptor, rows, transposed) for descriptor in each[:, 0].tolist()])
    places = shared.locate(lanes.blocks[:: 32 * GROUP_WARPS, None], addresses, CHUNK)
    values = fragments.values(shared.read_for_product(lanes, places >> 4, now), kind)
    return values.reshape(len(each), -1, rows).swapaxes(1, 2) if transposed else values.reshape(len(each), rows, -1)


def _previous(strand: Strand, r: Registers, slots: list[int], kind: str, needed: bool) -> np.ndarray | None:
    """The accumulator's value, which comes from the product before if that is still in flight."""
    earlier = next((each for each in reversed(strand.products) if each and each.slots[0] == slots[0]), None)
    if earlier:
        _require_untouched(earlier, r)
        if earlier.slots != slots:
            raise earlier.fault("given to a product of another shape")
        if not needed or earlier.lanes is strand.lanes:
            return earlier.total if needed else None
        return fragments.accumulator(strand.lanes, list(earlier.registers()), list(range(len(slots))), kind)
    for slot in slots:
        if isinstance(r[slot], Product):
            raise r[slot].fault("given to a product of another shape")
    _require_fenced(strand, r, slots)
    return fragments.accumulator(strand.lanes, r, slots, kind) if needed else None


def _require_fenced(strand: Strand, r: Registers, slots: list[int]) -> None:
    fenced = strand.fenced
    if fenced is None or any(r[slot] is not fenced[slot] for slot in slots):
        raise Fault("missing wgmma fence: a product needs one after the last write to its registers")


@handles("wgmma.mma_async.sync.aligned")
def _product(opcode: Opcode) -> Builder:
    opcode.needs_hopper()
    (n, k), (kind, first, second) = opcode.match(r"m64n(\d+)k(\d+)"), opcode.types
    saturates, item = bool(opcode.take("satfinite")), DTYPES[first].itemsize
    if first not in FORMS or FORMS[first] != FORMS.get(second) or kind not in FORMS[first][1] or kind == "f64":
        raise opcode.unknown()
    if k * item != K_BYTES or n not in range(8, 257, 8) or (kind == "s32" and n > 32 and n % 16):
        raise Fault(f"unknown instruction: there is no wgmma of shape m64n{n}k{k} for {first}")

    def build(decoder: Decoder, result: list[str], left: Operand, right: str, keep: str, *immediates: str) -> Step:
        program, site, in_registers = decoder.program, decoder.site, isinstance(left, list)
        program.uses_engines = True
        flags = [integer(word) for word in immediates]
        wanted = 0 if kind == "s32" else 2 if item != 2 else 3 if in_registers else 4
        if len(flags) != wanted or len(result) * (4 if kind == "f16" else 2) != n or (in_registers and len(left) != 4):
            raise ValueError(immediates)
        negates = bool(flags) and flags[0] * flags[1] < 0
        transposes = wanted == 4 and flags[2] != 0, wanted > 2 and flags[-1] != 0
        a_slots = [decoder.source(word, U32) for word in left] if in_registers else []
        a_descriptor, b_descriptor = decoder.reader("0" if in_registers else left, U64), decoder.reader(right, U64)
        keeps, slots = decoder.reader(keep, PRED), [decoder.source(word, U32) for word in result]

        def run(strand: Strand, r: Registers) -> None:
            lanes, now = strand.lanes, strand.wave.history.tick(site)
            kept = lanes.take(keeps(r))[::32]
            if not kept.all() and kept.any():  # blocks that run together may be on different trips
                for slot in [slot for slot in slots if r[slot] is UNWRITTEN and strand.fenced]:
                    r[slot] = strand.fenced[slot] = U32.type(0xFFFFFFFF)  # type: ignore[index]
            before = _previous(strand, r, slots, kind, bool(kept.any()))
            if in_registers:
                _require_fenced(strand, r, a_slots)
                a = fragments.left(lanes, r, a_slots, first)
            else:
                a = _operand(strand, a_descriptor(r), 64, first, transposes[0], now)
            b = _operand(strand, b_descriptor(r), n, second, transposes[1], now)
            total = ((-a if negates else a).reshape(-1, 64, k) @ b.swapaxes(1, 2)).reshape(-1, 16, n)
            if before is not None:
                before = before if kept.all() else np.where(kept[:, None, None], before, 0)
                total = np.add(before, total, out=before)
            if kind == "f16":
                total = total.astype(DTYPES[kind]).astype(total.dtype)
            held = [(slot, r[slot]) for slot in a_slots]
            product = Product(program, site, now, lanes, slots, held, total, kind, saturates)
            strand.products += (product,)
            for slot in slots:
                r[slot] = product

        return aligned(run, GROUP_WARPS)

    return build
