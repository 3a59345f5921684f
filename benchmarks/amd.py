"""`tilec.ops` on an AMD GPU: the GEMM against hipBLASLt, and attention against PyTorch's own."""

import math
import sys
from functools import partial

import torch
from torch.nn.functional import scaled_dot_product_attention

from benchmarks import attention, gemm, kernels
from benchmarks.timing import Entrant, Problem, parse_arguments, report


def products(options):
    for shape, dtype, order in gemm.SHAPES:
        entrants = [
            Entrant("hipBLASLt", lambda a, b, c: torch.mm(a, b, out=c)),
            Entrant("tilec", kernels.library_matmul.with_options(**options)),
            Entrant("source", kernels.library_matmul.with_options(**options | {"schedule": "source"})),
        ]
        label, make = f"{'x'.join(map(str, shape))} {dtype} {order}", partial(gemm.operands, shape, dtype, order)
        yield Problem(label, 2 * math.prod(shape), make, lambda a, b: a.float() @ b.float(), entrants)


def pytorch_attention(q, k, v, o, causal):
    return scaled_dot_product_attention(q, k, v, is_causal=causal)


def heads(shape):
    return [torch.randn(shape, device="cuda", dtype=torch.bfloat16) for _ in range(4)]


def attentions(options):
    for d, length, causal in attention.SHAPES:
        shape = attention.TOKENS // length, attention.WIDTH // d, length, d
        entrants = [
            Entrant("PyTorch", partial(pytorch_attention, causal=causal)),
            Entrant("tilec", partial(kernels.library_attention.with_options(**options), causal=causal)),
        ]
        label, flops = f"head {d} length {length} {'causal' if causal else 'full'}", 4 * math.prod(shape) * length
        reference = partial(attention.reference, causal=causal)
        yield Problem(label, flops / (1 + causal), partial(heads, shape), reference, entrants)


def main():
    if not (torch.version.hip and torch.cuda.is_available()):
        sys.exit("This benchmark needs an AMD GPU, and PyTorch built for ROCm.")
    arguments = parse_arguments(__doc__, [], rounds=5)
    if arguments.constants:
        sys.exit("tilec.ops picks its own tile sizes: --pin takes only options here")
    torch.backends.cuda.preferred_blas_library("hipblaslt")
    return report([*products(arguments.options), *attentions(arguments.options)], arguments)


if __name__ == "__main__":
    sys.exit(main())
