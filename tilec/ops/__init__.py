"""The kernel library, written in the tile language. Each function returns a new array, or fills `out=`."""

from tilec.ops.attend import attention
from tilec.ops.fp8 import fp8_matmul, quantize_fp8
from tilec.ops.gates import swiglu, swiglu_backward
from tilec.ops.norms import layer_norm, layer_norm_backward, rms_norm, rms_norm_backward
from tilec.ops.probabilities import cross_entropy, cross_entropy_backward, softmax, softmax_backward
from tilec.ops.products import matmul
from tilec.ops.quantizers import quantize
from tilec.ops.rotary import rope, rope_backward
from tilec.ops.weight_only import quantized_matmul
from tilec.ops.weights import Quantized, dequantize, load_quantized

__all__ = [
    "Quantized",
    "attention",
    "cross_entropy",
    "cross_entropy_backward",
    "dequantize",
    "fp8_matmul",
    "layer_norm",
    "layer_norm_backward",
    "load_quantized",
    "matmul",
    "quantize",
    "quantize_fp8",
    "quantized_matmul",
    "rms_norm",
    "rms_norm_backward",
    "rope",
    "rope_backward",
    "softmax",
    "softmax_backward",
    "swiglu",
    "swiglu_backward",
]
