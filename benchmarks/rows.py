"""The kernels that only move memory, on 256 MiB of bf16, against a plain copy and `torch.compile`.

Labels are the kernel and the width of its rows. GB/s counts each input and output once.
"""

import multiprocessing
import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch.nn import functional

from benchmarks import tables
from benchmarks.timing import Entrant, Problem, parse_arguments, race
from tilec import ops, tile
from tilec.tile import In, Out

ELEMENTS, WIDTHS, EPS = 2**27, (4096, 5000, 32768), 1e-5
POSITIONS = 4096
M, N = tile.dims("M N")


@tile.kernel
def add(a: In[M, N], b: In[M, N], c: Out[M, N], *, BM=1, BN=1024):
    for m, n in tile.grid(tile.tiles(M, BM), tile.tiles(N, BN)):
        c[m, n] = a[m, n] + b[m, n]


@tile.kernel
def transpose(x: In[M, N], y: Out[N, M], *, BM=128, BN=128):
    for m, n in tile.grid(tile.tiles(M, BM), tile.tiles(N, BN)):
        y[n, m] = x[m, n].T


def make(kinds, width):
    """A random array for each letter."""
    rows, head = ELEMENTS // width // 64 * 64, 128 if width % 128 == 0 else 200
    random = partial(torch.randn, device="cuda", dtype=torch.bfloat16)
    makers = {
        "x": lambda: random(rows, width),
        "T": lambda: random(width, rows),
        "y": lambda: random(rows, width).softmax(-1),
        "w": lambda: random(width),
        "r": lambda: random(rows, dtype=torch.float32),
        "t": lambda: torch.randint(width, (rows,), device="cuda"),
        "h": lambda: random(rows, width // head, head),
        "c": lambda: random(POSITIONS, head // 2, dtype=torch.float32),
        "p": lambda: torch.arange(rows, device="cuda")[:, None] % POSITIONS,
    }
    return tuple(makers[kind]() for kind in kinds)


def rms_norm(x, w):
    z = x.float()
    return (z * torch.rsqrt((z * z).mean(-1, keepdim=True) + EPS) * w).to(x.dtype)


def layer_norm(x, w, b):
    return functional.layer_norm(x, w.shape, w, b, EPS)


def norm_backward(grad, x, w, centred):
    d, z = grad.float(), x.float()
    z = z - z.mean(-1, keepdim=True) if centred else z
    scale = torch.rsqrt((z * z).mean(-1, keepdim=True) + EPS)
    unit, g = z * scale, d * w
    dx = g - unit * (g * unit).mean(-1, keepdim=True)
    dx = (dx - g.mean(-1, keepdim=True) if centred else dx) * scale
    found = dx.to(x.dtype), (d * unit).sum(0).to(w.dtype)
    return (*found, d.sum(0).to(w.dtype)) if centred else found


def softmax_backward(grad, y):
    g, p = grad.float(), y.float()
    return (p * (g - (g * p).sum(-1, keepdim=True))).to(y.dtype)


def cross_entropy_backward(grad, x, target):
    hit = torch.arange(x.shape[-1], device=x.device) == target[:, None]
    return ((x.float().softmax(-1) - hit.float()) * torch.where(target == -100, 0, grad)[:, None]).to(x.dtype)


def swiglu_backward(grad, gate, up):
    d, g, s = grad.float(), gate.float(), gate.float().sigmoid()
    return (d * up * s * (1 + g * (1 - s))).to(gate.dtype), (d * g * s).to(up.dtype)


def rope(x, cos, sin, positions, sign):
    (first, second), c, s = x.float().chunk(2, -1), cos[positions], sign * sin[positions]
    return torch.cat((first * c - second * s, first * s + second * c), -1).to(x.dtype)


@dataclass
class Case:
    """`kinds` spells the inputs and then the first output, for `make`. `passes` counts the large arrays moved."""

    kinds: str
    passes: int
    ours: Callable
    formula: Callable


def library(function, **keywords):
    """Like the formula, it allocates its own results."""
    return lambda *tensors: function(*tensors[:-1], **keywords)


CASES = {
    "add": Case("xxx", 3, add, lambda a, b: a + b),
    "transpose": Case("xT", 2, transpose, lambda x: x.T.contiguous()),
    "softmax": Case("xx", 2, library(ops.softmax), lambda x: x.softmax(-1)),
    "rms_norm": Case("xwx", 2, library(ops.rms_norm, eps=EPS), rms_norm),
    "layer_norm": Case("xwwx", 2, library(ops.layer_norm, eps=EPS), layer_norm),
    "rms_norm residual": Case(
        "xwxx",
        4,
        lambda x, w, r, _: ops.rms_norm(x, w, eps=EPS, residual=r),
        lambda x, w, r: (rms_norm(x + r, w), x + r),
    ),
    "layer_norm residual": Case(
        "xwwxx",
        4,
        lambda x, w, b, r, _: ops.layer_norm(x, w, b, eps=EPS, residual=r),
        lambda x, w, b, r: (layer_norm(x + r, w, b), x + r),
    ),
    "rope": Case("hccph", 2, library(ops.rope), lambda x, c, s, p: rope(x, c, s, p, 1)),
    "swiglu": Case("xxx", 3, library(ops.swiglu), lambda gate, up: functional.silu(gate) * up),
    "cross_entropy": Case(
        "xtr", 1, library(ops.cross_entropy), lambda x, t: functional.cross_entropy(x.float(), t, reduction="none")
    ),
    "softmax_backward": Case("xyx", 3, library(ops.softmax_backward), softmax_backward),
    "rms_norm_backward": Case(
        "xxwx", 3, library(ops.rms_norm_backward, eps=EPS), lambda g, x, w: norm_backward(g, x, w, False)
    ),
    "layer_norm_backward": Case(
        "xxwwx", 3, library(ops.layer_norm_backward, eps=EPS), lambda g, x, w, _: norm_backward(g, x, w, True)
    ),
    "rope_backward": Case("hccph", 2, library(ops.rope_backward), lambda x, c, s, p: rope(x, c, s, p, -1)),
    "swiglu_backward": Case("xxxx", 5, library(ops.swiglu_backward), swiglu_backward),
    "cross_entropy_backward": Case("rxtx", 2, library(ops.cross_entropy_backward), cross_entropy_backward),
}
# The driver's copy is slow at some sizes, so the faster of these is the baseline.
COPIES = [Case("xx", 2, run, lambda x: x) for run in (lambda x, y: y.copy_(x), lambda x, y: torch.mul(x, 1, out=y))]


def first(result):
    return result[0] if isinstance(result, tuple) else result


def compiled(formula):
    from torch._inductor import config

    # Kernels are tuned in the measuring process, and not while other processes disturb the card.
    config.autotune_local_cache, config.compile_threads = False, 1
    return torch.compile(formula, dynamic=False, fullgraph=True)


def warm(row):
    """Fills Inductor's cache on disk. A failure shows again when the row is measured."""
    case, width = CASES[row[0]], row[1]
    try:
        compiled(case.formula)(*make(case.kinds[:-1], width))
        torch.cuda.empty_cache()
    except Exception:
        return


def measure(name, case, width, arguments, with_peer):
    """GB/s by entrant."""
    entrants = [Entrant("tilec", lambda *tensors: first(case.ours(*tensors)))]
    if with_peer:
        peer = compiled(case.formula)
        entrants.append(Entrant("compile", lambda *tensors: first(peer(*tensors[:-1]))))

    def reference(*inputs):
        return first(case.formula(*(t.float() if t.is_floating_point() else t for t in inputs)))

    moved = case.passes * 2 * width * (ELEMENTS // width // 64 * 64)
    problem = Problem(f"{name} {width}", moved, partial(make, case.kinds, width), reference, entrants)
    return {entrant: moved / ms / 1e6 for entrant, ms in race(problem, arguments.rounds, arguments.rest).items()}


def main():
    arguments = parse_arguments(__doc__, ["compile"], rounds=5)
    if arguments.pin:
        sys.exit("The library picks its own tiles, so this benchmark takes no --pin.")
    with_peer = arguments.peers is None or "compile" in arguments.peers
    rows = [(name, width) for width in WIDTHS for name in CASES if re.search(arguments.shapes, f"{name} {width}")]
    if with_peer and len(rows) > 2:
        with multiprocessing.get_context("spawn").Pool(min(len(rows), os.cpu_count(), 14)) as pool:
            pool.map(warm, rows[::-1], chunksize=1)
    torch.manual_seed(0)
    copies = {
        width: max(measure("copy", copy, width, arguments, False)["tilec"] for copy in COPIES)
        for width in sorted({width for _, width in rows})
    }
    caption = f"Share of a copy's bandwidth, and speed over `torch.compile`. {tables.hardware()}."
    tables.heading(caption, "Row width", *copies)
    tables.row("copy, GB/s", *(f"{speed:.0f}" for speed in copies.values()))
    failures = 0
    for name in dict.fromkeys(name for name, _ in rows):
        cells = dict.fromkeys(copies, "")
        for width in (width for width in copies if (name, width) in rows):
            speeds = measure(name, CASES[name], width, arguments, with_peer)
            failures += "tilec" not in speeds
            if ours := speeds.pop("tilec", None):
                cells[width] = ", ".join(
                    [f"{ours / copies[width]:.0%}", *(f"{ours / s:.2f}x" for s in speeds.values())]
                )
        tables.row(f"`{name}`", *cells.values())
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
