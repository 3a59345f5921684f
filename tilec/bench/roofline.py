"""The ceilings of the GPU, measured as the kernels are: the fastest copy, and the vendor's large product."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from tilec.bench import racing
from tilec.tuning import clocks

COPY_BYTES = 2**28
PRODUCT_SHAPE = 4096, 4096, 8192  # M, N and K


class Ceilings:
    """Each is measured when it is first needed."""

    def __init__(self, device: Any, rounds: int, rest: float) -> None:
        self._torch, self._device, self._rounds, self._rest = racing.torch_with_gpu(), device, rounds, rest
        self.bytes_per_second: float | None = None
        self.flops: dict[str, float | None] = {}

    def least_milliseconds(self, problem: racing.Problem) -> tuple[float, str] | None:
        """What the problem would take at the ceiling that binds it, and which that is."""
        self.bytes_per_second = self.bytes_per_second or self._copy()
        bounds = [(problem.bytes / self.bytes_per_second * 1e3, "memory")]
        if problem.flops:
            if problem.products not in self.flops:
                self.flops[problem.products] = self._product(problem.products)
            if (rate := self.flops[problem.products]) is None:
                return None
            bounds.append((problem.flops / rate * 1e3, "compute"))
        return max(bounds)

    def _seconds(self, runs: Sequence[Callable[..., Any]], arguments: Sequence[Any]) -> float:
        for run in runs:
            run(*arguments)
        return min(clocks.race(racing.clock(), runs, [arguments], self._rounds, self._rest).values()) / 1e3

    def _copy(self) -> float:
        """The driver's copy is slow at some sizes, and an elementwise one at others."""
        torch = self._torch
        x = torch.randn(COPY_BYTES // 4, device=self._device)
        copies = lambda x, y: y.copy_(x), lambda x, y: torch.mul(x, 1, out=y)
        return 2 * COPY_BYTES / self._seconds(copies, (x, torch.empty_like(x)))

    def _product(self, dtype: str) -> float | None:
        """None where PyTorch has no product of that type on this GPU."""
        torch, (m, n, k) = self._torch, PRODUCT_SHAPE
        one = torch.ones((), device=self._device)
        scaled = partial(torch._scaled_mm, scale_a=one, scale_b=one, out_dtype=torch.bfloat16)
        native, multiply = {
            "f16": (torch.float16, torch.mm),
            "f32": (torch.float32, torch.mm),
            "tf32": (torch.float32, torch.mm),
            "f64": (torch.float64, torch.mm),
            **dict.fromkeys(("i8", "u8"), (torch.int8, torch._int_mm)),
            **dict.fromkeys(("e4m3", "e5m2"), (torch.float8_e4m3fn, scaled)),
            **dict.fromkeys(("e4m3fnuz", "e5m2fnuz"), (torch.float8_e4m3fnuz, scaled)),
        }.get(dtype, (torch.bfloat16, torch.mm))
        a, b = (torch.randn(rows, k, device=self._device).to(native) for rows in (m, n))
        settings = torch.backends.cuda.matmul
        before, settings.allow_tf32 = settings.allow_tf32, dtype == "tf32"
        try:
            return 2 * m * n * k / self._seconds([multiply], (a, b.T))
        except RuntimeError:
            return None
        finally:
            settings.allow_tf32 = before
