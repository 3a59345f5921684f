"""The driver of each GPU, whoever made it."""

from __future__ import annotations

from tilec.runtime import cuda, hip
from tilec.runtime.arrays import ROCM


def gpu_driver(device: int) -> cuda.CudaDriver | hip.HipDriver:
    return hip.hip_driver(device - ROCM) if device >= ROCM else cuda.cuda_driver(device)
