"""One layer of Llama 8B's shape in bf16, as examples/llama runs it, against `torch.compile` of a plain PyTorch layer.

Each takes the residual stream and its norm, and gives them for the next layer. PyTorch's has stacked QKV and gate/up
weights, and Inductor's default mode. Its attention is cuDNN's, or for decoding the faster of that and FlashAttention's,
on a static cache that is just full and so needs no mask. All are replays of CUDA graphs. A decoding graph has several
layers, so that no weight stays in L2. Errors are relative, against the plain layer in f32, in the worst result.
"""

import re
import sys
import traceback
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from benchmarks import tables
from benchmarks.timing import parse_arguments
from examples.llama.generate import PAGE, decode, prefill
from examples.llama.model import Layer, causal_attention
from tilec import ops
from tilec.bench import racing
from tilec.tuning import clocks

DEVICE, WIDTH, HEADS, KV_HEADS, HEAD, MLP, EPS = "cuda", 4096, 32, 8, 128, 14336, 1e-5
ROWS = [("prefill", 1, 4096), ("train", 2, 4096), ("decode", 1, 1024), ("decode", 16, 1024)]  # batch, length
DECODED_LAYERS = 6
WEIGHTS = "qkv", "output", "mlp_norm", "gate_up", "down", "next_norm"
PEER = "torch.compile"
MOST_ERROR = 1.5  # times the peer's, in each result


def plain_attention(q, k, v, causal, backend):
    """The back end goes by name and is set in here, since PyTorch's caches of graphs do not notice one set outside."""
    with sdpa_kernel(getattr(SDPBackend, backend)):
        return functional.scaled_dot_product_attention(q, k, v, is_causal=causal, enable_gqa=q.shape[1] > k.shape[1])


