"""`tilec.ops.attention_backward` in bf16 against cuDNN's backward pass alone, with `deterministic=True` beside.

Each time includes the helper kernels. The count of operations is for five products, and half that if causal.
"""

import math
import sys
from functools import partial

import torch

from benchmarks.timing import Entrant, Problem, parse_arguments, report
from tilec.ops import attention_backward

TOKENS, WIDTH, BAND = 16384, 2048, 64
# Head size, length, causal, and query heads for each key head.
SHAPES = [
    *((d, 8192, causal, 1) for d in (128, 64) for causal in (False, True)),
    (128, 2048, True, 1),
    (128, 2048, True, 4),
    (256, 8192, True, 1),
]


def head_formulas(grad, q, k, v, causal=False, window=None, soft_cap=None):
    """One head's result and three gradients, in f32."""
    (grad, q, k, v), scale = (x.float() for x in (grad, q, k, v)), q.shape[1] ** -0.5
    scores, slope = q @ k.T * scale, scale
    if soft_cap:
        squashed = (scores / soft_cap).tanh_()
        scores, slope = soft_cap * squashed, scale * (1 - squashed * squashed)
    if causal:
        seen = torch.ones_like(scores, dtype=torch.bool).tril_().triu_(1 - (window or len(q)))
        scores.masked_fill_(~seen, -math.inf)
    weights = scores.softmax(1)
    result = weights @ v
    ds = (grad @ v.T).sub_((grad * result).sum(1, keepdim=True)).mul_(weights).mul_(slope)
    return result, ds @ k, ds.T @ q, weights.T @ grad


def formulas(grad, q, k, v, **options):
    """The same, for arrays of [batch, heads, length, head size]."""
    run = q.shape[1] // k.shape[1]
    arrays = (x.flatten(0, 1) for x in (grad, q, k.repeat_interleave(run, 1), v.repeat_interleave(run, 1)))
    heads = [head_formulas(*head, **options) for head in zip(*arrays)]
    result, dq, dk, dv = (torch.stack(each).view(q.shape) for each in zip(*heads))
    return result, dq, *(x.unflatten(1, (-1, run)).sum(2) for x in (dk, dv))


def banded(arrays):
    """Errors are judged over bands of tokens, since a single token's gradient may be zero."""
    return [x.unflatten(2, (-1, BAND)).flatten(3) for x in arrays]


def make(shape, run, causal):
    grad, q = (torch.randn(shape, device="cuda", dtype=torch.bfloat16) for _ in range(2))
    k, v = (torch.randn_like(q[:, ::run].contiguous()) for _ in range(2))
    result, lse, *rest = torch.ops.aten._scaled_dot_product_cudnn_attention(q, k, v, None, True, 0.0, causal)
    return [grad, q, k, v, result, lse, rest, *map(torch.empty_like, (q, k, v))]


def cudnn(grad, q, k, v, result, lse, rest, *_, causal):
    q_offsets, k_offsets, queries, keys, seed, offset, _ = rest
    given = grad, q, k, v, result, lse, seed, offset, None, q_offsets, k_offsets, queries, keys, 0.0, causal
    return banded(torch.ops.aten._scaled_dot_product_cudnn_attention_backward(*given))


def ours(grad, q, k, v, result, lse, _, *out, **options):
    return banded(attention_backward(grad, q, k, v, result, lse.view(q.shape[:3]), **options, out=out))


def problem(d, length, causal, run, peers):
    shape = TOKENS // length, WIDTH // d, length, d
    entrants = [Entrant("cuDNN", partial(cudnn, causal=causal)), Entrant("tilec", partial(ours, causal=causal))]
    if "deterministic" in peers:
        entrants.append(Entrant("deterministic", partial(ours, causal=causal, deterministic=True)))
    return Problem(
        f"head {d} length {length} {'causal' if causal else 'full'}" + f" {run}:1" * (run > 1),
        (5 if causal else 10) * math.prod(shape) * length,
        partial(make, shape, run, causal),
        lambda *given: banded(formulas(*given[:4], causal=causal)[1:]),
        entrants,
        outputs=(-3, -2, -1),
    )


def main():
    arguments = parse_arguments(__doc__, ["deterministic"], rounds=5)
    if arguments.constants or arguments.options:
        sys.exit("ops.attention_backward makes its own choices: there is nothing to pin")
    peers = ["deterministic"] if arguments.peers is None else arguments.peers
    return report([problem(*row, peers) for row in SHAPES], arguments)


if __name__ == "__main__":
    sys.exit(main())
