"""`tilec.ops.attention` in bf16 against cuDNN, with Triton and `schedule="source"` beside.

Every row has 16,384 tokens and a model width of 2,048. Source order runs at head size 128, unless --peers names it.
"""

import math
import sys
from functools import partial

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

from benchmarks.kernels import library_attention
from benchmarks.timing import Entrant, Problem, parse_arguments, report

TOKENS, WIDTH = 16384, 2048
SHAPES = [(d, length, causal) for d in (128, 64, 256) for length in (8192, 2048) for causal in (False, True)]


def reference(q, k, v, causal):
    """In f32, a head at a time."""
    length, d = q.shape[-2:]
    hidden = torch.ones(length, length, dtype=torch.bool, device=q.device).triu(1 if causal else length)
    heads = [
        (x.float() @ y.float().T / math.sqrt(d)).masked_fill_(hidden, -math.inf).softmax(-1) @ z.float()
        for x, y, z in zip(q.flatten(0, 1), k.flatten(0, 1), v.flatten(0, 1))
    ]
    return torch.stack(heads).view(q.shape)


def cudnn(q, k, v, o, causal):
    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
        return scaled_dot_product_attention(q, k, v, is_causal=causal)


def triton_entrants(d, causal):
    try:
        from benchmarks.triton_kernels import ATTENTION_SETTINGS, attention
    except ImportError as error:
        print(f"  triton is left out: {error}")
        return []
    return [Entrant("triton", partial(attention, causal=causal, setting=setting)) for setting in ATTENTION_SETTINGS[d]]


def problem(d, length, causal, arguments):
    shape = TOKENS // length, WIDTH // d, length, d
    peers = arguments.peers if arguments.peers is not None else ["triton", "source"] if d == 128 else ["triton"]
    ours = library_attention.with_options(**arguments.options)
    entrants = [Entrant("cuDNN", partial(cudnn, causal=causal)), Entrant("tilec", partial(ours, causal=causal))]
    if "source" in peers:
        entrants.append(Entrant("source", partial(ours.with_options(schedule="source"), causal=causal)))
    if "triton" in peers:
        entrants += triton_entrants(d, causal)
    return Problem(
        f"head {d} length {length} {'causal' if causal else 'full'}",
        (2 if causal else 4) * math.prod(shape) * length,
        lambda: [torch.randn(shape, device="cuda", dtype=torch.bfloat16) for _ in range(4)],
        partial(reference, causal=causal),
        entrants,
    )


def main():
    arguments = parse_arguments(__doc__, ["triton", "source"], rounds=5)
    if arguments.constants:
        sys.exit("ops.attention picks its own tile sizes: --pin takes only options here")
    return report([problem(*row, arguments) for row in SHAPES], arguments)


if __name__ == "__main__":
    sys.exit(main())
