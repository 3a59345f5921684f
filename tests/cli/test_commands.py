"""The `tilec` command, as a user types it."""

import json
import sys

import pytest
from typer.testing import CliRunner

from tilec.cli.main import app

SOURCE = """
from tilec import tile
from tilec.tile import In, Out, f32

M = tile.dims("M")
D = tile.dims("D", static=True)

@tile.func
def squash(x):
    return tile.tanh(x)

@tile.kernel
def scale(x: In[M, D], bias: In[D] | None, y: Out[M, D], by: f32, *, BM=4, then=None):
    tile.require(by > 0)
    for m in tile.grid(tile.tiles(M, BM)):
        value = x[m] * by
        if bias is not None:
            value += bias[:][None, :]
        y[m] = value if then is None else then(value)

@tile.kernel
def broken(x: In[M]):
    for m in tile.grid(M):
        x[m] = 0
"""


@pytest.fixture
def tilec(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "k.py").write_text(SOURCE)
    (tmp_path / "crash.py").write_text("\n1 / 0\n")

    def invoke(line, status=0):
        result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stderr if status else result.stdout

    return invoke


def test_compile_gives_ptx_or_a_cubin(tilec, tmp_path):
    assert ".target sm_90a" in tilec("compile k.py:scale")
    tilec("compile k.py:scale --emit cubin -o k.cubin")
    assert (tmp_path / "k.cubin").read_bytes().startswith(b"\x7fELF")


def test_the_command_line_sets_the_specialisation(tilec):
    plain = tilec("compile k.py:scale --emit frontend")
    chosen = tilec(
        "compile k.py:scale --emit frontend --dtype f64 --dtype y=f32 --transposed x "
        "--set D=24 --set bias=None --set then=squash --set by=0.5"
    )
    for word in "f64", "24", "tanh":
        assert word in chosen
    assert "bf16" in plain and "bf16" not in chosen and '"bias"' in plain and '"bias"' not in chosen


def test_opt_carries_on_from_a_stage(tilec):
    tilec("compile k.py:scale --emit frontend -o k.tir")
    assert tilec("opt k.tir --pass simplify") == tilec("compile k.py:scale --emit simplify")
    assert tilec("opt k.tir --after frontend") == tilec("compile k.py:scale")


def test_explain_gives_text_json_and_a_page(tilec, tmp_path):
    assert tilec("explain k.py:scale --html k.html").startswith("scale for sm_90a")
    assert "<html" in (tmp_path / "k.html").read_text()
    assert json.loads(tilec("explain k.py:scale --json"))["kernel"] == "scale"


def test_demo_checks_a_product_and_explains_it(tilec):
    output = tilec("demo")
    assert "relative error" in output and "matmul for sm_90a" in output


def test_info_finds_the_assembler(tilec):
    rows = dict(line.split(None, 1) for line in tilec("info").splitlines())
    assert not rows["ptxas"].startswith("none") and "sm_90a" in rows["targets"]


@pytest.mark.parametrize(
    "line, words",
    [
        ("compile k.py", "FILE.py:KERNEL"),
        ("compile gone.py:scale", "no file gone.py"),
        ("compile crash.py:scale", "crash.py:2: ZeroDivisionError"),
        ("compile k.py:scal", "it has scale, broken"),
        ("compile k.py:broken", "k.py:24"),
        ("compile k.py:scale --set Q=1", "does not know `Q`"),
        ("compile k.py:scale --set D", "NAME=VALUE"),
        ("compile k.py:scale --set D=wide", "must be a size"),
        ("compile k.py:scale --set by=-1", "by > 0"),
        ("compile k.py:scale --dtype float", "unknown dtype"),
        ("compile k.py:scale --transposed bias", "last two axes"),
        ("compile k.py:scale --option stagse=2", "stagse"),
        ("compile k.py:scale --target sm_1", "unknown target"),
        ("compile k.py:scale --emit sass", "--emit takes one of"),
        ("compile k.py:scale --emit cubin", "--output"),
        ("compile k.py:scale -o gone/k.ptx", "No such file"),
        ("opt k.py", "k.py:2"),
        ("opt k.py --pass tidy_up", "--pass takes one of"),
    ],
)
def test_a_mistake_gets_one_message(tilec, line, words):
    message = tilec(line, status=1)
    assert message.startswith("error: ") and words in message and "Traceback" not in message
