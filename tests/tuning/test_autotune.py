"""`autotune` on the simulator, with a clock that the test sets."""

import json
import linecache
import math

import numpy as np
import pytest
from support import assert_same, small_ints, wide

from tilec import compiler, tile
from tilec.tile import In, InOut, Out, f32
from tilec.tuning import lookup, search
from tilec.tuning.workers import Workers

pytestmark = pytest.mark.usefixtures("simulated")
M, N, K = tile.dims("M N K")
GROUP = tile.dims("GROUP", static=True)
QUIET = {"workers": 0, "progress": False}
# `used` tells which candidate ran, so its value is not compared.
TELLING = {**QUIET, "vary": False, "tolerance": math.inf}


def prefers(**wanted):
    return lambda constants, options: 1.0 + sum((constants | options).get(k) != v for k, v in wanted.items())


def statuses(result):
    return {trial.label: trial.status for trial in result.trials}


@tile.kernel
def add_one(x: InOut[M, N], *, B=tile.tune(32, 64)):
    for m, n in tile.grid(M, tile.tiles(N, B)):
        x[m, n] += 1


@tile.kernel
def telling(x: In[N], used: Out[2], *, B=tile.tune(32, 64), STEP=tile.tune(1, 4), MODE="a"):
    tile.require(N % STEP == 0)
    for _ in tile.grid(1):
        used[0] = B
        used[1] = STEP


def used(size=100, kernel=telling, dtype=np.float32, **constants):
    out = np.zeros(2, np.int32)
    kernel(np.zeros(size, dtype), out, **constants)
    return tuple(out)


def tune_telling(kernel=telling, **more):
    arrays = np.zeros(100, np.float32), np.zeros(2, np.int32)
    return kernel.autotune(*arrays, **{"clock": prefers(B=64, STEP=4), **TELLING, **more})


def test_an_in_place_kernel_is_left_with_one_run_and_its_neighbours_untouched():
    whole = np.arange(4 * 90, dtype=np.float32).reshape(4, 90)
    expected = whole.copy()
    expected[::-2, 1:80] += 1
    result = add_one.autotune(whole[::-2, 1:80], **QUIET)
    assert_same(whole, expected)
    assert sum(trial.status == "timed" for trial in result.trials) > 2 and "wrong" not in statuses(result).values()


def test_later_launches_take_the_choice_within_its_bucket_only():
    assert used() == (32, 1)
    assert tune_telling().constants == {"B": 64, "STEP": 4}
    assert used() == used(128) == used(68) == used(MODE="a") == (64, 4)
    assert used(132) == used(64) == used(dtype=np.float16) == used(MODE="b") == (32, 1)
    with tile.simulate("sm_80"):
        assert used() == (32, 1)


def test_a_choice_that_does_not_suit_another_shape_of_its_bucket_gives_way():
    tune_telling()
    assert used(101) == (32, 1) and used(104) == (64, 4)


def test_given_constants_and_pins_win():
    tune_telling(clock=prefers(B=64, STEP=4, warps=2), vary=True)

    def warps(kernel, **constants):
        return kernel.compile(np.zeros(100, np.float32), np.zeros(2, np.int32), **constants).kernel.warps

    assert (
        used(B=32) == (32, 4) and used(B=7, STEP=2) == (7, 2) and used(kernel=telling.with_options(warps=4)) == (64, 4)
    )
    assert (warps(telling), warps(telling.with_options(warps=4))) == (2, 4)
    assert (warps(telling, B=64), warps(telling, B=32)) == (2, 1)


def test_what_is_given_or_pinned_is_not_searched_and_has_an_entry_of_its_own():
    result = tune_telling(telling.with_options(warps=2), B=32, vary=True)
    assert list(statuses(result)) == ["STEP=1", "STEP=4"]
    assert used(kernel=telling.with_options(warps=2), B=32) == (32, 4) and used() == used(B=32) == (32, 1)


def test_only_the_first_launch_with_a_shape_looks(monkeypatch):
    @tile.op
    def outer(x: In[N], out: Out[2]):
        telling(x, out)

    tune_telling()
    assert used() == used(kernel=outer) == (64, 4)
    monkeypatch.setattr(lookup, "records_of", None)
    assert used() == used(kernel=outer) == (64, 4)


def test_tuning_again_reuses_the_result_unless_forced(tuning_file):
    tune_telling()
    again = tune_telling(clock=prefers(B=64, STEP=1))
    assert not again.trials and again.constants == {"B": 64, "STEP": 4} and again.file == tuning_file
    assert tune_telling(clock=prefers(B=64, STEP=1), force=True).trials and used() == (64, 1)
    assert len(json.loads(tuning_file.read_text())["entries"]) == 1


def test_a_gain_within_the_noise_keeps_the_default():
    assert tune_telling(clock=lambda constants, _: 1 - 0.005 * (constants["B"] == 64)).constants == {"B": 32, "STEP": 1}


