"""The Triton peers: a persistent TMA GEMM, and flash attention over TMA."""

import math

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor


@triton.jit
def _place(index, rows, columns, GROUP: tl.constexpr):
    """Walks the output in bands of GROUP rows of tiles, so that neighbours share operands in L2."""
    first = index // (GROUP * columns) * GROUP
    height = tl.minimum(rows - first, GROUP)
    within = index % (GROUP * columns)
    return first + within % height, within // height


@triton.jit
def _gemm(
    a,
    b,
    c,
    M,
    N,
    K,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
    B_IS_KN: tl.constexpr,
    HALVES: tl.constexpr,
    BLOCKS: tl.constexpr,
):
    rows, columns, steps = tl.cdiv(M, BM), tl.cdiv(N, BN), tl.cdiv(K, BK)
    # The epilogue counts tiles by itself: sharing a value with the prologue stops the flattened loop's pipelining.
    finished = tl.program_id(0) - BLOCKS
    for index in tl.range(tl.program_id(0), rows * columns, BLOCKS, flatten=True):
        row, column = _place(index, rows, columns, 8)
        acc = tl.zeros((BM, BN), tl.float32)
        for step in range(steps):
            left = a.load([row * BM, step * BK])
            if B_IS_KN:  # noqa: SIM108
                right = b.load([step * BK, column * BN])
            else:
                right = b.load([column * BN, step * BK]).T
            acc = tl.dot(left, right, acc)
        finished += BLOCKS
        out_row, out_column = _place(finished, rows, columns, 8)
        if HALVES:  # half the staging memory, which leaves room for a fourth stage
            low, high = tl.split(tl.permute(tl.reshape(acc, (BM, 2, BN // 2)), (0, 2, 1)))
            c.store([out_row * BM, out_column * BN], low.to(c.dtype))
            c.store([out_row * BM, out_column * BN + BN // 2], high.to(c.dtype))
        else:
            c.store([out_row * BM, out_column * BN], acc.to(c.dtype))


def gemm(a, b, c, *, stages):
    (m, k), n, (bm, bn, bk) = a.shape, b.shape[1], (128, 256, 64)
    b_is_kn, halves = b.stride(1) == 1, stages > 3
    processors = torch.cuda.get_device_properties(a.device).multi_processor_count
    maps = (
        TensorDescriptor.from_tensor(a, [bm, bk]),
        TensorDescriptor.from_tensor(b, [bk, bn]) if b_is_kn else TensorDescriptor.from_tensor(b.T, [bn, bk]),
        TensorDescriptor.from_tensor(c, [bm, bn // 2 if halves else bn]),
    )
    blocks = min(processors, triton.cdiv(m, bm) * triton.cdiv(n, bn))
    _gemm[(blocks,)](*maps, m, n, k, bm, bn, bk, b_is_kn, halves, processors, num_warps=8, num_stages=stages)


@triton.jit
def _attend(acc, top, total, queries, k, v, base, rows, start, stop, scale, BN: tl.constexpr, MASKED: tl.constexpr):
    for n in tl.range(start, stop, BN):
        s = tl.dot(queries, k.load([base + n, 0]).T)
        if MASKED:
            s = tl.where(rows[:, None] >= n + tl.arange(0, BN)[None, :], s, float("-inf"))
        new = tl.maximum(top, tl.max(s, 1) * scale)
        p = tl.math.exp2(s * scale - new[:, None])
        keep = tl.math.exp2(top - new)
        total = total * keep + tl.sum(p, 1)
        acc = tl.dot(p.to(queries.dtype), v.load([base + n, 0]), acc * keep[:, None])
        top = new
    return acc, top, total


@triton.jit
def _attention(q, k, v, o, length, scale, D: tl.constexpr, BM: tl.constexpr, BN: tl.constexpr, CAUSAL: tl.constexpr):
    first = (tl.num_programs(0) - 1 - tl.program_id(0)) * BM  # the longest causal rows start first
    base = tl.program_id(1) * length
    queries = q.load([base + first, 0])
    rows = first + tl.arange(0, BM)
    acc = tl.zeros((BM, D), tl.float32)
    top = tl.full((BM,), float("-inf"), tl.float32)
    total = tl.zeros((BM,), tl.float32)
    if CAUSAL:
        acc, top, total = _attend(acc, top, total, queries, k, v, base, rows, 0, first, scale, BN, False)
        acc, top, total = _attend(acc, top, total, queries, k, v, base, rows, first, first + BM, scale, BN, True)
    else:
        acc, top, total = _attend(acc, top, total, queries, k, v, base, rows, 0, length, scale, BN, False)
    o.store([base + first, 0], (acc / total[:, None]).to(queries.dtype))


# (queries, keys, warps, stages) for each head size
ATTENTION_SETTINGS = {
    64: [(128, 64, 8, 3), (64, 128, 4, 3)],
    128: [(128, 128, 8, 3), (128, 64, 8, 3)],
    256: [(128, 64, 8, 2)],
}


def attention(q, k, v, o, *, causal, setting):
    """For contiguous tensors whose length is a multiple of the tiles."""
    (batch, heads, length, d), (bm, bn, warps, stages) = q.shape, setting
    bn = min(bm, bn) if causal else bn  # the unmasked loop must end on the diagonal's tile
    maps = [TensorDescriptor.from_tensor(x.view(-1, d), [n, d]) for x, n in ((q, bm), (k, bn), (v, bn), (o, bm))]
    grid, scale = (length // bm, batch * heads), math.log2(math.e) / math.sqrt(d)
    _attention[grid](*maps, length, scale, d, bm, bn, causal, num_warps=warps, num_stages=stages)
