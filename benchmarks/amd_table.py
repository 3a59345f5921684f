"""What the library's GEMM and attention take on AMD's chips, beside Triton's for the same tile. It needs no GPU.

Both have 8 waves, 16 x 16 MFMAs and as many stages. These are counts from the assembly, not timings.
"""

import sys

from benchmarks.amd_loops import measure
from benchmarks.kernels import library_attention, library_matmul
from tilec import tile

SIZE, HEADS, HEAD = 8192, 16, 128
WAVES = 8


def problems():
    """For each row: its label, our op and its arguments, and the name and constants of Triton's kernel."""
    matrix, heads = tile.like((SIZE, SIZE), tile.bf16), tile.like((1, HEADS, SIZE, HEAD), tile.bf16)
    for order, b in ("NK", matrix.T), ("KN", matrix):
        sizes = {"BM": 256, "BN": 256, "BK": 32, "KN": order == "KN"}
        yield f"GEMM {order} 256x256x32", library_matmul, (matrix, b, matrix), "gemm", sizes
    yield f"attention 256x64x{HEAD}", library_attention, (heads,) * 4, "attention", {"D": HEAD, "BM": 256, "BN": 64}


def rows():
    from benchmarks import amd_triton

    for chip in "gfx950", "gfx942":
        for label, op, arguments, name, constants in problems():
            (ours,) = op.compile(*arguments, target=chip).kernels
            assert label.split()[-1] in str(ours.explain()) and ours.plan.threads == 64 * WAVES
            slots = max(note.details.get("stages", 1) for note in ours.notes)
            # Without loads straight to LDS, Triton's first stage is in registers.
            stages = slots + (chip == "gfx942")
            theirs = amd_triton.compiled(getattr(amd_triton, name), chip, WAVES, stages, **constants)
            yield chip, label, measure(ours.asm, ours.plan.shared_bytes), measure(*theirs)


def main():
    try:
        import triton
    except ImportError:
        sys.exit("This table needs `pip install triton`.")
    columns = ["registers", "spilled", "LDS", "MFMAs", "per MFMA"]
    print(f"Each cell is tilec / Triton {triton.__version__}.\n")
    print("| Chip | Kernel | Registers | Bytes spilled | LDS bytes | MFMAs a trip | Instructions for each MFMA |")
    print("|---" * (2 + len(columns)) + "|")
    for chip, label, ours, theirs in rows():
        print(
            f"| {chip} | {label} | " + " | ".join(f"{ours[key]} / {theirs[key]}" for key in columns) + " |", flush=True
        )


if __name__ == "__main__":
    main()
