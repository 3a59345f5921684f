"""Arrays for the examples: PyTorch's on a GPU if there is one, and otherwise NumPy's, which run in the interpreter."""

from importlib.util import find_spec

import numpy as np

rng = np.random.default_rng(0)


def to_device(array):
    if find_spec("torch"):
        import torch

        if torch.cuda.is_available():
            return torch.from_numpy(array).cuda()
    return array


def random(*shape, dtype=np.float32):
    return to_device(rng.standard_normal(shape).astype(dtype))


def zeros(*shape, dtype=np.float32):
    return to_device(np.zeros(shape, dtype))


def host(array):
    """A copy in NumPy and f64, from which to work out what is expected."""
    return (array if isinstance(array, np.ndarray) else array.cpu().numpy()).astype(np.float64)


def check(label, got, expected, tolerance=1e-5):
    error = np.abs(host(got) - expected).max() / np.abs(expected).max()
    assert error <= tolerance, f"{label} is wrong by {error:.1e}"
    print(f"{label}: matches NumPy to {error:.1e}, on {got.device}")
