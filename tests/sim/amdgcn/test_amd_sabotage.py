"""Deleting any barrier or wait of our GEMM is reported, unless it never has work to do or a table here says why."""

import re
from collections import Counter

import numpy as np
import pytest
from sim.harness import aligned

from tilec import tile
from tilec.errors import SimulationError
from tilec.sim.amdgcn.wavefronts import Wavefronts
from tilec.sim.device import Device
from tilec.tile import In, Out, f32

M, N, K = tile.dims("M N K")

# For each statement: how many may go unmissed, and why.
FIRST_BARRIER = {"s_barrier": (1, "the first guards an earlier use of the ring's bytes, and there is none")}
DRAIN = {"vmcnt": (1, "it drains the loads that ran past the loop's end, whose slots nothing reuses")}
PING_PONG = {"s_barrier": (3, "that one, and the two that set half the waves a phase apart and back, only for speed")}
REDUNDANT = {
    ("gfx942", 64): {},
    ("gfx942", 256): PING_PONG,
    ("gfx950", 64): FIRST_BARRIER | DRAIN,
    ("gfx950", 256): PING_PONG | DRAIN,
}
LONG = [pytest.mark.long]


@tile.kernel
def gemm(a: In[M, K], b: In[K, N], c: Out[M, N], *, SIDE):
    for m, n in tile.grid(tile.tiles(M, SIDE), tile.tiles(N, SIDE)):
        acc = tile.zeros((m, n), f32)
        for k in tile.tiles(K, 32):
            acc += a[m, k] @ b[k, n]
        c[m, n] = acc


def mutants(text):
    """Gives the name and site of each barrier, and of each counter of a wait, and the text without it."""
    for found in re.finditer(r"^\ts_barrier|(vm|lgkm)cnt\(\d+\)", text, re.MULTILINE):
        site = len(re.findall(r"^\t[a-z]", text[: found.end()], re.MULTILINE)) - 1
        name, nothing = (f"{found[1]}cnt", "expcnt(7)") if found[1] else ("s_barrier", "\ts_nop 0")
        yield name, site, text[: found.start()] + nothing + text[found.end() :]


def working_waits(launch, monkeypatch):
    """The counters and sites of the waits that ever find something to wait for."""
    working, wait_for = set(), Wavefronts.wait_for

    def watched(strand, vmcnt, lgkmcnt):
        for vector, lds, unordered in (group.queues for group in strand.groups):
            if len(vector) > vmcnt:
                working.add(("vmcnt", strand.wave.site))
            if len(lds) + len(unordered) > lgkmcnt:
                working.add(("lgkmcnt", strand.wave.site))
        wait_for(strand, vmcnt, lgkmcnt)

    with monkeypatch.context() as patch:
        patch.setattr(Wavefronts, "wait_for", watched)
        launch()
    return working


@pytest.mark.parametrize(
    "target, side", [pytest.param(*key, marks=LONG * (key == ("gfx942", 256))) for key in REDUNDANT]
)
def test_the_compiled_gemm(target, side, monkeypatch):
    a, b, c = (aligned(np.ones(shape), np.float16) for shape in ((side, 192), (192, side), (side, side)))
    text, load = gemm.compile(a, b, c, SIDE=side, target=target).asm, Device.load

    def launch(mutant=text):
        monkeypatch.setattr(Device, "load", lambda device, _: load(device, mutant))
        with tile.simulate(target):
            gemm(a, b, c, SIDE=side)

    working, missed, reported = working_waits(launch, monkeypatch), [], Counter()
    assert (c == 192).all()
    for name, site, mutant in mutants(text):
        if name == "s_barrier" or (name, site) in working:
            try:
                launch(mutant)
                missed.append((name, site))
            except SimulationError as error:
                assert re.match("shared-memory race|register in flight|uninitialised read", error.cause), error
                reported[name] += 1
    assert set(reported) == {"s_barrier", "vmcnt", "lgkmcnt"}
    allowed = Counter({name: count for name, (count, _) in REDUNDANT[target, side].items()})
    assert not Counter(name for name, _ in missed) - allowed, missed
