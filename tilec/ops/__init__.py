"""The kernel library, written in the tile language. Each function returns a new array, or fills `out=`."""

from tilec.ops.attend import attention
from tilec.ops.calling import offered
from tilec.ops.fp8 import fp8_matmul, quantize_fp8
from tilec.ops.gates import swiglu, swiglu_backward
from tilec.ops.norms import layer_norm, layer_norm_backward, rms_norm, rms_norm_backward
from tilec.ops.probabilities import cross_entropy, cross_entropy_backward, softmax, softmax_backward
from tilec.ops.products import matmul
from tilec.ops.quantizers import quantize
from tilec.ops.rotary import rope, rope_backward
from tilec.ops.weight_only import quantized_matmul
from tilec.ops.weights import Quantized, dequantize, load_quantized

attention = offered(attention)
cross_entropy = offered(cross_entropy)
cross_entropy_backward = offered(cross_entropy_backward)
dequantize = offered(dequantize)
fp8_matmul = offered(fp8_matmul)
layer_norm = offered(layer_norm)
layer_norm_backward = offered(layer_norm_backward)
matmul = offered(matmul)
quantize_fp8 = offered(quantize_fp8)
quantized_matmul = offered(quantized_matmul)
rms_norm = offered(rms_norm)
rms_norm_backward = offered(rms_norm_backward)
rope = offered(rope)
rope_backward = offered(rope_backward)
softmax = offered(softmax)
softmax_backward = offered(softmax_backward)
swiglu = offered(swiglu)
swiglu_backward = offered(swiglu_backward)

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
