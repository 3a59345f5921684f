"""What each of the library's functions returns, for PyTorch's graphs, in which sizes may be symbols."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from tilec.dtypes import BY_NAME, DType
from tilec.ops.fp8 import BLOCK

# The sizes, the dtype, and whether it is column-major. None stands for a result that is None.
Result = tuple[tuple[Any, ...], Any, bool] | None

_DTYPES = {name: getattr(torch, dtype.numpy.name, None) for name, dtype in BY_NAME.items()}


def _new(sizes: Any, dtype: Any, columns: bool = False) -> Result:
    return tuple(sizes), _DTYPES[dtype.name] if isinstance(dtype, DType) else dtype, columns


def _like(*tensors: Any) -> list[Result]:
    return [None if tensor is None else _new(tensor.shape, tensor.dtype) for tensor in tensors]


def _matmul(a: Any, b: Any, **_: Any) -> list[Result]:
    return [_new((*torch.broadcast_shapes(a.shape[:-2], b.shape[:-2]), a.shape[-2], b.shape[-1]), a.dtype)]


def _attention(q: Any, v: Any, return_lse: bool, **_: Any) -> list[Result]:
    return [_new((*q.shape[:-1], v.shape[-1]), q.dtype), _new(q.shape[:-1], torch.float32)][: 2 if return_lse else 1]


def _norm(x: Any, residual: Any, **_: Any) -> list[Result]:
    return _like(x) if residual is None else _like(x, residual)


def _cross_entropy(target: Any, return_lse: bool, **_: Any) -> list[Result]:
    return [_new(target.shape, torch.float32)] * (2 if return_lse else 1)


def _quantize_fp8(x: Any, per: str, dtype: Any) -> list[Result]:
    rows, columns = x.shape
    bands = 1 if per == "tensor" else (rows + BLOCK - 1) // BLOCK if per == "block" else rows
    groups = 1 if per in ("tensor", "row") else (columns + BLOCK - 1) // BLOCK
    return [_new(x.shape, dtype), _new((bands, groups), torch.float32, columns=True)]


RESULTS: dict[str, Callable[..., list[Result]]] = {
    "attention": _attention,
    "cross_entropy": _cross_entropy,
    "cross_entropy_backward": lambda logits, **_: _like(logits),
    "dequantize": lambda w, dtype, **_: [_new(w.shape, dtype)],
    "fp8_matmul": lambda x, w, **_: [_new((x.shape[0], w.shape[0]), torch.bfloat16)],
    "layer_norm": _norm,
    "layer_norm_backward": lambda x, weight, bias, **_: _like(x, weight, bias),
    "matmul": _matmul,
    "quantize_fp8": _quantize_fp8,
    "quantized_matmul": lambda x, w, **_: [_new((*x.shape[:-1], w.shape[0]), x.dtype)],
    "rms_norm": _norm,
    "rms_norm_backward": lambda x, weight, **_: _like(x, weight),
    "rope": lambda x, **_: _like(x),
    "rope_backward": lambda grad, **_: _like(grad),
    "softmax": lambda x, **_: _like(x),
    "softmax_backward": lambda y, **_: _like(y),
    "swiglu": lambda gate, **_: _like(gate),
    "swiglu_backward": lambda gate, up, **_: _like(gate, up),
}
