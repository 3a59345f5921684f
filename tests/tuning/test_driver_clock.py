"""What the clock that needs no PyTorch asks of libcuda, through the real bindings and a fake library."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SCRIPT = """
import sys
from contextlib import nullcontext
from tilec.tuning.clocks import DriverClock

clock = DriverClock(1, 9, 50, lambda: nullcontext("pool"))
recording = clock.record(lambda: None)
assert clock.time(recording, 2) == 4 and recording.memory == "pool" and "torch" not in sys.modules
del recording, clock
"""


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="needs Linux and a C compiler")
def test_a_graph_is_captured_aside_replayed_between_events_and_freed(tmp_path):
    flags = ["-shared", "-fPIC", "-Wl,-soname,libcuda.so.1"]
    subprocess.run(["cc", *flags, HERE / "fake_graphs.c", "-o", tmp_path / "libcuda.so.1", "-ldl"], check=True)
    environment = {**os.environ, "LD_LIBRARY_PATH": str(tmp_path), "PYTHONPATH": str(HERE.parents[1])}
    done = subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    steps = [tuple(json.loads(line)["step"]) for line in done.stdout.splitlines()]
    assert [step for step in steps if step[0] != "free"] == [
        *[("begin", 50, 2), ("end", 50, 0)],
        *[("event", 60, 9), ("replay", 71, 9), ("replay", 71, 9), ("event", 61, 9), ("wait", 61, 0)],
    ]
    assert sorted(handle for name, handle, _ in steps if name == "free") == [60, 61, 70, 71]
