"""The kernel library, written in the tile language. Each function returns a new array, or fills `out=`."""

from tilec.ops.attend import attention
from tilec.ops.attend_backward import attention_backward
from tilec.ops.attend_fp8 import fp8_attention
from tilec.ops.attend_varlen import varlen_attention, varlen_attention_backward
from tilec.ops.calling import offered
from tilec.ops.fp8 import fp8_matmul, quantize_fp8
from tilec.ops.fused.loss import linear_cross_entropy, linear_cross_entropy_backward
from tilec.ops.fused.residual import linear_residual, linear_residual_backward
from tilec.ops.fused.rope import linear_rope, linear_rope_backward
from tilec.ops.fused.swiglu import linear_swiglu, linear_swiglu_backward
from tilec.ops.gates import swiglu, swiglu_backward
from tilec.ops.grouped import grouped_matmul, grouped_outer
from tilec.ops.kv_cache import append_kv
from tilec.ops.norms import layer_norm, layer_norm_backward, rms_norm, rms_norm_backward
from tilec.ops.paged import paged_attention
from tilec.ops.probabilities import cross_entropy, cross_entropy_backward, softmax, softmax_backward
from tilec.ops.products import matmul
from tilec.ops.quantizers import quantize
from tilec.ops.rotary import rope, rope_backward
from tilec.ops.routing import combine, combine_backward, dispatch, route, route_backward, sort_by_expert
from tilec.ops.weight_only import quantized_matmul
from tilec.ops.weights import Quantized, dequantize, load_quantized

append_kv = offered(append_kv)
attention = offered(attention)
attention_backward = offered(attention_backward)
combine = offered(combine)
combine_backward = offered(combine_backward)
cross_entropy = offered(cross_entropy)
cross_entropy_backward = offered(cross_entropy_backward)
dequantize = offered(dequantize)
dispatch = offered(dispatch)
fp8_attention = offered(fp8_attention)
fp8_matmul = offered(fp8_matmul)
grouped_matmul = offered(grouped_matmul)
grouped_outer = offered(grouped_outer)
layer_norm = offered(layer_norm)
layer_norm_backward = offered(layer_norm_backward)
linear_cross_entropy = offered(linear_cross_entropy)
linear_cross_entropy_backward = offered(linear_cross_entropy_backward)
linear_residual = offered(linear_residual)
linear_residual_backward = offered(linear_residual_backward)
linear_rope = offered(linear_rope)
linear_rope_backward = offered(linear_rope_backward)
linear_swiglu = offered(linear_swiglu)
linear_swiglu_backward = offered(linear_swiglu_backward)
matmul = offered(matmul)
paged_attention = offered(paged_attention)
quantize_fp8 = offered(quantize_fp8)
quantized_matmul = offered(quantized_matmul)
rms_norm = offered(rms_norm)
rms_norm_backward = offered(rms_norm_backward)
rope = offered(rope)
rope_backward = offered(rope_backward)
route = offered(route)
route_backward = offered(route_backward)
softmax = offered(softmax)
softmax_backward = offered(softmax_backward)
sort_by_expert = offered(sort_by_expert)
swiglu = offered(swiglu)
swiglu_backward = offered(swiglu_backward)
varlen_attention = offered(varlen_attention)
varlen_attention_backward = offered(varlen_attention_backward)

__all__ = [
    "Quantized",
    "append_kv",
    "attention",
    "attention_backward",
    "combine",
    "combine_backward",
    "cross_entropy",
    "cross_entropy_backward",
    "dequantize",
    "dispatch",
    "fp8_attention",
    "fp8_matmul",
    "grouped_matmul",
    "grouped_outer",
    "layer_norm",
    "layer_norm_backward",
    "linear_cross_entropy",
    "linear_cross_entropy_backward",
    "linear_residual",
    "linear_residual_backward",
    "linear_rope",
    "linear_rope_backward",
    "linear_swiglu",
    "linear_swiglu_backward",
    "load_quantized",
    "matmul",
    "paged_attention",
    "quantize",
    "quantize_fp8",
    "quantized_matmul",
    "rms_norm",
    "rms_norm_backward",
    "rope",
    "rope_backward",
    "route",
    "route_backward",
    "softmax",
    "softmax_backward",
    "sort_by_expert",
    "swiglu",
    "swiglu_backward",
    "varlen_attention",
    "varlen_attention_backward",
]
