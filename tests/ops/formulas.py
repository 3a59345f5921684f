"""The row operations and their gradients in f64 NumPy."""

import numpy as np
from support import wide


def softmax(x):
    top = wide(x).max(-1, keepdims=True, initial=-np.inf)
    p = np.exp(wide(x) - np.where(top == -np.inf, 0, top))
    total = p.sum(-1, keepdims=True)
    return p / np.where(total == 0, 1, total)


def softmax_backward(grad, y):
    return wide(y) * (wide(grad) - (wide(grad) * wide(y)).sum(-1, keepdims=True))


def log_sum_exp(x):
    return np.logaddexp.reduce(wide(x), axis=-1, initial=-np.inf)


def _hits(x, target):
    return np.arange(x.shape[-1]) == target[..., None]


def cross_entropy(x, target, ignore_index=-100):
    return np.where(target == ignore_index, 0, log_sum_exp(x) - np.where(_hits(x, target), wide(x), 0).sum(-1))


def cross_entropy_backward(grad, x, target, ignore_index=-100):
    return (softmax(x) - _hits(x, target)) * np.where(target == ignore_index, 0, wide(grad))[..., None]


def _mean(x):
    return x.sum(-1, keepdims=True) / max(x.shape[-1], 1)


def _normal_form(x, eps, centred):
    z = wide(x) - centred * _mean(wide(x))
    scale = (_mean(z * z) + eps) ** -0.5
    return z * scale, scale


def norm(x, weight, bias, eps, centred):
    return _normal_form(x, eps, centred)[0] * wide(weight) + wide(bias)


def norm_backward(grad, x, weight, eps, centred):
    (unit, scale), g, leading = _normal_form(x, eps, centred), wide(grad) * wide(weight), tuple(range(x.ndim - 1))
    dx = (g - centred * _mean(g) - unit * _mean(g * unit)) * scale
    return dx, (wide(grad) * unit).sum(leading), wide(grad).sum(leading)


def swiglu(gate, up):
    return wide(gate) / (1 + np.exp(-wide(gate))) * wide(up)


def swiglu_backward(grad, gate, up):
    s = 1 / (1 + np.exp(-wide(gate)))
    return wide(grad) * wide(up) * (s + wide(gate) * s * (1 - s)), swiglu(gate, grad)


def rope(x, cos, sin, positions, interleaved):
    y, pairs = wide(x), cos.shape[1]
    first, second = (
        (np.s_[0 : 2 * pairs : 2], np.s_[1 : 2 * pairs : 2]) if interleaved else np.s_[:pairs, pairs : 2 * pairs]
    )
    turned = (y[..., first] + 1j * y[..., second]) * (wide(cos) + 1j * wide(sin))[positions]
    y[..., first], y[..., second] = turned.real, turned.imag
    return y
