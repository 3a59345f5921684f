"""Compiles and times on a Ray cluster, whose machines must have the same tilec and assembler as this one."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from typing import Any

from tilec.errors import DeviceError, Error
from tilec.ir.core import Kernel
from tilec.ir.printer import print_kernel
from tilec.options import Options
from tilec.runtime.cache import compiler_version
from tilec.targets.target import Target
from tilec.tuning.portable import Bench, Problem, Script
from tilec.tuning.workers import Built, outcome

RETRIES = 5  # of a job whose worker died
MOST_BENCHES = 64
OPENING = 60.0  # seconds for a bench to get its device and copy the arguments there


def _compile(version: str, text: str, target: Target, options: Options, assembled: bool) -> Built | Error:
    if compiler_version(target) != version:
        return DeviceError("a machine of the Ray cluster has another tilec, solver or assembler: install the same")
    return outcome(text, target, options, assembled)


def _future(reference: Any, failed: Callable[[BaseException], Any]) -> Future:
    """A job's result, or what `failed` makes of its error."""
    result: Future = Future()

    def finish(done: Future) -> None:
        error = done.exception()
        if result.set_running_or_notify_cancel():
            result.set_result(failed(error) if error else done.result())

    reference.future().add_done_callback(finish)
    return result


class _Actor:
    """Holds one device for a whole search."""

    def __init__(self, problem: Problem) -> None:
        self._refusal = None
        try:
            self._bench = Bench(problem)
        except Exception as error:  # whatever its framework raises
            self._refusal = str(error)

    def refusal(self) -> str | None:
        return self._refusal

    def time(self, script: Script, codes: Sequence[bytes]) -> tuple[float, str] | None:
        from ray.util import get_node_ip_address

        milliseconds = self._bench.time(script, codes)
        return None if milliseconds is None else (milliseconds, get_node_ip_address())


class RayBenches:
    """Each runs one trial at a time."""

    def __init__(self, actors: Sequence[Any]) -> None:
        self._jobs: dict[Any, list[Future]] = {actor: [] for actor in actors}

    def submit(self, script: Script, codes: Sequence[bytes]) -> Future[tuple[float, str] | None]:
        """The milliseconds and the machine's address, or None if the trial failed or disagreed there."""
        actor = min(self._jobs, key=lambda actor: sum(not job.done() for job in self._jobs[actor]))
        self._jobs[actor].append(_future(actor.time.remote(script, codes), lambda error: None))
        return self._jobs[actor][-1]


class RayWorkers:
    """Serves as `Workers` does, and also lends the cluster's devices."""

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
        job = self._remote.remote(compiler_version(target), text, target, options, assembled)
        return _future(job, lambda error: DeviceError(f"a job failed on the Ray cluster: {error}"))

    def benches(self, problem: Problem) -> RayBenches | None:
        """One on each free GPU like the problem's, or for the simulator one for each core. They last until `close`."""
        ray, gpus = self._ray, int(problem.framework != "numpy")
        count = min(int(ray.available_resources().get("GPU", 0)) if gpus else self.count, MOST_BENCHES)
        if not count:
            return None
        # They reserve no core, which the compile jobs would then lack.
        needs = {"num_cpus": 0, "num_gpus": gpus, "scheduling_strategy": "SPREAD"}
        start = ray.remote(**needs, max_restarts=RETRIES, max_task_retries=1)(_Actor).remote
        self._problem = ray.put(problem)  # kept, since a bench that is restarted reads it again
        actors = [start(self._problem) for _ in range(count)]
        answers = [_future(actor.refusal.remote(), str) for actor in actors]
        wait(answers, OPENING)
        refusals = [answer.result() if answer.done() else "it did not start in time" for answer in answers]
        for actor, refusal in zip(actors, refusals):
            if refusal is not None:
                ray.kill(actor)
        if None not in refusals:
            text = f"no worker of the Ray cluster can time for {problem.device}, so timing stays here"
            warnings.warn(f"{text}. The first says: {refusals[0]}", stacklevel=2)
            return None
        return RayBenches([actor for actor, refusal in zip(actors, refusals) if refusal is None])

    def close(self) -> None:
        self._ray.shutdown()
