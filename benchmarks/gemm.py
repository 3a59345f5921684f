"""The language's seven-line GEMM against cuBLAS, with Triton beside. Labels are MxNxK, dtype, and B's storage."""

import sys
from functools import partial

import torch
from torch.nn import functional

from benchmarks import kernels
from benchmarks.timing import Entrant, Problem, parse_arguments, report

DTYPES = {"bf16": torch.bfloat16, "f16": torch.float16}
SHAPES = [
    *[((size,) * 3, dtype, order) for size in (4096, 8192) for dtype in DTYPES for order in ("KN", "NK")],
    ((2048, 2048, 2048), "bf16", "NK"),
    ((4000, 4104, 4072), "bf16", "NK"),
]


def operands(shape, dtype, order):
    m, n, k = shape
    random = partial(torch.randn, device="cuda", dtype=DTYPES[dtype])
    return random(m, k), random(k, n) if order == "KN" else random(n, k).T, random(m, n)


def triton_gemm(a, b, c, stages):
    from benchmarks import triton_kernels

    triton_kernels.gemm(a, b, c, stages=stages)


def plain(shape, dtype, order, arguments, peers):
    m, n, k = shape
    entrants = [
        Entrant("cuBLAS", lambda a, b, c: torch.mm(a, b, out=c)),
        Entrant("tilec", partial(kernels.matmul.with_options(**arguments.options), **arguments.constants)),
    ]
    if "triton" in peers:
        entrants += [Entrant("triton", partial(triton_gemm, stages=stages)) for stages in (3, 4)]
    label, make = f"{m}x{n}x{k} {dtype} {order}", partial(operands, shape, dtype, order)
    return Problem(label, 2 * m * n * k, make, lambda a, b: a.float() @ b.float(), entrants)


def fused(size, arguments, peers):
    gelu = partial(functional.gelu, approximate="tanh")

    def make():
        a, b, c = operands((size,) * 3, "bf16", "NK")
        # Scaled so that the sums fall where GELU bends.
        return a, b.mul_(size**-0.5), torch.randn(size, device="cuda", dtype=c.dtype), c

    entrants = [
        Entrant("addmm+gelu", lambda a, b, bias, c: gelu(torch.addmm(bias, a, b, out=c))),
        Entrant("tilec", partial(kernels.matmul_bias_gelu.with_options(**arguments.options), **arguments.constants)),
    ]
    if "cublaslt" in peers:
        entrants.append(Entrant("cublaslt", lambda a, b, bias, c: torch._addmm_activation(bias, a, b, use_gelu=True)))
    label = f"{size}x{size}x{size} bf16 NK bias gelu"
    return Problem(label, 2 * size**3, make, lambda a, b, bias: gelu(a.float() @ b.float() + bias.float()), entrants)


def main():
    known = ["triton", "cublaslt"]
    arguments = parse_arguments(__doc__, known)
    peers = known if arguments.peers is None else arguments.peers
    return report([*(plain(*row, arguments, peers) for row in SHAPES), fused(4096, arguments, peers)], arguments)


if __name__ == "__main__":
    sys.exit(main())
