"""Quantises a real model's linear layers, runs a text through them, and prints the error for each width.

    pip install huggingface_hub tokenizers
    python examples/quantize_model.py [--blocks 3] [--formats i4 nvfp4]

It uses a GPU if PyTorch finds one. The interpreter takes about a minute for each format, or less with fewer `--blocks`.
"""

import argparse
import json
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from ml_dtypes import bfloat16
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from tilec import ops, tile

TEXT = (
    "A river begins as rain on high ground. The water gathers in small streams, and the streams join one another as "
    "they run down the valleys. By the time the river reaches the sea it is wide and slow, and it carries mud that "
    "settles at its mouth. Farmers have lived on such land for thousands of years, because the soil there is rich."
)
FORMATS = {
    **{f"u{bits}": {"dtype": getattr(tile, f"u{bits}"), "group_size": 64} for bits in range(8, 0, -1)},
    "i4": {"dtype": tile.i4, "group_size": 64},
    "u3+hadamard": {"dtype": tile.u3, "group_size": 64, "hadamard": 64},
    "e2m3": {"dtype": tile.e2m3, "group_size": 64},
    "nvfp4": {"dtype": "nvfp4"},
    "mxfp4": {"dtype": "mxfp4", "scale_rule": "even"},
}

if find_spec("torch") and (torch := __import__("torch")).cuda.is_available():

    def to_device(array):
        return torch.from_numpy(array.astype(np.float32)).cuda().bfloat16()

    def to_host(array):
        return array.float().cpu().numpy()
else:

    def to_device(array):
        return array.astype(bfloat16)

    def to_host(array):
        return array.astype(np.float32)


class Llama:
    """The model in NumPy and f32, but for its linear layers, which `linear(x, name)` computes."""

    def __init__(self, name):
        self.config = json.loads(Path(hf_hub_download(name, "config.json")).read_text())
        self.tokens = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json")).encode(TEXT).ids
        self.tensors = load_file(hf_hub_download(name, "model.safetensors"))

    def weight(self, name):
        return self.tensors[f"model.{name}.weight"].astype(np.float32)

    def norm(self, x, name):
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + self.config["rms_norm_eps"]) * self.weight(name)

    def attend(self, q, k, v):
        length, size = len(q), q.shape[1] // self.config["num_attention_heads"]
        q, k, v = (t.reshape(length, -1, size).swapaxes(0, 1) for t in (q, k, v))
        angles = np.outer(np.arange(length), self.config["rope_theta"] ** -(np.arange(0, size, 2) / size))
        q, k = ((t[..., : size // 2] + 1j * t[..., size // 2 :]) * np.exp(1j * angles) for t in (q, k))
        k, v = (t.repeat(len(q) // len(t), 0) for t in (k, v))
        scores = np.where(np.tri(length, dtype=bool), (q @ k.conj().swapaxes(1, 2)).real / size**0.5, -np.inf)
        return (np.exp(log_softmax(scores)) @ v).swapaxes(0, 1).reshape(length, -1).astype(np.float32)

    def predict(self, linear):
        """The log-probabilities of each next token."""
        embeddings = self.weight("embed_tokens")
        x = embeddings[self.tokens[:-1]]
        for block in range(self.config["num_hidden_layers"]):
            at = f"layers.{block}"
            h = self.norm(x, f"{at}.input_layernorm")
            h = self.attend(*(linear(h, f"{at}.self_attn.{part}_proj") for part in "qkv"))
            x = x + linear(h, f"{at}.self_attn.o_proj")
            h = self.norm(x, f"{at}.post_attention_layernorm")
            gate, up = (linear(h, f"{at}.mlp.{part}_proj") for part in ("gate", "up"))
            x = x + linear(gate * (1 + np.tanh(gate / 2)) / 2 * up, f"{at}.mlp.down_proj")
        return log_softmax(self.norm(x, "norm") @ embeddings.T)

    def perplexity(self, predictions):
        return np.exp(-predictions[np.arange(len(predictions)), self.tokens[1:]].mean())


def log_softmax(x):
    x = x - x.max(-1, keepdims=True)
    return x - np.log(np.exp(x).sum(-1, keepdims=True))


def run_quantised(model, blocks, settings):
    """The predictions, and the means over the layers of the bits for each weight and the error of the product."""
    measured = []

    def linear(x, name):
        weight = model.weight(name)
        exact = x @ weight.T
        if int(name.split(".")[1]) >= blocks:
            return exact
        w = ops.quantize(to_device(weight), **settings)
        y = to_host(ops.quantized_matmul(to_device(x), w))
        measured.append((8 * w.nbytes / weight.size, np.linalg.norm(y - exact) / np.linalg.norm(exact)))
        return y

    return model.predict(linear), *np.mean(measured, 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "--blocks", type=int, choices=range(1, 31), default=30, metavar="1..30", help="how many to quantise"
    )
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=list(FORMATS))
    arguments = parser.parse_args()

    model = Llama("HuggingFaceTB/SmolLM2-135M-Instruct")
    exact = model.predict(lambda x, name: x @ model.weight(name).T)
    print(f"{len(exact)} tokens, {7 * arguments.blocks} layers; unquantised perplexity {model.perplexity(exact):.2f}")
    print(f"{'format':12}{'bits':>6}{'layer error':>13}{'KL':>9}{'perplexity':>12}")
    for name in arguments.formats:
        predictions, bits, error = run_quantised(model, arguments.blocks, FORMATS[name])
        divergence = (np.exp(exact) * (exact - predictions)).sum(1).mean()
        print(f"{name:12}{bits:6.2f}{error:13.2%}{divergence:9.4f}{model.perplexity(predictions):12.4g}", flush=True)


if __name__ == "__main__":
    main()