@pytest.mark.parametrize("fault", ["value", "missing", "nan"])
def test_a_faster_candidate_with_another_output_is_rejected(fault):
    @tile.kernel
    def copy(x: In[N], y: Out[N], *, FAULT=tile.tune(None, fault)):
        for n in tile.grid(tile.tiles(N - (FAULT == "missing"), 32)):
            y[n] = tile.where(n.index == 7, x[n] * {"value": 1.01, "nan": math.nan}.get(FAULT, 1), x[n])

    x = np.linspace(1, 2, 50, dtype=np.float32)
    y = x.copy()  # as an earlier call would have left it
    result = copy.autotune(x, y, clock=prefers(FAULT=fault), vary=False, **QUIET)
    assert result.constants == {"FAULT": None} and result.trials[1].status == "wrong"
    assert result.trials[1].reason.startswith("y[49]" if fault == "missing" else "y[7]")
    assert_same(y, x)


def test_a_product_is_tuned_in_workers_over_the_compilers_choices_too(rng, capsys, monkeypatch):
    @tile.kernel
    def matmul(a: In[M, K], b: In[K, N], c: Out[M, N], *, BN=tile.tune(64, 2048), BK=tile.tune(64, 1024)):
        for m, n in tile.grid(tile.tiles(M, 64), tile.tiles(N, BN)):
            acc = tile.zeros((m, n), f32)
            for k in tile.tiles(K, BK):
                acc += a[m, k] @ b[k, n]
            c[m, n] = acc

    a, b, c = small_ints(rng, (64, 64)), small_ints(rng, (64, 64)), np.zeros((64, 64), np.float32)
    monkeypatch.setattr(compiler, "compile_kernel", None)  # nothing is compiled in this process
    pinned = matmul.with_options(warps=4, cluster=1)
    result = pinned.autotune(a, b, c, clock=prefers(stages=4), workers=2)
    found = statuses(result)
    assert result.options == {"stages": 4} and found["BN=2048 BK=64"] == "pruned"
    assert found["BN=64 BK=1024"] == "refused" and "shared memory" in str(result.trials)
    assert not any("warps" in label or "cluster" in label for label in found)
    assert "matmul [1/3] BN=64 BK=64: 2000.0 us" in capsys.readouterr().err
    assert_same(c, wide(a) @ wide(b))
    type(matmul)(matmul.definition).with_options(warps=4, cluster=1)(
        a, b, c
    )  # as a new process would, from the disk cache


def test_a_candidate_that_spills_is_not_run():
    @tile.kernel
    def centre(x: In[N], y: Out[N], *, B=tile.tune(64, 4096)):
        for _ in tile.grid(1):
            n = tile.span(0, N, B)
            y[n] = x[n] - x[n].max()

    x = np.ones(64, np.float64)
    result = centre.with_options(warps=1).autotune(x, x.copy(), clock=prefers(B=4096), **QUIET)
    assert result.constants == {"B": 64} and "spills" in result.trials[1].reason


def test_a_kernel_from_a_notebook_is_tuned_and_filed_in_the_current_folder(tmp_path, monkeypatch):
    cell = (
        "@tile.kernel\ndef fill(y: tile.Out[8], *, B=tile.tune(4, 8)):\n"
        "    for n in tile.grid(tile.tiles(8, B)):\n        y[n] = 3\n"
    )
    monkeypatch.setitem(linecache.cache, "<cell>", (len(cell), None, cell.splitlines(True), "<cell>"))
    monkeypatch.delenv("TILEC_TUNING")
    monkeypatch.chdir(tmp_path)
    exec(compile(cell, "<cell>", "exec"), names := {"tile": tile})
    result = names["fill"].autotune(np.zeros(8, np.int32), clock=prefers(B=8), workers=1, vary=False)
    assert result.constants == {"B": 8} and result.file == tmp_path / "tilec.tuning.json"


