"""The library's backward passes, on PyTorch's tensors.

A rule takes the results' gradients (None for one that is unused), the results (None but for those kept), the names
of the arguments that need a gradient, and the call's arguments. It gives gradients by name.
"""

from __future__ import annotations

from collections.abc import Callable, Container
from typing import Any, NamedTuple

import torch

from tilec.errors import ArgumentError
from tilec.ops.calling import FUNCTIONS
from tilec.ops.weights import Quantized

Gradients = dict[str, Any]


class Rule(NamedTuple):
    gradients: Callable[..., Gradients]
    kept: tuple[int, ...] = ()  # the results that it needs, if the call has them
    replaced: tuple[str, ...] = ()  # the arguments that it then does not need
    switch: str | None = None  # the keyword that makes the call give those results


def _product_like(operand: Any, a: Any, b: Any, tf32: bool = False) -> Any:
    """`a @ b`, transposed if `operand` is: autograd would copy a weight's gradient into the weight's own layout."""
    matmul = FUNCTIONS["matmul"].public
    transposed = operand.stride(-2) == 1 and operand.stride(-1) != 1
    product = matmul(b.mT, a.mT, tf32=tf32).mT if transposed else matmul(a, b, tf32=tf32)
    return product.sum_to_size(operand.shape)


def _matmul(grads: Any, kept: Any, needed: Container[str], a: Any, b: Any, tf32: bool, **_: Any) -> Gradients:
    found = {"a": _product_like(a, grads[0], b.mT, tf32)} if "a" in needed else {}
    if "b" in needed:
        a, grad = (a.flatten(0, -2), grads[0].flatten(0, -2)) if b.ndim == 2 else (a, grads[0])  # one sum, in f32
        found["b"] = _product_like(b, a.mT, grad, tf32)
    return found


def _norm(backward: str, *names: str) -> Callable[..., Gradients]:
    def rule(grads: Any, kept: Any, needed: Container[str], x: Any, eps: float, **given: Any) -> Gradients:
        x, grad_sum = (x, None) if len(kept) == 1 else (kept[1], grads[1])
        if grads[0] is None:
            return {"x": grad_sum, "residual": grad_sum, **dict.fromkeys(names)}
        found = FUNCTIONS[backward].public(grads[0], x, *map(given.get, names), eps=eps, grad_sum=grad_sum)
        return dict(zip(("x", *names), found), residual=found[0])

    return rule


def _softmax(grads: Any, kept: Any, needed: Container[str], **_: Any) -> Gradients:
    return {"x": FUNCTIONS["softmax_backward"].public(grads[0], kept[0])}


def _cross_entropy(
    grads: Any, kept: Any, needed: Container[str], logits: Any, target: Any, ignore_index: int, **_: Any
) -> Gradients:
    terms, lse = [], kept[1] if len(kept) > 1 else None
    if grads[0] is not None:
        backward = FUNCTIONS["cross_entropy_backward"].public
        terms.append(backward(grads[0], logits, target, ignore_index=ignore_index, lse=lse))
    if lse is not None and grads[1] is not None:
        terms.append(grads[1][..., None] * FUNCTIONS["softmax"].public(logits))
    return {"logits": sum(terms[1:], terms[0])}


def _rope(
    grads: Any, kept: Any, needed: Container[str], cos: Any, sin: Any, positions: Any, interleaved: bool, **_: Any
) -> Gradients:
    return {"x": FUNCTIONS["rope_backward"].public(grads[0], cos, sin, positions, interleaved=interleaved)}


def _swiglu(grads: Any, kept: Any, needed: Container[str], gate: Any, up: Any, **_: Any) -> Gradients:
    return dict(zip(("gate", "up"), FUNCTIONS["swiglu_backward"].public(grads[0], gate, up)))


def _attention(backward: str) -> Callable[..., Gradients]:
    def rule(grads: Any, kept: Any, needed: Container[str], modify: Any = None, **given: Any) -> Gradients:
        if modify is not None:
            raise ArgumentError("`ops.attention` has no gradient through `modify`: detach its arguments")
        del given["return_lse"]
        # In their arguments' layouts, so that the projection before need not copy them if its heads were transposed.
        given["out"] = tuple([torch.empty_like(given[name]) for name in "qkv"])
        grad = torch.zeros_like(kept[0]) if grads[0] is None else grads[0]
        found = FUNCTIONS[backward].public(grad, result=kept[0], lse=kept[1], grad_lse=grads[1], **given)
        return dict(zip("qkv", found))

    return rule


def _route(grads: Any, kept: Any, needed: Container[str], logits: Any, **_: Any) -> Gradients:
    return {"logits": None if grads[0] is None else FUNCTIONS["route_backward"].public(grads[0], logits)}


def _dispatch(grads: Any, kept: Any, needed: Container[str], rows: Any, **_: Any) -> Gradients:
    return {"x": FUNCTIONS["combine"].public(grads[0], rows)}


def _combine(grads: Any, kept: Any, needed: Container[str], y: Any, rows: Any, weights: Any, **_: Any) -> Gradients:
    if weights is None:
        return {"y": FUNCTIONS["dispatch"].public(grads[0], rows)}
    return dict(zip(("y", "weights"), FUNCTIONS["combine_backward"].public(grads[0], y, rows, weights)))


