"""Real loops: their schedules, their results, and what the assembler makes of them."""

import json
import subprocess
import sys
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from support import assert_close, normal, poisoned, softmax_attention, wide

from benchmarks import loop_kernels as loops
from tilec import tile
from tilec.explanation import Note
from tilec.ir import ops
from tilec.passes.schedule import planner
from tilec.report.page import render
from tilec.tile import In, Out, f32

S, SK = tile.dims("S SK")
D = tile.dims("D", static=True)


@tile.kernel
def attention(q: In[S, D], k: In[SK, D], v: In[SK, D], o: Out[S, D], scale: f32, *, BM=128, BN=128):
    tile.require(scale > 0)
    for m in tile.grid(tile.tiles(S, BM)):
        queries = q[m, :]
        top, total, acc = tile.full(m, -np.inf, f32), tile.zeros(m, f32), tile.zeros((m, D), f32)
        for n in tile.tiles(SK, BN):
            s = queries @ k[n, :].T
            new = tile.maximum(top, s.max(1))
            p, keep = tile.exp2(s * scale - (new * scale)[:, None]), tile.exp2((top - new) * scale)
            top, total = new, total * keep + p.sum(1)
            acc = acc * keep[:, None] + p.to(v.dtype) @ v[n, :]
        o[m, :] = acc / tile.where(total == 0, 1.0, total)[:, None]


def attention_case(rng, trips, d=128):
    q, k, v, o = (
        normal(rng, (128, d)),
        *normal(rng, (2, max(128 * trips - 8, 0), d)),
        poisoned((128, d), ml_dtypes.bfloat16),
    )
    return attention, (q, k, v, o, 0.125), [(o, softmax_attention(q, k, v, 0.125 * np.log(2)))]


def two_layers_case(rng, trips):
    x, up, down = normal(rng, (128, 128)), normal(rng, (128, 128 * trips)), normal(rng, (128 * trips, 128))
    hidden, y = wide(x) @ wide(up), poisoned((128, 128), x.dtype)
    return loops.two_layers, (x, up, down, y), [(y, hidden / (1 + np.exp(-hidden)) @ wide(down))]


def linear_attention_case(rng, trips):
    q, k, v = normal(rng, (3, 1, 128 * trips, 128))
    o = poisoned(q.shape, q.dtype)
    return loops.linear_attention, (q, k, v, o), [(o, np.tril(wide(q[0]) @ wide(k[0]).T)[None] @ wide(v))]


def scaled_matmul_case(rng, trips):
    a, b = normal(rng, (2, 128, 128 * trips), ml_dtypes.float8_e4m3fn)
    a_scale, b_scale, c = (
        normal(rng, (trips, 128), np.float32),
        normal(rng, (trips, 1), np.float32),
        poisoned((128, 128)),
    )
    expected = (wide(a) * (a_scale * b_scale).T.repeat(128, 1)) @ wide(b).T
    return loops.scaled_matmul, (a, b, a_scale, b_scale, c), [(c, expected)]


def attention_backward_case(rng, trips, d=128):
    length, blocks = 128 * trips, trips
    q, k, v, do = normal(rng, (4, 1, length, d))
    lse, delta = normal(rng, (2, 1, length), np.float32)
    dq, (dk, dv) = poisoned((1, blocks, length, d), q.dtype), poisoned((2, *q.shape), q.dtype)
    p = np.exp2(wide(k[0]) @ wide(q[0]).T * (0.0625 * loops.LOG2_E) - lse)
    ds = p * (wide(v[0]) @ wide(do[0]).T - delta) * 0.0625
    expected = [(dk[0], ds @ wide(q[0])), (dv[0], p @ wide(do[0]))]
    expected += [(dq[0, i], ds[128 * i :][:128].T @ wide(k[0, 128 * i :][:128])) for i in range(blocks)]
    return loops.attention_backward, (q, k, v, do, lse, delta, dq, dk, dv, 0.0625), expected


CASES = [attention_case, two_layers_case, linear_attention_case, scaled_matmul_case, attention_backward_case]


def compiled_for(case, rng, constants=None, **options):
    kernel, arguments, _ = case(rng, 2)
    return kernel.with_options(**options).compile(*arguments, target="sm_90a", **constants or {})


