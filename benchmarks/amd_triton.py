"""Triton's kernels for the AMD table. Like ours they take any sizes, so they mask their edges."""

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def gemm(a, b, c, M, N, K, lda, ldb, ldc, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr, KN: tl.constexpr):
    m, n = tl.program_id(0) * BM + tl.arange(0, BM), tl.program_id(1) * BN + tl.arange(0, BN)
    k = tl.arange(0, BK)
    left = a + m[:, None] * lda + k[None, :]
    right = b + (k[:, None] * ldb + n[None, :] if KN else k[:, None] + n[None, :] * ldb)
    acc = tl.zeros((BM, BN), tl.float32)
    for start in range(0, K, BK):
        x = tl.load(left, (m[:, None] < M) & (k[None, :] < K - start), 0.0)
        y = tl.load(right, (n[None, :] < N) & (k[:, None] < K - start), 0.0)
        acc = tl.dot(x, y, acc)
        left += BK
        right += BK * ldb if KN else BK
    tl.store(c + m[:, None] * ldc + n[None, :], acc.to(tl.bfloat16), (m[:, None] < M) & (n[None, :] < N))


@triton.jit
def attention(q, k, v, o, S, SK, row, head, scale, D: tl.constexpr, BM: tl.constexpr, BN: tl.constexpr):
    """Whole tiles of keys go through a loop with no masks, as in Triton's tutorial. Only the last is masked."""
    m, n, d = tl.program_id(0) * BM + tl.arange(0, BM), tl.arange(0, BN), tl.arange(0, D)
    base = tl.program_id(1) * head
    queries = tl.load(q + base + m[:, None] * row + d[None, :], m[:, None] < S, 0.0)
    top, total = tl.full((BM,), float("-inf"), tl.float32), tl.zeros((BM,), tl.float32)
    acc, whole = tl.zeros((BM, D), tl.float32), SK // BN * BN
    keys, values = k + base + n[None, :] * row + d[:, None], v + base + n[:, None] * row + d[None, :]
    for _ in range(0, whole, BN):
        acc, top, total = _step(acc, top, total, tl.dot(queries, tl.load(keys)), tl.load(values), scale)
        keys += BN * row
        values += BN * row
    if whole < SK:
        live = n < SK - whole
        s = tl.where(live[None, :], tl.dot(queries, tl.load(keys, live[None, :], 0.0)), float("-inf"))
        acc, top, total = _step(acc, top, total, s, tl.load(values, live[:, None], 0.0), scale)
    tl.store(o + base + m[:, None] * row + d[None, :], (acc / total[:, None]).to(tl.bfloat16), m[:, None] < S)


@triton.jit
def _step(acc, top, total, s, values, scale):
    new = tl.maximum(top, tl.max(s, 1) * scale)
    p, keep = tl.math.exp2(s * scale - new[:, None]), tl.math.exp2(top - new)
    return tl.dot(p.to(tl.bfloat16), values, acc * keep[:, None]), new, total * keep + tl.sum(p, 1)


def compiled(kernel, chip, warps, stages, **constants):
    """The AMDGCN and the LDS bytes, with 16 x 16 MFMAs, aligned arguments and tensors under 2 GiB, as for ours."""
    names = [name for name in kernel.arg_names if name not in constants]
    types = {name: "*bf16" if name in "abcqkvo" else "fp32" if name == "scale" else "i32" for name in names}
    facts = {
        (kernel.arg_names.index(name),): [["tt.divisibility", 16]] + [["tt.pointer_range", 32]] * (kind == "*bf16")
        for name, kind in types.items()
        if name not in ("M", "S", "SK", "scale")
    }
    source = ASTSource(kernel, types | dict.fromkeys(constants, "constexpr"), constants, facts)
    options = {"num_warps": warps, "num_stages": stages, "matrix_instr_nonkdim": 16}
    result = triton.compile(source, target=GPUTarget("hip", chip, 64), options=options)
    return result.asm["amdgcn"], result.metadata.shared
