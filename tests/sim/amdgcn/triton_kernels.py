"""Writes data/*.s. Run `python -m sim.amdgcn.triton_kernels` in tests/ where Triton is installed; it needs no GPU."""

import re
from pathlib import Path

import triton
import triton.language as tl
from sim.triton_kernels import attention, gelu, histogram, matmul, softmax, sort_and_scan
from triton.backends.compiler import GPUTarget


@triton.jit
def scaled_matmul(a, b, a_scales, b_scales, c, KIND: tl.constexpr, BYTES: tl.constexpr, SIDE: tl.constexpr):
    rows, inner, groups = tl.arange(0, SIDE), tl.arange(0, BYTES), tl.arange(0, 4)
    left, right = tl.load(a + rows[:, None] * BYTES + inner), tl.load(b + rows * BYTES + inner[:, None])
    where = rows[:, None] * 4 + groups
    total = tl.dot_scaled(left, tl.load(a_scales + where), KIND, right, tl.load(b_scales + where), KIND)
    tl.store(c + rows[:, None] * SIDE + rows, total)


@triton.jit
def divide(x, y, out):
    i = tl.arange(0, 256)
    a, b = tl.load(x + i), tl.load(y + i)
    if a.dtype.is_int():
        tl.store(out + i, a // b)
    elif a.dtype == tl.float32:
        tl.store(out + i, tl.div_rn(a, b))
    else:
        tl.store(out + i, a / b)


@triton.jit
def convert(x, y):
    i = tl.arange(0, 1024)
    tl.store(y + i, tl.load(x + i).to(y.dtype.element_ty))


@triton.jit
def column_sums(x, sums, peaks):
    rows, columns = tl.program_id(0) * 16 + tl.arange(0, 16), tl.arange(0, 64)
    v = tl.load(x + rows[:, None] * 64 + columns)
    tl.atomic_add(sums + columns, tl.sum(v, 0))
    tl.atomic_max(peaks + rows, tl.max(v, 1).to(tl.int32))


def write(name, chip, kernel, types, buffers=False, options=None, **constants):
    """With `buffers`, tensors are promised to be under 2 GiB, so that Triton uses buffer addressing."""
    signature = dict(zip(kernel.arg_names, [*types.split(), *["constexpr"] * len(constants)]))
    facts = {(i,): [["tt.divisibility", 16]] for i, kind in enumerate(types.split()) if "*" in kind or constants}
    for i, kind in enumerate(types.split()):
        if buffers and "*" in kind:
            facts[i,].append(["tt.pointer_range", 32])
    source = triton.compiler.ASTSource(kernel, signature, constants, facts)
    compiled = triton.compile(source, GPUTarget("hip", chip, 64), options)
    text = re.sub(r"\t\.section\t\.debug.*?(?=\t\.amdgpu_metadata)", "", compiled.asm["amdgcn"], flags=re.DOTALL)
    code, mark, metadata = text.partition("\t.amdgpu_metadata")
    code = re.sub(r"\s*;[^\n]*|\n\.Ltmp\d+:| is_stmt \d", "", re.sub(r'(\.file\s+\d+) "[^"]*"(?= ")', r"\1", code))
    code = re.sub(r"\s*\n\s*", "\n", re.sub(r"[ \t]+", " ", code))
    note = f"; Compiled by Triton {triton.__version__}. Shared bytes: {compiled.metadata.shared}\n"
    (Path(__file__).with_name("data") / f"{name}_{chip}.s").write_text(note + code + mark.strip() + metadata)


if __name__ == "__main__":
    for chip, fp8, bf8 in ("gfx942", "fp8e4b8", "fp8e5b16"), ("gfx950", "fp8e4nv", "fp8e5"):
        write("gelu", chip, gelu, "*bf16 *bf16 i32", buffers=True)
        write("softmax", chip, softmax, "*fp32 *fp32 i32")
        write("sort_and_scan", chip, sort_and_scan, "*i32 *i32 *i32")
        write("histogram", chip, histogram, "*i64 *i32 i32")
        write("column_sums", chip, column_sums, "*fp32 *fp32 *i32", buffers=True)
        write("attention", chip, attention, "*fp16 *fp16 *fp16 *fp32 i32")
        write("to_fp8", chip, convert, f"*fp32 *{fp8}")
        write("from_bf8", chip, convert, f"*{bf8} *fp32")
        for name, kind, total, side in (
            ("f16", "fp16", "fp32", 32),
            ("bf16", "bf16", "fp32", 16),
            ("fp8", fp8, "fp32", 16),
            ("i8", "i8", "i32", 32),
            ("f32", "fp32", "fp32", 32),
        ):
            types, options = f"*{kind} *{kind} *{total} i32 i32", {"matrix_instr_nonkdim": side}
            write(f"matmul_{name}", chip, matmul, types, side == 16, options, KN="16" in name)
    write("matmul_f64", "gfx942", matmul, "*fp64 *fp64 *fp64 i32 i32", options={"num_stages": 1}, KN=False)
    for kind in "fp32", "fp64", "i32", "i64":
        write(f"divide_{kind}", "gfx942", divide, f"*{kind} *{kind} *{kind}")
    for kind, element, size, side in ("e4m3", "fp8e4nv", 128, 32), ("e2m1", "u8", 64, 64):
        types, options = f"*{element} *{element} *u8 *u8 *fp32", {"matrix_instr_nonkdim": side // 2}
        write(f"scaled_{kind}", "gfx950", scaled_matmul, types, False, options, KIND=kind, BYTES=size, SIDE=side)