def test_an_op_is_tuned_as_a_unit():
    @tile.kernel
    def share_sums(x: In[N], sums: Out[K]):
        for k in tile.grid(K):
            sums[k] = x[tile.span(k * N // K, (k + 1) * N // K, 128)].sum()

    @tile.kernel
    def add_up(sums: In[K], total: InOut[1]):
        for _ in tile.grid(1):
            total[0] += sums[tile.span(0, K, 8)].sum()

    shares = []

    @tile.op
    def accumulate(x: In[N], total: InOut[1], *, SHARES=tile.tune(1, 4, 7)):
        tile.require(N % SHARES == 0)
        shares.append(SHARES)
        sums = tile.scratch((SHARES,), f32)
        share_sums(x, sums)
        add_up(sums, total)

    x, total = np.full(100, 0.1, np.float32), np.ones(1, np.float32)
    result = accumulate.autotune(x, total, clock=prefers(SHARES=4), vary=False, **QUIET)
    assert statuses(result) == {"SHARES=1": "timed", "SHARES=4": "timed", "SHARES=7": "refused"}
    assert total[0] == pytest.approx(11) and shares[-1] == 4
    for size, expected in (96, 4), (99, 1):
        accumulate(x[:size], total)
        assert shares[-1] == expected


def test_a_static_dim_whose_default_does_not_fit_is_tuned():
    @tile.kernel
    def firsts(x: In[N], y: Out[tile.cdiv(N, GROUP)], *, GROUP=tile.tune(8, 16)):
        for i in tile.grid(tile.cdiv(N, GROUP)):
            y[i] = x[i * GROUP]

    x, y = np.arange(64, dtype=np.int32), np.zeros(4, np.int32)
    assert firsts.autotune(x, y, vary=False, **QUIET).constants == {"GROUP": 16}
    assert_same(y, x[::16])


def test_helpers_and_dtypes_are_candidates_and_closures_have_their_own_entries(recwarn):
    @tile.func
    def by_adding(x):
        return x + x

    @tile.func
    def by_scaling(x):
        return x * 2

    def make(shift):
        @tile.kernel
        def double(x: In[N], y: Out[N], *, how=tile.tune(by_adding, by_scaling), T=tile.tune(f32, tile.f64)):
            for n in tile.grid(tile.tiles(N, 32)):
                y[n] = how(x[n].to(T)) + shift

        return double

    x, y = np.ones(8, np.float32), np.zeros(8, np.float32)
    choices = {1: {"how": by_scaling, "T": f32}, 2: {"how": by_adding, "T": tile.f64}}
    for shift, choice in choices.items():
        make(shift).autotune(x, y, clock=prefers(**choice), vary=False, **QUIET)
    for shift, choice in choices.items():
        again = make(shift).autotune(x, y)
        assert again.constants == choice and not again.trials and y[0] == 2 + shift
    assert not recwarn


def test_packed_and_broadcast_arguments_are_copied_or_read_in_place(rng):
    @tile.kernel
    def unpack(w: In[M, N], x: In[M, N], y: Out[M, N], *, B=tile.tune(32, 64)):
        for m, n in tile.grid(M, tile.tiles(N, B)):
            y[m, n] = w[m, n].to(f32) + x[m, n]

    raw, y = rng.integers(0, 256, (2, 32), np.uint8), np.zeros((2, 64), np.float32)
    result = unpack.autotune(tile.packed(raw, tile.u4), np.broadcast_to(np.float32(1), y.shape), y, vary=False, **QUIET)
    assert set(statuses(result).values()) == {"timed"}
    assert_same(y, np.stack([raw & 15, raw >> 4], -1).reshape(y.shape) + 1)


def test_pytorch_tensors_are_copied_with_their_strides():
    torch = pytest.importorskip("torch")
    whole = torch.zeros(70, 5, dtype=torch.bfloat16, requires_grad=True)
    result = add_one.autotune(whole[1:, 1:3].T, vary=False, **QUIET)
    assert set(statuses(result).values()) == {"timed"} and whole.sum() == whole[1:, 1:3].sum() == 69 * 2


def test_a_cluster_compiles_in_place_of_the_workers(monkeypatch):
    addresses = []

    class Cluster(Workers):
        def __init__(self, address):
            addresses.append(address)
            super().__init__(0)

    monkeypatch.setattr("tilec.tuning.autotune.RayWorkers", Cluster)
    assert tune_telling(ray="somewhere").constants == {"B": 64, "STEP": 4} and addresses == ["somewhere"]


def test_the_search_stops_at_its_budget(monkeypatch):
    now = [0.0]

    def slow(constants, options):
        now[0] += 4
        return 1.0

    monkeypatch.setattr(search, "now", lambda: now[0])
    assert sorted(statuses(tune_telling(clock=slow, budget=6)).values()) == ["timed", "timed", "untried", "untried"]
    assert list(statuses(tune_telling(clock=slow, budget=0, force=True)).values()) == ["timed", *["untried"] * 3]


def test_the_interpreter_runs_once_and_files_nothing(tuning_file, monkeypatch):
    monkeypatch.setattr("tilec.tuning.autotune.driver_for", lambda arrays: None)
    x = np.zeros((1, 8), np.float32)
    with pytest.warns(UserWarning, match="nothing to tune"):
        assert "not timed" in str(add_one.autotune(x))
    assert x.sum() == 8 and not tuning_file.exists()


@pytest.mark.parametrize(
    "array, keywords, words",
    [
        (np.zeros(3), {}, "has rank 2"),
        (np.broadcast_to(np.zeros(3), (2, 3)), {}, "read-only"),
        (tile.like((2, 3), f32), {}, "stand-in"),
        (np.zeros((2, 3)), {"C": 1}, "no constant `C`"),
        (np.zeros((2, 3)), {"budget": -1}, "`budget` must be"),
        (np.zeros((2, 3)), {"budget": math.nan}, "`budget` must be"),
        (np.zeros((2, 3)), {"workers": "2"}, "`workers` must be"),
    ],
)
def test_a_bad_call_is_refused_before_any_search(array, keywords, words, tuning_file):
    with pytest.raises(tile.ArgumentError, match=words):
        add_one.autotune(array, **keywords)
    assert not tuning_file.exists()


def test_if_no_candidate_works_the_first_error_is_raised(tuning_file):
    with pytest.raises(tile.ArgumentError, match="N % STEP == 0"):
        tune_telling(STEP=3)
    assert not tuning_file.exists()
