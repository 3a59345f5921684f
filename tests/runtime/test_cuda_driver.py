"""What reaches libcuda, through the real cuda-bindings and a fake library that only records its calls."""

import collections
import importlib.util
import json
import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
PATH = os.pathsep.join([str(HERE.parents[1]), str(HERE), *sys.path])
LAYOUT = struct.Struct("<16Q16Qqif2s")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    if sys.platform != "linux" or not shutil.which("cc"):
        pytest.skip("building the fake driver library needs Linux and a C compiler")
    folder = tmp_path_factory.mktemp("driver")
    flags = ["-shared", "-fPIC", "-Wl,-soname,libcuda.so.1"]
    subprocess.run(["cc", *flags, HERE / "fake_cuda.c", "-o", folder / "libcuda.so.1", "-ldl"], check=True)
    return folder


@pytest.fixture(scope="module")
def calls(folder):
    def launch(fake=(), **arguments):
        settings = {
            f"FAKE_{name}": str(value) for name, value in {"PARAMETERS": "128 128 8 4 4 2", **dict(fake)}.items()
        }
        environment = {**os.environ, **settings, "LD_LIBRARY_PATH": str(folder), "PYTHONPATH": PATH}
        command = [sys.executable, HERE / "cuda_script.py", json.dumps(arguments)]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        found = collections.defaultdict(list)
        for record in map(json.loads, done.stdout.splitlines()):
            found[record.pop("call")].append(record)
        return found

    return launch


@pytest.mark.parametrize("current", [False, True])
def test_a_launch_passes_its_parameters_in_the_devices_context(calls, current):
    seen = calls(rows=1000, current=current)
    assert seen["load"] == [{"cubin": 1, "context": 101}] and seen["function"] == [{"name": "entry"}]
    assert seen["attribute"] == [{"attribute": 8, "value": 70_000}]
    assert seen["end"] == [{"context": 101 if current else 0}]
    for launch, (address, scale) in zip(seen["launch"], [(2**47, 0.5), (2**47 + 512, 2.0)], strict=True):
        assert LAYOUT.unpack(bytes.fromhex(launch.pop("parameters"))) == (
            *(1, 2, address, 3, 72, 1000, 0, 0, 0, 160, 0, 0, 64, 8, 0, 0),
            *(2, 1, address, 0, 1000, 0, 0, 0, 0, 0, 0, 0, 32, 0, 0, 0),
            *(address, 1000, scale, b"\x80\x3f"),
        )
        assert launch.pop("overlaps") == current
        assert launch == {"grid": [1000, 1, 1], "block": [384, 1, 1], "shared": 70_000, "stream": 2**40, "context": 101}


@pytest.mark.parametrize("rows, cluster, blocks", [(1000, 1, 264), (1000, 2, 120), (1, 2, 2)])
def test_a_persistent_grid_takes_no_more_than_is_resident(calls, rows, cluster, blocks):
    seen = calls(rows=rows, cluster=cluster, persistent=True)
    assert [launch["grid"] for launch in seen["launch"]] == [[blocks, 1, 1]] * 2
    assert seen["occupancy"] == [{"cluster": [2, 1, 1], "threads": 384, "shared": 70_000}] * (cluster - 1)


def test_an_empty_grid_launches_nothing(calls):
    seen = calls(rows=0)
    assert seen["end"] and not seen["launch"]


def test_an_old_driver_is_given_ptx(calls):
    seen = calls({"VERSION": 12040}, rows=8)
    assert seen["target"][0]["name"] == "sm_90a" and seen["load"][0]["cubin"] == 0 and seen["launch"]


def test_another_chip_is_given_sm_80_ptx_and_its_own_memory_limit(calls):
    seen = calls({"CAPABILITY": 120}, rows=8)
    assert seen["target"] == [{"name": "sm_80", "shared": 101376}] and seen["load"][0]["cubin"] == 0


@pytest.mark.parametrize(
    "fake, rows, kind, words",
    [
        ({"INIT_STATUS": 100}, 8, "DeviceError", "(CUDA_ERROR_NO_DEVICE). Install NVIDIA's driver"),
        ({"CAPABILITY": 75}, 8, "DeviceError", "compute capability 7.5"),
        ({"LOAD_STATUS": 222}, 8, "DeviceError", "UNSUPPORTED_PTX_VERSION: the fake refused. Install"),
        ({}, 2**31, "ArgumentError", "2^31 - 1 programs"),
    ],
)
def test_a_refusal_names_its_cause(calls, fake, rows, kind, words):
    seen = calls(fake, rows=rows, persistent=True)
    assert seen["error"][0]["type"] == kind and words in seen["error"][0]["text"] and not seen["launch"]


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")
def test_shortcuts_and_replays(folder):
    environment = {**os.environ, "LD_LIBRARY_PATH": str(folder), "PYTHONPATH": PATH}
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", "--show-capture=no", HERE / "shortcut_script.py"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
