"""Grouped products and whole layers of experts in bf16, against PyTorch's grouped product (CUTLASS).

Experts are uneven: the most popular is about three times as likely to get a row as the least. PyTorch multiplies
bf16 weights in the rows where tilec's are narrow.
"""

import sys
from itertools import pairwise

import torch
from torch.nn.functional import pad, silu

from benchmarks.timing import Entrant, Problem, parse_arguments, report
from tilec import ops
from tilec.ops.grouped import grouped_matmul, grouped_outer
from tilec.ops.routing import combine, dispatch, route

DEVICE = "cuda"
# Experts, rows, N and K.
PRODUCTS = [
    (8, 16384, 14336, 4096),
    (8, 16384, 4096, 14336),
    (64, 32768, 2048, 2048),
    (64, 16384, 2048, 2048),
    (64, 24576, 1408, 2048),
    (64, 24576, 2048, 1408),
    (64, 96, 1408, 2048),
]
GRADIENTS = [(8, 16384, 14336, 4096), (64, 24576, 1408, 2048)]
NARROW = [(32, 64, 5760, 2880), (32, 16384, 5760, 2880)]
LAYERS = [(64, 6, 4096, 2048, 1408), (64, 6, 16, 2048, 1408)]  # experts, choices, tokens, width, an expert's width


def random(*shape):
    return torch.randn(shape, device=DEVICE, dtype=torch.bfloat16)


def popularity(experts):
    return 0.5 + torch.randperm(experts, generator=torch.Generator().manual_seed(0)) / experts


def uneven_offsets(experts, rows):
    picks = torch.multinomial(popularity(experts), rows, True, generator=torch.Generator().manual_seed(1))
    return pad(picks.bincount(minlength=experts).cumsum(0), (1, 0)).to(DEVICE, torch.int32)


def spans(offsets):
    return [slice(*ends) for ends in pairwise(offsets.tolist())]


def each_expert(x, w, offsets):
    return torch.cat([x[span] @ matrix.T for span, matrix in zip(spans(offsets), w)])


def product(experts, rows, n, k):
    return Problem(
        f"product {experts} experts, {rows}x{n}x{k}",
        2 * rows * n * k,
        lambda: (random(rows, k), random(experts, n, k), uneven_offsets(experts, rows), random(rows, n)),
        each_expert,
        [
            Entrant("PyTorch", lambda x, w, offsets, y: torch._grouped_mm(x, w.mT, offsets[1:])),
            Entrant("tilec", lambda x, w, offsets, y: grouped_matmul(x, w, offsets, out=y)),
        ],
    )


def gradient(experts, rows, n, k):
    return Problem(
        f"weight gradient {experts} experts, {rows}x{n}x{k}",
        2 * rows * n * k,
        lambda: (random(rows, n), random(rows, k), uneven_offsets(experts, rows), random(experts, n, k)),
        lambda a, b, offsets: torch.stack([a[span].T @ b[span] for span in spans(offsets)]),
        [
            Entrant("PyTorch", lambda a, b, offsets, c: torch._grouped_mm(a.T, b, offsets[1:])),
            Entrant("tilec", lambda a, b, offsets, c: grouped_outer(a, b, offsets, out=c)),
        ],
    )


def narrow(experts, rows, n, k):
    def make():
        quantized = ops.quantize(random(experts * n, k), "mxfp4")
        w = ops.dequantize(quantized, torch.bfloat16).view(experts, n, k)
        return random(rows, k), w, quantized, uneven_offsets(experts, rows), random(rows, n)

    return Problem(
        f"mxfp4 {experts} experts, {rows}x{n}x{k}",
        2 * rows * n * k,
        make,
        lambda x, w, quantized, offsets: each_expert(x, w, offsets),
        [
            Entrant("PyTorch", lambda x, w, quantized, offsets, y: torch._grouped_mm(x, w.mT, offsets[1:])),
            Entrant("tilec", lambda x, w, quantized, offsets, y: grouped_matmul(x, quantized, offsets, out=y)),
        ],
    )


def layer(experts, choices, tokens, width, inner):
    def theirs(x, logits, up, down, y=None):
        best, chosen = logits.topk(choices)
        ranked, order = chosen.flatten().sort(stable=True)
        ends = torch.searchsorted(ranked, torch.arange(experts, device=DEVICE), right=True, out_int32=True)
        gate, hidden = torch._grouped_mm(x[order // choices], up.mT, ends).chunk(2, 1)
        results = torch._grouped_mm(silu(gate) * hidden, down.mT, ends)
        results = torch.empty_like(results).index_copy_(0, order, results).view(tokens, choices, width)
        return (best.softmax(1).to(x.dtype)[:, None] @ results)[:, 0]

    def ours(x, logits, up, down, y):
        weights, _, rows, offsets = route(logits, choices)
        hidden = ops.swiglu(*grouped_matmul(dispatch(x, rows), up, offsets).chunk(2, 1))
        return combine(grouped_matmul(hidden, down, offsets), rows, weights, out=y)

    def make():
        logits = torch.randn(tokens, experts, device=DEVICE) + popularity(experts).log().to(DEVICE) / 2
        up, down = random(experts, 2 * inner, width).mul_(width**-0.5), random(experts, width, inner)
        return random(tokens, width), logits, up, down, random(tokens, width)

    label = f"layer {choices} of {experts} experts, {tokens} tokens"
    entrants = [Entrant("PyTorch", theirs), Entrant("tilec", ours)]
    return Problem(label, 6 * tokens * choices * width * inner, make, theirs, entrants)


def problems():
    kinds = (product, PRODUCTS), (gradient, GRADIENTS), (layer, LAYERS), (narrow, NARROW)
    return [kind(*row) for kind, rows in kinds for row in rows]


def main():
    arguments = parse_arguments(__doc__, [], rounds=5)
    if arguments.pin:
        sys.exit("the grouped products pick their own tiles: --pin is not taken here")
    return report(problems(), arguments, "Microseconds")


if __name__ == "__main__":
    sys.exit(main())
