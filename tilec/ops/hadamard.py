"""The orthogonal Hadamard rotation of blocks of a row, on the tensor cores. It is its own inverse."""

from __future__ import annotations

from tilec import tile


@tile.func
def rotated(x, size):
    """A 2-D tile with each run of `size` columns rotated, in f32. Entry [i, j] has the sign of the parity of i & j."""
    common = tile.arange(size)[:, None] & tile.arange(size)[None, :]
    for shift in (4, 2, 1):
        common ^= common >> shift
    signs, whole = (1 - 2 * (common & 1)).to(x.dtype), x.pad(0)
    rows, columns = whole.shape
    return (whole.reshape(rows * columns // size, size) @ signs * size**-0.5).reshape(rows, columns)
