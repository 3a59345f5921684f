"""Compiles IR text in other processes. They never import the user's code, so notebooks and closures work."""

from __future__ import annotations

import os
import pickle
import queue
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple

from tilec.errors import Error, InternalError
from tilec.ir.core import Kernel
from tilec.ir.printer import print_kernel
from tilec.options import Options
from tilec.runtime.executable import Executable
from tilec.targets.target import Target

MOST_WORKERS = 16
# Not `multiprocessing`: its children run the user's script again, or fork a process that has started CUDA.
_START = "import sys; sys.path[:] = sys.argv[1:]; from tilec.tuning.workers import serve; serve()"


class Built(NamedTuple):
    """A kernel's code, and what the compiler chose for it."""

    code: bytes  # an Executable
    trouble: str | None  # why it is sure to be slow
    warps: int
    stages: int  # of the deepest ring, or 0
    cluster: int
    products: bool
    scheduled: bool  # whether a loop left its source order
    ties: int
    registers: int
    spill_bytes: int


def build(kernel: Kernel, target: Target, options: Options, assembled: bool) -> Built:
    from tilec.compiler import COLD_SPILL, compile_kernel

    compiled = compile_kernel(kernel, target, options)
    assembly, details = compiled.assembly, [note.details for note in compiled.notes]
    trouble = f"it spills {assembly.spill_bytes} bytes" if assembly.spill_bytes > COLD_SPILL else None
    if any("serialized" in line for line in assembly.warnings):
        trouble = "ptxas serialises its products"
    return Built(
        code=Executable(compiled.plan, compiled.asm, assembly.binary if assembled else b"").to_bytes(),
        trouble=trouble,
        warps=compiled.kernel.warps,
        stages=max((found.get("stages", 0) for found in details), default=0),
        cluster=compiled.plan.cluster,
        products=any(note.topic == "product" for note in compiled.notes),
        scheduled=any(found.get("reordered") or found.get("kind") == "ping-pong" for found in details),
        ties=max((found.get("ties", 0) for found in details), default=0),
        registers=assembly.registers,
        spill_bytes=assembly.spill_bytes,
    )


def outcome(kernel: Kernel | str, *rest: Any) -> Built | Error:
    try:
        if isinstance(kernel, str):
            from tilec.ir.parser import parse_kernel

            kernel = parse_kernel(kernel)
        return build(kernel, *rest)
    except Error as error:
        return error
    except Exception as error:
        return InternalError(f"the compiler failed: {error!r}")


def serve() -> None:
    """A worker's loop. It ends when its parent closes the pipe, or dies."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing printed is taken for a reply
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        while True:
            pickle.dump(outcome(*pickle.load(sys.stdin.buffer)), replies)
            replies.flush()


def default_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MOST_WORKERS) if cores > 1 else 0


class Workers:
    """Up to `count` processes, started as they are needed. With none, `submit` compiles before it returns."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._threads = ThreadPoolExecutor(max(count, 1))
        self._idle: queue.SimpleQueue[subprocess.Popen] = queue.SimpleQueue()
        self._started: list[subprocess.Popen] = []
        self._lock, self._closed = threading.Lock(), False

    def submit(self, kernel: Kernel | str, target: Target, options: Options, assembled: bool) -> Future[Built | Error]:
        if self.count:
            text = kernel if isinstance(kernel, str) else print_kernel(kernel)
            return self._threads.submit(self._ask, pickle.dumps((text, target, options, assembled)))
        done: Future[Built | Error] = Future()
        done.set_result(outcome(kernel, target, options, assembled))
        return done

    def _take(self) -> subprocess.Popen:
        with suppress(queue.Empty):
            return self._idle.get_nowait()
        with self._lock:
            if self._closed:
                raise EOFError
            command, threads = [sys.executable, "-c", _START, *map(str, sys.path)], {"OPENBLAS_NUM_THREADS": "1"}
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | threads)
            self._started.append(process)
            return process

    def _ask(self, request: bytes) -> Built | Error:
        try:
            process = self._take()
            assert process.stdin and process.stdout
            process.stdin.write(request)
            process.stdin.flush()
            reply = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            return InternalError(f"the process that was compiling it ended ({error!r})")
        self._idle.put(process)
        return reply

    def close(self) -> None:
        """Stops any compilation that is under way."""
        with self._lock:
            self._closed = True
        for process in self._started:
            process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in self._started:
            with suppress(OSError), process:  # closes its pipes, and waits
                pass
