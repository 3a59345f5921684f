"""Calls the library's functions through the `run` fixture."""

import numpy as np
from ml_dtypes import bfloat16
from support import wide

# Half a unit in the last place, and a little for the sums and the approximate functions.
ROUNDING = {np.dtype(np.float32): 2e-5, np.dtype(np.float16): 6e-4, np.dtype(bfloat16): 4.5e-3}


class _Call:
    """Looks like a kernel whose arguments are all positional, since those are the ones that `run` moves to a GPU."""

    def __init__(self, function, count, keywords):
        self.function, self.count, self.keywords = function, count, keywords

    def __call__(self, *values):
        rest = iter(values[self.count :])
        keywords = {
            name: tuple(next(rest) for _ in value) if isinstance(value, tuple) else next(rest)
            for name, value in self.keywords.items()
        }
        self.result = _on_host(self.function(*values[: self.count], **keywords))

    def compile(self, *values, target):
        from tilec.options import Options
        from tilec.runtime.entry import Compilation, Scope, current_scope
        from tilec.targets.target import target_named

        compilation = Compilation(target_named(target), [])
        token = current_scope.set(Scope(Options(), values[0], compilation))
        try:
            self(*values)
        finally:
            current_scope.reset(token)
        self.binary = [kernel.binary for kernel in compilation.kernels]
        return self


def _on_host(result):
    if isinstance(result, tuple):
        return tuple(map(_on_host, result))
    if result is None or isinstance(result, np.ndarray):
        return result
    name = str(result.dtype).removeprefix("torch.")
    return result.double().cpu().numpy().astype(bfloat16 if name == "bfloat16" else name)


def call(run, function, *arguments, **keywords):
    """`function(*arguments, **keywords)` on the engine, with its results as NumPy arrays."""
    launch = _Call(function, len(arguments), keywords)
    flat = [item for value in keywords.values() for item in (value if isinstance(value, tuple) else (value,))]
    run(launch, *arguments, *flat)
    return launch.result


def assert_rounded(got, expected, dtype):
    """Each element is its exact value rounded to `dtype`, give or take f32's error on the largest of its row."""
    assert got.dtype == dtype and got.shape == np.shape(expected)
    expected = np.atleast_1d(expected)
    bound = ROUNDING[got.dtype] * np.abs(expected) + 2e-5 * np.abs(expected).max(-1, keepdims=True, initial=0)
    error = np.abs(wide(got) - expected)
    assert (error <= bound + (6e-8 if dtype == np.float16 else 1e-30)).all(), f"the worst error is {error.max()}"
