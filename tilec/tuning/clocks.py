"""Times launches as replays of graphs, so that Python's cost is left out. The tuner and the benchmarks share this."""

from __future__ import annotations

import math
import statistics
import sys
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Protocol

from tilec.runtime import cuda

ROTATED_BYTES = 150e6  # inputs rotate through this much, so that none is still in L2
REPLAY_MS = 1.5  # the least that one measurement lasts
GRAPH_MS = 0.3  # a graph this long is replayed back to back, rather than made longer
MOST_CALLS = 256  # in one graph, and so the most sets of arguments

Calls = Callable[[], Any]


class Clock(Protocol):
    def record(self, calls: Calls) -> Any:
        """Captures the launches that `calls` makes."""

    def time(self, recording: Any, replays: int) -> float:
        """Milliseconds for that many replays, after the work that the current stream already has."""


class TorchClock:
    """PyTorch's own graphs, which keep what is allocated during a capture. It also serves ROCm."""

    def __init__(self, device: Any = None) -> None:
        self._cuda = sys.modules["torch"].cuda
        self._side = self._cuda.Stream(device)
        self._latest: Any = None  # recordings never run at once, so they share a pool, which this one keeps alive

    def record(self, calls: Calls) -> Any:
        # `torch.cuda.graph` would also synchronise, collect garbage and empty the allocator's cache.
        graph, earlier = self._cuda.CUDAGraph(), self._latest
        self._latest = None  # a capture that fails may leave its pool unusable
        with self._cuda.device(self._side.device), self._cuda.stream(self._side):
            graph.capture_begin(pool=earlier and earlier.pool(), capture_error_mode="relaxed")
            try:
                calls()
            finally:
                graph.capture_end()
        self._latest = graph
        return graph

    def time(self, recording: Any, replays: int) -> float:
        with self._cuda.device(self._side.device):
            start, end = self._cuda.Event(enable_timing=True), self._cuda.Event(enable_timing=True)
            start.record()
            for _ in range(replays):
                recording.replay()
            end.record()
            end.synchronize()
            return start.elapsed_time(end)


class _Graph:
    def __init__(self, handle: Any, memory: Any) -> None:
        self.handle, self.memory = handle, memory


class DriverClock:
    """The CUDA driver's graphs and events. Replays go to `stream`.

    Within `aside()`, the framework must launch on the stream `side`. What it yields is kept as long as the recording.
    """

    def __init__(self, ordinal: int, stream: int, side: int, aside: Callable[[], AbstractContextManager[Any]]) -> None:
        self._driver, self._stream, self._side, self._aside = cuda.cuda_driver(ordinal), stream, side, aside
        self._cu = cuda._api()
        with self._driver._current():
            self._events = [cuda._call("cuEventCreate", 0) for _ in range(2)]
        for event in self._events:
            self._release(self, "cuEventDestroy", event)

    def _release(self, owner: Any, function: str, handle: Any) -> None:
        weakref.finalize(owner, getattr(self._cu, function), handle).atexit = False

    def record(self, calls: Calls) -> _Graph:
        # Relaxed, so that a framework may allocate meanwhile.
        mode = self._cu.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED
        with self._aside() as memory, self._driver._current():
            cuda._call("cuStreamBeginCapture", self._side, mode)
            try:
                calls()
            finally:
                graph = cuda._call("cuStreamEndCapture", self._side)
            try:
                recording = _Graph(cuda._call("cuGraphInstantiate", graph, 0), memory)
            finally:
                cuda._call("cuGraphDestroy", graph)
        self._release(recording, "cuGraphExecDestroy", recording.handle)
        return recording

    def time(self, recording: _Graph, replays: int) -> float:
        start, end = self._events
        with self._driver._current():
            cuda._call("cuEventRecord", start, self._stream)
            for _ in range(replays):
                cuda._call("cuGraphLaunch", recording.handle, self._stream)
            cuda._call("cuEventRecord", end, self._stream)
            cuda._call("cuEventSynchronize", end)
            return cuda._call("cuEventElapsedTime", start, end)


def cupy_clock(ordinal: int, stream: int) -> DriverClock:
    """Scratch comes from a pool of each recording's own, so that nothing else gets it while the graph may run."""
    runtime = sys.modules["cupy"].cuda
    side = runtime.Stream(non_blocking=True)

    @contextmanager
    def aside() -> Iterator[Any]:
        pool = runtime.MemoryPool()
        with side, runtime.using_allocator(pool.malloc):
            yield pool

    return DriverClock(ordinal, stream, side.ptr, aside)


def sets_for(input_bytes: int) -> int:
    """How many sets of arguments keep the inputs out of L2. Tiny ones stay in it."""
    return min(math.ceil(ROTATED_BYTES / max(input_bytes, 1)), MOST_CALLS)


def recorded(clock: Clock, run: Callable[..., Any], sets: Sequence[Sequence[Any]]) -> Any:
    def calls() -> None:
        for arguments in sets:
            run(*arguments)

    return clock.record(calls)


def race(
    clock: Clock,
    runs: Sequence[Callable[..., Any]],
    sets: Sequence[Sequence[Any]],
    rounds: int,
    rest: float = 0.0,
    reset: Calls | None = None,
    failed: Callable[[int, Exception], None] | None = None,
) -> dict[int, float]:
    """The median milliseconds of a call, by the number of each run. They take turns, after equal rests.

    With `reset`, which is not timed, no set is used twice without it. A run that cannot be captured goes to `failed`.
    """

    def timed(recording: Any, replays: int) -> float:
        if reset is None:
            return clock.time(recording, replays)
        total = 0.0
        for _ in range(replays):
            reset()
            total += clock.time(recording, 1)
        return total

    recordings, shortest = {}, math.inf
    for number, run in enumerate(runs):
        try:
            recording = recorded(clock, run, sets)
            shortest = min(shortest, timed(recording, 1), timed(recording, 1))
            recordings[number] = recording
        except Exception as error:
            if failed is None:
                raise
            failed(number, error)
    # Every run does the same work in a measurement, so that none gets a lighter duty cycle.
    shortest = max(shortest, 1e-3)
    passes = 1 if reset else max(1, min(math.ceil(GRAPH_MS / shortest), MOST_CALLS // len(sets)))
    replays = max(1, min(math.ceil(REPLAY_MS / (passes * shortest)), 8))
    for number in recordings if passes > 1 else ():
        recordings[number] = recorded(clock, runs[number], [*sets] * passes)
        timed(recordings[number], 1)
    times: dict[int, list[float]] = {number: [] for number in recordings}
    for _ in range(rounds):
        for number, recording in recordings.items():
            time.sleep(rest)
            times[number].append(timed(recording, replays) / (replays * passes * len(sets)))
    return {number: statistics.median(found) for number, found in times.items()}
