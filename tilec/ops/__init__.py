"""The kernel library, written in the tile language. Each function returns a new array, or fills `out=`."""

from tilec.ops.attend import attention
from tilec.ops.gates import swiglu, swiglu_backward
from tilec.ops.norms import layer_norm, layer_norm_backward, rms_norm, rms_norm_backward
from tilec.ops.probabilities import cross_entropy, cross_entropy_backward, softmax, softmax_backward
from tilec.ops.products import matmul
from tilec.ops.rotary import rope, rope_backward

__all__ = [
    "attention",
    "cross_entropy",
    "cross_entropy_backward",
    "layer_norm",
    "layer_norm_backward",
    "matmul",
    "rms_norm",
    "rms_norm_backward",
    "rope",
    "rope_backward",
    "softmax",
    "softmax_backward",
    "swiglu",
    "swiglu_backward",
]
