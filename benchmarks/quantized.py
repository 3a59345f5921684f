"""`ops.quantized_matmul` against bf16 cuBLAS and Humming, in groups of 128. Labels are NxK, type and tokens.

All three multiply by the same numbers. Weights rotate through more memory than L2 holds. The pins BM, BN, BK and SHARE
replace parts of tilec's plan. Humming is `pip install humming-kernels`.
"""

import json
import multiprocessing
import re
import statistics
import sys
from dataclasses import replace
from functools import cached_property, partial
from itertools import count, groupby

import torch

from benchmarks import tables
from benchmarks.timing import Entrant, Problem, parse_arguments, race
from tilec import ops, tile
from tilec.ops.weight_only import choose_plan, weight_only

GROUP = 128
LARGE, SMALL = (28672, 8192), (14336, 4096)
HEADLINE = [(shape, "i4", tokens) for shape in (LARGE, SMALL) for tokens in (1, 16, 64, 256, 2048)]
WIDTHS = [(LARGE, name, 16) for name in ("i3", "i5", "i6", "i7", "i8", "u4", "i2", "u1")]
ROWS = [*HEADLINE, *WIDTHS, *(((4096, 14336), "i4", tokens) for tokens in (1, 16, 256))]
WARMING_SECONDS = 60


def label_of(shape, name, tokens):
    return f"{shape[0]}x{shape[1]} {name} m={tokens}"


