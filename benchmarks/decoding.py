"""`paged_attention` over shuffled pages, against a plain read of as many bytes as its keys, values and scales have.

The layer has 32 query heads, 8 KV heads and heads of 128. The plain read is the faster of PyTorch's sum and a sum in
the tile language. `sdpa` is PyTorch's attention on the same tokens in bf16, unpaged, where all lengths are equal.
"""

import re
import sys
from dataclasses import dataclass

import torch
from torch.nn.functional import scaled_dot_product_attention

from benchmarks import tables
from benchmarks.timing import parse_arguments
from tilec import tile
from tilec.bench import racing
from tilec.ops.kv_cache import append_kv
from tilec.ops.paged import paged_attention
from tilec.tile import In, Out, f32
from tilec.tuning import clocks

HEADS, KV_HEADS, HEAD = 32, 8, 128
EVEN, UNEVEN = (8192,) * 32, (131072, 32768, *range(100, 6100, 200))
KINDS = {"bf16": torch.bfloat16, "fp8": torch.float8_e4m3fn, "fp8 scaled": torch.float8_e4m3fn, "4 bits": torch.uint8}
N = tile.dims("N")


@dataclass(frozen=True)
class Row:
    kind: str
    page: int
    lengths: tuple[int, ...]
    heads_first: bool = False
    tokens: int = 1

    def __str__(self):
        lengths = self.lengths[0] if len(set(self.lengths)) == 1 else "uneven"
        notes = " HND" * self.heads_first + f" {self.tokens} tokens" * (self.tokens > 1)
        return f"{self.kind} page {self.page} {len(self.lengths)}x{lengths}{notes}"


ROWS = [
    *(Row(kind, page, EVEN) for kind in ("bf16", "fp8", "4 bits") for page in (16, 64)),
    Row("fp8 scaled", 16, EVEN),
    Row("4 bits", 16, EVEN, heads_first=True),
    Row("bf16", 16, UNEVEN),
    Row("bf16", 16, EVEN, tokens=4),
    Row("bf16", 16, (1024,) * 32),
    Row("bf16", 16, (8192,)),
]


