"""The cost of a contracted span that ends inside its tensor, against the same product over whole tensors.

Where the span runs down a tile's rows, a tensor map clips it. Where it runs along them, lanes copy the last tile.
"""

import sys
from functools import partial

import torch

from benchmarks.kernels import K, M, N, matmul
from benchmarks.timing import Entrant, Problem, parse_arguments, report
from tilec import tile
from tilec.tile import In, Out, f32, i32

SIZE, SPARE = 4096, 88


@tile.kernel
def prefix_product(a: In[M, K], b: In[K, N], c: Out[M, N], length: i32):
    for m, n in tile.grid(tile.tiles(M, 128), tile.tiles(N, 256)):
        acc = tile.zeros((m, n), f32)
        for k in tile.tiles(length, 64):
            acc += a[m, k] @ b[k, n]
        c[m, n] = acc


def problem(length, down_rows):
    def make():
        random = partial(torch.randn, device="cuda", dtype=torch.bfloat16)
        a, b = (random(length + SPARE, SIZE) if down_rows else random(SIZE, length + SPARE).T for _ in range(2))
        return a.T, b, random(SIZE, SIZE)

    entrants = [
        Entrant("whole", lambda a, b, c: matmul(a[:, :length], b[:length], c)),
        Entrant("tilec", lambda a, b, c: prefix_product(a, b, c, length)),
    ]
    label = f"{SIZE}x{SIZE}x{length} {'down' if down_rows else 'along'} rows"
    return Problem(label, 2 * SIZE**2 * length, make, lambda a, b: a[:, :length].float() @ b[:length].float(), entrants)


def main():
    arguments = parse_arguments(__doc__, [])
    return report([problem(length, down) for length in (1000, 4008) for down in (True, False)], arguments)


if __name__ == "__main__":
    sys.exit(main())
