"""The search: the author's candidates in the order of their estimates, then the compiler's choices round the best."""

from __future__ import annotations

import math
import time
import weakref
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

from tilec.errors import Error
from tilec.language.specialisation import constant_key
from tilec.runtime.driver import Driver
from tilec.runtime.entry import Compilation, Entry
from tilec.runtime.executable import Executable
from tilec.runtime.frameworks import allocations
from tilec.runtime.variant import Variant
from tilec.tuning.agreement import first_difference, inner_rounding
from tilec.tuning.cluster import RayBenches, RayWorkers
from tilec.tuning.copies import Copies
from tilec.tuning.estimates import estimate
from tilec.tuning.portable import Problem, Script, problem_of, script_of
from tilec.tuning.results import Status, Trial
from tilec.tuning.space import combinations, neighbours
from tilec.tuning.timers import Timer
from tilec.tuning.workers import Built, Workers

HOPELESS = 2.5  # times the least estimate of those that ran
CLOSE, VARIED, CLIMBS = 1.2, 3, 3  # options are varied for this many trials this near the best, then round the best
FINALISTS = 3
GAIN = 0.01  # less than this is noise, and the default stays
# Shares of the budget, by which tracing and then the author's candidates must end to leave time for what follows.
TRACING_SHARE, CONSTANTS_SHARE = 0.25, 0.7
PATIENCE = 15.0  # seconds to wait for one compilation, before going on to the others and coming back to it

now = time.monotonic
_built: weakref.WeakKeyDictionary[Variant, dict[tuple, Built]] = weakref.WeakKeyDictionary()  # for other shapes


@dataclass
class _Work:
    """A trial's launches, each a variant with its options and its leaves."""

    requests: list[tuple]
    cycles: float | None
    built: list[Built] = field(default_factory=list)