@tile.kernel
def sums(x: In[N], y: Out[tile.cdiv(N, 8192)]):
    for n in tile.grid(tile.tiles(N, 8192)):
        y[n.start // 8192] = x[n].to(f32).sum()


def empty_cache(row, pages, device):
    """Its codes, and its scales if it has any."""

    def empty(dtype, *rest):
        if row.heads_first:
            return torch.empty(pages, KV_HEADS, row.page, *rest, dtype=dtype, device=device).transpose(1, 2)
        return torch.empty(pages, row.page, KV_HEADS, *rest, dtype=dtype, device=device)

    scaled = row.kind in ("fp8 scaled", "4 bits")
    codes = empty(KINDS[row.kind], HEAD // 2 if row.kind == "4 bits" else HEAD)
    return codes, empty(torch.float32) if scaled else None


def make(row, device="cuda"):
    counts = torch.tensor([-(-length // row.page) for length in row.lengths])
    table = torch.zeros(len(counts), int(counts.max()), dtype=torch.int32)
    table[torch.arange(table.shape[1]) < counts[:, None]] = torch.randperm(int(counts.sum()), dtype=torch.int32)
    table, lengths = table.to(device), torch.tensor(row.lengths, dtype=torch.int32, device=device)
    (k, k_scale), (v, v_scale) = (empty_cache(row, int(counts.sum()), device) for _ in "kv")
    for b, length in enumerate(row.lengths):
        new = torch.randn(2, 1, length, KV_HEADS, HEAD, dtype=torch.bfloat16, device=device)
        append_kv(*new, k, v, table[b : b + 1], lengths[b : b + 1].clone(), k_scale=k_scale, v_scale=v_scale)
    q = torch.randn(len(counts), row.tokens, HEADS, HEAD, dtype=torch.bfloat16, device=device)
    return q, k, v, table, lengths, k_scale, v_scale, torch.full_like(q, torch.nan)


def decode(q, k, v, table, lengths, k_scale, v_scale, out):
    paged_attention(q, k, v, table, lengths, k_scale=k_scale, v_scale=v_scale, out=out)


def tokens_of(codes, scales, pages, length):
    """A sequence's keys or values in f32, as [heads, length, head size]."""
    rows = codes.view(torch.uint8)[pages].view(codes.dtype)
    if rows.dtype == torch.uint8:
        rows = (torch.stack([rows & 15, rows >> 4], -1).flatten(3) ^ 8).float() - 8
    rows = rows.float() if scales is None else rows.float() * scales[pages].float()[..., None]
    return rows.flatten(0, 1)[:length].transpose(0, 1)


def check(row, arguments):
    q, k, v, table, _, k_scale, v_scale, out = arguments
    decode(*arguments)
    for b, length in enumerate(row.lengths):
        pages = table[b, : -(-length // row.page)].long()
        keys, values = tokens_of(k, k_scale, pages, length), tokens_of(v, v_scale, pages, length)
        queries = q[b].float().transpose(0, 1).reshape(KV_HEADS, -1, HEAD)
        hidden = torch.ones(row.tokens, length, dtype=torch.bool, device=q.device).triu(length - row.tokens + 1)
        scores = (queries @ keys.mT * HEAD**-0.5).masked_fill(hidden.repeat(HEADS // KV_HEADS, 1), -torch.inf)
        expected = (scores.softmax(-1) @ values).view(HEADS, row.tokens, HEAD).transpose(0, 1)
        racing.compare(out[b], expected, racing.TOLERANCE)


def bytes_read(row, arguments):
    _, k, v, _, _, k_scale, v_scale, _ = arguments
    return sum(row.lengths) * racing.bytes_of([t[0, 0] for t in (k, v, k_scale, v_scale) if t is not None])


def entrants(row, size, peers, device="cuda"):
    """Functions of a set of arguments, which a buffer of `size` bytes ends."""
    totals = torch.empty(-(-size // 4 // 8192), device=device)
    runs = {
        "tilec": lambda *arguments: decode(*arguments[:-1]),
        "torch sum": lambda *arguments: arguments[-1].sum(),
        "tile sum": lambda *arguments: sums(arguments[-1], totals),
    }
    if "sdpa" in peers and row.kind == "bf16" and row.tokens == 1 and len(set(row.lengths)) == 1:

        def sdpa(q, *arguments):
            k, v = arguments[-1].view(torch.bfloat16).view(2, len(row.lengths), KV_HEADS, -1, HEAD)
            scaled_dot_product_attention(q.transpose(1, 2), k, v, enable_gqa=True)

        runs["sdpa"] = sdpa
    return runs


def measure(row, arguments):
    sets = [make(row)]
    check(row, sets[0])
    size = bytes_read(row, sets[0])
    sets += [make(row) for _ in range(clocks.sets_for(size) - 1)]
    sets = [(*each, torch.randn(size // 2, dtype=torch.bfloat16, device="cuda").view(torch.float32)) for each in sets]
    runs = entrants(row, size, ["sdpa"] if arguments.peers is None else arguments.peers)
    for run in runs.values():
        run(*sets[0])
    found = clocks.race(racing.clock(), list(runs.values()), sets, arguments.rounds, arguments.rest)
    times = {name: found[number] for number, name in enumerate(runs)}
    ours, read = times["tilec"], min(times["torch sum"], times["tile sum"])
    over_sdpa = f"{times['sdpa'] / ours:.2f}x" if "sdpa" in times else ""
    return f"{ours * 1e3:.1f}", f"{size / ours / 1e6:.0f}", f"{read / ours:.0%}", over_sdpa


def main():
    arguments, failures = parse_arguments(__doc__, ["sdpa"], rounds=5), 0
    if arguments.pin:
        sys.exit("paged_attention picks its own tiles: --pin is not taken here")
    torch.manual_seed(0)
    tables.heading(f"{tables.hardware()}.", "", "Microseconds", "GB/s", "Share of a read's", "Over `sdpa`")
    for row in (row for row in ROWS if re.search(arguments.shapes, str(row))):
        try:
            tables.row(row, *measure(row, arguments))
        except Exception as error:
            failures += 1
            print(f"{row} failed: {type(error).__name__}: {str(error)[:600]}", file=sys.stderr)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
