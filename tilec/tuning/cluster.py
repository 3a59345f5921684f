"""Compiles on a Ray cluster, whose machines must have the same tilec and the same assembler as this one."""

from __future__ import annotations

import logging
from concurrent.futures import Future
from typing import Any

from tilec.errors import DeviceError, Error
from tilec.ir.core import Kernel
from tilec.ir.printer import print_kernel
from tilec.options import Options
from tilec.runtime.cache import compiler_version
from tilec.targets.target import Target
from tilec.tuning.workers import Built, outcome

RETRIES = 5  # of a job whose worker died


def _compile(version: str, text: str, target: Target, options: Options, assembled: bool) -> Built | Error:
    if compiler_version(target) != version:
        return DeviceError("a machine of the Ray cluster has another tilec, solver or assembler: install the same")
    return outcome(text, target, options, assembled)


class RayWorkers:
    """Serves as `Workers` does."""

    def __init__(self, address: str) -> None:
        try:
            import ray
        except ImportError as error:
            raise DeviceError(f"a Ray cluster needs `pip install 'tilec[ray]'` ({error})") from None
        try:
            ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise DeviceError(f"the Ray cluster at {address} cannot be reached: {error}") from None
        self._ray: Any = ray
        self._remote = ray.remote(max_retries=RETRIES)(_compile)
        self.count = max(int(ray.cluster_resources().get("CPU", 0)), 1)

    def submit(self, kernel: Kernel | str, target: Target, options: Options, assembled: bool) -> Future[Built | Error]:
        text = kernel if isinstance(kernel, str) else print_kernel(kernel)
        result: Future[Built | Error] = Future()

        def finish(done: Future) -> None:
            error = done.exception()
            if result.set_running_or_notify_cancel():
                result.set_result(DeviceError(f"a job failed on the Ray cluster: {error}") if error else done.result())

        self._remote.remote(compiler_version(target), text, target, options, assembled).future().add_done_callback(
            finish
        )
        return result

    def close(self) -> None:
        self._ray.shutdown()
