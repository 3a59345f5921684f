"""Makes PyTorch's CPU tensors pass for tensors on GPU 1 of the fake driver library, on stream 7."""

import torch

from tilec.runtime.frameworks import PyTorch

STREAM = 7
_describe = PyTorch.describe
PyTorch.describe = lambda self, source, stream: _describe(self, source, stream)._replace(device=1)
PyTorch.stream = lambda self, source: STREAM
torch._C._cuda_getCurrentRawStream = {1: STREAM}.__getitem__
