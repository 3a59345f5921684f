"""`mma.sync`: one warp's matrix product, in registers."""

from __future__ import annotations

from tilec.sim.program import Fault, Registers, Step
from tilec.sim.ptx import fragments
from tilec.sim.ptx.decoder import Builder, Decoder, handles
from tilec.sim.ptx.syntax import Opcode
from tilec.sim.ptx.types import DTYPES
from tilec.sim.ptx.warps import aligned
from tilec.sim.strands import Strand

# For each type of operand: the shapes as (M, K), and the types of accumulator.
FORMS = {
    "f16": ([(16, 8), (16, 16)], ("f16", "f32")),
    "bf16": ([(16, 8), (16, 16)], ("f32",)),
    "tf32": ([(16, 4), (16, 8)], ("f32",)),
    "f64": ([(8, 4), (16, 4), (16, 8), (16, 16)], ("f64",)),
    **dict.fromkeys(("s8", "u8"), ([(8, 16), (16, 16), (16, 32)], ("s32",))),
    **dict.fromkeys(("e4m3", "e5m2"), ([(16, 16), (16, 32)], ("f16", "f32"))),
}


@handles("mma.sync.aligned")
def _product(opcode: Opcode) -> Builder:
    (m, k), (to, first, second, start) = opcode.match(r"m(\d+)n8k(\d+)"), opcode.types
    if opcode.require("row", "col") != "row" or opcode.require("row", "col") != "col":
        raise Fault("unknown instruction: `mma` needs .row.col")
    saturates = bool(opcode.take("satfinite"))
    if first not in FORMS or FORMS[first] != FORMS.get(second) or (m, k) not in FORMS[first][0]:
        raise opcode.unknown()
    if to not in FORMS[first][1] or start not in FORMS[first][1]:
        raise opcode.unknown()
    opcode.needs_hopper(first[0] == "e" or (first == "f64" and m == 16))
    sizes = (m * 8, to), (m * k, first), (8 * k, second), (m * 8, start)
    counts = [elements * min(DTYPES[kind].itemsize, 4) // 128 for elements, kind in sizes]

    def build(decoder: Decoder, *operands: list[str]) -> Step:
        if [len(operand) for operand in operands] != counts:
            raise Fault(f"this `mma` needs operands of {counts} registers")
        word = DTYPES["f64" if to == "f64" else "b32"]
        a, b, c = ([decoder.source(name, word) for name in operand] for operand in operands[1:])
        d = [decoder.target(name) for name in operands[0]]

        def run(strand: Strand, r: Registers) -> None:
            lanes = strand.lanes
            total = fragments.left(lanes, r, a, first, m) @ fragments.right(lanes, r, b, second)
            total += fragments.accumulator(lanes, r, c, start, m)
            for slot, value in zip(d, fragments.registers_of(lanes, total, to, saturates)):
                r[slot] = value

        return aligned(run)

    return build
