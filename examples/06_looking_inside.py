"""What the compiler did, and how to run its output without a GPU."""

import numpy as np
from arrays import check, host, rng

from tilec import tile
from tilec.tile import In, Out, bf16, f32

M, N, K = tile.dims("M N K")


@tile.kernel
def matmul(a: In[M, K], b: In[K, N], c: Out[M, N], *, BM=128, BN=256, BK=64):
    for m, n in tile.grid(tile.tiles(M, BM), tile.tiles(N, BN)):
        acc = tile.zeros((m, n), f32)
        for k in tile.tiles(K, BK):
            acc += a[m, k] @ b[k, n]
        c[m, n] = acc


# `tile.like` stands in for an array, so compiling needs neither data nor a GPU.
x = tile.like((4096, 4096), bf16)
compiled = matmul.compile(x, x, x, target="sm_90a")
print(compiled.explain())  # each choice, by source line
print("passes:", ", ".join(compiled.stages))  # `compiled.stages[name]` is the IR after that pass

# The same source becomes different instructions on each chip, and any choice can be pinned.
ampere = matmul.with_options(stages=2).compile(x, x, x, target="sm_80", BN=128)
print("wgmma on sm_90a:", "wgmma" in compiled.asm, "| mma.sync on sm_80:", "mma.sync" in ampere.asm)

# NumPy arrays run in the interpreter. Here they run the emitted PTX instead, on a simulator that reports races.
a, b = (rng.standard_normal(shape).astype(np.float16) for shape in ((100, 72), (72, 80)))
c = np.zeros((100, 80), np.float32)
with tile.simulate("sm_90a"):
    matmul(a, b, c, BN=128)
check("simulated matmul", c, host(a) @ host(b))
