"""The fused linear blocks in bf16, at Llama-8B's shapes, against `torch.compile`: cuBLAS and then Inductor's kernel.

The residual row's baseline also normalises. In the other rows ours also scales by 1 / rms, and the baseline need not.
"""

import sys
from functools import partial

import torch
from torch.nn.functional import cross_entropy, silu

from benchmarks.timing import Entrant, Problem, parse_arguments, report
from tilec.ops.fused.loss import linear_cross_entropy
from tilec.ops.fused.residual import count_parts, linear_residual
from tilec.ops.fused.rope import linear_rope
from tilec.ops.fused.swiglu import linear_swiglu, linear_swiglu_backward

WIDTH, MLP, CLASSES, HEADS, KV_HEADS, HEAD = 4096, 14336, 128256, 32, 8, 128
TRAINING, DECODING = 8192, 16  # tokens
DEVICE = "cuda"


def normal(*shape, scale=1.0):
    return torch.empty(shape, device=DEVICE, dtype=torch.bfloat16).normal_(std=scale)


def operands(tokens, columns, depth=None):
    depth = depth or WIDTH
    return normal(tokens, depth), normal(columns, depth, scale=depth**-0.5)


def unit_squares(tokens):
    """Rows that add up to 1, so that both entrants give the same result."""
    return torch.rand(tokens, count_parts(tokens, WIDTH), device=DEVICE).softmax(-1)


def add_and_normalise(x, w, residual, weight):
    total = x @ w.T + residual
    z = total.float()
    return total, (z * torch.rsqrt((z * z).mean(-1, keepdim=True) + 1e-6) * weight).to(x.dtype)


def gate(x, w, squares, keep=False):
    both = x @ w.T
    g, u = both.float().chunk(2, -1)
    y = (silu(g) * u).to(x.dtype)
    return (y, both) if keep else y


def gate_backward(grad, w_down, gate_up, squares):
    d, (g, u) = (grad @ w_down).float(), gate_up.float().chunk(2, -1)
    s = g.sigmoid()
    return torch.cat([(d * u * s * (1 + g * (1 - s))).to(grad.dtype), (d * g * s).to(grad.dtype)], -1)


def rotate(x, w, cos, sin, positions, squares):
    q, k, v = (x @ w.T).unflatten(1, (-1, HEAD)).split([HEADS, KV_HEADS, KV_HEADS], 1)
    c, s = ((table if positions is None else table[positions])[:, None].float() for table in (cos, sin))

    def turned(z):
        re, im = z.float().chunk(2, -1)
        return torch.cat([(re * c - im * s).to(x.dtype), (re * s + im * c).to(x.dtype)], -1)

    return turned(q), turned(k), v


def loss(x, w, target, squares):
    return cross_entropy((x @ w.T).float(), target, reduction="none")


def first(function):
    return lambda *arguments: function(*arguments)[0]


def problem(label, tokens, weights, make, formula, ours, only=lambda function: function):
    entrants = [Entrant("torch.compile", only(torch.compile(formula, dynamic=False))), Entrant("tilec", ours)]
    return Problem(f"{label}, {tokens} tokens", 2 * tokens * weights, make, only(formula), entrants, outputs=())


def residual_problem(label, tokens, depth):
    def make():
        return *operands(tokens, WIDTH, depth), normal(tokens, WIDTH), normal(WIDTH)

    return problem(label, tokens, WIDTH * depth, make, add_and_normalise, first(linear_residual), only=first)


def swiglu_problem(tokens, keep=False):
    return problem(
        "swiglu, kept" if keep else "swiglu",
        tokens,
        2 * MLP * WIDTH,
        lambda: (*operands(tokens, 2 * MLP), unit_squares(tokens)),
        partial(gate, keep=keep),
        lambda x, w, squares: linear_swiglu(x, w, squares=squares, keep=keep),
    )


def swiglu_backward_problem(tokens):
    return problem(
        "swiglu backward",
        tokens,
        MLP * WIDTH,
        lambda: (normal(tokens, WIDTH), normal(WIDTH, MLP, scale=0.02), normal(tokens, 2 * MLP), unit_squares(tokens)),
        gate_backward,
        lambda grad, w_down, gate_up, squares: linear_swiglu_backward(grad, gate_up, w_down=w_down, squares=squares)[0],
    )


def rope_problem(tokens, gathered):
    columns = (HEADS + 2 * KV_HEADS) * HEAD

    def make():
        angles = 7 * torch.rand(TRAINING if gathered else tokens, HEAD // 2, device=DEVICE)
        positions = torch.randint(len(angles), (tokens,), device=DEVICE) if gathered else None
        tables = angles.cos().bfloat16(), angles.sin().bfloat16()
        return *operands(tokens, columns), *tables, positions, unit_squares(tokens)

    def ours(*arguments):
        return linear_rope(*arguments[:-1], heads=HEADS, kv_heads=KV_HEADS, squares=arguments[-1])

    return problem("rope, positions" if gathered else "rope", tokens, columns * WIDTH, make, rotate, ours)


def loss_problem(tokens):
    return problem(
        "cross-entropy",
        tokens,
        CLASSES * WIDTH,
        lambda: (*operands(tokens, CLASSES), torch.randint(CLASSES, (tokens,), device=DEVICE), unit_squares(tokens)),
        loss,
        lambda x, w, target, squares: linear_cross_entropy(x, w, target, squares=squares),
    )


def problems():
    return [
        residual_problem("residual", TRAINING, WIDTH),
        residual_problem("residual, deep", TRAINING, MLP),
        swiglu_problem(TRAINING),
        swiglu_problem(TRAINING, keep=True),
        swiglu_backward_problem(TRAINING),
        rope_problem(TRAINING, gathered=False),
        rope_problem(TRAINING, gathered=True),
        loss_problem(TRAINING // 2),
        residual_problem("residual", DECODING, WIDTH),
        residual_problem("residual, deep", DECODING, MLP),
        swiglu_problem(DECODING),
        rope_problem(DECODING, gathered=True),
    ]


def main():
    arguments = parse_arguments(__doc__, [], rounds=5)
    if arguments.pin:
        sys.exit("the fused blocks pick their own tilings, so --pin has nothing to set")
    return report(problems(), arguments, "Microseconds")


if __name__ == "__main__":
    sys.exit(main())
