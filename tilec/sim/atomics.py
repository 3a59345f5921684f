"""Read-modify-write by many threads at once, in the order of the threads."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tilec.sim.lanes import runs


def update(memory: np.ndarray, index: np.ndarray, combine: Callable[..., Any], *operands: np.ndarray) -> np.ndarray:
    """Sets `memory[i] = combine(memory[i], *operands)` for each i in turn, and gives the values found."""
    found = np.empty(len(index), memory.dtype)
    order = np.argsort(index, kind="stable")
    ranked = index[order]
    turns = np.arange(len(index)) - np.searchsorted(ranked, ranked)
    rounds = int(turns.max()) + 1
    if isinstance(combine, np.ufunc) and np.count_nonzero(turns == 0) < rounds:
        for start, stop in runs(ranked):
            place, who = ranked[start], order[start:stop]
            steps = combine.accumulate(
                np.concatenate([memory[place : place + 1], operands[0][who]]), dtype=memory.dtype
            )
            found[who], memory[place] = steps[:-1], steps[-1]
        return found
    by_turn = np.argsort(turns, kind="stable")
    for start, stop in runs(turns[by_turn]):
        who = order[by_turn[start:stop]]
        found[who] = old = memory[index[who]]
        memory[index[who]] = combine(old, *(operand[who] for operand in operands))
    return found