def schedule_of(compiled):
    (note,) = (
        note for note in json.loads(json.dumps(compiled.explain().to_dict()))["notes"] if note["topic"] == "schedule"
    )
    return note


@pytest.mark.parametrize("trips", [3, *(pytest.param(trips, marks=pytest.mark.long) for trips in (0, 1, 2, 4, 5))])
@pytest.mark.parametrize("case", CASES)
def test_results(run, rng, case, trips):
    kernel, arguments, expected = case(rng, trips)
    run(kernel, *arguments)
    for got, wanted in expected:
        assert_close(got, wanted, 2e-2)


@pytest.mark.parametrize(
    "case, constants",
    [
        (attention_case, {}),
        (attention_case, {"BN": 176}),
        (partial(attention_case, d=256), {"BN": 80}),
        (two_layers_case, {}),
        (linear_attention_case, {}),
        (scaled_matmul_case, {}),
        (partial(attention_backward_case, d=64), {}),
    ],
)
def test_solved_orders_beat_source_order_in_the_model_and_assemble_cleanly(rng, case, constants):
    compiled = compiled_for(case, rng, constants, schedule="solved")
    note = schedule_of(compiled)
    assert note["kind"] == "solved" and note["lower_bound"] <= note["interval"]
    assert note["played_interval"] < note["source_interval"]
    assert (compiled.assembly.warnings, compiled.assembly.spill_bytes) == ((), 0)


@pytest.mark.parametrize("d, bm, bn", [(128, 128, 176), (128, 128, 128), (64, 192, 128), (256, 128, 80)])
def test_costs_alone_put_the_exponentials_under_the_last_trips_second_product(rng, d, bm, bn):
    note = schedule_of(compiled_for(partial(attention_case, d=d), rng, {"BM": bm, "BN": bn}, schedule="solved"))
    steps = [(step["what"], step["stage"]) for step in note["roles"]["consumer"]]
    wanted = [("issue", 0), ("issue", 1), ("wait", 0), ("exp2", 0), ("wait", 1), ("convert", 0)]
    places = [next(i for i, step in enumerate(steps) if text in step[0] and stage == step[1]) for text, stage in wanted]
    assert places == sorted(places) and places[:3] == [0, 1, 2] and note["proved_optimal"]
    assert [(step["what"], step["stage"]) for step in note["roles"]["producer"]] == [("load k", 0), ("load v", 1)]


def test_source_order_waits_for_each_product_at_once(rng):
    compiled = compiled_for(attention_case, rng, schedule="source")
    everything = list(compiled.kernel.body.walk())
    followers = [after for before, after in pairwise(everything) if isinstance(before, ops.Issue)]
    assert len(followers) == 2 and all(isinstance(op, ops.Wait) and op.in_flight == 0 for op in followers)
    assert schedule_of(compiled)["kind"] == "source"


def test_the_wide_search_reports_and_changes_nothing(rng):
    compiled = compiled_for(two_layers_case, rng, schedule="wide")
    note = schedule_of(compiled)
    assert note["lower_bound"] <= note["wide_interval"] <= note["interval"] and "still the shared body" in note["text"]
    assert compiled.asm == compiled_for(two_layers_case, rng).asm


def test_pinned_stages_limit_the_rings(rng):
    compiled = compiled_for(attention_case, rng, stages=1)
    depths = {note.text.split()[0]: note.details["stages"] for note in compiled.notes if "stages" in note.details}
    assert (depths["k"], depths["v"]) == (1, 1)


def test_taking_turns_changes_no_result(rng, monkeypatch):
    monkeypatch.setattr(planner, "TURN_GAIN", -1)
    kernel, arguments, [(got, wanted)] = attention_case(rng, 3, d=64)
    kernel = kernel.with_options(schedule="solved")
    assert any(isinstance(op, ops.Turn) for op in kernel.compile(*arguments, target="sm_90a").kernel.body.walk())
    with tile.simulate("sm_90a"):
        kernel(*arguments)
    assert_close(got, wanted, 2e-2)