@dataclass
class Search:
    entry: Entry
    keywords: dict[str, Any]
    driver: Driver
    copies: Copies
    workers: Workers | RayWorkers
    open_benches: Callable[[Problem], RayBenches | None] | None
    timer: Timer
    budget: float
    tolerance: float | None
    report: Callable[[Trial, int, int], None]

    def __post_init__(self) -> None:
        self.trials: list[Trial] = []
        self._start = now()
        self._work: dict[Trial, _Work] = {}
        self._jobs: dict[tuple, Future[Built | Error]] = {}
        self._timed: list[Trial] = []  # the first gives the reference
        self._reference: list[tuple] = []
        self._codes: dict[tuple, Trial] = {}
        self._errors: list[Error] = []
        self._benches: RayBenches | None = None
        self._sent: dict[Trial, Future[tuple[float, str] | None] | None] = {}

    def run(self, vary: bool) -> tuple[Trial, Trial]:
        """The best trial, and the one that an untuned launch runs, or else the first that works."""
        self.trials = [Trial(constants, {}) for constants in combinations(self.entry.definition, self.keywords)]
        for trial in self.trials:
            if self._work and self._left(TRACING_SHARE) <= 0:
                break
            if self._trace(trial) and trial is self.trials[0]:
                self._submit(trial)
        order = sorted(self._work, key=lambda trial: (trial is not self.trials[0], self._work[trial].cycles or 0))
        self._try_all(order, CONSTANTS_SHARE if vary else 1)
        if not self._timed:
            raise self._errors[0]
        seeds = [trial for trial in self._fastest()[:VARIED] if _time(trial) <= CLOSE * _time(self._fastest()[0])]
        for _ in range(CLIMBS if vary else 0):
            self._try_all([trial for trial in self._variations(seeds) if self._left(1) > 0 and self._trace(trial)], 1)
            seeds = self._fastest()[:1]
        self._try_all([trial for trial in self._work if trial.status == "untried"], 1, patience=1e6)
        return self._final(), self._timed[0]

    def keep_code(self, trial: Trial) -> None:
        """Puts it in the disk cache, so that the next process compiles nothing."""
        self._adopt(trial, keep=True)

    def _left(self, share: float) -> float:
        return self._start + share * self.budget - now()

    def _fastest(self) -> list[Trial]:
        return sorted(self._timed, key=_time)

    def _pinned(self, trial: Trial) -> Entry:
        return self.entry.with_options(**trial.options)

    def _launch(self, trial: Trial) -> Callable[..., None]:
        return partial(self._pinned(trial), **self.keywords, **trial.constants)

    def _settle(self, trial: Trial, status: Status, reason: str | Error = "") -> None:
        if isinstance(reason, Error):
            self._errors.append(reason)
            reason = getattr(reason, "cause", None) or str(reason)
        trial.status, trial.reason = status, str(reason)
        if trial in self._work:
            self.report(trial, sum(other.status != "untried" for other in self._work), len(self._work))

    def _trace(self, trial: Trial) -> bool:
        requests: list[tuple] = []
        try:
            compilation = Compilation(self.driver.target, [], requests=requests)
            self._pinned(trial).trace(self.copies.sets[0], self.keywords | trial.constants, compilation)
        except Error as error:
            self._settle(trial, "refused", error)
            return False
        parts = [estimate(variant.traced.kernel, leaves, self.driver.processors) for variant, _, leaves in requests]
        self._work[trial] = _Work(requests, None if None in parts else sum(filter(None, parts)))
        return True

    def _variations(self, seeds: list[Trial]) -> list[Trial]:
        def key(constants: dict[str, Any], options: dict[str, Any]) -> tuple:
            return constant_key(tuple(constants.values())), frozenset(options.items())

        seen, pins, found = {key(t.constants, t.options) for t in self.trials}, self.entry.options.pinned(), []
        for seed in seeds:
            for built in self._work[seed].built:
                for name, value in neighbours(built, self.driver.target):
                    options = seed.options | {name: value}
                    if name not in pins and key(seed.constants, options) not in seen:
                        seen.add(key(seed.constants, options))
                        found.append(Trial(seed.constants, options))
        self.trials += found
        return found

    def _submit(self, trial: Trial) -> list[Future[Built | Error]]:
        futures = []
        for variant, options, _ in self._work[trial].requests:
            request = self.driver.target, options, self.driver.takes_binary
            if (variant, request) not in self._jobs:
                if known := _built.get(variant, {}).get(request):
                    self._jobs[variant, request] = Future()
                    self._jobs[variant, request].set_result(known)
                else:
                    self._jobs[variant, request] = self.workers.submit(variant.traced.kernel, *request)
            futures.append(self._jobs[variant, request])
        return futures

    def _hopeless(self, trial: Trial) -> str | None:
        mine, least = (
            self._work[trial].cycles,
            min(filter(None, (self._work[t].cycles for t in self._timed)), default=0),
        )
        if mine and least and mine > HOPELESS * least and not trial.options:
            return f"the cost model gives it {mine / least:.1f} times another's cycles"
        return None

    def _try_all(self, trials: list[Trial], share: float, patience: float = PATIENCE) -> None:
        """In order, so that the outcome does not depend on which worker ends first. One runs, whatever the budget."""
        for position, trial in enumerate(trials):
            if self._timed and self._left(share) <= 0:
                return
            if reason := self._hopeless(trial):
                self._settle(trial, "pruned", reason)
                continue
            futures = self._submit(trial)
            window = trials[position + 1 : position + 2 * self.workers.count] if self._left(share) > 0 else ()
            ahead = {later: self._submit(later) for later in window if not self._hopeless(later)}
            if wait(futures, min(max(self._left(share), 0), patience) if self._timed else None).not_done:
                continue
            for each, compiling in ({trial: futures} | ahead).items():
                self._send(each, compiling)
            try:
                self._try(trial, [future.result() for future in futures])
            except Error as error:
                self._settle(trial, "refused", error)

    def _send(self, trial: Trial, compiling: list[Future[Built | Error]]) -> None:
        """Has the cluster time it ahead of its turn, if its code is ready and may be wanted."""
        if not self._benches or trial in self._sent or not all(future.done() for future in compiling):
            return
        outcomes = [future.result() for future in compiling]
        codes = [built.code for built in outcomes if isinstance(built, Built) and not built.trouble]
        script = self._script(trial) if len(codes) == len(outcomes) else None
        self._sent[trial] = script and self._benches.submit(script, codes)

    def _script(self, trial: Trial) -> Script | None:
        """It is traced again, since keeping the arrays of every candidate would keep all their scratch."""
        scratch: list[tuple[Any, bool]] = []
        operands: list[dict] = []
        token = allocations.set(scratch)
        try:
            compilation = Compilation(self.driver.target, [], requests=[], operands=operands)
            self._pinned(trial).trace(self.copies.sets[0], self.keywords | trial.constants, compilation)
        finally:
            allocations.reset(token)
        leaves = [leaves for _, _, leaves in self._work[trial].requests]
        return script_of(self.copies, scratch, list(zip(leaves, operands)))

    def _adopt(self, trial: Trial, keep: bool) -> None:
        for (variant, options, _), built in zip(self._work[trial].requests, self._work[trial].built):
            request = self.driver.target, options, self.driver.takes_binary
            _built.setdefault(variant, {})[request] = built
            variant.adopt(*request, Executable.from_bytes(built.code), keep)

    def _try(self, trial: Trial, outcomes: list[Built | Error]) -> None:
        work = self._work[trial]
        for outcome in outcomes:
            if isinstance(outcome, Error):
                raise outcome
            work.built.append(outcome)
        self._adopt(trial, keep=False)
        code = tuple((built.code, str(leaves)) for built, (_, _, leaves) in zip(work.built, work.requests))
        if (first := self._codes.setdefault(code, trial)) is not trial:
            return self._settle(trial, "duplicate", f"its code is that of {first.label}")
        if (trouble := _trouble(work)) and not all(_trouble(self._work[other]) for other in self._timed):
            return self._settle(trial, "pruned", trouble)
        if (sent := self._sent.get(trial)) and (found := sent.result()):
            trial.milliseconds, trial.node = found
        else:  # also one that failed on the cluster, so that only this machine's verdict rejects a candidate
            if not self._timed:
                self._reference = self.copies.outputs(self._launch(trial))
            elif not self._agrees(trial):
                return None
            (trial.milliseconds,) = self._time_here([trial], False)
        self._timed.append(trial)
        self._settle(trial, "timed")
        if self.open_benches and len(self._timed) == 1:
            before = now()
            self._benches = self.open_benches(problem_of(self.copies, self.driver, self._reference, *self._allowed()))
            self._start += now() - before  # or a slow start would leave no time to use them

    def _time_here(self, trials: list[Trial], final: bool) -> list[float]:
        wait([sent for sent in self._sent.values() if sent])  # this device may be one of the cluster's
        return self.timer([(trial, self._launch(trial)) for trial in trials], final)

    def _allowed(self) -> tuple[float, bool]:
        """The tolerance, and whether the user stated it."""
        # Only the reference's rounding counts, or a candidate could excuse itself by rounding more.
        kernels = [variant.traced.kernel for variant, _, _ in self._work[self._timed[0]].requests]
        return (inner_rounding(kernels), False) if self.tolerance is None else (self.tolerance, True)

    def _agrees(self, trial: Trial) -> bool:
        """Runs it here, and rejects it if its output differs."""
        if found := first_difference(self.copies.outputs(self._launch(trial)), self._reference, *self._allowed()):
            trial.milliseconds = trial.node = None
            self._settle(trial, "wrong", f"{found} as with {self._timed[0].label}")
        return not found

    def _final(self) -> Trial:
        """The first timings were taken apart, so the best few race the default."""
        default = self._timed[0]
        # The cluster ran only a trial's launches, and an op's body may do more.
        sound = (trial for trial in self._fastest() if not trial.node or self._agrees(trial))
        finalists = list(dict.fromkeys([default, *islice(sound, FINALISTS)]))
        if len(finalists) > 1:
            for trial, time_ in zip(finalists, self._time_here(finalists, True)):
                trial.milliseconds = time_
        best = min(finalists, key=_time)
        return best if _time(best) < _time(default) * (1 - GAIN) else default


def _time(trial: Trial) -> float:
    return math.inf if trial.milliseconds is None else trial.milliseconds


def _trouble(work: _Work) -> str | None:
    return next((built.trouble for built in work.built if built.trouble), None)
