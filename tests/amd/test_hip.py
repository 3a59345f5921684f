"""The launch path, through the real hip-python and a stand-in for ROCm's library."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def launch(tmp_path_factory):
    if sys.platform != "linux" or not shutil.which("cc"):
        pytest.skip("building the stand-in library needs Linux and a C compiler")
    rocm = tmp_path_factory.mktemp("rocm")
    (rocm / "lib").mkdir()
    subprocess.run(["cc", "-shared", "-fPIC", HERE / "fake_hip.c", "-o", rocm / "lib/libamdhip64.so"], check=True)

    def launch(chip="gfx950", framework="dlpack", failure="none"):
        if Path("/dev/kfd").exists():
            pytest.skip("this machine has ROCm, which hip-python may prefer to the stand-in")
        paths = os.pathsep.join(map(str, HERE.parents[:2]))
        environment = {**os.environ, "ROCM_PATH": str(HERE if failure == "rocm" else rocm), "PYTHONPATH": paths}
        command = [sys.executable, HERE / "hip_script.py", chip, framework, failure]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0 and not done.stderr, done.stderr
        return json.loads(done.stdout)

    return launch


@pytest.mark.parametrize("chip, framework, stream", [("gfx950", "torch", 2**40 + 1), ("gfx942", "dlpack", None)])
def test_a_gemm_runs_on_the_arrays_device_and_stream(launch, chip, framework, stream):
    seen = launch(chip, framework)
    assert seen["right"] and seen["load"] == {"device": 1, "is_the_code_object": True}
    assert seen["launch"] == {"name": "tilec_matmul", "sizes": [4, 1, 1, 256, 1, 1], "stream": stream, "device": 1}
    assert seen["driver"] == ["Stand-in", 304, chip, [True, 77], [False, 16]]
    assert seen["rocm_path"] == (framework != "torch")
    assert seen["device_after"] == 0 and seen.get("dlpack_stream", 0) == 0


@pytest.mark.parametrize(
    "case, words",
    [
        ({"failure": "extra"}, "pip install 'tilec[amd]'"),
        ({"failure": "rocm"}, "libamdhip64.so, was not found. Install ROCm"),
        ({"chip": "gfx1100"}, "is a gfx1100, and tilec compiles for gfx942 and gfx950"),
        ({"failure": "launch"}, "hipModuleLaunchKernel failed with hipErrorLaunchFailure"),
    ],
)
def test_what_is_missing_is_named(launch, case, words):
    error = launch(**case)["error"]
    assert error.startswith("DeviceError") and words in error