def plain_layer(weights, residual, x, cos, sin, positions, cache, backend):
    """`cache` is None, or keys and values of [batch, heads, length, head size]."""
    qkv, output, mlp_norm, gate_up, down, next_norm = weights
    q, k, v = functional.linear(x, qkv).unflatten(2, (-1, HEAD)).split((HEADS, KV_HEADS, KV_HEADS), 2)
    cos, sin = (table[:, None] if positions is None else table[positions][:, None] for table in (cos, sin))
    q, k = (torch.cat([a * cos - b * sin, b * cos + a * sin], -1) for a, b in (q.chunk(2, -1), k.chunk(2, -1)))
    q, k, v = (t.transpose(1, 2) for t in (q, k, v))
    if cache is not None and positions is None:
        cache[0].copy_(k)
        cache[1].copy_(v)
    elif cache is not None:
        cache[0][:, :, positions], cache[1][:, :, positions] = k, v
        k, v = cache
    if x.dtype == torch.float32:  # the kernel for f32 does not group queries
        k, v = (t.repeat_interleave(HEADS // KV_HEADS, 1) for t in (k, v))
    x = plain_attention(q, k, v, positions is None, backend)
    residual = residual + functional.linear(x.transpose(1, 2).flatten(2), output)
    gate, up = functional.linear(functional.rms_norm(residual, (WIDTH,), mlp_norm, EPS), gate_up).chunk(2, -1)
    residual = residual + functional.linear(functional.silu(gate) * up, down)
    return residual, functional.rms_norm(residual, (WIDTH,), next_norm, EPS)


compiled_layer = torch.compile(plain_layer, fullgraph=True, dynamic=False)
LONG_BACKEND, SHORT_BACKENDS, EXACT_BACKEND = (
    "CUDNN_ATTENTION",
    ("FLASH_ATTENTION", "CUDNN_ATTENTION"),
    "EFFICIENT_ATTENTION",
)


def random(*shape, scale=1.0):
    return torch.empty(shape, device=DEVICE, dtype=torch.bfloat16).normal_(std=scale)


def random_layer():
    def matrix(rows, columns):
        return random(rows, columns, scale=columns**-0.5)

    weights = [matrix((HEADS + 2 * KV_HEADS) * HEAD, WIDTH), matrix(WIDTH, HEADS * HEAD), 1 + random(WIDTH, scale=0.1)]
    weights += [matrix(2 * MLP, WIDTH), matrix(WIDTH, MLP), 1 + random(WIDTH, scale=0.1)]
    return Layer(*map(torch.nn.Parameter, weights), heads=HEADS, kv_heads=KV_HEADS, eps=EPS)


def weights_of(layer):
    weights = [getattr(layer, name) for name in WEIGHTS]
    return [ops.dequantize(w) if isinstance(w, ops.Quantized) else w for w in weights]


def normalised(residual, x, squares):
    return residual, x * squares.sum(-1, keepdim=True).rsqrt()


class Entrant(NamedTuple):
    run: Callable  # takes the number of a layer
    errors: Callable  # gives the error of each result of layer 0


class Row:
    """The inputs of one row, and its entrants."""

    def __init__(self, kind, batch, length, layers):
        self.kind, self.layers = kind, layers[: DECODED_LAYERS if kind == "decode" else 1]
        tokens, training = 1 if kind == "decode" else length, kind == "train"
        angles = torch.outer(torch.arange(length), 500000.0 ** -torch.arange(0, 1, 2 / HEAD)).to(DEVICE)
        self.tables = angles.cos().bfloat16(), angles.sin().bfloat16()
        self.position = torch.tensor([length - 1], device=DEVICE) if kind == "decode" else None
        with torch.no_grad():  # what a layer before would have left, in both forms
            before = random(batch, tokens, MLP), layers[0].down, random(batch, tokens, WIDTH), layers[0].next_norm
            self.deferred = ops.linear_residual(*before, eps=EPS)
            self.whole = [t.bfloat16().clone() for t in normalised(*self.deferred)]
        for t in (*self.deferred, *self.whole):
            t.requires_grad_(training)
        self.grads = [random(batch, tokens, WIDTH) for _ in range(2 * training)]
        self.caches = [None if training else [random(batch, KV_HEADS, length, HEAD) for _ in "kv"] for _ in self.layers]
        self.attends = [causal_attention] if training else [self._paged(cache) for cache in self.caches]
        self._expected = {}

    def _paged(self, cache):
        """Attention on a copy of the cache, in shuffled pages."""
        batch, _, length, _ = cache[0].shape
        table = torch.randperm(batch * length // PAGE, device=DEVICE)
        pages = [t.transpose(1, 2).reshape(-1, PAGE, KV_HEADS, HEAD)[table.argsort()].contiguous() for t in cache]
        lengths = torch.full((batch,), length, device=DEVICE, dtype=torch.int32)
        attend = decode if self.kind == "decode" else prefill
        return partial(attend, cache=pages, table=table.int().view(batch, -1), lengths=lengths)

    def _step(self, function, weights, inputs, grads):
        """The results and, in training, the gradients of the inputs and weights."""
        with torch.set_grad_enabled(self.kind == "train"):
            results = function(*inputs)
            found = torch.autograd.grad(results, [*inputs, *weights], grads) if self.kind == "train" else ()
        return [t if t is None else t.detach() for t in (*results, *found)]

    def _plain(self, function, weights, inputs, cache, backend):
        def layer(residual, x):
            return function(weights, residual, x, *self.tables, self.position, cache, backend)

        return self._step(layer, weights, inputs, self.grads)

    def _errors(self, layer, found):
        if layer not in self._expected:
            with torch.no_grad():
                exact = [t.detach().float().requires_grad_() for t in (*self.whole, *weights_of(layer))]
            cache = self.caches[0] and [t.float() for t in self.caches[0]]
            self._expected[layer] = self._plain(plain_layer, exact[2:], exact[:2], cache, EXACT_BACKEND)
        return [
            ((got - want).norm() / want.norm()).item() for got, want in zip(found, self._expected[layer], strict=True)
        ]

    def _best_backend(self):
        if self.kind != "decode":
            return LONG_BACKEND

        def milliseconds(backend):
            attend = partial(plain_attention, q, causal=False, backend=backend)
            attend(*self.caches[0])
            graph = clocks.recorded(racing.clock(), attend, self.caches)
            return min(racing.clock().time(graph, 4) for _ in range(5))

        q = random(len(self.whole[0]), HEADS, 1, HEAD)
        return min(SHORT_BACKENDS, key=milliseconds)

    def peer(self):
        backend = self._best_backend()

        def run(n):
            return self._plain(compiled_layer, weights_of(self.layers[n]), self.whole, self.caches[n], backend)

        return Entrant(run, lambda: self._errors(self.layers[0], run(0)))

    def ours(self, layers=None):
        layers = layers or self.layers
        positions = None if self.position is None else self.position.repeat(len(self.whole[0]), 1)
        weights, grads = list(layers[0].parameters()), [*self.grads, torch.randn_like(self.deferred[2])]

        def layer(n, residual, x, squares):
            return layers[n](residual, x, squares, *self.tables, positions, self.attends[n])

        def whole(residual, x):
            """As a function of a whole norm, so that its gradients are the plain layer's."""
            squares = self.deferred[2].detach()
            return normalised(*layer(0, residual, (x * squares.sum(-1, keepdim=True).sqrt()).bfloat16(), squares))

        def errors():
            return self._errors(layers[0], self._step(whole, weights, self.whole, self.grads))

        return Entrant(lambda n: self._step(partial(layer, n), weights, self.deferred, grads), errors)

    def race(self, makers, rounds, rest):
        """Each entrant's milliseconds and errors. One that fails is reported and left out."""
        ready = {}
        for name, make in makers.items():
            try:
                entrant = make()
                errors = entrant.errors()
                entrant.run(0)
                ready[name] = entrant.run, errors
            except Exception as error:
                failed(name, error)
        names, runs, sets = list(ready), [run for run, _ in ready.values()], [(n,) for n in range(len(self.layers))]
        times = clocks.race(racing.clock(), runs, sets, rounds, rest, failed=lambda n, error: failed(names[n], error))
        return {names[n]: (ms, ready[names[n]][1]) for n, ms in times.items()}


def failed(name, error):
    print(f"{name} failed: {''.join(traceback.format_exception(error, limit=-3))[-1200:]}", file=sys.stderr)


def report(label, results):
    """Prints a row, and gives the number of entrants whose results are right."""
    peer_ms, peer_errors = results.get(PEER, (float("nan"), None))
    right = 0
    for name, (ms, errors) in results.items():
        good = peer_errors and all(ours <= MOST_ERROR * theirs for ours, theirs in zip(errors, peer_errors))
        right += bool(good)
        verdict = "" if good else f"  {'WRONG' if peer_errors else 'UNCHECKED'}: {[f'{e:.1e}' for e in errors]}"
        tables.row(label, name, f"{ms * 1e3:.1f}", f"{peer_ms / ms:.3f}x", f"{max(errors):.1e}{verdict}")
    return right


def main():
    arguments = parse_arguments(__doc__, [], rounds=5)
    if arguments.pin:
        sys.exit("a layer has many kernels, so this benchmark takes no --pin")
    torch.manual_seed(0)
    tables.heading(f"{tables.hardware()}.", "Batch x length", "", "Microseconds", "Speed", "Error")
    layers, failures = [random_layer() for _ in range(DECODED_LAYERS)], 0
    for kind, batch, length in ROWS:
        if not re.search(arguments.shapes, label := f"{kind} {batch} x {length}"):
            continue
        row = Row(kind, batch, length, layers)
        makers = {PEER: row.peer, "tilec": row.ours}
        if kind == "decode":
            makers["tilec, 4 bits"] = lambda row=row: row.ours(list(map(Layer.quantized, layers)))
        failures += len(makers) - report(label, row.race(makers, arguments.rounds, arguments.rest))
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