def test_chained_products_load_no_solver():
    program = """
import sys
from benchmarks.kernels import matmul
from tilec import tile
text = str(matmul.compile(*[tile.like((512, 512), tile.bf16)] * 3, target="sm_90a").explain())
assert "chained" in text and not {"z3", "networkx"} & set(sys.modules), text
"""
    subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parents[3], check=True)


def test_the_page_draws_the_schedule_and_keeps_text_as_text(rng):
    compiled = compiled_for(attention_case, rng)
    hostile = Note("<b>", "</dd><script>alert(1)</script>")
    page = render(replace(compiled, notes=[*compiled.notes, hostile]))
    assert "<script" not in page and "&lt;script&gt;" in page and "<b>" not in page
    assert "group 1: tensor core" in page and "s = queries @ k[n, :].T" in page
    assert "warp 0, lane 5, register 1" in page and "http" not in page


@tile.kernel
def largest_rise(a: In[S, SK], b: In[D, SK], rise: Out[S, D], last: Out[S, D]):
    for m in tile.grid(tile.tiles(S, 128)):
        before, most = tile.zeros((m, D), f32), tile.zeros((m, D), f32)
        for k in tile.tiles(SK, 64):
            product = a[m, k] @ b[:, k].T
            before, most = product, tile.maximum(most, product - before)
        rise[m, :], last[m, :] = most, before


@pytest.mark.parametrize("trips, stages", [(0, None), (1, None), (2, None), (7, None), (4, 1), (4, 2), (7, 3)])
def test_a_product_outlives_the_next_that_starts_in_its_registers(run, rng, monkeypatch, trips, stages):
    monkeypatch.setattr(planner, "GAIN", 1)  # no order beats source order
    a, b, (rise, last) = normal(rng, (130, 64 * trips)), normal(rng, (64, 64 * trips)), poisoned((2, 130, 64))
    kernel = largest_rise.with_options(stages=stages)
    run(kernel, a, b, rise, last)
    assert not trips or "turns back" in schedule_of(kernel.compile(a, b, rise, last, target="sm_90a"))["text"]
    steps = [
        np.zeros((130, 64)),
        *(wide(a[:, k : k + 64]) @ wide(b[:, k : k + 64]).T for k in range(0, 64 * trips, 64)),
    ]
    assert_close(last, steps[-1], 1e-5)
    assert_close(rise, np.diff(steps, axis=0).max(0, initial=0), 1e-5)


@tile.kernel
def weighted_maxima(a: In[S, SK], b: In[D, SK], c: In[D, SK], gate: In[S, SK], out: Out[S, D], *, BM):
    for m in tile.grid(tile.tiles(S, BM)):
        total, level = tile.zeros((m, D), f32), tile.zeros((m, 1), f32)
        for k in tile.tiles(SK, 64):
            level = tile.maximum(level, gate[m, k.start][:, None].to(f32))
            total = tile.maximum(total, a[m, k] @ b[:, k].T * level)
            total += abs(gate[m, k] @ c[:, k].T)
        out[m, :] = total


@pytest.mark.parametrize("rows, warps, trips", [(64, 4, 5), (128, 8, 1), (128, 8, 6), (192, 12, 5)])
def test_slots_of_several_rings_are_held_under_products_that_run_alone(run, rng, monkeypatch, rows, warps, trips):
    monkeypatch.setattr(planner, "GAIN", 1)
    (a, gate), (b, c) = normal(rng, (2, 1000, 64 * trips)), normal(rng, (2, 64, 64 * trips))
    kernel, out = weighted_maxima.with_options(warps=warps), poisoned((1000, 64))
    run(kernel, a, b, c, gate, out, BM=rows)
    assert "turns back" in schedule_of(kernel.compile(a, b, c, gate, out, BM=rows, target="sm_90a"))["text"]
    total, level = np.zeros((1000, 64)), np.zeros((1000, 1))
    for k in (slice(first, first + 64) for first in range(0, 64 * trips, 64)):
        level = np.maximum(level, wide(gate[:, k][:, :1]))
        total = np.maximum(total, wide(a[:, k]) @ wide(b[:, k]).T * level) + abs(wide(gate[:, k]) @ wide(c[:, k]).T)
    assert_close(out, total, 1e-5)
