"""The kernel library, written in the tile language. Each function returns a new array, or fills `out=`."""

from tilec.ops.attend import attention
from tilec.ops.products import matmul

__all__ = ["attention", "matmul"]
