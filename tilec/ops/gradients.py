"""The library's backward passes, on PyTorch's tensors.

A rule takes the results' gradients (None for one that is unused), the results (None but for those kept), the names
of the arguments that need a gradient, and the call's arguments. It gives gradients by name.
"""

from __future__ import annotations

from collections.abc import Callable, Container
from typing import Any, NamedTuple

from tilec.ops.calling import FUNCTIONS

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


RULES = {
    "cross_entropy": Rule(_cross_entropy, kept=(1,)),
    "layer_norm": Rule(_norm("layer_norm_backward", "weight", "bias"), kept=(1,), replaced=("x", "residual")),
    "matmul": Rule(_matmul),
    "rms_norm": Rule(_norm("rms_norm_backward", "weight"), kept=(1,), replaced=("x", "residual")),
    "rope": Rule(_rope),
    "softmax": Rule(_softmax, kept=(0,), replaced=("x",)),
    "swiglu": Rule(_swiglu),
}
