"""Attention and its gradients, in f64."""

import numpy as np
from ml_dtypes import bfloat16
from support import normal, wide


def inputs(rng, batch, heads, kv_heads, queries, keys, head, value_head, dtype=bfloat16):
    shapes = (batch, heads, queries, head), (batch, kv_heads, keys, head), (batch, kv_heads, keys, value_head)
    return [normal(rng, shape, dtype) for shape in shapes]


def _for_each_query_head(q, *tensors):
    return (np.repeat(wide(t), q.shape[1] // max(t.shape[1], 1), 1) for t in tensors)


def _softmax(q, k, causal=False, scale=None, window=None, soft_cap=None, modify=lambda scores: scores):
    """The weights, their log-denominators, and the slope of each score in its product."""
    slope = q.shape[3] ** -0.5 if scale is None else scale
    scores = wide(q) @ k.swapaxes(2, 3) * slope
    if soft_cap:
        scores, slope = soft_cap * np.tanh(scores / soft_cap), slope / np.cosh(scores / soft_cap) ** 2
    behind = np.arange(k.shape[2] - q.shape[2], k.shape[2])[:, None] - np.arange(k.shape[2])
    scores = np.where(((behind >= 0) | (not causal)) & (abs(behind) < (window or np.inf)), modify(scores), -np.inf)
    lse = np.logaddexp.reduce(scores, axis=3, initial=-np.inf)
    return np.exp(scores - np.where(lse == -np.inf, 0, lse)[..., None]), lse, slope


def reference(q, k, v, *arguments, **options):
    k, v = _for_each_query_head(q, k, v)
    weights, lse, _ = _softmax(q, k, *arguments, **options)
    return weights @ v, lse


def gradients(grad, q, k, v, *arguments, grad_lse=None, **options):
    keys, values = _for_each_query_head(q, k, v)
    weights, _, slope = _softmax(q, keys, *arguments, **options)
    dp = wide(grad) @ values.swapaxes(2, 3)
    ds = (
        weights * (dp - (weights * dp).sum(3, keepdims=True) + (0 if grad_lse is None else grad_lse[..., None])) * slope
    )
    shares = ds.swapaxes(2, 3) @ wide(q), weights.swapaxes(2, 3) @ wide(grad)
    run = q.shape[1] // max(k.shape[1], 1)
    return ds @ keys, *(share.reshape(*k.shape[:2], run, *share.shape[2:]).sum(2) for share in shares)
