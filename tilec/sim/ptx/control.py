"""Branches, exits and traps. The decoder turns a guard that only some lanes pass into a `Fork`."""

from __future__ import annotations

from tilec.sim.program import Fault, Registers, Step, Trap
from tilec.sim.ptx.decoder import Builder, Decoder, handles, nothing
from tilec.sim.ptx.syntax import Opcode
from tilec.sim.strands import EXIT, Strand


@handles("bra")
def _branch(opcode: Opcode) -> Builder:
    opcode.take("uni")

    def build(decoder: Decoder, label: str) -> Step:
        if label not in decoder.labels:
            raise Fault(f"there is no label `{label}`")
        site = decoder.labels[label]
        return lambda strand, registers: site

    return build


@handles("ret", "exit")
def _exit(opcode: Opcode) -> Builder:
    opcode.take("uni")
    return lambda decoder: lambda strand, registers: EXIT


@handles("trap")
def _trap(opcode: Opcode) -> Builder:
    def run(strand: Strand, registers: Registers) -> None:
        raise Trap(f"a check failed in {strand.wave.name(strand.lanes.threads[0])}")

    return lambda decoder: run


@handles("nanosleep", "griddepcontrol.wait", "griddepcontrol.launch_dependents")
def _timing(opcode: Opcode) -> Builder:
    opcode.needs_hopper(opcode.name != "nanosleep")
    return nothing
