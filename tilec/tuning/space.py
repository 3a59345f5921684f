"""The candidates: the author's constants, and the compiler's choices near those that it made."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Iterator, Mapping
from typing import Any

from tilec.errors import ArgumentError
from tilec.language.signature import Definition
from tilec.options import LARGEST
from tilec.targets.target import Target
from tilec.tuning.workers import Built

MOST_COMBINATIONS = 100_000
MOST_TIES = 4
_MOST_THREADS, _MOST_PRODUCT_WARPS, _GROUP_WARPS = 1024, 16, 4


def combinations(definition: Definition, given: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The defaults come first. The rest are shuffled, so that a search that is cut short has a fair sample."""
    open_ = {c.name: c.candidates for c in definition.constants if len(c.candidates) > 1 and c.name not in given}
    if (count := math.prod(map(len, open_.values()))) > MOST_COMBINATIONS:
        raise ArgumentError(
            f"the candidates of {definition.name} make {count} combinations, and the tuner takes at most "
            f"{MOST_COMBINATIONS}: give some of the constants, or list fewer candidates"
        )
    first, *rest = (dict(zip(open_, values)) for values in itertools.product(*open_.values()))
    random.Random(0).shuffle(rest)
    return [first, *rest]


def neighbours(built: Built, target: Target) -> Iterator[tuple[str, Any]]:
    """Options that each change one of the compiler's choices, the likeliest to pay first."""
    if built.products and target.copy_engine:
        yield from (("cluster", size) for size in (1, 2, 4) if size != built.cluster)
    if built.stages > 1:
        depths = (built.stages + step for step in (-1, 1, -2, 2))
        yield from (("stages", depth) for depth in depths if 2 <= depth <= LARGEST["stages"])
    fewest, most = (_GROUP_WARPS, _MOST_PRODUCT_WARPS) if built.products else (1, _MOST_THREADS // target.lanes)
    counts = built.warps * 2, built.warps // 2, built.warps * 4, built.warps // 4
    yield from (("warps", count) for count in counts if fewest <= count <= most and count % fewest == 0)
    yield from (("tie", number) for number in range(1, min(built.ties, MOST_TIES) + 1))
    if built.scheduled:
        yield "schedule", "source"
