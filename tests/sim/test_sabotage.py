"""Deleting any barrier, wait or fence of a GEMM is reported, unless a table here says why it is redundant."""

from collections import Counter

import numpy as np
import pytest
from sim.harness import DATA, aligned, handwritten_gemm
from sim.sabotage import mutants, survivors

from tilec import tile
from tilec.sim.device import Device
from tilec.tile import In, Out, f32

M, N, K = tile.dims("M N K")

# For each opcode: how many of its statements may go unmissed, and why.
INIT_FENCE = {"fence.mbarrier_init.release.cluster": (1, "the cluster barrier after it is itself a release")}
REDUNDANT = {
    "sm_90a": INIT_FENCE | {
        "wgmma.fence.sync": (1, "only products touch the accumulator in the loop; ptxas still wants the fence"),
        "cp.async.bulk.commit_group": (1, "the tile's next commit takes its store too, and the wait is for all groups"),
    },
    "sm_80": {
        "cp.async.wait_group": (3, "they drain the copies that ran past the loop's end, whose slots nothing reuses"),
        "bar.sync": (4, "three follow those waits, and the first guards an earlier use of the ring, which has none"),
    },
}  # fmt: skip


@tile.kernel
def gemm(a: In[M, K], b: In[K, N], c: Out[M, N]):
    for m, n in tile.grid(tile.tiles(M, 128), tile.tiles(N, 128)):
        acc = tile.zeros((m, n), f32)
        for k in tile.tiles(K, 64):
            acc += a[m, k] @ b[k, n]
        c[m, n] = acc


def assert_explained(missed, redundant):
    counts = Counter(name.partition(" ")[0] for name in missed)
    assert not counts - Counter({opcode: count for opcode, (count, _) in redundant.items()}), missed


def test_the_handwritten_gemm():
    text = (DATA / "handwritten_gemm.ptx").read_text()
    assert len(list(mutants(text))) > 30
    assert_explained(survivors(text, lambda mutant: handwritten_gemm(mutant, 512, 256, 320, blocks=2)), INIT_FENCE)


@pytest.mark.parametrize("target", REDUNDANT)
def test_the_compiled_gemm(target, monkeypatch):
    a, b, c = (aligned(np.ones(shape), np.float16) for shape in ((512, 448), (448, 128), (512, 128)))
    text, load = gemm.compile(a, b, c, target=target).asm, Device.load

    def launch(mutant):
        monkeypatch.setattr(Device, "load", lambda device, _: load(device, mutant))
        with tile.simulate(target, processors=2):
            gemm(a, b, c)

    missed = survivors(text, launch)
    assert len(list(mutants(text))) - len(missed) >= 4
    assert_explained(missed, REDUNDANT[target])
