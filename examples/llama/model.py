"""A Hugging Face Llama, run on tilec's kernels.

Layers pass on `(residual, x, squares)`: the residual stream, and its norm for the next product. Where `squares` is not
None, `x` still lacks its factor of `rsqrt(squares.sum(-1))`, which that product applies. No norm then needs a kernel.
"""

from functools import partial

import torch
from torch import nn

from tilec import ops, tile


def causal_attention(q, k, v, window=None):
    """On tensors of [batch, length, heads, head size]."""
    # Without autograd, the result can be written straight into that layout.
    out = None if torch.is_grad_enabled() else torch.empty_like(q).transpose(1, 2)
    return ops.attention(*(t.transpose(1, 2) for t in (q, k, v)), causal=True, window=window, out=out).transpose(1, 2)


class Layer(nn.Module):
    """Attention and the MLP, as four products that each finish their neighbours' work."""

    def __init__(self, qkv, output, mlp_norm, gate_up, down, next_norm, *, heads, kv_heads, eps):
        super().__init__()
        self.qkv, self.output, self.mlp_norm = qkv, output, mlp_norm
        self.gate_up, self.down, self.next_norm = gate_up, down, next_norm
        self.heads, self.kv_heads, self.eps = heads, kv_heads, eps

    def forward(self, residual, x, squares, cos, sin, positions, attend):
        heads = {"heads": self.heads, "kv_heads": self.kv_heads}
        x = attend(*ops.linear_rope(x, self.qkv, cos, sin, positions, squares=squares, **heads)).flatten(2)
        residual, x, squares = ops.linear_residual(x, self.output, residual, self.mlp_norm, eps=self.eps)
        x = ops.linear_swiglu(x, self.gate_up, squares=squares)
        return ops.linear_residual(x, self.down, residual, self.next_norm, eps=self.eps)

    def quantized(self):
        """The same with 4-bit weights, for inference."""
        weights = self.qkv, self.output, self.gate_up, self.down
        qkv, output, gate_up, down = (ops.quantize(w.detach(), tile.i4) for w in weights)
        sizes = {"heads": self.heads, "kv_heads": self.kv_heads, "eps": self.eps}
        return Layer(qkv, output, self.mlp_norm, gate_up, down, self.next_norm, **sizes)


def stacked(*linears):
    """One weight for several products. Theirs become views of it, so no memory is held twice."""
    weight = torch.cat([linear.weight.detach() for linear in linears])
    for linear, rows in zip(linears, weight.split([linear.out_features for linear in linears])):
        linear.weight.data = rows
    return nn.Parameter(weight)


def check_supported(source):
    config, parameters = source.config, dict(source.named_parameters())
    if type(source).__name__ not in ("LlamaForCausalLM", "MistralForCausalLM"):
        raise ValueError(f"this example takes a LlamaForCausalLM or a MistralForCausalLM, not {type(source).__name__}")
    rope = config.rope_parameters["rope_type"]
    faults = {
        f"the activation {config.hidden_act}": config.hidden_act != "silu",
        f"{rope} RoPE": rope not in ("default", "linear", "llama3", "yarn"),  # others change with the text's length
        "dropout": config.attention_dropout,
        "biases": any(name.endswith("bias") for name in parameters),
        "adapters": any(name.endswith("_proj") and type(m) is not nn.Linear for name, m in source.named_modules()),
        "quantised checkpoints": getattr(config, "quantization_config", None),
        "weights of several dtypes or devices": len({(p.dtype, p.device) for p in parameters.values()}) > 1,
    }
    if found := [fault for fault, present in faults.items() if present]:
        raise ValueError(f"this example does not support {', '.join(found)}")


class Llama(nn.Module):
    """Shares its weights with `source`, a transformers model that is already on its device and in its dtype."""

    def __init__(self, source):
        super().__init__()
        check_supported(source)
        body, self.config = source.model, source.config
        self.embedding, self.head, self.eps = body.embed_tokens, source.lm_head.weight, self.config.rms_norm_eps
        self.window = getattr(self.config, "sliding_window", None)
        self.first_norm, *norms = [*(layer.input_layernorm.weight for layer in body.layers), body.norm.weight]
        self.layers = nn.ModuleList(
            Layer(
                stacked(layer.self_attn.q_proj, layer.self_attn.k_proj, layer.self_attn.v_proj),
                layer.self_attn.o_proj.weight,
                layer.post_attention_layernorm.weight,
                stacked(layer.mlp.gate_proj, layer.mlp.up_proj),
                layer.mlp.down_proj.weight,
                next_norm,
                heads=self.config.num_attention_heads,
                kv_heads=self.config.num_key_value_heads,
                eps=self.eps,
            )
            for layer, next_norm in zip(body.layers, norms)
        )
        positions = torch.arange(self.config.max_position_embeddings, device=self.head.device)
        self.cos, self.sin = (t[0].chunk(2, -1)[0].contiguous() for t in body.rotary_emb(self.head, positions[None]))

    def quantize(self):
        if self.head.dtype not in (torch.float16, torch.bfloat16):
            raise ValueError(f"4-bit weights need a model in float16 or bfloat16, not {self.head.dtype}")
        self.layers = nn.ModuleList(map(Layer.quantized, self.layers))
        return self

    def forward(self, tokens, positions=None, attends=None):
        """The last `x` and `squares`, for tokens of [batch, length]. `attends` has each layer's attention."""
        residual = self.embedding(tokens)
        x, squares = ops.rms_norm(residual, self.first_norm, eps=self.eps), None
        attends = attends or [partial(causal_attention, window=self.window)] * len(self.layers)
        for layer, attend in zip(self.layers, attends):
            residual, x, squares = layer(residual, x, squares, self.cos, self.sin, positions, attend)
        return x, squares

    def next_logits(self, tokens, positions=None, attends=None):
        x, squares = self(tokens, positions, attends)
        logits = ops.matmul(x[:, -1], self.head.T).float()
        return logits if squares is None else logits * squares[:, -1].sum(-1, keepdim=True).rsqrt()

    def loss(self, tokens, targets):
        """The mean over the targets that are not -100. Each is the token that follows; padding goes on the right."""
        x, squares = self(tokens)
        return ops.linear_cross_entropy(x, self.head, targets, squares=squares).sum() / (targets != -100).sum()
