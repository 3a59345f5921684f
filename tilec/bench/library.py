"""The library's operations as problems, each beside what PyTorch calls for it."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from tilec import ops
from tilec.bench.racing import TOLERANCE, Entrant, Problem
from tilec.bench.report import OURS
from tilec.dtypes import DType
from tilec.errors import ArgumentError

WIDE_TOLERANCE = 1e-3  # where nothing has under 32 bits
_EPS = 1e-5


@dataclass(frozen=True)
class Arrays:
    """Makes a problem's random tensors."""

    torch: Any
    device: Any
    dtype: DType
    transposed: Sequence[str]

    def random(self, name: str, *shape: int) -> Any:
        make = partial(self.torch.randn, device=self.device, dtype=getattr(self.torch, self.dtype.numpy.name))
        return make((*shape[:-2], shape[-1], shape[-2])).mT if name in self.transposed else make(shape)


@dataclass(frozen=True)
class _Case:
    """`ours` takes the inputs and `out=`. `peer` takes the inputs, and also serves in f32 as the reference."""

    shapes: dict[str, tuple[int, ...]]  # of the inputs, then of the result
    ours: Callable[..., Any]
    peer: Callable[..., Any]
    peer_name: str = "PyTorch"
    flops: float = 0
    reference: Callable[..., Any] | None = None


def _matmul(torch: Any, M: int = 4096, N: int = 4096, K: int = 4096) -> _Case:
    if torch.version.hip:
        torch.backends.cuda.preferred_blas_library("hipblaslt")
    name = "hipBLASLt" if torch.version.hip else "cuBLAS"
    return _Case({"a": (M, K), "b": (K, N), "out": (M, N)}, ops.matmul, torch.mm, name, 2 * M * N * K)


def _attention(torch: Any, B: int = 4, H: int = 16, S: int = 4096, D: int = 128, causal: bool = False) -> _Case:
    from torch.nn.attention import SDPBackend, sdpa_kernel

    def peer(q: Any, k: Any, v: Any) -> Any:
        with sdpa_kernel(SDPBackend.FLASH_ATTENTION if torch.version.hip else SDPBackend.CUDNN_ATTENTION):
            return torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=causal)

    def reference(q: Any, k: Any, v: Any) -> Any:
        """A head at a time, as all the scores would not fit."""
        hidden = torch.ones(S, S, dtype=torch.bool, device=q.device).triu(1 if causal else S)
        heads = zip(q.flatten(0, 1), k.flatten(0, 1), v.flatten(0, 1))
        results = [(x @ y.T / math.sqrt(D)).masked_fill_(hidden, -math.inf).softmax(-1) @ z for x, y, z in heads]
        return torch.stack(results).view(q.shape)

    shapes: dict[str, tuple[int, ...]] = dict.fromkeys(("q", "k", "v", "out"), (B, H, S, D))
    name, flops = "PyTorch" if torch.version.hip else "cuDNN", (2 if causal else 4) * B * H * S * S * D
    return _Case(shapes, partial(ops.attention, causal=causal), peer, name, flops, reference)


def _softmax(torch: Any, M: int = 16384, N: int = 4096) -> _Case:
    return _Case({"x": (M, N), "out": (M, N)}, ops.softmax, lambda x: x.softmax(-1))


def _rms_norm(torch: Any, M: int = 16384, N: int = 4096) -> _Case:
    shapes = {"x": (M, N), "weight": (N,), "out": (M, N)}
    return _Case(shapes, partial(ops.rms_norm, eps=_EPS), lambda x, w: torch.nn.functional.rms_norm(x, (N,), w, _EPS))


def _layer_norm(torch: Any, M: int = 16384, N: int = 4096) -> _Case:
    shapes, norm = {"x": (M, N), "weight": (N,), "bias": (N,), "out": (M, N)}, torch.nn.functional.layer_norm
    return _Case(shapes, partial(ops.layer_norm, eps=_EPS), lambda x, w, b: norm(x, (N,), w, b, _EPS))


def _swiglu(torch: Any, M: int = 16384, N: int = 4096) -> _Case:
    shapes: dict[str, tuple[int, ...]] = dict.fromkeys(("gate", "up", "out"), (M, N))
    return _Case(shapes, ops.swiglu, lambda gate, up: torch.nn.functional.silu(gate) * up)


CASES: dict[str, Callable[..., _Case]] = {
    case.__name__[1:]: case for case in (_matmul, _attention, _softmax, _rms_norm, _layer_norm, _swiglu)
}


def settings_for(name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """An operation's sizes and flags, checked, with the defaults for those not given."""
    if name not in CASES:
        raise ArgumentError(f"there is no benchmark `{name}`: name one of {', '.join(CASES)}, or FILE.py:KERNEL")
    defaults = {
        key: parameter.default for key, parameter in list(inspect.signature(CASES[name]).parameters.items())[1:]
    }
    for key, value in given.items():
        if key not in defaults:
            raise ArgumentError(f"{name} has no `{key}`: it takes {', '.join(defaults)}")
        if type(value) is not type(defaults[key]) or (type(value) is int and value < 1):
            wanted = "True or False" if isinstance(defaults[key], bool) else "a size from 1 up"
            raise ArgumentError(f"`{key}` must be {wanted}, not {value!r}")
    return defaults | dict(given)


def library_problem(name: str, given: Mapping[str, Any], arrays: Arrays) -> Problem:
    settings, dtype = settings_for(name, given), arrays.dtype
    case = CASES[name](arrays.torch, **settings)
    if not dtype.is_float or dtype.is_storage:
        raise ArgumentError(f"{name} is measured in f16, bf16, f32 or f64, not {dtype}")
    matrices = [key for key, shape in case.shapes.items() if len(shape) > 1]
    if unknown := [key for key in arrays.transposed if key not in matrices]:
        raise ArgumentError(f"{name} has no matrix `{unknown[0]}` to transpose: it has {', '.join(matrices)}")

    def ours(*tensors: Any) -> None:
        case.ours(*tensors[:-1], out=tensors[-1])

    words = [name, *(f"{key}={value}" for key, value in settings.items()), str(dtype)]
    return Problem(
        label=" ".join([*words, *(f"{key}.T" for key in arrays.transposed)]),
        flops=case.flops,
        make=lambda: [arrays.random(key, *shape) for key, shape in case.shapes.items()],
        reference=lambda *inputs: (case.reference or case.peer)(*map(widened, inputs)),
        entrants=[Entrant(case.peer_name, lambda *tensors: case.peer(*tensors[:-1])), Entrant(OURS, ours)],
        bytes=sum(map(math.prod, case.shapes.values())) * dtype.bytes,
        products=dtype.name,
        tolerance=TOLERANCE if dtype.bits < 32 else WIDE_TOLERANCE,
    )


def widened(argument: Any) -> Any:
    """A narrow float tensor in f32, so that a reference has less rounding than what it judges."""
    return argument.float() if is_narrow_float(argument) else argument


def is_narrow_float(argument: Any) -> bool:
    return hasattr(argument, "is_floating_point") and argument.is_floating_point() and argument.element_size() < 4
