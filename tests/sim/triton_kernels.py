"""Writes data/triton_*.ptx. Run it by hand where Triton is installed; it needs no GPU."""

import re
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit
def gelu(x, y, n):
    i = tl.program_id(0) * 512 + tl.arange(0, 512)
    v = tl.load(x + i, i < n).to(tl.float32)
    tl.store(y + i, 0.5 * v * (1 + tl.erf(v * 0.7071067811865476)), i < n)


@triton.jit
def softmax(x, y, n):
    i = tl.arange(0, 1024)
    v = tl.load(x + tl.program_id(0) * n + i, i < n, -float("inf"))
    e = tl.exp(v - tl.max(v, 0))
    tl.store(y + tl.program_id(0) * n + i, e / tl.sum(e, 0), i < n)


@triton.jit
def sort_and_scan(x, y, z):
    i = tl.program_id(0) * 256 + tl.arange(0, 256)
    v = tl.sort(tl.load(x + i))
    tl.store(y + i, v)
    tl.store(z + i, tl.cumsum(v, 0))


@triton.jit
def histogram(x, counts, n):
    i = tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.atomic_add(counts + tl.load(x + i, i < n, 0) % 17, 1, i < n)


@triton.jit
def matmul(a, b, c, n, k, KN: tl.constexpr):
    rows, columns = tl.program_id(0) * 64 + tl.arange(0, 64), tl.program_id(1) * 64 + tl.arange(0, 64)
    inner = tl.arange(0, 32)
    total = tl.zeros((64, 64), c.dtype.element_ty)
    for start in range(0, k, 32):
        i = start + inner
        left = tl.load(a + rows[:, None] * k + i[None, :], i[None, :] < k, 0.0)
        where = i[:, None] * n + columns[None, :] if KN else i[:, None] + columns[None, :] * k
        total = tl.dot(left, tl.load(b + where, i[:, None] < k, 0.0), total, out_dtype=c.dtype.element_ty)
    tl.store(c + rows[:, None] * n + columns[None, :], total)


@triton.jit
def attention(q, k, v, out, n):
    rows, head = tl.program_id(0) * 64 + tl.arange(0, 64), tl.arange(0, 32)
    queries = tl.load(q + rows[:, None] * 32 + head[None, :])
    peak, total, acc = tl.full((64,), -1e30, tl.float32), tl.zeros((64,), tl.float32), tl.zeros((64, 32), tl.float32)
    for start in range(0, n, 32):
        where = (start + tl.arange(0, 32))[:, None] * 32 + head[None, :]
        scores = tl.dot(queries, tl.load(k + where).T)
        high = tl.maximum(peak, tl.max(scores, 1))
        weights, scale = tl.exp(scores - high[:, None]), tl.exp(peak - high)
        acc = tl.dot(weights.to(tl.float16), tl.load(v + where), acc * scale[:, None])
        peak, total = high, total * scale + tl.sum(weights, 1)
    tl.store(out + rows[:, None] * 32 + head[None, :], acc / total[:, None])


def write(name, kernel, types, architecture=90, stages=3, **constants):
    signature = dict(zip(kernel.arg_names, [*types.split(), *["constexpr"] * len(constants)]))
    aligned = {(i,): [["tt.divisibility", 16]] for i, kind in enumerate(types.split()) if "*" in kind or constants}
    source = triton.compiler.ASTSource(kernel, signature, constants, aligned)
    compiled = triton.compile(source, GPUTarget("cuda", architecture, 32), {"num_stages": stages})
    text = re.sub(r"\s*//[^\n]*", "", compiled.asm["ptx"].partition("\t.section")[0])
    text = re.sub(r'"[^"\n]*/', '"', re.sub(r"\s*\n\s*", "\n", re.sub(r"[ \t]+", " ", text)))
    note = f"// Compiled by Triton {triton.__version__}. Shared bytes: {compiled.metadata.shared}"
    (Path(__file__).with_name("data") / f"triton_{name}.ptx").write_text(note + text)


if __name__ == "__main__":
    write("gelu", gelu, "*bf16 *bf16 i32")
    write("softmax", softmax, "*fp32 *fp32 i32")
    write("sort_and_scan", sort_and_scan, "*i32 *i32 *i32")
    write("histogram", histogram, "*i64 *i32 i32")
    for architecture in 80, 90:
        write(f"attention_{architecture}", attention, "*fp16 *fp16 *fp16 *fp32 i32", architecture, stages=1)
        for kind, total in ("fp16", "fp32"), ("fp32", "fp32"), ("i8", "i32"):
            types = f"*{kind} *{kind} *{total} i32 i32"
            write(f"matmul_{kind}_{architecture}", matmul, types, architecture, KN=kind == "fp16")
