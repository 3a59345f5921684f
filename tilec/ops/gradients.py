"""The library's backward passes, on PyTorch's tensors.

A rule takes the results' gradients (None for one that is unused), the result that was kept, the names of the arguments
that need a gradient, and the call's arguments. It gives gradients by name.
"""

from __future__ import annotations

from collections.abc import Callable, Container
from typing import Any

from tilec.ops.calling import FUNCTIONS

Gradients = dict[str, Any]

# Which result to keep if the call has it, and the arguments that are then not needed.
KEPT_RESULT = {
    "softmax": (0, ("x",)),
    "cross_entropy": (1, ()),
    "rms_norm": (1, ("x", "residual")),
    "layer_norm": (1, ("x", "residual")),
}


def _matmul(grads: Any, kept: None, needed: Container[str], a: Any, b: Any, tf32: bool, **_: Any) -> Gradients:
    matmul = FUNCTIONS["matmul"].public
    return {
        "a": matmul(grads[0], b.mT, tf32=tf32).sum_to_size(a.shape) if "a" in needed else None,
        "b": matmul(a.mT, grads[0], tf32=tf32).sum_to_size(b.shape) if "b" in needed else None,
    }


def _norm(backward: str, *names: str) -> Callable[..., Gradients]:
    def rule(grads: Any, total: Any, needed: Container[str], x: Any, eps: float, **given: Any) -> Gradients:
        x, grad_sum = (x, None) if total is None else (total, grads[1])
        if grads[0] is None:
            return {"x": grad_sum, "residual": grad_sum, **dict.fromkeys(names)}
        found = FUNCTIONS[backward].public(grads[0], x, *map(given.get, names), eps=eps, grad_sum=grad_sum)
        return dict(zip(("x", *names), found), residual=found[0])

    return rule


def _softmax(grads: Any, y: Any, needed: Container[str], **_: Any) -> Gradients:
    return {"x": FUNCTIONS["softmax_backward"].public(grads[0], y)}


def _cross_entropy(
    grads: Any, lse: Any, needed: Container[str], logits: Any, target: Any, ignore_index: int, **_: Any
) -> Gradients:
    terms = []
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


def _swiglu(grads: Any, kept: None, needed: Container[str], gate: Any, up: Any, **_: Any) -> Gradients:
    return dict(zip(("gate", "up"), FUNCTIONS["swiglu_backward"].public(grads[0], gate, up)))


GRADIENTS: dict[str, Callable[..., Gradients]] = {
    "cross_entropy": _cross_entropy,
    "layer_norm": _norm("layer_norm_backward", "weight", "bias"),
    "matmul": _matmul,
    "rms_norm": _norm("rms_norm_backward", "weight"),
    "rope": _rope,
    "softmax": _softmax,
    "swiglu": _swiglu,
}
