"""The gated activation of a transformer's feed-forward layer."""

from __future__ import annotations

from typing import Any

from tilec import tile
from tilec.ops.rows import (
    FLOATS,
    Appetite,
    checked,
    choose_tiling,
    count_rows,
    for_each_rank,
    launch,
    place,
    read,
    result,
    results,
    rows_of,
)
from tilec.tile import In, Out

W = tile.dims("W")
_STREAM = Appetite(whole=1024, step=1024, each=8)


@for_each_rank
def _swiglu(*L):
    @tile.kernel
    def swiglu(gate: In[(*L, W)], up: In[(*L, W)], out: Out[(*L, W)], *, BR, BN):
        for r, n in tile.grid(tile.tiles(count_rows(gate), BR), tile.tiles(W, BN)):
            g, u = read(gate, r, n), read(up, r, n)
            place(out, r, n).store(g * tile.sigmoid(g) * u)

    return swiglu


def swiglu(gate: Any, up: Any, *, out: Any = None) -> Any:
    """`gate * sigmoid(gate) * up`. The two may be the halves of one array."""
    array = rows_of("gate", gate)
    checked("up", up, array.shape, FLOATS)
    out = result(out, gate, array)
    launch(_swiglu(len(array.shape)), choose_tiling(array.shape, _STREAM), gate, up, out)
    return out


@for_each_rank
def _swiglu_backward(*L):
    @tile.kernel
    def swiglu_backward(
        grad: In[(*L, W)], gate: In[(*L, W)], up: In[(*L, W)], out_gate: Out[(*L, W)], out_up: Out[(*L, W)], *, BR, BN
    ):
        for r, n in tile.grid(tile.tiles(count_rows(gate), BR), tile.tiles(W, BN)):
            d, g, u = read(grad, r, n), read(gate, r, n), read(up, r, n)
            s = tile.sigmoid(g)
            place(out_gate, r, n).store(d * u * s * (1 + g * (1 - s)))
            place(out_up, r, n).store(d * (g * s))

    return swiglu_backward


def swiglu_backward(grad: Any, gate: Any, up: Any, *, out: Any = None) -> Any:
    """The gradients of `gate` and `up`, given that of `swiglu`'s result."""
    array = rows_of("gate", gate)
    checked("grad", grad, array.shape, FLOATS)
    out = results(out, gate, array, checked("up", up, array.shape, FLOATS))
    launch(_swiglu_backward(len(array.shape)), choose_tiling(array.shape, _STREAM), grad, gate, up, *out)
    return out
