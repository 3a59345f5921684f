"""`tilec demo` runs when tilec is installed outside the checkout. These download the dependencies."""

import os
import subprocess
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.long
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_from_an_installation(tmp_path, source):
    def run(program, *arguments):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        command = [tmp_path / "venv" / "bin" / program, *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    venv.create(tmp_path / "venv", with_pip=True)
    if source == "wheel":
        run("pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
        run("pip", "install", "--no-compile", *tmp_path.glob("tilec-*.whl"))
    else:
        run("pip", "install", "--no-compile", f"git+{ROOT.as_uri()}")
    assert run("python", "-c", "import tilec; print(tilec.__file__)").startswith(str(tmp_path))
    output = run("tilec", "demo")
    assert "relative error" in output and "matmul for sm_90a" in output
