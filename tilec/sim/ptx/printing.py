"""Calls, of which the only one is `vprintf`."""

from __future__ import annotations

import re
import struct
import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from tilec.sim.numbers import S64, U32
from tilec.sim.program import Fault, Registers, Step
from tilec.sim.ptx import memory
from tilec.sim.ptx.decoder import Builder, Decoder, handles
from tilec.sim.ptx.syntax import Opcode
from tilec.sim.strands import Strand

if TYPE_CHECKING:
    from tilec.sim.wave import Wave

FIELD = re.compile(r"%([-+ #0]*\d*(?:\.\d+)?)(hh|h|ll|l)?([diouxXeEfFgGcsp%])")


@handles("call")
def _call(opcode: Opcode) -> Builder:
    opcode.take("uni")

    def build(decoder: Decoder, *operands: list[str] | str) -> Step:
        *results, name, arguments = operands
        if name != "vprintf":
            raise Fault(f"unknown instruction: a call of `{name}`; the simulator has only `vprintf`")
        text, values = (decoder.reader(word, S64) for word in arguments)
        targets = [decoder.target(word) for result in results for word in result]

        def run(strand: Strand, r: Registers) -> None:
            lanes = strand.lanes
            for thread, start, address in zip(lanes.threads, lanes.take(text(r)), lanes.take(values(r))):
                sys.stdout.write(_format(partial(_read, strand.wave, int(thread)), int(start), int(address)))
            for slot in targets:
                r[slot] = U32.type(0)

        return run

    return build


def _read(wave: Wave, thread: int, address: int, size: int) -> bytes:
    if not address >> memory.WINDOW_SHIFT:
        arena = wave.memory.arena(address, size)
        return arena.bytes[address - arena.origin :][:size].tobytes()
    return memory.load(wave, "", np.array([thread]), np.array([address]), size).tobytes()


def _string(read: Callable[[int, int], bytes], address: int) -> str:
    text = bytearray()
    while (byte := read(address + len(text), 1)) != b"\0":
        text += byte
    return text.decode(errors="replace")


def _format(read: Callable[[int, int], bytes], start: int, address: int) -> str:
    def fill(field: re.Match[str]) -> str:
        nonlocal address
        flags, length, kind = field.groups()
        if kind == "%":
            return "%"
        code = "d" if kind in "eEfFgG" else "q" if length in ("l", "ll") or kind in "sp" else "i"
        size = struct.calcsize(code)
        address += -address % size + size
        (value,) = struct.unpack(code.upper() if kind in "ouxXsp" else code, read(address - size, size))
        return hex(value) if kind == "p" else f"%{flags}{kind}" % (_string(read, value) if kind == "s" else value)

    return FIELD.sub(fill, _string(read, start))
