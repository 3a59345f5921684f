"""The loops of `loop_kernels.py`: the solver's order against source order."""

import sys
from functools import partial

import torch

from benchmarks import loop_kernels as kernels
from benchmarks.timing import Entrant, Problem, parse_arguments, report


def normal(*shape, scale=1.0, dtype=torch.bfloat16):
    return (torch.randn(shape, device="cuda") * scale).to(dtype)


def two_layers(m=132 * 256, d=128, f=8192):
    def make():
        return [normal(m, d), normal(d, f, scale=d**-0.5), normal(f, d), normal(m, d)]

    def reference(x, up, down):
        return torch.nn.functional.silu(x.float() @ up.float()) @ down.float()

    return 4 * m * d * f, make, reference, lambda kernel, *tensors: kernel(*tensors)


def linear_attention(b=32, s=8192, d=128):
    """With a sequence for every processor, memory would set the pace and not the order."""

    def reference(q, k, v):
        return torch.stack([(x.float() @ y.float().T).tril() @ z.float() for x, y, z in zip(q, k, v)])

    flops = 4 * b * s * d * (128 + d)
    return flops, lambda: [normal(b, s, d) for _ in range(4)], reference, lambda kernel, *tensors: kernel(*tensors)


def scaled_matmul(size=4096):
    def make():
        scales = [torch.rand(size // 128, n, device="cuda") + 0.5 for n in (size, size // 128)]
        return [*(normal(size, size, dtype=torch.float8_e4m3fn) for _ in range(2)), *scales, normal(size, size)]

    def reference(a, b, a_scale, b_scale):
        right = b.float().T * b_scale.repeat_interleave(128, 0).repeat_interleave(128, 1)
        return (a.float() * a_scale.T.repeat_interleave(128, 1)) @ right

    return 2 * size**3, make, reference, lambda kernel, *tensors: kernel(*tensors)


def attention_backward(b=33, s=2048, d=128):
    """It is `dk` that is compared. The row statistics need not be the true ones for that."""
    scale, dq, dv = d**-0.5, normal(b, s // 128, s, d), normal(b, s, d)

    def make():
        statistics = [normal(b, s, dtype=torch.float32) for _ in range(2)]
        return [*(normal(b, s, d) for _ in range(4)), *statistics, normal(b, s, d)]

    def reference(q, k, v, do, lse, delta):
        p = torch.exp2(k.float() @ q.float().mT * (scale * kernels.LOG2_E) - lse[:, None])
        return (p * (v.float() @ do.float().mT - delta[:, None])) @ q.float() * scale

    return 10 * b * s * s * d, make, reference, lambda kernel, *given: kernel(*given[:6], dq, given[6], dv, scale)


def problems(arguments):
    loops = two_layers, linear_attention, attention_backward
    for loop, sizes in [*((loop, {"d": d}) for loop in loops for d in (128, 64)), (scaled_matmul, {})]:
        label = " ".join([loop.__name__, *map(str, sizes.values())])
        flops, make, reference, launch = loop(**sizes)
        solved = getattr(kernels, loop.__name__).with_options(**arguments.options)
        pinned = {"source": solved.with_options(schedule="source"), "tilec": solved}
        entrants = [Entrant(name, partial(launch, partial(k, **arguments.constants))) for name, k in pinned.items()]
        yield Problem(label, flops, make, reference, entrants)


def main():
    arguments = parse_arguments(__doc__, [])
    return report(problems(arguments), arguments)


if __name__ == "__main__":
    sys.exit(main())
