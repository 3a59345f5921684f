"""Conversions within warps, by selects and at most one shuffle for each word of the result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tilec.layouts.axes import Holder, holders, register_groups, replicas
from tilec.layouts.layout import Layout


@dataclass(frozen=True, eq=False)
class Exchange:
    """A thread picks among its registers, swaps some, reads from other lanes, and swaps again.

    A place that leaves the registers for a lane pairs with one that comes the other way. Swapping by the lane's bit
    before and after makes every lane want a different lane's register, so that each shuffle is fully used.
    """

    sources: np.ndarray  # registers, with an axis for each of `picks`, one for each of `swaps`, and one for the rest
    picks: tuple[Holder, ...]  # the sender keeps the registers that this digit of its own names
    swaps: tuple[tuple[Holder, Holder], ...]  # the sender's lane bit, and the receiver's
    spreads: tuple[Holder, ...]  # lane bits that become registers with no partner
    sender: tuple[tuple[int, Holder], ...]  # the unit of a bit of the sender's lane, and the receiver's digit for it
    results: np.ndarray  # registers, with an axis for each of `swaps`, one for each of `spreads`, and one for the rest
    count: int
    bytes = 0


def plan_exchange(source: Layout, result: Layout, shape: Sequence[int]) -> Exchange | None:
    """The conversion, or None if it crosses warps or the layouts cut their threads' axes differently."""
    old, new = holders(source), holders(result)
    for place in old.keys() | new.keys():
        sides = [side[place] for side in (old, new) if place in side]
        if any(holder.input != "reg" for holder in sides):
            if len(sides) == 1 or sides[0].radix != sides[1].radix:
                return None
            if sides[0].input == "warp" and sides[0] != sides[1]:
                return None

    leaving = [place for place in old if old[place].input == "reg" and place in new and new[place].input != "reg"]
    arriving = [place for place in old if old[place].input == "lane" and new[place].input == "reg"]
    sender = {old[p].unit: new[p] for p in old if old[p].input == "lane" and p not in arriving}
    spare = replicas(source, "lane")
    picks = {place: new[place] for place in leaving if new[place].input == "warp" or new[place] in spare}
    sender |= {bit.unit: bit for bit in spare}
    spare = [bit for bit in spare if bit not in picks.values()]
    swaps = {p: q for p in leaving for q in arriving if new[p] == old[q]}
    for place in leaving:
        if place in picks or place in swaps:
            continue
        partner = next((q for q in arriving if q not in swaps.values()), None)
        if partner is not None:
            swaps[place] = partner
        elif spare:
            picks[place] = spare.pop()
            sender[picks[place].unit] = new[place]
        else:
            return None  # each warp wants only some lanes' registers, so those lanes would have to send several
    sender |= {old[q].unit: new[p] for p, q in swaps.items()}
    spreads = [place for place in arriving if place not in swaps.values()]

    sources, results = register_groups(source, [*picks, *swaps]), register_groups(result, [*swaps.values(), *spreads])
    held, wanted = (
        layout.coordinates("reg")[groups.reshape(-1, groups.shape[-1])[0]].tolist()
        for layout, groups in ((source, sources), (result, results))
    )
    position = {tuple(at): i for i, at in enumerate(held)}
    live = [i for i, at in enumerate(wanted) if all(x < size for x, size in zip(at, shape, strict=True))]
    return Exchange(
        sources[..., [position[tuple(wanted[i])] for i in live]],
        tuple(picks.values()),
        tuple((old[q], new[p]) for p, q in swaps.items()),
        tuple(old[place] for place in spreads),
        tuple(sorted(sender.items())),
        results[..., live],
        result.count("reg"),
    )
