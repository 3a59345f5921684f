"""An embedding table and its gradient: gathers, masks and atomics."""

import numpy as np
from arrays import check, host, random, rng, to_device, zeros

from tilec import tile
from tilec.tile import In, InOut, Out, f32, i32

T, V = tile.dims("T V")
D = tile.dims("D", static=True)


@tile.kernel
def embed(tokens: In[T, i32], table: In[V, D], out: Out[T, D], *, BT=16):
    for t in tile.grid(tile.tiles(T, BT)):
        # Indexing with an integer tile gathers. An index out of range reads zeros: it never wraps, and never faults.
        out[t, :] = table[tokens[t], :]


@tile.kernel
def embed_backward(tokens: In[T, i32], grad: In[T, D], table_grad: InOut[V, D, f32], frozen: i32, *, BT=16):
    for t in tile.grid(tile.tiles(T, BT)):
        rows = tokens[t]
        # `.at` names a place without touching it. Tokens repeat, so the sum must be atomic.
        table_grad.at[rows, :].atomic_add(grad[t, :], mask=(rows != frozen)[:, None])


tokens = rng.integers(-1, 10, 50).astype(np.int32)  # -1 is padding
one_hot = tokens[:, None] == np.arange(10)

table, out = random(10, 64), zeros(50, 64)
embed(to_device(tokens), table, out)
check("embed", out, one_hot @ host(table))

grad, table_grad = random(50, 64), zeros(10, 64)
embed_backward(to_device(tokens), grad, table_grad, 3)
check("embed_backward", table_grad, (one_hot & (tokens != 3)[:, None]).T @ host(grad))
