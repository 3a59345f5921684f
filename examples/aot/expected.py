"""Writes random inputs, and what `tilec.ops` makes of them on the GPU, for main.c:  python expected.py FOLDER"""

import sys
from pathlib import Path

import torch

from tilec import ops, tile

WIDTH, FEW, MANY, HEADS, KEY_HEADS, HEAD = 4096, 16, 4096, 8, 2, 128


def random(*shape):
    return torch.randn(shape, dtype=torch.bfloat16, device="cuda")


def arrays():
    x, w, gain = random(MANY, WIDTH), random(WIDTH, WIDTH), random(WIDTH)
    q, k, v = (random(1, heads, MANY, HEAD) for heads in (HEADS, KEY_HEADS, KEY_HEADS))
    narrow = ops.quantize(w, tile.i4, group_size=128)
    inputs = {"x": x, "w": w, "gain": gain, "q": q, "k": k, "v": v}
    return inputs | {
        "values": narrow.values.words,
        "scales": narrow.scales,
        "gemm_few": ops.matmul(x[:FEW], w.T),
        "gemm_many": ops.matmul(x, w.T),
        "attention": ops.attention(q, k, v, causal=True),
        "rms_norm": ops.rms_norm(x, gain, eps=1e-6),
        "gemm_4bit_few": ops.quantized_matmul(x[:FEW], narrow),
        "gemm_4bit_many": ops.quantized_matmul(x, narrow),
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    for name, array in arrays().items():
        array.contiguous().view(torch.uint8).cpu().numpy().tofile(folder / name)
