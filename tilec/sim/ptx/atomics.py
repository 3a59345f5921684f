"""`atom` and `red`."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from tilec.sim import numbers
from tilec.sim.atomics import update
from tilec.sim.clocks import ATOMIC
from tilec.sim.numbers import F32, Function, extreme
from tilec.sim.program import Fault, Registers, Step
from tilec.sim.ptx import memory
from tilec.sim.ptx.decoder import Builder, Decoder, handles, words
from tilec.sim.ptx.syntax import Address, Opcode, Operand
from tilec.sim.ptx.types import DTYPES, FLOATS
from tilec.sim.strands import Strand

COMBINERS: dict[str, Function] = {
    "add": np.add,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "inc": lambda old, limit: np.where(old >= limit, 0, old + 1),
    "dec": lambda old, limit: np.where((old == 0) | (old > limit), limit, old - 1),
    "exch": lambda old, new: new,
    "cas": lambda old, expected, new: np.where(old == expected, new, old),
}


def combiner(how: str, kind: str) -> Function:
    return partial(extreme, how == "max", False) if kind in FLOATS and how in ("min", "max") else COMBINERS[how]


@handles("atom", "red")
def _atomic(opcode: Opcode) -> Builder:
    space, order, kind = memory.take_space(opcode), opcode.take(*memory.ORDERS) or "relaxed", opcode.type()
    how, count = opcode.require(*COMBINERS), int(opcode.take("v2", "v4", "v8")[1:] or 1)
    wide = opcode.take(*memory.SCOPES) in ("", "gpu", "sys")
    opcode.skip("noftz", "L2::cache_hint")
    opcode.needs_hopper(count > 1 or "bf16" in kind)
    if kind not in DTYPES or (kind in FLOATS and how != "add" and (count == 1 or kind == "f32")):
        raise opcode.unknown()
    register, element, combine = DTYPES[kind], DTYPES[kind.removesuffix("x2")], combiner(how, kind)
    size = register.itemsize * count
    parts = size // element.itemsize

    def apply(data: np.ndarray, offsets: np.ndarray, operands: list[np.ndarray]) -> np.ndarray:
        index = (offsets[:, None] // element.itemsize + np.arange(parts)).reshape(-1)
        flat = [operand.view(element).reshape(-1) for operand in operands]
        return update(data.view(element), index, combine, *flat).view(register).reshape(-1, count)

    def build(decoder: Decoder, *operands: Any) -> Step:
        result: Operand = operands[0] if opcode.name == "atom" else []
        address: Address
        address, *values = operands[opcode.name == "atom" :]
        where = memory.addresses(decoder, address, space)
        sources = [[decoder.source(word, register) for word in words(value)] for value in values[: 1 + (how == "cas")]]
        if [len(slots) for slots in sources] != [count] * (1 + (how == "cas")):
            raise Fault(f"`{opcode.name}.{how}` has the wrong number of operands")
        targets = [decoder.target(word) for word in words(result)]

        def run(strand: Strand, r: Registers) -> None:
            wave, lanes = strand.wave, strand.lanes
            given = [memory.gather(lanes, r, slots, register) for slots in sources]
            found = np.empty((lanes.count, count), register)
            for name, part, threads, places in memory.by_space(space, lanes.threads, where(lanes, r)):
                mine = [rows[part] for rows in given]
                if name == "shared":
                    places = wave.shared.locate(wave.geometry.block[threads], places, size)
                    wave.shared.begin_atomic(threads, places, size)
                    found[part] = apply(wave.shared.data, places, mine)
                elif name == "global":
                    old = found[part]
                    for arena, some, offsets in wave.memory.split(places, size):
                        wave.memory.write(wave, arena, threads[some], offsets, size, ATOMIC)
                        addends = [numbers.flush(x[some]) if element is F32 else x[some] for x in mine]
                        old[some] = apply(arena.bytes, offsets, addends)
                    found[part] = old
                    if wide:
                        wave.memory.handoffs.exchange(wave, threads, places, bool(targets), True, order)
                else:
                    raise Fault(f"an atomic cannot use {name} memory")
                wave.count(name == "shared", threads, places, size)
            memory.scatter(lanes, r, targets, found)

        return run

    return build
