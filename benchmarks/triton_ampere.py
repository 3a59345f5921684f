"""The Triton peer for `sm_80`: a GEMM through pointers, for sizes that are multiples of its tiles."""

import triton
import triton.language as tl


@triton.jit
def _gemm(a, b, c, M, N, K, b_row, b_column, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    # Bands of eight rows of tiles share operands in L2.
    band, within = tl.program_id(0) // (8 * (N // BN)), tl.program_id(0) % (8 * (N // BN))
    m = (band * 8 + within % 8) * BM + tl.arange(0, BM)
    n = within // 8 * BN + tl.arange(0, BN)
    k = tl.arange(0, BK)
    left, right = a + m[:, None] * K + k[None, :], b + k[:, None] * b_row + n[None, :] * b_column
    acc = tl.zeros((BM, BN), tl.float32)
    for _ in range(K // BK):
        acc = tl.dot(tl.load(left), tl.load(right), acc)
        left += BK
        right += BK * b_row
    tl.store(c + m[:, None] * N + n[None, :], acc.to(c.dtype.element_ty))


def gemm(a, b, c, setting):
    """Launches, and returns the compiled kernel."""
    (m, k), n, (bm, bn, bk, warps, stages) = a.shape, b.shape[1], setting
    return _gemm[(m // bm * (n // bn),)](a, b, c, m, n, k, *b.stride(), bm, bn, bk, num_warps=warps, num_stages=stages)
