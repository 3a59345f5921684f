"""What each of the library's functions returns, for PyTorch's graphs, in which sizes may be symbols."""

from __future__ import annotations

from collections.abc import Callable
from math import prod
from typing import Any

import torch

from tilec.dtypes import BY_NAME, DType
from tilec.ops.fp8 import BLOCK
from tilec.ops.fused.residual import count_parts

# The sizes, the dtype, and whether it is column-major. None stands for a result that is None.
Result = tuple[tuple[Any, ...], Any, bool] | None

_DTYPES = {name: getattr(torch, dtype.numpy.name, None) for name, dtype in BY_NAME.items()}


def _new(sizes: Any, dtype: Any, columns: bool = False) -> Result:
    return tuple(sizes), _DTYPES[dtype.name] if isinstance(dtype, DType) else dtype, columns


def _like(*tensors: Any) -> list[Result]:
    return [None if tensor is None else _new(tensor.shape, tensor.dtype) for tensor in tensors]


def _matmul(a: Any, b: Any, **_: Any) -> list[Result]:
    return [_new((*torch.broadcast_shapes(a.shape[:-2], b.shape[:-2]), a.shape[-2], b.shape[-1]), a.dtype)]


def _attention(q: Any, v: Any, return_lse: bool, dtype: Any = None, **_: Any) -> list[Result]:
    rows = q.shape[:-1]
    lse = _new(rows if q.ndim == 4 else rows[::-1], torch.float32)
    return [_new((*rows, v.shape[-1]), dtype or q.dtype), lse][: 2 if return_lse else 1]


def _paged_attention(q: Any, v_cache: Any, **_: Any) -> list[Result]:
    return [_new((*q.shape[:-1], v_cache.shape[-1] * (2 if v_cache.dtype == torch.uint8 else 1)), q.dtype)]


def _sorted_pairs(pairs: Any, experts: Any) -> list[Result]:
    return [_new(pairs, torch.int32), _new((experts + 1,), torch.int32)]


def _route(logits: Any, k: int) -> list[Result]:
    pairs = logits.shape[0], k
    return [_new(pairs, torch.float32), _new(pairs, torch.int32), *_sorted_pairs(pairs, logits.shape[1])]


def _grouped_matmul(x: Any, w: Any, offsets: Any, **_: Any) -> list[Result]:
    columns = w.shape[1] if isinstance(w, torch.Tensor) else w.shape[0] // (offsets.shape[0] - 1)
    return [_new((x.shape[0], columns), x.dtype)]


def _norm(x: Any, residual: Any, **_: Any) -> list[Result]:
    return _like(x) if residual is None else _like(x, residual)


def _cross_entropy(target: Any, return_lse: bool, **_: Any) -> list[Result]:
    return [_new(target.shape, torch.float32)] * (2 if return_lse else 1)


def _quantize_fp8(x: Any, per: str, dtype: Any) -> list[Result]:
    rows, columns = x.shape
    bands = 1 if per == "tensor" else (rows + BLOCK - 1) // BLOCK if per == "block" else rows
    groups = 1 if per in ("tensor", "row") else (columns + BLOCK - 1) // BLOCK
    return [_new(x.shape, dtype), _new((bands, groups), torch.float32, columns=True)]


def _linear_residual(x: Any, residual: Any, norm_weight: Any, **_: Any) -> list[Result]:
    if norm_weight is None:
        return _like(residual)
    *leading, columns = residual.shape
    squares = _new((*leading, count_parts(prod(leading), columns)), torch.float32)
    return [*_like(residual), _new(residual.shape, x.dtype), squares]


def _linear_swiglu(x: Any, w: Any, keep: bool, **_: Any) -> list[Result]:
    return [_new((*x.shape[:-1], columns), x.dtype) for columns in (w.shape[0] // 2, w.shape[0])][: 2 if keep else 1]


def _linear_rope(x: Any, w: Any, heads: int, kv_heads: int | None, **_: Any) -> list[Result]:
    counts = (heads,) * 3 if kv_heads is None else (heads, kv_heads, kv_heads)
    return [_new((*x.shape[:-1], count, w.shape[0] // sum(counts)), x.dtype) for count in counts]


def _linear_rope_backward(grad_q: Any, grad_k: Any, squares: Any, **_: Any) -> list[Result]:
    *leading, heads, size = grad_q.shape
    return [_new((*leading, (heads + 2 * grad_k.shape[-2]) * size), grad_q.dtype), *_like(squares)]


RESULTS: dict[str, Callable[..., list[Result]]] = {
    "attention": _attention,
    "attention_backward": lambda q, k, v, **_: _like(q, k, v),
    "combine": lambda y, rows, **_: [_new((rows.shape[0], y.shape[1]), y.dtype)],
    "combine_backward": lambda y, weights, **_: _like(y, weights),
    "cross_entropy": _cross_entropy,
    "cross_entropy_backward": lambda logits, **_: _like(logits),
    "dequantize": lambda w, dtype, **_: [_new(w.shape, dtype)],
    "dispatch": lambda x, rows, **_: [_new((rows.numel(), x.shape[1]), x.dtype)],
    "fp8_attention": lambda **given: _attention(dtype=torch.bfloat16, **given),
    "fp8_matmul": lambda x, w, **_: [_new((x.shape[0], w.shape[0]), torch.bfloat16)],
    "grouped_matmul": _grouped_matmul,
    "grouped_outer": lambda a, b, offsets, **_: [_new((offsets.shape[0] - 1, a.shape[1], b.shape[1]), a.dtype)],
    "layer_norm": _norm,
    "layer_norm_backward": lambda x, weight, bias, **_: _like(x, weight, bias),
    "linear_cross_entropy": _cross_entropy,
    "linear_cross_entropy_backward": lambda x, w, squares, **_: _like(x, w, squares),
    "linear_residual": _linear_residual,
    "linear_residual_backward": lambda total, norm_weight, **_: _like(total, norm_weight),
    "linear_rope": _linear_rope,
    "linear_rope_backward": _linear_rope_backward,
    "linear_swiglu": _linear_swiglu,
    "linear_swiglu_backward": lambda gate_up, squares, **_: _like(gate_up, squares),
    "matmul": _matmul,
    "paged_attention": _paged_attention,
    "quantize_fp8": _quantize_fp8,
    "quantized_matmul": lambda x, w, **_: [_new((*x.shape[:-1], w.shape[0]), x.dtype)],
    "rms_norm": _norm,
    "rms_norm_backward": lambda x, weight, **_: _like(x, weight),
    "rope": lambda x, **_: _like(x),
    "rope_backward": lambda grad, **_: _like(grad),
    "route": _route,
    "route_backward": lambda logits, **_: _like(logits),
    "softmax": lambda x, **_: _like(x),
    "softmax_backward": lambda y, **_: _like(y),
    "sort_by_expert": lambda experts, count: _sorted_pairs(experts.shape, count),
    "swiglu": lambda gate, **_: _like(gate),
    "swiglu_backward": lambda gate, up, **_: _like(gate, up),
    "varlen_attention": _attention,
    "varlen_attention_backward": lambda q, k, v, **_: _like(q, k, v),
}

# Functions that return nothing, and the arguments that they may write.
WRITTEN = {"append_kv": ("k_cache", "v_cache", "k_scale", "v_scale")}
