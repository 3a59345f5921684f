"""`ops.fp8_matmul` against cuBLAS (`torch._scaled_mm`) and DeepGEMM. Labels are MxNxK and the scaling.

"block" is a scale for each token and 128 channels, and for each 128x128 of the weight. Nobody uses fast accumulation.
DeepGEMM is `pip install sgl-deep-gemm`. The pins BM and BN replace tilec's tile.
"""

import sys
from functools import partial

import torch

from benchmarks.timing import Entrant, Problem, parse_arguments, report
from tilec import ops
from tilec.ops.fp8 import choose_tile, scaled_matmul

SCALINGS = {"block": ("group", "block"), "row": ("row", "row"), "tensor": ("tensor", "tensor")}
ROWS = [(size, scaling) for scaling in SCALINGS for size in (4096, 8192)]


def operands(size, scaling):
    """Rows differ in size, so that a misplaced scale fails the check."""
    x, w = (torch.randn(size, size, device="cuda") * (torch.rand(size, 1, device="cuda") + 0.5) for _ in range(2))
    quantised = map(ops.quantize_fp8, (x.bfloat16(), w.bfloat16()), SCALINGS[scaling])
    return *(part for pair in quantised for part in pair), torch.empty_like(x, dtype=torch.bfloat16)


def reference(x, x_scales, w, w_scales):
    def scaled(values, scales):
        rows, columns = scales.shape
        return (values.float().view(rows, len(values) // rows, columns, -1) * scales[:, None, :, None]).view(
            values.shape
        )

    return scaled(x, x_scales) @ scaled(w, w_scales).T


def cublas(x, x_scales, w, w_scales, y):
    return torch._scaled_mm(x, w.T, x_scales, w_scales.T, out_dtype=y.dtype)


def deepgemm(x, x_scales, w, w_scales, y):
    import deep_gemm

    deep_gemm.fp8_gemm_nt((x, x_scales), (w, w_scales), y, compiled_dims="nk")


def problem(size, scaling, arguments, peers):
    def tilec(x, x_scales, w, w_scales, y):
        return ops.fp8_matmul(x, x_scales, w, w_scales, out=y)

    def pinned(x, x_scales, w, w_scales, y):
        constants = dict(zip(("BM", "BN", "X_PER", "W_PER"), (*choose_tile(size, size), *SCALINGS[scaling])))
        scaled_matmul.with_options(**arguments.options)(
            x, x_scales, w, w_scales, None, y, **constants | arguments.constants
        )

    entrants = [Entrant("cuBLAS", cublas), Entrant("tilec", pinned if arguments.pin else tilec)]
    if "deepgemm" in peers and scaling == "block":
        entrants.append(Entrant("deepgemm", deepgemm))
    return Problem(
        f"{size}x{size}x{size} {scaling}", 2 * size**3, partial(operands, size, scaling), reference, entrants
    )


def main():
    arguments = parse_arguments(__doc__, ["deepgemm"])
    peers = ["deepgemm"] if arguments.peers is None else arguments.peers
    return report([problem(*row, arguments, peers) for row in ROWS], arguments)


if __name__ == "__main__":
    sys.exit(main())
