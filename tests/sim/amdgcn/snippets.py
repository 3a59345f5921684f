"""Runs a few lines of AMDGCN assembly as a kernel."""

import re

from sim.harness import launch


def run(body, *arrays, chip="gfx950", threads=64, shared=4096, scratch=0, **options):
    """Line n of `body` is line n of `kernel.py`, and may have several statements parted by `;`.

    s[4:5], s[6:7] and s[8:9] point to the arrays, and s2 is the block. v0 is the thread, and v1 is four times that.
    """
    lines = [
        line
        for number, statements in enumerate(body.strip("\n").split("\n"), 1)
        for line in (f".loc 1 {number} 0", *statements.split(";"))
    ]
    loads = [f"s_load_dwordx2 s[{4 + 2 * n}:{5 + 2 * n}], s[0:1], {8 * n}" for n in range(len(arrays))]
    arguments = [f"- .offset: {8 * n}\n  .size: 8\n  .value_kind: global_buffer" for n in range(len(arrays))]
    text = [
        f'.amdgcn_target "amdgcn-amd-amdhsa--{chip}"',
        '.file 1 "kernel.py"',
        "test:",
        *loads,
        "v_lshlrev_b32_e32 v1, 2, v0",
        "s_waitcnt lgkmcnt(0)",
        *lines,
        "s_endpgm",
        ".section .rodata",
        ".amdhsa_kernel test",
        ".amdhsa_user_sgpr_kernarg_segment_ptr 1",
        f".amdhsa_private_segment_fixed_size {scratch}",
        ".amdgpu_metadata",
        *arguments,
        f".kernarg_segment_size: {8 * len(arrays)}",
    ]
    return launch("\n".join(text), *arrays, target=chip, threads=threads, shared=shared, **options)


def without(body, marker):
    """Deletes the statements that end in `!marker`, and keeps the other marked ones."""
    return re.sub(r" !\w+", "", re.sub(rf"[^;\n]* !{marker}\b", "", body))
