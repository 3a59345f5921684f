import contextlib

import numpy as np
import pytest

from tilec import tile


class Host:
    """Moves arrays to where an engine runs, and back."""

    name = None

    def put(self, array):
        return array

    def get(self, array):
        return array


class Gpu:
    name = "cuda"

    def __init__(self, torch):
        self.torch = torch

    def put(self, array):
        raw = self.torch.tensor(np.ascontiguousarray(array).reshape(-1).view(np.uint8), device="cuda")
        return raw.view(getattr(self.torch, array.dtype.name)).reshape(array.shape)

    def get(self, tensor):
        flat = tensor.new_empty(tensor.numel()).copy_(tensor.reshape(-1))
        return flat.view(self.torch.uint8).cpu().numpy().view(str(tensor.dtype)[6:]).reshape(tensor.shape)


@pytest.fixture
def device(engine, run, request):
    """Runs the whole test on the engine, since a quantised weight stays on its device between calls."""
    kind, _, target = engine.partition(":")
    with tile.simulate(target) if kind == "sim" else contextlib.nullcontext():
        yield Gpu(request.getfixturevalue("gpu")) if kind == "cuda" else Host()


@pytest.fixture
def host():
    """`device`, for cases that are many and need only the interpreter."""
    return Host()
