"""The seven-line GEMM as `sm_80` code, beside cuBLAS and a Triton GEMM that is held to `mma.sync`.

On a chip newer than Ampere cuBLAS uses instructions that neither may, so Triton is the fair peer.
"""

import os
import sys
from functools import cache, partial

import torch

from benchmarks import kernels
from benchmarks.gemm import operands
from benchmarks.timing import Entrant, Problem, parse_arguments, report
from tilec.runtime import cuda

SIZE = 4096
TILES = [(128, 256, 64), (256, 128, 64), (128, 128, 64), (128, 128, 32), (128, 256, 32)]
# (BM, BN, BK, warps, stages)
TRITON_SETTINGS = [(128, 256, 64, 8, 3), (256, 128, 64, 8, 4), (128, 128, 64, 4, 3), (128, 128, 32, 4, 4)]


@cache
def portable_driver(ordinal):
    return cuda.CudaDriver(ordinal, portable=True)


def triton_gemm(a, b, c, setting):
    from benchmarks.triton_ampere import gemm

    ptx = gemm(a, b, c, setting).asm["ptx"]
    if "wgmma" in ptx or "mma.sync" not in ptx:
        raise ValueError("this Triton did not keep to mma.sync")


def problem(order, arguments):
    kernel = kernels.matmul.with_options(**arguments.options)
    entrants = [Entrant("cuBLAS", lambda a, b, c: torch.mm(a, b, out=c))]
    for bm, bn, bk in TILES[:1] if arguments.constants else TILES:
        constants = {"BM": bm, "BN": bn, "BK": bk} | arguments.constants
        name = "tilec" if len(entrants) == 1 else f"tilec {bm}x{bn}x{bk}"
        entrants.append(Entrant(name, partial(kernel, **constants)))
    if arguments.peers is None or "triton" in arguments.peers:
        entrants += [Entrant("triton", partial(triton_gemm, setting=setting)) for setting in TRITON_SETTINGS]
    make = partial(operands, (SIZE,) * 3, "bf16", order)
    return Problem(
        f"{SIZE}x{SIZE}x{SIZE} bf16 {order}", 2 * SIZE**3, make, lambda a, b: a.float() @ b.float(), entrants
    )


def main():
    arguments = parse_arguments(__doc__, ["triton"], rounds=5)
    os.environ["DISABLE_MMA_V3"] = "1"
    cuda.cuda_driver = portable_driver
    return report([problem(order, arguments) for order in ("KN", "NK")], arguments)


if __name__ == "__main__":
    sys.exit(main())
