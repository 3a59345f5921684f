"""A 2-D convolution as an implicit product: the matrix of patches is gathered as it is multiplied, and never stored."""

import numpy as np
from arrays import check, host, random, zeros

from tilec import tile
from tilec.tile import In, Out, f32

B, H, W, C, F, PIXELS = tile.dims("B H W C F PIXELS")
R, S = tile.dims("R S", static=True)


@tile.kernel
def convolve(x: In[B, H, W, C], w: In[F, R, S, C], y: Out[PIXELS, F], *, stride=1, padding=0, BM=128, BN=128, BK=64):
    """Channels are last. `y` is [batch, height, width, filters], with its first three axes as one."""
    height, width = (H + 2 * padding - R) // stride + 1, (W + 2 * padding - S) // stride + 1
    tile.require(height > 0, width > 0, B * height * width == PIXELS)
    for m, f in tile.grid(tile.tiles(PIXELS, BM), tile.tiles(F, BN)):
        image, line, column = m.index // width // height, m.index // width % height, m.index % width
        top, left = line * stride - padding, column * stride - padding
        acc = tile.zeros((m, f), f32)
        for r in range(R):
            for s in range(S):
                for c in tile.tiles(C, BK):
                    # Three index tiles gather a row for each pixel. What is out of range reads as zero: the padding.
                    acc += x[image, top + r, left + s, c] @ w[f, r, s, c].T
        y[m, f] = acc


x, w = random(2, 9, 12, 72, dtype=np.float16), random(40, 3, 3, 72, dtype=np.float16)
for stride, padding in (1, 1), (2, 0):
    padded = np.pad(host(x), ((0, 0), (padding, padding), (padding, padding), (0, 0)))
    patches = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))[:, ::stride, ::stride]
    expected = np.einsum("bhwcrs,frsc->bhwf", patches, host(w))
    y = zeros(*expected.shape, dtype=np.float16)
    convolve(x, w, y.reshape(-1, 40), stride=stride, padding=padding)
    check(f"convolution with stride {stride} and padding {padding}", y, expected, 1e-3)
