"""Runs the tutorial, whose files check their own results, and the Python in the library's and Triton users' pages."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from support import assert_close, normal, poisoned, wide

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted(ROOT.glob("examples/[0-9]*.py"))


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_example(run, engine, monkeypatch, capsys, path):
    if engine.startswith("compile:"):
        pytest.skip("a script is not a kernel")
    monkeypatch.syspath_prepend(path.parent)
    if not engine.startswith("cuda"):
        monkeypatch.setattr("arrays.to_device", lambda array: array)
    run(lambda: runpy.run_path(str(path)))
    assert "matches NumPy" in capsys.readouterr().out


def test_the_index_lists_every_example():
    listed = re.findall(r"\]\((\d\w+\.py)\)", (ROOT / "examples/README.md").read_text())
    assert listed == [path.name for path in EXAMPLES]


def run_page(name, folder):
    """Runs a page's blocks of Python as one file, leaving out Triton's."""
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / name).read_text(), re.DOTALL)
    (folder / "page.py").write_text("\n".join(block for block in blocks if "triton" not in block))
    return runpy.run_path(str(folder / "page.py"))


def test_the_page_for_triton_users(run, rng, tmp_path):
    page = run_page("triton.md", tmp_path)
    x, y = normal(rng, (3, 100), np.float32), poisoned((3, 100))
    run(page["softmax"], x, y)
    assert_close(y, np.exp(wide(x)) / np.exp(wide(x)).sum(1, keepdims=True), 1e-5)
    a, b, c = normal(rng, (20, 72)), normal(rng, (72, 24)), poisoned((20, 24))
    run(page["matmul"], a, b, c)
    assert_close(c, wide(a) @ wide(b), 1e-5)


def test_the_library_page(tmp_path):
    page = run_page("ops.md", tmp_path)
    assert page["dx"].shape == page["x"].shape and np.isfinite(page["dw"]).all()


def test_the_page_on_quantised_weights(tmp_path):
    page = run_page("quantized.md", tmp_path)
    for name in "yz":
        assert_close(page[name], wide(page["x"]) @ wide(page["weight"]).T, 0.2)
