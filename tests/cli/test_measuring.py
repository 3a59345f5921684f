"""`tilec tune` on the simulator, `tilec bench` on CPU tensors with a made-up clock, and failures as JSON."""

import json
import sys

import pytest
from typer.testing import CliRunner

from tilec import tile
from tilec.bench import racing, roofline
from tilec.cli import measuring
from tilec.cli.main import app
from tilec.tuning import clocks

SOURCE = """
from tilec import tile
from tilec.tile import In, InOut, Out, f32

M, N, K = tile.dims("M N K")
print("noise")

@tile.kernel
def scale(x: In[M], y: Out[M], by: f32, *, B=tile.tune(32, 64)):
    for m in tile.grid(tile.tiles(M, B)):
        y[m] = x[m] * by

@tile.kernel
def both(total: InOut[M, N, f32], a: In[M, K], c: Out[M, N], b: In[K, N], *, SHORT=0):
    for m, n in tile.grid(tile.tiles(M - SHORT, 64), tile.tiles(N, 64)):
        k = tile.span(0, K, 64)
        product = a[m, k] @ b[k, n]
        c[m, n] = product
        total[m, n] += product

@tile.func
def spoil(x):
    x[0] = 0

@tile.kernel
def broken(x: In[M]):
    for m in tile.grid(M):
        spoil(x)

def formula(total, a, b):
    product = a @ b
    return total + product, product

def ones(M):
    import numpy as np
    return np.ones(M, "float16"), np.ones(M, "float16"), 2.0
"""
SMALL = "--shape M=8,N=16,K=32 --rest 0 --rounds 1"


@pytest.fixture
def tilec(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delenv("TILEC_TUNING")
    (tmp_path / "k.py").write_text(SOURCE)

    def invoke(line, status=0):
        result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in line else result.output

    return invoke


class EvenClock:
    def record(self, calls):
        return calls

    def time(self, recording, replays):
        return 2.0 * replays


@pytest.fixture
def cpu_as_gpu(monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.setattr(racing, "torch_with_gpu", lambda: torch)
    monkeypatch.setattr(racing, "clock", EvenClock)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "No GPU")
    monkeypatch.setattr(measuring, "DEVICE", "cpu")
    monkeypatch.setattr(clocks, "ROTATED_BYTES", 1)
    monkeypatch.setattr(roofline, "COPY_BYTES", 2**20)
    monkeypatch.setattr(roofline, "PRODUCT_SHAPE", (32, 32, 32))


def test_tune_files_each_shape_beside_the_kernel(tilec, tmp_path):
    line = "tune k.py:scale --simulate sm_90a --workers 0 --option warps=1 --shape M=100 --shape M=300"
    results = tilec(f"{line} --json")["results"]
    assert [[trial["status"] for trial in result["trials"]] for result in results] == [["timed"] * 2] * 2
    entries = json.loads((tmp_path / "k.tuning.json").read_text())["entries"]
    assert [entry["tensors"]["x"] for entry in entries] == ["bf16[<=128]", "bf16[<=512]"]
    assert tilec(line).count("tuned earlier") == 2
    tilec("tune k.py:scale --simulate sm_90a --workers 0 --budget 0 --set M=8 --inputs ones")
    assert '"f16[<=8]"' in (tmp_path / "k.tuning.json").read_text()


def test_a_failure_is_json_with_its_lines(tilec):
    error = tilec("explain k.py:broken --json", status=1)["error"]
    assert error["kind"] == "CompileError" and error["cause"] in error["message"]
    assert [(place["line"], place["text"]) for place in error["locations"]] == [(23, "x[0] = 0"), (28, "spoil(x)")]
    for line in "explain k.py:gone", "tune k.py:gone", "bench gone":
        other = tilec(f"{line} --json", status=1)["error"]
        assert other.keys() == error.keys() and other["kind"] == "ArgumentError" and "`gone`" in other["message"]


def test_bench_without_pytorch_says_what_to_install(tilec, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    for line in "bench matmul", "bench k.py:both --reference formula":
        assert "pip install torch" in tilec(line, status=1)


@pytest.mark.parametrize(
    "line, words",
    [
        ("bench k.py:both", "--reference"),
        ("bench k.py:both --reference scale", "needs a Python function"),
        ("bench matmul --shape Q=1", "it takes M, N, K"),
        ("bench matmul --shape M=0", "from 1 up"),
        ("bench matmul --shape 64x64", "NAME=VALUE"),
        ("bench matmul --plot out.png", ".svg"),
        ("bench softmax --tune", "picks its own tiles"),
        ("tune k.py:scale --simulate sm_1", "unknown target"),
        ("tune k.py:scale --simulate sm_90a --inputs formula", "`formula`, called with the dims"),
    ],
)
def test_a_mistake_gets_one_message(tilec, line, words):
    assert words in tilec(line, status=1)


@pytest.mark.usefixtures("cpu_as_gpu")
class TestBench:
    def test_a_kernel_is_checked_and_placed_under_the_roofline(self, tilec, tmp_path):
        (row,) = tilec(f"bench k.py:both --reference formula {SMALL} --transposed b --plot k.svg --json")["rows"]
        assert (row["flops"], row["bytes"]) == (2 * 8 * 16 * 32, 2 * 4 * 128 + 2 * (256 + 128 + 512))
        assert (row["ratio"], row["roofline"], row["bound"], row["failures"]) == (1, 1 / 8, "compute", {})
        assert "both M=8 N=16 K=32" in (tmp_path / "k.svg").read_text()

    def test_a_wrong_kernel_gets_no_time(self, tilec):
        (row,) = tilec(f"bench k.py:both --reference formula {SMALL} --set SHORT=1 --json", status=1)["rows"]
        assert row["milliseconds"] is None and "wrong result" in row["failures"]["tilec"]

    @pytest.mark.parametrize("subject", ["matmul", "k.py:both --reference formula"])
    def test_it_can_tune_first(self, tilec, tmp_path, subject):
        with tile.simulate():
            tilec(f"bench {subject} {SMALL} --tune --budget 0")
        assert [path.name[0] for path in tmp_path.glob("*.tuning.json")] == ["k" if ":" in subject else "t"]

    def test_a_reference_that_does_not_fit_is_named(self, tilec):
        assert "`formula` failed" in tilec("bench k.py:scale --reference formula --set M=8", status=1)

    @pytest.mark.parametrize("name", ["softmax", "rms_norm", "layer_norm", "swiglu", "matmul --set K=8 --transposed b"])
    def test_each_operation_matches_its_peer(self, tilec, name):
        table = tilec(f"bench {name} --shape M=8,N=32 --dtype f16 --dtype f32 --rest 0")
        assert "geometric mean 1.000x" in table and "in 2 rows" in table

    def test_a_peer_that_cannot_run_is_reported(self, tilec):
        (row,) = tilec("bench attention --shape B=1,H=2,S=20,D=16,causal=True --rest 0 --json")["rows"]
        assert row["milliseconds"] and list(row["failures"]) == ["cuDNN"]