def _grouped_matmul(grads: Any, kept: Any, needed: Container[str], x: Any, w: Any, offsets: Any, **_: Any) -> Gradients:
    grad, outer = grads[0], FUNCTIONS["grouped_outer"].public
    if not isinstance(w, torch.Tensor):
        raise ArgumentError("`ops.grouped_matmul` has no gradient through quantised weights: detach its arguments")
    return {
        "x": FUNCTIONS["grouped_matmul"].public(grad, w.mT, offsets) if "x" in needed else None,
        "w": outer(grad, x, offsets) if "w" in needed else None,
        "bias": outer(grad, grad.new_ones(grad.shape[0], 8), offsets)[..., 0] if "bias" in needed else None,
    }


def _grouped_outer(grads: Any, kept: Any, needed: Container[str], a: Any, b: Any, offsets: Any, **_: Any) -> Gradients:
    matmul = FUNCTIONS["grouped_matmul"].public
    return {
        "a": matmul(b, grads[0], offsets) if "a" in needed else None,
        "b": matmul(a, grads[0].mT, offsets) if "b" in needed else None,
    }


def _linear(grad: Any, needed: Container[str], x: Any, w: Any) -> Gradients:
    """From the gradient of `x @ w.T`."""
    if isinstance(w, Quantized):
        raise ArgumentError("no gradient passes through a quantised `w`: call the block under `torch.no_grad()`")
    grad, rows = torch.atleast_2d(grad.to(x.dtype)).flatten(0, -2), torch.atleast_2d(x).flatten(0, -2)
    return {
        "x": FUNCTIONS["matmul"].public(grad, w).view(x.shape) if "x" in needed else None,
        "w": _product_like(w, grad.T, rows) if "w" in needed else None,
    }


def _linear_residual(
    grads: Any, kept: Any, needed: Container[str], x: Any, w: Any, norm_weight: Any, **_: Any
) -> Gradients:
    grad, grad_norm = grads[0], None
    if norm_weight is not None:
        grad, grad_norm = FUNCTIONS["linear_residual_backward"].public(*grads, kept[0], norm_weight)
    return {**_linear(grad, needed, x, w), "residual": grad, "norm_weight": grad_norm}


def _linear_swiglu(grads: Any, kept: Any, needed: Container[str], x: Any, w: Any, squares: Any, **_: Any) -> Gradients:
    if grads[1] is not None:
        raise ArgumentError("`ops.linear_swiglu` has no gradient through its second result: detach it")
    grad, grad_squares = FUNCTIONS["linear_swiglu_backward"].public(grads[0], kept[1], squares=squares)
    return {**_linear(grad, needed, x, w), "squares": grad_squares}


def _linear_rope(
    grads: Any, kept: Any, needed: Container[str], x: Any, w: Any, squares: Any, **given: Any
) -> Gradients:
    grads = [torch.zeros_like(result) if grad is None else grad for grad, result in zip(grads, kept)]
    angles = given["cos"], given["sin"], given["positions"]
    grad, grad_squares = FUNCTIONS["linear_rope_backward"].public(*grads, *angles, squares=squares, results=kept)
    return {**_linear(grad, needed, x, w), "squares": grad_squares}


def _linear_cross_entropy(grads: Any, kept: Any, needed: Container[str], **given: Any) -> Gradients:
    if grads[1] is not None:
        raise ArgumentError("`ops.linear_cross_entropy` has no gradient through `lse`: detach it")
    del given["return_lse"], given["out"]
    found = FUNCTIONS["linear_cross_entropy_backward"].public(grads[0], lse=kept[1], **given)
    return dict(zip(("x", "w", "squares"), found))


RULES = {
    "attention": Rule(_attention("attention_backward"), kept=(0, 1), switch="return_lse"),
    "combine": Rule(_combine),
    "cross_entropy": Rule(_cross_entropy, kept=(1,)),
    "dispatch": Rule(_dispatch),
    "grouped_matmul": Rule(_grouped_matmul),
    "grouped_outer": Rule(_grouped_outer),
    "layer_norm": Rule(_norm("layer_norm_backward", "weight", "bias"), kept=(1,), replaced=("x", "residual")),
    "linear_cross_entropy": Rule(_linear_cross_entropy, kept=(1,), switch="return_lse"),
    "linear_residual": Rule(_linear_residual, kept=(0,), replaced=("residual",)),
    "linear_rope": Rule(_linear_rope, kept=(0, 1, 2)),
    "linear_swiglu": Rule(_linear_swiglu, kept=(1,), switch="keep"),
    "matmul": Rule(_matmul),
    "rms_norm": Rule(_norm("rms_norm_backward", "weight"), kept=(1,), replaced=("x", "residual")),
    "rope": Rule(_rope),
    "route": Rule(_route),
    "softmax": Rule(_softmax, kept=(0,), replaced=("x",)),
    "swiglu": Rule(_swiglu),
    "varlen_attention": Rule(_attention("varlen_attention_backward"), kept=(0, 1), switch="return_lse"),
}
