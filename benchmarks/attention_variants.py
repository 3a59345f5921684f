"""Attention with a sliding window, a soft cap, packed sequences or FP8 operands, at head size 128.

The peer is PyTorch's FlashAttention-2, or for FP8 cuDNN in bf16. PyTorch has no kernel with a soft cap. Only visible
pairs of a query and a key count as operations.
"""

import sys
from functools import partial
from itertools import accumulate, pairwise

import torch

from benchmarks.attention import cudnn, reference
from benchmarks.attention_backward import BAND, formulas
from benchmarks.timing import Entrant, Problem, parse_arguments, report
from tilec.ops import attention, attention_backward, fp8_attention, varlen_attention, varlen_attention_backward

HEADS, HEAD, LENGTH, WINDOW, CAP = 16, 128, 8192, 1024, 50.0
PACKED = (4000, 317, 2500, 1100, 61, 3333, 777, 1900, 2396)  # 16,384 tokens


class Causal:
    """Sequences in arrays of [tokens, heads, head size]. If all have one length, they run as a batch."""

    def __init__(self, lengths, **options):
        self.lengths, self.options, self.dense = lengths, {"causal": True, **options}, len(set(lengths)) == 1
        self.bounds = [0, *accumulate(lengths)]

    def batch(self, *arrays):
        return [x.unflatten(0, (len(self.lengths), -1)).transpose(1, 2) for x in arrays]

    def make(self):
        """grad, q, k, v, offsets, the forward's result and lse, and three outputs."""
        shape = self.bounds[-1], HEADS, HEAD
        grad, q, k, v, result, *out = (torch.randn(shape, device="cuda", dtype=torch.bfloat16) for _ in range(8))
        offsets = torch.tensor(self.bounds, device="cuda", dtype=torch.int32)
        lse = self.forward(q, k, v, offsets, result, return_lse=True)[1]
        return [grad, q, k, v, offsets, result, lse, *out]

    def forward(self, q, k, v, offsets, out, **options):
        if self.dense:
            return attention(*self.batch(q, k, v), **self.options, **options, out=self.batch(out)[0])
        return varlen_attention(q, k, v, offsets, offsets, **self.options, **options, out=out)

    def ours(self, backward, grad, q, k, v, offsets, result, lse, *out):
        if not backward:
            self.forward(q, k, v, offsets, out[0])
        elif self.dense:
            attention_backward(*self.batch(grad, q, k, v, result), lse, **self.options, out=self.batch(*out))
        else:
            varlen_attention_backward(grad, q, k, v, result, lse, offsets, offsets, **self.options, out=out)
        return banded(out if backward else out[:1])

    def flash(self, backward, grad, q, k, v, offsets, result, lse, *_):
        window = self.options.get("window")
        limits = {"window_size_left": window - 1, "window_size_right": 0} if window else {}
        if self.dense:
            grad, q, k, v, result = (x.unflatten(0, (len(self.lengths), -1)) for x in (grad, q, k, v, result))
        sizes = *[None if self.dense else offsets] * 2, *[max(self.lengths)] * 2, 0.0, True
        if not backward:
            return banded(torch.ops.aten._flash_attention_forward(q, k, v, *sizes, False, **limits)[:1])
        state = torch.empty(2, device=q.device, dtype=torch.uint64)  # of dropout, which is off
        return banded(
            torch.ops.aten._flash_attention_backward(grad, q, k, v, result, lse, *sizes, state, state, **limits)
        )

    def reference(self, backward, *given):
        sequences = ([x[None, start:stop].transpose(1, 2) for x in given[:4]] for start, stop in pairwise(self.bounds))
        found = [
            torch.cat(parts, 2)[0].transpose(0, 1) for parts in zip(*(formulas(*s, **self.options) for s in sequences))
        ]
        return banded(found[1:] if backward else found[:1])

    def problem(self, label, backward):
        pairs = sum(min(i + 1, self.options.get("window", length)) for length in self.lengths for i in range(length))
        peers = [] if "soft_cap" in self.options else [Entrant("flash", partial(self.flash, backward))]
        return Problem(
            f"{label} {'backward' if backward else 'forward'}",
            (10 if backward else 4) * pairs * HEADS * HEAD,
            self.make,
            partial(self.reference, backward),
            [*peers, Entrant("tilec", partial(self.ours, backward))],
            outputs=(-3, -2, -1),
        )


def banded(arrays):
    return [x.reshape(-1, BAND * HEADS * HEAD) for x in arrays]


def fp8_problem(causal):
    """The time includes turning `v`."""
    shape = 2, HEADS, LENGTH, HEAD

    def make():
        codes = [torch.randn(shape, device="cuda").to(torch.float8_e4m3fn) for _ in range(3)]
        same = [x.bfloat16() for x in codes]
        return [*same, *codes, torch.ones(shape[:2], device="cuda"), torch.empty_like(same[0])]

    def ours(*given):
        fp8_attention(*given[3:6], *given[6:7] * 3, causal, out=given[7])

    return Problem(
        f"FP8 {'causal' if causal else 'full'} forward",
        (4 if causal else 8) * HEADS * LENGTH**2 * HEAD,
        make,
        lambda *given: reference(*given[:3], causal),
        [Entrant("cuDNN bf16", lambda *given: cudnn(*given[:3], None, causal)), Entrant("tilec", ours)],
        tolerance=0.04,  # rounding the weights to e4m3 alone gives 0.027
    )


def main():
    arguments = parse_arguments(__doc__, [], rounds=5)
    if arguments.constants or arguments.options:
        sys.exit("these functions make their own choices: there is nothing to pin")
    cases = {
        f"window {WINDOW}": Causal([LENGTH] * 2, window=WINDOW),
        "soft cap": Causal([LENGTH] * 2, soft_cap=CAP),
        "packed": Causal(PACKED),
    }
    problems = [case.problem(label, backward) for label, case in cases.items() for backward in (False, True)]
    return report([*problems, fp8_problem(False), fp8_problem(True)], arguments)


if __name__ == "__main__":
    sys.exit(main())