class Weights:
    """One random matrix, in each entrant's form. Its size counts as that of the codes."""

    def __init__(self, shape, name, tokens):
        self.dtype, self.tokens = getattr(tile, name), tokens
        groups, draw = (shape[0], shape[1] // GROUP), partial(torch.randint, device="cuda", dtype=torch.uint8)
        self.codes, self.middle = draw(2**self.dtype.bits, shape), -self.dtype.min
        self.zeros = draw(2**self.dtype.bits, groups) if self.dtype.min == 0 else None
        self.scales = ((torch.rand(groups, device="cuda") + 0.5) * 0.1 / 2**self.dtype.bits).bfloat16()

    def numel(self):
        return self.codes.numel() * self.dtype.bits // 8

    def element_size(self):
        return 1

    @cached_property
    def dense(self):
        values = self.codes.bfloat16().unflatten(1, (-1, GROUP))
        values -= self.middle if self.zeros is None else self.zeros[..., None]
        return values.mul_(self.scales[..., None]).flatten(1)

    @cached_property
    def tilec(self):
        values = tile.prepack(self.codes.short() - self.middle, self.dtype)
        return ops.Quantized(values, self.scales, self.zeros, None, None, values.shape, self.dtype, GROUP, 1, None)

    @cached_property
    def humming(self):
        """The layer, and the part of its own table of kernels that these rows use, so that it compiles no others."""
        from humming.layer import HummingLayer
        from humming.ops import pack_weight
        from humming.tune import get_heuristics_config

        bits, (n, k) = self.dtype.bits, self.codes.shape
        config = {"dtype": f"uint{bits}", "group_size": GROUP, "has_zero_point": self.zeros is not None}
        with torch.device("cuda"):
            layer = HummingLayer(shape_n=n, shape_k=k, weight_config=config, torch_dtype=torch.bfloat16)
        tensors = {"weight": pack_weight(self.codes.int(), bits), "weight_scale": self.scales}
        if self.zeros is not None:
            tensors["zero_point"] = pack_weight(self.zeros.T.contiguous().int(), bits).T.contiguous()
        layer.load_from_tensors(tensors)
        layer.transform()
        table = get_heuristics_config(layer.humming_config)
        used = [row for row in table if any(row[0] <= m <= row[1] for m in self.tokens)]
        return partial(layer, tuning_config=json.dumps(used))


def warm_humming(shape, name, tokens):
    """Runs in a process of its own, and fills Humming's cache on disk."""
    Weights(shape, name, tokens).humming(torch.zeros(tokens[0], shape[1], device="cuda", dtype=torch.bfloat16))
    torch.cuda.synchronize()


def pinned(x, w, out, options, constants):
    processors = torch.cuda.get_device_properties().multi_processor_count
    w, fields = w.tilec, {"BM": "rows", "BN": "columns", "BK": "width", "SHARE": "share"}
    plan = choose_plan(len(x), *w.shape, w.dtype.bits, processors)
    plan = plan._replace(**{fields[name]: value for name, value in constants.items()})
    launch = weight_only.with_options(**options)
    launch(
        x, w.values, w.scales, w.zeros, None, None, None, out, GROUP=GROUP, GROUP_ROWS=1, HADAMARD=None, PLAN=(*plan,)
    )


def problem(shape, name, tokens, weights, all_tokens):
    """`weights` keeps the matrices, for the rows that differ only in their tokens."""
    (n, k), numbers = shape, count()

    def make():
        if (number := next(numbers)) == len(weights):
            weights.append(Weights(shape, name, all_tokens))
        random = partial(torch.randn, device="cuda", dtype=torch.bfloat16)
        return random(tokens, k), weights[number], random(tokens, n)

    entrants = [
        Entrant("cuBLAS", lambda x, w, y: torch.mm(x, w.dense.T, out=y)),
        Entrant("tilec", lambda x, w, y: ops.quantized_matmul(x, w.tilec, out=y)),
        Entrant("humming", lambda x, w, y: w.humming(x, outputs=y)),
    ]
    return Problem(
        label_of(shape, name, tokens), 2 * tokens * n * k, make, lambda x, w: (x @ w.dense.T).float(), entrants
    )


def prepared(row, peers):
    """A graph must not capture the making of a weight, so each entrant's form is made with the inputs."""

    def make():
        x, w, y = row.make()
        for form in ("dense", "tilec", *peers):
            try:
                getattr(w, form)
            except Exception:  # the race meets it again, and reports it
                continue
        return x, w, y

    return replace(row, make=make, entrants=[e for e in row.entrants if e.name in ("cuBLAS", "tilec", *peers)])


def main():
    arguments = parse_arguments(__doc__, ["humming"])
    peers = ["humming"] if arguments.peers is None else arguments.peers
    rows = [row for row in ROWS if re.search(arguments.shapes, label_of(*row))]
    layers = [(*layer, [row[2] for row in same]) for layer, same in groupby(rows, key=lambda row: row[:2])]
    if peers and len(layers) > 1:
        with multiprocessing.get_context("spawn").Pool(len(layers)) as pool:
            pool.starmap_async(warm_humming, layers).wait(WARMING_SECONDS)

    torch.manual_seed(0)
    caption = f"Microseconds, and tilec's speed over each peer. {tables.hardware()}."
    tables.heading(caption, "", "tilec", "cuBLAS", *peers)
    headline, failures = [], 0
    for shape, name, all_tokens in layers:
        weights = []
        for tokens in all_tokens:
            row = prepared(problem(shape, name, tokens, weights, all_tokens), peers)
            if arguments.pin:
                row.entrants[1].run = partial(pinned, options=arguments.options, constants=arguments.constants)
            times = race(row, arguments.rounds, arguments.rest)
            ours = times.pop("tilec", float("nan"))
            cells = {peer: f"{ms * 1e3:.1f}, {ms / ours:.2f}x" for peer, ms in times.items()}
            tables.row(row.label, f"{ours * 1e3:.1f}", *(cells.get(peer, "") for peer in ("cuBLAS", *peers)))
            failures += ours != ours
            if "humming" in times and (shape, name, tokens) in HEADLINE:
                headline.append(times["humming"] / ours)
    if headline:
        label = f"geometric mean of the first {len(headline)}"
        tables.row(label, "", "", f"{statistics.geometric_mean(headline):.3f}x")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
