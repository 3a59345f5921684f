"""The tuner's comparison, cost model, timing and tied schedules."""

import numpy as np
import pytest
from ml_dtypes import bfloat16
from support import assert_close, normal, softmax_attention

from tilec import ops, tile
from tilec.runtime.entry import Compilation
from tilec.targets.target import SM_90A
from tilec.tile import In, Out, bf16, f32, i32
from tilec.tuning import clocks
from tilec.tuning.agreement import difference
from tilec.tuning.estimates import estimate

M, N, K = tile.dims("M N K")


def test_sums_in_another_order_agree_and_a_dropped_term_does_not(rng):
    terms = rng.standard_normal((1024, 32, 64), np.float32)
    for dtype in f32, bf16:
        forwards, backwards, short = (x.sum(0).astype(dtype.carrier) for x in (terms, terms[::-1], terms[1:]))
        assert difference(dtype, backwards, forwards, 0, stated=False) is None
        assert difference(dtype, short, forwards, 0, stated=False)
        assert difference(dtype, short, forwards, 0.5, stated=True) is None
    assert difference(f32, terms[::-1].sum(0), terms.sum(0), 0, stated=True)


def test_special_values_must_match_and_excuse_nothing():
    expected = np.array([np.nan, np.inf, -1e30, 1, 2, 3, 4, 0], np.float32)
    assert difference(f32, np.where(expected == 0, -expected, expected), expected, 0, stated=False) is None
    for place, value in (0, 1), (1, -np.inf), (1, 3e38), (3, np.nan), (3, 1.01):
        got = expected.copy()
        got[place] = value
        assert difference(f32, got, expected, 0, stated=False).startswith(f"[{place}] is")
    assert difference(i32, np.array(2**30 + 1, np.int32), np.array(2**30, np.int32), 0.1, stated=True)


@tile.kernel
def product(a: In[M, K], b: In[K, N], ends: In[1, i32], c: Out[M, N], *, B, END):
    for m, n in tile.grid(tile.tiles(M, B), tile.tiles(N, B)):
        acc = tile.zeros((m, n), f32)
        for k in tile.tiles(K if END == "all" else m.stop if END == "diagonal" else ends[0], 64):
            acc += a[m, k] @ b[k, n]
        c[m, n] = acc


def cycles(size, block, end="all"):
    x, requests = tile.like((size, size), bf16), []
    compilation = Compilation(SM_90A, [], requests=requests)
    product.trace((x, x, tile.like(1, i32), x), {"B": block, "END": end}, compilation)
    ((variant, _, leaves),) = requests
    return estimate(variant.traced.kernel, leaves, 132)


def test_the_estimate_sees_traffic_idle_processors_and_triangles():
    assert cycles(4096, 32) > 3 * cycles(4096, 128) and cycles(512, 256) > 2 * cycles(512, 64)
    assert cycles(4096, 128, "diagonal") == pytest.approx(cycles(4096, 128) / 2, rel=0.15)
    assert cycles(4096, 128, "loaded") is None


class FakeClock:
    """A run takes as long as it returns."""

    def __init__(self):
        self.captured, self.pending, self.log = 0, [], []

    def run(self, milliseconds):
        return lambda *arguments: self.pending.append(milliseconds)

    def record(self, calls):
        self.pending = []
        calls()
        self.captured += len(self.pending)
        return self.pending

    def time(self, recording, replays):
        self.log.append((len(recording), replays))
        return sum(recording) * replays


@pytest.mark.parametrize("milliseconds, input_bytes", [(0.002, 4), (0.002, 1e8), (0.01, 1e7), (0.2, 1e8), (9, 1e10)])
def test_all_runs_do_the_same_work_and_none_is_captured_thousands_of_times(milliseconds, input_bytes):
    clock, sets = FakeClock(), [()] * clocks.sets_for(input_bytes)
    times = clocks.race(clock, [clock.run(milliseconds), clock.run(3 * milliseconds)], sets, rounds=3)
    assert times == pytest.approx({0: milliseconds, 1: 3 * milliseconds}) and clock.captured <= 2 * 256
    ((calls, replays),) = set(clock.log[-6:])
    assert calls * replays * milliseconds >= clocks.REPLAY_MS


def test_data_that_is_changed_in_place_is_reset_before_every_replay():
    clock = FakeClock()
    clocks.race(clock, [clock.run(0.01)], [(), ()], rounds=2, reset=lambda: clock.log.append("reset"))
    assert set(clock.log[::2]) == {"reset"} and set(clock.log[1::2]) == {(2, 1)}


def test_each_tied_schedule_is_other_code_with_the_same_result(rng):
    @tile.op
    def attend(q: In[1, 1, M, 64], k: In[1, 1, N, 64], v: In[1, 1, N, 64], out: Out[1, 1, M, 64]):
        ops.attention(q, k, v, out=out)

    q, k, v = (normal(rng, (1, 1, length, 64)) for length in (64, 300, 300))
    out = np.zeros(q.shape, bfloat16)
    first = attend.compile(q, k, v, out)
    (ties,) = [note.details["ties"] for note in first.explain().notes if "ties" in note.details]
    assert ties and attend.with_options(tie=ties + 1).compile(q, k, v, out).asm == first.asm
    tied = attend.with_options(tie=ties)
    assert tied.compile(q, k, v, out).asm != first.asm
    with tile.simulate():
        tied(q, k, v, out)
    assert_close(out, softmax_attention(q, k, v, 1 / 8), 1e-2)
