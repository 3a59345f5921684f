"""Reads AMDGCN: what a kernel takes, and what one trip of its steady loop runs."""

import re
from functools import cache

from tilec.backends.amd.assembler import reported

_BLOCK = re.compile(r"^(?:\.L(BB\d+_\d+):|; %bb\.\d+:)", re.MULTILINE)


def is_mfma(instruction):
    return instruction.startswith("v_mfma")


def _blocks(asm):
    """Each block's label, the innermost loop that LLVM's comments put it in, and its instructions."""
    parts = _BLOCK.split(asm[: asm.rindex(".Lfunc_end")])
    for label, text in zip(parts[1::2], parts[2::2]):
        inside = re.search(r"in Loop: Header=(BB\d+_\d+)", text)
        lines = [line.partition(";")[0].strip() for line in text.splitlines()]
        code = [line for line in lines if line and line[0] != "." and line[-1] != ":"]
        yield label, label if "Loop Header" in text else inside and inside[1], code


def steady_loop(asm):
    """The shortest way round a loop that has the most MFMAs. It leaves out the branches that only edges take."""
    blocks = list(_blocks(asm))
    at = {label: index for index, (label, _, _) in enumerate(blocks)}

    def rank(path):
        return sum(map(is_mfma, path)), -len(path)

    def round_trip(header):
        visiting = set()

        @cache
        def rest(index):
            code, paths = blocks[index][2], []
            visiting.add(index)
            exits = [(n + 1, at[line.split(".L")[1]]) for n, line in enumerate(code) if re.match("s_c?branch", line)]
            exits += [] if code and re.match("s_branch|s_endpgm", code[-1]) else [(len(code), index + 1)]
            for length, target in exits:
                if target == at[header]:
                    paths.append(code[:length])
                elif target < len(blocks) and blocks[target][1] == header and target not in visiting:
                    paths += [code[:length] + rest(target)] if rest(target) else []
            visiting.remove(index)
            return max(paths, key=rank, default=[])

        return rest(at[header])

    return max((round_trip(label) for label, loop, _ in blocks if label and label == loop), key=rank)


def measure(asm, lds_bytes):
    loop = steady_loop(asm)
    return {
        "registers": reported(asm, "vgpr_count"),
        "spilled": reported(asm, "private_segment_fixed_size"),
        "LDS": lds_bytes,
        "MFMAs": sum(map(is_mfma, loop)),
        "per MFMA": round(len(loop) / sum(map(is_mfma, loop)), 2),
    }
